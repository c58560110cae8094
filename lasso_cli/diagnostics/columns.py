"""Diagnostics on the columns of a fit: what became of them, and what looks wrong in them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from lasso_cli.diagnostics.messages import create_diagnostic, format_amount
from lasso_cli.formula.calendar import to_dates
from lasso_cli.io import Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.preprocessing.collinearity import MAX_COLUMN_COUNT, find_dependent_columns
from lasso_cli.preprocessing.design import CategoryInput, Design, NumericInput
from lasso_cli.preprocessing.sale_time import SaleCalendar
from lasso_cli.preprocessing.spatial import MIN_MAP_ROW_COUNT
from lasso_cli.preprocessing.specs import EXCLUSION_REASONS, ColumnSpecs, Role
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT, ColumnStatistics
from lasso_cli.text import format_count, format_list

MAX_CHECKED_ROW_COUNT = 2_000
MAX_COLLINEAR_RESIDUAL = 0.02  # the share of a column's variance that others leave: r = 0.99
MAX_COLLINEAR_COUNT = 10
EXTREME_RATIO = 5  # times as far from the median as the next most extreme values
MAX_EXTREME_COUNT = 3
TRACKING_TOLERANCE, MIN_TRACKING_SHARE = 0.15, 0.6  # in logs; of the rows
MIN_MONEY_MEDIAN = 10_000  # few measurements of a house are greater


def diagnose_specs(
    specs: ColumnSpecs, leaks: Collection[str], design: Design
) -> Iterator[Diagnostic]:
    by_role = defaultdict[Role, list[str]](list)
    for name, spec in specs.items():
        if spec.role in EXCLUSION_REASONS and name not in design.source_columns:
            by_role[spec.role].append(name)
    if Role.LEAK in by_role:
        yield create_diagnostic("leak_excluded", by_role.pop(Role.LEAK))
    if by_role:
        reasons = (
            f"{format_list(names)} ({EXCLUSION_REASONS[role]})" for role, names in by_role.items()
        )
        columns = (name for names in by_role.values() for name in names)
        yield create_diagnostic("columns_excluded", columns, reasons="; ".join(reasons))
    kept_leaks = [name for name in leaks if name in design.source_columns]
    if kept_leaks:
        yield create_diagnostic("leak_kept", kept_leaks)
    attributes = [name for name in design.source_columns if specs[name].default is not None]
    if attributes:
        yield create_diagnostic("sale_attributes", attributes)


def diagnose_calendar(calendar: SaleCalendar) -> Iterator[Diagnostic]:
    counts = [name for name, unit in calendar.units.items() if unit == "count"]
    if counts:
        yield create_diagnostic("numeric_sale_time", counts)


def diagnose_inputs(
    design: Design, statistics: ColumnStatistics, is_expanded: bool
) -> Iterator[Diagnostic]:
    levels, missing, dates, codes = {}, {}, {}, {}
    for item in design.inputs:
        summary, name = statistics.summaries[item.source], item.name
        is_blank_level = isinstance(item, CategoryInput) and "(blank)" in item.levels
        if summary.missing_count and not is_blank_level:
            missing[name] = summary.missing_count
        if isinstance(item, CategoryInput):
            levels[name] = f"{name} ({format_count(len(item.levels), 'level')})"
        elif item.source.value in design.date_columns:
            dates[name] = "{} ({} to {})".format(
                name, *to_dates(np.array([summary.low, summary.high]))
            )
        elif item.source.op == "blank_if":
            as_read = statistics.summaries.get(item.source.args[0], summary)
            if as_read.missing_count < summary.missing_count:
                codes[name] = f"{item.source.args[1]} in {name}"
    if levels:
        yield create_diagnostic("categories", levels, counts=format_list(levels.values()))
    if dates:
        yield create_diagnostic("dates", dates, ranges=format_list(dates.values()))
    if codes:
        yield create_diagnostic("missing_codes", codes, codes=format_list(codes.values()))
    if missing:
        ranked = sorted(missing, key=lambda name: -missing[name])
        counts = format_list(f"{name} ({missing[name]:,})" for name in ranked)
        yield create_diagnostic("missing_cells", ranked, counts=counts)
    if is_expanded and not design.map:
        yield create_diagnostic("no_map", count=MIN_MAP_ROW_COUNT)


def diagnose_values(
    table: Table, design: Design, statistics: ColumnStatistics
) -> Iterator[Diagnostic]:
    numbers = [i for i in design.inputs if isinstance(i, NumericInput) and i.source.column_name]
    if numbers and len(statistics.sample) >= MIN_INFERENCE_ROW_COUNT:
        yield from _find_extreme_values(table, design, numbers, statistics)
        yield from _find_related_columns(numbers[:MAX_COLUMN_COUNT], statistics)


def _find_extreme_values(
    table: Table, design: Design, numbers: list[NumericInput], statistics: ColumnStatistics
) -> Iterator[Diagnostic]:
    """Such a value is often a typing error."""
    sample, extremes = statistics.sample, []
    rank = int(np.clip(0.004 * len(sample), 3, 10))  # a large file may hold several such errors
    for item in numbers:
        values = sample.get_numbers(item.source)
        distances = np.abs(values - item.median)
        largest = np.fmax.reduce(distances)
        if np.count_nonzero(distances >= largest / EXTREME_RATIO) >= rank:  # the usual case
            continue
        reference = np.sort(np.nan_to_num(distances))[-rank]
        for row in np.flatnonzero(distances > EXTREME_RATIO * reference) if reference else ():
            extremes.append(
                (distances[row] / reference, item, values[row], int(sample.row_indices[row]))
            )
    extremes.sort(key=lambda extreme: -extreme[0])
    cells = []
    for _, item, value, table_row in extremes[:MAX_EXTREME_COUNT]:
        text = to_dates(value) if item.source.value in design.date_columns else format_amount(value)
        cells.append(f"{item.name} {text} ({table.locate_row(table_row)})")
    if cells:
        hidden_count = len(extremes) - len(cells)
        listed = ", ".join(cells) + (f" and {hidden_count:,} more" if hidden_count else "")
        names = dict.fromkeys(item.name for _, item, _, _ in extremes)
        yield create_diagnostic("extreme_values", names, cells=listed)


def _find_related_columns(
    numbers: list[NumericInput], statistics: ColumnStatistics
) -> Iterator[Diagnostic]:
    sample = statistics.sample
    rows = slice(None, None, len(sample) // MAX_CHECKED_ROW_COUNT + 1)
    matrix = np.column_stack(
        [np.nan_to_num(sample.get_numbers(item.source)[rows], nan=item.median) for item in numbers]
    )
    if len(matrix) > 2 * len(numbers):
        dependencies = find_dependent_columns(matrix, MAX_COLLINEAR_RESIDUAL)
        for column, predictors, correlation in dependencies[:MAX_COLLINEAR_COUNT]:
            others = format_list(numbers[index].name for index in predictors)
            yield create_diagnostic(
                "collinear_columns",
                [numbers[column].name],
                predictors=others,
                correlation=correlation,
            )
    prices, tracking = sample.prices[rows], []
    for item, values in zip(numbers, matrix.T, strict=True):
        is_positive = (values > 0) & (prices > 0)
        if (
            item.median < MIN_MONEY_MEDIAN
            or np.count_nonzero(is_positive) < MIN_INFERENCE_ROW_COUNT
        ):
            continue
        log_prices = np.log(prices[is_positive])
        log_ratios = np.log(values[is_positive]) - log_prices
        is_close = np.abs(log_ratios - np.median(log_ratios)) < TRACKING_TOLERANCE
        if is_close.mean() > MIN_TRACKING_SHARE and log_ratios.std() < log_prices.std() / 1.5:
            tracking.append(item.name)
    if tracking:
        yield create_diagnostic("tracks_target", tracking)
