import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from lasso_cli.preprocessing.hashing import Holdout
from tests.support import lasso, lasso_json, make_sales

IS_HELD_OUT = Holdout(0.25, 0).select_keys(np.arange(300))


@pytest.fixture
def data():
    make_sales().to_csv("all.csv", index=False)
    return make_sales()


def test_holdout_selection_is_stable():
    """Saved models draw their rows again."""
    assert np.flatnonzero(IS_HELD_OUT)[:8].tolist() == [10, 16, 19, 22, 25, 26, 27, 29]
    assert np.flatnonzero(Holdout(0.25, 7).select_keys(np.arange(300)))[:8].tolist() == [
        6,
        8,
        9,
        12,
        15,
        16,
        17,
        20,
    ]


@pytest.mark.parametrize("extra", [[], ["--expand"]])
def test_holdout_equals_fit_and_test_on_split_files(data, extra):
    data[~IS_HELD_OUT].to_csv("rest.csv", index=False)
    data[IS_HELD_OUT].to_csv("held.csv", index=False)
    actual = lasso_json("fit", "all.csv", "--holdout", 0.25, *extra)
    expected = lasso_json("fit", "rest.csv", "--test", "held.csv", *extra)
    assert actual["coefficients"] == pytest.approx(expected["coefficients"])
    assert actual["scores"]["test"] == pytest.approx(expected["scores"]["test"])


def test_evaluate_scores_only_held_out_rows_of_training_file(data):
    lasso("fit", "all.csv", "--no-robust", "--holdout", 0.25, "-o", "model.json")
    test_scores = json.loads(Path("model.json").read_text())["scores"]["test"]
    scores = lasso_json("evaluate", "model.json", "all.csv")
    assert (scores["n"], scores["on_training_data"]) == (IS_HELD_OUT.sum(), False)
    assert scores["rmse"] == pytest.approx(test_scores["rmse"])
    data[:200].to_csv("other.csv", index=False)
    scores = lasso_json("evaluate", "model.json", "other.csv")
    assert scores["n"] == 200
    assert "all these rows are scored" in " ".join(scores["notes"])


@pytest.mark.parametrize(
    ("args", "code", "expected_message"),
    [
        ([1e-9], 1, "drew no usable row"),
        ([20], 2, "--holdout"),
        ([0.2, "--test", "all.csv"], 2, "--test"),
        ([0.2, "--time-split", "date"], 2, "split your folds or periods"),
    ],
)
def test_invalid_holdout_is_rejected(data, args, code, expected_message):
    assert expected_message in lasso("fit", "all.csv", "--holdout", *args, code=code).stderr


@pytest.mark.parametrize("share", [2, "half", None])
def test_corrupt_holdout_share_is_rejected(data, share):
    document = lasso_json("fit", "all.csv", "--holdout", 0.25)
    document["options"]["holdout"] = share
    Path("model.json").write_text(json.dumps(document))
    assert "damaged" in lasso("evaluate", "model.json", "all.csv", code=1).stderr


def test_predict_marks_held_out_rows_only_for_training_data(data):
    model = lasso_cli.fit(data, holdout=0.25)
    assert (model.predict(data).held_out == "yes").tolist() == IS_HELD_OUT.tolist()
    assert "held_out" not in model.predict(data[:200])


def test_groups_are_held_out_whole(data):
    data["id"] = data.index % 100 + 7_000
    model = lasso_cli.fit(data, holdout=0.25, group_by="ID")
    held = model.predict(data.assign(id=data.id.map("0{}".format))).held_out == "yes"
    assert 0 < held.sum() == 300 - model.rows.used == model.evaluate(data)["n"]
    assert (held.groupby(data.id).nunique() == 1).all()


def test_reordered_training_data_as_test_set_is_reported(data):
    notes = lasso_cli.fit(data, test=data.sort_values("area")).notes
    assert notes[0] == "The test file is training data, so its scores flatter the model."


def test_training_data_is_recognized_after_reformatting(data):
    model = lasso_cli.fit("all.csv", holdout=0.25)
    resaved = data.assign(price=data.price * (1 + 1e-15), note="x").rename(columns=str.upper)
    resaved.to_csv("resaved.csv", sep=";", index=False)
    assert model.evaluate("resaved.csv")["n"] == IS_HELD_OUT.sum()
    scores = model.evaluate(data.sort_values("area"))
    assert (scores["n"], scores["on_training_data"]) == (300, True)
    assert not model.evaluate(make_sales(seed=1))["on_training_data"]


def test_other_sheet_of_workbook_is_not_training_data():
    with pd.ExcelWriter("book.xlsx") as book:
        for seed, sheet in enumerate(["Old", "New"]):
            make_sales(seed=seed).to_excel(book, sheet_name=sheet, index=False)
    lasso("fit", "book.xlsx", "--holdout", 0.25, "-o", "model.json")
    for sheet, count in ("old", IS_HELD_OUT.sum()), ("new", 300):
        scores = lasso_json("evaluate", "model.json", "book.xlsx", "--sheet", sheet)
        assert (scores["n"], scores["on_training_data"]) == (count, False)
    assert "book.xlsx, sheet Old" in lasso("show", "model.json").stdout


def test_evaluate_applies_fit_condition_to_held_out_rows(data):
    model = lasso_cli.fit(data, robust=False, holdout=0.25, where="rooms > 2")
    assert model.evaluate(data)["rss"] == pytest.approx(model.scores["test"]["rss"])
    assert (
        model.evaluate(data, where="rooms < 5")["n"]
        == (IS_HELD_OUT & data.rooms.isin([3, 4])).sum()
    )
    assert model.evaluate(data, where="rooms <= 2")["n"] == (data.rooms <= 2).sum()
