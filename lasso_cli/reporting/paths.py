"""What `path` prints."""

import numpy as np

from lasso_cli.model.attribution import count_terms_by_group
from lasso_cli.model.fitted import FittedModel
from lasso_cli.reporting.cells import collect_path_scores
from lasso_cli.reporting.formatting import format_number
from lasso_cli.reporting.model_summary import (
    MAX_LISTED_TERM_COUNT,
    print_certificate,
    print_model_kind,
    print_penalty,
)
from lasso_cli.reporting.page import Cell, Page
from lasso_cli.selection.search import find_best_index
from lasso_cli.text import format_count, format_list

MAX_LISTED_PENALTY_COUNT = 25
SAMPLED_PENALTY_COUNT = 12  # of a longer path


def print_path(page: Page, model: FittedModel) -> None:
    count = len(model.fits)
    page.print_line(
        (f"Path of {model.target.fitted_name}", "bold"),
        f": {count:,} {'penalty' if count == 1 else 'penalties'}, "
        f"{format_count(len(model.design.features), 'term')}, "
        f"{format_count(model.rows.used, 'row')}",
    )
    print_model_kind(page, model)
    print_penalty(page, model)
    _print_cv_penalties(page, model)
    _print_fits(page, model)
    _print_entry_points(page, model)
    print_certificate(page, model)


def _print_cv_penalties(page: Page, model: FittedModel) -> None:
    """The penalties of `--select min` and `--select 1se`, whichever rule was asked for."""
    trace = model.trace
    if not (trace.errors and trace.standard_errors):
        return
    errors = np.nan_to_num(np.array(trace.errors, float), nan=np.inf)
    for rule, standard_errors in ("min", None), ("1se", np.array(trace.standard_errors)):
        index = find_best_index(errors, standard_errors)
        fit = model.fits[index]
        page.print_line(
            f"{rule}: lambda {format_number(fit.lambda_, 7)} at index {index}, "
            f"with {format_count(fit.nonzero_count, 'term')}"
        )


def _print_fits(page: Page, model: FittedModel) -> None:
    count, chosen = len(model.fits), model.choice.index if model.choice else None
    scores = collect_path_scores(model)
    names = [name for name in scores if name != "cv_se"][-3:]
    digits = 7 if len(names) < 3 else 4
    indices = list(range(count))
    if count > MAX_LISTED_PENALTY_COUNT:
        indices = np.linspace(0, count - 1, SAMPLED_PENALTY_COUNT).round().astype(int).tolist()
    rows: list[list[Cell]] = []
    for index in sorted({*indices, chosen or 0}):
        fit = model.fits[index]
        marker, style = ("*", "bold") if index == chosen else ("", "")
        row = [f"{marker}{index}", format_number(fit.lambda_, digits), f"{fit.l1_penalty:.4g}"]
        row += [f"{fit.nonzero_count:,}", *(f"{scores[name][index]:.{digits}g}" for name in names)]
        rows.append([(text, style) for text in row])
    headers = (name.replace("_", " ").replace("rss", "RSS").replace("mse", "MSE") for name in names)
    page.print_table(
        ("index", "lambda", "l1-penalty", "terms", *headers), rows, label_column_count=0
    )


def _print_entry_points(page: Page, model: FittedModel) -> None:
    """Where on the grid each term enters the active set, and where it leaves it."""
    is_active = model.build_coefficient_matrix() != 0
    changes = np.diff(is_active.astype(np.int8), axis=0, prepend=0)
    is_used, names = is_active.any(axis=0), model.design.names
    order = np.flatnonzero(is_used)[np.argsort(is_active[:, is_used].argmax(axis=0), kind="stable")]

    def format_lambdas(column: int, change: int) -> str:
        indices = np.flatnonzero(changes[:, column] == change)
        return format_list((f"{model.fits[index].lambda_:.5g}" for index in indices), 2)

    if len(order):
        listed = order[:MAX_LISTED_TERM_COUNT]
        rows = ((names[j], format_lambdas(j, 1), format_lambdas(j, -1)) for j in listed)
        page.print_table(
            ("term", "enters at lambda", "leaves at lambda"), rows, label_column_count=3
        )
        page.print_line(
            "These are the first lambdas on the grid after each change, not the exact knots."
        )
    if len(order) > MAX_LISTED_TERM_COUNT:
        hidden = format_count(len(order) - MAX_LISTED_TERM_COUNT, "later term")
        page.print_line(f"Not shown: {hidden}. -o path.csv lists them all.")
    unused = [names[column] for column in np.flatnonzero(~is_used)]
    if model.design.is_expanded:  # a column may enter as curves alone
        term_counts = count_terms_by_group(model.design, is_used.astype(float))
        unused = [name for name in model.design.groups if name not in term_counts]
    if unused:
        page.print_line(f"Never in the model: {format_list(unused, MAX_LISTED_TERM_COUNT)}")
