"""Which rows of a chunk are sales, and the values that a model needs from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.errors import DataError
from lasso_cli.formula.evaluator import Constants, Evaluator, Values
from lasso_cli.formula.labels import Labels
from lasso_cli.formula.nodes import Node, make_column
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.hashing import Holdout

MAX_MAGNITUDE = 1e100  # beyond this, sums of squares overflow


@dataclass(frozen=True, eq=False)
class Sales:
    row_indices: Indices  # in the table
    prices: Floats
    weights: Floats | None
    values: Values  # of the source expressions

    def __len__(self) -> int:
        return len(self.row_indices)

    def select_rows(self, rows: Indices) -> Sales:
        values: Values = {}
        for source, value in self.values.items():
            values[source] = value.select_rows(rows) if isinstance(value, Labels) else value[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Sales(self.row_indices[rows], self.prices[rows], weights, values)

    def find_rows(self, table_rows: Indices) -> Mask:
        """Which sales are among the `table_rows`, which are in ascending order."""
        if not len(table_rows) or not len(self):
            return np.zeros(len(self), bool)
        bounds = np.searchsorted(table_rows, [self.row_indices.min(), self.row_indices.max() + 1])
        return np.isin(self.row_indices, table_rows[slice(*bounds)], kind="table")

    def create_evaluator(self) -> Evaluator:
        return Evaluator(len(self), dict(self.values))

    def get_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def get_numbers(self, source: Node) -> Floats:
        values = self.values[source]
        assert not isinstance(values, Labels)
        return values

    def get_labels(self, source: Node) -> Labels:
        values = self.values[source]
        assert isinstance(values, Labels)
        return values


def concatenate_sales(parts: Sequence[Sales]) -> Sales:
    if len(parts) == 1:
        return parts[0]
    values: Values = {}
    for source in parts[0].values:
        if source.op == "cat":
            values[source] = _concatenate_labels([part.get_labels(source) for part in parts])
        else:
            values[source] = np.concatenate([part.get_numbers(source) for part in parts])
    weights = [part.weights for part in parts if part.weights is not None]
    return Sales(
        np.concatenate([part.row_indices for part in parts]),
        np.concatenate([part.prices for part in parts]),
        np.concatenate(weights) if weights else None,
        values,
    )


def _concatenate_labels(parts: Sequence[Labels]) -> Labels:
    codes_by_name: dict[str, int] = {}
    codes = [
        part.map_names(lambda name: codes_by_name.setdefault(name, len(codes_by_name)), np.intp)
        for part in parts
    ]
    return Labels(np.concatenate(codes), list(codes_by_name))


def find_blanks(values: Floats | Labels) -> Mask:
    if isinstance(values, Labels):
        return values.map_keys(lambda key: not key, bool)
    return np.isnan(values)


def format_row_counts(counts: Counter[str] | dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items()))


@dataclass(frozen=True)
class SalesReader:
    """The rules that turn a chunk into sales. Every pass over a table applies the same ones."""

    target: str
    sources: tuple[Node, ...]  # of the features
    date_columns: frozenset[str]
    where: Node | None = None
    holdout: Holdout | None = None
    reads_holdout: bool = False  # read the held-out rows, and not the rest
    weight_column: str | None = None
    skips_zeros: bool = False
    skips_negatives: bool = False
    is_logged: bool = False
    missing: str = "fill"  # what a blank in one of `sources` does: fill, drop or error
    keys: tuple[Node, ...] = ()  # other expressions to read; `constants` do not apply to them
    constants: Constants = field(default_factory=dict)

    def get_response(self, sales: Sales) -> Floats:
        """The target on the scale that is fitted."""
        return np.log(sales.prices) if self.is_logged else sales.prices

    def read_sales(self, chunk: Chunk) -> tuple[Sales, Counter[str]]:
        """The rows to use, and the number of excluded rows by reason."""
        as_recorded = Evaluator.from_chunk(chunk, self.date_columns)
        as_valued = as_recorded
        if self.constants:
            as_valued = Evaluator.from_chunk(chunk, self.date_columns, self.constants)
        rows = _RowFilter(chunk)
        if self.holdout and self.reads_holdout:
            rows.is_kept &= self.holdout.select_rows(chunk)
        elif self.holdout:
            rows.exclude_rows(self.holdout.select_rows(chunk), "held out")
        if self.where:
            rows.exclude_rows(~as_recorded.evaluate_condition(self.where), "outside --where")
        prices, weights = self._read_prices(rows), self._read_weights(rows)
        values = {source: as_valued.evaluate_node(source) for source in self.sources}
        values |= {key: as_recorded.evaluate_node(key) for key in self.keys if key not in values}
        for source in self.sources if self.missing != "fill" else ():
            name = source.column_name or source.uncategorized.label
            is_blank = find_blanks(values[source])
            if self.missing == "drop":
                rows.exclude_rows(is_blank, f"with no {name}")
            else:
                rows.reject_rows(is_blank, f"`{name}` is missing. Use --missing fill or drop.")
        sales = Sales(np.arange(chunk.row_count) + chunk.first_row, prices, weights, values)
        if not rows.is_kept.all():
            sales = sales.select_rows(np.flatnonzero(rows.is_kept))
        return sales, rows.excluded_counts

    def create_empty_error(self, table: Table, excluded_counts: Counter[str]) -> DataError:
        reasons = format_row_counts(excluded_counts)
        if not self.reads_holdout:
            return DataError(f"{table.name} has no usable row: {reasons}.")
        detail = f" ({reasons})" if reasons else ""
        return DataError(f"--holdout drew no usable row of {table.name}{detail}. Raise its share.")

    def _read_prices(self, rows: _RowFilter) -> Floats:
        prices = rows.chunk.get_numbers(self.target)
        rows.exclude_rows(np.isnan(prices), f"with no {self.target}")
        if self.skips_zeros:
            rows.exclude_rows(prices == 0, "sold at zero")
        if self.skips_negatives:
            rows.exclude_rows(prices < 0, f"with a negative {self.target}")
        if self.is_logged:
            rows.reject_rows(
                prices <= 0,
                f"`{self.target}` is not above zero, so it has no log. "
                f'Add --where "{make_column(self.target)} > 0", or --no-log-target.',
            )
        return prices

    def _read_weights(self, rows: _RowFilter) -> Floats | None:
        if not self.weight_column:
            return None
        weights = rows.chunk.get_numbers(self.weight_column)
        message = f"the weight `{self.weight_column}` must be a number, 0 or more."
        rows.reject_rows(~(weights >= 0), message)
        rows.exclude_rows(weights == 0, "of weight zero")
        return weights


class _RowFilter:
    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self.is_kept = np.ones(chunk.row_count, bool)
        self.excluded_counts = Counter[str]()

    def exclude_rows(self, rows: Mask, reason: str) -> None:
        count = int(np.count_nonzero(rows & self.is_kept))
        if count:
            self.excluded_counts[reason] += count
            self.is_kept[rows] = False

    def reject_rows(self, rows: Mask, message: str) -> None:
        rows = rows & self.is_kept
        if rows.any():
            raise DataError(f"{self.chunk.locate_row(int(rows.argmax()))}: {message}")
