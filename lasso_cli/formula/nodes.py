"""Expression trees. One type holds the terms that users type and the expressions of a model."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

MAX_DEPTH = 100  # nested operations in one term

MATH_FUNCTIONS = ("sqrt", "log", "log1p", "log10", "exp", "abs")
DATE_FUNCTIONS = ("year", "month", "quarter")
TEXT_FUNCTIONS = ("word", "part")
CELL_FUNCTIONS = ("or_zero", "blank_if", "convert")  # they only define how one column is read
MULTI_COLUMN_FUNCTIONS = ("spline", "pairs", "location")
ARGUMENT_COUNTS = {
    **dict.fromkeys((*MATH_FUNCTIONS, *DATE_FUNCTIONS, "cat", "spline", "or_zero", "missing"), 1),
    **dict.fromkeys(("location", "mod", "blank_if", "figure", *TEXT_FUNCTIONS), 2),
    "convert": 3,
}
FUNCTIONS = (*ARGUMENT_COUNTS, "pairs", "order")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
KEYWORDS = ("and", "or", "not", "in")
PRECEDENCE = {
    "or": 1,
    "and": 2,
    "not": 3,
    **dict.fromkeys(("in", *COMPARISONS), 4),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "/"), 6),
    "negate": 7,
    "^": 8,
}


class Node(Struct, frozen=True, cache_hash=True):
    """A leaf ("column", "number" or "text", with its `value`), an operator or a function.

    `params` and `levels` hold the learned constants of the operations in `formula.operations`.
    Equal subtrees are evaluated once, so a model's expressions form a directed acyclic graph.
    """

    op: str
    args: tuple[Node, ...] = ()
    value: str = ""
    params: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()

    def __str__(self) -> str:
        return format_node(self, quote=True)

    def __repr__(self) -> str:
        return f"<Node {self.op} {self.value}>"

    @property
    def label(self) -> str:
        """The expression as text for a person: column names are not quoted."""
        return format_node(self, quote=False)

    @property
    def uncategorized(self) -> Node:
        """The expression without an enclosing `cat()`."""
        return self.args[0] if self.op == "cat" else self

    @property
    def column_name(self) -> str:
        """The column's name if this reads one column and computes nothing from it, else ""."""
        if self.op == "cat" or self.op in CELL_FUNCTIONS:
            return self.args[0].column_name
        return self.value if self.op == "column" else ""

    def with_args(self, *args: Node) -> Node:
        return replace(self, args=args)

    def iter_nodes(self) -> Iterator[Node]:
        """Each distinct node once, in pre-order."""
        visited, stack = set[Node](), [self]
        while stack:
            node = stack.pop()
            if node not in visited:
                visited.add(node)
                yield node
                stack.extend(reversed(node.args))

    def list_columns(self) -> list[str]:
        return [node.value for node in self.iter_nodes() if node.op == "column"]

    def list_operands(self, op: str) -> list[Node]:
        """The operands of a chain of the operator `op`, or this node alone."""
        if self.op != op:
            return [self]
        return [operand for arg in self.args for operand in arg.list_operands(op)]


class Term(NamedTuple):
    node: Node
    name: str = ""  # from `name = ...`
    text: str = ""  # as typed, because a header such as `Year Remod/Add` parses as arithmetic

    def __str__(self) -> str:
        return f"{make_column(self.name)} = {self.node}" if self.name else str(self.node)


def make_column(name: str) -> Node:
    return Node("column", value=name)


def make_number(value: float) -> Node:
    return Node("number", value=repr(float(value)).removesuffix(".0"))


def make_node(op: str, *args: Node, params: tuple[float, ...] = ()) -> Node:
    return Node(op, args, params=tuple(map(float, params)))


def is_multi_column(node: Node) -> bool:
    """Whether any part of the expression makes several columns of the design matrix."""
    return any(part.op in ("cat", *MULTI_COLUMN_FUNCTIONS) for part in node.iter_nodes())


def format_node(node: Node, *, quote: bool, outer_precedence: int = 0) -> str:
    """The canonical text. With `quote`, a term parses back to the same tree."""
    if node.op == "column":
        is_identifier = node.value.isidentifier() and node.value.lower() not in KEYWORDS
        return node.value if is_identifier or not quote else f"`{node.value.replace('`', '``')}`"
    if node.op == "number":
        return node.value
    if node.op == "text":
        return f"'{node.value}'" if '"' in node.value else f'"{node.value}"'
    if node.op not in PRECEDENCE:
        return f"{node.op}({', '.join(format_node(arg, quote=quote) for arg in node.args)})"
    text = _format_operator(node, quote)
    return f"({text})" if PRECEDENCE[node.op] < outer_precedence else text


def _format_operator(node: Node, quote: bool) -> str:
    operand, *others = node.args
    if node.op == "not" and operand.op == "in" and operand.args[0].op == "column":
        subject = format_node(operand.args[0], quote=quote)
        return f"{subject} not{format_node(operand, quote=quote).removeprefix(subject)}"
    precedence = PRECEDENCE[node.op]
    is_left_associative = precedence not in (PRECEDENCE["^"], PRECEDENCE["in"])
    left_precedence = precedence if is_left_associative else precedence + 1
    left = format_node(operand, quote=quote, outer_precedence=left_precedence)
    right = [format_node(arg, quote=quote, outer_precedence=precedence + 1) for arg in others]
    if node.op == "in":
        return f"{left} in ({', '.join(right)})"
    if not right:
        return f"not {left}" if node.op == "not" else f"-{left}"
    separator = node.op if node.op in "*/^" else f" {node.op} "
    return separator.join([left, *right])
