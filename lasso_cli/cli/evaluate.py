"""The `evaluate` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import PlotOutputOptions
from lasso_cli.options.pricing import EvaluateOptions
lazy from lasso_cli.cli.results import report_result
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.reporting.cells import build_evaluation_cells
lazy from lasso_cli.reporting.evaluations import print_evaluation
lazy from lasso_cli.reporting.messages import show_progress
lazy from lasso_cli.reporting.plots import plot_evaluation
lazy from lasso_cli.workflows.evaluate import evaluate_model
lazy from lasso_cli.workflows.predict import load_predictor


def run_evaluate(invocation: Invocation[EvaluateOptions, PlotOutputOptions]) -> None:
    """Score a model's prices against actual sales.

    It gives the assessors' ratio study with confidence intervals, and the error scores: overall,
    by price decile and by group.

    \b
    Examples:
      lasso evaluate model.json recent_sales.csv --by zipcode --plot ratios.png
      lasso evaluate new.json recent_sales.csv --compare old.json
    """
    model_path, data_sources, options, output_options = invocation
    predictor = load_predictor(model_path, options)
    with show_progress(not output_options.quiet) as progress:
        evaluation = evaluate_model(predictor, data_sources, options, progress, str(model_path))

    extra_files = {}
    if output_options.plot:
        extra_files[output_options.plot] = [plot_evaluation(evaluation, output_options.plot.suffix)]
    report_result(
        output_options,
        evaluation.diagnostics,
        format_json=lambda: format_json(evaluation.to_document()),
        build_cells=lambda: build_evaluation_cells(evaluation),
        print_tables=lambda: print_evaluation(evaluation),
        extra_files=extra_files,
    )


COMMAND = Command("evaluate", run_evaluate, ("model", "data"), EvaluateOptions, PlotOutputOptions)
