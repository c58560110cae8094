"""The encoder of a number: its median, the range that it is clamped to, and its log transform."""

from dataclasses import dataclass, replace

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError
from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.preprocessing.sales import MAX_MAGNITUDE
from lasso_cli.preprocessing.statistics import (
    MIN_INFERENCE_ROW_COUNT,
    ColumnStatistics,
    compute_quantiles,
)

CLAMPED_SHARE = 0.001  # of the rows, at each end; at least one row
MIN_LOG_SKEWNESS = 0.7
MIN_LOG_RATIO = 2  # of the greatest value to the least; such an amount is logged whatever its skew
MIN_LOG_DISTINCT_COUNT = 16  # a count or a rating has fewer, and keeps its effect per step
LOG_OFFSET_QUANTILE = 0.1  # of the positive values; it is added if the column has zeros


@dataclass(frozen=True)
class NumericEncoder:
    source: Node
    median: float
    low: float
    high: float
    log_offset: float | None  # the transform is log(x + log_offset); None for the identity
    is_skewed: bool = False

    def to_symmetric_scale(self) -> NumericEncoder:
        """Logged only if it is skewed. Areas add up, so that scale suits a regression of one."""
        return self if self.is_skewed else replace(self, log_offset=None)

    def clamp_node(self, node: Node) -> Node:
        return make_node("clamp", node, params=(self.low, self.high))

    def transform_node(self, node: Node) -> Node:
        if self.log_offset is None:
            return node
        if self.log_offset:
            node = make_node("center", node, params=(-self.log_offset,))
        return make_node("log", node)

    def invert_transform(self, node: Node) -> Node:
        if self.log_offset is None:
            return node
        return make_node("center", make_node("exp", node), params=(self.log_offset,))

    def transform_value(self, value: float) -> float:
        return value if self.log_offset is None else float(np.log(value + self.log_offset))

    def format_transform(self, name: str) -> str:
        if self.log_offset is None:
            return name
        return f"log({name} + {self.log_offset:.10g})" if self.log_offset else f"log({name})"

    def build_median_filled(self) -> Node:
        """The transformed number, with the median for a missing cell."""
        filled = make_node("coalesce", self.source, make_number(self.median))
        return self.transform_node(self.clamp_node(filled))


def fit_numeric_encoder(
    source: Node, statistics: ColumnStatistics, *, trims_range: bool, may_log: bool
) -> NumericEncoder:
    summary, sample = statistics.summaries[source], statistics.sample
    check_magnitude(source.label, summary.low, summary.high)
    values = sample.get_numbers(source)
    ordered = np.sort(values[~np.isnan(values)] if summary.missing_count else values)
    low, high = summary.low, summary.high
    if not len(ordered):
        return NumericEncoder(source, low, low, high, None)
    if sample.weights is None:
        median = float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    else:
        levels = np.array([0.5 - 1e-12, 0.5 + 1e-12])
        median = float(compute_quantiles(values, sample.weights, levels).mean())
    if trims_range and len(ordered) >= MIN_INFERENCE_ROW_COUNT:
        count = max(int(CLAMPED_SHARE * len(ordered)), 1)
        if ordered[count] < ordered[-1 - count]:
            low, high = float(ordered[count]), float(ordered[-1 - count])
    log_offset, is_skewed = None, False
    if may_log and low >= 0:
        clamped = np.clip(ordered, low, high)
        is_skewed = compute_skewness(clamped) > MIN_LOG_SKEWNESS
        log_offset = _choose_log_offset(clamped, is_skewed)
    if log_offset == 0 and low == 0:  # the sample missed the zeros
        log_offset = float(ordered[0])
    return NumericEncoder(
        source, float(np.clip(median, low, high)), low, high, log_offset, is_skewed
    )


def check_magnitude(name: str, low: float, high: float) -> None:
    """`low` and `high` are infinite, with `low` the greater, if there is no value."""
    if low > high:
        raise DataError(f"`{name}` is missing or undefined on every row. Leave it out.")
    if max(-low, high) > MAX_MAGNITUDE:
        raise DataError(
            f"`{name}` has a value beyond {MAX_MAGNITUDE:g}. Rescale it, or leave it out."
        )


def _choose_log_offset(ordered: Floats, is_skewed: bool) -> float | None:
    distinct_count = np.count_nonzero(np.diff(ordered)) + 1
    is_amount = 0 < MIN_LOG_RATIO * ordered[0] <= ordered[-1]
    if distinct_count < MIN_LOG_DISTINCT_COUNT or not (is_amount or is_skewed):
        return None
    if ordered[0] > 0:
        return 0.0
    positive = ordered[ordered > 0]
    return float(f"{positive[int(LOG_OFFSET_QUANTILE * len(positive))]:.2g}")


def compute_skewness(values: Floats) -> float:
    deviations = (values - values.mean()) / (np.ptp(values) or 1)
    squares = np.square(deviations)
    return float(squares @ deviations / len(values) / (squares.mean() ** 1.5 or 1))
