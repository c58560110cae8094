"""Accuracy, intervals, and the sales that must have no influence."""

import numpy as np
import pandas as pd
import pytest

import lasso_cli


def compute_log_error(estimates, prices):
    return np.abs(np.log(estimates / prices)).mean()


def read_grid(model, houses, sales, **options):
    model.predict(houses, comparables=sales, comparables_output="grid.csv", **options)
    return pd.read_csv("grid.csv")


def test_comparables_recover_a_premium_that_the_model_misses(model, training_sales, houses):
    result = model.predict(houses, comparables=training_sales)
    np.testing.assert_array_equal(result.model_prediction, model.predict(houses).prediction)
    model_error = compute_log_error(result.model_prediction, houses.price)
    assert compute_log_error(result.prediction, houses.price) < 0.55 * model_error


def test_adjustment_vanishes_if_residuals_are_noise(training_sales, houses):
    columns = ["price", "area", "style"]  # no coordinates, dates or ids
    model = lasso_cli.fit(training_sales[columns])
    result = model.predict(houses[columns], comparables=training_sales[columns])
    model_error = compute_log_error(result.model_prediction, houses.price)
    assert compute_log_error(result.prediction, houses.price) < 1.01 * model_error


def test_newer_sales_move_prices_without_a_refit(model, unseen_sales, houses):
    later_sales = unseen_sales.assign(date="2021-02-10", price=unseen_sales.price * 1.25)
    before = model.predict(houses, comparables=unseen_sales, as_of="2020-12-31")
    after = model.predict(houses, comparables=later_sales, as_of="2021-02-15")
    expected_ratio = 1.25 * np.exp(-0.05)  # the prices were those of mid-2020
    assert (after.prediction / before.prediction).median() == pytest.approx(expected_ratio, 0.03)


@pytest.mark.parametrize("source", ["training_sales", "unseen_sales"])
def test_intervals_are_calibrated_and_narrower(model, houses, source, request):
    sales = request.getfixturevalue(source)
    result = model.predict(houses, comparables=sales, interval=0.9)
    plain = model.predict(houses, interval=0.9)
    assert 0.86 < houses.price.between(result.lower, result.upper).mean() < 0.95
    assert (result.upper - result.lower).mean() < 0.85 * (plain.upper - plain.lower).mean()


def test_evaluate_scores_the_prices_of_predict(model, training_sales, houses):
    options = {"comparables": training_sales, "interval": 0.8}
    sales = houses[houses.area > 2000]
    result = model.predict(sales, **options)
    scores = model.evaluate(houses, where="area > 2000", comparables_output="grid.csv", **options)
    assert scores["rss"] == pytest.approx(np.square(result.prediction - sales.price).sum())
    assert set(pd.read_csv("grid.csv").id) == set(sales.id)


def test_bad_sales_copies_and_order_have_no_influence(model, training_sales, houses):
    subjects = houses.head(60)
    bad_prices = np.resize([1, 100, 0, -5, np.nan, 1e9], len(subjects))
    neighbors = subjects.assign(id=subjects.id + 1, date="2020-06-01")
    dirty = pd.concat(
        [
            training_sales,
            training_sales.head(100),
            neighbors.assign(price=bad_prices),
            neighbors.assign(price=neighbors.price * 10),
        ]
    ).sample(frac=1, random_state=0)
    expected = model.predict(subjects, comparables=training_sales, interval=0.9)
    actual = model.predict(subjects, comparables=dirty, interval=0.9)
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-7)


@pytest.mark.parametrize("dropped", [[], ["price"], ["id"], ["id", "price"], ["price", "date"]])
def test_sale_and_its_copy_are_not_its_own_comparables(model, training_sales, dropped):
    subjects = training_sales.head(40)
    sales = pd.concat([subjects.assign(id=subjects.id + 3), training_sales])
    grid = read_grid(model, subjects.drop(columns=dropped), sales, as_of="2020-12-01")
    assert len(grid) == 400
    assert not (grid.price == subjects.price.to_numpy().repeat(10)).any()


def test_own_sale_is_recognized_by_id_after_a_correction(model, training_sales):
    subjects = training_sales.head(40)
    corrected = subjects.assign(area=subjects.area + 1, price=subjects.price + 1)
    grid = read_grid(model, corrected, training_sales)
    assert not (grid.id == grid.comparable_id).any()


def test_earlier_sale_of_the_same_house_is_a_comparable(model, training_sales):
    resales = training_sales.head(40).assign(date="2021-01-05").drop(columns="price")
    grid = read_grid(model, resales, training_sales)
    assert (grid.id == grid.comparable_id).sum() == len(resales)


def test_id_that_many_sales_share_does_not_identify_a_sale(model, training_sales):
    sales, subjects = training_sales.assign(id=1), training_sales.head(5).assign(id=1, area=2000)
    expected = model.predict(subjects.drop(columns="id"), comparables=sales.drop(columns="id"))
    actual = model.predict(subjects, comparables=sales)
    np.testing.assert_array_equal(actual.prediction, expected.prediction)


def test_fit_condition_applies_to_sales_except_on_dates(training_sales, houses):
    model = lasso_cli.fit(training_sales, where='style != "Villa" and date < "2020-09-01"')
    grid = read_grid(model, houses.head(50), training_sales)
    used = training_sales[training_sales.id.isin(grid.comparable_id)]
    assert set(used["style"]) == {"Ranch", "Tudor"}
    assert used.date.max() > "2020-09-01"


@pytest.mark.parametrize("sale_count", [1, 2, 5])
def test_few_sales_give_finite_prices(model, training_sales, sale_count):
    subjects = training_sales.head(8)
    result = model.predict(subjects, comparables=subjects.head(sale_count), interval=0.9)
    assert ((result.lower < result.prediction) & (result.prediction < result.upper)).all()
    if sale_count == 1:
        assert result.prediction[0] == result.model_prediction[0]


def test_blank_cells_and_unseen_levels_are_priced(model, training_sales, houses):
    subjects = houses.head(4).astype({"area": float})
    subjects.loc[0, ["latitude", "longitude"]] = np.nan
    subjects.loc[1, ["area", "date"]] = np.nan
    subjects.loc[2, "style"] = "Igloo"
    subjects.loc[3, ["latitude", "area"]] = 1e30
    result = model.predict(subjects, comparables=pd.concat([training_sales, subjects]))
    assert (result.prediction / result.model_prediction).between(0.5, 2).all()
