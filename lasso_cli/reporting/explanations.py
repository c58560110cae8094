"""`predict --explain` as tables: each price, built up from the baseline."""

import io
from collections.abc import Hashable, Mapping
from typing import Any, TextIO

from lasso_cli.diagnostics.prediction import diagnose_valuation_date
from lasso_cli.reporting.formatting import format_change, format_effect, format_number
from lasso_cli.reporting.page import Page
from lasso_cli.workflows.explanation import describe_cells
from lasso_cli.workflows.predict import Predictions
from lasso_cli.workflows.price_changes import list_change_columns
lazy from lasso_cli.reporting.comparables import describe_grid, iter_subject_grids, print_grid

MAX_LISTED_EFFECT_COUNT = 25
BASELINE_HELP = (
    "Each line compares the house with the average of the sales, so even the usual value may count "
    "for or against it. `show --effects` compares a number with its median instead."
)
PRODUCT_HELP = (
    "Where columns act together, as size and age may, each line has a share of that, so one value "
    "can count differently in two houses."
)
IMPUTATION_HELP = "`taken as` marks a value that was imputed or clamped."


def format_explanations(predictions: Predictions) -> str:
    stream = io.StringIO()
    print_explanations(predictions, stream)
    return stream.getvalue()


def print_explanations(predictions: Predictions, file: TextIO | None = None) -> None:
    page, predictor = Page(file), predictions.job.predictor
    frame, cells = predictions.to_frame(), describe_cells(predictions)
    for diagnostic in diagnose_valuation_date(predictor) if file else ():  # or stderr has them
        page.print_line(diagnostic.message)
        page.print_line()
    sentences = [BASELINE_HELP]
    if any(len(predictor.design.get_feature_groups(f)) > 1 for f in predictor.design.features):
        sentences.append(PRODUCT_HELP)
    if any("taken as" in cell for texts in cells.values() for cell in texts):
        sentences.append(IMPUTATION_HELP)
    if predictions.comparables:
        sentences.append(describe_grid(predictor.target.logged))
    page.print_line(" ".join(sentences))
    page.print_line()

    job, is_logged = predictions.job, predictor.target.logged
    label_columns = ["line"] if job.adds_line_numbers else frame.columns[: len(job.kept_columns)]
    grids = None
    if predictions.comparables:
        grids = iter_subject_grids(predictions.comparables, job.selector)
    for index, row in enumerate(frame.to_dict("records")):
        label = ", ".join(f"{name} {row[name]}" for name in label_columns) or f"Row {index + 1}"
        _print_heading(page, label, row, job.options.interval)
        for number, name in enumerate(job.compared, start=1):
            price_column, change_column, _ = list_change_columns(number)
            change = format_effect(row[change_column], logged=False)
            page.print_line(f"{change} from {format_number(row[price_column])} by {name}")
        effects = {}
        for name, texts in cells.items():
            effects[f"{name} = {texts[index]}" if texts[index] else name] = row[f"effect_{name}"]
        steps = _list_running_prices(row["baseline"], effects, is_logged)
        grid = next(grids) if grids else None
        if grid:
            effect = format_change(grid.model_price, grid.price, is_logged)
            steps.append(("comparable sales", effect, format_number(grid.price)))
        if job.options.round:
            steps.append(("rounded", "", format_number(row["prediction"])))
        page.print_table(("", "effect", "running price"), steps)
        if grid:
            print_grid(page, grid, is_logged)


def _print_heading(
    page: Page, label: str, row: Mapping[Hashable, Any], level: float | None
) -> None:
    interval = ""
    if level:
        lower, upper = format_number(row["lower"]), format_number(row["upper"])
        interval = f" ({100 * level:g}% interval {lower} to {upper})"
    page.print_line((f"{label}: {format_number(row['prediction'])}", "bold"), interval)
    if row["flags"]:
        page.print_line((row["flags"], "yellow"))


def _list_running_prices(
    price: float, effects: dict[str, float], is_logged: bool
) -> list[tuple[str, str, str]]:
    """The baseline, and then each effect, largest first. The smallest ones share a line."""
    sizes = {}
    for name, effect in effects.items():
        sizes[name] = max(effect, 1 / effect) - 1 if is_logged else abs(effect)
    ranked = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])
    lines = [(name, [name]) for name in ranked]
    if len(ranked) > MAX_LISTED_EFFECT_COUNT + 1:
        others = ranked[MAX_LISTED_EFFECT_COUNT:]
        lines[MAX_LISTED_EFFECT_COUNT:] = [(f"{len(others)} others", others)]
    rows = [("baseline: a typical sale", "", format_number(price))]
    for label, names in lines:
        previous = price
        for name in names:
            price = price * effects[name] if is_logged else price + effects[name]
        rows.append((label, format_change(previous, price, is_logged), format_number(price)))
    return rows
