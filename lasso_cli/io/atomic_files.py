"""Writes a file atomically and durably."""

import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import BinaryIO

from lasso_cli.errors import DataError

_TERMINATION_SIGNALS = ("SIGTERM", "SIGHUP")  # Windows has only the first
_temporary_paths: set[Path] = set()


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only when it is complete and flushed to disk."""
    try:
        is_special_file = path.exists() and not path.is_file()  # never replace a pipe or a device
        with path.open("wb") if is_special_file else _open_replacement(path) as file:
            yield file
    except BrokenPipeError:
        raise
    except FileExistsError:
        raise DataError(f"Cannot write {path}: its parent is a file, not a directory.") from None
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def _open_replacement(path: Path) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.part")
    with _delete_on_exit(temporary_path):
        with temporary_path.open("xb") as file:
            with suppress(OSError):
                temporary_path.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
    _flush_directory(target.parent)


def _flush_directory(directory: Path) -> None:
    """Make a rename durable. Windows and some network file systems cannot do this."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _delete_on_exit(path: Path) -> Iterator[None]:
    """Delete `path` when the block exits, or when a signal terminates the process within it."""
    with ExitStack() as stack:
        _temporary_paths.add(path)
        stack.callback(_temporary_paths.discard, path)
        if threading.current_thread() is threading.main_thread():  # others cannot set handlers
            for number in signal.Signals:
                is_termination = number.name in _TERMINATION_SIGNALS
                if is_termination and signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, _handle_termination)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        stack.callback(path.unlink, missing_ok=True)
        yield


def _handle_termination(number: int, _frame: FrameType | None) -> None:
    for path in list(_temporary_paths):
        path.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
