"""Converts a worksheet to CSV, so that the rules for headers, footers and cells apply to it."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import IO, Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lasso_cli.errors import DataError, format_suggestion
from lasso_cli.io.cells import format_typed_value
from lasso_cli.io.header import MAX_HEADER_SEARCH_ROWS
from lasso_cli.io.names import normalize_case, normalize_name
from lasso_cli.io.streams import translate_read_errors
from lasso_cli.io.xlsx_metadata import format_cell_reference, read_worksheet_metadata
from lasso_cli.text import format_count, format_list, quote_text

_BATCH_ROW_COUNT = 2000

Rows = list[list[Any]]
CellRange = tuple[tuple[int, int], tuple[int, int]]  # inclusive (row, column) corners, from 0


@dataclass(frozen=True)
class Worksheet:
    title: str
    csv_pieces: Iterator[bytes]  # one line per row, so line numbers are row numbers
    notes: list[str]
    missing_value_notes: list[str]


def read_worksheet(
    file: IO[bytes], name: str, requested_sheet: str | None, expected_keys: Collection[str]
) -> Worksheet:
    with translate_read_errors(name):
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        sheets = _load_candidate_sheets(workbook, name, requested_sheet)
        sheet = max(sheets, key=lambda sheet: _score_sheet(sheet, expected_keys))
        rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        merged_ranges = _get_merged_ranges(sheet)
        metadata = read_worksheet_metadata(file, sheet.name)
    notes = []
    if len(sheets) > 1:
        notes.append(
            f"{name} has {len(sheets)} sheets, and {quote_text(sheet.name)} is read. --sheet "
            "selects another."
        )
    if metadata.hidden_rows:
        notes.append(
            f"{name} has {format_count(len(metadata.hidden_rows), 'hidden or filtered row')}, from "
            f"row {metadata.hidden_rows[0]} on. Such rows are read like the others. To exclude "
            "them, delete them or use --where."
        )
    missing_value_notes = _clear_error_cells(rows, name)
    if metadata.uncalculated_cells:
        missing_value_notes.append(
            f"{name} has {format_count(len(metadata.uncalculated_cells), 'formula')} with no saved "
            f"result, from {metadata.uncalculated_cells[0]} on. Such cells are read as empty or 0. "
            "Recalculate the workbook in a spreadsheet program, and save it."
        )
    _fill_merged_cells(rows, merged_ranges)
    return Worksheet(sheet.name, _format_csv_pieces(rows), notes, missing_value_notes)


def _load_candidate_sheets(
    workbook: CalamineWorkbook, name: str, requested_sheet: str | None
) -> list[CalamineSheet]:
    """Load the requested sheet, or else every visible worksheet. Empty sheets are omitted."""
    if requested_sheet is not None:
        titles = [_find_sheet_title(requested_sheet, workbook.sheet_names, name)]
        name = f"{name}, sheet {quote_text(titles[0])}"
    else:
        titles = []
        for metadata in workbook.sheets_metadata:
            is_visible = metadata.visible == SheetVisibleEnum.Visible
            if is_visible and metadata.typ == SheetTypeEnum.WorkSheet:
                titles.append(metadata.name)
    sheets = []
    for title in titles:
        try:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
        except MergedCellsNotSupported:  # ODS
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.height:
            sheets.append(sheet)
    if not sheets:
        raise DataError(f"{name} is empty.")
    return sheets


def _find_sheet_title(requested_sheet: str, titles: Sequence[str], name: str) -> str:
    title_by_key = {str(number): title for number, title in enumerate(titles, 1)}
    title_by_key |= {normalize_case(title): title for title in titles}
    title = title_by_key.get(normalize_case(requested_sheet))
    if title is None:
        hint = format_suggestion(requested_sheet, titles)
        hint = hint or f" Its sheets are {format_list(map(quote_text, titles))}."
        raise DataError(f"{name} has no sheet {quote_text(requested_sheet)}.{hint}")
    return title


def _score_sheet(sheet: CalamineSheet, expected_keys: Collection[str]) -> tuple[int, int]:
    """Rank by the most expected names in one row, and then by the cell count."""
    match_count = 0
    if expected_keys:
        for row in sheet.to_python(nrows=MAX_HEADER_SEARCH_ROWS):
            keys = {normalize_name(str(cell)) for cell in row}
            match_count = max(match_count, len(keys.intersection(expected_keys)))
    return match_count, sheet.height * sheet.width


def _get_merged_ranges(sheet: CalamineSheet) -> list[CellRange]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _clear_error_cells(rows: Rows, name: str) -> list[str]:
    """Make cells such as #DIV/0! empty, and return a note if there were any."""
    error_count = 0
    first_error = ""
    for row_index, row in enumerate(rows):
        if CellError not in map(type, row):
            continue
        for column_index, cell in enumerate(row):
            if isinstance(cell, CellError):
                if not error_count:
                    reference = format_cell_reference(row_index, column_index)
                    first_error = f"{quote_text(cell.value)} in {reference}"
                error_count += 1
                row[column_index] = ""
    if not error_count:
        return []
    return [
        f"{name} has {format_count(error_count, 'cell')} with a formula error, such as "
        f"{first_error}. Such cells are read as missing."
    ]


def _fill_merged_cells(rows: Rows, merged_ranges: list[CellRange]) -> None:
    """Copy each merged value down the first column of its range.

    A row with no cell of its own stays empty: it is the lower part of one tall record or title.
    """
    has_own_cells = [row.count("") < len(row) for row in rows]
    for (first_row, column), (last_row, _) in merged_ranges:
        for row_index in range(first_row + 1, min(last_row + 1, len(rows))):
            if has_own_cells[row_index] and column < len(rows[row_index]):
                rows[row_index][column] = rows[first_row][column]


def _format_csv_pieces(rows: Rows) -> Iterator[bytes]:
    for batch in batched(rows, _BATCH_ROW_COUNT, strict=False):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_format_cell, row) for row in batch)
        yield text.getvalue().replace("\0", "").encode()


def _format_cell(cell: object) -> str:
    return " ".join(cell.splitlines()) if isinstance(cell, str) else format_typed_value(cell)
