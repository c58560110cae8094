"""The tables of a ratio study as formatted cells, for the terminal and the HTML report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lasso_cli.evaluation.comparison import ComparedModel
from lasso_cli.evaluation.result import Evaluation
from lasso_cli.evaluation.standards import (
    VERTICAL_EQUITY_STATISTICS,
    Ranges,
    Verdict,
    get_interval,
    get_verdict,
)
from lasso_cli.model.fitted import Scores
from lasso_cli.reporting.formatting import format_fixed, format_number
from lasso_cli.reporting.page import Cell
from lasso_cli.text import format_count

MIN_DISPERSION_SALE_COUNT = 5  # a smaller group shows only its median ratio
STATISTIC_NAMES = {
    "median_ratio": "median ratio",
    "weighted_mean_ratio": "weighted mean ratio",
    "cod": "COD",
    "prd": "PRD",
    "prb": "PRB",
    "mki": "MKI",
}
ERROR_NAMES = {
    "mdape": "median error, % (MdAPE)",
    "ppe10": "within 10%, % (PPE10)",
    "coverage": "inside the interval, %",
    "mae": "mean absolute error",
    "rmse": "RMSE",
    "rmse_log": "RMSE of logs",
    "r2": "R2",
    "rss": "RSS",
}
GROUP_STATISTICS = ("median_ratio", "cod", "prd", "prb", "mki")
DECILE_STATISTICS = ("median_ratio", "cod")  # the others would measure the band, not the model
VERDICT_STYLES = {Verdict.MET: "green", Verdict.NOT_MET: "red"}  # any other is yellow
FAILURE_NOTE = "* not met: the whole 95% interval is out of range"
INCONCLUSIVE_NOTE = "? out of range, but not shown to fail"


class TextTable(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    label_column_count: int = 1


def build_study_table(evaluation: Evaluation) -> TextTable:
    scores = evaluation.overall[0]
    rows: list[list[Cell]] = []
    verdicts = set()
    for key, name in STATISTIC_NAMES.items():
        verdict = get_verdict(scores, key, evaluation.ranges)
        rows.append(
            [
                name,
                _format_statistic(key, scores[key], evaluation.ranges),
                _format_interval(scores, key, evaluation.ranges),
                "{:g} to {:g}".format(*evaluation.ranges[key]),
                (verdict.value, VERDICT_STYLES.get(verdict, "yellow")) if verdict else "",
            ]
        )
        verdicts.add(verdict)
    notes = []
    if Verdict.INCONCLUSIVE in verdicts:
        notes.append("Inconclusive: the value is out of range, but its interval overlaps it.")
    cod = scores["cod"]
    if cod is not None and cod < evaluation.ranges["cod"][0]:
        notes.append("The COD is below its range: rule out a leak of prices into the estimates.")
    notes += describe_unbiased_values(evaluation)
    if evaluation.sales_chasing:
        finding = "suspected" if evaluation.sales_chasing.suspected else "no sign"
        notes.append(f"Sales chasing (ratios bunched at 1): {finding}.")
    return TextTable(("statistic", "value", "95% interval", "accepted", "verdict"), rows, notes)


def describe_unbiased_values(evaluation: Evaluation) -> list[str]:
    """Return one sentence if the PRD, PRB or MKI is out of range, and otherwise none."""
    values = _list_unbiased_values(evaluation.overall[0], evaluation.ranges)
    text = ", ".join(f"{name} {unbiased}" for name, _, unbiased in values)
    return [f"An unbiased model with errors of this size would have: {text}."] if values else []


def build_error_table(scores: Scores) -> TextTable:
    rows = []
    for key, name in ERROR_NAMES.items():
        if key in scores:
            rows.append((name, format_number(scores[key], 8 if key == "rss" else 4)))
    return TextTable(("error score", "value"), rows)


def build_decile_table(evaluation: Evaluation) -> TextTable:
    deciles = {}
    for scores in evaluation.deciles:
        deciles[f"to {format_number(scores['high'], 6)}"] = scores
    table = _build_score_table("price decile", deciles, DECILE_STATISTICS, evaluation.ranges)
    note = "Even an unbiased model looks high in the first decile and low in the last."
    return table._replace(notes=[*table.notes, note])


def select_listed_groups(
    groups: Mapping[str, Scores], ranges: Ranges, max_count: int
) -> dict[str, Scores]:
    """Keep `max_count` groups, in order: those whose median ratio fails, and then the largest."""

    def rank_group(name: str) -> tuple[bool, float]:
        return not has_failed_median(groups[name], ranges), -(groups[name]["n"] or 0)

    listed_names = set(sorted(groups, key=rank_group)[:max_count])
    return {name: scores for name, scores in groups.items() if name in listed_names}


def build_group_table(
    header: str, groups: Mapping[str, Scores], ranges: Ranges, max_count: int
) -> TextTable:
    listed = select_listed_groups(groups, ranges, max_count)
    table = _build_score_table(header, listed, GROUP_STATISTICS, ranges)
    omitted = [scores for name, scores in groups.items() if name not in listed]
    if not omitted:
        return table
    failure_count = sum(has_failed_median(scores, ranges) for scores in omitted)
    note = (
        f"Not shown: {format_count(len(omitted), 'group')}, of which {failure_count:,} fail on the "
        "median ratio. `lasso evaluate -o scores.csv` lists them all. For bands of a number, use "
        '--by "quantile(COL, 5)".'
    )
    return table._replace(notes=[*table.notes, note])


def build_unbiased_table(
    header: str, groups: Mapping[str, Scores], ranges: Ranges, max_count: int
) -> TextTable:
    """List each failed PRD, PRB and MKI beside the value that shuffled ratios give."""
    rows = []
    for name, scores in select_listed_groups(groups, ranges, max_count).items():
        values = _list_unbiased_values(scores, ranges, only_failures=True)
        if values:
            cells = {statistic: f"{value} ({unbiased})" for statistic, value, unbiased in values}
            names = map(STATISTIC_NAMES.__getitem__, VERTICAL_EQUITY_STATISTICS)
            rows.append((name, *(cells.get(statistic, "") for statistic in names)))
    note = (
        "In brackets: the value for an unbiased model with errors of this size. Where prices vary "
        "little, even that model looks regressive."
    )
    headers = (header, *(STATISTIC_NAMES[key] for key in VERTICAL_EQUITY_STATISTICS))
    return TextTable(headers, rows, [note])


def build_comparison_table(evaluation: Evaluation) -> TextTable:
    rows: list[list[Cell]] = []
    for model in evaluation.models:
        row: list[Cell] = [model.name, format_fixed(model.scores["mape"], 2)]
        for key in GROUP_STATISTICS:
            row.append(_mark_statistic(model.scores, key, evaluation.ranges))
        rows.append(row)
    notes = _list_marker_notes(rows)
    notes.append("MAPE is the mean absolute percentage error.")
    for model in evaluation.models[1:]:
        notes.append(_describe_difference(model, evaluation.models[0].name))
    return TextTable(("model", "MAPE %", *_list_marked_headers(GROUP_STATISTICS)), rows, notes)


def _describe_difference(model: ComparedModel, first_name: str) -> str:
    interval = get_interval(model.scores, "mape_difference")
    if interval is None:
        return f"{model.name}: too few sales to test its difference from {first_name}."
    finding = f"does not differ from {first_name} by more than chance"
    if model.is_significant:
        direction = "less" if interval.lower > 0 else "more"
        finding = f"is {direction} accurate than {first_name}, by more than chance"
    return (
        f"{model.name} {finding}: MAPE {model.scores['mape_difference']:+z.2f} "
        f"(95% interval {interval.lower:+z.2f} to {interval.upper:+z.2f})."
    )


def _build_score_table(
    header: str, groups: Mapping[str, Scores], keys: Sequence[str], ranges: Ranges
) -> TextTable:
    percentages = {"mdape": "MdAPE %"}
    if any("coverage" in scores for scores in groups.values()):
        percentages["coverage"] = "inside %"
    rows = []
    for name, scores in groups.items():
        row: list[Cell] = [name, f"{scores['n']:,}"]
        row += [_mark_statistic(scores, key, ranges) for key in keys]
        row += [format_fixed(scores[key], 1) for key in percentages]
        rows.append(row)
    headers = (header, "sales", *_list_marked_headers(keys), *percentages.values())
    return TextTable(headers, rows, _list_marker_notes(rows))


def _list_marked_headers(keys: Sequence[str]) -> list[str]:
    """The trailing space aligns each header with the digits before a cell's marker."""
    return [STATISTIC_NAMES[key].split()[-1] + " " for key in keys]


def _list_marker_notes(rows: Sequence[Sequence[Cell]]) -> list[str]:
    styles = {cell[1] for row in rows for cell in row if isinstance(cell, tuple)}
    notes_by_style = {"red": FAILURE_NOTE, "yellow": INCONCLUSIVE_NOTE}
    return [note for style, note in notes_by_style.items() if style in styles]


def get_displayed_value(scores: Scores, key: str) -> float | None:
    is_too_small = key != "median_ratio" and (scores["n"] or 0) < MIN_DISPERSION_SALE_COUNT
    return None if is_too_small else scores[key]


def _mark_statistic(scores: Scores, key: str, ranges: Ranges) -> Cell:
    if get_displayed_value(scores, key) is None:
        return "- "
    text = _format_statistic(key, scores[key], ranges)
    verdict = get_verdict(scores, key, ranges)
    if verdict == Verdict.NOT_MET:
        return f"{text}*", "red"
    if verdict == Verdict.MET:
        return f"{text} "
    return f"{text}?", "yellow"


def has_failed_median(scores: Scores, ranges: Ranges) -> bool:
    return get_verdict(scores, "median_ratio", ranges) == Verdict.NOT_MET


def _list_unbiased_values(
    scores: Scores, ranges: Ranges, only_failures: bool = False
) -> list[tuple[str, str, str]]:
    """Return the name, value and unbiased value of each vertical equity statistic out of range."""
    values = []
    for key in VERTICAL_EQUITY_STATISTICS:
        verdict = get_verdict(scores, key, ranges)
        unbiased = scores.get(f"{key}_unbiased")
        is_listed = verdict == Verdict.NOT_MET if only_failures else verdict != Verdict.MET
        if is_listed and unbiased is not None:
            value = _format_statistic(key, scores[key], ranges)
            values.append((STATISTIC_NAMES[key], value, format_fixed(unbiased, 3)))
    return values


def _format_interval(scores: Scores, key: str, ranges: Ranges) -> str:
    interval = get_interval(scores, key)
    if interval is None:
        return "-"
    return " to ".join(_format_statistic(key, bound, ranges) for bound in interval)


def _format_statistic(key: str, value: float | None, ranges: Ranges) -> str:
    """Add decimals where rounding would move `value` across a limit of its range."""
    low, high = ranges[key]
    decimals = 1 if key == "cod" else 3
    while value and (low <= round(value, decimals) <= high) != (low <= value <= high):
        decimals += 1
    return format_fixed(value, decimals)
