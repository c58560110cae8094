"""Diagnostics on how a table was read, which every job shares."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.formula.nodes import make_column
from lasso_cli.io import Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.preprocessing.sales import format_row_counts

TOKEN_PRICE_RATIO = 100  # a price this many times below the median is no market sale
MIN_MEDIAN_PRICE = 10_000  # below this, the target may not be an amount of money


def diagnose_table(
    table: Table, numeric_columns: Iterable[str], *, quotes_words: bool = True
) -> Iterator[Diagnostic]:
    """A diagnostic that a model file stores must not quote a word, which may be a name."""
    for note in table.notes:
        yield create_diagnostic("input_format", text=note)
    for name in dict.fromkeys(numeric_columns):
        cells = table.get_invalid_cells(name) if table.lookup_column(name) else None
        if cells:
            is_quoted = quotes_words or not any(map(str.isalnum, cells.example))
            example = f" `{cells.example}`" if is_quoted else ""
            yield create_diagnostic(
                "invalid_cells", [name], count=cells.count, example=example, location=cells.location
            )


def diagnose_excluded_rows(counts: Counter[str]) -> Iterator[Diagnostic]:
    if counts:
        yield create_diagnostic("rows_excluded", counts=format_row_counts(counts))


def diagnose_token_prices(
    target: str, prices: Floats, row_count: int, lowest: float
) -> Iterator[Diagnostic]:
    """`prices` are a sample of `row_count` rows, and `lowest` is the lowest price of them all."""
    median = float(np.median(prices))
    floor = median / TOKEN_PRICE_RATIO
    if 0 <= lowest < floor and median >= MIN_MEDIAN_PRICE:
        count = max(round(np.mean(prices < floor) * row_count), 1)
        condition = f"{make_column(target)} > {float(f'{floor:.1g}'):.10g}"
        yield create_diagnostic(
            "token_prices", [target], count=count, lowest=lowest, condition=condition
        )
