"""The roles that names propose and values confirm."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.column_support import (
    compute_rmse,
    fit_robust,
    fit_textbook,
    get_diagnostic,
    get_roles,
    make_market,
    predict_prices,
)

EXCLUDED_COLUMNS = {
    "Parcel Number": (lambda s: s.area * 3, "id"),
    "Objekt-Nr.": (lambda s: 4001 + 3 * s.index, "id"),
    "Doc #": (lambda s: s.index * 3, "id"),
    "ledger": (lambda s: np.random.default_rng(0).integers(10**8, 10**9, 300), "id"),
    "Unnamed: 0": (lambda s: s.index * 200, "row_number"),
    "n": (lambda s: s.index[::-1] + 1, "row_number"),
    "FID": (lambda s: s.index % 100, "row_number"),
    "address": (lambda s: s.id + " Elm Street", "free_text"),
    "county": (lambda s: "King", "constant"),
    "blank": (lambda s: np.nan, "empty"),
    "€/m²": (lambda s: s.price / s.area, "other_price"),
    "Buyer Name": (lambda s: s.town + " Ltd", "party"),
    "SellerG": (lambda s: s.town + " Ltd", "party"),
    "OWNER1": (lambda s: s.town + " Ltd", "party"),
    "ownername": (lambda s: s.town + " Ltd", "party"),
}


@pytest.mark.parametrize("name", EXCLUDED_COLUMNS)
def test_non_feature_is_excluded_and_reported(sales, name):
    make_values, role = EXCLUDED_COLUMNS[name]
    model = fit_textbook(pd.DataFrame({name: make_values(sales)}, sales.index).join(sales))
    assert get_roles(model)[name] == role
    assert model.coefficients == approx(fit_textbook(sales).coefficients)
    assert name in get_diagnostic(model, "columns_excluded").columns


def test_value_inference_is_skipped_below_min_row_count(sales):
    few = sales[:8].assign(n=range(8), twice=sales.price * 2)
    assert fit_textbook(few).columns_left_out == {"id": "id"}


@pytest.mark.parametrize("decimal_count", [0, 3])
def test_unnamed_measurement_is_not_a_row_number(sales, decimal_count):
    sales["Unnamed: 12"] = np.random.default_rng(0).uniform(0, 9000, 300).round(decimal_count)
    assert get_roles(fit_textbook(sales))["Unnamed: 12"] == "numeric"


@pytest.mark.parametrize("name", ["zip_median_income", "district_population", "dist_to_ward"])
def test_measure_qualified_by_a_code_is_numeric(sales, name):
    sales[name] = 50_000 + 1_234 * (sales.index % 40)
    assert get_roles(fit_textbook(sales))[name] == "numeric"


@pytest.mark.parametrize("name", ["ZipCode", "PHY_ZIPCD", "district_id", "NBHD", "Township"])
def test_numeric_code_is_a_category_except_in_arithmetic(sales, name):
    sales[name] = 98_000 + sales.index % 2
    assert fit_textbook(sales, features=name).design.names == [f"{name}=98000", f"{name}=98001"]
    assert fit_textbook(sales, features=f"{name} + 0").design.names == [f"{name} + 0"]


@pytest.mark.parametrize("dtype", ["category", "str"])
def test_declared_type_makes_zip_codes_a_category(sales, dtype):
    sales["town"] = pd.Series(98_000 + sales.index % 3).astype(dtype)
    assert "town=98001" in fit_textbook(sales).coefficients


def test_sparse_category_is_not_free_text(sales):
    sales.loc[:5, "pool_quality"] = ["Ex", "Gd", "Fa", "Ex", "Gd", "TA"]
    assert get_roles(fit_textbook(sales))["pool_quality"] == "category"


def test_numbers_mixed_with_several_words_are_levels(sales):
    sales["floor"] = np.resize(["1", "2", "3", "4", "5", "ground", "attic", "garden"], 300)
    sales["beds"] = np.resize(["1", "2", "3", "4", "?"], 300)
    model = fit_textbook(sales)
    assert {"floor=attic", "floor=1", "beds", "missing(beds)"} <= model.coefficients.keys()


@pytest.mark.parametrize(
    ("name", "codes", "areas"),
    [
        ("zip", ["02120-1234", "2120", "98178"], ["02120", "98178"]),
        ("postcode", ["LS1 4AB", "LS14AD", "SW1A 1AA"], ["LS1", "SW1A"]),
        ("Subdivision", ["Ash Ph II", "Ash, Sec 01", "Elm #4"], ["Ash", "Elm"]),
    ],
)
def test_full_code_is_read_as_its_area(sales, name, codes, areas):
    model = fit_textbook(sales.assign(**{name: codes * 100}), features=name)
    assert model.design.names == [f"{name}={area}" for area in areas]


@pytest.mark.parametrize("template", ["{} A{}", "{}A{}", "{}-{}"])
def test_postal_code_that_seldom_repeats_is_read_as_its_leading_number(sales, template):
    prefixes = sales.pop("town").map({"Ash": 1051, "Birch": 1052, "Cedar": 1097})
    expected = fit_textbook(sales.assign(postcode=prefixes))
    sales["postcode"] = list(map(template.format, prefixes, 100 + sales.index, strict=True))
    fit_textbook(sales).save("model.json")
    model = lasso_cli.load("model.json")
    assert model.coefficients == approx(expected.coefficients)
    unseen = sales.assign(postcode=prefixes.map(lambda prefix: template.format(prefix, 999)))
    assert predict_prices(model, unseen) == approx(predict_prices(model, sales))


@pytest.mark.parametrize(
    "axes", [("Y", "X"), ("y_coord", "x_coord"), ("POINT_Y", "POINT_X"), ("Lat84", "Lon84")]
)
def test_coordinates_are_found_by_name(sales, axes):
    sales[list(axes)] = np.random.default_rng(0).uniform(4e5, 5e5, (300, 2))
    roles = get_roles(fit_textbook(sales))
    assert [roles[name] for name in axes] == ["latitude", "longitude"]


@pytest.mark.parametrize("values", [[0, 1], [6, 12, 18, 24, 36], [0.5, 1, 1.5, 2, 3]])
def test_long_let_is_not_the_longitude(values):
    sales = make_market().assign(long_let=np.resize(values, 400))
    roles = get_roles(fit_textbook(sales))
    assert (roles["longitude"], roles["long_let"]) == ("longitude", "numeric")


def test_degrees_are_not_paired_with_a_projected_coordinate():
    sales = make_market()
    sales = sales.assign(X=sales.longitude * -7e4 + sales.index, Y=(sales.latitude * 1e3).round())
    roles = get_roles(fit_textbook(sales))
    assert (roles["latitude"], roles["longitude"]) == ("latitude", "longitude")


def test_distance_in_feet_is_fitted_as_under_any_name():
    sales = make_market(300)
    distance = np.random.default_rng(1).uniform(100, 5_000, 300).round()
    sales["price"] *= np.exp(-distance / 5_000)
    errors = []
    for name in "feet_to_water", "x1":
        named = sales.assign(**{name: distance})
        errors.append(compute_rmse(lasso_cli.fit(named, expand=True, lambda_=1e-3), named))
    assert errors[0] == approx(errors[1], rel=0.05)
    assert errors[0] < 0.07


def test_renaming_columns_keeps_the_prices():
    sales = make_market()
    renamed = sales.rename(columns={"living_area": "c1", "year_built": "c2", "town": "c3"})
    expected = predict_prices(fit_robust(sales), sales)
    assert predict_prices(fit_robust(renamed), renamed) == approx(expected, rel=1e-3)


@pytest.mark.parametrize("code", [-9999, -99, 999])
def test_sentinel_is_a_missing_cell(sales, code):
    rooms = sales.rooms.where(sales.index % 20 > 0)
    model = fit_textbook(sales.assign(rooms=rooms.fillna(code)))
    assert model.coefficients == approx(fit_textbook(sales.assign(rooms=rooms)).coefficients)
    assert f"{code} in rooms" in get_diagnostic(model, "missing_codes").message


def test_nines_near_the_other_values_are_numbers(sales):
    sales.loc[0, "area"] = 9999
    assert "missing(area)" not in fit_textbook(sales).coefficients


@pytest.mark.parametrize(
    "names", [["latitude", "longitude"], ["living_area"], ["year_built"]], ids="+".join
)
def test_impossible_zero_is_a_missing_cell(names):
    zeros, blanks = make_market(), make_market().astype(dict.fromkeys(names, float))
    zeros.loc[::20, names], blanks.loc[::20, names] = 0, np.nan
    assert fit_robust(zeros).coefficients == approx(fit_robust(blanks).coefficients)
    model = fit_robust(make_market())  # its training rows have no zero
    assert model.predict(zeros).equals(model.predict(blanks))


def test_area_that_starts_at_zero_keeps_it():
    area = np.arange(100) // 2
    line = pd.DataFrame({"living_area": area, "y": 3 * area + 7})
    model = lasso_cli.fit(line, target="y", features="living_area", lambda_=0)
    assert model.coefficients == approx({"living_area": 3})


def test_blank_is_no_in_a_column_that_only_says_yes(sales):
    has_pool = sales.index % 3 == 0
    sales["price"] += 40_000 * has_pool
    model = fit_textbook(sales.assign(pool=np.where(has_pool, "yes", None)))
    assert model.coefficients == approx(fit_textbook(sales.assign(pool=has_pool)).coefficients)
