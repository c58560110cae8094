"""Record boundaries and field counts of delimited text.

pandas splits and converts the fields, but it pads a short record silently and reports no line
numbers. `RecordIndex` supplies those from bit masks, without locating the fields.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Indices, Mask
from lasso_cli.io.bitmasks import BitMask

NEWLINE, CARRIAGE_RETURN, QUOTE, SPACE = b'\n\r" '
UTF8_BOM = b"\xef\xbb\xbf"
_SPACE_RUNS = re.compile(rb'(?m)("[^"]*")|^ +| +$|( ) +')


class RecordIndex:
    """Record i is `data[starts[i] : starts[i + 1]]`, and begins on line `line_offsets[i]`, from 0.

    `data` has LF line ends. A delimiter is a separator or line end that is outside quotes.
    """

    def __init__(self, data: bytes, separator: str) -> None:
        self.data = _normalize_whitespace(data, separator)
        self.separator = separator
        self.array = to_byte_array(self.data)
        self.quote_offsets = find_quote_offsets(self.data, separator)

        newlines = self.mask_byte(NEWLINE)
        newline_offsets = newlines.find_offsets()
        self.delimiters = self.mask_byte(ord(separator)) | newlines
        if len(self.quote_offsets):
            quotes = BitMask.from_offsets(self.quote_offsets, len(self.array))
            self.delimiters &= ~quotes.accumulate_xor()
        last_lines = np.flatnonzero(self.delimiters[newline_offsets])
        self.starts: Indices = np.concatenate([[0], newline_offsets[last_lines] + 1])
        self.line_offsets: Indices = np.concatenate([[0], last_lines + 1])

        self._first_fields = self.delimiters.count_before(self.starts)
        self.field_counts: Indices = np.diff(self._first_fields)
        self._field_cache: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self.field_counts)

    def mask_byte(self, value: int) -> BitMask:
        return BitMask.from_comparison(self.array, np.equal, value)

    def get_record(self, record: int) -> bytes:
        return self.data[self.starts[record] : self.starts[record + 1]]

    def get_fields(self, record: int) -> list[str]:
        if record not in self._field_cache:
            text = self.get_record(record)[:-1].decode()
            self._field_cache[record] = split_fields(text, self.separator)
        return self._field_cache[record]

    def has_leading_spaces(self) -> bool:
        """Return whether any field starts with a space."""
        if b" " not in self.data:
            return False
        return bool((self.delimiters.shift_forward() & self.mask_byte(SPACE)).words.any())

    def locate_offsets(self, offsets: Indices) -> tuple[Indices, Indices]:
        """Return the record and the column of the byte at each offset."""
        records = np.searchsorted(self.starts, offsets, side="right") - 1
        return records, self.delimiters.count_before(offsets) - self._first_fields[records]

    def select_records(self, is_selected: Mask, min_field_count: int) -> RecordIndex:
        """Keep the selected records, and pad short ones with empty fields."""
        lengths = np.diff(self.starts)
        selected_bytes = self.array[np.repeat(is_selected, lengths)]
        missing_counts = np.maximum(min_field_count - self.field_counts[is_selected], 0)
        if missing_counts.any():
            newline_offsets = np.cumsum(lengths[is_selected]) - 1
            insertion_offsets = np.repeat(newline_offsets, missing_counts)
            padding = ord(self.separator)
            selected_bytes = np.insert(selected_bytes, insertion_offsets, padding)
        return RecordIndex(selected_bytes.tobytes(), self.separator)


def to_byte_array(data: bytes | bytearray) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def count_lines(data: bytes | bytearray) -> int:
    """Count the line ends: LF, CRLF and CR."""
    array = to_byte_array(data)
    line_count = np.count_nonzero(array == NEWLINE)
    if b"\r" in data:
        line_count += np.count_nonzero((array[:-1] == CARRIAGE_RETURN) & (array[1:] != NEWLINE))
    return int(line_count) + data.endswith(b"\r")


def find_quote_offsets(data: bytes, separator: str) -> Indices:
    """Return the offsets of opening and closing quotes. One inside a field (5" pipe) is text."""
    if b'"' not in data:
        return np.empty(0, np.intp)
    array = to_byte_array(data)
    offsets = np.flatnonzero(array == QUOTE)
    opening_offsets = offsets[::2]
    preceding_bytes = array[opening_offsets[opening_offsets > 0] - 1]
    if np.isin(preceding_bytes, (ord(separator), NEWLINE, CARRIAGE_RETURN, QUOTE)).all():
        return offsets
    quoted_field = rb'(?<![^%b\r\n]) *+(")(?:[^"]++|"")*+("?)' % re.escape(separator.encode())
    field_quotes = []
    for match in re.finditer(quoted_field, data):
        field_quotes.append(match.start(1))
        if match[2]:
            field_quotes.append(match.start(2))
    return np.array(field_quotes, np.intp)


def find_record_ends(data: bytes, separator: str) -> Indices:
    """Return the offset after each complete record. `data` may have any line ends."""
    array = to_byte_array(data)
    is_line_end = array == NEWLINE
    if b"\r" in data:  # a final CR may be half of a CRLF
        is_line_end[:-1] |= (array[:-1] == CARRIAGE_RETURN) & ~is_line_end[1:]
    line_ends = np.flatnonzero(is_line_end)
    preceding_quote_counts = np.searchsorted(find_quote_offsets(data, separator), line_ends)
    return line_ends[preceding_quote_counts % 2 == 0] + 1


def split_fields(record: str, separator: str) -> list[str]:
    """Return the fields of one record, without their quotes and outer spaces."""
    if '"' not in record:
        return list(map(str.strip, record.split(separator)))
    fields = []
    for quoted_part, bare_part in _compile_field_pattern(separator).findall(record + separator):
        fields.append((quoted_part.replace('""', '"') + bare_part).strip())
    return fields


@cache
def _compile_field_pattern(separator: str) -> re.Pattern[str]:
    escaped = re.escape(separator)
    return re.compile(rf'(?: *"((?:[^"]++|"")*+)")?([^{escaped}]*){escaped}')


def _normalize_whitespace(data: bytes, separator: str) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if separator == " ":  # columns that are aligned with runs of spaces
        data = _SPACE_RUNS.sub(rb"\1\2", data)
    return data if not data or data.endswith(b"\n") else data + b"\n"
