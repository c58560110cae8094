"""The flags and the interval widening of a version 1 model, as expressions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.model.fitted import Check
from lasso_cli.model.reliability import OUTSIDE_RANGE, build_sum_of_squares
from lasso_cli.persistence.v1 import keywords, schema
from lasso_cli.persistence.v1.expressions import (
    DesignExpressions,
    build_all,
    build_any,
    build_member,
    build_not,
)

USUAL_SHARE = 0.2  # of the training rows; a commoner blank or pooled level widens no interval
GRACE_YEARS = 0.25
MAX_DISTRICT_RESIDUAL = 0.7  # the share of a coordinate's SD that a district may leave
MAX_DISTRICT_DISTANCE = 5  # in SDs from the district's centre
GRID_REACH, GRID_STRIDE = 1 << 12, 1 << 14  # a cell's number is north * stride + east


def build_checks(expressions: DesignExpressions, used_inputs: set[int]) -> list[Check]:
    design, checks = expressions.design, []

    def add_check(kind: str, subject: str, node: Node, *inputs: int) -> None:
        columns = (name for index in inputs for name in expressions.parsed[index].list_columns())
        checks.append(Check(kind, subject, node, tuple(dict.fromkeys(columns))))

    for index, item in enumerate(design.inputs):
        for kind, node in _list_input_checks(expressions, index):
            add_check(kind, item.name, node, index)
        cells = expressions.parsed[index]
        if isinstance(item, schema.Number) and _is_sale_date(design, cells):
            is_outside = make_node("is_outside", cells, params=(item.low, item.high))
            checks.append(Check(OUTSIDE_RANGE, item.name, is_outside, (cells.value,), True))
        for empty in design.voids:
            inputs = [axis.input for axis in empty.axes]
            if index in inputs:
                add_check(
                    "unusual together",
                    item.name,
                    _build_empty_cell_mask(expressions, empty),
                    *inputs,
                )
        for region in (
            region for region in design.twin_gaps if index in (region.number, region.by)
        ):
            is_known = build_not(expressions.is_missing[region.number])
            node = build_all(expressions.build_region_mask(region), is_known)
            add_check("unusual together", item.name, node, region.number, region.by)
    if design.footprint:
        add_check("far from any sale", "", _build_off_grid_mask(expressions, design.footprint))
        district = _find_district_medians(design, design.footprint, used_inputs)
        if district:
            node = _build_off_district_mask(expressions, district, design.footprint)
            add_check("coordinates outside", design.inputs[district[0].by].name, node)
    return checks


def _is_sale_date(design: schema.Design, cells: Node) -> bool:
    return cells.value in design.dates and cells.value in design.clock


def _find_district_medians(
    design: schema.Design, grid: schema.OccupancyGrid, used_inputs: set[int]
) -> tuple[schema.GroupMedians, ...]:
    """The medians of both coordinates by the category that locates a house best, if any does."""
    by_axis_and_category = {}
    for medians in design.fills:
        is_locating = medians.unexplained < MAX_DISTRICT_RESIDUAL and not medians.counts
        if is_locating and medians.by in used_inputs:
            by_axis_and_category[medians.number, medians.by] = medians
    north_axis, east_axis = grid.inputs
    pairs = []
    for (axis, category), north in by_axis_and_category.items():
        if axis == north_axis and (east_axis, category) in by_axis_and_category:
            pairs.append((north, by_axis_and_category[east_axis, category]))
    return min(pairs, key=lambda pair: pair[0].unexplained + pair[1].unexplained, default=())


def _build_off_district_mask(
    expressions: DesignExpressions,
    district: tuple[schema.GroupMedians, ...],
    grid: schema.OccupancyGrid,
) -> Node:
    masks = []
    for medians, min_sd in zip(district, grid.size, strict=True):
        level = expressions.values[medians.by]
        limits = tuple(MAX_DISTRICT_DISTANCE * max(sd, min_sd) for sd in medians.spreads)
        center = make_node("interpolate", level, params=medians.kinds + medians.medians)
        limit = make_node("interpolate", level, params=medians.kinds + limits)
        distance = make_node("abs", make_node("-", expressions.values[medians.number], center))
        is_far = make_node("coalesce", make_node(">", distance, limit), make_number(0))
        is_known = build_not(expressions.is_missing[medians.number])
        masks.append(build_all(is_far, is_known, build_member(level, medians.kinds)))
    return build_any(*masks)


def build_extra_variance(
    expressions: DesignExpressions, statistics: schema.FeatureStatistics
) -> Node | None:
    design, usual = expressions.design, set[schema.Factor]()
    for column, mean in zip(design.columns, statistics.means, strict=True):
        for factor in (design.pieces[index] for index in column.pieces):
            if mean >= USUAL_SHARE and (
                len(column.pieces) == 1 or isinstance(factor, schema.Missing)
            ):
                usual.add(factor)
    usual_levels = {(f.input, f.position) for f in usual if isinstance(f, schema.Level)}
    shares = defaultdict[str, list[Node]](list)
    for index, item in enumerate(design.inputs):
        if isinstance(item, schema.Category):
            pooled = () if (index, len(item.levels)) in usual_levels else (len(item.levels),)
            value = expressions.values[index]
            share = build_any(make_node("is_null", value), build_member(value, pooled))
        else:
            share = _build_unknown_share(expressions, index, schema.Missing(index) in usual)
        for group in expressions.groups[index]:
            shares[group].append(share)
    groups = [group for group in shares if statistics.effects.get(group)]
    nodes = [build_any(*shares[group]) for group in groups]
    return build_sum_of_squares(nodes, [statistics.effects[group] for group in groups])


def _build_unknown_share(
    expressions: DesignExpressions, index: int, is_usually_blank: bool
) -> Node:
    item, value = expressions.get_number(index), expressions.values[index]
    is_missing, share = expressions.is_missing[index], make_number(0)
    if not is_usually_blank:
        share = make_number(1)
        for medians in (medians for medians in expressions.design.fills if medians.number == index):
            rows = expressions.build_imputed_mask(medians)
            share = make_node("if", rows, make_number(medians.unexplained), share)
        share = build_all(share, is_missing, build_not(expressions.build_usual_blank_mask(index)))
    if item.clamp and item.low < item.high:
        excess = make_node("abs", make_node("-", expressions.cells[index], value))
        excess = make_node("ramp", excess, params=(0, item.high - item.low))
        excess = build_all(make_node("coalesce", excess, make_number(1)), build_not(is_missing))
        share = make_node("linear", share, excess, params=(0, 1, 1))
    if _is_main_size(expressions, index):
        low, *_, high = expressions.knots[index]
        below = make_node("ramp", value, params=(low, low - max(item.fill - low, 1e-9)))
        above = make_node("ramp", value, params=(high, high + max(high - item.fill, 1e-9)))
        share = build_any(share, below, above)
    return share


def _is_main_size(expressions: DesignExpressions, index: int) -> bool:
    """A lot, a living area or the largest floor area, if it has ramps."""
    item = expressions.get_number(index)
    if len(expressions.knots[index]) < 2:
        return False
    if keywords.is_lot_size(item.name):
        return True
    if not (item.clamp and keywords.is_floor_area(item.name)):
        return False
    numbers = (other for other in expressions.design.inputs if isinstance(other, schema.Number))
    medians = [
        other.fill for other in numbers if other.clamp and keywords.is_floor_area(other.name)
    ]
    return keywords.is_living_area(item.name) or item.fill == max(medians)


def _list_input_checks(expressions: DesignExpressions, index: int) -> Iterator[tuple[str, Node]]:
    design, item = expressions.design, expressions.design.inputs[index]
    value, is_missing = expressions.values[index], expressions.is_missing[index]
    is_known = build_not(is_missing)
    if isinstance(item, schema.Category):
        yield "unseen level", build_all(make_node("is_null", value), is_known)
        yield "filled", is_missing
        if item.rare:
            yield "rare level", build_member(value, (len(item.levels),))
        return
    cells, bounds = expressions.parsed[index], (item.low, item.high)
    if _is_sale_date(design, cells):
        bounds = item.low - GRACE_YEARS, item.high + GRACE_YEARS + design.months_apart / 12
    is_outside = make_node("is_outside", cells, params=bounds)
    yield OUTSIDE_RANGE, build_all(is_outside, is_known)
    if _is_main_size(expressions, index):
        low, *_, high = expressions.knots[index]
        is_past = make_node("is_outside", cells, params=(low, high))
        yield "past its curve", build_all(is_past, build_not(is_outside), is_known)
    is_blank = expressions.is_blank[index]
    if any(region.number == index for region in design.gaps):
        yield "unused", build_all(is_missing, build_not(is_blank))
    yield "filled", build_all(is_blank, build_not(expressions.build_usual_blank_mask(index)))


def _build_empty_cell_mask(expressions: DesignExpressions, empty: schema.EmptyCells) -> Node:
    """Each axis has a bin between its edges, and then one for a missing cell."""
    bins = []
    for axis in empty.axes:
        last = make_number(len(axis.edges) + 1)
        known = make_node(
            "coalesce", make_node("bin", expressions.values[axis.input], params=axis.edges), last
        )
        bins.append(make_node("if", expressions.is_missing[axis.input], last, known))
    cell = make_node("linear", *bins, params=(0, len(empty.axes[1].edges) + 2, 1))
    return build_member(cell, empty.cells)


def _build_off_grid_mask(expressions: DesignExpressions, grid: schema.OccupancyGrid) -> Node:
    steps = []
    for index, origin, size in zip(grid.inputs, grid.origin, grid.size, strict=True):
        offset = make_node("center", expressions.parsed[index], params=(origin,))
        step = make_node("floor", make_node("/", offset, make_number(size)))
        steps.append(make_node("clamp", step, params=(-GRID_REACH, GRID_REACH)))
    offsets = [north * GRID_STRIDE + east for north, east in product((-1, 0, 1), repeat=2)]
    covered = tuple(sorted({cell + offset for cell in grid.cells for offset in offsets}))
    is_covered = build_member(make_node("linear", *steps, params=(0, GRID_STRIDE, 1)), covered)
    are_known = (build_not(expressions.is_missing[index]) for index in grid.inputs)
    return build_all(build_not(is_covered), *are_known)
