"""Columns of text, and the keys by which their levels are matched."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Indices

BLANK_LABEL = "(blank)"
BOOLEAN_WORDS = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}

_TYPOGRAPHIC_PUNCTUATION = str.maketrans("\u2010\u2013\u2014\u2018\u2019", "---''")
_WORD_SEPARATOR = re.compile(r"(?<=[^\W\d]{2})[ _-](?=\w)|(?<=\w)[ _-](?=[^\W\d]{2})")
_FULL_POSTCODE = re.compile(
    r"(?i)(\d{5})[- ]\d{4}|([a-z]{1,2}\d[a-z\d]?) *\d[a-z]{2}|([a-z]\d[a-z]) ?\d[a-z]\d"
)
_PHASE_SUFFIX = re.compile(
    r"(?i)(?<=\w)(?:[ ,-]{1,3}(?:ph(?:ase)?|sec(?:tion)?|unit|filing|flg|no|#)[ .#]{0,3}"
    r"(?:\d{1,3}-?[a-z]?|(?<= )[ivx]{1,5}|(?<= )[a-z]|one|two|three|four|five)\b){1,3}$"
)


class Labels(NamedTuple):
    """A dictionary-encoded column. `codes` index `names`, in which "" is a blank cell."""

    codes: Indices
    names: Sequence[str]  # they may repeat

    def select_rows(self, rows: Indices) -> Labels:
        """Those rows, with only the names that they use."""
        codes = self.codes[rows]
        is_used = np.bincount(codes, minlength=len(self.names)) > 0
        names = [self.names[code] for code in np.flatnonzero(is_used).tolist()]
        return Labels((np.cumsum(is_used) - 1)[codes], names)

    def map_names(self, function: Callable[[str], Any], dtype: type = float) -> NDArray[Any]:
        """Each row's value of `function`, which is called once per name."""
        return np.array([function(name) for name in self.names], dtype)[self.codes]

    def map_keys(self, function: Callable[[str], Any], dtype: type = float) -> NDArray[Any]:
        """Like `map_names`, but `function` gets the result of `normalize_level`."""
        return self.map_names(lambda name: function(normalize_level(name)), dtype)

    def rename_levels(self, function: Callable[[str], str]) -> Labels:
        return Labels(self.codes, [function(name) for name in self.names])


@lru_cache(maxsize=1 << 14)
def normalize_spelling(name: str) -> str:
    """Remove differences of letter case, Unicode form, word separators and a final full stop."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_TYPOGRAPHIC_PUNCTUATION)
    key = _WORD_SEPARATOR.sub("", " ".join(name.casefold().split()))
    return key.removesuffix(".") or key


def normalize_level(name: str) -> str:
    """`normalize_spelling`, and remove the leading zeros of a whole number."""
    key = normalize_spelling(name)
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def build_level_lookup(levels: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    """Map each accepted key to its level's value. Look a name up with `lookup_level`."""
    lookup = dict(zip(map(normalize_level, levels), values, strict=True))
    lookup |= zip(map(normalize_spelling, levels), values, strict=True)
    booleans = {BOOLEAN_WORDS.get(key, key): value for key, value in lookup.items() if key}
    if booleans.keys() != {"0", "1"}:
        return lookup
    # Another file may spell a yes/no column differently.
    return booleans | {word: booleans[digit] for word, digit in BOOLEAN_WORDS.items()} | lookup


def lookup_level(lookup: dict[str, float], name: str) -> float:
    """The exact digits match first, so `0501` and `000501` can differ. NaN if nothing matches."""
    value = lookup.get(normalize_spelling(name))
    return lookup.get(normalize_level(name), np.nan) if value is None else value


def merge_spellings(row_counts: Counter[str]) -> Counter[str]:
    """The row count of each level, under its most frequent spelling."""
    spellings: dict[str, str] = {}
    merged = Counter[str]()
    for name, count in sorted(row_counts.items(), key=lambda item: (-item[1], item[0])):
        merged[spellings.setdefault(normalize_spelling(name), name)] += count
    return merged


def get_sort_key(level: str) -> tuple[int, str]:
    """Numbers by size, then words."""
    is_number = level.replace(".", "", 1).isdecimal()
    digit_count = len(level.partition(".")[0]) if is_number else 10**6
    return digit_count, normalize_spelling(level)


def extract_token(function: str, position: int, text: str) -> str:
    """A "word", or a "part" between commas, counted from 1 or back from -1. "" if there is none."""
    tokens = text.replace(",", " ").split() if function == "word" else text.strip(", ").split(",")
    if abs(position) > len(tokens):
        return ""
    return tokens[position - 1 if position > 0 else position].strip()


def extract_number(position: int, key: str) -> float:
    """One of the numbers in a text such as 2/1: 0 if it has fewer, and NaN if it has none."""
    numbers = re.findall(r"[0-9]{1,15}(?:\.[0-9]+)?", key)
    if not numbers and key != "studio":
        return np.nan
    return float(extract_token("word", position, " ".join(numbers)) or 0)


def extract_postal_area(code: str) -> str:
    """A full ZIP+4, British or Canadian code names one street; its first part names an area."""
    match = _FULL_POSTCODE.fullmatch(code)
    return match[1] or match[2] or match[3] if match else code


def extract_zip_code(code: str) -> str:
    """Like `extract_postal_area`, but digits alone are five of them."""
    if not code.isdecimal():
        return extract_postal_area(code)
    return code[:5] if len(code) == 9 else code.zfill(5)


def remove_phase_suffix(subdivision: str) -> str:
    return _PHASE_SUFFIX.sub("", subdivision)


# `cat()` applies the one that its node's `value` names.
LEVEL_TRANSFORMS = {
    "postal_area": extract_postal_area,
    "zip_code": extract_zip_code,
    "subdivision": remove_phase_suffix,
}
