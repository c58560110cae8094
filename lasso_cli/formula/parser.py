"""The parser of terms and conditions. Text becomes a tree, and is never run as Python."""

import re
from functools import lru_cache
from typing import NamedTuple, NoReturn

from lasso_cli.errors import OptionError, format_suggestion
from lasso_cli.formula.nodes import (
    ARGUMENT_COUNTS,
    FUNCTIONS,
    KEYWORDS,
    MAX_DEPTH,
    MULTI_COLUMN_FUNCTIONS,
    PRECEDENCE,
    TEXT_FUNCTIONS,
    Node,
    make_column,
)
from lasso_cli.text import quote_text

MAX_TERM_LENGTH = 100_000  # characters

_WORD = r"""[^\s`"'()\[\],+\-*/^<>=!;&|]"""
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<date>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?!{_WORD}))
    |(?P<number>(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+(?!{_WORD}))
    |(?P<word>{_WORD}+)|(?P<column>`(?:[^`]|``)+`)|(?P<text>"[^"]*"|'[^']*')
    |(?P<sign>\*\*|[<>=!]=|\S))""",
    re.VERBOSE,
)
_CLOSING_BRACKETS = {"(": ")", "[": "]"}


class _Token(NamedTuple):
    kind: str | None
    text: str
    end: int


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Node:
    return _Parser(text.strip()).parse_term()


class _Parser:
    """Precedence climbing over the tokens of one term."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_TERM_LENGTH:
            raise OptionError(f"a term is at most {MAX_TERM_LENGTH:,} characters long.")
        self.text = text
        self.tokens = [
            _Token(match.lastgroup, match[match.lastindex or 0], match.end())
            for match in _TOKEN.finditer(text)
        ]
        self.tokens.append(_Token("end", "", len(text)))
        self.index = 0

    def raise_error(self, message: str) -> NoReturn:
        raise OptionError(f"in {quote_text(self.text)}, {message}")

    def raise_unexpected(self, expected: str) -> NoReturn:
        _, text, end = self.tokens[self.index]
        found = f"{quote_text(text)} at character {end - len(text) + 1}" if text else "the end"
        self.raise_error(f"expected {expected} but found {found}.")

    def get_lookahead(self) -> str:
        """The next operator or keyword, or else the next token's kind in angle brackets."""
        kind, text, _ = self.tokens[self.index]
        if kind == "sign" or text.lower() in KEYWORDS:
            return "^" if text == "**" else text.lower()
        return f"<{kind}>"

    def accept_token(self, expected: str) -> bool:
        if self.get_lookahead() != expected:
            return False
        self.index += 1
        return True

    def require_token(self, expected: str) -> None:
        if not self.accept_token(expected):
            self.raise_unexpected(f"`{expected}`")

    def parse_term(self) -> Node:
        node = self.parse_binary(0, 0)
        if self.get_lookahead() != "<end>":
            self.raise_unexpected("`==`" if self.get_lookahead() == "=" else "an operator")
        self.check_nesting(node)
        return node

    def parse_binary(self, min_precedence: int, depth: int) -> Node:
        left = self.parse_operand(_check_depth(depth + 1))
        follows_comparison = False
        while True:
            op = "in" if self.get_lookahead() == "not" else self.get_lookahead()
            if PRECEDENCE.get(op, 0) <= min_precedence:
                return left
            is_comparison = PRECEDENCE[op] == PRECEDENCE["in"]
            if follows_comparison and is_comparison:
                self.raise_unexpected("`and` between two comparisons")
            follows_comparison, depth = is_comparison, _check_depth(depth + 1)
            is_negated = self.accept_token("not")
            self.require_token(op)
            if op == "in":
                left = Node(op, (left, *self.parse_arguments(depth)))
            else:
                right_precedence = PRECEDENCE[op] - 1 if op == "^" else PRECEDENCE[op]
                left = Node(op, (left, self.parse_binary(right_precedence, depth)))
            if is_negated:
                left = Node("not", (left,))

    def parse_operand(self, depth: int) -> Node:
        for sign, op in ("-", "negate"), ("not", "not"):
            if self.accept_token(sign):
                return Node(op, (self.parse_binary(PRECEDENCE[op], depth),))
        if self.accept_token("("):
            node = self.parse_binary(0, depth)
            self.require_token(")")
            return node
        kind, token = self.get_lookahead(), self.tokens[self.index]
        if kind not in ("<number>", "<word>", "<column>", "<text>", "<date>"):
            self.raise_unexpected("a column or a number")
        self.index += 1
        if kind == "<column>":
            return make_column(token.text[1:-1].replace("``", "`"))
        if kind == "<text>":
            return Node("text", value=token.text[1:-1])
        if kind == "<date>":  # 2014-06-01 is never meant as a subtraction
            return Node("text", value=token.text)
        precedes_bracket = kind == "<word>" and self.get_lookahead() == "("
        if precedes_bracket and (token.text.lower() in FUNCTIONS or self.text[token.end] == "("):
            return self.parse_call(token.text, depth)
        if kind == "<number>" and self.get_lookahead() != "<word>":
            return Node("number", value=token.text)
        return self.parse_unquoted_name(token)

    def parse_unquoted_name(self, first: _Token) -> Node:
        """A column name may contain spaces and brackets, as `Area (m2)` does."""
        closing = ""
        while closing or self.get_lookahead() in ("<word>", "<number>", *_CLOSING_BRACKETS):
            lookahead = self.get_lookahead()
            if lookahead == "<end>":
                self.raise_unexpected(f"`{closing}`")
            if lookahead == closing:
                closing = ""
            elif not closing:
                closing = _CLOSING_BRACKETS.get(lookahead, "")
            self.index += 1
        return make_column(self.text[first.end - len(first.text) : self.tokens[self.index - 1].end])

    def parse_call(self, name: str, depth: int) -> Node:
        function = name.lower()
        if function not in FUNCTIONS:
            hint = format_suggestion(name, FUNCTIONS)
            hint = hint or f" There are {', '.join(sorted(FUNCTIONS))}."
            self.raise_error(f"`{name}` is not a function.{hint} Put a column's name in backticks.")
        args = self.parse_arguments(depth)
        usage = _find_usage_error(function, args)
        if usage:
            self.raise_error(f"{function}() takes {usage}.")
        return Node(function, args)

    def parse_arguments(self, depth: int) -> tuple[Node, ...]:
        closing = _CLOSING_BRACKETS.get(self.get_lookahead()) or self.raise_unexpected("`(`")
        self.index += 1
        arguments = [self.parse_binary(0, depth)]
        while self.accept_token(","):
            arguments.append(self.parse_binary(0, depth))
        self.require_token(closing)
        return tuple(arguments)

    def check_nesting(self, node: Node) -> None:
        """A function that makes several columns can only be multiplied or paired."""
        for factor in node.list_operands("*"):
            for arg in factor.args:
                is_paired = factor.op == "pairs" and arg.op in ("cat", "spline")
                for part in (arg.args[0] if is_paired else arg).iter_nodes():
                    if part.op in ("cat", *MULTI_COLUMN_FUNCTIONS):
                        self.raise_error(
                            f"{part.op}() makes several columns, "
                            "so it can only stand alone or in a product."
                        )


def _check_depth(depth: int) -> int:
    if depth > MAX_DEPTH:
        raise OptionError(f"a term holds at most {MAX_DEPTH} nested operations.")
    return depth


def _find_usage_error(function: str, args: tuple[Node, ...]) -> str:
    """What the function takes, if `args` are not that. Otherwise ""."""
    ops = [arg.op for arg in args]
    has_condition = function == "or_zero" and len(args) == 2
    if len(args) != ARGUMENT_COUNTS.get(function, max(len(args), 2)) and not has_condition:
        return f"{ARGUMENT_COUNTS.get(function, '2 or more')} argument(s)"
    if function in (*TEXT_FUNCTIONS, "figure"):
        is_valid = ops[0] == "column" and re.fullmatch("-?[1-9][0-9]?", str(args[1]))
        return "" if is_valid else "a column and a position: 1 is the first, and -1 the last"
    if function in ("or_zero", "missing") and ops[0] != "column":
        return "a column"
    if function == "order" and not (ops[0] == "column" and set(ops[1:]) <= {"text", "number"}):
        return 'a column, and then its levels in quotes, as in order(rating, "C", "B", "A")'
    if function == "convert" and ops != ["column", "column", "text"]:
        return 'a column, that of its units, and the unit to convert into, such as "sqft"'
    return ""
