"""Confidence intervals, verdicts, MKI and the test for sales chasing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from lasso_cli.evaluation import confidence, scores
from lasso_cli.evaluation.sales_chasing import detect_sales_chasing
from lasso_cli.evaluation.standards import DEFAULT_RANGES, RATIO_STATISTICS, get_verdict
from lasso_cli.evaluation.study import compute_all_scores
from tests.support import lasso, lasso_json

EVALUATE_ROLL = ("evaluate", "model.csv", "roll.csv")


def write_roll(estimates, prices, **columns):
    Path("model.csv").write_text("term,coefficient\nassessed,1\n")
    pd.DataFrame({"assessed": estimates, "price": prices, **columns}).to_csv(
        "roll.csv", index=False
    )


def draw_lognormal_sales(rng, count):
    estimates = rng.lognormal(12, 0.5, count)
    return estimates, estimates * rng.lognormal(0, 0.15, count)


def draw_regressive_sales(rng, count):
    """The errors have heavy tails, and the prices have ties."""
    values = rng.lognormal(12, 0.7, count)
    prices = np.round(values * np.exp(0.1 * rng.standard_t(6, count)), -3)
    return 0.9 * values * (values / 160_000) ** -0.05, prices


def test_mki_and_weighted_mean_match_worked_example():
    write_roll([110, 190, 300, 360, 450], [100, 200, 300, 400, 500])
    result = lasso_json(*EVALUATE_ROLL)
    assert result["mki"] == approx(0.9043, abs=5e-5)
    assert result["weighted_mean_ratio"] == approx(1410 / 1500)
    assert result["confidence_intervals"] == dict.fromkeys(RATIO_STATISTICS)


def test_mki_does_not_depend_on_order_of_tied_prices():
    estimates, prices = np.array([90.0, 130, 210, 280]), np.array([100.0, 100, 200, 300])
    ranks = np.array([1.5, 1.5, 3, 4])
    ginis = [2 * ranks @ values / values.sum() - 5 for values in (estimates, prices)]
    assert scores.compute_mki(estimates, prices) == approx(ginis[0] / ginis[1])
    assert scores.compute_mki(estimates[::-1], prices[::-1]) == approx(ginis[0] / ginis[1])


@pytest.mark.parametrize("count", [6, 9, 17, 41, 100, 5_001])
def test_median_interval_matches_scipy_quantile_test(count):
    estimates, prices = draw_lognormal_sales(np.random.default_rng(count), count)
    result = compute_all_scores(estimates, prices)
    expected = stats.quantile_test(estimates / prices).confidence_interval()
    assert (result["median_ratio_lower"], result["median_ratio_upper"]) == tuple(expected)


def test_prb_interval_uses_students_t():
    estimates, prices = draw_lognormal_sales(np.random.default_rng(0), 12)
    median = np.median(estimates / prices)
    line = stats.linregress(np.log2((estimates / median + prices) / 2), estimates / prices / median)
    expected = stats.t.interval(0.95, 10, line.slope, line.stderr)
    result = compute_all_scores(estimates, prices)
    assert (result["prb_lower"], result["prb_upper"]) == approx(expected)


def test_jackknife_matches_recomputation_without_each_sale():
    estimates, prices = draw_regressive_sales(np.random.default_rng(0), 30)
    prices = np.sort(np.round(prices, -4))
    influences = confidence._compute_jackknife_influences(estimates, prices)
    for key, values in influences.items():
        expected = []
        for row in range(30):
            expected.append(
                compute_all_scores(np.delete(estimates, row), np.delete(prices, row))[key]
            )
        assert np.sort(-values / 29) == approx(np.sort(expected))


@pytest.mark.parametrize(
    ("draw_sales", "count"), [(draw_lognormal_sales, 40), (draw_regressive_sales, 300)]
)
def test_intervals_cover_about_95_percent(draw_sales, count):
    rng = np.random.default_rng(1)
    population = compute_all_scores(*draw_sales(rng, 400_000))
    samples = pd.DataFrame([compute_all_scores(*draw_sales(rng, count)) for _ in range(600)])
    for key in RATIO_STATISTICS:
        is_above_lower = samples[f"{key}_lower"] <= population[key]
        is_covered = is_above_lower & (population[key] <= samples[f"{key}_upper"])
        assert is_covered.mean() == approx(0.95, abs=0.03), key


def test_batched_intervals_match_unbatched(monkeypatch):
    sales = draw_regressive_sales(np.random.default_rng(0), 8_000)
    expected = compute_all_scores(*sales)
    for module in scores, confidence:
        monkeypatch.setattr(module, "BATCH_ROW_COUNT", 2_000)
    assert compute_all_scores(*sales) == approx(expected, rel=2e-4)


@pytest.mark.parametrize(
    ("estimates", "prices"),
    [
        ([5] * 8, [5] * 8),
        ([0] * 8, range(1, 9)),
        ([1] * 7 + [9], [1] * 7 + [2]),
        ([1, 1, 1, 1, 1, -9], range(1, 7)),
        ([1e120, *range(1, 30)], range(1, 31)),
        (range(8), [0] * 8),
    ],
)
def test_degenerate_sales_give_strict_json(estimates, prices):
    write_roll(list(estimates), list(prices), town="Ash")
    result = lasso_json(*EVALUATE_ROLL, "--by", "town")
    assert result["by"]["Ash"]["n"] == result["n"] == len(prices)
    assert "verdict" in lasso(*EVALUATE_ROLL, "--by", "town").stdout


@pytest.mark.parametrize(
    ("value", "lower", "upper", "expected"),
    [
        (14, 12, 16, "met"),
        (15.01, 13, 17, "inconclusive"),
        (18, 15.1, 21, "not met"),
        (3, 2, 4, "too uniform"),
        (18, None, None, "too few sales"),
    ],
)
def test_statistic_fails_only_if_whole_interval_is_out_of_range(value, lower, upper, expected):
    cod_scores = {"cod": value, "cod_lower": lower, "cod_upper": upper}
    assert get_verdict(cod_scores, "cod", DEFAULT_RANGES) == expected


def test_skewed_median_interval_that_reaches_range_is_accepted():
    ratios = np.concatenate([np.linspace(0.8, 0.85, 21), np.linspace(0.92, 1.05, 20)])
    write_roll(1000 * ratios, [1000] * 41)
    result = lasso_json(*EVALUATE_ROLL)
    expected = {"lower": ratios[13], "upper": ratios[27]}
    assert result["confidence_intervals"]["median_ratio"] == approx(expected)
    assert result["verdicts"]["median_ratio"] == "inconclusive"
    assert result["accepted"]["median_ratio"]


def test_cod_range_changes_verdicts():
    rng = np.random.default_rng(0)
    prices = rng.lognormal(12, 0.5, 2_000)
    write_roll(prices * rng.normal(1, 0.22, 2_000), prices, town="Ash")
    assert not lasso_json(*EVALUATE_ROLL)["accepted"]["cod"]
    result = lasso_json(*EVALUATE_ROLL, "--cod-range", "5,20", "--by", "town")
    assert result["verdicts"]["cod"] == result["by"]["Ash"]["verdicts"]["cod"] == "met"
    assert "is not a range" in lasso(*EVALUATE_ROLL, "--cod-range", "20,5", code=2).stderr


def test_ratio_statistics_are_printed_before_error_scores():
    write_roll(*draw_lognormal_sales(np.random.default_rng(0), 50))
    output = lasso(*EVALUATE_ROLL).stdout
    assert output.index("median ratio") < output.index("MKI") < output.index("RSS")


def test_shuffled_ratios_separate_bias_from_noise():
    rng = np.random.default_rng(0)
    values = rng.lognormal(12, 0.3, 10_000)
    prices = values * rng.lognormal(0, 0.15, 10_000)
    write_roll(values, prices)
    unbiased = lasso_json(*EVALUATE_ROLL)
    assert unbiased["prb"] < -0.05
    assert unbiased["prb_unbiased"] == approx(unbiased["prb"], abs=0.01)
    write_roll(values * (values / np.exp(12)) ** -0.2, prices)
    regressive = lasso_json(*EVALUATE_ROLL)
    assert regressive["prb"] < regressive["prb_unbiased"] - 0.08


def test_sales_chasing_is_reported():
    rng = np.random.default_rng(0)
    estimates, prices = draw_lognormal_sales(rng, 500)
    estimates[:100] = prices[:100] * rng.uniform(0.99, 1.01, 100)
    write_roll(estimates, prices)
    result = lasso_json(*EVALUATE_ROLL)
    assert result["sales_chasing"]["suspected"]
    assert result["diagnostics"][0]["code"] == "sales_chasing"


@pytest.mark.parametrize("scale", [0.02, 0.05, 0.15])
@pytest.mark.parametrize("distribution", ["normal", "laplace"])
def test_peaked_or_rounded_errors_are_not_sales_chasing(distribution, scale):
    rng = np.random.default_rng(0)
    values = rng.lognormal(12.5, 0.4, 50_000)
    prices = values * np.exp(getattr(rng, distribution)(0, scale, 50_000))
    assert not detect_sales_chasing(values, prices).suspected
    assert not detect_sales_chasing(values.round(-3), prices.round(-3)).suspected
