"""The values of expressions on some rows. NaN stands for missing and for undefined."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats
from lasso_cli.dates import parse_date
from lasso_cli.errors import DataError, ModelError
from lasso_cli.formula.calendar import Dates, extract_date_part, to_dates, to_years
from lasso_cli.formula.labels import (
    BOOLEAN_WORDS,
    LEVEL_TRANSFORMS,
    Labels,
    build_level_lookup,
    extract_number,
    extract_token,
    lookup_level,
    normalize_level,
)
from lasso_cli.formula.nodes import COMPARISONS, DATE_FUNCTIONS, TEXT_FUNCTIONS, Node
from lasso_cli.formula.operations import OPERATIONS
from lasso_cli.units import get_conversion_factor, normalize_unit

Values = dict[Node, Floats | Labels]
# Columns that have one value on every row. None stands for a column that the table lacks.
Constants = dict[str, date | float | str | None]

ABSENT_LEVEL = "\0"  # no file contains it
ZERO_WORDS = ("", "-", "no", "none", "nil", "studio")  # for or_zero()
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negate": np.negative,
    "sqrt": np.sqrt,
    "log": np.log,
    "log1p": np.log1p,
    "log10": np.log10,
    "exp": np.exp,
    "abs": np.abs,
    "mod": np.mod,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "not": np.logical_not,
    "and": np.logical_and,
    "or": np.logical_or,
}


class ColumnSource(Protocol):
    """What the evaluator needs of `io.Chunk`."""

    @property
    def row_count(self) -> int: ...
    def get_kind(self, name: str) -> str: ...
    def get_numbers(self, name: str) -> Floats: ...
    def get_dates(self, name: str) -> Dates: ...
    def get_labels(self, name: str) -> Any: ...


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Evaluates each node once. The arrays that it returns are shared: do not change them.

    Without a `chunk`, `values` must hold every node that would read a column.
    """

    row_count: int
    values: Values = field(default_factory=dict)
    chunk: ColumnSource | None = None
    date_columns: Collection[str] = ()  # they are read as decimal years
    constants: Mapping[str, date | float | str | None] = field(default_factory=dict)

    @classmethod
    def from_chunk(
        cls,
        chunk: ColumnSource,
        date_columns: Collection[str] = (),
        constants: Constants | None = None,
    ) -> Evaluator:
        return cls(chunk.row_count, {}, chunk, date_columns, constants or {})

    def select_rows(self, rows: slice) -> Evaluator:
        """An evaluator of those rows, which starts from views of the values so far."""
        values: Values = {}
        for node, value in self.values.items():
            if isinstance(value, Labels):
                values[node] = Labels(value.codes[rows], value.names)
            else:
                values[node] = value[rows]
        return Evaluator(len(range(self.row_count)[rows]), values)

    def evaluate_node(self, node: Node) -> Floats | Labels:
        """Labels for `cat(...)`, and numbers for any other node."""
        value = self.values.get(node)
        if value is None:
            is_text = node.op == "cat"
            value = self._compute_category(node) if is_text else self._compute_numbers(node)
            self.values[node] = value
        return value

    def evaluate_numbers(self, node: Node) -> Floats:
        value = self.evaluate_node(node)
        return np.full(self.row_count, np.nan) if isinstance(value, Labels) else value

    def evaluate_into(self, node: Node, out: Floats) -> None:
        """Write the node's numbers to `out`, which then serves as its cached value."""
        fill = OPERATIONS[node.op].fill if node.op in OPERATIONS else None
        if fill and node not in self.values:
            fill(node.params, out, *map(self.evaluate_numbers, node.args))
        else:
            out[:] = self.evaluate_numbers(node)
        self.values[node] = out

    def evaluate_labels(self, node: Node) -> Labels:
        """Any expression as levels."""
        if node.op == "cat":
            value = self.evaluate_node(node)
            assert isinstance(value, Labels)
            return value
        if node.op == "column" and node.value in self.constants:
            constant = self.constants[node.value]
            name = ABSENT_LEVEL if constant is None else str(constant)
            return Labels(np.zeros(self.row_count, np.intp), [name])
        if node.op == "column":
            levels = self._get_chunk().get_labels(node.value)
            return Labels(levels.codes.astype(np.intp) + 1, ["", *levels.categories.tolist()])
        if node.op in TEXT_FUNCTIONS:
            extract = partial(extract_token, node.op, int(str(node.args[1])))
            return self.evaluate_labels(node.args[0]).rename_levels(extract)
        distinct, codes = np.unique(self.evaluate_numbers(node) + 0.0, return_inverse=True)
        format_value = _format_quarter if node.op == "quarter" else "{:.15g}".format
        return Labels(codes, ["" if np.isnan(value) else format_value(value) for value in distinct])

    def evaluate_condition(self, node: Node) -> NDArray[np.bool_]:
        """False where the condition is zero or missing."""
        return np.abs(self.evaluate_numbers(node)) > 0

    def _get_chunk(self) -> ColumnSource:
        if not self.chunk:
            raise ModelError(
                "The model is damaged: an expression reads a column that is not among its "
                "inputs. Fit the model again."
            )
        return self.chunk

    def _compute_category(self, node: Node) -> Labels:
        labels = self.evaluate_labels(node.args[0])
        return labels.rename_levels(LEVEL_TRANSFORMS[node.value]) if node.value else labels

    def _compute_numbers(self, node: Node) -> Floats:
        if node.op in OPERATIONS:
            return OPERATIONS[node.op].compute(node.params, *map(self.evaluate_numbers, node.args))
        if node.op == "column":
            return self._read_numbers(node.value)
        if node.op in ("number", "text"):
            return np.full(self.row_count, _parse_literal(node))
        if node.op == "coalesce":  # the fallback is evaluated only if it is needed
            values = self.evaluate_numbers(node.args[0])
            is_null = np.isnan(values)
            if is_null.any():
                return np.where(is_null, self.evaluate_numbers(node.args[1]), values)
            return values
        if node.op == "blank_if":
            values, code = map(self.evaluate_numbers, node.args)
            is_code = values == code
            return np.where(is_code, np.nan, values) if is_code.any() else values
        if node.op in DATE_FUNCTIONS:
            dates = to_dates(self.evaluate_numbers(node.args[0]))
            return extract_date_part(dates, node.op)
        if node.op == "in":
            tests = [Node("==", (node.args[0], item)) for item in node.args[1:]]
            return np.asarray(np.max([self._compute_numbers(test) for test in tests], axis=0))
        if node.op in ("==", "!=") and self._is_text_comparison(node):
            left, right = (self._get_comparison_keys(arg, node) for arg in node.args)
            return np.full(self.row_count, ARITHMETIC[node.op](left, right), float)
        if node.op in ARITHMETIC:
            return apply_arithmetic(node.op, [self.evaluate_numbers(arg) for arg in node.args])
        if node.op == "missing" and self._get_column_kinds(node) != {"text"}:
            return np.isnan(self.evaluate_numbers(node.args[0])).astype(float)
        return self._compute_from_text(node)

    def _compute_from_text(self, node: Node) -> Floats:
        if node.op == "convert":
            number, units, target = node.args
            target_unit = normalize_unit(target.value)
            factors = self.evaluate_labels(units).map_keys(
                lambda key: get_conversion_factor(normalize_unit(key), target_unit)
            )
            return apply_arithmetic("*", [self.evaluate_numbers(number), factors])
        labels = self.evaluate_labels(node.args[0])
        if node.op == "level_index":
            return labels.map_names(partial(lookup_level, _get_level_lookup(node)))
        if node.op in ("missing", "is_blank"):
            return labels.map_keys(lambda key: not key)
        if node.op == "figure":
            return labels.map_keys(partial(extract_number, int(str(node.args[1]))))
        if node.op == "order":
            ranks = {normalize_level(arg.value): k for k, arg in enumerate(node.args[1:], 1)}
            return labels.map_keys(lambda key: ranks.get(key, np.nan))
        if node.op == "or_zero":
            is_zero = labels.map_keys(ZERO_WORDS.__contains__, bool)
            for condition in node.args[1:]:
                is_zero &= labels.map_keys(bool, bool) | (self.evaluate_numbers(condition) != 0)
            return np.where(is_zero, 0.0, self.evaluate_numbers(node.args[0]))
        return np.full(self.row_count, np.nan)  # a text function where a number is needed

    def _read_numbers(self, name: str) -> Floats:
        is_date = name in self.date_columns
        if name not in self.constants:
            chunk = self._get_chunk()
            return to_years(chunk.get_dates(name)) if is_date else chunk.get_numbers(name)
        if is_date:
            return to_years(np.full(self.row_count, self.constants[name], "datetime64[D]"))
        return np.full(self.row_count, self.constants[name], float)

    def _get_column_kinds(self, node: Node) -> set[str]:
        names = [arg.value for arg in node.args if arg.op == "column"]
        if self.chunk is None:
            return set()
        return {self.chunk.get_kind(name) for name in names if name not in self.constants}

    def _is_text_comparison(self, node: Node) -> bool:
        if any(arg.op == "column" and arg.value in self.date_columns for arg in node.args):
            return False
        has_text = any(arg.op in ("text", *TEXT_FUNCTIONS) for arg in node.args)
        return has_text or "text" in self._get_column_kinds(node)

    def _get_comparison_keys(self, node: Node, comparison: Node) -> NDArray[np.object_] | str:
        """Beside a column of numbers, `yes` is 1."""
        synonyms = BOOLEAN_WORDS if "number" in self._get_column_kinds(comparison) else {}
        if node.op == "text":
            key = normalize_level(node.value)
            return synonyms.get(key, key)
        return self.evaluate_labels(node).map_keys(lambda key: synonyms.get(key, key), object)


def apply_arithmetic(op: str, operands: list[Floats]) -> Floats:
    """As in SQL, a missing operand gives a missing result, unless the other one decides it."""
    with np.errstate(all="ignore"):
        result = np.asarray(ARITHMETIC[op](*operands), float)
    is_unknown = ~np.isfinite(result)
    if op in (*COMPARISONS, "not", "and", "or", "^"):
        is_unknown |= np.isnan(np.array(operands)).any(axis=0)
    if op in ("and", "or"):
        magnitudes = np.abs(np.array(operands))
        is_unknown &= ~(magnitudes > 0 if op == "or" else magnitudes == 0).any(axis=0)
    result[is_unknown] = np.nan
    return result


@lru_cache(maxsize=256)
def _get_level_lookup(node: Node) -> dict[str, float]:
    return build_level_lookup(node.levels, node.params)


def _format_quarter(start: float) -> str:
    return f"{start // 1:.0f}-Q{4 * (start % 1) + 1:.0f}"


def _parse_literal(node: Node) -> float:
    """A number, or a quoted date as a decimal year."""
    if node.op == "number":
        return float(node.value)
    try:
        return float(to_years(np.array([parse_date(node.value)], "datetime64[D]"))[0])
    except ValueError as error:
        raise DataError(f"{node} {error}") from None
