"""The exact solver: run the kernel on a working set of columns, and check the other columns.

With `Moments`, the working set is every free column. With `Rows`, a block of penalties is solved
on the columns with the largest gradients, one matrix product checks every column for the whole
block, and the working set is extended where that check fails.
"""

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.solver.certificate import Certificates, compute_certificates
from lasso_cli.solver.moments import Moments
from lasso_cli.solver.problem import Problem, project_gradient
from lasso_cli.solver.quadratic import PenalizedQuadratic
from lasso_cli.solver.working_set import check_working_set_size, extend_working_set

MAX_BLOCK_SIZE = 20  # penalties between two checks of a wide problem
MAX_BLOCK_RATIO = 3  # of the first penalty of a block to its last
STEPS_PER_DECADE = 3
MIN_GRID_L1_RATIO = 1e-3  # no penalty zeroes a ridge, so its grid starts where glmnet's does


def compute_lambda_max(problem: Problem) -> float:
    """The smallest penalty that zeroes every penalized weight, once the others are fitted."""
    is_penalized = problem.penalty_scales > 0
    unpenalized_columns = np.flatnonzero(~is_penalized & (problem.column_sds > 0))
    gradient = problem.linear
    if len(unpenalized_columns):
        weights = _solve_columns(problem, unpenalized_columns, np.zeros(1), np.zeros(problem.width))
        gradient = problem.compute_gradient(weights)[0]
    magnitudes = project_gradient(gradient, problem.signs)
    can_enter = is_penalized & (magnitudes > 1e-11 * problem.target_sd)
    entry_lambdas = magnitudes[can_enter] / problem.penalty_scales[can_enter]
    l1_ratio = max(problem.objective.l1_ratio, MIN_GRID_L1_RATIO)
    return float(entry_lambdas.max(initial=0)) / l1_ratio


def solve_weights(
    problem: Problem, lambdas: Floats, start: Floats | None = None
) -> tuple[Floats, Certificates]:
    """The (k, p) weights at k decreasing penalties, and their certificates.

    `start` is the (p,) weights of a penalty near `lambdas[0]`.
    """
    if start is None or not start.any():
        start = np.zeros(problem.width)
        grid = _insert_intermediate_lambdas(compute_lambda_max(problem), lambdas)
    else:
        grid = _insert_intermediate_lambdas(lambdas[0], lambdas)
    if isinstance(problem.data, Moments):
        weights = _solve_columns(problem, problem.free_columns, grid, start)
        gradient = problem.compute_gradient(weights)
        certificates = compute_certificates(problem, grid, weights, gradient)
    else:
        weights, certificates = _solve_wide_problem(problem, grid, start)
    if len(grid) == len(lambdas):
        return weights, certificates
    indices = np.searchsorted(-grid, -lambdas)
    kkt, gaps = certificates
    return weights[indices], Certificates(kkt[indices], gaps[indices])


def refit_supports(problem: Problem, weights: Floats) -> tuple[Floats, Floats]:
    """Least squares on each row's support, under the sign constraints; and its (k,) KKT errors."""
    relaxed_weights = np.zeros_like(weights)
    supports = weights != 0
    for index, start in enumerate(weights):
        if index and np.array_equal(supports[index], supports[index - 1]):
            relaxed_weights[index] = relaxed_weights[index - 1]
        else:
            columns = np.flatnonzero(start)
            relaxed_weights[index] = _solve_columns(problem, columns, np.zeros(1), start)[0]
    gradient = problem.compute_gradient(relaxed_weights) * supports
    certificates = compute_certificates(problem, np.zeros(len(weights)), relaxed_weights, gradient)
    return relaxed_weights, certificates.kkt


def _insert_intermediate_lambdas(start_lambda: float, lambdas: Floats) -> Floats:
    """`lambdas` with at least STEPS_PER_DECADE from `start_lambda` down, for warm starts."""
    if start_lambda == 0:
        return lambdas
    ratios = np.append(start_lambda, lambdas) / start_lambda
    exponents = np.log10(np.clip(ratios, 1e-6, 1))
    step_counts = np.ceil(-np.diff(exponents) * STEPS_PER_DECADE).astype(int)
    parts = [lambdas]
    for index in np.flatnonzero(step_counts > 1):
        steps = np.logspace(exponents[index], exponents[index + 1], step_counts[index] + 1)
        parts.append(start_lambda * steps[1:-1])
    return np.sort(np.concatenate(parts))[::-1].copy()


def _solve_columns(problem: Problem, columns: Indices, lambdas: Floats, start: Floats) -> Floats:
    """(k, p): the path with every weight outside `columns`, which are free columns, at zero."""
    has_all_columns = len(columns) == len(problem.free_columns)
    quadratic = PenalizedQuadratic(
        problem.free_gram if has_all_columns else problem.compute_gram(columns),
        problem.linear[columns],
        problem.l1[columns],
        problem.l2[columns],
        problem.signs[columns],
        problem.target_sd,
    )
    path = quadratic.solve_path(lambdas, start[columns])
    if len(columns) == problem.width:
        return path
    weights = np.zeros((len(lambdas), problem.width))
    weights[:, columns] = path
    return weights


def _solve_wide_problem(
    problem: Problem, lambdas: Floats, start: Floats
) -> tuple[Floats, Certificates]:
    is_free = problem.column_sds > 0
    check_working_set_size(int(np.sum(is_free & (problem.l1 == 0))))  # always in the support
    weights = np.zeros((len(lambdas), problem.width))
    kkt, gaps = np.zeros((2, len(lambdas)))
    inverse_scales = 1 / np.maximum(problem.penalty_scales, 1e-100)
    working_set = start != 0
    start_gradient = problem.compute_gradient(start[None])[0] if start.any() else problem.linear
    priorities = project_gradient(start_gradient, problem.signs) * inverse_scales
    solved_count = 0
    while solved_count < len(lambdas):
        extend_working_set(working_set, is_free, priorities)
        block = _select_block(lambdas[solved_count:])
        block_weights = _solve_columns(problem, np.flatnonzero(working_set), block, start)
        gradient = problem.compute_gradient(block_weights)
        magnitudes = project_gradient(gradient, problem.signs)
        bounds = (block[:, None] * (1 + 1e-9)) * problem.l1 + 1e-12 * problem.target_sd
        violators = (magnitudes > bounds) & ~working_set
        failed_indices = np.flatnonzero(violators.any(axis=1))
        optimal_count = int(failed_indices[0]) if len(failed_indices) else len(block)
        start = block_weights[min(optimal_count, len(block) - 1)]
        priorities = magnitudes[-1] * inverse_scales
        if optimal_count == 0:
            priorities[violators[0]] = np.inf
            continue
        solved = slice(solved_count, solved_count + optimal_count)
        weights[solved] = block_weights[:optimal_count]
        kkt[solved], gaps[solved] = compute_certificates(
            problem, lambdas[solved], weights[solved], gradient[:optimal_count]
        )
        solved_count += optimal_count
        # The working set shrinks only after progress, so the loop terminates.
        working_set = block_weights[optimal_count - 1 :].any(axis=0)
    return weights, Certificates(kkt, gaps)


def _select_block(lambdas: Floats) -> Floats:
    """The leading penalties that are near enough to share a working set."""
    block = lambdas[:MAX_BLOCK_SIZE]
    return block[: np.count_nonzero(block >= block[0] / MAX_BLOCK_RATIO)]
