"""Stores parsed blocks in memory up to a limit, and in a temporary file beyond it."""

import os
import pickle
import threading
from contextlib import suppress
from typing import IO
lazy import tempfile

from lasso_cli.errors import DataError
lazy from lasso_cli.io.columns import Block

MAX_MEMORY_BYTES = 48 << 20


class Spool:
    def __init__(self) -> None:
        self._memory_bytes = 0
        self._file: IO[bytes] | None = None  # unlinked, so a killed process leaves nothing behind
        self._lock = threading.Lock()

    def store_block(self, block: Block) -> Block | range:
        """Return a handle: the block itself, or its byte range in the file."""
        size = block.nbytes
        with self._lock:
            if self._memory_bytes + size <= MAX_MEMORY_BYTES:
                self._memory_bytes += size
                return block
        data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                start = self._file.seek(0, os.SEEK_END)
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise DataError(
                    f"Cannot keep the parsed rows in a temporary file: {error.strerror}. Free some "
                    "space, or set TMPDIR to a directory that has more."
                ) from None
        return range(start, start + len(data))

    def load_block(self, handle: Block | range) -> Block:
        if not isinstance(handle, range):
            return handle
        assert self._file is not None
        with self._lock:
            self._file.seek(handle.start)
            data = self._file.read(len(handle))
        block: Block = pickle.loads(data)
        return block

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # on a full disk, closing retries the failed write
                self._file.close()
