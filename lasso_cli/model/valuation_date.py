"""`--as-of`: the value that each column of the time of sale takes at a date."""

from datetime import date
from typing import NamedTuple

from lasso_cli.errors import OptionError
from lasso_cli.formula.calendar import DAYS_PER_YEAR
from lasso_cli.formula.evaluator import Constants
from lasso_cli.preprocessing.sale_time import SaleCalendar

GRACE_MONTH_COUNT = 3


class ValuationDate(NamedTuple):
    constants: Constants
    day: date | None  # None if the sales are timed by a count
    matched_period: str = ""  # whose sales gave the columns that the period determines
    is_out_of_range: bool = (
        False  # the date was far from the sales, and `day` is the nearest period
    )


def resolve_valuation_date(calendar: SaleCalendar, when: date | float) -> ValuationDate:
    """A number is a year, or a value of the one column that counts the time."""
    units = list(calendar.units.values())
    if not units:
        raise OptionError(
            "--as-of has no effect, because the model has no time of sale, so leave it out. To "
            "give a column that role, fit with --role COL=sale_date."
        )
    if isinstance(when, date):
        return _resolve_day(calendar, when)
    if units == ["year"] and when in range(1000, 3000):
        return _resolve_day(calendar, date(int(when), 7, 1))
    if units not in (["count"], ["decimal_year"]):
        raise OptionError(f"--as-of: `{when:.15g}` is not a date. Write it like 2015-05-31.")
    return ValuationDate(dict.fromkeys(calendar.units, when), None)


def _resolve_day(calendar: SaleCalendar, day: date) -> ValuationDate:
    if calendar.period_months:
        day = date(day.year, day.month - (day.month - 1) % calendar.period_months, 1)
    constants, nearest, is_out_of_range = Constants(), "", False
    periods = [period for cells in calendar.period_values.values() for period in cells]
    if periods:
        nearest = min(periods, key=lambda period: _count_months_apart(period, day))
        # The date must not run on alone: its effect may be one that the other columns cancel.
        if not min(periods) <= day.isoformat()[: len(nearest)] <= max(periods):
            is_out_of_range = _count_months_apart(nearest, day) > GRACE_MONTH_COUNT
            day = parse_period(nearest)
    for name in calendar.units:
        constants[name] = _get_column_value(calendar, name, day)
    for name, cells in calendar.period_values.items():
        constants[name] = cells[min(cells, key=lambda period: _count_months_apart(period, day))]
    return ValuationDate(constants, day, nearest, is_out_of_range)


def _get_column_value(calendar: SaleCalendar, name: str, day: date) -> date | float | str:
    unit = calendar.units[name]
    if unit == "date":
        return day
    if unit == "year":
        return day.year
    if unit == "month":
        return calendar.month_levels.get(name, {}).get(str(day.month), day.month)
    if unit == "decimal_year":
        return day.year + (day - date(day.year, 1, 1)).days / DAYS_PER_YEAR
    remedy = "Give --as-of one of those numbers."
    if len(calendar.units) > 1:
        remedy = "Fit again with dates like 2015-05-31 there, or fill that column in the file."
    raise OptionError(
        f"--as-of cannot tell what `{name}` held on {day}: its numbers are not years or calendar "
        f"months. {remedy}"
    )


def parse_period(period: str) -> date:
    """The first day of a period such as 2015-05 or 2015."""
    return date(int(period[:4]), int(period[5:] or 1), 1)


def _count_months_apart(period: str, day: date) -> int:
    start = parse_period(period)
    months = start.month - day.month if period[5:] else 0
    return abs(12 * (start.year - day.year) + months)
