"""The interface between a source's reader and the jobs that parse its blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lasso_cli.io.columns import Block
from lasso_cli.io.profiles import ColumnProfile


class SkipReason(StrEnum):
    """Why a record is not a row of the table. The values are used in notes."""

    EMPTY = "empty"
    PREAMBLE = "above the header"
    UNITS = "units or a remark"
    REPEATED_HEADER = "a repeat of the header"
    SUBTOTAL = "subtotals"
    FOOTER = "totals or remarks at the end"


class SkippedRows(NamedTuple):
    reason: SkipReason
    row_count: int
    first_line: int


@dataclass(frozen=True, eq=False)
class BlockSummary:
    """What a job returns to the client. The block stays with the worker."""

    row_count: int
    profiles: dict[str, ColumnProfile]
    skipped_rows: tuple[SkippedRows, ...] = ()


Job = Callable[[], tuple[BlockSummary, Block]]  # parses one block, on any worker


@dataclass(frozen=True)
class Origin:
    """The names of a source and of its rows in messages."""

    name: str
    row_noun: str = "line"
    sheet: str = ""

    def format_location(self, line_number: int) -> str:
        return f"{self.name}, {self.row_noun} {line_number}"


@dataclass(frozen=True)
class ReadPlan:
    """The columns to read, as {index in the source: name in the table}."""

    parsed_columns: dict[int, str]
    raw_columns: dict[int, str]
    date_columns: frozenset[str]  # those that may hold serial dates
    keep_empty_rows: bool

    @property
    def all_columns(self) -> dict[int, str]:
        return dict(sorted((self.parsed_columns | self.raw_columns).items()))


@dataclass(frozen=True)
class SourceReader:
    """A source whose header has been read. Column sets hold indices into `names`."""

    origin: Origin
    names: tuple[str, ...]  # "" for an unnamed column
    create_jobs: Callable[[ReadPlan], Iterator[tuple[Job, float]]]  # with the fraction read
    get_digest: Callable[[], str]  # valid after the last job is created
    get_notes: Callable[[], list[str]] = list  # likewise
    missing_value_notes: list[str] = field(default_factory=list)  # why cells have no value
    skipped_rows: tuple[SkippedRows, ...] = ()  # before the first data row
    likely_decimal: str = "."
    implies_decimal_point: bool = True  # the separator is a comma, or the numbers are typed
    hint_columns: frozenset[int] = frozenset()  # these show the decimal mark or the date order
    string_columns: frozenset[int] = frozenset()  # by their declared type
    categorical_columns: frozenset[int] = frozenset()
