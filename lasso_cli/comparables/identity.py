"""Hash keys that tell whether a row and a sale record the same transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.labels import Labels
from lasso_cli.formula.nodes import Node, make_column
from lasso_cli.io import Chunk
from lasso_cli.preprocessing.hashing import Hashes, hash_integers, hash_rows
from lasso_cli.preprocessing.sales import find_blanks

UNKNOWN = np.uint64(0)  # the key of a blank cell or an absent column


class RowKeys(NamedTuple):
    attributes: Hashes  # of the model's inputs, except the time of sale
    ids: Hashes
    times: Hashes
    prices: Hashes

    @classmethod
    def concatenate_parts(cls, parts: Sequence[RowKeys]) -> RowKeys:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select_rows(self, rows: Indices) -> RowKeys:
        return RowKeys(*(keys[rows] for keys in self))

    def hash_transactions(self) -> Hashes:
        """Equal for the copies of a sale, whatever their ids."""
        return hash_integers(hash_integers(self.attributes + self.times) + self.prices)


@dataclass(frozen=True)
class KeyReader:
    """Reads the keys of one table. A tuple is empty, and a name None, if the table lacks it."""

    attribute_sources: tuple[Node, ...]
    id_column: str | None
    time_columns: tuple[str, ...]
    price_column: str | None

    def read_keys(self, chunk: Chunk, evaluator: Evaluator) -> RowKeys:
        """`evaluator` holds the rows of `chunk`. Times are read as recorded, despite --as-of."""
        row_count = chunk.row_count
        recorded = Evaluator.from_chunk(chunk)
        times = [recorded.evaluate_labels(make_column(name)) for name in self.time_columns]
        prices = [chunk.get_numbers(self.price_column)] if self.price_column else []
        ids = np.full(row_count, UNKNOWN)
        if self.id_column:
            ids = _hash_ids(chunk.get_text(self.id_column))
        return RowKeys(
            attributes=_hash_columns(
                map(evaluator.evaluate_node, self.attribute_sources), row_count
            ),
            ids=ids,
            times=_hash_known_cells(times, row_count),
            prices=_hash_known_cells(prices, row_count),
        )


@dataclass(frozen=True, eq=False)
class SaleKeys:
    """The keys of distinct sales."""

    keys: RowKeys
    aliases: Hashes  # id + transaction hash of every row of the file, including copies; sorted

    def find_own_sales(self, subjects: RowKeys, candidates: Indices) -> Mask:
        """Which of the (n, c) `candidates` may be the subject's own sale, or a copy of it.

        That takes the same id or the same attributes, and no key that tells the two apart.
        """
        is_similar = self.keys.attributes[candidates] == subjects.attributes[:, None]
        is_similar |= _find_equal_keys(self.keys.ids[candidates], subjects.ids[:, None])
        rows, columns = np.nonzero(is_similar)
        subject = subjects.select_rows(rows)
        sale = self.keys.select_rows(candidates[rows, columns])

        aliases = subject.ids + sale.hash_transactions()
        positions = np.searchsorted(self.aliases, aliases) % len(self.aliases)
        has_same_id = (subject.ids != UNKNOWN) & (self.aliases[positions] == aliases)
        has_same_price = subject.prices == sale.prices
        has_other_id = _find_different_keys(subject.ids, sale.ids)
        has_other_time = _find_different_keys(subject.times, sale.times)
        is_copy = np.where(subject.prices == UNKNOWN, ~has_other_id, has_same_price)
        is_own = np.zeros(candidates.shape, bool)
        is_own[rows, columns] = np.where(
            has_other_time, has_same_id & has_same_price, has_same_id | is_copy
        )
        return is_own


def _find_equal_keys(left: Hashes, right: Hashes) -> Mask:
    return np.asarray((left == right) & (right != UNKNOWN))


def _find_different_keys(left: Hashes, right: Hashes) -> Mask:
    return np.asarray((left != right) & (left != UNKNOWN) & (right != UNKNOWN))


def _hash_ids(cells: list[str]) -> Hashes:
    """A spreadsheet drops leading zeros, and pandas adds `.0`, so neither counts."""
    ids = np.array(
        [cell.strip().removesuffix(".0").lstrip("0") or cell.strip()[:1] for cell in cells], object
    )
    return np.where(ids == "", UNKNOWN, pd.util.hash_array(ids, categorize=False))


def _hash_columns(columns: Iterable[Floats | Labels], row_count: int) -> Hashes:
    """Unlike `hash_rows`, this depends on the order of `columns`."""
    hashes = np.zeros(row_count, np.uint64)
    zeros = np.zeros(row_count)
    for values in columns:
        hashes = hashes * np.uint64(31) + hash_rows(zeros, [values])
    return hashes


def _hash_known_cells(columns: Sequence[Floats | Labels], row_count: int) -> Hashes:
    hashes = _hash_columns(columns, row_count)
    for values in columns:
        hashes[find_blanks(values)] = UNKNOWN
    return hashes
