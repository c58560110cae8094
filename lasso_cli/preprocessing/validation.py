"""Refuse a table that does not hold what a job needs, and name a cell that shows it."""

from collections.abc import Collection
from functools import partial

from lasso_cli.errors import DataError, format_suggestion
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.design import Design, NumericInput
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT
from lasso_cli.text import format_list, quote_text


def check_target(table: Table, target: str) -> None:
    kind = table.get_kind(target)
    if kind != "number":
        content = {"text": "text", "date": "dates", "empty": "no values"}[kind]
        raise DataError(
            f"In {table.name} the target `{target}` holds {content}"
            f"{_format_example(table, target)}, where numbers are needed. Remove any text around "
            "them, or name another --target."
        )


def check_columns(
    table: Table,
    design: Design,
    target: str,
    supplied: Collection[str] = (),
    time_columns: Collection[str] = (),
) -> None:
    """`supplied` are the design's columns that need not be in the table."""
    required = [name for name in design.source_columns if name not in supplied]
    absent = [name for name in required if not table.lookup_column(name)]
    if absent:
        matched = {table.lookup_column(name) for name in (*required, target)}
        hint = format_suggestion(absent[0], set(table.column_names) - matched)
        if not set(absent).isdisjoint(time_columns):
            hint += " To value houses that have not sold, set the time with --as-of."
        names = format_list(map(quote_text, absent))
        raise DataError(f"The model needs {names}, which {table.name} lacks.{hint}")
    for name, unit in design.units.items():
        if name in required and table.get_unit(name) not in ("", unit):
            raise DataError(
                f"`{name}` was in {unit} when the model was fitted, but is in "
                f"{table.get_unit(name)} in {table.name}. Convert it."
            )
    for item in design.inputs if table.row_count >= MIN_INFERENCE_ROW_COUNT else ():
        name = item.source.column_name
        if not isinstance(item, NumericInput) or name not in required:
            continue
        # A yes/no column may gain a third word, which is then a missing cell.
        if (item.low, item.high) != (0, 1) and item.source.op != "or_zero":
            _check_kind(table, name, "date" if name in design.date_columns else "number")


def _check_kind(table: Table, name: str, expected: str) -> None:
    is_placeholder = table.get_kind(name) == "text" and table.has_one_word(name)
    if table.get_kind(name) not in (expected, "empty") and not is_placeholder:
        raise DataError(
            f"`{name}` held {expected}s when the model was fitted, but now holds something "
            f"else{_format_example(table, name)}. Check that column, or the file's header."
        )


def _format_example(table: Table, name: str) -> str:
    return next(filter(None, table.map_chunks(partial(_format_first_cell, name), "Reading")), "")


def _format_first_cell(name: str, chunk: Chunk) -> str:
    labels = chunk.get_labels(name)
    row = int((labels.codes >= 0).argmax())
    if labels.codes[row] < 0:
        return ""
    return f", such as {quote_text(str(labels[row]))} ({chunk.locate_row(row)})"
