"""--expand and location(), on a simulated market whose noise is known."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError
from tests.column_support import compute_log_errors, compute_rmse, fit_robust, predict_prices
from tests.support import make_sales

NOISE = 0.05


def make_town(row_count=1_000, seed=0):
    """A peak on the map, a curve in age, and a lot area that counts for houses only."""
    rng = np.random.default_rng(seed)
    north, east = rng.uniform(-1, 1, (2, row_count))
    area, lot = rng.lognormal(7, 0.3, row_count), rng.lognormal(8, 0.5, row_count)
    age, kind = rng.integers(0, 100, row_count), rng.choice(["house", "flat"], row_count)
    value = 0.7 * np.log(area) + 0.3 * (kind == "house") * (np.log(lot) - 8) + abs(age - 50) / 150
    value += 0.6 * np.exp(-((north - 0.3) ** 2 + east**2) / 0.2)
    return pd.DataFrame(
        {
            "price": np.exp(8 + value + rng.normal(0, NOISE, row_count)).round(),
            "living_area": area.round(),
            "lot_area": lot.round(),
            "age": age,
            "kind": kind,
            "lat": 47 + north / 10,
            "long": -122 + east / 7,
        }
    )


def fit_expanded(sales, **options):
    return lasso_cli.fit(sales, expand=True, lambda_=1e-3, **options)


@pytest.fixture(scope="module")
def model():
    return fit_expanded(make_town())


def test_curves_products_and_map_are_recovered(model):
    test_sales = make_town(seed=1)
    assert compute_rmse(model, test_sales) < 1.3 * NOISE
    assert compute_rmse(fit_robust(make_town()), test_sales) > 2.6 * NOISE


def test_row_order_does_not_change_the_model(model):
    shuffled = fit_expanded(make_town().sample(frac=1, random_state=0))
    assert shuffled.coefficients == approx(model.coefficients, rel=1e-4, abs=1e-7)


def test_column_order_does_not_change_the_prices(model):
    mirrored, houses = fit_expanded(make_town().iloc[:, ::-1]), make_town(seed=1)
    assert predict_prices(mirrored, houses) == approx(predict_prices(model, houses), rel=1e-4)


def test_saved_model_gives_the_same_table(model):
    model.save("model.json")
    houses = make_town(50, seed=1)
    assert lasso_cli.load("model.json").predict(houses).equals(model.predict(houses))


def test_price_is_bounded_far_outside_the_training_range(model):
    houses = make_town(4).assign(living_area=[1e9, -5, 1e9, 0], lot_area=[0, 1e9, 1e9, 0], lat=80)
    predictions, prices = predict_prices(model, houses), make_town()["price"]
    assert prices.min() / 3 < predictions.min() < predictions.max() < prices.max() * 3


def test_training_rows_without_coordinates_do_not_distort_the_map():
    sales = make_town()
    sales.loc[::20, ["lat", "long"]] = 0
    assert compute_rmse(fit_expanded(sales), make_town(seed=1)) < 1.5 * NOISE


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_house_without_coordinates_gets_the_average_location(model, blank):
    houses = make_town(seed=1).assign(lat=blank, long=blank)
    assert abs(compute_log_errors(model, houses).mean()) < 0.05


def test_house_without_coordinates_is_located_by_its_postal_code():
    rng = np.random.default_rng(0)
    north, east = rng.uniform(0, 1, (2, 1_000))
    sales = pd.DataFrame({"lat": 40 + north, "long": 10 + east})
    sales["zip"] = (90_000 + 10 * (north // 0.25) + east // 0.25).astype(int)
    sales["price"] = 2e5 * rng.lognormal(north, 0.02)
    errors = compute_log_errors(fit_expanded(sales), sales.assign(lat=None, long=None))
    assert pd.Series(errors).groupby(sales.zip).mean().abs().max() < 0.04


def test_location_fits_as_well_in_metres_as_in_degrees():
    sales = make_town(400)
    sales = sales.assign(y=sales.lat * 111e3, x=(sales.long + 130) * 76e3)
    errors = []
    for axes in "lat, long", "y, x":
        features = f"log(living_area), spline(age), cat(kind)*log(lot_area), kind, location({axes})"
        fitted = lasso_cli.fit(sales, features=features, log_target=True, lambda_=1e-4)
        errors.append(compute_rmse(fitted, sales))
    assert errors[0] == approx(errors[1], rel=0.1)
    assert max(errors) < 1.2 * NOISE


@pytest.mark.parametrize("sales", [make_town(20), make_town(100).assign(lat=47.0, long=-122.0)])
def test_location_without_enough_points_is_an_error(sales):
    with pytest.raises(DataError, match="rows with coordinates"):
        lasso_cli.fit(sales, features="living_area, location(lat, long)")


@pytest.mark.parametrize("row_count", [8, 30])
def test_expansion_of_a_tiny_file_is_no_worse_than_a_constant(row_count):
    test_sales = make_sales()
    fitted = lasso_cli.fit(make_sales(row_count, seed=1), expand=True, cv=4)
    assert compute_rmse(fitted, test_sales) < np.log(test_sales.price).std()


def test_sign_constraint_holds_for_curves_and_products():
    sales = make_sales(600)
    sales["price"] *= 1 + 0.3 * np.sin(sales.area / 300) * np.cos(sales.rooms)
    areas, rooms = np.meshgrid(np.linspace(600, 4000, 100), range(1, 7))
    houses = sales.iloc[[0] * 600].assign(area=areas.ravel(), rooms=rooms.ravel())
    free = predict_prices(fit_expanded(sales), houses).reshape(6, 100)
    signed = predict_prices(fit_expanded(sales, positive="area", negative="rooms"), houses)
    area_steps, room_steps = (np.diff(signed.reshape(6, 100), axis=axis) for axis in (1, 0))
    assert np.diff(free).min() < -100
    assert area_steps.max() > 100
    assert area_steps.min() > -1e-6
    assert room_steps.max() < 1e-6


def test_penalty_factor_covers_the_features_built_from_a_column(sales):
    assert "rooms" in fit_expanded(sales).importance
    assert "rooms" not in fit_expanded(sales, penalty_factor="rooms=1e6").importance


def test_peak_of_the_market_within_a_year_is_followed():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 1_800, 2_000)
    level = 0.15 * np.exp(-np.abs(days - 760) / 120)
    dates = np.datetime64("2020-01-01") + days.astype("timedelta64[D]")
    sales = pd.DataFrame({"date": dates, "price": 3e5 * rng.lognormal(level, 0.05)})
    errors = compute_log_errors(lasso_cli.fit(sales, expand=True, cv=3), sales)
    assert abs(np.median(errors[np.abs(days - 760) < 45])) < 0.02


def test_mistyped_areas_do_not_reverse_the_end_of_the_curve():
    rng = np.random.default_rng(0)
    area = rng.lognormal(7.5, 0.3, 3_000)
    price = 2e3 * area**0.7 * rng.lognormal(0, 0.1, 3_000)
    area[:4] *= 10
    fitted = fit_expanded(pd.DataFrame({"sqft": area, "price": price}))
    predictions = predict_prices(fitted, pd.DataFrame({"sqft": [3_500, 4_500, 5_500, 6_500]}))
    assert (np.diff(predictions) >= 0).all()
