"""The imputer: a small regression of each number on the other inputs, written as an expression."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.preprocessing.categories import CategoryEncoder
from lasso_cli.preprocessing.hashing import hash_rows
from lasso_cli.preprocessing.numeric import NumericEncoder
from lasso_cli.preprocessing.sales import Sales

MAX_ROW_COUNT = 5_000
MIN_KNOWN_ROW_COUNT = 50
MAX_CANDIDATE_COUNT = 150  # of numbers and of categories, since the work is quadratic
MAX_PREDICTOR_COUNT = 5
MIN_GAIN = 0.02  # the share of the number's variance that a predictor must explain
MIN_F_STATISTIC = 12  # approximately; it raises the least gain in a small sample
MIN_FALLBACK_R2 = 0.5  # above it, the strongest predictor may have displaced useful ones
RIDGE = 1e-3
PRIOR_ROW_COUNT = 1  # shrinks each level's mean to the overall mean


@dataclass(frozen=True)
class Imputation:
    estimate: Node
    residual_share: float = 1.0  # the residual SD over the number's SD
    residual_sd: float = np.nan  # on the transformed scale; NaN if the estimate is the median


class _Regression(NamedTuple):
    predictors: list[int]  # in the order of selection
    coefficients: Floats
    intercept: float
    r2: float


def fit_imputations(
    numbers: Mapping[Node, NumericEncoder],
    categories: Mapping[Node, CategoryEncoder],
    targets: Collection[Node],
    coordinates: Collection[Node],
    sample: Sales,
) -> dict[Node, Imputation]:
    """For those `targets` that other inputs predict. The order of `sample` must be random.

    Predictors are filled with their medians, so no estimate depends on another. Where the
    strongest one is missing too, a second regression without it applies. Coordinates are missing
    in pairs, and only a category locates a house, so no number predicts them.
    """
    if not targets:
        return {}
    sample = sample.select_rows(np.arange(min(len(sample), MAX_ROW_COUNT)))
    candidates = _Candidates(numbers, categories, sample)
    imputations = {}
    for source in targets:
        imputation = candidates.fit_regression(numbers[source], source not in coordinates)
        if imputation:
            imputations[source] = imputation
    return imputations


class _Candidates:
    """The possible predictors, evaluated on the sample."""

    def __init__(
        self,
        numbers: Mapping[Node, NumericEncoder],
        categories: Mapping[Node, CategoryEncoder],
        sample: Sales,
    ) -> None:
        self.sample, self.evaluator = sample, sample.create_evaluator()
        self.numbers = [numbers[key] for key in sorted(numbers, key=str)[:MAX_CANDIDATE_COUNT]]
        self.categories = [categories[k] for k in sorted(categories, key=str)[:MAX_CANDIDATE_COUNT]]
        # Copies of a row, like its weight, are no further evidence for a predictor.
        hashes = hash_rows(sample.prices, sample.values.values())
        self.is_distinct: Mask = ~pd.Index(hashes).duplicated()
        self.nodes = [encoder.build_median_filled() for encoder in self.numbers]
        self.values = np.array([self.evaluator.evaluate_numbers(node) for node in self.nodes])
        # The code after the last level is that of an unknown level.
        self.codes: list[Indices] = []
        for encoder in self.categories:
            index = self.evaluator.evaluate_numbers(encoder.build_index())
            self.codes.append(np.nan_to_num(index, nan=len(encoder.levels)).astype(np.intp))
        is_missing = [np.isnan(sample.get_numbers(encoder.source)) for encoder in self.numbers]
        for encoder in self.categories:
            is_missing.append(self.evaluator.evaluate_condition(encoder.build_blank_mask()))
        self.is_missing: Mask = np.array(is_missing)
        encoders: list[NumericEncoder | CategoryEncoder] = [*self.numbers, *self.categories]
        self.columns = [set(encoder.source.list_columns()) for encoder in encoders]

    def fit_regression(self, target: NumericEncoder, uses_numbers: bool) -> Imputation | None:
        is_known = ~np.isnan(self.sample.get_numbers(target.source))
        known_count = int(np.count_nonzero(is_known & self.is_distinct))
        if known_count < MIN_KNOWN_ROW_COUNT:
            return None
        weights = self.sample.get_weights() * is_known
        y = self.evaluator.evaluate_numbers(target.build_median_filled())
        mean = float(np.average(y, weights=weights))
        sd = float(np.average(np.square(y - mean), weights=weights)) ** 0.5
        if not sd > 1e-12 * abs(mean):
            return None
        y = (y - mean) / sd
        encodings = [
            _encode_level_means(codes, len(encoder.levels), y, weights)
            for codes, encoder in zip(self.codes, self.categories, strict=True)
        ]
        x = np.vstack([self.values, *(values for _, values in encodings)])
        is_eligible = self._find_eligible(target, is_known, uses_numbers)
        level_means = [means for means, _ in encodings]

        def build_linear(regression: _Regression) -> Node:
            operands = (self._build_operand(index, level_means) for index in regression.predictors)
            params = (mean + sd * regression.intercept, *sd * regression.coefficients)
            return make_node("linear", *operands, params=params)

        min_gain = max(MIN_GAIN, MIN_F_STATISTIC / known_count)
        regression = _select_forward(x, y, weights, is_eligible, min_gain)
        if not regression.predictors:
            return None
        linear, strongest = build_linear(regression), regression.predictors[0]
        if regression.r2 > MIN_FALLBACK_R2:
            is_eligible[strongest] = False
            fallback = _select_forward(x, y, weights, is_eligible, min_gain)
            if fallback.predictors:
                is_unknown = self._build_unknown_mask(strongest)
                linear = make_node("if", is_unknown, build_linear(fallback), linear)
        bounds = target.transform_value(target.low), target.transform_value(target.high)
        estimate = target.invert_transform(make_node("clamp", linear, params=bounds))
        residual_share = max(1 - regression.r2, 0) ** 0.5
        return Imputation(estimate, residual_share, residual_share * sd)

    def _build_operand(self, index: int, level_means: list[Floats]) -> Node:
        """The predictor of that index: numbers come first, and then categories."""
        if index < len(self.numbers):
            return self.nodes[index]
        index -= len(self.numbers)
        level_index = self.categories[index].build_index()
        lookup = make_node("lookup", level_index, params=tuple(level_means[index]))
        return make_node("coalesce", lookup, make_number(0))

    def _build_unknown_mask(self, index: int) -> Node:
        if index < len(self.numbers):
            return make_node("is_null", self.numbers[index].source)
        return make_node("is_null", self.categories[index - len(self.numbers)].build_index())

    def _find_eligible(self, target: NumericEncoder, is_known: Mask, uses_numbers: bool) -> Mask:
        """A predictor must read other columns, and be known where the target is missing."""
        own_columns = target.source.list_columns()
        is_eligible = np.array([columns.isdisjoint(own_columns) for columns in self.columns])
        is_eligible[: len(self.numbers)] &= uses_numbers
        if not is_known.all():
            is_eligible &= self.is_missing[:, ~is_known].mean(axis=1) < 0.5
        return is_eligible


def _encode_level_means(
    codes: Indices, level_count: int, y: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The mean of the centred `y` by level, and each row's mean without that row."""
    sums = np.bincount(codes, weights * y, level_count + 1)
    totals = np.bincount(codes, weights, level_count + 1) + PRIOR_ROW_COUNT * weights.mean()
    left_out = (sums[codes] - weights * y) / (totals[codes] - weights)
    left_out[codes == level_count] = 0
    return (sums / totals)[:-1], left_out


def _select_forward(
    x: Floats, y: Floats, weights: Floats, is_eligible: Mask, min_gain: float
) -> _Regression:
    """Forward selection among (k, n) predictors of a standardized `y`."""
    weights = weights / weights.sum()
    means = x @ weights
    x = (x - means[:, None]) * np.sqrt(weights)
    scales = np.sqrt(np.vecdot(x, x))
    is_eligible = is_eligible & (scales > 1e-9 * np.abs(means)) & (scales > 0)
    x /= np.where(is_eligible, scales, np.inf)[:, None]
    correlations = x @ (y * np.sqrt(weights))
    partial, variances = correlations.copy(), np.full(len(x), 1 + RIDGE)
    selected: list[int] = []
    factor_rows: list[Floats] = []
    total_gain = 0.0
    for _ in range(MAX_PREDICTOR_COUNT):
        gains = np.square(partial) / variances
        gains[selected] = 0
        best = int(gains.argmax())
        if gains[best] < min_gain:
            break
        row = x @ x[best] - sum(previous * previous[best] for previous in factor_rows)
        row /= variances[best] ** 0.5
        partial -= row * (partial[best] / variances[best] ** 0.5)
        variances = np.maximum(variances - np.square(row), RIDGE)
        selected.append(best)
        factor_rows.append(row)
        total_gain += float(gains[best])
    gram = x[selected] @ x[selected].T + RIDGE * np.eye(len(selected))
    coefficients = np.linalg.solve(gram, correlations[selected]) / scales[selected]
    return _Regression(selected, coefficients, float(-means[selected] @ coefficients), total_gain)
