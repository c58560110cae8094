"""The normalizations: a centre and a scale for each column."""

from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError


@dataclass(frozen=True, eq=False)
class Scaling:
    """A normalized column is (x - centre) / scale. The constant column is 1 / `constant`."""

    centre: Floats
    scale: Floats
    constant: float

    def normalize_coefficients(
        self, intercept: float, coefficients: Floats
    ) -> tuple[float, Floats]:
        """A model in raw units, restated as weights of the normalized columns."""
        constant_term = intercept + float(coefficients @ self.centre)
        return constant_term * self.constant, coefficients * self.scale


def compute_scaling(
    method: str,
    mean: Floats,
    variance: Floats,
    count: float,
    *,
    ddof: int = 0,
    centred: bool = True,
    norm_count: float | None = None,
) -> Scaling:
    """Normalize columns with this mean and variance (divisor n) over `count` rows.

    A 2-norm grows with the row count, so a fold passes the full data's count as `norm_count`:
    the penalty per row is then the same in the fold as in the full fit.
    """
    if count <= ddof:
        raise DataError("--ddof 1 needs more than one row, or row weights that sum to more than 1.")
    norm_count = norm_count or count
    centre = mean if centred and method in ("zscore", "l2-centered") else np.zeros_like(mean)
    if method == "zscore":
        scale = np.sqrt(variance * (count / (count - ddof)))
    elif method == "none":
        scale = np.ones_like(mean)
    else:
        scale = np.sqrt((variance + (mean - centre) ** 2) * norm_count)
    constant = norm_count**0.5 if method == "l2" else 1.0
    return Scaling(centre, np.where(scale > 0, scale, 1.0), constant)
