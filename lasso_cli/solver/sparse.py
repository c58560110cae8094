"""Summaries of a SciPy sparse matrix, which is centered implicitly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy import scipy.sparse as sp

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.solver.moments import Moments, Summary
from lasso_cli.solver.sums import (
    MAX_SPARSE_DENSITY,
    Sums,
    compute_total_weight,
    select_median,
    select_sample_rows,
    shift_rows,
)


@dataclass(frozen=True, eq=False)
class SparseRows(Summary):
    """C is rows'rows - centering'centering.

    A column's shift is its median, which is zero unless most of its values are stored anyway.
    """

    rows: Any  # (n, m) in CSC format: the shifted rows times the square roots of their weights
    centering: Floats  # (parts, m): each part's offset times the square root of its weight

    @classmethod
    def from_rows(cls, x: Any, y: Floats, weights: Floats | None = None) -> Self:
        rows = sp.hstack([sp.csc_array(x), sp.csc_array(y[:, None])], format="csc")
        shift = select_median(rows[select_sample_rows(len(y), weights)].toarray())
        rows = rows - _build_repeated_rows(shift, len(y))
        roots = np.ones(len(y))
        if weights is not None:
            roots = np.sqrt(weights)
            rows.data *= roots[rows.indices]
        weight = compute_total_weight(y, weights)
        offset = roots @ rows / weight
        return cls(weight, shift, offset, rows, offset[None] * weight**0.5)

    @property
    def squares(self) -> Floats:
        return np.asarray(self.rows.power(2).sum(axis=0) - np.square(self.centering).sum(axis=0))

    def get_cross_products(self, variables: Indices) -> Floats:
        rows = self.rows[:, variables]
        is_dense = _find_dense_columns(rows)
        products = _multiply_columns(rows[:, is_dense].toarray(), rows[:, ~is_dense], is_dense)
        centering = self.centering[:, variables]
        products -= centering.T.copy() @ centering
        return products

    def multiply_vectors(self, vectors: Floats) -> Floats:
        variables = np.flatnonzero(vectors.any(axis=0))
        combinations = self.rows[:, variables] @ vectors[:, variables].T
        uncentered_products = (self.rows.T @ combinations).T
        return np.asarray(uncentered_products - (vectors @ self.centering.T) @ self.centering)

    def _add_cross_products(self, others: Sequence[Self], rows: Floats) -> Self:
        parts = (self, *others)
        blocks = [part.rows for part in parts]
        stacked_rows = sp.vstack([*blocks, sp.csc_array(rows)], format="csc")
        centering = np.vstack([part.centering for part in parts])
        return replace(self, rows=stacked_rows, centering=centering)


def compute_sparse_moments(x: Any, y: Floats, weights: Floats | None) -> Moments:
    """The Moments of a sparse (n, p) `x` and (n,) `y`."""
    x = sp.csc_array(x)
    medians = select_median(x[select_sample_rows(len(y), weights)].toarray())
    is_dense_column = _find_dense_columns(x) | (medians != 0)
    dense_shift, roots, dense = shift_rows(x[:, is_dense_column].toarray(), y, weights)
    sparse = x[:, ~is_dense_column]
    sparse.data *= roots[sparse.indices]

    is_dense = np.append(is_dense_column, True)
    shift, totals = np.zeros((2, len(is_dense)))
    shift[is_dense] = dense_shift
    totals[is_dense] = roots @ dense
    totals[~is_dense] = roots @ sparse
    cross = _multiply_columns(dense, sparse, is_dense)
    return Moments.from_sums(Sums(compute_total_weight(y, weights), shift, totals, cross))


def _find_dense_columns(matrix: Any) -> Mask:
    """The columns of a CSC matrix for which BLAS is faster than a sparse product."""
    return np.asarray(np.diff(matrix.indptr) > MAX_SPARSE_DENSITY * matrix.shape[0])


def _multiply_columns(dense: Floats, sparse: Any, is_dense: Mask) -> Floats:
    """A'A, where `dense` holds the `is_dense` columns of A and `sparse` holds the others."""
    sparse = sparse.tocsr()
    mixed = sparse.T @ dense
    products = np.empty((len(is_dense), len(is_dense)))
    products[np.ix_(is_dense, is_dense)] = dense.T @ dense
    products[np.ix_(~is_dense, is_dense)] = mixed
    products[np.ix_(is_dense, ~is_dense)] = mixed.T
    products[np.ix_(~is_dense, ~is_dense)] = (sparse.T @ sparse).toarray()
    return products


def _build_repeated_rows(row: Floats, row_count: int) -> Any:
    """The CSC matrix with `row_count` copies of `row`."""
    is_nonzero = row != 0
    values = np.repeat(row[is_nonzero], row_count)
    row_indices = np.tile(np.arange(row_count), np.count_nonzero(is_nonzero))
    column_starts = np.append(0, np.cumsum(is_nonzero) * row_count)
    return sp.csc_array((values, row_indices, column_starts), shape=(row_count, len(row)))
