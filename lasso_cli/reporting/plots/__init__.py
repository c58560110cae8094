"""Plots, rendered to the bytes of an image file without an interactive backend."""

from lasso_cli.errors import OptionError
from lasso_cli.model.fitted import FittedModel
from lasso_cli.reporting.plots import effects, paths, price_index, ratios
from lasso_cli.reporting.plots.canvas import create_figure
lazy from lasso_cli.evaluation.result import Evaluation
lazy from lasso_cli.model.index_series import IndexSeries


def plot_model(model: FittedModel, suffix: str, x_axis: str | None) -> bytes:
    """Plot an expanded model's effects, or else the coefficient paths or the largest terms."""
    positive_lambda_count = sum(value > 0 for value in model.trace.lambdas)
    has_path = positive_lambda_count > 1
    if x_axis and not has_path:
        raise OptionError("--plot-x needs a grid of penalties, and this model was fitted at one.")
    with create_figure(suffix) as (figure, render_figure):
        if model.design.is_expanded and not model.is_path and not x_axis:
            effects.draw_effects(figure, model, has_path)
        elif has_path:
            paths.draw_paths(figure, model, x_axis or "lambda")
        else:
            paths.draw_terms(figure, model)
        return render_figure()


def plot_evaluation(evaluation: Evaluation, suffix: str) -> bytes:
    """Plot the error at each penalty of a path, or else the ratios of predictions to prices."""
    with create_figure(suffix) as (figure, render_figure):
        if evaluation.penalties:
            ratios.draw_path_errors(figure, evaluation)
        else:
            ratios.draw_evaluation(figure, evaluation)
        return render_figure()


def plot_index(series: IndexSeries, target_name: str, suffix: str) -> bytes:
    with create_figure(suffix) as (figure, render_figure):
        price_index.draw_index(figure, series, target_name)
        return render_figure()
