"""Fit the inputs of a design: an encoder for each source, the imputer, and the effect groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lasso_cli.array_types import Indices
from lasso_cli.formula.labels import BLANK_LABEL
from lasso_cli.formula.nodes import CELL_FUNCTIONS, Node, Term, make_node, make_number
from lasso_cli.preprocessing.binding import list_sources
from lasso_cli.preprocessing.categories import CategoryEncoder, fit_category_encoder
from lasso_cli.preprocessing.design import CategoryInput, Input, NumericInput
from lasso_cli.preprocessing.hashing import hash_rows
from lasso_cli.preprocessing.imputer import Imputation, fit_imputations
from lasso_cli.preprocessing.indicators import group_missing_indicators
from lasso_cli.preprocessing.numeric import NumericEncoder, fit_numeric_encoder
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.statistics import ColumnStatistics

MAX_SHUFFLED_ROW_COUNT = 40_000
MAX_IMPUTED_COMPLETE_COUNT = 40  # numbers with no blank in training that get a regression


@dataclass(frozen=True, eq=False)
class DesignSpec:
    """What to build. `terms` are bound, and their columns are read as their specs say."""

    terms: Sequence[Term]
    is_robust: bool = False  # clamp and log the numbers, and weight the penalties
    is_expanded: bool = False
    explicit_categories: frozenset[Node] = frozenset()  # typed in cat(), so no level is dropped
    time_sources: frozenset[Node] = frozenset()  # they tell the time of sale
    coordinates: tuple[Node, Node] | None = None

    @cached_property
    def sources(self) -> tuple[Node, ...]:
        sources = (source for term in self.terms for source in list_sources(term.node))
        return tuple(dict.fromkeys(sources))

    @cached_property
    def clamped_sources(self) -> set[Node]:
        if self.is_robust or self.is_expanded:
            return set(self.sources)
        factors = (factor for term in self.terms for factor in term.node.list_operands("*"))
        bounded = (factor for factor in factors if factor.op in ("spline", "pairs", "location"))
        return {source for factor in bounded for source in list_sources(factor)}

    @cached_property
    def coordinate_sources(self) -> set[Node]:
        nodes = (node for term in self.terms for node in term.node.iter_nodes())
        mapped = {axis for node in nodes if node.op == "location" for axis in node.args}
        return mapped | set(self.coordinates or ())


@dataclass(eq=False)
class FittedInputs:
    """The encoders behind the inputs. A model keeps only the expressions that they build."""

    spec: DesignSpec
    statistics: ColumnStatistics
    numbers: dict[Node, NumericEncoder] = field(default_factory=dict)
    categories: dict[Node, CategoryEncoder] = field(default_factory=dict)
    imputations: dict[Node, Imputation] = field(default_factory=dict)
    missing_groups: list[list[Node]] = field(default_factory=list)

    @cached_property
    def shuffle_order(self) -> Indices:
        """Rows of the sample in an order that is random, and independent of the table's."""
        sample = self.statistics.sample
        hashes = hash_rows(sample.prices, [sample.values[source] for source in self.spec.sources])
        # The low bits, because the high ones may have drawn the sample.
        return np.argsort(hashes << np.uint64(32), kind="stable")[:MAX_SHUFFLED_ROW_COUNT]

    @cached_property
    def shuffled_sample(self) -> Sales:
        return self.statistics.sample.select_rows(self.shuffle_order)

    def build_inputs(self) -> list[Input]:
        names: dict[Node, str] = {}
        for term in self.spec.terms:
            sources = list_sources(term.node)
            if term.name and len(sources) == 1:
                names.setdefault(sources[0], term.name)
        inputs: list[Input] = []
        for source in self.spec.sources:
            is_cell_function = (
                source.op in CELL_FUNCTIONS and source in self.spec.coordinate_sources
            )
            label = source.column_name if is_cell_function else source.uncategorized.label
            name, groups = names.get(source, label), _list_groups(source, names)
            if source in self.categories:
                inputs.append(_build_category_input(self.categories[source], name, groups))
            else:
                inputs.append(self._build_numeric_input(self.numbers[source], name, groups))
        return inputs

    def _build_numeric_input(
        self, encoder: NumericEncoder, name: str, groups: tuple[str, ...]
    ) -> NumericInput:
        imputation = self.imputations.get(encoder.source, Imputation(make_number(encoder.median)))
        value = make_node("coalesce", encoder.source, imputation.estimate)
        is_clamped = encoder.source in self.spec.clamped_sources
        return NumericInput(
            name=name,
            source=encoder.source,
            value=encoder.clamp_node(value) if is_clamped else value,
            is_missing=make_node("is_null", encoder.source),
            groups=groups,
            median=encoder.median,
            low=encoder.low,
            high=encoder.high,
            is_clamped=is_clamped,
        )


def fit_inputs(spec: DesignSpec, statistics: ColumnStatistics) -> FittedInputs:
    fitted = FittedInputs(spec, statistics)
    is_automatic = spec.is_robust or spec.is_expanded
    plain_sources = {term.node for term in spec.terms if term.node.column_name}
    for source in spec.sources:
        if source.op == "cat":
            keeps_all = source in spec.explicit_categories
            encoder = fit_category_encoder(source, statistics, keeps_all_levels=keeps_all)
            fitted.categories[source] = encoder
            continue
        is_time = source in spec.time_sources
        may_log = is_automatic and source in plain_sources and not is_time
        fitted.numbers[source] = fit_numeric_encoder(
            source,
            statistics,
            trims_range=is_automatic and not is_time,
            may_log=may_log and source not in spec.coordinate_sources,
        )
    incomplete = [s for s in fitted.numbers if statistics.summaries[s].missing_count]
    if incomplete:
        plan = group_missing_indicators(incomplete, fitted.categories, fitted.shuffled_sample)
        fitted.missing_groups = plan.groups
        for source in plan.categories_without_blank_level:
            fitted.categories[source] = fitted.categories[source].drop_blank_level()

    # --as-of changes the time of sale, which must change no imputed value.
    numbers = {
        s: e.to_symmetric_scale() for s, e in fitted.numbers.items() if s not in spec.time_sources
    }
    categories = {s: e for s, e in fitted.categories.items() if s not in spec.time_sources}
    targets = {*incomplete, *(spec.coordinate_sources & spec.clamped_sources)} & numbers.keys()
    if is_automatic:
        targets.update(sorted(numbers, key=str)[:MAX_IMPUTED_COMPLETE_COUNT])
    if targets:
        fitted.imputations = fit_imputations(
            numbers, categories, targets, spec.coordinate_sources, fitted.shuffled_sample
        )
    return fitted


def _build_category_input(
    encoder: CategoryEncoder, name: str, groups: tuple[str, ...]
) -> CategoryInput:
    index = encoder.build_index()
    return CategoryInput(
        name=name,
        source=encoder.source,
        value=index,
        is_missing=make_node("product", encoder.build_blank_mask(), make_node("is_null", index)),
        groups=groups,
        levels=tuple(level or BLANK_LABEL for level in encoder.levels),
        level_weights=encoder.weights,
    )


def _list_groups(node: Node, names: dict[Node, str]) -> tuple[str, ...]:
    """The source columns. A named term of several columns, such as an age, is a group itself."""
    if node.column_name:
        return (node.column_name,)
    if node in names and len(node.list_columns()) > 1:
        return (names[node],)
    return tuple(dict.fromkeys(group for arg in node.args for group in _list_groups(arg, names)))
