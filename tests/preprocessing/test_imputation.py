"""Missing cells: the imputer, the indicators and --missing."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError
from tests.column_support import (
    compute_log_errors,
    fit_robust,
    fit_textbook,
    predict_prices,
)


def make_flats_and_houses(row_count=1_000):
    rng = np.random.default_rng(0)
    is_flat = rng.random(row_count) < 0.4
    beds = rng.integers(1, 5, row_count) + ~is_flat
    area = (40 + 25 * beds - 25 * is_flat) * rng.lognormal(0, 0.05, row_count)
    price = 3e3 * area * rng.lognormal(0, 0.03, row_count)
    kind = np.where(is_flat, "flat", "house")
    return pd.DataFrame({"kind": kind, "beds": beds, "m2": area, "price": price})


def compute_imputation_errors(model, sales, *names):
    """The change of each log prediction when those columns are blank."""
    blanks = sales.assign(**dict.fromkeys(names))
    return np.log(model.predict(blanks).prediction / model.predict(sales).prediction)


def test_unpredictable_number_gets_the_median_and_an_indicator(sales):
    area = sales.area.mask(sales.index.isin([4, 9]))
    expected = fit_textbook(sales.assign(area=area.fillna(area.median()), gap=area.isna() * 1))
    model = fit_textbook(sales.assign(area=area.astype(object).mask(sales.index == 4, "?")))
    assert list(model.coefficients.values()) == approx(list(expected.coefficients.values()))


@pytest.mark.parametrize("name", ["garage_area", "bsmt_sf", "pool"])
def test_missing_option_drops_or_refuses_blanks_in_any_column(sales, name):
    values = pd.Series("yes" if name == "pool" else 200 + sales.index % 70, sales.index)
    sales[name] = values.where(sales.index % 5 != 4)
    sales.to_csv("blanks.csv", index=False)
    model = fit_textbook("blanks.csv", missing="drop")
    assert model.rows.left_out == {f"with no {name}": 60}
    assert model.coefficients == approx(
        fit_textbook(sales.dropna()).coefficients | {name: model.coefficients[name]}
    )
    with pytest.raises(DataError, match=f"line 6: `{name}` is missing"):
        fit_textbook("blanks.csv", missing="error")


def test_dropped_row_is_counted_under_its_first_blank_column(sales):
    sales = sales.assign(
        area=sales.area.mask(sales.index < 2), town=sales.town.mask(sales.index < 7)
    )
    left_out = fit_textbook(sales, missing="drop").rows.left_out
    assert left_out == {"with no area": 2, "with no town": 5}


@pytest.mark.parametrize("expand", [False, True])
def test_blank_area_is_imputed_from_a_number_and_a_category(expand):
    sales = make_flats_and_houses()
    errors = compute_imputation_errors(fit_robust(sales, expand=expand), sales, "m2")
    assert errors.groupby([sales.kind, sales.beds]).median().abs().max() < 0.05


def test_predictor_that_is_blank_on_the_same_rows_is_not_used():
    sales = make_flats_and_houses()
    sales["rooms"] = sales.m2 // 10
    blanks = sales.copy()
    blanks.loc[:99, ["m2", "rooms"]] = None
    assert compute_imputation_errors(fit_robust(blanks), sales, "m2", "rooms").std() < 0.1


def test_other_predictors_serve_when_the_best_is_blank_too():
    rng = np.random.default_rng(0)
    grade = rng.integers(1, 8, 1_000)
    area = 40 * 1.3**grade * rng.lognormal(0, 0.2, 1_000)
    above = area * rng.uniform(0.8, 1, 1_000)
    price = 3e3 * area * rng.lognormal(0, 0.02, 1_000)
    sales = pd.DataFrame({"grade": grade, "sqm": area, "sqm_above": above, "price": price})
    model = fit_robust(sales)
    assert compute_log_errors(model, sales.assign(sqm=None)).std() < 0.1
    assert compute_log_errors(model, sales.assign(sqm=None, sqm_above=None)).std() < 0.25


def test_blanks_do_not_flatten_a_slope():
    rng = np.random.default_rng(0)
    district = rng.integers(5, size=2_000)
    built = 1930.0 + 20 * district + rng.integers(-10, 10, 2_000)
    price = 1e3 * (built - 1800) + rng.normal(0, 2e3, 2_000)
    sales = pd.DataFrame({"district": district, "year_built": built, "price": price})
    sales.loc[:399, "year_built"] = np.nan
    assert fit_textbook(sales).coefficients["year_built"] == approx(1e3, rel=0.05)


def test_absent_predictor_does_not_bias_the_imputed_value():
    rng = np.random.default_rng(0)
    pool = rng.choice(["None", "Lap", "Plunge"], 600, p=[0.2, 0.4, 0.4])
    area = np.where(pool == "None", 60, 150) * rng.lognormal(0, 0.1, 600)
    sales = pd.DataFrame({"extra": pool, "sqm": area, "price": 3e3 * area})
    sales.loc[0, "sqm"] = None
    model = lasso_cli.fit(sales, features="sqm, extra", penalty_factor="extra=1e9", lambda_=10)
    blank, average = predict_prices(model, pd.DataFrame({"sqm": [None, area.mean()], "id": [1, 2]}))
    assert blank - model.coefficients["missing(sqm)"] == approx(average, rel=0.01)


@pytest.mark.parametrize("has_land_level", [True, False])
@pytest.mark.parametrize("expand", [True, False])
def test_one_blank_cell_does_not_price_a_house_as_land(sales, has_land_level, expand):
    is_land = sales.index % 7 == 0
    sales = sales.assign(grade=np.resize(["A", "B"], 300), price=sales.price / (1 + 5 * is_land))
    for name in "area", "rooms", "grade":
        sales[name] = sales[name].mask(is_land)
    if has_land_level:
        sales["use"] = np.where(is_land, "Vacant", "Improved")
    model, houses = fit_robust(sales, expand=expand), sales[~is_land]
    house_price = np.median(predict_prices(model, houses))
    assert np.median(predict_prices(model, sales[is_land])) < house_price / 4
    for name in "area", "rooms", "grade":
        assert np.median(predict_prices(model, houses.assign(**{name: None}))) > 0.85 * house_price


@pytest.mark.parametrize("blank_share", [0.05, 0.5])
def test_flats_without_land_and_houses_with_blank_land_are_unbiased(blank_share):
    rng = np.random.default_rng(0)
    is_flat, land = rng.random(1_000) < 0.1, rng.uniform(200, 900, 1_000)
    sales = pd.DataFrame({"kind": np.where(is_flat, "flat", "house")})
    sales["price"] = np.where(is_flat, 2e5, 3e5 + 200 * land) * rng.lognormal(0, 0.03, 1_000)
    sales["land"] = np.where(is_flat | (rng.random(1_000) < blank_share), np.nan, land)
    errors = pd.Series(compute_log_errors(fit_robust(sales), sales))
    assert errors.groupby([is_flat, sales.land.isna()]).median().abs().max() < 0.03


def test_single_word_among_numbers_is_a_missing_cell(sales):
    area = sales.area.where(sales.index < 40)
    worded = sales.assign(area=area.astype(object).fillna("BAD"))
    model = fit_textbook(worded)
    assert model.coefficients == fit_textbook(sales.assign(area=area)).coefficients
    assert predict_prices(model, worded[40:]) == approx(
        predict_prices(model, sales[40:].assign(area=None))
    )


def test_as_of_changes_no_imputed_value(sales):
    sales["area"] = (sales.area + 3 * sales.date.rank() * 10).mask(sales.index < 30)
    model = fit_textbook(sales)
    early, late = (predict_prices(model, sales, as_of=day) for day in ("2020-03-01", "2021-03-01"))
    assert late - early == approx(model.coefficients["date"] * 365 / 365.2425)
