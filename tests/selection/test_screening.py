"""The choice of products, and the folds that an expanded fit tests."""

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from lasso_cli.workflows import fit


def make_interacting_sales(row_count=1_000):
    rng = np.random.default_rng(0)
    sales = pd.DataFrame(rng.uniform(-1, 1, (row_count, 5)), columns=list("abcde"))
    return sales.assign(price=np.exp(12 + sales.a * sales.b + rng.normal(0, 0.05, row_count)))


def test_interaction_without_main_effects_is_found():
    assert lasso_cli.fit(make_interacting_sales(), expand=True, cv=3).scores["cv"]["rmse"] < 0.06


def test_shuffled_target_gets_no_cross_validated_skill():
    sales = make_interacting_sales()
    sales["price"] = np.random.default_rng(1).permutation(sales.price)
    assert lasso_cli.fit(sales, expand=True, cv=5).scores["cv"]["r2"] <= 0.01


@pytest.mark.parametrize(
    ("options", "folds"),
    [({}, "1 cross-validation fold, 20% of the rows"), ({"cv": 3}, "3-fold cross-validation")],
)
def test_large_expanded_fit_tests_part_of_the_rows_unless_cv_is_given(options, folds, monkeypatch):
    monkeypatch.setattr(fit, "MIN_TESTED_ROW_COUNT", 200)
    model = lasso_cli.fit(make_interacting_sales(), expand=True, **options)
    assert model.choice.reason.endswith(folds)
