"""Results as plain tables, for CSV files and workbooks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from lasso_cli.array_types import Cells, Floats
from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.model.fitted import FittedModel
from lasso_cli.preprocessing.design import Design, Feature, NumericInput
lazy from lasso_cli.evaluation.result import Evaluation
lazy from lasso_cli.model.effect_table import EffectRow
lazy from lasso_cli.workflows.step import StepTrace

PATH_SCORES = ("train_rss", "cv_mse", "cv_se", "valid_rss", "test_rss")


def build_model_cells(model: FittedModel) -> Cells:
    return _build_path_cells(model) if model.is_path else _build_coefficient_cells(model)


def collect_path_scores(model: FittedModel) -> dict[str, Floats]:
    """Those of PATH_SCORES that were computed, along the path."""
    scores = {}
    for name in PATH_SCORES:
        role, score = name.split("_")
        if role in model.fits[0].scores:
            scores[name] = np.array([fit.scores[role].get(score) for fit in model.fits], float)
    return scores


def _build_path_cells(model: FittedModel) -> Cells:
    fits = model.fits
    cells: Cells = {
        "lambda": np.array([fit.lambda_ for fit in fits], float),
        "l1_penalty": np.array([fit.l1_penalty for fit in fits], float),
        "nonzero": np.array(model.trace.nonzero),
        "l1_norm": np.array(model.trace.l1_norms, float),
    }
    cells |= collect_path_scores(model)
    cells["intercept"] = np.array([fit.intercept for fit in fits], float)
    for name, values in zip(model.design.names, model.build_coefficient_matrix().T, strict=True):
        cells[f"coef_{name}"] = values
    return cells


def _build_coefficient_cells(model: FittedModel) -> Cells:
    fit, design = model.chosen, model.design
    row_count = len(design.names) + 1
    normalized = map(fit.normalized.coefficients.get, design.names)
    return {
        "term": ["intercept", *design.names],
        "coefficient": np.array([fit.intercept, *map(fit.coefficients.get, design.names)], float),
        "normalized": np.array([fit.normalized.intercept, *normalized], float),
        "formula": ["", *(_get_formula(design, feature) for feature in design.features)],
        "target": [model.target.fitted_name] * row_count,
        "lambda": np.full(row_count, fit.lambda_, float),
        "l1_penalty": np.full(row_count, fit.l1_penalty, float),
    }


def _get_formula(design: Design, feature: Feature) -> str:
    """The term that `predict` reads in place of the name. Only a number or its log has one."""
    item = design.inputs[feature.inputs[0]]
    term = _to_term(feature.expression, item) if isinstance(item, NumericInput) else None
    return str(term) if term else ""


def _to_term(node: Node, item: NumericInput) -> Node | None:
    """A model's expression in the term language, for cells that are not missing."""
    if node == item.value:
        return _build_clamp_term(item) if item.is_clamped else item.source
    operand = _to_term(node.args[0], item) if node.op in ("log", "center") else None
    if operand and node.op == "center":
        return _build_difference(operand, node.params[0])
    return node.with_args(operand) if operand else None


def _build_clamp_term(item: NumericInput) -> Node:
    """clamp(x, low, high) = (|x - low| - |x - high| + low + high) / 2"""
    from_low = make_node("abs", _build_difference(item.source, item.low))
    from_high = make_node("abs", _build_difference(item.source, item.high))
    doubled = _build_difference(make_node("-", from_low, from_high), -item.low - item.high)
    return make_node("/", doubled, make_number(2))


def _build_difference(node: Node, value: float) -> Node:
    return make_node("+" if value < 0 else "-", node, make_number(abs(value)))


def build_evaluation_cells(evaluation: Evaluation) -> Cells:
    if evaluation.penalties:
        return build_record_cells(evaluation.to_document()["path"])
    records: list[dict[str, Any]] = []
    for model in evaluation.models:
        significance = {True: "yes", False: "no", None: ""}[model.is_significant]
        labels = {"model": model.name, "group": "all", "significant": significance}
        records.append(labels | model.scores)
    groups = {}
    if not evaluation.models:
        groups["all"] = evaluation.overall[0]
        for number, scores in enumerate(evaluation.deciles, start=1):
            groups[f"decile {number}"] = scores
    first_model = {"model": evaluation.models[0].name} if evaluation.models else {}
    for name, scores in (groups | evaluation.collect_groups()).items():
        records.append(first_model | {"group": name} | scores)
    return build_record_cells(records)


def build_effect_cells(rows: Sequence[EffectRow]) -> Cells:
    return {
        "column": [row.column for row in rows],
        "value": [row.value for row in rows],
        "effect": np.array([row.effect for row in rows], float),
        "sales": ["" if row.sales is None else str(row.sales) for row in rows],
        "unusual": np.array([row.unusual for row in rows], int),
        "held": [row.held for row in rows],
    }


def build_step_cells(steps: StepTrace) -> Cells:
    """The trace or, where no update was made, each coordinate at the start."""
    if steps.trace:
        return build_record_cells(list(map(asdict, steps.trace)))
    keys = ("start", "rho", "zero_from_l1_penalty", "zero_from_lambda")
    records = []
    for name in steps.rho:
        records.append({"coordinate": name} | {key: getattr(steps, key)[name] for key in keys})
    return build_record_cells(records)


def build_record_cells(records: Sequence[Mapping[str, Any]]) -> Cells:
    """Records as columns. A value that is absent or None becomes an empty cell."""
    cells: Cells = {}
    for key in dict.fromkeys(key for record in records for key in record):
        values = [record.get(key) for record in records]
        if any(isinstance(value, str) for value in values):
            cells[key] = ["" if value is None else str(value) for value in values]
        else:
            is_integer = all(isinstance(value, int) for value in values)
            cells[key] = np.array(values, int if is_integer else float)
    return cells
