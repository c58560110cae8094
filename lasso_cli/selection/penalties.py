"""Turn the penalty options, which name terms, into the solver's vectors."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.errors import OptionError, format_suggestion
from lasso_cli.formula.parser import parse_expression
from lasso_cli.options.penalty import PenaltyOptions
from lasso_cli.preprocessing.design import CategoryInput, Design
from lasso_cli.solver.moments import Summary
from lasso_cli.solver.problem import Objective

# In a robust or expanded model, the penalty of a column that is scaled to [0, 1] is its kind's
# factor times the square root of its SD. Plain z-scoring would make rare columns too cheap.
KIND_FACTORS = {
    "linear": 0.2,
    "hinge": 0.8,
    "level": 0.6,
    "missing": 0.6,
    "map": 0.7,
    "product": 1.6,
}
MIN_SCALED_SD = 1e-3  # a column that hardly varies must not get a huge coefficient at no cost


def compute_column_sds(summary: Summary) -> Floats:
    return np.sqrt(np.maximum(summary.squares[:-1], 0) / summary.weight)


def compute_default_factors(design: Design, summary: Summary) -> Floats:
    """KIND_FACTORS, restated as penalty factors of z-scored columns."""
    factors = np.ones(len(design.features))
    sds = compute_column_sds(summary).tolist()
    for column, (feature, sd) in enumerate(zip(design.features, sds, strict=True)):
        if feature.kind in KIND_FACTORS and sd > 0 and feature.span > 0:
            penalty = KIND_FACTORS[feature.kind] * max(sd / feature.span, MIN_SCALED_SD) ** 0.5
            factors[column] = penalty * feature.span / sd
    return factors


def build_objective(
    options: PenaltyOptions, design: Design, default_factors: Floats | None, is_expanded: bool
) -> Objective:
    """If `is_expanded`, an option on a column also applies to its curves and products."""
    width = len(design.features)
    factors = np.ones(width) if default_factors is None else default_factors.copy()
    for name, factor in options.penalty_factor:
        if is_expanded and factor > 1:
            factors[_find_derived_columns(name, design)] *= factor
        factors[find_columns(name, design, "--penalty-factor")] = factor
    signs, is_barred = _build_signs(options, design, is_expanded)
    is_barred |= np.isinf(factors)
    factors[np.isinf(factors)] = 1
    has_intercept = not options.no_intercept
    return Objective(
        options.normalize,
        options.ddof,
        has_intercept,
        options.l1_ratio[0],
        factors,
        signs,
        is_barred,
    )


def _build_signs(options: PenaltyOptions, design: Design, is_expanded: bool) -> tuple[Floats, Mask]:
    """Each column's sign, and the columns that could move a signed input the wrong way."""
    requested, signs = np.zeros((2, len(design.features)))
    is_barred = np.zeros(len(signs), bool)
    constraints = [("--positive", 1, name) for name in options.positive]
    constraints += [("--negative", -1, name) for name in options.negative]
    for flag, sign, name in constraints:
        columns = find_columns(name, design, flag)
        if (requested[columns] == -sign).any():
            raise OptionError(f"`{name}` cannot be both --positive and --negative.")
        requested[columns] = sign
        derived = _find_derived_columns(name, design) if is_expanded else []
        if not derived:
            signs[columns] = sign
        for column in derived:
            feature = design.features[column]
            if feature.kind == "map":
                raise OptionError(f"{flag}: `{name}` is an axis of the map, which has no sign.")
            # The slope of a centred product has both signs.
            is_barred[column] |= (
                feature.direction == 0 or signs[column] == -sign * feature.direction
            )
            signs[column] = sign * feature.direction
    return signs, is_barred


def _find_derived_columns(name: str, design: Design) -> list[int]:
    """The columns that read the value of the input of that name."""
    keys = {_normalize_term(name), _normalize_term(name).removeprefix("spline(").removesuffix(")")}
    inputs = {
        index for index, item in enumerate(design.inputs) if _normalize_term(item.name) in keys
    }
    return [
        column
        for column, feature in enumerate(design.features)
        if feature.kind != "missing" and not inputs.isdisjoint(feature.inputs)
    ]


def find_unpenalized_categories(design: Design, objective: Objective) -> list[list[int]]:
    """The columns of each category whose levels can all shift against the intercept at no cost."""
    is_free = np.equal(objective.factors, 0) & np.equal(objective.signs, 0) & objective.intercept
    columns_by_input = defaultdict(list)
    for column in np.flatnonzero(is_free).tolist():
        if design.features[column].kind == "level":
            columns_by_input[design.features[column].inputs[0]].append(column)
    complete = []
    for index, columns in columns_by_input.items():
        item = design.inputs[index]
        if isinstance(item, CategoryInput) and len(columns) >= len(item.levels):
            complete.append(columns)
    return complete


def get_level_shares(design: Design) -> Floats:
    """Each level column's value for an unknown level, and NaN for the other columns."""
    nodes = (feature.expression for feature in design.features)
    return np.array([node.params[1] if node.op == "indicator" else np.nan for node in nodes])


def find_absent_levels(summary: Summary, shares: Floats) -> Mask:
    """The level columns that are 1 on none of these rows.

    Such a column varies only through the unknown levels, by its small share. Fitting those rows
    would give it a huge coefficient.
    """
    means = summary.mean[:-1]
    mean_squares = summary.squares[:-1] / summary.weight + np.square(means)
    return np.asarray((shares < 1) & (mean_squares - shares * means <= 1e-9 * mean_squares))


def get_given_lambdas(options: PenaltyOptions, total_weight: float) -> Floats | None:
    """The penalties that were given, on the scale of `--lambda`."""
    if options.l1_penalty:
        return np.array([penalty / (2 * total_weight) for penalty in options.l1_penalty])
    return np.array(options.lambda_) if options.lambda_ else None


def find_columns(name: str, design: Design, flag: str) -> list[int]:
    """The one column of that name, or else all the columns of that term or source column."""
    by_name, by_term, by_source = defaultdict(list), defaultdict(list), defaultdict(list)
    for column, feature in enumerate(design.features):
        by_name[_normalize_term(feature.name)].append(column)
        by_term[_normalize_term(feature.term)].append(column)
        if feature.kind == "linear" and design.sources[feature.inputs[0]].op == "linear":
            for source_column in design.sources[feature.inputs[0]].list_columns():
                by_source[_normalize_term(source_column)].append(column)
    spellings = [name]
    with suppress(OptionError):
        spellings.append(parse_expression(name).uncategorized.label)
    for key in map(_normalize_term, spellings):
        columns = by_name.get(key) or by_term.get(key) or by_source.get(key)
        if columns:
            return columns
    known = [*design.names[:5000], *{feature.term for feature in design.features}]
    raise OptionError(f"{flag}: the model has no term `{name}`.{format_suggestion(name, known)}")


def _normalize_term(name: str) -> str:
    return "".join(name.casefold().replace("`", "").split())
