"""`evaluate --time-adjust`: move each sale price to the valuation date by the price index."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.errors import DataError
from lasso_cli.formula.calendar import format_month
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import Node
from lasso_cli.io import Table
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.model.index_series import IndexSeries, build_index_series, to_sale_months
from lasso_cli.model.predictor import Predictor


@dataclass(frozen=True, eq=False)
class TimeAdjustment:
    index: IndexSeries
    time: Node  # of a sale, as a decimal year
    date_columns: frozenset[str]
    valuation_month: float

    @classmethod
    def from_predictor(cls, predictor: Predictor, table: Table) -> TimeAdjustment:
        """`predictor` must have a model and a valuation date."""
        assert predictor.model
        index = build_index_series(predictor.model)
        calendar = predictor.model.calendar
        assert calendar.time
        for name in calendar.time.list_columns():
            if not table.lookup_column(name):
                raise DataError(
                    f"--time-adjust needs the time of each sale, and {table.name} has no column "
                    f"`{name}`."
                )
        date_columns = frozenset(predictor.design.date_columns)
        evaluator = Evaluator(1, date_columns=date_columns, constants=predictor.constants)
        [valuation_month] = to_sale_months(evaluator.evaluate_numbers(calendar.time))
        return cls(index, calendar.time, date_columns, float(valuation_month))

    def compute_factors(self, months: Floats) -> Floats:
        valuation_index = self.index.interpolate_index(np.array([self.valuation_month]))
        return valuation_index / self.index.interpolate_index(months)

    def count_outside_index(self, months: Floats) -> int:
        first_month, last_month = self.index.month_range
        return int(np.count_nonzero((months < first_month) | (months > last_month)))

    def iter_diagnostics(self, outside_count: int) -> Iterator[Diagnostic]:
        """`outside_count` is the number of sales before or after those of the index."""
        valuation_period = format_month(self.valuation_month)
        yield create_diagnostic(
            "prices_adjusted", period=valuation_period, frequency=self.index.period_name
        )
        first, last = map(format_month, self.index.month_range)
        if outside_count:
            yield create_diagnostic(
                "sales_outside_index", count=outside_count, first=first, last=last
            )
        if self.count_outside_index(np.array([self.valuation_month])):
            yield create_diagnostic("valuation_outside_index", first=first, last=last)
