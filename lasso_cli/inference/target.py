"""Which column is the target, and whether it is an amount that the robust model suits."""

from functools import partial

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError
from lasso_cli.inference import keywords, names
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.numeric import compute_skewness
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT
from lasso_cli.text import format_list, quote_text

MAX_PRICE_RATIO = 10  # a candidate this many times smaller than another is a price per area
MIN_PRICE_ROW_COUNT = 10
RATIO_TOLERANCE = 0.005  # allows for the rounding of a derived price
MAX_NEGATIVE_SHARE = 0.02  # of the prices; more are not errors, but a target that has no log
MIN_SKEWNESS = 0.3


def infer_target(table: Table) -> str:
    ranks = {}
    for name in table.column_names:
        if not (names.has_keyword(name, keywords.EARLIER) or names.is_rate_name(name)):
            ranks[name] = names.rank_price_name(name)
    candidates = [name for name in ranks if ranks[name]]
    if not candidates:
        numeric = format_list((n for n in table.column_names if table.get_kind(n) == "number"), 12)
        raise DataError(
            f"No column of {table.name} is named like a sale price. Name one with --target"
            + (f": {numeric}." if numeric else ".")
        )
    if len(candidates) > 1:
        candidates = _filter_whole_prices(table, candidates)
    best_rank = max(ranks[name] for name in candidates)
    *others, last = (name for name in candidates if ranks[name] == best_rank)
    if others:
        tied = f"{format_list(map(quote_text, others))} and {quote_text(last)}"
        raise DataError(f"In {table.name}, {tied} may each be the price. Choose with --target.")
    return last


def _filter_whole_prices(table: Table, candidates: list[str]) -> list[str]:
    """Drop a rate, a log or a flag by its size, whatever its language, and a derived price."""
    numeric = [name for name in candidates if table.has_numbers(name)]
    prices = next(table.map_chunks(partial(_read_positive_values, numeric), "Reading"))
    medians = {name: _compute_median(values) for name, values in prices.items()}
    # A price in another currency is larger too, so a plainer name is never dropped for it.
    kept = []
    for name in candidates:
        if name in prices and any(_is_partial_multiple(prices[name], p) for p in prices.values()):
            continue
        rank = names.rank_price_name(name)
        rivals = [
            medians[other] for other in numeric if names.rank_price_name(other) >= min(rank, 2)
        ]
        if medians.get(name, np.inf) * MAX_PRICE_RATIO >= max(rivals, default=0):
            kept.append(name)
    return kept


def _read_positive_values(columns: list[str], chunk: Chunk) -> dict[str, Floats]:
    """Each column, with NaN for a value that is not positive."""
    numbers = {name: chunk.get_numbers(name) for name in columns}
    return {name: np.where(values > 0, values, np.nan) for name, values in numbers.items()}


def _compute_median(values: Floats) -> float:
    return 0.0 if np.isnan(values).all() else float(np.nanmedian(values))


def _is_partial_multiple(values: Floats, other: Floats) -> bool:
    """Whether `values` are `other` times a constant besides 1, and on fewer rows."""
    ratios = (values / other)[~np.isnan(values)]
    if not MIN_PRICE_ROW_COUNT <= len(ratios) < np.count_nonzero(~np.isnan(other)):
        return False
    is_constant = np.ptp(ratios) < RATIO_TOLERANCE * ratios[0]
    return bool(is_constant and abs(ratios[0] - 1) > RATIO_TOLERANCE)


def has_few_negatives(prices: Floats) -> bool:
    return bool(np.mean(prices < 0) <= MAX_NEGATIVE_SHARE)


def is_positive_amount(name: str, values: Floats) -> bool:
    """Whether the target is a price, or else is positive and significantly skewed to the right."""
    if names.rank_price_name(name) and not names.is_log_price_name(name):
        return bool(
            has_few_negatives(values) and np.count_nonzero(values > 0) >= MIN_PRICE_ROW_COUNT
        )
    if len(values) < MIN_INFERENCE_ROW_COUNT or values.min() <= 0 or names.is_log_price_name(name):
        return False
    standard_error = (6 / len(values)) ** 0.5
    return bool(compute_skewness(values) > max(MIN_SKEWNESS, 2 * standard_error))
