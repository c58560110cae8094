"""What `show --effects` prints."""

from collections.abc import Sequence
from itertools import groupby

from lasso_cli.model.effect_table import EffectRow
from lasso_cli.model.effects import (
    MIN_LEVEL_SALE_COUNT,
    list_interacting_groups,
    list_unlisted_groups,
)
from lasso_cli.model.fitted import FittedModel
from lasso_cli.reporting.formatting import format_effect
from lasso_cli.reporting.page import Page, split_head_tail
from lasso_cli.text import format_count, format_list

MAX_LISTED_LEVEL_COUNT = 30


def print_effects(model: FittedModel, rows: Sequence[EffectRow]) -> None:
    page = Page()
    page.print_line((f"Effects on {model.target.name}", "bold"), ", with the other columns held")
    page.print_line("A number is compared with its median, and a level with the average sale.")
    page.print_line(f"Levels with under {MIN_LEVEL_SALE_COUNT} sales are not listed.")
    for _, column_rows in groupby(rows, lambda row: (row.column, row.held)):
        _print_column(page, model, list(column_rows))
    unlisted = list_unlisted_groups(model, {row.column for row in rows})
    if unlisted:
        page.print_line(
            f"With an effect in some houses, but none in the typical one: {format_list(unlisted)}."
        )
    if model.design.map:
        page.print_line("The map is not in these tables. --plot draws it.")


def _print_column(page: Page, model: FittedModel, rows: list[EffectRow]) -> None:
    listed, column = rows, rows[0].column
    if len(rows) > MAX_LISTED_LEVEL_COUNT:
        ranked = sorted(rows, key=lambda row: -row.effect)
        highest, lowest = split_head_tail(ranked, MAX_LISTED_LEVEL_COUNT)
        listed = [*highest, *lowest]
    cells = (
        (row.value, format_effect(row.effect, model.target.logged), format_support(row))
        for row in listed
    )
    page.print_table((column, "effect", ""), cells)
    if len(listed) < len(rows):
        hidden_count = len(rows) - len(listed)
        page.print_line(f"Not shown: the middle {hidden_count:,}. -o effects.csv lists them all.")
    others = list_interacting_groups(model, column)
    if others:
        page.print_line(f"In a given house this may differ, by its {format_list(others)}.")
    if rows[0].held:
        page.print_line(f"This leaves out what comes through {rows[0].held}.")


def format_support(row: EffectRow) -> str:
    """How many sales the effect rests on."""
    if row.sales is not None:
        return format_count(row.sales, "sale")
    return "few such sales" if row.unusual else ""
