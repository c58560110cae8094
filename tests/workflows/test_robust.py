"""`--loss huber` and `--robust` through `fit` and `path`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli.io import delimited
from tests.support import lasso, lasso_csv, lasso_json, make_sales

OUTLIER_ROWS = [3, 50, 120]


@pytest.fixture
def sales():
    """Sales with a skewed lot size and three prices that are a hundred times too low."""
    frame = make_sales(400)
    frame["lot"] = np.random.default_rng(1).lognormal(8, 1, len(frame)).round()
    frame["price"] = (frame.price * (frame.lot / 3000) ** 0.1).round()
    frame.loc[OUTLIER_ROWS, "price"] /= 100
    frame.to_csv("sales.csv", index=False)
    return frame


def predict_prices(model, data):
    return model.predict(data).prediction.to_numpy()


def assert_huber_kkt(x, y, weights, fit, threshold):
    """Check the optimality conditions of the mean Huber loss + lambda * sum(sd * |b|)."""
    coefficients = np.array([fit.coefficients.get(name, 0) for name in x])
    residuals = y - fit.intercept - x @ coefficients
    scores = np.clip(residuals, -threshold, threshold)
    assert (scores != residuals).any()
    centered = x - np.average(x, axis=0, weights=weights)
    standardized = centered / np.sqrt(np.average(centered**2, axis=0, weights=weights))
    gradient = np.average(standardized.mul(scores, axis=0), axis=0, weights=weights)
    is_active, tolerance = coefficients != 0, 1e-7 * y.std()
    assert np.average(scores, weights=weights) == approx(0, abs=tolerance)
    expected_gradient = fit.lambda_ * np.sign(coefficients[is_active])
    assert gradient[is_active] == approx(expected_gradient, abs=tolerance)
    assert (np.abs(gradient[~is_active]) <= fit.lambda_ + tolerance).all()


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("fit", [lasso_cli.fit, lasso_cli.path])
def test_huber_loss_meets_kkt_conditions_on_raw_rows(sales, fit, is_weighted):
    sales["weight"] = 1 + sales.index % 3 if is_weighted else 1
    features = ["area", "rooms", "lot"]
    model = fit(sales, features=features, loss="huber", row_weights="weight", n_lambdas=8)
    for penalty_fit in model.fits:
        assert_huber_kkt(
            sales[features], sales.price, sales.weight, penalty_fit, model.huber_threshold
        )


def test_robust_fit_meets_huber_kkt_conditions_without_outliers(sales):
    factors = {"area": 1, "rooms": 1, "lot": 1}
    model = lasso_cli.fit(
        sales, robust=True, features=list(factors), penalty_factor=factors, lambda_=0.01
    )
    x = pd.DataFrame({i.name: sales[i.name].clip(i.low, i.high) for i in model.design.inputs})
    for name in factors:
        if f"log({name})" in model.coefficients:
            x[f"log({name})"] = np.log(x.pop(name))
    assert set(model.coefficients) == set(x)
    assert model.rows.outliers == len(OUTLIER_ROWS)
    weights = ~sales.index.isin(OUTLIER_ROWS)
    assert_huber_kkt(x, np.log(sales.price), weights, model.chosen, model.huber_threshold)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["fit"], (True, "huber")),
        (["fit", "--loss", "squared"], (True, "squared")),
        (["fit", "--no-robust"], (False, "squared")),
        (["fit", "--no-robust", "--loss", "huber"], (False, "huber")),
        (["fit", "--features", "area"], (False, "squared")),
        (["fit", "--lambda", 1], (False, "squared")),
        (["fit", "--l1-penalty", 1], (False, "squared")),
        (["fit", "--normalize", "zscore"], (False, "squared")),
        (["fit", "--solver", "exact"], (False, "squared")),
        (["fit", "--no-log-target"], (False, "squared")),
        (["fit", "--no-intercept"], (False, "squared")),
        (["path"], (False, "squared")),
        (["path", "--robust", "--n-lambdas", 3], (True, "huber")),
    ],
)
def test_options_select_robust_model_and_loss(sales, arguments, expected):
    options = lasso_json(*arguments, "sales.csv")["options"]
    assert (options["robust"], options["loss"]) == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"l1_ratio": 0.5},
        {"relax": True},
        {"row_weights": "rooms"},
        {"select": "aic"},
        {"select": "1se"},
        {"time_split": "date", "cv": 4},
        {"valid": "sales.csv"},
        {"positive": "lot", "penalty_factor": "lot=0"},
    ],
    ids=str,
)
def test_robust_default_combines_with_option(sales, options):
    model = lasso_cli.fit(sales, **options)
    assert model.options["robust"] and model.chosen.certificate.converged
    assert model.rows.outliers == len(OUTLIER_ROWS)
    squared_loss_model = lasso_cli.fit(sales, robust=False, log_target=True, **options)
    assert model.evaluate(sales)["mdape"] < squared_loss_model.evaluate(sales)["mdape"]


@pytest.mark.parametrize("max_count", [1, 4, 5])
def test_robust_default_selects_least_error_within_max_features(sales, max_count):
    model = lasso_cli.fit(sales, max_features=max_count)
    assert model.options["robust"] and model.chosen.certificate.converged
    assert 0 < model.chosen.nonzero_count <= max_count
    errors, counts = np.array(model.trace.errors), np.array(model.trace.nonzero)
    assert errors[model.choice.index] == errors[counts <= max_count].min()


@pytest.mark.parametrize("name", ["lot", "log(lot)"])
def test_penalty_options_accept_column_or_its_logged_name(sales, name):
    assert lasso_cli.fit(sales).coefficients["log(lot)"] > 0
    assert lasso_cli.fit(sales, negative=name).coefficients["log(lot)"] == 0
    unpenalized = lasso_cli.fit(sales, robust=True, lambda_=10, penalty_factor={name: 0})
    assert [term for term, value in unpenalized.coefficients.items() if value] == ["log(lot)"]


@pytest.mark.parametrize(
    ("flags", "kept_flags"),
    [
        (["--select", "1se"], []),
        (["--l1-ratio", "0.3,0.6"], []),
        (["--expand"], []),
        (["--loss", "squared"], []),
        ([], ["--exclude", "rooms"]),
    ],
)
def test_printed_options_reproduce_model(sales, flags, kept_flags):
    stdout = lasso("fit", "sales.csv", *flags, *kept_flags, "-o", "first.json").stdout
    printed_flags = re.search(r"Reproduce it with:(.*?)\n\n", stdout, re.DOTALL)[1].split()
    lasso("fit", "sales.csv", *printed_flags, *kept_flags, "-o", "second.json")
    first, second = (
        predict_prices(lasso_cli.load(f), sales) for f in ("first.json", "second.json")
    )
    assert second == approx(first, rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"features": "area, lot, town", "loss": "huber"}])
def test_streaming_passes_equal_in_memory_passes(sales, options, monkeypatch):
    expected = lasso_cli.fit("sales.csv", **options)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4_000)
    monkeypatch.setattr("lasso_cli.selection.training_set.TrainingSet.is_in_memory", False)
    model = lasso_cli.fit("sales.csv", **options)
    assert model.lambda_ == approx(expected.lambda_)
    assert predict_prices(model, sales) == approx(predict_prices(expected, sales), rel=1e-7)


def test_coefficient_csv_of_robust_fit_predicts_as_model_file_does(sales):
    sales["lot"] = sales.lot.where(sales.index % 5 > 0, 0)
    sales.assign(depth=sales.rooms - 4).drop(columns="rooms").to_csv("sales.csv", index=False)
    for name in "model.json", "model.csv":
        lasso("fit", "sales.csv", "--exclude", "town", "-o", name)
    assert "log(lot + " in Path("model.csv").read_text()
    sales.assign(area=3 * sales.area - 3000, depth=sales.rooms - 6).to_csv("new.csv", index=False)
    expected = lasso_csv("predict", "model.json", "new.csv").prediction.tolist()
    assert lasso_csv("predict", "model.csv", "new.csv").prediction.tolist() == approx(expected)


def test_residuals_file_lists_out_of_fold_predictions_weights_and_outliers(sales):
    model = lasso_json("fit", "sales.csv", "--residuals", "residuals.csv")
    table = pd.read_csv("residuals.csv", dtype={"id": str})
    assert table.id.tolist() == sales.id.tolist()
    assert table.line.tolist() == (sales.index + 2).tolist()
    assert table.price.tolist() == approx(sales.price.tolist())
    assert table.ratio.tolist() == approx((table.prediction / table.price).tolist())
    assert np.square(np.log(table.ratio)).sum() == approx(model["scores"]["cv"]["rss"])
    assert set(table.fold) == set(range(1, 11))
    assert table.outlier.dropna().to_dict() == dict.fromkeys(
        OUTLIER_ROWS, "price far below its estimate"
    )
    assert table.index[table.weight == 0].tolist() == OUTLIER_ROWS
    assert table.weight.max() == 1 and table.weight.between(0, 1, inclusive="neither").any()


def test_residuals_of_textbook_fit_equal_refits_without_each_fold(sales):
    options = {"features": "area, rooms", "lambda_": 100}
    lasso_cli.fit(sales, **options, residuals="residuals.csv")
    table = pd.read_csv("residuals.csv")
    refit = lasso_cli.fit(sales[table.fold != 1], **options)
    expected = predict_prices(refit, sales[table.fold == 1])
    assert table.prediction[table.fold == 1].to_numpy() == approx(expected)


@pytest.mark.parametrize(
    ("column", "value", "expected_message"),
    [("town", "Elm", "`town` has an unseen level"), ("area", np.nan, "`area` is missing")],
)
def test_strict_predict_stops_at_first_filled_row(sales, column, value, expected_message):
    lasso("fit", "sales.csv", "-o", "model.json")
    arguments = ["predict", "model.json", "sales.csv"]
    assert lasso(*arguments, "--strict").stdout == lasso(*arguments).stdout
    sales.loc[[7, 9], column] = value
    sales.to_csv("sales.csv", index=False)
    stderr = lasso(*arguments, "--strict", "-o", "prices.csv", code=1).stderr
    assert expected_message in stderr and "line 9" in stderr
    assert not Path("prices.csv").exists()


def test_verbose_prints_every_diagnostic(sales):
    for index in range(8):
        sales[f"area_copy_{index}"] = sales.area + sales.index % (index + 2)
    sales.to_csv("sales.csv", index=False)
    brief = lasso("fit", "sales.csv", "-o", "model.json").stderr
    verbose = " ".join(lasso("fit", "sales.csv", "-v").stderr.split())
    notes = lasso_cli.load("model.json").notes
    assert [note for note in notes if note not in verbose] == []
    assert brief.startswith("Outliers") and len(brief.splitlines()) <= 11
    assert notes[-1] not in " ".join(brief.split())


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "sales.csv", "-o"],
        ["fit", "sales.csv", "--residuals"],
        ["path", "sales.csv", "--robust", "--n-lambdas", 3, "-o"],
        ["predict", "model.json", "sales.csv", "--interval", 0.9, "-o"],
    ],
)
def test_workbook_output_equals_csv_output(sales, arguments):
    lasso("fit", "sales.csv", "-o", "model.json")
    lasso(*arguments, "table.csv")
    lasso(*arguments, "table.xlsx")
    actual = pd.read_excel("table.xlsx", engine="calamine")
    pd.testing.assert_frame_equal(actual, pd.read_csv("table.csv"), check_dtype=False)
