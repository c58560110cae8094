"""What each group of columns adds to a price. A product is split equally between its groups."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.preprocessing.design import LOCATION_GROUP, CategoryInput, Design, Feature
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.spatial import find_nearest_centers

MAX_LOCATED_ROW_COUNT = 20_000


def split_coefficients[Key: Hashable](
    design: Design, coefficients: Floats, get_keys: Callable[[Feature], Sequence[Key]]
) -> dict[Key, Floats]:
    """By key, its part of the (p,) coefficients. Keys whose part is zero are left out."""
    parts = defaultdict[Key, Floats](lambda: np.zeros(len(coefficients)))
    for column in np.flatnonzero(coefficients).tolist():
        keys = get_keys(design.features[column])
        for key in keys:
            parts[key][column] += coefficients[column] / len(keys)
    return dict(parts)


def split_by_group(design: Design, coefficients: Floats) -> dict[str, Floats]:
    return split_coefficients(design, coefficients, design.get_feature_groups)


def count_terms_by_group(design: Design, coefficients: Floats) -> Counter[str]:
    features = (design.features[column] for column in np.flatnonzero(coefficients).tolist())
    return Counter(group for feature in features for group in design.get_feature_groups(feature))


def add_district_effects(
    design: Design, coefficients: Floats, feature_means: Floats, sample: Sales
) -> Design:
    """Store the location effect by district, and the districts' effect over the map.

    Neither can be computed later, because a model does not know where its districts lie.
    """
    is_location = [item.groups == (LOCATION_GROUP,) for item in design.inputs]
    districts = {
        index: item
        for index, item in enumerate(design.inputs)
        if is_location[index] and isinstance(item, CategoryInput)
    }
    if not (design.map and districts):
        return design
    slopes = np.zeros((2, len(coefficients)))  # of the whole location, and of the districts alone
    for column, feature in enumerate(design.features):
        if all(is_location[index] for index in feature.inputs):
            slopes[0, column] = coefficients[column]
            slopes[1, column] = (
                coefficients[column] if districts.keys() >= set(feature.inputs) else 0
            )
    evaluator = sample.select_rows(
        np.arange(min(len(sample), MAX_LOCATED_ROW_COUNT))
    ).create_evaluator()
    whole, of_districts = design.compute_predictions(evaluator, -slopes @ feature_means, slopes)

    inputs = list(design.inputs)
    for index, item in districts.items():
        codes = np.nan_to_num(evaluator.evaluate_numbers(item.value), nan=len(item.levels))
        means = _compute_group_means(codes.astype(np.intp), whole, len(item.levels))
        inputs[index] = replace(item, level_effects=means)
    axes = (design.inputs[index].value for index in (design.map.north, design.map.east))
    points, centers = (
        np.column_stack(list(map(evaluator.evaluate_numbers, axes))),
        np.array(design.map.centers),
    )
    origin, widths = centers[0, :2], centers[0, 2:]
    nearest = find_nearest_centers((points - origin) / widths, (centers[:, :2] - origin) / widths)
    layout = replace(
        design.map, district_effects=_compute_group_means(nearest, of_districts, len(centers))
    )
    return replace(design, inputs=tuple(inputs), map=layout)


def _compute_group_means(codes: Indices, values: Floats, count: int) -> tuple[float, ...]:
    means = np.bincount(codes, values, count) / np.maximum(np.bincount(codes, minlength=count), 1)
    return tuple(means[:count].tolist())
