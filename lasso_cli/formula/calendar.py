"""Dates as decimal years, which is how expressions hold them."""

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats

DAYS_PER_YEAR = 365.2425
Dates = NDArray[np.datetime64]


def to_years(dates: Dates) -> Floats:
    return np.where(np.isnat(dates), np.nan, dates.astype(np.int64) / DAYS_PER_YEAR + 1970)


def to_dates(years: Floats) -> Dates:
    return np.asarray(np.rint((years - 1970) * DAYS_PER_YEAR).astype("datetime64[D]"))


def extract_date_part(dates: Dates, part: str) -> Floats:
    """The "year", the "month" from 1, or the start of the "quarter" as a decimal year."""
    years, months = np.divmod(dates.astype("datetime64[M]").astype(np.int64), 12)
    if part == "month":
        values = months + 1.0
    elif part == "quarter":
        values = 1970 + years + months // 3 / 4
    else:
        values = 1970.0 + years
    return np.where(np.isnat(dates), np.nan, values)


def to_month_numbers(years: Floats) -> Floats:
    """12 * year + month - 1 of each decimal year."""
    dates = to_dates(years)
    return 12 * extract_date_part(dates, "year") + extract_date_part(dates, "month") - 1


def format_month(month_number: float) -> str:
    year, month = divmod(int(month_number), 12)
    return f"{year}-{month + 1:02}"
