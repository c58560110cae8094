"""The encoder of a category: which levels get a column of their own."""

from dataclasses import dataclass, replace

from lasso_cli.errors import LimitError
from lasso_cli.formula.labels import get_sort_key, merge_spellings, normalize_spelling
from lasso_cli.formula.nodes import Node, make_node
from lasso_cli.preprocessing.statistics import MAX_LEVEL_COUNT, ColumnStatistics

MIN_LEVEL_ROW_COUNT = 2  # a value that occurs once may identify a person, so it is not stored
MIN_OTHER_ROW_COUNT = 20
MIN_AVERAGED_ROW_COUNT = 5
MAX_DEFAULT_LEVEL_COUNT = 1_200
MIN_BLANK_LEVEL_SHARE = 0.01  # rarer blanks are missing cells, and not a level


@dataclass(frozen=True)
class CategoryEncoder:
    source: Node
    levels: tuple[str, ...]  # "" is the blank
    weights: tuple[float, ...]
    unlisted_count: int = 0  # training rows with any other value
    has_unknown_rows: bool = False  # those, or blanks that are no level
    mean_row_weight: float = 1.0

    @property
    def has_other_column(self) -> bool:
        """Whether the other values have a coefficient. Without one they get the levels' average."""
        return self.unlisted_count >= MIN_OTHER_ROW_COUNT

    @property
    def shares(self) -> list[float]:
        total = sum(self.weights)
        return [weight / total for weight in self.weights]

    def compute_unknown_values(self) -> list[float]:
        """Each level's column on a row whose level is unknown: the weights of an average.

        If such rows are in training, the average omits the rare levels. A fold that lacked one
        could otherwise fit those rows through that level's tiny weight, with huge coefficients.
        """
        if self.has_other_column:
            return [0.0] * len(self.levels)
        if not self.has_unknown_rows or not self.levels:
            return self.shares
        min_weight = min(MIN_AVERAGED_ROW_COUNT * self.mean_row_weight, max(self.weights))
        weights = [weight if weight >= min_weight else 0.0 for weight in self.weights]
        return [weight / sum(weights) for weight in weights]

    def build_index(self) -> Node:
        indices = tuple(map(float, range(len(self.levels))))
        return Node("level_index", (self.source,), params=indices, levels=self.levels)

    def build_blank_mask(self) -> Node:
        return make_node("is_blank", self.source)

    def drop_blank_level(self) -> CategoryEncoder:
        kept = [index for index, level in enumerate(self.levels) if level]
        return replace(
            self,
            has_unknown_rows=True,
            levels=tuple(self.levels[index] for index in kept),
            weights=tuple(self.weights[index] for index in kept),
        )


def fit_category_encoder(
    source: Node, statistics: ColumnStatistics, *, keeps_all_levels: bool
) -> CategoryEncoder:
    summary = statistics.summaries[source]
    if summary.has_too_many_levels:
        raise LimitError(
            f"The category `{source.uncategorized.label}` has more than {MAX_LEVEL_COUNT:,} "
            "levels, which is the limit. Leave it out, or use a coarser column."
        )
    counts = merge_spellings(summary.level_counts)
    levels = sorted(counts, key=lambda level: (-counts[level], level))
    if not keeps_all_levels:
        levels = [level for level in levels if counts[level] >= MIN_LEVEL_ROW_COUNT]
        if counts[""] < MIN_BLANK_LEVEL_SHARE * statistics.row_count:
            levels = [level for level in levels if level]
        levels = levels[:MAX_DEFAULT_LEVEL_COUNT]
    levels.sort(key=get_sort_key)
    weights: dict[str, float] = {}
    for name, weight in summary.level_weights.items():
        key = normalize_spelling(name)
        weights[key] = weights.get(key, 0.0) + weight
    level_weights = tuple(weights[normalize_spelling(level)] for level in levels)
    unlisted_count = counts.total() - sum(counts[level] for level in {*levels, ""})
    has_unknown_rows = sum(counts[level] for level in levels) < counts.total()
    mean_weight = sum(weights.values()) / counts.total()
    return CategoryEncoder(
        source, tuple(levels), level_weights, unlisted_count, has_unknown_rows, mean_weight
    )
