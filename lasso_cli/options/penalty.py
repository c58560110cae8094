"""The options that define the penalty, how it is solved for, and how it is chosen."""

from dataclasses import dataclass
from pathlib import Path

from lasso_cli.errors import OptionError
from lasso_cli.options import syntax, values
from lasso_cli.options.declare import Frame, Options, declare_option
from lasso_cli.options.values import (
    NORMALIZATIONS,
    build_choice_parser,
    build_integer_parser,
    build_number_parser,
    parse_switch,
)

MAX_FOLDS = 1_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PenaltyOptions(Options):
    lambda_: tuple[float, ...] | None = declare_option(
        values.parse_penalty_grid,
        "L",
        "Minimize RSS/(2n) + L*sum|w|, as glmnet does. A number, a list, logspace(a,b,n) or "
        "linspace(a,b,n).",
    )
    l1_penalty: tuple[float, ...] | None = declare_option(
        values.parse_penalty_grid, "P", "Minimize RSS + P*sum|w|, as the course does: P = 2nL."
    )
    normalize: str = declare_option(
        build_choice_parser(*NORMALIZATIONS),
        "METHOD",
        "zscore (default), l2, l2-centered or none.",
        default="zscore",
    )
    ddof: int = declare_option(
        build_integer_parser(0, 1), "0|1", "The SD's divisor is n - ddof. Default: 0.", default=0
    )
    no_intercept: bool = declare_option(
        parse_switch, "", "Fit no intercept, and centre no column.", default=False
    )
    l1_ratio: tuple[float, ...] = declare_option(
        values.parse_l1_ratios,
        "A",
        "The elastic net's mix, from 0 (ridge) to 1 (lasso, default). `fit` and `path` "
        "cross-validate a list.",
        default=(1.0,),
    )
    penalty_factor: tuple[tuple[str, float], ...] = declare_option(
        syntax.parse_penalty_factors,
        "TERM=V",
        "Multiply a term's penalty by V: 0 keeps it in, and inf keeps it out. Repeatable.",
        default=(),
        repeatable=True,
    )
    positive: tuple[str, ...] = declare_option(
        syntax.parse_names,
        "TERMS",
        "Terms whose coefficients may not be negative.",
        default=(),
        repeatable=True,
    )
    negative: tuple[str, ...] = declare_option(
        syntax.parse_names,
        "TERMS",
        "Terms whose coefficients may not be positive.",
        default=(),
        repeatable=True,
    )

    @property
    def penalties(self) -> tuple[float, ...] | None:
        """The values of `--lambda` or of `--l1-penalty`, whichever was given."""
        return self.lambda_ or self.l1_penalty

    def check_combination(self) -> None:
        super().check_combination()
        self.require_at_most_one("lambda_", "l1_penalty")
        if self.normalize != "zscore" and self.ddof:
            self.reject_options(["ddof"], "has an effect only with --normalize zscore")
        if len(dict(self.penalty_factor)) < len(self.penalty_factor):
            raise OptionError("--penalty-factor names one term twice.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SolverOptions(PenaltyOptions):
    n_lambdas: int = declare_option(
        build_integer_parser(2, values.MAX_GRID),
        "N",
        "The size of the automatic grid. Default: 100.",
        default=100,
    )
    lambda_ratio: float | None = declare_option(
        build_number_parser(0, 1, inclusive=False),
        "R",
        "The grid's smallest penalty over its largest. Default: 1e-4, or 1e-2 with fewer rows "
        "than columns.",
    )
    relax: bool = declare_option(
        parse_switch, "", "Refit the kept terms by least squares.", default=False
    )
    solver: str = declare_option(
        build_choice_parser("exact", "cyclic"),
        "exact|cyclic",
        "The exact solver (default) or the textbook loop.",
        default="exact",
    )
    tolerance: float = declare_option(
        build_number_parser(0, inclusive=False),
        "T",
        "Cyclic: stop when no normalized weight changes by T in a sweep. Default: 1e-7.",
        default=1e-7,
    )
    max_sweeps: int = declare_option(
        build_integer_parser(1, 10**7),
        "N",
        "Cyclic: the most sweeps per penalty. Default: 10000.",
        default=10_000,
    )
    patience: int = declare_option(
        build_integer_parser(2, 10**6),
        "N",
        "Cyclic: stop instead when the mean MSE of the two halves of the last N sweeps differs "
        "by less than T.",
        default=0,
    )
    start: tuple[float, ...] | None = declare_option(
        values.parse_numbers,
        "WEIGHTS",
        "Cyclic: normalized weights to start from, the constant first.",
    )
    assume_unit_variance: bool = declare_option(
        parse_switch,
        "",
        "Cyclic: omit the update's division by the column's mean square, as STAT542 does.",
        default=False,
    )

    def check_combination(self) -> None:
        super().check_combination()
        if self.penalties:
            self.reject_options(
                ["n_lambdas", "lambda_ratio"], "has no effect when the penalty is given"
            )
        if self.solver == "exact":
            self.reject_options(
                ["tolerance", "max_sweeps", "patience", "start", "assume_unit_variance"],
                "needs --solver cyclic",
            )
        elif self.patience > self.max_sweeps:
            raise OptionError("--patience must be at most --max-sweeps.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SelectionOptions(Options):
    cv: int | None = declare_option(
        build_integer_parser(2, MAX_FOLDS), "K", "Cross-validate on K folds. Default: 10."
    )
    seed: int = declare_option(
        build_integer_parser(0), "N", "Seeds the folds and --holdout. Default: 0.", default=0
    )
    fold_column: str | None = declare_option(
        values.parse_name, "COL", "Each value of COL is one fold."
    )
    group_by: str | None = declare_option(
        values.parse_name,
        "COL",
        "Keep rows with one COL together, in folds and --holdout. COL is no feature.",
    )
    time_split: str | None = declare_option(
        values.parse_name, "COL", "Train on the past and test on what follows, K times."
    )
    valid: Path | Frame | None = declare_option(
        values.parse_path, "FILE", "Choose the penalty on this file.", takes_frame=True
    )
    select: str | None = declare_option(
        build_choice_parser("min", "1se", "aic", "bic"),
        "min|1se|aic|bic",
        "The rule that chooses the penalty. Default: min.",
    )
    max_features: int | None = declare_option(
        build_integer_parser(0),
        "N",
        "Choose among the models with at most N terms, intercept aside.",
    )
    test: Path | Frame | None = declare_option(
        values.parse_path, "FILE", "Score this file. It never affects the choice.", takes_frame=True
    )
    holdout: float | None = declare_option(
        build_number_parser(0, 1, inclusive=False),
        "SHARE",
        "Keep this share of the rows, such as 0.2, out of the fit, and score it as the test.",
    )

    @property
    def has_fold_options(self) -> bool:
        return bool(self.filter_given("cv", "fold_column", "group_by", "time_split"))

    @property
    def selection_requires_folds(self) -> bool:
        return self.select == "1se" or (self.select in (None, "min") and not self.valid)

    def check_combination(self) -> None:
        super().check_combination()
        self.require_at_most_one("fold_column", "group_by", "time_split")
        self.require_at_most_one("fold_column", "cv")
        self.require_at_most_one("fold_column", "time_split", "seed")
        self.require_at_most_one("test", "holdout")
        if self.filter_given("fold_column", "time_split"):
            self.reject_options(
                ["holdout"],
                "draws rows at random, which would split your folds or periods. Use --where",
            )
        if self.valid and self.select == "1se":
            raise OptionError(
                "--select 1se needs cross-validation, so it cannot choose on --valid."
            )
