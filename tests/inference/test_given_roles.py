"""--role, from flags, YAML and Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError, OptionError
from tests.column_support import fit_robust, fit_textbook, get_roles, make_market, predict_prices
from tests.support import lasso, lasso_json

ROLES = {"rooms": "category", "id": "numeric", "town": "ignore"}


def assert_roles_are_stored(document):
    assert {name: document["columns"][name]["role"] for name in ROLES} == ROLES
    levels = [f"rooms={count}" for count in range(1, 7)]
    assert list(document["coefficients"]) == ["id", "date", "area", *levels]


def test_roles_from_flags(sales):
    flags = ["--role", "rooms=category", "--role", "ID=numeric,town=ignore"]
    assert_roles_are_stored(lasso_json("fit", "sales.csv", "--lambda", 100, *flags))


@pytest.mark.parametrize(
    "text",
    ["{rooms: category, id: numeric, town: ignore}", "[rooms=category, id=numeric, town=ignore]"],
)
def test_roles_from_yaml(sales, text):
    Path("job.yaml").write_text(f"data: sales.csv\nlambda: 100\nrole: {text}\n")
    assert_roles_are_stored(lasso_json("fit", "--config", "job.yaml"))


@pytest.mark.parametrize("role", [ROLES, ["rooms=category", "id=numeric", "town=ignore"]])
def test_roles_from_python(sales, role):
    fit_textbook(sales, role=role).save("model.json")
    assert_roles_are_stored(lasso_json("show", "model.json"))


def test_given_roles_replace_names():
    sales = make_market(200)
    names = {"latitude": "u", "longitude": "v", "year_built": "w", "date": "t"}
    renamed = sales.rename(columns=names).assign(other=sales.date.min())
    roles = {"u": "latitude", "v": "longitude", "w": "year_built", "t": "sale_date"}
    model = lasso_cli.fit(renamed, expand=True, lambda_=1e-3, role=roles)
    assert model.design.map
    assert get_roles(model).items() >= roles.items()
    assert model.calendar.units == {"t": "date"}


@pytest.mark.parametrize("role", ["latitude", "year_built", "sale_date"])
def test_given_role_is_taken_from_the_column_that_inference_chose(role):
    sales, other = make_market(), make_market(seed=1)
    sales["c1"] = other["date" if role == "sale_date" else role]
    roles = get_roles(fit_textbook(sales, role={"c1": role}))
    assert [name for name in roles if roles[name] == role] == ["c1"]


def test_given_year_and_month_are_set_by_as_of():
    sales = make_market()
    dates = pd.to_datetime(sales.pop("date")).dt
    sales = sales.assign(a=dates.year, b=dates.month)
    model = fit_robust(sales, role="a=sale_year, b=sale_month")
    expected = predict_prices(model, sales.assign(a=2021, b=3))
    assert predict_prices(model, sales, as_of="2021-03-15") == approx(expected)


@pytest.mark.parametrize("name", ["zipcode", "list_price", "owner_age", "twice"])
def test_numeric_role_overrides_inference(sales, name):
    sales[name] = 2 * sales.price if name == "twice" else 98_000 + sales.index % 7
    assert name not in fit_textbook(sales).coefficients
    assert name in fit_textbook(sales, role={name: "numeric"}).coefficients


def test_id_role_labels_the_predictions(sales):
    sales["key"] = [f"{index:04}" for index in sales.index]
    model = fit_textbook(sales.drop(columns="id"), role="key=id")
    assert model.predict(sales)["key"].tolist() == sales.key.tolist()


def test_older_column_options_override_inference(sales):
    model = fit_textbook(sales, add_features="id", exclude="town,date", categorical="rooms")
    assert set(model.coefficients) == {"area", "id", *(f"rooms={i}" for i in range(1, 7))}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"role": "rooms"}, OptionError, "COL=ROLE"),
        ({"role": "rooms=number"}, OptionError, "numeric"),
        ({"role": "room=category"}, DataError, "Did you mean `rooms`"),
        ({"role": "price=ignore"}, OptionError, "is the target"),
        ({"role": "rooms=id, Rooms=ignore"}, OptionError, "one column twice"),
        ({"role": "rooms=latitude, area=latitude"}, OptionError, "to 2 columns"),
        ({"role": "rooms=numeric", "categorical": "rooms"}, OptionError, "two roles"),
        ({"role": "rooms=numeric", "exclude": "rooms"}, OptionError, "in --exclude"),
        ({"role": "rooms=category", "features": "area"}, OptionError, "has no effect"),
        ({"role": "town=numeric"}, DataError, "`town` holds text"),
        ({"role": "town=sale_date"}, DataError, "like 2015-05-31"),
        ({"role": "town=sale_month"}, DataError, "`town` holds no months"),
        ({"role": "area=sale_month"}, DataError, "`area` holds no months"),
        ({"role": "rooms=sale_year"}, DataError, "`rooms` holds no years"),
        ({"role": "date=latitude"}, DataError, "`date` holds dates"),
        ({"role": "blank=numeric"}, DataError, "`blank` .* on every row"),
        ({"role": "blank=category"}, DataError, "`blank` .* on every row"),
        ({"role": "blank=sale_date"}, DataError, "`blank` .* on every row"),
    ],
)
def test_invalid_role_is_an_error(sales, options, error, message):
    with pytest.raises(error, match=message):
        fit_textbook(sales.assign(blank=np.nan), **options)


def test_invalid_role_flag_is_a_usage_error(sales):
    assert "--role" in lasso("fit", "sales.csv", "--role", "rooms=number", code=2).stderr
