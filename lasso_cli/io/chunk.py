"""Consecutive rows of a table, converted one column at a time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io.column_formats import ColumnFormat
from lasso_cli.io.column_types import ColumnType, Kind
from lasso_cli.io.columns import Block, Column, unpack_texts
from lasso_cli.io.conversion import (
    convert_to_dates,
    convert_to_labels,
    convert_to_numbers,
    format_number_label,
)
from lasso_cli.io.jobs import Origin
from lasso_cli.io.names import NameIndex


@dataclass(frozen=True, eq=False)
class Schema:
    """What is needed to convert the blocks of one source."""

    name_index: NameIndex
    column_types: dict[str, ColumnType]
    origin: Origin
    column_formats: dict[str, ColumnFormat]


@dataclass(frozen=True, eq=False)
class Chunk:
    """Every accessor takes any spelling of a column name, and returns a new array."""

    _schema: Schema
    _block: Block
    first_row: int

    @property
    def row_count(self) -> int:
        return len(self._block.line_numbers)

    def locate_row(self, row: int) -> str:
        """Return the source and line of the chunk's `row`, which counts from 0."""
        return self._schema.origin.format_location(self._block.line_numbers[row])

    def get_line_numbers(self) -> Indices:
        """Return the line on which each row starts, from 1. A typed source has row numbers."""
        line_numbers = self._block.line_numbers
        if isinstance(line_numbers, range):
            return np.arange(line_numbers.start, line_numbers.stop)
        return line_numbers.copy()

    def get_kind(self, name: str) -> Kind:
        _, column_type, _ = self._get_column(name)
        return column_type.kind

    def get_numbers(self, name: str) -> Floats:
        """A cell that is blank, infinite or not a number is NaN."""
        return convert_to_numbers(*self._get_column(name))

    def get_dates(self, name: str) -> NDArray[np.datetime64]:
        """A cell that is not a date is NaT."""
        return convert_to_dates(*self._get_column(name))

    def get_labels(self, name: str) -> pd.Categorical:
        """Return the cells as sorted levels.

        Each number and each date has one label, except that a string of digits keeps its leading
        zeros: `501.0` and `501` are one level, and `0501` is another.
        """
        return convert_to_labels(*self._get_column(name))

    def get_text(self, name: str) -> list[str]:
        """Return the unparsed cells of a column that was read with `verbatim`."""
        return unpack_texts(self._block.raw_columns[self._schema.name_index.find_name(name)])

    def get_text_with_decimal_points(self, name: str) -> list[str]:
        """Like `get_text`, but reformat the numbers that a decimal-point reader would misread."""
        cells = self.get_text(name)
        _, column_type, column_format = self._get_column(name)
        needs_reformatting = column_format.decimal_comma or column_format.number_error
        if column_type.kind == "number" and needs_reformatting:
            for row, value in enumerate(self.get_numbers(name).tolist()):
                if not math.isnan(value) and ("," in cells[row] or "." in cells[row]):
                    cells[row] = format_number_label(value)
        return cells

    def _get_column(self, name: str) -> tuple[Column, ColumnType, ColumnFormat]:
        schema = self._schema
        if name not in schema.column_types:
            name = schema.name_index.find_name(name)
        return self._block.columns[name], schema.column_types[name], schema.column_formats[name]
