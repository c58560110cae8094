"""Structural errors in delimited text: unbalanced quotes and wrong field counts."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from lasso_cli.array_types import Mask
from lasso_cli.errors import DataError
from lasso_cli.io.cell_types import VALUE_TYPES, CellType
from lasso_cli.io.cells import parse_cell
from lasso_cli.io.records import NEWLINE, QUOTE, SPACE, RecordIndex, split_fields
from lasso_cli.text import format_count

LineLocator = Callable[[int], str]  # formats a line offset in the block for a message


def count_required_fields(names: Sequence[str]) -> int:
    """A record may omit the unnamed columns at the end of the header."""
    field_count = len(names)
    while field_count and not names[field_count - 1]:
        field_count -= 1
    return field_count


def check_quotes_closed(records: RecordIndex, locate_line: LineLocator) -> None:
    """Reject a quote that is never closed, or only by the opening quote of a later line."""
    opening_offsets = records.quote_offsets[::2]
    closing_offsets = records.quote_offsets[1::2]
    valid_followers = (ord(records.separator), NEWLINE, QUOTE, SPACE)
    is_followed_by_text = ~np.isin(records.array[closing_offsets + 1], valid_followers)
    unclosed_offsets = []
    for pair in np.flatnonzero(is_followed_by_text).tolist():
        if records.data.find(b"\n", opening_offsets[pair], closing_offsets[pair]) >= 0:
            unclosed_offsets.append(opening_offsets[pair])
    unclosed_offsets.extend(opening_offsets[len(closing_offsets) :])
    if unclosed_offsets:
        location = locate_line(records.data.count(b"\n", 0, unclosed_offsets[0]))
        raise DataError(f"{location}: a quote is never closed. Close or remove it.")


def check_quoted_line_breaks(
    records: RecordIndex,
    names: Sequence[str],
    value_columns: Collection[int],
    locate_line: LineLocator,
) -> None:
    """Reject a multi-line record whose lines are themselves rows of the table.

    Two stray quotes are valid CSV, in which all the rows between them are one field.
    `value_columns` are the indices of the columns that hold numbers or dates.
    """
    separator = records.separator
    min_field_count = count_required_fields(names)
    min_row_count = 1 if value_columns else 2  # field counts alone are weak evidence
    for record in np.flatnonzero(np.diff(records.line_offsets) > 1).tolist():
        first_line, *later_lines = records.get_record(record)[:-1].decode().split("\n")
        if first_line.count(separator) + 1 < min_field_count:
            continue
        row_count = 0
        for line in later_lines:
            fields = _split_ignoring_open_quote(line, separator)
            has_row_width = len(fields) >= min_field_count and not any(fields[len(names) :])
            row_count += has_row_width and _matches_value_columns(fields, value_columns)
        if row_count >= min_row_count:
            location = locate_line(int(records.line_offsets[record]))
            raise DataError(
                f"{location}: a quote is not closed on this line, so one cell would take in "
                f"{format_count(len(later_lines), 'more line')} of the table. Close or remove it."
            )


def check_field_counts(
    records: RecordIndex, is_data: Mask, names: Sequence[str], locate_line: LineLocator
) -> None:
    """Reject a data record that is too short, or that has extra fields that are not empty."""
    min_field_count = count_required_fields(names)
    is_suspect = records.field_counts < min_field_count
    long_records = np.flatnonzero(records.field_counts > len(names))
    extra_counts = records.field_counts[long_records] - len(names)
    # If a record ends in as many separators as it has extra fields, those fields are empty.
    newline_offsets = records.starts[long_records + 1] - 1
    last_columns = records.field_counts[long_records] - 1
    _, columns = records.locate_offsets(newline_offsets - extra_counts)
    is_suspect[long_records] = last_columns - columns < extra_counts

    for record in np.flatnonzero(is_suspect & is_data).tolist():
        fields = records.get_fields(record)
        location = locate_line(int(records.line_offsets[record]))
        if len(fields) < min_field_count:
            raise DataError(
                f"{location} has too few cells: {len(fields):,}, and the header has "
                f"{min_field_count:,}. Complete or remove it."
            )
        if any(fields[len(names) :]):
            raise DataError(
                f"{location} has too many cells: {len(fields):,}, and the header has "
                f"{len(names):,}. Quote any cell that contains the separator, or check --sep."
            )


def _split_ignoring_open_quote(line: str, separator: str) -> list[str]:
    return [field.strip('"') for field in split_fields(line, separator)]


def _matches_value_columns(fields: list[str], value_columns: Collection[int]) -> bool:
    """Return whether most of the non-blank fields in `value_columns` are numbers or dates."""
    if not value_columns:
        return True
    filled_count = value_count = 0
    for column in value_columns:
        if column < len(fields):
            cell_type = parse_cell(fields[column]).cell_type
            filled_count += cell_type not in (CellType.BLANK, CellType.PLACEHOLDER)
            value_count += cell_type in VALUE_TYPES
    return 2 * value_count > filled_count
