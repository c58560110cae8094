"""Translates the nodes of an expression graph to SQL, as `formula.evaluator` evaluates them."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from lasso_cli.errors import ExportError
from lasso_cli.export.cells import CellReader
from lasso_cli.export.levels import LEVEL_TRANSFORMS, LevelNormalizer, remove_leading_zeros
from lasso_cli.export.operations import NUMERIC_TRANSLATIONS, build_mask
from lasso_cli.export.query import Sql
from lasso_cli.export.tokens import extract_number, extract_token
from lasso_cli.formula.evaluator import ZERO_WORDS, Evaluator
from lasso_cli.formula.labels import BOOLEAN_WORDS, build_level_lookup, normalize_level
from lasso_cli.formula.nodes import TEXT_FUNCTIONS, Node
from lasso_cli.units import get_conversion_factor, list_unit_names, normalize_unit

# Of a stored argument, these cost less to repeat than to pass through the layers.
INLINED_OPERATIONS = ("center", "indicator", "is_null")
MAX_SHARED_FEATURE_COUNT = 700  # further ramps and radial basis functions are recomputed
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER_OR_DATE = re.compile(rf"-?[\d.]+|{_ISO_DATE.pattern}")


class Translator:
    def __init__(
        self,
        cells: CellReader,
        constants: Evaluator,
        category_columns: Collection[str],
        non_boolean_columns: Collection[str],
    ) -> None:
        """`constants` has one row, and evaluates the nodes that read no column of the table."""
        self.cells = cells
        self.query = cells.query
        self._constants = constants
        self._category_columns = category_columns
        self._non_boolean_columns = non_boolean_columns
        self._results: dict[Node, Sql] = {}
        self._is_constant: dict[Node, bool] = {}
        self._reference_counts = Counter[Node]()
        self._shared_feature_count = 0

    def translate_graph(self, root: Node) -> Sql:
        for node in root.iter_nodes():
            self._reference_counts.update(node.args)
        return self.translate_number(root)

    def translate_number(self, node: Node) -> Sql:
        if node not in self._results:
            result = self._build_number(node)
            self._results[node] = (
                self.query.store_expression(result) if self._should_store(node) else result
            )
        return self._results[node]

    def _should_store(self, node: Node) -> bool:
        if self._reference_counts[node] < 2 or node.op in INLINED_OPERATIONS:
            return False
        if node.op not in ("ramp", "hinge", "radial_basis"):
            return True
        self._shared_feature_count += 1
        return self._shared_feature_count <= MAX_SHARED_FEATURE_COUNT

    def _check_constant(self, node: Node) -> bool:
        if node.op == "column":
            return node.value in self._constants.constants
        if node not in self._is_constant:
            self._is_constant[node] = all(map(self._check_constant, node.args))
        return self._is_constant[node]

    def _build_number(self, node: Node) -> Sql:
        if self._check_constant(node):
            return self.query.build_literal(float(self._constants.evaluate_numbers(node)[0]))
        if node.op in ("==", "!=") and self._is_text_comparison(node):
            return self._translate_text_comparison(node)
        if node.op in ("==", "!="):
            self._reject_words(node)
        if node.op == "mod":
            self._check_divisor(node.args[1])
        if node.op in NUMERIC_TRANSLATIONS:
            args = [self.translate_number(arg) for arg in node.args]
            if node.op in INLINED_OPERATIONS and self._reference_counts[node] > 1:
                args = [self._store_inlined_argument(node.args[0], args[0])]
            return NUMERIC_TRANSLATIONS[node.op](self.query, node.params, *args)
        if node.op not in CELL_TRANSLATIONS:
            raise ExportError(f"the operation `{node.op}` has no translation as a number")
        return CELL_TRANSLATIONS[node.op](self, node)

    def _store_inlined_argument(self, node: Node, value: Sql) -> Sql:
        """An inlined node passes its references on to its argument."""
        if self._reference_counts[node] > 1:
            return value
        self._reference_counts[node] = 2
        self._results[node] = (
            self.query.store_expression(value) if self._should_store(node) else value
        )
        return self._results[node]

    def _check_divisor(self, divisor: Node) -> None:
        if not self._check_constant(divisor) or self._constants.evaluate_numbers(divisor)[0] % 1:
            raise ExportError("mod() is exact in SQL only for a constant integer divisor")

    def _translate_column(self, node: Node) -> Sql:
        if node.value in self._constants.date_columns:
            return self.cells.read_date(node.value)
        return self.cells.read_number(node.value, node.value not in self._non_boolean_columns)

    def _translate_label(self, node: Node, levels: Collection[str]) -> Sql:
        """The result of `Evaluator.evaluate_labels`, in lower case."""
        normalizer = self._create_normalizer(node, levels)
        if node.op == "cat":
            label = self._translate_label(node.args[0], levels)
            return LEVEL_TRANSFORMS[node.value](normalizer, label) if node.value else label
        if node.op in TEXT_FUNCTIONS:
            label = self._translate_label(node.args[0], levels)
            return extract_token(self.query, node.op, int(str(node.args[1])), label)
        if self._check_constant(node):
            labels = self._constants.evaluate_labels(node)
            return self.query.build_literal(labels.names[labels.codes[0]].casefold())
        if node.op == "column":
            label = self.cells.read_label(node.value)
            if any(map(_ISO_DATE.fullmatch, levels)):
                iso_date = self.cells.read_iso_date(node.value)
                label = self.query.build_portable("COALESCE($x, $y)", x=iso_date, y=label)
            return normalizer.normalize_case(label)
        number = self.translate_number(node)
        if node.op == "quarter":
            return self.query.build_portable(
                "COALESCE(CAST(CAST(FLOOR($x) AS INTEGER) AS TEXT) || '-q' "
                "|| CAST(CAST(4 * ($x - FLOOR($x)) + 1 AS INTEGER) AS TEXT), '')",
                x=number,
            )
        return self.cells.format_number(normalizer.column_name, number)

    def _create_normalizer(self, node: Node, levels: Collection[str]) -> LevelNormalizer:
        return LevelNormalizer(self.cells, ", ".join(node.list_columns()), levels)

    def _translate_spelling(self, node: Node, levels: Collection[str]) -> Sql:
        """The result of `normalize_spelling`, wherever that can equal the one of a level."""
        label = self._translate_label(node, levels)
        return self.query.store_expression(
            self._create_normalizer(node, levels).normalize_spelling(label)
        )

    def _translate_key(self, node: Node, levels: Collection[str]) -> Sql:
        """Likewise for `normalize_level`."""
        spelling = self._translate_spelling(node, levels)
        return self.query.store_expression(remove_leading_zeros(self.query, spelling))

    def _translate_level_index(self, node: Node) -> Sql:
        query = self.query
        lookup = build_level_lookup(node.levels, node.params)
        spelling = self._translate_spelling(node.args[0], node.levels)
        index = query.build_case(lookup.items(), subject=spelling)
        integers = [(key, value) for key, value in lookup.items() if key.isdecimal()]
        if integers:
            unpadded = query.build_case(integers, subject=remove_leading_zeros(query, spelling))
            index = query.build_portable("COALESCE($x, $y)", x=index, y=unpadded)
        index = query.store_expression(index)
        if any(map(_NUMBER_OR_DATE.fullmatch, node.levels)):
            # `predict` would match `1,200` to the level 1200, and `3/4/21` to a date.
            is_formatted = query.build_portable(
                "$index IS NULL AND $has_digit AND $has_symbol AND NOT $has_letter",
                index=index,
                has_digit=query.match_glob(spelling, "*[0-9]*"),
                has_symbol=query.match_glob(spelling, "*[$€£%,/ ]*"),
                has_letter=query.match_glob(spelling, "*[a-z]*"),
            )
            self.cells.reject_rows(", ".join(node.list_columns()), is_formatted)
        return index

    def _translate_blank_mask(self, node: Node) -> Sql:
        label = self._translate_label(node.args[0], ())
        return build_mask(self.query, self.query.build_portable("$x = ''", x=label))

    def _translate_missing_mask(self, node: Node) -> Sql:
        if not self._is_numeric_column(node.args[0]):
            return self._translate_blank_mask(node)
        self._reject_words(node)
        return self.translate_number(Node("is_null", node.args))

    def _reject_words(self, node: Node) -> None:
        """`predict` takes a word for text, and not for a missing number, if there are many."""
        for column in (arg for arg in node.args if arg.op == "column"):
            name = column.value
            has_known_type = name in (*self._non_boolean_columns, *self._constants.date_columns)
            if not (has_known_type or self._check_constant(column)):
                number, label = self.translate_number(column), self.cells.read_label(name)
                is_word = self.query.build_portable(
                    "$x IS NULL AND $label <> ''", x=number, label=label
                )
                self.cells.reject_rows(name, is_word)

    def _is_numeric_column(self, node: Node) -> bool:
        return node.value not in self._category_columns

    def _is_text_comparison(self, node: Node) -> bool:
        columns = [arg for arg in node.args if arg.op == "column"]
        if any(column.value in self._constants.date_columns for column in columns):
            return False
        has_text = any(arg.op in ("text", *TEXT_FUNCTIONS) for arg in node.args)
        return has_text or not all(map(self._is_numeric_column, columns))

    def _translate_text_comparison(self, node: Node) -> Sql:
        subject, literal = sorted(node.args, key=self._check_constant)
        if not self._check_constant(literal):
            raise ExportError("a column of text can be compared only with a constant")
        level = literal.value
        if literal.op != "text":
            labels = self._constants.evaluate_labels(literal)
            level = labels.names[labels.codes[0]]
        keys = [normalize_level(level)]
        if subject.op == "column" and self._is_numeric_column(subject):
            digit = BOOLEAN_WORDS.get(keys[0], keys[0])
            keys = [digit, *(word for word, value in BOOLEAN_WORDS.items() if value == digit)]
        key = self._translate_key(subject, [level])
        if literal.op != "text" and subject.op == "column":
            # `predict` gives 0 for a blank cell among words, but imputes one among numbers.
            self.cells.reject_rows(subject.value, self.query.build_portable("$x = ''", x=key))
        is_equal = float(node.op == "==")
        return self.query.build_case(
            [(self.query.build_membership(key, keys), is_equal)], 1 - is_equal
        )

    def _translate_membership(self, node: Node) -> Sql:
        tests = [self.translate_number(Node("==", (node.args[0], item))) for item in node.args[1:]]
        return self.query.build_portable("SIGN($x)", x=self.query.join_operands(" + ", tests))

    def _translate_order(self, node: Node) -> Sql:
        levels = [arg.value for arg in node.args[1:]]
        ranks = {normalize_level(level): rank for rank, level in enumerate(levels, 1)}
        return self.query.build_case(
            ranks.items(), subject=self._translate_key(node.args[0], levels)
        )

    def _translate_figure(self, node: Node) -> Sql:
        key = self._translate_key(node.args[0], ())
        # `predict` reads `1,200`, `1 1/2` and `3/4/21` as one number or date.
        is_formatted = self.query.match_glob(key, "*[0-9][, ][0-9]*", "*[0-9]/*/[0-9]*", "*[¼-¾]*")
        self.cells.reject_rows(node.args[0].value, is_formatted)
        return extract_number(self.query, int(str(node.args[1])), key)

    def _translate_or_zero(self, node: Node) -> Sql:
        query = self.query
        key = self._translate_key(node.args[0], ())
        tests = [query.build_membership(key, ZERO_WORDS)]
        for condition in map(self.translate_number, node.args[1:]):
            tests.append(
                query.build_portable("$key <> '' OR COALESCE($x, 1) <> 0", key=key, x=condition)
            )
        is_zero = query.join_operands(" AND ", tests)
        return query.build_case([(is_zero, 0.0)], self.translate_number(node.args[0]))

    def _translate_conversion(self, node: Node) -> Sql:
        query = self.query
        number, units, target = node.args
        target_unit = normalize_unit(target.value)
        factors = {"": 1.0}
        for name in (*list_unit_names(), target_unit):
            factor = get_conversion_factor(normalize_unit(name), target_unit)
            factors |= {name: factor, f"{name}s": factor}
        unit = query.replace_all(self._translate_label(units, ()), dict.fromkeys(". -_", ""))
        self.cells.reject_rows(units.value, query.match_glob(unit, "*[^a-z0-9/]*", "x*"))
        factor_column = query.build_case(factors.items(), subject=unit)
        return query.build_portable("$x * $y", x=self.translate_number(number), y=factor_column)


# The operations that read cells or text.
CELL_TRANSLATIONS: dict[str, Callable[[Translator, Node], Sql]] = {
    "column": Translator._translate_column,
    "level_index": Translator._translate_level_index,
    "is_blank": Translator._translate_blank_mask,
    "missing": Translator._translate_missing_mask,
    "in": Translator._translate_membership,
    "order": Translator._translate_order,
    "figure": Translator._translate_figure,
    "or_zero": Translator._translate_or_zero,
    "convert": Translator._translate_conversion,
}
