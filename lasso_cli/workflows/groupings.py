"""`evaluate --by`: bind each term to a table, and gather its values across chunks."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.errors import DataError, LimitError, OptionError
from lasso_cli.evaluation.groups import build_quantile_bands
from lasso_cli.formula.calendar import to_dates
from lasso_cli.formula.labels import Labels, get_sort_key, merge_spellings, normalize_spelling
from lasso_cli.formula.nodes import TEXT_FUNCTIONS, Node, is_multi_column, make_column
from lasso_cli.formula.parser import parse_expression
from lasso_cli.io import Table
from lasso_cli.options.values import parse_name
from lasso_cli.preprocessing.binding import bind_expression, check_types

MAX_GROUP_COUNT = 10_000
DEFAULT_BAND_COUNT = 5
MAX_BAND_COUNT = 100
QUANTILE_PATTERN = re.compile(r"(?is)quantile\s*\((.+?)(?:,\s*([-+.\d]{1,20})\s*)?\)")


class Grouping(NamedTuple):
    name: str
    node: Node  # a category, or the number that is split into bands
    band_count: int = 0  # 0 for a category
    is_date: bool = False


def bind_grouping(text: str, table: Table) -> Grouping:
    """`text` is a column, a term such as year(date), or quantile(TERM, BAND_COUNT)."""
    match = QUANTILE_PATTERN.fullmatch(text)
    if not match or table.lookup_column(text):
        category = Node("cat", (_bind_term(text, table),))
        check_types(category, table)
        return Grouping(category.uncategorized.label, category)

    band_text = match[2] or str(DEFAULT_BAND_COUNT)
    if not band_text.isdecimal() or not 2 <= int(band_text) <= MAX_BAND_COUNT:
        raise OptionError(f"--by: quantile() takes 2 to {MAX_BAND_COUNT} bands, not {band_text}.")
    node = _bind_term(match[1].strip(), table)
    check_types(node, table)
    kind = table.get_kind(node.value) if node.op == "column" else node.op
    if kind in ("text", "cat", *TEXT_FUNCTIONS):
        raise DataError(f"--by: quantile() needs numbers or dates, and `{node.label}` is text.")
    return Grouping(f"quantile({node.label}, {band_text})", node, int(band_text), kind == "date")


def _bind_term(text: str, table: Table) -> Node:
    name = parse_name(text)
    node = make_column(name) if table.lookup_column(name) else parse_expression(text)
    if is_multi_column(node) or not node.list_columns():
        raise OptionError("--by takes a column, or a term with one value a row, like year(date).")
    return bind_expression(node, table)


class GroupCollector:
    """Concatenates one grouping's values, and merges the spellings of each level."""

    def __init__(self, grouping: Grouping) -> None:
        self.grouping = grouping
        self.parts: list[Floats | Indices] = []  # numbers, or the codes of `codes_by_key`
        self.codes_by_key: dict[str, int] = {}
        self.spelling_counts = Counter[str]()

    def add_values(self, values: Floats | Labels) -> None:
        if not isinstance(values, Labels):
            self.parts.append(values)
            return
        self.parts.append(values.map_names(self._assign_code, np.int16))
        counts = np.bincount(values.codes, minlength=len(values.names))
        for name, count in zip(values.names, counts.tolist(), strict=True):
            self.spelling_counts[name] += count

    def _assign_code(self, name: str) -> int:
        code = self.codes_by_key.setdefault(normalize_spelling(name), len(self.codes_by_key))
        if code >= MAX_GROUP_COUNT:
            raise LimitError(
                f"--by takes a column with at most {MAX_GROUP_COUNT:,} values. Choose a coarser "
                f'one, or bands of a number: --by "quantile({self.grouping.name}, 5)".'
            )
        return code

    def build_labels(self) -> Labels:
        """Return each sale's group. The names are in display order."""
        values = np.concatenate(self.parts)
        if self.grouping.band_count:
            format_bound = _format_date if self.grouping.is_date else _format_number
            return build_quantile_bands(values, self.grouping.band_count, format_bound)
        names = sorted(merge_spellings(self.spelling_counts), key=get_sort_key)
        sorted_codes = np.empty(len(names), np.int16)
        for position, name in enumerate(names):
            sorted_codes[self.codes_by_key[normalize_spelling(name)]] = position
        return Labels(sorted_codes[values], names)


def _format_date(years: float) -> str:
    return str(to_dates(np.array([years]))[0])


def _format_number(value: float) -> str:
    return f"{value:z.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:z.6g}"
