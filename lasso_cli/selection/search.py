"""Solve a grid of penalties on all the rows and on each fold, and choose one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.errors import DataError
from lasso_cli.io import Progress
from lasso_cli.options.jobs import PathOptions
from lasso_cli.selection.folds import Split
from lasso_cli.selection.grid import Grid
from lasso_cli.selection.moments import FoldMoments
from lasso_cli.selection.penalties import find_absent_levels
from lasso_cli.selection.training_set import map_parallel
from lasso_cli.solver.cyclic import CyclicSettings
from lasso_cli.solver.moments import Summary
from lasso_cli.solver.path import LassoPath, compute_degrees_of_freedom, solve_path
from lasso_cli.solver.problem import Objective, Problem


@dataclass(frozen=True, eq=False)
class Candidates:
    """The fits at k penalties. Losses are sums of squares, without the outliers.

    Only `train_losses` are under the robust weights. Those weights come from a pilot that saw every
    row, so in a test fold they would favour the models that resemble the pilot.
    """

    path: LassoPath
    fold_paths: list[LassoPath]  # one for each split
    train_losses: Floats  # (k,)
    fold_losses: Floats  # (splits, k)
    valid_losses: Floats  # (k,), or empty without --valid

    @property
    def nonzero_counts(self) -> Indices:
        return np.asarray(np.count_nonzero(self.path.coefficients, axis=1))

    def concatenate_with(self, other: Candidates) -> Candidates:
        fold_paths = zip(self.fold_paths, other.fold_paths, strict=True)
        return Candidates(
            self.path.concatenate_with(other.path),
            [first.concatenate_with(second) for first, second in fold_paths],
            np.append(self.train_losses, other.train_losses),
            np.hstack([self.fold_losses, other.fold_losses]),
            np.append(self.valid_losses, other.valid_losses),
        )


@dataclass(frozen=True, eq=False)
class PenaltySearch:
    options: PathOptions
    objective: Objective
    moments: FoldMoments
    splits: list[Split]
    row_count: int
    progress: Progress
    compute_valid_losses: Callable[[Floats, Floats], Floats] | None = None
    level_shares: Floats | None = None
    unpenalized_categories: list[list[int]] = field(default_factory=list)
    # By test fold, and None for all the rows: the columns that screening did not choose.
    unscreened: Mapping[int | None, Mask] = field(default_factory=dict)

    @cached_property
    def problem(self) -> Problem:
        """On all the rows, without robust weights. It defines the scale of the penalty."""
        total = self.moments.unweighted_total
        return Problem(total, self._get_objective(None, total))

    def search_grid(self, grid: Grid) -> Candidates:
        """Solve each stage of the grid, until the least error is not at the last penalty."""
        candidates = None
        for lambdas in grid.stages:
            solved = self._solve_stage(lambdas, candidates)
            candidates = candidates.concatenate_with(solved) if candidates else solved
            if not self.options.chooses or not self._is_error_falling(candidates, grid.min_gain):
                break
        assert candidates
        return candidates

    def _is_error_falling(self, candidates: Candidates, min_gain: float) -> bool:
        if self.choose_index(candidates, "min") < len(candidates.train_losses) - 1:
            return False
        errors = self.compute_criterion(candidates)
        if errors is None or len(errors) < 2 or self.options.select in ("aic", "bic"):
            return True
        return bool(errors[-1] <= (1 - min_gain) * errors[-2])

    def compute_cv_errors(self, candidates: Candidates) -> tuple[Floats, Floats]:
        tested = (self.moments.get_unweighted_parts(split.test_fold) for split in self.splits)
        weights = np.array([sum(part.weight for part in parts) for parts in tested])
        return summarize_fold_errors(candidates.fold_losses, weights)

    def compute_criterion(self, candidates: Candidates) -> Floats | None:
        """What the rule minimizes: AIC or BIC, else the validation loss, else the CV error."""
        if self.options.select in ("aic", "bic"):
            count = max(self.problem.count, self.row_count)  # weights that sum to 1 are not one row
            degrees = compute_degrees_of_freedom(self.problem, candidates.path)
            degrees += self.objective.intercept
            mse = candidates.train_losses / self.moments.total.weight
            is_wide = self.problem.width >= count / 2
            return compute_information_criterion(self.options.select, mse, degrees, count, is_wide)
        if self.compute_valid_losses:
            return candidates.valid_losses
        return self.compute_cv_errors(candidates)[0] if self.splits else None

    def choose_index(self, candidates: Candidates, rule: str) -> int:
        errors, max_count = self.compute_criterion(candidates), self.options.max_features
        if errors is None:
            raise DataError("Too few rows remain for cross-validation. Give --lambda.")
        if max_count is not None:
            counts = candidates.nonzero_counts
            if counts.min() > max_count:
                raise DataError(
                    f"No penalty on the grid leaves at most {max_count} terms: the fewest is "
                    f"{counts.min()}. Raise --max-features, the penalties or --l1-ratio."
                )
            errors = np.where(counts <= max_count, np.minimum(errors, np.finfo(float).max), np.inf)
        standard_errors = self.compute_cv_errors(candidates)[1] if rule == "1se" else None
        return find_best_index(errors, standard_errors)

    def center_levels(self, path: LassoPath, means: Floats) -> None:
        """Make zero the average level, in place. A level that a fold lacks gets that average."""
        for columns in self.unpenalized_categories if self.options.solver == "exact" else ():
            average = path.coefficients[:, columns] @ means[columns]
            path.coefficients[:, columns] -= np.outer(average, means[columns] > 0)
            path.intercepts[:] += average

    def _get_objective(self, test_fold: int | None, training: Summary) -> Objective:
        is_barred = self.objective.barred | self.unscreened.get(test_fold, False)
        if self.level_shares is not None:
            is_barred = is_barred | find_absent_levels(training, self.level_shares)
        return replace(self.objective, barred=is_barred)

    def _solve_stage(self, lambdas: Floats, previous: Candidates | None) -> Candidates:
        splits: list[Split | None] = [None, *self.splits]
        starts: list[Floats | None] = [None] * len(splits)
        if previous:
            starts = [path.coefficients[-1] for path in (previous.path, *previous.fold_paths)]
        paths, losses, width = [], [], self.problem.width
        jobs = zip(splits, starts, strict=True)
        for path, loss in map_parallel(partial(self._solve_split, lambdas), jobs, width):
            paths.append(path)
            losses.append(loss)
            self.progress("Solving", len(paths) / len(splits))
        valid_losses = np.empty(0)
        if self.compute_valid_losses:
            valid_losses = self.compute_valid_losses(paths[0].intercepts, paths[0].coefficients)
        fold_losses = np.reshape(losses[1:], (-1, len(lambdas)))
        return Candidates(paths[0], paths[1:], losses[0], fold_losses, valid_losses)

    def _solve_split(
        self, lambdas: Floats, job: tuple[Split | None, Floats | None]
    ) -> tuple[LassoPath, Floats]:
        (split, start), moments, options = job, self.moments, self.options
        training = moments.merge_folds(split.training_folds) if split else moments.total
        scored = moments.get_unweighted_parts(split.test_fold) if split else [moments.total]
        objective = self._get_objective(split.test_fold if split else None, training)
        reference = self.problem if moments.remainders else None
        problem = Problem(training, objective, moments.total.weight, reference)
        settings = None
        if options.solver == "cyclic":
            settings = CyclicSettings(
                options.tolerance,
                options.max_sweeps,
                options.patience,
                options.start,
                options.assume_unit_variance,
            )
        path = solve_path(problem, lambdas, settings, options.relax, start)
        self.center_levels(path, problem.mean)
        losses = [part.compute_rss(path.intercepts, path.coefficients) for part in scored]
        return path, np.sum(losses, axis=0)


def summarize_fold_errors(losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean error and its standard error, from (folds, k) losses and the folds' weights."""
    errors = losses / weights[:, None]
    means = weights @ errors / weights.sum()
    scale = np.where(means > 0, means, 1)  # squaring a huge error would overflow
    variances = weights @ (errors / scale - means / scale) ** 2 / weights.sum()
    return means, scale * np.sqrt(variances / max(len(weights) - 1, 1))


def find_best_index(errors: Floats, standard_errors: Floats | None = None) -> int:
    """The first (largest) penalty with the least error, or within one standard error of it."""
    best = int(errors.argmin())
    if standard_errors is None:
        return best
    return int(np.argmax(errors <= errors[best] + standard_errors[best]))


def compute_information_criterion(
    rule: str, mse: Floats, degrees: Floats, count: float, is_wide: bool
) -> Floats:
    """n*log(RSS/n) + 2k for AIC, or + k*log(n) for BIC.

    As k nears n the RSS goes to zero, and both would choose the largest model. So for a wide design
    the cost of k is multiplied by n/(n - k - 1), which makes the AIC the corrected AICc.
    """
    costs = degrees * (2 if rule == "aic" else np.log(count))
    if is_wide:
        costs = costs * count / np.maximum(count - degrees - 1, 1e-9)
    deviances = count * np.log(np.maximum(mse, max(mse.max() * 1e-14, 1e-300)))
    return np.where(degrees < count, deviances + costs, np.inf)
