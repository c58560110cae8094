"""Plots of the coefficient paths, the validation curve and the largest terms."""

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from lasso_cli.array_types import Floats, Indices
from lasso_cli.model.fitted import FittedModel
from lasso_cli.reporting.plots.canvas import (
    BLUE,
    GREY,
    RED,
    format_tick,
    set_plain_ticks,
    truncate_label,
)
from lasso_cli.text import format_count

MAX_LABELED_TERMS = 20
MAX_TERM_LABEL_LENGTH = 56
MIN_LABEL_GAP = 0.036  # as a fraction of the height of the axes
MAX_MARKED_POINTS = 29
MAX_DISPLAYED_ERROR_RATIO = 3  # relative to the error at the selected penalty
LEADER_LINE_STYLE = {"arrowstyle": "-", "linewidth": 0.5, "relpos": (0, 0.5), "shrinkB": 0}
# Omits tab10's grey, which resembles the unlabeled paths, and its pale olive.
PATH_COLORS = [
    *color_sequences["tab10"][:7],
    color_sequences["tab10"][9],
    *color_sequences["Dark2"],
]


def draw_paths(figure: Figure, model: FittedModel, x_axis: str) -> None:
    """Draw the coefficient paths, above the validation curve if the model has one."""
    if not model.trace.errors:
        figure.set_size_inches(9, 5.6)
        _draw_path_panel(figure.add_subplot(), model, x_axis)
        return
    figure.set_size_inches(9, 8)
    grid = figure.add_gridspec(2, height_ratios=(2.3, 1))
    _draw_path_panel(figure.add_subplot(grid[0]), model, x_axis)
    draw_validation_curve(figure.add_subplot(grid[1]), model)


def _get_coefficient_paths(model: FittedModel) -> tuple[list[str], Floats]:
    """Return the term names and their raw coefficients, of shape (terms, penalties)."""
    if model.is_path:
        return model.design.names, model.build_coefficient_matrix().T
    coefficients = model.trace.coefficients
    paths = np.array(list(coefficients.values()))
    return list(coefficients), paths.reshape(-1, len(model.trace.lambdas))


def _draw_path_panel(axes: Axes, model: FittedModel, x_axis: str) -> None:
    names, paths = _get_coefficient_paths(model)
    is_lambda_axis = x_axis != "l1-norm"
    if is_lambda_axis:
        x = np.array(model.trace.lambdas)
        is_visible = x > 0  # the axis is logarithmic
        sds_by_name = dict(zip(model.design.names, model.feature_sds, strict=True))
        sds = np.array([sds_by_name[name] for name in names])
        paths = paths * sds[:, None]
        axes.set(xlabel="λ", ylabel=_format_effect_label(model))
    else:
        x = np.array(model.trace.l1_norms)
        is_visible = np.ones(len(x), bool)
        axes.set(xlabel="L1 norm of the coefficients", ylabel="coefficient, in raw units")
    _draw_path_lines(axes, x[is_visible], paths[:, is_visible], names)

    title = "Coefficient paths"
    term_count = len(model.design.names)
    if len(names) < term_count:
        title += f", the leading {len(names)} of {term_count:,}"
    axes.set_title(title)
    if model.choice and is_visible[model.choice.index]:
        axes.axvline(x[model.choice.index], color="black", linestyle=":", linewidth=1)
    set_plain_ticks(axes.xaxis, log=is_lambda_axis)
    set_plain_ticks(axes.yaxis)
    if is_lambda_axis:
        axes.invert_xaxis()


def _format_effect_label(model: FittedModel) -> str:
    return f"effect of one SD on {truncate_label(model.target.fitted_name)}"


def _rank_nonzero(magnitudes: Floats) -> Indices:
    """Return the indices of the nonzero `magnitudes`, largest first."""
    descending_indices = np.argsort(-magnitudes, kind="stable")
    return descending_indices[: np.count_nonzero(magnitudes)]


def _draw_path_lines(axes: Axes, x: Floats, paths: Floats, names: list[str]) -> None:
    """Draw the largest `paths` in color with a label at their right end, and the others in grey."""
    ranked_indices = _rank_nonzero(np.abs(paths).max(axis=1, initial=0))
    labeled_indices = ranked_indices[:MAX_LABELED_TERMS]
    unlabeled_indices = ranked_indices[MAX_LABELED_TERMS:]
    unlabeled_lines = [np.column_stack([x, paths[index]]) for index in unlabeled_indices]
    axes.add_collection(LineCollection(unlabeled_lines, colors=GREY, linewidths=0.5), autolim=False)
    axes.plot(x, np.zeros(len(x)), color="black", linewidth=0.6)
    colors = {}
    for rank, index in enumerate(labeled_indices):
        colors[index] = PATH_COLORS[rank % len(PATH_COLORS)]
        axes.plot(x, paths[index], color=colors[index], linewidth=1.4)
    axes.margins(x=0)

    y_min, y_max = axes.get_ylim()
    ascending_indices = labeled_indices[np.argsort(paths[labeled_indices, -1])]
    end_heights = (paths[ascending_indices, -1] - y_min) / (y_max - y_min)
    label_heights = adjust_label_heights(end_heights, MIN_LABEL_GAP)
    for index, height in zip(ascending_indices, label_heights, strict=True):
        axes.annotate(
            truncate_label(names[index], MAX_TERM_LABEL_LENGTH),
            xy=(x[-1], paths[index, -1]),
            xytext=(1.05, height),
            textcoords="axes fraction",
            color=colors[index],
            va="center",
            arrowprops=LEADER_LINE_STYLE | {"color": colors[index]},
            annotation_clip=False,
        )


def adjust_label_heights(heights: Floats, min_gap: float) -> Floats:
    """Move ascending `heights` within [0, 1] until they are at least `min_gap` apart."""
    # Without these offsets, the constraint is that the sequence does not decrease.
    offsets = min_gap * np.arange(len(heights))
    base_heights = heights - offsets
    upper_envelope = np.maximum.accumulate(base_heights)
    lower_envelope = np.minimum.accumulate(base_heights[::-1])[::-1]
    monotone_heights = (upper_envelope + lower_envelope) / 2
    max_base_height = 1 - offsets.max(initial=0)
    return np.asarray(np.clip(monotone_heights, 0, max_base_height) + offsets)


def draw_validation_curve(axes: Axes, model: FittedModel) -> None:
    """Draw the selection criterion against lambda, and mark the selected penalty."""
    trace = model.trace
    lambdas = np.array(trace.lambdas)
    errors = np.array(trace.errors, float)
    is_visible = lambdas > 0  # the axis is logarithmic
    marker = "." if len(lambdas) <= MAX_MARKED_POINTS else ""
    axes.plot(lambdas[is_visible], errors[is_visible], color=BLUE, marker=marker)
    if trace.standard_errors:
        standard_errors = np.array(trace.standard_errors)
        axes.fill_between(
            lambdas[is_visible],
            (errors - standard_errors)[is_visible],
            (errors + standard_errors)[is_visible],
            color=BLUE,
            alpha=0.2,
            linewidth=0,
            label="± one standard error",
        )
    index = model.choice.index if model.choice else 0
    if model.choice:
        rounded_lambda = float(f"{lambdas[index]:.4g}")
        label = f"λ = {format_tick(rounded_lambda)}, {format_count(trace.nonzero[index], 'term')}"
        x = lambdas[index] if is_visible[index] else np.nan
        axes.plot(x, errors[index], "o", color=RED, label=label, clip_on=False)
    axes.set(title=trace.criterion[0].upper() + trace.criterion[1:], xlabel="λ")

    # Clip large errors, so that the region around the minimum stays legible.
    min_error = np.fmin.reduce(errors)
    y_max = MAX_DISPLAYED_ERROR_RATIO * errors[index]
    is_clipped = min_error > 0 and y_max < np.fmax.reduce(errors)
    if is_clipped:
        axes.set_ylim(min_error - (y_max - min_error) / 3, y_max)
    axes.legend(
        loc="lower left" if is_clipped else "upper right",
        fontsize=8,
        handlelength=1,
        borderaxespad=0,
    )
    axes.margins(x=0)
    set_plain_ticks(axes.xaxis, log=True)
    set_plain_ticks(axes.yaxis)
    axes.invert_xaxis()


def draw_terms(figure: Figure, model: FittedModel) -> None:
    """Draw a bar chart of the largest standardized coefficients of a single-penalty model."""
    effects = model.build_coefficient_matrix()[0] * model.feature_sds
    largest_indices = _rank_nonzero(np.abs(effects))[:MAX_LABELED_TERMS]
    indices = largest_indices[::-1]  # bars are drawn from the bottom up
    positions = range(len(indices))
    colors = [BLUE if effect > 0 else RED for effect in effects[indices]]
    labels = [truncate_label(model.design.names[index], MAX_TERM_LABEL_LENGTH) for index in indices]

    figure.set_size_inches(8, 1.5 + 0.25 * max(len(indices), 4))
    axes = figure.add_subplot()
    axes.barh(positions, effects[indices], color=colors)
    axes.set_yticks(positions, labels)
    axes.set_title(f"The largest terms at λ = {model.fits[0].lambda_:.4g}")
    axes.set_xlabel(_format_effect_label(model))
    set_plain_ticks(axes.xaxis)
