"""Parsers of option values. Each takes the argument's text, and raises `OptionError`."""

import codecs
import math
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path

from lasso_cli.errors import OptionError, format_suggestion
from lasso_cli.text import quote_text
lazy from lasso_cli.dates import parse_date

MAX_L1_RATIO_COUNT = 100
MAX_GRID = 10_000  # penalties in one grid
NORMALIZATIONS = ("zscore", "l2", "l2-centered", "none")
TABLE_SUFFIXES = (".csv", ".xlsx")
SEPARATOR_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}
GRID_FUNCTION_PATTERN = r"(logspace|linspace)\s*\(([^,]*),([^,]*),([^,]*)\)"


def build_number_parser(
    minimum: float = -math.inf, maximum: float = math.inf, *, inclusive: bool = True
) -> Callable[[str], float]:
    """Build a parser of finite numbers between `minimum` and `maximum`."""

    def parse_number(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise OptionError(f"{quote_text(text)} is not a number.")
        is_in_range = minimum <= value <= maximum if inclusive else minimum < value < maximum
        if not is_in_range:
            valid_range = _format_range(minimum, maximum, inclusive)
            raise OptionError(f"{quote_text(text)} must be {valid_range}.")
        return value + 0.0  # -0.0 becomes 0.0

    return parse_number


def _format_range(minimum: float, maximum: float, inclusive: bool) -> str:
    lower_relation, upper_relation = ("at least", "at most") if inclusive else ("above", "below")
    text = f"{lower_relation} {minimum:,.12g}"
    if maximum < math.inf:
        text += f" and {upper_relation} {maximum:,.12g}"
    return text


def build_integer_parser(minimum: int, maximum: int = 10**12 - 1) -> Callable[[str], int]:
    """Build a parser of integers from `minimum` to `maximum`, which also accepts `1e3`."""
    parse_from_minimum = build_number_parser(minimum)
    parse_in_range = build_number_parser(minimum, maximum)

    def parse_integer(text: str) -> int:
        if not parse_from_minimum(text).is_integer():
            raise OptionError(f"{quote_text(text)} is not an integer.")
        return int(parse_in_range(text))

    return parse_integer


def build_choice_parser(*choices: str) -> Callable[[str], str]:
    """Build a case-insensitive parser of one of `choices`."""

    def parse_choice(text: str) -> str:
        choice = text.strip().lower()
        if choice not in choices:
            suggestion = format_suggestion(choice, choices)
            raise OptionError(f"{quote_text(text)} is not one of {', '.join(choices)}.{suggestion}")
        return choice

    return parse_choice


def build_path_parser(*suffixes: str) -> Callable[[str], Path]:
    """Build a parser of output paths, whose format is selected by one of `suffixes`."""

    def parse_output_path(text: str) -> Path:
        path = parse_path(text)
        if path.suffix.lower() not in suffixes:
            raise OptionError(f"{quote_text(text)} must end in {' or '.join(suffixes)}.")
        return path

    return parse_output_path


def parse_path(text: str) -> Path:
    if not text.strip() or "\0" in text:
        raise OptionError(f"{quote_text(text)} is not a file name.")
    return Path(text)


def parse_numbers(text: str) -> tuple[float, ...]:
    parse_number = build_number_parser(-1e100, 1e100)
    return tuple(map(parse_number, text.split(",")))


def parse_l1_ratios(text: str) -> tuple[float, ...]:
    """Distinct ratios in descending order, so that a tie selects the sparser model."""
    ratios = set(map(build_number_parser(0, 1), text.split(",")))
    if len(ratios) > MAX_L1_RATIO_COUNT:
        raise OptionError(f"a list holds at most {MAX_L1_RATIO_COUNT} ratios.")
    return tuple(sorted(ratios, reverse=True))


def parse_range(text: str) -> tuple[float, float]:
    """Parse two ascending, non-negative numbers."""
    bounds = parse_numbers(text)
    if len(bounds) != 2 or not 0 <= bounds[0] < bounds[1]:
        raise OptionError(f"{quote_text(text)} is not a range. Write it like 5,20.")
    return bounds[0], bounds[1]


def parse_switch(text: str) -> bool:
    parse_choice = build_choice_parser("true", "false", "yes", "no", "on", "off")
    return parse_choice(text) in ("true", "yes", "on")


def parse_name(text: str) -> str:
    """Parse a column name, with or without backticks."""
    name = text.strip().strip("`")
    if not name:
        raise OptionError("the name is empty.")
    return name


def parse_penalty_grid(text: str) -> tuple[float, ...]:
    """Parse a number, a list, `logspace(a,b,n)` or `linspace(a,b,n)`, in descending order."""
    match = re.fullmatch(GRID_FUNCTION_PATTERN, text.strip().lower())
    if match:
        penalties = _evaluate_grid_function(*match.groups())
    elif "(" in text:
        raise OptionError(f"{quote_text(text)} is not a grid. Write it like logspace(1,7,13).")
    else:
        parse_penalty = build_number_parser(0)
        penalties = [parse_penalty(item) for item in text.split(",")]
    if len(penalties) > MAX_GRID:
        raise OptionError(f"a grid holds at most {MAX_GRID:,} penalties.")
    if max(penalties) > 1e100:
        raise OptionError("a penalty is at most 1e100.")
    return tuple(sorted(set(penalties), reverse=True))


def _evaluate_grid_function(
    function_name: str, start_text: str, stop_text: str, count_text: str
) -> list[float]:
    """Evaluate `logspace` or `linspace` without importing numpy."""
    is_log = function_name == "logspace"
    parse_bound = build_number_parser(-100, 100) if is_log else build_number_parser(0)
    start = parse_bound(start_text)
    stop = parse_bound(stop_text)
    count = build_integer_parser(2, MAX_GRID)(count_text)
    step = (stop - start) / (count - 1)
    points = [start + index * step for index in range(count - 1)]
    points.append(stop)  # exact, without rounding error
    if is_log:
        return [10.0**point for point in points]
    return points


def parse_valuation_time(text: str) -> date | float | str:
    """Parse a date, or a number for data whose time column is numeric.

    An ambiguous date such as 01/02/2015 stays text until the order of day and month is known.
    """
    if re.fullmatch(r"-?[0-9]{1,7}(\.[0-9]+)?", text.strip()):
        return float(text)
    day_first_date = parse_day(text, day_first=True)
    month_first_date = parse_day(text, day_first=False)
    if day_first_date != month_first_date:
        return text
    return day_first_date


def parse_day(text: str, day_first: bool | None) -> date:
    try:
        return parse_date(text, day_first)
    except ValueError as error:
        raise OptionError(f"{quote_text(text)} {error}") from None


def parse_separator(text: str) -> str:
    separator = SEPARATOR_ALIASES.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise OptionError(f"{quote_text(text)} is not a separator. Give one character, or `tab`.")
    return separator


def parse_encoding(text: str) -> str:
    try:
        text.encode("ascii")  # the codec lookup would ignore non-ASCII characters
        "".encode(text)  # unlike the lookup, this rejects binary codecs such as `zip`
        return codecs.lookup(text).name
    except LookupError, ValueError:
        raise OptionError(f"{quote_text(text)} is not an encoding. Try utf-8 or cp1252.") from None


def parse_scheduler_address(text: str) -> str:
    address = text.strip()
    if not re.fullmatch(r"local|(\w+://)?[\w.\-\[\]:]+:\d{1,5}", address):
        raise OptionError(
            f"{quote_text(text)} is neither `local` nor an address like tcp://host:8786."
        )
    return address
