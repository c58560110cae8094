"""Detects the format of a source from its first bytes, and opens its reader."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Protocol

import pandas as pd

from lasso_cli.errors import DataError, OptionError
from lasso_cli.io.archives import decompress_stream, open_zip_member
from lasso_cli.io.decoding import Decoder
from lasso_cli.io.delimited import BlockSplitter
from lasso_cli.io.frames import open_frame
from lasso_cli.io.jobs import Job, Origin, ReadPlan, SourceReader
from lasso_cli.io.layout import detect_layout
from lasso_cli.io.streams import ByteStream, InputFile, translate_read_errors
from lasso_cli.options.groups import ReadingOptions
lazy from lasso_cli.io.parquet import open_parquet_directory, open_parquet_file
lazy from lasso_cli.io.workbooks import read_worksheet


class ArrowTable(Protocol):
    """A table with the Arrow PyCapsule interface, such as a polars DataFrame."""

    def __arrow_c_stream__(self) -> object: ...


Source = str | os.PathLike[str] | pd.DataFrame
Data = Source | ArrowTable | Sequence[Source | ArrowTable]

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_PARQUET_MAGIC = b"PAR1\x15"
_TEXT, _WORKBOOKS = "text files", "workbooks"
_FORMATS_BY_OPTION = {
    "sep": [_TEXT],
    "encoding": [_TEXT],
    "sheet": [_WORKBOOKS],
    "header_row": [_TEXT, _WORKBOOKS],
}


def as_sources(data: Data) -> list[Source]:
    """Convert the `data` argument of the Python interface."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    sources: list[Source] = []
    for item in items:
        if isinstance(item, str | os.PathLike | pd.DataFrame):
            sources.append(item)
        elif hasattr(item, "__arrow_c_stream__") and hasattr(item, "columns"):
            _require_pyarrow("The data is a polars DataFrame or an Arrow table")
            sources.append(pd.DataFrame.from_arrow(item))  # type: ignore[attr-defined]
    if not sources or len(sources) < len(items):
        raise DataError(
            "The data must be a DataFrame, a file name or a list of them. For a dict, use "
            "pandas.DataFrame; arrays go to lasso_path."
        )
    return sources


class SourceOpener:
    """`expected_keys` are keys of likely column names. They help to select a sheet and a header."""

    def __init__(
        self, options: ReadingOptions, expected_keys: Collection[str], has_remote_workers: bool
    ) -> None:
        self._options = options
        self._expected_keys = expected_keys
        self._has_remote_workers = has_remote_workers
        self._opened_formats: set[str] = set()

    def open_source(self, source: Source, stack: ExitStack) -> SourceReader:
        if isinstance(source, pd.DataFrame):
            return open_frame(source)
        name = os.fspath(source)
        if name != "-" and Path(name).is_dir():
            return _open_directory(name)
        input_file = InputFile(name, stack)
        stream = decompress_stream(input_file.stream)
        if not stream.magic.startswith(_ZIP_MAGIC):
            return self._open_stream(stream, input_file, stack)
        archive_file = stream.open_seekable(stack)
        member = open_zip_member(archive_file, stream.name, stack)
        if member is None:
            return self._open_workbook(archive_file, input_file)
        member_stream, archive_notes = member
        reader = self._open_stream(decompress_stream(member_stream), input_file, stack)
        return replace(reader, get_notes=lambda: archive_notes + reader.get_notes())

    def reject_unused_options(self) -> None:
        """Call this after the last source is opened."""
        for option, formats in _FORMATS_BY_OPTION.items():
            is_given = getattr(self._options, option) is not None
            if is_given and self._opened_formats.isdisjoint(formats):
                flag = "--" + option.replace("_", "-")
                raise OptionError(f"{flag} has an effect only on {' and '.join(formats)}.")

    def _open_stream(
        self, stream: ByteStream, input_file: InputFile, stack: ExitStack
    ) -> SourceReader:
        if stream.magic.startswith((*_ZIP_MAGIC, _XLS_MAGIC)):
            return self._open_workbook(stream.open_seekable(stack), input_file)
        if stream.magic.startswith(_PARQUET_MAGIC):
            _require_pyarrow(f"{stream.name} is a Parquet file")
            file = stream.open_seekable(stack)
            return open_parquet_file(file, stream.name, bool(stream.path), input_file.get_digest)
        self._opened_formats.add(_TEXT)
        decoder = Decoder(iter(stream), stream.name, self._options.encoding)

        def get_shared_path() -> Path | None:
            return stream.path if self._has_remote_workers and decoder.is_identity else None

        origin = Origin(stream.name)
        separator = self._options.sep
        reader = self._open_text(iter(decoder), origin, separator, input_file, get_shared_path)
        return replace(reader, get_notes=lambda: decoder.get_notes() + reader.get_notes())

    def _open_workbook(self, file: IO[bytes], input_file: InputFile) -> SourceReader:
        self._opened_formats.add(_WORKBOOKS)
        name = input_file.stream.name
        sheet = read_worksheet(file, name, self._options.sheet, self._expected_keys)
        origin = Origin(name, "row", sheet.title)
        reader = self._open_text(sheet.csv_pieces, origin, ",", input_file, lambda: None)
        return replace(
            reader,
            get_notes=lambda: sheet.notes + reader.get_notes(),
            missing_value_notes=sheet.missing_value_notes,
        )

    def _open_text(
        self,
        pieces: Iterator[bytes],
        origin: Origin,
        separator: str | None,
        input_file: InputFile,
        get_shared_path: Callable[[], Path | None],
    ) -> SourceReader:
        splitter = BlockSplitter(pieces, origin)
        header_line = self._options.header_row
        head = splitter.read_head(header_line or 0)
        layout = detect_layout(head, origin, separator, header_line, self._expected_keys)
        decimal = self._options.decimal or layout.likely_decimal

        def create_jobs(plan: ReadPlan) -> Iterator[tuple[Job, float]]:
            for job in splitter.create_jobs(layout, decimal, plan, get_shared_path):
                yield job, input_file.get_fraction_read()

        return SourceReader(
            origin,
            layout.names,
            create_jobs,
            input_file.get_digest,
            get_notes=lambda: list(layout.notes),
            skipped_rows=layout.skipped_rows,
            likely_decimal=decimal,
            implies_decimal_point=layout.separator == ",",
            hint_columns=layout.hint_columns,
        )


def _open_directory(name: str) -> SourceReader:
    with translate_read_errors(name):
        is_dataset = _is_parquet_dataset(Path(name))
    if not is_dataset:
        raise DataError(
            f"{name} is a directory, and not a Parquet dataset. Name the files in it, as in "
            f"{Path(name, '*.csv')}."
        )
    _require_pyarrow(f"{name} is a Parquet dataset")
    return open_parquet_directory(name)


def _is_parquet_dataset(directory: Path) -> bool:
    """Check the first data file. As in pyarrow, names that start with . or _ are not data."""
    for path in sorted(directory.glob("[!._]*")):
        if path.is_dir():
            return _is_parquet_dataset(path)
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_PARQUET_MAGIC)) == _PARQUET_MAGIC
    return False


def _require_pyarrow(reason: str) -> None:
    if find_spec("pyarrow") is None:
        raise DataError(f"{reason}. To read it, run: pip install pyarrow")
