import random

import pytest

from lasso_cli.errors import DataError, LassoError, LimitError
from lasso_cli.io import delimited, normalize_name

CLEAN = "id,town,area,price\n1,Ash,80.5,100\n2,Elm,90,200\n3,Oak,70.25,300\n"
HEADER, BODY = CLEAN.split("\n", 1)
VALUES = {
    "id": [1, 2, 3],
    "town": ["Ash", "Elm", "Oak"],
    "area": [80.5, 90, 70.25],
    "price": [100, 200, 300],
}
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
FORMS_WITHOUT_NOTES = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "quoted": QUOTED,
    "quoted and padded": QUOTED.replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": HEADER + "\n" + BODY.replace("\n", ",,\n"),
    "trailing separators in header": HEADER + ",,\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", '\n\n , ,,\n"",""\n') + "\x1a",
}
FORMS_WITH_NOTES = {
    "title": "Sales, 2015\n\n" + CLEAN,
    "padded title": "Sales,,,\nAs of May,,,\n" + CLEAN,
    "details": "Source,County\nExported,2015-06-01\n\n" + CLEAN,
    "group names": "Place,Place,Sale,Sale\n" + CLEAN,
    "units": HEADER + "\n,,m²,EUR\n" + BODY,
    "symbols": HEADER + "\n-,,-,$\n" + BODY,
    "total": CLEAN + "Total,,240.75,600\n",
    "average": CLEAN + "Average,,80.25,200\n",
    "subtotals": CLEAN.replace("2,Elm", ",Ash Total,,100\n2,Elm") + ",Subtotal:,,500\n",
    "footer": CLEAN + "\nSource: the county\n(3 rows)\n",
    "fence": "```csv\n" + CLEAN + "```\n",
    "joined": CLEAN.replace("2,Elm", f"\ufeff{HEADER}\n2,Elm"),
}


@pytest.mark.parametrize("form", FORMS_WITHOUT_NOTES)
def test_common_dialects_give_the_same_table_without_notes(read_sources, form):
    table = read_sources(FORMS_WITHOUT_NOTES[form])
    assert (table.to_dict(), table.row_count, table.notes) == (VALUES, 3, [])


@pytest.mark.parametrize("form", FORMS_WITH_NOTES)
def test_rows_that_are_not_data_are_skipped_with_a_note(read_sources, form):
    table = read_sources(FORMS_WITH_NOTES[form])
    assert table.to_dict() == VALUES
    assert table.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv is empty"),
        ("\n \n,,\n", "a.csv is empty"),
        (HEADER, "no rows"),
        (BODY, "no header: line 1"),
        ("a,b,A\n1,2,3\n", "line 1: .*`A` twice, in columns 1 and 3"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        ('[{"price": 1}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"\x02\x03\x04abc", "binary"),
        (CLEAN + "4,Ash,1,2,3\n", "line 5 has too many cells"),
        (CLEAN + "4,Ash", "line 5 has too few cells"),
        (CLEAN + "4", "line 5 has too few cells"),
        (CLEAN.replace("Elm", '"Elm'), "line 3: a quote is never closed"),
        (CLEAN.replace("Ash", '"Ash').replace("Oak", '"Oak"'), "line 2: a quote is never closed"),
        ('"' + CLEAN, "line 1: a quote is never closed"),
        ('a,b\r\n"x\r\ny",1\r\n\r\nz,2,3\r\n', "line 5 has too many cells"),
    ],
)
def test_malformed_file_error_names_the_cause_and_line(read_sources, content, message):
    with pytest.raises(DataError, match=message):
        read_sources(content)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("price\n1\n2\n", {"price": [1, 2]}),
        ("sale price\n1,5\n2,25\n", {"sale price": [1.5, 2.25]}),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
        ("Sales\nx,y\n" + "1,2\n" * 9, {"x": [1] * 9, "y": [2] * 9}),
        ("x,y\n1,2", {"x": [1], "y": [2]}),
        ("town,type\nAsh,flat\n", {"town": ["Ash"], "type": ["flat"]}),
        ("a;b\n1,5;2,5\n", {"a": [1.5], "b": [2.5]}),
        ("a, x;b, y\n1,5;2,5\n", {"a, x": [1.5], "b, y": [2.5]}),
        ("price,2014\n1,2\n3,4\n", {"price": [1, 3], "2014": [2, 4]}),
        (",a\n0,5\n", {"Unnamed: 0": [0], "a": [5]}),
        ('"SALE\nPRICE",b\n1,2\n', {"SALE PRICE": [1], "b": [2]}),
        ('a,b\n5" pipe,1\n"x, ""y""",2\n', {"a": ['5" pipe', 'x, "y"'], "b": [1, 2]}),
        ("a,b\nPart,1\nTotal,2\n", {"a": ["Part", "Total"], "b": [1, 2]}),
        ("a,b,c\nTotal loss,x,\ny,z,1\n", {"a": ["Total loss", "y"], "b": [*"xz"], "c": [None, 1]}),
        ("a,b,c\nx,?,?\ny,1,2\nz,3,4\n", {"a": [*"xyz"], "b": [None, 1, 3], "c": [None, 2, 4]}),
    ],
)
def test_small_and_unusual_tables_are_read_completely(read_sources, content, values):
    assert read_sources(content).to_dict() == values


def test_options_override_the_layout(read_sources):
    table = read_sources("x;y\n0:1\n2:3\n", options={"sep": ":", "header_row": "2"})
    assert table.to_dict() == {"0": [2], "1": [3]}
    with pytest.raises(DataError, match="no column names on line 9"):
        read_sources(CLEAN, options={"header_row": "9"})


def test_expected_columns_select_the_header_below_a_full_width_title(read_sources):
    assert read_sources("Sales,May\nby,town\nx,y\n1,2\n", expected_columns=["X"]).column_names == (
        "x",
        "y",
    )


def test_names_match_loosely_only_if_that_is_unambiguous(read_sources):
    table = read_sources(" Gr Liv Area ,a_b,a b,Größe\n1,2,3,4\n")
    assert table.find_column("gr_liv_area") == "Gr Liv Area"
    assert table.find_column("GRO\u0308SSE") == "Größe"
    assert (table.lookup_column("A B"), table.lookup_column("ab")) == ("a b", None)
    assert normalize_name("Gr Liv Area") == normalize_name("gr_liv_area")
    with pytest.raises(DataError, match=r"a\.csv has no column .* Did you mean `Gr Liv Area`"):
        table.find_column("Gr Liv Aera")


def test_column_count_and_row_size_limits_are_enforced(read_sources, set_block_size, monkeypatch):
    with pytest.raises(LimitError, match="100,001 columns"):
        read_sources(",".join(f"x{i}" for i in range(100_001)) + "\n")
    set_block_size(200)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 1000)
    with pytest.raises(LimitError, match=r"line 5 .* quote"):
        read_sources(CLEAN + '4,"' + BODY * 100)


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_input_gives_a_table_or_a_lasso_error(read_sources, seed):
    rng = random.Random(seed)
    fragments = [*(bytes([b]) for b in b',,;\t|"""\n\n\r  .-0159ae\0\xff\xe9\x1f'), b"\xef\xbb\xbf"]
    fragments += [b"sep=", b"1,234", b"1/2/2015", b"Total", b"PK\x03\x04", b"\x1f\x8b", b"\xff\xfe"]
    forms = [form.encode() for form in (FORMS_WITHOUT_NOTES | FORMS_WITH_NOTES).values()]
    for _ in range(250):
        data = bytearray(rng.choice(forms) if rng.random() < 0.6 else b"")
        for _ in range(rng.randint(1, 4 if data else 25)):
            offset = rng.randint(0, len(data))
            data[offset : offset + rng.choice([0, 0, 1, 5])] = rng.choice(fragments)
        try:
            table = read_sources(bytes(data), verbatim=bool)
            for name, values in table.to_dict().items():
                assert len(values) == len(table.get_text(name)) == table.row_count
        except LassoError:
            pass


def test_a_notice_under_the_header_is_skipped(read_sources):
    table = read_sources(f"{HEADER}\nSome listings are not in this download\n{BODY}")
    assert table.row_count == 3 and "line 2 is skipped" in table.notes[0]
