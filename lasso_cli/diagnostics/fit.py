"""Diagnostics on a fitted model whose scores or prices should not be taken at face value."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from lasso_cli.array_types import Floats, Mask
from lasso_cli.diagnostics.messages import create_diagnostic, format_amount
from lasso_cli.io import Chunk, Table
from lasso_cli.model.fitted import Diagnostic, Target
from lasso_cli.preprocessing.hashing import hash_rows
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.preprocessing.statistics import MIN_INFERENCE_ROW_COUNT

MIN_DOMINANT_SHARE, MIN_DOMINANT_RATIO = 0.2, 20  # of the squared error; times a fair share
MAX_POOR_R2 = 0.25
MIN_REPEATED_SHARE = 0.02
MAX_ID_ROW_COUNT = 200_000
MIN_COMPARED_COLUMN_COUNT = 6  # with fewer, rows repeat by chance


def diagnose_residuals(
    table: Table, target: Target, sales: Sales, fitted: Floats, is_outlier: Mask, outlier_count: int
) -> Iterator[Diagnostic]:
    """`fitted` holds an estimate of each of the `sales`, out of fold where there is one."""
    response = np.log(sales.prices) if target.logged else sales.prices
    squares = np.square(response - fitted)
    worst = int((squares * is_outlier if is_outlier.any() else squares).argmax())

    def describe_worst() -> dict[str, str]:
        return {
            "price": format_amount(sales.prices[worst]),
            "estimate": format_amount(float(target.to_prices(fitted[worst]))),
            "location": table.locate_row(int(sales.row_indices[worst])),
        }

    if outlier_count:
        yield create_diagnostic("outliers", [target.name], count=outlier_count, **describe_worst())
    if len(sales) < MIN_INFERENCE_ROW_COUNT or sales.weights is not None:
        return
    variance = response[~is_outlier].var()
    mse, share = squares[~is_outlier].mean(), float(squares[worst] / (squares.sum() or 1))
    is_dominant = share > max(MIN_DOMINANT_SHARE, MIN_DOMINANT_RATIO / len(sales))
    if is_dominant and not outlier_count and mse > 1e-6 * variance:
        yield create_diagnostic("dominant_row", [target.name], share=share, **describe_worst())
    elif target.is_price and mse > (1 - MAX_POOR_R2) * variance > 0:
        yield create_diagnostic("poor_fit", r2=max(float(1 - mse / variance), 0))
    negative_count = int(np.count_nonzero(fitted < 0))
    if target.is_price and not target.logged and negative_count:
        yield create_diagnostic("negative_prices", count=negative_count, total=len(sales))


def diagnose_duplicate_rows(sales: Sales) -> Iterator[Diagnostic]:
    """Folds that are drawn by row put the copies of a sale on both sides."""
    if len(sales.values) >= MIN_COMPARED_COLUMN_COUNT:
        count = len(sales) - len(pd.unique(hash_rows(sales.prices, sales.values.values())))
        if count > MIN_REPEATED_SHARE * len(sales):
            yield create_diagnostic("duplicate_rows", count=count, total=len(sales))


def diagnose_repeated_ids(table: Table, name: str) -> Iterator[Diagnostic]:
    if table.row_count > MAX_ID_ROW_COUNT:
        return
    parts = table.map_chunks(partial(_read_ids, name, table.has_numbers(name)), "Reading")
    ids = np.concatenate(list(parts))
    distinct_count = len(pd.unique(ids))
    share = 1 - distinct_count / max(len(ids), 1)
    if share > MIN_REPEATED_SHARE and distinct_count >= MIN_INFERENCE_ROW_COUNT:
        yield create_diagnostic("repeated_ids", [name], share=share)


def _read_ids(name: str, is_numeric: bool, chunk: Chunk) -> Floats:
    ids = chunk.get_numbers(name) if is_numeric else np.asarray(chunk.get_labels(name), object)
    return np.asarray(ids[~pd.isna(ids)])
