"""A fitted model to its version 2 document, and back."""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lasso_cli.errors import ModelError
from lasso_cli.formula.nodes import Node
from lasso_cli.formula.parser import parse_expression
from lasso_cli.model import fitted
from lasso_cli.model.fitted import FittedModel
from lasso_cli.model.intervals import ResidualQuantiles
from lasso_cli.model.price_index import PriceIndex
from lasso_cli.persistence import schema
from lasso_cli.persistence.documents import (
    Document,
    SchemaError,
    create_document,
    format_json,
    read_document,
    require_valid,
)
from lasso_cli.persistence.node_table import NodeTable, decode_nodes
from lasso_cli.preprocessing.design import (
    CategoryInput,
    Design,
    Feature,
    Input,
    MapLayout,
    NumericInput,
)
from lasso_cli.preprocessing.hashing import Checksum, Holdout
from lasso_cli.preprocessing.sale_time import SaleCalendar
from lasso_cli.preprocessing.specs import ColumnSpec
lazy from lasso_cli.persistence.v1.migration import migrate_v1

COMPACT_KEYS = ("path", "design", "trace", "residuals", "price_index")
# The fields that hold no expression, with their runtime types.
PLAIN_FIELDS: dict[str, Any] = {
    "program_version": str,
    "target": fitted.Target,
    "choice": fitted.Choice | None,
    "huber_threshold": float | None,
    "rows": fitted.RowCounts,
    "importance": dict[str, float],
    "columns": dict[str, ColumnSpec],
    "columns_left_out": dict[str, str],
    "diagnostics": tuple[fitted.Diagnostic, ...],
    "inputs": tuple[fitted.InputFile, ...],
    "checksum": Checksum,
    "options": dict[str, Any],
    "day_first": bool | None,
    "holdout": Holdout | None,
    "trace": fitted.Trace,
    "residuals": ResidualQuantiles | None,
    "price_index": PriceIndex | None,
}


def read_model(file: Path) -> FittedModel:
    if file.suffix.lower() == ".csv":
        raise ModelError(f"{file} is a CSV. This needs the .json file that `fit` or `path` writes.")
    return read_document(file, "model", lambda document: migrate_v1(document), decode_model)


def format_model(model: FittedModel) -> str:
    """The text of the model file."""
    fields = {name: _to_builtins(getattr(model, name)) for name in PLAIN_FIELDS}
    record = msgspec.convert(
        fields | {"notes": model.notes, "design": _encode_design(model)}, schema.ModelRecord
    )
    fits = msgspec.to_builtins([_convert_record(fit, schema.FitRecord) for fit in model.fits])
    content = ({"path": fits} if model.is_path else fits[0]) | msgspec.to_builtins(record)
    return format_json(create_document("model", content), COMPACT_KEYS)


def decode_model(document: Document) -> FittedModel:
    is_path = "path" in document
    record = msgspec.convert(document, schema.ModelRecord)
    fits = (
        msgspec.convert(document["path"], list[schema.FitRecord])
        if is_path
        else [msgspec.convert(document, schema.FitRecord)]
    )
    stored = record.design
    nodes = decode_nodes(stored.nodes)
    try:
        design = _decode_design(stored, nodes)
        checks = [
            fitted.Check(
                check.kind,
                check.subject,
                nodes[check.expression],
                check.columns,
                check.skips_as_of,
                check.is_usual,
            )
            for check in stored.checks
        ]
        time = None if stored.calendar.time is None else nodes[stored.calendar.time]
        variance = None if stored.extra_variance is None else nodes[stored.extra_variance]
    except IndexError:
        raise SchemaError("design") from None
    fields = {
        name: _convert_record(getattr(record, name), hint) for name, hint in PLAIN_FIELDS.items()
    }
    # A tool may have sorted the keys, which leaves the content as it is.
    fields["importance"] = dict(sorted(record.importance.items(), key=lambda item: -item[1]))
    calendar = msgspec.structs.asdict(stored.calendar)
    calendar["time"] = time
    model = FittedModel(
        **fields,
        is_path=is_path,
        fits=_convert_record(fits, tuple[fitted.Fit, ...]),
        design=design,
        feature_means=stored.feature_means,
        feature_sds=stored.feature_sds,
        calendar=SaleCalendar(**calendar),
        checks=tuple(checks),
        house_conditions=stored.house_conditions,
        extra_variance=variance,
    )
    _check_fits(model)
    _check_design(model)
    return model


def _to_builtins(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=lambda scalar: scalar.item())  # numpy's scalars


def _convert_record(value: object, hint: Any) -> Any:
    """Between a struct of the schema and the runtime class that has the same attributes."""
    return msgspec.convert(value, hint, from_attributes=True)


def _encode_design(model: FittedModel) -> schema.DesignRecord:
    design, table = model.design, NodeTable()
    inputs: list[Any] = []
    for item in design.inputs:
        indices: dict[str, Any] = {
            name: table.add_node(getattr(item, name)) for name in ("source", "value", "is_missing")
        }
        is_numeric = isinstance(item, NumericInput)
        record_type = schema.NumericInputRecord if is_numeric else schema.CategoryInputRecord
        inputs.append(record_type(**vars(item) | indices))
    features = [
        schema.FeatureRecord(feature.name, table.add_node(feature.expression), feature.inputs)
        for feature in design.features
    ]
    checks = [
        schema.CheckRecord(
            check.kind,
            check.subject,
            table.add_node(check.expression),
            check.columns,
            check.skips_as_of,
            check.is_usual,
        )
        for check in model.checks
    ]
    calendar = vars(model.calendar).copy()
    calendar["time"] = table.add_optional(model.calendar.time)
    return schema.DesignRecord(
        table.records,
        inputs,
        features,
        model.feature_means,
        model.feature_sds,
        design.date_columns,
        design.units,
        _convert_record(design.map, schema.MapRecord | None),
        design.is_expanded,
        schema.CalendarRecord(**calendar),
        checks,
        model.house_conditions,
        table.add_optional(model.extra_variance),
    )


def _decode_design(stored: schema.DesignRecord, nodes: Sequence[Node]) -> Design:
    inputs: list[Input] = []
    for record in stored.inputs:
        fields = msgspec.structs.asdict(record)
        fields |= {name: nodes[fields[name]] for name in ("source", "value", "is_missing")}
        is_numeric = isinstance(record, schema.NumericInputRecord)
        inputs.append(NumericInput(**fields) if is_numeric else CategoryInput(**fields))
    features = tuple(Feature(f.name, nodes[f.expression], f.inputs) for f in stored.features)
    layout = _convert_record(stored.map, MapLayout | None)
    return Design(
        tuple(inputs), features, stored.date_columns, stored.units, layout, stored.is_expanded
    )


def _check_fits(model: FittedModel) -> None:
    names, trace = set(model.design.names), model.trace
    require_valid(model.fits, "path")
    for fit in model.fits:
        is_complete = model.is_path or len(fit.coefficients) == len(names)
        require_valid(is_complete and fit.coefficients.keys() <= names, "coefficients")
        require_valid(fit.normalized.coefficients.keys() == fit.coefficients.keys(), "normalized")
        require_valid("train" in fit.scores, "scores")
        for scores in fit.scores.values():
            require_valid(None not in (scores.get("rss"), scores.get("rmse")), "scores")
    count = len(trace.lambdas)
    series: list[Sized] = [trace.nonzero, trace.l1_norms, *trace.coefficients.values()]
    series += [values for values in (trace.errors, trace.standard_errors) if values]
    require_valid(all(len(values) == count for values in series), "trace")
    require_valid(
        trace.coefficients.keys() <= names and (trace.criterion or not trace.errors), "trace"
    )
    require_valid(not model.is_path or count == len(model.fits), "trace")
    require_valid(not model.choice or model.choice.index < count, "choice")
    if model.residuals:
        require_valid(len(model.residuals.centers) == len(model.residuals.quantiles), "residuals")
    if model.price_index:
        index = model.price_index
        require_valid(
            len(index.months) == len(index.levels) == len(index.sale_counts), "price_index"
        )


def _check_design(model: FittedModel) -> None:
    design, input_count = model.design, len(model.design.inputs)
    widths = {len(set(design.names)), len(model.feature_means), len(model.feature_sds)}
    require_valid(widths == {len(design.features)}, "design.features")
    require_valid(all(max(f.inputs) < input_count for f in design.features), "design.features")
    require_valid(model.importance.keys() <= set(design.groups), "importance")
    for item in design.inputs:
        require_valid(item.source.list_columns(), "design.inputs")
        if isinstance(item, NumericInput):
            require_valid(item.low <= item.median <= item.high, "design.inputs")
        else:
            require_valid(len(item.level_weights) == len(item.levels), "design.inputs")
            require_valid(len(item.level_effects) in (0, len(item.levels)), "design.inputs")
    if design.map:
        axes = [design.inputs[i] for i in (design.map.north, design.map.east) if i < input_count]
        require_valid(sum(isinstance(axis, NumericInput) for axis in axes) == 2, "design.map")
        require_valid(
            len(design.map.district_effects) in (0, len(design.map.centers)), "design.map"
        )
    for condition in model.house_conditions:
        parse_expression(condition)
    require_valid(model.calendar.columns <= set(design.source_columns), "design.calendar")
    cells = {name: list(values.values()) for name, values in model.calendar.period_values.items()}
    cells |= {
        name: [spec.default] for name, spec in model.columns.items() if spec.default is not None
    }
    for name in cells.keys() & set(design.numeric_columns):
        try:
            np.array(cells[name], "datetime64[D]" if name in design.date_columns else float)
        except ValueError, OverflowError:
            raise SchemaError("design.calendar") from None
