"""Which blanks get an indicator column.

Sales of land lack every attribute of a building. Their indicators are then one column to the fit,
which would give the whole effect to any of them, and price a house with that one blank as land.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lasso_cli.formula.nodes import Node, make_node
from lasso_cli.preprocessing.categories import CategoryEncoder
from lasso_cli.preprocessing.collinearity import MAX_COLUMN_COUNT, find_dependent_columns
from lasso_cli.preprocessing.design import build_matrix
from lasso_cli.preprocessing.sales import Sales

MAX_ROW_COUNT = 5_000
MAX_LEVEL_COUNT = 30  # of a category whose levels may alias an indicator
MIN_ALIASED_ROW_COUNT = 5  # fewer blanks coincide by chance
ALIAS_TOLERANCE = 1e-8


class MissingIndicators(NamedTuple):
    groups: list[list[Node]]  # each gives one column, which is 1 where all its sources are blank
    categories_without_blank_level: set[Node]


def group_missing_indicators(
    numbers: list[Node], categories: Mapping[Node, CategoryEncoder], sample: Sales
) -> MissingIndicators:
    """`numbers` are the numeric sources that have blanks. The order of `sample` must be random.

    An indicator that levels of a category determine is dropped. Equal ones share one column.
    """
    if not numbers:
        return MissingIndicators([], set())
    sample = sample.select_rows(np.arange(min(len(sample), MAX_ROW_COUNT)))
    evaluator = sample.create_evaluator()
    masks = {source: make_node("is_null", source) for source in sorted(numbers, key=str)}
    levels = []
    for source in sorted(categories, key=str):
        encoder = categories[source]
        if "" in encoder.levels:
            masks[source] = encoder.build_blank_mask()
        elif len(encoder.levels) <= MAX_LEVEL_COUNT:
            index = encoder.build_index()
            levels += [make_node("is_member", index, params=(k,)) for k in index.params]
    levels = levels[:MAX_COLUMN_COUNT]
    checked = [
        s for s in masks if evaluator.evaluate_numbers(masks[s]).sum() >= MIN_ALIASED_ROW_COUNT
    ]
    checked = checked[:MAX_COLUMN_COUNT]
    matrix = build_matrix(evaluator, [*levels, *(masks[source] for source in checked)])

    groups = {source: [source] for source in numbers}
    aliased = set[Node]()
    for column, predictors, _ in find_dependent_columns(matrix, ALIAS_TOLERANCE):
        if column < len(levels):
            continue
        source, first = checked[column - len(levels)], predictors[0]
        if max(predictors) < len(levels):
            aliased.add(source)
        elif np.array_equal(matrix[:, first], matrix[:, column]):
            leader = checked[first - len(levels)]
            if leader in groups:  # blanks of categories alone are levels, such as "no garage"
                groups[leader].append(source)
                aliased.add(source)
    kept = [group for source, group in groups.items() if source not in aliased]
    return MissingIndicators(kept, aliased & categories.keys())
