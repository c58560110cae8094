"""Formats CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

OutputColumn = NDArray[Any] | Sequence[str]

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # spreadsheets in many locales split at semicolons
_SAFE_BYTES = bytes(sorted(set(range(32, 127)) - set(b'",;=+-@')))


def format_csv_header(names: Sequence[str]) -> bytes:
    return format_csv_rows([[name] for name in names])


def format_csv_rows(columns: Sequence[OutputColumn]) -> bytes:
    """Return rows in UTF-8. Floats round-trip, NaN is empty, and text is never a formula."""
    if not columns or not len(columns[0]):
        return b""
    text_columns: list[Sequence[str]] = []
    for is_float, adjacent_columns in groupby(columns, _is_float_column):
        if is_float:
            text_columns.append(_format_float_columns(list(adjacent_columns)))
        else:
            text_columns.extend(map(_format_text_column, adjacent_columns))
    if len(text_columns) == 1:  # a blank line would not count as a row
        text_columns = [[cell or '""' for cell in text_columns[0]]]

    stride = 2 * len(text_columns)
    row_template = [","] * (stride - 1) + ["\n"]
    pieces = row_template * len(text_columns[0])
    for index, column in enumerate(text_columns):
        pieces[2 * index :: stride] = column
    return "".join(pieces).encode(errors="replace")


def _is_float_column(column: OutputColumn) -> bool:
    return isinstance(column, np.ndarray) and column.dtype == np.float64


def _format_float_columns(columns: list[Any]) -> list[str]:
    """Return one text per row. A JSON encoder formats floats several times faster than `repr`."""
    if len(columns) == 1:
        encoded = msgspec.json.encode(columns[0].tolist())[1:-1]
        row_separator = ","
    else:
        encoded = msgspec.json.encode(np.column_stack(columns).tolist())[2:-2]
        row_separator = "],["
    if b"n" in encoded:  # a search for one byte is much faster than `replace`
        encoded = encoded.replace(b"null", b"")
    return encoded.decode().split(row_separator)


def _format_text_column(column: OutputColumn) -> Sequence[str]:
    cells = column if isinstance(column, Sequence) else list(map(str, column.tolist()))
    unsafe_bytes = "".join(cells).encode(errors="replace").translate(None, _SAFE_BYTES)
    if not unsafe_bytes:
        return cells
    escaped_cells = {cell: _escape_cell(cell) for cell in set(cells)}
    return list(map(escaped_cells.__getitem__, cells))


def _escape_cell(cell: str) -> str:
    cell = _CONTROL_CHARACTERS.sub("\ufffd", cell)
    if cell.lstrip(" ").startswith(_FORMULA_PREFIXES) and not _NUMBER.fullmatch(cell):
        cell = "'" + cell
    if _NEEDS_QUOTES.search(cell):
        cell = '"' + cell.replace('"', '""') + '"'
    return cell
