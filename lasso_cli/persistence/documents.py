"""JSON documents with a format version and a content hash. Reading one runs no code."""

import hashlib
import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import msgspec

from lasso_cli.errors import LassoError, ModelError

FORMAT_VERSION = 2
HASH_KEY = "content_sha256"

Document = dict[str, Any]


class SchemaError(Exception):
    """A stored value breaks the format. The message is its key."""


def require_valid(condition: object, key: str) -> None:
    if not condition:
        raise SchemaError(key)


def format_json(document: Document, compact_keys: Collection[str] = ()) -> str:
    """Strict JSON, indented except for the long arrays under `compact_keys`."""
    entries = []
    for key, value in document.items():
        text = json.dumps(value, allow_nan=False, indent=None if key in compact_keys else 2)
        entries.append(f"{json.dumps(key)}: {text}")
    return "{\n  " + ",\n".join(entries).replace("\n", "\n  ") + "\n}\n"


def create_document(kind: str, content: Document) -> Document:
    """`kind` is "model" or "scales"."""
    document = {"format": f"lasso-cli {kind}", "format_version": FORMAT_VERSION} | content
    return document | {HASH_KEY: compute_content_hash(document)}


def compute_content_hash(document: Document) -> str:
    """It does not depend on spacing, on the order of keys, or on whether 1.0 is written as 1."""
    content = {key: value for key, value in document.items() if key != HASH_KEY}
    with_floats = json.loads(msgspec.json.encode(content), parse_int=float)
    return hashlib.sha256(json.dumps(with_floats, sort_keys=True).encode()).hexdigest()


def read_document[T](
    file: Path,
    kind: str,
    migrate_v1: Callable[[Document], Document],
    decode: Callable[[Document], T],
) -> T:
    """Open a file of this `kind`, and turn every fault into a ModelError."""
    remedy = "Fit the model again." if kind == "model" else "Save the scales again."
    try:
        document = msgspec.json.decode(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise ModelError(f"Cannot read the {kind} file {file}: {error.strerror}.") from None
    except ValueError, RecursionError:
        raise ModelError(
            f"{file} is damaged, or is not a {kind} file: it is not valid JSON. {remedy}"
        ) from None
    if not isinstance(document, dict):
        raise ModelError(f"{file} is not a {kind} file of lasso-cli.")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise ModelError(
            f"{file} has format version {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}). Upgrade lasso-cli."
        )
    if document.get("format") != f"lasso-cli {kind}":
        raise ModelError(f"{file} is not a {kind} file of lasso-cli, or is damaged.")
    try:
        if version == 1:
            return decode(migrate_v1(document))
        require_valid(version == FORMAT_VERSION, "format_version")
        if document.get(HASH_KEY) == compute_content_hash(document):
            return decode(document)
        fault = f"its content does not match its hash `{HASH_KEY}`"
    except SchemaError as error:
        fault = f"`{str(error)[:80]}` is missing or wrong"
    except msgspec.ValidationError as error:
        fault = str(error)[:200]
    except LassoError, RecursionError:
        fault = "a term is malformed"
    raise ModelError(f"The {kind} file {file} is damaged: {fault}. {remedy}")
