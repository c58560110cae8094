"""`formula.labels` in SQL: the keys by which levels are matched, and the level transforms."""

from collections.abc import Callable, Iterable
from itertools import batched
from string import digits

from lasso_cli.export.alphabet import build_alphabet
from lasso_cli.export.cells import CellReader
from lasso_cli.export.query import Query, Sql

MAX_NESTED_CALL_COUNT = 13
_NON_ASCII = "*[^ -~]*"
_BRITISH_AREAS = ("[a-z][0-9]", "[a-z][a-z][0-9]", "[a-z][0-9][a-z0-9]", "[a-z][a-z][0-9][a-z0-9]")
# `formula.labels._PHASE_SUFFIX` without lookbehind, which DuckDB lacks.
_PHASE_SUFFIX = (
    "(?:[ ,-]{1,3}(?:ph(?:ase)?|sec(?:tion)?|unit|filing|flg|no|#)"
    "(?:[ .#]{0,3}(?:[0-9]{1,3}(?:-?[a-z])?|one|two|three|four|five)"
    "|[ .#]{0,2} (?:[ivx]{1,5}|[a-z]))){1,3}$"
)
# The same for SQLite, which has no regular expressions: the four parts of one suffix, from its end.
# Each alternative is a glob and the number of characters that it consumes.
_PHASE_SUFFIX_PARTS = (
    (
        *(("[0-9]" * count, count) for count in (1, 2, 3)),
        *(("[0-9]" * count + "[a-z]", count + 1) for count in (1, 2, 3)),
        *(("[0-9]" * count + "-[a-z]", count + 2) for count in (1, 2, 3)),
        *((" " + "[ivx]" * count, count) for count in (2, 3, 4, 5)),
        (" [a-z]", 1),
        *((word, len(word)) for word in ("one", "two", "three", "four", "five")),
    ),
    tuple(("[ .#]" * count, count) for count in (0, 1, 2, 3)),
    tuple(
        (w, len(w)) for w in ("ph", "phase", "sec", "section", "unit", "filing", "flg", "no", "#")
    ),
    tuple(("[ ,-]" * count, count) for count in (1, 2, 3)),
)


class LevelNormalizer:
    """Normalizes labels from the column `column_name`, for comparison with `levels` only."""

    def __init__(self, cells: CellReader, column_name: str, levels: Iterable[str]) -> None:
        self.cells = cells
        self.query = cells.query
        self.column_name = column_name
        self.alphabet = build_alphabet(levels)

    def normalize_case(self, label: Sql) -> Sql:
        """Remove differences of letter case, Unicode form and the kind of whitespace."""
        query = self.query
        label = query.store_expression(label)
        is_unsupported = query.build_portable(
            "CASE WHEN $is_non_ascii THEN $test END",
            is_non_ascii=query.match_glob(label, _NON_ASCII),
            test=query.match_glob(label, f"*[{self.alphabet.unsupported}]*"),
        )
        self.cells.reject_rows(self.column_name, is_unsupported)
        for batch in batched(
            self.alphabet.replacements.items(), MAX_NESTED_CALL_COUNT, strict=False
        ):
            label = query.store_expression(label)
            branch = (query.match_glob(label, _NON_ASCII), query.replace_all(label, dict(batch)))
            label = query.build_case([branch], label)
        return query.build_portable("LOWER($x)", x=label)

    def normalize_spelling(self, folded: Sql) -> Sql:
        query = self.query
        text = query.store_expression(normalize_spaces(query, folded))
        letter, word = f"[{self.alphabet.letters}]", f"[0-9{self.alphabet.letters}]"
        joined = query.build_native(
            query.dialect.remove_separators,
            x=text,
            padded=Sql(f"('..' || {text.text} || '..')", text.columns),
            after_letters=query.build_pattern(f"{letter}{letter}[ _-]{word}?"),
            before_letters=query.build_pattern(f"?{word}[ _-]{letter}{letter}"),
        )
        key = query.store_expression(
            query.build_case([(query.match_glob(text, "*[ _-]*"), joined)], text)
        )
        return query.build_portable(
            "CASE WHEN $x LIKE '_%.' THEN SUBSTRING($x, 1, LENGTH($x) - 1) ELSE $x END", x=key
        )


def normalize_spaces(query: Query, folded: Sql) -> Sql:
    """`folded` has no capital letter, so `S` can mark each space."""
    collapsed = query.replace_all(folded, {" ": " S", "S ": "", "S": ""})
    return query.build_portable("BTRIM($x, ' ')", x=collapsed)


def remove_leading_zeros(query: Query, key: Sql) -> Sql:
    return query.build_portable(
        "CASE WHEN $x LIKE '0%' AND LTRIM($x, $digits) = '' "
        "THEN COALESCE(NULLIF(LTRIM($x, '0'), ''), '0') ELSE $x END",
        x=key,
        digits=digits,
    )


def extract_postal_area(normalizer: LevelNormalizer, code: Sql) -> Sql:
    query, code = normalizer.query, normalizer.query.store_expression(code)
    area = query.build_portable(
        "CASE WHEN $has_unit THEN RTRIM(SUBSTRING($x, 1, LENGTH($x) - 3), ' ') END",
        has_unit=query.match_glob(code, "*[0-9][a-z][a-z]"),
        x=code,
    )
    canadian_codes = (f"[a-z][0-9][a-z]{space}[0-9][a-z][0-9]" for space in ("", " "))
    return query.build_portable(
        "CASE WHEN $is_zip THEN SUBSTRING($x, 1, 5) WHEN $is_british THEN $area "
        "WHEN $is_canadian THEN SUBSTRING($x, 1, 3) ELSE $x END",
        x=code,
        area=query.store_expression(area),
        is_zip=query.match_glob(code, "[0-9]" * 5 + "[ -]" + "[0-9]" * 4),
        is_british=query.match_glob(area, *_BRITISH_AREAS),
        is_canadian=query.match_glob(code, *canadian_codes),
    )


def extract_zip_code(normalizer: LevelNormalizer, code: Sql) -> Sql:
    return normalizer.query.build_portable(
        "CASE WHEN $x = '' OR LTRIM($x, $digits) <> '' THEN $area "
        "WHEN LENGTH($x) = 9 THEN SUBSTRING($x, 1, 5) "
        "WHEN LENGTH($x) < 5 THEN SUBSTRING('0000' || $x, LENGTH($x)) ELSE $x END",
        x=code,
        digits=digits,
        area=extract_postal_area(normalizer, code),
    )


def remove_phase_suffix(normalizer: LevelNormalizer, subdivision: Sql) -> Sql:
    query = normalizer.query
    word = f"[0-9{normalizer.alphabet.letters}]"
    if query.dialect.replace_regex:
        pattern = f"({word}){_PHASE_SUFFIX}"
        return query.build_native(query.dialect.replace_regex, x=subdivision, pattern=pattern)
    transitions = []
    for state, alternatives in enumerate(_PHASE_SUFFIX_PARTS):
        transitions += [f"({state}, '*{glob}', {size})" for glob, size in alternatives]
    shortest_prefix = query.build_native(
        "COALESCE((WITH RECURSIVE matches(prefix, step) AS (SELECT $x, 0 UNION "
        "SELECT SUBSTR(prefix, 1, LENGTH(prefix) - column3), step + 1 "
        f"FROM matches, (VALUES {', '.join(transitions)}) "
        "WHERE step < 12 AND column1 = step % 4 AND prefix GLOB column2) "
        "SELECT MIN(prefix) FROM matches WHERE step IN (4, 8, 12) AND prefix GLOB $ending), $x)",
        x=subdivision,
        ending=f"*{word}",
    )
    return query.store_expression(shortest_prefix)


# By the keys of `formula.labels.LEVEL_TRANSFORMS`. Each takes the result of `normalize_case`.
LEVEL_TRANSFORMS: dict[str, Callable[[LevelNormalizer, Sql], Sql]] = {
    "postal_area": extract_postal_area,
    "zip_code": extract_zip_code,
    "subdivision": remove_phase_suffix,
}
