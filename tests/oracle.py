"""An independent optimality check on raw rows, and generators of ill-conditioned problems."""

import numpy as np

from lasso_cli.solver.problem import Objective

DEGENERACIES = ("copy", "near copy", "one-hot", "sum", "polynomial", "offset", "constant", "tiny")


def make_degenerate_design(rng):
    """Generate `x` and `y`, where `x` has collinear, constant or badly scaled columns."""
    row_count = int(rng.choice([3, 8, 25, 120]))
    column_count = rng.choice([2, 5, 12, 40])
    x = rng.normal(size=(row_count, column_count))
    x += rng.choice([0, 3]) * rng.normal(size=(row_count, 1))  # a common factor
    signal = x[:, :2] @ rng.normal(size=2)
    for degeneracy in rng.choice(DEGENERACIES, size=rng.integers(1, 5)):
        x = np.column_stack([x, _generate_degenerate_columns(rng, x)[degeneracy]])
    noise = rng.choice([0, 0.1, 3]) * rng.normal(size=row_count)
    y = (signal + noise + 5) * 10.0 ** rng.integers(-6, 7)
    return x[:, rng.permutation(x.shape[1])], y


def _generate_degenerate_columns(rng, x):
    row_count = len(x)
    signal_column = x[:, rng.integers(2)]
    return {
        "copy": signal_column * rng.choice([1, -1, 3]),
        "near copy": signal_column + 10.0 ** rng.integers(-12, -3) * rng.normal(size=row_count),
        "one-hot": np.eye(4)[rng.integers(4, size=row_count)],
        "sum": signal_column + x[:, -1],
        "polynomial": rng.uniform(1, 2, size=(row_count, 1)) ** np.arange(1, 16),
        "offset": rng.normal(size=row_count) + 1e9,
        "constant": np.full(row_count, 0.1),
        "tiny": rng.normal(size=row_count) * 1e-9,
    }


def make_random_objective(rng, width):
    """Generate an objective for `width` columns, with random penalty factors and sign bounds."""
    normalize = rng.choice(["zscore", "l2", "l2-centered", "none"])
    return Objective(
        normalize=normalize,
        ddof=int(normalize == "zscore" and rng.random() < 0.3),
        intercept=rng.random() < 0.8,
        l1_ratio=rng.choice([1, 1, 0.5, 0.01, 0]),
        factors=rng.choice([0, 1, 1, 1, 2.5, 1e3], size=width) if rng.random() < 0.5 else 1.0,
        signs=rng.choice([-1.0, 0, 0, 1], size=width) if rng.random() < 0.4 else 0.0,
    )


def compute_optimality(x, y, weights, objective, penalty, intercept, coefficients):
    """Return the KKT error divided by sd(y), and the relative duality gap, in long double."""
    x = np.asarray(x, np.longdouble)
    y = np.asarray(y, np.longdouble)
    beta = np.asarray(coefficients, np.longdouble)
    weights = np.ones(len(y)) if weights is None else weights
    total_weight = weights.sum()

    def subtract_mean(values):
        shifted = values - values[0]  # makes a constant column exactly zero
        return shifted - weights @ shifted / total_weight

    def compute_rms(values):
        return np.sqrt(weights @ values**2 / total_weight)

    x_centered = subtract_mean(x) if objective.intercept else x
    y_centered = subtract_mean(y) if objective.intercept else y
    ddof_correction = np.sqrt(total_weight / (total_weight - objective.ddof))
    scales = {
        "zscore": compute_rms(subtract_mean(x)) * ddof_correction,
        "l2": compute_rms(x) * np.sqrt(total_weight),
        "l2-centered": compute_rms(x_centered) * np.sqrt(total_weight),
        "none": np.ones(len(beta)),
    }[objective.normalize]
    scales = np.where(scales > 0, scales, 1)
    column_sds = compute_rms(x_centered)
    target_sd = compute_rms(y_centered) or 1

    optimal_intercept = weights @ (y - x @ beta) / total_weight if objective.intercept else 0
    intercept_tolerance = 1e-12 * (np.abs(x) @ np.abs(beta) + np.abs(y)).max()
    assert abs(intercept - optimal_intercept) <= intercept_tolerance
    assert (beta * objective.signs >= 0).all()
    assert not beta[column_sds == 0].any()

    residuals = y_centered - x_centered @ beta
    l1 = penalty * objective.l1_ratio * objective.factors * scales
    l2 = penalty * (1 - objective.l1_ratio) * objective.factors * scales**2 / target_sd
    negative_gradient = (weights * residuals) @ x_centered / total_weight - l2 * beta
    descent_rates = np.where(  # along the directions that the sign bounds allow
        objective.signs == 0, np.abs(negative_gradient), negative_gradient * objective.signs
    )
    support_violations = np.abs(negative_gradient - l1 * np.sign(beta))
    violations = np.where(beta == 0, descent_rates - l1, support_violations)
    is_varying = column_sds > 0
    kkt_error = (violations[is_varying] / column_sds[is_varying]).max(initial=0) / target_sd

    loss = compute_rms(residuals) ** 2 + l2 @ beta**2
    primal = loss / 2 + l1 @ np.abs(beta)
    dual_scale = 1 / (descent_rates[l1 > 0] / l1[l1 > 0]).max(initial=1)
    dual = dual_scale * (weights * residuals) @ y_centered / total_weight - dual_scale**2 * loss / 2
    return float(kkt_error), float((primal - dual) / (target_sd**2 / 2))
