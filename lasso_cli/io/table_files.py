"""The bytes of an output table, in the format that its file name selects."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lasso_cli.array_types import Cells
from lasso_cli.io.workbook_writing import format_workbook
from lasso_cli.io.writing import format_csv_header, format_csv_rows

# Applies a formatter to each batch of an output table's rows, and yields the results in order.
type BatchMapper = Callable[[Callable[[Cells], Any]], Iterator[Any]]


def generate_table_file(path: Path, map_batches: BatchMapper) -> Iterator[bytes]:
    if path.suffix.lower() == ".xlsx":
        yield format_workbook(map_batches(dict))
    else:
        yield from generate_csv(map_batches)


def generate_csv(map_batches: BatchMapper) -> Iterator[bytes]:
    for index, (header, rows) in enumerate(map_batches(_format_csv_batch)):
        yield header + rows if index == 0 else rows


def _format_csv_batch(cells: Cells) -> tuple[bytes, bytes]:
    """Return the header and the rows."""
    return format_csv_header(list(cells)), format_csv_rows(list(cells.values()))
