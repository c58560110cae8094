"""Decompresses gzip, bzip2, xz and Zstandard streams, and selects the table in a zip archive."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any
lazy import zipfile
lazy from bz2 import BZ2Decompressor
lazy from compression.zstd import ZstdDecompressor
lazy from lzma import LZMADecompressor

from lasso_cli.errors import DataError
from lasso_cli.io.separators import SEPARATORS
from lasso_cli.io.streams import PIECE_BYTES, ByteStream, read_pieces, translate_read_errors
from lasso_cli.text import format_list, quote_text

_DECOMPRESSOR_BY_MAGIC: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": lambda: BZ2Decompressor(),
    rb"\xfd7zXZ\x00": lambda: LZMADecompressor(),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda: ZstdDecompressor(),
}
_WORKBOOK_MEMBERS = frozenset(["[Content_Types].xml", "content.xml"])
_DIRECTORY_OR_HIDDEN = re.compile(r"/$|^__MACOSX/|(?:^|/)\.")
_TABLE_EXTENSION = re.compile(r"(?i)\.(?:[ct]sv|xls.?|ods|parquet)(?:\.(?:gz|bz2|xz|zst))?$")
_SAMPLE_BYTES = 64 << 10
_SAMPLE_LINE_COUNT = 5


def decompress_stream(stream: ByteStream) -> ByteStream:
    """Return the content of a compressed stream, and any other stream unchanged."""
    for magic, create_decompressor in _DECOMPRESSOR_BY_MAGIC.items():
        if re.match(magic, stream.magic):
            return ByteStream(_decompress_members(stream, create_decompressor), stream.name)
    return stream


def open_zip_member(
    file: IO[bytes], name: str, stack: ExitStack
) -> tuple[ByteStream, list[str]] | None:
    """Return the one table in a zip archive, with notes. Return None if it is a workbook."""
    with translate_read_errors(name):
        archive = stack.enter_context(zipfile.ZipFile(file))
        if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
            return None
        members = [path for path in archive.namelist() if not _DIRECTORY_OR_HIDDEN.search(path)]
        if not members:
            raise DataError(f"{name} is an empty archive.")
        tables = [path for path in members if _is_table(archive, path)] or members
        if len(tables) > 1:
            raise DataError(
                f"{name} holds {len(tables):,} files: {format_list(map(quote_text, tables))}. "
                "Extract it, and name the files to read."
            )
        member = stack.enter_context(archive.open(tables[0]))
    notes = []
    if len(members) > 1:
        ignored = [quote_text(path) for path in members if path != tables[0]]
        notes.append(f"{name}: {quote_text(tables[0])} is read, and not {format_list(ignored)}.")
    return ByteStream(read_pieces(member, name), name), notes


def _decompress_members(
    stream: ByteStream, create_decompressor: Callable[[], Any]
) -> Iterator[bytes]:
    """Decompress concatenated members, and require that they cover the whole input.

    `bz2.open`, `lzma.open` and `zstd.open` stop silently at padding or at a damaged later member.
    """
    pieces = iter(stream)
    with translate_read_errors(stream.name):
        data = _skip_padding(b"", pieces)
        while data:
            decompressor = create_decompressor()
            while not decompressor.eof:
                output = decompressor.decompress(data, PIECE_BYTES)
                data = getattr(decompressor, "unconsumed_tail", b"")  # the others buffer it
                if output:
                    yield output
                elif not decompressor.eof:
                    piece = next(pieces, None)
                    if piece is None:
                        raise EOFError("the compressed data ends early")
                    data += piece
            data = _skip_padding(decompressor.unused_data, pieces)


def _skip_padding(data: bytes, pieces: Iterator[bytes]) -> bytes:
    """Return the input from its next non-zero byte, or b"" if there is none."""
    data = data.lstrip(b"\0")
    while not data:
        piece = next(pieces, None)
        if piece is None:
            break
        data = piece.lstrip(b"\0")
    return data


def _is_table(archive: zipfile.ZipFile, path: str) -> bool:
    """A member is a table by its extension, or if its first lines have equal field counts."""
    if _TABLE_EXTENSION.search(path):
        return True
    with archive.open(path) as member:
        lines = member.read(_SAMPLE_BYTES).splitlines()[:_SAMPLE_LINE_COUNT]
    for separator in SEPARATORS.encode():
        separator_counts = {line.count(separator) for line in lines}
        if len(lines) > 1 and len(separator_counts) == 1 and separator_counts != {0}:
            return True
    return False
