"""The result of parsing one cell without knowledge of its column."""

import math
from enum import IntEnum
from typing import NamedTuple


class CellType(IntEnum):
    BLANK = 0
    NUMBER = 1
    COMPACT_DATE = 2  # a number that may be a date in the form YYYYMMDD
    SERIAL_DATE = 3  # a number that may be a spreadsheet serial date or Unix milliseconds
    BOOLEAN = 4
    DATE = 5
    PLACEHOLDER = 6  # such as `?`: it marks a missing value and says nothing about the column
    CODE = 7  # letters and digits, such as 2A and 3+1
    WORD = 8


class FormatHint(IntEnum):
    """The decimal mark or date order that a cell proves, or that it needs to be resolved."""

    NONE = 0
    DECIMAL_POINT = 1  # 2.5 and 1,234,567
    DECIMAL_COMMA = 2
    AMBIGUOUS_POINT = 3  # 1.234
    AMBIGUOUS_COMMA = 4
    MONTH_FIRST = 5
    DAY_FIRST = 6
    AMBIGUOUS_ORDER = 7  # 01/02/2015
    DOTTED_DATE = 8  # 01.02.2015, which is day-first by default


class ParsedCell(NamedTuple):
    """`value` assumes a decimal point and the month first, and `alternate_value` the opposite.

    The value of a date is its number of days since 1970-01-01.
    """

    cell_type: CellType
    value: float = math.nan
    alternate_value: float = math.nan
    hint: FormatHint = FormatHint.NONE
    unit: str = ""


VALUE_TYPES = (CellType.NUMBER, CellType.DATE)
NUMERIC_TYPES = (CellType.NUMBER, CellType.COMPACT_DATE, CellType.SERIAL_DATE)
AMBIGUOUS_MARKS = (FormatHint.AMBIGUOUS_POINT, FormatHint.AMBIGUOUS_COMMA)
