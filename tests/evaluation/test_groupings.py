"""`evaluate --by`: several groupings, and quantile bands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import lasso, lasso_json

EVALUATE = ("evaluate", "model.json", "sales.csv")


@pytest.fixture
def model(sales):
    model = lasso_cli.fit(sales, features="area,rooms,town,date", lambda_=1)
    model.save("model.json")
    return model


def test_repeated_by_equals_separate_runs(sales, model):
    expected = {}
    for column in "town", "rooms":
        for level, scores in model.evaluate(sales, by=column)["by"].items():
            expected[f"{column}={level}"] = scores
    assert lasso_json(*EVALUATE, "--by", "town", "--by", "rooms")["by"].keys() == expected.keys()
    assert model.evaluate(sales, by=["town", "rooms"])["by"] == expected


def test_quantile_bands_match_pandas(sales, model):
    ratios = model.predict(sales).prediction / sales.price
    expected = sales.assign(ratio=ratios).groupby(pd.qcut(sales.area, 4))
    bands = model.evaluate(sales, by="quantile(area, 4)")["by"]
    assert list(bands) == [f"{band.area.min()} to {band.area.max()}" for _, band in expected]
    assert [band["median_ratio"] for band in bands.values()] == approx(
        list(expected.ratio.median())
    )


def test_blank_numbers_form_last_band(sales, model):
    sales["lot"] = np.where(sales.index < 10, np.nan, 7)
    bands = model.evaluate(sales, by="quantile(lot)")["by"]
    assert [(name, band["n"]) for name, band in bands.items()] == [("7", 290), ("(blank)", 10)]


def test_date_bands_ignore_as_of(sales, model):
    first, second = model.evaluate(sales, by="quantile(date, 2)", as_of="2021-01-01")["by"]
    assert first.startswith(sales.date.min()) and second.endswith(sales.date.max())


@pytest.mark.parametrize(
    ("term", "code", "message"),
    [("quantile(town)", 1, "`town` is text"), ("quantile(area, 1)", 2, "2 to 100 bands")],
)
def test_invalid_bands_are_rejected(model, term, code, message):
    assert message in lasso(*EVALUATE, "--by", term, code=code).stderr


def test_groupings_from_yaml_reach_plot_and_csv(model):
    Path("job.yaml").write_text("by: [town, 'quantile(area, 2)']\nplot: r.svg\noutput: r.csv\n")
    lasso(*EVALUATE, "--config", "job.yaml")
    plot = Path("r.svg").read_text()
    assert "By town" in plot and "Birch" in plot and "By quantile(area, 2)" in plot
    groups = pd.read_csv("r.csv").set_index("group").tail(5)
    assert groups.n.sum() == 600
    assert ((groups.cod_lower < groups.cod) & (groups.cod < groups.cod_upper)).all()
