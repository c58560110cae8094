"""One pass over the rows gives the moments of each fold."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from lasso_cli.array_types import Indices
from lasso_cli.memory import require_memory
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.folds import Split
from lasso_cli.selection.training_set import TrainingSet, map_sample_folds
from lasso_cli.selection.weighting import RobustWeighting
from lasso_cli.solver.moments import Rows, Summary, choose_summary_type


@dataclass(eq=False)
class _Part:
    """The moments of some rows, under the robust weights w and under 1 - w."""

    weighted: Summary | None = None
    remainder: Summary | None = None  # without the outliers
    outlier_rows: list[Indices] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class FoldMoments:
    folds: dict[int, Summary]  # under the robust weights; a fold of outliers alone is absent
    remainders: dict[int, Summary]  # what the robust weights take from each fold's sales
    outlier_rows: Indices  # in the table, ascending

    @cached_property
    def total(self) -> Summary:
        return self.merge_folds(self.folds)

    @cached_property
    def unweighted_total(self) -> Summary:
        """Of all the rows but the outliers, with only the user's weights."""
        return self.total.merge_with(*(self.remainders[fold] for fold in sorted(self.remainders)))

    def get_unweighted_parts(self, fold: int) -> list[Summary]:
        """Summaries that add up to the fold's rows, without the outliers and robust weights."""
        return [parts[fold] for parts in (self.folds, self.remainders) if fold in parts]

    def merge_folds(self, folds: Iterable[int]) -> Summary:
        """Merged and not subtracted from the total, in which one extreme value would remain."""
        first, *others = (self.folds[fold] for fold in sorted(folds) if fold in self.folds)
        return first.merge_with(*others)

    def filter_splits(self, splits: Iterable[Split]) -> list[Split]:
        """Those that have rows on both sides."""
        splits = (split for split in splits if split.test_fold in self.folds)
        return [split for split in splits if not self.folds.keys().isdisjoint(split.training_folds)]


def accumulate_moments(
    data: TrainingSet, design: Design, weighting: RobustWeighting | None, lambda_count: int = 1
) -> FoldMoments:
    row_count, width = data.statistics.row_count, len(design.features)
    summary_type = choose_summary_type(row_count, width, data.splitter.fold_count)
    _check_memory(design, row_count, summary_type is Rows, data.splitter.fold_count, lambda_count)
    summarize = partial(
        _summarize_sales, summary_type, design, data.reader.is_logged, weighting, True
    )
    return _merge_parts(data.map_folds(summarize, width, "Summing"))


def accumulate_sample_moments(
    sample: Sales,
    folds: Indices,
    design: Design,
    is_logged: bool,
    weighting: RobustWeighting | None,
) -> FoldMoments:
    """Like `accumulate_moments`, but with no `remainders`."""
    width, fold_count = len(design.features), int(folds.max()) + 1
    summary_type = choose_summary_type(len(sample), width, fold_count)
    _check_memory(design, len(sample), summary_type is Rows, fold_count, 1)
    summarize = partial(_summarize_sales, summary_type, design, is_logged, weighting, False)
    return _merge_parts(map_sample_folds(summarize, sample, folds, width))


def _merge_parts(parts: Iterable[tuple[int, _Part]]) -> FoldMoments:
    folds, remainders = dict[int, Summary](), dict[int, Summary]()
    outlier_rows = [np.empty(0, np.intp)]
    for fold, part in parts:
        if part.weighted:
            folds[fold] = _merge_summaries(folds.get(fold), part.weighted)
        if part.remainder:
            remainders[fold] = _merge_summaries(remainders.get(fold), part.remainder)
        outlier_rows += part.outlier_rows
    return FoldMoments(folds, remainders, np.sort(np.concatenate(outlier_rows)))


def _merge_summaries(total: Summary | None, summary: Summary) -> Summary:
    return total.merge_with(summary) if total else summary


def _summarize_sales(
    summary_type: type[Summary],
    design: Design,
    is_logged: bool,
    weighting: RobustWeighting | None,
    keeps_remainder: bool,
    sales: Sales,
) -> _Part:
    part, width = _Part(), len(design.features)
    response = np.log(sales.prices) if is_logged else sales.prices
    is_suspect = weighting.find_suspects(sales) if weighting else np.empty(0, bool)
    # Merging two batches costs as much as adding `width` rows.
    min_row_count = 256 if summary_type is Rows else max(2 * width, 256)
    batches = design.iter_batches(sales.create_evaluator(), range(width), 1, min_row_count)
    for rows, x in batches:
        y, weights = response[rows], None if sales.weights is None else sales.weights[rows]
        if weighting:
            robust = weighting.compute_weights(weighting.compute_residuals(x, y), is_suspect[rows])
            given = np.ones(len(y)) if weights is None else weights
            weights = given * robust
            part.outlier_rows.append(sales.row_indices[rows][robust == 0])
            outer = np.flatnonzero((robust > 0) & (robust < 1))
            if keeps_remainder and len(outer):
                rest = summary_type.from_rows(x.T[:, outer].T, y[outer], (given - weights)[outer])
                part.remainder = _merge_summaries(part.remainder, rest)
        if weights is None or weights.any():
            part.weighted = _merge_summaries(part.weighted, summary_type.from_rows(x, y, weights))
    return part


def _check_memory(
    design: Design, row_count: int, keeps_rows: bool, fold_count: int, lambda_count: int
) -> None:
    width = len(design.features)
    cell_count = row_count * width if keeps_rows else (3 * fold_count + 6) * width**2
    widest = Counter(feature.term for feature in design.features).most_common(1)
    detail = "".join(f", {count:,} of them from `{term[:60]}`" for term, count in widest)
    require_memory(
        8 * (cell_count + (fold_count + 8) * lambda_count * width),
        f"the fit has {row_count:,} rows and {width:,} columns{detail}. "
        "Use fewer terms, levels or folds.",
    )
