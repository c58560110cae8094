"""Compare a model's prices with actual sales: overall, by group, and against other models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lasso_cli.diagnostics.messages import create_diagnostic, rank_diagnostics
from lasso_cli.diagnostics.prediction import diagnose_prediction
from lasso_cli.diagnostics.table import (
    diagnose_excluded_rows,
    diagnose_table,
    diagnose_token_prices,
)
from lasso_cli.evaluation.comparison import compare_models
from lasso_cli.evaluation.groups import score_deciles, score_groups
from lasso_cli.evaluation.result import Evaluation
from lasso_cli.evaluation.sales_chasing import SalesChasingTest, detect_sales_chasing
from lasso_cli.evaluation.standards import build_ranges
from lasso_cli.evaluation.study import ScoredSales, estimate_unbiased_scores
from lasso_cli.inference.names import is_date_name, rank_label_name
from lasso_cli.io import Progress, Source, Table, read_table, start_workers
from lasso_cli.model.fitted import Diagnostic, Scores
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import EvaluateOptions
from lasso_cli.preprocessing.sales import SalesReader
from lasso_cli.workflows.compared_models import (
    evaluate_compared_model,
    select_common_sales,
)
from lasso_cli.workflows.groupings import bind_grouping
from lasso_cli.workflows.labels import is_label_candidate
from lasso_cli.workflows.predict import bind_predictor, load_compared_predictors
from lasso_cli.workflows.priced_sales import PricedSales, ScoringJob, collect_priced_sales
from lasso_cli.workflows.sale_selection import (
    SaleSelection,
    find_target,
    iter_fit_condition_diagnostics,
    select_sales,
)
from lasso_cli.workflows.time_adjustment import TimeAdjustment
lazy from lasso_cli.workflows.comparable_sales import load_comparables

DEFAULT_MODEL_NAME = "model 1"
MAX_ESTIMATE_COUNT = 10_000_000  # in memory at once
MAX_SAMPLE_SIZE = 20_000
MAX_TOKEN_PRICE_SAMPLE_SIZE = 100_000


def evaluate_model(
    predictor: Predictor,
    sources: Sequence[Source],
    options: EvaluateOptions,
    progress: Progress | None = None,
    model_name: str = DEFAULT_MODEL_NAME,
) -> Evaluation:
    """`model_name` labels `predictor` among the models of --compare."""
    predictor.require_single_fit(options, "interval", "comparables")
    if predictor.is_whole_path:
        reason = "needs one penalty of the path. Add --lambda-index"
        options.reject_options(["by", "compare", "cod_range"], reason)
    if options.comparables and options.compare:
        model_name += " with comparables"
    compared = load_compared_predictors(options, model_name)
    units: dict[str, str] = {}
    for other in *compared.values(), predictor:
        units |= other.design.units
    specs = predictor.model.columns if predictor.model else {}
    is_label = partial(is_label_candidate, specs, rank_label_name)
    with start_workers(None, progress) as workers:
        table = read_table(
            sources,
            options,
            workers,
            verbatim=is_label if options.comparables else None,
            expected_columns=predictor.required_columns,
            day_first=predictor.day_first,
            units=units,
            is_date_column=is_date_name,
        )
        predictor = bind_predictor(predictor, table)
        target = find_target(predictor, table, options)
        selection = select_sales(predictor, table, target, options)
        job = _create_job(predictor, table, selection.reader, options)
        comparables = None
        if options.comparables:
            comparables = load_comparables(predictor, table, options, workers, rank_label_name)
            selection.diagnostics.extend(comparables.diagnostics)
            job = replace(job, matcher=comparables.matcher)
        evaluation = _evaluate_table(table, job, selection, options, model_name, compared)
        if comparables and options.comparables_output:
            comparables.write_grid(options.comparables_output, job.select_sale_rows)
        return evaluation


def _create_job(
    predictor: Predictor, table: Table, reader: SalesReader, options: EvaluateOptions
) -> ScoringJob:
    adjustment = TimeAdjustment.from_predictor(predictor, table) if options.time_adjust else None
    groupings = tuple(bind_grouping(text, table) for text in options.by or ())
    return ScoringJob(reader, predictor, options.interval, groupings, adjustment)


def _evaluate_table(
    table: Table,
    job: ScoringJob,
    selection: SaleSelection,
    options: EvaluateOptions,
    model_name: str,
    compared: Mapping[str, Predictor],
) -> Evaluation:
    predictor, target = job.predictor, job.reader.target
    diagnostics = list(selection.diagnostics)
    others = []
    for name, other in compared.items():
        other_sales, other_diagnostics = evaluate_compared_model(name, other, table, job, options)
        others.append(other_sales)
        diagnostics += other_diagnostics

    overall: list[Scores] = []
    for priced, fit_index in _iter_priced_fits(table, job):
        common = select_common_sales(priced, fit_index, others, options.trim)
        sales = common.by_model[0]
        overall.append(sales.compute_scores() | {"trimmed": common.trimmed_count})
    excluded_counts = priced.excluded_counts
    excluded_counts += {"that a compared model does not score": common.unshared_count}

    diagnostics += _iter_pricing_diagnostics(table, job, priced)
    diagnostics += diagnose_excluded_rows(excluded_counts)
    fits = predictor.model.fits if predictor.model and predictor.is_whole_path else ()
    sales_chasing = None if fits else detect_sales_chasing(sales.estimates, sales.prices)
    diagnostics += _iter_sale_diagnostics(predictor, target, sales, sales_chasing)

    sample = sales.select_rows(slice(None, None, len(sales.prices) // MAX_SAMPLE_SIZE + 1))
    if not fits:
        overall[0] |= estimate_unbiased_scores(sample)
    sales_by_model = dict(zip([model_name, *compared], common.by_model, strict=True))
    return Evaluation(
        target=target,
        overall=overall,
        penalties=tuple((fit.lambda_, fit.l1_penalty) for fit in fits),
        ranges=build_ranges(options.cod_range),
        deciles=[] if fits else score_deciles(sales),
        groupings={name: score_groups(sales, groups) for name, groups in common.groups.items()},
        sales_chasing=sales_chasing,
        models=compare_models(sales_by_model) if compared else [],
        on_training_data=selection.is_training_data,
        diagnostics=rank_diagnostics(diagnostics),
        sample=sample,
        files=table.files,
        read_row_count=table.row_count,
        excluded_counts=dict(excluded_counts),
    )


def _iter_priced_fits(table: Table, job: ScoringJob) -> Iterator[tuple[PricedSales, int]]:
    """Yield each fit's batch of estimates, and its index there. A long path takes several."""
    batch_size = max(MAX_ESTIMATE_COUNT // max(table.row_count, 1), 1)
    for start in range(0, len(job.predictor.intercepts), batch_size):
        predictor = job.predictor.select_fits(slice(start, start + batch_size))
        priced = collect_priced_sales(table, replace(job, predictor=predictor))
        for fit_index in range(len(priced.estimates)):
            yield priced, fit_index


def _iter_pricing_diagnostics(
    table: Table, job: ScoringJob, priced: PricedSales
) -> Iterator[Diagnostic]:
    yield from diagnose_prediction(
        job.predictor, table, priced.flag_counts, len(priced.prices), "`predict` shows which."
    )
    yield from diagnose_table(table, [job.reader.target])
    yield from iter_fit_condition_diagnostics(job.predictor, table, job.reader)
    if job.time_adjustment:
        yield from job.time_adjustment.iter_diagnostics(priced.outside_index_count)
    elif job.predictor.valuation_date:
        yield create_diagnostic("prices_not_adjusted")


def _iter_sale_diagnostics(
    predictor: Predictor, target: str, sales: ScoredSales, sales_chasing: SalesChasingTest | None
) -> Iterator[Diagnostic]:
    price_sample = sales.prices[:MAX_TOKEN_PRICE_SAMPLE_SIZE]
    lowest_price = float(sales.prices.min())
    yield from diagnose_token_prices(target, price_sample, len(sales.prices), lowest_price)
    if sales_chasing and sales_chasing.suspected:
        yield create_diagnostic(
            "sales_chasing",
            count=sales_chasing.central_count,
            half_width=sales_chasing.half_width,
            expected_count=round(sales_chasing.adjacent_count / 2),
        )
    if not predictor.target.is_price or predictor.is_whole_path:
        return
    checked_values = {"nonpositive_estimates": sales.estimates, "nonpositive_prices": sales.prices}
    for code, values in checked_values.items():
        count = int(np.count_nonzero(values <= 0))
        if count:
            yield create_diagnostic(code, count=count)
