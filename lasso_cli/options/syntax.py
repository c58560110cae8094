"""Parsers of the options that hold terms, conditions and lists."""

import math
import re

from lasso_cli.errors import OptionError
from lasso_cli.formula.nodes import Node, Term, is_multi_column
from lasso_cli.formula.parser import parse_expression
from lasso_cli.options import values
from lasso_cli.text import quote_text

ASSIGNABLE_ROLES = (
    "numeric",
    "category",
    "sale_date",
    "sale_year",
    "sale_month",
    "year_built",
    "latitude",
    "longitude",
    "id",
    "ignore",
)
MAX_PENALTY_FACTOR = 1e12
_LIST_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|[][(),]""")
_NAMED_TERM = re.compile(r"(`[^`]+`|[^`\"'()<>=!]+)=(?!=)(.*)", re.DOTALL)


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, start, depth = [], 0, 0
    for token in _LIST_TOKEN.finditer(text):
        if token[0] in ("(", "["):
            depth += 1
        elif token[0] in (")", "]"):
            depth -= 1
        elif token[0] == "," and depth <= 0:
            items.append(text[start : token.start()])
            start = token.end()
    items = [item.strip() for item in [*items, text[start:]] if item.strip()]
    if not items:
        raise OptionError("the list is empty.")
    return items


def parse_condition(text: str) -> Node:
    node = parse_expression(text)
    if is_multi_column(node) or not node.list_columns():
        raise OptionError(f"{quote_text(text)} is not a condition. Write it like price > 10000.")
    return node


def parse_term(text: str) -> Term:
    named = _NAMED_TERM.fullmatch(text)
    node = parse_expression(named[2] if named else text)
    if not node.list_columns() and (named or node.op != "number"):  # a header may be a number
        raise OptionError(f"{quote_text(text)} uses no column. Put a column's name in backticks.")
    return Term(node, values.parse_name(named[1]) if named else "", text)


def parse_terms(text: str) -> tuple[Term, ...]:
    return () if text.strip().lower() == "none" else tuple(map(parse_term, split_list(text)))


def parse_items(text: str) -> tuple[str, ...]:
    """Parse a list whose items can be interpreted only against a table's header."""
    return tuple(split_list(text))


def parse_names(text: str) -> tuple[str, ...]:
    return tuple(map(values.parse_name, split_list(text)))


def parse_penalty_factors(text: str) -> tuple[tuple[str, float], ...]:
    parse_factor = values.build_number_parser(0, MAX_PENALTY_FACTOR)
    factors = []
    for name, value in _split_assignments(text, "TERM=V, as in grade=0"):
        is_infinite = value.strip().lower().lstrip(".") in ("inf", "infinity")
        factors.append((name, math.inf if is_infinite else parse_factor(value)))
    return tuple(factors)


def parse_roles(text: str) -> tuple[tuple[str, str], ...]:
    parse_role = values.build_choice_parser(*ASSIGNABLE_ROLES)
    assignments = _split_assignments(text, "COL=ROLE, as in zone=category")
    return tuple((values.parse_name(name), parse_role(role)) for name, role in assignments)


def _split_assignments(text: str, usage: str) -> list[tuple[str, str]]:
    """A name may itself contain `=`, as `zipcode=98004` does."""
    assignments = []
    for item in split_list(text):
        name, _, value = item.rpartition("=")
        if not name.strip():
            raise OptionError(f"{quote_text(item)} must look like {usage}.")
        assignments.append((name.strip(), value))
    return assignments
