"""`--expand`: curves and a map, and the base columns from which products are screened.

Nothing here reads the target.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.formula.nodes import Node, make_node
from lasso_cli.preprocessing.builder import DesignBuilder
from lasso_cli.preprocessing.design import Feature

MAX_KNOT_COUNT = 18  # for one number
MAX_HINGE_COUNT = 1_200  # for all numbers
MIN_ROWS_BEYOND_KNOT = 5
MIN_ROWS_BEYOND_TIME_KNOT = 40  # --as-of prices every house from the end of that curve
MAX_BASE_LEVEL_COUNT = 30  # for one category
MIN_BASE_SHARE = 0.01  # of the rows, for a level or a missing indicator
BASE_MAP_LAYER_COUNT = 2
MAX_BASE_COLUMN_COUNT = 600


def expand_design(builder: DesignBuilder) -> list[Feature]:
    """Add the hinges and the map. Return the base columns, which all lie in [0, 1]."""
    fitted, spec = builder.fitted, builder.fitted.spec
    sample = fitted.shuffled_sample
    # In the order of their names, so that the order of the table's columns changes nothing.
    sources = sorted({term.node for term in spec.terms} & set(spec.sources), key=str)
    numbers = [source for source in sources if source in fitted.numbers]
    knot_count = min(MAX_KNOT_COUNT, MAX_HINGE_COUNT // max(len(numbers), 1))
    trends, quartiles = [], []
    for source in numbers:
        item = builder.get_numeric_input(source)
        values = sample.get_numbers(source)
        ordered = np.sort(np.clip(values[~np.isnan(values)], item.low, item.high))
        if not len(ordered) or item.low == item.high:
            continue
        is_time = source in spec.time_sources
        min_rows = MIN_ROWS_BEYOND_TIME_KNOT if is_time else MIN_ROWS_BEYOND_KNOT
        knots = _choose_knots(ordered, knot_count, min_rows)
        builder.record_knots(source, knots)
        for knot in knots:
            nearer_end = item.low if knot < item.median else item.high
            builder.add_features([_build_ramp(builder, source, knot, nearer_end)])
        trends.append(_build_ramp(builder, source, item.low, item.high))
        edges = [item.low, *_choose_knots(ordered, 3, min_rows), item.high]
        if len(edges) > 2:
            quartiles += [_build_ramp(builder, source, *ends) for ends in pairwise(edges)]

    layers = builder.build_map(*spec.coordinates) if spec.coordinates else []
    for layer in layers:
        builder.add_features(layer)
    coarse_map = [feature for layer in layers[:-1][:BASE_MAP_LAYER_COUNT] for feature in layer]
    base_columns = [*trends, *_list_base_indicators(builder, sources), *coarse_map, *quartiles]
    distinct = {feature.expression: feature for feature in base_columns}
    return list(distinct.values())[:MAX_BASE_COLUMN_COUNT]


def build_centered_product(
    first: Feature, first_mean: float, second: Feature, second_mean: float
) -> Feature:
    """Each factor averages zero, so the product leaves the two main effects as they are."""
    expression = make_node(
        "product",
        make_node("center", first.expression, params=(first_mean,)),
        make_node("center", second.expression, params=(second_mean,)),
    )
    name = f"center({first.name})*center({second.name})"
    return Feature(name, expression, first.inputs + second.inputs, "pairs", "product", direction=0)


def _choose_knots(ordered: Floats, count: int, min_rows: int) -> list[float]:
    """Up to `count` quantiles strictly inside the range, with `min_rows` on each side.

    A value that many rows share, such as an area of 0, would take most of the quantiles. So no
    value counts for more rows than lie between two knots.
    """
    values, row_counts = np.unique(ordered, return_counts=True)
    rows_up_to = np.cumsum(row_counts)
    is_inner = (rows_up_to - row_counts >= min_rows) & (len(ordered) - rows_up_to >= min_rows)
    if np.count_nonzero(is_inner) <= count:
        return list(values[is_inner].tolist())
    masses = row_counts.astype(float)
    for _ in range(20):
        masses = np.minimum(masses, masses.sum() / (count + 1))
    cumulative = np.cumsum(masses)
    levels = np.arange(1, count + 1) / (count + 1) + 1e-6
    indices = np.unique(np.searchsorted(cumulative, levels * cumulative[-1]))
    return list(values[indices[is_inner[indices]]].tolist())


def _build_ramp(builder: DesignBuilder, source: Node, start: float, end: float) -> Feature:
    """0 at `start` and 1 at `end`, linear in the transformed number and constant outside."""
    trend, encoder = builder.build_trend(source), builder.fitted.numbers[source]
    function = "ramp" if encoder.log_offset is None else "log_ramp"
    bounds = encoder.transform_value(start), encoder.transform_value(end)
    return replace(
        trend,
        name=f"{function}({trend.term}, {start:.7g}, {end:.7g})",
        expression=make_node("ramp", trend.expression, params=bounds),
        term=f"spline({trend.term})",
        kind="hinge",
        span=1.0,
        direction=1 if end > start else -1,
    )


def _list_base_indicators(builder: DesignBuilder, sources: list[Node]) -> list[Feature]:
    fitted, indicators = builder.fitted, []
    for source in (source for source in sources if source in fitted.categories):
        shares, levels = fitted.categories[source].shares, builder.build_levels(source)
        ranked = sorted(range(len(shares)), key=lambda index: -shares[index])
        count = 1 if len(ranked) == 2 else MAX_BASE_LEVEL_COUNT  # two levels are one column
        indicators += [levels[k] for k in ranked[:count] if MIN_BASE_SHARE <= shares[k] < 1]
    for group in sorted(fitted.missing_groups, key=lambda group: str(group[0])):
        missing_count = fitted.statistics.summaries[group[0]].missing_count
        if missing_count >= MIN_BASE_SHARE * fitted.statistics.row_count:
            indicators.append(builder.build_missing_indicator(group))
    return indicators
