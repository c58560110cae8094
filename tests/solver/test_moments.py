import numpy as np
import pytest

from lasso_cli.solver import sums
from lasso_cli.solver.moments import Moments, Rows
from lasso_cli.solver.sparse import SparseRows


@pytest.mark.parametrize("summary_type", [Moments, Rows, SparseRows])
def test_merged_parts_equal_the_summary_of_all_rows(summary_type, monkeypatch):
    monkeypatch.setattr(sums, "CACHE_CELL_COUNT", 50)
    rng = np.random.default_rng(0)
    data = rng.integers(0, 1000, size=(200, 4)) / 8
    x, y, weights = data[:, :3] + [0, 1e12, 0], data[:, 3], rng.uniform(1, 3, 200)
    first, *others = (
        summary_type.from_rows(x[rows], y[rows], weights[rows])
        for rows in np.split(np.arange(200), [1, 90])
    )
    merged = first.merge_with(*others)
    expected = np.cov(data.T, aweights=weights, ddof=0) * weights.sum()
    np.testing.assert_allclose(merged.get_cross_products(np.arange(4)), expected, rtol=1e-11)
    np.testing.assert_allclose(merged.multiply_vectors(np.eye(4)), expected, rtol=1e-11)
    np.testing.assert_allclose(merged.squares, expected.diagonal(), rtol=1e-12)
    coefficients = np.array([2.0, 0, -1])
    assert merged.compute_rss(np.array([5.0]), coefficients[None]) == pytest.approx(
        weights @ (y - 5 - x @ coefficients) ** 2
    )


@pytest.mark.parametrize("summary_type", [Moments, Rows, SparseRows])
def test_constant_column_has_exactly_zero_variance_under_unequal_weights(summary_type):
    rng = np.random.default_rng(0)
    parts = [
        summary_type.from_rows(np.full((n, 1), 0.1), rng.normal(size=n), rng.random(n))
        for n in (3, 40, 7)
    ]
    assert parts[0].merge_with(*parts[1:]).squares[0] == 0


@pytest.mark.parametrize("column", [0, 0.1, 1e9 + np.arange(300) % 2, np.arange(300) == 7])
def test_columns_near_zero_are_summed_as_accurately_without_a_copy(column, monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(300, 3)), rng.normal(size=300) + 1e9
    x[:, 1] = column
    expected = Moments.from_rows(x, y)
    monkeypatch.setattr(sums, "CACHE_CELL_COUNT", 500)
    actual = Moments.from_rows(x, y)
    np.testing.assert_allclose(actual.cross, expected.cross, rtol=1e-11)
    np.testing.assert_allclose(actual.mean, expected.mean, rtol=1e-12)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("weighted", [False, True])
def test_levels_and_their_products_are_summed_as_sparse_columns(order, weighted, monkeypatch):
    monkeypatch.setattr(sums, "MAX_SPARSE_BATCH_SIZE", 400)
    monkeypatch.setattr(sums, "_sum_shifted_columns", None)
    rng = np.random.default_rng(0)
    numbers, levels = (
        rng.normal(size=(900, 4)) + 50,
        np.eye(40)[np.sort(rng.integers(39, size=900))],
    )
    data = np.column_stack(
        [numbers[:, :2], levels + 0.1, numbers[:, 2], levels * numbers[:, :1], numbers[:, 3]]
    )
    weights = rng.uniform(1, 3, 900) if weighted else None
    actual = Moments.from_rows(np.array(data[:, :-1], order=order), data[:, -1], weights)
    expected = np.cov(data.T, aweights=weights, ddof=0) * actual.weight
    np.testing.assert_allclose(actual.cross, expected, atol=1e-8)
    np.testing.assert_allclose(actual.mean, np.average(data, axis=0, weights=weights))
    assert actual.squares[41] == 0  # the level that no row has


@pytest.mark.parametrize("summary_type", [Moments, Rows, SparseRows])
def test_rows_of_zero_weight_equal_deleted_rows(summary_type, monkeypatch):
    monkeypatch.setattr(sums, "CACHE_CELL_COUNT", 50)  # some batches have no positive weight
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(200, 3)), rng.normal(size=200), rng.uniform(1, 3, 200)
    weights[:150] = 0
    x[150:, 1] = 0.1
    actual = summary_type.from_rows(x, y, weights)
    expected = np.cov(x[150:].T, y[150:], aweights=weights[150:], ddof=0) * weights.sum()
    np.testing.assert_allclose(actual.get_cross_products(np.arange(4)), expected, atol=1e-11)
    assert actual.squares[1] == 0


def test_wide_moments_are_merged_and_gathered_in_blocks():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 500)), rng.normal(size=40)
    merged = Moments.from_rows(x[:10], y[:10]).merge_with(Moments.from_rows(x[10:], y[10:]))
    variables = np.arange(1, 500, 2)
    expected = np.cov(x[:, variables].T, ddof=0) * 40
    np.testing.assert_allclose(merged.get_cross_products(variables), expected, atol=1e-11)
