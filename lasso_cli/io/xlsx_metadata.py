"""Finds hidden rows and uncalculated formulas in an .xlsx worksheet. calamine exposes neither."""

import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

lazy from xlsxwriter.utility import xl_rowcol_to_cell

_WORKBOOK_PATH = "xl/workbook.xml"
_RELATIONSHIPS_PATH = "xl/_rels/workbook.xml.rels"
_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"[^>]*>\s*<c ')
_FORMULA_CELL = re.compile(
    rb"<c (?P<attributes>[^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v>(?P<result>[^<]*))?"
)
_CELL_REFERENCE = re.compile(rb'\br="(\w+)"')


@dataclass(frozen=True)
class WorksheetMetadata:
    hidden_rows: list[int] = field(default_factory=list)  # row numbers, from 1
    uncalculated_cells: list[str] = field(default_factory=list)  # references such as D2


def read_worksheet_metadata(file: IO[bytes], title: str) -> WorksheetMetadata:
    """The result is empty for the other workbook formats."""
    if not zipfile.is_zipfile(file):
        return WorksheetMetadata()
    with zipfile.ZipFile(file) as archive:
        if _WORKBOOK_PATH not in archive.namelist():
            return WorksheetMetadata()
        workbook = ElementTree.fromstring(archive.read(_WORKBOOK_PATH))
        sheet_path = _find_sheet_path(archive, workbook, title)
        if sheet_path is None:
            return WorksheetMetadata()
        sheet_xml = archive.read(sheet_path)
    hidden_rows = list(map(int, _HIDDEN_ROW.findall(sheet_xml))) if b"hidden" in sheet_xml else []
    needs_calculation = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    return WorksheetMetadata(hidden_rows, _find_uncalculated_cells(sheet_xml, needs_calculation))


def format_cell_reference(row_index: int, column_index: int) -> str:
    return str(xl_rowcol_to_cell(row_index, column_index))


def _find_sheet_path(
    archive: zipfile.ZipFile, workbook: ElementTree.Element, title: str
) -> str | None:
    relationship_id = None
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        for attribute, value in sheet.items():
            if attribute.endswith("}id") and sheet.get("name") == title:
                relationship_id = value
    for relationship in ElementTree.fromstring(archive.read(_RELATIONSHIPS_PATH)):
        if relationship.get("Id") == relationship_id:
            path = str(PurePosixPath("/xl", relationship.get("Target", ""))).removeprefix("/")
            return path if path in archive.namelist() else None
    return None


def _find_uncalculated_cells(sheet_xml: bytes, needs_calculation: bool) -> list[str]:
    """Libraries that write formulas store no result, or store 0 and request a calculation."""
    if b"<f" not in sheet_xml:
        return []
    formulas = _FORMULA_CELL.findall(sheet_xml)
    has_dummy_results = needs_calculation and all(result == b"0" for _, result in formulas)
    references = []
    for attributes, result in formulas:
        has_result = result or b't="str"' in attributes  # a text result may be empty
        if has_dummy_results or not has_result:
            reference = _CELL_REFERENCE.search(attributes)
            references.append(reference[1].decode() if reference else "an unnumbered cell")
    return references
