"""The `export` command."""

from dataclasses import dataclass
from pathlib import Path

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import OutputOptions
from lasso_cli.options.declare import declare_option
from lasso_cli.options.export import ExportOptions
from lasso_cli.options.values import build_path_parser
lazy from lasso_cli.cli.results import report_diagnostics, write_files, write_stdout
lazy from lasso_cli.diagnostics.messages import create_diagnostic
lazy from lasso_cli.export.statement import build_statement
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.persistence.model_file import read_model


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExportOutputOptions(OutputOptions):
    output: Path | None = declare_option(
        build_path_parser(".sql", ".json"), "FILE", "Write the statement to a .sql or .json file."
    )


def run_export(invocation: Invocation[ExportOptions, ExportOutputOptions]) -> None:
    """Write the model as one SQL SELECT statement.

    It gives each row of the table the `prediction` that `predict` would.

    \b
    Example:
      lasso export model.json --dialect postgres --table parcels -o model.sql
    """
    model_path, _, options, output_options = invocation
    model = read_model(model_path)
    statement = build_statement(model, options)
    sql, document = statement.sql.encode(), format_json(statement._asdict()).encode()
    output_path = output_options.output
    if output_path:
        write_files({output_path: [sql if output_path.suffix.lower() == ".sql" else document]})
    if output_options.json:
        write_stdout([document])
    elif not output_path:
        write_stdout([sql])

    diagnostics = []
    units = model.design.units
    with_units = [f"{name} in {units[name]}" for name in statement.input_columns if name in units]
    if with_units:
        diagnostics.append(create_diagnostic("sql_units", with_units))
    if statement.input_columns:
        diagnostics.append(
            create_diagnostic(
                "sql_columns", statement.input_columns, names=", ".join(statement.input_columns)
            )
        )
    report_diagnostics(output_options, diagnostics)


COMMAND = Command("export", run_export, ("model",), ExportOptions, ExportOutputOptions)
