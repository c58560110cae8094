"""Infers a column's kind and unit from the profile of all its cells."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from lasso_cli.io.cell_types import NUMERIC_TYPES, CellType
from lasso_cli.io.profiles import ColumnProfile
from lasso_cli.units import SCALE_PREFIX, find_units_in_name, get_conversion_factor, get_unit_scale

Kind = Literal["number", "date", "text", "empty"]

_MIN_CODE_COUNT = 3
_MIN_CODES_PER_NUMBER = 0.02
_MIN_WORDS_PER_NUMBER_WITH_UNIT = 0.2  # `4+ beds` beside `3 beds` makes the column categorical
_MIN_COMPACT_DATE_COUNT = 10
_MIN_NUMBER_COUNT_FOR_PLACEHOLDER = 30
# R counts days from 1970, and SAS and Stata from 1960. Their counts stay below this until 2040.
_SERIAL_OF_1980 = 29_221


@dataclass(frozen=True)
class ColumnType:
    """What a column holds, in all the sources."""

    kind: Kind
    accepts_booleans: bool  # yes and no are 1 and 0
    unit: str  # numbers are converted to it, and those that cannot be are invalid
    accepts_serial_dates: bool
    has_one_word: bool  # all its words are the same
    max_scale: float  # among prices in thousands or lakhs, $1.2M and 3 Cr are invalid

    def get_unit_factor(self, unit: str) -> float:
        """Return the multiplier of a number that has `unit`, or NaN if that number is invalid."""
        if get_unit_scale(unit) > self.max_scale:
            return math.nan
        return get_conversion_factor(unit, self.unit)


def infer_column_type(
    name: str, profile: ColumnProfile, target_unit: str, is_date_column: bool, is_categorical: bool
) -> ColumnType:
    """Numbers are converted to `target_unit` if it is not empty and their unit allows it."""
    type_counts = Counter[CellType]()
    unit_counts = Counter[str]()
    scaled_count = 0
    for cell_class, group in profile.groups.items():
        type_counts[cell_class.cell_type] += group.cell_count
        if cell_class.unit.startswith(SCALE_PREFIX):
            scaled_count += group.cell_count
        elif cell_class.unit:
            unit_counts[cell_class.unit] += group.cell_count
    number_count = _count_numbers(type_counts)
    has_one_word = len(profile.distinct_words) == 1 and not type_counts[CellType.CODE]
    units = sorted(unit_counts, key=lambda unit: (-unit_counts[unit], unit))
    unit = _find_majority_unit(units, unit_counts, number_count)

    kind: Kind
    if not type_counts:
        kind = "empty"
    elif is_categorical:
        kind = "text"
    elif _is_mostly_dates(type_counts, profile, is_date_column):
        kind = "date"
    elif _is_mostly_numbers(type_counts, profile, has_one_word, has_unit=bool(unit)):
        kind = "number"
    else:
        kind = "text"

    if units and not unit:
        unit = _find_unit_in_name(name, units)
    if units and target_unit and get_conversion_factor(units[0], target_unit) > 0:
        unit = target_unit
    max_scale = math.inf
    if 0 < 2 * scaled_count < number_count:
        max_scale = max(10 * profile.max_unitless, 1_000)
    accepts_booleans = kind != "number" or not profile.has_non_binary
    return ColumnType(kind, accepts_booleans, unit, is_date_column, has_one_word, max_scale)


def _count_numbers(type_counts: Counter[CellType]) -> int:
    return sum(type_counts[cell_type] for cell_type in NUMERIC_TYPES)


def _is_mostly_dates(
    type_counts: Counter[CellType], profile: ColumnProfile, is_date_column: bool
) -> bool:
    number_count = _count_numbers(type_counts)
    date_count = type_counts[CellType.DATE]
    compact_count = type_counts[CellType.COMPACT_DATE]
    is_all_compact = compact_count == number_count >= _MIN_COMPACT_DATE_COUNT
    if is_date_column or is_all_compact or date_count >= number_count:
        if date_count or profile.max_unitless >= _SERIAL_OF_1980:
            date_count += type_counts[CellType.SERIAL_DATE]
        date_count += compact_count
    informative_count = type_counts.total() - type_counts[CellType.PLACEHOLDER]
    return date_count > 0 and 2 * date_count >= informative_count


def _is_mostly_numbers(
    type_counts: Counter[CellType], profile: ColumnProfile, has_one_word: bool, has_unit: bool
) -> bool:
    number_count = _count_numbers(type_counts)
    code_count = type_counts[CellType.CODE]
    word_count = type_counts[CellType.WORD] + code_count
    has_many_numbers = number_count >= _MIN_NUMBER_COUNT_FOR_PLACEHOLDER
    if has_one_word and has_many_numbers and profile.has_non_binary:
        word_count = 0  # the word is this file's placeholder for a missing value
    if code_count >= max(_MIN_CODE_COUNT, _MIN_CODES_PER_NUMBER * number_count):
        return False
    min_word_count = max(_MIN_CODE_COUNT, _MIN_WORDS_PER_NUMBER_WITH_UNIT * number_count)
    if has_unit and word_count >= min_word_count:
        return False
    if type_counts[CellType.BOOLEAN] > number_count:  # a third word makes Y and N two levels
        return not word_count and not profile.has_non_binary
    return number_count > 0 and number_count >= word_count + type_counts[CellType.DATE]


def _find_majority_unit(units: list[str], unit_counts: Counter[str], number_count: int) -> str:
    """Return the most frequent unit, `units[0]`, if half of the numbers convert to it."""
    if not units:
        return ""
    convertible_count = 0
    for unit in units:
        if get_conversion_factor(unit, units[0]) > 0:
            convertible_count += unit_counts[unit]
    return units[0] if 2 * convertible_count >= number_count else ""


def _find_unit_in_name(name: str, cell_units: list[str]) -> str:
    """Return the one unit that `name` contains, if one of the `cell_units` converts to it."""
    name_units = find_units_in_name(name)
    if len(name_units) != 1:
        return ""
    [name_unit] = name_units
    is_convertible = any(get_conversion_factor(unit, name_unit) > 0 for unit in cell_units)
    return name_unit if is_convertible else ""
