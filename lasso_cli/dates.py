"""Date parsing for cells and options.

dateutil does the parsing. It accepts almost any digits as a date, so the patterns here decide
which texts it is given.
"""

import re
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

DateCandidates = tuple[date | None, date | None]  # with the month first, and with the day first

_MONTH_NAMES_BY_LANGUAGE = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_IRREGULAR_MONTH_NAMES = {
    "janv": 1,
    "jän": 1,
    "jänner": 1,
    "févr": 2,
    "febr": 2,
    "mrz": 3,
    "mrt": 3,
    "marts": 3,
    "juil": 7,
    "sept": 9,
    "des": 12,
}
_YEAR_RANGE = range(1600, 2300)
_TWO_DIGIT_YEAR_PIVOT = 50
_MAX_OPTION_LENGTH = 100
_DEFAULT_FIELDS = datetime(1, 1, 1)  # a missing day is 1, and a missing year is out of range


def _build_month_numbers() -> dict[str, int]:
    month_numbers = dict(_IRREGULAR_MONTH_NAMES)
    for names in _MONTH_NAMES_BY_LANGUAGE:
        for number, name in enumerate(names.split(), 1):
            month_numbers[name] = number
            month_numbers[name[:3]] = number
    del month_numbers["jui"]  # juin or juillet
    return month_numbers


MONTHS = _build_month_numbers()

_PREFIX = re.compile(
    r"(?:(?:sold|closed|såld|solgt|verkauft|vendu|verkocht)(?: on| am| le)?:? )?"
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
)
_ZONE = r"(?: ?(?:z|utc|gmt|[a-z]{1,2}[sd]?t))?(?: ?[-+]\d\d(?::?\d\d)?)?"
_TIME_OF_DAY = re.compile(
    rf"(?:[t:]|,? (?:at )?)\d\d?(?::\d\d){{1,2}}(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?{_ZONE}"
    rf"|(?:(?<=\d)t|(?<=\d{{4}}) |(?<=[-/.]\d\d[-/.]\d\d) )\d{{4}}(?:\d\d)?{_ZONE}$"
    r"|(?<=\d) ?(?:z|utc|gmt)$"
)
_FILLER_WORDS = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b| (?:de|of)(?= )|日$")
_WORD = re.compile(r"[a-zäéûç]+")
_TOKEN = re.compile(rf"\d+|{_WORD.pattern}")

_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_ANY_YEAR = rf"(?:{_YEAR}|\d\d)"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"  # or a month number
_MONTH_NAME = "M"  # substituted for each name, since an alternation of them compiles slowly
_MARK = r"(?:[-/.]|[.,] |\.[-/])"
_GAP = rf"(?:{_MARK}| )"
_QUARTER = re.compile(
    r"(\d{4})[- ]?q([1-4])|(?:q([1-4])|([1-4])(?:q|(?:st|nd|rd|th) quarter))[- /]?(\d{4})"
)
_MONTH_AND_SHORT_YEAR = re.compile(rf"{_MONTH_NAME}\.?-\d\d")  # Excel's Oct-14
_NUMERIC_YEAR_LAST = re.compile(rf"{_DAY}{_MARK}{_DAY}{_GAP}{_ANY_YEAR}\.?")
_UNAMBIGUOUS = re.compile(
    rf"{_YEAR}\d{{4}}"
    rf"|{_YEAR}(?:{_GAP}|年)(?:{_DAY}|{_MONTH_NAME})(?:{_GAP}|月){_DAY}\.?"
    rf"|(?:{_DAY}{_GAP}{_MONTH_NAME}|{_MONTH_NAME}{_GAP}{_DAY}){_GAP}{_ANY_YEAR}\.?"
    rf"|{_DAY}{_MONTH_NAME}{_ANY_YEAR}"
    rf"|{_YEAR}(?:[-/][01]\d|{_GAP}{_MONTH_NAME})|(?:[01]\d[-/]|{_MONTH_NAME}{_GAP}){_YEAR}"
)


class _MultilingualParserInfo(parser.parserinfo):
    def month(self, name: str) -> int | None:
        return MONTHS.get(name)

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Use a fixed pivot. dateutil's default depends on the current year."""
        if century_specified:
            return year
        return year + (2000 if year < _TWO_DIGIT_YEAR_PIVOT else 1900)


_PARSER = parser.parser(_MultilingualParserInfo())


def parse_date_candidates(text: str) -> DateCandidates:
    """Parse lower-case `text` with the month first and with the day first."""
    prefix = _PREFIX.match(text)
    assert prefix is not None
    return _parse_without_time(_TIME_OF_DAY.sub("", text[prefix.end() :], count=1))


def parse_date(text: str, day_first: bool | None = None) -> date:
    """Raise ValueError, with a message for the user, unless `text` denotes exactly one date."""
    normalized = " ".join(text.lower().split())[:_MAX_OPTION_LENGTH]
    with_month_first, with_day_first = parse_date_candidates(normalized)
    if with_month_first and with_day_first and with_month_first != with_day_first:
        if day_first is None:
            raise ValueError("may have the day or the month first. Write it like 2015-05-31.")
        return with_day_first if day_first else with_month_first
    parsed = with_month_first or with_day_first
    if parsed is None:
        raise ValueError("is not a date. Write it like 2015-05-31.")
    return parsed


@lru_cache(maxsize=1 << 16)  # timestamps are mostly distinct, but their dates are not
def _parse_without_time(text: str) -> DateCandidates:
    quarter = _QUARTER.fullmatch(text)
    if quarter:
        number, year = sorted(filter(None, quarter.groups()), key=len)
        text = f"{year}-{3 * int(number) - 2}-1"
    text = _FILLER_WORDS.sub("", text)
    shape = _WORD.sub(lambda word: _MONTH_NAME if word[0] in MONTHS else word[0], text)
    if _NUMERIC_YEAR_LAST.fullmatch(shape):
        return _parse_in_both_orders(_TOKEN.findall(text))
    if _MONTH_AND_SHORT_YEAR.fullmatch(shape):
        text = f"1-{text}"
    elif not _UNAMBIGUOUS.fullmatch(shape):
        return None, None
    parsed = _parse_tokens(_TOKEN.findall(text), day_first=False)
    return parsed, parsed


def _parse_in_both_orders(tokens: list[str]) -> DateCandidates:
    """dateutil swaps the fields if the requested order is impossible, so check the month first."""
    with_month_first = _parse_tokens(tokens, day_first=False) if int(tokens[0]) <= 12 else None
    with_day_first = _parse_tokens(tokens, day_first=True) if int(tokens[1]) <= 12 else None
    return with_month_first, with_day_first


def _parse_tokens(tokens: list[str], day_first: bool) -> date | None:
    try:
        parsed = _PARSER.parse(" ".join(tokens), _DEFAULT_FIELDS, dayfirst=day_first)
    except ValueError, OverflowError:
        return None
    return parsed.date() if parsed.year in _YEAR_RANGE else None
