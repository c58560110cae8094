"""The numeric operations of a model. Each takes its node's `params` and then its arguments.

An operation never changes an argument, and NaN stands for a missing value, as NULL does in SQL.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.formula.kernel import fill_indicator, fill_radial_basis, fill_ramp

Params = tuple[float, ...]


def compute_null_mask(_: Params, x: Floats) -> Floats:
    return np.isnan(x).astype(float)


def select_values(_: Params, condition: Floats, if_true: Floats, if_false: Floats) -> Floats:
    return np.where(condition > 0, if_true, if_false)


def clamp_values(params: Params, x: Floats) -> Floats:
    return x.clip(params[0], params[1])


def compute_outside_mask(params: Params, x: Floats) -> Floats:
    """1 where x < low or x > high. 0 for NaN."""
    return ((x < params[0]) | (x > params[1])).astype(float)


def compute_member_mask(params: Params, x: Floats) -> Floats:
    """1 where x is one of the `params`. 0 for NaN."""
    return np.isin(x, params).astype(float)


def compute_hinge(params: Params, x: Floats) -> Floats:
    return np.maximum(x - params[0], 0)


def lookup_values(params: Params, index: Floats) -> Floats:
    """params[index], or NaN for an index that is not in range."""
    is_valid = (index >= 0) & (index < len(params))
    return np.asarray(np.append(params, np.nan)[np.where(is_valid, index, -1).astype(np.intp)])


def interpolate_values(params: Params, x: Floats) -> Floats:
    """Linear interpolation, constant beyond the ends. `params` are the knots, then the values."""
    knot_count = len(params) // 2
    return np.where(np.isnan(x), np.nan, np.interp(x, params[:knot_count], params[knot_count:]))


def find_bins(params: Params, x: Floats) -> Floats:
    """The number of the ascending `params` that are below x."""
    return np.where(np.isnan(x), np.nan, np.searchsorted(params, x))


def compute_linear(params: Params, *operands: Floats) -> Floats:
    """`params` are the intercept and then a coefficient for each operand."""
    total = params[1] * operands[0] + params[0]
    for coefficient, operand in zip(params[2:], operands[1:], strict=True):
        total += coefficient * operand
    return total


def center_values(params: Params, x: Floats) -> Floats:
    return x - params[0]


def fill_product(_: Params, out: Floats, first: Floats, *others: Floats) -> None:
    np.multiply(first, others[0] if others else 1, out=out)
    for other in others[1:]:
        out *= other


def compute_maximum(_: Params, *operands: Floats) -> Floats:
    """The greatest operand that is not NaN."""
    return np.asarray(np.fmax.reduce(operands))


def compute_floor(_: Params, x: Floats) -> Floats:
    return np.floor(x)


def compute_nearest_distance(params: Params, north: Floats, east: Floats) -> Floats:
    """The least distance to a centre, in its widths. `params` hold four values for each centre."""
    nearest = np.full(len(north), np.inf)
    for north_center, east_center, north_width, east_width in np.reshape(params, (-1, 4)):
        squares = np.square((north - north_center) / north_width)
        squares += np.square((east - east_center) / east_width)
        np.minimum(nearest, squares, out=nearest)
    return np.asarray(np.sqrt(nearest))


def compute_mahalanobis_distance(params: Params, *operands: Floats) -> Floats:
    """`params` are the k means, and then a (k, k) whitening matrix by rows."""
    means, *whitening = np.reshape(params, (-1, len(operands)))
    standardized = np.array(whitening) @ (np.array(operands) - means[:, None])
    return np.asarray(np.linalg.norm(standardized, axis=0))


class Operation(NamedTuple):
    compute: Callable[..., Floats]
    is_valid: Callable[[int, Params], bool]  # from the number of arguments, and the params
    fill: Callable[..., None] | None = None  # like `compute`, into the array after the params


def _define_in_place(
    fill: Callable[..., None], is_valid: Callable[[int, Params], bool]
) -> Operation:
    """For the operations that make most of a design matrix, where a copy would be slow."""

    def compute_values(params: Params, *args: Floats) -> Floats:
        out = np.empty(len(args[0]))
        fill(params, out, *args)
        return out

    return Operation(compute_values, is_valid, fill)


def _require_counts(arg_count: int, param_count: int) -> Callable[[int, Params], bool]:
    return lambda count, params: (count, len(params)) == (arg_count, param_count)


OPERATIONS = {
    "is_null": Operation(compute_null_mask, _require_counts(1, 0)),
    "if": Operation(select_values, _require_counts(3, 0)),
    "clamp": Operation(clamp_values, _require_counts(1, 2)),
    "is_outside": Operation(compute_outside_mask, _require_counts(1, 2)),
    "is_member": Operation(compute_member_mask, lambda count, _: count == 1),
    "hinge": Operation(compute_hinge, _require_counts(1, 1)),
    "ramp": _define_in_place(fill_ramp, lambda count, p: count == 1 and len(set(p)) == len(p) == 2),
    "indicator": _define_in_place(fill_indicator, _require_counts(1, 2)),
    "lookup": Operation(lookup_values, lambda count, _: count == 1),
    "interpolate": Operation(
        interpolate_values, lambda count, p: count == 1 and len(p) > 0 == len(p) % 2
    ),
    "bin": Operation(find_bins, lambda count, _: count == 1),
    "linear": Operation(compute_linear, lambda count, p: len(p) - 1 == count > 0),
    "center": Operation(center_values, _require_counts(1, 1)),
    "product": _define_in_place(fill_product, lambda count, _: count > 0),
    "maximum": Operation(compute_maximum, lambda count, _: count > 0),
    "floor": Operation(compute_floor, _require_counts(1, 0)),
    "radial_basis": _define_in_place(
        fill_radial_basis, lambda count, p: (count, len(p)) == (4, 6) and min(p[2:4]) > 0
    ),
    "nearest_distance": Operation(
        compute_nearest_distance, lambda count, p: count == 2 and len(p) % 4 == 0
    ),
    "mahalanobis": Operation(
        compute_mahalanobis_distance, lambda count, p: len(p) == count * (count + 1) > 0
    ),
}
