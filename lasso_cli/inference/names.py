"""What a column's name proposes. `roles` accepts a proposal only if the values confirm it."""

import re
import unicodedata
from functools import lru_cache

from lasso_cli.inference import keywords
from lasso_cli.preprocessing.specs import Role

_PRICE_SUFFIX = re.compile(r"(?<=.)(price?|prc|prijs|pris|preis|amount|amt)$")
_SUFFIX = re.compile(rf"(.{{3,}}?|yr)({'|'.join(sorted(keywords.SUFFIXES))})")
_MONEY_PER_UNIT = re.compile(r"(?i)(?:[$€£¥]|\b(?:usd|eur|gbp|chf|kr))\s*(?:/|per\b)")
_DATE_WORD = re.compile(
    r"date(?!d$).*|.*(?<!up)(?<!di)(?<!li)(?<!man)(?<!mo)date|.*datum|fecha|dato|dt"
)
_SALE_DATE = re.compile(r"(s|sale|sold|transaction)?date(of)?(sale|sold)?")
_SALE_PERIOD = re.compile(
    r"(?P<prefix>sale|sold|s|verkaufs)?(?P<unit>year|yr|jahr|month|mo|monat)(?:of)?"
    r"(?P<suffix>sale|sold)?"
)


@lru_cache(maxsize=1024)
def split_words(name: str) -> tuple[str, ...]:
    """`SalePrice`, `sale_price` and `SALE PRICE1` all give ("sale", "price")."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:200]))
    unnumbered = re.sub(r"(?<=[A-Za-z]{2})1$", "", unicodedata.normalize("NFC", unaccented))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unnumbered.replace("#", " no "))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(maxsize=1024)
def split_stems(name: str) -> tuple[str, ...]:
    """Like `split_words`, and with the usual suffixes apart: `ZIPCD` gives ("zip", "cd")."""
    return tuple(stem for word in split_words(name) for stem in _split_suffixes(word))


def _split_suffixes(word: str) -> list[str]:
    match = _SUFFIX.fullmatch(word)
    return [*_split_suffixes(match[1]), match[2]] if match else [word]


def has_keyword(name: str, words: frozenset[str] | set[str]) -> bool:
    return not (words.isdisjoint(split_words(name)) and words.isdisjoint(split_stems(name)))


def rank_price_name(name: str) -> int:
    """3 for `SalePrice`, 2 for `price`, 1 for any other price, such as `list_price`, or else 0."""
    words = set()
    for word in split_words(name):
        words.update([word] if word in keywords.PRICE else _PRICE_SUFFIX.sub(r" \1", word).split())
    words -= keywords.CURRENCY
    has_amount = words & keywords.AMOUNT or (words <= keywords.SALE and re.search("[$£€]", name))
    if has_amount and words & keywords.SALE:
        words = words - keywords.AMOUNT | {"price"}
    if not words & keywords.PRICE:
        is_phrase = "".join(split_words(name)) in keywords.PRICE_PHRASES
        return int(is_phrase or bool(_MONEY_PER_UNIT.search(name)))
    qualifiers = words - keywords.PRICE - keywords.WHOLE_PROPERTY
    if not qualifiers:
        return 2
    return 3 if qualifiers <= keywords.SALE else 1


def is_log_price_name(name: str) -> bool:
    joined = "".join(split_words(name))
    return bool(rank_price_name(name) and re.match(r"(l|ln|log)(sale)?pr|.*(log|ln)$", joined))


def is_rate_name(name: str) -> bool:
    """As `price/sqft` is. In `listing/price` the slash only separates a path."""
    is_quotient = "/" in name and not rank_price_name(name.rpartition("/")[2])
    return is_quotient or has_keyword(name, keywords.RATE)


def is_date_name(name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return any(map(_DATE_WORD.fullmatch, words))


def is_sale_date_name(name: str) -> bool:
    return bool(_SALE_DATE.fullmatch("".join(split_words(name))))


def infer_period_role(name: str) -> tuple[Role | None, bool]:
    """SALE_YEAR or SALE_MONTH, and whether the name says that it is the sale's."""
    match = _SALE_PERIOD.fullmatch("".join(split_words(name)))
    if not match:
        return None, False
    role = Role.SALE_MONTH if match["unit"].startswith("m") else Role.SALE_YEAR
    return role, bool(match["prefix"] or match["suffix"])


def infer_axis_role(name: str) -> Role | None:
    without_datum = re.sub(r"(?i)(?<=[a-z]{3})[0-9]+", "", name)  # as in Lat84
    words = [word for word in split_words(without_datum) if word not in keywords.POINT]
    if words in (["y"], ["x"]):
        return Role.LATITUDE if words == ["y"] else Role.LONGITUDE
    for word in reversed(words):  # the last counts, as in `latLong/longitude`
        if word in keywords.LATITUDE | keywords.LONGITUDE:
            return Role.LATITUDE if word in keywords.LATITUDE else Role.LONGITUDE
    return None


def rank_id_name(name: str) -> int:
    """3 for `id`, 2 for `parcel_no` or `sale_id`, 1 for any other id, such as `agent_id`."""
    words = split_words(name)
    if len(words) == 1:
        if words[0] in keywords.ID:
            return 3
        match = re.fullmatch(r"(\w+?)(id|number|no)", words[0])
        words = match.groups() if match and match[1] in keywords.NUMBERED else split_stems(name)
    suffixes = keywords.ID | keywords.NUMBER | {"key", "reference"}
    if len(words) == 2 and words[0] in keywords.NUMBERED and words[1] in suffixes:
        return 3 if words[0] == "parcel" else 2
    return int(len(words) > 1 and "id" in (words[0], words[-1]))


def is_row_number_name(name: str) -> bool:
    """Of the columns that have no name, only the first is usually an index."""
    if re.fullmatch(r"Unnamed: [1-9]\d*", name):
        return False
    words = [word for word in split_words(name) if not word.isdigit()]
    return len(words) == 1 and words[0] in keywords.ROW_NUMBER


def rank_label_name(name: str) -> int:
    """How well the column names a row in an output: an id, else an address or a row number."""
    is_fallback = split_stems(name)[-1:] == ("address",) or is_row_number_name(name)
    return 2 * rank_id_name(name) or int(is_fallback)


def is_code_name(name: str) -> bool:
    """Whether the last word names a code. In `zip_median_income` the code is only a qualifier."""
    words, stems = split_words(name), split_stems(name)
    if not words or has_keyword(name, {"to", "per", "in", "of", "dist", "distance"}):
        return False
    codes = keywords.CODE | keywords.POSTAL
    return words[-1] in codes or stems[-1] in codes or words[0] == "code" or rank_id_name(name) == 1


def is_postal_code_name(name: str) -> bool:
    return is_code_name(name) and has_keyword(name, keywords.POSTAL)


def infer_level_transform(name: str) -> str:
    if not has_keyword(name, keywords.POSTAL):
        return "subdivision" if has_keyword(name, {"subdivision"}) else ""
    return "zip_code" if "zip" in name.casefold() else "postal_area"


def is_living_area_name(name: str) -> bool:
    has_both = has_keyword(name, keywords.AREA) and has_keyword(name, keywords.LIVING)
    is_part = has_keyword(name, {"attic", "basement", "bsmt", "garage", "lower", "upper"})
    return (has_both and not is_part) or has_keyword(name, keywords.LIVING_AREA)


def is_sale_attribute_name(name: str) -> bool:
    is_kind = has_keyword(name, keywords.SALE) and has_keyword(name, keywords.SALE_QUALIFIER)
    is_duration = has_keyword(name, {"days"}) and has_keyword(name, {"market", "mls", "on"})
    return is_kind or is_duration or has_keyword(name, keywords.SALE_ATTRIBUTE)
