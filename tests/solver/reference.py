"""Test designs, and Huber's optimality conditions restated on raw rows."""

import numpy as np


def make_correlated_design(seed, row_count=60, column_count=12):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, column_count)) + rng.normal(size=(row_count, 1)) + 2
    return x, x[:, :3] @ [3, -2, 1] + rng.normal(size=row_count)


def compute_huber_kkt(x, y, weights, objective, threshold, lambda_, intercept, coefficients):
    """The largest KKT violation over sd(y), in extended precision."""
    x, y, coefficients = (np.asarray(array, np.longdouble) for array in (x, y, coefficients))
    weights = np.ones(len(y)) if weights is None else weights
    count = weights.sum()

    def center_values(values):
        shifted = values - values[0]
        return shifted - weights @ shifted / count

    def compute_rms(values):
        return np.sqrt(weights @ values**2 / count)

    centered_x = center_values(x) if objective.intercept else x
    centered_y = center_values(y) if objective.intercept else y
    scales = {
        "zscore": compute_rms(center_values(x)) * np.sqrt(count / (count - objective.ddof)),
        "l2": compute_rms(x) * np.sqrt(count),
        "l2-centered": compute_rms(centered_x) * np.sqrt(count),
        "none": np.ones(len(coefficients)),
    }[objective.normalize]
    scales = np.where(scales > 0, scales, 1)
    sds = compute_rms(centered_x)
    target_sd = compute_rms(centered_y) or 1
    is_free = (sds > 0) & np.logical_not(objective.barred)
    assert (coefficients * objective.signs >= 0).all()
    assert not coefficients[~is_free].any()

    residuals = centered_y - centered_x @ coefficients
    if objective.intercept:
        # A float64 intercept is too coarse beside a column near 1e9. So bisect for the optimal one
        # within its rounding error.
        offset = weights @ (y - x @ coefficients) / count - intercept
        rounding_error = 1e-15 * (np.abs(x) @ np.abs(coefficients) + np.abs(y)).max()
        low, high = offset - rounding_error, offset + rounding_error
        for _ in range(40):
            offset = (low + high) / 2
            if weights @ np.clip(residuals + offset, -threshold, threshold) > 0:
                high = offset
            else:
                low = offset
        residuals += offset
    else:
        assert intercept == 0
    scores = weights * np.clip(residuals, -threshold, threshold) / count

    l1 = lambda_ * objective.l1_ratio * objective.factors * scales
    l2 = lambda_ * (1 - objective.l1_ratio) * objective.factors * scales**2 / target_sd
    gradient = scores @ centered_x - l2 * coefficients
    magnitudes = np.where(objective.signs == 0, np.abs(gradient), gradient * objective.signs)
    violations = np.where(
        coefficients == 0, magnitudes - l1, np.abs(gradient - l1 * np.sign(coefficients))
    )
    intercept_violation = abs(scores.sum()) if objective.intercept else 0
    return float((violations[is_free] / sds[is_free]).max(initial=intercept_violation) / target_sd)
