"""The sufficient statistics of a least-squares problem, in forms that merge.

The variables are the p columns of X and then y, so m = p + 1. `Moments` holds their centered
cross-products C, whatever the row count. `Rows` implements the same methods on the centered rows,
for designs too wide for an (m, m) matrix.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.solver.sums import (
    CACHE_CELL_COUNT,
    Sums,
    compute_sums,
    compute_total_weight,
    shift_rows,
)

MIN_WIDE_COLUMN_COUNT = 500  # up to this, a Gram matrix is cheap however few the rows
MAX_GRAM_COLUMN_COUNT = 3_000  # above this, a Gram matrix is used only if the rows are larger


@dataclass(frozen=True, eq=False)
class Summary(ABC):
    """The mean is stored as `shift + offset`, where the shift is a value from the data.

    So a column near 1e9 keeps its precision, and the `squares` of a column are exactly zero if and
    only if it is constant.
    """

    weight: float
    shift: Floats  # (m,)
    offset: Floats  # (m,)

    @property
    def mean(self) -> Floats:
        return self.shift + self.offset

    @property
    @abstractmethod
    def squares(self) -> Floats:
        """(m,): the diagonal of C."""

    @abstractmethod
    def get_cross_products(self, variables: Indices) -> Floats:
        """A new array with the rows and columns of C for the sorted `variables`."""

    @abstractmethod
    def multiply_vectors(self, vectors: Floats) -> Floats:
        """(k, m) `vectors` times C."""

    @abstractmethod
    def _add_cross_products(self, others: Sequence[Self], rows: Floats) -> Self:
        """A copy whose C is the sum of this C, the C of `others`, and rows'rows."""

    @classmethod
    @abstractmethod
    def from_rows(cls, x: Floats, y: Floats, weights: Floats | None = None) -> Self:
        """Summarize (n, p) `x` and (n,) `y`. `weights` are non-negative, with a positive sum."""

    def compute_quadratic_forms(self, vectors: Floats) -> Floats:
        """v'Cv for each of (k, m) `vectors`."""
        return np.asarray(np.vecdot(self.multiply_vectors(vectors), vectors))

    def merge_with(self, *others: Self) -> Self:
        """The summary of the rows of this summary and of `others`."""
        if not others:
            return self
        parts = (self, *others)
        weights = np.array([part.weight for part in parts])
        offsets = np.array([(part.shift - self.shift) + part.offset for part in parts])
        offset = weights @ offsets / weights.sum()
        mean_deviations = (offsets - offset) * np.sqrt(weights)[:, None]
        merged = self._add_cross_products(others, mean_deviations)
        return replace(merged, weight=float(weights.sum()), offset=offset)

    def to_uncentered(self) -> Self:
        """The products about zero instead of the mean, for a model without an intercept."""
        zeros = np.zeros_like(self.shift)
        uncentered = self._add_cross_products((), self.mean[None] * self.weight**0.5)
        return replace(uncentered, shift=zeros, offset=zeros)

    def compute_rss(self, intercepts: Floats, coefficients: Floats) -> Floats:
        """The weighted residual sum of squares of k models: (k,) and (k, p) in raw units."""
        vectors = build_residual_vectors(coefficients)
        mean_residuals = (vectors @ self.shift - intercepts) + vectors @ self.offset
        centered_rss = np.maximum(self.compute_quadratic_forms(vectors), 0)
        return np.asarray(centered_rss + self.weight * mean_residuals**2)


def build_residual_vectors(coefficients: Floats) -> Floats:
    """(k, m): the linear combinations of the variables that equal y - X @ coefficients."""
    vectors = np.ones((len(coefficients), coefficients.shape[1] + 1))
    np.negative(coefficients, out=vectors[:, :-1])
    return vectors


@dataclass(frozen=True, eq=False)
class Moments(Summary):
    cross: Floats  # (m, m)

    @classmethod
    def from_rows(cls, x: Floats, y: Floats, weights: Floats | None = None) -> Self:
        first, *others = map(cls.from_sums, compute_sums(x, y, weights))
        return first.merge_with(*others)

    @classmethod
    def from_sums(cls, sums: Sums) -> Self:
        """Center `sums.cross`, in place."""
        weight, shift, totals, cross = sums
        offset = totals / weight
        for rows in _iter_row_blocks(len(cross), len(cross)):
            cross[rows] -= totals[rows, None] * offset
        return cls(weight, shift, offset, cross)

    @property
    def squares(self) -> Floats:
        return self.cross.diagonal()

    def get_cross_products(self, variables: Indices) -> Floats:
        count = len(variables)
        if count and variables[-1] == count - 1:
            return self.cross[:count, :count].copy()
        products = np.empty((count, count))
        for rows in _iter_row_blocks(count, len(self.cross)):
            # The default mode would copy through a buffer.
            self.cross[variables[rows]].take(variables, axis=1, out=products[rows], mode="clip")
        return products

    def multiply_vectors(self, vectors: Floats) -> Floats:
        variables = np.flatnonzero(vectors.any(axis=0))
        if len(variables) > len(self.cross) / 2:  # copying the rows would cost more than it saves
            return np.asarray(vectors @ self.cross)
        return np.asarray(vectors[:, variables] @ self.cross[variables])

    def _add_cross_products(self, others: Sequence[Self], rows: Floats) -> Self:
        cross = np.empty_like(self.cross)
        columns = rows.T.copy()  # a copy avoids BLAS's symmetric product, slow for few rows
        for block in _iter_row_blocks(len(cross), len(cross)):
            total = np.matmul(columns[block], rows, out=cross[block])
            for part in (self, *others):
                total += part.cross[block]
        return replace(self, cross=cross)


@dataclass(frozen=True, eq=False)
class Rows(Summary):
    blocks: tuple[Floats, ...]  # each (rows, m); C is the sum of block'block. Merging shares them.
    diagonal: Floats

    @classmethod
    def from_rows(cls, x: Floats, y: Floats, weights: Floats | None = None) -> Self:
        shift, roots, rows = shift_rows(x, y, weights)
        weight = compute_total_weight(y, weights)
        offset = roots @ rows / weight
        rows -= offset if weights is None else np.outer(roots, offset)
        return cls(weight, shift, offset, (rows,), np.einsum("ij,ij->j", rows, rows))

    @property
    def squares(self) -> Floats:
        return self.diagonal

    def get_cross_products(self, variables: Indices) -> Floats:
        rows = self._gather_variables(variables)
        return np.asarray(rows.T @ rows)

    def multiply_vectors(self, vectors: Floats) -> Floats:
        block_ends = np.cumsum([len(block) for block in self.blocks])
        combinations = np.split(self._combine_variables(vectors), block_ends[:-1], axis=1)
        product = combinations[0] @ self.blocks[0]
        for combination, block in zip(combinations[1:], self.blocks[1:], strict=True):
            product += combination @ block
        return np.asarray(product)

    def compute_quadratic_forms(self, vectors: Floats) -> Floats:
        return np.asarray(np.square(self._combine_variables(vectors)).sum(axis=1))

    def _gather_variables(self, variables: Indices) -> Floats:
        return np.concatenate([block[:, variables] for block in self.blocks])

    def _combine_variables(self, vectors: Floats) -> Floats:
        """(k, rows): each vector's linear combination of the variables."""
        variables = np.flatnonzero(vectors.any(axis=0))
        return np.asarray(vectors[:, variables] @ self._gather_variables(variables).T)

    def _add_cross_products(self, others: Sequence[Self], rows: Floats) -> Self:
        blocks: list[Floats] = []
        diagonal = np.square(rows).sum(axis=0)
        for part in (self, *others):
            blocks += part.blocks
            diagonal += part.diagonal
        return replace(self, blocks=(*blocks, rows), diagonal=diagonal)


def choose_summary_type(
    row_count: int, column_count: int, part_count: int = 1
) -> type[Moments] | type[Rows]:
    """Rows if fewer than the columns, or if smaller than `part_count` large Gram matrices."""
    is_wide = column_count > max(row_count, MIN_WIDE_COLUMN_COUNT)
    is_too_large = column_count > MAX_GRAM_COLUMN_COUNT and row_count < part_count * column_count
    return Rows if is_wide or is_too_large else Moments


def _iter_row_blocks(row_count: int, column_count: int) -> Iterator[slice]:
    """Slices of the rows of a matrix, each of which fits in the CPU cache."""
    block_size = max(CACHE_CELL_COUNT // column_count, 1)
    for start in range(0, row_count, block_size):
        yield slice(start, start + block_size)
