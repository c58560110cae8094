"""A test for sales chasing: values that were set from the sale price, so that ratios bunch at 1."""

from typing import NamedTuple

import numpy as np
lazy from scipy import special

from lasso_cli.array_types import Floats
from lasso_cli.evaluation.scores import select_positive_prices

MIN_SALE_COUNT = 20
HALF_WIDTHS = (0.02, 0.01)  # in a narrower window, rounded values would resemble bunching
MIN_HALF_WIDTH = 0.001
MAX_WIDTH_PER_QUARTILE = 0.2  # of the upper quartile of |ratio - 1|, so that the density is flat
# The central third of a window holds 1/3 of its sales if the density is flat, and at most 0.43 if
# the errors are as peaked as Laplace's distribution.
NULL_CENTRAL_SHARE = 0.45
SIGNIFICANCE_LEVEL = 0.01


class SalesChasingTest(NamedTuple):
    suspected: bool
    p_value: float
    half_width: float
    central_count: int  # ratios within `half_width` of 1
    adjacent_count: int  # ratios in the two intervals of the same width on either side


def detect_sales_chasing(estimates: Floats, prices: Floats) -> SalesChasingTest | None:
    """Run a binomial test in each window, and return the most significant, Bonferroni-adjusted."""
    estimates, prices = select_positive_prices(estimates, prices)
    if len(prices) < MIN_SALE_COUNT:
        return None
    distances = np.abs(estimates / prices - 1)
    upper_quartile = float(np.quantile(distances, 0.75, overwrite_input=True))
    max_half_width = max(MAX_WIDTH_PER_QUARTILE * upper_quartile, MIN_HALF_WIDTH)
    tests = [_test_window(distances, min(width, max_half_width)) for width in HALF_WIDTHS]
    return min(tests, key=lambda test: test.p_value)


def _test_window(distances: Floats, half_width: float) -> SalesChasingTest:
    central_count = int(np.count_nonzero(distances <= half_width))
    window_count = int(np.count_nonzero(distances <= 3 * half_width))
    tail_probability = float(special.bdtrc(central_count - 1, window_count, NULL_CENTRAL_SHARE))
    p_value = min(len(HALF_WIDTHS) * tail_probability, 1.0)
    is_suspected = p_value < SIGNIFICANCE_LEVEL
    adjacent_count = window_count - central_count
    return SalesChasingTest(is_suspected, p_value, half_width, central_count, adjacent_count)
