"""Numbers with group separators, currencies, signs, scale words and units."""

import math
import re

from lasso_cli.io.cell_types import CellType, FormatHint, ParsedCell
from lasso_cli.units import PERIOD_PATTERN, SCALE_PREFIX, UNIT_PATTERN, normalize_unit

_CURRENCY = (
    r"(?:(?:us|au?|ca?|nz|hk|r|s)?\$|[€£¥₹₩₽₺₪₫₱฿₴₦]|usd|eur|gbp|aud|cad|nzd|chf|sek|nok|dkk|pln"
    r"|czk|inr|jpy|cny|brl|mxn|zar|rub|kr\.?|zł|kč|rs\.?|円|元|aed|sar|sgd|hkd|myr|php|thb|ngn|ksh"
    r"|egp|huf|r[mp]?(?= ?[0-9]{1,3}[ ,.][0-9]{3}| [0-9]{4}))"  # R1 is a zoning code, not one rand
)
_SCALE_EXPONENTS = {
    "k": 3,
    "lac": 5,
    "lakh": 5,
    "m": 6,
    "mn": 6,
    "mio": 6,
    "million": 6,
    "cr": 7,
    "crore": 7,
}
_NUMBER = re.compile(
    rf"(?P<opening>\()? ?(?P<sign>[-+])? ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>[-(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)(?P<exponent>e[-+]?[0-9]+)?(?:(?<=[.,])-)?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALE_EXPONENTS)})s?\.?)??"
    rf" ?(?:(?P<suffix>{_CURRENCY})|(?P<percent>%)|(?P<unit>{UNIT_PATTERN}))? ?(?P<closing>[-)])?"
    rf"(?: ?{_CURRENCY})?(?: ?(?:/|per) ?(?P<denominator>{PERIOD_PATTERN}|{UNIT_PATTERN})\.?)?"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
# Digits are ungrouped, in groups of three, or in Indian groups (12,34,567).
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.']\d{3})+)(?:,\d*)?")


def parse_number(text: str) -> ParsedCell | None:
    """Parse lower-case `text`. Return None if it is not a number."""
    match = _NUMBER.fullmatch(text)
    if match is None:
        return None
    parts = match.groupdict("")
    sign = _SIGNS.get(parts["opening"] + parts["sign"] + parts["inner_sign"] + parts["closing"])
    scale = parts["scale"]
    currency = parts["prefix"] + parts["suffix"]
    if sign is None or (scale and parts["exponent"]):
        return None
    if len(scale) == 1 and not currency:  # $4K is a price, but 4K may be an apartment number
        return None

    exponent = f"e{_SCALE_EXPONENTS[scale]}" if scale else parts["exponent"]
    denominator = f"/{parts['denominator']}" if parts["denominator"] else ""
    unit = normalize_unit(parts["unit"] + denominator)
    if scale and not unit:
        unit = f"{SCALE_PREFIX}1{exponent}"

    digits = parts["digits"].replace(" ", "'")
    hint = _detect_decimal_mark(digits, currency, bool(parts["exponent"]), bool(scale))
    if hint is None:
        return None
    digits = digits.replace("'", "")
    with_point = digits.replace(",", "")
    with_comma = digits.replace(".", "").replace(",", ".")
    if hint == FormatHint.DECIMAL_POINT:
        with_comma = with_point
    elif hint == FormatHint.DECIMAL_COMMA:
        with_point = with_comma
    divisor = sign * (100 if parts["percent"] else 1)
    value = float(with_point + exponent) / divisor
    if math.isinf(value):
        return ParsedCell(CellType.PLACEHOLDER)
    return ParsedCell(CellType.NUMBER, value, float(with_comma + exponent) / divisor, hint, unit)


def _detect_decimal_mark(
    digits: str, currency: str, has_exponent: bool, has_scale: bool
) -> FormatHint | None:
    """Return None if `digits` is valid with neither decimal mark."""
    allows_point = _WITH_POINT.fullmatch(digits)
    allows_comma = _WITH_COMMA.fullmatch(digits)
    if not allows_point and not allows_comma:
        return None
    if "," not in digits and "." not in digits:
        return FormatHint.NONE
    if not allows_comma:
        return FormatHint.DECIMAL_POINT
    if not allows_point:
        return FormatHint.DECIMAL_COMMA
    # A number with an exponent has no group separators, and money does not have three decimals.
    if "," in digits:
        if has_exponent:
            return FormatHint.DECIMAL_COMMA
        return FormatHint.DECIMAL_POINT if currency in ("$", "£") else FormatHint.AMBIGUOUS_COMMA
    if has_exponent:
        return FormatHint.DECIMAL_POINT
    if currency == "€" and not has_scale:
        return FormatHint.DECIMAL_COMMA
    return FormatHint.AMBIGUOUS_POINT
