"""The grid reproduces each price, and the commands accept and refuse the right options."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from tests.support import ROOT, lasso, lasso_csv

V1_DIRECTORY = ROOT / "tests/stored/v1"
PREDICT = ("predict", "model.json", "houses.csv", "--comparables", "sales.csv")


def check_grid(prices, is_logged):
    grid = pd.read_csv("grid.csv")
    to_fitted = np.log if is_logged else np.positive
    adjustments = to_fitted(grid.filter(like="adjustment_")).sum(axis=1)
    adjusted = to_fitted(grid.adjusted_price)
    np.testing.assert_allclose(to_fitted(grid.price) + adjustments, adjusted, rtol=1e-11)
    subjects = grid.assign(term=grid.weight * adjusted).groupby(grid.columns[0], sort=False)
    model_weights = 1 - subjects.weight.sum()
    np.testing.assert_allclose(subjects.model_weight.first(), model_weights, atol=1e-12)
    fitted = subjects.term.sum() + model_weights * to_fitted(subjects.model_prediction.first())
    np.testing.assert_allclose(np.exp(fitted) if is_logged else fitted, prices, rtol=1e-9)
    assert grid.weight.min() >= 0
    assert model_weights.min() > -1e-12
    assert grid.weight.max() > 0
    return grid


@pytest.mark.parametrize("options", [[], ["--mean"], ["--as-of", "2020-12-31"]])
def test_grid_reproduces_each_price(files, options):
    result = lasso_csv(*PREDICT, "--comparables-output", "grid.csv", *options)
    assert len(check_grid(result.prediction, is_logged=True)) == 200


def test_grid_of_an_expanded_model(training_sales, unseen_sales, houses):
    model = lasso_cli.fit(training_sales.head(200), expand=True)
    result = model.predict(houses.head(30), comparables=unseen_sales, comparables_output="grid.csv")
    assert "adjustment_location" in check_grid(result.prediction, is_logged=True)


def test_grid_of_a_raw_price_model_is_additive(training_sales, houses):
    model = lasso_cli.fit(training_sales, log_target=False)
    result = model.predict(
        houses.head(30),
        comparables=pd.concat([training_sales, houses.head(30).assign(id=1, price=100)]),
        comparable_count=3,
        comparables_output="grid.csv",
    )
    grid = check_grid(result.prediction, is_logged=False)
    assert len(grid) == 90
    assert grid.price.min() > 100


@pytest.mark.parametrize(
    ("name", "sales"), [("districts", "map"), ("year_month", "clock"), ("mixed", "mixed")]
)
def test_grid_of_a_version_1_model(name, sales):
    model = lasso_cli.load(V1_DIRECTORY / f"{name}.json")
    sales_path = V1_DIRECTORY / f"{sales}_sales.csv"
    result = model.predict(sales_path, comparables=sales_path, comparables_output="grid.csv")
    check_grid(result.prediction, model.target.logged)


def test_round_applies_to_both_prices(files):
    exact, rounded = lasso_csv(*PREDICT), lasso_csv(*PREDICT, "--round", 1000)
    for name in ("prediction", "model_prediction"):
        np.testing.assert_array_equal(rounded[name], exact[name].round(-3))


def test_explanation_prints_the_grid_in_80_columns(files, houses):
    only = ("--only", f"id == {houses.id[3]}")
    lasso(*PREDICT, *only, "--explain", "-o", "appeal.txt", "--comparables-output", "grid.csv")
    lines = Path("appeal.txt").read_text().splitlines()
    top = pd.read_csv("grid.csv").iloc[0]
    [first_line] = [line for line in lines if line.startswith("#1 ")]
    assert first_line.split() == [
        "#1",
        str(top.comparable_id),
        top.date,
        f"{top.price:,.0f}",
        f"{top.adjusted_price / top.price - 1:+.1%}",
        f"{top.adjusted_price:,.0f}",
        f"{top.weight:.1%}",
    ]
    assert ["price", f"{top.prediction:,.0f}"] in map(str.split, lines)
    assert ["area", f"{top.adjustment_area - 1:+.1%}"] in (line.split()[:2] for line in lines)
    assert max(map(len, lines)) <= 80


def test_yaml_paths_are_relative_to_the_config(files):
    Path("job").mkdir()
    Path("job/predict.yaml").write_text(
        "model: ../model.json\ndata: ../houses.csv\ncomparables: ../sales.csv\n"
        "comparable_count: 4\ncomparables_output: grid.csv\n"
    )
    lasso("predict", "--config", "job/predict.yaml")
    assert len(pd.read_csv("job/grid.csv")) == 80


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sales: sales.drop(columns="price"), "no column `price` of sale prices"),
        (lambda sales: sales.drop(columns="area"), "--comparables: The model needs `area`"),
        (lambda sales: sales.assign(price=sales.price / 1000), "700 far from the model's price"),
    ],
)
def test_unusable_sales_are_refused(model, training_sales, houses, change, message):
    with pytest.raises(lasso_cli.DataError, match=message):
        model.predict(houses, comparables=change(training_sales))


def test_conflicting_options_are_refused(files):
    assert "needs --comparables" in lasso(*PREDICT[:3], "--comparable-count", 3, code=2).stderr
    assert "is an input" in lasso(*PREDICT, "--comparables-output", "sales.csv", code=2).stderr
