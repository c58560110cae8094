"""`fit` and `path`: prepare the columns, build the design, sum its moments, solve and select."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lasso_cli.formula.nodes import Node
from lasso_cli.inference.names import is_date_name, rank_label_name
from lasso_cli.io import Progress, Source, Workers, as_sources, read_table, start_workers
from lasso_cli.model.fitted import FittedModel
from lasso_cli.options.declare import Frame
from lasso_cli.options.jobs import FitOptions, PathOptions
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.hashing import Holdout
from lasso_cli.selection.folds import (
    FoldSplitter,
    create_splitter,
    get_fold_key,
    limit_tested_folds,
)
from lasso_cli.selection.grid import plan_grid
from lasso_cli.selection.held_out import HeldOutSet
from lasso_cli.selection.moments import accumulate_moments
from lasso_cli.selection.penalties import (
    build_objective,
    find_unpenalized_categories,
    get_level_shares,
)
from lasso_cli.selection.search import Candidates, PenaltySearch
from lasso_cli.selection.training_set import TrainingSet
from lasso_cli.workflows.assembly import assemble_model
from lasso_cli.workflows.fit_result import FitResult
from lasso_cli.workflows.preparation import PreparedData, prepare_data
from lasso_cli.workflows.training_design import fit_design
lazy from lasso_cli.selection.huber_fit import BatchMapper, refine_with_huber_loss
lazy from lasso_cli.workflows.residuals import write_residuals

# Each fold of an expanded model costs as much as the model, and this many rows fix its penalty.
MIN_TESTED_ROW_COUNT = 2_000


def fit_model(
    sources: Sequence[Source], options: PathOptions, progress: Progress | None = None
) -> FittedModel:
    """One model if `options` are FitOptions, otherwise the whole path."""
    residuals_file = options.residuals if isinstance(options, FitOptions) else None
    with start_workers(options.scheduler, progress) as workers:
        table = read_table(
            sources,
            options,
            workers,
            expected_columns=[options.target] if options.target else [],
            verbatim=(lambda name: rank_label_name(name) > 0 or name in dict(options.role))
            if residuals_file
            else None,
            is_date_column=is_date_name,
        )
        key = get_fold_key(options, table)
        holdout = options.holdout and Holdout(options.holdout, options.seed, options.group_by or "")
        prepared = prepare_data(
            table,
            options,
            robust=options.wants_robust,
            fold_key=key,
            fold_columns=key.list_columns() if key and not options.time_split else [],
            keeps_constants=options.no_intercept,
            holdout=holdout or None,
        )
        splitter = _create_splitter(options, key, prepared)
        data = TrainingSet(table, prepared.reader, prepared.statistics, splitter)
        result = _search_penalty(options, prepared, data, workers)
        model = assemble_model(result)
        if residuals_file:
            write_residuals(residuals_file, result)
        return model


def _create_splitter(
    options: PathOptions, key: Node | None, prepared: PreparedData
) -> FoldSplitter:
    if not options.cross_validates:
        return FoldSplitter()
    spec, statistics = prepared.design_spec, prepared.statistics
    # A copy of a sale may have another date.
    content = tuple(source for source in spec.sources if source not in spec.time_sources)
    splitter = create_splitter(options, key, statistics, content if spec.is_robust else None)
    if options.expand and not options.filter_given("cv", "group_by", "select", "residuals"):
        return limit_tested_folds(splitter, statistics.row_count, MIN_TESTED_ROW_COUNT)
    return splitter


def _search_penalty(
    options: PathOptions, prepared: PreparedData, data: TrainingSet, workers: Workers
) -> FitResult:
    uses_huber_loss = options.get_loss(prepared.design_spec.is_robust) == "huber"
    training = fit_design(prepared, data, uses_huber_loss)
    design, weighting = training.design, training.weighting
    held_out = _read_held_out_sets(options, prepared, design, workers)
    moments = accumulate_moments(
        data, design, weighting, len(options.penalties or range(options.n_lambdas))
    )
    factors = training.compute_penalty_factors(moments.unweighted_total)
    objective = build_objective(options, design, factors, options.expand)
    threshold = weighting.threshold if weighting else np.inf
    search = PenaltySearch(
        options,
        objective,
        moments,
        moments.filter_splits(data.splitter.list_splits()),
        prepared.statistics.row_count,
        workers.progress,
        partial(held_out["valid"].compute_losses, design, threshold) if options.valid else None,
        get_level_shares(design),
        find_unpenalized_categories(design, objective),
        training.unscreened,
    )
    search, candidates = _search_l1_ratios(search, training.screening_sd)
    chosen = None
    if options.chooses:
        chosen = search.choose_index(candidates, options.select or "min")
    elif isinstance(options, FitOptions):
        chosen = 0
    if uses_huber_loss:
        batches = BatchMapper(data, design, moments.outlier_rows)
        candidates, chosen = _refine_fits(candidates, chosen, search, batches, threshold)
    return FitResult(prepared, data, training, held_out, search, candidates, chosen)


def _search_l1_ratios(
    search: PenaltySearch, screening_sd: float | None
) -> tuple[PenaltySearch, Candidates]:
    """Search each --l1-ratio's grid on the same folds. Return the one with the least error."""

    def search_ratio(l1_ratio: float) -> tuple[PenaltySearch, Candidates]:
        mixed = replace(search, objective=replace(search.objective, l1_ratio=l1_ratio))
        grid = plan_grid(search.options, mixed.problem, search.row_count, screening_sd)
        return mixed, mixed.search_grid(grid)

    def get_least_error(result: tuple[PenaltySearch, Candidates]) -> float:
        mixed, candidates = result
        index = mixed.choose_index(candidates, "min")
        errors = mixed.compute_criterion(candidates)
        assert errors is not None
        return float(errors[index])

    l1_ratios = search.options.l1_ratio
    if len(l1_ratios) == 1:
        return search_ratio(l1_ratios[0])
    return min(map(search_ratio, l1_ratios), key=get_least_error)


def _refine_fits(
    candidates: Candidates,
    chosen: int | None,
    search: PenaltySearch,
    batches: BatchMapper,
    threshold: float,
) -> tuple[Candidates, int | None]:
    """Refinement may add a term, and then --max-features needs another choice."""
    options, refined = search.options, set[int]()
    is_path = not isinstance(options, FitOptions)
    while not refined or (chosen is not None and chosen not in refined):
        indices = list(range(len(candidates.train_losses))) if is_path else [chosen or 0]
        path = refine_with_huber_loss(candidates.path, indices, search, batches, threshold)
        candidates = replace(candidates, path=path)
        refined.update(indices)
        if options.max_features is not None:
            chosen = search.choose_index(candidates, options.select or "min")
    return candidates, chosen


def _read_held_out_sets(
    options: PathOptions, prepared: PreparedData, design: Design, workers: Workers
) -> dict[str, HeldOutSet]:
    """By role: valid, test or both."""
    sets, reader = {}, prepared.reader
    for role, source in ("valid", options.valid), ("test", options.test):
        if source:
            table = read_table(
                as_sources(source.data if isinstance(source, Frame) else source),
                options,
                workers,
                expected_columns=[reader.target],
                day_first=prepared.table.day_first,
                units=design.units,
                is_date_column=is_date_name,
            )
            sets[role] = HeldOutSet.from_table(table, reader, design)
    if reader.holdout:
        sets["test"] = HeldOutSet.from_table(prepared.table, reader, design, reads_holdout=True)
    return sets
