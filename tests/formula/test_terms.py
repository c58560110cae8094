"""The term language, through fits whose coefficients are known."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError, LassoError, LimitError, OptionError
from lasso_cli.formula.parser import parse_expression
from tests.column_support import fit_textbook, predict_prices

FRAME = pd.DataFrame(
    {
        "a": [1, 2, 4, 9, np.nan],
        "Lot/Front (ft)": [3, 1, 4, 1, 5],
        "Sale Kind": ["Normal", "normal", "Family", None, "Other"],
        "pool": ["yes", "no", "no", "yes", "no"],
        "baths": ["2/1", "3", "Studio", "1+2", "2/1"],
        "unit": ["sqft", "Acres", "sqft", "m2", "sqft"],
        "date": ["2020-01-15", "2020-02-15", "2021-02-15", "2021-07-15", "2022-07-15"],
        "price": [1, 2, 4, 8, 16],  # so a sum of prices identifies its rows
    }
)
A = FRAME.a[:4]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("-a^2", -(A**2)),
        ("2^a^0.5", 2 ** (A**0.5)),
        ("10 - a - a*3/2", 10 - A - A * 1.5),
        ("sqrt(A) + log(a) + log1p(a) + abs(3 - a)", A**0.5 + np.log(A) + np.log1p(A) + abs(3 - A)),
        ("log10(a) + exp(a/3)", np.log10(A) + np.exp(A / 3)),
        ("mod(a, 3)", [1, 2, 1, 0]),
        ("a > 2", A > 2),
        ("Lot/Front (ft)", [3, 1, 4, 1]),
        ("`Lot/Front (ft)`**2", [9, 1, 16, 1]),
        ('Sale Kind == "NORMAL"', [1, 1, 0, 0]),
        ("missing(Sale Kind)", [0, 0, 0, 1]),
        ("missing(a) + pool", [1, 0, 0, 1]),
        ("year(date)", [2020, 2020, 2021, 2021]),
        ("figure(baths, 1)", [2, 3, 0, 1]),
        ("figure(baths, 2)", [1, 0, 0, 2]),
        ('order(unit, "m2", "sqft", "acres")', [2, 3, 2, 1]),
        ('convert(a, unit, "sqft")', [1, 87_120, 4, 9 / 0.3048**2]),
    ],
)
def test_term_has_the_expected_values(term, expected):
    frame = FRAME[:4].assign(y=np.array(expected, float))
    model = lasso_cli.fit(frame, target="y", features=term, lambda_=0)
    assert (*model.coefficients.values(), model.intercept) == approx((1, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("condition", "price_sum"),
    [
        ("a > 1", 14),
        ("not a > 1", 1),  # a missing cell meets neither
        ("a > 4 or price == 16", 24),
        ("not (a > 1 and price < 16)", 17),
        ('`Sale Kind` == "normal" and price > 1', 2),
        ("sale_kind != 'Normal'", 28),
        ('Sale Kind in ("Family", "Other")', 20),
        ('Sale Kind == ""', 8),
        ("price not in [1, 2]", 28),
        ('pool == "Yes"', 9),
        ("pool == False", 22),
        ('date >= "2021-02-15"', 28),
        ("date >= 2021-02-15", 28),
        ("date < 2021-07", 7),
        ("date < 2021/07/01", 7),
        ("date < 6/30/2021", 7),
        ("month(date) == 2", 6),
        ("missing(a) and not missing(unit)", 16),
        ("blank_if(a, 2) > 0", 13),
        ("or_zero(a) < 2", 17),
        ("or_zero(a, pool) < 2", 1),
    ],
)
def test_where_selects_the_expected_rows(condition, price_sum):
    model = lasso_cli.fit(FRAME, features="none", where=condition, lambda_=0)
    assert model.intercept * model.rows.used == approx(price_sum)


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ("month(date)", ["month(date)=1", "month(date)=2", "month(date)=7"]),
        ("quarter(date)", [f"quarter(date)=202{q}" for q in ("0-Q1", "1-Q1", "1-Q3", "2-Q3")]),
        ("cat(pool)*a", ["pool=no*a", "pool=yes*a", "missing(a)"]),
        ("y = year(date), y^2, Y", ["y", "year(date)^2"]),
        ("pairs(pool, date, year(date))", ["pool*date", "pool*year(date)", "date*year(date)"]),
        ("cat(Sale Kind)", [f"Sale Kind={k}" for k in ("(blank)", "Family", "Normal", "Other")]),
    ],
)
def test_term_has_the_expected_column_names(terms, names):
    assert lasso_cli.fit(FRAME, features=terms, lambda_=0.1).design.names == names


@pytest.mark.parametrize(
    "text",
    ["-a^2", "(-a)^2", "a - (b - c)", "(a^b)^c", "not (a or b)", 'a not in ("x", 2)', "`a``b`*2"],
)
def test_formatted_term_parses_to_the_same_tree(text):
    node = parse_expression(text)
    assert parse_expression(str(node)) == node


@pytest.mark.parametrize(
    ("term", "error", "message"),
    [
        ("log(Sale Kind)", DataError, "is text"),
        ("word(unit, 1) + 1", DataError, "is text"),
        ("month(a)", DataError, "not a column of dates"),
        ("log(-a)", DataError, "on every row"),
        ("pol", DataError, "`pool`"),
        ("word(unit, 0)", OptionError, "a position"),
        ("lg(a)", OptionError, "Did you mean `log`"),
        ("a +", OptionError, "found the end"),
        ("1 < a < 3", OptionError, "`and` between"),
        ("log(cat(a))", OptionError, "several columns"),
        ("__import__('os')", OptionError, "not a function"),
        ("(" * 200 + "a" + ")" * 200, OptionError, "nested"),
        ("t = a, t = a^2", LassoError, "is taken"),
    ],
)
def test_invalid_term_error_names_the_cause(term, error, message):
    with pytest.raises(error, match=message):
        lasso_cli.fit(FRAME, features=term)


def test_substitution_of_named_terms_is_bounded():
    terms = ["t0 = a + a", *(f"t{i + 1} = t{i} + t{i}" for i in range(60))]
    with pytest.raises(LimitError, match="too long"):
        lasso_cli.fit(FRAME, features=terms)


def test_spline_bends_and_is_constant_beyond_the_training_range():
    x = np.arange(91.0)
    frame = pd.DataFrame({"x": x, "y": abs(x - 30)})
    model = lasso_cli.fit(frame, target="y", features="spline(x)", lambda_=0)
    predictions = predict_prices(model, pd.DataFrame({"x": [-50, 30, 45.5, 999]}))
    assert predictions == approx([30, 0, 15.5, 60], abs=1e-6)


@pytest.mark.parametrize("factor", ["date", "year(date)", "built"])
def test_category_times_a_date_gives_a_trend_per_level(sales, factor):
    dates = pd.to_datetime(sales.date)
    sales["built"] = 1900 + sales.index % 100
    years = {"date": (dates - dates.min()).dt.days / 365.2425, "built": (sales.built - 1900) / 50}
    elapsed = years.get(factor, dates.dt.year - 2020)
    log_growth = sales.town.map({"Ash": 0.15, "Birch": 0, "Cedar": -0.1}) * elapsed
    sales["price"] = 3e5 * np.exp(log_growth + np.random.default_rng(0).normal(0, 0.01, 300))
    model = lasso_cli.fit(sales, log_target=True, features=f"town, cat(town)*{factor}")
    assert np.log(predict_prices(model, sales) / 3e5) == approx(log_growth.to_numpy(), abs=0.01)


def test_ranking_term_replaces_its_category(sales):
    sales["state"] = np.resize(["Poor", "very_good", "Fair"], 300)
    sales["price"] = np.resize([10, 30, 20], 300)
    term = 'rank = order(state, "poor", "fair", "very good")'
    model = lasso_cli.fit(sales, features=term, positive="rank", lambda_=0)
    assert model.coefficients == approx({"rank": 10})
    assert model.predict(sales[:1].assign(state="new"))["flags"][0] == "filled: rank"
    assert "state=Fair" not in fit_textbook(sales, add_features=term).coefficients
    assert "state=Fair" in fit_textbook(sales, add_features=f"{term}, state").coefficients


@pytest.mark.parametrize("term", ["part(address, -1)", "word(address, 4)", "word(address, -1)"])
def test_category_is_extracted_from_an_address(sales, term):
    expected = fit_textbook(sales).coefficients
    towns = sales.pop("town")
    sales["address"] = [f"{index} High Street, {town}" for index, town in enumerate(towns)]
    fit_textbook(sales, add_features=f"town = {term}").save("model.json")
    model = lasso_cli.load("model.json")
    assert model.coefficients == approx(expected)
    assert "address" not in model.columns_left_out
    assert model.evaluate(sales, where=f'{term} == "ash"')["n"] == (towns == "Ash").sum()


@pytest.mark.parametrize("name", ["home/info/area", "Size (sq ft)", "Area [m2]"])
def test_name_with_punctuation_needs_no_backticks(sales, name):
    expected = fit_textbook(sales, features="log(area)", where="area > 900")
    renamed = sales.rename(columns={"area": name})
    model = fit_textbook(renamed, features=f"log({name})", where=f"{name} > 900")
    assert list(model.coefficients.values()) == list(expected.coefficients.values())


def test_ratio_of_two_columns_is_not_a_column_name(sales):
    model = fit_textbook(sales.assign(area_rooms=sales.index), features="area/rooms")
    assert model.design.source_columns == ["area", "rooms"]


def test_added_term_survives_the_exclusion_of_its_column(sales):
    model = fit_textbook(sales, features="area, rooms", add_features="log(area)", exclude="area")
    assert model.design.names == ["rooms", "log(area)"]
