"""A model's effects as a table to quote from: each level, and each point where a curve may bend."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import OptionError
from lasso_cli.formula.calendar import format_month, to_month_numbers
from lasso_cli.formula.evaluator import ARITHMETIC
from lasso_cli.model.effects import iter_effect_curves
from lasso_cli.model.fitted import FittedModel
from lasso_cli.preprocessing.design import CategoryInput, Design, Input, NumericInput

MAX_INTEGER_SPAN = 12  # a range this short is listed at every whole number
STEP_COUNT = 8  # along a number that has no knots
INVERSES: dict[str, Callable[[Floats], Floats]] = {
    "log": np.exp,
    "log1p": np.expm1,
    "log10": lambda x: 10**x,
    "sqrt": np.square,
}


class EffectRow(NamedTuple):
    column: str
    value: str
    effect: float  # a factor for a log target, and otherwise an amount
    sales: int | None  # of a level, each counted by its weight
    unusual: bool  # few sales lie there
    held: str  # the related inputs that stay as they are


def build_effect_table(model: FittedModel) -> list[EffectRow]:
    if model.is_path:
        raise OptionError("Effects need a model with one penalty, and this is a path. Use `fit`.")
    rows = {}
    for curve in iter_effect_curves(model, partial(_choose_values, model)):
        item, effects = curve.input, model.target.to_prices(curve.changes).tolist()
        for value, effect, is_unusual in zip(
            curve.values, effects, curve.is_unusual.tolist(), strict=True
        ):
            key = format_input_value(model, item, value)
            count = (
                round(item.level_weights[int(value)]) if isinstance(item, CategoryInput) else None
            )
            rows[key] = EffectRow(*key, effect, count, is_unusual, ", ".join(curve.held_inputs))
    return list(rows.values())


def is_time_input(model: FittedModel, item: Input) -> bool:
    """Whether its values are decimal years that are shown as months."""
    is_combined = item.source == model.calendar.time and len(item.source.args) > 1
    return is_combined or item.source.value in model.design.date_columns


def format_input_value(model: FittedModel, item: Input, value: float) -> tuple[str, str]:
    """The column and the value, as the sales would have them."""
    if isinstance(item, CategoryInput):
        return item.name, item.levels[int(value)]
    inverse = _get_inverse(item, model.design)
    if inverse:
        return item.source.args[0].value, f"{inverse(np.array([value]))[0]:z.8g}"
    if item.source.op == "order":
        rank = int(np.clip(round(value), 1, len(item.source.args) - 1))
        return item.name, item.source.args[rank].value
    if is_time_input(model, item):
        return item.name, format_month(to_month_numbers(np.clip([value], 1, 9999))[0])
    if (item.low, item.high) == (0, 1) and value in (0, 1):
        return item.name, "1 or yes" if value else "0 or no"
    return item.name, f"{value:z.8g}"


def _choose_values(model: FittedModel, item: NumericInput) -> Floats:
    """The ends, the median and the knots, or else round numbers."""
    inverse = _get_inverse(item, model.design)
    bounds = np.array([item.low, item.high])
    low, high = (inverse(bounds) if inverse else bounds).tolist()
    steps = []
    if high - low <= MAX_INTEGER_SPAN and not is_time_input(model, item):
        steps = np.arange(np.ceil(low), high).tolist()
    elif not item.knots and 0 < high - low < np.inf:
        digits = -int(np.floor(np.log10((high - low) / STEP_COUNT)))
        steps = [round(x, digits) for x in np.linspace(low, high, STEP_COUNT + 1)[1:-1].tolist()]
    steps = [step for step in steps if low < step < high]
    if inverse:
        steps = ARITHMETIC[item.source.op](np.array(steps)).tolist()
    values = np.unique([item.low, item.median, item.high, *item.knots, *steps])
    values = values[(values >= item.low) & (values <= item.high)]
    is_discrete = item.source.op == "order" or (item.low, item.median, item.high) == (0, 0.5, 1)
    return values[values % 1 == 0] if is_discrete else values


def _get_inverse(item: NumericInput, design: Design) -> Callable[[Floats], Floats] | None:
    """The way back to the column's own units, if the model reads it through this function alone."""
    source = item.source
    if source.op not in INVERSES or source.args[0].op != "column":
        return None
    reader_count = sum(source.args[0].value in other.list_columns() for other in design.sources)
    return INVERSES[source.op] if reader_count == 1 else None
