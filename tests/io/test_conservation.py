"""Every record is read, is counted as skipped, or causes an error that names a line."""

import bz2
import gzip
import io
import lzma
import random
import re
import zipfile
from compression import zstd

import pytest

from lasso_cli.errors import DataError
from lasso_cli.io.jobs import SkipReason

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
}
HEADER = "id,note,area,price"
ROW_COUNT = 60
ROWS = [f"{index},nice,{900 + index},{1000 * index}" for index in range(ROW_COUNT)]
NOTES = ["nice", "", '"a, b"', '"two\nlines"', '5" pipe', '"say ""hi"""', "é"]
LINE_REFERENCE = re.compile(r"line \d+")


def join_lines(lines):
    return "".join(line + "\n" for line in lines).encode()


def compress_in_two_members(compression):
    compress = COMPRESSORS[compression]
    return compress(join_lines([HEADER, *ROWS[:30]])), compress(join_lines(ROWS[30:]))


def generate_records(rng):
    """Return the records after the header, of which ROW_COUNT are data."""
    records = [row.replace("nice", rng.choice(NOTES)) for row in ROWS]
    for record in rng.choices(["", ",,,", HEADER, ",Subtotal,,5"], k=3):
        records.insert(rng.randrange(3, len(records)), record)
    return records + rng.choice([[], ["Total,,1,2"], ["", "Source: the county"]])


def read_or_check_error(read_sources, content):
    try:
        return read_sources(content)
    except DataError as error:
        assert LINE_REFERENCE.search(str(error)), error
        return None


@pytest.mark.parametrize("seed", range(8))
def test_records_are_conserved_with_stray_quotes(read_sources, set_block_size, seed):
    rng = random.Random(seed)
    read_count = 0
    for _ in range(25):
        set_block_size(rng.choice([1500, 1 << 20]))
        records = [HEADER, *generate_records(rng)]
        quote_count = rng.randrange(4)
        targets = [index for index, record in enumerate(records) if "\n" not in record]
        for index in rng.sample(targets, quote_count):
            cells = records[index].split(",")
            column = min(rng.choice([0, 1, 1, 1, 1, 3]), len(cells) - 1)
            cells[column] = rng.choice(['"{}', '{}"']).format(cells[column])
            records[index] = ",".join(cells)
        content = join_lines(records).replace(b",", rng.choice([b",", b"\t", b";"]))
        table = read_or_check_error(
            read_sources, content.replace(b"\n", rng.choice([b"\n", b"\r\n"]))
        )
        if quote_count == 0:
            assert table.get_numbers("id") == list(range(ROW_COUNT))
        if table is not None:
            read_count += 1
            assert table.row_count >= ROW_COUNT
            assert table.row_count + table.skipped_row_counts.total() == len(records) - 1
    assert read_count >= 3


@pytest.mark.parametrize("seed", range(4))
def test_records_are_conserved_in_truncated_or_corrupted_text(read_sources, set_block_size, seed):
    rng = random.Random(seed)
    for _ in range(25):
        set_block_size(rng.choice([1500, 1 << 20]))
        data = bytearray(join_lines([HEADER, *ROWS]))
        offset = rng.randrange(100, len(data))
        if rng.random() < 0.5:
            del data[offset:]
        else:
            data[offset] = rng.choice(b'\0\n\r",x\xff')
        table = read_or_check_error(read_sources, bytes(data))
        if table is not None:
            assert table.row_count + table.skipped_row_counts.total() == len(data.splitlines()) - 1


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_damaged_compressed_input_is_complete_or_an_error(read_sources, monkeypatch, compression):
    monkeypatch.setattr("lasso_cli.io.streams.PIECE_BYTES", 50)
    rng = random.Random(0)
    first_member, second_member = compress_in_two_members(compression)
    expected = read_sources(first_member + second_member).to_dict()
    assert expected["id"] == list(range(ROW_COUNT))
    for _ in range(100):
        data = bytearray(first_member + second_member)
        offset = rng.randrange(10, len(data))  # after the magic bytes
        if rng.random() < 0.5 and offset != len(first_member):
            del data[offset:]
        else:
            data[offset] ^= 1 << rng.randrange(8)
        table = read_or_check_error(read_sources, bytes(data))
        assert table is None or table.to_dict() == expected


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_padding_between_compressed_members_is_skipped(read_sources, compression):
    first_member, second_member = compress_in_two_members(compression)
    assert read_sources(first_member + bytes(8) + second_member + bytes(4)).row_count == ROW_COUNT


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_damaged_second_member_is_an_error_at_its_first_line(read_sources, compression):
    first_member, second_member = compress_in_two_members(compression)
    with pytest.raises(DataError, match="line 32: the file is damaged"):
        read_sources(first_member + b"X" + second_member[1:])


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("closing_row", [4, 20])
def test_two_stray_quotes_are_an_error_at_the_first(read_sources, separator, closing_row):
    rows = list(ROWS)
    rows[3] = rows[3].replace("nice", '"Fixer upper')
    rows[closing_row] = rows[closing_row].replace("nice", 'ceilings 96"')
    with pytest.raises(DataError, match="line 5: a quote is not closed"):
        read_sources(join_lines([HEADER, *rows]).replace(b",", separator.encode()))


def test_multiline_cell_with_separators_is_one_cell(read_sources):
    address = "12 Main St\n4, Seattle, WA"
    table = read_sources("id,price,address\n" + f'1,100,"{address}"\n' * 3)
    assert table.get_labels("address") == [address] * 3


def test_skipped_rows_are_counted_by_reason(read_sources):
    lines = [
        "Sales",
        "",
        HEADER,
        ",,m²,EUR",
        *ROWS[:3],
        "",
        HEADER,
        HEADER,
        *ROWS[3:],
        "Total,,1,2",
    ]
    table = read_sources(join_lines(lines))
    assert table.skipped_row_counts == {
        SkipReason.PREAMBLE: 2,
        SkipReason.UNITS: 1,
        SkipReason.EMPTY: 1,
        SkipReason.REPEATED_HEADER: 2,
        SkipReason.FOOTER: 1,
    }
    assert "a.csv: 2 rows, from line 9 on, are skipped as a repeat of the header." in table.notes


@pytest.mark.parametrize("other_name", ["sales.csv", "sales.txt", "sales"])
def test_zip_with_two_tables_is_an_error_that_names_both(read_sources, other_name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(other_name, join_lines([HEADER, *ROWS]))
        archive.writestr("codes.csv", "code,name\n1,Ash\n")
    with pytest.raises(DataError, match=f"`{other_name}`, `codes.csv`"):
        read_sources(file.getvalue())


@pytest.mark.parametrize("block_size", [100, 1 << 20])
def test_keep_empty_rows_keeps_all_but_blank_and_trailing_rows(
    read_sources, set_block_size, block_size
):
    set_block_size(block_size)
    content = "x,y,z\n" + '1,1,1\n,,\n\n"",""\n2,2,2\n' * 30 + ",,\n" * 200 + "Total,,9\n,,\n"
    table = read_sources(content, keep_empty_rows=True, verbatim="y".__eq__)
    assert table.get_numbers("x") == [1, None, None, 2] * 30
    assert table.get_text("y") == ["1", "", "", "2"] * 30
    assert table.get_line_numbers()[:5] == [2, 3, 5, 6, 7]
    assert read_sources(content).get_numbers("x") == [1, 2] * 30


def test_keep_empty_rows_keeps_a_quoted_empty_cell_in_a_single_column(read_sources):
    assert read_sources('x\n1\n""\n\n2\n', keep_empty_rows=True).get_numbers("x") == [1, None, 2]
