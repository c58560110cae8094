"""Gather what a penalty search found into a FittedModel."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.model import fitted
from lasso_cli.model.attribution import add_district_effects, split_by_group, split_coefficients
from lasso_cli.model.intervals import ResidualQuantiles
from lasso_cli.model.price_index import PriceIndex
from lasso_cli.model.reliability import build_checks, build_extra_variance
from lasso_cli.preprocessing.specs import EXCLUSION_REASONS
from lasso_cli.selection.penalties import compute_column_sds
from lasso_cli.solver.certificate import KKT_BOUND
from lasso_cli.solver.moments import Summary
from lasso_cli.text import format_count
from lasso_cli.version import __version__
from lasso_cli.workflows.fit_diagnostics import list_input_files, run_diagnostics
from lasso_cli.workflows.fit_result import FitResult
from lasso_cli.workflows.fit_scores import estimate_held_out, iter_fit_scores

MAX_TRACED_TERM_COUNT = 40  # terms whose whole path a model file keeps, for plots
MAX_INDEX_RESIDUAL = 3  # in SDs; the price index clips residuals there


def assemble_model(result: FitResult) -> fitted.FittedModel:
    prepared, design, total = result.prepared, result.design, result.search.moments.unweighted_total
    coefficients = np.zeros(len(design.features))
    if result.chosen is not None:
        coefficients = result.candidates.path.coefficients[result.chosen]
    by_input = _compute_effect_sds(
        split_coefficients(design, coefficients, lambda f: f.inputs), total
    )
    input_sds = np.array([by_input.get(index, 0.0) for index in range(len(design.inputs))])
    importance = _compute_effect_sds(split_by_group(design, coefficients), total)
    inputs, calendar = result.training.inputs, prepared.calendar
    if design.map:
        design = add_district_effects(design, coefficients, total.mean[:-1], inputs.shuffled_sample)
    price_index, drift_sd = _build_price_index(result, coefficients), None
    if price_index and calendar.time and calendar.time_range:
        drift_sd = price_index.build_drift_sd(calendar.time, calendar.time_range[1])
    columns = _list_stored_columns(result)
    weighting, is_robust = result.training.weighting, prepared.design_spec.is_robust
    resolved: dict[str, object] = {
        "target": result.target.name,
        "log_target": result.target.logged,
        "robust": is_robust,
        "l1_ratio": result.search.objective.l1_ratio,
    }
    if len(result.options.l1_ratio) > 1:
        resolved["l1_ratio_candidates"] = list(result.options.l1_ratio)
    return fitted.FittedModel(
        program_version=__version__,
        target=result.target,
        is_path=result.is_path,
        fits=tuple(
            _build_fit(result, index, columns, *scored)
            for index, scored in zip(result.kept_indices, iter_fit_scores(result), strict=True)
        ),
        choice=None
        if result.chosen is None
        else fitted.Choice(result.chosen, _describe_choice(result)),
        huber_threshold=weighting.threshold if weighting and weighting.uses_huber_loss else None,
        rows=fitted.RowCounts(
            prepared.table.row_count,
            prepared.statistics.row_count,
            total.weight,
            dict(prepared.statistics.excluded_counts),
            len(result.search.moments.outlier_rows),
        ),
        importance=dict(sorted(importance.items(), key=lambda item: -item[1])),
        columns=prepared.specs,
        columns_left_out={
            name: EXCLUSION_REASONS[spec.role]
            for name, spec in prepared.specs.items()
            if spec.role in EXCLUSION_REASONS and name not in design.source_columns
        },
        diagnostics=tuple(run_diagnostics(result)),
        inputs=tuple(
            fitted.InputFile(role, PurePath(file).name, *fingerprint)
            for role, file, fingerprint in list_input_files(result)
        ),
        checksum=prepared.statistics.checksum,
        options=result.options.to_dict() | resolved | {"loss": result.options.get_loss(is_robust)},
        day_first=prepared.table.day_first,
        holdout=prepared.reader.holdout,
        design=replace(design, features=tuple(design.features[column] for column in columns)),
        feature_means=tuple(total.mean[columns].tolist()),
        feature_sds=tuple(compute_column_sds(total)[columns].tolist()),
        calendar=calendar,
        checks=tuple(build_checks(design, inputs, calendar, input_sds)),
        house_conditions=tuple(prepared.list_house_conditions()),
        trace=_build_trace(result, columns),
        residuals=_build_residual_quantiles(result),
        extra_variance=build_extra_variance(design, inputs, input_sds, drift_sd),
        price_index=price_index,
    )


def _list_stored_columns(result: FitResult) -> Indices:
    """All but the screened products that no kept fit uses."""
    is_used = result.candidates.path.coefficients[result.kept_indices].any(axis=0)
    is_product = np.array([feature.kind == "product" for feature in result.design.features], bool)
    return np.flatnonzero(is_used | ~is_product)


def _compute_effect_sds[Key](parts: dict[Key, Floats], total: Summary) -> dict[Key, float]:
    if not parts:
        return {}
    vectors = np.column_stack([list(parts.values()), np.zeros(len(parts))])
    sds = np.sqrt(np.maximum(total.compute_quadratic_forms(vectors), 0) / total.weight)
    return dict(zip(parts, sds.tolist(), strict=True))


def _build_fit(
    result: FitResult,
    index: int,
    columns: Indices,
    scores: dict[str, fitted.Scores],
    smearing: float,
) -> fitted.Fit:
    path, problem = result.candidates.path, result.search.problem
    intercept, coefficients = float(path.intercepts[index]), path.coefficients[index]
    constant, weights = problem.scaling.normalize_coefficients(intercept, coefficients)
    columns = np.flatnonzero(coefficients) if result.is_path else columns
    names = [result.design.names[column] for column in columns.tolist()]
    lambda_, kkt, gap = (
        float(values[index]) for values in (path.lambdas, path.kkt, path.duality_gaps)
    )
    given = result.options.l1_penalty
    return fitted.Fit(
        lambda_=lambda_,
        l1_penalty=given[index] if given else 2 * float(problem.count) * lambda_,
        intercept=intercept,
        coefficients=dict(zip(names, coefficients[columns].tolist(), strict=True)),
        normalized=fitted.NormalizedWeights(
            float(constant), dict(zip(names, weights[columns].tolist(), strict=True))
        ),
        certificate=fitted.Certificate(kkt, None if np.isnan(gap) else gap, kkt <= KKT_BOUND),
        scores=scores,
        sweeps=path.sweeps[index] if path.sweeps else None,
        smearing=smearing,
    )


def _describe_choice(result: FitResult) -> str:
    options = result.options
    if not options.chooses:
        return "given"
    if not result.candidates.path.lambdas[0]:
        return "no penalty would change this model"
    reason = (
        f"the least error on {options.valid.name}"
        if options.valid
        else f"the least error in {result.data.splitter}"
    )
    if options.select == "1se":
        reason = f"the largest within one standard error of {reason}"
    elif options.select in ("aic", "bic"):
        reason = f"the least {options.select.upper()}"
    if options.max_features is not None:
        reason += f", with at most {format_count(options.max_features, 'term')}"
    return reason


def _build_trace(result: FitResult, columns: Indices) -> fitted.Trace:
    candidates, options, search = result.candidates, result.options, result.search
    errors, criterion, standard_errors = search.compute_criterion(candidates), "", np.empty(0)
    is_weighted = bool(search.moments.remainders)
    if options.select in ("aic", "bic"):
        criterion = options.select.upper()
    elif options.valid:
        criterion = "validation Huber loss" if is_weighted else "validation RSS"
    elif errors is not None:
        criterion = "cross-validation MSE"
        standard_errors = search.compute_cv_errors(candidates)[1]
    sizes = np.abs(candidates.path.coefficients)
    peaks = sizes[: (result.chosen or 0) + 1].max(axis=0) * compute_column_sds(search.moments.total)
    leading = columns[
        np.argsort(-peaks[columns], kind="stable")[: 0 if result.is_path else MAX_TRACED_TERM_COUNT]
    ]
    return fitted.Trace(
        tuple(candidates.path.lambdas.tolist()),
        tuple(candidates.nonzero_counts.tolist()),
        tuple(sizes.sum(axis=1).tolist()),
        criterion,
        () if errors is None else tuple(e if np.isfinite(e) else None for e in errors.tolist()),
        tuple(standard_errors.tolist()),
        {
            result.design.names[j]: tuple(candidates.path.coefficients[:, j].tolist())
            for j in leading
        },
    )


def _build_residual_quantiles(result: FitResult) -> ResidualQuantiles | None:
    """From the folds, or else from --valid. Outliers do not count."""
    if result.chosen_estimates is None:
        return None
    estimates, response = result.chosen_estimates.out_of_fold, result.response
    is_kept = ~np.isnan(estimates) & ~result.is_outlier
    if not is_kept.any() and "valid" in result.held_out:
        sales, estimates = estimate_held_out(result, "valid")
        response, weighting = result.prepared.reader.get_response(sales), result.training.weighting
        is_kept = np.abs(response - estimates) <= (weighting.cutoff if weighting else np.inf)
    return (
        ResidualQuantiles.from_predictions(estimates[is_kept], response[is_kept])
        if is_kept.any()
        else None
    )


def _build_price_index(result: FitResult, coefficients: Floats) -> PriceIndex | None:
    calendar, design, estimates = result.prepared.calendar, result.design, result.chosen_estimates
    if not (calendar.time and calendar.time_range and estimates):
        return None
    time_sources = result.prepared.design_spec.time_sources
    is_time = [all(design.sources[i] in time_sources for i in f.inputs) for f in design.features]
    evaluator = result.sample.create_evaluator()
    [time_effects] = design.compute_predictions(
        evaluator, np.zeros(1), (coefficients * is_time)[None]
    )
    times, residuals = (
        evaluator.evaluate_numbers(calendar.time),
        result.response - estimates.in_sample,
    )
    rows = (
        (times >= calendar.time_range[0]) & (times <= calendar.time_range[1]) & ~result.is_outlier
    )
    if not rows.any():
        return None
    limit = MAX_INDEX_RESIDUAL * residuals[rows].std()
    return PriceIndex.from_sales(
        times[rows], time_effects[rows], np.clip(residuals[rows], -limit, limit)
    )
