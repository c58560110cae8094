"""A Cholesky factor that gains and loses columns. Compiled with the C types in cholesky.pxd.

The loops process four matrix rows at a time, so a vector is loaded and stored once for all four.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices

BATCH_SIZE = 16  # columns whose triangular solves share one pass over the factor


def compute_dot(matrix: Floats, row: int, vector: Floats, start: int, stop: int) -> float:
    """matrix[row, start:stop] @ vector[start:stop]"""
    total = 0.0
    for j in range(start, stop):
        total += matrix[row, j] * vector[j]
    return total


def subtract_row(
    vector: Floats, scale: float, matrix: Floats, row: int, start: int, stop: int
) -> None:
    """vector[start:stop] -= scale * matrix[row, start:stop]"""
    for j in range(start, stop):
        vector[j] -= scale * matrix[row, j]


def subtract_four_rows(
    vector: Floats, scales: Floats, matrix: Floats, rows: Indices, first: int, start: int, stop: int
) -> None:
    """vector[start:stop] -= scales[first:first + 4] @ matrix[rows[first:first + 4], start:stop]"""
    row0, row1, row2, row3 = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
    scale0, scale1 = scales[first], scales[first + 1]
    scale2, scale3 = scales[first + 2], scales[first + 3]
    for j in range(start, stop):
        first_pair = scale0 * matrix[row0, j] + scale1 * matrix[row1, j]
        second_pair = scale2 * matrix[row2, j] + scale3 * matrix[row3, j]
        vector[j] -= first_pair + second_pair


def subtract_four_dots(vector: Floats, matrix: Floats, first: int, stop: int) -> None:
    """vector[rows] -= matrix[rows, first + 4:stop] @ vector[first + 4:stop], for four rows."""
    total0 = total1 = total2 = total3 = 0.0
    for j in range(first + 4, stop):
        total0 += matrix[first, j] * vector[j]
        total1 += matrix[first + 1, j] * vector[j]
        total2 += matrix[first + 2, j] * vector[j]
        total3 += matrix[first + 3, j] * vector[j]
    vector[first] -= total0
    vector[first + 1] -= total1
    vector[first + 2] -= total2
    vector[first + 3] -= total3


class CholeskyFactor:
    """The upper triangular R, in `upper[:size, :size]`, of a Hessian H = R'R.

    To append columns, write their products with the current columns to the first rows of `batch`
    and call `solve_batch`. Then for each in turn, add its products with the columns appended since,
    call `compute_pivot`, and call `append_column` or skip it.
    """

    def __init__(self, capacity: int) -> None:
        self.upper = np.empty((capacity, capacity))
        self.size = 0
        self.row_indices = np.arange(capacity)
        self.batch = np.empty((BATCH_SIZE, capacity))
        self.batch_start = 0  # the size at the last `solve_batch`
        self.appended_rows: NDArray[Any] = np.zeros(BATCH_SIZE, np.intp)  # of `batch`, since then

    def set_hessian(self, hessian: Floats) -> None:
        """Factor `hessian`, or raise LinAlgError."""
        size = len(hessian)
        np.asarray(self.upper)[:size, :size] = np.linalg.cholesky(hessian.T, upper=True)
        self.size = size

    def solve_lower(self, vector: Floats) -> None:
        """Replace `vector` by the solution z of R'z = vector."""
        for first in range(0, self.size, 4):
            self.solve_lower_block(vector, first)

    def solve_lower_block(self, vector: Floats, first: int) -> None:
        """Forward substitution with the rows of R from `first`, at most four."""
        stop = min(first + 4, self.size)
        for k in range(first, stop):
            vector[k] /= self.upper[k, k]
            for j in range(k + 1, stop):
                vector[j] -= vector[k] * self.upper[k, j]
        if stop < self.size:
            subtract_four_rows(vector, vector, self.upper, self.row_indices, first, stop, self.size)

    def solve_upper(self, vector: Floats) -> None:
        """Replace `vector` by the solution z of Rz = vector."""
        for block_index in range((self.size + 3) // 4 - 1, -1, -1):
            first = 4 * block_index
            stop = min(first + 4, self.size)
            if stop < self.size:
                subtract_four_dots(vector, self.upper, first, self.size)
            for k in range(stop - 1, first - 1, -1):
                for j in range(k + 1, stop):
                    vector[k] -= self.upper[k, j] * vector[j]
                vector[k] /= self.upper[k, k]

    def solve_batch(self, row_count: int) -> None:
        """Apply `solve_lower` to each of the first `row_count` rows of `batch`."""
        for first in range(0, self.size, 4):
            for row in range(row_count):
                self.solve_lower_block(self.batch[row], first)
        self.batch_start = self.size

    def compute_pivot(self, row: int, diagonal: float) -> float:
        """Finish the solve of `batch[row]`. Return the square of its diagonal entry in R."""
        for k in range(self.batch_start, self.size):
            appended_row = self.appended_rows[k - self.batch_start]
            self.batch[row, k] -= compute_dot(self.batch, appended_row, self.batch[row], 0, k)
            self.batch[row, k] /= self.upper[k, k]
        return diagonal - compute_dot(self.batch, row, self.batch[row], 0, self.size)

    def append_column(self, row: int, pivot: float) -> None:
        for k in range(self.size):
            self.upper[k, self.size] = self.batch[row, k]
        self.upper[self.size, self.size] = pivot**0.5
        self.appended_rows[self.size - self.batch_start] = row
        self.size += 1

    def remove_column(self, index: int, vector: Floats) -> None:
        """Delete a column by Givens rotations. A `vector` from `solve_lower` stays a solution."""
        self.size -= 1
        size = self.size
        for k in range(index):
            for j in range(index, size):
                self.upper[k, j] = self.upper[k, j + 1]
        for k in range(index, size):
            top, bottom = self.upper[k, k + 1], self.upper[k + 1, k + 1]
            radius = (top * top + bottom * bottom) ** 0.5
            cosine, sine = top / radius, bottom / radius
            for j in range(k, size):
                top, bottom = self.upper[k, j + 1], self.upper[k + 1, j + 1]
                self.upper[k, j] = cosine * top + sine * bottom
                self.upper[k + 1, j + 1] = cosine * bottom - sine * top
            top, bottom = vector[k], vector[k + 1]
            vector[k] = cosine * top + sine * bottom
            vector[k + 1] = cosine * bottom - sine * top
