"""One lasso problem, restated on columns of unit variance.

With raw coefficients b, and w = b * scale those of the normalized columns, the objective is

    RSS/(2n) + lambda * sum(factor * (l1_ratio*|w| + (1 - l1_ratio) * w^2 / (2*sd(y))))

The solvers work on the weights u = b * sd(x) instead. Normalizations and penalty factors then
become the two vectors `l1` and `l2`, and the Gram matrix is a correlation matrix.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.errors import DataError
from lasso_cli.solver.moments import Summary, build_residual_vectors
from lasso_cli.solver.scaling import Scaling, compute_scaling


@dataclass(frozen=True, eq=False)
class Objective:
    """Every parameter of the objective except lambda. Arrays are (p,)."""

    normalize: str = "zscore"
    ddof: int = 0
    intercept: bool = True
    l1_ratio: float = 1.0
    factors: Floats | float = 1.0  # a column with an infinite factor is barred
    signs: Floats | float = 0.0  # +1 or -1 where a coefficient may take that sign only
    barred: Mask | bool = False  # coefficients fixed at zero


class Problem:
    """The objective on the rows that `data` summarizes.

    Without an intercept, variances and standard deviations are taken about zero.

    `full_count` is the total weight of all rows, when `data` is a training fold.

    `reference` is the problem on all rows without robust weights, when `data` and `full_count` are
    under IRLS weights. The penalty then has the reference's scales and sd(y), and is multiplied by
    `reference.count / full_count`, so that lambda is that of the Huber problem.
    """

    def __init__(
        self,
        data: Summary,
        objective: Objective,
        full_count: float | None = None,
        reference: Problem | None = None,
    ) -> None:
        self.objective = objective
        self.count = data.weight
        self.mean = data.mean
        self.width = len(self.mean) - 1
        variances = np.maximum(data.squares / data.weight, 0)
        mean_squares = variances + self.mean**2
        _check_finite(mean_squares)
        self.data = data if objective.intercept else data.to_uncentered()

        # A constant or barred column becomes a column of zeros, which never enters a model.
        sds = np.sqrt(variances if objective.intercept else mean_squares)
        has_infinite_factor = np.isinf(objective.factors)
        self.is_barred = np.zeros(self.width, bool) | objective.barred | has_infinite_factor
        self.target_sd = float(sds[-1])
        self.column_sds = np.where(self.is_barred, 0, sds[:-1])
        self.free_columns = np.flatnonzero(self.column_sds)
        self.inverse_sds = np.zeros(self.width)
        self.inverse_sds[self.free_columns] = 1 / self.column_sds[self.free_columns]

        self.factors = np.where(self.is_barred, 1.0, objective.factors)
        if reference is None:
            self.scaling: Scaling = compute_scaling(
                objective.normalize,
                self.mean[:-1],
                variances[:-1],
                data.weight,
                ddof=objective.ddof,
                centred=objective.intercept,
                norm_count=full_count,
            )
            self.ridge_ratio: float = (1 - objective.l1_ratio) / (self.target_sd or 1)
        else:
            self.scaling = reference.scaling
            self.ridge_ratio = reference.ridge_ratio
            self.factors *= reference.count / (full_count or data.weight)

        scale_ratios = self.scaling.scale * self.inverse_sds
        self.penalty_scales = self.factors * scale_ratios
        self.l1 = objective.l1_ratio * self.penalty_scales
        self.l2 = self.ridge_ratio * self.penalty_scales * scale_ratios
        self.signs = np.zeros(self.width) + objective.signs
        self.linear = self.compute_gradient(np.zeros((1, self.width)))[0]

    @cached_property
    def free_gram(self) -> Floats:
        """The Gram matrix of `free_columns`, cached for a grid that is solved in blocks."""
        return self.compute_gram(self.free_columns)

    def compute_gram(self, columns: Indices) -> Floats:
        """The correlation matrix of the sorted `columns`, as a new array."""
        inverse_sds = self.inverse_sds[columns]
        gram = self.data.get_cross_products(columns)
        gram *= inverse_sds
        gram *= (inverse_sds / self.count)[:, None]
        return gram

    def compute_gradient(self, weights: Floats) -> Floats:
        """(k, p): each column's mean product with the residual, at (k, p) weights.

        This is the negative gradient of RSS/(2n). The whole package uses that sign convention.
        """
        residual_vectors = build_residual_vectors(weights * self.inverse_sds)
        products = self.data.multiply_vectors(residual_vectors)
        return products[:, :-1] * (self.inverse_sds / self.count)

    def to_raw_coefficients(self, weights: Floats) -> tuple[Floats, Floats]:
        """The (k,) intercepts and (k, p) coefficients in the units of the data."""
        coefficients = weights * self.inverse_sds + 0.0  # -0.0 becomes 0.0
        mean = self.data.mean
        return mean[-1] - coefficients @ mean[:-1], coefficients

    def to_feasible_weights(self, coefficients: Floats) -> Floats:
        """The weights of raw `coefficients`, with zeros where they violate a constraint."""
        weights = coefficients * self.column_sds
        return np.where(weights * self.signs < 0, 0.0, weights)


def project_gradient(gradient: Floats, signs: Floats) -> Floats:
    """The magnitude of each gradient entry, or 0 where `signs` forbids its direction."""
    if not signs.any():
        return np.abs(gradient)
    return np.where(signs == 0, np.abs(gradient), np.maximum(gradient * signs, 0))


def _check_finite(mean_squares: Floats) -> None:
    is_finite = np.isfinite(mean_squares)
    if is_finite.all():
        return
    index = int(is_finite.argmin())
    variable = "The target" if index == len(mean_squares) - 1 else f"The column at index {index}"
    raise DataError(
        f"{variable} has a non-finite mean square ({mean_squares[index]}): "
        "a value is missing, infinite or too large to square."
    )
