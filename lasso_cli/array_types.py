"""Type aliases for arrays, and evenly spaced grids. Docstrings give the shapes of arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Cells = dict[str, Floats | list[str]]  # a batch of rows of an output table, by column name


def build_grid(low: float, high: float, count: int, *, log: bool) -> Floats:
    """Return `count` values from `low` to `high`, evenly spaced on a linear or `log` scale."""
    if log:
        return np.geomspace(low, high, count)
    return np.linspace(low, high, count)
