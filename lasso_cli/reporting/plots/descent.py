"""The plot of `step`: the objective and the weights by update, and the path over the contours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lasso_cli.array_types import Floats
from lasso_cli.reporting.plots.canvas import (
    BLUE,
    GREY,
    RED,
    create_figure,
    set_plain_ticks,
    truncate_label,
)
from lasso_cli.reporting.plots.paths import MAX_MARKED_POINTS, PATH_COLORS
from lasso_cli.workflows.step import ObjectiveSurface, Optimum, StepTrace

GRID_POINT_COUNT = 200  # along each axis of the contours
CONTOUR_COUNT = 14
CONTOUR_MARGIN = 0.25  # as a fraction of the path's extent
MAX_DRAWN_WEIGHT_COUNT = len(PATH_COLORS)


def plot_descent(steps: StepTrace, suffix: str) -> bytes:
    """`steps` must hold at least one update."""
    assert steps.optimum
    with create_figure(suffix) as (figure, render_figure):
        figure.set_size_inches(12 if steps.surface else 8, 6.4)
        grid = figure.add_gridspec(2, 2 if steps.surface else 1)
        _draw_objective(figure.add_subplot(grid[0, 0]), steps, steps.optimum)
        _draw_weights(figure.add_subplot(grid[1, 0]), steps, steps.optimum)
        if steps.surface:
            _draw_contours(figure.add_subplot(grid[:, 1]), steps, steps.optimum, steps.surface)
        return render_figure()


def _build_weight_history(steps: StepTrace, names: list[str]) -> Floats:
    """(updates + 1, names): those weights at the start and after each update."""
    weights = dict(steps.start)
    rows = [[weights[name] for name in names]]
    for update in steps.trace:
        weights[update.coordinate] = update.after
        rows.append([weights[name] for name in names])
    return np.array(rows)


def _format_update_axes(axes: Axes, title: str, y_label: str) -> None:
    axes.set(title=title, xlabel="update", ylabel=y_label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    set_plain_ticks(axes.yaxis)


def _draw_objective(axes: Axes, steps: StepTrace, optimum: Optimum) -> None:
    values = [steps.start_objective, *(update.objective for update in steps.trace)]
    axes.plot(values, color=BLUE, marker="." if len(values) <= MAX_MARKED_POINTS else "")
    axes.axhline(optimum.objective, color=RED, linestyle=":", linewidth=1, label="optimum")
    axes.legend(loc="upper right")
    _format_update_axes(axes, "Objective", steps.objective)


def _draw_weights(axes: Axes, steps: StepTrace, optimum: Optimum) -> None:
    def get_magnitude(name: str) -> float:
        return max(abs(steps.weights[name]), abs(optimum.weights[name]))

    largest = sorted(steps.weights, key=get_magnitude, reverse=True)[:MAX_DRAWN_WEIGHT_COUNT]
    names = [name for name in steps.weights if name in largest]
    history, lines = _build_weight_history(steps, names), []
    for name, values, color in zip(names, history.T, PATH_COLORS, strict=False):
        lines += axes.plot(values, color=color, drawstyle="steps-post")
        axes.axhline(optimum.weights[name], color=color, linestyle=":", linewidth=1)
    labels = list(map(truncate_label, names))
    axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
    title = "Weights"
    if len(names) < len(steps.weights):
        title += f", the largest {len(names)} of {len(steps.weights):,}"
    _format_update_axes(axes, f"{title} (dotted: optimum)", "normalized weight")


def _draw_contours(
    axes: Axes, steps: StepTrace, optimum: Optimum, surface: ObjectiveSurface
) -> None:
    names = list(steps.coefficients)
    path = _build_weight_history(steps, names)
    solution = np.array([optimum.weights[name] for name in names])
    points = np.vstack([path, solution])
    extents = np.ptp(points, axis=0)
    margins = CONTOUR_MARGIN * np.maximum(extents, extents.max() / 3 or 1)
    x, y = np.linspace(
        points.min(axis=0) - margins, points.max(axis=0) + margins, GRID_POINT_COUNT
    ).T
    values = np.ma.masked_invalid(surface.compute_values(np.stack(np.meshgrid(x, y), axis=-1)))
    # Quadratic spacing makes the contours of a quadratic function equidistant.
    shares = np.linspace(0, 1, CONTOUR_COUNT + 2)[1:-1] ** 2
    levels = np.unique(optimum.objective + shares * (values.max() - optimum.objective))
    axes.contour(x, y, values, levels, colors=GREY, linewidths=0.8, linestyles="solid")
    axes.axhline(0, color="black", linewidth=0.5)
    axes.axvline(0, color="black", linewidth=0.5)
    axes.plot(*path.T, color=BLUE, marker=".", label="updates")
    axes.plot(*path[0], "s", color="black", label="start")
    axes.plot(*solution, "*", color=RED, markersize=12, label="optimum")
    axes.legend(loc="upper right", frameon=True)
    title = "Contours of the objective"
    if len(steps.weights) > len(names):
        title += ", at the best intercept"
    x_label, y_label = (f"weight of {truncate_label(name)}" for name in names)
    axes.set(title=title, xlabel=x_label, ylabel=y_label, xlim=x[[0, -1]], ylim=y[[0, -1]])
    set_plain_ticks(axes.xaxis)
    set_plain_ticks(axes.yaxis)
