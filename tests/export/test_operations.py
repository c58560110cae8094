"""Each operation gives the same values in SQL as in `formula.evaluator`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from lasso_cli.export import levels
from lasso_cli.export.cells import CellReader
from lasso_cli.export.dialects import DIALECTS as DIALECT_TEMPLATES
from lasso_cli.export.operations import NUMERIC_TRANSLATIONS
from lasso_cli.export.query import Query
from lasso_cli.export.translator import CELL_TRANSLATIONS, Translator
from lasso_cli.formula import labels, nodes
from lasso_cli.formula.evaluator import ARITHMETIC, Evaluator
from lasso_cli.formula.nodes import Node, make_column, make_node, make_number
from lasso_cli.formula.operations import OPERATIONS
from lasso_cli.formula.parser import parse_expression
from lasso_cli.persistence.node_table import MODEL_ARG_COUNTS
from tests.export.engines import DIALECTS, run_statement

X, Y, Z = map(make_column, "xyz")
VALUES = [np.nan, -800, -2.5, -1, 0, 0.5, 1, 2, 3, 7, 1000]
YEARS = make_node("linear", X, params=(2020, 0.13))
OPERATION_EXAMPLES = [
    make_node("is_null", X),
    make_node("if", X, Y, Z),
    make_node("clamp", X, params=(-1, 2)),
    make_node("is_outside", X, params=(-np.inf, 2)),
    make_node("is_member", X, params=(0.5, 3)),
    make_node("is_member", X),
    make_node("hinge", X, params=(-1,)),
    make_node("ramp", X, params=(-1, 3)),
    make_node("ramp", X, params=(3, -1)),
    make_node("indicator", X, params=(2, 0.25)),
    make_node("lookup", X, params=(4, 5, np.nan)),
    make_node("lookup", X, params=tuple(range(5, 1_010))),
    make_node("lookup", X),
    make_node("interpolate", X, params=(-1, 1, 4, 10, 30, 20)),
    make_node("interpolate", X, params=(1, 5)),
    make_node("bin", X, params=tuple(range(-1, 40))),
    make_node("linear", X, Y, params=(1, -2, 1e-7)),
    make_node("center", X, params=(-3,)),
    make_node("product", X, Y, Z),
    make_node("maximum", X, Y),
    make_node("maximum", X),
    make_node("floor", X),
    make_node("radial_basis", X, Y, Z, Z, params=(1, -1, 2, 3, 0.2, 0.02)),
    make_node("radial_basis", X, Y, make_number(0), Z, params=(1, -1, 2, 3, 0.2, 0.02)),
    make_node("nearest_distance", X, Y, params=(0, 1, 2, 3, 5, -5, 1, 2)),
    make_node("mahalanobis", X, Y, params=(1, 2, 0.5, 0.1, -0.2, 3)),
    make_node("coalesce", X, Y),
    *(make_node(op, YEARS) for op in nodes.DATE_FUNCTIONS),
    *(make_node(op, X) for op in (*nodes.MATH_FUNCTIONS, "negate", "not")),
    *(make_node(op, X, Y) for op in (*"+-*/", *nodes.COMPARISONS, "and", "or", "blank_if")),
    *map(parse_expression, ["x^(y/20)", "x^3", "x^-1", "mod(x, 3)", "mod(x, -2)", "x - -y"]),
    *map(parse_expression, ["(x > 0)/((y > 0) + 1)", "x in (1, y)", "x - (y - z)", "x/(y*z)"]),
]


def translate_nodes(dialect, expressions):
    """A statement with the result columns r0, r1, ..."""
    query = Query(DIALECT_TEMPLATES[dialect], "houses", None)
    translator = Translator(CellReader(query, {}), Evaluator(1), (), "xyz")
    outputs = {f"r{k}": translator.translate_graph(node) for k, node in enumerate(expressions)}
    return query.format_statement(outputs)


def test_every_operation_has_a_translation():
    # The design builder expands these into other operations, or they are read as labels.
    handled_elsewhere = {*nodes.MULTI_COLUMN_FUNCTIONS, *nodes.TEXT_FUNCTIONS, "cat"}
    operations = {*OPERATIONS, *ARITHMETIC, *MODEL_ARG_COUNTS, *nodes.FUNCTIONS, *nodes.PRECEDENCE}
    assert operations - handled_elsewhere - {*NUMERIC_TRANSLATIONS, *CELL_TRANSLATIONS} == set()
    assert levels.LEVEL_TRANSFORMS.keys() == labels.LEVEL_TRANSFORMS.keys()


def test_every_numeric_translation_has_an_example():
    assert NUMERIC_TRANSLATIONS.keys() - {node.op for node in OPERATION_EXAMPLES} == set()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_operations_match_evaluator(dialect):
    frame = pd.DataFrame(product(VALUES, VALUES, [np.nan, 0, 1.5]), columns=list("xyz"))
    actual = run_statement(dialect, translate_nodes(dialect, OPERATION_EXAMPLES), frame)
    evaluator = Evaluator(len(frame), {make_column(name): frame[name].to_numpy() for name in frame})
    for index, node in enumerate(OPERATION_EXAMPLES):
        with np.errstate(invalid="ignore"):
            expected = evaluator.evaluate_numbers(node)
        result = actual[f"r{index}"].astype(float)
        np.testing.assert_allclose(result, expected, rtol=1e-12, err_msg=node.op)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_shared_nodes_are_not_expanded(dialect):
    node = X
    for _ in range(40):  # 2**40 leaves as a tree
        node = Node("linear", (node, node), params=(1.0, 0.5, 0.5))
    actual = run_statement(dialect, translate_nodes(dialect, [node]), pd.DataFrame({"x": [2]}))
    assert actual["r0"].tolist() == [42]


def test_large_sum_of_shared_features_stays_within_sqlite_limits():
    ramps = [make_node("ramp", X, params=(start, start + 2_000)) for start in range(2_100)]
    centered = [make_node("center", ramp, params=(0.5,)) for ramp in ramps]
    products = [make_node("product", centered[k], centered[k - 1]) for k in range(len(ramps))]
    node = make_node("linear", *ramps, *products, params=(0, *[1] * 2 * len(ramps)))
    x = np.array([5.0, 1_500.0])
    actual = run_statement("sqlite", translate_nodes("sqlite", [node]), pd.DataFrame({"x": x}))
    np.testing.assert_allclose(actual["r0"], Evaluator(2, {X: x}).evaluate_numbers(node))
