"""scikit-learn estimators. They need the extra `sklearn`: pip install "lasso-cli[sklearn]"."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import linear_model
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import pandas as pd

import lasso_cli
from lasso_cli.array_types import Floats, Indices
from lasso_cli.arrays import (
    choose_matrix_summary_type,
    configure_blas_threads,
    parse_lambdas,
    parse_sample_weights,
    summarize_rows,
)
from lasso_cli.errors import DataError, OptionError
from lasso_cli.solver.moments import Summary
from lasso_cli.solver.path import build_lambda_grid, solve_path
from lasso_cli.solver.problem import Objective, Problem

__all__ = ["Lasso", "LassoCV", "PriceRegressor"]

Split = tuple[Indices, Indices]  # the training rows and the test rows

DEFAULT_TARGET = "price"
WEIGHT_COLUMN = "sample_weight"


class Lasso(linear_model.Lasso):  # type: ignore[misc]
    """scikit-learn's `Lasso`, solved exactly: it minimizes RSS/(2n) + alpha * sum|coef_|.

    `alpha`, `fit_intercept` and `positive` define the problem. The other parameters configure
    scikit-learn's iterative solver, so they are accepted and have no effect. `n_iter_` is 1.
    """

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, check_input: bool = True
    ) -> Self:
        """Fit (n, p) `X`, dense or sparse, to (n,) or (n, targets) `y`. Input is always checked."""
        self._validate_params()
        x, targets = validate_data(
            self, X, y, accept_sparse="csc", dtype=np.float64, multi_output=True, y_numeric=True
        )
        summary_type = choose_matrix_summary_type(x)
        fits = []
        with _convert_input_errors(), configure_blas_threads(summary_type):
            weights = parse_sample_weights(sample_weight, len(targets))
            for target in np.asarray(targets, np.float64).reshape(len(targets), -1).T:
                summary = summarize_rows(summary_type, x, target, weights)
                fits.append(_solve_alpha(Problem(summary, _build_objective(self)), self.alpha))
        coefficients, intercepts, gaps = map(np.array, zip(*fits, strict=True))
        is_single_target = len(fits) == 1
        self.coef_ = coefficients[0] if is_single_target else coefficients
        self.intercept_ = intercepts[0] if targets.ndim == 1 else intercepts
        self.dual_gap_ = gaps[0] if is_single_target else gaps
        self.n_iter_ = 1 if is_single_target else [1] * len(fits)
        return self


class LassoCV(linear_model.LassoCV):  # type: ignore[misc]
    """scikit-learn's `LassoCV`, solved exactly: `Lasso` at the alpha of least mean test error.

    `eps`, `alphas`, `cv`, `fit_intercept` and `positive` define the problem. The other parameters
    are accepted and have no effect. `n_iter_` is 1.
    """

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Fit (n, p) `X`, dense or sparse, to (n,) `y`. `params` are routed to the splitter."""
        self._validate_params()
        x, target = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        target = np.asarray(target, np.float64)
        split_params = process_routing(self, "fit", **params).splitter.split if params else {}
        splits = list(check_cv(self.cv).split(x, target, **split_params))
        objective = _build_objective(self)
        summary_type = choose_matrix_summary_type(x, len(splits))
        with _convert_input_errors(), configure_blas_threads(summary_type):
            weights = parse_sample_weights(sample_weight, len(target))
            summaries = _SplitSummaries(summary_type, x, target, weights, splits)
            problem = Problem(summaries.compute_total(), objective)
            self.alphas_ = self._build_alpha_grid(problem)
            fold_errors = []
            for index, test in enumerate(summaries.tests):
                training = summaries.compute_training(index)
                path = solve_path(Problem(training, objective), self.alphas_)
                fold_errors.append(
                    test.compute_rss(path.intercepts, path.coefficients) / test.weight
                )
            self.mse_path_ = np.squeeze(np.transpose(fold_errors))
            self.alpha_ = self.alphas_[np.mean(fold_errors, axis=0).argmin()]
            self.coef_, self.intercept_, self.dual_gap_ = _solve_alpha(problem, self.alpha_)
        self.n_iter_ = 1
        return self

    def _build_alpha_grid(self, problem: Problem) -> Floats:
        if not isinstance(self.alphas, Integral):
            return parse_lambdas("alphas", self.alphas)
        count = int(self.alphas)
        grid = build_lambda_grid(problem, count, self.eps)
        if grid[0] == 0:  # every alpha gives the null model, and this is scikit-learn's grid
            return np.full(count, np.finfo(np.float64).resolution)
        return grid


class PriceRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`lasso_cli.fit` as an estimator for DataFrames, which may hold text, dates and missing cells.

    The parameters are the keyword options of `lasso_cli.fit`. `model_` is the fitted `Model`.
    """

    def __init__(self, **options: Any) -> None:
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._options)

    def set_params(self, **options: Any) -> Self:
        self._options = self._options | options
        return self

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the DataFrame `X` to the prices `y`, which are matched to its rows by position."""
        frame = _require_frame(X)
        validate_data(self, frame, skip_check_array=True)
        target = self._options.get("target") or getattr(y, "name", None) or DEFAULT_TARGET
        options = self._options | {"target": str(target)}
        frame = _add_column(frame, str(target), "y", y)
        if sample_weight is not None:
            if options.get("row_weights"):
                raise ValueError("Give either sample_weight or the option row_weights, not both.")
            frame = _add_column(frame, WEIGHT_COLUMN, "sample_weight", sample_weight)
            options["row_weights"] = WEIGHT_COLUMN
        self.model_ = lasso_cli.fit(frame, **options)
        return self

    def predict(self, X: Any) -> Floats:
        """The (n,) prices of the rows of the DataFrame `X`, whose columns are matched by name."""
        check_is_fitted(self)
        predictions = self.model_.predict(_require_frame(X))
        return np.asarray(predictions["prediction"], np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        return tags


class _SplitSummaries:
    """The summaries of each split's rows. If the test sets are folds, each row is read once."""

    def __init__(
        self,
        summary_type: type[Summary],
        x: Any,
        y: Floats,
        weights: Floats | None,
        splits: Sequence[Split],
    ) -> None:
        self.summary_type = summary_type
        self.x, self.y, self.weights = x, y, weights
        self.splits = splits
        self.tests = [self._summarize_subset(test_rows) for _, test_rows in splits]
        test_sets = [test_rows for _, test_rows in splits]
        self.has_folds = all(_is_partition(rows, len(y)) for rows in (test_sets, *splits))

    def compute_total(self) -> Summary:
        if self.has_folds:
            return self.tests[0].merge_with(*self.tests[1:])
        return summarize_rows(self.summary_type, self.x, self.y, self.weights)

    def compute_training(self, index: int) -> Summary:
        if self.has_folds:
            first, *others = self.tests[:index] + self.tests[index + 1 :]
            return first.merge_with(*others)
        return self._summarize_subset(self.splits[index][0])

    def _summarize_subset(self, rows: Indices) -> Summary:
        y = self.y[rows]
        weights = None if self.weights is None else self.weights[rows]
        if not len(y) or (weights is not None and not weights.any()):
            raise ValueError("A training or test set of cv has no row of positive sample_weight.")
        return summarize_rows(self.summary_type, self.x[rows], y, weights)


def _is_partition(row_sets: Sequence[Indices], row_count: int) -> bool:
    return np.array_equal(np.sort(np.concatenate(row_sets)), np.arange(row_count))


def _build_objective(estimator: Lasso | LassoCV) -> Objective:
    return Objective("none", intercept=estimator.fit_intercept, signs=float(estimator.positive))


def _solve_alpha(problem: Problem, alpha: float) -> tuple[Floats, float, float]:
    """The coefficients, the intercept, and the duality gap in the units of the objective."""
    path = solve_path(problem, np.array([alpha], np.float64))
    gap = path.duality_gaps[0] * problem.target_sd**2 / 2
    return path.coefficients[0], path.intercepts[0], gap


@contextmanager
def _convert_input_errors() -> Iterator[None]:
    """scikit-learn's convention is that invalid input raises ValueError."""
    try:
        yield
    except (DataError, OptionError) as error:
        raise ValueError(str(error)) from error


def _require_frame(values: Any) -> pd.DataFrame:
    if not isinstance(values, pd.DataFrame):
        raise TypeError(
            f"X must be a pandas DataFrame, not {type(values).__name__}. "
            'In a Pipeline, call set_output(transform="pandas").'
        )
    return values


def _add_column(frame: pd.DataFrame, column: str, argument: str, values: ArrayLike) -> pd.DataFrame:
    """A copy of `frame` with `values` as `column`. An existing column must be equal to them."""
    array = np.asarray(values, np.float64)
    if array.shape != (len(frame),):
        raise ValueError(f"{argument} must have shape ({len(frame)},), not {array.shape}.")
    if column in frame and not np.array_equal(frame[column], array, equal_nan=True):
        raise ValueError(
            f"X has a column `{column}` that differs from {argument}. Drop or rename it."
        )
    return frame.assign(**{column: array})
