"""The sales whose residuals covary most with a subject's, found without a full distance matrix."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from lasso_cli.array_types import Indices, Mask
from lasso_cli.comparables.identity import RowKeys, SaleKeys
from lasso_cli.comparables.kriging import Covariance, list_pairs
from lasso_cli.comparables.metric import Floats32, Metric

EXTRA_CANDIDATE_COUNT = 30  # beyond the sales that are kept
SEARCH_TOLERANCE = 1.0  # a candidate may be 1 + this times as far as the true k-th nearest


class Neighborhoods(NamedTuple):
    sale_rows: Indices  # (n, k)
    is_valid: Mask  # false for a subject's own sale, which fills a row only if sales are few
    distances: Floats32  # (distances, pairs, n), as in `kriging`


@dataclass(frozen=True, eq=False)
class SaleIndex:
    """A k-d tree of the projected points proposes candidates, and `covariance` ranks them."""

    metric: Metric
    covariance: Covariance
    points: Floats32  # (columns, sales)
    keys: SaleKeys
    search_matrix: Floats32
    tree: KDTree

    @classmethod
    def from_points(
        cls, metric: Metric, covariance: Covariance, points: Floats32, keys: SaleKeys
    ) -> SaleIndex:
        search_matrix = metric.build_search_matrix(points, covariance.rates[0])
        tree = KDTree(points.T @ search_matrix, balanced_tree=False)
        return cls(metric, covariance, points, keys, search_matrix, tree)

    def sort_by_locality(self, subjects: Floats32) -> Indices:
        """An order in which consecutive subjects are close, which halves the time of a search."""
        return np.asarray(KDTree(subjects.T @ self.search_matrix).indices, np.intp)

    def find_neighborhoods(self, subjects: Floats32, keys: RowKeys, count: int) -> Neighborhoods:
        """Up to `count` sales for each of the (columns, n) points `subjects`."""
        candidate_count = min(count + EXTRA_CANDIDATE_COUNT, self.tree.n)
        projected = subjects.T @ self.search_matrix
        _, candidates = self.tree.query(projected, candidate_count, eps=SEARCH_TOLERANCE)
        candidates = candidates.reshape(len(projected), candidate_count)
        differences = self.points.take(candidates.T, axis=1)
        differences -= subjects[:, None]
        distances = self.metric.compute_distances(differences)
        covariances = self.covariance.compute_terms(distances).sum(axis=0).T
        is_own = self.keys.find_own_sales(keys, candidates)
        covariances[is_own] = -1

        kept = np.argsort(-covariances, axis=1)[:, :count]
        sale_rows = np.take_along_axis(candidates, kept, axis=1)
        points = np.concatenate([subjects[:, None], self.points.take(sale_rows.T, axis=1)], axis=1)
        first, second = list_pairs(points.shape[1])
        differences = points.take(first, axis=1)
        differences -= points.take(second, axis=1)
        is_valid = ~np.take_along_axis(is_own, kept, axis=1)
        return Neighborhoods(sale_rows, is_valid, self.metric.compute_distances(differences))
