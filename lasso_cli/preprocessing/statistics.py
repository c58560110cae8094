"""The first pass of a fit: counts, ranges and levels of all the rows, and a sample of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.errors import DataError
from lasso_cli.formula.labels import Labels
from lasso_cli.formula.nodes import Node
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.hashing import Checksum, hash_integers, hash_rows
from lasso_cli.preprocessing.sales import MAX_MAGNITUDE, Sales, SalesReader, concatenate_sales

MIN_INFERENCE_ROW_COUNT = 30  # with fewer rows, nothing is inferred from a column's values
MAX_SAMPLE_ROW_COUNT = 100_000
MAX_SAMPLE_CELL_COUNT = 20_000_000
MAX_LEVEL_COUNT = 50_000


@dataclass(eq=False)
class ColumnSummary:
    """One expression over all the rows. Levels are no longer counted past MAX_LEVEL_COUNT."""

    missing_count: int = 0
    low: float = np.inf
    high: float = -np.inf
    level_counts: Counter[str] = field(default_factory=Counter)
    level_weights: dict[str, float] = field(default_factory=dict)

    @property
    def has_too_many_levels(self) -> bool:
        return len(self.level_counts) > MAX_LEVEL_COUNT

    def add_summary(self, other: ColumnSummary) -> None:
        self.missing_count += other.missing_count
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        if not self.has_too_many_levels:
            self.level_counts.update(other.level_counts)
            for level, weight in other.level_weights.items():
                self.level_weights[level] = self.level_weights.get(level, 0) + weight


@dataclass(frozen=True, eq=False)
class ColumnStatistics:
    row_count: int  # of the rows that are used
    excluded_counts: Counter[str]
    target: ColumnSummary
    summaries: dict[Node, ColumnSummary]
    sample: Sales  # in the table's order
    sample_ranks: Indices  # each sampled row's index among the used rows
    chunk_offsets: dict[int, int]  # a chunk's first row -> the number of used rows before it
    checksum: Checksum

    def add_sources(self, sources: Iterable[Node]) -> ColumnStatistics | None:
        """With those sources too, or None if that takes another pass over the table.

        A missing-value code outside a column's range changes none of its statistics.
        """
        summaries, values = dict(self.summaries), dict(self.sample.values)
        for source in sources:
            known = source
            while known not in summaries and known.op == "blank_if":
                known, code = known.args
                if known not in summaries or code.op != "number":
                    return None
                if summaries[known].low <= float(code.value) <= summaries[known].high:
                    return None
            if known not in summaries:
                return None
            summaries[source], values[source] = summaries[known], values[known]
        return replace(self, summaries=summaries, sample=replace(self.sample, values=values))


def compute_column_statistics(
    table: Table, reader: SalesReader, hashed_sources: tuple[Node, ...] | None = None
) -> ColumnStatistics:
    """The sample is drawn by row index or, with `hashed_sources`, by those values and the price."""
    cell_limit = max(MAX_SAMPLE_CELL_COUNT // (len(reader.sources) + 1), 1_000)
    sample_size = min(MAX_SAMPLE_ROW_COUNT, cell_limit)
    statistics = _scan_table(table, reader, hashed_sources, sample_size / max(table.row_count, 1))
    if not statistics.row_count:
        raise reader.create_empty_error(table, statistics.excluded_counts)
    if len(statistics.sample) < min(statistics.row_count, sample_size / 2):
        # Most rows were excluded, or so few rows differ that their hashes are no sample.
        is_filtered = statistics.row_count < 0.75 * table.row_count
        hashed_sources = hashed_sources if is_filtered else None
        return _scan_table(table, reader, hashed_sources, sample_size / statistics.row_count)
    return statistics


def _scan_table(
    table: Table, reader: SalesReader, hashed_sources: tuple[Node, ...] | None, rate: float
) -> ColumnStatistics:
    row_count, excluded_counts, target, checksum = 0, Counter[str](), ColumnSummary(), Checksum()
    summaries = {source: ColumnSummary() for source in (*reader.sources, *reader.keys)}
    samples, ranks, offsets = [], [], dict[int, int]()
    for part in table.map_chunks(partial(_scan_chunk, reader, hashed_sources, rate), "Sampling"):
        offsets |= dict.fromkeys(part.chunk_offsets, row_count)
        samples.append(part.sample)
        ranks.append(part.sample_ranks + row_count)
        row_count += part.row_count
        checksum += part.checksum
        excluded_counts += part.excluded_counts
        target.add_summary(part.target)
        for source, summary in part.summaries.items():
            summaries[source].add_summary(summary)
    sample, sample_ranks = concatenate_sales(samples), np.concatenate(ranks)
    return ColumnStatistics(
        row_count, excluded_counts, target, summaries, sample, sample_ranks, offsets, checksum
    )


def _scan_chunk(
    reader: SalesReader, hashed_sources: tuple[Node, ...] | None, rate: float, chunk: Chunk
) -> ColumnStatistics:
    sales, excluded_counts = reader.read_sales(chunk)
    target = _summarize_numbers(sales.prices)
    if max(-target.low, target.high) > MAX_MAGNITUDE:
        row = int(sales.row_indices[np.abs(sales.prices).argmax()]) - chunk.first_row
        raise DataError(
            f"{chunk.locate_row(row)}: `{reader.target}` is beyond {MAX_MAGNITUDE:g}. "
            "Correct that cell."
        )
    summaries = {}
    for source, values in sales.values.items():
        if isinstance(values, Labels):
            summaries[source] = _summarize_levels(values, sales.weights)
        else:
            summaries[source] = _summarize_numbers(values)
    sample, ranks = sales, np.arange(len(sales))
    if rate < 1:
        if hashed_sources is None:
            hashes = hash_integers(sales.row_indices)
        else:
            hashes = hash_rows(sales.prices, [sales.values[source] for source in hashed_sources])
        ranks = np.flatnonzero(hashes < np.uint64(rate * 2**64))
        sample = sales.select_rows(ranks)
    offsets, checksum = {chunk.first_row: 0}, Checksum.from_chunk(reader.target, chunk)
    return ColumnStatistics(
        len(sales), excluded_counts, target, summaries, sample, ranks, offsets, checksum
    )


def _summarize_numbers(values: Floats) -> ColumnSummary:
    low, missing_count = values.min(initial=np.inf), 0
    if np.isnan(low):
        known = values[~np.isnan(values)]
        low, missing_count, values = known.min(initial=np.inf), len(values) - len(known), known
    return ColumnSummary(missing_count, float(low), float(values.max(initial=-np.inf)))


def _summarize_levels(labels: Labels, row_weights: Floats | None) -> ColumnSummary:
    counts = np.bincount(labels.codes, minlength=len(labels.names))
    weights = counts if row_weights is None else np.bincount(labels.codes, row_weights, len(counts))
    summary = ColumnSummary()
    for name, count, weight in zip(labels.names, counts.tolist(), weights.tolist(), strict=True):
        if count:
            summary.level_counts[name] += count
            summary.level_weights[name] = summary.level_weights.get(name, 0) + weight
    summary.missing_count = summary.level_counts[""]
    return summary


def compute_quantiles(values: Floats, weights: Floats | None, levels: Floats) -> Floats:
    """Order statistics of the values that are not NaN. A weight of 2 counts a row twice."""
    is_known = ~np.isnan(values)
    values = values[is_known]
    if weights is None:
        ranks = np.ceil(levels * len(values)).astype(int) - 1
        return np.asarray(np.sort(values)[np.maximum(ranks, 0)])
    order = np.argsort(values)
    cumulative = np.cumsum(weights[is_known][order])
    return np.asarray(values[order][np.searchsorted(cumulative, levels * cumulative[-1])])


def estimate_robust_sd(residuals: Floats) -> float:
    """The SD of normal errors with the same median absolute value."""
    return 1.4826 * float(np.median(np.abs(residuals)))
