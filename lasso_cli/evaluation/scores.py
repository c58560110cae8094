"""Point estimates: the error scores, and the statistics of the assessors' ratio study."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.model.fitted import Scores

BATCH_ROW_COUNT = 1 << 18  # bounds the size of temporary arrays
RATIO_SCORES = ("rmse_log", "mdape", "ppe10", "median_ratio", "cod", "prd", "prb")
PPE10_THRESHOLD = 0.1 + 1e-12  # 110 / 100 - 1 exceeds 0.1 in floating point
MIN_PRB_VARIANCE = 1e-12  # of the log2 values


class Regression(NamedTuple):
    slope: float
    standard_error: float
    degrees_of_freedom: int


def summarize_squared_error(rss: float, count: float, total_squares: float) -> Scores:
    r2 = float(1 - rss / total_squares) if total_squares > 0 else None
    return {"rss": float(rss), "rmse": float(rss / count) ** 0.5, "r2": r2}


def compute_error_scores(estimates: Floats, prices: Floats) -> Scores:
    """Return `n`, `rss`, `rmse`, `r2` and `mae`, for at least one sale."""
    count = len(prices)
    mean_price = prices.mean()
    rss = total_squares = absolute_error = 0.0
    for rows in iter_batches(count):
        errors = estimates[rows] - prices[rows]
        centered_prices = prices[rows] - mean_price
        rss += errors @ errors
        total_squares += centered_prices @ centered_prices
        absolute_error += np.abs(errors).sum()
    if prices.min() == prices.max():
        total_squares = 0.0  # discards the rounding error of `mean_price`
    scores: Scores = {"n": count}
    scores |= summarize_squared_error(rss, count, total_squares)
    scores["mae"] = float(absolute_error / count)
    return scores


def select_positive_prices(estimates: Floats, prices: Floats) -> tuple[Floats, Floats]:
    """Drop the sales that have no ratio."""
    if prices.min(initial=np.inf) > 0:
        return estimates, prices
    is_positive = prices > 0
    return estimates[is_positive], prices[is_positive]


def compute_ratio_study(estimates: Floats, prices: Floats) -> Scores:
    """Return RATIO_SCORES over the prices above zero, with None where one is undefined.

    With r = estimate / price and m its median, COD is 100 * mean|r - m| / m and PRD is
    mean(r) / (sum(estimates) / sum(prices)). `rmse_log` skips estimates that have no log.
    """
    scores: Scores = dict.fromkeys(RATIO_SCORES)
    estimates, prices = select_positive_prices(estimates, prices)
    count = len(prices)
    if not count:
        return scores
    buffer = estimates / prices  # the ratios, and then their distances from 1
    mean_ratio = float(buffer.mean())
    median = float(np.median(buffer, overwrite_input=True))
    buffer -= 1
    np.abs(buffer, out=buffer)
    scores["mdape"] = 100 * float(np.median(buffer, overwrite_input=True))
    scores["ppe10"] = 100 * int(np.count_nonzero(buffer <= PPE10_THRESHOLD)) / count
    scores["median_ratio"] = median
    if median <= 0:
        return scores

    absolute_deviation = log_squares = log_count = 0.0
    for rows in iter_batches(count):
        ratios = estimates[rows] / prices[rows]
        log_ratios = np.log(ratios[ratios > 0])
        absolute_deviation += np.abs(ratios - median).sum()
        log_squares += log_ratios @ log_ratios
        log_count += len(log_ratios)
    scores["rmse_log"] = float(log_squares / log_count) ** 0.5
    scores["cod"] = float(100 * absolute_deviation / count / median)
    weighted_mean = float(estimates.sum() / prices.sum())
    if weighted_mean > 0:
        scores["prd"] = mean_ratio / weighted_mean
    regression = fit_prb_regression(estimates, prices, median)
    if regression:
        scores["prb"] = regression.slope
    return scores


def fit_prb_regression(estimates: Floats, prices: Floats, median: float) -> Regression | None:
    """Regress (r - m) / m on log2((estimate / m + price) / 2), where m is `median`."""
    sums = np.zeros(6)
    for rows in iter_batches(len(prices)):
        values = (estimates[rows] / median + prices[rows]) / 2
        has_log = values > 0
        x = np.log2(values[has_log] / prices[0])  # the shift limits cancellation
        y = (estimates[rows] / prices[rows])[has_log] / median - 1
        sums += len(x), x.sum(), y.sum(), x @ x, x @ y, y @ y
    count, sum_x, sum_y, sum_xx, sum_xy, sum_yy = sums.tolist()
    x_squares = sum_xx - sum_x**2 / count
    if not x_squares > MIN_PRB_VARIANCE * count:
        return None
    slope = (sum_xy - sum_x * sum_y / count) / x_squares
    rss = max(sum_yy - sum_y**2 / count - slope**2 * x_squares, 0)
    degrees_of_freedom = int(count) - 2
    variance = rss / max(degrees_of_freedom, 1) / x_squares
    return Regression(slope, variance**0.5, degrees_of_freedom)


def compute_mki(estimates: Floats, prices: Floats) -> float | None:
    """Return the modified Kakwani index, G(estimates) / G(prices).

    G(v) = 2 * sum(rank * v) / sum(v) - (n + 1), with ranks by price. Tied prices share their mean
    rank, so the order of the rows has no effect.
    """
    estimate_total = estimates.sum()
    if estimate_total <= 0 or prices.min() == prices.max():
        return None
    order = np.argsort(prices)
    sorted_prices = prices[order]
    estimate_sum = price_sum = 0.0
    for rows in iter_batches(len(prices)):
        batch = sorted_prices[rows]
        lower_counts = sorted_prices.searchsorted(batch, "left")
        higher_counts = len(prices) - sorted_prices.searchsorted(batch, "right")
        centered_ranks = (lower_counts - higher_counts).astype(float)  # 2 * rank - (n + 1)
        estimate_sum += centered_ranks @ estimates[order[rows]]
        price_sum += centered_ranks @ batch
    if price_sum <= 0:  # the prices differ by rounding error only
        return None
    return float(estimate_sum / estimate_total / (price_sum / prices.sum()))


def iter_batches(row_count: int) -> Iterator[slice]:
    for start in range(0, row_count, BATCH_ROW_COUNT):
        yield slice(start, start + BATCH_ROW_COUNT)
