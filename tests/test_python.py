import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from pytest import approx

import lasso_cli
from lasso_cli import DataError, LassoError, OptionError
from lasso_cli.solver.problem import Objective
from tests.oracle import compute_optimality
from tests.support import ORTHOGONAL, lasso_json


def test_dataframe_file_and_command_give_same_model(sales):
    before, options = (
        sales.copy(),
        {"features": ["area", "town"], "lambda_": np.array([10.0, 1000])},
    )
    printed = lasso_json("fit", "sales.csv", "--features", "area,town", "--lambda", "10,1000")
    for data in sales, "sales.csv", ["sales.csv"]:
        assert lasso_cli.fit(data, **options).coefficients == printed["coefficients"]
    assert sales.equals(before)


def test_public_names_are_documented():
    assert all(getattr(lasso_cli, name).__doc__ for name in lasso_cli.__all__)


@pytest.mark.parametrize(
    "call",
    [
        lambda: lasso_cli.fit("nowhere.csv"),
        lambda: lasso_cli.fit(np.ones((3, 3))),
        lambda: lasso_cli.fit([]),
        lambda: lasso_cli.fit(ORTHOGONAL, target="y", output="model.json"),
        lambda: lasso_cli.load("nowhere.json"),
        lambda: lasso_cli.path(ORTHOGONAL, target="y").coefficients,
    ],
)
def test_invalid_calls_raise_lasso_error(call):
    with pytest.raises(LassoError):
        call()


@pytest.mark.parametrize("order", ["C", "F"])
def test_lasso_path_accepts_read_only_arrays_in_either_order(order):
    x, y = np.array(ORTHOGONAL[["x1", "x2"]], float, order=order), np.array(ORTHOGONAL.y, float)
    x.flags.writeable = y.flags.writeable = False
    path = lasso_cli.lasso_path(x, y, [0.5, 3, 1])
    assert path.lambdas.tolist() == [3, 1, 0.5]
    assert path.coefficients == approx(np.array([[0, 0], [2, 0], [2.5, 0.5]]))
    assert path.intercepts == approx(10)
    assert lasso_cli.lasso_path(x, y).lambdas[[0, 99]] == approx([3, 3e-4])


@pytest.mark.parametrize(
    ("x", "y", "more", "error"),
    [
        ([[1], [np.nan]], [1, 2], {}, DataError),
        ([[1], [2]], [1, np.inf], {}, DataError),
        ([["a"], ["b"]], [1, 2], {}, DataError),
        ([[1], [2]], [1, 2, 3], {}, DataError),
        ([[1], [2]], [1, 2], {"lambdas": [-1]}, OptionError),
        ([[1], [2]], [1, 2], {"normalize": "unit"}, OptionError),
    ],
)
def test_lasso_path_rejects_invalid_input(x, y, more, error):
    with pytest.raises(error):
        lasso_cli.lasso_path(x, y, **more)


def test_multithreaded_lasso_path_is_optimal():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4001, 100))
    y = x[:, 0] + rng.normal(size=4001)
    path = lasso_cli.lasso_path(x, y, [0.01])
    assert (
        compute_optimality(x, y, None, Objective(), 0.01, path.intercepts[0], path.coefficients[0])[
            0
        ]
        < 1e-9
    )


def test_valid_and_test_accept_dataframes(sales):
    from_file = lasso_cli.fit(sales[:200], valid="sales.csv", test="sales.csv")
    model = lasso_cli.fit(sales[:200], valid=sales, test=sales)
    assert model.scores == from_file.scores and model.options["test"] == "DataFrame"


def test_normalize_keeps_index_and_numeric_columns_and_saves_scales(sales):
    training, test = sales[:200], sales[200:]
    normalized = lasso_cli.normalize(training, ddof=1)
    assert normalized.centers == approx(training[["area", "rooms"]].mean().to_dict())
    assert normalized.scales == approx(training[["area", "rooms"]].std().to_dict())
    normalized.save_scales("scales.json")
    frame = lasso_cli.normalize(test, scales="scales.json").frame
    expected_areas = (test.area - training.area.mean()) / training.area.std()
    assert frame.area.to_dict() == approx(expected_areas.to_dict())
    for name in "id", "price", "town":
        assert frame[name].tolist() == test[name].tolist()


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.table], ids=["polars", "arrow"])
def test_polars_and_arrow_tables_give_same_results_as_pandas(sales, convert):
    sales = sales.assign(date=pd.to_datetime(sales.date), rooms=sales.rooms.astype("Int64"))
    sales.loc[:4, "rooms"] = None
    table, expected = convert(sales), lasso_cli.fit(sales, test=sales)
    model = lasso_cli.fit(table, test=table)
    assert model.coefficients == expected.coefficients
    assert model.scores == expected.scores
    assert model.predict(table).equals(expected.predict(sales))
    assert lasso_cli.normalize(table).frame.equals(lasso_cli.normalize(sales).frame)
