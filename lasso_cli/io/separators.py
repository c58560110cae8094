"""Samples the first records of delimited text, and detects its separator."""

from collections import Counter
from itertools import pairwise

from lasso_cli.io.cell_types import CellType
from lasso_cli.io.header import SampleRow
from lasso_cli.io.records import RecordIndex, find_record_ends

SAMPLE_ROW_COUNT = 60
_MIN_SAMPLE_ROW_COUNT = 5
_MAX_SAMPLE_CELL_COUNT = 200_000
SEPARATORS = "\t;|,"  # the first wins a tie, since a comma has other uses
_SINGLE_COLUMN = "\x1f"  # a separator that does not occur


def sample_records(text: bytes, separator: str) -> RecordIndex:
    """Index the first records. Empty rows do not count, and very wide ones end the sample early."""
    separator_byte = separator.encode()
    row_count = cell_count = 0
    for start, end in pairwise([0, *find_record_ends(text, separator).tolist()]):
        row_count += bool(text[start:end].strip(b" \r\n" + separator_byte))
        cell_count += text.count(separator_byte, start, end)
        is_wide = row_count >= _MIN_SAMPLE_ROW_COUNT and cell_count >= _MAX_SAMPLE_CELL_COUNT
        if row_count >= SAMPLE_ROW_COUNT or is_wide:
            return RecordIndex(text[:end], separator)
    return RecordIndex(text, separator)


def split_sample_rows(records: RecordIndex, first_line: int = 1) -> list[SampleRow]:
    rows = []
    for index in range(len(records)):
        line_number = first_line + int(records.line_offsets[index])
        row = SampleRow(index, line_number, records.get_fields(index))
        if row.filled_count:
            rows.append(row)
    return rows


def detect_separator(text: bytes) -> str:
    separator = _find_most_consistent_separator(text)
    if separator not in (None, ","):
        return separator
    lines = split_sample_rows(sample_records(text, _SINGLE_COLUMN))
    if separator == ",":
        return _SINGLE_COLUMN if _has_only_decimal_commas(lines) else ","
    space_rows = split_sample_rows(sample_records(text, " "))
    cell_counts = {len(row.cells) for row in space_rows}
    is_rectangular = len(cell_counts) == 1 and cell_counts != {1}
    min_value_share = max(_compute_value_share(lines[1:]), 0.5)
    return " " if is_rectangular and _compute_value_share(space_rows[1:]) > min_value_share else ","


def _find_most_consistent_separator(text: bytes) -> str | None:
    """Return the separator that gives the most records the same field count above 1."""
    samples = {}
    record_counts = {}
    for separator in SEPARATORS:
        if separator.encode() in text:
            samples[separator] = sample_records(text, separator)
            field_counts = samples[separator].field_counts
            frequencies = Counter(field_counts[field_counts > 1].tolist())
            record_counts[separator] = max(frequencies.values(), default=0)
    max_count = max(record_counts.values(), default=0)
    if max_count == 0:
        return None
    tied = [separator for separator, count in record_counts.items() if count == max_count]
    if len(tied) == 1:
        return tied[0]
    return max(tied, key=lambda item: _compute_value_share(split_sample_rows(samples[item])[-3:]))


def _has_only_decimal_commas(lines: list[SampleRow]) -> bool:
    """Commas that occur only inside numbers, as in a single column of 1,5, separate nothing."""
    lines_with_comma = [line for line in lines if "," in line.cells[0]]
    if not lines_with_comma or lines[0] in lines_with_comma:
        return False
    return all(line.value_columns for line in lines_with_comma)


def _compute_value_share(rows: list[SampleRow]) -> float:
    """Return the fraction of the non-blank cells that are numbers or dates."""
    filled_count = value_count = 0
    for row in rows:
        filled_count += len(row.cell_types) - row.cell_types.count(CellType.BLANK)
        value_count += len(row.value_columns)
    return value_count / max(filled_count, 1)
