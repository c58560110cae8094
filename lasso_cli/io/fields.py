"""Converts the fields of validated records to columns, with the CSV parser of pandas."""

import io
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lasso_cli.array_types import Indices
from lasso_cli.io.cell_types import FormatHint
from lasso_cli.io.columns import (
    Column,
    create_dictionary_column,
    create_numeric_column,
    is_exact_numeric,
    pack_texts,
)
from lasso_cli.io.jobs import ReadPlan
from lasso_cli.io.number_notation import NotationScanner
from lasso_cli.io.records import UTF8_BOM, RecordIndex

_MISSING_TEXTS = ["", "NA"]  # pandas needs only the common ones: `parse_cell` knows the others
_WORD_BYTES = 8
_MIN_FIXED_WIDTH, _MAX_FIXED_WIDTH = 24, 96  # in bytes


def parse_columns(
    records: RecordIndex, plan: ReadPlan, text_lengths: dict[int, int], decimal: str
) -> tuple[dict[str, Column], dict[str, bytes]]:
    """Return the parsed and the raw columns of `plan`.

    Each column is read with its fastest dtype, and again as text only if that loses information.
    """
    dtypes = {index: _choose_text_dtype(length) for index, length in text_lengths.items()}
    for index in plan.raw_columns.keys() - plan.parsed_columns.keys():
        dtypes.setdefault(index, _choose_text_dtype(0))
    arrays = _read_arrays(records, plan.all_columns, decimal, dtypes, _MISSING_TEXTS)

    scanner = NotationScanner(records, decimal)
    columns: dict[int, Column] = {}
    for index in plan.parsed_columns:
        column = _convert_array(arrays[index], index, scanner)
        if column is not None:
            columns[index] = column
    unread = plan.raw_columns.keys() - dtypes.keys()
    arrays |= _read_arrays(records, unread, decimal, _choose_text_dtype(0), missing_texts=[])
    raw_columns: dict[int, bytes] = {}
    for index in plan.raw_columns:
        if _is_complete_bytes(arrays[index]):
            raw_columns[index] = b"\0".join(arrays[index].tolist())

    unparsed = plan.parsed_columns.keys() - columns.keys()
    unpacked = plan.raw_columns.keys() - raw_columns.keys()
    texts = _read_arrays(records, unparsed | unpacked, decimal, object, missing_texts=[])
    for index in unparsed:
        columns[index] = create_dictionary_column(*pd.factorize(texts[index]))
    for index in unpacked:
        raw_columns[index] = pack_texts(texts[index].tolist())
    return (
        {name: columns[index] for index, name in plan.parsed_columns.items()},
        {name: raw_columns[index] for index, name in plan.raw_columns.items()},
    )


def _choose_text_dtype(sampled_length: int) -> str:
    """pandas fills fixed-width bytes much faster than it creates str objects."""
    width = max(2 * sampled_length // _WORD_BYTES * _WORD_BYTES, _MIN_FIXED_WIDTH)
    return f"S{width}" if width <= _MAX_FIXED_WIDTH else "object"


def _read_arrays(
    records: RecordIndex,
    columns: Collection[int],
    decimal: str,
    dtype: Any,
    missing_texts: list[str],
) -> dict[int, NDArray[Any]]:
    if not columns:
        return {}
    data = records.data
    if data.startswith(UTF8_BOM):  # pandas would drop it, and might then see an opening quote
        data = b" " + data
    indices = sorted(columns)
    is_every_field = (records.field_counts == len(indices)).all()
    frame = pd.read_csv(
        io.BytesIO(data),
        sep=records.separator,
        decimal=decimal,
        header=None,
        usecols=None if is_every_field else indices,
        dtype=dtype,
        na_values=missing_texts,
        keep_default_na=False,
        skipinitialspace=records.has_leading_spaces(),  # it slows the tokenizer
        skip_blank_lines=False,
        low_memory=False,
        engine="c",
    )
    assert len(frame) == len(records)
    arrays = (np.asarray(series.array) for _, series in frame.items())
    return dict(zip(indices, arrays, strict=True))


def _convert_array(values: NDArray[Any], index: int, scanner: NotationScanner) -> Column | None:
    """Return None if the conversion by pandas may have lost information."""
    if is_exact_numeric(values):
        hint: FormatHint | None = FormatHint.NONE
        if values.dtype.kind == "f":
            hint = scanner.detect_decimal_hint(index, values)
        if hint is None:
            return None
        return create_numeric_column(values, hint, scanner.measure_zero_padding(index))
    if _is_complete_bytes(values):
        return create_dictionary_column(*_encode_fixed_width(values))
    if values.dtype == object:
        codes, distinct_values = pd.factorize(values)
        if all(isinstance(value, str) for value in distinct_values):
            return create_dictionary_column(codes, distinct_values)
    return None


def _is_complete_bytes(values: NDArray[Any]) -> bool:
    """Return whether `values` are fixed-width bytes of which none can have been truncated."""
    if values.dtype.kind != "S":
        return False
    last_bytes = np.ascontiguousarray(values).view(np.uint8)[values.itemsize - 1 :: values.itemsize]
    return not last_bytes.any()


def _encode_fixed_width(values: NDArray[np.bytes_]) -> tuple[Indices, list[str]]:
    """Like `pandas.factorize`, which would create an object per row. This uses 64-bit words."""
    words = np.ascontiguousarray(values).view(np.uint64).reshape(len(values), -1)
    codes, _ = pd.factorize(words[:, 0])
    for word_column in words.T[1:]:
        if not word_column.any():
            break
        word_codes, distinct_words = pd.factorize(word_column)
        codes, _ = pd.factorize(codes * len(distinct_words) + word_codes)
    example_rows = np.empty(codes.max() + 1, np.intp)
    example_rows[codes] = np.arange(len(codes))
    return codes, list(map(bytes.decode, values[example_rows].tolist()))
