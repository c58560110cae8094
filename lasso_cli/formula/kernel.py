"""The loops that fill a design matrix. Cython compiles them with the types in kernel.pxd.

They also run as they are.
"""

from contextlib import nullcontext
from types import SimpleNamespace

from lasso_cli.array_types import Floats

try:  # the compiler resolves every use of `cython`, so the compiled module does not import it
    import cython
except ImportError:
    globals()["cython"] = SimpleNamespace(compiled=False, nogil=nullcontext())

if not cython.compiled:
    from math import exp, hypot, isnan, log


def fill_radial_basis(
    params: tuple[float, ...],
    out: Floats,
    north: Floats,
    east: Floats,
    north_sd: Floats,
    east_sd: Floats,
) -> None:
    """max(g - floor, 0) for a Gaussian g, which is averaged over normal errors in the coordinates.

    `params` are the centre's coordinates, the two widths, the value for an SD of NaN, and `floor`.
    """
    north_center, east_center, north_width, east_width, mean, floor = params
    max_square = -2 * log(max(floor, 1e-40))  # a smaller value could become subnormal, and slow
    north_inverse, east_inverse = 1 / north_width, 1 / east_width
    row_count = len(out)
    with cython.nogil:
        for row in range(row_count):
            north_factor, east_factor, height = north_inverse, east_inverse, 1.0
            if north_sd[row] != 0 or east_sd[row] != 0:
                north_factor = 1 / hypot(north_sd[row], north_width)
                east_factor = 1 / hypot(east_sd[row], east_width)
                height = north_width * north_factor * east_width * east_factor
            north_distance = (north[row] - north_center) * north_factor
            east_distance = (east[row] - east_center) * east_factor
            square = north_distance * north_distance + east_distance * east_distance
            if square > max_square:
                out[row] = 0
            elif isnan(square):
                out[row] = mean
            else:
                out[row] = max(height * exp(-square / 2) - floor, 0.0)


def fill_indicator(params: tuple[float, ...], out: Floats, index: Floats) -> None:
    """1 on one level. An unknown level gets `share`, this level's part in an average."""
    level_index, share = params
    row_count = len(out)
    with cython.nogil:
        for row in range(row_count):
            value = 1.0 if index[row] == level_index else 0.0
            out[row] = share if isnan(index[row]) else value


def fill_ramp(params: tuple[float, ...], out: Floats, x: Floats) -> None:
    """0 at `start` and 1 at `end`, linear between them and constant outside."""
    start, end = params
    row_count = len(out)
    with cython.nogil:
        for row in range(row_count):
            value = (x[row] - start) / (end - start)
            value = 0.0 if value < 0 else value  # NaN stays NaN, which max() would not ensure
            out[row] = 1.0 if value > 1 else value
