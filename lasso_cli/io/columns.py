"""The storage format of parsed blocks. It keeps both interpretations of an ambiguous cell."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io.cell_types import FormatHint
from lasso_cli.io.cells import normalize_text, parse_cell

MAX_EXACT_INTEGER = 2.0**53  # in float64
_OVERHEAD_PER_TEXT = 100  # bytes
_OVERHEAD_PER_COLUMN = 300


@dataclass(frozen=True, eq=False)
class NumericColumn:
    """Cells that are all finite numbers or missing (NaN), in the narrowest exact dtype.

    `padded_widths` is the digit count of each cell that has leading zeros, and 0 for the others.
    It is None if no cell has them.
    """

    values: NDArray[Any]
    hint: FormatHint = FormatHint.NONE
    padded_widths: NDArray[np.uint8] | None = None

    @property
    def nbytes(self) -> int:
        padding_bytes = 0 if self.padded_widths is None else self.padded_widths.nbytes
        return self.values.nbytes + padding_bytes


@dataclass(frozen=True, eq=False)
class DictionaryColumn:
    """Any cells. `codes` indexes the other fields, which hold a `ParsedCell` per distinct text.

    The last text is empty, so code -1 selects a missing cell.
    """

    codes: NDArray[np.signedinteger[Any]]
    texts: list[str]
    cell_types: NDArray[np.int8]
    values: Floats
    alternate_values: Floats
    hints: NDArray[np.int8]
    units: NDArray[np.str_]

    @property
    def nbytes(self) -> int:
        text_bytes = _OVERHEAD_PER_TEXT * len(self.texts) + sum(map(len, self.texts))
        return self.codes.nbytes + text_bytes


Column = NumericColumn | DictionaryColumn


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of one source. `raw_columns` holds unparsed cells, joined by NUL bytes."""

    line_numbers: range | Indices
    columns: dict[str, Column]
    raw_columns: dict[str, bytes]

    @property
    def nbytes(self) -> int:
        total = 8 * len(self.line_numbers) + sum(map(len, self.raw_columns.values()))
        for column in self.columns.values():
            total += _OVERHEAD_PER_COLUMN + column.nbytes
        return total


def is_exact_numeric(values: NDArray[Any]) -> bool:
    """Return False for text, for infinities, and for floats that may have lost digits of an id."""
    if values.dtype.kind == "f":
        return not (np.abs(values) >= MAX_EXACT_INTEGER).any()
    return values.dtype.kind in "iu"


def create_numeric_column(
    values: NDArray[Any],
    hint: FormatHint = FormatHint.NONE,
    padded_widths: NDArray[np.uint8] | None = None,
) -> NumericColumn:
    if values.dtype.kind == "f":
        narrowed = values.astype(np.float32)
        is_lossy = (np.abs(narrowed - values) > 0).any()
        return NumericColumn(values.copy() if is_lossy else narrowed, hint, padded_widths)
    magnitude = max(int(values.max()), -int(values.min()))
    dtype = np.min_scalar_type(-magnitude - 1) if magnitude < 2**63 else values.dtype
    return NumericColumn(values.astype(dtype), hint, padded_widths)


def create_dictionary_column(codes: Indices, distinct_texts: Iterable[str]) -> DictionaryColumn:
    texts = [*map(normalize_text, distinct_texts), ""]
    cell_types, values, alternate_values, hints, units = zip(*map(parse_cell, texts), strict=True)
    return DictionaryColumn(
        codes.astype(np.min_scalar_type(-len(texts))),
        texts,
        np.fromiter(cell_types, np.int8),
        np.array(values, float),
        np.array(alternate_values, float),
        np.fromiter(hints, np.int8),
        np.array(units) if any(units) else np.zeros(len(texts), "U1"),
    )


def pack_texts(texts: Iterable[str]) -> bytes:
    """Encode cells for `Block.raw_columns`. They must not contain NUL."""
    return "\0".join(texts).encode(errors="replace")


def unpack_texts(packed: bytes) -> list[str]:
    return list(map(str.strip, packed.decode().split("\0")))
