"""The `predict` command."""

import sys

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import PredictOutputOptions
from lasso_cli.errors import LimitError, OptionError
from lasso_cli.options.pricing import PredictOptions
lazy from lasso_cli.cli.results import report_diagnostics, report_rows, write_files
lazy from lasso_cli.inference.names import rank_label_name
lazy from lasso_cli.reporting.explanations import format_explanations, print_explanations
lazy from lasso_cli.reporting.messages import show_progress
lazy from lasso_cli.workflows.predict import load_predictor, predict_prices

MAX_EXPLAINED_TERMINAL_ROWS = 10
MAX_EXPLAINED_FILE_ROWS = 1_000


def run_predict(invocation: Invocation[PredictOptions, PredictOutputOptions]) -> None:
    """Put a price on every row.

    It prints CSV: the id, the prediction and flags. MODEL is a model file, or a CSV of
    term,coefficient.

    \b
    Example:
      lasso predict model.json houses.csv --interval 0.9 -o prices.csv
    """
    model_path, data_sources, options, output_options = invocation
    output_path = output_options.output
    text_path = output_path if output_path and output_path.suffix.lower() == ".txt" else None
    if text_path and (output_options.json or not options.explain):
        raise OptionError("A .txt file takes the tables of --explain, without --json.")
    prints_to_terminal = sys.stdout.isatty() and not output_path
    is_text_output = (prints_to_terminal or text_path is not None) and not output_options.json
    explains_as_tables = options.explain and is_text_output

    predictor = load_predictor(model_path, options)
    with (
        show_progress(not output_options.quiet and not prints_to_terminal) as progress,
        predict_prices(
            predictor,
            data_sources,
            options,
            rank_label_name,
            progress,
            keeps_text=explains_as_tables,
        ) as result,
    ):
        row_count = result.row_count
        if text_path and row_count > MAX_EXPLAINED_FILE_ROWS:
            raise LimitError(
                f"A .txt file explains at most {MAX_EXPLAINED_FILE_ROWS:,} rows. "
                "Choose some with --only, or write a .csv."
            )
        if text_path:
            write_files({text_path: [format_explanations(result).encode()]})
        elif explains_as_tables and row_count <= MAX_EXPLAINED_TERMINAL_ROWS:
            print_explanations(result)
        else:
            report_rows(output_options, result.iter_rendered, metadata={})
        diagnostics = result.list_diagnostics()
    report_diagnostics(output_options, diagnostics)


COMMAND = Command("predict", run_predict, ("model", "data"), PredictOptions, PredictOutputOptions)
