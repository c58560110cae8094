"""The scikit-learn estimators, against scikit-learn's own checks and solvers."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import lasso_cli
from lasso_cli.estimators import Lasso, LassoCV, PriceRegressor

PRECISE = {"tol": 1e-12, "max_iter": 100_000}


def make_regression(row_count=80, column_count=10):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, (row_count, column_count)) * (rng.random((row_count, column_count)) < 0.4)
    y = x[:, :3] @ [3, -2, 1] + rng.normal(size=row_count) + 5
    return x, y, rng.uniform(0.2, 3, row_count)


def assert_same_fit(actual, expected):
    assert vars(expected).keys() == vars(actual).keys()
    for name in "coef_", "intercept_", "dual_gap_":
        assert np.shape(getattr(actual, name)) == np.shape(getattr(expected, name)), name
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name), atol=1e-8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [Lasso(), LassoCV()], ids=repr)
def test_estimator_passes_check_estimator(estimator):
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"positive": True}], ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
class TestAgainstScikitLearn:
    @pytest.mark.parametrize("column_count", [10, 600])
    def test_lasso_matches(self, convert, is_weighted, options, column_count):
        x, y, weights = make_regression(column_count=column_count)
        arguments = convert(x), y, weights if is_weighted else None
        expected = linear_model.Lasso(0.2, **options, **PRECISE).fit(*arguments)
        actual = Lasso(0.2, **options).fit(*arguments)
        assert_same_fit(actual, expected)
        np.testing.assert_allclose(actual.predict(convert(x)), expected.predict(x), atol=1e-7)

    @pytest.mark.parametrize(
        "cv", [None, ShuffleSplit(3, random_state=0)], ids=["folds", "shuffle"]
    )
    def test_lasso_cv_matches(self, convert, is_weighted, options, cv):
        x, y, weights = make_regression()
        arguments = convert(x), y, weights if is_weighted else None
        expected = linear_model.LassoCV(alphas=20, cv=cv, **options, **PRECISE).fit(*arguments)
        actual = LassoCV(alphas=20, cv=cv, **options).fit(*arguments)
        np.testing.assert_allclose(actual.alphas_, expected.alphas_, rtol=1e-12)
        np.testing.assert_allclose(actual.mse_path_, expected.mse_path_, rtol=1e-8)
        assert actual.alpha_ == pytest.approx(expected.alpha_, rel=1e-12)
        assert_same_fit(actual, expected)


@pytest.mark.parametrize("target_count", [1, 2])
def test_lasso_matches_on_a_matrix_of_targets(target_count):
    x, y, _ = make_regression()
    targets = np.column_stack([y, x[:, 4] - y])[:, :target_count]
    assert_same_fit(Lasso(0.1).fit(x, targets), linear_model.Lasso(0.1, **PRECISE).fit(x, targets))


@pytest.mark.parametrize("convert", [np.asarray, sp.csr_array])
def test_lasso_cv_matches_on_wide_input_with_given_alphas_and_groups(convert):
    x, y, _ = make_regression(column_count=600)
    options = {"alphas": [0.3, 1, 0.5], "cv": GroupKFold(3)}
    groups = np.arange(80) % 7
    with sklearn.config_context(enable_metadata_routing=True):
        expected = linear_model.LassoCV(**options, **PRECISE).fit(x, y, groups=groups)
        actual = LassoCV(**options).fit(convert(x), y, groups=groups)
    np.testing.assert_allclose(actual.mse_path_, expected.mse_path_, rtol=1e-8)
    assert_same_fit(actual, expected)


def test_grid_search_over_a_pipeline_matches():
    x, y, _ = make_regression()
    scores = []
    for estimator in Lasso(), linear_model.Lasso(**PRECISE):
        pipeline = make_pipeline(StandardScaler(), estimator)
        search = GridSearchCV(pipeline, {"lasso__alpha": [0.01, 1]}, cv=3).fit(x, y)
        scores.append(search.cv_results_["mean_test_score"])
    np.testing.assert_allclose(*scores, rtol=1e-8)


def test_price_regressor_equals_fit(sales):
    sales["weight"] = 1 + sales.index % 3
    model = lasso_cli.fit(sales, features="area,town", lambda_=100, row_weights="weight")
    x = sales[["area", "town"]]
    regressor = PriceRegressor(features="area,town", lambda_=100)
    regressor.fit(x, sales["price"].to_numpy(), sales["weight"])
    np.testing.assert_allclose(regressor.predict(x), model.predict(sales)["prediction"])
    assert regressor.feature_names_in_.tolist() == list(x.columns) == ["area", "town"]


def test_price_regressor_works_in_model_selection(sales):
    x, y = sales.drop(columns="price"), sales["price"].rename("amount")
    search = GridSearchCV(PriceRegressor(features="area,town"), {"lambda_": [1, 1e9]}, cv=2)
    assert search.fit(x, y).best_params_ == {"lambda_": 1}
    assert cross_val_score(make_pipeline(PriceRegressor()), x, y, cv=2).min() > 0.7
    assert repr(clone(search.best_estimator_)) == "PriceRegressor(features='area,town', lambda_=1)"


def test_price_regressor_rejects_invalid_input(sales):
    with pytest.raises(NotFittedError):
        PriceRegressor(lambda_=1).predict(sales)
    with pytest.raises(TypeError, match="pandas DataFrame"):
        PriceRegressor().fit(np.ones((300, 2)), sales["price"])
    with pytest.raises(ValueError, match="column `price` that differs from y"):
        PriceRegressor().fit(sales, np.arange(300))


def test_import_and_dense_path_load_neither_scikit_learn_nor_scipy():
    script = (
        "import sys, lasso_cli; lasso_cli.lasso_path([[1], [2]], [1, 2]).predict([[3]]);"
        "print(sorted({'scipy', 'sklearn', 'pandas'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
