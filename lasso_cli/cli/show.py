"""The `show` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import ShowOutputOptions
from lasso_cli.options.declare import Options
lazy from lasso_cli.cli.results import report_effects, report_model, report_result
lazy from lasso_cli.model.fitted import FittedModel
lazy from lasso_cli.model.index_series import build_index_series
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.persistence.model_file import read_model
lazy from lasso_cli.reporting.cells import build_record_cells
lazy from lasso_cli.reporting.plots import plot_index
lazy from lasso_cli.reporting.price_index import print_index


def run_show(invocation: Invocation[Options, ShowOutputOptions]) -> None:
    """Print a saved model again, and where it came from.

    -o writes its coefficients (.csv), or the table of --effects or --index.

    \b
    Example:
      lasso show model.json --plot model.png
    """
    model = read_model(invocation.model_path)
    if invocation.output_options.effects:
        report_effects(model, invocation.output_options)
    elif invocation.output_options.index:
        _report_index(model, invocation.output_options)
    else:
        report_model(model, invocation.output_options, is_loaded=True)


def _report_index(model: FittedModel, output_options: ShowOutputOptions) -> None:
    series = build_index_series(model)
    records = series.to_records()
    document = {"frequency": series.period_name, "base": series.base_period, "index": records}
    plot_path = output_options.plot
    extra_files = {}
    if plot_path:
        extra_files[plot_path] = [plot_index(series, model.target.name, plot_path.suffix)]
    report_result(
        output_options,
        diagnostics=(),
        format_json=lambda: format_json(document),
        build_cells=lambda: build_record_cells(records),
        print_tables=lambda: print_index(series, model.target.name),
        extra_files=extra_files,
    )


COMMAND = Command("show", run_show, ("model",), Options, ShowOutputOptions)
