"""Levels with one or two rows: in folds, in the (other) column and in flags."""

import numpy as np
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError
from tests.support import make_sales


def make_sales_with_singletons(singleton_count):
    """Each of the first `singleton_count` sales has its own town, and costs 50% more."""
    sales = make_sales(400).assign(fold=np.arange(400) // 100)
    sales.loc[: singleton_count - 1, "town"] = [f"Hamlet {k}" for k in range(singleton_count)]
    sales.loc[: singleton_count - 1, "price"] *= 1.5
    return sales


def test_level_absent_from_a_training_fold_does_not_inflate_the_cv_error():
    sales = make_sales_with_singletons(5)
    options = {"features": "area, rooms, town", "lambda_": 1, "fold_column": "fold"}
    expected = lasso_cli.fit(sales, **options).scores["cv"]["rmse"]
    sales.loc[[398, 399], "town"] = "Dale"  # both rows are in the last fold
    assert lasso_cli.fit(sales, **options).scores["cv"]["rmse"] == approx(expected, rel=0.05)


def test_frequent_singletons_share_a_column_that_prices_unseen_levels():
    sales = make_sales_with_singletons(60).drop(columns="fold")
    model = lasso_cli.fit(sales)
    assert not any("Hamlet" in name for name in model.coefficients)
    houses = sales.iloc[[100, 100]].assign(town=["Birch", "Unknown"])
    known, unseen = model.predict(houses).prediction
    assert unseen / known == approx(1.5, rel=0.05)


@pytest.mark.parametrize(("singleton_count", "flag"), [(3, "unseen level: town"), (60, "")])
def test_only_unusual_unseen_levels_are_flagged_but_strict_stops_at_all(singleton_count, flag):
    sales = make_sales_with_singletons(singleton_count).drop(columns="fold")
    model, house = lasso_cli.fit(sales), sales.iloc[[100]].assign(town="Unknown")
    assert model.predict(house)["flags"].tolist() == [flag]
    with pytest.raises(DataError, match="`town` has an unseen level"):
        model.predict(house, strict=True)
