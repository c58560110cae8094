"""The pass of `evaluate` over a table, which gathers each sale's price, estimates and groups."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats, Indices, Mask
from lasso_cli.comparables.valuation import compute_valuation
from lasso_cli.errors import DataError
from lasso_cli.evaluation.study import ScoredSales
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.labels import Labels
from lasso_cli.io import Chunk, Table
from lasso_cli.io.chunk_subset import select_chunk_rows
from lasso_cli.model.flags import FlagCounts, RowFlags
from lasso_cli.model.index_series import to_sale_months
from lasso_cli.model.predictor import Predictor
from lasso_cli.preprocessing.sales import Sales, SalesReader
from lasso_cli.workflows.groupings import GroupCollector, Grouping
from lasso_cli.workflows.time_adjustment import TimeAdjustment
lazy from lasso_cli.comparables.matcher import Matcher

MAX_SCORED_MAGNITUDE = 1e140


@dataclass(frozen=True, eq=False)
class PricedSales:
    estimates: Floats  # (k, n)
    prices: Floats
    is_covered: Mask | None  # with --interval
    groups: dict[str, Labels]  # by the grouping's name
    is_priced: Mask  # for each row of the table, whether it is one of these sales
    excluded_counts: Counter[str]
    flag_counts: FlagCounts
    outside_index_count: int  # with --time-adjust

    def get_sales(self, fit_index: int = 0) -> ScoredSales:
        return ScoredSales(self.estimates[fit_index], self.prices, self.is_covered)


class _PricedChunk(NamedTuple):
    row_indices: Indices  # in the table
    estimates: Floats
    prices: Floats
    is_covered: Mask
    group_values: list[Floats | Labels]
    excluded_counts: Counter[str]
    flag_counts: FlagCounts
    outside_index_count: int


@dataclass(frozen=True, eq=False)
class ScoringJob:
    """Prices the sales of one chunk, on any worker."""

    reader: SalesReader
    predictor: Predictor
    interval_level: float | None = None
    groupings: tuple[Grouping, ...] = ()
    time_adjustment: TimeAdjustment | None = None
    matcher: Matcher | None = None  # of comparable sales

    def evaluate_chunk(self, chunk: Chunk) -> _PricedChunk:
        sales, excluded_counts = self.reader.read_sales(chunk)
        outside_index_count = 0
        if self.time_adjustment:
            dated_sales, outside_index_count = _adjust_prices(self.time_adjustment, chunk, sales)
            excluded_counts += {"with no date of sale": len(sales) - len(dated_sales)}
            sales = dated_sales
        sale_chunk = _select_sale_chunk(chunk, sales)
        evaluator = self.predictor.create_evaluator(sale_chunk)  # a check may read any column
        evaluator.values.update(sales.values)
        valuation = compute_valuation(
            self.predictor, self.matcher, sale_chunk, evaluator, self.interval_level
        )
        estimates = valuation.prices
        _check_magnitudes(sale_chunk, sales, estimates)
        is_covered = np.empty(0, bool)
        if valuation.bounds:
            lower, upper = valuation.bounds
            is_covered = (lower <= sales.prices) & (sales.prices <= upper)
        # Groups use the cells as they are recorded, which --as-of does not change.
        as_recorded = Evaluator.from_chunk(sale_chunk, self.reader.date_columns)
        return _PricedChunk(
            sales.row_indices,
            estimates,
            sales.prices,
            is_covered,
            [as_recorded.evaluate_node(grouping.node) for grouping in self.groupings],
            excluded_counts,
            RowFlags.from_prices(self.predictor, evaluator, estimates).count_rows(),
            outside_index_count,
        )

    def select_sale_rows(self, chunk: Chunk) -> Chunk:
        return _select_sale_chunk(chunk, self.reader.read_sales(chunk)[0])


def _select_sale_chunk(chunk: Chunk, sales: Sales) -> Chunk:
    return select_chunk_rows(chunk, sales.row_indices - chunk.first_row)


def _adjust_prices(adjustment: TimeAdjustment, chunk: Chunk, sales: Sales) -> tuple[Sales, int]:
    """Return the dated sales at their adjusted prices, and how many are outside the index."""
    times = Evaluator.from_chunk(chunk, adjustment.date_columns).evaluate_numbers(adjustment.time)
    times = times[sales.row_indices - chunk.first_row]
    dated_rows = np.flatnonzero(np.isfinite(times))
    months = to_sale_months(times[dated_rows])
    sales = sales.select_rows(dated_rows)
    prices = sales.prices * adjustment.compute_factors(months)
    return replace(sales, prices=prices), adjustment.count_outside_index(months)


def _check_magnitudes(sale_chunk: Chunk, sales: Sales, estimates: Floats) -> None:
    is_too_large = ~(np.abs([*estimates, sales.prices]) < MAX_SCORED_MAGNITUDE).all(axis=0)
    if is_too_large.any():
        location = sale_chunk.locate_row(int(is_too_large.argmax()))
        raise DataError(
            f"{location}: the price or its estimate is too large to score. Correct that row."
        )


def collect_priced_sales(table: Table, job: ScoringJob) -> PricedSales:
    estimates = np.empty((len(job.predictor.intercepts), table.row_count))
    prices = np.empty(table.row_count)
    is_priced = np.zeros(table.row_count, bool)
    collectors = [GroupCollector(grouping) for grouping in job.groupings]
    covered_parts = []
    excluded_counts = Counter[str]()
    flag_counts = FlagCounts()
    sale_count = outside_index_count = 0
    for part in table.map_chunks(job.evaluate_chunk, "Scoring"):
        rows = slice(sale_count, sale_count + len(part.prices))
        sale_count = rows.stop
        estimates[:, rows] = part.estimates
        prices[rows] = part.prices
        is_priced[part.row_indices] = True
        covered_parts.append(part.is_covered)
        excluded_counts += part.excluded_counts
        flag_counts += part.flag_counts
        outside_index_count += part.outside_index_count
        for collector, values in zip(collectors, part.group_values, strict=True):
            collector.add_values(values)
    if not sale_count:
        raise job.reader.create_empty_error(table, excluded_counts)
    return PricedSales(
        estimates=estimates[:, :sale_count],
        prices=prices[:sale_count],
        is_covered=np.concatenate(covered_parts) if job.interval_level else None,
        groups={collector.grouping.name: collector.build_labels() for collector in collectors},
        is_priced=is_priced,
        excluded_counts=excluded_counts,
        flag_counts=flag_counts,
        outside_index_count=outside_index_count,
    )
