"""Counts of a column's cells by type. The profiles of blocks merge into that of the table."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Indices
from lasso_cli.io.cell_types import NUMERIC_TYPES, CellType, FormatHint
from lasso_cli.io.columns import Block, DictionaryColumn, NumericColumn
from lasso_cli.io.numeric_dates import MAX_COMPACT_DATE, MIN_COMPACT_DATE, classify_numbers

_WORD_SAMPLE_SIZE = 10


class CellClass(NamedTuple):
    cell_type: CellType
    hint: FormatHint = FormatHint.NONE
    unit: str = ""


class CellGroup(NamedTuple):
    """The number of cells of one class, and the line and text of the first."""

    cell_count: int
    first_line: int
    example: str


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """The non-blank cells of a column, grouped by class.

    A `NumericColumn` has one hint for all its cells, so only the presence of a number's hint is
    reliable, not its count.
    """

    groups: dict[CellClass, CellGroup] = field(default_factory=dict)
    has_non_binary: bool = False  # some number is neither 0 nor 1
    max_unitless: float = 0  # the largest number that has no unit
    distinct_words: tuple[str, ...] = ()  # at most two

    def __add__(self, later: ColumnProfile) -> ColumnProfile:
        groups = dict(self.groups)
        for cell_class, group in later.groups.items():
            earlier = groups.get(cell_class)
            if earlier is None:
                groups[cell_class] = group
            else:
                cell_count = earlier.cell_count + group.cell_count
                groups[cell_class] = CellGroup(cell_count, earlier.first_line, earlier.example)
        return ColumnProfile(
            groups,
            self.has_non_binary or later.has_non_binary,
            max(self.max_unitless, later.max_unitless),
            _take_two_distinct(self.distinct_words + later.distinct_words),
        )

    def find_first_group(self, *hints: FormatHint) -> CellGroup | None:
        """Return the earliest group that has one of the `hints`."""
        matches = [group for key, group in self.groups.items() if key.hint in hints]
        return min(matches, key=lambda group: group.first_line, default=None)


def compute_profiles(block: Block, date_columns: Collection[str]) -> dict[str, ColumnProfile]:
    """Only `date_columns` may hold serial dates."""
    profiles = {}
    for name, column in block.columns.items():
        allows_serials = name in date_columns
        if isinstance(column, NumericColumn):
            profiles[name] = _compute_numeric_profile(column, block.line_numbers, allows_serials)
        else:
            profiles[name] = _compute_dictionary_profile(column, block.line_numbers, allows_serials)
    return profiles


def _compute_numeric_profile(
    column: NumericColumn, line_numbers: range | Indices, allows_serials: bool
) -> ColumnProfile:
    values = column.values
    minimum = float(np.fmin.reduce(values))
    maximum = float(np.fmax.reduce(values))
    if allows_serials or (maximum >= MIN_COMPACT_DATE and minimum <= MAX_COMPACT_DATE):
        cell_types = classify_numbers(values, allows_serials)
        masks = {cell_type: cell_types == cell_type.value for cell_type in NUMERIC_TYPES}
    else:
        masks = {CellType.NUMBER: ~np.isnan(values)}
    groups = {}
    for cell_type, mask in masks.items():
        cell_count = int(np.count_nonzero(mask))
        if cell_count:
            row = int(mask.argmax())
            example = str(values.item(row)).removesuffix(".0")
            group = CellGroup(cell_count, int(line_numbers[row]), example)
            groups[CellClass(cell_type, column.hint)] = group
    has_non_binary = minimum < 0 or maximum > 1 or bool(((values > 0) & (values < 1)).any())
    return ColumnProfile(groups, has_non_binary, max(0, maximum))


def _compute_dictionary_profile(
    column: DictionaryColumn, line_numbers: range | Indices, allows_serials: bool
) -> ColumnProfile:
    is_number = column.cell_types == CellType.NUMBER
    is_unambiguous = is_number & (column.values == column.alternate_values)
    values = np.where(is_unambiguous, column.values, 2.0)  # 2 is neither binary nor a date
    cell_types = np.where(is_number, classify_numbers(values, allows_serials), column.cell_types)

    units, unit_indices = np.unique(column.units, return_inverse=True)
    class_shape = (len(units), len(FormatHint), len(CellType))
    class_by_text = np.ravel_multi_index((unit_indices, column.hints, cell_types), class_shape)
    class_by_row = class_by_text.take(column.codes)
    cell_counts = np.bincount(class_by_row)
    groups = {}
    for class_index in np.flatnonzero(cell_counts).tolist():
        unit_index, hint, cell_type = map(int, np.unravel_index(class_index, class_shape))
        if cell_type == CellType.BLANK:
            continue
        row = int((class_by_row == class_index).argmax())
        example = column.texts[column.codes[row]]
        cell_class = CellClass(CellType(cell_type), FormatHint(hint), str(units[unit_index]))
        groups[cell_class] = CellGroup(
            int(cell_counts[class_index]), int(line_numbers[row]), example
        )

    has_non_binary = bool((is_number & (values != 0) & (values != 1)).any())
    max_unitless = float(values[column.units == ""].max())
    word_indices = np.flatnonzero(column.cell_types == CellType.WORD)[:_WORD_SAMPLE_SIZE]
    words = _take_two_distinct(column.texts[index].casefold() for index in word_indices.tolist())
    return ColumnProfile(groups, has_non_binary, max_unitless, words)


def _take_two_distinct(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))[:2]
