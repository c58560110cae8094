"""The scores of each fit that a model holds. They count every sale, without robust weights."""

from collections.abc import Iterator

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.evaluation.scores import compute_ratio_study, summarize_squared_error
from lasso_cli.model.fitted import Scores
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.search import summarize_fold_errors
from lasso_cli.workflows.fit_result import Estimates, FitResult

MIN_DOMINANT_SHARE = 0.5  # of the RSS; if outliers make more, a score is also given without them
WITHOUT_OUTLIERS = "_without_outliers"


def iter_fit_scores(result: FitResult) -> Iterator[tuple[dict[str, Scores], float]]:
    """For each kept fit: its scores by role, and its smearing factor."""
    indices, path = result.kept_indices, result.candidates.path
    held_out_rss = {
        role: held.compute_losses(
            result.design, np.inf, path.intercepts[indices], path.coefficients[indices]
        )
        for role, held in result.held_out.items()
    }
    is_weighted = result.training.weighting is not None
    needs_estimates = result.is_path and (is_weighted or result.target.logged)
    all_estimates = result.iter_estimates(indices if needs_estimates else [])
    cv_errors = result.search.compute_cv_errors(result.candidates) if result.search.splits else None
    for position, index in enumerate(indices):
        estimates = next(all_estimates, result.chosen_estimates)
        if is_weighted and estimates:
            scores = _score_sample(result, estimates)
        else:
            scores = _score_moments(result, index, cv_errors)
        for role, held in result.held_out.items():
            response = held.response
            scores[role] = summarize_squared_error(
                held_out_rss[role][position], response.weight, response.squares[0]
            )
        if index == result.chosen and estimates:
            scores = _add_chosen_scores(result, scores, estimates)
        yield (
            scores,
            _compute_smearing(result, estimates) if result.target.logged and estimates else 1.0,
        )


def estimate_held_out(result: FitResult, role: str) -> tuple[Sales, Floats]:
    """A held-out set's sample, and the chosen fit's estimates of it on the fitted scale."""
    sales, path, chosen = (
        result.held_out[role].statistics.sample,
        result.candidates.path,
        [result.chosen or 0],
    )
    evaluator = sales.create_evaluator()
    return sales, result.design.compute_predictions(
        evaluator, path.intercepts[chosen], path.coefficients[chosen]
    )[0]


def _score_moments(
    result: FitResult, index: int, cv_errors: tuple[Floats, Floats] | None
) -> dict[str, Scores]:
    moments = result.search.moments
    total = moments.total
    scores = {
        "train": summarize_squared_error(
            result.candidates.train_losses[index], total.weight, total.squares[-1]
        )
    }
    if cv_errors:
        weight = sum(moments.folds[split.test_fold].weight for split in result.search.splits)
        mse, standard_error = (float(values[index]) for values in cv_errors)
        scores["cv"] = summarize_squared_error(
            mse * weight, weight, total.squares[-1] * weight / total.weight
        )
        scores["cv"] |= {"mse": mse, "se": standard_error}
    return scores


def _score_sample(result: FitResult, estimates: Estimates) -> dict[str, Scores]:
    """Moments under robust weights do not give these. A sample's RSS is scaled to all the rows."""
    weights = (
        result.sample.get_weights() * result.prepared.statistics.row_count / len(result.sample)
    )
    scores = {"train": _score_rows(result.response, estimates.in_sample, weights)}
    is_tested = ~np.isnan(estimates.out_of_fold)
    if is_tested.any():
        response, fitted, weights = (
            result.response[is_tested],
            estimates.out_of_fold[is_tested],
            weights[is_tested],
        )
        folds = np.unique(result.sample_folds[is_tested], return_inverse=True)[1]
        losses = np.bincount(folds, weights * np.square(response - fitted))
        [mse], [standard_error] = summarize_fold_errors(
            losses[:, None], np.bincount(folds, weights)
        )
        scores["cv"] = _score_rows(response, fitted, weights) | {
            "mse": float(mse),
            "se": float(standard_error),
        }
    return scores


def _score_rows(response: Floats, fitted: Floats, weights: Floats) -> Scores:
    total_squares = weights @ np.square(response - np.average(response, weights=weights))
    return summarize_squared_error(
        weights @ np.square(response - fitted), weights.sum(), total_squares
    )


def _add_chosen_scores(
    result: FitResult, scores: dict[str, Scores], estimates: Estimates
) -> dict[str, Scores]:
    """Add the ratio study, and the scores without outliers where those dominate."""
    target, weighting = result.target, result.training.weighting
    extended: dict[str, Scores] = {}
    for role in scores:
        if role in result.held_out:
            sales, fitted = estimate_held_out(result, role)
        else:
            sales, fitted = (
                result.sample,
                estimates.in_sample if role == "train" else estimates.out_of_fold,
            )
        response = result.prepared.reader.get_response(sales)

        def study_ratios(rows: Mask, sales: Sales = sales, fitted: Floats = fitted) -> Scores:
            return (
                compute_ratio_study(target.to_prices(fitted[rows]), sales.prices[rows])
                if target.is_price
                else {}
            )

        is_scored = ~np.isnan(fitted)
        extended[role] = scores[role] | (study_ratios(is_scored) if is_scored.any() else {})
        if role == "train" or not weighting:
            continue
        squares = np.where(is_scored, np.square(response - fitted), 0)
        is_kept = is_scored & (
            ~result.is_outlier if role == "cv" else squares <= weighting.cutoff**2
        )
        if is_kept.any() and squares[~is_kept].sum() > MIN_DOMINANT_SHARE * squares.sum():
            kept_scores = _score_rows(
                response[is_kept], fitted[is_kept], sales.get_weights()[is_kept]
            )
            extended[role + WITHOUT_OUTLIERS] = kept_scores | study_ratios(is_kept)
    return extended


def _compute_smearing(result: FitResult, estimates: Estimates) -> float:
    """Duan's factor: the mean of exp(residual), over the sales that are not outliers."""
    ratios = result.sample.prices / result.target.to_prices(estimates.in_sample)
    is_kept = ~result.is_outlier
    return float(np.average(ratios[is_kept], weights=result.sample.get_weights()[is_kept]))
