"""Unicode normalization for one set of levels, as replacements that any engine can apply.

SQLite folds only ASCII letters. But a cell can match a level only if all its characters normalize
to those of the levels, so the other characters need no treatment.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from lasso_cli.formula.labels import normalize_spelling
from lasso_cli.io.cells import normalize_text

_CODE_POINTS = range(0x80, 0x20000)
_COMMON_VARIANTS = "\xa0²ßİ‐–—‘’"


class Alphabet(NamedTuple):
    replacements: dict[str, str]
    # The contents of character classes:
    letters: str  # what `normalize_spelling` takes for a letter
    unsupported: str  # they may normalize to a level's characters, but have no replacement


def build_alphabet(levels: Iterable[str]) -> Alphabet:
    return _build_from_characters(frozenset(c for c in "".join(levels) if not c.isascii()))


@lru_cache(maxsize=256)
def _build_from_characters(raw_characters: frozenset[str]) -> Alphabet:
    folded_text = "".join(map(_normalize_character, raw_characters))
    folded = {character for character in folded_text if not character.isascii()}
    replacements = dict.fromkeys("\t\n\r", " ")
    unsupported = []
    for character, result in _list_variants().items():
        if character in folded:
            continue
        is_relevant = all(part.isascii() or part in folded for part in result)
        is_upper_case = is_relevant and result in folded and result == character.casefold()
        if is_upper_case or character in raw_characters or character in _COMMON_VARIANTS:
            replacements[character] = result
        elif is_relevant or result == character:
            unsupported.append(character)
    letters = [character for character in folded if re.fullmatch(r"[^\W\d]", character)]
    return Alphabet(
        replacements,
        "a-z_" + _format_ranges(letters),
        "\x0b\x0c\x1c-\x1f" + _format_ranges(unsupported),
    )


def _normalize_character(character: str) -> str:
    """The digits around it keep a separator or a full stop from being removed."""
    return normalize_spelling(normalize_text(f"0{character}0"))[1:-1]


@cache
def _list_variants() -> dict[str, str]:
    """Map each character that normalization changes, or combines with another, to its result."""
    variants = {}
    for character in map(chr, _CODE_POINTS):
        category = unicodedata.category(character)
        is_combining = category == "Mn" or "\u1160" <= character <= "\u11ff"  # or a Hangul jamo
        is_stable = category in ("Lo", "So") and not unicodedata.decomposition(character)
        if category in ("Cn", "Co", "Cs") or (is_stable and not is_combining):
            continue
        result = _normalize_character(character)
        if result != character or is_combining:
            variants[character] = result
    return variants


def _format_ranges(characters: Iterable[str]) -> str:
    ranges = []
    for _, run in groupby(enumerate(sorted(characters)), lambda item: ord(item[1]) - item[0]):
        first, *others = (character for _, character in run)
        ranges.append(f"{first}-{others[-1]}" if others else first)
    return "".join(ranges)
