"""Convert a caller's arrays, DataFrames and sparse matrices, without importing pandas or SciPy."""

from typing import Any

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError

REAL_DTYPE_KINDS = "biuf"


def is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsc")


def get_column_names(values: Any) -> tuple[str, ...] | None:
    """The column names of a DataFrame, or None for any other matrix."""
    return tuple(map(str, values.columns)) if hasattr(values, "columns") else None


def to_float_matrix(values: Any) -> Any:
    """The argument `X` as a two-dimensional float64 array. A sparse matrix stays sparse."""
    if is_sparse(values):
        if values.dtype.kind not in REAL_DTYPE_KINDS:
            raise DataError(f"X must contain real numbers, not {values.dtype}.")
        matrix = values.astype(np.float64, copy=False)
    else:
        matrix = to_float_array("X", values)
    if matrix.ndim != 2:
        raise DataError(f"X must have shape (n, p), not {matrix.shape}.")
    return matrix


def to_float_array(name: str, values: Any) -> Floats:
    """The argument `name` as a float64 array, which may share memory with `values`."""
    if hasattr(values, "iloc") and values.ndim == 2:
        return _convert_frame(name, values)
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise DataError(f"{name} must be an array of real numbers.") from None


def _convert_frame(name: str, frame: Any) -> Floats:
    """A pandas DataFrame, whose boolean and nullable columns numpy would convert to objects."""
    for column, dtype in frame.dtypes.items():
        if dtype.kind not in REAL_DTYPE_KINDS:
            raise DataError(f"Column `{column}` of {name} must be numeric or boolean, not {dtype}.")
    array: Floats = frame.to_numpy(np.float64, na_value=np.nan)
    has_missing = np.isnan(array).any(axis=0)
    if has_missing.any():
        column = frame.columns[has_missing.argmax()]
        raise DataError(f"Column `{column}` of {name} has missing values.")
    return array
