"""Bind terms and conditions to a table: find their columns, and check the columns' types."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import reduce

from lasso_cli.dates import parse_date
from lasso_cli.errors import DataError, LimitError, OptionError
from lasso_cli.formula.labels import BOOLEAN_WORDS
from lasso_cli.formula.nodes import (
    COMPARISONS,
    DATE_FUNCTIONS,
    MAX_DEPTH,
    MULTI_COLUMN_FUNCTIONS,
    TEXT_FUNCTIONS,
    Node,
    Term,
    is_multi_column,
    make_column,
)
from lasso_cli.io import Table
from lasso_cli.preprocessing.specs import ColumnSpecs

ORDER_COMPARISONS = ("<", "<=", ">", ">=")


def bind_terms(terms: Iterable[Term], table: Table) -> list[Term]:
    """The terms in the table's spelling of column names, with named terms substituted."""
    bound_terms, definitions = [], dict[str, Node]()
    headers = {name.casefold(): name for name in table.column_names}
    for term in terms:
        if term.text.casefold() in headers:  # such as `Year Remod/Add`
            term = Term(make_column(headers[term.text.casefold()]))
        node = bind_expression(term.node, table, definitions)
        if _count_nodes(node) > _count_nodes(term.node) + MAX_DEPTH // 2:
            raise LimitError(
                f"`{term.text[:60]}` is too long once its named terms are substituted."
            )
        if term.name and not is_multi_column(node):
            definitions[term.name.casefold()] = node
        bound_terms.append(Term(node, term.name, term.text))
    return bound_terms


def _count_nodes(node: Node) -> int:
    return 1 + sum(map(_count_nodes, node.args))


def apply_column_specs(term: Term, table: Table, specs: ColumnSpecs) -> Term:
    """Read a bound term's plain columns as their specs say, and wrap each category in `cat()`."""
    if term.node.op == "column" and not (term.name and specs[term.node.value].type != "category"):
        node = specs[term.node.value].build_source(term.node.value)
        return Term(node, term.name or term.node.value, term.text)
    node = _mark_categories(term.node, specs)
    if node.op in ("spline", "location"):
        check_types(node, table)
    if node.op == "location":
        axes = (specs[a.value].build_source(a.value) if a.op == "column" else a for a in node.args)
        node = node.with_args(*(axis.uncategorized for axis in axes))
    for source in list_sources(node):
        if not source.list_columns():
            raise OptionError(f"In `{term.text}`, `{source}` uses no column of {table.name}.")
        check_types(source, table)
    return Term(node, term.name, term.text)


def _mark_categories(node: Node, specs: ColumnSpecs) -> Node:
    column = node.uncategorized
    if column.op == "column" and specs[column.value].type == "category":
        return specs[column.value].build_source(column.value)
    if node.op in ("month", "quarter", *TEXT_FUNCTIONS):
        return Node("cat", (node,))
    if node.op == "pairs":
        return node.with_args(*(_mark_categories(arg, specs) for arg in node.args))
    if node.op != "*":
        return node
    factors = [_mark_categories(factor, specs) for factor in node.list_operands("*")]
    multi_column = [factor for factor in factors if is_multi_column(factor)]
    numeric = [factor for factor in factors if factor not in multi_column]
    if not multi_column:
        return node
    if numeric:  # one input, so that `cat(a)*b*c` has one imputer and one range
        multi_column.append(reduce(lambda left, right: Node("*", (left, right)), numeric))
    return Node("*", tuple(multi_column))


def list_sources(node: Node) -> list[Node]:
    """The expressions that a term reads from the table. Each becomes one input of the design."""
    if node.op in MULTI_COLUMN_FUNCTIONS or (node.op == "*" and is_multi_column(node)):
        return [source for arg in node.args for source in list_sources(arg)]
    return [node]


def bind_condition(condition: Node | None, table: Table, flag: str = "--where") -> Node | None:
    if condition is None:
        return None
    try:
        bound = bind_expression(condition, table)
    except DataError as error:
        hint = 'Text goes in quotes, as in kind == "flat".'
        if "%" in str(condition):
            hint = "For a remainder, write mod(a, b)."
        raise DataError(f"{flag}: {error} {hint}") from None
    check_types(Node("not", (bound,)) if bound.op in ("column", *TEXT_FUNCTIONS) else bound, table)
    return bound


def bind_expression(
    node: Node, table: Table, definitions: Mapping[str, Node] | None = None
) -> Node:
    definitions = definitions or {}
    node = join_column_name(node, table, definitions)
    if node.op != "column":
        args = [bind_expression(arg, table, definitions) for arg in node.args]
        has_date = any(arg.op == "column" and arg.value in table.date_columns for arg in args)
        if has_date and node.op in (*COMPARISONS, "in"):
            args = [_to_date_literal(arg, table) for arg in args]
        return node.with_args(*args)
    key = node.value.casefold()
    if key in definitions and not table.lookup_column(node.value):
        return definitions[key]
    if key in ("true", "false") and not table.lookup_column(node.value):
        return Node("number", value=BOOLEAN_WORDS[key])
    return make_column(table.find_column(node.value))


def _to_date_literal(node: Node, table: Table) -> Node:
    """Beside a column of dates, 2023-07 is not arithmetic, and 1/7/2023 is in the file's order."""
    if node.op in ("-", "/") and not node.list_columns():
        node = Node("text", value=str(node).replace(" ", ""))
    if node.op == "text":
        with suppress(ValueError):  # its evaluation reports the error
            return Node("text", value=parse_date(node.value, table.day_first).isoformat())
    return node


def join_column_name(node: Node, table: Table, defined_names: Collection[str] = ()) -> Node:
    """A name such as `Vac/Imp` parses as arithmetic. It is one column, unless its parts are too."""
    name = table.lookup_column(node.label) if node.op in ("/", "-", "+", "or", "and") else None
    if not name:
        return node
    parts = [part for part in node.list_columns() if part.casefold() not in defined_names]
    return node if all(map(table.lookup_column, parts)) else make_column(name)


def check_types(node: Node, table: Table) -> None:
    """Refuse an expression that would be NaN on every row."""
    kinds: list[str] = [table.get_kind(a.value) if a.op == "column" else a.op for a in node.args]
    reads_text = node.op in (*TEXT_FUNCTIONS, "missing", "figure", "order")
    if reads_text or (node.op == "convert" and kinds[0] != "text"):
        return
    kinds = ["text" if kind in TEXT_FUNCTIONS else kind for kind in kinds]
    if node.op in DATE_FUNCTIONS and kinds != ["date"]:
        raise DataError(f"In `{node}`, `{node.args[0]}` is not a column of dates in {table.name}.")
    if node.op in ORDER_COMPARISONS and kinds == ["number", "text"] and node.args[1].op == "text":
        raise DataError(
            f"In `{node}`, `{node.args[0]}` holds numbers. Compare it with a number, unquoted."
        )
    if "text" in kinds and node.op not in ("cat", "==", "!=", "in") and "date" not in kinds:
        raise DataError(
            f"In `{node}`, `{node.args[kinds.index('text')]}` is text, which can be compared or "
            "be a category. For a number in it, use figure()."
        )
    for arg in node.args:
        check_types(arg, table)
