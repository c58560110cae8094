"""The SQL templates that sqlglot cannot transpile, for each database engine."""

from typing import NamedTuple

_NUMBER_REGEX = "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$'"


class Dialect(NamedTuple):
    """In a template, `$name` is an argument."""

    name: str  # as sqlglot and --dialect spell it
    max_column_count: int
    barrier: str  # a clause that prevents the inlining of a common table expression
    float_literal: str  # a `str.format` template of a number in exponent notation
    infinity: str
    cast_to_text: str  # with a collation under which LOWER() does not depend on the locale
    parse_number: str  # NULL unless $x is a plain number
    format_number: str  # 15 significant digits
    least: str  # the name of the function
    greatest: str
    parse_date: str  # from a valid YYYY-MM-DD to days since 1970
    extract_year: str  # from days since 1970
    extract_month: str
    uses_glob: bool  # else its patterns are regular expressions
    match_pattern: str
    # Remove each character of $x that is the third of a five-character window that matches
    # $after_letters or $before_letters. $padded is $x with two characters added at each end.
    remove_separators: str
    replace_regex: str | None  # replace the first match of $pattern with its first group


SQLITE = Dialect(
    name="sqlite",
    max_column_count=2_000,
    barrier="LIMIT -1 OFFSET 0",
    float_literal="{}",
    infinity="9e999",
    cast_to_text="CAST($x AS TEXT)",
    # The comparison converts its right operand only if all of it is a number.
    parse_number="CASE WHEN CAST($x AS NUMERIC) = $x THEN CAST($x AS REAL) END",
    format_number="PRINTF('%.15g', $x)",
    least="MIN",
    greatest="MAX",
    parse_date="(JULIANDAY($x) - 2440587.5)",
    extract_year="CAST(STRFTIME('%Y', $x + 2440587.5) AS REAL)",
    extract_month="CAST(STRFTIME('%m', $x + 2440587.5) AS REAL)",
    uses_glob=True,
    match_pattern="($x GLOB $pattern)",
    remove_separators=(
        "(WITH RECURSIVE scan(i, result) AS (SELECT LENGTH($x), $x UNION ALL SELECT i - 1, "
        "CASE WHEN SUBSTR($padded, i, 5) GLOB $after_letters "
        "OR SUBSTR($padded, i, 5) GLOB $before_letters "
        "THEN SUBSTR(result, 1, i - 1) || SUBSTR(result, i + 1) ELSE result END "
        "FROM scan WHERE i > 1) SELECT result FROM scan WHERE i = 1)"
    ),
    replace_regex=None,
)
POSTGRES = Dialect(
    name="postgres",
    max_column_count=1_600,
    barrier="OFFSET 0",
    float_literal="{}::FLOAT8",
    infinity="'Infinity'::FLOAT8",
    cast_to_text='(CAST($x AS TEXT) COLLATE "C")',
    parse_number=f"CASE WHEN $x ~ {_NUMBER_REGEX} THEN CAST($x AS FLOAT8) END",
    format_number="CAST(CAST($x AS NUMERIC) AS TEXT)",
    least="LEAST",
    greatest="GREATEST",
    parse_date="CAST(CAST($x AS DATE) - DATE '1970-01-01' AS FLOAT8)",
    extract_year="DATE_PART('year', DATE '1970-01-01' + CAST($x AS INTEGER))",
    extract_month="DATE_PART('month', DATE '1970-01-01' + CAST($x AS INTEGER))",
    uses_glob=False,
    match_pattern="($x ~ $pattern)",
    remove_separators=(
        "ARRAY_TO_STRING(ARRAY(SELECT SUBSTR($x, i, 1) FROM GENERATE_SERIES(1, LENGTH($x)) AS i "
        "WHERE SUBSTR($x, i, 1) NOT IN (' ', '_', '-') OR NOT (SUBSTR($padded, i, 5) ~ "
        "$after_letters OR SUBSTR($padded, i, 5) ~ $before_letters)), '')"
    ),
    replace_regex=r"REGEXP_REPLACE($x, $pattern, CHR(92) || '1')",
)
DUCKDB = Dialect(
    name="duckdb",
    max_column_count=10_000,
    barrier="",
    float_literal="{}",
    infinity="'Infinity'::DOUBLE",
    cast_to_text="CAST($x AS TEXT)",
    parse_number=f"CASE WHEN REGEXP_MATCHES($x, {_NUMBER_REGEX}) THEN CAST($x AS DOUBLE) END",
    format_number="PRINTF('%.15g', $x)",
    least="LEAST",
    greatest="GREATEST",
    parse_date="CAST(CAST($x AS DATE) - DATE '1970-01-01' AS DOUBLE)",
    extract_year="CAST(YEAR(DATE '1970-01-01' + CAST($x AS INTEGER)) AS DOUBLE)",
    extract_month="CAST(MONTH(DATE '1970-01-01' + CAST($x AS INTEGER)) AS DOUBLE)",
    uses_glob=False,
    match_pattern="REGEXP_MATCHES($x, $pattern)",
    remove_separators=(
        "ARRAY_TO_STRING(LIST_FILTER(REGEXP_EXTRACT_ALL($x, '.'), LAMBDA c, i: "
        "c NOT IN (' ', '_', '-') OR NOT (REGEXP_MATCHES(SUBSTR($padded, i, 5), $after_letters) "
        "OR REGEXP_MATCHES(SUBSTR($padded, i, 5), $before_letters))), '')"
    ),
    replace_regex=POSTGRES.replace_regex,
)
DIALECTS = {dialect.name: dialect for dialect in (SQLITE, POSTGRES, DUCKDB)}
