"""The `report` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import ReportOutputOptions
from lasso_cli.options.pricing import EvaluateOptions
lazy from lasso_cli.cli.results import report_diagnostics, write_files
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.reporting.messages import show_progress
lazy from lasso_cli.reporting.page import Page
lazy from lasso_cli.reporting.report.rendering import render_report
lazy from lasso_cli.workflows.predict import load_predictor
lazy from lasso_cli.workflows.report import build_report


def run_report(invocation: Invocation[EvaluateOptions, ReportOutputOptions]) -> None:
    """Write a model's report as one self-contained HTML page.

    It covers the data, accuracy, effects, price index, notes and provenance. With DATA, it adds the
    ratio study of those sales, and takes the options of `evaluate`.

    \b
    Example:
      lasso report model.json recent_sales.csv --by zipcode -o report.html
    """
    model_path, data_sources, options, output_options = invocation
    output_path = output_options.output
    assert output_path
    predictor = load_predictor(model_path, options)
    with show_progress(not output_options.quiet) as progress:
        report = build_report(predictor, data_sources, options, progress, str(model_path))
    write_files({output_path: [render_report(report).encode()]})
    if report.evaluation:
        report_diagnostics(output_options, report.evaluation.diagnostics)
    if output_options.json:
        print(format_json({"report": str(output_path)}), end="")
    elif not output_options.quiet:
        Page().print_line(f"Wrote {output_path}.")


COMMAND = Command(
    "report",
    run_report,
    ("model", "data"),
    EvaluateOptions,
    ReportOutputOptions,
    optional_argument_names=("data",),
)
