"""A CSV of coefficients as the model of `predict`."""

import pytest
from pytest import approx

from tests.support import lasso, lasso_csv


@pytest.mark.parametrize("extra", [[], ["--log-target"]])
def test_coefficient_csv_predicts_as_model_file_does(sales, extra):
    for name in "model.json", "model.csv":
        lasso("fit", "sales.csv", "--features", "area,date,r = -sqrt(rooms)", *extra, "-o", name)
    expected, actual = (
        lasso_csv("predict", name, "sales.csv").prediction for name in ("model.json", "model.csv")
    )
    assert actual.tolist() == approx(expected.tolist(), rel=1e-9)


def test_handwritten_coefficient_csv_gives_no_price_for_missing_cell(sales, tmp_path):
    (tmp_path / "mine.csv").write_text("term,coefficient\nintercept,5\narea,2\nrooms^2,1\n")
    (tmp_path / "new.csv").write_text("area,rooms\n10,3\n,3\n")
    assert (
        lasso("predict", "mine.csv", "new.csv").stdout
        == 'prediction,flags\n34.0,\n,"missing: area; no price"\n'
    )


def test_coefficient_csv_with_levels_is_rejected(sales):
    lasso("fit", "sales.csv", "--no-robust", "-o", "model.csv")
    assert "`town=Ash` on: categories" in lasso("predict", "model.csv", "sales.csv", code=1).stderr
