"""The `step` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import PlotOutputOptions
from lasso_cli.errors import OptionError
from lasso_cli.options.jobs import StepOptions
lazy from lasso_cli.cli.results import report_result
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.reporting.cells import build_step_cells
lazy from lasso_cli.reporting.messages import show_progress
lazy from lasso_cli.reporting.plots.descent import plot_descent
lazy from lasso_cli.reporting.steps import print_steps
lazy from lasso_cli.workflows.step import trace_steps


def run_step(invocation: Invocation[StepOptions, PlotOutputOptions]) -> None:
    """Watch coordinate descent, one update at a time.

    It shows each coordinate's rho at the start, and the penalty from which that coordinate is
    zeroed. -o writes the trace, and --plot draws it.

    \b
    Example:
      lasso step sales.csv --features sqft_living,bedrooms --normalize l2 \\
        --start 1,4,1 --l1-penalty 1e7 --sweeps 2
    """
    plot_path = invocation.output_options.plot
    if plot_path and not (invocation.options.sweeps or invocation.options.coordinate):
        raise OptionError("--plot draws the updates. Add a penalty and --sweeps N.")
    with show_progress(not invocation.output_options.quiet) as progress:
        steps = trace_steps(invocation.data_sources, invocation.options, progress)
    report_result(
        invocation.output_options,
        steps.diagnostics,
        format_json=lambda: format_json(steps.to_document()),
        build_cells=lambda: build_step_cells(steps),
        print_tables=lambda: print_steps(steps),
        extra_files={plot_path: [plot_descent(steps, plot_path.suffix)]} if plot_path else {},
    )


COMMAND = Command("step", run_step, ("data",), StepOptions, PlotOutputOptions)
