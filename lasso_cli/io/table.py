"""A table that has been parsed once, and can be iterated any number of times."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from lasso_cli.io.chunk import Chunk, Schema
from lasso_cli.io.column_formats import InvalidCells
from lasso_cli.io.column_types import ColumnType, Kind
from lasso_cli.io.columns import Block
from lasso_cli.io.jobs import SkipReason
from lasso_cli.io.names import NameIndex
from lasso_cli.io.workers import Workers


class Fingerprint(NamedTuple):
    """Equal for two sources that hold the same table."""

    sha256: str
    sheet: str = ""


@dataclass(frozen=True, eq=False)
class Partition:
    """A block that the workers store under `handle`."""

    handle: object
    schema: Schema
    first_row: int
    row_count: int

    def create_task[T](self, function: Callable[[Chunk], T]) -> tuple[Callable[[Block], T], object]:
        return partial(_apply_to_chunk, function, self.schema, self.first_row), self.handle


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """It is valid only while the workers that read it are running."""

    row_count: int
    files: tuple[tuple[str, Fingerprint], ...]
    notes: list[str]
    day_first: bool | None
    skipped_row_counts: Counter[SkipReason]  # every record that is neither a row nor a header
    _name_index: NameIndex
    _column_types: dict[str, ColumnType]
    _invalid_cells: dict[str, InvalidCells | None]
    _declared_categories: frozenset[str]
    _partitions: Sequence[Partition]
    _workers: Workers

    @property
    def fingerprints(self) -> tuple[Fingerprint, ...]:
        return tuple(fingerprint for _, fingerprint in self.files)

    @property
    def name(self) -> str:
        return self._name_index.table_name

    @property
    def column_names(self) -> tuple[str, ...]:
        return self._name_index.names

    @property
    def date_columns(self) -> frozenset[str]:
        """The parsed columns whose kind is date."""
        return frozenset(name for name in self._column_types if self.get_kind(name) == "date")

    def lookup_column(self, name: str) -> str | None:
        """Return the header's spelling of `name`, or None if there is no such column."""
        return self._name_index.lookup_name(name)

    def find_column(self, name: str) -> str:
        """Like `lookup_column`, but raise DataError if there is no such column."""
        return self._name_index.find_name(name)

    def get_kind(self, name: str) -> Kind:
        return self._get_column_type(name).kind

    def is_declared_category(self, name: str) -> bool:
        """Return whether a source types the column as categorical, dictionary or string."""
        return self.find_column(name) in self._declared_categories

    def has_numbers(self, name: str) -> bool:
        """Return whether the column holds numbers whose decimal mark is known."""
        name = self.find_column(name)
        formats = (partition.schema.column_formats[name] for partition in self._partitions)
        return self.get_kind(name) == "number" and not any(item.number_error for item in formats)

    def is_yes_no(self, name: str) -> bool:
        column_type = self._get_column_type(name)
        return column_type.kind == "number" and column_type.accepts_booleans

    def has_one_word(self, name: str) -> bool:
        return self._get_column_type(name).has_one_word

    def get_unit(self, name: str) -> str:
        """Return the unit of the column's numbers, or "" if the cells have none."""
        return self._get_column_type(name).unit

    def get_invalid_cells(self, name: str) -> InvalidCells | None:
        return self._invalid_cells[self.find_column(name)]

    def locate_row(self, row: int) -> str:
        """Return the source and line of `row`, which counts from 0."""
        partition = next(item for item in self._partitions if row < item.first_row + item.row_count)
        task = partition.create_task(methodcaller("locate_row", row - partition.first_row))
        return str(next(self._workers.map_blocks([task])))

    def map_chunks[T](self, function: Callable[[Chunk], T], label: str) -> Iterator[T]:
        """Apply a picklable `function` to the chunks in parallel, and yield results in order."""
        tasks = (partition.create_task(function) for partition in self._partitions)
        self._workers.progress(label, 0.0)
        results = self._workers.map_blocks(tasks)
        for partition, result in zip(self._partitions, results, strict=True):
            completed_row_count = partition.first_row + partition.row_count
            self._workers.progress(label, completed_row_count / self.row_count)
            yield result

    def _get_column_type(self, name: str) -> ColumnType:
        if name not in self._column_types:
            name = self.find_column(name)
        return self._column_types[name]


def _apply_to_chunk[T](
    function: Callable[[Chunk], T], schema: Schema, first_row: int, block: Block
) -> T:
    return function(Chunk(schema, block, first_row))
