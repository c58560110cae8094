"""Expressions as a list in which each node refers to earlier ones, and is stored once."""

from collections.abc import Sequence

from lasso_cli.formula.evaluator import ARITHMETIC
from lasso_cli.formula.labels import LEVEL_TRANSFORMS
from lasso_cli.formula.nodes import MAX_DEPTH, Node
from lasso_cli.formula.operations import OPERATIONS
from lasso_cli.formula.parser import parse_expression
from lasso_cli.persistence.documents import require_valid
from lasso_cli.persistence.schema import NodeRecord

MAX_NODE_DEPTH = 2 * MAX_DEPTH
MAX_TERM_NODE_COUNT = 100_000
MODEL_ARG_COUNTS = {"coalesce": 2, "level_index": 1, "is_blank": 1, "cat": 1}
UNARY_ARITHMETIC = ("negate", "not", "sqrt", "log", "log1p", "log10", "exp", "abs")


class NodeTable:
    def __init__(self) -> None:
        self.records: list[NodeRecord] = []
        self._indices: dict[Node, int] = {}

    def add_node(self, node: Node) -> int:
        if node not in self._indices:
            args = tuple(map(self.add_node, node.args))
            self._indices[node] = len(self.records)
            self.records.append(NodeRecord(node.op, args, node.value, node.params, node.levels))
        return self._indices[node]

    def add_optional(self, node: Node | None) -> int | None:
        return None if node is None else self.add_node(node)


def decode_nodes(records: Sequence[NodeRecord]) -> list[Node]:
    nodes: list[Node] = []
    depths: list[int] = []
    sizes: list[int] = []  # as trees, which is what printing one walks
    for record in records:
        require_valid(all(index < len(nodes) for index in record.args), "design.nodes")
        args = tuple(nodes[index] for index in record.args)
        nodes.append(Node(record.op, args, record.value, record.params, record.levels))
        depths.append(1 + max((depths[index] for index in record.args), default=0))
        sizes.append(1 + sum(sizes[index] for index in record.args))
        require_valid(
            depths[-1] <= MAX_NODE_DEPTH and _is_valid(nodes[-1], sizes[-1]), "design.nodes"
        )
    return nodes


def _is_valid(node: Node, size: int) -> bool:
    count = len(node.args)
    if node.op in OPERATIONS:
        return OPERATIONS[node.op].is_valid(count, node.params)
    if node.op in MODEL_ARG_COUNTS:
        has_levels = node.op != "level_index" or len(node.levels) == len(node.params)
        has_transform = node.value in ("", *LEVEL_TRANSFORMS)
        return count == MODEL_ARG_COUNTS[node.op] and has_levels and has_transform
    if node.op in ARITHMETIC:
        return count == (1 if node.op in UNARY_ARITHMETIC else 2)
    if node.op == "blank_if":
        return count == 2
    if node.op in ("column", "text"):
        return count == 0
    if node.op == "number":
        return count == 0 and _is_number(node.value)
    # The other functions of the term language: the parser knows what each takes.
    is_printable = count > 0 and size <= MAX_TERM_NODE_COUNT
    return is_printable and parse_expression(str(node)) == node


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
