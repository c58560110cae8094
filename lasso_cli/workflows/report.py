"""Gather the results that `report` presents."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lasso_cli.errors import ModelError, OptionError
from lasso_cli.evaluation.result import Evaluation
from lasso_cli.io import Progress, Source
from lasso_cli.model.fitted import FittedModel
from lasso_cli.model.index_series import IndexSeries, build_index_series
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.pricing import EvaluateOptions
from lasso_cli.preprocessing.design import CategoryInput
from lasso_cli.workflows.evaluate import DEFAULT_MODEL_NAME, evaluate_model

MAX_DEFAULT_GROUP_COUNT = 80


@dataclass(frozen=True, eq=False)
class Report:
    model_name: str
    model: FittedModel | None  # None for a CSV of coefficients
    evaluation: Evaluation | None  # None without sales
    index: IndexSeries | None
    options: EvaluateOptions


def build_report(
    predictor: Predictor,
    sources: Sequence[Source],
    options: EvaluateOptions,
    progress: Progress | None = None,
    model_name: str = DEFAULT_MODEL_NAME,
) -> Report:
    model = predictor.model
    if model and model.is_path:
        raise OptionError("A report needs a model with one penalty, and this is a path. Use `fit`.")
    evaluation = None
    if sources:
        if model and not options.by:
            options = replace(options, by=_choose_default_grouping(model, predictor.used_columns))
        evaluation = evaluate_model(predictor, sources, options, progress, model_name)
    elif model:
        options.reject_options(sorted(options.given), "needs sales to score. Add DATA")
    else:
        raise OptionError("A report on a CSV of coefficients needs sales to score. Add DATA.")
    index = None
    if model:
        with suppress(ModelError):  # the report omits that section
            index = build_index_series(model)
    return Report(model_name, model, evaluation, index, options)


def _choose_default_grouping(model: FittedModel, used_columns: set[str]) -> tuple[str, ...]:
    """Choose the category with the largest effect, among those that every file must have."""
    importance_by_column = {}
    for item in model.design.inputs:
        name = item.source.column_name
        if not isinstance(item, CategoryInput) or name not in used_columns:
            continue
        spec = model.columns.get(name)
        is_required = name not in model.calendar.columns and not (spec and spec.default is not None)
        if is_required and len(item.levels) <= MAX_DEFAULT_GROUP_COUNT:
            importance_by_column[name] = model.importance.get(name, 0.0)
    if not importance_by_column:
        return ()
    return (max(importance_by_column, key=importance_by_column.__getitem__),)
