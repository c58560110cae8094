"""Reads a DataFrame, whose columns have declared types."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io import delimited
from lasso_cli.io.cells import format_typed_value
from lasso_cli.io.columns import (
    Block,
    Column,
    create_dictionary_column,
    create_numeric_column,
    is_exact_numeric,
    pack_texts,
)
from lasso_cli.io.jobs import BlockSummary, Job, Origin, ReadPlan, SourceReader
from lasso_cli.io.names import normalize_header
from lasso_cli.io.profiles import compute_profiles

_BYTES_PER_TEXT_CELL = 6
_MAX_EXACT_POWER_OF_TEN = 22  # in float64


@dataclass(frozen=True, eq=False)
class FrameJob:
    frame: pd.DataFrame  # has the columns of `plan.all_columns`, in that order
    first_row_number: int
    plan: ReadPlan

    def __call__(self) -> tuple[BlockSummary, Block]:
        columns = {}
        raw_columns = {}
        planned_columns = self.plan.all_columns.items()
        for (index, name), (_, series) in zip(planned_columns, self.frame.items(), strict=True):
            series = _widen_floats(series)
            if index in self.plan.parsed_columns:
                columns[name] = _convert_series(series)
            if index in self.plan.raw_columns:
                raw_columns[name] = _pack_series(series)
        row_numbers = range(self.first_row_number, self.first_row_number + len(self.frame))
        block = Block(row_numbers, columns, raw_columns)
        return BlockSummary(len(self.frame), compute_profiles(block, self.plan.date_columns)), block


def open_frame(frame: pd.DataFrame) -> SourceReader:
    """Empty rows are kept, so that results align with the frame."""
    names = normalize_header(list(map(_format_column_label, frame.columns)), "DataFrame")
    string_columns = set()
    categorical_columns = set()
    for index, (_, series) in enumerate(frame.items()):
        if _is_categorical(series):
            categorical_columns.add(index)
        elif pd.api.types.infer_dtype(series) == "string":
            string_columns.add(index)

    def create_jobs(plan: ReadPlan) -> Iterator[tuple[Job, float]]:
        block_row_count = choose_block_row_count(len(names))
        for start in range(0, len(frame) if names else 0, block_row_count):
            rows = frame.iloc[start : start + block_row_count, list(plan.all_columns)]
            yield FrameJob(rows, start + 1, plan), (start + len(rows)) / len(frame)

    return SourceReader(
        Origin("DataFrame", "row"),
        names,
        create_jobs,
        partial(_hash_frame, frame, names),
        string_columns=frozenset(string_columns),
        categorical_columns=frozenset(categorical_columns),
    )


def choose_block_row_count(column_count: int) -> int:
    """Return about as many rows as a block of delimited text has."""
    row_bytes = _BYTES_PER_TEXT_CELL * min(max(column_count, 4), 1000)
    return max(1, delimited.BLOCK_BYTES // row_bytes)


def _format_column_label(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _is_categorical(series: pd.Series[Any]) -> bool:
    if isinstance(series.dtype, pd.ArrowDtype):
        return str(series.dtype).startswith("dictionary")
    return isinstance(series.dtype, pd.CategoricalDtype)


def _hash_frame(frame: pd.DataFrame, names: tuple[str, ...]) -> str:
    digest = hashlib.sha256("\0".join(names).encode(errors="replace"))
    for _, series in frame.items():
        hashable = series.map(ascii) if series.dtype == object else series
        digest.update(pd.util.hash_pandas_object(hashable, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def _widen_floats(series: pd.Series[Any]) -> pd.Series[Any]:
    """Convert float32 and float16 to the decimals that they print as: 2.1, not 2.0999999."""
    dtype: Any = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if dtype.kind != "f" or dtype.itemsize >= 8:
        return series
    values = series.to_numpy(f"f{dtype.itemsize}", na_value=np.nan)
    return pd.Series(_round_to_shortest_decimal(values))


def _round_to_shortest_decimal(narrow: NDArray[Any]) -> Floats:
    """Vectorize `float(str(value))`: use the fewest digits that convert back to the same value."""
    values: Floats = narrow.astype(float)
    pending = np.flatnonzero(np.isfinite(values) & (values != np.floor(values)))
    min_digit_count = np.finfo(narrow.dtype).precision
    for digit_count in range(min_digit_count, min_digit_count + 4):
        exponents = digit_count - 1 - np.floor(np.log10(np.abs(values[pending])))
        scales = 10.0 ** np.clip(exponents, 0, _MAX_EXACT_POWER_OF_TEN)
        rounded = np.rint(values[pending] * scales) / scales
        is_round_trip = rounded.astype(narrow.dtype) == narrow[pending]
        values[pending[is_round_trip]] = rounded[is_round_trip]
        pending = pending[~is_round_trip]
    return values


def _convert_series(series: pd.Series[Any]) -> Column:
    kind = series.dtype.kind
    if kind in "iuf":
        if kind == "f" or series.hasnans:
            values = series.to_numpy(float, na_value=np.nan)
        else:
            values = series.to_numpy(f"{kind}8")
        if is_exact_numeric(values):
            return create_numeric_column(values)
    if isinstance(series.array, pd.arrays.DatetimeArray):
        series = series.dt.tz_localize(None).dt.normalize()  # the local date
    codes, distinct_values = _find_distinct_values(series)
    return create_dictionary_column(codes, map(format_typed_value, distinct_values))


def _pack_series(series: pd.Series[Any]) -> bytes:
    codes, distinct_values = _find_distinct_values(series)
    texts = np.array([*map(_format_raw_value, distinct_values), ""], object)
    return pack_texts(texts[codes].tolist())


def _format_raw_value(value: object) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    return format_typed_value(value).replace("\0", "")


def _find_distinct_values(series: pd.Series[Any]) -> tuple[Indices, list[Any]]:
    """Return a code per row, which is -1 for a missing value, and a value per code."""
    try:
        codes, uniques = pd.factorize(series)
    except TypeError, NotImplementedError:  # lists and dictionaries are not hashable
        codes, uniques = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    values = uniques.tolist()
    for index, value in enumerate(values):
        if isinstance(value, bytes):
            values[index] = value.decode(errors="replace")
    return codes, values
