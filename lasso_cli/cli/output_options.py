"""The options that select where each command writes its results, and in which format."""

from dataclasses import dataclass
from pathlib import Path

from lasso_cli.errors import OptionError
from lasso_cli.options.declare import Options, declare_option
from lasso_cli.options.values import (
    TABLE_SUFFIXES,
    build_choice_parser,
    build_path_parser,
    parse_switch,
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OutputOptions(Options):
    output: Path | None = declare_option(
        build_path_parser(*TABLE_SUFFIXES, ".json"),
        "FILE",
        "Write the result to a .csv, .xlsx or .json file.",
    )
    json: bool = declare_option(parse_switch, "", "Print one JSON document.", default=False)
    quiet: bool = declare_option(
        parse_switch, "", "Print no notes or progress, and with -o no tables.", default=False
    )
    verbose: bool = declare_option(
        parse_switch, "", "Print every note, and not only the most serious.", default=False
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PredictOutputOptions(OutputOptions):
    output: Path | None = declare_option(
        build_path_parser(*TABLE_SUFFIXES, ".json", ".txt"),
        "FILE",
        "Write the result to a .csv, .xlsx or .json file, or the tables of --explain to .txt.",
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReportOutputOptions(OutputOptions):
    output: Path | None = declare_option(
        build_path_parser(".html", ".htm"), "FILE", "Write the page to this .html file. Required."
    )

    def check_combination(self) -> None:
        if not self.output:
            raise OptionError("`report` needs a file to write. Add --output report.html.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NormalizeOutputOptions(OutputOptions):
    save_scales: Path | None = declare_option(
        build_path_parser(".json"), "FILE", "Save the centres and scales, as .json."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PlotOutputOptions(OutputOptions):
    plot: Path | None = declare_option(
        build_path_parser(".png", ".svg", ".pdf"), "FILE", "Draw a plot: .png, .svg or .pdf."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelOutputOptions(PlotOutputOptions):
    plot_x: str | None = declare_option(
        build_choice_parser("lambda", "l1-norm"),
        "lambda|l1-norm",
        "The x axis of the coefficient paths. Default: lambda.",
    )

    def check_combination(self) -> None:
        if not self.plot:
            self.reject_options(["plot_x"], "needs --plot")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ShowOutputOptions(ModelOutputOptions):
    effects: bool = declare_option(
        parse_switch,
        "",
        "Give the effect of each level, and along each curve, in place of the model.",
        default=False,
    )
    index: bool = declare_option(
        parse_switch,
        "",
        "Give the constant-quality price index, in place of the model.",
        default=False,
    )

    def check_combination(self) -> None:
        super().check_combination()
        self.require_at_most_one("effects", "index")
        self.require_at_most_one("plot_x", "index")
