"""An expanded model, as the effect of each important column and a map."""

from itertools import islice, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from lasso_cli.array_types import Floats
from lasso_cli.formula.calendar import format_month
from lasso_cli.formula.nodes import DATE_FUNCTIONS
from lasso_cli.model.effect_table import is_time_input
from lasso_cli.model.effects import (
    MIN_LEVEL_SALE_COUNT,
    EffectCurve,
    MapEffect,
    compute_map_effect,
    iter_effect_curves,
)
from lasso_cli.model.fitted import FittedModel
from lasso_cli.preprocessing.design import CategoryInput, NumericInput
from lasso_cli.reporting.plots.canvas import BLUE, RED, format_tick, set_plain_ticks, truncate_label
from lasso_cli.reporting.plots.paths import draw_validation_curve

ROW_COUNT, COLUMN_COUNT = 3, 4
MAX_DRAWN_LEVEL_COUNT = 16
MAX_SHORT_LABEL_LENGTH = 18  # characters that fit in half of a panel
MIN_RELATIVE_EFFECT = 0.01  # of the greatest importance; a panel would exaggerate a smaller curve
MIN_DOTTED_SHARE = 0.02  # of a curve; a shorter dotted part is not visible
MAX_MONTHLY_SPAN_YEARS = 3


def draw_effects(figure: Figure, model: FittedModel, has_path: bool) -> None:
    map_effect, has_curve = compute_map_effect(model), bool(has_path and model.trace.errors)
    panels = list(product(range(ROW_COUNT), range(COLUMN_COUNT)))
    if map_effect:  # it takes the four at the top left
        panels = [panel for panel in panels if max(panel) > 1]
    min_range = MIN_RELATIVE_EFFECT * max(model.importance.values(), default=0)
    notable = (curve for curve in iter_effect_curves(model) if np.ptp(curve.changes) > min_range)
    curves = list(islice(notable, len(panels) - has_curve))

    panel_count = len(curves) + has_curve
    row_count = max(panels[max(panel_count - 1, 0)][0] + 1, 2 if map_effect else 1)
    column_count = COLUMN_COUNT if map_effect else min(max(panel_count, 2), COLUMN_COUNT)
    figure.set_size_inches(3 * column_count, 0.4 + 2.5 * row_count)
    title = f"The largest effects on {truncate_label(model.target.name)}, for a typical house"
    figure.suptitle(title, fontweight="bold", x=0.01, ha="left", wrap=True)
    grid = figure.add_gridspec(row_count, column_count, wspace=0.06, hspace=0.06)
    if map_effect:
        draw_map(figure, figure.add_subplot(grid[:2, :2]), map_effect, model.target.logged)
    for panel, curve in zip(panels, curves, strict=False):
        draw_effect_curve(figure.add_subplot(grid[panel]), model, curve)
    if has_curve:
        axes = figure.add_subplot(grid[panels[len(curves)]])
        draw_validation_curve(axes, model)
        axes.xaxis.set_major_locator(LogLocator(numticks=4))


def _create_effect_formatter(is_logged: bool) -> FuncFormatter:
    def format_change(value: float, _position: object) -> str:
        text = f"{100 * value:z.4g}%" if is_logged else format_tick(value)
        return f"+{text}" if value > 0 else text

    return FuncFormatter(format_change)


def draw_effect_curve(axes: Axes, model: FittedModel, curve: EffectCurve) -> None:
    item, is_logged = curve.input, model.target.logged
    changes = np.expm1(curve.changes) if is_logged else curve.changes
    axes.set_title(truncate_label(item.name, 26))
    axes.set_xlabel("\n".join(_list_captions(curve)))
    if isinstance(item, CategoryInput):
        names = [item.levels[int(index)] for index in curve.values]
        _draw_levels(axes, names, changes, item.source.uncategorized.op in DATE_FUNCTIONS)
        axes.xaxis.set_major_formatter(_create_effect_formatter(is_logged))
        axes.xaxis.set_major_locator(MaxNLocator(4))
        return
    axes.axhline(0, color="black", linewidth=0.5)
    if (item.low, item.high) == (0, 1) and item.median in (0, 1):
        color = RED if changes.sum() < 0 else BLUE
        axes.bar(["0 or no", "1 or yes"], changes[[0, -1]], color=color, width=0.5)
    else:
        _draw_line(axes, curve, changes, is_logged)
        _set_value_ticks(axes, item, curve.values, is_time_input(model, item))
    axes.yaxis.set_major_formatter(_create_effect_formatter(is_logged))


def _list_captions(curve: EffectCurve) -> list[str]:
    item, captions = curve.input, []
    if curve.held_inputs:
        captions.append(truncate_label(f"with {', '.join(curve.held_inputs)}", 26) + " held")
    if not isinstance(item, CategoryInput):
        if curve.is_unusual.mean() > MIN_DOTTED_SHARE:
            captions.append("dotted: few sales like this house")
    elif len(curve.values) > MAX_DRAWN_LEVEL_COUNT:
        half = MAX_DRAWN_LEVEL_COUNT // 2
        captions.append(f"the {half} highest and lowest of {len(item.levels):,}")
    elif len(curve.values) < len(item.levels):
        rare_count = len(item.levels) - len(curve.values)
        captions.append(f"not drawn: {rare_count:,} with under {MIN_LEVEL_SALE_COUNT} sales")
    return captions


def _draw_line(axes: Axes, curve: EffectCurve, changes: Floats, is_logged: bool) -> None:
    is_dotted = np.convolve(curve.is_unusual, [1, 1, 1], "same") > 0  # joins the solid part
    axes.plot(curve.values, np.where(is_dotted, changes, np.nan), color=BLUE, linestyle=":")
    axes.plot(curve.values, np.where(curve.is_unusual, np.nan, changes), color=BLUE)
    if is_logged and changes.max() > 3 and changes.min() > -1:  # each doubling gets equal space
        axes.set_yscale("function", functions=(lambda v: np.log1p(np.maximum(v, -0.999)), np.expm1))
        low, high = np.log2(1 + np.array([changes.min(), changes.max()]))
        step = (high - low) // 10 + 1
        axes.set_yticks(2 ** np.arange(step * np.ceil(low / step), high + 0.2, step) - 1)
        axes.set_ylabel("log scale")
        axes.set_ylim(2 ** (low - 0.2) - 1, 2 ** (high + 0.2) - 1)


def _set_value_ticks(axes: Axes, item: NumericInput, values: Floats, is_time: bool) -> None:
    if item.source.op == "order":
        levels = [truncate_label(level.value, 12) for level in item.source.args[1:]]
        rotation = 30 if len("".join(levels)) > 24 else 0
        axes.set_xticks(range(1, len(levels) + 1), levels, rotation=rotation)
    elif is_time and np.ptp(values) < MAX_MONTHLY_SPAN_YEARS:
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2.5, 5, 10], min_n_ticks=3))
        axes.xaxis.set_major_formatter(lambda years, _: format_month(round(12 * years)))
    else:
        is_integer = item.low % 1 == item.high % 1 == 0
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=is_integer))
        is_even = np.isclose(values[1] - values[0], values[-1] - values[-2])
        set_plain_ticks(axes.xaxis, log=not is_even)


def _draw_levels(axes: Axes, names: list[str], changes: Floats, is_chronological: bool) -> None:
    """Short names are drawn opposite their bars, and long ones across them."""
    order = np.argsort(changes, kind="stable")
    if len(order) > MAX_DRAWN_LEVEL_COUNT:
        half = MAX_DRAWN_LEVEL_COUNT // 2
        order = np.append(order[:half], order[-half:])
    if is_chronological:
        order = np.sort(order)[::-1]
    colors = [BLUE if change > 0 else RED for change in changes[order]]
    axes.barh(range(len(order)), changes[order], color=colors, alpha=0.35)
    has_short_names = max(len(names[index]) for index in order) <= MAX_SHORT_LABEL_LENGTH
    if has_short_names:
        limit = 1.05 * np.abs(changes).max()
        axes.set_xlim(-limit, limit)
    for height, index in enumerate(order):
        x, alignment = 0.0, "left"
        if has_short_names:
            x, alignment = (0.48, "right") if changes[index] > 0 else (0.52, "left")
        axes.text(
            x,
            height,
            truncate_label(names[index], 28 if names[index].isupper() else 36),
            fontsize=8,
            ha=alignment,
            va="center",
            transform=axes.get_yaxis_transform(),
            in_layout=False,
            clip_on=not has_short_names,
        )
    axes.set_yticks([])
    axes.spines.left.set_visible(False)


def draw_map(figure: Figure, axes: Axes, effect: MapEffect, is_logged: bool) -> None:
    changes = np.expm1(effect.changes) if is_logged else effect.changes
    low, high = np.clip(np.nanquantile(changes, [0.01, 0.99]), [-np.inf, 1e-9], [-1e-9, np.inf])
    norm = TwoSlopeNorm(0, low, high)
    mesh = axes.pcolormesh(
        effect.east, effect.north, changes, cmap="RdBu", norm=norm, rasterized=True
    )
    locator = MaxNLocator(4, steps=[1, 2, 5])
    ticks = np.union1d(locator.tick_values(low, 0), locator.tick_values(0, high)).tolist()
    formatter = _create_effect_formatter(is_logged)
    figure.colorbar(mesh, ax=axes, format=formatter, ticks=ticks, shrink=0.8, extend="both")
    north, east = effect.axes
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.set(
        title="location (0 is the average sale)",
        xlabel=truncate_label(east.name),
        ylabel=truncate_label(north.name),
        facecolor="#e4e6e9",
    )
    is_in_degrees = abs(north.median) < 85
    aspect = 1 / np.cos(np.radians(north.median)) if is_in_degrees else 1
    axes.set_aspect(aspect, adjustable="datalim")
