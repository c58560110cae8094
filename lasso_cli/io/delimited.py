"""Splits delimited text into blocks that end at record boundaries."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from lasso_cli.errors import DataError, LimitError
from lasso_cli.io.jobs import Origin, ReadPlan
from lasso_cli.io.layout import Layout
from lasso_cli.io.parsing import ByteRange, TextJob
from lasso_cli.io.records import count_lines, find_quote_offsets, find_record_ends
from lasso_cli.io.row_filters import get_empty_row_bytes
from lasso_cli.io.separators import SAMPLE_ROW_COUNT
from lasso_cli.io.streams import StreamError

BLOCK_BYTES = 4 << 20
MIN_LAST_BLOCK_BYTES = 8 << 10  # so that it has the whole footer and all trailing empty rows
MAX_ROW_BYTES = 32 << 20
_MIN_HEAD_BYTES = 64 << 10
_MAX_HEAD_BYTES = 4 << 20  # unless that is fewer than three lines
_MAX_NARROW_COLUMN_COUNT = 200


class BlockSplitter:
    """Buffers pieces of UTF-8 text."""

    def __init__(self, pieces: Iterator[bytes], origin: Origin) -> None:
        self._pieces = pieces
        self._origin = origin
        self._buffer = bytearray()
        self._line_number = 1  # of the start of the buffer

    def read_head(self, skipped_line_count: int) -> bytes:
        """Return the skipped lines, and enough complete lines after them to detect the layout."""
        size = _MIN_HEAD_BYTES
        while self._fill_buffer(size):
            head = self._copy_prefix(size)
            line_count = count_lines(head) - skipped_line_count
            if line_count > SAMPLE_ROW_COUNT or (line_count > 2 and size >= _MAX_HEAD_BYTES):
                return head[: max(head.rfind(b"\n"), head.rfind(b"\r", 0, -1)) + 1]
            if size > 2 * MAX_ROW_BYTES:
                raise self._create_row_size_error(1 + count_lines(head))
            size *= 4
        return bytes(self._buffer)

    def create_jobs(
        self, layout: Layout, decimal: str, plan: ReadPlan, get_path: Callable[[], Path | None]
    ) -> Iterator[TextJob]:
        """`get_path` returns the file from which workers can read the text so far, if any."""
        offset = layout.data_offset
        del self._buffer[:offset]
        self._line_number = layout.first_data_line
        is_last = False
        while not is_last:
            size = _choose_block_size(offset, len(layout.names))
            data, is_last = self._take_block(size, layout.separator)
            path = get_path()
            content = ByteRange(path, offset, len(data), zlib.crc32(data)) if path else data
            yield TextJob(content, self._line_number, is_last, self._origin, layout, decimal, plan)
            offset += len(data)
            self._line_number += count_lines(data)

    def _fill_buffer(self, size: int) -> bool:
        """Buffer more than `size` bytes. Return False if the text ends first."""
        try:
            while len(self._buffer) <= size:
                piece = next(self._pieces, None)
                if piece is None:
                    return False
                self._buffer += piece
        except StreamError as error:
            line_number = self._line_number + count_lines(self._buffer + error.valid_prefix)
            location = self._origin.format_location(line_number)
            raise DataError(f"{location}: {error.problem}") from None
        return True

    def _has_more_blocks(self, offset: int, separator: str) -> bool:
        """Return whether the text after `offset` has enough cell content to be the last block."""
        empty_row_bytes = get_empty_row_bytes(separator)
        max_offset = offset + MAX_ROW_BYTES  # bounds the memory that empty rows can take
        content_size = 0
        while content_size < MIN_LAST_BLOCK_BYTES and offset < max_offset:
            if not self._fill_buffer(offset):
                return False
            window = self._buffer[offset : offset + 2 * MIN_LAST_BLOCK_BYTES]
            content_size += len(window.translate(None, empty_row_bytes))
            offset += len(window)
        return True

    def _take_block(self, size: int, separator: str) -> tuple[bytes, bool]:
        """Remove a block of about `size` bytes, and return it with whether it is the last."""
        while self._has_more_blocks(size, separator):
            block = self._copy_complete_records(size, separator)
            if block:
                del self._buffer[: len(block)]
                return block, False
            if size >= MAX_ROW_BYTES:
                raise self._create_row_size_error(self._line_number)
            size *= 2
        return bytes(self._buffer), True

    def _copy_complete_records(self, size: int, separator: str) -> bytes:
        end = max(self._buffer.rfind(b"\n", 0, size), self._buffer.rfind(b"\r", 0, size)) + 1
        if end and self._buffer[end - 1 : end + 1] == b"\r\n":
            end += 1
        lines = self._copy_prefix(end)
        if len(find_quote_offsets(lines, separator)) % 2 == 0:
            return lines
        return lines[: find_record_ends(lines, separator).max(initial=0)]

    def _copy_prefix(self, size: int) -> bytes:
        with memoryview(self._buffer) as view:
            return view[:size].tobytes()

    def _create_row_size_error(self, line_number: int) -> LimitError:
        return LimitError(
            f"{self._origin.format_location(line_number)} starts a row of over "
            f"{MAX_ROW_BYTES >> 20} MB. Check that line for a quote that is never closed."
        )


def _choose_block_size(offset: int, column_count: int) -> int:
    if column_count > _MAX_NARROW_COLUMN_COUNT:  # each column has a fixed cost per block
        return BLOCK_BYTES * min(1 + column_count // 1000, 8)
    if offset < BLOCK_BYTES:  # so that a small file uses several cores
        return max(BLOCK_BYTES // 4, 1)
    return BLOCK_BYTES
