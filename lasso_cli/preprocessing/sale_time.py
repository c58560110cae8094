"""The columns that tell the time of sale, all of which `--as-of` must set."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.dates import MONTHS
from lasso_cli.formula.calendar import format_month, to_dates, to_month_numbers
from lasso_cli.formula.labels import Labels, normalize_level
from lasso_cli.formula.nodes import Node, make_column, make_node
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.specs import ColumnSpecs, Role, find_column_by_role
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT

MAX_CHECKED_ROW_COUNT = 3_000
MIN_PERIOD_R2 = 0.9  # of a column's ranks on the period of sale
MIN_YEAR, MAX_YEAR = 1000, 2300


@dataclass(frozen=True)
class SaleCalendar:
    # By column: "date", "year", "month", "decimal_year", or "count" for any other number.
    units: dict[str, str] = field(default_factory=dict)
    month_levels: dict[str, dict[str, str]] = field(default_factory=dict)  # "6" -> "June"
    # Columns that the period determines, such as an interest rate: their median cell in each.
    period_values: dict[str, dict[str, str]] = field(default_factory=dict)
    period_months: int = 0  # 1, 3 or 12, if every date is the first day of such a period
    time: Node | None = None  # the time of sale as a decimal year
    time_range: tuple[float, float] | None = None  # of the training sales

    @property
    def columns(self) -> set[str]:
        return {*self.units, *self.period_values}


def find_time_units(specs: ColumnSpecs, used: Collection[str], sample: Sales) -> dict[str, str]:
    """`SaleCalendar.units`. `sample` must hold the `used` columns whose role is a time."""
    units = {}
    for name in used:
        spec = specs[name]
        if spec.role == Role.SALE_DATE and spec.type == "date":
            units[name] = "date"
        elif spec.role == Role.SALE_DATE:
            values = sample.get_numbers(make_column(name))
            is_year = (np.nanmin(values) > MIN_YEAR) & (np.nanmax(values) < MAX_YEAR)
            units[name] = "decimal_year" if is_year else "count"
        elif spec.role in (Role.SALE_YEAR, Role.SALE_MONTH):
            units[name] = spec.role.removeprefix("sale_")
    return units


def build_time_expression(specs: ColumnSpecs, units: dict[str, str]) -> Node | None:
    """The time of sale as a decimal year. A year or a month stands for its middle."""
    for name, unit in units.items():
        if unit in ("date", "decimal_year"):
            return make_column(name)
    year = find_column_by_role({name: specs[name] for name in units}, Role.SALE_YEAR)
    month = find_column_by_role({name: specs[name] for name in units}, Role.SALE_MONTH)
    if not year:
        return None
    if not month or specs[month].type != "number":
        return make_node("linear", make_column(year), params=(0.5, 1))
    return make_node("linear", make_column(year), make_column(month), params=(-1 / 24, 1, 1 / 12))


def fit_sale_calendar(
    specs: ColumnSpecs, units: dict[str, str], columns: dict[str, Node], sample: Sales
) -> SaleCalendar:
    """`columns` maps each column that the design reads to its expression in `sample`."""
    time = build_time_expression(specs, units)
    month_levels = {}
    for name in (name for name, unit in units.items() if unit == "month"):
        values = sample.values[columns[name]]
        month_levels[name] = _find_month_levels(values) if isinstance(values, Labels) else {}
    times = sample.create_evaluator().evaluate_numbers(time) if time else np.array([np.nan])
    if not (times > MIN_YEAR).any():
        return SaleCalendar(units, month_levels)
    times = np.where((times > MIN_YEAR) & (times < MAX_YEAR), times, np.nan)
    time_range = float(np.nanmin(times)), float(np.nanmax(times))
    period_months = _find_period_months(times) if "date" in units.values() else 0
    is_yearly = set(units.values()) == {"year"}
    periods = np.floor(times) * 12 if is_yearly else to_month_numbers(times + 1e-3)
    period_values = {}
    for name, source in columns.items():
        if units.get(name, "count") == "count" and specs[name].role != Role.YEAR_BUILT:
            cells = _find_period_values(periods, sample.values[source], specs[name].type)
            if cells:
                period_values[name] = {p[:4] if is_yearly else p: v for p, v in cells.items()}
    units = {name: unit for name, unit in units.items() if name not in period_values}
    return SaleCalendar(units, month_levels, period_values, period_months, time, time_range)


def _find_month_levels(labels: Labels) -> dict[str, str]:
    """The level of each month's number. A text that occurs once is not stored."""
    counts = np.bincount(labels.codes, minlength=len(labels.names))
    levels = {}
    for code in np.argsort(counts, kind="stable").tolist():  # the most frequent spelling stays
        number = MONTHS.get(normalize_level(labels.names[code]))
        if number and counts[code] > 1:
            levels[str(number)] = labels.names[code]
    return levels


def _find_period_months(times: Floats) -> int:
    dates = to_dates(np.unique(times[~np.isnan(times)]))
    months = dates.astype("datetime64[M]")
    if len(months) < 3 or (months != dates).any():
        return 0
    return next(step for step in (12, 3, 1) if not (months.astype(int) % step).any())


def _find_period_values(periods: Floats, cells: Floats | Labels, type_: str) -> dict[str, str]:
    """The median cell of each period, or nothing unless the period determines the column."""
    values = cells.codes.astype(float) if isinstance(cells, Labels) else cells
    known = np.flatnonzero(np.isfinite(periods + values))
    checked = known[:: len(known) // MAX_CHECKED_ROW_COUNT + 1]
    if not _is_determined_by_period(periods[checked], values[checked]):
        return {}
    rows, starts, counts = _group_by_period(periods[known], values[known])
    rows = known[rows[starts + counts // 2]]
    if isinstance(cells, Labels):
        is_repeated = np.bincount(cells.codes)[cells.codes[rows]] > 1  # others are not stored
        rows = rows[is_repeated]
        texts = [cells.names[code] for code in cells.codes[rows]]
    else:
        texts = list(map(str, to_dates(cells[rows]) if type_ == "date" else cells[rows]))
    return dict(zip(map(format_month, periods[rows]), texts, strict=True))


def _group_by_period(periods: Floats, values: Floats) -> tuple[Indices, Indices, Indices]:
    """The rows by period and then by value; each period's first position there, and its count."""
    rows = np.lexsort((values, periods))
    _, starts, counts = np.unique(periods[rows], return_index=True, return_counts=True)
    return rows, starts, counts


def _is_determined_by_period(periods: Floats, values: Floats) -> bool:
    """Judged by ranks, so that no outlier decides it, and on the periods with several sales."""
    rows, _, counts = _group_by_period(periods, values)
    rows, counts = rows[np.repeat(counts > 2, counts)], counts[counts > 2]
    if len(rows) < MIN_INFERENCE_ROW_COUNT or len(counts) < 2:
        return False
    ranks = np.unique(values[rows], return_inverse=True)[1]
    starts = np.cumsum(counts) - counts
    if (ranks[starts + counts - 1] - ranks[starts]).sum() < ranks.max():  # no periods overlap
        return True
    means = np.add.reduceat(ranks, starts) / counts
    within = np.square(ranks - np.repeat(means, counts)).sum() / (len(rows) - len(counts))
    return bool(within < (1 - MIN_PERIOD_R2) * ranks.var())
