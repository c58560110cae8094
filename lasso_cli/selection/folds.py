"""Which fold each row is in. That depends on the row alone, never on chunks or threads."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.errors import DataError, LimitError
from lasso_cli.formula.labels import normalize_level
from lasso_cli.formula.nodes import Node, make_column
from lasso_cli.io import Table
from lasso_cli.options.penalty import MAX_FOLDS, SelectionOptions
from lasso_cli.preprocessing.hashing import encode_groups, hash_integers, hash_rows
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.statistics import ColumnStatistics
from lasso_cli.text import format_count

DEFAULT_FOLD_COUNT = 10


class Split(NamedTuple):
    training_folds: list[int]
    test_fold: int


@dataclass(frozen=True, eq=False)
class FoldSplitter:
    """Assigns the rows to `fold_count` folds at random, by their rank among the used rows."""

    fold_count: int = 1
    seed: int = 0

    def assign_folds(self, sales: Sales, ranks: Indices) -> Indices:
        # Each run of `fold_count` rows has one row of every fold, so no fold is empty or large.
        runs, offsets = np.divmod(ranks, self.fold_count)
        rotations = (hash_integers(runs, self.seed) >> np.uint64(32)).astype(np.intp)
        return np.asarray((offsets + rotations) % self.fold_count)

    def list_splits(self) -> list[Split]:
        folds = range(self.fold_count if self.fold_count > 1 else 0)
        return [Split([fold for fold in folds if fold != test], test) for test in folds]

    def __str__(self) -> str:
        return f"{self.fold_count}-fold cross-validation"


@dataclass(frozen=True, eq=False, kw_only=True)
class PredefinedSplitter(FoldSplitter):
    key: Node
    folds_by_level: dict[str, int] = field(default_factory=dict)

    def assign_folds(self, sales: Sales, ranks: Indices) -> Indices:
        labels = sales.get_labels(self.key)
        return labels.map_keys(lambda level: self.folds_by_level.get(level, 0), np.intp)

    def __str__(self) -> str:
        return f"{super().__str__()} on {self.key.column_name}"


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupSplitter(FoldSplitter):
    """A group is a value of `key` or, without one, the rows with equal prices and `sources`."""

    key: Node | None = None
    sources: tuple[Node, ...] = ()
    cuts: Floats = field(default_factory=lambda: np.empty(0))

    def hash_groups(self, sales: Sales, ranks: Indices) -> Floats:
        if self.key:
            groups = encode_groups(sales.values[self.key], ranks)
            return hash_integers(groups, self.seed).astype(float)
        hashes = hash_rows(sales.prices, [sales.values[source] for source in self.sources])
        return hash_integers(hashes, self.seed).astype(float)

    def assign_folds(self, sales: Sales, ranks: Indices) -> Indices:
        return np.searchsorted(self.cuts, self.hash_groups(sales, ranks), "right")

    def __str__(self) -> str:
        grouping = f" grouped by {self.key.column_name}" if self.key else ""
        return super().__str__() + grouping


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialSplitter(GroupSplitter):
    """Its last fold holds most of the rows, and is never tested."""

    tested_share: float

    def list_splits(self) -> list[Split]:
        return super().list_splits()[:-1]

    def __str__(self) -> str:
        folds = format_count(self.fold_count - 1, "cross-validation fold")
        return f"{folds}, {self.tested_share:.0%} of the rows"


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeSplitter(FoldSplitter):
    key: Node
    cuts: Floats

    def assign_folds(self, sales: Sales, ranks: Indices) -> Indices:
        return np.searchsorted(self.cuts, sales.get_numbers(self.key), "right")

    def list_splits(self) -> list[Split]:
        return [Split(list(range(test)), test) for test in range(1, self.fold_count)]

    def __str__(self) -> str:
        return f"{self.fold_count - 1} forward splits in {self.key.value}"


def get_fold_key(options: SelectionOptions, table: Table) -> Node | None:
    """The expression that the folds depend on, if any."""
    name = options.fold_column or options.group_by or options.time_split
    if not name:
        return None
    key = make_column(table.find_column(name))
    if options.time_split and table.get_kind(name) not in ("date", "number"):
        raise DataError(f"--time-split needs dates or numbers, and `{key.value}` holds neither.")
    is_numeric = table.get_kind(name) != "text" and not table.get_invalid_cells(name)
    return key if options.time_split or (options.group_by and is_numeric) else Node("cat", (key,))


def create_splitter(
    options: SelectionOptions,
    key: Node | None,
    statistics: ColumnStatistics,
    content_sources: tuple[Node, ...] | None,
) -> FoldSplitter:
    """With `content_sources`, copies of a sale share a fold, and row order does not matter."""
    sample = statistics.sample
    if key is None and content_sources is None:
        count = _choose_fold_count(options, statistics.row_count, "rows")
        return FoldSplitter(count, options.seed)
    if key is None or options.group_by:
        groups = GroupSplitter(1, options.seed, key=key, sources=content_sources or ())
        hashes = groups.hash_groups(sample, statistics.sample_ranks)
        unit = f"groups in `{key.column_name}`" if key else "different rows"
        count = _choose_fold_count(options, len(np.unique(hashes)), unit)
        cuts = _find_even_cuts(hashes, None, count)
        return GroupSplitter(count, options.seed, key=key, sources=groups.sources, cuts=cuts)
    name, summary = key.column_name, statistics.summaries[key]
    if summary.missing_count:
        raise DataError(
            f"`{name}` sets the folds, but is missing on {summary.missing_count:,} row(s). "
            "Fill those cells, or leave the rows out with --where."
        )
    if options.time_split:
        times, unit = sample.get_numbers(key), f"different values in `{name}`"
        count = 1 + _choose_fold_count(options, len(np.unique(times)), unit)
        return TimeSplitter(count, key=key, cuts=_find_even_cuts(times, sample.weights, count))
    levels = sorted(set(map(normalize_level, summary.level_counts)))
    if len(levels) > MAX_FOLDS:
        raise LimitError(
            f"`{name}` has more than {MAX_FOLDS:,} values, the most folds. Try --group-by."
        )
    if len(levels) < 2:
        raise DataError(f"--fold-column needs at least two values, and `{name}` has one.")
    folds_by_level = {level: fold for fold, level in enumerate(levels)}
    return PredefinedSplitter(len(levels), key=key, folds_by_level=folds_by_level)


def limit_tested_folds(splitter: FoldSplitter, row_count: int, min_tested: int) -> FoldSplitter:
    """Test only as many folds as hold `min_tested` of the `row_count` rows. Two become one."""
    count = math.ceil(splitter.fold_count * min_tested / row_count)
    if not isinstance(splitter, GroupSplitter) or count >= splitter.fold_count:
        return splitter
    cuts = splitter.cuts[1:2] if count == 2 else splitter.cuts[:count]
    return PartialSplitter(
        len(cuts) + 1,
        splitter.seed,
        key=splitter.key,
        sources=splitter.sources,
        cuts=cuts,
        tested_share=count / splitter.fold_count,
    )


def _choose_fold_count(options: SelectionOptions, available: int, unit: str) -> int:
    """The number of test folds. A time split needs one more period, which is never tested."""
    untested = 1 if options.time_split else 0
    count = options.cv or max(min(DEFAULT_FOLD_COUNT, available - untested), 2)
    if available >= count + untested:
        return count
    if available - untested >= 2:
        remedy = f"Lower --cv to {available - untested}."
    elif options.time_split:
        remedy = "Leave out --time-split. To test on the last period, give `fit` and `evaluate` "
        remedy += "opposite --where conditions."
    else:
        remedy = "Give one penalty with --lambda, and no option for folds."
    raise DataError(
        f"{count} folds need at least {count + untested} {unit}, and there are only {available}. "
        + remedy
    )


def _find_even_cuts(values: Floats, weights: Floats | None, count: int) -> Floats:
    """Where each fold after the first begins. Equal values stay together, and no fold is empty."""
    distinct, codes = np.unique(values, return_inverse=True)
    sizes, steps = np.bincount(codes, weights), np.arange(1, count)
    ideal = np.searchsorted(np.cumsum(sizes) - sizes / 2, steps * sizes.sum() / count)
    slack = np.maximum.accumulate(np.clip(ideal - steps, 0, len(distinct) - count))
    return np.asarray(distinct[slack + steps])
