"""The file of `normalize --save-scales`."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from lasso_cli.formula.nodes import is_multi_column
from lasso_cli.formula.parser import parse_expression
from lasso_cli.persistence.documents import Document, create_document, read_document, require_valid
from lasso_cli.persistence.schema import ScalesRecord


@dataclass(frozen=True)
class Scales:
    """A normalized column is (its expression - its centre) / its scale."""

    program_version: str
    method: str
    ddof: int
    day_first: bool | None
    expressions: dict[str, str]
    centres: dict[str, float]
    scales: dict[str, float]

    def to_document(self) -> Document:
        record = msgspec.convert(self, ScalesRecord, from_attributes=True)
        return create_document("scales", msgspec.to_builtins(record))


def read_scales(file: Path) -> Scales:
    return read_document(file, "scales", migrate_scales_v1, _decode_scales)


def migrate_scales_v1(document: Document) -> Document:
    """Version 2 only adds the content hash."""
    content = {key: value for key, value in document.items() if not key.startswith("format")}
    return create_document("scales", content)


def _decode_scales(document: Document) -> Scales:
    scales = msgspec.convert(msgspec.convert(document, ScalesRecord), Scales, from_attributes=True)
    require_valid(
        scales.expressions.keys() == scales.centres.keys() == scales.scales.keys(), "scales"
    )
    nodes = map(parse_expression, scales.expressions.values())
    require_valid(not any(map(is_multi_column, nodes)), "expressions")
    return scales
