"""What a penalty search found, and its estimates for the sampled rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.model.fitted import Target
from lasso_cli.options.jobs import FitOptions, PathOptions
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.held_out import HeldOutSet
from lasso_cli.selection.search import Candidates, PenaltySearch
from lasso_cli.selection.training_set import TrainingSet
from lasso_cli.workflows.preparation import PreparedData
from lasso_cli.workflows.training_design import TrainingDesign

MAX_ESTIMATED_FIT_COUNT = 25  # at a time


class Estimates(NamedTuple):
    """One fit's estimates of the sampled training rows, on the fitted scale."""

    in_sample: Floats
    out_of_fold: Floats  # NaN for a row that no split tests


@dataclass(frozen=True, eq=False)
class FitResult:
    prepared: PreparedData
    data: TrainingSet
    training: TrainingDesign
    held_out: dict[str, HeldOutSet]
    search: PenaltySearch
    candidates: Candidates
    chosen: int | None

    @property
    def options(self) -> PathOptions:
        return self.search.options

    @property
    def design(self) -> Design:
        return self.training.design

    @property
    def sample(self) -> Sales:
        return self.prepared.statistics.sample

    @property
    def is_path(self) -> bool:
        return not isinstance(self.options, FitOptions)

    @cached_property
    def kept_indices(self) -> list[int]:
        """Of the fits that the model holds."""
        return (
            list(range(len(self.candidates.train_losses))) if self.is_path else [self.chosen or 0]
        )

    @cached_property
    def response(self) -> Floats:
        return self.prepared.reader.get_response(self.sample)

    @cached_property
    def sample_folds(self) -> Indices:
        return self.data.assign_sample_folds()

    @cached_property
    def is_outlier(self) -> Mask:
        return self.sample.find_rows(self.search.moments.outlier_rows)

    @cached_property
    def target(self) -> Target:
        reader, summary = self.prepared.reader, self.prepared.statistics.target
        low, high = summary.low, summary.high
        if len(self.search.moments.outlier_rows):
            prices = self.sample.prices[~self.is_outlier]
            low, high = float(prices.min()), float(prices.max())
        return Target(
            reader.target, reader.is_logged, reader.skips_zeros, summary.low > 0, low, high
        )

    @cached_property
    def chosen_estimates(self) -> Estimates | None:
        return None if self.chosen is None else next(self.iter_estimates([self.chosen]))

    def get_fold_models(self, indices: list[int]) -> dict[int, tuple[Floats, Floats]]:
        """By test fold: the intercepts and coefficients that were fitted without it."""
        paths = zip(self.search.splits, self.candidates.fold_paths, strict=True)
        return {
            s.test_fold: (path.intercepts[indices], path.coefficients[indices]) for s, path in paths
        }

    def iter_estimates(self, indices: list[int]) -> Iterator[Estimates]:
        path = self.candidates.path
        for start in range(0, len(indices), MAX_ESTIMATED_FIT_COUNT):
            block = indices[start : start + MAX_ESTIMATED_FIT_COUNT]
            full_model = path.intercepts[block], path.coefficients[block]
            estimates = estimate_sales(
                self.design, full_model, self.get_fold_models(block), self.sample, self.sample_folds
            )
            yield from map(Estimates, *estimates, strict=True)


def estimate_sales(
    design: Design,
    full_model: tuple[Floats, Floats],
    fold_models: dict[int, tuple[Floats, Floats]],
    sales: Sales,
    folds: Indices,
) -> tuple[Floats, Floats]:
    """The (k, n) estimates by k fits on all the rows, and by the fits without each row's fold."""
    fit_count = len(full_model[0])
    in_sample, out_of_fold = np.full((2, fit_count, len(sales)), np.nan)
    for fold in np.flatnonzero(np.bincount(folds)).tolist():
        rows = np.flatnonzero(folds == fold)
        models = [full_model, *([fold_models[fold]] if fold in fold_models else [])]
        intercepts, coefficients = (np.concatenate(parts) for parts in zip(*models, strict=True))
        estimates = design.compute_predictions(
            sales.select_rows(rows).create_evaluator(), intercepts, coefficients
        )
        in_sample[:, rows] = estimates[:fit_count]
        if fold in fold_models:
            out_of_fold[:, rows] = estimates[fit_count:]
    return in_sample, out_of_fold
