"""The units that may follow a number, their canonical names, and the factors between them."""

import math
import re
import unicodedata

UNIT_PATTERN = (
    r"sq\.? ?(?:ft|m)\.?|square (?:feet|met(?:er|re)s)|sf|ft2?|feet|m2|qm|kv?m|acres?|ac|ha|mi"
    r"|miles?|met(?:er|re)s?|(?<= )m|kg|years?|yrs?|bed(?:room)?s?|bath(?:room)?s?|rooms?|rum"
)
PERIOD_PATTERN = r"mo(?:nth)?|mån|monat|mois|mes|yr|year|år|jahr|an"  # as in $350/mo
SCALE_PREFIX = "x"  # the unit of a cell such as $1.2M is x1e6

_CANONICAL_NAMES = {
    **dict.fromkeys(["sf", "ft2", "squarefeet"], "sqft"),
    **dict.fromkeys(["sqm", "qm", "kvm", "squaremeter", "squaremetre"], "m2"),
    **dict.fromkeys(["meter", "metre"], "m"),
    **dict.fromkeys(["/mo", "/mån", "/monat", "/moi", "/me"], "/month"),
    **dict.fromkeys(["/yr", "/år", "/jahr", "/an"], "/year"),
    **{"feet": "ft", "mile": "mi", "yr": "year", "bedroom": "bed", "bathroom": "bath"},
    **{"ac": "acre", "hectare": "ha", "rum": "room"},
}
_MAGNITUDES_BY_DIMENSION = (
    {"m2": 1, "sqft": 0.3048**2, "acre": 43_560 * 0.3048**2, "ha": 10_000},
    {"m": 1, "ft": 0.3048, "km": 1_000, "mi": 1_609.344},
    {"/year": 1, "/month": 12},
)


def normalize_unit(text: str) -> str:
    """Return the canonical name: `Sq. Ft.` is sqft, and `acres` is acre."""
    if not text:
        return ""
    without_punctuation = re.sub(r"[\W_](?<!/)", "", unicodedata.normalize("NFKC", text))
    singular = without_punctuation.lower().removesuffix("s")
    return _CANONICAL_NAMES.get(singular, singular)


def list_unit_names() -> list[str]:
    """Return each unit that can be converted and each synonym, without punctuation or plural."""
    return [*_CANONICAL_NAMES, *(name for names in _MAGNITUDES_BY_DIMENSION for name in names)]


def get_conversion_factor(unit: str, into: str) -> float:
    """Return the factor from `unit` to `into`, or NaN if they have different dimensions."""
    if unit in ("", into) or unit.startswith(SCALE_PREFIX):
        return 1.0
    for magnitudes in _MAGNITUDES_BY_DIMENSION:
        if unit in magnitudes and into in magnitudes:
            return magnitudes[unit] / magnitudes[into]
    return math.nan


def find_units_in_name(name: str) -> set[str]:
    """Return the units in a column name such as `bedrooms` or `LotSqFt`. `year` means a date."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", unicodedata.normalize("NFKC", name))
    units = re.findall(rf"\b(?:{UNIT_PATTERN})\b", words.lower())
    return set(map(normalize_unit, units)) - {"year"}


def get_unit_scale(unit: str) -> float:
    """Return the multiplier of a scale word such as the M of $1.2M, or 1 if there is none."""
    return float(unit.removeprefix(SCALE_PREFIX)) if unit.startswith(SCALE_PREFIX) else 1.0
