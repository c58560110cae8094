"""The prices and intervals of some rows, with or without comparable sales."""

from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.io import Chunk
from lasso_cli.model.predictor import Predictor
lazy from lasso_cli.comparables.matcher import Matcher, Matches


class Valuation(NamedTuple):
    prices: Floats  # (k, n)
    model_prices: Floats  # (k, n), before any adjustment
    bounds: tuple[Floats, Floats] | None
    matches: Matches | None


def compute_valuation(
    predictor: Predictor,
    matcher: Matcher | None,
    chunk: Chunk,
    evaluator: Evaluator,
    level: float | None = None,
) -> Valuation:
    """`evaluator` holds the rows of `chunk`. `level` is that of the interval, or None for none."""
    fitted = predictor.compute_fitted(evaluator)
    model_prices = predictor.to_prices(fitted)
    if matcher is None:
        bounds = None
        if level:
            bounds = predictor.compute_bounds(evaluator, fitted[0], model_prices[0], level)
        return Valuation(model_prices, model_prices, bounds, None)

    matches = matcher.find_matches(chunk, evaluator, fitted[0])
    adjusted = fitted[0] + matches.compute_weighted_sums(matcher.sales.residuals)
    prices = predictor.target.to_prices(adjusted)
    variance_shares = matches.compute_variance_shares()
    if predictor.smearing is not None:  # log(mean / median) is proportional to the variance
        prices = prices * predictor.smearing[0] ** variance_shares
    bounds = None
    if level:
        lower, upper = predictor.compute_fitted_bounds(fitted[0], level)
        half_widths = (upper - lower) / 2 * np.sqrt(variance_shares)
        lower, upper = (adjusted + half_widths * tail for tail in matcher.error_quantiles)
        bounds = predictor.to_price_bounds(evaluator, (lower, upper), prices, level)
    return Valuation(prices[None], model_prices, bounds, matches)
