"""Simple kriging of a model's residuals from each subject's nearest sales.

The residuals of two houses at distances d have the covariance sum(variances * exp(-rates @ d)), and
each has independent noise as well. A neighbourhood is a subject, at index 0, and its k sales. Its
`distances` list the pairs of those k + 1 points in the order of `np.triu_indices`. Subjects are
the last axis of the large arrays, so that each operation runs over contiguous memory.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.comparables.metric import Floats32

DEGREES_OF_FREEDOM = 4  # of the Student t likelihood
RATE_PRIOR_PRECISION, VARIANCE_PRIOR_PRECISION = 1.0, 0.2  # of the parameters' logs
LOG_PARAMETER_BOUNDS = (-9, 5)
MAX_EVALUATION_COUNT = 30
ACTIVE_SET_ITERATION_COUNT = 2
MIN_EXPONENT = -50  # avoids subnormal numbers, which are slow


class Covariance(NamedTuple):
    rates: Floats32  # (kernels, distances)
    variances: Floats32  # (kernels,)
    noise: float

    @classmethod
    def from_logs(cls, logs: Floats, kernel_count: int) -> Covariance:
        values = np.exp(logs).astype(np.float32)
        rates = values[: -kernel_count - 1].reshape(kernel_count, -1)
        return cls(rates, values[-kernel_count - 1 : -1], float(values[-1]))

    def to_logs(self) -> Floats:
        values: Floats = np.concatenate([self.rates.ravel(), self.variances, [self.noise]])
        return np.log(values)

    @property
    def total_variance(self) -> float:
        return float(self.variances.sum()) + self.noise

    def add_kernel(self, rates: Floats32, variance: float) -> Covariance:
        variances = np.append(self.variances, np.float32(variance))
        return Covariance(np.vstack([self.rates, rates]), variances, self.noise)

    def compute_terms(self, distances: Floats32) -> Floats32:
        """(kernels, m, n) from (distances, m, n). The sum over kernels is the covariance."""
        exponents = np.tensordot(-self.rates, distances, axes=1)
        terms = np.exp(np.maximum(exponents, MIN_EXPONENT, out=exponents), out=exponents)
        return np.asarray(terms * self.variances[:, None, None])

    def build_matrices(self, terms: Floats32, is_valid: Mask) -> Floats:
        """(n, k + 1, k + 1). A sale that is not valid is independent of the other points."""
        row_count, size = len(is_valid), is_valid.shape[1] + 1
        first, second = list_pairs(size)
        is_point_valid = np.vstack([np.ones(row_count, bool), is_valid.T])
        covariances = terms.sum(axis=0) * (is_point_valid[first] & is_point_valid[second])
        matrices = np.full((size, size, row_count), self.total_variance)
        matrices[first, second] = covariances
        matrices[second, first] = covariances
        return np.moveaxis(matrices, -1, 0)


class TrainingSet(NamedTuple):
    """Neighbourhoods whose subjects are sales too."""

    distances: Floats32  # (distances, pairs, n)
    is_valid: Mask  # (n, k)
    neighbor_scores: Floats  # (n, k)
    subject_scores: Floats


def list_pairs(point_count: int) -> tuple[Indices, Indices]:
    first, second = np.triu_indices(point_count, 1)
    return first, second


def solve_weights(matrices: Floats) -> Floats:
    """(n, k) kriging weights, at least 0 and at most 1 in total.

    A sale whose weight is negative is dropped, and the others are solved for again.
    """
    systems, targets = matrices[:, 1:, 1:], matrices[:, 1:, :1]
    weights = np.linalg.solve(systems, targets)
    identity = np.eye(systems.shape[1])
    for _ in range(ACTIVE_SET_ITERATION_COUNT):
        rows = np.flatnonzero((weights < 0).any(axis=(1, 2)))
        is_active = weights[rows] > 0
        reduced = np.where(is_active & is_active.mT, systems[rows], identity)
        weights[rows] = np.linalg.solve(reduced, targets[rows] * is_active)
    weights = np.maximum(weights[..., 0], 0)
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))


def fit_covariance(training: TrainingSet, prior: Covariance, start: Covariance) -> Covariance:
    """Maximize the leave-one-out likelihood, with a log-normal prior around `prior`."""
    kernel_count = len(prior.variances)
    prior_logs = prior.to_logs()
    precisions = np.full(len(prior_logs), VARIANCE_PRIOR_PRECISION)
    precisions[: prior.rates.size] = RATE_PRIOR_PRECISION
    row_count = len(training.subject_scores)

    def compute_objective(logs: Floats) -> tuple[float, Floats]:
        loss, gradient = compute_loss(training, Covariance.from_logs(logs, kernel_count))
        prior_gradient = precisions * (logs - prior_logs)
        prior_loss = prior_gradient @ (logs - prior_logs) / 2
        return (loss + prior_loss) / row_count, (gradient + prior_gradient) / row_count

    result = minimize(
        compute_objective,
        start.to_logs(),
        jac=True,
        method="L-BFGS-B",
        bounds=[LOG_PARAMETER_BOUNDS] * len(prior_logs),
        options={"maxfun": MAX_EVALUATION_COUNT, "ftol": 1e-5},
    )
    return Covariance.from_logs(result.x, kernel_count)


def compute_loss(training: TrainingSet, covariance: Covariance) -> tuple[float, Floats]:
    """The negative log likelihood of the subjects, and its gradient in `covariance.to_logs()`."""
    terms = covariance.compute_terms(training.distances)
    matrices = covariance.build_matrices(terms, training.is_valid)
    right_sides = np.stack([matrices[:, 0, 1:], training.neighbor_scores], axis=-1)
    weights, duals = np.unstack(np.linalg.solve(matrices[:, 1:, 1:], right_sides), axis=-1)
    errors = training.subject_scores - np.vecdot(weights, training.neighbor_scores)
    variances = covariance.total_variance - np.vecdot(weights, matrices[:, 0, 1:])
    squares = errors**2 / variances
    losses = np.log(variances) + (DEGREES_OF_FREEDOM + 1) * np.log1p(squares / DEGREES_OF_FREEDOM)

    # The gradient in each matrix is the outer product of `left` and `right`.
    robust_weights = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + squares)
    mean_gradients = -robust_weights * errors / variances
    variance_gradients = (1 - robust_weights * squares) / (2 * variances)
    left = np.column_stack([np.ones(len(errors)), -weights])
    right = left * variance_gradients[:, None]
    right[:, 1:] += duals * training.is_valid * mean_gradients[:, None]
    first, second = list_pairs(left.shape[1])
    pair_gradients = left[:, first] * right[:, second] + left[:, second] * right[:, first]
    diagonal_gradient = float(np.vdot(left, right))

    term_gradients = (terms * pair_gradients.T.astype(np.float32, order="C")).reshape(
        len(terms), -1
    )
    distances = training.distances.reshape(len(training.distances), -1)
    gradients = [
        (-(term_gradients @ distances.T) * covariance.rates).ravel(),
        term_gradients.sum(axis=1) + diagonal_gradient * covariance.variances,
        [diagonal_gradient * covariance.noise],
    ]
    return float(losses.sum()) / 2, np.concatenate(gradients)
