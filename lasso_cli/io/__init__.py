"""Reads tables as typed chunks, and writes them.

A source is split into blocks (`sources`). Each block is parsed once, into `columns` that keep both
interpretations of an ambiguous cell, and into `profiles` of those columns. The merged profiles
determine the `column_types` and `column_formats`, which a `chunk` applies to its block on demand.
"""

from lasso_cli.io.atomic_files import open_atomic
from lasso_cli.io.chunk import Chunk
from lasso_cli.io.column_formats import InvalidCells
from lasso_cli.io.column_types import Kind
from lasso_cli.io.names import normalize_name
from lasso_cli.io.pool import start_workers
from lasso_cli.io.reading import read_table
from lasso_cli.io.sources import Data, Source, as_sources
from lasso_cli.io.table import Fingerprint, Table
from lasso_cli.io.workbook_writing import format_workbook
from lasso_cli.io.workers import Progress, Workers
from lasso_cli.io.writing import format_csv_header, format_csv_rows

__all__ = [
    "Chunk",
    "Data",
    "Fingerprint",
    "InvalidCells",
    "Kind",
    "Progress",
    "Source",
    "Table",
    "Workers",
    "as_sources",
    "format_csv_header",
    "format_csv_rows",
    "format_workbook",
    "normalize_name",
    "open_atomic",
    "read_table",
    "start_workers",
]
