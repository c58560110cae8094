"""A damped proximal Newton method for Huber's loss, on a fixed set of columns.

The Hessian of the loss is the Gram matrix of the inner rows. It is singular when every row of a
level is outer, so the model adds the outer rows with their IRLS weights times a damping factor:

    full_gram - (1 - damping) * outer_gram - damping * irls_deficit

At damping 1 this majorizes the loss. The damping adapts as in Levenberg-Marquardt. Each step costs
one pass over the rows, and a rejected step a second one, at the best shorter length.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.solver.certificate import KKT_BOUND, compute_violations
from lasso_cli.solver.huber_sums import STEP_LENGTHS, HuberLoss, StepSums
from lasso_cli.solver.problem import Problem
from lasso_cli.solver.quadratic import PenalizedQuadratic

MAX_STEP_COUNT = 1_000
INITIAL_DAMPING = 0.01
MIN_DAMPING = 1e-8
DAMPING_DECREASE = 10
MIN_DAMPING_INCREASE = 3
# The gain ratio is a step's actual decrease of the objective over its predicted decrease.
MIN_GAIN_RATIO = 0.05  # to accept the step
GOOD_GAIN_RATIO = 0.7  # to decrease the damping


class BatchMapper(Protocol):
    """Returns the sum of `function(x, y, weights)` over batches of rows. x is (n, len(columns))."""

    def __call__[T](
        self, columns: Indices, function: Callable[[Floats, Floats, Floats | None], T], /
    ) -> T: ...


def compute_tolerance(problem: Problem, threshold: float, point: Floats) -> float:
    """The KKT violation at which a fit has converged: ten times the kernel's tolerance."""
    score_bound = min(threshold, problem.target_sd)
    rounding_error = 1e-11 * problem.target_sd + 1e-13 * float(np.abs(point).sum())
    return min(1e-8 * score_bound + rounding_error, KKT_BOUND / 2 * problem.target_sd)


class HuberNewton:
    """The solver's state: `point` (the weights of `columns`, then the intercept) and its sums."""

    def __init__(
        self,
        problem: Problem,
        map_batches: BatchMapper,
        threshold: float,
        columns: Indices,
        start: Floats,
    ) -> None:
        self.problem = problem
        self.map_batches = map_batches
        self.columns = columns
        self.loss = HuberLoss.from_problem(problem, columns, threshold)
        self.l1 = np.append(problem.l1[columns], 0)
        self.l2 = np.append(problem.l2[columns], 0)
        self.signs = np.append(problem.signs[columns], 0)
        self.full_gram = np.pad(problem.compute_gram(columns), (0, 1))
        self.full_gram[-1, -1] = self.loss.constant
        self.outer_gram = np.zeros_like(self.full_gram)
        self.irls_deficit = np.zeros_like(self.full_gram)
        self._accept_step(start, map_batches(columns, partial(self.loss.sum_step, None, start)))

    def move_to(self, point: Floats) -> None:
        if not np.array_equal(point, self.point):
            self._accept_step(point, self._evaluate_step(point))

    def solve_penalty(self, lambda_: float, free_mask: Mask | None = None) -> float:
        """Move `point` to the optimum at `lambda_`, and return its largest KKT violation.

        Entries outside the (c + 1,) `free_mask` must be zero, and stay zero.
        """
        if free_mask is None:
            free_mask = np.ones(len(self.point), bool)
        damping = INITIAL_DAMPING
        for _ in range(MAX_STEP_COUNT):
            tolerance = compute_tolerance(self.problem, self.loss.threshold, self.point)
            if self._compute_max_violation(lambda_, free_mask) <= tolerance:
                break
            hessian = self.outer_gram * (damping - 1)
            hessian -= self.irls_deficit * damping
            hessian += self.full_gram
            trial_point = self._solve_model(hessian, lambda_, free_mask)
            if np.array_equal(trial_point, self.point):
                break
            damping = self._take_step(trial_point, hessian, lambda_, damping)
        return self._compute_max_violation(lambda_, free_mask)

    def _compute_max_violation(self, lambda_: float, free_mask: Mask) -> float:
        gradient = self.sums.gradient[0] - lambda_ * self.l2 * self.point
        violations = compute_violations(gradient, self.point, lambda_ * self.l1, self.signs)
        return float(violations[free_mask].max(initial=0))

    def _solve_model(self, hessian: Floats, lambda_: float, free_mask: Mask) -> Floats:
        """The minimizer of the quadratic model of the loss about `point`, plus the penalty."""
        linear = self.sums.gradient[0] + hessian @ self.point
        model = PenalizedQuadratic(
            hessian if free_mask.all() else hessian[np.ix_(free_mask, free_mask)],
            linear[free_mask],
            self.l1[free_mask],
            self.l2[free_mask],
            self.signs[free_mask],
            self.problem.target_sd,
        )
        minimizer = np.zeros(len(self.point))
        minimizer[free_mask] = model.solve_path(np.array([lambda_]), self.point[free_mask])[0]
        return minimizer

    def _take_step(
        self, trial_point: Floats, hessian: Floats, lambda_: float, damping: float
    ) -> float:
        """Move to `trial_point`, or part of the way there. Return the next step's damping."""
        step = trial_point - self.point
        l1_change = self.l1 @ (np.abs(trial_point) - np.abs(self.point))
        l2_change = self.l2 @ (step * (trial_point + self.point)) / 2
        first_order_decrease = self.sums.gradient[0] @ step - lambda_ * (l1_change + l2_change)
        predicted_decrease = first_order_decrease - step @ hessian @ step / 2
        step_sums = self._evaluate_step(trial_point)
        # The penalty is convex, so these are lower bounds, and exact for the full step.
        decreases = STEP_LENGTHS * first_order_decrease - step_sums.remainders

        if decreases[0] >= MIN_GAIN_RATIO * predicted_decrease or damping == 1:
            self._accept_step(trial_point, step_sums)
            if decreases[0] >= GOOD_GAIN_RATIO * predicted_decrease:
                return max(damping / DAMPING_DECREASE, MIN_DAMPING)
            return damping
        best_index = decreases.argmax()
        step_length = float(STEP_LENGTHS[best_index])
        if decreases[best_index] > 0:
            self.move_to(self.point + step_length * step)
        return min(damping * max(MIN_DAMPING_INCREASE, 0.3 / step_length), 1.0)

    def _evaluate_step(self, end: Floats) -> StepSums:
        return self.map_batches(self.columns, partial(self.loss.sum_step, self.point, end))

    def _accept_step(self, end: Floats, step_sums: StepSums) -> None:
        self.point = end
        self.sums = step_sums.end
        self.outer_gram += step_sums.outer_gram_change.to_matrix()
        self.irls_deficit += step_sums.irls_deficit_change.to_matrix()
