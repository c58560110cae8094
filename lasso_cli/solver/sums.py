"""Cross-products of [X y] about a shift: the one step whose cost grows with the row count.

There are three algorithms for the same sums, and `compute_sums` uses the fastest accurate one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.solver import kernel

CACHE_CELL_COUNT = 100_000  # an array of this size fits in the CPU cache
SAMPLE_ROW_COUNT = 31
MAX_SPARSE_DENSITY = 0.15  # the fraction of a sparse column's values that differ from its shift
MAX_SPARSE_BATCH_SIZE = 1 << 16  # so that row indices sort as 16-bit integers
MIN_SPARSE_COLUMN_COUNT = 48
SPARSE_CELL_OVERHEAD = 200  # the sparse algorithm's extra cost per cell, in multiplications


class Sums(NamedTuple):
    weight: float
    shift: Floats  # (m,)
    totals: Floats  # (m,): of the shifted variables
    cross: Floats  # (m, m)


def compute_sums(x: Floats, y: Floats, weights: Floats | None) -> Iterator[Sums]:
    """The sums of (n, p) `x` and (n,) `y`, for each of one or more batches of rows."""
    sample = x[select_sample_rows(len(y), weights)]
    is_sparse = _choose_sparse_columns(sample, len(y))
    if is_sparse.any():
        for batch in _iter_batches(x, y, weights, MAX_SPARSE_BATCH_SIZE):
            yield _sum_sparse_columns(*batch, is_sparse)
        return
    if weights is None and x.size > CACHE_CELL_COUNT:
        totals = np.ones(len(y)) @ x
        means = totals / len(y)
        if (np.abs(means) <= 4 * np.abs(sample - means).max(axis=0)).all():
            yield _sum_unshifted_columns(x, y, totals)
            return
    batch_size = max(CACHE_CELL_COUNT // (x.shape[1] + 1), 4 * x.shape[1])
    for batch in _iter_batches(x, y, weights, batch_size):
        yield _sum_shifted_columns(*batch)


def shift_rows(x: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The shift, the square roots of the weights, and the (n, m) shifted rows times those roots."""
    row_count, column_count = x.shape
    sample_rows = select_sample_rows(row_count, weights)
    shift = np.append(select_median(x[sample_rows]), select_median(y[sample_rows]))
    rows = np.empty(
        (row_count, column_count + 1), order="F" if x.strides[0] < x.strides[1] else "C"
    )
    np.subtract(x, shift[:-1], out=rows[:, :-1])
    np.subtract(y, shift[-1], out=rows[:, -1])
    if weights is None:
        return shift, np.ones(row_count), rows
    roots = np.sqrt(weights)
    rows *= roots[:, None]
    return shift, roots, rows


def compute_total_weight(y: Floats, weights: Floats | None) -> float:
    return float(len(y) if weights is None else weights.sum())


def select_sample_rows(row_count: int, weights: Floats | None) -> Indices:
    """About SAMPLE_ROW_COUNT evenly spaced rows of positive weight."""
    if weights is None:
        return np.arange(0, row_count, max(row_count // SAMPLE_ROW_COUNT, 1))
    positive_rows = np.flatnonzero(weights)
    return positive_rows[select_sample_rows(len(positive_rows), None)]


def select_median(sample: Floats) -> Floats:
    """The upper median of each column: a value from the data that is not an outlier."""
    return np.asarray(np.sort(sample, axis=0)[len(sample) // 2], np.float64)


def _choose_sparse_columns(sample: Floats, row_count: int) -> Mask:
    """The columns that equal their median in most rows; none if the dense sums are faster."""
    column_count = sample.shape[1]
    no_columns = np.zeros(column_count, bool)
    is_small = column_count < MIN_SPARSE_COLUMN_COUNT or row_count <= 10 * SAMPLE_ROW_COUNT
    if is_small or not kernel.COMPILED:
        return no_columns
    is_sparse: Mask = np.mean(sample != select_median(sample), axis=0) < MAX_SPARSE_DENSITY
    sparse_count = np.count_nonzero(is_sparse)
    if sparse_count >= max(MIN_SPARSE_COLUMN_COUNT, column_count / 2):
        return is_sparse
    # Each cell of x saves about `sparse_count` multiplications. The overhead is on those cells,
    # and on the cells of the result.
    overhead = SPARSE_CELL_OVERHEAD * (1 + column_count / row_count)
    return is_sparse if sparse_count > overhead else no_columns


def _iter_batches(
    x: Floats, y: Floats, weights: Floats | None, batch_size: int
) -> Iterator[tuple[Floats, Floats, Floats | None]]:
    """Consecutive rows of `x`, `y` and `weights`. A batch of zero total weight is skipped."""
    for start in range(0, len(y), batch_size):
        rows = slice(start, start + batch_size)
        if weights is None:
            yield x[rows], y[rows], None
        elif weights[rows].any():
            yield x[rows], y[rows], weights[rows]


def _sum_shifted_columns(x: Floats, y: Floats, weights: Floats | None) -> Sums:
    shift, roots, rows = shift_rows(x, y, weights)
    return Sums(compute_total_weight(y, weights), shift, roots @ rows, rows.T @ rows)


def _sum_unshifted_columns(x: Floats, y: Floats, totals: Floats) -> Sums:
    """Sum without copying `x`. Zero must be within a few standard deviations of every mean."""
    variable_count = len(totals) + 1
    shift = np.zeros(variable_count)
    shift[-1] = select_median(y[select_sample_rows(len(y), None)])
    shifted_y = y - shift[-1]
    cross = np.empty((variable_count, variable_count))
    np.matmul(x.T, x, out=cross[:-1, :-1])
    cross[-1, :-1] = cross[:-1, -1] = shifted_y @ x
    cross[-1, -1] = shifted_y @ shifted_y
    return Sums(float(len(y)), shift, np.append(totals, shifted_y.sum()), cross)


def _sum_sparse_columns(x: Floats, y: Floats, weights: Floats | None, is_sparse: Mask) -> Sums:
    """Skip the values of the `is_sparse` columns that equal their shift."""
    row_count, column_count = x.shape
    dense_variables = np.append(np.flatnonzero(~is_sparse), column_count)
    shift = np.append(select_median(x[select_sample_rows(row_count, weights)]), 0)
    shift[dense_variables], roots, dense = shift_rows(x[:, dense_variables[:-1]], y, weights)
    is_entry = shift[:-1, None] != x.T
    is_entry[~is_sparse] = False
    columns, rows = np.divmod(np.flatnonzero(is_entry), row_count)
    values = (x[rows, columns] - shift[columns]) * roots[rows]
    totals = np.bincount(columns, values * roots[rows], column_count + 1).astype(np.float64)
    totals[dense_variables] = roots @ dense

    order = np.argsort(rows.astype(np.uint16), kind="stable")
    mixed = np.zeros((column_count + 1, len(dense_variables)))
    cross = np.zeros((column_count + 1, column_count + 1))
    dense = np.ascontiguousarray(dense)
    kernel.add_sparse_products(rows[order], columns[order], values[order], dense, mixed, cross)
    mixed[dense_variables] = dense.T @ dense
    cross[:, dense_variables] = mixed
    cross[dense_variables] = mixed.T
    return Sums(compute_total_weight(y, weights), shift, totals, cross)
