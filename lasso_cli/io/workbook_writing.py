"""Formats a table as an .xlsx workbook."""

import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy import xlsxwriter

from lasso_cli.array_types import Cells, Floats
from lasso_cli.errors import LimitError

MAX_SHEET_ROWS = 1_048_576  # including the header
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH = 12, 50  # in characters
_TEXT_FORMAT = "@"
_MIN_AMOUNT = 10_000  # a column that reaches it shows group separators; years stay below it


def format_workbook(chunks: Iterable[Cells]) -> bytes:
    """Return a workbook with one sheet. All chunks must have the same columns.

    A list of strings is written as text, even if it looks like numbers or formulas. An array is
    written as numbers, in which NaN and infinities are empty cells.
    """
    table = _collect_chunks(chunks)
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        names = list(table[0]) if table else []
        for index, name in enumerate(names):
            number_format, width = _choose_column_style(name, table)
            sheet.set_column(
                index, index, width, workbook.add_format({"num_format": number_format})
            )
        sheet.set_row(0, cell_format=workbook.add_format({"bold": True}))
        _write_row(sheet, 0, names)
        row_index = 1
        for chunk in table:
            columns = [_convert_to_list(chunk[name]) for name in names]
            for row in zip(*columns, strict=True):
                _write_row(sheet, row_index, row)
                row_index += 1
    return output.getvalue()


def _collect_chunks(chunks: Iterable[Cells]) -> list[Cells]:
    """Check the limits of the format before the slow work of writing starts."""
    table = []
    row_count = 0
    for chunk in chunks:
        row_count += max(map(len, chunk.values()), default=0)
        if row_count >= MAX_SHEET_ROWS or len(chunk) > MAX_SHEET_COLUMNS:
            raise LimitError(
                f"The table does not fit in a worksheet, which holds {MAX_SHEET_ROWS - 1:,} rows "
                f"of data and {MAX_SHEET_COLUMNS:,} columns. Write a .csv file instead."
            )
        table.append(chunk)
    return table


def _choose_column_style(name: str, table: list[Cells]) -> tuple[str, int]:
    """Return the number format and the width."""
    parts = [chunk[name] for chunk in table]
    if isinstance(parts[0], np.ndarray) and parts[0].dtype.kind in "iuf":
        values = np.concatenate(parts).astype(float)
        magnitudes = np.abs(values[np.isfinite(values)])
        number_format = _choose_number_format(magnitudes)
        # A number that is wider than its column is displayed as ####.
        content_width = len(f"-{magnitudes.max(initial=0):,.2f}")
    else:
        number_format = _TEXT_FORMAT
        content_width = max(max(map(len, map(str, part)), default=0) for part in parts)
    width = max(content_width, len(name), _MIN_COLUMN_WIDTH) + 1
    return number_format, min(width, _MAX_COLUMN_WIDTH)


def _choose_number_format(magnitudes: Floats) -> str:
    """The format changes only the display. The cell stores 16 significant digits."""
    maximum = magnitudes.max(initial=0)
    if maximum >= _MIN_AMOUNT:
        return "#,##0"
    if (magnitudes == np.floor(magnitudes)).all():
        return "0"
    return "0.00" if maximum >= 1_000 else "0.0000"


def _convert_to_list(column: Floats | list[str]) -> list[Any]:
    return column if isinstance(column, list) else column.tolist()


def _write_row(sheet: Any, row_index: int, cells: Sequence[Any]) -> None:
    for column_index, cell in enumerate(cells):
        if not isinstance(cell, str):
            if math.isfinite(cell):
                sheet.write_number(row_index, column_index, cell)
        elif len(cell) > MAX_CELL_CHARACTERS:
            raise LimitError(
                f"Row {row_index + 1:,} has a text of {len(cell):,} characters, and a worksheet "
                f"cell holds {MAX_CELL_CHARACTERS:,}. Write a .csv file instead."
            )
        elif cell:
            sheet.write_string(row_index, column_index, cell)
