"""The inputs and columns of a version 1 design, as expressions that give the same numbers."""

import math
import sys
from collections import Counter
from functools import cached_property

from lasso_cli.formula.nodes import CELL_FUNCTIONS, Node, is_multi_column, make_node, make_number
from lasso_cli.formula.parser import parse_expression
from lasso_cli.persistence.documents import require_valid
from lasso_cli.persistence.v1 import keywords, schema

LOCATION_GROUP = "location"


def build_not(mask: Node) -> Node:
    return make_node("linear", mask, params=(1, -1))


def build_all(*masks: Node) -> Node:
    return make_node("product", *masks)


def build_any(*masks: Node) -> Node:
    return make_node("maximum", *masks) if masks else make_number(0)


def build_member(node: Node, values: tuple[float, ...]) -> Node:
    return make_node("is_member", node, params=values)


class DesignExpressions:
    """By input: `parsed` is as it was typed, and `cells` has NaN for every missing cell."""

    def __init__(self, design: schema.Design) -> None:
        self.design = design
        self.parsed = [parse_expression(item.expression) for item in design.inputs]
        require_valid(not any(map(is_multi_column, self.parsed)), "design.inputs")
        self.cells: list[Node] = []
        self.values: list[Node] = []
        self.is_missing: list[Node] = []
        for item, node in zip(design.inputs, self.parsed, strict=True):
            if isinstance(item, schema.Category):
                self._add_category(item, node)
            else:
                self._add_number(item, node)
        self.is_blank = list(self.is_missing)
        # Of an imputed number: its SD among similar houses, or NaN if it is the overall median.
        self.sds = [make_node("lookup", mask, params=(0,)) for mask in self.is_blank]
        for medians in design.fills:
            self._apply_group_medians(medians)
        self._clamp_month()
        self._apply_unrecorded_regions()

    def get_number(self, index: int) -> schema.Number:
        item = self.design.inputs[index]
        require_valid(isinstance(item, schema.Number), "design.inputs")
        assert isinstance(item, schema.Number)
        return item

    def count_levels(self, index: int) -> int:
        item = self.design.inputs[index]
        return len(item.levels) + bool(item.rare) if isinstance(item, schema.Category) else 0

    def get_source(self, index: int) -> Node:
        is_checkbox = isinstance(self.design.inputs[index], schema.CheckboxNumber)
        return self.parsed[index] if is_checkbox else self.cells[index]

    def build_column(self, column: schema.Column) -> Node:
        factors = [self._build_factor(self.design.pieces[index]) for index in column.pieces]
        node = make_node("product", *factors) if len(factors) > 1 else factors[0]
        if column.cap is None:
            return node
        return make_node("clamp", node, params=(-sys.float_info.max, column.cap))

    def build_imputed_mask(self, medians: schema.GroupMedians) -> Node:
        """The rows that those medians fill, by the values and masks so far."""
        by = self.values[medians.by]
        masks = [self.is_missing[medians.number], build_not(self.is_missing[medians.by])]
        if medians.within:
            category, level = medians.within
            is_outside = make_node("is_outside", by, params=(medians.kinds[0], medians.kinds[-1]))
            masks += [build_not(is_outside), build_member(self.values[category], (level,))]
        elif not medians.counts:
            masks.append(build_member(by, medians.kinds))
        return build_all(*masks)

    def build_region_mask(self, region: schema.UnrecordedRegion) -> Node:
        by = self.values[region.by]
        return build_any(
            build_member(by, region.levels), make_node("is_outside", by, params=region.span)
        )

    def build_usual_blank_mask(self, index: int) -> Node:
        """The rows of a kind of house that never has the number, or always has 0."""
        regions = (
            region for region in self.design.gaps if region.number == index and region.levels
        )
        is_zero = [build_member(node, (0,)) for node in (self.sds[index], self.values[index])]
        is_imputed_zero = build_all(self.is_missing[index], self.is_blank[index], *is_zero)
        return build_any(*map(self.build_region_mask, regions), is_imputed_zero)

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """By input, the source columns, or the map, or a named term of several columns."""
        bases = (factor for factor in self.design.pieces if isinstance(factor, schema.RadialBasis))
        axes = {
            name for basis in bases for i in basis.inputs for name in self.parsed[i].list_columns()
        }
        named = {}
        for item, node in zip(
            self.design.inputs, map(_unwrap_cell_function, self.parsed), strict=True
        ):
            if len(node.list_columns()) > 1 and item.name != node.label:
                named[node] = item.name

        def list_groups(node: Node) -> list[str]:
            node = _unwrap_cell_function(node)
            if node.op == "column" or node in named:
                return [LOCATION_GROUP if node.value in axes else named.get(node, node.value)]
            return [group for arg in node.args for group in list_groups(arg)]

        return [tuple(dict.fromkeys(list_groups(node))) for node in self.parsed]

    @cached_property
    def knots(self) -> list[list[float]]:
        knots = [set[float]() for _ in self.design.inputs]
        for factor in self.design.pieces:
            if isinstance(factor, schema.Ramp) and len(factor.inputs) == 1:
                knots[factor.inputs[0]].update((factor.start, factor.end))
        return [sorted(values) for values in knots]

    def _add_number(self, item: schema.Number, node: Node) -> None:
        if isinstance(item, schema.NonzeroNumber):
            node = make_node("blank_if", node, make_number(0))
        elif isinstance(item, schema.CheckboxNumber):
            node = make_node("coalesce", node, make_number(0))
        clamped = make_node("clamp", node, params=(item.low, item.high)) if item.clamp else node
        self.cells.append(node)
        self.values.append(make_node("coalesce", clamped, make_number(item.fill)))
        self.is_missing.append(make_node("is_null", node))

    def _add_category(self, item: schema.Category, node: Node) -> None:
        labels = Node("cat", (node,), keywords.get_level_transform(node.value))
        indices = dict.fromkeys(item.rare, float(len(item.levels)))
        indices |= {level: float(index) for index, level in enumerate(item.levels)}
        if item.fills:
            indices.pop("", None)
        index = Node(
            "level_index", (labels,), params=tuple(indices.values()), levels=tuple(indices)
        )
        self.cells.append(labels)
        self.values.append(index)
        self.is_missing.append(
            build_all(make_node("is_blank", labels), make_node("is_null", index))
        )

    def _apply_group_medians(self, medians: schema.GroupMedians) -> None:
        require_valid(
            len(medians.kinds) == len(medians.medians) == len(medians.spreads), "design.fills"
        )
        self.get_number(medians.number)
        rows, by = self.build_imputed_mask(medians), self.values[medians.by]
        for nodes, table in (self.values, medians.medians), (self.sds, medians.spreads):
            estimate = make_node("interpolate", by, params=medians.kinds + table)
            nodes[medians.number] = make_node("if", rows, estimate, nodes[medians.number])

    def _clamp_month(self) -> None:
        """Where a year of sale is clamped to the first or the last sale, so is the month."""
        indices = {}
        for index, node in enumerate(self.parsed):
            if isinstance(self.design.inputs[index], schema.Number):
                indices[self.design.clock.get(node.value)] = index
        if "year" not in indices or "month" not in indices:
            return
        year, month = self.get_number(indices["year"]), self.values[indices["month"]]
        if not year.clamp:
            return
        first, last = self.design.end_months
        time = make_node("linear", self.parsed[indices["year"]], month, params=(0, 12, 1))
        limit = sys.float_info.max
        for bounds, end in (
            ((-limit, 12 * year.high + last), last),
            ((12 * year.low + first, limit), first),
        ):
            month = make_node(
                "if", make_node("is_outside", time, params=bounds), make_number(end), month
            )
        self.values[indices["month"]] = month

    def _apply_unrecorded_regions(self) -> None:
        for region in (region for region in self.design.gaps if region.only):
            self.is_missing[region.number] = make_node(
                "linear", self.is_blank[region.number], params=(0, 0)
            )
        for region in self.design.gaps:
            index, rows = region.number, self.build_region_mask(region)
            median = make_number(self.get_number(index).fill)
            self.values[index] = make_node("if", rows, median, self.values[index])
            self.is_missing[index] = build_any(rows, self.is_missing[index])
            unknown_sd = make_node("lookup", rows, params=(0,))
            self.sds[index] = make_node("if", self.is_blank[index], self.sds[index], unknown_sd)

    def _build_factor(self, factor: schema.Factor) -> Node:
        if isinstance(factor, schema.Missing):
            return self.is_missing[factor.input]
        if isinstance(factor, schema.Level):
            return self._build_level(factor)
        indices = schema.list_factor_inputs(factor)
        values = [self.values[index] for index in indices if self.get_number(index)]
        if isinstance(factor, schema.Curve):
            return (
                values[0]
                if factor.knot is None
                else make_node("hinge", *values, params=(factor.knot,))
            )
        if isinstance(factor, schema.RadialBasis):
            sds = (self.sds[index] for index in indices)
            return make_node(
                "radial_basis",
                *values,
                *sds,
                params=(*factor.centre, *factor.width, factor.mean, 0),
            )
        x, ends = values[0], (factor.start, factor.end)
        if len(values) > 1:
            x = make_node("linear", *values, params=(0, *[1] * len(values)))
        if factor.log:
            x = make_node("log", make_node("clamp", x, params=(min(ends), max(ends))))
            ends = math.log(factor.start), math.log(factor.end)
        return make_node("ramp", x, params=ends)

    def _build_level(self, level: schema.Level) -> Node:
        require_valid(level.position < self.count_levels(level.input), "design.pieces")
        indicator = make_node(
            "indicator", self.values[level.input], params=(level.position, level.share)
        )
        if level.input not in self._crosstabs:
            return indicator
        by, counts, totals = self._crosstabs[level.input]
        shares = [
            counts[level.position, other] / totals[other] if totals[other] else level.share
            for other in range(self.count_levels(by))
        ]
        share = make_node("lookup", self.values[by], params=tuple(shares))
        share = make_node("coalesce", share, make_number(level.share))
        return make_node("if", self.is_missing[level.input], share, indicator)

    @cached_property
    def _crosstabs(self) -> dict[int, tuple[int, Counter[tuple[int, int]], Counter[int]]]:
        """By input: the other category, the sales by pair of levels, and by the other's level."""
        crosstabs = {}
        for crosstab in self.design.nests:
            counts, totals = Counter[tuple[int, int]](), Counter[int]()
            for level, other, count in crosstab.sales:
                counts[level, other] = count
                totals[other] += count
            crosstabs[crosstab.input] = crosstab.by, counts, totals
        return crosstabs


def _unwrap_cell_function(node: Node) -> Node:
    return node.args[0] if node.op in CELL_FUNCTIONS else node
