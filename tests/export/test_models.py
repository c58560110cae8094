"""The statement of a fitted or stored model gives the prices of `predict`."""

import json
import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import lasso_cli
from lasso_cli import ExportError
from lasso_cli.units import get_conversion_factor, normalize_unit
from tests.export.engines import DIALECTS, assert_same_predictions, read_text_frame, run_statement
from tests.support import ROOT, lasso, lasso_json, make_sales

V1_DIRECTORY = ROOT / "tests/stored/v1"
V1_CASES = json.loads((V1_DIRECTORY / "cases.json").read_text())
HOSTILE_NAMES = ['"; DROP TABLE houses; --', "<script>", "it's", "a\\'b\\", "a\nb", "$x /* {0} ?"]


def make_located_sales(row_count, seed):
    rng = np.random.default_rng(seed)
    frame = make_sales(row_count, seed)
    frame["lat"] = rng.uniform(47.3, 47.7, row_count) + 0.2 * (frame["town"] == "Ash")
    frame["long"] = rng.uniform(-122.4, -122.0, row_count)
    frame["lot_size"] = np.round(frame["area"] * rng.lognormal(1, 0.4, row_count))
    frame["price"] *= np.exp(np.sin(9 * frame["lat"]) * frame["area"] / 8_000)
    for name in ("area", "rooms", "town", "lat", "long", "lot_size", "date"):
        frame[name] = frame[name].mask(rng.random(row_count) < 0.05)
    return frame


@pytest.fixture(scope="module", params=[False, True], ids=["default", "expanded"])
def fitted_model(request):
    return lasso_cli.fit(make_located_sales(300, seed=0), expand=request.param, cv=3)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("options", [{}, {"as_of": "2021-03-01", "mean": True}], ids=str)
def test_fitted_model_matches_predict(dialect, fitted_model, options):
    frame = make_located_sales(200, seed=1)
    frame.loc[:9, "town"] = "Unseen"
    frame.loc[10:19, ["area", "lat"]] = [90_000, 10]
    frame.loc[20, frame.columns != "id"] = None
    frame = frame.drop(columns="date") if options else frame
    assert_same_predictions(dialect, fitted_model, frame, **options)


def test_postgres_statement_is_one_select(fitted_model):
    [tree] = sqlglot.parse(fitted_model.export(dialect="postgres", table="houses"), read="postgres")
    assert isinstance(tree, exp.Select)
    assert tree.named_selects == ["id", "prediction", "unreadable_column"]


def remove_unit(cell, target_unit):
    number, _, unit = cell.partition(" ")
    if not unit:
        return cell
    return str(float(number) * get_conversion_factor(normalize_unit(unit), target_unit))


def load_v1_case(case):
    """The model, the options of `export`, the table and the recorded predictions."""
    model = lasso_cli.load(V1_DIRECTORY / case["model"])
    arguments = case["arguments"]
    options = {"mean": "--mean" in arguments}
    for flag in ("--as-of", "--lambda-index"):
        if flag in arguments:
            options[flag.removeprefix("--")] = arguments[arguments.index(flag) + 1]
    frame = read_text_frame(V1_DIRECTORY / case["data"])
    for name, unit in model.design.units.items():
        frame[name] = [remove_unit(cell, unit) for cell in frame[name]]
    if model.day_first:
        frame["date"] = pd.to_datetime(frame["date"], dayfirst=True)
    absent = [name for name in model.design.source_columns if name not in frame]
    options["absent"] = absent or None
    expected = pd.read_csv(V1_DIRECTORY / case["expected"])
    if "prediction" in expected:
        return model, options, frame, expected["prediction"]
    options["lambda-index"] = len(model.fits) - 1
    return model, options, frame, expected[f"prediction_{len(model.fits) - 1}"]


def assert_v1_case_matches(dialect, case):
    model, options, frame, expected = load_v1_case(case)
    statement = model.export(dialect=dialect, table="houses", keep="none", **options)
    actual = run_statement(dialect, statement, frame)
    assert actual["unreadable_column"].dropna().tolist() == []
    np.testing.assert_allclose(actual["prediction"].astype(float), expected, rtol=1e-9)


@pytest.mark.parametrize("case", V1_CASES, ids=lambda case: case["expected"])
def test_v1_model_reproduces_recorded_prices_in_sqlite(case):
    assert_v1_case_matches("sqlite", case)


@pytest.mark.parametrize(
    "name", ["districts", "gaps", "inferred_terms_blank_columns", "typed_terms"]
)
def test_v1_model_reproduces_recorded_prices_in_duckdb(name):
    [case] = [case for case in V1_CASES if case["expected"] == f"{name}.csv"]
    assert_v1_case_matches("duckdb", case)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_hostile_names_and_levels_stay_text(dialect):
    frame = make_sales(120)[["price", "area"]]
    frame["town"] = HOSTILE_NAMES * 20
    frame["price"] += 50_000 * np.tile(np.arange(6), 20)
    frame[HOSTILE_NAMES[0]] = np.arange(120) % 7
    frame[HOSTILE_NAMES[3]] = np.arange(120) % 11
    terms = ["area", "town", f"`{HOSTILE_NAMES[0]}`", f"`{HOSTILE_NAMES[3]}`"]
    model = lasso_cli.fit(frame, features=terms, lambda_=1)
    assert model.chosen.nonzero_count >= 8
    expected = model.predict(frame)["prediction"]

    for name in HOSTILE_NAMES:
        if name not in frame:
            frame[name] = "kept"
    table = "".join(HOSTILE_NAMES)
    keep = [f"`{name}`" for name in HOSTILE_NAMES]
    actual = run_statement(
        dialect, model.export(dialect=dialect, table=table, keep=keep), frame, table
    )
    np.testing.assert_allclose(actual["prediction"], expected, rtol=1e-9)
    assert actual[HOSTILE_NAMES].to_dict("list") == frame[HOSTILE_NAMES].to_dict("list")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_of_intermediate_results_do_not_collide(dialect):
    frame = make_sales(60).rename(columns={"area": "v1", "rooms": "source", "id": "prediction"})
    model = lasso_cli.fit(frame, features="v1,source", lambda_=1)
    statement = model.export(dialect=dialect, table="LAYER_1", schema="main", keep="prediction,v1")
    actual = run_statement(dialect, statement, frame, "LAYER_1")
    assert actual["prediction_input"].tolist() == frame["prediction"].tolist()
    np.testing.assert_allclose(actual["prediction"], model.predict(frame)["prediction"], rtol=1e-9)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_model_without_terms_prices_every_row(dialect, sales):
    assert_same_predictions(dialect, lasso_cli.fit(sales, features="area", lambda_=1e9), sales)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_absent_column_is_a_database_error(dialect, sales):
    model = lasso_cli.fit(sales, features="area", lambda_=1)
    statement = model.export(dialect=dialect, table="houses")
    with pytest.raises((sqlite3.Error, pd.errors.DatabaseError, duckdb.Error), match="area"):
        run_statement(dialect, statement, sales.drop(columns="area"))


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        ("mod(area, rooms)", "constant integer divisor"),
        ("figure(layout, -1)", "positive positions"),
        ("town == other_town", "only with a constant"),
    ],
)
def test_untranslatable_term_is_named(sales, term, reason):
    sales["layout"] = "3+" + sales["rooms"].astype(str)
    sales["other_town"] = sales["town"].to_numpy()[::-1]
    model = lasso_cli.fit(sales, features=f"area, bad = {term}", lambda_=0)
    with pytest.raises(ExportError, match=f"`bad` cannot be exported.*{reason}"):
        model.export(dialect="duckdb", table="houses")


def test_flags_yaml_and_python_give_the_same_statement(sales):
    model = lasso_cli.fit(sales, lambda_=1)
    model.save("model.json")
    expected = model.export(dialect="sqlite", table="houses")
    arguments = ("export", "model.json", "--dialect", "sqlite", "--table", "houses")
    assert lasso(*arguments).stdout == expected
    assert lasso_json(*arguments)["sql"] == expected
    assert lasso(*arguments, "-o", "flags.sql").stdout == ""
    Path("job.yaml").write_text(
        "steps:\n- export: {model: model.json, dialect: sqlite, table: houses, output: yaml.sql}\n"
    )
    lasso("run", "job.yaml")
    assert Path("flags.sql").read_text() == Path("yaml.sql").read_text() == expected
    assert run_statement("sqlite", expected, sales)["id"].tolist() == sales["id"].tolist()


@pytest.mark.parametrize(
    ("model_name", "arguments", "message"),
    [
        ("model", "--table t", "needs --dialect"),
        ("model", "--dialect sqlite", "needs --table"),
        ("model", "--dialect sqlite --table t -o model.csv", "must end in .sql"),
        ("model", "--dialect sqlite --table t --absent zipcode", "has no default"),
        ("model", "--dialect sqlite --table t --absent zipcod", "Did you mean `zipcode`"),
        ("path", "--dialect sqlite --table t", "Add --lambda-index"),
    ],
)
def test_invalid_options_are_usage_errors(model_name, arguments, message):
    result = lasso("export", V1_DIRECTORY / f"{model_name}.json", *arguments.split(), code=2)
    assert message in " ".join(result.stderr.split())
