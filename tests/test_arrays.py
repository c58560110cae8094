"""The options and input types of `lasso_path`."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from lasso_cli import DataError, OptionError, lasso_path
from lasso_cli.solver.problem import Objective
from tests.oracle import compute_optimality, make_degenerate_design, make_random_objective
from tests.solver.reference import make_correlated_design


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array, sp.coo_matrix])
def test_every_option_meets_the_kkt_conditions(convert):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x, y = make_degenerate_design(rng)
        x *= rng.random(x.shape) < rng.choice([0.1, 1], size=x.shape[1])
        objective = make_random_objective(rng, x.shape[1])
        if objective.ddof:
            continue
        weights = rng.uniform(0.5, 4, len(y)) if seed % 2 else None
        path = lasso_path(
            convert(x),
            y,
            normalize=objective.normalize,
            sample_weight=weights,
            l1_ratio=objective.l1_ratio,
            penalty_factors=objective.factors,
            signs=objective.signs,
            fit_intercept=objective.intercept,
        )
        fits = list(zip(path.lambdas, path.intercepts, path.coefficients, strict=True))
        for fit in fits[::33]:
            assert compute_optimality(x, y, weights, objective, *fit)[0] <= 1e-7, seed


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_wide_sparse_path_equals_the_dense_one(fit_intercept):
    rng = np.random.default_rng(0)
    x = sp.random_array((80, 700), density=0.1, rng=rng).toarray()
    x[:, 0] = 1e3 + rng.normal(size=80)
    y = x[:, :5] @ [1, 4, -4, 3, 2] + rng.normal(size=80)
    options = {"sample_weight": rng.integers(3, size=80), "fit_intercept": fit_intercept}
    expected = lasso_path(x, y, [0.5, 0.1], **options)
    path = lasso_path(sp.csc_array(x), y, [0.5, 0.1], **options)
    assert np.count_nonzero(path.coefficients[-1]) > 5
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-8)
    np.testing.assert_allclose(path.predict(sp.csr_array(x)), expected.predict(x), atol=1e-6)


@pytest.mark.parametrize("column_count", [1_000, 20_000])
def test_sparse_input_is_neither_densified_nor_modified(column_count):
    rng = np.random.default_rng(0)
    x = sp.random_array((20_000, column_count), density=3e-4, format="csc", rng=rng)
    y = x[:, :10] @ np.arange(10.0) + 0.01 * rng.normal(size=20_000)
    original = x.copy()
    tracemalloc.start()
    path = lasso_path(x, y, [0.005], sample_weight=rng.uniform(1, 2, 20_000))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 100e6  # a dense X takes at least 160e6
    assert set(np.flatnonzero(path.coefficients[0])) == set(range(1, 10))
    assert (x != original).nnz == 0


def test_integer_weights_equal_repeated_rows_on_several_threads():
    x, y = make_correlated_design(0, row_count=4_000, column_count=100)
    counts = np.where(np.arange(4_000) < 2_100, 0, np.arange(4_000) % 3)
    expected = lasso_path(x.repeat(counts, axis=0), y.repeat(counts))
    path = lasso_path(x, y, sample_weight=counts)
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-8)


def test_infinite_penalty_factor_excludes_the_column():
    x, y = make_correlated_design(0, column_count=3)
    path = lasso_path(x, y, [0.01], penalty_factors=[np.inf, 1, 1])
    assert path.coefficients[0, 0] == 0
    fit = 0.01, path.intercepts[0], path.coefficients[0, 1:]
    assert compute_optimality(x[:, 1:], y, None, Objective(), *fit)[0] < 1e-9


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "area": pd.array([50, 80, 65, 120, 90], dtype="Int64"),
            "pool": [True, False, False, True, False],
            "view": pd.array([False, False, True, True, False], dtype="boolean"),
        }
    )


def test_frame_with_boolean_and_nullable_columns_is_fitted_and_predicted(frame):
    y = 10 + 2 * frame["area"] + 30 * frame["pool"] - 5 * frame["view"]
    path = lasso_path(frame, y, [0, 1e3])
    np.testing.assert_allclose(path.coefficients, [[0, 0, 0], [2, 30, -5]])
    np.testing.assert_allclose(path.predict(frame), np.column_stack([[y.mean()] * 5, y]))


def test_invalid_frame_column_is_named(frame):
    with pytest.raises(DataError, match="`town` of X must be numeric"):
        lasso_path(frame.assign(town="Ash"), np.arange(5))
    frame.loc[2, "view"] = pd.NA
    with pytest.raises(DataError, match="`view` of X has missing"):
        lasso_path(frame, np.arange(5))


def test_prediction_requires_the_columns_of_the_fit(frame):
    path = lasso_path(frame, np.arange(5))
    with pytest.raises(DataError, match="in the same order: area, pool, view"):
        path.predict(frame[["pool", "area", "view"]])
    with pytest.raises(DataError, match="3 columns, not 2"):
        path.predict(np.ones((4, 2)))


@pytest.mark.parametrize(
    ("options", "error_type"),
    [
        ({"sample_weight": [1, -1, 1]}, DataError),
        ({"sample_weight": [1, np.nan, 1]}, DataError),
        ({"sample_weight": [0, 0, 0]}, DataError),
        ({"sample_weight": [1, 1]}, DataError),
        ({"l1_ratio": 1.5}, OptionError),
        ({"l1_ratio": "lasso"}, OptionError),
        ({"penalty_factors": [-1, 1]}, OptionError),
        ({"penalty_factors": [np.nan, 1]}, OptionError),
        ({"penalty_factors": [1, 1, 1]}, DataError),
        ({"signs": [2, 0]}, OptionError),
    ],
)
def test_invalid_option_is_named(options, error_type):
    with pytest.raises(error_type, match=next(iter(options))):
        lasso_path(np.eye(3, 2), [1, 2, 3], **options)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_sparse_value_is_rejected(value):
    with pytest.raises(DataError, match="index 1"):
        lasso_path(sp.csr_array([[1, 0], [0, value], [2, 0]]), [1, 2, 3])
