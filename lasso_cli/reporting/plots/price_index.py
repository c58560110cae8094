"""The plot of `show --index`."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lasso_cli.model.index_series import IndexSeries
from lasso_cli.reporting.plots.canvas import BLUE, GREY, set_plain_ticks, truncate_label

MAX_TICK_COUNT = 9


def draw_index(figure: Figure, series: IndexSeries, target_name: str) -> None:
    figure.set_size_inches(9, 4.5)
    index_axes, count_axes = figure.subplots(2, sharex=True, height_ratios=[4, 1])
    months = series.mean_months
    index_axes.axhline(100, color="black", linewidth=0.5)
    index_axes.fill_between(
        months, *series.bounds, color=BLUE, alpha=0.15, linewidth=0, label="95% interval"
    )
    index_axes.plot(months, series.values, color=BLUE, marker=".")
    index_axes.set_title(f"Constant-quality index of {truncate_label(target_name)}")
    index_axes.set_ylabel(f"{series.base_period} = 100")
    index_axes.legend()
    set_plain_ticks(index_axes.yaxis)

    count_axes.bar(months, series.sale_counts, width=0.7 * series.period_length, color=GREY)
    count_axes.set_ylabel("sales")
    count_axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    tick_step = (len(months) - 1) // MAX_TICK_COUNT + 1
    count_axes.set_xticks(months[::tick_step], series.periods[::tick_step])
