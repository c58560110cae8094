"""The lasso path of arrays, without files or feature handling."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError, OptionError
from lasso_cli.options.values import MAX_GRID, NORMALIZATIONS, build_choice_parser
from lasso_cli.solver.inputs import get_column_names, is_sparse, to_float_array, to_float_matrix
from lasso_cli.solver.moments import MAX_GRAM_COLUMN_COUNT, Moments, Summary, choose_summary_type
from lasso_cli.solver.path import LassoPath, build_lambda_grid, get_default_lambda_ratio, solve_path
from lasso_cli.solver.problem import Objective, Problem
from lasso_cli.solver.sparse import SparseRows, compute_sparse_moments
from lasso_cli.threads import get_thread_count, limit_blas_threads

DEFAULT_LAMBDA_COUNT = 100
MIN_PARALLEL_OPERATION_COUNT = 30_000_000  # multiplications in X'X


def lasso_path(
    X: Any,
    y: ArrayLike,
    lambdas: ArrayLike | None = None,
    normalize: str = "zscore",
    *,
    sample_weight: ArrayLike | None = None,
    l1_ratio: float = 1.0,
    penalty_factors: ArrayLike = 1.0,
    signs: ArrayLike = 0,
    fit_intercept: bool = True,
) -> LassoPath:
    """Solve the lasso or elastic net exactly at each penalty. No argument is modified.

    The objective, with w the coefficients of the columns after `normalize`, is

        RSS/(2n) + lambda * sum(penalty_factors * (l1_ratio*|w| + (1 - l1_ratio) * w^2/(2*sd(y))))

    Args:
        X: (n, p) array, DataFrame or SciPy sparse matrix, without missing values.
        y: (n,) target.
        lambdas: The penalties. By default 100, down from the smallest that zeroes every weight.
        normalize: "zscore", "l2", "l2-centered" or "none".
        sample_weight: (n,) non-negative weights. A weight of 2 equals two copies of the row.
        l1_ratio: From 0 (ridge) to 1 (lasso).
        penalty_factors: A scalar or (p,). 0 leaves a column unpenalized, and inf excludes it.
        signs: A scalar or (p,). 1 constrains a coefficient to be >= 0, -1 to be <= 0.
        fit_intercept: Whether to fit an unpenalized intercept.

    Returns:
        One fit per penalty, largest penalty first, with coefficients in the units of `X`.
    """
    x = to_float_matrix(X)
    target = to_float_array("y", y)
    row_count, column_count = x.shape
    if target.shape != (row_count,) or row_count == 0:
        raise DataError(
            f"X must be (n, p) and y (n,), with n > 0. They are {x.shape} and {target.shape}."
        )
    weights = parse_sample_weights(sample_weight, row_count)
    objective = Objective(
        normalize=build_choice_parser(*NORMALIZATIONS)(str(normalize)),
        intercept=bool(fit_intercept),
        l1_ratio=_parse_l1_ratio(l1_ratio),
        factors=_parse_penalty_factors(penalty_factors, column_count),
        signs=_parse_signs(signs, column_count),
    )
    grid = None if lambdas is None else parse_lambdas("lambdas", lambdas)

    summary_type = choose_matrix_summary_type(x)
    with configure_blas_threads(summary_type):
        problem = Problem(summarize_rows(summary_type, x, target, weights), objective)
        if grid is None:
            ratio = get_default_lambda_ratio(row_count, column_count, objective.l1_ratio)
            grid = build_lambda_grid(problem, DEFAULT_LAMBDA_COUNT, ratio)
        path = solve_path(problem, grid)
    return replace(path, column_names=get_column_names(X))


def choose_matrix_summary_type(x: Any, part_count: int = 1) -> type[Summary]:
    """The summary type for a dense or sparse `x` that is summarized in `part_count` parts."""
    row_count, column_count = x.shape
    dense_type = choose_summary_type(row_count, column_count, part_count)
    if is_sparse(x) and (dense_type is not Moments or column_count > MAX_GRAM_COLUMN_COUNT):
        return SparseRows
    return dense_type


def configure_blas_threads(summary_type: type[Summary]) -> AbstractContextManager[None]:
    """`summarize_rows` computes Moments on its own threads, so BLAS is then limited to one."""
    return limit_blas_threads() if summary_type is Moments else nullcontext()


def summarize_rows(
    summary_type: type[Summary], x: Any, y: Floats, weights: Floats | None
) -> Summary:
    """Summarize a dense or sparse `x`. Non-finite values are left for `Problem` to report."""
    with np.errstate(invalid="ignore", over="ignore"):
        if summary_type is not Moments:
            return summary_type.from_rows(x, y, weights)
        if is_sparse(x):
            return compute_sparse_moments(x, y, weights)
        if x.size * x.shape[1] < MIN_PARALLEL_OPERATION_COUNT:
            return Moments.from_rows(x, y, weights)
        return _compute_moments_in_parallel(x, y, weights)


def parse_sample_weights(sample_weight: ArrayLike | None, row_count: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = _broadcast_values("sample_weight", sample_weight, row_count)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("sample_weight must be finite and non-negative.")
    if not weights.any():
        raise DataError("sample_weight is zero for every row.")
    return weights


def parse_lambdas(name: str, lambdas: ArrayLike) -> Floats:
    """The penalties in the argument `name`, in decreasing order."""
    grid = -np.sort(-to_float_array(name, lambdas), axis=None)
    if not (0 < len(grid) <= MAX_GRID and 0 <= grid[-1] <= grid[0] < np.inf):
        raise OptionError(f"{name} must be 1 to {MAX_GRID:,} finite, non-negative numbers.")
    return grid


def _compute_moments_in_parallel(x: Floats, y: Floats, weights: Floats | None) -> Moments:
    def summarize_batch(rows: slice) -> Moments:
        with np.errstate(invalid="ignore", over="ignore"):  # the state is per thread
            return Moments.from_rows(x[rows], y[rows], None if weights is None else weights[rows])

    thread_count = get_thread_count()
    batch_size = -(-len(y) // thread_count)
    batches = [slice(start, start + batch_size) for start in range(0, len(y), batch_size)]
    if weights is not None:
        batches = [rows for rows in batches if weights[rows].any()]
    with ThreadPoolExecutor(thread_count) as executor:
        first, *others = executor.map(summarize_batch, batches)
    return first.merge_with(*others)


def _parse_l1_ratio(l1_ratio: object) -> float:
    if not (isinstance(l1_ratio, Real) and 0 <= float(l1_ratio) <= 1):
        raise OptionError(f"l1_ratio must be a number from 0 to 1, not {l1_ratio!r}.")
    return float(l1_ratio)


def _parse_penalty_factors(penalty_factors: ArrayLike, column_count: int) -> Floats:
    factors = _broadcast_values("penalty_factors", penalty_factors, column_count)
    if not (factors >= 0).all():
        raise OptionError(f"penalty_factors must be non-negative, not {factors.min()}.")
    return factors


def _parse_signs(signs: ArrayLike, column_count: int) -> Floats:
    values = _broadcast_values("signs", signs, column_count)
    is_valid = values == np.sign(values)
    if not is_valid.all():
        raise OptionError(f"signs must be -1, 0 or 1, not {values[is_valid.argmin()]}.")
    return values


def _broadcast_values(name: str, values: ArrayLike, count: int) -> Floats:
    array = to_float_array(name, values)
    if array.shape not in ((), (count,)):
        raise DataError(f"{name} must be a scalar or have shape ({count},), not {array.shape}.")
    return np.full(count, array)
