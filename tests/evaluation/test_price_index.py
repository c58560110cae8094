"""`show --index` and `evaluate --time-adjust`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import ROOT, lasso, lasso_json

MONTHS = np.arange(36)
TRUE_INDEX = 100 * np.exp(0.008 * MONTHS + 0.08 * np.sin(MONTHS / 4))


def generate_market(count, seed=0, noise=0.1):
    """Later sales are of larger houses, and more often in the expensive town."""
    rng = np.random.default_rng(seed)
    months = rng.integers(36, size=count)
    areas = rng.lognormal(7.2 + 0.012 * months + 0.1 * np.cos(months / 3), 0.3).round()
    is_expensive = rng.random(count) < 0.2 + 0.015 * months
    values = 1_500 * areas**0.7 * np.where(is_expensive, 1.4, 1) * TRUE_INDEX[months] / 100
    dates = (np.datetime64("2019-01") + months.astype("timedelta64[M]")).astype("datetime64[D]")
    return pd.DataFrame(
        {
            "date": (dates + rng.integers(28, size=count).astype("timedelta64[D]")).astype(str),
            "price": (values * rng.lognormal(0, noise, count)).round(),
            "area": areas,
            "town": np.where(is_expensive, "Ash", "Birch"),
        }
    )


@pytest.fixture(scope="module")
def model():
    return lasso_cli.fit(generate_market(15_000))


@pytest.mark.parametrize("options", [{}, {"expand": True}])
def test_index_is_within_two_percent_under_drifting_mix(options):
    sales = generate_market(15_000)
    raw_medians = sales.groupby(sales.date.str[:7]).price.median()
    assert 100 * raw_medians.iloc[-1] / raw_medians.iloc[0] > 1.4 * TRUE_INDEX[-1]
    index = lasso_cli.fit(sales, **options).build_index()
    assert list(index.period) == list(raw_medians.index)
    assert list(index["index"]) == approx(TRUE_INDEX, rel=0.02)


@pytest.mark.parametrize(("count", "first_period"), [(900, "2019-Q1"), (150, "2019")])
def test_thin_market_gets_longer_periods(count, first_period):
    model = lasso_cli.fit(generate_market(count))
    index = model.build_index()
    assert (index.period[0], index["index"][0]) == (first_period, 100)
    assert index.sales.sum() == count - model.rows.outliers


def test_sales_dated_by_year_get_yearly_index():
    sales = generate_market(4_000).query("date < '2021'")
    sales = sales.assign(sale_year=sales.date.str[:4].astype(int)).drop(columns="date")
    model = lasso_cli.fit(sales)
    index = model.build_index()
    assert list(index.period) == ["2019", "2020"]
    adjusted = model.evaluate(sales, as_of="2020", time_adjust=True, by="sale_year")["by"]
    assert [year["median_ratio"] for year in adjusted.values()] == approx([1, 1], abs=0.02)


def test_show_writes_table_and_plot(model):
    model.save("model.json")
    output = lasso("show", "model.json", "--index", "-o", "index.csv", "--plot", "index.svg").stdout
    assert "2019-01 = 100" in output
    assert "2019-01 = 100" in Path("index.svg").read_text()
    pd.testing.assert_frame_equal(pd.read_csv("index.csv"), model.build_index())
    assert len(lasso_json("show", "model.json", "--index")["index"]) == 36


def test_model_without_date_has_no_index(sales):
    lasso("fit", "sales.csv", "--exclude", "date", "-o", "model.json")
    assert "no date of sale" in lasso("show", "model.json", "--index", code=1).stderr


def test_version_1_model_with_date_must_be_fitted_again():
    model_path = ROOT / "tests/stored/v1/year_only.json"
    assert "Fit it again" in lasso("show", model_path, "--index", code=1).stderr


def test_last_period_with_few_sales_does_not_scale_adjusted_prices():
    sales = generate_market(4_000)
    late_sales = sales.query("date >= '2021-12'")[:2].assign(date="2022-01-02")
    model = lasso_cli.fit(pd.concat([sales, late_sales.assign(price=0.8 * late_sales.price)]))
    index = model.build_index()["index"]
    assert index.iloc[-1] < 0.92 * index.iloc[-2]
    december, january = (
        model.evaluate(sales, as_of=day, time_adjust=True)["median_ratio"]
        for day in ("2021-12-15", "2022-01-02")
    )
    assert january == approx(december, abs=0.01)


def test_time_adjustment_removes_trend_from_ratios(model):
    sales = generate_market(3_000, seed=1, noise=0)
    options = {"as_of": "2021-06-15", "by": "year(date)"}
    assert model.evaluate(sales, **options)["cod"] > 5
    adjusted = model.evaluate(sales, time_adjust=True, **options)
    assert adjusted["cod"] < 1
    medians = [year["median_ratio"] for year in adjusted["by"].values()]
    assert np.ptp(medians) < 0.01


def test_adjusted_price_is_scaled_by_index(model):
    sale = pd.DataFrame({"date": ["2019-03-10"], "price": 3e5, "area": 1500, "town": "Ash"})
    index = model.build_index().set_index("period")["index"]
    estimate = model.predict(sale, as_of="2020-07-01").prediction[0]
    result = model.evaluate(sale, as_of="2020-07-01", time_adjust=True)
    assert result["median_ratio"] == approx(estimate / (3e5 * index["2020-07"] / index["2019-03"]))


def test_undated_and_later_sales_are_reported(model):
    sales = generate_market(50, seed=1)
    sales.loc[:2, "date"] = ""
    sales.loc[3:4, "date"] = "2023-01-01"
    result = model.evaluate(sales, as_of="2022-06-01", time_adjust=True)
    values_by_code = {item["code"]: item["values"] for item in result["diagnostics"]}
    assert result["n"] == 47
    assert values_by_code["rows_excluded"]["counts"] == "3 with no date of sale"
    assert values_by_code["sales_outside_index"]["count"] == 2
    assert "valuation_outside_index" in values_by_code


def test_time_adjustment_requires_both_dates(model):
    sales = generate_market(50)
    with pytest.raises(lasso_cli.OptionError, match="--as-of"):
        model.evaluate(sales, time_adjust=True)
    with pytest.raises(lasso_cli.DataError, match="no column `date`"):
        model.evaluate(sales.drop(columns="date"), as_of="2020-01-01", time_adjust=True)
