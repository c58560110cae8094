"""The job that validates and parses one block of delimited text."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from lasso_cli.array_types import Indices
from lasso_cli.errors import DataError
from lasso_cli.io.columns import (
    Block,
)
from lasso_cli.io.fields import parse_columns
from lasso_cli.io.jobs import BlockSummary, Origin, ReadPlan, SkippedRows
from lasso_cli.io.layout import Layout
from lasso_cli.io.profiles import compute_profiles
from lasso_cli.io.records import RecordIndex
from lasso_cli.io.row_filters import classify_records, restore_empty_rows
from lasso_cli.io.validation import (
    check_field_counts,
    check_quoted_line_breaks,
    check_quotes_closed,
)


@dataclass(frozen=True)
class ByteRange:
    """A part of a file that a remote worker reads directly."""

    path: Path
    start: int
    size: int
    checksum: int

    def read_bytes(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(self.start)
                data = file.read(self.size)
        except OSError as error:
            raise DataError(
                f"A worker cannot read {self.path}: {error.strerror}. Put the file where every "
                "worker finds it under that path."
            ) from None
        if zlib.crc32(data) != self.checksum:
            raise DataError(f"{self.path} has changed, or differs on a worker. Run again.")
        return data


@dataclass(frozen=True, eq=False)
class TextJob:
    content: bytes | ByteRange
    first_line: int
    is_last_block: bool
    origin: Origin
    layout: Layout
    decimal: str
    plan: ReadPlan

    def __call__(self) -> tuple[BlockSummary, Block]:
        data = self.content if isinstance(self.content, bytes) else self.content.read_bytes()
        records, line_numbers, skipped_rows = self._select_data_records(data)
        if not len(records):
            return BlockSummary(0, {}, skipped_rows), Block(range(0), {}, {})
        columns, raw_columns = parse_columns(
            records, self.plan, self.layout.text_lengths, self.decimal
        )
        block = Block(_compress_line_numbers(line_numbers), columns, raw_columns)
        profiles = compute_profiles(block, self.plan.date_columns)
        return BlockSummary(len(records), profiles, skipped_rows), block

    def _locate_line(self, line_offset: int) -> str:
        return self.origin.format_location(self.first_line + line_offset)

    def _select_data_records(
        self, data: bytes
    ) -> tuple[RecordIndex, Indices, tuple[SkippedRows, ...]]:
        """Return the validated data records, their line numbers, and the skipped records."""
        layout = self.layout
        records = RecordIndex(data, layout.separator)
        check_quotes_closed(records, self._locate_line)
        check_quoted_line_breaks(records, layout.names, layout.value_columns, self._locate_line)
        is_data, skipped = classify_records(records, layout, self.is_last_block)
        check_field_counts(records, is_data, layout.names, self._locate_line)
        if self.plan.keep_empty_rows:
            restore_empty_rows(records, is_data, skipped, self.is_last_block)

        line_numbers = self.first_line + records.line_offsets[:-1]
        skipped_rows = []
        for reason, indices in skipped.items():
            if len(indices):
                first_line = int(line_numbers[indices[0]])
                skipped_rows.append(SkippedRows(reason, len(indices), first_line))
        if skipped_rows or (records.field_counts < len(layout.names)).any():
            records = records.select_records(is_data, len(layout.names))
        return records, line_numbers[is_data], tuple(skipped_rows)


def _compress_line_numbers(line_numbers: Indices) -> range | Indices:
    consecutive = range(line_numbers[0], line_numbers[-1] + 1)
    return consecutive if len(consecutive) == len(line_numbers) else line_numbers
