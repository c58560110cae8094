"""The tables of the markets benchmark."""

from collections.abc import Iterator, Sequence
from statistics import fmean, geometric_mean

from tables import (
    format_duration,
    format_factor,
    format_memory,
    format_number,
    print_section,
    print_table,
)

from markets.datasets import Dataset
from markets.runner import INTERVAL_LEVEL, PEER_NAME, Failure, MarketResult, Outcome, Success
from markets.scores import compute_flagged_ratio

LARGE_MARKET_ROW_COUNT = 10_000
METHOD = (
    "MAE is the mean absolute error of the log price, and the error ratio is MAE ÷ `lightgbm_mae` "
    f"of markets.tsv. Coverage is that of the {INTERVAL_LEVEL:.0%} interval. RMSE is of the log "
    "price. Note lines are the lines on stderr of `fit` + `predict`. Time and memory are those of "
    "one run of the `fit` process; LightGBM's include its parameter search and refit."
)
MARKET_HEADER = (
    "market",
    "mode",
    "MAE",
    "error ratio",
    "coverage",
    "flagged",
    "flagged ÷ unflagged MAE",
    "prices ≤ 0",
    "cv ÷ test RMSE",
    "note lines",
    "fit time",
    "peak memory",
)
SUMMARY_METHOD = (
    "MAE, error ratio, cv ÷ test RMSE and speedup are geometric means over the markets that were "
    "scored, and coverage is the arithmetic mean. A market is won if its error ratio is below 1. "
    "The flagged ÷ unflagged MAE pools the rows of all markets; its normalized form first divides "
    "each error by its market's MAE. Speedup is LightGBM's fit time ÷ the mode's, "
    f"on the markets with at least {LARGE_MARKET_ROW_COUNT:,} training rows."
)
SUMMARY_HEADER = (
    "mode",
    "markets scored",
    "MAE",
    "error ratio",
    "markets won",
    "coverage",
    "max flagged",
    "flagged ÷ unflagged MAE",
    "normalized",
    "prices ≤ 0",
    "cv ÷ test RMSE",
    "speedup",
)


def format_market_rows(result: MarketResult) -> Iterator[list[str]]:
    """Yield the rows under MARKET_HEADER: one per mode, and one for the peer."""
    for mode, outcome in _get_all_outcomes(result).items():
        cells = {"market": result.dataset.market.name, "mode": mode}
        if isinstance(outcome, Failure):
            cells["MAE"] = f"**{outcome.reason}**"
        else:
            cells |= _format_common_cells(result.dataset, outcome)
            if mode != PEER_NAME:
                cells |= _format_lasso_cells(outcome)
        yield _order_cells(cells, MARKET_HEADER)


def print_summary(results: Sequence[MarketResult]) -> None:
    print_section("Summary", SUMMARY_METHOD)
    rows = []
    for mode in _get_all_outcomes(results[0]):
        rows.append(_order_cells(_summarize_mode(mode, results), SUMMARY_HEADER))
    print_table(SUMMARY_HEADER, rows)


def _format_common_cells(dataset: Dataset, success: Success) -> dict[str, str]:
    return {
        "MAE": f"{success.scores.mae:.5f}",
        "error ratio": f"{_compute_lightgbm_ratio(dataset, success):.3f}",
        "fit time": format_duration(success.fit.seconds),
        "peak memory": format_memory(success.fit.peak_bytes),
    }


def _format_lasso_cells(success: Success) -> dict[str, str]:
    scores = success.scores
    flagged_ratio = compute_flagged_ratio([scores])
    fit_line_count = len(success.fit.stderr.splitlines())
    predict_line_count = len(success.predict.stderr.splitlines())
    return {
        "coverage": format_number(scores.coverage, ".1%"),
        "flagged": f"{scores.flagged_share:.1%}",
        "flagged ÷ unflagged MAE": format_number(flagged_ratio, ".2f"),
        "prices ≤ 0": str(scores.nonpositive_count),
        "cv ÷ test RMSE": format_number(_compute_rmse_ratio(success), ".2f"),
        "note lines": f"{fit_line_count} + {predict_line_count}",
    }


def _summarize_mode(mode: str, results: Sequence[MarketResult]) -> dict[str, str]:
    successes = []
    error_ratios = []
    speedups = []
    for result in results:
        outcome = _get_all_outcomes(result)[mode]
        if isinstance(outcome, Failure):
            continue
        successes.append(outcome)
        error_ratios.append(_compute_lightgbm_ratio(result.dataset, outcome))
        is_large = result.dataset.row_count >= LARGE_MARKET_ROW_COUNT
        if is_large and isinstance(result.peer_outcome, Success):
            speedups.append(result.peer_outcome.fit.seconds / outcome.fit.seconds)

    cells = {"mode": mode, "markets scored": f"{len(successes)} of {len(results)}"}
    if len(successes) < len(results):
        cells["markets scored"] += f", **{len(results) - len(successes)} failed**"
    if not successes:
        return cells
    cells["MAE"] = f"{geometric_mean(success.scores.mae for success in successes):.5f}"
    cells["error ratio"] = f"{geometric_mean(error_ratios):.4f}"
    if mode == PEER_NAME:
        return cells
    cells["markets won"] = str(sum(ratio < 1 for ratio in error_ratios))
    cells["speedup"] = format_factor(geometric_mean(speedups) if speedups else None)
    return cells | _summarize_lasso_scores(successes)


def _summarize_lasso_scores(successes: Sequence[Success]) -> dict[str, str]:
    rmse_ratios = []
    for success in successes:
        rmse_ratio = _compute_rmse_ratio(success)
        if rmse_ratio is not None:
            rmse_ratios.append(rmse_ratio)
    all_scores = [success.scores for success in successes]
    flagged_ratio = compute_flagged_ratio(all_scores)
    normalized_ratio = compute_flagged_ratio(all_scores, normalize=True)
    mean_rmse_ratio = geometric_mean(rmse_ratios) if rmse_ratios else None
    return {
        "coverage": f"{fmean(scores.coverage for scores in all_scores):.1%}",
        "max flagged": f"{max(scores.flagged_share for scores in all_scores):.1%}",
        "flagged ÷ unflagged MAE": format_number(flagged_ratio, ".2f"),
        "normalized": format_number(normalized_ratio, ".2f"),
        "prices ≤ 0": str(sum(scores.nonpositive_count for scores in all_scores)),
        "cv ÷ test RMSE": format_number(mean_rmse_ratio, ".2f"),
    }


def _get_all_outcomes(result: MarketResult) -> dict[str, Outcome]:
    if result.peer_outcome is None:
        return result.outcomes
    return result.outcomes | {PEER_NAME: result.peer_outcome}


def _compute_lightgbm_ratio(dataset: Dataset, success: Success) -> float:
    return success.scores.mae / dataset.market.lightgbm_mae


def _compute_rmse_ratio(success: Success) -> float | None:
    return None if success.cv_rmse is None else success.cv_rmse / success.scores.rmse


def _order_cells(cells: dict[str, str], header: Sequence[str]) -> list[str]:
    return [cells.get(column, "") for column in header]
