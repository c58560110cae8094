"""Prediction intervals: their coverage, and what widens them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import OptionError
from lasso_cli.model.intervals import ResidualQuantiles
from tests.support import TEST, TRAIN, make_sales


@pytest.mark.parametrize(
    "options", [{}, {"log_target": True}, None, {"expand": True, "log_target": False}]
)
def test_intervals_cover_king_county_test_sales_in_each_tercile(options, kc_expanded):
    model = kc_expanded if options is None else lasso_cli.fit(TRAIN, **options)
    predictions, price = model.predict(TEST, interval=0.9), pd.read_csv(TEST).price
    covered = price.between(predictions.lower, predictions.upper)
    assert 0.88 <= covered.mean() <= 0.92
    assert covered.groupby(pd.qcut(predictions.prediction, 3), observed=True).mean().min() >= 0.85


def test_interval_without_residuals_error_names_remedy(sales):
    with pytest.raises(OptionError, match="--cv 10"):
        lasso_cli.fit(sales, lambda_=100).predict(sales, interval=0.9)
    assert "lower" in lasso_cli.fit(sales, lambda_=100, cv=10).predict(sales, interval=0.9)


def test_small_sample_intervals_cover_each_size_quartile():
    def make_heteroscedastic_sales(n, seed):
        rng = np.random.default_rng(seed)
        area = rng.lognormal(7, 0.6, n)
        return pd.DataFrame({"area": area, "price": 200 * area * rng.normal(1, 0.15, n)})

    new = make_heteroscedastic_sales(4000, 1)
    predictions = lasso_cli.fit(make_heteroscedastic_sales(250, 0)).predict(new, interval=0.9)
    covered = new.price.between(predictions.lower, predictions.upper)
    assert covered.groupby(pd.qcut(new.area, 4), observed=True).mean().between(0.82, 0.97).all()


def test_interval_widens_with_distance_beyond_clamp(sales):
    houses = sales.loc[[0, 0, 0]].assign(area=[sales.area.max(), 4500, 6000])
    predictions = lasso_cli.fit(sales, expand=True).predict(houses, interval=0.9)
    assert (
        np.ptp(predictions.prediction) < 1e-6
        and (np.diff(predictions.upper / predictions.lower) > 0.01).all()
    )


def test_intervals_widen_for_unseen_levels_and_filled_cells():
    sales = make_sales(3000).assign(town=np.arange(3000) % 60)
    sales["price"] *= np.random.default_rng(1).lognormal(0, 0.4, 60)[sales.town]
    model = lasso_cli.fit(sales[:2000], log_target=True, categorical="town")
    new = sales[2000:]
    for rows in new, new.assign(town=99), new.assign(area=None):
        assert model.evaluate(rows, interval=0.9)["coverage"] == approx(90, abs=5)


def test_structurally_missing_number_does_not_widen_interval(sales):
    sales.loc[:49, "price"] += 120 * (2_000 - sales.area[:50])
    sales.loc[:49, ["town", "area"]] = "Flats", None
    priced = lasso_cli.fit(sales, log_target=True).predict(sales, interval=0.9)
    widths = np.log(priced.upper / priced.lower)
    assert widths[:50].median() <= widths[50:].max()


def test_interval_widths_follow_heteroscedasticity_but_not_noise():
    rng = np.random.default_rng(0)

    def compute_width_variation(scales):
        fitted = np.arange(240.0)
        quantiles = ResidualQuantiles.from_predictions(
            fitted, fitted + np.repeat(scales, 30) * rng.normal(size=240)
        )
        low, high = quantiles.compute_bounds(
            np.array(quantiles.centers), 0.9, is_proportional=False
        )
        return np.abs(np.diff(np.log(high - low))).mean()

    # The bands' own means would differ by 0.16.
    assert np.mean([compute_width_variation(np.ones(8)) for _ in range(50)]) < 0.06
    assert compute_width_variation([1, 3] * 4) == pytest.approx(np.log(3), rel=0.2)


def test_blank_district_with_coordinates_keeps_nominal_coverage(kc_expanded):
    """Explanations credit the zip code with the map's average, but coordinates still give that."""
    scores = kc_expanded.evaluate(pd.read_csv(TEST).assign(zipcode=None), interval=0.9)
    assert scores["coverage"] == approx(90, abs=2)
