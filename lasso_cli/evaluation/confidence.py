"""95% confidence intervals of the ratio statistics, in closed form and without resampling."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from lasso_cli.array_types import Floats
from lasso_cli.evaluation.scores import BATCH_ROW_COUNT, fit_prb_regression
from lasso_cli.model.fitted import Scores

TAIL_PROBABILITY = 0.025
MIN_SALE_COUNT = 6  # with fewer, no two order statistics enclose the median 95% of the time


class Interval(NamedTuple):
    lower: float
    upper: float


def compute_intervals(estimates: Floats, prices: Floats, scores: Scores) -> dict[str, Interval]:
    """Return an interval for each ratio statistic in `scores` that has one. Prices are above 0."""
    count = len(prices)
    if count < MIN_SALE_COUNT:
        return {}
    median_interval, median_standard_error = _compute_median_interval(estimates / prices)
    intervals = {"median_ratio": median_interval}
    median = scores["median_ratio"]
    cod = scores["cod"]
    if median is None or cod is None:
        return intervals

    regression = fit_prb_regression(estimates, prices, median)
    if regression and regression.degrees_of_freedom > 0:
        margin = _compute_t_quantile(regression.degrees_of_freedom) * regression.standard_error
        intervals["prb"] = Interval(regression.slope - margin, regression.slope + margin)

    # Each batch is a systematic sample, so its influence values estimate those of all the sales.
    batch_count = math.ceil(count / BATCH_ROW_COUNT)
    median_influence = median_standard_error * count**0.5
    power_sums: dict[str, Floats] = {}
    with np.errstate(all="ignore"):  # an undefined statistic gives a non-finite sum
        for start in range(batch_count):
            batch = estimates[start::batch_count], prices[start::batch_count]
            influences = _compute_jackknife_influences(*batch)
            ratios = batch[0] / batch[1]
            influences["cod"] = _compute_cod_influences(ratios, median, cod, median_influence)
            for key, values in influences.items():
                power_sums[key] = power_sums.get(key, 0) + _sum_central_powers(values)
    for key, sums in power_sums.items():
        value = scores[key]
        if value is not None and np.isfinite(sums).all():
            intervals[key] = _compute_influence_interval(value, count, sums)
    if "cod" in intervals:
        intervals["cod"] = Interval(max(intervals["cod"].lower, 0.0), intervals["cod"].upper)
    return intervals


def compute_mean_interval(values: Floats) -> Interval | None:
    """Return the interval of the mean of `values`, unless they are too few or too large."""
    with np.errstate(all="ignore"):
        power_sums = _sum_central_powers(values)
    if len(values) < MIN_SALE_COUNT or not np.isfinite(power_sums).all():
        return None
    return _compute_influence_interval(float(values.mean()), len(values), power_sums)


def _compute_median_interval(ratios: Floats) -> tuple[Interval, float]:
    """Return the order-statistic interval and the standard error. This reorders `ratios`."""
    rank, normal_quantile = _find_median_rank(len(ratios))
    ratios.partition([rank - 1, len(ratios) - rank])
    interval = Interval(float(ratios[rank - 1]), float(ratios[-rank]))
    return interval, (interval.upper - interval.lower) / (2 * normal_quantile)


@cache
def _find_median_rank(count: int) -> tuple[int, float]:
    """Return the largest k for which the k-th values from both ends enclose the median at 95%.

    Also return the normal quantile of that interval's exact coverage.
    """
    rank = max(int(count / 2 - count**0.5) - 1, 1)  # a lower bound
    while special.bdtr(rank, count, 0.5) <= TAIL_PROBABILITY:
        rank += 1
    return rank, -float(special.ndtri(special.bdtr(rank - 1, count, 0.5)))


def _compute_cod_influences(
    ratios: Floats, median: float, cod: float, median_influence: float
) -> Floats:
    """Return the influence function of the COD, up to a constant.

    The jackknife is inconsistent for a median, so `median_influence` gives that part's magnitude.
    """
    deviations = ratios - median
    influences = 100 * np.abs(deviations) - cod * median_influence * np.sign(deviations)
    return np.asarray(influences / median)


def _compute_jackknife_influences(estimates: Floats, prices: Floats) -> dict[str, Floats]:
    """Return the jackknife pseudo-values of each statistic, up to a constant."""
    order = np.argsort(prices)
    estimates = estimates[order]
    prices = prices[order]
    remaining_count = len(prices) - 1
    ratios = estimates / prices
    weighted_means = (estimates.sum() - estimates) / (prices.sum() - prices)
    means = (ratios.sum() - ratios) / remaining_count
    estimate_ginis, price_ginis = _compute_leave_one_out_ginis(estimates, prices)
    return {
        "weighted_mean_ratio": -remaining_count * weighted_means,
        "prd": -remaining_count * means / weighted_means,
        "mki": -remaining_count * estimate_ginis / price_ginis,
    }


def _compute_leave_one_out_ginis(estimates: Floats, sorted_prices: Floats) -> list[Floats]:
    """Return G(estimates) and G(prices), as in `compute_mki`, without each sale in turn."""
    tie_starts = sorted_prices.searchsorted(sorted_prices, "left")
    tie_ends = sorted_prices.searchsorted(sorted_prices, "right")
    centered_ranks = tie_starts + tie_ends - float(len(sorted_prices))
    ginis = []
    for values in estimates, sorted_prices:
        prefix_sums = np.cumulative_sum(values, include_initial=True)
        total = prefix_sums[-1]
        # Removing a sale adds 1 to the centred rank of each lower price, and -1 to each higher.
        rank_shifts = prefix_sums[tie_starts] - (total - prefix_sums[tie_ends])
        ranked_sums = centered_ranks @ values - centered_ranks * values + rank_shifts
        ginis.append(ranked_sums / (total - values))
    return ginis


def _sum_central_powers(values: Floats) -> Floats:
    """Return the sums of the second, third and fourth powers of the deviations from the mean."""
    deviations = values - values.mean()
    squares = deviations * deviations
    return np.array([squares.sum(), squares @ deviations, squares @ squares])


def _compute_influence_interval(estimate: float, count: int, power_sums: Floats) -> Interval:
    """Return a t interval that allows for the skewness and kurtosis of the influence values.

    A few expensive houses or extreme ratios can dominate the variance. On the side of that longer
    tail, Satterthwaite's approximation lowers the degrees of freedom, and the first Cornish-Fisher
    term is added. The other side keeps Student's margin, which is already conservative there.
    """
    squares, cubes, fourth_powers = power_sums.tolist()
    if not fourth_powers:
        return Interval(estimate, estimate)
    standard_error = (squares / (count * (count - 1))) ** 0.5
    relative_variance = fourth_powers / squares / squares - 1 / count  # of the sample variance
    degrees_of_freedom = 2 / max(relative_variance, 2 / (count - 1))
    skewness = cubes / squares**1.5  # of the estimate
    shift = abs(skewness) * (2 * _compute_t_quantile(math.inf) ** 2 + 1) / 6
    long_margin = standard_error * (_compute_t_quantile(degrees_of_freedom) + shift)
    short_margin = standard_error * _compute_t_quantile(count - 1)
    if skewness > 0:
        return Interval(estimate - short_margin, estimate + long_margin)
    return Interval(estimate - long_margin, estimate + short_margin)


def _compute_t_quantile(degrees_of_freedom: float) -> float:
    return float(special.stdtrit(degrees_of_freedom, 1 - TAIL_PROBABILITY))
