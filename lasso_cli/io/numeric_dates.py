"""Dates that are stored as numbers: YYYYMMDD, spreadsheet serial dates and Unix milliseconds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Floats
from lasso_cli.io.cell_types import CellType

MIN_COMPACT_DATE = 1800_01_01
MAX_COMPACT_DATE = 2199_12_31
_MIN_SERIAL, _MAX_SERIAL = 10_000, 80_000  # 1927 to 2119, which excludes plain years
_MIN_MILLISECONDS, _MAX_MILLISECONDS = 2.2e11, 4e12  # 1977 to 2096, which excludes 201410131200
_SERIAL_OF_EPOCH = 25_569
_MILLISECONDS_PER_DAY = 86_400_000


def convert_compact_dates(numbers: NDArray[Any]) -> Floats:
    """Return days since 1970 for numbers such as 20141013, and NaN for the others."""
    values = numbers.astype(float)
    in_range = (values >= MIN_COMPACT_DATE) & (values <= MAX_COMPACT_DATE)
    is_candidate = in_range & (values == np.floor(values))
    digits = np.where(is_candidate, values, MIN_COMPACT_DATE).astype(np.int64)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    is_valid = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.asarray(np.where(is_candidate & is_valid, dates.astype(np.int64), np.nan))


def convert_serial_dates(numbers: NDArray[Any]) -> Floats:
    """Return days since 1970 for serial dates and Unix milliseconds, and NaN for the others."""
    values = numbers.astype(float)
    is_serial = (values >= _MIN_SERIAL) & (values <= _MAX_SERIAL)
    is_unix_time = (values >= _MIN_MILLISECONDS) & (values <= _MAX_MILLISECONDS)
    choices = [values - _SERIAL_OF_EPOCH, values / _MILLISECONDS_PER_DAY]
    return np.asarray(np.floor(np.select([is_serial, is_unix_time], choices, np.nan)))


def classify_numbers(values: NDArray[Any], allows_serials: bool) -> NDArray[np.int8]:
    """Return the `CellType` of each number. NaN is BLANK."""
    cell_types = np.where(np.isnan(values), np.int8(CellType.BLANK), np.int8(CellType.NUMBER))
    candidates = np.flatnonzero((values >= MIN_COMPACT_DATE) & (values <= MAX_COMPACT_DATE))
    if len(candidates):
        is_date = ~np.isnan(convert_compact_dates(values[candidates]))
        cell_types[candidates[is_date]] = CellType.COMPACT_DATE
    if allows_serials:
        cell_types[~np.isnan(convert_serial_dates(values))] = CellType.SERIAL_DATE
    return cell_types
