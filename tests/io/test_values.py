import random

import pytest

from lasso_cli.errors import DataError


def create_csv(*cells, name="x"):
    return f"n;{name}\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        "1.225e+006": 1_225_000,
        "$6,500,000": 6_500_000,
        "$1,234": 1234,
        "221.900 €": 221_900,
        "1.234,5": 1234.5,
        "1\xa0234,5": 1234.5,
        "1'234.5": 1234.5,
        "12,34,567": 1_234_567,
        "0,125": 0.125,
        "1,5E+03": 1500,
        "(1,200.50)": -1200.5,
        "($45)": -45,
        "-$45": -45,
        "45-": -45,
        "−3.5": -3.5,
        "7%": 0.07,
        "１２": 12,
        "EUR 90": 90,
        "c. 1460": 1460,
        "Approx $1,200": 1200,
        "80 m²": 80,
        "1180 sq ft": 1180,
        "1180 sqft": 1180,
        "3 bedrooms": 3,
        "61 years 06 months": 61.5,
        "$714K": 714_000,
        "$1.02M": 1_020_000,
        "1,2 Mio. €": 1_200_000,
        "₹ 85 Lacs": 8_500_000,
        "1.15 Cr": 11_500_000,
        "12 m": 12,
        "12 km": 12,
        "$350/mo": 350,
        "2 761 kr/mån": 2761,
        "3 rum": 3,
        "R 1 450 000": 1_450_000,
        "450 kr.": 450,
        "Yes": 1,
        "FALSE": 0,
    }.items(),
)
def test_number_formats_are_parsed(read_sources, cell, value):
    table = read_sources(create_csv(cell))
    assert (table.get_kind("x"), table.get_numbers("x"), table.get_invalid_cells("x")) == (
        "number",
        [value],
        None,
    )


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "20141013T000000",
            "20141013",
            "41925",
            "41925.75",
            "1413158400000",
            "2014-10-13",
            "2014/10/13",
        ),
        *("10/13/2014", "13/10/14", "13.10.2014", "13-Oct-14", "October 13th, 2014"),
        *("Monday, 13 October 2014", "10/13/2014 11:30 PM", "2014-10-13T23:30:00.000-08:00"),
        *("2014/10/13 00:00:00+00", "2014-10-13 23:30:00.5-05", "Sold 10/13/2014"),
        *("13OCT2014", "13th of October 2014", "Mon, 13 Oct 2014 09:00:00 GMT"),
        *("2014年10月13日", "13. Okt 2014", "13-oct.-14", "13 de octubre de 2014", "13/out/14"),
    ],
)
def test_date_formats_are_parsed(read_sources, cell):
    table = read_sources(create_csv(cell, name="SaleDate"), is_date_column=bool)
    assert table.get_kind("SaleDate") == "date"
    assert table.get_dates("SaleDate") == table.get_labels("SaleDate") == ["2014-10-13"]


def test_a_month_is_its_first_day(read_sources):
    table = read_sources(
        create_csv("2014-12", "12/2014", "Dec 2014", "Dec-14", "déc.-14", "Dezember 2014")
    )
    assert table.get_dates("x") == ["2014-12-01"] * 6


def test_zoning_code_is_not_parsed_as_currency(read_sources):
    assert read_sources(create_csv("R1", "R2", "RM1", "R0304052")).get_kind("x") == "text"


def test_a_quarter_is_its_first_day(read_sources):
    table = read_sources(create_csv("2014Q3", "2014-q3", "Q3 2014", "3Q2014", "3rd quarter 2014"))
    assert table.get_dates("x") == ["2014-07-01"] * 5


def test_rooms_written_as_a_sum_are_levels(read_sources):
    assert read_sources(create_csv(3, 2, 4, 3, "3+1", "2+1", "5+")).get_kind("x") == "text"


def test_fees_for_a_year_and_for_a_month_are_converted(read_sources):
    assert read_sources(create_csv("$100/mo", "$50 per month", "$600/yr")).get_numbers("x") == [
        100,
        50,
        50,
    ]


def test_scaled_number_is_invalid_among_prescaled_numbers(read_sources):
    lakhs = read_sources(create_csv(85, 120, 1400, "3.6 Cr"))
    assert (lakhs.get_numbers("x"), lakhs.get_invalid_cells("x").example) == (
        [85, 120, 1400, None],
        "3.6 Cr",
    )
    assert read_sources(create_csv(850_000, 990_000, "$1.2M")).get_numbers("x")[-1] == 1_200_000
    assert read_sources(create_csv(50, 80, "$1.2K")).get_numbers("x")[-1] == 1_200


def test_day_counts_from_other_epochs_stay_numbers(read_sources):
    assert (
        read_sources(create_csv(16695, 20308, name="Date"), is_date_column=bool).get_kind("Date")
        == "number"
    )
    assert read_sources(create_csv(16695, 41925, name="Date"), is_date_column=bool).get_dates(
        "Date"
    ) == ["1945-09-15", "2014-10-13"]


def test_numbers_are_dates_only_in_a_date_column_or_if_all_are_valid_dates(read_sources):
    assert (
        read_sources(create_csv(41925, 41926, name="candidate")).get_kind("candidate") == "number"
    )
    assert (
        read_sources(create_csv(1955, 1987, name="date_built"), is_date_column=bool).get_kind(
            "date_built"
        )
        == "number"
    )
    assert read_sources(create_csv(*range(20141020, 20141040))).get_kind("x") == "number"
    assert read_sources(create_csv(*range(20141010, 20141030))).get_kind("x") == "date"
    assert read_sources(create_csv(20141013, 20140231)).get_dates("x") == ["2014-10-13", None]


def test_ambiguous_number_is_an_error_only_when_accessed(read_sources):
    for cell in ("1,234", "1.234"):
        table = read_sources(create_csv(5, cell))
        assert table.get_numbers("n") == [0, 1]
        with pytest.raises(DataError, match=f"line 3: `{cell}` in `x`.*--decimal"):
            table.get_numbers("x")


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        (create_csv("1,234", "2,5"), {}, [1.234, 2.5]),
        (create_csv("1,234", "2.5"), {}, [1234, 2.5]),
        (create_csv("650.000", "1.200.000"), {}, [650_000, 1_200_000]),
        ("y;x\n2,5;650.000\n", {}, [650_000]),
        ("y;x\n2.5;650.000\n", {}, [650]),
        ('y,x\n"2,5",1.200\n', {}, [1200]),
        ('y,x\n2,"1,200"\n', {}, [1200]),
        (create_csv("1.200"), {"decimal": ","}, [1200]),
        (create_csv("1,200"), {"decimal": ","}, [1.2]),
        (create_csv("1,200"), {"decimal": "."}, [1200]),
    ],
)
def test_decimal_mark_is_resolved_by_column_file_or_option(read_sources, content, options, values):
    assert read_sources(content, options=options).get_numbers("x") == values


def test_the_order_of_day_and_month_is_never_guessed(read_sources):
    ambiguous = create_csv("01/02/2015")
    with pytest.raises(DataError, match=r"line 2: `01/02/2015` in `x`.*--day-first"):
        read_sources(ambiguous).get_dates("x")
    with pytest.raises(DataError, match=r"line 2: `13/01/2015`.*`01/13/2015` on line 3"):
        read_sources(create_csv("13/01/2015", "01/13/2015")).get_dates("x")
    assert read_sources(ambiguous, options={"day_first": "no"}, day_first=True).get_dates("x") == [
        "2015-01-02"
    ]
    for table in (
        read_sources(ambiguous, day_first=True),
        read_sources(ambiguous, create_csv("13/02/2015")),
    ):
        assert table.get_dates("x")[0] == "2015-02-01"
        assert "day first" in table.notes[0]
    table = read_sources(create_csv("01/02/2015", "01/13/2015"), day_first=True)
    assert (table.get_dates("x")[0], table.day_first, table.notes) == ("2015-01-02", False, [])


def test_date_that_contradicts_the_order_option_is_invalid(read_sources):
    table = read_sources(create_csv("01/02/2015", "13/02/2015"), options={"day_first": "no"})
    assert (table.get_dates("x"), table.get_invalid_cells("x").count) == (["2015-01-02", None], 1)


@pytest.mark.parametrize(
    "word", ["?", "ask", "#DIV/0!", "inf", "1e999", "2A", "4K", "yes", "2 acres"]
)
def test_invalid_cell_among_numbers_is_missing_and_reported(read_sources, word):
    table = read_sources(create_csv(5, "", "NA", word, 7, word, 9))
    assert table.get_kind("x") == "number"
    assert table.get_numbers("x") == [5, None, None, None, 7, None, 9]
    invalid_cells = table.get_invalid_cells("x")
    assert (invalid_cells.count, invalid_cells.example, invalid_cells.location) == (
        2,
        word,
        "a.csv, line 5",
    )


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2", "2A", "2B", "4"] * 2, "text"),
        (["Y"] * 50 + ["N", "P"], "text"),
        (["Y", "N", "?", ""], "number"),
        (["?"] * 9 + ["1"], "number"),
        (["7 Average", "8 Good"], "text"),
        (["None", "None"], "text"),
        (["", "NA", " "], "empty"),
    ],
)
def test_the_kind_follows_from_all_the_cells(read_sources, cells, kind):
    assert read_sources(create_csv(*cells)).get_kind("x") == kind


def test_equivalent_cells_have_one_label(read_sources):
    cells = ["98178.0", "098178", "2,5", " 2A ", "None", "NA", "Y", "a\xa0b", "e\u0301"]
    labels = ["98178", "098178", "2.5", "2A", "None", None, "Y", "a b", "é"]
    assert read_sources(create_csv(*cells)).get_labels("x") == labels


@pytest.mark.parametrize("digits", [17, 19, 25])
def test_long_ids_keep_every_digit(read_sources, digits):
    ids = ["9" * digits, "9" * (digits - 1) + "8"]
    assert read_sources(create_csv(*ids)).get_labels("x") == ids
    assert read_sources(create_csv(*ids, "")).get_labels("x") == [*ids, None]


def test_verbatim_columns_keep_their_text(read_sources):
    content = 'id,x,y\n"0001200019",1,1\n1.50,2,2\n,3,3\nNA,4,4\n"a ""b""",5,5\n'
    table = read_sources(content, only="x".__eq__, verbatim="id".__eq__)
    assert table.get_text("ID") == ["0001200019", "1.50", "", "NA", 'a "b"']
    assert (table.column_names, table.get_numbers("x")) == (("id", "x", "y"), [1, 2, 3, 4, 5])
    assert read_sources(content, only=lambda name: False).row_count == 5


def test_full_precision_floats_round_trip(read_sources):
    rng = random.Random(0)
    values = [rng.uniform(-1, 1) * 10 ** rng.randint(-12, 12) for _ in range(2000)]
    assert read_sources(create_csv(*values)).get_numbers("x") == pytest.approx(
        values, rel=1e-15, abs=0
    )


def test_unselected_column_resolves_the_decimal_mark(read_sources):
    table = read_sources("id;area\n1.234.567;31.770\n2.345.678;9.600\n", only="area".__eq__)
    assert table.get_numbers("area") == [31770, 9600]


@pytest.mark.parametrize("last_cell", ["7", "", "1.5", "A1"])
@pytest.mark.parametrize("template", ["{}", '"{}"', " {} "])
def test_labels_keep_leading_zeros(read_sources, last_cell, template):
    codes = ["000501", "0501", "501", "0", "00", "0501"]
    rows = [f"{template.format(code)},{template.format(code)}\n" for code in [*codes, last_cell]]
    table = read_sources("first,last\n" + "".join(rows) + "1,1\n", keep_empty_rows=True)
    for name in ("first", "last"):
        assert table.get_labels(name) == [*codes, last_cell or None, "1"]
        assert table.get_numbers(name)[:3] == [501] * 3


def test_leading_zero_before_a_decimal_mark_is_dropped(read_sources):
    assert read_sources(create_csv("01.5", "1.5", "02")).get_labels("x") == ["1.5", "1.5", "02"]


def test_serial_dates_need_is_date_column(read_sources):
    content = create_csv(41925, name="date")
    assert read_sources(content).get_kind("date") == "number"
    assert read_sources(content, is_date_column="date".__eq__).get_dates("date") == ["2014-10-13"]


def test_two_digit_years_have_a_fixed_pivot(read_sources):
    table = read_sources(create_csv("13/01/49", "13/01/50"))
    assert table.get_dates("x") == ["2049-01-13", "1950-01-13"]


@pytest.mark.parametrize("cell", ["1.2.3", "13/13/14", "31/02/2015", "3-4", "May 5", "12 May St"])
def test_partial_or_impossible_date_is_text(read_sources, cell):
    assert read_sources(create_csv(cell)).get_kind("x") == "text"


@pytest.mark.parametrize("length", [11, 12, 13, 300])
def test_text_longer_than_in_the_first_rows_is_not_truncated(read_sources, length):
    cells = ["Ash"] * 100 + ["é" * length + "a", "é" * length + "b"]
    assert read_sources(create_csv(*cells)).get_labels("x") == cells
    table = read_sources(create_csv(*cells), only="n".__eq__, verbatim="x".__eq__)
    assert table.get_text("x") == cells
