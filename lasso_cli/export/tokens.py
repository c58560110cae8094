"""The term functions word(), part() and figure(), without regular expressions."""

from string import digits

from lasso_cli.errors import ExportError
from lasso_cli.export.levels import normalize_spaces
from lasso_cli.export.query import Query, Sql

# RTRIM with all the characters but the separator removes the last token.
_WITHOUT_LAST_TOKEN = "RTRIM($x, REPLACE($x, $separator, ''))"


def extract_token(query: Query, function: str, position: int, folded: Sql) -> Sql:
    """As `formula.labels.extract_token`, for text in lower case."""
    if function == "word":
        separator = " "
        text = normalize_spaces(query, query.build_portable("REPLACE($x, ',', ' ')", x=folded))
    else:
        separator = ","
        text = query.build_portable("BTRIM($x, ', ')", x=folded)
    if position > 0:
        skip_token = "SUBSTRING($x, STRPOS($x || $separator, $separator) + 1)"
        get_token = "SUBSTRING($x, 1, STRPOS($x || $separator, $separator) - 1)"
    else:
        skip_token = f"SUBSTRING($x, 1, LENGTH(SUBSTRING({_WITHOUT_LAST_TOKEN}, 2)))"
        get_token = f"SUBSTRING($x, LENGTH({_WITHOUT_LAST_TOKEN}) + 1)"
    for _ in range(abs(position) - 1):
        text = query.build_portable(skip_token, x=text, separator=separator)
    return query.build_portable(
        "BTRIM($x, ' ')", x=query.build_portable(get_token, x=text, separator=separator)
    )


def extract_number(query: Query, position: int, key: Sql) -> Sql:
    """As `formula.labels.extract_number`."""
    if position < 0:
        raise ExportError("figure() is translated only for positive positions")
    key = query.store_expression(key)
    non_digits = query.store_expression(query.replace_all(key, dict.fromkeys(digits, "")))
    start = remainder = key
    for _ in range(position):
        start = query.store_expression(
            query.build_portable("LTRIM($x, $others)", x=remainder, others=non_digits)
        )
        after_integer = query.store_expression(
            query.build_portable("LTRIM($x, $digits)", x=start, digits=digits)
        )
        remainder = query.build_portable(
            "CASE WHEN $has_fraction THEN LTRIM(SUBSTRING($x, 2), $digits) ELSE $x END",
            has_fraction=query.match_glob(after_integer, "[.][0-9]*"),
            x=after_integer,
            digits=digits,
        )
    return query.build_portable(
        "CASE WHEN $key <> $non_digits OR $key = 'studio' THEN CAST('0' || "
        "SUBSTRING($start, 1, LENGTH($start) - LENGTH($remainder)) AS DOUBLE PRECISION) END",
        key=key,
        non_digits=non_digits,
        start=start,
        remainder=remainder,
    )
