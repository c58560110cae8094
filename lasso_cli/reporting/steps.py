"""The terminal output of the `step` command."""

from lasso_cli.reporting.formatting import format_number
from lasso_cli.reporting.page import Page, split_head_tail
from lasso_cli.text import format_count
from lasso_cli.workflows.step import Optimum, StepTrace, Update

MAX_TABLE_ROWS = 30


def print_steps(steps: StepTrace) -> None:
    page = Page()
    _print_initial_state(page, steps)
    if steps.lambda_ is not None:
        lambda_text = format_number(steps.lambda_, 7)
        l1_penalty_text = format_number(steps.l1_penalty, 7)
        page.print_line(f"Penalty: lambda {lambda_text}, l1-penalty {l1_penalty_text}")
    if steps.trace:
        _print_trace(page, steps)
    else:
        page.print_line("To see updates, give a penalty and --sweeps N or --coordinate NAME.")


def _print_initial_state(page: Page, steps: StepTrace) -> None:
    page.print_line(("At the start", "bold"), ": rho = sum of x_j * (y - prediction + w_j * x_j)")
    names = list(steps.rho)
    rows = [_format_coordinate(steps, name) for name in names[:MAX_TABLE_ROWS]]
    page.print_table(("coordinate", "weight", "rho", "zero from l1-penalty", "or lambda"), rows)
    omitted_count = len(names) - len(rows)
    if omitted_count:
        omitted_text = format_count(omitted_count, "more coordinate")
        page.print_line(f"Not shown: {omitted_text}. --json lists them all.")


def _format_coordinate(steps: StepTrace, name: str) -> tuple[str, ...]:
    return (
        name,
        format_number(steps.start[name], 6),
        format_number(steps.rho[name], 10),
        _format_zeroing_penalty(steps.zero_from_l1_penalty[name]),
        _format_zeroing_penalty(steps.zero_from_lambda[name]),
    )


def _format_zeroing_penalty(penalty: float | None) -> str:
    return "never" if penalty is None else format_number(penalty, 9)


def _print_trace(page: Page, steps: StepTrace) -> None:
    head, tail = split_head_tail(steps.trace, MAX_TABLE_ROWS)
    rows = list(map(_format_update, head))
    if tail:
        rows.append(("...", "", "", "", ""))
        rows.extend(map(_format_update, tail))
    headers = ("sweep", "coordinate", "rho", "new weight", steps.objective)
    page.print_table(headers, rows, label_column_count=2)
    if tail:
        page.print_line(f"-o trace.csv lists all {len(steps.trace):,} updates.")
    if steps.optimum:
        _print_distance(page, steps, steps.optimum)


def _print_distance(page: Page, steps: StepTrace, optimum: Optimum) -> None:
    excess = max(steps.trace[-1].objective - optimum.objective, 0)
    errors = [abs(steps.weights[name] - weight) for name, weight in optimum.weights.items()]
    page.print_line(f"The optimum's objective is {format_number(optimum.objective, 10)}.")
    page.print_line(
        f"Descent ends {excess:.3g} above it, and no weight is off by more than {max(errors):.3g}."
    )


def _format_update(update: Update) -> tuple[str, ...]:
    return (
        str(update.sweep),
        update.coordinate,
        format_number(update.rho, 8),
        format_number(update.after, 12),
        format_number(update.objective, 10),
    )
