import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli.evaluation import scores
from lasso_cli.evaluation.study import ScoredSales, compute_all_scores, estimate_unbiased_scores
from tests.support import lasso, lasso_json, make_sales


@pytest.fixture
def worked_example(tmp_path):
    """A model whose estimate is the column e."""
    (tmp_path / "model.csv").write_text("term,coefficient\ne,1\n")
    frame = pd.DataFrame(
        {"e": [110, 190, 300, 360, 450], "price": [100, 200, 300, 400, 500], "g": list("aAbbb")}
    )
    frame.to_csv("five.csv", index=False)
    return frame


@pytest.mark.parametrize("slice_rows", [2, 1000])
def test_scores_match_worked_example(worked_example, slice_rows, monkeypatch):
    monkeypatch.setattr(scores, "BATCH_ROW_COUNT", slice_rows)
    actual = lasso_json("evaluate", "model.csv", "five.csv")
    expected = {
        "n": 5,
        "rss": 4300,
        "rmse": 860**0.5,
        "mae": 22,
        "r2": 0.957,
        "mdape": 10,
        "ppe10": 100,
    }
    expected |= {"median_ratio": 0.95, "cod": 6.315789, "prd": 1.031915, "prb": -0.090095}
    expected["rmse_log"] = np.sqrt(np.mean(np.log(worked_example.e / worked_example.price) ** 2))
    assert {key: actual[key] for key in expected} == approx(expected, abs=1e-6)
    assert actual["accepted"] == {"median_ratio": True, "cod": True, "prd": False, "prb": False}


def test_by_and_where_select_rows(worked_example):
    actual = lasso_json("evaluate", "model.csv", "five.csv", "--by", "G", "--where", "price < 500")
    assert [(group["n"], group["rss"]) for group in actual["by"].values()] == [(2, 200), (2, 1600)]


def test_trim_excludes_and_counts_extreme_ratios(worked_example):
    pd.concat([worked_example, worked_example[:1].assign(price=1)]).to_csv("six.csv", index=False)
    actual = lasso_json("evaluate", "model.csv", "six.csv", "--trim")
    assert (actual["n"], actual["trimmed"], actual["rss"]) == (5, 1, 4300)


def test_log_model_is_scored_in_price_units_and_deciles_cover_all_sales(sales):
    model, new = lasso_cli.fit(sales, log_target=True), make_sales(200, 1)
    actual = model.evaluate(new)
    assert actual["mae"] == approx((model.predict(new).prediction - new.price).abs().mean())
    assert [decile["n"] for decile in actual["deciles"]] == [20] * 10


def test_training_file_is_reported(sales):
    lasso("fit", "sales.csv", "-o", "model.json")
    make_sales(40, 1).to_csv("new.csv", index=False)
    assert "the training file" in lasso("evaluate", "model.json", "sales.csv").stderr
    assert "training file" not in lasso("evaluate", "model.json", "new.csv").stderr


def test_path_is_scored_at_every_penalty(sales):
    path = lasso_cli.path(sales, n_lambdas=5)
    assert [row["rss"] for row in path.evaluate(sales)["path"]] == approx(
        [fit.scores["train"]["rss"] for fit in path.fits]
    )


def test_flagged_rows_are_counted(sales):
    notes = lasso_cli.fit(sales).evaluate(sales[:5].assign(town="Elm"))["notes"]
    assert "of 5: 5 unseen level" in notes[0]


def test_cod_below_range_is_warning_not_failure(worked_example):
    worked_example.assign(e=worked_example.price + 1).to_csv("five.csv", index=False)
    stdout = lasso("evaluate", "model.csv", "five.csv").stdout
    assert "rule out a leak" in stdout and "not met" not in stdout


def test_rows_excluded_from_fit_are_not_reported_as_training_data(sales):
    model = lasso_cli.fit("sales.csv", where='date < "2021-01-01"')
    for where, seen in ('date >= "2021-01-01"', False), ("rooms > 2", True), (None, True):
        assert model.evaluate("sales.csv", where=where)["on_training_data"] == seen


def test_score_just_outside_range_is_not_rounded_into_it(worked_example):
    worked_example[:2].assign(e=[100 * 0.8496, 200 * 1.1504]).to_csv("two.csv", index=False)
    assert "15.04" in lasso("evaluate", "model.csv", "two.csv").stdout.split("COD")[1].split()


def test_coverage_matches_predict_intervals(sales):
    model = lasso_cli.fit(sales[:150], log_target=True)
    bounds = model.predict(sales, interval=0.8)
    inside = 100 * sales.price.between(bounds.lower, bounds.upper)
    scores = model.evaluate(sales, interval=0.8, by="town")
    assert scores["coverage"] == approx(inside.mean())
    assert {town: s["coverage"] for town, s in scores["by"].items()} == approx(
        inside.groupby(sales.town).mean().to_dict()
    )
    assert "coverage" not in model.evaluate(sales)


def test_by_accepts_term(sales):
    by = lasso_cli.fit(sales).evaluate(sales, by="year(date)")["by"]
    assert {year: s["n"] for year, s in by.items()} == sales.date.str[:4].value_counts().to_dict()


def test_group_label_uses_most_frequent_spelling(sales):
    sales.loc[:5, "town"] = sales.town[:6].str.upper()
    assert [*lasso_cli.fit(sales).evaluate(sales, by="town")["by"]] == ["Ash", "Birch", "Cedar"]


def test_sales_outside_fit_condition_are_counted(sales):
    model = lasso_cli.fit(sales, where="town != 'Ash' and date < '2021-01-01'")
    late = (sales.town == "Ash") & (sales.date >= "2021-01-01")
    notes = " ".join(model.evaluate(sales, where="date >= '2021-01-01'")["notes"])
    assert f"their kind: {late.sum()}. To leave them out, add --where 'town != \"Ash\"'" in notes
    assert "their kind" not in " ".join(model.evaluate(sales, where="town == 'Ash'")["notes"])


def test_confidence_margins_have_95_percent_coverage():
    rng, inside = np.random.default_rng(0), []
    for _ in range(400):
        prices = rng.lognormal(12, 1, 200)
        scores = compute_all_scores(prices * rng.normal(1, 0.02, 200), prices)
        gaps = abs(scores["median_ratio"] - 1), abs(scores["prb"])
        inside.append(np.less(gaps, (scores["median_ratio_margin"], scores["prb_margin"])))
    assert np.mean(inside, axis=0) == pytest.approx(0.95, abs=0.03)


def test_expected_prd_and_prb_match_unbiased_model():
    rng = np.random.default_rng(0)
    estimates = rng.lognormal(12, 0.3, 50_000)
    sales = ScoredSales(estimates, estimates * rng.lognormal(0, 0.15, 50_000), None)
    scores = sales.compute_scores()
    expected = {f"{key}_unbiased": scores[key] for key in ("prd", "prb", "mki")}
    assert estimate_unbiased_scores(sales) == approx(expected, abs=0.004)
    assert scores["prb"] < -0.05


def test_group_failing_prb_reports_unbiased_expectation():
    rng = np.random.default_rng(0)
    estimates = 3e5 * rng.lognormal(0, 0.15, 2_000)
    prices = estimates * rng.lognormal(0, 0.1, 2_000)
    pd.DataFrame({"assessed": estimates, "price": prices, "town": "Ash"}).to_csv("roll.csv")
    Path("model.csv").write_text("term,coefficient\nassessed,1\n")
    output = lasso("evaluate", "model.csv", "roll.csv", "--by", "town").stdout
    [unbiased_prb] = re.findall(r"Ash +-\S+ \((\S+)\)", output)
    assert float(unbiased_prb) == approx(compute_all_scores(estimates, prices)["prb"], abs=0.02)
