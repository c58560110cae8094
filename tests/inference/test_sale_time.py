"""Which columns tell the time of sale, and so are set by --as-of."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.column_support import (
    fit_robust,
    fit_textbook,
    get_diagnostic,
    get_roles,
    make_market,
    predict_prices,
)


def split_sale_date(sales, year_name, month_name):
    dates = pd.to_datetime(sales["date"]).dt
    return sales.drop(columns="date").assign(**{year_name: dates.year, month_name: dates.month})


def test_as_of_keeps_a_year_that_disagrees_with_the_sale_date():
    sales = make_market().rename(columns={"year_built": "year"})
    model = fit_robust(sales)
    expected = predict_prices(model, sales.assign(date="2021-01-15"))
    assert predict_prices(model, sales, as_of="2021-01-15") == approx(expected)


def test_as_of_sets_a_year_of_any_name_that_agrees_with_the_sale_date():
    sales = make_market()
    model = fit_robust(sales.assign(c1=sales.date.str[:4].astype(int)))
    assert model.calendar.units == {"date": "date", "c1": "year"}


@pytest.mark.parametrize(
    "names", [("Yr Sold", "Mo Sold"), ("SALE_YR1", "SALE_MO1"), ("year", "month")]
)
def test_year_and_month_are_one_trend(names):
    sales = split_sale_date(make_market(), *names)
    model = fit_robust(sales)
    assert model.calendar.units == dict(zip(names, ["year", "month"], strict=True))
    early, late = (predict_prices(model, sales, as_of=day) for day in ("2020-10-15", "2021-04-15"))
    assert np.log(late / early) == approx(182 / 7_000, rel=0.25)


def test_bare_year_beside_a_sale_year_is_numeric():
    sales = split_sale_date(make_market(), "sale_year", "sale_month")
    sales["year"] = 2000 + sales.pop("year_built") % 20
    roles = get_roles(fit_textbook(sales))
    assert (roles["sale_year"], roles["year"]) == ("sale_year", "numeric")


def test_bare_year_that_mirrors_an_age_is_numeric():
    sales = make_market()
    sale_year, built = sales.pop("date").str[:4].astype(int), 2000 + sales.pop("year_built") % 20
    sales["age"] = sale_year - built
    assert get_roles(fit_textbook(sales.assign(year=built)))["year"] == "numeric"
    assert get_roles(fit_textbook(sales.assign(year=sale_year)))["year"] == "sale_year"


@pytest.mark.parametrize("name", ["living_area", "Built-up Area", "sold_area"])
def test_area_in_the_range_of_years_is_numeric(name):
    sales = make_market().drop(columns="year_built")
    sales[name] = sales.pop("living_area").clip(1_100, 2_200)
    model = fit_robust(sales)
    assert get_roles(model)[name] == "numeric"
    assert model.calendar.columns == {"date"}


def test_sale_date_is_chosen_among_other_dates(sales):
    dates = pd.to_datetime(sales.pop("date"))
    sales["listed"] = dates - pd.to_timedelta(sales.index % 30, "D")
    sales["prior_sale_date"] = dates - pd.to_timedelta(400 + sales.index % 11 * 300, "D")
    model = fit_textbook(sales.assign(sale_date=dates))
    assert model.calendar.units == {"sale_date": "date"}
    assert model.calendar.period_values.keys() == {"listed"}


def test_column_outside_the_features_confirms_a_bare_year(sales):
    year = 2012 + sales.index % 6
    sales = sales.drop(columns="date").assign(year=year, post=year > 2014, age=sales.index % 50)
    model = lasso_cli.fit(sales, features="area, year, rooms*post", lambda_=0)
    expected = predict_prices(model, sales.assign(year=2016, post=1))
    assert predict_prices(model, sales, as_of=2016) == approx(expected)


def test_date_coefficient_is_per_year():
    frame = pd.DataFrame({"sold": ["1990-01-01", "2010-01-01"], "price": [1000, 1200]})
    assert lasso_cli.fit(frame, lambda_=0).coefficients == {"sold": approx(10, rel=1e-4)}


def test_six_digit_dates_stay_numbers_with_a_diagnostic(sales):
    sales["date"] = sales.date.str[2:].str.replace("-", "").astype(int)
    assert get_diagnostic(fit_textbook(sales), "numeric_sale_time").columns == ("date",)
    with pytest.raises(lasso_cli.DataError, match="`date` holds numbers"):
        fit_textbook(sales, where='date > "2021-01-01"')
