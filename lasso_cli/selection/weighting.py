"""Robust row weights, from the residuals of a pilot model."""

from dataclasses import dataclass, field, replace

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.formula.nodes import Node
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.statistics import estimate_robust_sd

HUBER_THRESHOLD = 1.5  # in robust SDs of the residuals
OUTLIER_CUTOFF = 6.0  # likewise
SUSPECT_CUTOFF = 3.0  # likewise, for a sale that may predate its house
MIN_OUTLIER_RATIO = 1.5  # a price within this factor of its estimate is never an outlier


@dataclass(frozen=True, eq=False)
class RobustWeighting:
    """A row's weight is Huber's, or 0 for an outlier. The pilot uses a design's first columns."""

    uses_huber_loss: bool
    excludes_outliers: bool
    min_cutoff: float  # on the fitted scale
    suspect: Node | None = None  # a condition; such rows do not shape the pilot
    excludes_suspects: bool = True
    intercept: float = 0.0
    coefficients: Floats = field(default_factory=lambda: np.empty(0))
    residual_sd: float = np.inf

    @property
    def threshold(self) -> float:
        return HUBER_THRESHOLD * self.residual_sd if self.uses_huber_loss else np.inf

    @property
    def cutoff(self) -> float:
        cutoff = max(OUTLIER_CUTOFF * self.residual_sd, self.min_cutoff)
        return cutoff if self.excludes_outliers else np.inf

    def with_pilot(
        self, intercept: float, coefficients: Floats, residuals: Floats
    ) -> RobustWeighting:
        """A model with k terms understates its errors by about k/n, which is corrected."""
        sd = estimate_robust_sd(residuals) or float(np.abs(residuals).mean()) or 1.0
        sd /= max(1 - np.count_nonzero(coefficients) / len(residuals), 0.5)
        return replace(self, intercept=intercept, coefficients=coefficients, residual_sd=sd)

    def find_suspects(self, sales: Sales) -> Mask:
        if self.suspect is None:
            return np.zeros(len(sales), bool)
        return sales.create_evaluator().evaluate_condition(self.suspect)

    def compute_residuals(self, matrix: Floats, y: Floats) -> Floats:
        fitted: Floats = matrix[:, : len(self.coefficients)] @ self.coefficients
        return y - self.intercept - fitted

    def compute_weights(self, residuals: Floats, is_suspect: Mask) -> Floats:
        sizes = np.abs(residuals)
        weights = compute_huber_weights(residuals, self.threshold)
        weights[sizes > self.cutoff] = 0
        suspect_cutoff = max(SUSPECT_CUTOFF * self.residual_sd, self.min_cutoff)
        weights[is_suspect & (self.excludes_suspects | (sizes > suspect_cutoff))] = 0
        return weights


def compute_huber_weights(residuals: Floats, threshold: float) -> Floats:
    sizes = np.abs(residuals)
    return np.divide(threshold, sizes, out=np.ones(len(sizes)), where=sizes > threshold)


def compute_huber_losses(residuals: Floats, threshold: float) -> Floats:
    """Twice Huber's loss, so that it is the squared residual inside the threshold."""
    clipped = np.minimum(np.abs(residuals), threshold)
    return np.asarray(clipped * (2 * np.abs(residuals) - clipped))
