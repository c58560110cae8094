"""`evaluate --compare`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import lasso_cli
from lasso_cli.evaluation.comparison import compare_models
from lasso_cli.evaluation.study import ScoredSales
from tests.support import lasso, lasso_json, make_sales

EVALUATE = ("evaluate", "full.json", "new.csv")


@pytest.fixture
def models(sales):
    models = {}
    for name, features in ("full", "area,rooms,town,date"), ("small", "area"):
        models[name] = lasso_cli.fit(sales, features=features, lambda_=1)
        models[name].save(f"{name}.json")
    new_sales = make_sales(200, seed=1)
    new_sales["assessed"] = (0.8 * new_sales.price).mask(new_sales.index < 20)
    new_sales.to_csv("new.csv", index=False)
    Path("roll, 2020.csv").write_text("term,coefficient\nassessed,1\n")
    return models


def test_difference_matches_paired_t_test(models):
    new_sales = pd.read_csv("new.csv")
    errors = {}
    for name, model in models.items():
        errors[name] = 100 * (model.predict(new_sales).prediction / new_sales.price - 1).abs()
    expected = stats.ttest_rel(errors["small"], errors["full"]).confidence_interval()
    first, second = models["full"].evaluate(new_sales, compare=models["small"])["models"]
    assert (first["mape"], second["mape"]) == approx(
        (errors["full"].mean(), errors["small"].mean())
    )
    interval = second["confidence_intervals"]["mape_difference"]
    assert tuple(interval.values()) == approx(tuple(expected), abs=0.1)
    assert (first["significant"], second["significant"]) == (None, True)


def test_equally_good_models_differ_about_one_time_in_twenty():
    rng = np.random.default_rng(0)
    prices = np.full(100, 1e5)
    outcomes = []
    for _ in range(300):
        sales = {
            name: ScoredSales(prices * rng.lognormal(0, 0.1, 100), prices, None) for name in "ab"
        }
        outcomes.append(compare_models(sales)[1].is_significant)
    assert np.mean(outcomes) == approx(0.05, abs=0.03)


def test_models_are_scored_on_common_sales(models):
    arguments = "--compare", "small.json", "--compare", "roll, 2020.csv", "--by", "town"
    result = lasso_json(*EVALUATE, *arguments)
    expected = models["small"].evaluate(pd.read_csv("new.csv")[20:])
    assert [row["n"] for row in result["models"]] == [180] * 3
    assert result["models"][1]["rss"] == approx(expected["rss"])
    assert result["models"][2]["median_ratio"] == approx(0.8)
    assert sum(group["n"] for group in result["by"].values()) == 180
    assert "20 that a compared model does not score" in " ".join(result["notes"])


def test_yaml_list_gives_one_row_per_model(models):
    Path("job.yaml").write_text("compare: [small.json, 'roll, 2020.csv']\noutput: scores.csv\n")
    output = lasso(*EVALUATE, "--config", "job.yaml").stdout
    assert "small.json is less accurate than full.json" in output
    assert list(pd.read_csv("scores.csv").model) == ["full.json", "small.json", "roll, 2020.csv"]


def test_training_data_of_compared_model_is_reported(models):
    lasso_cli.fit("new.csv", features="area", lambda_=1).save("leaky.json")
    notes = lasso_json(*EVALUATE, "--compare", "leaky.json")["notes"]
    assert notes[0].startswith("leaky.json: This is the training file")


def test_as_of_skips_compared_model_without_date(models):
    result = lasso_json(*EVALUATE, "--compare", "small.json", "--as-of", "2021-01-01")
    assert result["models"][1]["rss"] == approx(models["small"].evaluate("new.csv")["rss"])


def test_invalid_comparisons_are_rejected(models):
    assert "given twice" in lasso(*EVALUATE, "--compare", "full.json", code=2).stderr
    arguments = "--compare", "small.json", "-o", "small.json"
    assert "is an input" in lasso(*EVALUATE, *arguments, code=2).stderr
    lasso_cli.path("sales.csv", n_lambdas=3).save("path.json")
    assert "path.json is a path" in lasso(*EVALUATE, "--compare", "path.json", code=2).stderr


def test_model_can_be_compared_with_and_without_comparables(models):
    arguments = "--comparables", "sales.csv", "--compare", "small.json"
    first, second = lasso_json("evaluate", "small.json", "new.csv", *arguments)["models"]
    assert (first["model"], second["model"]) == ("small.json with comparables", "small.json")
    expected = models["small"].evaluate("new.csv", comparables="sales.csv")
    assert first["rss"] == approx(expected["rss"])
    assert second["rss"] == approx(models["small"].evaluate("new.csv")["rss"])
