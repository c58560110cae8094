"""Which rows of a table `evaluate` scores, given --where and the rows that the fit used."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.errors import DataError
from lasso_cli.formula.nodes import make_column
from lasso_cli.formula.parser import parse_expression
from lasso_cli.inference.target import infer_target
from lasso_cli.io import Chunk, Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import EvaluateOptions
from lasso_cli.preprocessing.binding import bind_condition
from lasso_cli.preprocessing.sales import SalesReader
from lasso_cli.preprocessing.validation import check_target
from lasso_cli.workflows.fit_conditions import join_conditions
from lasso_cli.workflows.predict import bind_house_conditions


class SaleSelection(NamedTuple):
    reader: SalesReader
    is_training_data: bool
    diagnostics: list[Diagnostic]


def find_target(predictor: Predictor, table: Table, options: EvaluateOptions) -> str:
    name = options.target or predictor.target.name or infer_target(table)
    if not table.lookup_column(name):
        raise DataError(
            f"{table.name} has no column `{name}` of actual prices. "
            "Name it with --target, or use `predict`."
        )
    target = table.find_column(name)
    check_target(table, target)
    return target


def select_sales(
    predictor: Predictor, table: Table, target: str, options: EvaluateOptions
) -> SaleSelection:
    """On the training file of a fit with --holdout, only the held-out rows are selected."""
    reader = _create_reader(predictor, table, target, options)
    model = predictor.model
    holdout = predictor.find_holdout(table)
    diagnostics = []
    if model and model.holdout and not holdout:
        diagnostics.append(create_diagnostic("holdout_not_found"))
    if not model or not (holdout or predictor.is_training_table(table)):
        return SaleSelection(reader, False, diagnostics)

    fit_where = model.options.get("where")
    fit_condition = bind_condition(parse_expression(str(fit_where)), table) if fit_where else None
    fit_reader = replace(reader, where=join_conditions([fit_condition, reader.where]))
    if fit_condition and reader.where and not _count_rows(table, fit_reader):
        return SaleSelection(reader, False, diagnostics)  # the fit left out all of these rows
    if holdout:
        holdout_reader = replace(fit_reader, holdout=holdout, reads_holdout=True)
        return SaleSelection(holdout_reader, False, [create_diagnostic("holdout_scored")])
    diagnostics.append(create_diagnostic("evaluated_on_training_data"))
    return SaleSelection(reader, True, diagnostics)


def _create_reader(
    predictor: Predictor, table: Table, target: str, options: EvaluateOptions
) -> SalesReader:
    time = predictor.model.calendar.time if predictor.model else None
    time_columns = map(make_column, time.list_columns()) if time and options.interval else ()
    return SalesReader(
        target,
        (*predictor.design.sources, *time_columns),
        table.date_columns.union(predictor.design.date_columns),
        where=bind_condition(options.where, table),
        skips_zeros=predictor.target.skips_zeros,
        missing="fill" if predictor.model else "drop",
        constants=predictor.constants,
    )


def iter_fit_condition_diagnostics(
    predictor: Predictor, table: Table, reader: SalesReader
) -> Iterator[Diagnostic]:
    """Count the scored sales that the fit would have left out, unless --where asks for them."""
    filtered_columns = set(reader.where.list_columns() if reader.where else ())
    conditions = []
    for condition in bind_house_conditions(predictor, table):
        if filtered_columns.isdisjoint(condition.list_columns()):
            conditions.append(condition)
    if not conditions:
        return
    fit_reader = replace(reader, where=join_conditions([reader.where, *conditions]))
    count = _count_rows(table, reader) - _count_rows(table, fit_reader)
    if count:
        text = str(join_conditions(conditions))
        yield create_diagnostic("outside_fit_condition", count=count, condition=text)


def _count_rows(table: Table, reader: SalesReader) -> int:
    job = partial(_count_chunk_rows, replace(reader, sources=(), keys=()))
    return sum(table.map_chunks(job, "Scoring"))


def _count_chunk_rows(reader: SalesReader, chunk: Chunk) -> int:
    return len(reader.read_sales(chunk)[0])
