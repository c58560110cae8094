"""The options of `export`."""

from dataclasses import dataclass

from lasso_cli.errors import OptionError
from lasso_cli.options import syntax, values
from lasso_cli.options.declare import declare_option
from lasso_cli.options.pricing import ValuationOptions


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExportOptions(ValuationOptions):
    dialect: str | None = declare_option(
        values.build_choice_parser("sqlite", "postgres", "duckdb"),
        "sqlite|postgres|duckdb",
        "The database engine. Required.",
    )
    table: str | None = declare_option(
        values.parse_name, "NAME", "The table or view of houses, without quotes. Required."
    )
    schema: str | None = declare_option(values.parse_name, "NAME", "The schema of that table.")
    keep: tuple[str, ...] | None = declare_option(
        syntax.parse_names,
        "COLS",
        "Columns to copy to the result, or none. Default: the id.",
        repeatable=True,
    )
    absent: tuple[str, ...] | None = declare_option(
        syntax.parse_names,
        "COLS",
        "Columns that the table lacks, such as the conditions of a sale.",
        repeatable=True,
    )

    def check_combination(self) -> None:
        super().check_combination()
        if not self.dialect:
            raise OptionError("`export` needs --dialect sqlite, postgres or duckdb.")
        if not self.table:
            raise OptionError("`export` needs --table NAME, the table or view of houses.")
