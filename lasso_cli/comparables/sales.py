"""The usable sales of a comparables file, with the model's residual for each."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.comparables.identity import KeyReader, RowKeys, SaleKeys
from lasso_cli.errors import DataError
from lasso_cli.io import Chunk, Table
from lasso_cli.io.chunk_subset import select_chunk_rows
from lasso_cli.model.predictor import Predictor
from lasso_cli.preprocessing.sales import Sales, SalesReader, concatenate_sales, format_row_counts
from lasso_cli.preprocessing.statistics import estimate_robust_sd

MAX_PRICE_RATIO = 5.0  # a price beyond this factor of its estimate is always an outlier
MIN_OUTLIER_RATIO = 1.5  # and one within this factor never is
OUTLIER_CUTOFF = 6.0  # in robust SDs
MIN_ESTIMATE_SHARE = 0.25  # of the baseline, because a raw-price estimate can be near zero
MIN_ERROR_SD = 1e-9

type Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class ComparableSales:
    """Distinct sales without outliers, in a pseudo-random order that ignores the file's."""

    predictor: Predictor  # values each sale at its own date
    sales: Sales
    keys: SaleKeys
    label_name: str
    labels: Texts
    dates: Texts
    fitted: Floats
    residuals: Floats  # on the fitted scale
    z_scores: Floats  # the relative errors, in robust SDs

    def __len__(self) -> int:
        return len(self.sales)


class _SalesChunk(NamedTuple):
    sales: Sales
    keys: RowKeys
    labels: Texts
    dates: Texts
    fitted: Floats
    excluded_counts: Counter[str]


def read_comparable_sales(
    table: Table,
    predictor: Predictor,
    reader: SalesReader,
    key_reader: KeyReader,
    label_column: str | None,
) -> tuple[ComparableSales, Counter[str]]:
    """Return the sales, and the number of excluded rows by reason."""
    read_chunk = partial(_read_chunk, predictor, reader, key_reader, label_column)
    parts = list(table.map_chunks(read_chunk, "Reading"))
    excluded_counts = sum((part.excluded_counts for part in parts), Counter[str]())
    sales = concatenate_sales([part.sales for part in parts])
    keys = RowKeys.concatenate_parts([part.keys for part in parts])
    fitted = np.concatenate([part.fitted for part in parts])

    transactions = keys.hash_transactions()
    _, distinct_rows = np.unique(transactions, return_index=True)
    errors = _compute_errors(predictor, sales.prices, fitted)
    rows = distinct_rows[_find_inliers(errors[distinct_rows], _has_ratios(predictor))]
    excluded_counts += {
        "repeating another": len(sales) - len(distinct_rows),
        "far from the model's price": len(distinct_rows) - len(rows),
    }
    if not len(rows):
        raise DataError(f"{table.name} has no usable sale: {format_row_counts(excluded_counts)}.")

    prices = sales.prices[rows]
    response = np.log(prices) if predictor.target.logged else prices
    comparable_sales = ComparableSales(
        predictor=predictor,
        sales=sales.select_rows(rows),
        keys=SaleKeys(keys.select_rows(rows), np.sort(keys.ids + transactions)),
        label_name=label_column or "line",
        labels=np.concatenate([part.labels for part in parts])[rows],
        dates=np.concatenate([part.dates for part in parts])[rows],
        fitted=fitted[rows],
        residuals=response - fitted[rows],
        z_scores=errors[rows] / max(estimate_robust_sd(errors[rows]), MIN_ERROR_SD),
    )
    return comparable_sales, excluded_counts


def read_row_labels(chunk: Chunk, label_column: str | None) -> Texts:
    """The cells of `label_column`, or else the line numbers."""
    if label_column:
        return np.array(chunk.get_text(label_column), object)
    return chunk.get_line_numbers().astype(str).astype(object)


def _read_chunk(
    predictor: Predictor,
    reader: SalesReader,
    key_reader: KeyReader,
    label_column: str | None,
    chunk: Chunk,
) -> _SalesChunk:
    sales, excluded_counts = reader.read_sales(chunk)
    chunk = select_chunk_rows(chunk, sales.row_indices - chunk.first_row)
    evaluator = sales.create_evaluator()
    return _SalesChunk(
        sales,
        key_reader.read_keys(chunk, evaluator),
        read_row_labels(chunk, label_column),
        _read_dates(chunk, key_reader.time_columns),
        predictor.compute_fitted(evaluator)[0],
        excluded_counts,
    )


def _read_dates(chunk: Chunk, time_columns: tuple[str, ...]) -> Texts:
    """The time of sale as text. A year and a month in two columns are joined by a space."""
    dates = np.full(chunk.row_count, "", object)
    for index, name in enumerate(time_columns):
        labels = chunk.get_labels(name)
        cells = np.array([*labels.categories, ""], object)[labels.codes]
        dates = dates + " " + cells if index else cells
    return dates


def _has_ratios(predictor: Predictor) -> bool:
    """Whether the target is an amount, so that errors can be relative."""
    target = predictor.target
    return target.logged or ((target.is_price or target.low >= 0) and predictor.baseline > 0)


def _compute_errors(predictor: Predictor, prices: Floats, fitted: Floats) -> Floats:
    """The log of price / estimate, or the difference if the target can be negative."""
    if not _has_ratios(predictor):
        return prices - fitted
    if not predictor.target.logged:
        fitted = np.log(np.maximum(fitted, MIN_ESTIMATE_SHARE * predictor.baseline))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.log(prices) - fitted)


def _find_inliers(errors: Floats, are_log_ratios: bool) -> Indices:
    """Gross errors are removed first, so that they do not affect the median and the SD."""
    max_error = np.log(MAX_PRICE_RATIO) if are_log_ratios else np.inf
    rows = np.flatnonzero(np.abs(errors) < max_error)
    if not len(rows):
        return rows
    deviations = errors[rows] - np.median(errors[rows])
    min_cutoff = np.log(MIN_OUTLIER_RATIO) if are_log_ratios else 0
    cutoff = max(OUTLIER_CUTOFF * estimate_robust_sd(deviations), min_cutoff)
    is_inlier: Mask = np.abs(deviations) <= cutoff
    return rows[is_inlier]
