"""A version 1 model document as a version 2 one, which gives the same prices and intervals."""

from typing import Any

import msgspec

from lasso_cli.dates import MONTHS
from lasso_cli.formula.labels import normalize_level
from lasso_cli.formula.parser import parse_expression
from lasso_cli.persistence import schema as v2
from lasso_cli.persistence.documents import Document, SchemaError, create_document
from lasso_cli.persistence.node_table import NodeTable
from lasso_cli.persistence.v1 import keywords, schema
from lasso_cli.persistence.v1.checks import build_checks, build_extra_variance
from lasso_cli.persistence.v1.expressions import DesignExpressions

ROLES_BY_REASON = {
    "id": "id",
    "row number": "row_number",
    "free text": "free_text",
    "another price": "other_price",
    "computed from the target": "leak",
    "empty": "empty",
    "constant": "constant",
    "weights": "weights",
    "folds": "folds",
}
ROLES_BY_UNIT = {
    "date": "sale_date",
    "number": "sale_date",
    "year": "sale_year",
    "month": "sale_month",
}


def migrate_v1(document: Document) -> Document:
    """A pure function. Version 1 has no content hash, so an index may lead anywhere."""
    model = msgspec.convert(document, schema.Model)
    try:
        changes = _build_changes(document, model)
    except LookupError, TypeError, ValueError, ArithmeticError:
        raise SchemaError("design") from None
    kept = {
        key: value for key, value in document.items() if key not in ("format_version", "spread")
    }
    return create_document("model", kept | changes)


def _build_changes(document: Document, model: schema.Model) -> Document:
    expressions, options = DesignExpressions(model.design), dict(document["options"])
    residuals, holdout = document["residuals"], None
    if residuals is not None:
        residuals = {
            key.replace("centres", "centers"): value for key, value in dict(residuals).items()
        }
    if "holdout" in options:
        holdout = {
            "share": options["holdout"],
            "seed": options["seed"],
            "group_column": options.get("group_by", ""),
        }
    columns = _build_columns(expressions, model, model.target.name)
    conditions = _list_house_conditions(options.get("where", ""), columns)
    changes = {
        "huber_threshold": None,
        "rows": document["rows"] | {"outliers": 0},
        "columns": columns,
        "diagnostics": [v2.DiagnosticRecord("note", "info", note, (), {}) for note in model.notes],
        "holdout": holdout,
        "design": _build_design(expressions, model, document["rows"]["weight"], conditions),
        "residuals": residuals,
        "price_index": None,
    }
    return dict(msgspec.to_builtins(changes))


def _build_design(
    expressions: DesignExpressions, model: schema.Model, total_weight: float, conditions: list[str]
) -> v2.DesignRecord:
    design, table = model.design, NodeTable()
    inputs = [
        _build_input(expressions, index, total_weight, table) for index in range(len(design.inputs))
    ]
    features = []
    for column in design.columns:
        factors = (design.pieces[index] for index in column.pieces)
        indices = dict.fromkeys(
            index for factor in factors for index in schema.list_factor_inputs(factor)
        )
        expression = table.add_node(expressions.build_column(column))
        features.append(v2.FeatureRecord(column.name, expression, tuple(indices)))
    checks = [
        v2.CheckRecord(
            check.kind,
            check.subject,
            table.add_node(check.expression),
            check.columns,
            check.skips_as_of,
        )
        for check in build_checks(expressions, model.list_used_inputs())
    ]
    return v2.DesignRecord(
        table.records,
        inputs,
        features,
        model.spread.means,
        model.spread.sds,
        design.dates,
        design.units,
        _build_map(design),
        any(isinstance(item, schema.Number) and item.clamp for item in design.inputs),
        _build_calendar(expressions),
        checks,
        tuple(conditions),
        table.add_optional(build_extra_variance(expressions, model.spread)),
    )


def _build_input(
    expressions: DesignExpressions, index: int, total_weight: float, table: NodeTable
) -> v2.NumericInputRecord | v2.CategoryInputRecord:
    design, item = expressions.design, expressions.design.inputs[index]
    nodes = expressions.get_source(index), expressions.values[index], expressions.is_missing[index]
    source, value, is_missing = map(table.add_node, nodes)
    common = item.name, source, value, is_missing, expressions.groups[index]
    if isinstance(item, schema.Number):
        curves = (f for f in design.pieces if isinstance(f, schema.Curve) and f.input == index)
        knots = {
            *expressions.knots[index],
            *(curve.knot for curve in curves if curve.knot is not None),
        }
        return v2.NumericInputRecord(
            *common, item.fill, item.low, item.high, item.clamp, tuple(sorted(knots))
        )
    labels = [level or "(blank)" for level in item.levels] + (["(other)"] if item.rare else [])
    weights = [share * item.known * total_weight for share in _get_level_shares(expressions, index)]
    if item.fills and "" in item.levels:
        weights[item.levels.index("")] = 0.0
    return v2.CategoryInputRecord(*common, tuple(labels), tuple(weights), ())


def _get_level_shares(expressions: DesignExpressions, index: int) -> list[float]:
    shares = [0.0] * expressions.count_levels(index)
    for factor in expressions.design.pieces:
        if isinstance(factor, schema.Level) and factor.input == index:
            shares[factor.position] = factor.share
    return shares


def _build_map(design: schema.Design) -> v2.MapRecord | None:
    if not design.footprint:
        return None
    axes = design.footprint.inputs
    bases = [f for f in design.pieces if isinstance(f, schema.RadialBasis) and f.inputs == axes]
    finest = bases[len(bases) // 5 :]  # the coarse layers come first
    return v2.MapRecord(*axes, tuple((*basis.centre, *basis.width) for basis in finest), ())


def _build_calendar(expressions: DesignExpressions) -> v2.CalendarRecord:
    design = expressions.design
    units: dict[str, Any] = {
        name: unit.replace("number", "count") for name, unit in design.clock.items()
    }
    month_levels = {}
    for item, node in zip(design.inputs, expressions.parsed, strict=True):
        if isinstance(item, schema.Category) and units.get(item.name) == "month":
            numbers = {
                level: MONTHS.get(normalize_level(level)) for level in item.levels + item.rare
            }
            month_levels[item.name] = {str(n): level for level, n in reversed(numbers.items()) if n}
        elif isinstance(item, schema.Number) and units.get(node.value) == "count":
            units[node.value] = "decimal_year" if 1000 < item.low <= item.high < 2300 else "count"
    period_months: Any = design.months_apart
    return v2.CalendarRecord(units, month_levels, design.timetable, period_months, None, None)


def _build_columns(
    expressions: DesignExpressions, model: schema.Model, target: str
) -> dict[str, v2.ColumnRecord]:
    """Version 1 did not store the type of a column that it left out."""
    design = model.design
    columns = {target: v2.ColumnRecord("target", "number")}
    for name, reason in model.columns_left_out.items():
        role = ROLES_BY_REASON.get(reason, "ignore")
        columns[name] = v2.ColumnRecord(role, "category" if role == "free_text" else "number")
    for item, node in zip(design.inputs, expressions.parsed, strict=True):
        for name in node.list_columns():
            if isinstance(item, schema.Category) and name not in design.dates:
                columns[name] = v2.ColumnRecord("category", "category")
            else:
                columns[name] = v2.ColumnRecord(
                    "numeric", "date" if name in design.dates else "number"
                )
    for name, unit in design.clock.items():
        columns[name].role = ROLES_BY_UNIT[unit]
    for index, role in zip(
        design.footprint.inputs if design.footprint else (), ("latitude", "longitude"), strict=False
    ):
        columns[expressions.parsed[index].list_columns()[0]].role = role
    for index, item in enumerate(design.inputs):
        is_sale_terms = keywords.is_sale_terms(item.name)
        if item.name in columns and (is_sale_terms or keywords.is_marketing(item.name)):
            columns[item.name].default = _get_usual_cell(expressions, index)
            columns[item.name].defaults_if_blank = is_sale_terms
    return columns


def _get_usual_cell(expressions: DesignExpressions, index: int) -> str | None:
    item = expressions.design.inputs[index]
    if isinstance(item, schema.Number):
        return None if item.name in expressions.design.dates else f"{item.fill:.15g}"
    shares = _get_level_shares(expressions, index)[: len(item.levels)]
    return item.levels[shares.index(max(shares))] if shares else None


def _list_house_conditions(where: str, columns: dict[str, v2.ColumnRecord]) -> list[str]:
    def is_about_sale(name: str) -> bool:
        roles = {
            column.role for key, column in columns.items() if key.casefold() == name.casefold()
        }
        has_role = bool(roles & {"target", "other_price", *ROLES_BY_UNIT.values()})
        return has_role or keywords.is_sale_terms(name) or keywords.is_marketing(name)

    parts = parse_expression(where).list_operands("and") if where else []
    return [str(part) for part in parts if not any(map(is_about_sale, part.list_columns()))]
