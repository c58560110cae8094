"""Parses every block of the sources, and collects the results by source."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from lasso_cli.errors import DataError
from lasso_cli.io.column_formats import SourceProfile
from lasso_cli.io.jobs import (
    BlockSummary,
    Job,
    Origin,
    ReadPlan,
    SkippedRows,
    SkipReason,
    SourceReader,
)
from lasso_cli.io.names import NameIndex
from lasso_cli.io.profiles import ColumnProfile
from lasso_cli.io.sources import Source, SourceOpener
from lasso_cli.io.table import Fingerprint
from lasso_cli.io.workers import Workers
from lasso_cli.text import quote_text

ColumnPredicate = Callable[[str], bool]

_REASONS_WITHOUT_NOTE = (SkipReason.EMPTY, SkipReason.PREAMBLE)  # the layout notes a preamble


@dataclass(frozen=True)
class ReadRequest:
    is_parsed: ColumnPredicate
    is_raw: ColumnPredicate
    is_date_column: ColumnPredicate
    keep_empty_rows: bool


class SourceScan:
    """The results so far for one source. Names have the spelling of `first_scan`, if given."""

    def __init__(
        self, reader: SourceReader, first_scan: SourceScan | None, request: ReadRequest
    ) -> None:
        self.origin = reader.origin
        self.names = _assign_default_names(reader.names)
        self.unnamed = set(self.names) - set(reader.names)
        if first_scan is None:
            # A column that was not requested may still resolve the format of the others.
            required = {name for i, name in enumerate(self.names) if i in reader.hint_columns}
        else:
            self._align_names(first_scan)
            required = set(first_scan.profile.columns)
        self.plan = _create_read_plan(self.names, required | self.unnamed, request)

        profiles = dict.fromkeys(self.plan.parsed_columns.values(), ColumnProfile())
        self.profile: SourceProfile = SourceProfile(
            reader.origin, profiles, reader.likely_decimal, reader.implies_decimal_point
        )
        self.string_columns = {self.names[index] for index in reader.string_columns}
        self.categorical_columns = {self.names[index] for index in reader.categorical_columns}
        self.missing_value_notes = reader.missing_value_notes
        self.reader_notes: list[str] = []
        self.fingerprint = Fingerprint("")
        self.blocks: list[tuple[object, int]] = []  # handles and row counts
        self.skipped_rows: dict[SkipReason, SkippedRows] = {}
        self._add_skipped_rows(reader.skipped_rows)

    def add_block(self, summary: BlockSummary, handle: object) -> None:
        self._add_skipped_rows(summary.skipped_rows)
        if summary.row_count:
            self.blocks.append((handle, summary.row_count))
        for name, profile in summary.profiles.items():
            self.profile.columns[name] += profile

    def drop_empty_unnamed_columns(self) -> None:
        """Such columns come from separators at the end of the rows."""
        empty_names = {name for name in self.unnamed if not self.profile.columns[name].groups}
        self.names = [name for name in self.names if name not in empty_names]
        for name in empty_names:
            del self.profile.columns[name]

    def format_notes(self) -> list[str]:
        notes = self.reader_notes + self.missing_value_notes
        row_noun = self.origin.row_noun
        for reason, row_count, first_line in self.skipped_rows.values():
            if reason in _REASONS_WITHOUT_NOTE:
                continue
            if row_count == 1:
                subject = f"{row_noun} {first_line} is"
            else:
                subject = f"{row_count:,} rows, from {row_noun} {first_line} on, are"
            notes.append(f"{self.origin.name}: {subject} skipped as {reason}.")
        return notes

    def _align_names(self, first_scan: SourceScan) -> None:
        expected_names = [name for name in first_scan.names if name not in first_scan.unnamed]
        name_index = NameIndex(expected_names, "")
        aligned_names = []
        for index, name in enumerate(self.names):
            if name not in self.unnamed:
                self.names[index] = name_index.lookup_name(name) or name
                aligned_names.append(self.names[index])
        check_same_columns(aligned_names, self.origin, expected_names, first_scan.origin)

    def _add_skipped_rows(self, skipped_rows: Sequence[SkippedRows]) -> None:
        for reason, row_count, first_line in skipped_rows:
            if row_count:
                total = self.skipped_rows.get(reason, SkippedRows(reason, 0, first_line))
                self.skipped_rows[reason] = total._replace(row_count=total.row_count + row_count)


def scan_sources(
    sources: Sequence[Source], opener: SourceOpener, workers: Workers, request: ReadRequest
) -> list[SourceScan]:
    scans: list[SourceScan] = []
    pending: deque[tuple[SourceScan, float]] = deque()  # one entry per submitted job

    def generate_jobs() -> Generator[Job]:
        for source_index, source in enumerate(sources):
            with ExitStack() as stack:
                reader = opener.open_source(source, stack)
                if source_index == len(sources) - 1:
                    opener.reject_unused_options()
                scan = SourceScan(reader, scans[0] if scans else None, request)
                scans.append(scan)
                for job, fraction in reader.create_jobs(scan.plan):
                    pending.append((scan, (source_index + fraction) / len(sources)))
                    yield job
                scan.fingerprint = Fingerprint(reader.get_digest(), reader.origin.sheet)
                scan.reader_notes = reader.get_notes()

    workers.progress("Reading", 0.0)
    with closing(generate_jobs()) as jobs:
        for summary, handle in workers.parse_blocks(jobs):
            scan, fraction = pending.popleft()
            scan.add_block(summary, handle)
            workers.progress("Reading", fraction)
    workers.progress("Reading", 1.0)
    return scans


def check_same_columns(
    names: list[str], origin: Origin, expected_names: list[str], expected_origin: Origin
) -> None:
    extra_names = Counter(names) - Counter(expected_names)
    missing_names = Counter(expected_names) - Counter(names)
    if extra_names:
        name, owner, other = next(iter(extra_names)), origin, expected_origin
    elif missing_names:
        name, owner, other = next(iter(missing_names)), expected_origin, origin
    else:
        return
    raise DataError(
        f"{owner.name} has a column {quote_text(name)} that {other.name} lacks. Files that are "
        "read together must have the same columns."
    )


def _assign_default_names(header_names: Sequence[str]) -> list[str]:
    names = list(header_names)
    used_names = set(header_names)
    for index, name in enumerate(header_names):
        if not name:
            names[index] = f"Unnamed: {index}"
            while names[index] in used_names:
                names[index] += "'"
    return names


def _create_read_plan(names: list[str], required_names: set[str], request: ReadRequest) -> ReadPlan:
    parsed_columns = {}
    raw_columns = {}
    for index, name in enumerate(names):
        if name in required_names or request.is_parsed(name):
            parsed_columns[index] = name
        if request.is_raw(name):
            raw_columns[index] = name
    date_columns = frozenset(filter(request.is_date_column, parsed_columns.values()))
    return ReadPlan(parsed_columns, raw_columns, date_columns, request.keep_empty_rows)
