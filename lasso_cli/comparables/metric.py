"""How two houses differ: a vector of distances, one for each attribute and two for the map."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lasso_cli.array_types import Floats
from lasso_cli.comparables.sales import ComparableSales
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import make_node
from lasso_cli.model.attribution import split_coefficients
from lasso_cli.model.predictor import Predictor
from lasso_cli.preprocessing.design import CategoryInput, Input, NumericInput
from lasso_cli.preprocessing.hashing import encode_groups, hash_integers
from lasso_cli.preprocessing.specs import Role, find_column_by_role

type Floats32 = NDArray[np.float32]

MAX_ATTRIBUTE_COUNT = 16
MAX_SAMPLE_ROW_COUNT = 4_000  # for the ranks, the importances and the spacing
RANK_RANGE = 3.0  # so that two random sales are 1 apart
TIME_IMPORTANCE_SHARE = 0.2  # of the top one; a market can move after a fit that saw no trend
SPACING_NEIGHBOR_COUNT = 10
MAX_OFFSET = 1e9  # so that the square of a corrupt coordinate fits in 32 bits
# The rates before fitting: of all attributes together, the model's price, and the map distances.
ATTRIBUTE_RATE, PRICE_RATE, MAP_RATES = 1.5, 0.15, (0.4, 0.02)
# What each kind of distance is worth in the Euclidean search, per unit of its rate.
CATEGORY_SEARCH_FACTOR, MAP_SEARCH_FACTORS = 2.5, (0.6, 0.2)
SEARCH_DIMENSION_COUNT = 8  # a k-d tree slows down steeply with more


class RankScale(NamedTuple):
    """Maps a number to its rank among the sales, by interpolation."""

    knots: Floats
    ranks: Floats

    @classmethod
    def from_values(cls, values: Floats) -> RankScale:
        knots, counts = np.unique(values, return_counts=True)
        return cls(knots, RANK_RANGE * (np.cumsum(counts) - counts / 2) / len(values))

    def compute_ranks(self, values: Floats) -> Floats:
        return np.interp(np.nan_to_num(values), self.knots, self.ranks)


@dataclass(frozen=True, eq=False)
class MapProjection:
    """Plane coordinates, in units of the median spacing of the sales."""

    axes: list[Input]
    origin: Floats
    scales: Floats

    @classmethod
    def from_sales(cls, axes: list[Input], evaluator: Evaluator) -> MapProjection:
        points = np.column_stack([_read_numbers(axis, evaluator) for axis in axes])
        origin = np.median(points, axis=0)
        is_in_degrees = abs(origin[0]) < 85 and abs(origin[1]) <= 360
        scales = np.array([1, np.cos(np.radians(origin[0])) if is_in_degrees else 1])
        return cls(axes, origin, scales / _compute_median_spacing((points - origin) * scales))

    def build_columns(self, evaluator: Evaluator) -> list[Floats]:
        """North and east."""
        points = np.column_stack([_read_numbers(axis, evaluator) for axis in self.axes])
        return list(np.clip((points - self.origin) * self.scales, -MAX_OFFSET, MAX_OFFSET).T)


@dataclass(frozen=True, eq=False)
class Metric:
    """A point holds the ranks of the numbers and of the model's price, a code for each category,
    and the columns of the map, if there is one.
    """

    numbers: list[tuple[Input, RankScale]]
    price_scale: RankScale
    categories: list[Input]
    projection: MapProjection | None
    initial_rates: Floats  # for each distance

    @property
    def rank_count(self) -> int:
        return len(self.numbers) + 1

    @property
    def attribute_count(self) -> int:
        return self.rank_count + len(self.categories)

    def build_points(self, evaluator: Evaluator, fitted: Floats) -> Floats32:
        """(columns, n)."""
        columns = []
        for item, scale in self.numbers:
            columns.append(scale.compute_ranks(_read_numbers(item, evaluator)))
        columns.append(self.price_scale.compute_ranks(fitted))
        columns += [_encode_levels(item, evaluator) for item in self.categories]
        if self.projection:
            columns += self.projection.build_columns(evaluator)
        return np.stack(columns, dtype=np.float32)

    def compute_distances(self, differences: Floats32) -> Floats32:
        """Overwrite the (columns, m, n) `differences` of points with their distances.

        That of a category is 1 for a mismatch. Those of the map are the length, and 1 if the
        length is not zero, as it is within a building.
        """
        distances = np.abs(differences, out=differences)
        mismatches = distances[self.rank_count : self.attribute_count]
        np.ceil(mismatches, out=mismatches)
        if self.projection:
            north, east = distances[-2:]
            lengths = np.sqrt(north * north + east * east)
            distances[-2] = lengths
            distances[-1] = lengths > 0
        return distances

    def build_search_matrix(self, points: Floats32, rates: Floats32) -> Floats32:
        """Projects points to a few dimensions, whose Euclidean distance follows the `rates`."""
        weights = rates[: self.attribute_count].copy()
        weights[self.rank_count :] *= CATEGORY_SEARCH_FACTOR
        spreads = weights * points[: self.attribute_count, :MAX_SAMPLE_ROW_COUNT].std(axis=1)
        columns = np.argsort(-spreads, kind="stable").tolist()
        if self.projection:
            map_weight = rates[-2:] @ MAP_SEARCH_FACTORS
            weights = np.append(weights, [map_weight, map_weight])
            columns = [self.attribute_count, self.attribute_count + 1, *columns]
        return np.diag(weights)[:, columns[:SEARCH_DIMENSION_COUNT]].astype(np.float32)


def fit_metric(sales: ComparableSales) -> Metric:
    design = sales.predictor.design
    sample = sales.sales.select_rows(np.arange(min(len(sales), MAX_SAMPLE_ROW_COUNT)))
    evaluator = sample.create_evaluator()
    importances = _compute_importances(sales, evaluator)
    axis_indices = _find_axis_indices(sales.predictor)
    ranked = np.argsort(-importances, kind="stable").tolist()
    indices = [index for index in ranked if index not in axis_indices][:MAX_ATTRIBUTE_COUNT]
    number_indices = [i for i in indices if isinstance(design.inputs[i], NumericInput)]
    category_indices = [i for i in indices if isinstance(design.inputs[i], CategoryInput)]

    numbers = []
    for index in number_indices:
        item = design.inputs[index]
        numbers.append((item, RankScale.from_values(_read_numbers(item, evaluator))))
    total = importances[indices].sum() * len(indices)
    rates = ATTRIBUTE_RATE * np.sqrt(importances / (total or 1))
    initial_rates = [*rates[number_indices], PRICE_RATE, *rates[category_indices]]
    projection = None
    if axis_indices:
        axes = [design.inputs[index] for index in axis_indices]
        projection = MapProjection.from_sales(axes, sales.sales.create_evaluator())
        initial_rates += MAP_RATES
    return Metric(
        numbers=numbers,
        price_scale=RankScale.from_values(sales.fitted[:MAX_SAMPLE_ROW_COUNT]),
        categories=[design.inputs[index] for index in category_indices],
        projection=projection,
        initial_rates=np.array(initial_rates),
    )


def _find_axis_indices(predictor: Predictor) -> list[int]:
    """The inputs that hold the latitude and the longitude, or none unless there are both."""
    design = predictor.design
    assert predictor.model
    if design.map:
        return [design.map.north, design.map.east]
    roles = (Role.LATITUDE, Role.LONGITUDE)
    names = [find_column_by_role(predictor.model.columns, role) for role in roles]
    columns = [source.column_name if source.op != "cat" else "" for source in design.sources]
    indices = [columns.index(name) for name in names if name and name in columns]
    return indices if len(indices) == len(roles) else []


def _compute_importances(sales: ComparableSales, evaluator: Evaluator) -> Floats:
    """By input, the SD of its effect as a share of the largest. All are above zero."""
    predictor = sales.predictor
    design = predictor.design
    assert predictor.model
    parts = split_coefficients(design, predictor.coefficients[0], lambda feature: feature.inputs)
    sds = np.zeros(len(design.inputs))
    if parts:
        slopes = np.array(list(parts.values()))
        effects = design.compute_predictions(evaluator, np.zeros(len(parts)), slopes)
        sds[list(parts)] = effects.std(axis=1)
    importances = sds / (sds.max(initial=0) or 1) + 1e-3
    for index, source in enumerate(design.sources):
        if predictor.model.calendar.units.keys() & set(source.list_columns()):
            importances[index] += TIME_IMPORTANCE_SHARE
    return importances


def _read_numbers(item: Input, evaluator: Evaluator) -> Floats:
    """Imputed but not clamped, so that dates after the fit stay distinct."""
    return evaluator.evaluate_numbers(make_node("coalesce", item.source, item.value))


def _encode_levels(item: Input, evaluator: Evaluator) -> Floats:
    """A pseudo-random number in [0, 1) for each level, whether or not the model knows it."""
    labels = evaluator.evaluate_labels(item.source)
    codes = encode_groups(labels, np.zeros(evaluator.row_count, np.intp))
    return np.asarray((hash_integers(codes) >> np.uint64(40)) / 2**24)


def _compute_median_spacing(points: Floats) -> float:
    """The median distance from a sale to its k-th nearest other location, or 1 if there is none."""
    locations = np.unique(points, axis=0)
    if len(locations) == 1:
        return 1.0
    rank = min(SPACING_NEIGHBOR_COUNT + 1, len(locations))
    distances, _ = KDTree(locations).query(points[:MAX_SAMPLE_ROW_COUNT], [rank])
    return float(np.median(distances))
