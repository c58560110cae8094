"""Converts a stored column to numbers, dates or labels, once its type and format are resolved."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lasso_cli.array_types import Floats
from lasso_cli.errors import DataError
from lasso_cli.io.cell_types import AMBIGUOUS_MARKS, CellType
from lasso_cli.io.column_formats import ColumnFormat
from lasso_cli.io.column_types import ColumnType
from lasso_cli.io.columns import MAX_EXACT_INTEGER, Column, DictionaryColumn, NumericColumn
from lasso_cli.io.numeric_dates import convert_compact_dates, convert_serial_dates


def convert_to_numbers(
    column: Column, column_type: ColumnType, column_format: ColumnFormat
) -> Floats:
    if isinstance(column, NumericColumn):
        return column.values.astype(float)
    if column_format.number_error:
        raise DataError(column_format.number_error)
    is_valid = column.cell_types == CellType.NUMBER
    if column_type.accepts_booleans:
        is_valid |= column.cell_types == CellType.BOOLEAN
    factors = np.ones(len(column.units))
    for unit in np.unique(column.units[column.units != ""]).tolist():
        factors[column.units == unit] = column_type.get_unit_factor(unit)
    values = column.alternate_values if column_format.decimal_comma else column.values
    return np.asarray(np.where(is_valid, values * factors, np.nan).take(column.codes))


def convert_to_dates(
    column: Column, column_type: ColumnType, column_format: ColumnFormat
) -> NDArray[np.datetime64]:
    if isinstance(column, NumericColumn):
        return _to_datetime64(_convert_numbers_to_days(column.values, column_type))
    if column_format.date_error:
        raise DataError(column_format.date_error)
    days = _convert_texts_to_days(column, column_type, column_format)
    return np.asarray(_to_datetime64(days).take(column.codes))


def convert_to_labels(
    column: Column, column_type: ColumnType, column_format: ColumnFormat
) -> pd.Categorical:
    if isinstance(column, NumericColumn):
        codes, labels = _label_numeric_column(column, column_type)
    else:
        codes, labels = column.codes, _label_dictionary_column(column, column_type, column_format)
    empty_label, *levels = sorted(set(labels))
    code_by_label = {level: code for code, level in enumerate(levels)}
    code_by_label[empty_label] = -1
    level_codes = np.array([code_by_label[label] for label in labels])
    categories = pd.Index(levels, dtype="object")
    return pd.Categorical.from_codes(level_codes[codes], categories, validate=False)


def format_number_label(value: float) -> str:
    """Use 15 digits, so that 47.721000000000004 is 47.721. An integer keeps all its digits."""
    if isinstance(value, int) or (value.is_integer() and abs(value) < MAX_EXACT_INTEGER):
        return str(int(value))
    return f"{value:.15g}"


def _label_numeric_column(
    column: NumericColumn, column_type: ColumnType
) -> tuple[NDArray[Any], list[str]]:
    """Return a code per row and a label per code. The last label, for code -1, is empty."""
    codes, distinct_values = pd.factorize(column.values)
    labels = [*map(format_number_label, distinct_values.tolist()), ""]
    if column_type.kind == "date":
        _replace_date_labels(labels, _convert_numbers_to_days(distinct_values, column_type))
    if column.padded_widths is None:
        return codes, labels
    width_count = int(column.padded_widths.max()) + 1
    codes, distinct_pairs = pd.factorize(codes * width_count + column.padded_widths)
    padded_labels = []
    for pair in distinct_pairs.tolist():
        code, width = divmod(pair, width_count)
        padded_labels.append(labels[code].zfill(width))
    return codes, [*padded_labels, ""]


def _label_dictionary_column(
    column: DictionaryColumn, column_type: ColumnType, column_format: ColumnFormat
) -> list[str]:
    if column_type.kind == "number" and column_format.number_error:
        raise DataError(column_format.number_error)
    if column_type.kind == "date" and column_format.date_error:
        raise DataError(column_format.date_error)
    labels = list(column.texts)
    for index in np.flatnonzero(column.cell_types == CellType.BLANK).tolist():
        labels[index] = ""

    is_number = (column.cell_types == CellType.NUMBER) & (column.units == "")
    if column_format.number_error:
        is_number &= ~np.isin(column.hints, AMBIGUOUS_MARKS)
    values = column.alternate_values if column_format.decimal_comma else column.values
    indices = np.flatnonzero(is_number)
    for index, value in zip(indices.tolist(), values[indices].tolist(), strict=True):
        text = labels[index]
        if not (text.isascii() and text.isdecimal()):  # digit strings keep their leading zeros
            is_long_integer = abs(value) >= MAX_EXACT_INTEGER and text[1:].isdecimal()
            labels[index] = (
                text.removeprefix("+") if is_long_integer else format_number_label(value)
            )

    days = _convert_texts_to_days(column, column_type, column_format)
    if column_type.kind != "date":
        days[(column.cell_types != CellType.DATE) | bool(column_format.date_error)] = np.nan
    _replace_date_labels(labels, days)
    return labels


def _replace_date_labels(labels: list[str], days: Floats) -> None:
    """Put the ISO date in `labels` wherever `days` is not NaN."""
    indices = np.flatnonzero(~np.isnan(days))
    dates = _to_datetime64(days[indices])
    for index, date in zip(indices.tolist(), dates.tolist(), strict=True):
        labels[index] = date.isoformat()


def _convert_texts_to_days(
    column: DictionaryColumn, column_type: ColumnType, column_format: ColumnFormat
) -> Floats:
    is_number = column.cell_types == CellType.NUMBER
    is_unambiguous = is_number & (column.values == column.alternate_values)
    numbers = np.where(is_unambiguous, column.values, np.nan)
    days_from_numbers = _convert_numbers_to_days(numbers, column_type)
    days_from_dates = column.alternate_values if column_format.day_first else column.values
    return np.where(column.cell_types == CellType.DATE, days_from_dates, days_from_numbers)


def _convert_numbers_to_days(values: NDArray[Any], column_type: ColumnType) -> Floats:
    days = convert_compact_dates(values)
    if column_type.accepts_serial_dates:
        return np.fmax(days, convert_serial_dates(values))
    return days


def _to_datetime64(days: Floats) -> NDArray[np.datetime64]:
    is_missing = np.isnan(days)
    dates = np.where(is_missing, 0, days).astype(np.int64).astype("datetime64[D]")
    dates[is_missing] = np.datetime64("NaT", "D")
    return dates
