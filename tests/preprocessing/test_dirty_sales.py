"""Faults of real sales files, which the default fit must withstand."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.column_support import compute_rmse, make_market, predict_prices

HOUSES = make_market(seed=1)


@pytest.fixture(scope="module")
def clean_prices():
    return predict_prices(lasso_cli.fit(make_market()), HOUSES)


def fit_with_residuals(sales, **options):
    model = lasso_cli.fit(sales, residuals="residuals.csv", **options)
    return model, pd.read_csv("residuals.csv")


def make_token_sales():
    return make_market(6, seed=2).assign(price=10)


def make_total_row():
    sums = make_market()[["price", "living_area"]].sum()
    return sums.to_frame().T


def make_multi_parcel_sale():
    parcels = make_market(8, seed=2)
    return parcels.assign(price=parcels.price.sum(), date="2020-06-01")


def make_land_sales():
    lots = make_market(12, seed=2)
    return lots.assign(price=(lots.price / 5).round(-2), year_built=2022)


@pytest.mark.parametrize(
    "make_rows", [make_token_sales, make_total_row, make_multi_parcel_sale, make_land_sales]
)
def test_invalid_sales_have_no_influence_and_are_listed(make_rows, clean_prices):
    rows = make_rows()
    model, residuals = fit_with_residuals(pd.concat([make_market(), rows], ignore_index=True))
    log_changes = np.log(predict_prices(model, HOUSES) / clean_prices)
    assert np.sqrt(np.mean(log_changes**2)) < 0.01
    assert residuals.outlier.notna().tolist() == [False] * 400 + [True] * len(rows)
    assert (residuals.weight[400:] == 0).all()


def test_token_sales_do_not_raise_the_error_of_an_expanded_model():
    sales = pd.concat([make_market(), make_token_sales()])
    assert compute_rmse(lasso_cli.fit(sales, expand=True, cv=3), HOUSES) < 0.065


def test_copies_of_a_sale_share_a_fold_under_a_new_id_or_date():
    sales = make_market(200).assign(id=np.arange(200) + 7_000)
    copies = sales.assign(id=sales.id + 200, date=sales.date.to_numpy()[::-1])
    _, residuals = fit_with_residuals(pd.concat([sales, copies]))
    assert residuals.fold.nunique() > 1
    assert residuals.fold[:200].tolist() == residuals.fold[200:].tolist()


def test_row_order_does_not_change_the_cross_validated_model(clean_prices):
    model = lasso_cli.fit(make_market().sample(frac=1, random_state=0))
    assert predict_prices(model, HOUSES) == approx(clean_prices, rel=1e-6)


def test_default_prices_are_positive_where_a_linear_fit_is_negative():
    sales = make_market()
    sales["price"] = (sales.price / 1e3) ** 3 / 1e3
    assert predict_prices(lasso_cli.fit(sales, robust=False), HOUSES).min() < 0
    assert predict_prices(lasso_cli.fit(sales), HOUSES).min() > 0


def test_ridge_grid_reaches_the_least_squares_coefficients():
    rng = np.random.default_rng(0)
    x1 = rng.normal(size=200)
    x2 = x1 + rng.normal(0, 0.1, 200)
    frame = pd.DataFrame({"x1": x1, "x2": x2, "y": 4 * x1 - 3 * x2 + rng.normal(0, 0.02, 200)})
    model = lasso_cli.path(frame, target="y", l1_ratio=0, cv=10)
    assert model.coefficients == approx({"x1": 4, "x2": -3}, rel=0.03)


def test_aic_is_sparse_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 100))).add_prefix("x")
    frame["y"] = 3 * frame.x0 - 2 * frame.x1 + 2 * frame.x2 + rng.normal(0, 0.5, 40)
    model = lasso_cli.fit(frame, target="y", select="aic")
    assert all(model.coefficients[name] for name in ("x0", "x1", "x2"))
    assert model.chosen.nonzero_count <= 20
