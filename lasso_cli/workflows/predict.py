"""A price for every row, in order, with flags on those that are less reliable."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lasso_cli.array_types import Cells, Indices
from lasso_cli.diagnostics.messages import create_diagnostic, rank_diagnostics
from lasso_cli.diagnostics.prediction import diagnose_prediction
from lasso_cli.errors import DataError, OptionError
from lasso_cli.formula.nodes import Node
from lasso_cli.formula.parser import parse_expression
from lasso_cli.io import (
    Chunk,
    Progress,
    Source,
    Table,
    Workers,
    normalize_name,
    read_table,
    start_workers,
)
from lasso_cli.io.jobs import SkipReason
from lasso_cli.memory import require_memory
from lasso_cli.model.fitted import Diagnostic, FittedModel
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import EvaluateOptions, PredictOptions, ValuationOptions
from lasso_cli.persistence.coefficient_csv import bind_coefficient_terms, read_coefficient_csv
from lasso_cli.persistence.model_file import read_model
from lasso_cli.preprocessing.binding import bind_condition
from lasso_cli.workflows.fit_conditions import bind_applicable_conditions
from lasso_cli.workflows.labels import LabelRanker, choose_label_column, is_label_candidate
from lasso_cli.workflows.pricing_job import PricingJob, PricingSummary, RowSelector
lazy from lasso_cli.workflows.comparable_sales import Comparables, load_comparables

BYTES_PER_CELL, MAX_ROWS_IN_FLIGHT = 80, 150_000  # as a number and as text, in a few chunks


def load_predictor(file: Path, options: ValuationOptions) -> Predictor:
    if file.suffix.lower() != ".csv":
        return Predictor.from_model(read_model(file), options)
    options.reject_options(
        ["lambda_index", "mean", "as_of"], "needs a model file, not a CSV of coefficients"
    )
    return read_coefficient_csv(file)


def load_compared_predictors(
    options: PredictOptions | EvaluateOptions, model_name: str = ""
) -> dict[str, Predictor]:
    """Each model gets --as-of and --mean only if they apply to it."""
    predictors: dict[str, Predictor] = {}
    for number, source in enumerate(options.compare or (), start=2):
        name = str(source) if isinstance(source, Path) else f"model {number}"
        if name == model_name or name in predictors:
            raise OptionError(f"--compare: {name} is given twice.")
        if isinstance(source, Path) and source.suffix.lower() == ".csv":
            predictors[name] = load_predictor(source, ValuationOptions())
            continue
        model = read_model(source) if isinstance(source, Path) else source
        assert isinstance(model, FittedModel)
        if model.is_path:
            raise OptionError(f"--compare needs a model with one penalty, and {name} is a path.")
        as_of = options.as_of if model.calendar.units else None
        mean = options.mean and model.target.logged
        valuation = replace(options, as_of=as_of, mean=mean, lambda_index=None)
        predictors[name] = Predictor.from_model(model, valuation)
    return predictors


def bind_predictor(predictor: Predictor, table: Table) -> Predictor:
    if predictor.model is None:
        predictor = bind_coefficient_terms(predictor, table)
    return predictor.bind_table(table)


def bind_house_conditions(predictor: Predictor, table: Table) -> list[Node]:
    """Those parts of the fit's --where that are about the house, and that the table can meet."""
    texts = predictor.model.house_conditions if predictor.model else ()
    return bind_applicable_conditions(map(parse_expression, texts), table)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Computed as they are asked for, so memory does not grow with the rows."""

    table: Table
    job: PricingJob
    row_count: int  # of those that --only selects
    comparables: Comparables | None
    summary: PricingSummary = field(default_factory=PricingSummary)  # of the rows so far

    def iter_rendered[T](self, render: Callable[[Cells], T]) -> Iterator[T]:
        """Each chunk's output, passed through `render` by the worker that computed it."""
        self.summary.clear_rows()
        render_chunk = partial(_render_chunk, self.job, render)
        for results, summary in self.table.map_chunks(render_chunk, "Predicting"):
            self.summary.add_chunk(summary)
            yield from results

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self.iter_rendered(pd.DataFrame), ignore_index=True)

    def list_row_indices(self) -> Indices:
        """The position in the table of each row that is priced."""
        parts = self.table.map_chunks(self.job.selector.list_row_indices, "Selecting")
        return np.concatenate(list(parts))

    def list_diagnostics(self) -> list[Diagnostic]:
        job, flag_counts, hint = self.job, self.summary.flag_counts, "See the `flags` column."
        diagnostics = list(
            diagnose_prediction(job.predictor, self.table, flag_counts, self.row_count, hint)
        )
        for name, changes in self.summary.changes.items():
            diagnostics += changes.diagnose_changes(name)
        if self.comparables:
            diagnostics += self.comparables.diagnostics
        if not (job.kept_columns or job.adds_line_numbers) and self.row_count > 1:
            diagnostics.append(create_diagnostic("no_row_label"))
        return rank_diagnostics(diagnostics)


@contextmanager
def predict_prices(
    predictor: Predictor,
    sources: Sequence[Source],
    options: PredictOptions,
    rank_label: LabelRanker,
    progress: Progress | None = None,
    *,
    keeps_text: bool = False,
) -> Iterator[Predictions]:
    """`keeps_text` also keeps the model's columns as they were typed, for explanations.

    The file of --comparables-output is written when the block exits without an error.
    """
    predictor.require_single_fit(options, "interval", "explain", "comparables")
    if predictor.is_whole_path:
        options.reject_options(["compare"], "needs one penalty of the path. Add --lambda-index")
    _check_rounding(predictor, options.round)
    compared = load_compared_predictors(options)
    predictors = [predictor, *compared.values()]
    with start_workers(options.scheduler, progress) as workers:
        read = _create_table_reader(predictors, sources, options, workers, rank_label, keeps_text)
        table = read()
        specs = predictor.model.columns if predictor.model else {}
        label = choose_label_column(table, specs, rank_label)
        if not (options.keep or label) and table.skipped_row_counts[SkipReason.EMPTY]:
            table = read(keep_empty_rows=True)  # only its position then identifies a row
        kept = [table.find_column(name) for name in options.keep or ([label] if label else [])]
        selector = RowSelector(bind_condition(options.only, table, "--only"), table.date_columns)
        row_count = _count_selected_rows(table, selector)
        fit_count = len(predictor.intercepts)
        require_memory(
            BYTES_PER_CELL * min(row_count, MAX_ROWS_IN_FLIGHT) * fit_count,
            f"the path has {fit_count:,} penalties. Choose one with --lambda-index.",
        )
        predictor = bind_predictor(predictor, table)
        comparables = None
        if options.comparables:
            comparables = load_comparables(predictor, table, options, workers, rank_label)
        job = PricingJob(
            predictor,
            replace(options, comparables=None, compare=None),  # workers need no copy of these
            selector,
            kept,
            predictor.find_holdout(table),
            bind_house_conditions(predictor, table),
            comparables.matcher if comparables else None,
            _bind_compared_predictors(compared, table),
        )
        yield Predictions(table, job, row_count, comparables)
        if comparables and options.comparables_output:
            comparables.write_grid(options.comparables_output, selector.select_rows)


def _bind_compared_predictors(compared: dict[str, Predictor], table: Table) -> dict[str, Predictor]:
    bound = {}
    for name, predictor in compared.items():
        try:
            bound[name] = bind_predictor(predictor, table)
        except DataError as error:
            raise DataError(f"--compare {name}: {error}") from None
    return bound


def _create_table_reader(
    predictors: list[Predictor],
    sources: Sequence[Source],
    options: PredictOptions,
    workers: Workers,
    rank_label: LabelRanker,
    keeps_text: bool,
) -> partial[Table]:
    """`read_table` for only the columns that are needed. The main model comes first."""
    predictor, *compared = predictors
    specs = predictor.model.columns if predictor.model else {}
    parsed_keys = set(map(normalize_name, _list_parsed_columns(predictor, options)))
    date_keys = set(map(normalize_name, predictor.design.date_columns))
    units = predictor.design.units
    for other in compared:
        parsed_keys.update(map(normalize_name, other.required_columns))
        date_keys.update(map(normalize_name, other.design.date_columns))
        units = other.design.units | units
    verbatim_keys = set(map(normalize_name, options.keep or ()))
    if keeps_text:
        verbatim_keys.update(map(normalize_name, predictor.required_columns))
    needs_label = options.comparables or not options.keep

    def is_verbatim(name: str) -> bool:
        if needs_label and is_label_candidate(specs, rank_label, name):
            return True
        return normalize_name(name) in verbatim_keys

    return partial(
        read_table,
        sources,
        options,
        workers,
        only=lambda name: normalize_name(name) in parsed_keys,
        verbatim=is_verbatim,
        expected_columns=predictor.required_columns,
        day_first=predictor.day_first,
        units=units,
        is_date_column=lambda name: normalize_name(name) in date_keys,
    )


def _list_parsed_columns(predictor: Predictor, options: PredictOptions) -> list[str]:
    model = predictor.model
    names = list(predictor.required_columns)
    if options.only:  # a name such as `Vac/Imp` parses as an operator node
        names += [node.label for node in options.only.iter_nodes()]
    if model and model.holdout:
        names += [model.target.name, model.holdout.group_column]
    if model and options.comparables:  # they identify a row's own sale
        names += [model.target.name, *model.calendar.units]
    for condition in model.house_conditions if model else ():
        names += parse_expression(condition).list_columns()
    return names


def _count_selected_rows(table: Table, selector: RowSelector) -> int:
    if selector.condition is None:
        return table.row_count
    row_count = sum(map(len, table.map_chunks(selector.list_row_indices, "Selecting")))
    if not row_count:
        raise DataError(f"No row of {table.name} meets --only {selector.condition}.")
    return row_count


def _check_rounding(predictor: Predictor, step: float | None) -> None:
    if not (step and predictor.model and predictor.target.is_price):
        return
    typical = float(predictor.target.to_prices(np.array(predictor.baseline)))
    if 0 < typical < 10 * step:
        raise OptionError(
            f"--round {step:.15g} is too coarse for {predictor.target.name}, which is typically "
            f"{typical:,.6g}. Use at most a tenth of that."
        )


def _render_chunk[T](
    job: PricingJob, render: Callable[[Cells], T], chunk: Chunk
) -> tuple[list[T], PricingSummary]:
    """The list is empty if no row of `chunk` is selected."""
    cells, summary = job.compute_cells(chunk)
    return [render(cells)] if cells else [], summary
