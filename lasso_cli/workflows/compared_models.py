"""`evaluate --compare`: price the table with each other model, and align the sales."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Mask
from lasso_cli.diagnostics.prediction import diagnose_prediction
from lasso_cli.errors import DataError
from lasso_cli.evaluation.study import ScoredSales, find_untrimmed
from lasso_cli.formula.labels import Labels
from lasso_cli.io import Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import EvaluateOptions
from lasso_cli.workflows.predict import bind_predictor
from lasso_cli.workflows.priced_sales import PricedSales, ScoringJob, collect_priced_sales
from lasso_cli.workflows.sale_selection import select_sales


class CommonSales(NamedTuple):
    """The sales that every model prices and that --trim keeps."""

    by_model: list[ScoredSales]
    groups: dict[str, Labels]
    trimmed_count: int
    unshared_count: int  # sales that the first model prices, and another does not


def evaluate_compared_model(
    name: str, predictor: Predictor, table: Table, job: ScoringJob, options: EvaluateOptions
) -> tuple[PricedSales, list[Diagnostic]]:
    """Price the table with the target and the time adjustment of the first model's `job`."""
    try:
        predictor = bind_predictor(predictor, table)
        selection = select_sales(predictor, table, job.reader.target, options)
        own_job = ScoringJob(selection.reader, predictor, time_adjustment=job.time_adjustment)
        priced = collect_priced_sales(table, own_job)
    except DataError as error:
        raise DataError(f"--compare {name}: {error}") from None
    diagnostics = list(selection.diagnostics)
    diagnostics += diagnose_prediction(
        predictor, table, priced.flag_counts, len(priced.prices), "`predict` shows which."
    )
    warnings = []
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning":
            warnings.append(replace(diagnostic, message=f"{name}: {diagnostic.message}"))
    return priced, warnings


def select_common_sales(
    priced: PricedSales, fit_index: int, others: Sequence[PricedSales], trims: bool
) -> CommonSales:
    by_model = [priced.get_sales(fit_index)]
    groups = priced.groups
    if others:
        is_shared = np.logical_and.reduce([item.is_priced for item in (priced, *others)])
        if not is_shared.any():
            raise DataError("--compare: there is no sale that all the models score.")
        by_model = []
        for item in priced, *others:
            by_model.append(item.get_sales().select_rows(is_shared[item.is_priced]))
        groups = _select_group_rows(groups, is_shared[priced.is_priced])
    shared_count = len(by_model[0].prices)
    if trims:
        masks = [find_untrimmed(sales.estimates, sales.prices) for sales in by_model]
        is_kept = np.logical_and.reduce(masks)
        if not is_kept.any():
            raise DataError("--trim leaves no sale, because each is an outlier of some model.")
        by_model = [sales.select_rows(is_kept) for sales in by_model]
        groups = _select_group_rows(groups, is_kept)
    trimmed_count = shared_count - len(by_model[0].prices)
    return CommonSales(by_model, groups, trimmed_count, len(priced.prices) - shared_count)


def _select_group_rows(groups: dict[str, Labels], is_kept: Mask) -> dict[str, Labels]:
    return {name: Labels(labels.codes[is_kept], labels.names) for name, labels in groups.items()}
