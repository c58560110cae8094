"""Tests of a numeric column's values, by which a role is confirmed."""

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.formula.nodes import make_column
from lasso_cli.inference import keywords, names
from lasso_cli.preprocessing.specs import Role
from lasso_cli.preprocessing.statistics import (
    MIN_INFERENCE_ROW_COUNT,
    ColumnStatistics,
    ColumnSummary,
)

NINES = [10.0**digit_count - 1 for digit_count in range(2, 9)]
MIN_IDENTIFIER = 1e5
MIN_AREA_RATIO = 0.1  # of the median, which all but 1% of the living areas exceed


def get_known_values(name: str, statistics: ColumnStatistics) -> Floats:
    """The sampled values of a numeric column, without its missing cells."""
    values = statistics.sample.get_numbers(make_column(name))
    is_complete = not statistics.summaries[make_column(name)].missing_count
    return values if is_complete else values[~np.isnan(values)]


def is_row_number(name: str, values: Floats) -> bool:
    """Distinct whole numbers that are named so, or are too dense to all differ by chance."""
    count = len(values)
    if not count or (values[:100] % 1).any():
        return False
    if not names.is_row_number_name(name):
        span = np.ptp(values) + 1
        is_dense = 0 <= values.min() < span / 2 and count <= span < count**2 / 20
        is_measure = names.has_keyword(name, keywords.AREA) or names.infer_period_role(name)[0]
        if count < MIN_INFERENCE_ROW_COUNT or not is_dense or is_measure:
            return False
        return _has_distinct_share(values, 1)
    # The index of several files that were joined repeats, but it still counts up.
    return _has_distinct_share(values, 0.95) or bool(np.mean(np.diff(values) == 1) > 0.5)


def _has_distinct_share(values: Floats, min_share: float) -> bool:
    if len(np.unique(values[:200])) < 0.75 * min_share * len(values[:200]):  # the usual case
        return False
    return not (values % 1).any() and len(np.unique(values)) >= min_share * len(values)


def is_identifier(name: str, values: Floats, prices: Floats) -> bool:
    """Long whole numbers that are not round, seldom repeat, and do not follow the price."""
    if len(values) < MIN_INFERENCE_ROW_COUNT or not values.min() >= MIN_IDENTIFIER:
        return False
    is_amount = names.has_keyword(name, keywords.AREA | keywords.AMOUNT)
    is_measure = is_amount or names.infer_axis_role(name)
    if is_measure or names.is_date_name(name) or np.mean(values % 10 == 0) >= 0.8:
        return False
    if not _has_distinct_share(values, 0.8):
        return False
    ranks = np.argsort(np.argsort(prices))
    return not prices.std() or abs(np.corrcoef(values, ranks)[0, 1]) < 0.6


def is_fixed_width_code(values: Floats) -> bool:
    """Whole numbers of one width that repeat. A column that is declared as text may be a measure
    all the same, because one odd cell makes a reader declare it so."""
    if not len(values) or values.min() < 1 or (values % 1).any() or is_year_like(values):
        return False
    has_one_width = len(f"{values.min():.0f}") == len(f"{values.max():.0f}") > 1
    return has_one_width and 5 * len(np.unique(values)) <= len(values)


def is_year_like(values: Floats) -> bool:
    """Nearly all the values but zeros are calendar years."""
    nonzero = values[np.abs(values) > 0]
    return bool(len(nonzero) and np.mean((nonzero > 1000) & (nonzero < 2300)) > 0.95)


def find_missing_codes(
    name: str, role: Role, values: Floats, summary: ColumnSummary
) -> tuple[float, ...]:
    """A value such as -9999 far from all others, and 0 where the quantity is never near it."""
    if len(values) < MIN_INFERENCE_ROW_COUNT:
        return ()
    codes = []
    for code in (end for end in (summary.low, summary.high) if abs(end) in NINES):
        others = values[values != code]
        if len(others) and (np.abs(others).max() < abs(code) / 4 or code < 0 <= others.min()):
            codes.append(code)
    is_axis = role in (Role.LATITUDE, Role.LONGITUDE)
    if not (
        is_axis or role in (Role.YEAR_BUILT, Role.SALE_YEAR) or names.is_living_area_name(name)
    ):
        return tuple(codes)
    others = values[~np.isin(values, (0, *codes))]
    if len(others):
        low, median, high = np.quantile(others[:5_000], [0.01, 0.5, 0.99])
        is_far_from_zero = max(low, -high) > (high - low if is_axis else MIN_AREA_RATIO * median)
        if is_far_from_zero:
            codes.append(0.0)
    return tuple(codes)
