"""The constant-quality price index by month, quarter or year, from a model's monthly levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.errors import ModelError
from lasso_cli.formula.calendar import format_month, to_month_numbers
from lasso_cli.model.fitted import FittedModel
from lasso_cli.model.price_index import PriceIndex

PERIOD_NAMES = {1: "month", 3: "quarter", 12: "year"}  # by length in months
# Relative, of the median period; above it, periods are lengthened. Quarters get a higher limit,
# because a yearly index can miss more movement than that.
MAX_STANDARD_ERRORS = {1: 0.015, 3: 0.025, 12: np.inf}
MAX_INTERPOLATED_MARGIN = 0.05  # a wider one is still accepted up to twice the median margin
MIN_PERIOD_COUNT = 3  # periods are not lengthened if fewer would remain
MIN_BASE_SALE_SHARE = 0.5  # of the median period's sales
Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class IndexSeries:
    """Each array has an entry for each period with sales, in ascending order."""

    period_length: int  # in months
    periods: list[str]
    base_period: str  # its index is 100
    mean_months: Floats  # the mean month number of the period's sales
    values: Floats
    margins: Floats  # 95% sampling margins, as log factors
    sale_counts: Indices
    month_range: tuple[int, int]  # the first and last month with sales

    @property
    def period_name(self) -> str:
        return PERIOD_NAMES[self.period_length]

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.values * np.exp(-self.margins), self.values * np.exp(self.margins)

    def to_records(self) -> list[dict[str, Any]]:
        lower, upper = self.bounds
        records = []
        for row, period in enumerate(self.periods):
            record = {"period": period, "index": float(self.values[row])}
            record["sales"] = int(self.sale_counts[row])
            records.append(record | {"lower": float(lower[row]), "upper": float(upper[row])})
        return records

    def interpolate_index(self, months: Floats) -> Floats:
        """Interpolate geometrically between periods. Beyond the ends, the index is constant.

        Imprecise periods are skipped. The last is often incomplete, and it would scale every price.
        """
        max_margin = max(MAX_INTERPOLATED_MARGIN, 2 * float(np.median(self.margins)))
        is_precise = self.margins <= max_margin
        log_values = np.log(self.values[is_precise])
        return np.exp(np.interp(months, self.mean_months[is_precise], log_values))


def to_sale_months(times: Floats) -> Floats:
    """Convert decimal years to month numbers, with the rounding of `PriceIndex.from_sales`."""
    return to_month_numbers(np.clip(times, 1, 9999) + 1e-3)


def build_index_series(model: FittedModel) -> IndexSeries:
    """Aggregate the monthly levels to the shortest period that has enough sales."""
    index = _require_price_index(model)
    months = np.array(index.months)
    month_counts = np.array(index.sale_counts)
    scale = 1.0 if model.target.logged else _compute_mean_price(model)
    relative_sd = index.residual_sd / scale
    period_length = _choose_period_length(months, month_counts, relative_sd)

    period_numbers, codes = np.unique(months // period_length, return_inverse=True)
    counts = np.bincount(codes, month_counts)
    levels = np.bincount(codes, month_counts * np.array(index.levels)) / counts
    values = np.exp(levels) if model.target.logged else 1 + levels / scale
    if scale <= 0 or values.min() <= 0:
        raise ModelError(
            "The model has no price index, because its price level is not above zero in every "
            "period. Fit it with --log-target."
        )
    base = int(np.argmax(counts >= MIN_BASE_SALE_SHARE * np.median(counts)))
    periods = [_format_period(number, period_length) for number in period_numbers.tolist()]
    return IndexSeries(
        period_length=period_length,
        periods=periods,
        base_period=periods[base],
        mean_months=np.bincount(codes, month_counts * months) / counts,
        values=100 * (values / values[base]),
        margins=Z_95 * relative_sd / np.sqrt(counts),
        sale_counts=counts.astype(np.intp),
        month_range=(index.months[0], index.months[-1]),
    )


def _require_price_index(model: FittedModel) -> PriceIndex:
    if model.price_index:
        return model.price_index
    if model.is_path and not model.choice:
        cause = "it is a path that chose no penalty. Use `fit`"
    elif model.calendar.time or set(model.calendar.units.values()) - {"count", "month"}:
        cause = "its file stores none. Fit it again"
    else:
        cause = (
            "it uses no date of sale. Fit it with one among the features, and if need be with "
            "--role COL=sale_date"
        )
    raise ModelError(f"The model has no price index, because {cause}.")


def _compute_mean_price(model: FittedModel) -> float:
    coefficients = [model.coefficients[name] for name in model.design.names]
    return float(model.intercept + np.dot(coefficients, model.feature_means))


def _choose_period_length(months: Indices, counts: Indices, relative_sd: float) -> int:
    """Return the length in months. Sales that are dated by quarter or year get no shorter one."""
    resolution = int(np.gcd.reduce(np.diff(months), initial=0))
    has_several_months = len(months) > 1
    chosen_length = 1
    if has_several_months:
        chosen_length = max(length for length in PERIOD_NAMES if resolution % length == 0)
    for length in PERIOD_NAMES:
        if length < chosen_length:
            continue
        codes = np.unique(months // length, return_inverse=True)[1]
        period_counts = np.bincount(codes, counts)
        if len(period_counts) < MIN_PERIOD_COUNT:
            break
        chosen_length = length
        if relative_sd / np.sqrt(np.median(period_counts)) <= MAX_STANDARD_ERRORS[length]:
            break
    return chosen_length


def _format_period(period_number: int, period_length: int) -> str:
    if period_length == 1:
        return format_month(period_number)
    if period_length == 3:
        year, quarter = divmod(period_number, 4)
        return f"{year}-Q{quarter + 1}"
    return str(period_number)
