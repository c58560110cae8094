"""For `predict --explain`: each group's cell as it was typed, and what the model read for it."""

from functools import partial

import numpy as np

from lasso_cli.formula.labels import BLANK_LABEL
from lasso_cli.io import Chunk
from lasso_cli.model.effect_table import format_input_value
from lasso_cli.model.predictor import Predictor
from lasso_cli.preprocessing.design import NumericInput
from lasso_cli.workflows.predict import Predictions
from lasso_cli.workflows.pricing_job import RowSelector


def describe_cells(predictions: Predictions) -> dict[str, list[str]]:
    """By group, a text for each row. The table must have been read with `keeps_text`."""
    texts: dict[str, list[str]] = {group: [] for group in predictions.job.predictor.design.groups}
    job = partial(_describe_chunk, predictions.job.predictor, predictions.job.selector)
    for part in predictions.table.map_chunks(job, "Predicting"):
        for group, cells in part.items():
            texts[group] += cells
    return texts


def _describe_chunk(
    predictor: Predictor, selector: RowSelector, chunk: Chunk
) -> dict[str, list[str]]:
    chunk = selector.select_rows(chunk)
    design, model, evaluator = predictor.design, predictor.model, predictor.create_evaluator(chunk)
    assert model
    texts = {group: _get_cell_texts(predictor, group, chunk) for group in design.groups}
    for index in design.find_used_inputs(predictor.coefficients):
        item = design.inputs[index]
        if not isinstance(item, NumericInput) or len(item.groups) > 1:
            continue
        cells, values = texts[item.groups[0]], evaluator.evaluate_numbers(item.value)
        is_column = item.groups[0] in design.source_columns
        if not is_column and item.groups[0] != item.name:  # the location
            continue
        is_replaced = evaluator.evaluate_numbers(item.source) != values
        for row in np.flatnonzero(is_replaced | (not is_column)).tolist():
            name, value = format_input_value(model, item, float(f"{values[row]:.6g}"))
            if not is_column:
                cells[row] = value
            elif "taken as" not in cells[row]:
                subject = "" if name == item.groups[0] else f"with {name} "
                cells[row] += f", {subject}taken as {value}"
    return texts


def _get_cell_texts(predictor: Predictor, name: str, chunk: Chunk) -> list[str]:
    if name in predictor.required_columns:
        return [cell.strip() or BLANK_LABEL for cell in chunk.get_text(name)]
    value = predictor.constants.get(name)
    return [f"{value:.7g}" if isinstance(value, float) else str(value or "")] * chunk.row_count
