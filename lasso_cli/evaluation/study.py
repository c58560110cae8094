"""Every score of one set of sales, with confidence intervals, and the trimming of outliers."""

import math
from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.errors import DataError
from lasso_cli.evaluation.confidence import compute_intervals
from lasso_cli.evaluation.scores import (
    compute_error_scores,
    compute_mki,
    compute_ratio_study,
    select_positive_prices,
)
from lasso_cli.evaluation.standards import RATIO_STATISTICS, VERTICAL_EQUITY_STATISTICS
from lasso_cli.model.fitted import Scores

TRIM_IQR_MULTIPLIER = 3
MIN_SHUFFLED_SALE_COUNT = 20
SHUFFLED_SAMPLE_SIZE = 20_000


@dataclass(frozen=True, eq=False)
class ScoredSales:
    estimates: Floats
    prices: Floats
    is_covered: Mask | None  # by the prediction interval

    def select_rows(self, rows: Indices | Mask | slice) -> ScoredSales:
        is_covered = None if self.is_covered is None else self.is_covered[rows]
        return ScoredSales(self.estimates[rows], self.prices[rows], is_covered)

    def compute_scores(self) -> Scores:
        scores = compute_all_scores(self.estimates, self.prices)
        if self.is_covered is not None:
            scores["coverage"] = 100 * float(self.is_covered.mean())
        return scores


def compute_all_scores(estimates: Floats, prices: Floats) -> Scores:
    """Return every score, for at least one sale. `KEY_lower` and `KEY_upper` are an interval."""
    scores = compute_error_scores(estimates, prices)
    estimates, prices = select_positive_prices(estimates, prices)
    scores |= _compute_ratio_statistics(estimates, prices)
    intervals = compute_intervals(estimates, prices, scores)
    for key in "median_ratio", "prb":
        interval = intervals.get(key)
        scores[f"{key}_margin"] = (interval.upper - interval.lower) / 2 if interval else None
    for key in RATIO_STATISTICS:
        scores[f"{key}_lower"], scores[f"{key}_upper"] = intervals.get(key, (None, None))
    return scores


def _compute_ratio_statistics(estimates: Floats, prices: Floats) -> Scores:
    scores = compute_ratio_study(estimates, prices)
    if not len(prices):
        return scores | {"weighted_mean_ratio": None, "mki": None}
    scores["weighted_mean_ratio"] = float(estimates.sum() / prices.sum())
    scores["mki"] = compute_mki(estimates, prices)
    return scores


def estimate_unbiased_scores(sales: ScoredSales) -> Scores:
    """Return `KEY_unbiased`: the PRD, PRB and MKI with the ratios shuffled among the estimates.

    These statistics compare the ratio with the price, and both contain the error. So they indicate
    regressivity even if the errors are independent of the estimates, as they are after shuffling.
    """
    has_ratio = (sales.estimates > 0) & (sales.prices > 0)
    rows = np.flatnonzero(has_ratio)
    if len(rows) < MIN_SHUFFLED_SALE_COUNT:
        return {}
    rows = np.tile(rows, math.ceil(SHUFFLED_SAMPLE_SIZE / len(rows)))
    estimates = sales.estimates[rows]
    inverse_ratios = sales.prices[rows] / estimates
    np.random.default_rng(0).shuffle(inverse_ratios)
    scores = _compute_ratio_statistics(estimates, estimates * inverse_ratios)
    return {f"{key}_unbiased": scores[key] for key in VERTICAL_EQUITY_STATISTICS}


def find_untrimmed(estimates: Floats, prices: Floats) -> Mask:
    """Select the sales whose ratio is within Tukey's outer fences. The price must be above 0."""
    ratios = np.divide(estimates, prices, out=np.full(len(prices), np.nan), where=prices > 0)
    if np.isnan(ratios).all():
        raise DataError("--trim needs prices above zero, and there are none.")
    low, high = np.nanquantile(ratios, [0.25, 0.75])
    margin = TRIM_IQR_MULTIPLIER * (high - low)
    return np.asarray((ratios >= low - margin) & (ratios <= high + margin))
