"""The groups of options that several commands share."""

from collections import Counter
from dataclasses import dataclass

from lasso_cli.errors import OptionError
from lasso_cli.formula.nodes import Node, Term
from lasso_cli.options import syntax, values
from lasso_cli.options.declare import Options, declare_option
from lasso_cli.options.values import (
    build_choice_parser,
    build_integer_parser,
    parse_switch,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReadingOptions(Options):
    """Overrides of the detected file format."""

    sep: str | None = declare_option(
        values.parse_separator, "CHAR", "The separator between cells, or `tab`."
    )
    decimal: str | None = declare_option(build_choice_parser(".", ","), ".|,", "The decimal mark.")
    encoding: str | None = declare_option(
        values.parse_encoding, "NAME", "The text encoding, such as cp1252."
    )
    header_row: int | None = declare_option(
        build_integer_parser(1), "N", "The line of the column names, from 1."
    )
    sheet: str | None = declare_option(
        str, "NAME", "The workbook's sheet, by name or by number from 1."
    )
    day_first: bool | None = declare_option(
        parse_switch, "", "Whether 01/02/2015 is 1 February or 2 January.", opposite="month_first"
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ClusterOptions(Options):
    scheduler: str | None = declare_option(
        values.parse_scheduler_address,
        "local|ADDRESS",
        "Start a Dask cluster on this machine, or join one.",
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FilterOptions(Options):
    where: Node | None = declare_option(
        syntax.parse_condition, "CONDITION", "Use only the rows that meet this."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ColumnOptions(FilterOptions):
    target: str | None = declare_option(
        values.parse_name, "COL", "The column to predict. Default: the one whose name says price."
    )
    features: tuple[Term, ...] | None = declare_option(
        syntax.parse_terms,
        "TERMS",
        "The terms to use, or `none`. Default: every usable column.",
        repeatable=True,
    )
    add_features: tuple[Term, ...] = declare_option(
        syntax.parse_terms, "TERMS", "Terms to use as well.", default=(), repeatable=True
    )
    exclude: tuple[str, ...] = declare_option(
        syntax.parse_names, "COLS", "Columns to leave out.", default=(), repeatable=True
    )
    categorical: tuple[str, ...] = declare_option(
        syntax.parse_names, "COLS", "Columns to treat as categories.", default=(), repeatable=True
    )
    role: tuple[tuple[str, str], ...] = declare_option(
        syntax.parse_roles,
        "COL=ROLE",
        f"Say what a column is: {', '.join(syntax.ASSIGNABLE_ROLES)}. Repeatable.",
        default=(),
        repeatable=True,
    )
    log_target: bool | None = declare_option(
        parse_switch,
        "",
        "Fit the log of the target. Predictions stay in its own units.",
        opposite="no_log_target",
    )
    expand: bool = declare_option(
        parse_switch,
        "",
        "Add curves, products and a map of the area. Implies --robust.",
        default=False,
    )
    row_weights: str | None = declare_option(
        values.parse_name, "COL", "A weight of 2 counts a row twice."
    )
    missing: str = declare_option(
        build_choice_parser("fill", "drop", "error"),
        "fill|drop|error",
        "Fill an empty cell (default), drop its row, or stop.",
        default="fill",
    )

    def check_combination(self) -> None:
        super().check_combination()
        if self.features == () and not self.add_features:
            self.reject_options(
                ["expand", "exclude", "categorical"], "has no effect with --features none"
            )
        if len({name.casefold() for name, _ in self.role}) < len(self.role):
            raise OptionError("--role names one column twice.")
        for role, count in Counter(role for _, role in self.role).items():
            if count > 1 and role in ("latitude", "longitude", "sale_date", "year_built"):
                raise OptionError(f"--role gives `{role}` to {count} columns. Choose one.")
