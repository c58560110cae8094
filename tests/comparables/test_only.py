"""`predict --only`."""

import pandas as pd
import pytest

import lasso_cli
from tests.support import lasso, lasso_csv


def test_only_returns_those_rows_with_their_index(model, training_sales, houses):
    options = {"comparables": training_sales, "interval": 0.9, "explain": True}
    subjects = houses.head(200).set_axis(range(500, 700))
    expected = model.predict(subjects, **options)[(subjects.price > 3e5) & (subjects.area < 3000)]
    actual = model.predict(subjects, only="price > 300000 and area < 3000", **options)
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-6)


def test_only_skips_files_without_a_match(files, houses):
    houses.tail(5).to_csv("more.csv", index=False)
    only = ("--only", f"id == {houses.id.iloc[-2]}")
    comparables = ("--comparables", "sales.csv", "--comparables-output", "grid.csv")
    result = lasso_csv("predict", "model.json", "houses.csv", "more.csv", *only, *comparables)
    assert set(pd.read_csv("grid.csv").id) == {houses.id.iloc[-2]}
    assert result.id.tolist() == [houses.id.iloc[-2]]


def test_only_reads_recorded_dates_and_adds_line_numbers(model, houses):
    subjects = houses.head(30).drop(columns="id")
    subjects.to_csv("unlabeled.csv", index=False)
    result = model.predict("unlabeled.csv", only='date < "2020-04-01"', as_of="2020-12-01")
    expected_lines = subjects.index[subjects.date < "2020-04-01"] + 2
    assert result.line.astype(int).tolist() == expected_lines.tolist()


def test_strict_checks_only_the_selected_rows(model, houses):
    subjects = houses.head(3).assign(style=["Igloo", "Ranch", "Yurt"])
    assert len(model.predict(subjects, only='style == "Ranch"', strict=True)) == 1
    with pytest.raises(lasso_cli.DataError, match="row 3"):
        model.predict(subjects, only='style != "Igloo"', strict=True)


def test_condition_without_a_match_is_an_error(files):
    predict = ("predict", "model.json", "houses.csv", "--only")
    assert "No row of houses.csv meets --only id == 1" in lasso(*predict, "id == 1", code=1).stderr
    assert "--only: houses.csv has no column" in lasso(*predict, "pin == 1", code=1).stderr
