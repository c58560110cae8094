"""`fit --residuals`: each sale's out-of-fold price, fold and weight, and why it is an outlier."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lasso_cli.array_types import Cells, Floats, Indices
from lasso_cli.inference.names import rank_label_name
from lasso_cli.io import Chunk, open_atomic
from lasso_cli.io.table_files import generate_table_file
from lasso_cli.model.fitted import Target
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.weighting import RobustWeighting, compute_huber_weights
from lasso_cli.workflows.fit_result import FitResult, estimate_sales
from lasso_cli.workflows.labels import choose_label_column


@dataclass(frozen=True, eq=False)
class _ResidualsJob:
    read_sales: Callable[[Chunk], tuple[Sales, Indices]]
    design: Design
    target: Target
    full_model: tuple[Floats, Floats]
    fold_models: dict[int, tuple[Floats, Floats]]
    weighting: RobustWeighting | None
    outlier_rows: Indices
    label_column: str | None

    def __call__(self, chunk: Chunk) -> Cells:
        sales, folds = self.read_sales(chunk)
        [in_sample], [out_of_fold] = estimate_sales(
            self.design, self.full_model, self.fold_models, sales, folds
        )
        residuals = (np.log(sales.prices) if self.target.logged else sales.prices) - in_sample
        weights, reasons = sales.get_weights(), np.full(len(sales), "", object)
        if self.weighting:
            is_outlier = sales.find_rows(self.outlier_rows)
            weights = (
                weights * ~is_outlier * compute_huber_weights(residuals, self.weighting.threshold)
            )
            is_low = is_outlier & (residuals < 0)
            reasons[is_outlier] = "price far above its estimate"
            reasons[is_low] = "price far below its estimate"
            reasons[is_low & self.weighting.find_suspects(sales)] = (
                "price far below its estimate; may predate the house"
            )
        rows, predictions = sales.row_indices - chunk.first_row, self.target.to_prices(out_of_fold)
        cells: Cells = {}
        if self.label_column:
            labels = chunk.get_text(self.label_column)
            cells[self.label_column] = [labels[row] for row in rows.tolist()]
        return cells | {
            "line": np.asarray(chunk.get_line_numbers())[rows],
            "price": sales.prices,
            "prediction": predictions,
            "ratio": predictions / np.where(sales.prices > 0, sales.prices, np.nan),
            "fold": folds + 1,
            "weight": weights,
            "outlier": reasons.tolist(),
        }


def write_residuals(file: Path, result: FitResult) -> None:
    table, path, chosen = result.prepared.table, result.candidates.path, [result.chosen or 0]
    job = _ResidualsJob(
        result.data.build_chunk_reader(),
        result.design,
        result.target,
        (path.intercepts[chosen], path.coefficients[chosen]),
        result.get_fold_models(chosen),
        result.training.weighting,
        result.search.moments.outlier_rows,
        choose_label_column(table, result.prepared.specs, rank_label_name),
    )
    with open_atomic(file) as stream:
        stream.writelines(
            generate_table_file(file, lambda render: map(render, table.map_chunks(job, "Listing")))
        )
