"""A CSV of `term,coefficient` as a model. `fit` also writes `formula` and `target`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from lasso_cli.errors import DataError, ModelError, OptionError
from lasso_cli.formula.nodes import Node, is_multi_column, make_node
from lasso_cli.formula.parser import parse_expression
from lasso_cli.io import Chunk, Table, read_table, start_workers
from lasso_cli.model.fitted import Check, Target
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.groups import ReadingOptions
from lasso_cli.preprocessing.binding import join_column_name
from lasso_cli.preprocessing.design import Design, Feature, NumericInput

INTERCEPT_NAMES = ("intercept", "(intercept)", "constant", "const")
MISSING = "missing"  # the flag of a blank cell, which such a model cannot fill


def read_coefficient_csv(file: Path) -> Predictor:
    with start_workers() as workers:
        table = read_table([file], ReadingOptions(), workers, verbatim=lambda _: True)
        if not (table.lookup_column("term") and table.lookup_column("coefficient")):
            raise ModelError(
                f"{file} is not a model: a CSV needs the columns `term` and `coefficient`. "
                "Name the model first, and then the data."
            )
        columns = [name for name in ("term", "formula", "target") if table.lookup_column(name)]
        rows = [
            row
            for part in table.map_chunks(partial(_read_rows, columns), "Reading")
            for row in part
        ]
    intercept, terms, coefficients = 0.0, [], []
    for coefficient, cells in rows:
        name = cells["term"]
        if name.lower() in INTERCEPT_NAMES and not cells.get("formula"):
            intercept += coefficient
        elif coefficient:
            terms.append((name, _parse_formula(file, name, cells.get("formula", name))))
            coefficients.append(coefficient)
    fitted_name = rows[0][1].get("target", "")
    is_logged = fitted_name.startswith("log(") and fitted_name.endswith(")")
    target = Target(fitted_name[4:-1] if is_logged else fitted_name, is_logged, False, True)
    design, checks = _build_design(terms)
    return Predictor(design, target, np.array([intercept]), np.array([coefficients], float), checks)


def bind_coefficient_terms(predictor: Predictor, table: Table) -> Predictor:
    """Only the table tells which terms are column names, and which columns are dates."""
    terms = [(item.name, join_column_name(item.source, table)) for item in predictor.design.inputs]
    design, checks = _build_design(terms)
    dates = (
        name for name in design.source_columns if table.lookup_column(name) in table.date_columns
    )
    return replace(predictor, design=replace(design, date_columns=tuple(dates)), checks=checks)


def _build_design(terms: list[tuple[str, Node]]) -> tuple[Design, tuple[Check, ...]]:
    inputs, features, checks = [], [], []
    for index, (name, source) in enumerate(terms):
        is_missing, columns = make_node("is_null", source), tuple(source.list_columns())
        inputs.append(
            NumericInput(
                name=name,
                source=source,
                value=source,
                is_missing=is_missing,
                groups=columns,
                median=np.nan,
                low=-np.inf,
                high=np.inf,
            )
        )
        features.append(Feature(name, source, (index,)))
        checks.append(Check(MISSING, name, is_missing, columns))
    return Design(tuple(inputs), tuple(features)), tuple(checks)


def _read_rows(columns: list[str], chunk: Chunk) -> list[tuple[float, dict[str, str]]]:
    coefficients = chunk.get_numbers("coefficient")
    if np.isnan(coefficients).any():
        location = chunk.locate_row(int(np.isnan(coefficients).argmax()))
        raise DataError(f"{location}: the coefficient is not a number.")
    texts = {name: chunk.get_text(name) for name in columns}
    return [
        (value, {name: cells[row].strip().removeprefix("'") for name, cells in texts.items()})
        for row, value in enumerate(coefficients.tolist())
    ]


def _parse_formula(file: Path, name: str, text: str) -> Node:
    try:
        node = parse_expression(text)
        if node.list_columns() and not is_multi_column(node):
            return node
    except OptionError:
        pass
    raise ModelError(
        f"{file} has terms that a CSV model cannot hold, from `{name}` on: categories, filled "
        "cells, curves and the map. Use the model file that `fit -o model.json` writes."
    )
