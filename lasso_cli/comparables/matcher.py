"""Chooses and weights each subject's comparables, with parameters fitted to the sales alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.comparables.identity import KeyReader, RowKeys
from lasso_cli.comparables.kriging import Covariance, TrainingSet, fit_covariance, solve_weights
from lasso_cli.comparables.metric import Floats32, Metric, fit_metric
from lasso_cli.comparables.sales import ComparableSales
from lasso_cli.comparables.search import SaleIndex
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.io import Chunk

MAX_Z_SCORE = 2.5  # a sale with a larger residual loses weight in proportion
MAX_TRAINING_ROW_COUNT = 4_000
TRAINING_NEIGHBOR_COUNT = 10
TRAINING_ROUND_COUNT = 2  # each finds neighbours under the covariance of the one before
INITIAL_VARIANCE, INITIAL_NOISE = 0.4, 0.6
RESTORED_VARIANCE_SHARE, MAX_RESTORED_VARIANCE = 0.75, 0.2
CALIBRATION_PRIOR_ROW_COUNT = 50  # with so few sales, intervals move halfway from the model's
MAX_BATCH_PAIR_COUNT = 200_000


class Matches(NamedTuple):
    """All (n, k), by falling weight. The model's own price has the rest of the weight."""

    sale_rows: Indices
    is_valid: Mask
    weights: Floats
    correlations: Floats  # of the residuals of the subject and the sale

    def compute_weighted_sums(self, sale_values: Floats) -> Floats:
        return np.asarray(np.vecdot(self.weights, sale_values[self.sale_rows]))

    def compute_variance_shares(self) -> Floats:
        """The share of the model's error variance that remains after the adjustment."""
        return np.asarray(1 - np.vecdot(self.weights, self.correlations))


@dataclass(frozen=True, eq=False)
class Matcher:
    sales: ComparableSales
    index: SaleIndex
    key_reader: KeyReader  # of the subjects
    count: int
    # The interval's bounds, in units of the model's half-width * the root of the variance share.
    error_quantiles: tuple[float, float] = (-1.0, 1.0)

    def find_matches(self, chunk: Chunk, evaluator: Evaluator, fitted: Floats) -> Matches:
        """`evaluator` holds the rows of `chunk`, and `fitted` the model's values for them."""
        points = self.index.metric.build_points(evaluator, fitted)
        return self.match_points(points, self.key_reader.read_keys(chunk, evaluator))

    def match_points(self, points: Floats32, keys: RowKeys) -> Matches:
        batch_size = MAX_BATCH_PAIR_COUNT // max(self.count, TRAINING_NEIGHBOR_COUNT) ** 2
        order = self.index.sort_by_locality(points)
        batches = []
        for rows in np.array_split(order, len(order) // batch_size + 1):
            batches.append(self._match_batch(points.take(rows, axis=1), keys.select_rows(rows)))
        positions = np.argsort(order)
        return Matches(*(np.concatenate(parts)[positions] for parts in zip(*batches, strict=True)))

    def _match_batch(self, points: Floats32, keys: RowKeys) -> Matches:
        covariance = self.index.covariance
        sale_rows, is_valid, distances = self.index.find_neighborhoods(points, keys, self.count)
        matrices = covariance.build_matrices(covariance.compute_terms(distances), is_valid)
        weights = solve_weights(matrices)
        weights *= MAX_Z_SCORE / np.maximum(np.abs(self.sales.z_scores[sale_rows]), MAX_Z_SCORE)
        correlations = matrices[:, 0, 1:] / covariance.total_variance
        order = np.argsort(-weights, axis=1, kind="stable")
        ranked = np.arange(len(order))[:, None], order
        return Matches(sale_rows[ranked], is_valid[ranked], weights[ranked], correlations[ranked])


def fit_matcher(
    sales: ComparableSales, key_reader: KeyReader, count: int, level: float | None
) -> Matcher:
    """`level` is that of the intervals to calibrate, if any."""
    metric = fit_metric(sales)
    points = metric.build_points(sales.sales.create_evaluator(), sales.fitted)
    rows = np.arange(min(len(sales), MAX_TRAINING_ROW_COUNT))
    prior = _build_prior(metric)
    index = SaleIndex.from_points(metric, prior, points, sales.keys)
    for _ in range(TRAINING_ROUND_COUNT):
        training = _build_training_set(sales, index, rows)
        covariance = fit_covariance(training, prior, start=index.covariance)
        index = SaleIndex.from_points(metric, covariance, points, sales.keys)
    # A fit absorbs part of what similar training sales share, but a new house's error still has it.
    absorbed_variance = _compute_optimism(sales, rows, level=0.5) ** 2 - 1
    restored_variance = min(RESTORED_VARIANCE_SHARE * absorbed_variance, MAX_RESTORED_VARIANCE)
    if restored_variance > 0:
        index = replace(index, covariance=covariance.add_kernel(prior.rates, restored_variance))
    matcher = Matcher(sales, index, key_reader, count)
    if level:
        return replace(matcher, error_quantiles=_calibrate_intervals(matcher, rows, level))
    return matcher


def _build_prior(metric: Metric) -> Covariance:
    rates = metric.initial_rates[None].astype(np.float32)
    return Covariance(rates, np.array([INITIAL_VARIANCE], np.float32), INITIAL_NOISE)


def _build_training_set(sales: ComparableSales, index: SaleIndex, rows: Indices) -> TrainingSet:
    sale_rows, is_valid, distances = index.find_neighborhoods(
        index.points[:, rows], sales.keys.keys.select_rows(rows), TRAINING_NEIGHBOR_COUNT
    )
    neighbor_scores = np.clip(sales.z_scores[sale_rows], -MAX_Z_SCORE, MAX_Z_SCORE)
    return TrainingSet(distances, is_valid, neighbor_scores, sales.z_scores[rows])


def _compute_half_widths(sales: ComparableSales, rows: Indices, level: float) -> Floats | None:
    """Those of the model's intervals for the sales, or None unless all are above zero."""
    model = sales.predictor.model
    if not (model and model.residuals):
        return None
    lower, upper = sales.predictor.compute_fitted_bounds(sales.fitted[rows], level)
    return (upper - lower) / 2 if (upper > lower).all() else None


def _compute_optimism(sales: ComparableSales, rows: Indices, level: float) -> float:
    """How many times smaller the residuals are than held-out ones, at the quantile `level`.

    It is above 1 for the training sales, and about 1 for sales that the fit did not see.
    """
    half_widths = _compute_half_widths(sales, rows, level)
    if half_widths is None:
        return 1.0
    quantile = float(np.quantile(np.abs(sales.residuals[rows]) / half_widths, level))
    return 1 / quantile if 0 < quantile < 1 else 1.0


def _calibrate_intervals(matcher: Matcher, rows: Indices, level: float) -> tuple[float, float]:
    """The quantiles between which `level` of the standardized leave-one-out errors lie."""
    sales = matcher.sales
    half_widths = _compute_half_widths(sales, rows, level)
    if half_widths is None:
        return matcher.error_quantiles
    matches = matcher.match_points(matcher.index.points[:, rows], sales.keys.keys.select_rows(rows))
    errors = sales.residuals[rows] - matches.compute_weighted_sums(sales.residuals)
    errors /= half_widths * np.sqrt(matches.compute_variance_shares())
    quantiles = np.quantile(errors, [(1 - level) / 2, (1 + level) / 2], method="weibull")
    quantiles *= _compute_optimism(sales, rows, level)
    prior_weight = CALIBRATION_PRIOR_ROW_COUNT / (len(rows) + CALIBRATION_PRIOR_ROW_COUNT)
    lower, upper = quantiles + prior_weight * (matcher.error_quantiles - quantiles)
    return float(lower), float(upper)
