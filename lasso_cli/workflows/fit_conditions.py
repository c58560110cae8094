"""Apply parts of a fit's --where to another table."""

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce

from lasso_cli.errors import DataError
from lasso_cli.formula.nodes import Node
from lasso_cli.io import Table
from lasso_cli.preprocessing.binding import bind_condition


def bind_applicable_conditions(conditions: Iterable[Node], table: Table) -> list[Node]:
    """Those of `conditions` whose columns the table has, and that test no date."""
    bound_conditions = []
    for condition in conditions:
        with suppress(DataError):
            bound = bind_condition(condition, table)
            assert bound
            if not {"date", "empty"} & set(map(table.get_kind, bound.list_columns())):
                bound_conditions.append(bound)
    return bound_conditions


def join_conditions(conditions: Iterable[Node | None]) -> Node | None:
    nodes = [node for node in conditions if node]
    return reduce(lambda left, right: Node("and", (left, right)), nodes) if nodes else None
