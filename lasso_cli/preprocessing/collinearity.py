"""Find the columns that earlier ones determine, by a Cholesky factorization that skips them."""

from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats

MAX_COLUMN_COUNT = 400  # the work is cubic
MIN_COEFFICIENT = 0.2  # standardized; a column with a smaller one is not named as a cause


class Dependency(NamedTuple):
    column: int
    predictors: list[int]  # earlier, independent columns
    correlation: float  # between the column and its fit on the earlier ones


def find_dependent_columns(matrix: Floats, max_residual_share: float) -> list[Dependency]:
    """The columns of (n, k) whose residual variance on earlier ones is at most that share."""
    centered = matrix - matrix.mean(axis=0)
    centered /= np.maximum(np.abs(centered).max(axis=0, initial=0), 1e-300)
    norms = np.linalg.norm(centered, axis=0)
    centered /= np.maximum(norms, 1e-300)
    correlations = centered.T @ centered
    factor = np.zeros_like(correlations)  # a row for each independent column
    independent: list[int] = []
    dependencies = []
    for column in np.flatnonzero(np.ptp(matrix, axis=0) > 0).tolist():
        rows = factor[: len(independent)]
        residuals = correlations[column] - rows[:, column] @ rows
        if residuals[column] > max_residual_share:
            factor[len(independent)] = residuals / residuals[column] ** 0.5
            independent.append(column)
            continue
        coefficients = np.abs(np.linalg.solve(rows[:, independent], rows[:, column]))
        is_cause = coefficients >= min(MIN_COEFFICIENT, coefficients.max())
        predictors = np.array(independent)[is_cause].tolist()
        dependencies.append(Dependency(column, predictors, min(1 - residuals[column], 1) ** 0.5))
    return dependencies
