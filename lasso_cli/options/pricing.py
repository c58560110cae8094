"""The options of the commands that apply a model: `predict` and `evaluate`."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from lasso_cli.formula.nodes import Node
from lasso_cli.options import syntax, values
from lasso_cli.options.declare import Frame, Options, declare_option
from lasso_cli.options.groups import ClusterOptions, FilterOptions, ReadingOptions
from lasso_cli.options.values import (
    build_integer_parser,
    build_number_parser,
    parse_switch,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ValuationOptions(Options):
    lambda_index: int | None = declare_option(
        build_integer_parser(0), "I", "Use one penalty of a path file: 0 is the largest."
    )
    as_of: date | float | str | None = declare_option(
        values.parse_valuation_time,
        "DATE",
        "Value every house at this date, as YYYY-MM-DD. If a count times the sales, a number.",
    )
    mean: bool = declare_option(
        parse_switch,
        "",
        "For a log target, give the mean price and not the median-type one.",
        default=False,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ComparablesOptions(ReadingOptions):
    comparables: Path | Frame | None = declare_option(
        values.parse_path,
        "FILE",
        "Adjust each price by the most similar sales in this file.",
        takes_frame=True,
    )
    comparable_count: int = declare_option(
        build_integer_parser(1, 50), "K", "Use at most K sales a house. Default: 10.", default=10
    )
    comparables_output: Path | None = declare_option(
        values.build_path_parser(*values.TABLE_SUFFIXES),
        "FILE",
        "Write each house's comparable sales, with their adjustments and weights.",
        is_output=True,
    )

    def check_combination(self) -> None:
        super().check_combination()
        if self.comparables is None:
            self.reject_options(["comparable_count", "comparables_output"], "needs --comparables")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PredictOptions(ClusterOptions, ComparablesOptions, ValuationOptions):
    only: Node | None = declare_option(
        syntax.parse_condition, "CONDITION", 'Price only the rows that meet this: "id == 17".'
    )
    keep: tuple[str, ...] | None = declare_option(
        syntax.parse_names,
        "COLS",
        "Columns to copy to the output. Default: the id or address.",
        repeatable=True,
    )
    interval: float | None = declare_option(
        build_number_parser(0, 1, inclusive=False),
        "LEVEL",
        "Add `lower` and `upper`, as in --interval 0.9.",
    )
    round: float | None = declare_option(
        build_number_parser(1e-9),
        "STEP",
        "Round prices and bounds to multiples of STEP, such as 1000.",
    )
    compare: tuple[object, ...] | None = declare_option(
        values.parse_path,
        "FILE",
        "Add another model's price, and the change from it. Repeatable.",
        repeatable=True,
        takes_model=True,
    )
    explain: bool = declare_option(
        parse_switch, "", "Add the baseline and each source column's effect.", default=False
    )
    strict: bool = declare_option(
        parse_switch,
        "",
        "Stop at the first row with an unseen level or a filled cell.",
        default=False,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EvaluateOptions(ComparablesOptions, ValuationOptions, FilterOptions):
    target: str | None = declare_option(
        values.parse_name, "COL", "The column of actual prices. Default: the model's target."
    )
    by: tuple[str, ...] | None = declare_option(
        syntax.parse_items,
        "COL",
        "Also score each value of this column or of a term like quarter(date), or bands of a "
        "number: quantile(area, 5). Repeatable.",
        repeatable=True,
    )
    compare: tuple[object, ...] | None = declare_option(
        values.parse_path,
        "FILE",
        "Score another model on the same sales, and test the difference. Repeatable.",
        repeatable=True,
        takes_model=True,
    )
    time_adjust: bool = declare_option(
        parse_switch,
        "",
        "Move each sale price to the --as-of date by the model's price index.",
        default=False,
    )
    cod_range: tuple[float, float] | None = declare_option(
        values.parse_range, "LOW,HIGH", "The accepted range of the COD. Default: 5,15."
    )
    interval: float | None = declare_option(
        build_number_parser(0, 1, inclusive=False),
        "LEVEL",
        "Also count the prices inside intervals of this level.",
    )
    trim: bool = declare_option(
        parse_switch, "", "Leave out ratios more than 3 IQR beyond the quartiles.", default=False
    )

    def check_combination(self) -> None:
        super().check_combination()
        if self.as_of is None:
            self.reject_options(["time_adjust"], "needs the valuation date. Add --as-of")
