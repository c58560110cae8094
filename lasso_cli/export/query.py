"""Builds SQL expressions from templates, and arranges the shared ones in layers of a query.

Templates are constants of this package. Names and levels enter only as arguments, which sqlglot
quotes and which are never scanned for placeholders.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import batched, groupby

import sqlglot
from sqlglot import exp

from lasso_cli.errors import LimitError, OptionError
from lasso_cli.export.dialects import Dialect
from lasso_cli.text import quote_text

MAX_INLINE_DEPTH = 6  # nested templates; the parser of SQLite before 3.46 has a stack of 100
MAX_OPERAND_COUNT = 50  # of one sum or call; SQLite limits depth to 1,000 and arguments to 127
SOURCE_ALIAS = "source"
_PLACEHOLDER = re.compile(r"\$([a-z_]+[0-9]*)")


@dataclass(frozen=True)
class Sql:
    """An expression that needs no further parentheses."""

    text: str
    columns: frozenset[str] = frozenset()  # the intermediate columns that it reads
    depth: int = 0  # of nested templates: 0 for a column or a literal


type Argument = Sql | float | str  # a number or a string becomes a literal


@cache
def _convert_template(template: str, dialect_name: str) -> str:
    tree = sqlglot.parse_one(_PLACEHOLDER.sub(r"argument__\1", template), read="postgres")
    text = tree.sql(dialect_name, unsupported_level=sqlglot.ErrorLevel.RAISE)
    text = text.replace("argument__", "$")
    is_operator = isinstance(tree, exp.Binary | exp.Unary | exp.Predicate)
    return f"({text})" if is_operator else text


@lru_cache(maxsize=1024)
def _format_string(value: str, dialect_name: str) -> str:
    """Backslashes and control characters become CHR(), which no server setting affects."""
    parts = []
    for is_plain, characters in groupby(value, lambda c: c.isprintable() and c != "\\"):
        if is_plain:
            parts.append(exp.Literal.string("".join(characters)).sql(dialect_name))
        else:
            parts += [_convert_template(f"CHR({ord(c)})", dialect_name) for c in characters]
    if len(parts) > 1:
        return f"({' || '.join(parts)})"
    return parts[0] if parts else "''"


class Query:
    """Each layer is a common table expression that reads only the previous one."""

    def __init__(self, dialect: Dialect, table: str, schema: str | None) -> None:
        self.dialect = dialect
        table_path = ".".join(self.quote_identifier(name) for name in (schema, table) if name)
        self.source = Sql(f"{table_path} AS {SOURCE_ALIAS}")
        self._layer_prefix = "stage_" if table.lower().startswith("layer_") else "layer_"
        self._columns: dict[Sql, Sql] = {}  # by definition
        self._layers: dict[str, int] = {}  # by column name, from 1

    def quote_identifier(self, name: str) -> str:
        if "\0" in name:
            raise OptionError(
                f"The name {quote_text(name)} has a NUL character, which SQL forbids."
            )
        return exp.to_identifier(name, quoted=True).sql(self.dialect.name)

    def get_source_column(self, name: str) -> Sql:
        """It is qualified, because SQLite reads an unknown unqualified "name" as a string."""
        return Sql(f"{SOURCE_ALIAS}.{self.quote_identifier(name)}")

    def build_literal(self, value: Argument) -> Sql:
        if isinstance(value, Sql):
            return value
        if isinstance(value, str):
            return self._build_string(value)
        if math.isnan(value):
            return Sql(_convert_template("CAST(NULL AS DOUBLE PRECISION)", self.dialect.name))
        text = self.dialect.infinity
        if math.isfinite(value):
            digits = repr(abs(float(value)))
            # Without an exponent, DuckDB reads a DECIMAL.
            text = self.dialect.float_literal.format(digits if "e" in digits else f"{digits}e0")
        return Sql(f"(-{text})" if value < 0 else text)

    def _build_string(self, value: str) -> Sql:
        return Sql(_format_string(value, self.dialect.name))

    def build_portable(self, template: str, **arguments: Argument) -> Sql:
        """Fill a template in PostgreSQL's syntax, which sqlglot transpiles to the dialect."""
        return self.build_native(_convert_template(template, self.dialect.name), **arguments)

    def build_native(self, template: str, **arguments: Argument) -> Sql:
        """Fill a template of the dialect. An argument that it repeats is evaluated once."""
        placeholders = _PLACEHOLDER.findall(template)
        operands = {}
        for name in dict.fromkeys(placeholders):
            operand = self.build_literal(arguments[name])
            is_repeated = placeholders.count(name) > 1
            operands[name] = (
                self.store_expression(operand) if is_repeated else self._limit_depth(operand)
            )
        text = _PLACEHOLDER.sub(lambda match: operands[match[1]].text, template)
        return _combine_operands(text, operands.values())

    def join_operands(self, separator: str, operands: Sequence[Argument], prefix: str = "") -> Sql:
        """Apply an associative operator, or the function `prefix`, to any number of operands."""
        if len(operands) == 1:
            return self.build_literal(operands[0])
        if len(operands) > MAX_OPERAND_COUNT:
            groups = batched(operands, MAX_OPERAND_COUNT, strict=False)
            results = [
                self.store_expression(self.join_operands(separator, group, prefix))
                for group in groups
            ]
            return self.join_operands(separator, results, prefix)
        parts = [self._limit_depth(self.build_literal(operand)) for operand in operands]
        return _combine_operands(f"{prefix}({separator.join(part.text for part in parts)})", parts)

    def build_case(
        self,
        branches: Iterable[tuple[Argument, Argument]],
        default: Argument = math.nan,
        subject: Sql | None = None,
    ) -> Sql:
        """Each branch is a condition, or a value of `subject`, and its result."""
        operands = [self.build_literal(default)]
        clauses = []
        for branch in branches:
            test, result = (self._limit_depth(self.build_literal(part)) for part in branch)
            operands += [test, result]
            clauses.append(f"WHEN {test.text} THEN {result.text}")
        if not clauses:
            return operands[0]
        if subject:
            operands.append(self.store_expression(subject))
            clauses.insert(0, operands[-1].text)
        return _combine_operands(f"CASE {' '.join(clauses)} ELSE {operands[0].text} END", operands)

    def build_membership(self, value: Sql, items: Iterable[float | str]) -> Sql:
        literals = ", ".join(self.build_literal(item).text for item in items) or "NULL"
        return self.build_native("($x IN ($items))", x=value, items=Sql(literals))

    def replace_all(self, value: Sql, replacements: Mapping[str, str]) -> Sql:
        """Apply the `replacements` in order, as nested calls."""
        value = self._limit_depth(value)
        text = value.text
        for old, new in replacements.items():
            text = (
                f"REPLACE({text}, {self._build_string(old).text}, {self._build_string(new).text})"
            )
        return Sql(text, value.columns, value.depth + math.ceil(len(replacements) / 3))

    def build_pattern(self, glob: str) -> Sql:
        """`glob` may hold `*`, `?`, and character classes that contain neither."""
        if self.dialect.uses_glob:
            return self.build_literal(glob)
        regex = f"^{glob}$".replace("?", ".").removeprefix("^*").removesuffix("*$")
        return self.build_literal(regex.replace("*", ".*"))

    def match_glob(self, value: Sql, *globs: str) -> Sql:
        """Whether the text `value` matches one of `globs`."""
        value = self.store_expression(value)
        template = self.dialect.match_pattern
        tests = [self.build_native(template, x=value, pattern=self.build_pattern(g)) for g in globs]
        return self.join_operands(" OR ", tests)

    def store_expression(self, value: Sql) -> Sql:
        """Return a reference to a column that holds `value`, unless it is a column or a literal."""
        return self.store_column(value) if value.depth else value

    def store_column(self, value: Sql) -> Sql:
        if value not in self._columns:
            name = f"v{len(self._columns) + 1}"
            self._layers[name] = self.get_layer(value) + 1
            self._columns[value] = Sql(name, frozenset([name]))
        return self._columns[value]

    def get_layer(self, value: Sql) -> int:
        """The last layer that `value` reads, or 0 for the source table."""
        return max((self._layers[name] for name in value.columns), default=0)

    def _limit_depth(self, value: Sql) -> Sql:
        return self.store_expression(value) if value.depth >= MAX_INLINE_DEPTH else value

    def format_statement(self, outputs: Mapping[str, Sql]) -> str:
        """Each layer selects only the columns that a later one reads."""
        definitions = defaultdict[int, dict[str, Sql]](dict)
        for value, column in self._columns.items():
            definitions[self._layers[column.text]][column.text] = value
        live_columns = {name for value in outputs.values() for name in value.columns}
        layer_count = max(map(self.get_layer, outputs.values()))
        layers = []
        for layer in range(layer_count, 0, -1):
            self._check_column_count(len(live_columns))
            computed = {k: v for k, v in definitions[layer].items() if k in live_columns}
            live_columns -= computed.keys()
            lines = [f"{value.text} AS {name}" for name, value in computed.items()]
            if live_columns:
                lines.append(", ".join(sorted(live_columns, key=lambda name: int(name[1:]))))
            select = f"{self._format_select(lines, layer - 1)} {self.dialect.barrier}".rstrip()
            layers.append(f"{self._layer_prefix}{layer} AS (\n{select}\n)")
            live_columns.update(*(value.columns for value in computed.values()))
        lines = [
            f"{value.text} AS {self.quote_identifier(name)}" for name, value in outputs.items()
        ]
        prefix = f"WITH {', '.join(reversed(layers))}\n" if layers else ""
        return f"{prefix}{self._format_select(lines, layer_count)};\n"

    def _format_select(self, lines: list[str], input_layer: int) -> str:
        source = f"{self._layer_prefix}{input_layer}" if input_layer else self.source.text
        return "SELECT\n  " + ",\n  ".join(lines) + f"\nFROM {source}"

    def _check_column_count(self, column_count: int) -> None:
        if column_count > self.dialect.max_column_count:
            raise LimitError(
                f"The statement needs {column_count:,} intermediate columns, and the limit of "
                f"--dialect {self.dialect.name} is {self.dialect.max_column_count:,}. Fit a "
                "smaller model with --max-features."
            )


def _combine_operands(text: str, operands: Iterable[Sql]) -> Sql:
    columns: set[str] = set()
    depth = 0
    for operand in operands:
        columns |= operand.columns
        depth = max(depth, operand.depth)
    return Sql(text, frozenset(columns), depth + 1)
