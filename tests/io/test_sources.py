import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lasso_cli.errors import DataError, OptionError

TEXT = "town,price\nÉvry €,1.5\nAsh,2\n"
DATA = TEXT.encode()
VALUES = {"town": ["Évry €", "Ash"], "price": [1.5, 2]}


def create_zip(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def create_workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CONTENT_BY_FORMAT = {
    "plain": DATA,
    "gz": gzip.compress(DATA),
    "bz2": bz2.compress(DATA),
    "xz": lzma.compress(DATA),
    "zip": create_zip(**{"a.csv": DATA, "README.txt": "", "__MACOSX/._a.csv": ""}),
    "workbook": create_workbook(sales=[["town", "price"], ["Évry €", 1.5], ["Ash", 2]]),
}


@pytest.mark.parametrize("form", CONTENT_BY_FORMAT)
def test_format_is_detected_from_content_in_a_file_or_stdin(read_sources, monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONTENT_BY_FORMAT[form])))
    for source, name in (CONTENT_BY_FORMAT[form], "a.csv"), (Path("-"), "-"):
        table = read_sources(source)
        assert table.to_dict() == VALUES
        [(file, fingerprint)] = table.files
        assert (file, fingerprint.sha256) == (
            name,
            hashlib.sha256(CONTENT_BY_FORMAT[form]).hexdigest(),
        )


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="needs /dev/fd")
def test_a_pipe_is_read_by_its_name(read_sources):
    reader, writer = os.pipe()
    os.write(writer, DATA)
    os.close(writer)
    assert read_sources(Path(f"/dev/fd/{reader}")).to_dict() == VALUES
    os.close(reader)


@pytest.mark.parametrize("form", list(CONTENT_BY_FORMAT)[1:])
def test_truncated_file_is_rejected(read_sources, form):
    with pytest.raises(DataError, match=r"a\.csv.*: the file is damaged"):
        read_sources(CONTENT_BY_FORMAT[form][:-25])


def test_missing_file_and_directory_are_rejected(read_sources, tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(DataError, match=r"no file sale\.csv\. Did you mean `sales\.csv`"):
        read_sources(Path("sale.csv"))
    with pytest.raises(DataError, match="is a directory"):
        read_sources(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_mark_determines_the_encoding(read_sources, encoding):
    table = read_sources(("\ufeff" + TEXT).encode(encoding))
    assert (table.to_dict(), table.notes) == (VALUES, [])


@pytest.mark.parametrize("text", ["½aaa", "m²", "Ö,,–’°", "£", "é" * 40_000])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_encoding_is_detected_without_natural_language(read_sources, text, encoding):
    table = read_sources(f"a;b\nx{text};1\n".encode(encoding))
    assert table.get_labels("a") == ["x" + text]
    assert bool(table.notes) == (encoding == "cp1252")


def test_encoding_option_is_applied_and_validated(read_sources):
    data = "a,b\nx,1\nДом,2\n".encode("cp1251")
    assert read_sources(data, options={"encoding": "cp1251"}).get_labels("a") == ["x", "Дом"]
    with pytest.raises(DataError, match="line 3: the file is not utf-8"):
        read_sources(data, options={"encoding": "utf-8"})


def test_files_may_differ_in_format_and_column_order_but_not_in_columns(read_sources):
    table = read_sources(
        'zip,price\n98178,"1,200.5"\n', "PRICE;Zip;\n1.200,5;98178,0;\n", "zip,price\n"
    )
    assert (table.name, table.notes) == ("a.csv and 2 more", ["c.csv has no rows."])
    assert table.to_dict() == {"zip": [98178] * 2, "price": [1200.5] * 2}
    with pytest.raises(DataError, match=r"a\.csv has a column `b` that b\.csv lacks"):
        read_sources("a,b\n1,2\n", "a\n1\n")
    with pytest.raises(DataError, match=r"b\.csv has a column `Unnamed: 0` that a\.csv lacks"):
        read_sources("a,b\n1,2\n", ",a,b\n0,1,2\n")


def test_a_workbook_keeps_its_types_and_row_numbers(read_sources):
    rows = [[], ["Sales"], ["sold", "x", "ok"], [datetime(2015, 2, 1, 9), 1.234, True]]
    table = read_sources(
        create_workbook(s=[*rows, [date(2015, 2, 3), "?", False]]), options={"decimal": ","}
    )
    assert table.to_dict() == {
        "sold": ["2015-02-01", "2015-02-03"],
        "x": [1.234, None],
        "ok": [1, 0],
    }
    assert table.get_invalid_cells("x").location == "a.csv, row 5"


def test_sheet_is_selected_by_option_expected_columns_or_size(read_sources):
    book = create_workbook(small=[["a"], [1]], large=[["b"], [1], [2]])
    assert "`large` is read" in read_sources(book).notes[0]
    assert read_sources(book, expected_columns=["A"]).column_names == ("a",)
    assert read_sources(book, options={"sheet": "SMALL"}).column_names == ("a",)
    assert read_sources(book, options={"sheet": "3"}).column_names == ("b",)
    with pytest.raises(DataError, match="Did you mean `large`"):
        read_sources(book, options={"sheet": "larg"})


@pytest.mark.parametrize(
    ("form", "option", "value"),
    [("plain", "sheet", "1"), ("workbook", "sep", ";"), ("workbook", "encoding", "utf-8")],
)
def test_option_for_another_format_is_rejected(read_sources, form, option, value):
    with pytest.raises(OptionError, match=f"--{option}"):
        read_sources(CONTENT_BY_FORMAT[form], options={option: value})


def create_typed_frame():
    return pd.DataFrame(
        {
            "flag": [True, False],
            "count": pd.array([1, None], "Int64"),
            "maybe": pd.array([None, True], "boolean"),
            "ratio": [1.234, np.inf],
            "money": [Decimal("1.234"), None],
            "zip": pd.Categorical([98178, None]),
            "town": pd.array([' "A" ', None], "string"),
            "sold": pd.to_datetime(["2015-02-01 23:30", None]).tz_localize("America/Los_Angeles"),
        },
        index=[7, 3],
    )


FRAME_VALUES = {
    "flag": [1, 0],
    "count": [1, None],
    "maybe": [None, 1],
    "ratio": [1.234, None],
    "money": [1.234, None],
    "zip": ["98178", None],
    "town": ['"A"', None],
    "sold": ["2015-02-01", None],
}


def test_frame_with_any_dtypes_is_read_without_mutation(read_sources):
    frame = create_typed_frame()
    table = read_sources(frame, verbatim=bool, options={"decimal": ","})
    assert table.to_dict() == FRAME_VALUES
    assert (table.get_text("count"), table.get_text("town")) == (["1", ""], ['"A"', ""])
    pd.testing.assert_frame_equal(frame, create_typed_frame())
    assert (
        table.files == read_sources(create_typed_frame()).files != read_sources(frame[::-1]).files
    )


def test_a_frame_keeps_its_empty_rows_and_may_have_any_labels(read_sources):
    table = read_sources(pd.DataFrame({0: [np.nan, 1], ("a", "b"): [None, [1, 2]]}))
    assert table.to_dict() == {"0": [None, 1], "a b": [None, "[1, 2]"]}
    with pytest.raises(DataError, match="no rows"):
        read_sources(pd.DataFrame({"a": []}))


def test_parquet_is_read_in_batches(read_sources, set_block_size):
    pytest.importorskip("pyarrow")
    set_block_size(1)
    table = read_sources(create_typed_frame().to_parquet())
    assert table.to_dict() == FRAME_VALUES
    assert list(table.map_chunks(lambda chunk: chunk.locate_row(0), "")) == [
        "a.csv, row 1",
        "a.csv, row 2",
    ]
    assert read_sources(create_typed_frame().to_parquet(), only=lambda name: False).row_count == 2


def test_missing_pyarrow_error_names_the_package(read_sources, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(DataError, match="pip install pyarrow"):
        read_sources(b"PAR1\x15\0")


def test_first_non_ascii_character_may_span_two_pieces(read_sources, monkeypatch):
    prefix = "town,price\nAsh,1\nCaf"
    monkeypatch.setattr("lasso_cli.io.streams.PIECE_BYTES", len(prefix) + 1)
    table = read_sources(prefix + "é,2\n")
    assert (table.get_labels("town"), table.notes) == (["Ash", "Café"], [])
