"""When a price is less reliable than usual: the expressions for flags and for wider intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import Node, make_node, make_number
from lasso_cli.model.fitted import Check
from lasso_cli.preprocessing.categories import MIN_LEVEL_ROW_COUNT
from lasso_cli.preprocessing.design import CategoryInput, Design, NumericInput, build_matrix
from lasso_cli.preprocessing.inputs import FittedInputs
from lasso_cli.preprocessing.sale_time import SaleCalendar

FILLED, UNSEEN_LEVEL, OUTSIDE_RANGE = "filled", "unseen level", "outside training range"
UNUSUAL_COMBINATION, FAR_FROM_SALES = "unusual together", "far from any sale"

USUAL_BLANK_SHARE = 0.05  # of the training rows; the held-out residuals then speak for such rows
USUAL_UNSEEN_SHARE = 0.05
MAX_FLAGGED_SHARE, MIN_FLAGGED_COUNT = 0.05, 5
GRACE_YEARS = 0.25  # the date of a valuation follows the last sales closely
MAX_DISTANCE_INPUT_COUNT = 10
MIN_DISTANCE_ROW_COUNT = 100
MAX_CHECKED_ROW_COUNT = 5_000
DISTANCE_QUANTILE = 0.995
MIN_MAP_DISTANCE = 2.0  # in widths of the nearest radial basis function


def build_checks(
    design: Design, fitted: FittedInputs, calendar: SaleCalendar, input_sds: Floats
) -> list[Check]:
    """`input_sds` holds the SD of each input's effect, or zeros for a path that chose no fit."""
    checks = []
    for item in design.inputs:
        conditions = {}
        if isinstance(item, CategoryInput):
            is_unknown = make_node("is_null", item.value)
            conditions[UNSEEN_LEVEL] = make_node(
                "linear", is_unknown, item.is_missing, params=(0, 1, -1)
            )
        else:
            bounds = _get_valid_range(item, fitted, calendar)
            conditions[OUTSIDE_RANGE] = make_node("is_outside", item.source, params=bounds)
        conditions[FILLED] = item.is_missing
        columns = tuple(item.source.list_columns())
        checks += [Check(kind, item.name, node, columns) for kind, node in conditions.items()]
    checks = _mark_usual_checks(checks, design, fitted)
    time = calendar.time
    if time and calendar.time_range and len(time.args) > 1 and time not in design.sources:
        # A year and a month can each be in range, although no sale has both.
        first, last = calendar.time_range
        node = make_node("is_outside", time, params=(first - GRACE_YEARS, last + GRACE_YEARS))
        columns = tuple(time.list_columns())
        checks.append(Check(OUTSIDE_RANGE, "+".join(columns), node, columns))
    if fitted.spec.is_robust or design.is_expanded:
        checks += _build_distance_checks(design, fitted, input_sds)
    return checks


def _mark_usual_checks(checks: list[Check], design: Design, fitted: FittedInputs) -> list[Check]:
    """Flag the rarest blanks and unseen levels, up to MAX_FLAGGED_SHARE of the training rows.

    The held-out residuals already include the others.
    """
    evaluator, masks = _create_sample_evaluator(fitted), {}
    categories = {item.name: item for item in design.inputs if isinstance(item, CategoryInput)}
    for index, check in enumerate(checks):
        if check.kind in (FILLED, UNSEEN_LEVEL):
            masks[index] = evaluator.evaluate_numbers(check.expression) > 0
        if check.kind == UNSEEN_LEVEL:
            masks[index] |= _find_barely_listed(categories[check.subject], fitted, evaluator)
    max_count = max(MAX_FLAGGED_SHARE * evaluator.row_count, MIN_FLAGGED_COUNT)
    is_flagged, marked = np.zeros(evaluator.row_count, bool), list(checks)
    for index in sorted(masks, key=lambda index: (masks[index].sum(), checks[index].subject)):
        if np.count_nonzero(is_flagged | masks[index]) <= max_count:
            is_flagged |= masks[index]
        else:
            marked[index] = replace(checks[index], is_usual=True)
    return marked


def _find_barely_listed(item: CategoryInput, fitted: FittedInputs, evaluator: Evaluator) -> Mask:
    """The rows whose level would have no column without them, as a new row's would not."""
    is_explicit = item.source in fitted.spec.explicit_categories
    min_count = 1 if is_explicit else MIN_LEVEL_ROW_COUNT
    mean_weight = fitted.statistics.sample.get_weights().mean()
    barely_listed = np.flatnonzero(np.array(item.level_weights) <= min_count * mean_weight)
    return np.isin(evaluator.evaluate_numbers(item.value), barely_listed)


def _create_sample_evaluator(fitted: FittedInputs) -> Evaluator:
    sample = fitted.shuffled_sample
    return sample.select_rows(np.arange(min(len(sample), MAX_CHECKED_ROW_COUNT))).create_evaluator()


def build_extra_variance(
    design: Design, fitted: FittedInputs, input_sds: Floats, drift_sd: Node | None
) -> Node | None:
    """The sum over inputs of (the SD of its effect * the share of that which is unknown)²."""
    shares, sds = [], []
    for item, sd in zip(design.inputs, input_sds.tolist(), strict=True):
        for share in _list_unknown_shares(item, fitted) if sd else ():
            shares.append(share)
            sds.append(sd)
    if drift_sd:
        shares.append(make_node("coalesce", drift_sd, make_number(0)))
        sds.append(1.0)
    return build_sum_of_squares(shares, sds)


def build_sum_of_squares(nodes: Sequence[Node], scales: Sequence[float]) -> Node | None:
    squares = [make_node("product", node, node) for node in nodes]
    return make_node("linear", *squares, params=(0, *np.square(scales))) if nodes else None


def build_overshoot(item: NumericInput) -> Node:
    """How far the cell lies beyond the range that it is clamped to, as a share of it up to 1."""
    excess = make_node("abs", make_node("-", item.source, item.value))
    share = make_node("ramp", excess, params=(0, item.high - item.low))
    return make_node("coalesce", share, make_number(0))


def _is_usually_blank(source: Node, fitted: FittedInputs) -> bool:
    statistics = fitted.statistics
    return statistics.summaries[source].missing_count >= USUAL_BLANK_SHARE * statistics.row_count


def _list_unknown_shares(
    item: NumericInput | CategoryInput, fitted: FittedInputs
) -> Iterator[Node]:
    if isinstance(item, CategoryInput):
        total_weight = sum(fitted.statistics.summaries[item.source].level_weights.values())
        if sum(item.level_weights) > (1 - USUAL_UNSEEN_SHARE) * total_weight:
            yield make_node("is_null", item.value)
        return
    if not _is_usually_blank(item.source, fitted):
        imputation = fitted.imputations.get(item.source)
        share = imputation.residual_share if imputation else 1
        yield make_node("linear", item.is_missing, params=(0, share))
    if item.is_clamped and item.low < item.high and item.source not in fitted.spec.time_sources:
        yield build_overshoot(item)


def _get_valid_range(
    item: NumericInput, fitted: FittedInputs, calendar: SaleCalendar
) -> tuple[float, float]:
    """The training range, but at most twice as far from the median as the clamped one."""
    summary = fitted.statistics.summaries[item.source]
    if item.source == calendar.time:
        return summary.low - GRACE_YEARS, summary.high + GRACE_YEARS + calendar.period_months / 12
    low, high = 2 * item.low - item.median, 2 * item.high - item.median
    return max(summary.low, low), min(summary.high, high)


def _build_distance_checks(
    design: Design, fitted: FittedInputs, input_sds: Floats
) -> Iterator[Check]:
    """A house is further from the sales than all but a few of them are."""
    evaluator = _create_sample_evaluator(fitted)
    if evaluator.row_count < MIN_DISTANCE_ROW_COUNT:
        return

    def build_check(kind: str, distance: Node, sources: list[Node], min_limit: float) -> Check:
        limit = max(
            np.nanquantile(evaluator.evaluate_numbers(distance), DISTANCE_QUANTILE), min_limit
        )
        columns = tuple(dict.fromkeys(name for source in sources for name in source.list_columns()))
        return Check(kind, "", make_node("is_outside", distance, params=(0, limit)), columns)

    if design.map:
        axes = [design.sources[design.map.north], design.sources[design.map.east]]
        centers = tuple(value for center in design.map.centers for value in center)
        distance = make_node("nearest_distance", *axes, params=centers)
        yield build_check(FAR_FROM_SALES, distance, axes, MIN_MAP_DISTANCE)

    exempt = fitted.spec.time_sources | fitted.spec.coordinate_sources
    ranked = (
        design.inputs[index] for index in np.argsort(-input_sds, kind="stable") if input_sds[index]
    )
    numbers = [
        item for item in ranked if isinstance(item, NumericInput) and item.source not in exempt
    ]
    numbers = [item for item in numbers if item.low < item.median < item.high][
        :MAX_DISTANCE_INPUT_COUNT
    ]
    if len(numbers) > 1:
        nodes = [fitted.numbers[item.source].transform_node(item.value) for item in numbers]
        params = _fit_whitening(build_matrix(evaluator, nodes))
        distance = make_node("mahalanobis", *nodes, params=params)
        yield build_check(UNUSUAL_COMBINATION, distance, [item.source for item in numbers], 4.0)


def _fit_whitening(matrix: Floats) -> tuple[float, ...]:
    """The params of the `mahalanobis` operation. A ridge bounds the distance of exact relations."""
    means, sds = matrix.mean(axis=0), matrix.std(axis=0) + 1e-300
    standardized = (matrix - means) / sds
    correlations = standardized.T @ standardized / len(matrix) + 0.01 * np.eye(len(means))
    whitening = np.linalg.inv(np.linalg.cholesky(correlations)) / sds
    return (*means, *whitening.ravel())
