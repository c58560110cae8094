"""SQL reads cells and matches levels as `predict` does, or else rejects the row."""

import numpy as np
import pandas as pd
import pytest

import lasso_cli
from lasso_cli.export.cells import CellReader
from lasso_cli.export.dialects import DIALECTS as DIALECT_TEMPLATES
from lasso_cli.export.query import Query
from lasso_cli.export.translator import Translator
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.labels import LEVEL_TRANSFORMS, build_level_lookup, lookup_level
from lasso_cli.formula.nodes import Node, make_column
from tests.export.engines import DIALECTS, assert_same_predictions, run_statement
from tests.support import make_sales

pytestmark = pytest.mark.parametrize("dialect", DIALECTS)

FRAGMENTS = {
    "": [
        "a",
        "B",
        "ab",
        "É",
        "é",
        "ß",
        "SS",
        "Я",
        "я",
        "x",
        " ",
        " ",
        "-",
        "_",
        ".",
        "\t",
        "–",
        "x0",
    ],
    "postal_area": ["SW", "e", "1", "1A", "1aa", " ", "K1A", "0B1", "x"],
    "zip_code": ["0", "501", "98103", "1234", " 1234x", "x", "98103-1234"],
    "subdivision": ["Oak", " ", " Ph", " unit ", ", #", "-No.", " sec", "2", "12-a", " IV", "one"],
}


def match_levels(dialect, levels, cells, transform=""):
    """The index of each cell's level, and the names of the unreadable columns."""
    labels = Node("cat", (make_column("c"),), transform)
    indices = tuple(map(float, range(len(levels))))
    query = Query(DIALECT_TEMPLATES[dialect], "houses", None)
    reader = CellReader(query, {})
    node = Node("level_index", (labels,), params=indices, levels=tuple(levels))
    index = Translator(reader, Evaluator(1), (), ()).translate_graph(node)
    outputs = {"i": index, "rejected": reader.build_rejected_column()}
    outputs["row"] = query.store_column(query.get_source_column("row"))
    frame = pd.DataFrame({"c": cells, "row": range(len(cells))})
    result = run_statement(dialect, query.format_statement(outputs), frame).sort_values("row")
    return result["i"].astype(float).to_numpy(), result["rejected"].notna().to_numpy()


@pytest.mark.parametrize("transform", FRAGMENTS)
def test_random_spellings_match_the_same_levels(dialect, transform):
    rng = np.random.default_rng(0)
    fragments = FRAGMENTS[transform]
    cells = ["".join(rng.choice(fragments, rng.integers(1, 6))).strip() for _ in range(1_500)]
    labels = list(map(LEVEL_TRANSFORMS.get(transform, str), cells))
    levels = [label for label in dict.fromkeys(labels[:200]) if not label.isdecimal()] + ["98103"]
    lookup = build_level_lookup(levels, range(len(levels)))
    expected = np.array([lookup_level(lookup, label) for label in labels])
    actual, is_rejected = match_levels(dialect, levels, cells, transform)
    assert is_rejected.mean() < 0.05
    assert 0.1 < np.isnan(expected).mean() < 0.9
    np.testing.assert_array_equal(actual[~is_rejected], expected[~is_rejected])


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (["0501", "2.5", "7"], [501, 7, 8], [0, 2, np.nan]),
        (["0501", "2.5", "7"], [501.0, 2.5, 7.000000000000001, np.nan], [0, 1, 2, np.nan]),
        (["0501", "000501", "2.5"], ["0501", "000501", " 2.50 ", "501"], [0, 1, 2, 1]),
        (["", "N", "Y"], ["NA", None, "yes", "FALSE", "1"], [0, 0, 2, 1, 2]),
        (["N", "Y"], [True, False], [1, 0]),
        (["2020-03-01"], ["2020-03-01 00:00:00", "2020-03"], [0, 0]),
        (["Istanbul", "Şişli"], ["ŞIŞLI", "İstanbul", "Zürich", "東京"], [1, *[np.nan] * 3]),
    ],
)
def test_levels_match_in_any_column_type(dialect, levels, cells, expected):
    actual, is_rejected = match_levels(dialect, levels, cells)
    np.testing.assert_array_equal(actual, expected)
    assert not is_rejected.any()


def test_level_in_unsupported_notation_is_rejected(dialect):
    cells = ["1,200", "Cafe\u0301", "Ｏak", "O\u200bak", "1e20"]
    _, is_rejected = match_levels(dialect, ["1200", "Café", "Oak"], cells)
    assert is_rejected.all()


@pytest.fixture(scope="module")
def linear_model():
    return lasso_cli.fit(make_sales(), features="area,date", lambda_=1)


def test_numbers_and_dates_as_text(dialect, linear_model):
    areas = ["1200", " 1200.5 ", "1.2e3", "+900", "", "NA", "unknown", "-5"]
    dates = [
        "2020-02-29",
        "2020-03-01T10:00:00",
        "20200415",
        "2020-05",
        "",
        None,
        "NA",
        "1969-07-20",
    ]
    assert_same_predictions(dialect, linear_model, pd.DataFrame({"area": areas, "date": dates}))


def test_date_types(dialect, linear_model):
    timestamps = pd.to_datetime(["2020-02-29 23:59", None, "2021-01-01 00:00"])
    for dates in (timestamps, [None if pd.isna(item) else item.date() for item in timestamps]):
        frame = pd.DataFrame({"area": [900, 1000, 1100], "date": dates})
        assert_same_predictions(dialect, linear_model, frame)


def test_unreadable_cell_gives_null_and_names_its_column(dialect, linear_model):
    rows = [(area, "2020-03-01") for area in ("1,200", "$5", "80 m2", "12abc")]
    rows += [("900", date) for date in ("3/4/2021", "2021-02-30", "2021-13-01", "44000")]
    frame = pd.DataFrame(rows, columns=["area", "date"])
    statement = linear_model.export(dialect=dialect, table="houses", keep="none")
    result = run_statement(dialect, statement, frame)
    assert result["prediction"].isna().all()
    assert result["unreadable_column"].tolist() == ["area"] * 4 + ["date"] * 4


def test_text_functions(dialect):
    rng = np.random.default_rng(0)
    frame = make_sales(200)
    addresses = ["1 Oak St, Ash", "2  Elm Rd,Birch,", "Mill, Low End, Ash", "Barn", ",9 Elm St"]
    frame["address"] = rng.choice([*addresses, ""], len(frame))
    frame["beds"] = rng.choice(["3+1", "Studio", "2.5 or 4", "many", "5+", "1x2x3"], len(frame))
    frame["zone"] = rng.choice(["R-1", "r1", "Mixed use", "MIXED_USE", ""], len(frame))
    terms = [f"cat({f}(address, {k}))" for f in ("word", "part") for k in (1, 2, -1, -2)]
    terms += ["figure(beds, 1)", "figure(beds, 2)", "missing(zone)", "cat(mod(rooms, 2)/2)"]
    terms += ['zone in ("r-1", "mixed use")', 'zone != "r1"', "cat(year(date))", "rooms == 3"]
    model = lasso_cli.fit(frame, features=terms, lambda_=1)
    assert_same_predictions(dialect, model, frame)
