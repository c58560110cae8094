"""How a model's estimate moves with one column, or over the map, for an otherwise average house."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Mask, build_grid
from lasso_cli.formula.evaluator import ARITHMETIC, Evaluator, Values
from lasso_cli.formula.nodes import Node
from lasso_cli.model.fitted import FittedModel
from lasso_cli.preprocessing.design import LOCATION_GROUP, CategoryInput, Input, NumericInput
from lasso_cli.preprocessing.spatial import find_nearest_centers

CURVE_POINT_COUNT = 200
MAP_POINT_COUNT = 120  # along each axis
MAX_MAP_DISTANCE = 1.2  # in widths of the nearest centre; the map is not drawn further out
MIN_LEVEL_SALE_COUNT = 5


class EffectCurve(NamedTuple):
    input: Input
    values: Floats  # numbers, or the indices of levels
    changes: Floats  # on the fitted scale: against the median, or for levels the average sale
    is_unusual: Mask  # where few sales lie
    held_inputs: list[str]  # they read the same column, but cannot move with it


class MapEffect(NamedTuple):
    axes: tuple[NumericInput, NumericInput]
    north: Floats
    east: Floats
    changes: Floats  # (north, east); NaN away from the sales


def build_even_grid(item: NumericInput) -> Floats:
    is_skewed = item.low > 0 and item.high > 20 * item.median
    return build_grid(item.low, item.high, CURVE_POINT_COUNT, log=is_skewed)


def iter_effect_curves(
    model: FittedModel, choose_values: Callable[[NumericInput], Floats] = build_even_grid
) -> Iterator[EffectCurve]:
    """The effect of each input but the map's axes, with the most important groups first."""
    design = model.design
    done = {design.map.north, design.map.east} if design.map else set()
    for group, importance in model.importance.items():
        members = [index for index, item in enumerate(design.inputs) if group in item.groups]
        for index in sorted(members, key=lambda index: not design.sources[index].column_name):
            item = design.inputs[index]
            if index in done:
                continue
            derived, held = _find_related_inputs(model, index)
            done.update([index, *derived])
            if isinstance(item, CategoryInput):
                curve = _compute_level_effects(model, item, held)
            else:
                curve = _compute_curve(model, item, choose_values(item), derived, held)
            if len(curve.values) and np.ptp(curve.changes) > 1e-9 * importance:
                yield curve


def compute_map_effect(model: FittedModel) -> MapEffect | None:
    layout = model.design.map
    if not layout:
        return None
    north_axis, east_axis = (model.design.inputs[index] for index in (layout.north, layout.east))
    assert isinstance(north_axis, NumericInput) and isinstance(east_axis, NumericInput)
    centers = np.array(layout.centers)
    low = np.maximum((centers[:, :2] - centers[:, 2:]).min(axis=0), (north_axis.low, east_axis.low))
    high = np.minimum(
        (centers[:, :2] + centers[:, 2:]).max(axis=0), (north_axis.high, east_axis.high)
    )
    north, east = np.linspace(low, high, MAP_POINT_COUNT).T
    grid = np.reshape(np.meshgrid(north, east, indexing="ij"), (2, -1)).T
    points = np.vstack([grid, centers[:, :2]])
    changes = _compute_fitted(
        model, {north_axis.value: points[:, 0], east_axis.value: points[:, 1]}
    )
    origin, unit = centers[0, :2], centers[0, 2:]
    nearest = find_nearest_centers((points - origin) / unit, (centers[:, :2] - origin) / unit)
    if layout.district_effects:
        changes += np.array(layout.district_effects)[nearest]
    # k-means puts the centres where the sales are, so their mean is near the average sale's.
    changes -= changes[len(grid) :].mean()
    distances = np.linalg.norm((points - centers[nearest, :2]) / centers[nearest, 2:], axis=1)
    changes[distances > MAX_MAP_DISTANCE] = np.nan
    on_grid = changes[: len(grid)].reshape(MAP_POINT_COUNT, -1)
    return MapEffect((north_axis, east_axis), north, east, on_grid)


def _find_related_inputs(model: FittedModel, index: int) -> tuple[list[int], list[str]]:
    """The inputs that are arithmetic on this one, and the names of others that share a column."""
    source, derived, held = model.design.sources[index], [], []
    for other, item in enumerate(model.design.inputs):
        if other == index or set(source.list_columns()).isdisjoint(item.source.list_columns()):
            continue
        if isinstance(item, NumericInput) and _is_function_of(item.source, source):
            derived.append(other)
        else:
            held.append(item.name)
    return derived, held


def _is_function_of(node: Node, source: Node) -> bool:
    if node in _list_aliases(source) or node.op == "number":
        return True
    return node.op in ARITHMETIC and all(_is_function_of(arg, source) for arg in node.args)


def _list_aliases(source: Node) -> list[Node]:
    """The source, and the column inside any missing-value codes."""
    return [source, *_list_aliases(source.args[0])] if source.op == "blank_if" else [source]


def _compute_level_effects(model: FittedModel, item: CategoryInput, held: list[str]) -> EffectCurve:
    weights, indices = np.array(item.level_weights), np.arange(len(item.levels), dtype=float)
    changes = np.array(item.level_effects)
    if not len(changes):
        changes = _compute_fitted(model, {item.value: indices})
        changes -= weights @ changes / (weights.sum() or 1)
    is_listed = weights * model.rows.used / model.rows.weight >= MIN_LEVEL_SALE_COUNT - 0.5
    is_listed |= not is_listed.any()
    is_unusual = np.zeros(np.count_nonzero(is_listed), bool)
    return EffectCurve(item, indices[is_listed], changes[is_listed], is_unusual, held)


def _compute_curve(
    model: FittedModel, item: NumericInput, values: Floats, derived: list[int], held: list[str]
) -> EffectCurve:
    values = np.append(values, item.median)
    evaluator = Evaluator(len(values), dict.fromkeys(_list_aliases(item.source), values))
    varied, is_defined = {item.value: values}, np.ones(len(values), bool)
    for other in (model.design.inputs[index] for index in derived):
        assert isinstance(other, NumericInput)
        raw = evaluator.evaluate_numbers(other.source)
        is_defined &= ~np.isnan(raw)  # as the log of a lot of 0 is not
        bounds = (other.low, other.high) if other.is_clamped else (-np.inf, np.inf)
        varied[other.value] = np.clip(np.nan_to_num(raw, nan=other.median), *bounds)
    fitted = _compute_fitted(model, varied)
    is_defined[-1] = False
    values, changes = values[is_defined], (fitted - fitted[-1])[is_defined]
    is_unusual = np.zeros(len(values), bool)
    is_time = not model.calendar.columns.isdisjoint(item.source.list_columns())
    if len(item.knots) > 5 and not is_time:  # the outer knots are quantiles near the ends
        is_unusual = (values < 2 * item.knots[0] - item.median) | (
            values > 2 * item.knots[-1] - item.median
        )
    return EffectCurve(item, values, changes, is_unusual, held)


def _compute_fitted(model: FittedModel, varied: dict[Node, Floats]) -> Floats:
    """The fitted values of houses that differ in `varied`, which holds values of inputs.

    The other numbers are at their medians. The levels, the map and the other factor of each centred
    product are at their averages.
    """
    design, coefficients = model.design, model.build_coefficient_matrix()[:1].copy()
    count = len(next(iter(varied.values())))
    values: Values = {}
    for item in design.inputs:
        values[item.value] = np.full(
            count, item.median if isinstance(item, NumericInput) else np.nan
        )
        values[item.is_missing] = np.zeros(count)
    values |= varied
    for column in np.flatnonzero(coefficients[0]).tolist():
        feature = design.features[column]
        is_varied = [design.inputs[index].value in varied for index in feature.inputs]
        is_centered = all(arg.op == "center" for arg in feature.expression.args)
        if not any(is_varied) or (
            is_centered and feature.expression.op == "product" and not all(is_varied)
        ):
            coefficients[0, column] = 0
            continue
        for node in feature.expression.iter_nodes() if len(feature.inputs) > 1 else ():
            if node.op == "radial_basis":
                sd = 0.0 if node.args[0] in varied else np.nan
                values |= dict.fromkeys(node.args[2:], np.full(count, sd))
    with np.errstate(over="ignore", invalid="ignore"):
        fitted = design.compute_predictions(Evaluator(count, values), np.zeros(1), coefficients)
    return fitted.ravel()


def list_interacting_groups(model: FittedModel, name: str) -> list[str]:
    """The groups with which the model multiplies the input of that name, by importance."""
    design, found = model.design, set[str]()
    own = {i for i, item in enumerate(design.inputs) if name in (item.name, *item.groups)}
    for feature in design.features:
        if model.chosen.coefficients.get(feature.name) and not own.isdisjoint(feature.inputs):
            others = (design.inputs[index] for index in feature.inputs if index not in own)
            found.update(group for item in others for group in item.groups)
    return [group for group in model.importance if group in found]


def list_unlisted_groups(model: FittedModel, listed_names: set[str]) -> list[str]:
    """The groups that move some prices, but not that of the average house."""
    inputs = (item for item in model.design.inputs if item.name in listed_names)
    listed = {LOCATION_GROUP, *listed_names, *(group for item in inputs for group in item.groups)}
    return [group for group, sd in model.importance.items() if sd and group not in listed]
