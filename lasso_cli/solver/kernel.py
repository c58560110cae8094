"""The inner loops. Cython compiles this file with the C types in kernel.pxd; it also runs as is.

Both solvers minimize, over the weights w,

    w'Gw/2 - c'w + penalty * sum(l1*|w| + l2*w^2/2)

where G is `gram`, c is `linear`, and `signs` (+1, -1, or 0 for either) constrains each weight.
`gradient` is always c - Gw: each column's mean product with the residual.
"""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.solver.cholesky import CholeskyFactor, compute_dot, subtract_four_rows, subtract_row

try:  # the compiler resolves every use of `cython`, so the compiled module does not import it
    import cython
except ImportError:
    globals()["cython"] = SimpleNamespace(compiled=False, nogil=nullcontext())

COMPILED = bool(cython.compiled)

JITTER = 1e-12  # added to the factor's diagonal only, so that it exists for a singular support
MIN_INDEPENDENT_PIVOT = 1e-8  # below this, a column is numerically in the span of the support
MAX_ITERATIONS = 20_000  # at each penalty


def add_sparse_products(
    rows: Indices, columns: Indices, values: Floats, dense: Floats, mixed: Floats, cross: Floats
) -> None:
    """Add S'D to `mixed` and S'S to `cross`. D is `dense`, and S has entries sorted by row."""
    entry_count = len(rows)
    dense_count = dense.shape[1]
    row_start = 0
    with cython.nogil:
        for k in range(entry_count):
            row, column, value = rows[k], columns[k], values[k]
            for j in range(dense_count):
                mixed[column, j] += value * dense[row, j]
            if row != rows[row_start]:
                row_start = k
            for i in range(row_start, k):
                cross[column, columns[i]] += value * values[i]
                cross[columns[i], column] += value * values[i]
            cross[column, column] += value * value


def soft_threshold(rho: float, threshold: float, curvature: float, sign: float) -> float:
    """The w that minimizes curvature*w^2/2 - rho*w + threshold*|w|, subject to sign*w >= 0."""
    if rho > threshold and sign >= 0 and curvature > 0:
        return (rho - threshold) / curvature
    if rho < -threshold and sign <= 0 and curvature > 0:
        return (rho + threshold) / curvature
    return 0.0


def has_loss_converged(losses: Floats, count: int, patience: int, tolerance: float) -> bool:
    """Whether the halves of the last `patience` of `count` losses have means within `tolerance`."""
    if count < patience:
        return False
    half_count = patience // 2
    difference = 0.0
    for i in range(half_count):
        difference += losses[count - patience + i] - losses[count - half_count + i]
    return abs(difference) / half_count < tolerance


class Descent:
    """Cyclic coordinate descent on `weights`, in place. An update divides by `curvatures[j]`."""

    def __init__(
        self, gram: Floats, linear: Floats, l1: Floats, l2: Floats, signs: Floats, weights: Floats
    ) -> None:
        self.gram, self.linear, self.weights = gram, linear, weights
        self.l1, self.l2, self.signs = l1, l2, signs
        self.curvatures = gram.diagonal().copy()
        self.width = len(linear)
        self.penalty = 0.0

    def compute_rho(self, j: int) -> float:
        """Column j's mean product with the partial residual that excludes column j."""
        fitted = compute_dot(self.gram, j, self.weights, 0, self.width)
        return float(self.linear[j] - fitted + self.gram[j, j] * self.weights[j])

    def compute_update(self, j: int, rho: float) -> float:
        """The value of weight j that minimizes the objective while the others are fixed."""
        curvature = self.curvatures[j] + self.penalty * self.l2[j]
        return soft_threshold(rho, self.penalty * self.l1[j], curvature, self.signs[j])

    def update_coordinate(self, j: int) -> float:
        """Update weight j, and return the rho of that update."""
        rho = self.compute_rho(j)
        self.weights[j] = self.compute_update(j, rho)
        return rho

    def compute_loss(self) -> float:
        """The mean squared error, minus the constant mean of y^2."""
        total = 0.0
        for j in range(self.width):
            fitted = compute_dot(self.gram, j, self.weights, 0, self.width)
            total += self.weights[j] * (fitted - 2 * self.linear[j])
        return total

    def run_sweeps(self, tolerance: float, patience: int, losses: Floats) -> int:
        """Sweep until the stopping rule holds, at most len(losses) times. Return the count."""
        sweep_count = 0
        max_sweeps = len(losses)
        has_converged = False
        with cython.nogil:
            while sweep_count < max_sweeps and not has_converged:
                max_change = 0.0
                for j in range(self.width):
                    previous_weight = self.weights[j]
                    self.weights[j] = self.compute_update(j, self.compute_rho(j))
                    max_change = max(max_change, abs(self.weights[j] - previous_weight))
                sweep_count += 1
                if patience:
                    losses[sweep_count - 1] = self.compute_loss()
                    has_converged = has_loss_converged(losses, sweep_count, patience, tolerance)
                else:
                    has_converged = max_change < tolerance
        return sweep_count


class ActiveSet(Descent):
    """Coordinate updates find the support, and Newton steps solve exactly on it.

    The diagonal of `gram` must be at most 1. The first `factor.size` entries of `support` are the
    columns in the model, `active_signs` is non-zero for exactly those, and `factor` is the Cholesky
    factor of their Hessian. `residuals` and `direction` are in the order of `support`.
    """

    def allocate_buffers(self, target_sd: float) -> None:
        """Call once, before the other methods. `target_sd` is the unit of the tolerances."""
        self.target_sd = target_sd
        self.absolute_tolerance = 0.0
        self.is_exchanging = False  # whether the last sweep began with a dependent column
        self.factor = CholeskyFactor(self.width)
        self.support: NDArray[Any] = np.zeros(self.width, np.intp)
        self.candidates: NDArray[Any] = np.zeros(len(self.factor.batch), np.intp)
        self.gradient, self.trial_gradient, self.support_weights = np.zeros((3, self.width))
        self.residuals, self.direction, self.initial_gradient = np.zeros((3, self.width))

    def reset_factor(self, penalty: float) -> None:
        """Factor the Hessian of the non-zero weights at `penalty`, or raise LinAlgError."""
        support = np.flatnonzero(self.weights)
        hessian = np.asarray(self.gram)[support[:, None], support]
        hessian.flat[:: len(support) + 1] += penalty * np.asarray(self.l2)[support] + JITTER
        self.factor.set_hessian(hessian)
        np.asarray(self.support)[: len(support)] = support
        self.active_signs = np.sign(self.weights)

    def solve_penalties(self, penalties: Floats, path: Floats) -> None:
        """Solve at each penalty in turn, and write the weights to that row of `path`."""
        penalty_count = len(penalties)
        with cython.nogil:
            self.refresh_gradient()
            for i in range(penalty_count):
                self.penalty = penalties[i]
                for _ in range(MAX_ITERATIONS):
                    if not self.is_support_optimal():
                        self.take_newton_step()
                        self.refresh_gradient()
                    elif not self.add_violators():
                        break
                for j in range(self.width):
                    path[i, j] = self.weights[j]

    def refresh_gradient(self) -> None:
        """Recompute the gradient from the weights, so that rounding errors do not accumulate."""
        size, width = self.factor.size, self.width
        for j in range(width):
            self.gradient[j] = self.linear[j]
        norm = 0.0
        for k in range(size):
            self.support_weights[k] = self.weights[self.support[k]]
            norm += abs(self.support_weights[k])
        for k in range(0, size - 3, 4):
            subtract_four_rows(
                self.gradient, self.support_weights, self.gram, self.support, k, 0, width
            )
        for k in range(size - size % 4, size):
            j = self.support[k]
            subtract_row(self.gradient, self.weights[j], self.gram, j, 0, width)
        self.absolute_tolerance = 1e-12 * self.target_sd + 1e-14 * norm

    def get_tolerance(self, j: int) -> float:
        """The KKT violation allowed for column j, which is always below the certificate's bound."""
        tolerance = 1e-9 * self.penalty * self.l1[j] + self.absolute_tolerance
        return float(min(tolerance, 2e-8 * self.target_sd))

    def is_support_optimal(self) -> bool:
        """Whether the support meets its KKT conditions. Writes their errors to `residuals`."""
        is_optimal = True
        for k in range(self.factor.size):
            j = self.support[k]
            subgradient = self.l1[j] * self.active_signs[j] + self.l2[j] * self.weights[j]
            self.residuals[k] = self.gradient[j] - self.penalty * subgradient
            if abs(self.residuals[k]) > self.get_tolerance(j):
                is_optimal = False
        return is_optimal

    def take_newton_step(self) -> None:
        """Minimize on the support with signs fixed. Remove each weight that would cross zero."""
        self.factor.solve_lower(self.residuals)
        while self.factor.size:
            size = self.factor.size
            for k in range(size):
                self.direction[k] = self.residuals[k]
            self.factor.solve_upper(self.direction)
            step_length = 1.0
            blocking_index = -1
            for k in range(size):
                j = self.support[k]
                if self.penalty * self.l1[j] > 0 or self.signs[j] != 0:
                    distance = max(self.active_signs[j] * self.weights[j], 0.0)
                    rate = -self.active_signs[j] * self.direction[k]
                    zero_tolerance = self.get_tolerance(j) / 2 / (1 + self.penalty * self.l2[j])
                    if rate > 0 and distance <= step_length * rate + zero_tolerance:
                        step_length = min(distance / rate, step_length)
                        blocking_index = k
            for k in range(size):
                self.weights[self.support[k]] += step_length * self.direction[k]
                self.residuals[k] *= 1 - step_length
            if blocking_index < 0:
                return
            self.remove_column(blocking_index)

    def remove_column(self, index: int) -> None:
        j = self.support[index]
        self.weights[j] = 0.0
        self.active_signs[j] = 0.0
        self.factor.remove_column(index, self.residuals)
        for k in range(index, self.factor.size):
            self.support[k] = self.support[k + 1]

    def is_violator(self, j: int, gradient: float) -> bool:
        """Whether column j is outside the support, and `gradient` violates its KKT condition."""
        bound = self.penalty * self.l1[j] + self.get_tolerance(j)
        return self.active_signs[j] == 0 and soft_threshold(gradient, bound, 1, self.signs[j]) != 0

    def add_violators(self) -> bool:
        """Give each violator one coordinate update and add it. Return whether there was any.

        A column enters only if it violates its condition both before the sweep and at its turn.
        Dependent columns enter one a sweep, so while they come first, a sweep takes one candidate.
        """
        max_count = 1 if self.is_exchanging else len(self.candidates)
        initial_size = self.factor.size
        for j in range(self.width):
            self.initial_gradient[j] = self.gradient[j]
        next_column = 0
        while next_column < self.width:
            count = self.select_candidates(next_column, max_count)
            for row in range(count):
                self.gather_products(row, 0)
            self.factor.solve_batch(count)
            for row in range(count):
                self.add_candidate(row, self.factor.size == initial_size)
            is_batch_full = count == max_count and max_count > 1
            next_column = self.candidates[count - 1] + 1 if is_batch_full else self.width
        return self.factor.size > initial_size

    def select_candidates(self, first_column: int, max_count: int) -> int:
        """Fill `candidates` by a trial sweep from `first_column`. Return their count."""
        for j in range(first_column, self.width):
            self.trial_gradient[j] = self.gradient[j]
        count = 0
        for j in range(first_column, self.width):
            trial_gradient = self.trial_gradient[j]
            if self.is_violator(j, self.initial_gradient[j]) and self.is_violator(
                j, trial_gradient
            ):
                weight = self.compute_update(j, trial_gradient)
                subtract_row(self.trial_gradient, weight, self.gram, j, j, self.width)
                self.candidates[count] = j
                count += 1
                if count == max_count:
                    break
        return count

    def gather_products(self, row: int, start: int) -> None:
        """Copy a candidate's products with `support[start:]` to its row of the factor's batch."""
        j = self.candidates[row]
        for k in range(start, self.factor.size):
            self.factor.batch[row, k] = self.gram[j, self.support[k]]

    def add_candidate(self, row: int, is_first: bool) -> None:
        """Add `candidates[row]` to the support, if it is still a violator.

        A column in the span of the support may only be the first to enter. The support is then at
        its optimum, so the next Newton step exchanges it for another. Later in the sweep the
        objective may be flat along that exchange, and duplicate columns would share a weight.
        """
        j = self.candidates[row]
        if not self.is_violator(j, self.gradient[j]):
            return
        self.gather_products(row, self.factor.batch_start)
        pivot = self.factor.compute_pivot(row, self.gram[j, j] + self.penalty * self.l2[j] + JITTER)
        if is_first:
            self.is_exchanging = pivot < MIN_INDEPENDENT_PIVOT
        elif pivot < MIN_INDEPENDENT_PIVOT:
            return
        self.support[self.factor.size] = j
        self.factor.append_column(row, max(pivot, JITTER))
        self.weights[j] = self.compute_update(j, self.gradient[j])
        self.active_signs[j] = 1.0 if self.gradient[j] > 0 else -1.0
        subtract_row(self.gradient, self.weights[j], self.gram, j, 0, self.width)
