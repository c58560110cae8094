"""The lasso under Huber's loss, solved on a working set of columns and certified on all of them.

The objective is sum(w * huber(r)) / sum(w) + lambda * penalty, where huber(r) is r^2/2 for
|r| <= threshold and threshold * (|r| - threshold/2) beyond it.
"""

from functools import partial

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.errors import OptionError
from lasso_cli.solver import working_set
from lasso_cli.solver.certificate import ScoreMoments, check_kkt_errors, compute_certificates
from lasso_cli.solver.huber_newton import BatchMapper, HuberNewton, compute_tolerance
from lasso_cli.solver.huber_sums import GradientSums, HuberLoss
from lasso_cli.solver.path import LassoPath
from lasso_cli.solver.problem import Problem, project_gradient

NEAR_VIOLATION_RATIO = 0.7  # a gradient above this fraction of its bound joins the working set


def solve_huber_path(
    problem: Problem,
    map_batches: BatchMapper,
    threshold: float,
    start: LassoPath,
    relax: bool = False,
) -> LassoPath:
    """Minimize the objective at each of `start.lambdas`, or raise SolverError.

    `problem` gives the penalty and the constraints, and holds the moments of the same rows and
    weights that `map_batches` visits. `start` holds approximate solutions. `relax` refits each
    support under Huber's loss without a penalty.
    """
    if not threshold > 0:
        raise OptionError(f"The Huber threshold must be positive, not {threshold}.")
    solver = _PathSolver(problem, map_batches, threshold, start)
    newton = solver.solve_penalized_fits()
    weights = solver.points[:, :-1]
    kkt, gaps = compute_certificates(
        problem, start.lambdas, weights, solver.gradient[:, :-1], solver.scores
    )
    violations = np.abs(solver.gradient[:, -1])
    if relax:
        violations = np.maximum(violations, solver.refit_supports(newton))
    kkt = np.maximum(kkt, violations / (problem.target_sd or 1))
    check_kkt_errors(start.lambdas, kkt)
    intercepts, coefficients = problem.to_raw_coefficients(solver.points[:, :-1])
    return LassoPath(start.lambdas, intercepts + solver.points[:, -1], coefficients, kkt, gaps)


class _PathSolver:
    """The (k, p + 1) `points` of k fits, with the intercept last, and the sums at those points."""

    def __init__(
        self, problem: Problem, map_batches: BatchMapper, threshold: float, start: LassoPath
    ) -> None:
        self.problem = problem
        self.map_batches = map_batches
        self.threshold = threshold
        self.lambdas = start.lambdas
        self.points = _to_points(problem, start)
        self.gradient = np.zeros_like(self.points)
        self.scores = ScoreMoments(*np.zeros((2, len(self.lambdas))))

    def solve_penalized_fits(self) -> HuberNewton:
        """Move every point to its optimum. Return the solver of the last working set."""
        pending = np.arange(len(self.lambdas))
        column_mask = self._build_initial_working_set()
        is_first_round = True
        while True:
            columns = np.flatnonzero(column_mask)
            entries = self._get_entries(columns)
            first_point = self.points[pending[0], entries]
            newton = HuberNewton(
                self.problem, self.map_batches, self.threshold, columns, first_point
            )
            for index in pending:
                # The first round continues from the previous solution, which saves a pass.
                if not is_first_round:
                    newton.move_to(self.points[index, entries])
                newton.solve_penalty(self.lambdas[index])
                self.points[index, entries] = newton.point
                self._store_sums(np.array([index]), columns, newton.sums)
            if len(columns) == len(self.problem.free_columns):
                return newton
            self._evaluate_all_columns(pending)
            pending = self._find_suboptimal_fits(column_mask)
            if not len(pending):
                return newton
            self._extend_working_set(column_mask, pending)
            is_first_round = False

    def refit_supports(self, newton: HuberNewton) -> Floats:
        """Replace each point by the unpenalized fit on its support. Return the (k,) violations."""
        entries = self._get_entries(newton.columns)
        supports = self.points[:, entries] != 0
        supports[:, -1] = True
        violations = np.zeros(len(supports))
        for index, support in enumerate(supports):
            if index == 0 or not np.array_equal(support, supports[index - 1]):
                newton.move_to(self.points[index, entries])
            violations[index] = newton.solve_penalty(0.0, support)
            self.points[index, entries] = newton.point
        return violations

    def _build_initial_working_set(self) -> Mask:
        column_mask: Mask = self.points[:, :-1].any(axis=0)
        support_size = int(column_mask.sum())
        working_set.check_working_set_size(support_size)
        # Screening costs two passes over all columns, so it must exclude many to be worthwhile.
        max_unscreened_count = 2 * support_size + working_set.MIN_WORKING_SET_GROWTH
        max_unscreened_count = min(max_unscreened_count, working_set.MAX_WORKING_SET_SIZE)
        if len(self.problem.free_columns) <= max_unscreened_count:
            return self.problem.column_sds > 0
        indices = np.arange(len(self.lambdas))
        self._evaluate_all_columns(indices)
        self._extend_working_set(column_mask, indices)
        return column_mask

    def _evaluate_all_columns(self, indices: Indices) -> None:
        """Compute the gradient of every free column for the fits at `indices`, in one pass."""
        columns = self.problem.free_columns
        loss = HuberLoss.from_problem(self.problem, columns, self.threshold)
        points = self.points[np.ix_(indices, self._get_entries(columns))]
        sums = self.map_batches(columns, partial(loss.sum_gradients, points))
        self._store_sums(indices, columns, sums)

    def _store_sums(self, indices: Indices, columns: Indices, sums: GradientSums) -> None:
        self.gradient[np.ix_(indices, self._get_entries(columns))] = sums.gradient
        self.scores.squares[indices] = sums.squares
        self.scores.excess_products[indices] = sums.excess_products

    def _get_entries(self, columns: Indices) -> Indices:
        """The indices of `columns` and of the intercept in a point."""
        return np.append(columns, self.problem.width)

    def _compute_excess_gradient(self, bound_ratio: float = 1.0) -> Floats:
        """(k, p): by how much each gradient exceeds `bound_ratio` times its bound at zero."""
        magnitudes = project_gradient(self.gradient[:, :-1], self.problem.signs)
        return np.asarray(magnitudes - bound_ratio * self.lambdas[:, None] * self.problem.l1)

    def _find_suboptimal_fits(self, column_mask: Mask) -> Indices:
        """The fits at which a column outside `column_mask` violates its KKT condition."""
        violations = self._compute_excess_gradient()[:, ~column_mask].max(axis=1)
        tolerances = [compute_tolerance(self.problem, self.threshold, row) for row in self.points]
        return np.flatnonzero(violations > tolerances)

    def _extend_working_set(self, column_mask: Mask, indices: Indices) -> None:
        candidates = self._compute_excess_gradient(NEAR_VIOLATION_RATIO)[indices].max(axis=0) > 0
        priorities = self._compute_excess_gradient()[indices].max(axis=0)
        working_set.extend_working_set(column_mask, candidates, priorities)


def _to_points(problem: Problem, path: LassoPath) -> Floats:
    """(k, p + 1): the feasible weights of each fit, then its intercept on the centered data."""
    weights = problem.to_feasible_weights(path.coefficients)
    intercepts = np.zeros(len(weights))
    # With a constant target, the mean is the exact solution.
    if problem.target_sd == 0:
        weights[:] = 0
    elif problem.objective.intercept:
        intercepts = path.intercepts + path.coefficients @ problem.mean[:-1] - problem.mean[-1]
    return np.column_stack([weights, intercepts])
