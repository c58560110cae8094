"""Classifies and parses the text of one cell."""

import math
import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import lru_cache

from lasso_cli.dates import MONTHS, parse_date_candidates
from lasso_cli.io.cell_types import VALUE_TYPES, CellType, FormatHint, ParsedCell
from lasso_cli.io.number_parsing import parse_number

MAX_VALUE_LENGTH = 60  # a longer cell is text

_BLANK = ParsedCell(CellType.BLANK)
_PLACEHOLDER = ParsedCell(CellType.PLACEHOLDER)
_CODE = ParsedCell(CellType.CODE)
_WORD = ParsedCell(CellType.WORD)

MISSING_TEXTS = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT", "\\N"]
)
_PLACEHOLDER_WORDS = (
    *("none", "unknown", "missing", "not available", "tbd", "tba", "nil", "null", "nan"),
    *("na", "n.a.", "n.a", "n/a", "n.d.", "inf", "-inf", "+inf", "infinity", "-infinity"),
    "#div/0!",
)
_KEYWORD_CELLS = {
    **dict.fromkeys(_PLACEHOLDER_WORDS, _PLACEHOLDER),
    **dict.fromkeys(["yes", "y", "true"], ParsedCell(CellType.BOOLEAN, 1.0, 1.0)),
    **dict.fromkeys(["no", "n", "false"], ParsedCell(CellType.BOOLEAN, 0.0, 0.0)),
}

_INVISIBLE_CHARACTERS = str.maketrans("\xa0\u202f", "  ", "\u200b\u200e\u200f\ufeff")
_TYPOGRAPHIC_SIGNS = str.maketrans("−–‒‐’", "----'")
_DIGIT = re.compile(r"\d")
_APPROXIMATION = re.compile(r"(?:ca?\.|circa|approx\.?|~) ?(?=[$€£]?[0-9][0-9.,])")  # not C.1
_YEARS_AND_MONTHS = re.compile(r"([0-9]+) ?(?:year|yr)s?,? ([0-9]+) ?(?:month|mo)s?")
_DOTTED_DATE = re.compile(r"\D*\d+\.")
# A fast rejection for addresses: four letters that start no month, weekday or unit.
_MONTH_PREFIXES = "|".join(sorted({month[:3] for month in MONTHS}))
_FREE_TEXT = re.compile(
    rf"\b(?!{_MONTH_PREFIXES}|mon|tue|wed|thu|fri|sat|sun|ces"
    r"|sq|fee|met|acr|mil|yea|bed|bat|roo|lac|lak|cro|jah|moi|sol|clo|ver|ven|qua)[a-z]{4}"
)
# A range of years is not a code, or a few of them would make a column of years categorical.
_CODE_PATTERN = re.compile(
    r"[^\W\d]{0,3}[-/]?\d+(?:[-/]?[^\W\d]{1,3}\d*)?|(?![12]\d{3}-[12]\d{3}$)\d+(?:[-/.+]\d+)+|\d+\+"
)
_EPOCH = date(1970, 1, 1)


def normalize_text(text: str) -> str:
    """Remove outer spaces, invisible characters and differences of Unicode form."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE_CHARACTERS).strip()


def parse_cell(text: str) -> ParsedCell:
    """Parse a cell that has no outer spaces."""
    return _WORD if len(text) > MAX_VALUE_LENGTH else _parse_short_cell(text)


def is_value(text: str) -> bool:
    """Return whether the cell is a number or a date."""
    return parse_cell(text).cell_type in VALUE_TYPES


def format_typed_value(value: object) -> str:
    """Format a typed value so that `parse_cell` finds no ambiguity in it."""
    if isinstance(value, float | Decimal):
        text = str(value).removesuffix(".0")
        has_three_decimals = text[-4:-3] == "." and text[-3:].isdigit()
        return text + "0" if has_three_decimals else text
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


@lru_cache(maxsize=1 << 14)  # the blocks of a file share most of their dates and levels
def _parse_short_cell(text: str) -> ParsedCell:
    if text in MISSING_TEXTS:
        return _BLANK
    if text.isdecimal() and text.isascii():
        return ParsedCell(CellType.NUMBER, float(text), float(text))
    if not text.isascii():  # full-width digits, no-break spaces and m² become ASCII
        text = unicodedata.normalize("NFKC", text.replace("½", " 1/2"))
        text = text.translate(_TYPOGRAPHIC_SIGNS)
    text = " ".join(text.lower().split())
    if text in _KEYWORD_CELLS:
        return _KEYWORD_CELLS[text]
    if _DIGIT.search(text):
        return _parse_text_with_digits(text)
    is_word = not text.startswith("#") and any(map(str.isalpha, text))
    return _WORD if is_word else _PLACEHOLDER


def _parse_text_with_digits(text: str) -> ParsedCell:
    if approximation := _APPROXIMATION.match(text):
        return parse_number(text[approximation.end() :]) or _WORD
    if _FREE_TEXT.search(text):
        return _WORD
    if duration := _YEARS_AND_MONTHS.fullmatch(text):
        years = int(duration[1]) + int(duration[2]) / 12
        return ParsedCell(CellType.NUMBER, years, years, unit="year")
    parsed = parse_number(text) or _parse_date_cell(text)
    if parsed is not None:
        return parsed
    return _CODE if _CODE_PATTERN.fullmatch(text) else _WORD


def _parse_date_cell(text: str) -> ParsedCell | None:
    with_month_first, with_day_first = parse_date_candidates(text)
    if with_month_first is None and with_day_first is None:
        return None
    if with_day_first is None:
        hint = FormatHint.MONTH_FIRST
    elif with_month_first is None:
        hint = FormatHint.DAY_FIRST
    elif with_month_first == with_day_first:
        hint = FormatHint.NONE
    elif _DOTTED_DATE.match(text):
        hint = FormatHint.DOTTED_DATE
    else:
        hint = FormatHint.AMBIGUOUS_ORDER
    return ParsedCell(CellType.DATE, _to_days(with_month_first), _to_days(with_day_first), hint)


def _to_days(parsed: date | None) -> float:
    return math.nan if parsed is None else (parsed - _EPOCH).days
