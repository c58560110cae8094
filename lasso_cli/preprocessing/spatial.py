"""The map: Gaussian radial basis functions at k-means centres, in layers from coarse to fine."""

from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices

LAYER_SIZES = (12, 70, 600)
MIN_ROWS_PER_CENTER = 7
MIN_MAP_ROW_COUNT = 30
CLUSTERED_ROWS_PER_CENTER = 15  # more rows do not give better centres
MIN_CLUSTERED_ROW_COUNT = 2_000
K_MEANS_ITERATION_COUNT = 4
BASIS_FLOOR = 0.02  # it is subtracted from each Gaussian, so that the columns are sparse
MAX_OFFSET = 4  # in map widths from the middle; a point further off is taken for an error


class RadialBasis(NamedTuple):
    """In the units of the two coordinates."""

    north: float
    east: float
    north_width: float
    east_width: float
    mean: float  # over the training rows
    floor: float = BASIS_FLOOR


def fit_radial_bases(points: Floats) -> list[list[RadialBasis]]:
    """From (n, 2) latitudes and longitudes, or northings and eastings, in a random order."""
    if len(points) < MIN_MAP_ROW_COUNT:
        return []
    sizes = sorted({min(size, len(points) // MIN_ROWS_PER_CENTER) for size in LAYER_SIZES})
    low, middle, high = np.quantile(points, [0.01, 0.5, 0.99], axis=0, method="nearest")
    points = points[(np.abs(points - middle) <= MAX_OFFSET * (high - low).max()).all(axis=1)]
    is_in_degrees = max(-low[0], high[0]) < 85 and max(-low[1], high[1]) <= 360
    aspect = np.array([1, np.cos(np.radians(middle[0])) if is_in_degrees else 1])
    projected = (points - middle) * aspect
    layers: list[list[RadialBasis]] = []
    for size in sizes:
        row_count = max(size * CLUSTERED_ROWS_PER_CENTER, MIN_CLUSTERED_ROW_COUNT)
        centers = _fit_k_means(projected[:row_count], size)
        if len(centers) <= (len(layers[-1]) if layers else 1):
            continue
        neighbor_squares = np.sort(_compute_squared_distances(centers, centers), axis=1)[:, 1:3]
        widths = np.sqrt(neighbor_squares).mean(axis=1)
        squares = _compute_squared_distances(projected[:MIN_CLUSTERED_ROW_COUNT], centers)
        gaussians = np.exp(-0.5 * np.minimum(squares / widths**2, 200))
        means = np.maximum(gaussians - BASIS_FLOOR, 0).mean(axis=0)
        table = np.column_stack([centers / aspect + middle, widths[:, None] / aspect, means])
        layers.append([RadialBasis(*row) for row in table.tolist()])
    return layers


def find_nearest_centers(points: Floats, centers: Floats) -> Indices:
    """For (n, 2) points and (k, 2) centres: the nearest c to p has the greatest p·c - c·c/2."""
    planes = np.vstack([centers.T, np.square(centers).sum(axis=1) / -2])
    return np.asarray((np.column_stack([points, np.ones(len(points))]) @ planes).argmax(axis=1))


def _compute_squared_distances(points: Floats, centers: Floats) -> Floats:
    north, east = (np.subtract.outer(points[:, axis], centers[:, axis]) for axis in (0, 1))
    return np.asarray(north * north + east * east)


def _fit_k_means(points: Floats, size: int) -> Floats:
    """Up to `size` centres, starting from the first distinct points."""
    _, first_rows = np.unique(points[:, 0] + 1j * points[:, 1], return_index=True)
    centers = points[np.sort(first_rows)[:size]]
    for _ in range(K_MEANS_ITERATION_COUNT):
        nearest = find_nearest_centers(points, centers)
        counts = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, axis) for axis in points.T])
        centers = sums[counts > 0] / counts[counts > 0, None]
    return centers
