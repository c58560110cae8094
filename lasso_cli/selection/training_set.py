"""The training rows, and passes over them: in memory if the sample is all of them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from lasso_cli.array_types import Indices
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.sales import Sales, SalesReader
from lasso_cli.preprocessing.statistics import ColumnStatistics
from lasso_cli.selection.folds import FoldSplitter
from lasso_cli.threads import get_thread_count

MIN_PARALLEL_WIDTH = 150  # columns; narrower work is done before a thread has started
PARALLEL_TASK_COUNT = 2  # not the thread count, on which the rounding errors must not depend


@dataclass(frozen=True, eq=False)
class TrainingSet:
    table: Table
    reader: SalesReader
    statistics: ColumnStatistics
    splitter: FoldSplitter

    @property
    def is_in_memory(self) -> bool:
        return len(self.statistics.sample) == self.statistics.row_count

    def assign_sample_folds(self) -> Indices:
        return self.splitter.assign_folds(self.statistics.sample, self.statistics.sample_ranks)

    def build_chunk_reader(self) -> Callable[[Chunk], tuple[Sales, Indices]]:
        """A picklable function that gives a chunk's sales and their folds."""
        return partial(_read_chunk, self.reader, self.splitter, self.statistics.chunk_offsets)

    def map_folds[T](
        self, function: Callable[[Sales], T], width: int, label: str
    ) -> Iterator[tuple[int, T]]:
        """Apply a picklable function to parts of the rows, each of which lies in one fold."""
        if self.is_in_memory:
            sample = self.statistics.sample
            yield from map_sample_folds(function, sample, self.assign_sample_folds(), width)
            return
        job = partial(_map_chunk_folds, self.build_chunk_reader(), function)
        for results in self.table.map_chunks(job, label):
            while results:
                yield results.pop()


def map_sample_folds[T](
    function: Callable[[Sales], T], sales: Sales, folds: Indices, width: int
) -> Iterator[tuple[int, T]]:
    parts = []
    for fold, rows in _split_folds(folds):
        half = len(sales) // PARALLEL_TASK_COUNT
        is_large = width >= MIN_PARALLEL_WIDTH and 0 < half < len(rows)
        parts += [(fold, part) for part in np.split(rows, [half] if is_large else [])]
    parts.sort(key=lambda part: -len(part[1]))  # so that the threads finish together
    return map_parallel(lambda part: (part[0], function(sales.select_rows(part[1]))), parts, width)


def map_parallel[S, T](function: Callable[[S], T], items: Iterable[S], width: int) -> Iterator[T]:
    """`map`, on threads if the work on each item involves `width` columns or more."""
    if width < MIN_PARALLEL_WIDTH:
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(get_thread_count())
    try:
        yield from executor.map(function, items)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the queue


def _split_folds(folds: Indices) -> list[tuple[int, Indices]]:
    order = np.argsort(folds.astype(np.int16), kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(folds)))
    return [(fold, rows) for fold, rows in enumerate(parts) if len(rows)]


def _read_chunk(
    reader: SalesReader, splitter: FoldSplitter, offsets: dict[int, int], chunk: Chunk
) -> tuple[Sales, Indices]:
    sales, _ = reader.read_sales(chunk)
    return sales, splitter.assign_folds(sales, offsets[chunk.first_row] + np.arange(len(sales)))


def _map_chunk_folds[T](
    read: Callable[[Chunk], tuple[Sales, Indices]], function: Callable[[Sales], T], chunk: Chunk
) -> list[tuple[int, T]]:
    sales, folds = read(chunk)
    return [(fold, function(sales.select_rows(rows))) for fold, rows in _split_folds(folds)]
