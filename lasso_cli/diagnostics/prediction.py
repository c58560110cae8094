"""Diagnostics that `predict` and `evaluate` share."""

from collections.abc import Iterator

import numpy as np

from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.diagnostics.table import diagnose_table
from lasso_cli.formula.calendar import format_month, to_month_numbers
from lasso_cli.formula.labels import BLANK_LABEL
from lasso_cli.io import Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.model.flags import FlagCounts
from lasso_cli.model.predictor import Predictor
from lasso_cli.model.reliability import FILLED
from lasso_cli.preprocessing.design import NumericInput
from lasso_cli.text import format_list


def diagnose_prediction(
    predictor: Predictor, table: Table, flags: FlagCounts, row_count: int, hint: str
) -> Iterator[Diagnostic]:
    """`hint` is a sentence on how to see the flagged rows."""
    required = set(predictor.required_columns)
    yield from diagnose_table(table, [n for n in predictor.design.numeric_columns if n in required])
    if predictor.model and predictor.model.options.get("where"):
        yield create_diagnostic("fit_condition", condition=str(predictor.model.options["where"]))
    yield from diagnose_valuation_date(predictor)
    if predictor.defaults:
        settings = (
            f"{name} = {value or BLANK_LABEL}" for name, value in predictor.defaults.items()
        )
        yield create_diagnostic("defaults_used", predictor.defaults, settings=format_list(settings))
    if predictor.absent_columns:
        yield create_diagnostic("columns_absent", predictor.absent_columns)
    kinds = sorted(kind for kind, subject in flags if subject is None)
    if kinds:
        counts = ", ".join(_format_flag_count(flags, kind) for kind in kinds)
        yield create_diagnostic("flagged_rows", total=row_count, counts=counts, hint=hint)
    time_columns = predictor.model.calendar.units.keys() if predictor.model else set[str]()
    time_inputs = (
        i for i in predictor.design.inputs if time_columns & set(i.source.list_columns())
    )
    undated_count = max((flags[FILLED, item.name] for item in time_inputs), default=0)
    if undated_count:
        yield create_diagnostic("undated_rows", count=undated_count)


def diagnose_valuation_date(predictor: Predictor) -> Iterator[Diagnostic]:
    valuation, model = predictor.valuation_date, predictor.model
    if not (valuation and model):
        return
    calendar, settings = model.calendar, []
    for name in calendar.units:
        value = valuation.constants[name]
        settings.append(
            f"{name} to {round(value, 3):.15g}"
            if isinstance(value, float)
            else f"{name} to {value}"
        )
    yield create_diagnostic("valuation_date", calendar.units, settings=format_list(settings))
    if valuation.matched_period:
        yield create_diagnostic(
            "valuation_period", calendar.period_values, period=valuation.matched_period
        )
    times = (i for i in model.design.inputs if calendar.units.keys() & set(i.source.list_columns()))
    is_clamped = any(isinstance(item, NumericInput) and item.is_clamped for item in times)
    if is_clamped and valuation.day and calendar.time_range:
        last_time = np.array([calendar.time_range[1]])
        last_period = format_month(to_month_numbers(last_time)[0])
        if set(calendar.units.values()) == {"year"}:
            last_period = last_period[:4]
        if valuation.day.isoformat()[: len(last_period)] > last_period:
            yield create_diagnostic("valuation_after_sales", period=last_period)


def _format_flag_count(flags: FlagCounts, kind: str) -> str:
    subjects = [
        (name, count) for (other, name), count in flags.most_common() if other == kind and name
    ]
    names = format_list(
        (f"{name} {count:,}" if subjects[1:] else name for name, count in subjects), 2
    )
    return f"{flags[kind, None]:,} {kind}" + (f" ({names})" if names else "")
