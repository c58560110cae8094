"""The lasso at each penalty of a grid, by either solver, in the units of the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.errors import DataError
from lasso_cli.solver import cyclic, exact
from lasso_cli.solver.certificate import check_kkt_errors
from lasso_cli.solver.cyclic import CyclicSettings
from lasso_cli.solver.inputs import get_column_names, to_float_matrix
from lasso_cli.solver.problem import Problem
from lasso_cli.text import format_list


@dataclass(frozen=True, eq=False)
class LassoPath:
    """Fits at k penalties. `coefficients` is (k, p), in raw units; the other arrays are (k,)."""

    lambdas: Floats
    intercepts: Floats
    coefficients: Floats
    kkt: Floats
    duality_gaps: Floats
    sweeps: list[int] | None = None
    column_names: tuple[str, ...] | None = None  # if the fit was to a DataFrame

    def predict(self, X: Any) -> Floats:
        """The (n, k) predictions for an (n, p) array, DataFrame or sparse matrix `X`."""
        names = get_column_names(X)
        if names and self.column_names and names != self.column_names:
            raise DataError(
                f"X must have the columns of the fit, in the same order: "
                f"{format_list(self.column_names)}. It has {format_list(names)}."
            )
        x = to_float_matrix(X)
        column_count = self.coefficients.shape[1]
        if x.shape[1] != column_count:
            raise DataError(f"X must have {column_count} columns, not {x.shape[1]}.")
        return np.asarray(x @ self.coefficients.T + self.intercepts)

    def concatenate_with(self, other: LassoPath) -> LassoPath:
        return LassoPath(
            np.append(self.lambdas, other.lambdas),
            np.append(self.intercepts, other.intercepts),
            np.vstack([self.coefficients, other.coefficients]),
            np.append(self.kkt, other.kkt),
            np.append(self.duality_gaps, other.duality_gaps),
            self.sweeps and other.sweeps and self.sweeps + other.sweeps,
            self.column_names,
        )


def build_lambda_grid(problem: Problem, count: int, ratio: float) -> Floats:
    """`count` log-spaced penalties, from lambda_max down to `ratio` * lambda_max."""
    lambda_max = exact.compute_lambda_max(problem)
    if lambda_max == 0:
        return np.zeros(1)
    return lambda_max * ratio ** (np.arange(count) / max(count - 1, 1))


def get_default_lambda_ratio(row_count: float, column_count: int, l1_ratio: float = 1.0) -> float:
    """The ratio of the default grid's last penalty to its first.

    lambda_max is the lasso's divided by `l1_ratio`, so the ratio is multiplied by `l1_ratio`:
    every grid ends at the same penalty as the lasso's.
    """
    lasso_ratio = 1e-2 if row_count < column_count else 1e-4
    return lasso_ratio * max(l1_ratio, exact.MIN_GRID_L1_RATIO)


def solve_path(
    problem: Problem,
    lambdas: Floats,
    rule: CyclicSettings | None = None,
    relax: bool = False,
    start: Floats | None = None,
) -> LassoPath:
    """Solve at decreasing `lambdas`: exactly, or by cyclic descent if `rule` is given.

    `relax` refits each support without a penalty. `start` is the (p,) raw coefficients at the
    previous penalty: a warm start for the exact solver, which cyclic descent ignores.
    """
    sweeps = None
    if rule:
        intercepts, coefficients, (kkt, gaps), sweeps = cyclic.solve_path(problem, lambdas, rule)
        weights = coefficients * problem.column_sds
    else:
        start_weights = None if start is None else problem.to_feasible_weights(start)
        weights, (kkt, gaps) = exact.solve_weights(problem, lambdas, start_weights)
    if relax:
        weights, refit_kkt = exact.refit_supports(problem, weights)
        kkt = np.maximum(kkt, refit_kkt)
    if relax or not rule:
        intercepts, coefficients = problem.to_raw_coefficients(weights)
    if not rule:
        check_kkt_errors(lambdas, kkt)
    return LassoPath(lambdas, intercepts, coefficients, kkt, gaps, sweeps)


def compute_degrees_of_freedom(problem: Problem, path: LassoPath) -> Floats:
    """(k,): the effective degrees of freedom of the slopes of each fit, which is not relaxed.

    That is trace(G (G + lambda * diag(l2))^-1), with G the Gram matrix of the support. Without a
    ridge term it is the size of the support.
    """
    supports = path.coefficients != 0
    degrees = supports.sum(axis=1).astype(np.float64)
    if not problem.l2.any():
        return degrees
    for index, lambda_ in enumerate(path.lambdas):
        if index == 0 or not np.array_equal(supports[index], supports[index - 1]):
            eigenvalues = _compute_ridge_eigenvalues(problem, np.flatnonzero(supports[index]))
        if lambda_ > 0:
            degrees[index] -= np.sum(lambda_ / (eigenvalues + lambda_))
    return degrees


def _compute_ridge_eigenvalues(problem: Problem, support: Indices) -> Floats:
    """The eigenvalues of the Gram matrix of the penalized columns, scaled to l2 = 1.

    The unpenalized columns of `support` are projected out first.
    """
    gram = problem.compute_gram(support)
    l2 = problem.l2[support]
    is_penalized = l2 > 0
    unpenalized_gram = gram[np.ix_(~is_penalized, ~is_penalized)]
    cross_products = gram[np.ix_(~is_penalized, is_penalized)]
    projections = np.linalg.lstsq(unpenalized_gram, cross_products)[0]
    schur_complement = gram[np.ix_(is_penalized, is_penalized)] - cross_products.T @ projections
    roots = np.sqrt(l2[is_penalized])
    eigenvalues = np.linalg.eigvalsh(schur_complement / np.outer(roots, roots))
    return np.asarray(np.maximum(eigenvalues, 0))
