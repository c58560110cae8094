"""The `fit` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import ModelOutputOptions
from lasso_cli.options.jobs import FitOptions, PathOptions
lazy from lasso_cli.cli.results import report_model
lazy from lasso_cli.reporting.messages import show_progress
lazy from lasso_cli.workflows.fit import fit_model


def run_fit(invocation: Invocation[PathOptions, ModelOutputOptions]) -> None:
    """Fit one model, at a given penalty or at the best one.

    Without a single penalty, cross-validation chooses it. The model of a price is robust, unless
    an option specifies the textbook problem. -o writes the model (.json) or its coefficients.

    \b
    Examples:
      lasso fit sales.csv --expand -o model.json
      lasso fit sales.csv --features sqft_living,bedrooms --lambda 5000
    """
    with show_progress(not invocation.output_options.quiet) as progress:
        model = fit_model(invocation.data_sources, invocation.options, progress)
    report_model(model, invocation.output_options)


COMMAND = Command("fit", run_fit, ("data",), FitOptions, ModelOutputOptions)
