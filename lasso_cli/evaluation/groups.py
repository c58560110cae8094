"""Scores by price decile, by level of a category and by quantile band of a number."""

from collections.abc import Callable, Iterator

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.evaluation.study import ScoredSales, estimate_unbiased_scores
from lasso_cli.formula.labels import BLANK_LABEL, Labels
from lasso_cli.model.fitted import Scores

MIN_DECILE_SALE_COUNT = 20  # in all
MAX_SHUFFLED_GROUP_COUNT = 200  # shuffling takes a few milliseconds a group
# Within a narrow band of prices, these would measure the band and not the model.
UNDEFINED_IN_DECILES = ("r2", "prb", "mki")


def score_deciles(sales: ScoredSales) -> list[Scores]:
    """Return the scores of each price decile, with its `low` and `high` price."""
    if len(sales.prices) < MIN_DECILE_SALE_COUNT:
        return []
    deciles = []
    for _, rows in _iter_group_rows(_assign_quantile_bands(sales.prices, 10)):
        decile = sales.select_rows(rows)
        scores: Scores = {"low": float(decile.prices.min()), "high": float(decile.prices.max())}
        for key, value in decile.compute_scores().items():
            scores[key] = None if key.startswith(UNDEFINED_IN_DECILES) else value
        deciles.append(scores)
    return deciles


def score_groups(sales: ScoredSales, groups: Labels) -> dict[str, Scores]:
    """Return the scores of each group that has sales, in the order of `groups.names`."""
    scores_by_group = {}
    for code, rows in _iter_group_rows(groups.codes):
        group = sales.select_rows(rows)
        scores = group.compute_scores()
        if len(groups.names) <= MAX_SHUFFLED_GROUP_COUNT:
            scores |= estimate_unbiased_scores(group)
        scores_by_group[groups.names[code] or BLANK_LABEL] = scores
    return scores_by_group


def build_quantile_bands(
    values: Floats, band_count: int, format_value: Callable[[float], str]
) -> Labels:
    """Split `values` into at most `band_count` ascending bands, and a last one for blanks."""
    is_known = np.isfinite(values)
    known_values = values[is_known]
    codes = np.full(len(values), band_count)
    names = [""] * (band_count + 1)
    if len(known_values):
        known_codes = _assign_quantile_bands(known_values, band_count)
        codes[is_known] = known_codes
        for code, rows in _iter_group_rows(known_codes):
            band = known_values[rows]
            low, high = format_value(band.min()), format_value(band.max())
            name = low if low == high else f"{low} to {high}"
            names[code] = f"{name} (band {code + 1})" if name in names else name
    return Labels(codes, names)


def _assign_quantile_bands(values: Floats, band_count: int) -> Indices:
    """Return each value's band, from 0. Equal values share one."""
    cuts = np.quantile(values, np.arange(1, band_count) / band_count, method="lower")
    return np.unique(cuts).searchsorted(values)


def _iter_group_rows(codes: Indices) -> Iterator[tuple[int, Indices]]:
    """Yield each code that occurs, and its rows."""
    order = np.argsort(codes.astype(np.int16), kind="stable")  # a radix sort; codes are small
    start = 0
    for code, count in enumerate(np.bincount(codes).tolist()):
        if count:
            yield code, order[start : start + count]
        start += count
