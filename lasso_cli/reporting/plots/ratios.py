"""The plots of `evaluate`."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from lasso_cli.array_types import Floats
from lasso_cli.evaluation.result import Evaluation
from lasso_cli.evaluation.scores import select_positive_prices
from lasso_cli.evaluation.standards import Ranges, Verdict, get_interval, get_verdict
from lasso_cli.model.fitted import Scores
from lasso_cli.reporting.plots.canvas import BLUE, GREY, RED, set_plain_ticks, truncate_label
from lasso_cli.reporting.ratio_tables import (
    STATISTIC_NAMES,
    get_displayed_value,
    select_listed_groups,
)

FIGURE_WIDTH = 11  # inches, as are the heights
SCATTER_HEIGHT = 5
GROUP_PANEL_HEIGHT = 4.2
MAX_DRAWN_GROUP_COUNT = 80
MAX_HORIZONTAL_LABEL_LENGTH = 130  # the characters of all the tick labels, if equally long
MIN_LOG_SCALE_RATIO = 4  # a higher limit of the ratio axis makes it logarithmic


def draw_evaluation(figure: Figure, evaluation: Evaluation) -> None:
    """Draw the scatter plots, and below them the compared models and each grouping."""
    panels = {}
    if evaluation.models:
        panels["By model"] = {model.name: model.scores for model in evaluation.models}
    for name, groups in evaluation.groupings.items():
        panels[f"By {name}"] = groups
    heights = [SCATTER_HEIGHT] + [GROUP_PANEL_HEIGHT] * len(panels)
    figure.set_size_inches(FIGURE_WIDTH, sum(heights))
    subfigures = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    draw_ratios(subfigures[0], evaluation)
    for subfigure, (title, groups) in zip(subfigures[1:], panels.items(), strict=True):
        draw_groups(subfigure, title, groups, evaluation.ranges)


def draw_ratios(figure: Figure | SubFigure, evaluation: Evaluation) -> None:
    estimate_axes, ratio_axes = figure.subplots(1, 2)
    for axes in estimate_axes, ratio_axes:
        axes.set_xlabel(f"actual {truncate_label(evaluation.target)}")
    _draw_estimates(estimate_axes, evaluation)
    _draw_ratios_by_price(ratio_axes, evaluation)
    figure.legend(loc="outside lower right", ncols=3)


def _draw_points(axes: Axes, x: Floats, y: Floats) -> None:
    alpha = float(np.clip(600 / max(len(x), 1), 0.15, 0.8))
    size = 4 if len(x) > 200 else 9
    axes.plot(
        x, y, ".", color=BLUE, alpha=alpha, markersize=size, markeredgewidth=0, rasterized=True
    )


def _draw_estimates(axes: Axes, evaluation: Evaluation) -> None:
    estimates = evaluation.sample.estimates
    prices = evaluation.sample.prices
    _draw_points(axes, prices, estimates)
    limits = [min(prices.min(), estimates.min()), max(prices.max(), estimates.max())]
    axes.plot(limits, limits, color="black", linewidth=0.8)
    title = "Predicted against actual"
    sale_count = evaluation.overall[0]["n"] or 0
    if len(prices) < sale_count:
        title += f", for a sample of {len(prices):,} of {sale_count:,} sales"
    axes.set(title=title, ylabel="predicted")
    for axis in axes.xaxis, axes.yaxis:
        set_plain_ticks(axis, log=bool(limits[0] > 0))


def _draw_ratios_by_price(axes: Axes, evaluation: Evaluation) -> None:
    sample = evaluation.sample
    estimates, prices = select_positive_prices(sample.estimates, sample.prices)
    ratios = estimates / prices
    _draw_points(axes, prices, ratios)
    _draw_range(axes, evaluation.ranges["median_ratio"], "accepted for the median")
    deciles = []
    for scores in evaluation.deciles:
        if (scores["low"] or 0) > 0:
            deciles.append((scores["median_ratio"], scores["low"], scores["high"]))
    if deciles:
        medians, lows, highs = np.array(deciles, float).T
        label = "median of each price decile"
        axes.hlines(medians, lows, highs, color=RED, linewidth=2, label=label, zorder=3)
    axes.set(title="Ratio against price", ylabel="predicted / actual")
    if len(ratios):
        _limit_ratio_axis(axes, prices, ratios)
    set_plain_ticks(axes.xaxis, log=bool(len(ratios)))


def _limit_ratio_axis(axes: Axes, prices: Floats, ratios: Floats) -> None:
    """Leave the most extreme ratios off the scale, and mark them at its edge."""
    low, high = np.quantile(ratios, [0.001, 0.999], method="nearest").tolist()
    is_log_scale = low > 0 and high > MIN_LOG_SCALE_RATIO
    bottom = min(low, 0.85) if is_log_scale else min(low, 0.85) - 0.05
    top = max(high, 1.15) + 0.05
    axes.set_ylim(bottom, top)
    set_plain_ticks(axes.yaxis, log=is_log_scale)
    is_outside = (ratios < bottom) | (ratios > top)
    if is_outside.any():
        clipped_ratios = np.clip(ratios[is_outside], bottom, top)
        axes.plot(
            prices[is_outside],
            clipped_ratios,
            "x",
            color=BLUE,
            clip_on=False,
            label="off the scale",
        )


def _draw_range(axes: Axes, bounds: tuple[float, float], label: str) -> None:
    axes.axhspan(*bounds, color=GREY, alpha=0.4, linewidth=0, label=label)


def draw_groups(
    figure: Figure | SubFigure, title: str, groups: Mapping[str, Scores], ranges: Ranges
) -> None:
    """Draw each group's median ratio and COD, with their intervals."""
    drawn = select_listed_groups(groups, ranges, MAX_DRAWN_GROUP_COUNT)
    median_axes, cod_axes = figure.subplots(2, sharex=True)
    _draw_intervals(median_axes, list(drawn.values()), "median_ratio", ranges)
    _draw_intervals(cod_axes, list(drawn.values()), "cod", ranges)
    title = truncate_label(title, 50)
    if len(drawn) < len(groups):
        title += f" ({len(drawn)} of {len(groups):,} groups)"
    median_axes.set_title(title)
    legend = "bars: 95% intervals; grey: accepted; red: not met"
    median_axes.set_title(legend, loc="right", fontweight="normal", fontsize=8)
    labels = [truncate_label(name, 24) for name in drawn]
    is_crowded = len(labels) * (max(map(len, labels)) + 2) > MAX_HORIZONTAL_LABEL_LENGTH
    cod_axes.set_xticks(range(len(labels)), labels, rotation=90 if is_crowded else 0, fontsize=8)
    cod_axes.set_xlim(-0.7, len(labels) - 0.3)


def _draw_intervals(axes: Axes, groups: list[Scores], key: str, ranges: Ranges) -> None:
    """The axis covers the values and the accepted range, so it may cut off a wide interval."""
    _draw_range(axes, ranges[key], "")
    values = np.array([get_displayed_value(scores, key) for scores in groups], float)
    bounds = np.array([get_interval(scores, key) or (np.nan, np.nan) for scores in groups])
    colors = []
    for scores in groups:
        colors.append(RED if get_verdict(scores, key, ranges) == Verdict.NOT_MET else BLUE)
    positions = np.arange(len(groups))
    axes.vlines(positions, bounds[:, 0], bounds[:, 1], colors=colors, linewidth=1)
    axes.scatter(positions, values, c=colors, s=12, zorder=3)
    covered_values = [*values, *ranges[key]]
    low, high = np.nanmin(covered_values), np.nanmax(covered_values)
    padding = 0.35 * (high - low)
    axes.set_ylim(max(low - padding, min(low, 0)), high + padding)
    axes.set_ylabel(STATISTIC_NAMES[key])


def draw_path_errors(figure: Figure, evaluation: Evaluation) -> None:
    """For a whole path: the error at each penalty above zero."""
    lambdas = np.array([lambda_ for lambda_, _ in evaluation.penalties])
    errors = np.array([scores["rmse"] for scores in evaluation.overall], float)
    is_positive = lambdas > 0
    figure.set_size_inches(8, 4.5)
    axes = figure.add_subplot(title="Error at each penalty", xlabel="λ")
    axes.set_ylabel(f"RMSE of {truncate_label(evaluation.target)}")
    axes.plot(lambdas[is_positive], errors[is_positive], color=BLUE, marker=".")
    set_plain_ticks(axes.xaxis, log=bool(is_positive.any()))
    set_plain_ticks(axes.yaxis)
    axes.invert_xaxis()
