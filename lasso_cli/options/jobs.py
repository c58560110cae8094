"""The options of `fit`, `path`, `normalize` and `step`. `cli` adds the output options."""

from dataclasses import dataclass
from pathlib import Path

from lasso_cli.errors import OptionError
from lasso_cli.formula.nodes import Term
from lasso_cli.options import syntax, values
from lasso_cli.options.declare import declare_option
from lasso_cli.options.groups import ClusterOptions, ColumnOptions, ReadingOptions
from lasso_cli.options.penalty import PenaltyOptions, SelectionOptions, SolverOptions
from lasso_cli.options.values import (
    NORMALIZATIONS,
    build_choice_parser,
    build_integer_parser,
    parse_switch,
)

# They specify the textbook problem, so they turn the robust default off.
TEXTBOOK_OPTIONS = ("features", "lambda_", "l1_penalty", "normalize", "solver")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PathOptions(ClusterOptions, ReadingOptions, SelectionOptions, SolverOptions, ColumnOptions):
    robust: bool | None = declare_option(
        parse_switch,
        "",
        "The robust price model: log target, Huber loss, no outliers, skewed columns logged and "
        "inputs clamped. Default: on when `fit` chooses the model.",
        opposite="no_robust",
    )
    loss: str | None = declare_option(
        build_choice_parser("squared", "huber"),
        "squared|huber",
        "Default: huber in a robust model, and otherwise squared.",
    )

    @property
    def wants_robust(self) -> bool | None:
        """Whether to fit the robust model. None leaves that to the target's values."""
        if self.robust is not None:
            return self.robust
        return self.expand and self.log_target is not False

    def get_loss(self, is_robust: bool) -> str:
        return self.loss or ("huber" if is_robust and self.solver == "exact" else "squared")

    @property
    def chooses(self) -> bool:
        """Whether a selection rule picks one penalty from the grid."""
        has_rule = bool(self.filter_given("valid", "select", "max_features"))
        return self.has_fold_options or has_rule or len(self.l1_ratio) > 1

    @property
    def cross_validates(self) -> bool:
        return self.has_fold_options or (self.chooses and self.selection_requires_folds)

    def check_combination(self) -> None:
        super().check_combination()
        if not (self.cross_validates or self.holdout):
            self.reject_options(["seed"], "has no effect without cross-validation. Add --cv")
        if self.loss == "huber" and self.solver == "cyclic":
            raise OptionError("--solver cyclic is the textbook loop, which has no --loss huber.")
        if self.penalties and len(self.penalties) == len(self.l1_ratio) == 1:
            self.reject_options(
                ["select", "max_features"], "has nothing to choose from with one penalty"
            )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FitOptions(PathOptions):
    residuals: Path | None = declare_option(
        values.build_path_parser(*values.TABLE_SUFFIXES),
        "FILE",
        "Write each sale's out-of-fold price, fold and weight, and why it is an outlier.",
        is_output=True,
    )

    @property
    def wants_robust(self) -> bool | None:
        is_textbook = not self.given.isdisjoint(TEXTBOOK_OPTIONS) or self.log_target is False
        is_textbook |= self.no_intercept  # through the origin, a log price has no meaning
        if self.robust is None and not (self.expand or is_textbook):
            return None
        return super().wants_robust

    @property
    def cross_validates(self) -> bool:
        return super().cross_validates or self.residuals is not None

    @property
    def chooses(self) -> bool:
        return not self.penalties or len(self.penalties) > 1 or len(self.l1_ratio) > 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NormalizeOptions(ReadingOptions):
    method: str = declare_option(
        build_choice_parser(*NORMALIZATIONS),
        "METHOD",
        "zscore (default), l2, l2-centered or none.",
        default="zscore",
        alias="normalize",
    )
    ddof: int = declare_option(
        build_integer_parser(0, 1), "0|1", "The SD's divisor is n - ddof. Default: 0.", default=0
    )
    features: tuple[Term, ...] | None = declare_option(
        syntax.parse_terms,
        "TERMS",
        "The terms to normalize. Default: all numbers but ids, row numbers, zip codes and the "
        "price.",
        repeatable=True,
    )
    add_constant: bool = declare_option(
        parse_switch,
        "",
        "Add a first column `constant` of ones, which l2 divides by its norm.",
        default=False,
    )
    scales: Path | None = declare_option(
        values.parse_path, "FILE", "Apply the scales that --save-scales wrote."
    )

    def check_combination(self) -> None:
        super().check_combination()
        if self.scales:
            self.reject_options(
                ["method", "ddof", "features", "add_constant"],
                "has no effect with --scales, which sets it",
            )
        if self.method != "zscore" and self.ddof:
            self.reject_options(["ddof"], "has an effect only with --method zscore")
        if self.features == ():
            raise OptionError("--features none leaves nothing to normalize.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StepOptions(ReadingOptions, PenaltyOptions, ColumnOptions):
    start: tuple[float, ...] | None = declare_option(
        values.parse_numbers, "WEIGHTS", "Normalized weights to start from, the constant first."
    )
    coordinate: str | None = declare_option(
        values.parse_name, "NAME|INDEX", "Update this one coordinate. Index 0 is the first weight."
    )
    sweeps: int = declare_option(
        build_integer_parser(1, 10_000), "N", "Trace N sweeps over all coordinates.", default=0
    )
    assume_unit_variance: bool = declare_option(
        parse_switch,
        "",
        "Omit the update's division by the column's mean square, as STAT542 does.",
        default=False,
    )

    def check_combination(self) -> None:
        super().check_combination()
        self.require_at_most_one("coordinate", "sweeps")
        if len(self.l1_ratio) > 1:
            raise OptionError("`step` works at one --l1-ratio. Give a single number.")
        if not (self.coordinate or self.sweeps):
            self.reject_options(["assume_unit_variance"], "needs --sweeps or --coordinate")
        if not self.penalties:
            self.reject_options(
                ["coordinate", "sweeps"], "needs a penalty. Add --lambda or --l1-penalty"
            )
        elif len(self.penalties) > 1:
            raise OptionError("`step` works at one penalty. Give a single number.")
