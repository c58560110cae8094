"""`predict --compare`."""

from pathlib import Path

import numpy as np
import pytest

import lasso_cli
from tests.support import lasso, lasso_csv

PREDICT = ("predict", "model.json", "houses.csv")


def test_changes_are_from_each_other_models_own_price(model, training_sales, houses):
    undated = lasso_cli.fit(training_sales, features="area", lambda_=0)
    expected = undated.predict(houses, round=100).prediction
    result = undated.predict(houses, compare=[model, undated], round=100)
    np.testing.assert_array_equal(result.compared_prediction_2, expected)
    assert not result.change_2.any()

    result = model.predict(houses, compare=undated, as_of="2020-06-01", mean=True, round=100)
    np.testing.assert_array_equal(result.compared_prediction, expected)
    np.testing.assert_array_equal(result.change, result.prediction - expected)
    np.testing.assert_allclose(result.change_percent, 100 * (result.prediction / expected - 1))


def test_note_summarizes_the_changes_of_all_files(files, houses):
    houses.iloc[20:101].to_csv("more.csv", index=False)
    Path("old.csv").write_text("term,coefficient\narea,110\n")
    arguments = (*PREDICT, "more.csv", "--compare", "old.csv")
    result = lasso_csv(*arguments)
    np.testing.assert_array_equal(result.compared_prediction, 110 * houses.area[:101])
    changes = result.change_percent / 100
    total = result.prediction.sum() / result.compared_prediction.sum() - 1
    note = " ".join(lasso(*arguments).stderr.split())
    assert (
        f"Change from old.csv: median {changes.median().round(4):+.1%}, total {total:+.1%}." in note
    )
    assert f"{(changes > 0.1).sum()} rise and {(changes < -0.1).sum()} fall" in note


def test_negative_price_has_no_relative_change(files):
    Path("old.csv").write_text("term,coefficient\nintercept,0\narea,-1\n")
    assert lasso_csv(*PREDICT, "--compare", "old.csv").change_percent.isna().all()


def test_explanation_gives_the_change(files, model, houses):
    Path("old.csv").write_text("term,coefficient\narea,10\n")
    lasso(*PREDICT, "--compare", "old.csv", "--explain", "-o", "appeal.txt")
    price, old_price = model.predict(houses.head(1)).prediction[0], 10 * houses.area[0]
    expected = f"{price - old_price:+,.0f} from {old_price:,} by old.csv"
    assert expected in Path("appeal.txt").read_text()


def test_error_names_the_compared_model(model, training_sales, houses):
    other = lasso_cli.fit(training_sales.assign(pool=houses.area), features="pool", lambda_=0)
    with pytest.raises(lasso_cli.DataError, match="--compare model 2: The model needs `pool`"):
        model.predict(houses, compare=other)
