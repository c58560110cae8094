"""Reads the table's cells as numbers, dates and labels, whatever the types of its columns.

`predict` parses more notations than SQL can, such as `$1,200` and `3/4/21`. A row with such a cell
is rejected: its prediction is NULL, and another output column names the cell's column.
"""

from collections import defaultdict
from collections.abc import Mapping

from lasso_cli.export.query import Query, Sql
from lasso_cli.formula.calendar import DAYS_PER_YEAR
from lasso_cli.formula.labels import BOOLEAN_WORDS
from lasso_cli.io.cells import MISSING_TEXTS

WHITESPACE = " \t\n\r\xa0"
MAX_MAGNITUDE = 1e99
_ANY_DIGIT = "*[0-9¼-¾٠-٩۰-۹０-９]*"
_YEAR = "[12][0-9][0-9][0-9]"
_MONTH = "[01][0-9]"
_DAY = "[0-3][0-9]"


class CellReader:
    def __init__(self, query: Query, blank_defaults: Mapping[str, str]) -> None:
        """A column that is blank on every row takes its value from `blank_defaults`."""
        self.query = query
        self.column_names: dict[str, None] = {}  # those that were read, in order
        self._blank_defaults = blank_defaults
        self._rejections: dict[Sql, None] = {}

    def reject_rows(self, name: str, condition: Sql) -> None:
        rejection = self.query.build_portable(
            "CASE WHEN $test THEN $name END", test=condition, name=name
        )
        self._rejections[rejection] = None

    def build_rejected_column(self) -> Sql:
        """The name of a column that has an unreadable cell, or NULL."""
        query = self.query
        by_layer = defaultdict[int, list[Sql]](list)
        for rejection in self._rejections:
            by_layer[query.get_layer(rejection)].append(rejection)
        names = [
            query.store_expression(query.join_operands(", ", v, "COALESCE"))
            for v in by_layer.values()
        ]
        if not names:
            return query.build_portable("CAST(NULL AS TEXT)")
        return query.store_expression(query.join_operands(", ", names, "COALESCE"))

    def read_text(self, name: str) -> Sql:
        """The cell without outer whitespace. It is never NULL."""
        query = self.query
        self.column_names[name] = None
        cell = query.build_native(query.dialect.cast_to_text, x=query.get_source_column(name))
        text = query.build_portable("COALESCE(BTRIM($x, $spaces), '')", x=cell, spaces=WHITESPACE)
        if name in self._blank_defaults:
            is_blank = query.build_membership(text, sorted(MISSING_TEXTS))
            has_values = Sql(
                f"EXISTS (SELECT 1 FROM {query.source.text} WHERE NOT {is_blank.text})"
            )
            text = query.build_case([(has_values, text)], self._blank_defaults[name])
        return query.store_expression(text)

    def parse_number(self, name: str) -> Sql:
        """NULL unless the cell is a plain number."""
        query = self.query
        return query.store_expression(
            query.build_native(query.dialect.parse_number, x=self.read_text(name))
        )

    def read_number(self, name: str, accepts_booleans: bool) -> Sql:
        """A cell without digits is missing."""
        query = self.query
        text, number = self.read_text(name), self.parse_number(name)
        is_unreadable = query.build_portable(
            "CASE WHEN $x IS NULL THEN $has_digit ELSE ABS($x) > $limit END",
            x=number,
            has_digit=query.match_glob(text, _ANY_DIGIT),
            limit=MAX_MAGNITUDE,
        )
        self.reject_rows(name, is_unreadable)
        if not accepts_booleans:
            return number
        words = [(word, float(digit)) for word, digit in BOOLEAN_WORDS.items()]
        boolean = query.build_case(words, subject=query.build_portable("LOWER($x)", x=text))
        return query.store_expression(query.build_portable("COALESCE($x, $y)", x=number, y=boolean))

    def read_iso_date(self, name: str) -> Sql:
        """YYYY-MM-DD, or NULL unless the cell has the form of an ISO 8601 date or month."""
        query, text = self.query, self.read_text(name)
        extended, basic = f"{_YEAR}-{_MONTH}-{_DAY}", f"{_YEAR}{_MONTH}{_DAY}"
        iso_date = query.build_portable(
            "CASE WHEN $is_extended THEN SUBSTRING($x, 1, 10) WHEN $is_month THEN $x || '-01' "
            "WHEN $is_basic THEN SUBSTRING($x, 1, 4) || '-' || SUBSTRING($x, 5, 2) || '-' "
            "|| SUBSTRING($x, 7, 2) END",
            x=text,
            is_extended=query.match_glob(text, extended, f"{extended}[T ][0-9][0-9]:*"),
            is_month=query.match_glob(text, f"{_YEAR}-{_MONTH}"),
            is_basic=query.match_glob(text, basic, f"{basic}T[0-9]*", f"{basic}[.]0"),
        )
        return query.store_expression(iso_date)

    def read_date(self, name: str) -> Sql:
        """A decimal year. The day is added to the first of the month, so no cast can fail."""
        query, iso_date = self.query, self.read_iso_date(name)
        month_start = query.build_portable(
            "CASE WHEN SUBSTRING($x, 1, 4) BETWEEN '1600' AND '2299' "
            "AND SUBSTRING($x, 6, 2) BETWEEN '01' AND '12' THEN SUBSTRING($x, 1, 8) || '01' END",
            x=iso_date,
        )
        days = query.build_portable(
            "$start + CAST(SUBSTRING($x, 9, 2) AS INTEGER) - 1",
            start=query.build_native(query.dialect.parse_date, x=month_start),
            x=iso_date,
        )
        days = query.store_expression(days)
        years = query.build_portable(
            "CASE WHEN $month = CAST(SUBSTRING($x, 6, 2) AS INTEGER) "
            "THEN $days / $year_length + 1970 END",
            month=query.build_native(query.dialect.extract_month, x=days),
            x=iso_date,
            days=days,
            year_length=DAYS_PER_YEAR,
        )
        years = query.store_expression(years)
        has_digit = query.match_glob(self.read_text(name), _ANY_DIGIT)
        self.reject_rows(
            name, query.build_portable("$x IS NULL AND $test", x=years, test=has_digit)
        )
        return years

    def read_label(self, name: str) -> Sql:
        """As `Chunk.get_labels`: `501.0` is `501`, and a string of digits keeps its zeros."""
        query, text = self.query, self.read_text(name)
        number = query.build_portable(
            "CASE WHEN $has_non_digit THEN $number END",
            has_non_digit=query.match_glob(text, "*[^0-9]*"),
            number=query.build_native(query.dialect.parse_number, x=text),
        )
        number = query.store_expression(number)
        label = query.build_portable(
            "CASE WHEN $number IS NOT NULL THEN $formatted WHEN $is_blank THEN '' ELSE $x END",
            number=number,
            formatted=self.format_number(name, number),
            is_blank=query.build_membership(text, sorted(MISSING_TEXTS)),
            x=text,
        )
        return query.store_expression(label)

    def format_number(self, name: str, number: Sql) -> Sql:
        """The label of a number that comes from the column `name`, or "" for NULL."""
        query, number = self.query, self.query.store_expression(number)
        # The engines differ in their exponent notation.
        has_exponent = query.build_portable(
            "$x <> 0 AND NOT ABS($x) BETWEEN 1e-4 AND 9.9e14", x=number
        )
        self.reject_rows(name, has_exponent)
        return query.build_portable(
            "CASE WHEN $x IS NULL THEN '' WHEN $x = 0 THEN '0' ELSE $formatted END",
            x=number,
            formatted=query.build_native(query.dialect.format_number, x=number),
        )
