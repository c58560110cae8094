"""Pseudo-random choices among rows. They depend on a row alone, never on chunks or threads."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.labels import Labels
from lasso_cli.formula.nodes import make_column
from lasso_cli.io import Chunk, Table

Hashes = NDArray[np.uint64]

CHECKSUM_MODULUS = 2**52  # so that any JSON reader keeps every digit
IGNORED_BIT_COUNT = 24  # the low bits of a float, which a spreadsheet may not keep


def hash_integers(numbers: NDArray[np.integer], seed: int = 0) -> Hashes:
    """The finalizer of SplitMix64."""
    bits = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


def hash_rows(prices: Floats, columns: Iterable[Floats | Labels]) -> Hashes:
    """A hash of each row's values, which does not depend on the names or order of the columns."""
    total = hash_integers(_get_leading_bits(prices))
    for values in columns:
        bits = _get_leading_bits(_encode_levels(values) if isinstance(values, Labels) else values)
        bits *= np.uint64(0xBF58476D1CE4E5B9)
        total += bits ^ (bits >> np.uint64(29))
    return hash_integers(total)


def _get_leading_bits(values: Floats) -> Hashes:
    bits = np.fmax(values, -1e300).view(np.uint64)  # one value for every NaN
    bits += np.uint64(1 << IGNORED_BIT_COUNT - 1)
    bits >>= np.uint64(IGNORED_BIT_COUNT)
    return bits


def _encode_levels(labels: Labels) -> Floats:
    return labels.map_keys(lambda key: zlib.crc32(key.encode()) if key else np.nan)


def encode_groups(groups: Floats | Labels, row_indices: Indices) -> NDArray[np.int64]:
    """An integer for each row's group. A row with no group is a group of its own."""
    if isinstance(groups, Labels):
        groups = _encode_levels(groups)
    return np.where(np.isnan(groups), row_indices + 1, (groups + 0.0).view(np.int64))


@dataclass(frozen=True)
class Holdout:
    """The rows of `--holdout`. `evaluate` draws them again, so this is part of the file format."""

    share: float
    seed: int
    group_column: str = ""

    def select_rows(self, chunk: Chunk) -> Mask:
        keys = np.arange(chunk.row_count) + chunk.first_row
        if self.group_column:
            groups = Evaluator.from_chunk(chunk).evaluate_labels(make_column(self.group_column))
            keys = encode_groups(groups, keys)
        return self.select_keys(keys)

    def select_keys(self, keys: Indices) -> Mask:
        hashes = hash_integers(hash_integers(keys, self.seed))  # twice, to differ from the sample
        return np.asarray(hashes < self.share * 2.0**64)


@dataclass(frozen=True)
class Checksum:
    """Identifies the training sales by their prices. The sums are part of the file format."""

    rows: int = 0
    any_order: int = 0
    in_order: int = 0

    @classmethod
    def from_chunk(cls, target: str, chunk: Chunk) -> Checksum:
        hashes = hash_integers(_get_leading_bits(chunk.get_numbers(target)))
        indices = np.arange(chunk.first_row, chunk.first_row + chunk.row_count, dtype=np.uint64)
        any_order, in_order = int(hashes.sum()), int(hashes @ (2 * indices + 1))
        return cls(chunk.row_count, any_order % CHECKSUM_MODULUS, in_order % CHECKSUM_MODULUS)

    def __add__(self, other: Checksum) -> Checksum:
        return Checksum(
            self.rows + other.rows,
            (self.any_order + other.any_order) % CHECKSUM_MODULUS,
            (self.in_order + other.in_order) % CHECKSUM_MODULUS,
        )

    def has_same_prices(self, other: Checksum) -> bool:
        return (self.rows, self.any_order) == (other.rows, other.any_order)

    def compare_table(self, table: Table, target: str) -> tuple[bool, bool]:
        """Whether the table has the same prices, and whether it has them in the same order."""
        is_comparable = table.row_count == self.rows and table.lookup_column(target)
        if not is_comparable or table.get_kind(target) != "number":
            return False, False
        other = sum(table.map_chunks(partial(Checksum.from_chunk, target), "Reading"), Checksum())
        return self.has_same_prices(other), self == other
