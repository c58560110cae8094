"""The fitted design: expressions that turn the values of a table's columns into a matrix."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from lasso_cli.array_types import Floats, Indices
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import CELL_FUNCTIONS, TEXT_FUNCTIONS, Node

MAX_BATCH_CELL_COUNT = 4_000_000  # small enough for the allocator to reuse
MAX_BATCH_ROW_COUNT = 16_384
LOCATION_GROUP = "location"


@dataclass(frozen=True, kw_only=True)
class BaseInput:
    """One expression that is read from the table, with what was learned about it."""

    name: str
    source: Node
    value: Node  # a number after imputation and clamping, or the index of a level
    is_missing: Node  # 1 where the cell was blank, and no level stands for blanks
    groups: tuple[str, ...]  # the names under which its effect is reported


@dataclass(frozen=True, kw_only=True)
class NumericInput(BaseInput):
    median: float
    low: float
    high: float
    is_clamped: bool = False  # to [low, high]
    knots: tuple[float, ...] = ()  # where its curve may bend


@dataclass(frozen=True, kw_only=True)
class CategoryInput(BaseInput):
    """`value` is NaN for an unknown level: the "(other)" column, or else the levels' average."""

    levels: tuple[str, ...]
    level_weights: tuple[float, ...]  # of the training rows
    # For a district of the map: the whole location effect, averaged over each level's sales.
    level_effects: tuple[float, ...] = ()


Input = NumericInput | CategoryInput


@dataclass(frozen=True)
class Feature:
    """One column of the design matrix. Only the first three fields are needed after the fit."""

    name: str
    expression: Node
    inputs: tuple[int, ...]  # indices in `Design.inputs`
    term: str = field(default="", compare=False)  # the term that made it
    kind: str = field(default="linear", compare=False)  # selects its default penalty
    span: float = field(default=1.0, compare=False)  # its maximum less its minimum
    direction: int = field(default=1, compare=False)  # the sign of its slope; 0 if that varies


@dataclass(frozen=True)
class MapLayout:
    """The finest layer of the radial basis functions, which shows where the sales were."""

    north: int  # indices in `Design.inputs`
    east: int
    centers: tuple[tuple[float, float, float, float], ...]  # north, east, and the two widths
    district_effects: tuple[float, ...] = ()  # the districts' average effect at each centre


@dataclass(frozen=True)
class Design:
    inputs: tuple[Input, ...]
    features: tuple[Feature, ...]
    date_columns: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)  # where cells gave one, as in `80 m2`
    map: MapLayout | None = None
    is_expanded: bool = False  # it has curves, pairs or a map, so single coefficients say little

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def sources(self) -> tuple[Node, ...]:
        return tuple(item.source for item in self.inputs)

    @cached_property
    def source_columns(self) -> list[str]:
        return _list_columns(self.sources)

    @property
    def numeric_columns(self) -> list[str]:
        """The source columns in which text is an invalid cell."""
        sources = []
        for source in self.sources:
            node = source.uncategorized
            is_category = source.op == "cat" and node.op == "column"
            if not is_category and node.op not in ("figure", "order", "or_zero", *TEXT_FUNCTIONS):
                sources.append(node.args[0] if node.op in CELL_FUNCTIONS else node)
        return _list_columns(sources)

    @cached_property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(group for item in self.inputs for group in item.groups))

    def get_feature_groups(self, feature: Feature) -> list[str]:
        groups = (group for index in feature.inputs for group in self.inputs[index].groups)
        return list(dict.fromkeys(groups))

    def find_used_inputs(self, coefficients: Floats) -> list[int]:
        """The inputs on which the models with those (k, p) coefficients depend."""
        used = np.flatnonzero(coefficients.any(axis=0)).tolist()
        return sorted({index for column in used for index in self.features[column].inputs})

    def find_used_columns(self, coefficients: Floats) -> set[str]:
        inputs = self.find_used_inputs(coefficients)
        return set(_list_columns(self.sources[index] for index in inputs))

    def iter_batches(
        self,
        evaluator: Evaluator,
        columns: Sequence[int],
        output_count: int = 1,
        min_row_count: int = 256,
    ) -> Iterator[tuple[slice, Floats]]:
        """Those columns of the matrix, in column-major batches of bounded size."""
        features = [self.features[column] for column in columns]
        used_inputs = {index for feature in features for index in feature.inputs}
        for index, item in enumerate(self.inputs):
            # A level's expression may read another category, to impute a blank.
            if index in used_inputs or isinstance(item, CategoryInput):
                evaluator.evaluate_node(item.value)  # once, and not for each batch
        size = MAX_BATCH_CELL_COUNT // (len(features) + output_count)
        size = min(max(size, min_row_count), MAX_BATCH_ROW_COUNT)
        size = -(-evaluator.row_count // max(round(evaluator.row_count / size), 1)) or 1
        expressions = [feature.expression for feature in features]
        for start in range(0, evaluator.row_count, size):
            rows = slice(start, min(start + size, evaluator.row_count))
            yield rows, build_matrix(evaluator.select_rows(rows), expressions)

    def iter_predictions(
        self, evaluator: Evaluator, intercepts: Floats, coefficients: Floats
    ) -> Iterator[tuple[slice, Floats]]:
        """The (k, rows) values of k linear models, from only the columns that they use."""
        used, level_columns = [], defaultdict[Node, list[int]](list)
        for column in np.flatnonzero(coefficients.any(axis=0)).tolist():
            expression = self.features[column].expression
            if expression.op == "indicator":  # a lookup is faster than a column for each level
                level_columns[expression.args[0]].append(column)
            else:
                used.append(column)
        lookups = [
            self._build_level_lookup(evaluator.evaluate_numbers(index), columns, coefficients)
            for index, columns in level_columns.items()
        ]
        slopes = coefficients[:, used]
        for rows, matrix in self.iter_batches(evaluator, used, len(slopes)):
            values = slopes @ matrix.T + intercepts[:, None]
            for table, codes in lookups:
                values += table.take(codes[rows], axis=1)
            yield rows, values

    def _build_level_lookup(
        self, indices: Floats, columns: list[int], coefficients: Floats
    ) -> tuple[Floats, Indices]:
        """What the indicator `columns` add at each distinct index, and each row's code."""
        codes, distinct = pd.factorize(indices, use_na_sentinel=False)
        expressions = [self.features[column].expression for column in columns]
        evaluator = Evaluator(len(distinct), {expressions[0].args[0]: distinct})
        return coefficients[:, columns] @ build_matrix(evaluator, expressions).T, codes

    def compute_predictions(
        self, evaluator: Evaluator, intercepts: Floats, coefficients: Floats
    ) -> Floats:
        predictions = np.empty((len(coefficients), evaluator.row_count))
        for rows, values in self.iter_predictions(evaluator, intercepts, coefficients):
            predictions[:, rows] = values
        return predictions


def build_matrix(evaluator: Evaluator, expressions: Sequence[Node]) -> Floats:
    """(rows, expressions), in column-major order."""
    transposed = np.empty((len(expressions), evaluator.row_count))
    for row, expression in zip(transposed, expressions, strict=True):
        evaluator.evaluate_into(expression, row)
    return transposed.T


def _list_columns(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name for node in nodes for name in node.list_columns()))
