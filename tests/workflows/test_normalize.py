import numpy as np
import pytest

from tests.support import lasso, lasso_csv, lasso_json, make_sales


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], lambda x, new: (new - x.mean()) / x.std(ddof=0)),
        (["--ddof", 1], lambda x, new: (new - x.mean()) / x.std(ddof=1)),
        (["--normalize", "l2"], lambda x, new: new / np.linalg.norm(x)),
        (
            ["--method", "l2-centered"],
            lambda x, new: (new - x.mean()) / np.linalg.norm(x - x.mean()),
        ),
    ],
)
def test_saved_scales_apply_to_test_data(sales, flags, expected):
    new = make_sales(20, 1)
    new.to_csv("new.csv", index=False)
    training = lasso_csv("normalize", "sales.csv", *flags, "--save-scales", "scales.json")
    np.testing.assert_allclose(training.area, expected(sales.area, sales.area))
    test = lasso_csv("normalize", "new.csv", "--scales", "scales.json")
    np.testing.assert_allclose(test.rooms, expected(sales.rooms, new.rooms))


def test_other_columns_pass_through_and_blanks_are_preserved(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,note,flat\n007,1,1.50,5\n008,,b,5\n009,3,c,5\n")
    stdout = lasso("normalize", "a.csv", "--features", "x,flat,twice = 2*x").stdout
    assert (
        stdout == "id,x,note,flat,twice\n007,-1.0,1.50,0.0,-1.0\n008,,b,0.0,\n009,1.0,c,0.0,1.0\n"
    )


@pytest.mark.parametrize("terms", ["z = area, z = rooms", "price = area"])
def test_duplicate_term_name_is_rejected(sales, terms):
    assert "is taken" in lasso("normalize", "sales.csv", "--features", terms, code=2).stderr


def test_passed_through_numbers_use_decimal_points(tmp_path):
    (tmp_path / "de.csv").write_text("id;area;price\n007;80,5;221.900\n008;90,5;1.200.000,50\n")
    written = lasso("normalize", "de.csv").stdout
    assert written == "id,area,price\n007,-1.0,221900\n008,1.0,1200000.5\n"


def test_row_number_is_not_normalized(sales):
    sales.assign(station=range(1, 301)).to_csv("sales.csv", index=False)
    assert list(lasso_json("normalize", "sales.csv")["scales"]) == ["area", "rooms"]


@pytest.mark.parametrize(("method", "expected"), [("l2", 300**-0.5), ("zscore", 1)])
def test_add_constant_writes_first_column_that_scales_file_repeats(sales, method, expected):
    flags = ["--method", method, "--add-constant", "--save-scales", "scales.json"]
    training = lasso_csv("normalize", "sales.csv", *flags)
    sales[:7].to_csv("new.csv", index=False)
    for table in training, lasso_csv("normalize", "new.csv", "--scales", "scales.json"):
        assert list(table) == ["constant", *sales]
        np.testing.assert_allclose(table.constant, expected)


def test_add_constant_rejects_existing_column_of_that_name(sales):
    sales.assign(Constant=2).to_csv("sales.csv", index=False)
    assert "Rename it" in lasso("normalize", "sales.csv", "--add-constant", code=1).stderr
