"""The `path` command."""

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.fit import run_fit
from lasso_cli.cli.output_options import ModelOutputOptions
from lasso_cli.options.jobs import PathOptions


def run_path(invocation: Invocation[PathOptions, ModelOutputOptions]) -> None:
    """Fit the model at every penalty of a grid.

    It cross-validates when asked. -o writes a row per penalty (.csv), or a model file that holds
    them all (.json).

    \b
    Example:
      lasso path sales.csv --cv 10 -o path.csv --plot path.png
    """
    run_fit(invocation)  # with `PathOptions`, the model keeps the fit at every penalty


COMMAND = Command("path", run_path, ("data",), PathOptions, ModelOutputOptions)
