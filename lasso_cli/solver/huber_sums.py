"""The sums over rows that the Huber solver needs. Each function handles one batch.

A point is the weights of c standardized columns followed by the intercept, so it is (c + 1,).
A row's score is its residual clipped to the threshold, which is the derivative of Huber's loss.
An outer row is one whose residual exceeds the threshold. Its IRLS weight is threshold/|residual|,
and that of an inner row is 1. Every sum is divided by the total weight of all batches, so the
results of all batches add up to weighted means.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.solver.problem import Problem

STEP_LENGTHS: Floats = 0.7 ** np.arange(40.0)  # the candidates of the line search
MAX_UNSHIFTED_MEAN = 100  # in standard deviations; a larger mean would cost too many digits
IRLS_WEIGHT_BASE = 4.0  # IRLS weights are rounded up to its powers, so few change in a step
MAX_IRLS_EXPONENT = 7
OUTER_MARGIN = 1 + 1e-9  # rounding must not reclassify a row whose residual is at the threshold


@dataclass(frozen=True, eq=False)
class GradientSums:
    """The gradient and the score moments at k points."""

    gradient: Floats  # (k, c + 1)
    squares: Floats  # (k,): score^2
    excess_products: Floats  # (k,): score * (residual - score)

    def __add__(self, other: GradientSums) -> GradientSums:
        return GradientSums(
            self.gradient + other.gradient,
            self.squares + other.squares,
            self.excess_products + other.excess_products,
        )


@dataclass(frozen=True, eq=False)
class GramUpdate:
    """The matrix `gram` + R' diag(weights) R, for rows R, with signed weights.

    Late steps change few rows. Those are kept as rows while that takes less memory, so that a pass
    computes one matrix product instead of one for each batch.
    """

    blocks: tuple[Floats, ...]  # of the (r, c + 1) rows
    weights: Floats  # (r,)
    gram: Floats | float = 0.0

    def __add__(self, other: GramUpdate) -> GramUpdate:
        weights = np.append(self.weights, other.weights)
        return GramUpdate(
            self.blocks + other.blocks, weights, self.gram + other.gram
        ).compress_rows()

    def compress_rows(self) -> GramUpdate:
        if not self.blocks or len(self.weights) <= self.blocks[0].shape[1]:
            return self
        return GramUpdate((), np.empty(0), self.to_matrix())

    def to_matrix(self) -> Floats | float:
        if not len(self.weights):
            return self.gram
        rows = np.concatenate(self.blocks)
        if self.weights.min() < 0:
            matrix: Floats = rows.T @ (rows * self.weights[:, None])
        else:
            rows *= np.sqrt(self.weights)[:, None]
            matrix = rows.T @ rows  # the symmetric product takes half the operations
        matrix += self.gram
        return matrix


@dataclass(frozen=True, eq=False)
class StepSums:
    """The result of a step from one point to another."""

    end: GradientSums  # at the end of the step, with k = 1
    outer_gram_change: GramUpdate  # of the Gram matrix of the outer rows
    irls_deficit_change: GramUpdate  # of that of all rows, weighted by 1 minus their IRLS weight
    remainders: Floats  # for each of STEP_LENGTHS, the loss minus its first-order approximation

    def __add__(self, other: StepSums) -> StepSums:
        return StepSums(
            self.end + other.end,
            self.outer_gram_change + other.outer_gram_change,
            self.irls_deficit_change + other.irls_deficit_change,
            self.remainders + other.remainders,
        )


@dataclass(frozen=True, eq=False)
class HuberLoss:
    """Huber's loss on c columns. A standardized column is (x - shift - offset) * inverse_sd."""

    threshold: float
    total_weight: float
    shifts: Floats  # (c,): zero unless the column's mean is large, since shifting needs a copy
    offsets: Floats  # (c,)
    inverse_sds: Floats  # (c,)
    target_shift: float
    target_offset: float
    constant: float  # the value of the intercept's column: 1, or 0 without an intercept

    @classmethod
    def from_problem(cls, problem: Problem, columns: Indices, threshold: float) -> Self:
        data = problem.data
        means = data.mean[columns]
        inverse_sds = problem.inverse_sds[columns]
        needs_shift = np.abs(means) * inverse_sds > MAX_UNSHIFTED_MEAN
        return cls(
            threshold=threshold,
            total_weight=problem.count,
            shifts=np.where(needs_shift, data.shift[columns], 0),
            offsets=np.where(needs_shift, data.offset[columns], means),
            inverse_sds=inverse_sds,
            target_shift=float(data.shift[-1]),
            target_offset=float(data.offset[-1]),
            constant=float(problem.objective.intercept),
        )

    def sum_gradients(
        self, points: Floats, x: Floats, y: Floats, weights: Floats | None
    ) -> GradientSums:
        """The sums of one batch at (k, c + 1) `points`."""
        residuals = self._compute_residuals(points, x, y)
        return self._sum_scores(residuals, x, self._normalize_weights(weights, len(y)))

    def sum_step(
        self, start: Floats | None, end: Floats, x: Floats, y: Floats, weights: Floats | None
    ) -> StepSums:
        """The sums of one batch for a step. Without a `start`, no row was outer before."""
        weights = self._normalize_weights(weights, len(y))
        end_residuals = self._compute_residuals(end[None], x, y)[0]
        start_residuals = np.zeros(len(y))
        remainders = np.zeros(len(STEP_LENGTHS))
        if start is not None:
            start_residuals = self._compute_residuals(start[None], x, y)[0]
            remainders = self._sum_remainders(start_residuals, end_residuals, weights)
        was_outer, start_irls_weights = self._classify_rows(start_residuals)
        is_outer, end_irls_weights = self._classify_rows(end_residuals)
        return StepSums(
            self._sum_scores(end_residuals[None], x, weights),
            self._build_gram_update(x, weights * (is_outer - was_outer)),
            self._build_gram_update(x, weights * (start_irls_weights - end_irls_weights)),
            remainders,
        )

    def _extract_shifted_columns(self, x: Floats) -> tuple[Indices, Floats]:
        """The indices of the columns that have a shift, and their shifted values."""
        columns = np.flatnonzero(self.shifts)
        return columns, x[:, columns] - self.shifts[columns]

    def _normalize_weights(self, weights: Floats | None, row_count: int) -> Floats:
        if weights is None:
            return np.full(row_count, 1 / self.total_weight)
        return weights / self.total_weight

    def _compute_residuals(self, points: Floats, x: Floats, y: Floats) -> Floats:
        """(k, n): the residuals at (k, c + 1) `points`."""
        coefficients = points[:, :-1] * self.inverse_sds
        intercepts = self.target_offset + points[:, -1] - coefficients @ self.offsets
        shifted_columns, shifted_x = self._extract_shifted_columns(x)
        fitted = coefficients[:, shifted_columns] @ shifted_x.T
        coefficients[:, shifted_columns] = 0
        fitted += coefficients @ x.T
        return np.asarray((y - self.target_shift) - fitted - intercepts[:, None])

    def _classify_rows(self, residuals: Floats) -> tuple[Floats, Floats]:
        """For each row: 1 if it is outer, else 0; and its IRLS weight, rounded up."""
        ratios = np.abs(residuals) / (self.threshold * OUTER_MARGIN)
        distant_rows = np.flatnonzero(ratios > IRLS_WEIGHT_BASE)
        exponents = np.floor(np.log(ratios[distant_rows]) / np.log(IRLS_WEIGHT_BASE))
        irls_weights = np.ones(len(residuals))
        irls_weights[distant_rows] = IRLS_WEIGHT_BASE ** -np.minimum(exponents, MAX_IRLS_EXPONENT)
        return (ratios > 1).astype(np.float64), irls_weights

    def _clip_residuals(self, residuals: Floats) -> Floats:
        return np.clip(residuals, -self.threshold, self.threshold)

    def _sum_scores(self, residuals: Floats, x: Floats, weights: Floats) -> GradientSums:
        scores = self._clip_residuals(residuals)
        weighted_scores = scores * weights
        totals = weighted_scores.sum(axis=1, keepdims=True)
        shifted_columns, shifted_x = self._extract_shifted_columns(x)
        products = weighted_scores @ x
        products[:, shifted_columns] = weighted_scores @ shifted_x
        slope_gradient = (products - totals * self.offsets) * self.inverse_sds
        return GradientSums(
            np.hstack([slope_gradient, totals * self.constant]),
            np.vecdot(weighted_scores, scores),
            np.vecdot(weighted_scores, residuals - scores),
        )

    def _build_gram_update(self, x: Floats, weights: Floats) -> GramUpdate:
        """The Gram matrix of the standardized rows under `weights`, most of which are zero."""
        indices = np.flatnonzero(weights)
        rows = np.full((len(indices), x.shape[1] + 1), self.constant, order="F")
        selected = x.T.take(indices, axis=1).T  # a batch is column-major
        selected -= self.shifts
        selected -= self.offsets
        np.multiply(selected, self.inverse_sds, out=rows[:, :-1])
        return GramUpdate((rows,), weights[indices]).compress_rows()

    def _sum_remainders(
        self, start_residuals: Floats, end_residuals: Floats, weights: Floats
    ) -> Floats:
        """The Taylor remainder of the loss at each step length.

        Unlike a difference of two losses, it keeps its precision for the smallest steps.
        """
        changes = end_residuals - start_residuals
        lowest = np.minimum(start_residuals, end_residuals)
        highest = np.maximum(start_residuals, end_residuals)
        stays_inner = (lowest >= -self.threshold) & (highest <= self.threshold)
        stays_outer = (lowest > self.threshold) | (highest < -self.threshold)
        inner_squares = (weights * stays_inner) @ changes**2

        crossing_rows = np.flatnonzero(~stays_inner & ~stays_outer)
        start_scores = self._clip_residuals(start_residuals[crossing_rows])
        residuals = start_residuals[crossing_rows] + STEP_LENGTHS[:, None] * changes[crossing_rows]
        scores = self._clip_residuals(residuals)
        remainders = (scores - start_scores) * (residuals - (scores + start_scores) / 2)
        return np.asarray(STEP_LENGTHS**2 * inner_squares / 2 + remainders @ weights[crossing_rows])
