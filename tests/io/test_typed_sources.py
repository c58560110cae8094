"""DataFrames, Arrow tables and Parquet."""

import io
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lasso_cli.errors import DataError
from lasso_cli.io import as_sources

SALES = pd.DataFrame(
    {"town": ["Ash", "Ash", "Elm"], "zip": ["02134", "02134", "9"], "x": [1, 2, 3]}
)


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pd.DataFrame.to_parquet])
def test_string_and_categorical_columns_are_declared_categories(read_sources, convert):
    frame = pd.DataFrame(
        {
            "categorical": pd.Categorical(["98178", "98125"]),
            "string": ["98178", "98125"],
            "object": pd.Series(["2015-01-31", None], dtype=object),
            "integer": [98178, 98125],
        }
    )
    table = read_sources(convert(frame))
    assert list(map(table.is_declared_category, frame)) == [True, True, True, False]
    assert list(map(table.get_kind, frame)) == ["text", "number", "date", "number"]
    assert table.get_numbers("categorical") == [98178, 98125]


def test_delimited_text_declares_no_category(read_sources):
    assert not read_sources("town,x\nAsh,1\n").is_declared_category("TOWN")


@pytest.mark.parametrize("create_table", [pl.DataFrame, pa.table])
def test_polars_and_arrow_tables_are_sources(read_sources, create_table):
    data = create_table({"town": ["Ash", None], "sold": [date(2015, 1, 2), None], "x": [1, None]})
    table = read_sources(*as_sources([data]))
    expected = {"town": ["Ash", None], "sold": ["2015-01-02", None], "x": [1, None]}
    assert table.to_dict() == expected
    assert table.is_declared_category("town")


def test_polars_categorical_is_text(read_sources):
    data = pl.DataFrame({"zip": pl.Series(["1", "2"], dtype=pl.Categorical)})
    assert read_sources(*as_sources(data)).get_kind("zip") == "text"


@pytest.mark.parametrize("data", [[], {"x": [1]}, np.ones((2, 2)), pl.Series([1]), ["a.csv", 1]])
def test_other_data_types_are_rejected(data):
    with pytest.raises(DataError, match="must be a DataFrame"):
        as_sources(data)


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pd.DataFrame.to_parquet])
def test_float32_is_read_as_its_shortest_decimal(read_sources, convert):
    rng = np.random.default_rng(0)
    random_values = rng.normal(size=2000) * 10.0 ** rng.integers(-8, 6, 2000)
    values = np.array([2.1, 47.5112, 0.0, *random_values], np.float32)
    table = read_sources(convert(pd.DataFrame({"x": values})), verbatim=bool)
    assert table.get_numbers("x") == [float(str(value)) for value in values]
    assert table.get_labels("x")[:3] == table.get_text("x")[:3] == ["2.1", "47.5112", "0"]


def test_parquet_periods_are_dates(read_sources):
    frame = pd.DataFrame({"sold": pd.period_range("2015-01", periods=2, freq="M")})
    assert read_sources(frame.to_parquet()).to_dict() == {"sold": ["2015-01-01", "2015-02-01"]}


def test_parquet_int96_timestamps_do_not_overflow(read_sources):
    file = io.BytesIO()
    timestamps = pa.table({"sold": [datetime(2015, 1, 2, 3), datetime(9999, 12, 31)]})
    pq.write_table(timestamps, file, use_deprecated_int96_timestamps=True, store_schema=False)
    table = read_sources(file.getvalue(), verbatim=bool)
    assert table.get_text("sold") == ["2015-01-02T03:00:00", "9999-12-31"]
    assert table.get_dates("sold") == ["2015-01-02", None]
    assert table.get_invalid_cells("sold").example == "9999-12-31"


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 16, 2), pd.Index([10, 12, 15])])
def test_named_parquet_index_is_a_column(read_sources, set_block_size, index):
    set_block_size(1)
    content = SALES.set_index(index.rename("id")).to_parquet()
    assert read_sources(content).get_numbers("id") == list(index)
    assert read_sources(content, only="id".__eq__).get_numbers("id") == list(index)


def test_partition_keys_are_columns_of_the_directory_and_of_its_files(read_sources):
    SALES.to_parquet("sales", partition_cols=["town", "zip"])
    Path("sales/_SUCCESS").touch()
    for sources in ([Path("sales")], sorted(Path("sales").rglob("*.parquet"))):
        table = read_sources(*sources)
        assert table.get_numbers("x") == [1, 2, 3]
        assert table.get_labels("town") == ["Ash", "Ash", "Elm"]
        assert table.get_labels("zip") == ["02134", "02134", "9"]


def test_directory_fingerprint_depends_on_partition_values(read_sources):
    SALES.to_parquet("sales", partition_cols=["town"])
    original = read_sources(Path("sales")).fingerprints
    Path("sales/town=Elm").rename("sales/town=Oak")
    assert read_sources(Path("sales")).fingerprints != original


def test_dataset_files_must_have_the_same_columns(read_sources):
    Path("sales").mkdir()
    SALES[["x"]].to_parquet("sales/1.parquet")
    SALES.to_parquet("sales/2.parquet")
    with pytest.raises(DataError, match=r"2\.parquet does not have the columns"):
        read_sources(Path("sales"))
