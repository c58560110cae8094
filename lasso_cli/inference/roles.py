"""Give each column a ColumnSpec. A name proposes a role, and the values must confirm it.

A declared type wins over both, and `--role` wins over everything.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from lasso_cli.formula.labels import merge_spellings
from lasso_cli.formula.nodes import make_column
from lasso_cli.inference import keywords, names
from lasso_cli.inference.column_types import count_levels, infer_column_type
from lasso_cli.inference.given_roles import check_given_role
from lasso_cli.inference.leakage import find_leaks
from lasso_cli.inference.unique_roles import infer_unique_roles
from lasso_cli.inference.values import (
    find_missing_codes,
    get_known_values,
    is_identifier,
    is_row_number,
)
from lasso_cli.io import Table
from lasso_cli.preprocessing.specs import ColumnSpec, Role
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT, ColumnStatistics

MAX_CODE_COUNT = 1_200  # a column named like an id with more values is an id, and not a code
VALUE_BASED_ROLES = (Role.LEAK, Role.ROW_NUMBER, Role.ID)


def infer_role_from_header(name: str, table: Table, target: str | None) -> Role | None:
    """A role that excludes the column, if that needs none of its values."""
    if table.get_kind(name) == "empty":
        return Role.EMPTY
    if names.rank_id_name(name) > 1:
        return Role.ID
    if names.has_keyword(name, keywords.PARTY):
        return Role.PARTY
    is_price = target and names.rank_price_name(target) and names.rank_price_name(name)
    return Role.OTHER_PRICE if is_price and not table.is_yes_no(name) else None


def infer_column_specs(
    table: Table,
    statistics: ColumnStatistics,
    candidates: Collection[str],
    required: Collection[str],
    given_roles: Mapping[str, Role],
    keeps_constants: bool,
) -> tuple[dict[str, ColumnSpec], list[str]]:
    """The specs of the `candidates` and of the `required` columns, and every column that leaks.

    A `required` column is named in a term or has a given role, so it is never excluded.
    """
    specs = {}
    for name in table.column_names:
        if name in candidates or name in required:
            specs[name] = infer_column_type(name, table, statistics, given_roles.get(name))
    for name in given_roles:
        check_given_role(name, specs[name], table, statistics)
    optional = [name for name in specs if name not in required]
    reasons = {name: _find_exclusion(name, specs[name], statistics) for name in optional}
    excluded = {name: role for name, role in reasons.items() if role}
    if keeps_constants:
        excluded = {name: role for name, role in excluded.items() if role != Role.CONSTANT}
    leaks = find_leaks(statistics, excluded)
    excluded |= {name: Role.LEAK for name in leaks if name in optional}
    if len(excluded) == len(specs):  # the file is then an exercise such as y = 2x
        excluded = {name: role for name, role in excluded.items() if role not in VALUE_BASED_ROLES}
    for name, role in excluded.items():
        specs[name] = replace(specs[name], role=role)
    for name, role in infer_unique_roles(
        table.column_names, specs, statistics, given_roles
    ).items():
        specs[name] = replace(specs[name], role=role)
    for name, spec in specs.items():
        if spec.is_feature:
            specs[name] = _add_reading_rules(name, spec, statistics)
    return specs, leaks


def _find_exclusion(name: str, spec: ColumnSpec, statistics: ColumnStatistics) -> Role | None:
    summary = statistics.summaries[spec.build_source(name)]
    known_count = statistics.row_count - summary.missing_count
    if not known_count:
        return Role.EMPTY
    is_large = statistics.row_count >= MIN_INFERENCE_ROW_COUNT
    if spec.type == "category":
        counts = count_levels(spec.build_source(name), statistics)
        if names.rank_id_name(name) and len(counts) > min(MAX_CODE_COUNT, known_count / 5):
            return Role.ID
        # A column that is seldom filled in, such as a pool's quality, has few rows for each level.
        is_varied = known_count >= MIN_INFERENCE_ROW_COUNT and 2 * len(counts) > known_count
        if summary.has_too_many_levels or (is_varied and not spec.level_transform):
            return Role.FREE_TEXT
        if max(counts.values()) == 1:  # no level could be stored
            return Role.FREE_TEXT
        return (
            Role.CONSTANT if is_large and len(counts) == 1 and not summary.missing_count else None
        )
    if is_large and summary.low == summary.high and not summary.missing_count:
        return Role.CONSTANT
    if spec.type != "number":
        return None
    if is_row_number(name, get_known_values(name, statistics)):
        return Role.ROW_NUMBER
    values = statistics.sample.get_numbers(make_column(name))
    return Role.ID if is_identifier(name, values, statistics.sample.prices) else None


def _add_reading_rules(name: str, spec: ColumnSpec, statistics: ColumnStatistics) -> ColumnSpec:
    """The codes for a missing cell, the meaning of a blank, and the default of a sale attribute."""
    summary = statistics.summaries[spec.build_source(name)]
    is_of_sale = names.is_sale_attribute_name(name)
    if spec.type == "category":
        level, count = merge_spellings(summary.level_counts).most_common(1)[0]
        return replace(spec, default=level) if is_of_sale and count > 1 else spec
    values = get_known_values(name, statistics)
    if spec.type != "number" or not len(values):
        return spec
    if summary.low == summary.high == 1 and summary.missing_count:
        return replace(spec, blank_is_zero=True, default="0" if is_of_sale else None)
    codes = find_missing_codes(name, spec.role, values, summary)
    default = f"{np.median(values):.15g}" if is_of_sale else None
    return replace(spec, missing_codes=codes, default=default)
