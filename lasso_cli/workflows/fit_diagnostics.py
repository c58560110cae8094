"""Run the diagnostics of a fit."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from lasso_cli.diagnostics.columns import (
    diagnose_calendar,
    diagnose_inputs,
    diagnose_specs,
    diagnose_values,
)
from lasso_cli.diagnostics.fit import (
    diagnose_duplicate_rows,
    diagnose_repeated_ids,
    diagnose_residuals,
)
from lasso_cli.diagnostics.messages import create_diagnostic, rank_diagnostics
from lasso_cli.diagnostics.table import (
    diagnose_excluded_rows,
    diagnose_table,
    diagnose_token_prices,
)
from lasso_cli.inference.names import rank_id_name
from lasso_cli.io import Fingerprint, normalize_name
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.preprocessing.design import CategoryInput, Design
from lasso_cli.preprocessing.sales import format_row_counts
from lasso_cli.preprocessing.specs import Role
from lasso_cli.workflows.fit_result import FitResult
from lasso_cli.workflows.preparation import PreparedData


def run_diagnostics(result: FitResult) -> list[Diagnostic]:
    """Files are named without their directories, so a model is the same wherever it was fitted."""
    diagnostics = [
        *diagnose_preparation(result.prepared, result.design),
        *_diagnose_fit(result),
        *_diagnose_held_out_sets(result),
    ]
    for _, file, _ in list_input_files(result):
        diagnostics = [_replace_text(item, file, PurePath(file).name) for item in diagnostics]
    return rank_diagnostics(diagnostics)


def list_input_files(result: FitResult) -> list[tuple[str, str, Fingerprint]]:
    """Each file's role, path and fingerprint."""
    tables = {"data": result.prepared.table}
    tables |= {
        role: held.table for role, held in result.held_out.items() if not held.reader.holdout
    }
    return [(role, *file) for role, table in tables.items() for file in table.files]


def diagnose_preparation(prepared: PreparedData, design: Design) -> Iterator[Diagnostic]:
    table, statistics, target = prepared.table, prepared.statistics, prepared.reader.target
    yield from diagnose_table(table, [target, *design.numeric_columns], quotes_words=False)
    yield from diagnose_excluded_rows(statistics.excluded_counts)
    yield from diagnose_specs(prepared.specs, prepared.leaks, design)
    yield from diagnose_calendar(prepared.calendar)
    yield from diagnose_inputs(design, statistics, prepared.design_spec.is_expanded)
    yield from diagnose_values(table, design, statistics)


def _diagnose_fit(result: FitResult) -> Iterator[Diagnostic]:
    prepared, options, estimates = result.prepared, result.options, result.chosen_estimates
    table, statistics, target = prepared.table, prepared.statistics, result.target
    outlier_count = len(result.search.moments.outlier_rows)
    if estimates:
        fitted = np.where(
            np.isnan(estimates.out_of_fold), estimates.in_sample, estimates.out_of_fold
        )
        yield from diagnose_residuals(
            table, target, result.sample, fitted, result.is_outlier, outlier_count
        )
    fitted_prices = result.sample.prices[~result.is_outlier]
    fitted_count = statistics.row_count - outlier_count
    yield from diagnose_token_prices(target.name, fitted_prices, fitted_count, target.low)
    if result.search.splits and not options.filter_given("fold_column", "group_by", "time_split"):
        ids = [
            name
            for name, spec in prepared.specs.items()
            if spec.role == Role.ID and rank_id_name(name) > 1
        ]
        if ids:
            yield from diagnose_repeated_ids(table, max(ids, key=rank_id_name))
        if not prepared.design_spec.is_robust:
            yield from diagnose_duplicate_rows(result.sample)
    signed = set(map(normalize_name, (*options.positive, *options.negative)))
    for item in result.design.inputs:
        if isinstance(item, CategoryInput) and normalize_name(item.name) in signed:
            yield create_diagnostic("unordered_sign", [item.name])


def _diagnose_held_out_sets(result: FitResult) -> Iterator[Diagnostic]:
    prepared = result.prepared
    for role, held in result.held_out.items():
        if held.statistics.excluded_counts:
            counts = format_row_counts(held.statistics.excluded_counts)
            yield create_diagnostic("held_out_rows_excluded", role=role, counts=counts)
        if held.reader.holdout:
            continue
        columns = [prepared.reader.target, *result.design.numeric_columns]
        yield from diagnose_table(held.table, columns, quotes_words=False)
        shares_file = not set(held.table.fingerprints).isdisjoint(prepared.table.fingerprints)
        if shares_file or prepared.statistics.checksum.has_same_prices(held.statistics.checksum):
            yield create_diagnostic("scored_on_training_data", role=role)


def _replace_text(diagnostic: Diagnostic, old: str, new: str) -> Diagnostic:
    values = {
        key: value.replace(old, new) if isinstance(value, str) else value
        for key, value in diagnostic.values.items()
    }
    return replace(diagnostic, message=diagnostic.message.replace(old, new), values=values)
