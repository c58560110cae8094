"""A frozen copy of the rules by which version 1 read column names when it predicted."""

import re
import unicodedata


def _build_set(*lines: str) -> set[str]:
    return set(" ".join(lines).split())


SUFFIXES = _build_set(
    "address area blt built cd code date desc house living market month num rooms sqft tax total",
    "type value year zip",
)
ABBREVIATIONS = {"cd": "code", "ar": "area", "lvg": "living", "typ": "type", "cls": "class"}
ABBREVIATIONS |= {"sz": "size", "muni": "municipality", "addr": "address", "twp": "township"}
POSTAL = _build_set("cep plz postal postalcode postcode postleitzahl zip zip5 zipcode")
SUBDIVISION = _build_set("plat subd subdiv subdivision")
AREA = _build_set("area feet m2 sf sq sqft sqm superficie surface wohnflache")
SIZE = AREA | _build_set("acres ft2 gia gla qm rooms sfla size square")
LIVING = _build_set("bldg building finished habitable heat heated liv livable living")
NOT_LIVING = _build_set("attic basement bsmt garage lower upper")
WHOLE = _build_set("fl floor ft gross interior internal m net size square tot total")
NOT_FLOOR = _build_set(
    "code frontage garden grundstucksflache income land lot parcel per plot population price",
    "erf section shape site stand terrain terreno yard",
)
LAND_UNITS = _build_set("ac acre acreage acres ha hectares sqfoot")
LOT = _build_set("depth frontage land landsize lot lotsize plot shape site erf section stand")
SALE = _build_set(
    "close closed closing deed purchase sale sales selling sold trans transaction transfer"
)
MARKETING = _build_set(
    "comment comments narrative notes remarks text agency agent broker brokerage buyer cdom",
    "concessions dom financing grantee grantor parcels method personal seller",
)
SALE_QUALIFIER = _build_set("code condition desc qual qualification qualifier type")
SALE_TERMS = _build_set(
    "arms armslength deed disq foreclosure instr instrument nal nu outlier ppd qualified reason",
    "relationship relatives usable valid validity",
)

_SUFFIX = re.compile(rf"(.{{2,}}?)({'|'.join(sorted(SUFFIXES))})")


def _split_words(name: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", unaccented))
    return re.findall(r"[^\W_]+", spaced.casefold())


def _split_suffixes(word: str) -> list[str]:
    match = _SUFFIX.fullmatch(word)
    return [*_split_suffixes(match[1]), match[2]] if match else [word]


def _split_stems(name: str) -> list[str]:
    words = _split_words(re.sub(r"(?<=[A-Za-z]{2})1$", "", name[:100]))
    return [ABBREVIATIONS.get(stem, stem) for word in words for stem in _split_suffixes(word)]


def _has_keyword(name: str, keywords: set[str]) -> bool:
    return not keywords.isdisjoint([*_split_words(name), *_split_stems(name)])


def get_level_transform(name: str) -> str:
    if _has_keyword(name, SUBDIVISION):
        return "subdivision"
    if not _has_keyword(name, POSTAL):
        return ""
    return "zip_code" if "zip" in name.casefold() else "postal_area"


def is_living_area(name: str) -> bool:
    words = _split_words(name)
    is_named = _has_keyword(name, AREA) and _has_keyword(name, LIVING)
    if is_named and not _has_keyword(name, NOT_FLOOR | NOT_LIVING):
        return True
    is_whole = set(words) <= WHOLE | AREA | {"home", "house", "property"} and words != ["area"]
    if is_whole and _has_keyword(name, {"size", *AREA}):
        return True
    return _has_keyword(name, {"gia", "gla", "sfla", "gba", "wohnflache", "boarea"})


def is_floor_area(name: str) -> bool:
    words = {word.rstrip("0123456789") for word in (*_split_words(name), *_split_stems(name))}
    return (_has_keyword(name, AREA) and words.isdisjoint(NOT_FLOOR)) or is_living_area(name)


def is_lot_size(name: str) -> bool:
    return _has_keyword(name, LOT) and set(_split_stems(name)) <= LOT | LAND_UNITS | SIZE | WHOLE


def is_marketing(name: str) -> bool:
    is_duration = _has_keyword(name, {"days"}) and _has_keyword(name, {"market", "mls", "on"})
    return is_duration or _has_keyword(name, MARKETING)


def is_sale_terms(name: str) -> bool:
    codes = [["q", "u"], *(["qual", end] for end in ("code", "flag", "ind", "sale"))]
    return (
        (_has_keyword(name, SALE) and _has_keyword(name, SALE_QUALIFIER))
        or (_has_keyword(name, {"listing", "special"}) and _has_keyword(name, {"conditions"}))
        or _split_stems(name) in codes
        or _has_keyword(name, SALE_TERMS)
        or {"market", "full"} <= set(_split_words(name))
    )
