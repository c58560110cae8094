"""Score fits on rows that they were not trained on: `--valid`, `--test` and `--holdout`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.io import Chunk, Table
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.sales import SalesReader
from lasso_cli.preprocessing.statistics import ColumnStatistics, compute_column_statistics
from lasso_cli.preprocessing.validation import check_columns, check_target
from lasso_cli.selection.weighting import compute_huber_losses
from lasso_cli.solver.moments import Moments


@dataclass(frozen=True, eq=False)
class HeldOutSet:
    table: Table
    reader: SalesReader
    statistics: ColumnStatistics
    response: Moments  # of the target alone

    @classmethod
    def from_table(
        cls, table: Table, reader: SalesReader, design: Design, *, reads_holdout: bool = False
    ) -> HeldOutSet:
        check_target(table, reader.target)
        check_columns(table, design, reader.target)
        reader = replace(
            reader,
            keys=(),
            weight_column=reader.weight_column and table.lookup_column(reader.weight_column),
            holdout=reader.holdout if reads_holdout else None,
            reads_holdout=reads_holdout,
        )
        statistics = compute_column_statistics(table, reader)
        parts = table.map_chunks(partial(_summarize_response, reader), "Scoring")
        first, *others = filter(None, parts)
        return cls(table, reader, statistics, first.merge_with(*others))

    def compute_losses(
        self, design: Design, threshold: float, intercepts: Floats, coefficients: Floats
    ) -> Floats:
        """Each model's RSS or, with a finite `threshold`, twice its Huber loss."""
        job = partial(_compute_losses, self.reader, design, threshold, intercepts, coefficients)
        return sum(self.table.map_chunks(job, "Scoring"), np.zeros(len(intercepts)))


def _summarize_response(reader: SalesReader, chunk: Chunk) -> Moments | None:
    sales, _ = reader.read_sales(chunk)
    if not len(sales):
        return None
    return Moments.from_rows(np.empty((len(sales), 0)), reader.get_response(sales), sales.weights)


def _compute_losses(
    reader: SalesReader,
    design: Design,
    threshold: float,
    intercepts: Floats,
    coefficients: Floats,
    chunk: Chunk,
) -> Floats:
    sales, _ = reader.read_sales(chunk)
    response, weights = reader.get_response(sales), sales.get_weights()
    losses = np.zeros(len(intercepts))
    for rows, fitted in design.iter_predictions(sales.create_evaluator(), intercepts, coefficients):
        losses += compute_huber_losses(response[rows] - fitted, threshold) @ weights[rows]
    return losses
