"""Find the columns that were computed from the target. Some of their cells may disagree."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.inference import keywords, names
from lasso_cli.preprocessing.hashing import hash_rows
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT, ColumnStatistics

MAX_ROW_COUNT = 400  # enough to see an exact relation
MIN_ROW_COUNT = 20
MAX_PAIRED_COLUMN_COUNT = 300  # the search for pairs is quadratic
MAX_AREA_COUNT = 20  # columns by which the price is divided, in the search for bands
MAX_BAND_GAP = 0.03  # between two bands, as a share of the range
LOG_TOLERANCE = 0.005  # allows for the rounding of a ratio
SUM_TOLERANCE = 1e-5  # times the median price
MIN_AGREEMENT = 0.6  # the share of the rows, or of pairs of rows, on which a relation holds
SUBSET_COUNT = 12  # starting subsets of the search for a sum


def find_leaks(statistics: ColumnStatistics, excluded: Collection[str]) -> list[str]:
    """The columns that follow from the price alone, or from it and other columns."""
    sample = statistics.sample
    rows = np.flatnonzero(sample.prices > 0)
    if len(rows) < MIN_INFERENCE_ROW_COUNT:
        return []
    # Chosen by price and value, so that the order of the table's rows does not matter.
    sources = [s for s in sample.values if s.uncategorized.op == "column"]
    sources = [source for source in sources if source.column_name not in excluded]
    keys = [sample.get_numbers(source) for source in sources if source.op == "column"][:4]
    hashes = hash_rows(sample.prices, keys)[rows] << np.uint64(32)
    rows = rows[np.argsort(hashes, kind="stable")[:MAX_ROW_COUNT]]
    sample = sample.select_rows(rows[np.argsort(sample.prices[rows], kind="stable")])
    prices = sample.prices
    if len(np.unique(prices)) < MIN_ROW_COUNT:
        return []
    numbers = {s.value: sample.get_numbers(s) for s in sources if s.op == "column"}
    levels = {}
    for source in (source for source in sources if source.op == "cat"):
        labels = sample.get_labels(source)
        is_named = labels.map_keys(bool, bool)
        levels[source.column_name] = np.where(is_named, labels.codes, np.nan)

    areas = [name for name in numbers if names.has_keyword(name, keywords.AREA)]
    areas = [name for name in areas if not names.rank_price_name(name)]
    suspects = {name: values for name, values in numbers.items() if name not in areas}
    leaks = [name for name, values in suspects.items() if _is_function_of_price(prices, values)]
    rates = (prices / np.where(numbers[name] > 0, numbers[name], np.nan) for name in areas)
    for amount in (prices, *islice(rates, MAX_AREA_COUNT)):
        leaks += _find_bands(levels | suspects, amount)
    others = {name: values for name, values in numbers.items() if name not in leaks}
    if 1 < len(others) <= MAX_PAIRED_COLUMN_COUNT:
        leaks += [_choose_derived(pair, others, prices) for pair in _find_pairs(prices, others)]
        summands = _find_sum(prices, {n: v for n, v in others.items() if n not in leaks})
        if summands:
            leaks.append(max(summands, key=lambda name: np.nanmedian(np.abs(others[name]))))
    return list(dict.fromkeys(leaks))


def _is_function_of_price(prices: Floats, values: Floats) -> bool:
    """Whether the column is a multiple of the ascending prices, or is monotone in them."""
    is_known = np.isfinite(values) & (values != 0)
    prices, values = prices[is_known], values[is_known]
    if len(values) < MIN_ROW_COUNT or len(np.unique(values)) < MIN_ROW_COUNT / 2:
        return False
    steps = np.sign(np.diff(values))
    if abs(steps.sum()) >= 0.8 * np.count_nonzero(steps):
        return True
    log_ratios = np.log(np.abs(values) / prices)[None]
    return bool(_find_constant_rows(log_ratios, np.log(prices), LOG_TOLERANCE)[0])


def _find_bands(columns: Mapping[str, Floats], amount: Floats) -> Iterator[str]:
    """The columns whose values each cover one interval of the amount.

    Bands touch. Classes of houses that happen not to overlap have gaps between them.
    """
    order = np.argsort(amount)[: np.isfinite(amount).sum()]
    for name, column in columns.items():
        is_known = np.isfinite(column[order])
        values = column[order][is_known]
        cuts = np.flatnonzero(np.diff(values))
        if len(values) < max(MIN_INFERENCE_ROW_COUNT, 3 * (len(cuts) + 1)):
            continue
        counts = np.unique(values, return_counts=True)[1]
        if len(cuts) != len(counts) - 1 or len(values) - counts.max() < MIN_ROW_COUNT:
            continue
        logs = np.log(amount[order][is_known])
        spread = np.ptp(np.quantile(logs, [0.05, 0.95]))
        if np.median(np.diff(logs)[cuts]) < spread * max(MAX_BAND_GAP, 3 / len(logs)):
            yield name


def _find_constant_rows(series: Floats, prices: Floats, tolerance: float) -> Mask:
    """Which rows of `series` are equal for a sale and a much dearer one. NaN is skipped."""
    half = series.shape[1] // 2
    changes = np.abs(series[:, half : 2 * half] - series[:, :half])
    is_compared = np.isfinite(changes) & (prices[half : 2 * half] - prices[:half] > 20 * tolerance)
    equal_counts = (is_compared & (changes <= 2 * tolerance)).sum(axis=1)
    min_counts = np.maximum(MIN_AGREEMENT * is_compared.sum(axis=1), MIN_ROW_COUNT / 2)
    return np.asarray(equal_counts >= min_counts)


def _find_pairs(prices: Floats, numbers: Mapping[str, Floats]) -> Iterator[tuple[str, str]]:
    """The pairs (a, b) for which the price is a*b or a/b times a constant, or a + b or a - b."""
    column_names, columns = list(numbers), np.array(list(numbers.values()))
    logs, log_prices = np.log(np.where(columns > 0, columns, np.nan)), np.log(prices)
    tolerance = SUM_TOLERANCE * float(np.median(prices))
    for index, name in enumerate(column_names):
        is_related = np.zeros(len(columns), bool)
        for sign in 1, -1:
            log_ratios = logs[index] + sign * logs - log_prices
            is_related |= _find_constant_rows(log_ratios, log_prices, LOG_TOLERANCE)
        if _is_price_sized(columns[index], prices):
            for sign in 1, -1:
                differences = columns[index] + sign * columns - prices
                is_related |= _find_constant_rows(differences, prices, tolerance)
            for unit in 1, 100, -1, -100:  # b is the change from a, as a share or in per cent
                growth = np.log1p(np.where(columns / unit > -1, columns / unit, np.nan))
                log_ratios = logs[index] + growth - log_prices
                is_related |= _find_constant_rows(log_ratios, log_prices, LOG_TOLERANCE)
        is_related[index] = False
        yield from ((name, column_names[other]) for other in np.flatnonzero(is_related))


def _find_sum(prices: Floats, numbers: Mapping[str, Floats]) -> list[str]:
    """The columns whose sum, with signs, is the price: by least trimmed squares, then rounding."""
    column_names = [name for name in numbers if np.nanmax(np.abs(numbers[name]), initial=0) > 0]
    is_any_large = any(_is_price_sized(numbers[name], prices) for name in column_names)
    if not is_any_large or len(prices) < 2 * len(column_names) + MIN_ROW_COUNT:
        return []
    x = np.nan_to_num(np.array([numbers[name] for name in column_names]).T)
    scales = np.abs(x).max(axis=0)
    scaled, kept_count = x / scales, int(MIN_AGREEMENT * len(prices))
    tolerance = max(SUM_TOLERANCE * float(np.median(prices)), 1e-9)
    for start in range(SUBSET_COUNT):
        rows = np.arange(len(prices)) if start == 0 else np.arange(start, len(prices), SUBSET_COUNT)
        for _ in range(4):
            coefficients = np.linalg.lstsq(scaled[rows], prices[rows])[0]
            rows = np.argsort(np.abs(prices - scaled @ coefficients))[:kept_count]
        signs = np.round(coefficients / scales)
        signs[np.abs(signs) > 1] = 0
        if np.mean(np.abs(prices - x @ signs) <= tolerance) >= MIN_AGREEMENT:
            return [name for name, sign in zip(column_names, signs, strict=True) if sign]
    return []


def _is_price_sized(values: Floats, prices: Floats) -> bool:
    return bool(np.mean((prices / 3 < values) & (values < 3 * prices)) > 0.5)


def _choose_derived(pair: tuple[str, str], numbers: Mapping[str, Floats], prices: Floats) -> str:
    """Of two columns that determine the price, the one that is less like a measurement."""

    def rank_derived(name: str) -> tuple[bool, ...]:
        values = numbers[name]
        is_rate = names.is_rate_name(name) and not names.has_keyword(name, keywords.AREA)
        return (
            not _is_price_sized(values, prices),
            is_rate or bool(names.rank_price_name(name)),
            not names.has_keyword(name, keywords.AREA),
            bool((values % 1 > 0).any()),
        )

    return max(pair, key=lambda name: (rank_derived(name), len(np.unique(numbers[name]))))
