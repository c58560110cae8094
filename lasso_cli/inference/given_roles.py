"""Refuse a `--role` that the column's values cannot have."""

import numpy as np

from lasso_cli.dates import MONTHS
from lasso_cli.errors import DataError
from lasso_cli.formula.labels import normalize_level
from lasso_cli.inference.column_types import count_levels
from lasso_cli.inference.values import get_known_values, is_year_like
from lasso_cli.io import Table
from lasso_cli.preprocessing.specs import ColumnSpec, Role
from lasso_cli.preprocessing.statistics import ColumnStatistics


def check_given_role(
    name: str, spec: ColumnSpec, table: Table, statistics: ColumnStatistics
) -> None:
    problem = _find_problem(name, spec, statistics)
    if problem:
        raise DataError(f"{table.name}: `{name}` {problem}, so its role cannot be {spec.role}.")


def _find_problem(name: str, spec: ColumnSpec, statistics: ColumnStatistics) -> str:
    source = spec.build_source(name)
    if statistics.summaries[source].missing_count == statistics.row_count:
        return "is missing on every row"
    if spec.role == Role.CATEGORY:
        return ""
    if spec.type == "date":
        return "" if spec.role in (Role.SALE_DATE, Role.NUMERIC) else "holds dates"
    if spec.role == Role.SALE_MONTH:
        if spec.type == "category":
            is_month = [normalize_level(key) in MONTHS for key in count_levels(source, statistics)]
        else:
            is_month = np.isin(get_known_values(name, statistics), range(1, 13)).tolist()
        return "" if np.mean(is_month) > 0.5 else "holds no months, as names or as 1 to 12"
    if spec.type == "category":
        is_date = spec.role == Role.SALE_DATE
        return "holds text, not dates like 2015-05-31" if is_date else "holds text, not numbers"
    is_year = spec.role in (Role.SALE_YEAR, Role.YEAR_BUILT)
    if is_year and not is_year_like(get_known_values(name, statistics)):
        return "holds no years like 2015"
    return ""
