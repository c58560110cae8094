"""The parts of a version 1 model that version 2 stores differently."""

from typing import Annotated

from msgspec import Meta, Struct

from lasso_cli.persistence.schema import Index, Magnitude, Positive


class Number(Struct, tag_field="kind", tag="number"):
    expression: str
    name: str
    fill: float
    low: float
    high: float
    clamp: bool


class NonzeroNumber(Number, tag="nonzero"):
    """A 0 is a missing cell."""


class CheckboxNumber(Number, tag="tick"):
    """A blank is a 0."""


class Category(Struct, tag_field="kind", tag="category"):
    expression: str
    name: str
    levels: tuple[str, ...]
    rare: tuple[str, ...]  # they share the index after the levels
    fills: bool  # a blank is missing, although it is among the levels
    known: Annotated[float, Meta(ge=0, le=1)]


class Curve(Struct, frozen=True, tag_field="kind", tag="curve"):
    input: Index
    knot: float | None


class Ramp(Struct, frozen=True, tag_field="kind", tag="ramp"):
    inputs: Annotated[tuple[Index, ...], Meta(min_length=1)]  # they are summed
    start: float
    end: float
    log: bool


class Missing(Struct, frozen=True, tag_field="kind", tag="missing"):
    input: Index


class Level(Struct, frozen=True, tag_field="kind", tag="level"):
    input: Index
    position: Index
    share: Annotated[float, Meta(ge=0, le=2)]


class RadialBasis(Struct, frozen=True, tag_field="kind", tag="bump"):
    inputs: tuple[Index, Index]
    centre: tuple[float, float]
    width: tuple[Positive, Positive]
    mean: float


Factor = Curve | Ramp | Missing | Level | RadialBasis


class Column(Struct):
    name: str
    pieces: Annotated[tuple[Index, ...], Meta(min_length=1)]  # the factors to multiply
    cap: float | None


class OccupancyGrid(Struct):
    inputs: tuple[Index, Index]
    origin: tuple[float, float]
    size: tuple[Positive, Positive]
    cells: tuple[Annotated[int, Meta(gt=-(2**31), lt=2**31)], ...]


class UnrecordedRegion(Struct):
    """`number` is missing where the input `by` is in `levels`, or is outside `span`."""

    number: Index
    by: Index
    levels: tuple[Index, ...]
    span: tuple[float, float]
    only: bool  # it counts as missing nowhere else


class GridAxis(Struct):
    input: Index
    edges: tuple[float, ...]
    levels: bool


class EmptyCells(Struct):
    axes: tuple[GridAxis, GridAxis]
    cells: tuple[Index, ...]


class GroupMedians(Struct):
    """A blank `number` is interpolated in `medians` at the value of the input `by`."""

    number: Index
    by: Index
    kinds: Annotated[tuple[float, ...], Meta(min_length=1)]
    medians: tuple[float, ...]
    spreads: tuple[float, ...]
    counts: bool  # `by` is a number
    unexplained: Annotated[float, Meta(ge=0, le=1)]
    within: tuple[Index, Index] | None  # a category and the level that it applies to


class LevelCrosstab(Struct):
    """A blank `input` is the mix of its levels among the sales with that level of `by`."""

    input: Index
    by: Index
    sales: tuple[tuple[Index, Index, Index], ...]


class Design(Struct):
    inputs: list[Number | NonzeroNumber | CheckboxNumber | Category]
    pieces: list[Factor]
    columns: list[Column]
    dates: tuple[str, ...]
    units: dict[str, str]
    clock: dict[str, str]
    timetable: dict[str, dict[str, str]]
    end_months: tuple[float, float]
    months_apart: int
    footprint: OccupancyGrid | None
    gaps: list[UnrecordedRegion]
    twin_gaps: list[UnrecordedRegion]
    voids: list[EmptyCells]
    fills: list[GroupMedians]
    nests: list[LevelCrosstab]


class FeatureStatistics(Struct):
    means: tuple[float, ...]
    sds: tuple[float, ...]
    effects: dict[str, Magnitude]  # by group, the SD that widens an interval


class Fit(Struct):
    coefficients: dict[str, float]


class Target(Struct):
    name: str


class Model(Struct):
    target: Target
    design: Design
    spread: FeatureStatistics
    notes: list[str]
    columns_left_out: dict[str, str]
    coefficients: dict[str, float] = {}  # of a single model
    path: list[Fit] = []

    def list_used_inputs(self) -> set[int]:
        """The inputs of the columns that have a non-zero coefficient in any fit."""
        fits = [self.coefficients, *(fit.coefficients for fit in self.path)]
        inputs = set[int]()
        for column in self.design.columns:
            if any(coefficients.get(column.name) for coefficients in fits):
                for index in column.pieces:
                    inputs.update(list_factor_inputs(self.design.pieces[index]))
        return inputs


def list_factor_inputs(factor: Factor) -> tuple[int, ...]:
    return factor.inputs if isinstance(factor, Ramp | RadialBasis) else (factor.input,)
