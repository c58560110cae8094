"""Reads sources into a table."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import add

import pandas as pd

from lasso_cli.errors import DataError, OptionError
from lasso_cli.io.chunk import Schema
from lasso_cli.io.column_formats import FormatResolver, find_invalid_cells
from lasso_cli.io.column_types import ColumnType, infer_column_type
from lasso_cli.io.jobs import SkipReason
from lasso_cli.io.names import NameIndex, normalize_name
from lasso_cli.io.scanning import (
    ColumnPredicate,
    ReadRequest,
    SourceScan,
    check_same_columns,
    scan_sources,
)
from lasso_cli.io.sources import Source, SourceOpener
from lasso_cli.io.streams import check_exists
from lasso_cli.io.table import Partition, Table
from lasso_cli.io.workers import Workers
from lasso_cli.options.groups import ReadingOptions


def read_table(
    sources: Sequence[Source],
    reading: ReadingOptions,
    workers: Workers,
    *,
    only: ColumnPredicate | None = None,
    verbatim: ColumnPredicate | None = None,
    is_date_column: ColumnPredicate | None = None,
    expected_columns: Collection[str] = (),
    day_first: bool | None = None,
    units: Mapping[str, str] | None = None,
    keep_empty_rows: bool = False,
) -> Table:
    """Parse sources that have the same columns.

    Args:
        only: Selects the columns to parse. The default is all of them.
        verbatim: Selects the columns for `Chunk.get_text`. The default is none.
        is_date_column: Selects the columns in which numbers such as 41925 may be dates.
        expected_columns: Likely names, which help to select a sheet and a header row.
        day_first: The date order to use, with a note, if `reading` and the cells leave it open.
        units: The unit to convert each column to.
        keep_empty_rows: Read a row of empty cells as a row of missing values. Blank lines, and
            empty rows after the last data row, are still skipped.
    """
    source_names = _check_sources(sources)
    request = ReadRequest(
        is_parsed=only or (lambda name: True),
        is_raw=verbatim or (lambda name: False),
        is_date_column=is_date_column or (lambda name: False),
        keep_empty_rows=keep_empty_rows,
    )
    opener = SourceOpener(reading, set(map(normalize_name, expected_columns)), workers.is_remote)
    all_scans = scan_sources(sources, opener, workers, request)
    for scan in all_scans:
        workers.missing_value_notes += scan.missing_value_notes
    scans = [scan for scan in all_scans if scan.blocks]
    name_index = _merge_names(scans, _format_table_name(all_scans))

    column_types = _infer_column_types(scans, units or {})
    profiles = [scan.profile for scan in scans]
    resolver = FormatResolver(profiles, column_types, reading, day_first)
    formats = [resolver.resolve_formats(profile) for profile in profiles]
    invalid_cells = {}
    for name, column_type in column_types.items():
        invalid_cells[name] = find_invalid_cells(name, column_type, profiles, formats)

    partitions = []
    row_count = 0
    declared_categories: set[str] = set()
    for scan, column_formats in zip(scans, formats, strict=True):
        declared_categories |= scan.string_columns | scan.categorical_columns
        schema = Schema(name_index, column_types, scan.origin, column_formats)
        for handle, block_row_count in scan.blocks:
            partitions.append(Partition(handle, schema, row_count, block_row_count))
            row_count += block_row_count
    return Table(
        row_count,
        tuple(zip(source_names, (scan.fingerprint for scan in all_scans), strict=True)),
        _collect_notes(all_scans, resolver.notes),
        resolver.day_first,
        _count_skipped_rows(all_scans),
        name_index,
        column_types,
        invalid_cells,
        frozenset(declared_categories),
        partitions,
        workers,
    )


def _check_sources(sources: Sequence[Source]) -> list[str]:
    """Return the name of each source. A missing file fails here, before any other is parsed."""
    names = []
    for source in sources:
        if isinstance(source, pd.DataFrame):
            names.append("DataFrame")
            continue
        names.append(os.fspath(source))
        if names[-1] != "-":
            check_exists(names[-1])
    if not names or names.count("-") > 1:
        raise OptionError("Name at least one data file, and standard input (-) at most once.")
    return names


def _format_table_name(scans: list[SourceScan]) -> str:
    first_name = scans[0].origin.name
    return first_name if len(scans) == 1 else f"{first_name} and {len(scans) - 1} more"


def _merge_names(scans: list[SourceScan], table_name: str) -> NameIndex:
    """`scans` are those that have rows."""
    if not scans:
        raise DataError(f"{table_name}: there is a header, but no rows of data under it.")
    for scan in scans:
        scan.drop_empty_unnamed_columns()
        check_same_columns(scan.names, scan.origin, scans[0].names, scans[0].origin)
    return NameIndex(scans[0].names, table_name)


def _infer_column_types(scans: list[SourceScan], units: Mapping[str, str]) -> dict[str, ColumnType]:
    unit_by_key = {normalize_name(name): unit for name, unit in units.items()}
    column_types = {}
    for name in scans[0].profile.columns:
        column_types[name] = infer_column_type(
            name,
            reduce(add, (scan.profile.columns[name] for scan in scans)),
            target_unit=unit_by_key.get(normalize_name(name), ""),
            is_date_column=name in scans[0].plan.date_columns,
            is_categorical=any(name in scan.categorical_columns for scan in scans),
        )
    return column_types


def _collect_notes(scans: list[SourceScan], format_notes: list[str]) -> list[str]:
    notes = []
    for scan in scans:
        notes += scan.format_notes()
        if not scan.blocks:
            notes.append(f"{scan.origin.name} has no rows.")
    return list(dict.fromkeys(notes + format_notes))


def _count_skipped_rows(scans: list[SourceScan]) -> Counter[SkipReason]:
    counts = Counter[SkipReason]()
    for scan in scans:
        for skipped in scan.skipped_rows.values():
            counts[skipped.reason] += skipped.row_count
    return counts
