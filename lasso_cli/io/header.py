"""Finds the header among the first rows of a file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from lasso_cli.io.cell_types import VALUE_TYPES, CellType
from lasso_cli.io.cells import parse_cell
from lasso_cli.io.names import normalize_name

MAX_SAMPLE_COLUMNS = 100
MAX_HEADER_SEARCH_ROWS = 20
_MIN_NOTICE_WORD_COUNT = 5
_UNIT_SYMBOLS = frozenset("$€£¥%°")
_NAME_TYPES = (CellType.WORD, CellType.CODE, CellType.BOOLEAN)  # `y` and `n` are common names


@dataclass(frozen=True, eq=False)
class SampleRow:
    """A non-empty row. `index` counts all records from 0, and `line_number` lines from 1."""

    index: int
    line_number: int
    cells: list[str]

    @cached_property
    def filled_count(self) -> int:
        return len(self.cells) - self.cells.count("")

    @cached_property
    def cell_types(self) -> list[CellType]:
        return [parse_cell(cell).cell_type for cell in self.cells[:MAX_SAMPLE_COLUMNS]]

    @cached_property
    def value_columns(self) -> set[int]:
        """The columns that hold a number or a date."""
        return self.find_columns(VALUE_TYPES)

    @cached_property
    def name_columns(self) -> set[int]:
        """The columns that hold what could be a column name."""
        return self.find_columns(_NAME_TYPES)

    def find_columns(self, cell_types: Collection[CellType]) -> set[int]:
        return {index for index, found in enumerate(self.cell_types) if found in cell_types}

    def count_matches(self, expected_keys: Collection[str]) -> int:
        return len(set(map(normalize_name, self.cells)).intersection(expected_keys))


def find_header(rows: Sequence[SampleRow], expected_keys: Collection[str]) -> SampleRow | None:
    """Return None if the table starts with data. `expected_keys` are keys of likely names."""
    rows = rows[_count_metadata_rows(rows) :]
    filled_counts = sorted(row.filled_count for row in rows)
    table_width = filled_counts[-2 if len(rows) > 3 else -1]  # the fullest row may be malformed
    candidate = next(row for row in rows if 2 * _count_header_cells(row) > table_width)

    if expected_keys and not candidate.count_matches(expected_keys):
        searched_rows = rows[:MAX_HEADER_SEARCH_ROWS]
        best_match = max(searched_rows, key=lambda row: row.count_matches(expected_keys))
        is_plausible = not best_match.value_columns and best_match.filled_count >= min(
            table_width, 2
        )
        if is_plausible and best_match.count_matches(expected_keys):
            return best_match

    later_rows = rows[rows.index(candidate) + 1 :]
    if not candidate.value_columns:
        if len(later_rows) > 1 and _is_header_above(later_rows[0], later_rows[1]):
            # A row of group names above the header has gaps or repeats.
            return max(candidate, later_rows[0], key=lambda row: len(set(row.cells[1:]) - {""}))
        return candidate
    if candidate.count_matches(expected_keys) or _has_numeric_names(candidate, later_rows):
        return candidate
    return None


def is_units_row(row: SampleRow, later_rows: Sequence[SampleRow]) -> bool:
    """Return whether the row under the header is a notice, a rule, or labels above numbers."""
    if row.value_columns or len(later_rows) < 2:
        return False
    is_lone_cell = row.filled_count == 1 < later_rows[0].filled_count
    if is_lone_cell and len(row.cells[0].split(" ")) >= _MIN_NOTICE_WORD_COUNT:
        return True
    if not "".join(row.cells).strip("-=:"):
        return True
    text_columns = row.find_columns((CellType.WORD, CellType.CODE))
    labels = []
    for column in later_rows[0].value_columns & later_rows[1].value_columns:
        if column < len(row.cells) and row.cells[column] in _UNIT_SYMBOLS:
            return True
        if column in text_columns:
            labels.append(row.cells[column])
    return len(labels) > 1 or any(label.startswith(("(", "[")) for label in labels)


def _count_header_cells(row: SampleRow) -> int:
    """An index column has no name, so an empty first cell counts."""
    return row.filled_count if row.cells[0] else row.filled_count + 1


def _is_header_above(row: SampleRow, next_row: SampleRow) -> bool:
    return not row.value_columns and bool(row.name_columns & next_row.value_columns)


def _has_numeric_names(row: SampleRow, later_rows: Sequence[SampleRow]) -> bool:
    """Some names may be integers (price,2014,2015) if others are words above numbers."""
    if not later_rows or not all(row.cells[column].isdigit() for column in row.value_columns):
        return False
    return all(row.name_columns & later.value_columns for later in later_rows[:3])


def _count_metadata_rows(rows: Sequence[SampleRow]) -> int:
    """Count the rows like `Exported,2015-06-01` that precede an empty row and a row of words."""
    for row_count, (previous, row) in enumerate(pairwise(rows), 1):
        if previous.filled_count > 2 or 0 in previous.value_columns:
            break
        follows_gap = row.index > previous.index + 1
        has_only_names = not row.value_columns and row.filled_count > 1
        if follows_gap and has_only_names and row.cells != rows[0].cells:
            is_header = any(later.value_columns & row.name_columns for later in rows[row_count:])
            return row_count if is_header else 0
    return 0
