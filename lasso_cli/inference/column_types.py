"""Whether a column is read as numbers, dates or levels."""

from collections import Counter

from lasso_cli.formula.labels import merge_spellings
from lasso_cli.formula.nodes import Node, make_column
from lasso_cli.inference import keywords, names
from lasso_cli.inference.values import get_known_values, is_fixed_width_code
from lasso_cli.io import Table
from lasso_cli.preprocessing.specs import FIRST_NUMBER, ColumnSpec, Role
from lasso_cli.preprocessing.statistics import ColumnStatistics

# Numbers mixed with words, as floors are with `ground` and `attic`, are levels beyond these.
MIN_WORD_SHARE, MIN_WORD_COUNT, MIN_ROWS_PER_LEVEL = 0.1, 3, 10


def list_inference_sources(name: str, table: Table, role: Role | None) -> list[Node]:
    """The expressions whose statistics decide the column's spec."""
    category = _create_category_spec(name).build_source(name)
    if table.get_kind(name) == "text":
        if names.is_postal_code_name(name):
            return [category, _create_category_spec(name, FIRST_NUMBER).build_source(name)]
        return [category]
    may_be_code = names.is_code_name(name) or table.is_declared_category(name)
    may_be_category = role is None and (may_be_code or _has_many_words(name, table))
    if may_be_category or role == Role.CATEGORY:
        return [make_column(name), category]
    return [make_column(name)]


def get_default_type(name: str, table: Table) -> str:
    return "category" if table.get_kind(name) == "text" else table.get_kind(name)


def infer_column_type(
    name: str, table: Table, statistics: ColumnStatistics, role: Role | None
) -> ColumnSpec:
    """A spec with the given `role`, or else with NUMERIC or CATEGORY."""
    kind = table.get_kind(name)
    is_category = kind == "text" or role == Role.CATEGORY
    if role is None and kind == "number" and not table.is_yes_no(name):
        is_category = _is_numeric_category(name, table, statistics)
    if not is_category:
        return ColumnSpec(role or Role.NUMERIC, "date" if kind == "date" else "number")
    transform = FIRST_NUMBER if _has_postal_prefix(name, statistics) else None
    return _create_category_spec(name, transform, role or Role.CATEGORY)


def count_levels(source: Node, statistics: ColumnStatistics) -> Counter[str]:
    """The row count of each level but the blank."""
    counts = merge_spellings(statistics.summaries[source].level_counts)
    del counts[""]
    return counts


def _create_category_spec(
    name: str, transform: str | None = None, role: Role = Role.CATEGORY
) -> ColumnSpec:
    transform = transform or names.infer_level_transform(name)
    return ColumnSpec(role, "category", level_transform=transform)


def _has_many_words(name: str, table: Table) -> bool:
    cells = table.get_invalid_cells(name) if table.get_kind(name) == "number" else None
    return bool(cells and cells.count >= MIN_WORD_SHARE * table.row_count)


def _is_numeric_category(name: str, table: Table, statistics: ColumnStatistics) -> bool:
    values = get_known_values(name, statistics)
    if names.is_code_name(name):
        is_tract = names.has_keyword(name, {"tract"})  # as in 501.02
        if is_tract or not (values % 1).any():
            return True
    if table.is_declared_category(name) and is_fixed_width_code(values):
        return True
    if not _has_many_words(name, table):
        return False
    counts = count_levels(_create_category_spec(name).build_source(name), statistics)
    words = [level for level, count in counts.items() if count > 1 and level[0].isalpha()]
    return len(words) >= MIN_WORD_COUNT and MIN_ROWS_PER_LEVEL * len(counts) <= counts.total()


def _has_postal_prefix(name: str, statistics: ColumnStatistics) -> bool:
    """Whether the codes seldom repeat, as `1051 AM` does, but their leading numbers often do."""
    prefix_source = _create_category_spec(name, FIRST_NUMBER).build_source(name)
    if not names.has_keyword(name, keywords.POSTAL) or prefix_source not in statistics.summaries:
        return False
    codes = count_levels(_create_category_spec(name).build_source(name), statistics)
    prefixes = count_levels(prefix_source, statistics)
    numeric_code_count = sum(code[0].isdecimal() for code in codes)
    return 2 * len(codes) > codes.total() and numeric_code_count > 1.5 * len(prefixes) > 0
