"""The part of a model that puts prices on rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import OptionError
from lasso_cli.formula.evaluator import Constants, Evaluator
from lasso_cli.io import Chunk, Fingerprint, Table
from lasso_cli.model.attribution import split_by_group
from lasso_cli.model.fitted import Check, FittedModel, Target
from lasso_cli.model.intervals import widen_bounds
from lasso_cli.model.valuation_date import ValuationDate, resolve_valuation_date
from lasso_cli.options.groups import ReadingOptions
from lasso_cli.options.pricing import EvaluateOptions, PredictOptions, ValuationOptions
from lasso_cli.options.values import parse_day
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.hashing import Holdout
from lasso_cli.preprocessing.validation import check_columns


@dataclass(frozen=True, eq=False)
class Predictor:
    """k linear models on one design. `model` is None for a CSV of coefficients."""

    design: Design
    target: Target
    intercepts: Floats  # (k,)
    coefficients: Floats  # (k, p)
    checks: tuple[Check, ...]
    model: FittedModel | None = None
    smearing: Floats | None = None  # (k,), with --mean
    fit_index: int | None = 0  # None if these are all the fits of a path
    valuation_date: ValuationDate | None = None
    defaults: dict[str, str] = field(default_factory=dict)  # for sale attributes that are absent
    absent_columns: tuple[str, ...] = ()  # no price depends on them

    @classmethod
    def from_model(cls, model: FittedModel, options: ValuationOptions) -> Predictor:
        index = options.lambda_index
        if index is not None and not model.is_path:
            raise OptionError("--lambda-index needs a path file, and this model has one penalty.")
        if index is not None and index >= len(model.fits):
            raise OptionError(
                f"--lambda-index must be below {len(model.fits)}, the path's number of penalties."
            )
        if options.mean and not model.target.logged:
            raise OptionError(
                "--mean needs a model with a log target. This one gives the mean already."
            )
        selected = slice(None) if index is None else slice(index, index + 1)
        fits = model.fits[selected]
        return cls(
            model.design,
            model.target,
            np.array([fit.intercept for fit in fits], float),
            model.build_coefficient_matrix()[selected],
            tuple(c for c in model.checks if not (c.skips_as_of and options.as_of is not None)),
            model,
            np.array([fit.smearing for fit in fits], float) if options.mean else None,
            index if model.is_path else 0,
            _resolve_as_of(model, options),
        )

    @property
    def is_whole_path(self) -> bool:
        return self.fit_index is None

    @property
    def constants(self) -> Constants:
        constants: Constants = dict.fromkeys(self.absent_columns)
        as_of = self.valuation_date.constants if self.valuation_date else {}
        return constants | self.defaults | as_of

    @property
    def day_first(self) -> bool | None:
        return self.model.day_first if self.model else None

    @cached_property
    def used_columns(self) -> set[str]:
        return self.design.find_used_columns(self.coefficients)

    @property
    def required_columns(self) -> list[str]:
        """Those to read from the table."""
        constants = self.constants
        return [name for name in self.design.source_columns if name not in constants]

    @property
    def baseline(self) -> float:
        """The first fit's value at the training mean of every term, on the fitted scale."""
        assert self.model
        return float(self.intercepts[0] + self.coefficients[0] @ self.model.feature_means)

    def require_single_fit(self, options: PredictOptions | EvaluateOptions, *names: str) -> None:
        """Refuse those of the options `names` that were given, unless this is one fitted model."""
        model = self.model
        if model is None:
            options.reject_options([*names], "needs a model file, not a CSV of coefficients")
            return
        chosen = model.choice.index if model.choice and model.residuals else None
        if self.is_whole_path:
            hint = "" if chosen is None else f" {chosen}, the chosen one"
            options.reject_options([*names], f"needs one penalty. Add --lambda-index{hint}")
        if not options.interval:
            return
        if not model.residuals:
            raise OptionError(
                "--interval needs held-out residuals, and this model has none. "
                "Fit it again with --cv 10 or --valid FILE."
            )
        if model.is_path and self.fit_index != chosen:
            raise OptionError(f"--interval works at the chosen penalty: --lambda-index {chosen}.")
        model.residuals.check_level(options.interval)

    def bind_table(self, table: Table, *, suggests_as_of: bool = True) -> Predictor:
        """Check the table's columns, and note those that it may lack."""
        specs = self.model.columns if self.model else {}
        defaults, absent = {}, []
        for name in self.required_columns:
            default = specs[name].default if name in specs else None
            is_absent = not table.lookup_column(name)
            if name in self.used_columns and default is not None:
                if is_absent or (specs[name].defaults_if_blank and table.get_kind(name) == "empty"):
                    defaults[name] = default
            elif is_absent and name not in self.used_columns:
                absent.append(name)
        bound = replace(self, defaults=defaults, absent_columns=tuple(absent))
        time_columns = self.model.calendar.columns if self.model and suggests_as_of else ()
        check_columns(table, self.design, self.target.name, bound.constants, time_columns)
        return bound

    def select_fits(self, fits: slice) -> Predictor:
        return replace(
            self,
            intercepts=self.intercepts[fits],
            coefficients=self.coefficients[fits],
            smearing=None if self.smearing is None else self.smearing[fits],
        )

    def is_training_table(self, table: Table) -> bool:
        """Whether it holds a training file, or all the training sales in any order."""
        if not self.model:
            return False
        files = (item for item in self.model.inputs if item.role == "data")
        if any(Fingerprint(item.sha256, item.sheet) in table.fingerprints for item in files):
            return True
        return self.model.checksum.compare_table(table, self.target.name)[0]

    def find_holdout(self, table: Table) -> Holdout | None:
        """The rows of `table` that the fit held out, if it has the training sales in order."""
        holdout = self.model.holdout if self.model else None
        if not (self.model and holdout):
            return None
        if holdout.group_column and not table.lookup_column(holdout.group_column):
            return None
        return holdout if self.model.checksum.compare_table(table, self.target.name)[1] else None

    def create_evaluator(self, chunk: Chunk) -> Evaluator:
        return Evaluator.from_chunk(chunk, self.design.date_columns, self.constants)

    def compute_fitted(self, evaluator: Evaluator) -> Floats:
        """(k, n), on the scale that was fitted."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.design.compute_predictions(evaluator, self.intercepts, self.coefficients)

    def to_prices(self, fitted: Floats) -> Floats:
        prices = self.target.to_prices(fitted)
        return prices if self.smearing is None else prices * self.smearing[:, None]

    def compute_fitted_bounds(self, fitted: Floats, level: float) -> tuple[Floats, Floats]:
        """The interval that the held-out residuals give around one fit's values."""
        assert self.model and self.model.residuals
        is_proportional = self.target.is_price and not self.target.logged
        with np.errstate(over="ignore", invalid="ignore"):
            return self.model.residuals.compute_bounds(fitted, level, is_proportional)

    def to_price_bounds(
        self, evaluator: Evaluator, bounds: tuple[Floats, Floats], prices: Floats, level: float
    ) -> tuple[Floats, Floats]:
        """Widen `bounds` by each row's extra variance. They hold `prices`, and none below zero."""
        assert self.model
        if self.model.extra_variance:
            with np.errstate(over="ignore", invalid="ignore"):
                variance = evaluator.evaluate_numbers(self.model.extra_variance)
                bounds = widen_bounds(*bounds, variance, level)
        floor = 0 if self.target.is_price else -np.inf
        lower, upper = (np.maximum(self.target.to_prices(bound), floor) for bound in bounds)
        return np.minimum(lower, prices), np.maximum(upper, prices)

    def compute_bounds(
        self, evaluator: Evaluator, fitted: Floats, prices: Floats, level: float
    ) -> tuple[Floats, Floats]:
        """The interval around one fit's prices."""
        bounds = self.compute_fitted_bounds(fitted, level)
        return self.to_price_bounds(evaluator, bounds, prices, level)

    def compute_effects(self, evaluator: Evaluator) -> dict[str, Floats]:
        """By group, what it adds to `baseline` in the first fit, on the fitted scale."""
        assert self.model
        parts = split_by_group(self.design, self.coefficients[0])
        effects = dict.fromkeys(self.design.groups, np.zeros(evaluator.row_count))
        if parts:
            slopes = np.array(list(parts.values()))
            offsets = -slopes @ self.model.feature_means
            with np.errstate(over="ignore", invalid="ignore"):
                values = self.design.compute_predictions(evaluator, offsets, slopes)
            effects |= zip(parts, values, strict=True)
        return effects


def _resolve_as_of(model: FittedModel, options: ValuationOptions) -> ValuationDate | None:
    when = options.as_of
    if when is None:
        return None
    if isinstance(when, str):
        day_first = options.day_first if isinstance(options, ReadingOptions) else None
        when = parse_day(when, model.day_first if day_first is None else day_first)
    return resolve_valuation_date(model.calendar, when)
