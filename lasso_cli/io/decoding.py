"""Transcodes a stream of bytes to UTF-8."""

import codecs
from collections.abc import Iterator
from itertools import chain

lazy import chardet

from lasso_cli.io.streams import StreamError

_DETECTED_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]  # those that Excel writes


class Decoder:
    """Iterates over pieces of UTF-8. The first piece that is not ASCII determines the encoding."""

    def __init__(self, pieces: Iterator[bytes], name: str, encoding: str | None) -> None:
        self._pieces = pieces
        self._name = name
        self._requested_encoding = encoding
        self._encoding = encoding

    @property
    def is_identity(self) -> bool:
        """Whether the output so far equals the input."""
        return self._encoding in (None, "utf-8")

    def get_notes(self) -> list[str]:
        if self._requested_encoding or self._encoding != "cp1252":
            return []
        return [f"{self._name} is read as Windows-1252. If its letters look wrong, use --encoding."]

    def __iter__(self) -> Iterator[bytes]:
        try:
            for piece in self._convert_pieces():
                if b"\0" in piece:
                    problem = (
                        "the file has a NUL byte, so it is binary or damaged. Save the table as "
                        "CSV, or if it is UTF-16, use --encoding utf-16-le."
                    )
                    raise StreamError(self._name, problem, piece.partition(b"\0")[0])
                yield piece
        except UnicodeError as error:
            valid_prefix = b""
            if isinstance(error, UnicodeDecodeError):
                valid_prefix = error.object[: error.start]
            problem = (
                f"the file is not {self._encoding} text. If it is not binary, name its encoding "
                "with --encoding, or save the table as CSV in UTF-8."
            )
            raise StreamError(self._name, problem, valid_prefix) from None

    def _convert_pieces(self) -> Iterator[bytes]:
        for piece in self._pieces:
            if self._encoding is None and piece.isascii():
                yield piece
                continue
            if not piece[-1:].isascii():  # it may end inside a character
                piece += next(self._pieces, b"")
            self._encoding = self._encoding or _detect_encoding(piece)
            for text in codecs.iterdecode(chain([piece], self._pieces), self._encoding):
                yield text.encode()


def _detect_encoding(data: bytes) -> str:
    result = chardet.detect(
        data, max_bytes=len(data), include_encodings=_DETECTED_ENCODINGS, compat_names=False
    )
    # The encoding is None for binary data. A byte-order mark is kept, so offsets stay valid.
    return (result["encoding"] or "utf-8").removesuffix("-sig")
