"""Two measures of the distance from the optimum: the KKT error and the duality gap."""

from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import SolverError
from lasso_cli.solver.problem import Problem, project_gradient

KKT_BOUND = 1e-7


class Certificates(NamedTuple):
    """The measures of k fits. Both arrays are (k,)."""

    kkt: Floats  # the largest violation of the optimality conditions, divided by sd(y)
    duality_gaps: Floats  # divided by var(y)/2; NaN without an L1 term


class ScoreMoments(NamedTuple):
    """Means over the rows, for k fits under Huber loss. A score is a clipped residual."""

    squares: Floats  # (k,): of score^2
    excess_products: Floats  # (k,): of score * (residual - score)


def compute_violations(
    gradient: Floats, weights: Floats, thresholds: Floats, signs: Floats
) -> Floats:
    """Each weight's KKT violation; negative for a zero weight that is strictly optimal.

    `gradient` includes the ridge term, and `thresholds` is lambda * l1.
    """
    if_zero = project_gradient(gradient, signs) - thresholds
    if_nonzero = np.abs(gradient - thresholds * np.sign(weights))
    return np.where(weights == 0, if_zero, if_nonzero)


def compute_certificates(
    problem: Problem,
    lambdas: Floats,
    weights: Floats,
    gradient: Floats,
    scores: ScoreMoments | None = None,
) -> Certificates:
    """Certify (k, p) `weights`, given the (k, p) `gradient` of the loss there.

    The loss is Huber's if `scores` is given, and otherwise the squared error.
    """
    target_sd = problem.target_sd or 1.0
    # Most weights of a wide problem are zero in every fit, so the others are handled separately.
    support = np.flatnonzero(weights.any(axis=0))
    support_weights = weights[:, support]
    ridge_gradient = lambdas[:, None] * problem.l2[support] * support_weights
    support_gradient = gradient[:, support] - ridge_gradient
    thresholds = lambdas[:, None] * problem.l1
    support_thresholds = thresholds[:, support]

    magnitudes = project_gradient(gradient, problem.signs)
    violations = magnitudes - thresholds
    violations[:, support] = compute_violations(
        support_gradient, support_weights, support_thresholds, problem.signs[support]
    )
    kkt = violations.max(axis=1, initial=0) / target_sd

    # The dual point is the vector of scores, scaled down until it is feasible. The ridge term
    # counts as extra rows with squared loss.
    magnitudes[:, support] = np.where(
        support_weights == 0, magnitudes[:, support], np.abs(support_gradient)
    )
    dual_scales = _compute_dual_scales(magnitudes, problem.l1, lambdas)
    if scores is None:
        explained = np.vecdot(support_weights, gradient[:, support] + problem.linear[support])
        scores = ScoreMoments(problem.target_sd**2 - explained, np.zeros(len(lambdas)))
    squares = scores.squares + np.vecdot(support_weights, ridge_gradient)
    loss_gaps = (1 - dual_scales) ** 2 * squares / 2 + (1 - dual_scales) * scores.excess_products
    penalties = np.vecdot(support_thresholds, np.abs(support_weights))
    penalty_gaps = penalties - dual_scales * np.vecdot(support_weights, support_gradient)
    gaps = np.maximum(loss_gaps + penalty_gaps, 0) / (target_sd**2 / 2)
    gaps[lambdas * problem.objective.l1_ratio == 0] = np.nan
    return Certificates(kkt, gaps)


def check_kkt_errors(lambdas: Floats, kkt: Floats) -> None:
    """Raise SolverError unless every KKT error is at most KKT_BOUND."""
    if (kkt <= KKT_BOUND).all():
        return
    index = np.argmax(kkt)
    raise SolverError(
        f"The fit at lambda {lambdas[index]:.6g} could not be certified (KKT error "
        f"{kkt[index]:.1e}, above {KKT_BOUND:g}). Raise the penalty, or exclude collinear columns."
    )


def _compute_dual_scales(magnitudes: Floats, l1: Floats, lambdas: Floats) -> Floats:
    """(k,): the largest factor, at most 1, that keeps the penalized `magnitudes` in bounds."""
    inverse_l1 = np.divide(1, l1, out=np.zeros(len(l1)), where=l1 > 0)
    dual_norms = (magnitudes * inverse_l1).max(axis=1, initial=1e-300)
    return np.asarray(lambdas / np.maximum(dual_norms, lambdas))
