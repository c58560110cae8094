"""Build the features of a design from its terms."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, product

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError, LimitError, OptionError
from lasso_cli.formula.nodes import Node, Term, is_multi_column, make_node
from lasso_cli.preprocessing.design import (
    LOCATION_GROUP,
    CategoryInput,
    Design,
    Feature,
    Input,
    MapLayout,
    NumericInput,
)
from lasso_cli.preprocessing.inputs import FittedInputs
from lasso_cli.preprocessing.spatial import MIN_MAP_ROW_COUNT, fit_radial_bases
from lasso_cli.preprocessing.statistics import compute_quantiles

MAX_FEATURE_COUNT = 250_000
SPLINE_KNOT_COUNT = 8
OTHER_LABEL = "(other)"
MIN_CENTERED_DISTANCE = 5  # from zero, in ranges, of a number that is centred in a product
MIN_DISTRICT_R2 = 0.5  # of each coordinate on a category, which is then part of the location


class DesignBuilder:
    """Collects features, each only once however often it is added."""

    def __init__(self, fitted: FittedInputs) -> None:
        self.fitted = fitted
        self.inputs: list[Input] = fitted.build_inputs()
        self.indices = {item.source: index for index, item in enumerate(self.inputs)}
        self._features: dict[Node, Feature] = {}
        self._names = {"intercept"}
        self._map: MapLayout | None = None
        for term in fitted.spec.terms:
            self._add_term(term)
        for sources in fitted.missing_groups:
            self.add_features([self.build_missing_indicator(sources)])

    def build_design(self, date_columns: Iterable[str], units: dict[str, str]) -> Design:
        spec = self.fitted.spec
        is_expanded = spec.is_expanded or any(
            feature.kind in ("hinge", "map") or feature.term.startswith("pairs(")
            for feature in self._features.values()
        )
        design = Design(tuple(self.inputs), tuple(self._features.values()))
        return replace(
            design,
            date_columns=tuple(sorted(set(design.source_columns).intersection(date_columns))),
            units={name: units[name] for name in design.numeric_columns if name in units},
            map=self._map,
            is_expanded=is_expanded,
        )

    def add_features(self, features: Iterable[Feature]) -> None:
        for feature in features:
            if feature.expression in self._features:
                continue
            _check_feature_count(len(self._features) + 1, feature.term)
            name = feature.name
            while name in self._names:
                name += "_"
            self._names.add(name)
            self._features[feature.expression] = replace(feature, name=name)

    def get_numeric_input(self, source: Node) -> NumericInput:
        item = self.inputs[self.indices[source]]
        assert isinstance(item, NumericInput)
        return item

    def record_knots(self, source: Node, knots: Iterable[float]) -> None:
        item = self.get_numeric_input(source)
        all_knots = tuple(sorted({*item.knots, *knots}))
        self.inputs[self.indices[source]] = replace(item, knots=all_knots)

    def build_trend(self, source: Node) -> Feature:
        """The number itself, or its log if the encoder chose one."""
        item, encoder = self.get_numeric_input(source), self.fitted.numbers[source]
        return Feature(
            encoder.format_transform(item.name),
            encoder.transform_node(item.value),
            (self.indices[source],),
            term=item.name,
            span=encoder.transform_value(item.high) - encoder.transform_value(item.low),
        )

    def build_levels(self, source: Node) -> list[Feature]:
        index = self.indices[source]
        item = self.inputs[index]
        assert isinstance(item, CategoryInput)
        encoder, features = self.fitted.categories[source], []
        for level_index, share in enumerate(encoder.compute_unknown_values()):
            name = f"{item.name}={item.levels[level_index]}"
            expression = make_node("indicator", item.value, params=(level_index, share))
            features.append(Feature(name, expression, (index,), item.name, "level"))
        if encoder.has_other_column:
            name, expression = f"{item.name}={OTHER_LABEL}", make_node("is_null", item.value)
            features.append(Feature(name, expression, (index,), item.name, "level"))
        return features

    def build_missing_indicator(self, sources: Sequence[Node]) -> Feature:
        indices = tuple(self.indices[source] for source in sources)
        name = "*".join(f"missing({self.inputs[index].name})" for index in indices[:3])
        expression = make_node("product", *(self.inputs[index].is_missing for index in indices))
        return Feature(name, expression, indices, name, "missing", direction=0)

    def build_map(self, north: Node, east: Node) -> list[list[Feature]]:
        """Layers of radial basis functions, coarsest first. Too few rows give none."""
        sample = self.fitted.shuffled_sample
        points = np.column_stack([sample.get_numbers(north), sample.get_numbers(east)])
        is_known = ~np.isnan(points).any(axis=1)
        layers = fit_radial_bases(points[is_known])
        if not layers:
            return []
        indices = self.indices[north], self.indices[east]
        self._map = self._map or MapLayout(*indices, tuple(basis[:4] for basis in layers[-1]))
        self._group_location(north, east)
        args = [self.inputs[index].value for index in indices]
        args += [self._build_uncertainty(north), self._build_uncertainty(east)]
        features: list[list[Feature]] = []
        for layer in layers:
            features.append([])
            for basis in layer:
                name = f"near({basis.north:.8g}, {basis.east:.8g}, {basis.north_width:.3g})"
                expression = make_node("radial_basis", *args, params=basis)
                feature = Feature(name, expression, indices, LOCATION_GROUP, "map", direction=0)
                features[-1].append(feature)
        return features

    def _build_uncertainty(self, source: Node) -> Node:
        """The SD of a coordinate: 0 if it is known, and NaN if nothing locates the house."""
        imputation = self.fitted.imputations.get(source)
        sds = (0, imputation.residual_sd) if imputation else (0,)
        return make_node("lookup", self.get_numeric_input(source).is_missing, params=sds)

    def _group_location(self, north: Node, east: Node) -> None:
        """The lasso splits a location's value arbitrarily between the map and its districts."""
        evaluator = self.fitted.shuffled_sample.create_evaluator()
        axes = [self.get_numeric_input(north), self.get_numeric_input(east)]
        coordinates = [evaluator.evaluate_numbers(axis.value) for axis in axes]
        for index, item in enumerate(self.inputs):
            is_district = isinstance(item, CategoryInput) and all(
                compute_group_r2(values, evaluator.evaluate_numbers(item.value)) > MIN_DISTRICT_R2
                for values in coordinates
            )
            if is_district or item.source in (north, east):
                self.inputs[index] = replace(item, groups=(LOCATION_GROUP,))

    def _add_term(self, term: Term) -> None:
        is_renamed = term.name and term.name != term.node.column_name
        if is_renamed and term.name.casefold() in map(str.casefold, self._names):
            raise OptionError(f"The name `{term.name}` is taken. Give the term another.")
        label = term.name or term.node.uncategorized.label
        is_plain = not is_multi_column(term.node)
        features = [self.build_trend(term.node)] if is_plain else self._build_term(term.node)
        self.add_features(replace(feature, term=label) for feature in features)

    def _build_term(self, node: Node) -> list[Feature]:
        if node.op == "cat":
            return self.build_levels(node)
        if node.op == "spline":
            return [self._build_number(node.args[0]), *self._build_spline_hinges(node.args[0])]
        if node.op == "location":
            layers = self.build_map(*node.args)
            if not layers:
                raise DataError(
                    f"location() needs at least {MIN_MAP_ROW_COUNT} rows with coordinates, at "
                    "more than one point. Leave it out."
                )
            return [feature for layer in layers for feature in layer]
        if not is_multi_column(node):
            return [self._build_number(node)]
        operands = [self._build_term(arg) for arg in dict.fromkeys(node.args)]
        if any(arg.op == "cat" for arg in node.args):
            operands = [list(map(self._center_distant_factor, factors)) for factors in operands]
        groups = list(combinations(operands, 2)) if node.op == "pairs" else [tuple(operands)]
        _check_feature_count(sum(math.prod(map(len, group)) for group in groups), node.label)
        return [reduce(multiply_features, factors) for g in groups for factors in product(*g)]

    def _build_number(self, source: Node) -> Feature:
        """Inside a typed term, a number is never logged."""
        item, inputs = self.get_numeric_input(source), (self.indices[source],)
        return Feature(item.name, item.value, inputs, term=item.name, span=item.high - item.low)

    def _center_distant_factor(self, factor: Feature) -> Feature:
        """A level times a date is nearly collinear with the level, unless the date is centred."""
        item = self.inputs[factor.inputs[0]]
        if not isinstance(item, NumericInput) or factor.expression != item.value:
            return factor
        if max(item.low, -item.high) <= MIN_CENTERED_DISTANCE * (item.high - item.low):
            return factor
        center = float(f"{item.median:.6g}")
        name = f"({factor.name} {'+' if center < 0 else '-'} {abs(center):.8g})"
        expression = make_node("center", item.value, params=(center,))
        return replace(factor, name=name, expression=expression)

    def _build_spline_hinges(self, source: Node) -> list[Feature]:
        item, sample = self.get_numeric_input(source), self.fitted.statistics.sample
        values = sample.get_numbers(source)
        if np.isnan(values).all():
            return []
        levels = np.arange(1, SPLINE_KNOT_COUNT + 1) / (SPLINE_KNOT_COUNT + 1)
        quantiles = np.unique(compute_quantiles(values, sample.weights, levels)).tolist()
        knots = [knot for knot in quantiles if item.low < knot < item.high]
        self.record_knots(source, knots)
        features = []
        for knot in knots:
            name = f"max({item.name} {'+' if knot < 0 else '-'} {abs(knot):.8g}, 0)"
            expression = make_node("hinge", item.value, params=(knot,))
            index = self.indices[source]
            features.append(
                Feature(name, expression, (index,), kind="hinge", span=item.high - knot)
            )
        return features


def multiply_features(first: Feature, second: Feature) -> Feature:
    """The product of a typed term. Its span is unknown, so it gets the plain penalty."""
    return Feature(
        f"{first.name}*{second.name}",
        make_node("product", first.expression, second.expression),
        tuple(dict.fromkeys(first.inputs + second.inputs)),
        kind="typed_product",
        direction=first.direction * second.direction,
    )


def compute_group_r2(values: Floats, group_indices: Floats) -> float:
    """The adjusted R² of the groups' means. A NaN index is one more group."""
    codes = np.nan_to_num(group_indices + 1).astype(np.intp)
    counts, centered = np.bincount(codes), values - values.mean()
    degrees_of_freedom, total = len(values) - np.count_nonzero(counts), centered @ centered
    if not (degrees_of_freedom and total):
        return 0.0
    between = (np.square(np.bincount(codes, centered)) / np.maximum(counts, 1)).sum()
    return float(1 - (1 - between / total) * len(values) / degrees_of_freedom)


def _check_feature_count(count: int, term: str) -> None:
    if count > MAX_FEATURE_COUNT:
        raise LimitError(
            f"With `{term[:60]}` the design has more than {MAX_FEATURE_COUNT:,} columns, which is "
            "the limit. Use fewer terms, or categories with fewer levels."
        )
