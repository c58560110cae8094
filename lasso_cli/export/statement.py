"""The SELECT statement that computes a model's prediction for each row of a table."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from lasso_cli.errors import ExportError, OptionError, format_suggestion
from lasso_cli.export.cells import CellReader
from lasso_cli.export.dialects import DIALECTS
from lasso_cli.export.query import Query
from lasso_cli.export.translator import Translator
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.model.fitted import MAX_LOG_PRICE, FittedModel
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.export import ExportOptions
from lasso_cli.preprocessing.design import NumericInput
from lasso_cli.preprocessing.specs import Role, find_column_by_role

type Summand = tuple[float, Node]  # a coefficient and its feature

PREDICTION_COLUMN = "prediction"
UNREADABLE_COLUMN = "unreadable_column"


class Statement(NamedTuple):
    sql: str
    input_columns: list[str]  # those that the table must have


def build_statement(model: FittedModel, options: ExportOptions) -> Statement:
    predictor = Predictor.from_model(model, options)
    if predictor.is_whole_path:
        hint = f" {model.choice.index}, the chosen one" if model.choice else ""
        raise OptionError(f"`export` needs one penalty of the path. Add --lambda-index{hint}.")
    predictor = _bind_absent_columns(predictor, model, options.absent or ())
    root = build_price_expression(predictor)
    _check_sources(predictor, model, options, root)

    translator = _create_translator(predictor, model, options)
    query = translator.query
    price = translator.translate_graph(root)
    unreadable = translator.cells.build_rejected_column()
    outputs = {}
    kept_columns = _list_kept_columns(model, options)
    for name in kept_columns:
        is_reserved = name.lower() in (PREDICTION_COLUMN, UNREADABLE_COLUMN)
        output_name = f"{name}_input" if is_reserved else name
        outputs[output_name] = query.store_column(query.get_source_column(name))
    outputs[PREDICTION_COLUMN] = query.build_portable(
        "CASE WHEN $unreadable IS NULL THEN $price END", unreadable=unreadable, price=price
    )
    outputs[UNREADABLE_COLUMN] = unreadable
    input_columns = dict.fromkeys(kept_columns) | translator.cells.column_names
    return Statement(query.format_statement(outputs), list(input_columns))


def build_price_expression(predictor: Predictor) -> Node:
    """The price under the first fit. The indicators of each category become one lookup."""
    terms: list[Summand] = []
    indicators = defaultdict[Node, list[Summand]](list)
    coefficients = predictor.coefficients[0].tolist()
    for coefficient, feature in zip(coefficients, predictor.design.features, strict=True):
        node = feature.expression
        if coefficient and node.op == "indicator":
            indicators[node.args[0]].append((coefficient, node))
        elif coefficient:
            terms.append((coefficient, node))
    for index, level_terms in indicators.items():
        terms += _merge_indicators(index, level_terms)

    price = make_number(predictor.intercepts[0])
    if terms:
        slopes, operands = zip(*terms, strict=True)
        price = make_node("linear", *operands, params=(predictor.intercepts[0], *slopes))
    if predictor.target.logged:
        price = make_node("exp", make_node("clamp", price, params=(-MAX_LOG_PRICE, MAX_LOG_PRICE)))
    if predictor.smearing is not None:
        price = make_node("product", price, make_number(predictor.smearing[0]))
    return price


def _merge_indicators(index: Node, terms: list[Summand]) -> list[Summand]:
    """One lookup for the `terms`, if every value of `index` is a position in its table."""
    effects = dict.fromkeys(range(len(index.levels) + 1), 0.0)  # version 1 may skip a position
    positions = {*index.params, *(indicator.params[0] for _, indicator in terms)}
    if index.op != "level_index" or not positions <= effects.keys():
        return terms
    unseen_effect = 0.0
    for coefficient, indicator in terms:
        position, share = indicator.params
        effects[int(position)] += coefficient
        unseen_effect += coefficient * share
    effect = make_node("lookup", index, params=tuple(effects.values()))
    return [(1.0, make_node("coalesce", effect, make_number(unseen_effect)))]


def _bind_absent_columns(
    predictor: Predictor, model: FittedModel, names: tuple[str, ...]
) -> Predictor:
    """As `Predictor.bind_table` does for the columns that a table lacks."""
    defaults, unused = {}, []
    for name in names:
        if name not in model.design.source_columns:
            hint = format_suggestion(name, model.design.source_columns)
            raise OptionError(f"--absent: the model has no column `{name}`.{hint}")
        default = model.columns[name].default if name in model.columns else None
        if name not in predictor.used_columns:
            unused.append(name)
        elif default is not None:
            defaults[name] = default
        elif name not in predictor.constants:
            hint = " Set the time of sale with --as-of." if name in model.calendar.columns else ""
            raise OptionError(f"--absent: the model needs `{name}`, which has no default.{hint}")
    return replace(predictor, defaults=defaults, absent_columns=tuple(unused))


def _create_translator(
    predictor: Predictor, model: FittedModel, options: ExportOptions
) -> Translator:
    assert options.dialect and options.table
    blank_defaults = {}
    for name, spec in model.columns.items():
        if spec.default is not None and spec.defaults_if_blank and name in predictor.used_columns:
            blank_defaults[name] = spec.default
    category_columns = {name for name, spec in model.columns.items() if spec.type == "category"}
    non_boolean_columns = set()
    for item in model.design.inputs:
        if isinstance(item, NumericInput) and not {item.low, item.high} <= {0, 1}:
            non_boolean_columns.add(item.source.column_name)
    query = Query(DIALECTS[options.dialect], options.table, options.schema)
    constants = Evaluator(1, date_columns=model.design.date_columns, constants=predictor.constants)
    return Translator(
        CellReader(query, blank_defaults), constants, category_columns, non_boolean_columns
    )


def _check_sources(
    predictor: Predictor, model: FittedModel, options: ExportOptions, root: Node
) -> None:
    """Translate each input that the price depends on alone, so that an error can name it."""
    used_nodes = set(root.iter_nodes())
    for item in model.design.inputs:
        if item.source not in used_nodes:
            continue
        node = Node("is_blank", (item.source,)) if item.source.op == "cat" else item.source
        try:
            _create_translator(predictor, model, options).translate_graph(node)
        except ExportError as error:
            raise ExportError(
                f"The term `{item.name}` cannot be exported: {error}. Compute it as a column of "
                "the table and fit again, or leave it out."
            ) from None


def _list_kept_columns(model: FittedModel, options: ExportOptions) -> list[str]:
    if options.keep is not None:
        return [] if options.keep == ("none",) else list(options.keep)
    id_column = find_column_by_role(model.columns, Role.ID)
    return [id_column] if id_column else []
