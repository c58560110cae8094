"""What `evaluate` prints."""

import numpy as np

from lasso_cli.evaluation.result import Evaluation
from lasso_cli.reporting import ratio_tables
from lasso_cli.reporting.formatting import format_fixed, format_number
from lasso_cli.reporting.page import Page
from lasso_cli.reporting.ratio_tables import TextTable
from lasso_cli.text import format_count

MAX_LISTED_GROUP_COUNT = 100
MAX_LISTED_PENALTY_COUNT = 20
MAX_HEADER_LENGTH = 12  # a longer name of a grouping is printed above its table


def print_evaluation(evaluation: Evaluation) -> None:
    page = Page()
    title = f"Estimates of {evaluation.target}"
    page.print_line((title, "bold"), f": {describe_sale_count(evaluation)}")
    if evaluation.penalties:
        _print_table(page, _build_path_table(evaluation))
        return
    if evaluation.models:
        _print_table(page, ratio_tables.build_comparison_table(evaluation))
    else:
        _print_table(page, ratio_tables.build_study_table(evaluation))
        _print_table(page, ratio_tables.build_error_table(evaluation.overall[0]))
        _print_table(page, ratio_tables.build_decile_table(evaluation))
    for name in evaluation.groupings:
        _print_grouping(page, evaluation, name)


def describe_sale_count(evaluation: Evaluation) -> str:
    scores = evaluation.overall[0]
    text = format_count(int(scores["n"] or 0), "sale")
    if scores["trimmed"]:
        text += f", after trimming {scores['trimmed']:,}"
    return text


def _print_grouping(page: Page, evaluation: Evaluation, name: str) -> None:
    header = name
    if evaluation.models or len(name) > MAX_HEADER_LENGTH:
        header = ""
        subject = f"{evaluation.models[0].name} by" if evaluation.models else "By"
        if not page.ends_with_blank_line:
            page.print_line()
        page.print_line((f"{subject} {name}", "bold"))
    arguments = header, evaluation.groupings[name], evaluation.ranges, MAX_LISTED_GROUP_COUNT
    _print_table(page, ratio_tables.build_group_table(*arguments))
    _print_table(page, ratio_tables.build_unbiased_table(*arguments))


def _print_table(page: Page, table: TextTable) -> None:
    if not table.rows:
        return
    page.print_table(table.headers, table.rows, table.label_column_count)
    for note in table.notes:
        page.print_line(note)


def _build_path_table(evaluation: Evaluation) -> TextTable:
    penalty_count = len(evaluation.overall)
    best_index = int(np.argmin([scores["rmse"] or 0 for scores in evaluation.overall]))
    positions = np.linspace(0, penalty_count - 1, min(penalty_count, MAX_LISTED_PENALTY_COUNT))
    rows = []
    for index in sorted({best_index, *map(round, positions.tolist())}):
        lambda_, l1_penalty = evaluation.penalties[index]
        scores = evaluation.overall[index]
        rows.append(
            (
                f"*{index}" if index == best_index else str(index),
                format_number(lambda_, 6),
                f"{l1_penalty:.4g}",
                format_number(scores["rss"], 7),
                format_number(scores["rmse"]),
                format_fixed(scores["r2"], 4),
            )
        )
    headers = ("index", "lambda", "l1-penalty", "RSS", "RMSE", "R2")
    note = "* the least RMSE. -o scores.csv has every score at every penalty."
    return TextTable(headers, rows, [note], label_column_count=0)
