"""Reads a file or a pipe once, in pieces, and hashes it on the way."""

import hashlib
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO
lazy import tempfile

from lasso_cli.errors import DataError, LassoError, format_suggestion

PIECE_BYTES = 1 << 20
_MAGIC_BYTES = 16
_MAX_CAUSE_LENGTH = 100


class StreamError(DataError):
    """The bytes of a source cannot be read. The reader of delimited text adds the line number.

    `valid_prefix` is what precedes the fault in the piece that failed.
    """

    def __init__(self, name: str, problem: str, valid_prefix: bytes = b"") -> None:
        super().__init__(f"{name}: {problem}")
        self.problem = problem
        self.valid_prefix = valid_prefix


class ByteStream:
    """A single-use iterable of pieces. `magic` holds the first bytes.

    `path` is set only if a regular file has the same content.
    """

    def __init__(self, pieces: Iterator[bytes], name: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self._pieces = pieces
        self._first_piece = b""
        self._error: StreamError | None = None
        try:
            for piece in pieces:
                self._first_piece += piece
                if len(self._first_piece) >= _MAGIC_BYTES:
                    break
        except StreamError as error:
            self._error = error  # it is raised in sequence, where its line is known
        self.magic = self._first_piece[:_MAGIC_BYTES]

    def __iter__(self) -> Iterator[bytes]:
        yield self._first_piece
        if self._error is not None:
            raise self._error
        yield from self._pieces

    def open_seekable(self, stack: ExitStack) -> IO[bytes]:
        """Return a file with the same content, for a format that needs random access."""
        with translate_read_errors(self.name):
            if self.path:
                return stack.enter_context(self.path.open("rb"))
            copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            copy.writelines(self)
            copy.seek(0)
            return copy


class InputFile:
    """A file, a pipe or standard input (`-`), with its hash and the fraction read so far."""

    def __init__(self, name: str, stack: ExitStack) -> None:
        self._hash = hashlib.sha256()
        self._bytes_read = 0
        self._size = 0
        path = None
        if name == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise DataError("Nothing is piped to standard input. Pipe a file in, or name one.")
            name = "standard input"
            file: IO[bytes] = sys.stdin.buffer
        else:
            with translate_read_errors(name):
                file = stack.enter_context(Path(name).open("rb"))  # noqa: SIM115
                status = os.fstat(file.fileno())
            self._size = status.st_size
            resolved_path = Path(name).resolve()
            if stat.S_ISREG(status.st_mode) and resolved_path.is_file():
                path = resolved_path
        self._pieces = map(self._record_piece, read_pieces(file, name))
        self.stream = ByteStream(self._pieces, name, path)

    def get_fraction_read(self) -> float:
        return min(self._bytes_read / self._size, 1.0) if self._size else 0.0

    def get_digest(self) -> str:
        for _ in self._pieces:
            pass
        return self._hash.hexdigest()

    def _record_piece(self, piece: bytes) -> bytes:
        self._hash.update(piece)
        self._bytes_read += len(piece)
        return piece


def read_pieces(file: IO[bytes], name: str) -> Iterator[bytes]:
    with translate_read_errors(name):
        yield from iter(partial(file.read, PIECE_BYTES), b"")


@contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    """Report any failure of a format's library as a fault of the file. Their types vary widely."""
    try:
        yield
    except LassoError, MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise DataError(f"Cannot read {name}: {error.strerror}.") from None
        message_lines = str(error).splitlines() or [type(error).__name__]
        cause = message_lines[0][:_MAX_CAUSE_LENGTH].rstrip(".")
        problem = f"the file is damaged, truncated or locked ({cause}). Save or download it again."
        raise StreamError(name, problem) from None


def check_exists(name: str) -> None:
    path = Path(name)
    with translate_read_errors(name):
        if path.exists():
            return
        if "://" in name:
            raise DataError(f"{name} is a URL, not a file. Download it first.")
        sibling_names = [sibling.name for sibling in path.parent.glob("*")]
    raise DataError(f"There is no file {name}.{format_suggestion(path.name, sibling_names)}")
