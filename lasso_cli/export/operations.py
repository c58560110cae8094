"""`formula.operations` and the arithmetic of terms in SQL. NULL stands for NaN.

Every number is a double, so no division truncates. LEAST and GREATEST get no NULL, because the
engines treat it differently, and no function gets an argument for which PostgreSQL raises an error.
"""

import math
from collections.abc import Callable, Sequence
from itertools import batched, pairwise

from lasso_cli.export.query import Argument, Query, Sql
from lasso_cli.formula.calendar import DAYS_PER_YEAR
from lasso_cli.formula.operations import Params

MAX_SQUARED_DISTANCE = 200  # in widths; PostgreSQL raises an error where exp() underflows

type Translation = Callable[..., Sql]  # takes the query, the node's params and its arguments

SEARCH_TREE_WIDTH = 12
_TRUTH = "CASE WHEN {0} THEN $one WHEN NOT ({0}) THEN $zero END"
_FINITE = "NULLIF(NULLIF({}, $infinity), -$infinity)"


def bind_template(template: str) -> Translation:
    """In `template`, $x, $y and $z are the arguments, and $p0 and $p1 the params."""

    def translate_operation(query: Query, params: Params, *args: Sql) -> Sql:
        arguments: dict[str, Argument] = {"zero": 0.0, "one": 1.0, "infinity": math.inf}
        arguments.update(zip("xyz", args, strict=False))
        arguments.update(zip(("p0", "p1"), params, strict=False))
        return query.build_portable(template, **arguments)

    return translate_operation


def build_mask(query: Query, condition: Sql) -> Sql:
    """1 where `condition` is true, and 0 where it is false or NULL."""
    return query.build_case([(condition, 1.0)], 0.0)


def search_intervals(query: Query, x: Sql, bounds: Params, results: Sequence[Argument]) -> Sql:
    """`results[i]` for the first of the ascending `bounds` with x <= bounds[i], or else NULL."""
    size = math.ceil(len(bounds) / SEARCH_TREE_WIDTH)
    branches = []
    for indices in batched(range(len(bounds)), max(size, 1), strict=False):
        group = slice(indices[0], indices[-1] + 1)
        result = results[indices[0]]
        if len(indices) > 1:
            result = search_intervals(query, x, bounds[group], results[group])
        branches.append(
            (query.build_portable("$x <= $bound", x=x, bound=bounds[indices[-1]]), result)
        )
    return query.build_case(branches)


def translate_member_mask(query: Query, params: Params, x: Sql) -> Sql:
    return build_mask(query, query.build_membership(x, params))


def translate_ramp(query: Query, params: Params, x: Sql) -> Sql:
    start, end = params
    before, after = ("<=", ">=") if start < end else (">=", "<=")
    template = (
        f"CASE WHEN $x {before} $start THEN $zero WHEN $x {after} $stop THEN $one "
        "ELSE ($x - $start) / $width END"
    )
    return query.build_portable(
        template, x=x, start=start, stop=end, width=end - start, zero=0.0, one=1.0
    )


def translate_lookup(query: Query, params: Params, index: Sql) -> Sql:
    position = query.store_expression(query.build_portable("FLOOR($x)", x=index))
    return search_intervals(query, position, tuple(range(-1, len(params))), (math.nan, *params))


def translate_interpolation(query: Query, params: Params, x: Sql) -> Sql:
    x = query.store_expression(x)
    knots, values = params[: len(params) // 2], params[len(params) // 2 :]
    results: list[Argument] = [values[0]]
    for (left, left_value), (right, value) in pairwise(zip(knots, values, strict=True)):
        slope = (value - left_value) / (right - left) if right > left else 0.0
        results.append(
            query.build_portable("$y + $slope * ($x - $x0)", y=value, slope=slope, x=x, x0=right)
        )
    return search_intervals(query, x, (*knots, math.inf), [*results, values[-1]])


def translate_bins(query: Query, params: Params, x: Sql) -> Sql:
    return search_intervals(
        query, query.store_expression(x), (*params, math.inf), range(len(params) + 1)
    )


def translate_linear(query: Query, params: Params, *operands: Sql) -> Sql:
    terms: list[Argument] = [params[0]]
    for coefficient, operand in zip(params[1:], operands, strict=True):
        terms.append(query.build_portable("$factor * $x", factor=coefficient, x=operand))
    return query.join_operands(" + ", terms)


def translate_product(query: Query, _: Params, *operands: Sql) -> Sql:
    return query.join_operands(" * ", operands)


def translate_maximum(query: Query, _: Params, *operands: Sql) -> Sql:
    filled = [
        query.build_portable("COALESCE($x, $lowest)", x=x, lowest=-math.inf) for x in operands
    ]
    greatest = query.join_operands(", ", filled, query.dialect.greatest)
    return query.build_portable("NULLIF($x, $lowest)", x=greatest, lowest=-math.inf)


def translate_radial_basis(
    query: Query, params: Params, north: Sql, east: Sql, north_sd: Sql, east_sd: Sql
) -> Sql:
    north_center, east_center, north_width, east_width, mean, floor = params
    north, east, north_sd, east_sd = map(query.store_expression, (north, east, north_sd, east_sd))
    # All the functions of a map share this column.
    state = query.build_portable(
        "CASE WHEN $x + $y + $u + $v IS NULL THEN 2 WHEN $u = 0 AND $v = 0 THEN 0 ELSE 1 END",
        x=north,
        y=east,
        u=north_sd,
        v=east_sd,
    )
    gaussian = (
        f"EXP(-0.5 * {query.dialect.least}(($x - $x0) * ($x - $x0) / {{0}} "
        f"+ ($y - $y0) * ($y - $y0) / {{1}}, {MAX_SQUARED_DISTANCE}))"
    )
    greatest = query.dialect.greatest
    variances = "($u * $u + $a)", "($v * $v + $b)"
    return query.build_native(
        f"CASE $state WHEN 0 THEN {greatest}({gaussian.format('$a', '$b')} - $floor, 0) "
        f"WHEN 1 THEN {greatest}({gaussian.format(*variances)} * SQRT($a / {variances[0]} * $b / "
        f"{variances[1]}) - $floor, 0) WHEN 2 THEN $mean END",
        floor=floor,
        state=query.store_expression(state),
        x=north,
        y=east,
        u=north_sd,
        v=east_sd,
        x0=north_center,
        y0=east_center,
        a=north_width**2,
        b=east_width**2,
        mean=mean,
    )


def translate_nearest_distance(query: Query, params: Params, north: Sql, east: Sql) -> Sql:
    north, east = query.store_expression(north), query.store_expression(east)
    squares: list[Argument] = [math.inf]
    for x0, y0, a, b in batched(params, 4, strict=True):
        template = "POWER(($x - $x0) / $a, 2) + POWER(($y - $y0) / $b, 2)"
        squares.append(query.build_portable(template, x=north, y=east, x0=x0, y0=y0, a=a, b=b))
    return query.build_portable(
        "CASE WHEN $x + $y IS NOT NULL THEN SQRT($nearest) END",
        x=north,
        y=east,
        nearest=query.join_operands(", ", squares, query.dialect.least),
    )


def translate_mahalanobis_distance(query: Query, params: Params, *operands: Sql) -> Sql:
    means, *whitening = batched(params, len(operands), strict=True)
    centered = []
    for x, mean in zip(operands, means, strict=True):
        centered.append(query.store_expression(query.build_portable("$x - $mean", x=x, mean=mean)))
    components = [translate_linear(query, (0, *row), *centered) for row in whitening]
    squares = [query.build_portable("POWER($x, 2)", x=component) for component in components]
    return query.build_portable("SQRT($x)", x=query.join_operands(" + ", squares))


def translate_log10(query: Query, _: Params, x: Sql) -> Sql:
    """sqlglot would write LOG(10, x), which is inexact at the powers of 10."""
    return query.build_native("CASE WHEN $x > 0 THEN LOG10($x) END", x=x)


def bind_date_part(template: str) -> Translation:
    """In `template`, $year and $month are those of the argument, which is a decimal year."""

    def translate_operation(query: Query, _: Params, years: Sql) -> Sql:
        days = query.build_portable(
            "FLOOR(($x - 1970) * $length + 0.5)", x=years, length=DAYS_PER_YEAR
        )
        days = query.store_expression(days)
        year = query.build_native(query.dialect.extract_year, x=days)
        month = query.build_native(query.dialect.extract_month, x=days)
        return query.build_portable(template, year=year, month=month)

    return translate_operation


_TEMPLATES = {
    "is_null": "CASE WHEN $x IS NULL THEN $one ELSE $zero END",
    "if": "CASE WHEN $x > 0 THEN $y ELSE $z END",
    "clamp": "CASE WHEN $x < $p0 THEN $p0 WHEN $x > $p1 THEN $p1 ELSE $x END",
    "is_outside": "CASE WHEN $x < $p0 OR $x > $p1 THEN $one ELSE $zero END",
    "hinge": "CASE WHEN $x < $p0 THEN $zero ELSE $x - $p0 END",
    "indicator": "CASE WHEN $x <> $p0 THEN $zero WHEN $x IS NULL THEN $p1 ELSE $one END",
    "center": "$x - $p0",
    "floor": "FLOOR($x)",
    "coalesce": "COALESCE($x, $y)",
    "blank_if": "NULLIF($x, $y)",
    "+": _FINITE.format("$x + $y"),
    "-": _FINITE.format("$x - $y"),
    "*": _FINITE.format("$x * $y"),
    "/": _FINITE.format("$x / NULLIF($y, 0)"),
    "^": _FINITE.format(
        "CASE WHEN $x > 0 OR ($x < 0 AND $y = FLOOR($y)) OR ($x = 0 AND $y >= 0) "
        "THEN POWER($x, $y) END"
    ),
    "negate": "-$x",
    "sqrt": "CASE WHEN $x >= 0 THEN SQRT($x) END",
    "log": "CASE WHEN $x > 0 THEN LN($x) END",
    "log1p": "CASE WHEN $x > -1 THEN LN(1 + $x) END",
    "exp": "CASE WHEN $x < -600 THEN $zero WHEN $x < 709.78 THEN EXP($x) END",
    "abs": "ABS($x)",
    "mod": "$x - $y * FLOOR($x / NULLIF($y, 0))",
    "==": _TRUTH.format("$x = $y"),
    "!=": _TRUTH.format("$x <> $y"),
    **{op: _TRUTH.format(f"$x {op} $y") for op in ("<", "<=", ">", ">=")},
    "not": _TRUTH.format("$x = 0"),
    "and": _TRUTH.format("$x <> 0 AND $y <> 0"),
    "or": _TRUTH.format("$x <> 0 OR $y <> 0"),
}
# The operations whose arguments and result are all numbers.
NUMERIC_TRANSLATIONS: dict[str, Translation] = {
    **{op: bind_template(template) for op, template in _TEMPLATES.items()},
    "is_member": translate_member_mask,
    "ramp": translate_ramp,
    "lookup": translate_lookup,
    "interpolate": translate_interpolation,
    "bin": translate_bins,
    "linear": translate_linear,
    "product": translate_product,
    "maximum": translate_maximum,
    "radial_basis": translate_radial_basis,
    "nearest_distance": translate_nearest_distance,
    "mahalanobis": translate_mahalanobis_distance,
    "log10": translate_log10,
    "year": bind_date_part("$year"),
    "month": bind_date_part("$month"),
    "quarter": bind_date_part("$year + FLOOR(($month - 1) / 3) / 4"),
}
