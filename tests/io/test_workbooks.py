import io
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter

import lasso_cli
from lasso_cli.errors import DataError, LimitError
from lasso_cli.io import format_workbook, workbook_writing


def create_sheet(*rows):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Sales & more")
    for row in rows:
        sheet.append(row)
    return sheet


def save_sheet(sheet):
    file = io.BytesIO()
    sheet.parent.save(file)
    return file.getvalue()


def load_sheet(content):
    return openpyxl.load_workbook(io.BytesIO(content)).active


def test_merged_value_is_read_in_each_row(read_sources):
    sheet = create_sheet(
        ["Sales"], [], ["town", "x", "y"], ["Ash", 1, 1], [None, 2, 2], [None, 3, 3]
    )
    sheet.merge_cells("A1:C2")
    sheet.merge_cells("A4:A5")
    table = read_sources(save_sheet(sheet))
    assert table.to_dict() == {"town": ["Ash", "Ash", None], "x": [1, 2, 3], "y": [1, 2, 3]}


def test_record_merged_over_two_rows_is_one_row(read_sources):
    sheet = create_sheet(["town", "x"], ["Ash", 1], [], ["Elm", 2])
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("B2:B3")
    assert read_sources(save_sheet(sheet)).to_dict() == {"town": ["Ash", "Elm"], "x": [1, 2]}


def test_error_cells_are_missing_with_a_note(read_sources):
    table = read_sources(save_sheet(create_sheet(["town", "x"], ["Ash", "#DIV/0!"], ["#REF!", 2])))
    assert table.to_dict() == {"town": ["Ash", None], "x": [None, 2]}
    [note] = table.notes
    assert "formula error" in note and "2 cells" in note and "`#DIV/0!` in B2" in note


def test_hidden_rows_are_read_with_a_note(read_sources):
    sheet = create_sheet(["x", "y"], [1, 1], [2, 2], [3, 3])
    sheet.row_dimensions[3].hidden = True
    sheet.row_dimensions[9].hidden = True  # it has no cells
    table = read_sources(save_sheet(sheet))
    assert table.get_numbers("x") == [1, 2, 3]
    [note] = table.notes
    assert "1 hidden or filtered row," in note and "row 3" in note


def test_uncalculated_formulas_have_a_note(read_sources):
    table = read_sources(save_sheet(create_sheet(["x", "y"], [1, "=A2*2"], [2, "=A3*2"])))
    [note] = table.notes
    assert "2 formulas" in note and "no saved result" in note and "B2" in note


@pytest.mark.parametrize(("result", "has_note"), [(0, True), (2, False)])
def test_dummy_formula_results_have_a_note(read_sources, result, has_note):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_number(1, 0, 1)
        sheet.write_formula(1, 1, "=A2*2", value=result)
    assert bool(read_sources(file.getvalue()).notes) == has_note


def test_error_of_a_job_names_the_uncalculated_formulas():
    rows = [[area, f"=A{area + 1}*2"] for area in range(1, 40)]
    create_sheet(["area", "price"], *rows).parent.save("sales.xlsx")
    with pytest.raises(DataError, match="no saved result"):
        lasso_cli.fit("sales.xlsx", target="price")


def test_workbook_has_a_frozen_header_and_number_formats():
    first = {"id": ["007"], "price": np.array([221900.25]), "ratio": np.array([0.5])}
    second = {"id": ["1" * 20], "price": np.array([np.nan]), "ratio": np.array([np.inf])}
    sheet = load_sheet(format_workbook(iter([first, second])))
    expected = [("id", "price", "ratio"), ("007", 221900.25, 0.5), ("1" * 20, None, None)]
    assert list(sheet.values) == expected
    assert sheet.freeze_panes == "A2"
    assert [cell.number_format for cell in sheet[2]] == ["@", "#,##0", "0.0000"]


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "+1", "@a", "https://example.com", "<script>", "<r><t>a</t></r>"]
)
def test_text_is_never_a_formula_a_link_or_markup(text):
    content = format_workbook([{text: [text]}])
    cells = [(cell.value, cell.data_type, cell.hyperlink) for cell in load_sheet(content)["A"]]
    assert cells == [(text, "s", None)] * 2
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_worksheet_limits_are_enforced(monkeypatch):
    monkeypatch.setattr(workbook_writing, "MAX_SHEET_ROWS", 5)
    chunk = {"x": np.ones(2)}
    assert load_sheet(format_workbook([chunk, chunk])).max_row == 5
    with pytest.raises(LimitError, match="holds 4 rows"):
        format_workbook([chunk, chunk, {"x": np.ones(1)}])
    with pytest.raises(LimitError, match="32,768 characters"):
        format_workbook([{"x": ["a" * 32_768]}])
