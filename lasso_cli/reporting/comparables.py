"""The appeal grid of `predict --comparables --explain`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.reporting.formatting import format_change, format_effect, format_number
from lasso_cli.reporting.page import Cell, Page
from lasso_cli.workflows.comparable_sales import Comparables
from lasso_cli.workflows.pricing_job import RowSelector

MAX_LISTED_ADJUSTMENT_COUNT = 12


class SubjectGrid(NamedTuple):
    """The comparables of one house that have a weight above zero."""

    label_name: str
    labels: list[str]
    dates: list[str]
    sale_prices: Floats
    adjustments: dict[str, Floats]
    adjusted_prices: Floats
    weights: Floats
    model_price: float
    model_weight: float
    price: float


def describe_grid(is_logged: bool) -> str:
    mean = "geometric mean" if is_logged else "mean"
    return (
        "Each comparable sale is adjusted for its differences from the house. The price is the "
        f"weighted {mean} of those adjusted prices and the model's own."
    )


def iter_subject_grids(comparables: Comparables, selector: RowSelector) -> Iterator[SubjectGrid]:
    sales = comparables.matcher.sales
    for grid in comparables.iter_grids(selector.select_rows):
        for subject, price in enumerate(grid.prices.tolist()):
            rows = (grid.subjects == subject) & (grid.weights > 0)
            sale_rows = grid.sale_rows[rows]
            yield SubjectGrid(
                label_name=sales.label_name,
                labels=sales.labels[sale_rows].tolist(),
                dates=sales.dates[sale_rows].tolist(),
                sale_prices=sales.sales.prices[sale_rows],
                adjustments={name: values[rows] for name, values in grid.adjustments.items()},
                adjusted_prices=grid.adjusted_prices[rows],
                weights=grid.weights[rows],
                model_price=float(grid.model_prices[subject]),
                model_weight=float(grid.model_weights[subject]),
                price=price,
            )


def print_grid(page: Page, grid: SubjectGrid, is_logged: bool) -> None:
    if not grid.labels:
        page.print_line("No sale is similar enough to change the model's price.")
        page.print_line()
        return
    _print_sales(page, grid, is_logged)
    _print_adjustments(page, grid, is_logged)


def _print_sales(page: Page, grid: SubjectGrid, is_logged: bool) -> None:
    headers = ["", grid.label_name, "sold", "price", "net", "adjusted", "weight"]
    rows: list[list[Cell]] = []
    for index, label in enumerate(grid.labels):
        price, adjusted = float(grid.sale_prices[index]), float(grid.adjusted_prices[index])
        row: list[Cell] = [f"#{index + 1}", label, grid.dates[index], format_number(price)]
        row += [format_change(price, adjusted, is_logged), format_number(adjusted)]
        rows.append([*row, f"{grid.weights[index]:.1%}"])
    model_price, model_weight = format_number(grid.model_price), f"{grid.model_weight:z.1%}"
    rows.append(["", "the model", "", "", "", model_price, model_weight])
    rows.append(["", ("price", "bold"), "", "", "", (format_number(grid.price), "bold"), ""])
    if not any(grid.dates):
        date_index = headers.index("sold")
        del headers[date_index]
        for row in rows:
            del row[date_index]
    page.print_table(headers, rows, label_column_count=2)


def _print_adjustments(page: Page, grid: SubjectGrid, is_logged: bool) -> None:
    """The largest first. The smallest ones share a line."""
    sizes = {}
    for name, values in grid.adjustments.items():
        sizes[name] = float(np.abs(np.log(values) if is_logged else values).sum())
    names = sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name])
    lines = [(name, grid.adjustments[name]) for name in names]
    if len(lines) > MAX_LISTED_ADJUSTMENT_COUNT + 1:
        others = np.array([values for _, values in lines[MAX_LISTED_ADJUSTMENT_COUNT:]])
        total = others.prod(axis=0) if is_logged else others.sum(axis=0)
        lines[MAX_LISTED_ADJUSTMENT_COUNT:] = [(f"{len(others)} others", total)]
    rows = []
    for name, values in lines:
        rows.append([name, *(format_effect(value, is_logged) for value in values.tolist())])
    if rows:
        headers = ["adjustment", *(f"#{index + 1}" for index in range(len(grid.labels)))]
        page.print_table(headers, rows)
