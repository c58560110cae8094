"""Textbook cyclic coordinate descent, on the normalized columns with the constant column first."""

from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import LimitError, OptionError, SolverError
from lasso_cli.solver import kernel
from lasso_cli.solver.certificate import Certificates, compute_certificates
from lasso_cli.solver.problem import Problem, project_gradient

MAX_COLUMN_COUNT = 5_000
MAX_WEIGHT = 1e150  # the objective at a larger weight may overflow


@dataclass(frozen=True)
class CyclicSettings:
    """The initial weights, the update and the stopping rule.

    With `patience` 0, descent stops when no weight changes by `tolerance` in a sweep. Otherwise it
    stops when the two halves of the last `patience` losses have means within `tolerance`.
    """

    tolerance: float
    max_sweeps: int
    patience: int = 0
    start: tuple[float, ...] | None = None
    assume_unit_variance: bool = False


class CyclicSolver:
    """The state of the descent. `weights` holds the constant's weight, if any, and the slopes.

    With `assume_unit_variance`, a slope's update divides by 1 instead of by its column's mean
    square. Where the two differ, as under ddof 1, its fixed point is not the optimum.
    """

    def __init__(
        self, problem: Problem, start: tuple[float, ...] | None, assume_unit_variance: bool = False
    ) -> None:
        if problem.width > MAX_COLUMN_COUNT:
            raise LimitError(
                f"The cyclic solver takes at most {MAX_COLUMN_COUNT:,} columns, and this design "
                f"has {problem.width:,}. Use the exact solver."
            )
        self.problem = problem
        self.intercept_count = int(problem.objective.intercept)
        self.gram, self.linear = self._compute_normalized_moments()
        self.l1 = self._insert_constant(0, problem.objective.l1_ratio * problem.factors)
        self.l2 = self._insert_constant(0, problem.ridge_ratio * problem.factors)
        self.signs = self._insert_constant(0, problem.signs)
        self.weights = self._build_initial_weights(start)
        self.loop = kernel.Descent(
            self.gram, self.linear, self.l1, self.l2, self.signs, self.weights
        )
        if assume_unit_variance:
            np.asarray(self.loop.curvatures)[self.intercept_count :] = 1

    def _compute_normalized_moments(self) -> tuple[Floats, Floats]:
        """The mean products of the normalized columns with each other, and with y."""
        problem = self.problem
        scaling = problem.scaling
        sds = problem.column_sds / scaling.scale
        column_means = (problem.data.mean[:-1] - scaling.centre) / scaling.scale
        column_means[problem.is_barred] = 0
        means = self._insert_constant(1 / scaling.constant, column_means)
        gram = np.outer(means, means)
        slopes = slice(self.intercept_count, None)
        gram[slopes, slopes] += problem.compute_gram(np.arange(problem.width)) * np.outer(sds, sds)
        linear = means * problem.data.mean[-1] + self._insert_constant(0, problem.linear * sds)
        return gram, linear

    def _build_initial_weights(self, start: tuple[float, ...] | None) -> Floats:
        weight_count = len(self.linear)
        if start is None:
            return np.zeros(weight_count)
        if len(start) != weight_count:
            order = "the constant and then each feature" if self.intercept_count else "each feature"
            raise OptionError(f"--start needs {weight_count} weights, not {len(start)}: {order}.")
        return np.array(start, float)

    def _insert_constant(self, constant: float, values: Floats) -> Floats:
        return np.append(float(constant), values) if self.intercept_count else values

    def compute_rho(self) -> Floats:
        """Each column's sum of products with the partial residual that excludes that column."""
        mean_products = self.linear - self.gram @ self.weights + self.gram.diagonal() * self.weights
        return np.asarray(mean_products * self.problem.count)

    def compute_zeroing_lambdas(self) -> Floats:
        """The smallest lambda at which each weight's next update is zero; inf if there is none."""
        magnitudes = project_gradient(self.compute_rho() / self.problem.count, self.signs)
        lambdas = np.full(len(self.l1), np.inf)
        return np.asarray(np.divide(magnitudes, self.l1, out=lambdas, where=self.l1 > 0))

    def to_raw_coefficients(self) -> tuple[float, Floats]:
        """The intercept and (p,) coefficients of the current weights, in the units of the data."""
        if not (np.abs(self.weights) < MAX_WEIGHT).all():
            raise SolverError(
                f"Cyclic descent diverged: a weight exceeds {MAX_WEIGHT:g}. With "
                "--assume-unit-variance, each normalized column's mean square must be near 1."
            )
        scaling = self.problem.scaling
        coefficients = self.weights[self.intercept_count :] / scaling.scale + 0.0
        constant_term = self.weights[0] / scaling.constant if self.intercept_count else 0.0
        return float(constant_term - coefficients @ scaling.centre), coefficients

    def compute_objective(self, penalty: float) -> float:
        """RSS/(2n) plus the penalty term at lambda = `penalty`, at the current weights."""
        intercept, coefficients = self.to_raw_coefficients()
        rss = self.problem.data.compute_rss(np.array([intercept]), coefficients[None])[0]
        penalty_norm = self.l1 @ np.abs(self.weights) + self.l2 @ self.weights**2 / 2
        return float(rss / (2 * self.problem.count) + penalty * penalty_norm)


def solve_path(
    problem: Problem, lambdas: Floats, settings: CyclicSettings
) -> tuple[Floats, Floats, Certificates, list[int]]:
    """Intercepts, raw coefficients, certificates and sweep counts, with warm starts."""
    solver = CyclicSolver(problem, settings.start, settings.assume_unit_variance)
    losses = np.empty(settings.max_sweeps)
    intercepts = np.empty(len(lambdas))
    coefficients = np.empty((len(lambdas), problem.width))
    sweep_counts = []
    for index, lambda_ in enumerate(lambdas):
        solver.loop.penalty = lambda_
        sweep_counts.append(solver.loop.run_sweeps(settings.tolerance, settings.patience, losses))
        intercepts[index], coefficients[index] = solver.to_raw_coefficients()
    weights = coefficients * problem.column_sds
    kkt, gaps = compute_certificates(problem, lambdas, weights, problem.compute_gradient(weights))

    # `compute_certificates` assumes the optimal intercept, which descent may not have reached.
    mean = problem.data.mean
    intercept_errors = np.abs(mean[-1] - coefficients @ mean[:-1] - intercepts)
    intercept_errors /= problem.target_sd or abs(mean[-1]) or 1
    certificates = Certificates(np.maximum(kkt, intercept_errors), gaps + intercept_errors**2)
    return intercepts, coefficients, certificates, sweep_counts
