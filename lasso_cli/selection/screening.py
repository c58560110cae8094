"""Choose products of base columns by the lasso's optimality condition.

With A the centred base columns and r the weighted residuals of a model without products,
A' diag(r) A is the gradient of every product. Screening reads the target, so each fold screens on
its own training rows, and may use only the products that it chose.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.preprocessing.design import Design, Feature
from lasso_cli.preprocessing.expansion import build_centered_product
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.folds import Split
from lasso_cli.selection.moments import FoldMoments, accumulate_sample_moments
from lasso_cli.selection.pilot import PilotSample
from lasso_cli.selection.training_set import map_parallel
from lasso_cli.selection.weighting import RobustWeighting

MAX_PRODUCT_COUNT = 900  # for one fold
MIN_ROWS_PER_PRODUCT = 4
MAX_PRODUCT_WORK = 4e10  # rows times the square of the product count: the cost of their moments
MIN_PRODUCT_COUNT = 200  # under that limit
MIN_PRODUCT_VARIANCE = 1e-7
ROUND_COUNT = 3
RIDGE = 0.01  # on columns of unit norm

Singles = NDArray[np.float32]  # screening only ranks, so single precision is enough


@dataclass(frozen=True, eq=False)
class Screening:
    products: list[Feature]  # those that any fold chose
    is_chosen: dict[int | None, Mask]  # by test fold, and None for all the rows
    weighting: RobustWeighting  # from the model without products


def screen_products(
    sample: PilotSample,
    design: Design,
    base_columns: list[Feature],
    folds: Indices,
    splits: list[Split],
    weighting: RobustWeighting,
    row_count: int,
) -> Screening:
    """`row_count` is that of the whole table, of which `sample` may be a part."""
    sales, width = sample.sales, len(design.features)
    moments = accumulate_sample_moments(sales, folds, design, sample.is_logged, weighting)
    splits = moments.filter_splits(splits)
    trainings = [list(moments.folds), *(split.training_folds for split in splits)]
    solve = partial(_solve_without_products, sample, design, moments, weighting.residual_sd)
    intercepts, coefficients = zip(*map_parallel(solve, trainings, width), strict=True)
    residuals = sample.compute_residuals(design, np.array(intercepts), np.array(coefficients))
    weighting = weighting.with_pilot(intercepts[0], coefficients[0], residuals[0])

    centered, means = _build_centered_matrix(sales, design, base_columns)
    inverse_penalties = _compute_inverse_penalties(centered, base_columns, len(design.inputs))
    affordable_count = max(int((MAX_PRODUCT_WORK / row_count) ** 0.5), MIN_PRODUCT_COUNT)
    count = min(MAX_PRODUCT_COUNT, len(sales) // MIN_ROWS_PER_PRODUCT, affordable_count)
    is_suspect = weighting.find_suspects(sales)

    def choose_products(index: int) -> Indices:
        weights = sales.get_weights() * weighting.compute_weights(residuals[index], is_suspect)
        weights *= np.isin(folds, trainings[index])
        return _choose_in_rounds(centered, inverse_penalties, residuals[index], weights, count)

    chosen = list(map_parallel(choose_products, range(len(trainings)), width))
    # Those of all the rows come first, so that the final model does not depend on the folds.
    pairs = np.concatenate([np.sort(chosen[0]), np.setdiff1d(np.concatenate(chosen), chosen[0])])
    products = [
        build_centered_product(base_columns[i], means[i], base_columns[j], means[j])
        for i, j in zip(*np.divmod(pairs, max(len(base_columns), 1)), strict=True)
    ]
    keys = [None, *(split.test_fold for split in splits)]
    is_chosen = {key: np.isin(pairs, own) for key, own in zip(keys, chosen, strict=True)}
    return Screening(products, is_chosen, weighting)


def _choose_in_rounds(
    centered: Singles, inverse_penalties: Singles, residuals: Floats, weights: Floats, count: int
) -> Indices:
    """Flat indices of up to `count` pairs of base columns.

    Many candidates are nearly collinear. So each round ranks them on what a ridge regression on the
    earlier choices leaves of the residuals.
    """
    roots = np.sqrt(weights / weights.max()).astype(np.float32)
    scaled = residuals * roots
    target = (scaled / (np.abs(scaled).max() or 1)).astype(np.float32)
    chosen, remaining = np.empty(0, np.intp), target
    for round_number in range(1, ROUND_COUNT + 1):
        if len(chosen):
            first, second = np.divmod(chosen, len(centered))
            columns = np.vstack(
                [roots, centered * roots, centered[first] * centered[second] * roots]
            )
            remaining = _compute_ridge_residuals(columns, target)
        gradient = (centered * (remaining * roots)) @ centered.T
        priorities = (np.abs(gradient) * inverse_penalties).ravel()
        priorities[chosen] = 0
        round_size = count * round_number // ROUND_COUNT - len(chosen)
        best = np.argsort(-priorities, kind="stable")[:round_size]
        chosen = np.append(chosen, best[priorities[best] > 0])
    return chosen


def _compute_ridge_residuals(columns: Singles, target: Singles) -> Singles:
    """`columns` is (k, n)."""
    gram = (columns @ columns.T).astype(float)
    gram[np.diag_indices(len(gram))] += RIDGE * gram.diagonal() + 1e-30
    coefficients = np.linalg.solve(gram, columns @ target).astype(np.float32)
    return np.asarray(target - coefficients @ columns)


def _solve_without_products(
    sample: PilotSample, design: Design, moments: FoldMoments, residual_sd: float, folds: list[int]
) -> tuple[float, Floats]:
    return sample.solve_pilot(design, moments.merge_folds(folds), residual_sd)


def _build_centered_matrix(
    sales: Sales, design: Design, base_columns: list[Feature]
) -> tuple[Singles, list[float]]:
    """(base columns, rows), and the columns' means."""
    base_design = Design(design.inputs, tuple(base_columns))
    matrix = np.empty((len(base_columns), len(sales)), np.float32)
    weights, sums = sales.get_weights(), np.zeros(len(base_columns))
    for rows, batch in base_design.iter_batches(sales.create_evaluator(), range(len(base_columns))):
        matrix[:, rows] = batch.T
        sums += weights[rows] @ batch
    means = sums / weights.sum()
    matrix -= means[:, None].astype(np.float32)
    matrix[np.abs(matrix) < 1e-12] = 0  # their products would be subnormal numbers, which are slow
    return matrix, means.tolist()


def _compute_inverse_penalties(
    centered: Singles, base_columns: list[Feature], input_count: int
) -> Singles:
    """(k, k): one over the square root of each candidate's SD, or 0 for no candidate."""
    squares, row_count = np.square(centered), centered.shape[1]
    variances = squares @ squares.T / row_count - np.square(centered @ centered.T / row_count)
    reads_input = np.zeros((len(base_columns), input_count), np.float32)
    for row, feature in zip(reads_input, base_columns, strict=True):
        row[list(feature.inputs)] = 1
    is_candidate = np.triu((reads_input @ reads_input.T == 0) & (variances > MIN_PRODUCT_VARIANCE))
    inverse_penalties: Singles = np.maximum(variances, MIN_PRODUCT_VARIANCE) ** -0.25
    inverse_penalties[~is_candidate] = 0
    return inverse_penalties
