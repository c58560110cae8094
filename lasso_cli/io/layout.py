"""Detects the layout of delimited text from its first rows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from lasso_cli.errors import DataError
from lasso_cli.io.cell_types import CellType, FormatHint
from lasso_cli.io.cells import parse_cell
from lasso_cli.io.header import MAX_SAMPLE_COLUMNS, SampleRow, find_header, is_units_row
from lasso_cli.io.jobs import Origin, SkippedRows, SkipReason
from lasso_cli.io.names import check_column_count, normalize_header
from lasso_cli.io.records import UTF8_BOM, count_lines, find_record_ends
from lasso_cli.io.separators import detect_separator, sample_records, split_sample_rows
from lasso_cli.io.validation import check_quoted_line_breaks, check_quotes_closed

_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=([\t -!#-~])"?[,;\t]*(?:\r\n?|\n)')  # Excel's
_NON_TABLE_CONTENT = {
    rb"(?i)\s*<(?:!doctype|html|head|body|\?xml|table|meta|script|div|!--)": (
        "is a web page or XML, not a table (see line 1). Download the raw file, or save the table "
        "as CSV."
    ),
    rb'\s*(?:\[\s*)?\{\s*"': "is JSON, not a table (see line 1). Save the data as CSV.",
    rb"%PDF-|[^\n\r]{0,200}?[\x02-\x08\x0e-\x19]": (
        "is binary, not a table (see line 1). Save the table as CSV."
    ),
    rb"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`.",
}
_DECISIVE_HINTS = (
    FormatHint.DECIMAL_POINT,
    FormatHint.DECIMAL_COMMA,
    FormatHint.DAY_FIRST,
    FormatHint.MONTH_FIRST,
)


@dataclass(frozen=True)
class Layout:
    """Column sets hold indices. `likely_decimal` and `text_lengths` are estimates for speed."""

    separator: str
    names: tuple[str, ...]  # "" for an unnamed column
    header_record: bytes
    data_offset: int  # of the first byte after the header and any units row
    first_data_line: int
    skipped_rows: tuple[SkippedRows, ...]  # before `data_offset`
    notes: tuple[str, ...]
    likely_decimal: str
    text_lengths: dict[int, int]  # of the longest sampled cell of each text column, in bytes
    value_columns: frozenset[int]  # mostly numbers or dates
    hint_columns: frozenset[int]  # the first to show each decimal mark and each date order


def detect_layout(
    head: bytes,
    origin: Origin,
    separator: str | None,
    header_line: int | None,
    expected_keys: Collection[str],
) -> Layout:
    """`head` is the first lines of the file, in UTF-8."""
    start = len(UTF8_BOM) if head.startswith(UTF8_BOM) else 0
    _reject_non_table(head[start:], origin.name)
    if separator_line := _SEPARATOR_LINE.match(head, start):
        separator = separator or separator_line[1].decode()
        start = separator_line.end()
    if header_line:
        preceding_lines = head.splitlines(keepends=True)[: header_line - 1]
        start = max(start, sum(map(len, preceding_lines)))
    first_line = 1 + count_lines(head[:start])
    text = head[start:]
    separator = separator or detect_separator(text)
    records = sample_records(text, separator)
    check_column_count(int(records.field_counts.max(initial=0)), origin.name)

    def locate_line(line_offset: int) -> str:
        return origin.format_location(first_line + line_offset)

    rows = split_sample_rows(records, first_line)
    if not rows:
        check_quotes_closed(records, locate_line)
    header = _select_header(rows, origin, header_line, expected_keys)
    body = rows[rows.index(header) + 1 :]
    notes = []
    if header is not rows[0]:
        notes.append(
            f"{origin.name}: the header is on {origin.row_noun} {header.line_number}; the rows "
            "above it are skipped."
        )
    skipped_rows = [SkippedRows(SkipReason.PREAMBLE, first_line - 1 + header.index, 1)]
    last_row = header
    if body and body[0].cells != header.cells and is_units_row(body[0], body[1:]):
        last_row = body.pop(0)
        empty_count = last_row.index - header.index - 1
        skipped_rows.append(SkippedRows(SkipReason.EMPTY, empty_count, header.line_number + 1))
        skipped_rows.append(SkippedRows(SkipReason.UNITS, 1, last_row.line_number))

    record_ends = find_record_ends(text, separator)
    header_size = int(record_ends[last_row.index]) if last_row.index < len(record_ends) else None
    header_text = text[:header_size]
    value_columns = _find_value_columns(body)
    header_records = sample_records(header_text, separator)
    check_quotes_closed(header_records, locate_line)
    check_quoted_line_breaks(header_records, header.cells, value_columns, locate_line)
    return Layout(
        separator=separator,
        names=normalize_header(header.cells, origin.format_location(header.line_number)),
        header_record=records.get_record(header.index),
        data_offset=start + len(header_text),
        first_data_line=first_line + count_lines(header_text),
        skipped_rows=tuple(skipped_rows),
        notes=tuple(notes),
        likely_decimal=_estimate_decimal_mark(body),
        text_lengths=_measure_text_columns(body),
        value_columns=value_columns,
        hint_columns=_find_hint_columns(body),
    )


def _reject_non_table(head: bytes, name: str) -> None:
    for pattern, problem in _NON_TABLE_CONTENT.items():
        if re.match(pattern, head):
            raise DataError(f"{name} {problem}")


def _select_header(
    rows: list[SampleRow], origin: Origin, header_line: int | None, expected_keys: Collection[str]
) -> SampleRow:
    name, row_noun = origin.name, origin.row_noun
    if header_line:
        if not rows or rows[0].line_number != header_line:
            raise DataError(
                f"{name} has no column names on {row_noun} {header_line}. Check --header-row."
            )
        return rows[0]
    if not rows:
        raise DataError(f"{name} is empty.")
    header = find_header(rows, expected_keys)
    if header is None:
        first_data_row = next(row for row in rows if row.value_columns)
        raise DataError(
            f"{name} has no header: {row_noun} {first_data_row.line_number} holds data, not column "
            f"names. Add a row of names, or give their {row_noun} with --header-row."
        )
    return header


def _estimate_decimal_mark(body: list[SampleRow]) -> str:
    hint_counts = Counter[FormatHint]()
    for row in body:
        for cell in row.cells[:MAX_SAMPLE_COLUMNS]:
            if "," in cell or "." in cell:
                hint_counts[parse_cell(cell).hint] += 1
    is_comma = hint_counts[FormatHint.DECIMAL_COMMA] > hint_counts[FormatHint.DECIMAL_POINT]
    return "," if is_comma else "."


def _measure_text_columns(body: list[SampleRow]) -> dict[int, int]:
    text_columns = body[0].find_columns((CellType.WORD, CellType.DATE)) if body else set()
    lengths = dict.fromkeys(text_columns, 0)
    for row in body:
        for column, cell in enumerate(row.cells[:MAX_SAMPLE_COLUMNS]):
            if column in lengths:
                lengths[column] = max(lengths[column], len(cell.encode()))
    return lengths


def _find_value_columns(body: list[SampleRow]) -> frozenset[int]:
    value_counts = Counter[int]()
    for row in body:
        value_counts.update(row.value_columns)
    return frozenset(column for column, count in value_counts.items() if 2 * count > len(body))


def _find_hint_columns(body: list[SampleRow]) -> frozenset[int]:
    first_columns: dict[FormatHint, int] = {}
    for row in body:
        for column, cell in enumerate(row.cells[:MAX_SAMPLE_COLUMNS]):
            hint = FormatHint.NONE if cell.isdecimal() else parse_cell(cell).hint
            if hint in _DECISIVE_HINTS:
                first_columns.setdefault(hint, column)
    return frozenset(first_columns.values())
