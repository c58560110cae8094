"""Take fits that used the pilot's weights to the optimum of Huber's loss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from lasso_cli.array_types import Floats, Indices
from lasso_cli.io import Chunk
from lasso_cli.preprocessing.design import MAX_BATCH_CELL_COUNT, Design
from lasso_cli.preprocessing.sales import Sales, SalesReader
from lasso_cli.selection.search import PenaltySearch
from lasso_cli.selection.training_set import PARALLEL_TASK_COUNT, TrainingSet, map_parallel
from lasso_cli.solver.huber import solve_huber_path
from lasso_cli.solver.path import LassoPath

MAX_CACHED_PART_COUNT = 12  # of MAX_BATCH_CELL_COUNT cells each; others are built in every pass
Batch = tuple[Floats, Floats, Floats | None]  # x, y and the row weights
PATH_FIELDS = ("lambdas", "intercepts", "coefficients", "kkt", "duality_gaps")


@dataclass(eq=False)
class BatchMapper:
    """Sums a function over batches of the design matrix, in which outliers weigh 0."""

    data: TrainingSet
    design: Design
    outlier_rows: Indices
    _cached_columns: list[int] | None = None
    _cached_batches: dict[int, list[Batch]] = field(default_factory=dict)

    def __call__(self, columns: Indices, function: Callable[..., Any]) -> Any:
        data, selected = self.data, columns.tolist()
        iterate = partial(_iter_batches, data.reader, self.design, self.outlier_rows, selected)
        if not data.is_in_memory:
            job = partial(_map_chunk, data.reader, iterate, function)
            sums = data.table.map_chunks(job, "Fitting")
            return reduce(add, (total for parts in sums for total in parts))
        if selected != self._cached_columns:
            self._cached_batches.clear()
            self._cached_columns = selected
        sample, width = data.statistics.sample, len(selected)
        part_count = -(-len(sample) * (width + 1) // MAX_BATCH_CELL_COUNT)
        parts = np.array_split(np.arange(len(sample)), min(part_count, len(sample)))

        def get_batches(index: int) -> list[Batch]:
            batches = self._cached_batches.get(index)
            if batches is None:
                batches = list(iterate(sample.select_rows(parts[index])))
                if index < MAX_CACHED_PART_COUNT:
                    self._cached_batches[index] = batches
            return batches

        def sum_parts(indices: range) -> Any:
            return reduce(add, (function(*batch) for i in indices for batch in get_batches(i)))

        task_count = min(PARALLEL_TASK_COUNT, len(parts))
        tasks = [range(first, len(parts), task_count) for first in range(task_count)]
        return reduce(add, map_parallel(sum_parts, tasks, width))


def refine_with_huber_loss(
    path: LassoPath,
    indices: list[int],
    search: PenaltySearch,
    batches: BatchMapper,
    threshold: float,
) -> LassoPath:
    """The path, with its fits at `indices` replaced by certified Huber fits."""
    start = replace(path, **{name: getattr(path, name)[indices] for name in PATH_FIELDS})
    refined = solve_huber_path(search.problem, batches, threshold, start, search.options.relax)
    search.center_levels(refined, search.problem.mean)
    arrays = {name: getattr(path, name).copy() for name in PATH_FIELDS}
    for name, array in arrays.items():
        array[indices] = getattr(refined, name)
    return replace(path, **arrays)


def _iter_batches(
    reader: SalesReader, design: Design, outlier_rows: Indices, columns: list[int], sales: Sales
) -> Iterator[Batch]:
    response, weights = reader.get_response(sales), sales.weights
    is_outlier = sales.find_rows(outlier_rows)
    if is_outlier.any():
        weights = np.where(is_outlier, 0.0, sales.get_weights())
    for rows, matrix in design.iter_batches(sales.create_evaluator(), columns):
        yield matrix, response[rows], None if weights is None else weights[rows]


def _map_chunk(
    reader: SalesReader,
    iterate: Callable[[Sales], Iterator[Batch]],
    function: Callable[..., Any],
    chunk: Chunk,
) -> list[Any]:
    """The sum over the chunk, or nothing if it has no sale."""
    results = [function(*batch) for batch in iterate(reader.read_sales(chunk)[0])]
    return [reduce(add, results)] if results else []
