"""Recovers what pandas discards when it converts a number: leading zeros and the decimal mark."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io.bitmasks import BitMask
from lasso_cli.io.cell_types import FormatHint
from lasso_cli.io.cells import MAX_VALUE_LENGTH, parse_cell
from lasso_cli.io.records import QUOTE, RecordIndex

_ZERO = ord("0")
_PADDING_BYTES = b' \t"'  # these may surround a number, and none is greater than QUOTE
_MAX_SAMPLED_CELLS = 200


class NotationScanner:
    """Inspects the bytes of the columns that pandas parsed as numbers with mark `decimal`."""

    def __init__(self, records: RecordIndex, decimal: str) -> None:
        self._records = records
        self._decimal = decimal

    def detect_decimal_hint(self, column: int, values: Floats) -> FormatHint | None:
        """Return None if no sampled cell proves the mark, as when 1.250 may be 1250."""
        hint = FormatHint.DECIMAL_POINT if self._decimal == "." else FormatHint.DECIMAL_COMMA
        if self._has_hint(0, column, hint):
            return hint
        rows = np.flatnonzero(values > np.floor(values))[:_MAX_SAMPLED_CELLS]
        if not len(rows):
            mark_rows, mark_columns = self._decimal_marks
            rows = mark_rows[mark_columns == column][:_MAX_SAMPLED_CELLS]
        if not len(rows):
            return FormatHint.NONE
        return hint if any(self._has_hint(row, column, hint) for row in rows.tolist()) else None

    def measure_zero_padding(self, column: int) -> NDArray[np.uint8] | None:
        """Return `NumericColumn.padded_widths` for a column."""
        offsets, rows, columns = self._leading_zeros
        is_in_column = columns == column
        if not is_in_column.any():
            return None
        starts = offsets[is_in_column]
        array = self._records.array
        ends = starts.copy()
        for _ in range(MAX_VALUE_LENGTH):
            is_digit = array[ends] - _ZERO < 10
            if not is_digit.any():
                break
            ends += is_digit
        is_digit_string = self._records.delimiters[ends] | (array[ends] <= QUOTE)  # not 01.5
        widths = np.zeros(len(self._records), np.uint8)
        widths[rows[is_in_column]] = np.where(is_digit_string, ends - starts, 0)
        return widths

    def _has_hint(self, row: int, column: int, hint: FormatHint) -> bool:
        return parse_cell(self._records.get_fields(row)[column]).hint == hint

    @cached_property
    def _decimal_marks(self) -> tuple[Indices, Indices]:
        """The row and column of each decimal mark."""
        offsets = self._records.mask_byte(ord(self._decimal)).find_offsets()
        return self._records.locate_offsets(offsets)

    @cached_property
    def _leading_zeros(self) -> tuple[Indices, Indices, Indices]:
        """The offset, row and column of each 0 that starts a field and may precede a digit."""
        records = self._records
        boundaries = records.delimiters
        if any(byte in records.data for byte in _PADDING_BYTES):
            boundaries |= BitMask.from_comparison(records.array, np.less_equal, QUOTE)
        alphanumerics = BitMask.from_comparison(records.array, np.greater_equal, _ZERO)
        continuations = alphanumerics & ~records.delimiters
        first_zeros = records.mask_byte(_ZERO) & boundaries.shift_forward()
        offsets = (first_zeros & continuations.shift_backward()).find_offsets()
        return offsets, *records.locate_offsets(offsets)
