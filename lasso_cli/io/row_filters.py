"""Finds the records of a block that are not data: empty rows, headers, subtotals and footers."""

import re

import numpy as np

from lasso_cli.array_types import Indices, Mask
from lasso_cli.io.cell_types import CellType
from lasso_cli.io.cells import is_value, parse_cell
from lasso_cli.io.jobs import SkipReason
from lasso_cli.io.layout import Layout
from lasso_cli.io.records import UTF8_BOM, RecordIndex

MAX_FOOTER_ROWS = 10
BLANK_BYTES = b" \t\r\n\x1a"  # DOS programs end a file with 0x1a
_PREFILTER_BYTES = 3
_TOTAL_LABEL = re.compile(
    r"(?i)(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totaal|totale|合計|合计) ?:?"
)
_AVERAGE_LABEL = re.compile(r"(?i)(?:average|avg|mean|median) ?:?")
_SUBTOTAL_LABEL = re.compile(r"(?i)(?:.+ )?(?:sub-?)?totals? ?:?|(?:sub-?)?totals?:? .+")


def get_empty_row_bytes(separator: str) -> bytes:
    """Return the bytes of which a row of empty cells may consist."""
    return BLANK_BYTES + b'"' + separator.encode()


def classify_records(
    records: RecordIndex, layout: Layout, is_last_block: bool
) -> tuple[Mask, dict[SkipReason, Indices]]:
    """Return a mask of the data records, and the indices of all the others by reason."""
    skipped = {
        SkipReason.EMPTY: _find_empty_records(records),
        SkipReason.REPEATED_HEADER: _find_repeated_headers(records, layout),
    }
    is_data = np.ones(len(records), bool)
    for indices in skipped.values():
        is_data[indices] = False
    if is_last_block:
        skipped[SkipReason.FOOTER] = _find_footer(records, is_data, len(layout.names))
        is_data[skipped[SkipReason.FOOTER]] = False
    skipped[SkipReason.SUBTOTAL] = _find_subtotals(records, is_data, layout)
    is_data[skipped[SkipReason.SUBTOTAL]] = False
    return is_data, skipped


def restore_empty_rows(
    records: RecordIndex, is_data: Mask, skipped: dict[SkipReason, Indices], is_last_block: bool
) -> None:
    """Move rows of empty cells from `skipped` to `is_data`, except blank lines and trailing rows.

    `BlockSplitter` puts all the trailing empty rows in the last block.
    """
    end = np.flatnonzero(is_data).max(initial=0) if is_last_block else len(records)
    empty_records = skipped[SkipReason.EMPTY]
    for record in empty_records[empty_records < end].tolist():
        is_data[record] = records.field_counts[record] > 1 or b'"' in records.get_record(record)
    skipped[SkipReason.EMPTY] = empty_records[~is_data[empty_records]]


def _find_empty_records(records: RecordIndex) -> Indices:
    empty_row_bytes = get_empty_row_bytes(records.separator)
    is_empty_row_byte = np.zeros(256, bool)
    is_empty_row_byte[list(empty_row_bytes)] = True
    candidates = np.flatnonzero(is_empty_row_byte[records.array[records.starts[:-1]]])
    for offset in range(1, _PREFILTER_BYTES):
        last_offsets = records.starts[candidates + 1] - 1
        offsets = np.minimum(records.starts[candidates] + offset, last_offsets)
        candidates = candidates[is_empty_row_byte[records.array[offsets]]]
    empty_records = []
    for record in candidates.tolist():
        if not records.get_record(record).strip(empty_row_bytes):
            empty_records.append(record)
    return np.array(empty_records, np.intp)


def _find_repeated_headers(records: RecordIndex, layout: Layout) -> Indices:
    """Concatenated files repeat the header, with or without a byte-order mark."""
    repeats: list[int] = []
    if len(layout.names) < 2:
        return np.array(repeats, np.intp)
    lengths = np.diff(records.starts)
    for header in (layout.header_record, UTF8_BOM + layout.header_record):
        candidates = np.flatnonzero(lengths == len(header))
        candidates = candidates[records.array[records.starts[candidates]] == header[0]]
        for record in candidates.tolist():
            if records.get_record(record) == header:
                repeats.append(record)
    return np.array(sorted(repeats), np.intp)


def _find_subtotals(records: RecordIndex, is_data: Mask, layout: Layout) -> Indices:
    """Find rows like `Ash Total,,,600`: such a label, numbers only, and a third of it empty."""
    subtotals: list[int] = []
    # A search for one byte is much faster than one for a word, and rules out a numeric file.
    if not any(word[-1:] in records.data and word in records.data for word in (b"otal", b"OTAL")):
        return np.array(subtotals, np.intp)
    max_filled_count = 2 * sum(map(bool, layout.names)) // 3
    is_candidate = is_data & (_count_long_fields(records) <= max_filled_count)
    for record in np.flatnonzero(is_candidate).tolist():
        if b"total" not in records.get_record(record).lower():
            continue
        label, *amounts = filter(None, records.get_fields(record))
        is_numeric = all(parse_cell(cell).cell_type == CellType.NUMBER for cell in amounts)
        if 0 < len(amounts) < max_filled_count and is_numeric and _SUBTOTAL_LABEL.fullmatch(label):
            subtotals.append(record)
    return np.array(subtotals, np.intp)


def _count_long_fields(records: RecordIndex) -> Indices:
    """Count each record's fields that are longer than `""`, a lower bound on the filled ones."""
    field_bytes = ~records.delimiters
    long_fields = records.delimiters  # one bit each, moved back from the delimiter
    for _ in range(len(b'""') + 1):
        long_fields = long_fields.shift_backward() & field_bytes
    return np.diff(long_fields.count_before(records.starts))


def _find_footer(records: RecordIndex, is_data: Mask, column_count: int) -> Indices:
    """Find the longest run of totals and remarks that ends the file."""
    tail = np.flatnonzero(is_data)[-MAX_FOOTER_ROWS - 1 :]
    if column_count < 2:
        return tail[:0]
    for start in range(1, len(tail)):
        last_data_fields = records.get_fields(int(tail[start - 1]))
        follows_gap = bool(tail[start] > tail[start - 1] + 1)
        footer_rows = map(records.get_fields, tail[start:].tolist())
        if all(
            _is_footer_row(fields, last_data_fields, column_count, follows_gap)
            for fields in footer_rows
        ):
            return tail[start:]
    return tail[:0]


def _is_footer_row(
    fields: list[str], last_data_fields: list[str], column_count: int, follows_gap: bool
) -> bool:
    """`follows_gap` is whether an empty row follows the last data row."""
    filled_fields = list(filter(None, fields))
    if not filled_fields:
        return False
    label = filled_fields[0]
    label_column = fields.index(label)
    is_below_value = label_column < len(last_data_fields) and is_value(
        last_data_fields[label_column]
    )
    is_detached = is_below_value or follows_gap
    if _TOTAL_LABEL.fullmatch(label):
        return is_detached or len(filled_fields) < sum(map(bool, last_data_fields))
    if _AVERAGE_LABEL.fullmatch(label):
        return is_detached
    if label.startswith("```"):
        return True
    is_lone_label = len(filled_fields) == 1 and label_column == 0
    is_remark = is_lone_label and parse_cell(label).cell_type == CellType.WORD
    return is_remark and is_detached and (" " in label or len(fields) < column_count)
