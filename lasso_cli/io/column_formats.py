"""Resolves each column's decimal mark and date order, and finds its invalid cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from lasso_cli.io.cell_types import AMBIGUOUS_MARKS, NUMERIC_TYPES, CellType, FormatHint
from lasso_cli.io.column_types import ColumnType, Kind
from lasso_cli.io.jobs import Origin
from lasso_cli.io.profiles import CellClass, CellGroup, ColumnProfile
from lasso_cli.options.groups import ReadingOptions
from lasso_cli.text import quote_text

_IS_DECIMAL_COMMA = {FormatHint.DECIMAL_POINT: False, FormatHint.DECIMAL_COMMA: True}
_IS_DAY_FIRST = {FormatHint.MONTH_FIRST: False, FormatHint.DAY_FIRST: True}
_DATE_TYPES = (CellType.DATE, CellType.COMPACT_DATE, CellType.SERIAL_DATE)


@dataclass(frozen=True)
class InvalidCells:
    """The non-blank cells that do not parse as their column's kind, and the first of them."""

    count: int
    example: str
    location: str


@dataclass(frozen=True)
class SourceProfile:
    """The profiles of the parsed columns of one source."""

    origin: Origin
    columns: dict[str, ColumnProfile]
    likely_decimal: str
    implies_decimal_point: bool


@dataclass(frozen=True)
class ColumnFormat:
    """How one source writes a column. An error message is raised only if the values are used."""

    decimal_comma: bool
    day_first: bool
    number_error: str
    date_error: str


class FormatResolver:
    """Resolves an ambiguous cell from its column, then its file, then the other files."""

    def __init__(
        self,
        sources: Sequence[SourceProfile],
        column_types: dict[str, ColumnType],
        options: ReadingOptions,
        default_day_first: bool | None,
    ) -> None:
        self._column_types = column_types
        self._options = options
        self._default_day_first = default_day_first
        self.notes: list[str] = []
        orders = set[bool]()
        for source in sources:
            orders |= self._collect_source_hints(source, "date", _IS_DAY_FIRST)
        self._shared_day_first = _get_single_value(orders)
        self.day_first = self._shared_day_first if options.day_first is None else options.day_first

    def resolve_formats(self, source: SourceProfile) -> dict[str, ColumnFormat]:
        file_marks = self._collect_source_hints(source, "number", _IS_DECIMAL_COMMA)
        file_orders = self._collect_source_hints(source, "date", _IS_DAY_FIRST)
        formats = {}
        for name in source.columns:
            decimal_comma, number_error = self._resolve_decimal_mark(source, name, file_marks)
            day_first, date_error = self._resolve_date_order(source, name, file_orders)
            formats[name] = ColumnFormat(decimal_comma, day_first, number_error, date_error)
        return formats

    def _collect_source_hints(
        self, source: SourceProfile, kind: Kind, hint_values: dict[FormatHint, bool]
    ) -> set[bool]:
        values = set[bool]()
        for name, profile in source.columns.items():
            if self._column_types[name].kind == kind:
                values |= _collect_hints(profile, hint_values)
        return values

    def _resolve_decimal_mark(
        self, source: SourceProfile, name: str, file_marks: set[bool]
    ) -> tuple[bool, str]:
        """Return whether the decimal mark is a comma, and an error message if it is unknown."""
        if self._options.decimal:
            return self._options.decimal == ",", ""
        profile = source.columns[name]
        column_marks = _collect_hints(profile, _IS_DECIMAL_COMMA)
        is_numeric = self._column_types[name].kind == "number"
        if len(column_marks) == 2:
            if is_numeric:
                self.notes.append(
                    f"{source.origin.name}: {quote_text(name)} has both decimal points and decimal "
                    f"commas. Where a cell allows both, `{source.likely_decimal}` is the mark."
                )
            return source.likely_decimal == ",", ""
        decimal_comma = _get_single_value(column_marks or file_marks)
        if decimal_comma is not None:
            return decimal_comma, ""
        ambiguous = profile.find_first_group(*AMBIGUOUS_MARKS)
        if ambiguous is None:
            return False, ""
        if source.implies_decimal_point and source.likely_decimal == ".":
            if is_numeric and (file_marks or profile.find_first_group(FormatHint.AMBIGUOUS_COMMA)):
                self.notes.append(
                    f"{source.origin.name}: 1,234 is read as a whole number, and 1.234 as a "
                    "fraction. For the opposite, use `--decimal ,`."
                )
            return False, ""
        return False, (
            f"{_describe_cell(source.origin, name, ambiguous)} may have a decimal mark or a "
            "thousands separator. Name the decimal mark with `--decimal .` or `--decimal ,`."
        )

    def _resolve_date_order(
        self, source: SourceProfile, name: str, file_orders: set[bool]
    ) -> tuple[bool, str]:
        """Return whether the day is first, and an error message if that is unknown."""
        if self._options.day_first is not None:
            return self._options.day_first, ""
        profile = source.columns[name]
        column_orders = _collect_hints(profile, _IS_DAY_FIRST)
        if len(column_orders) == 2:
            return False, _format_order_conflict(source.origin, name, profile)
        day_first = _get_single_value(column_orders or file_orders)
        if day_first is not None:
            return day_first, ""
        ambiguous = profile.find_first_group(FormatHint.AMBIGUOUS_ORDER)
        if ambiguous is None:
            return True, ""  # the default for dotted dates

        day_first, basis = self._shared_day_first, "other files"
        if day_first is None:
            day_first, basis = self._default_day_first, "training data"
        if day_first is None or file_orders:
            return False, (
                f"{_describe_cell(source.origin, name, ambiguous)} may have the day or the month "
                "first. Choose the order with --day-first or --month-first."
            )
        if self._column_types[name].kind == "date":
            self.notes.append(
                f"{source.origin.name}: dates like {quote_text(ambiguous.example)} are read with "
                f"the {'day' if day_first else 'month'} first, as in the {basis}."
            )
        return day_first, ""


def find_invalid_cells(
    name: str,
    column_type: ColumnType,
    sources: Sequence[SourceProfile],
    formats: Sequence[dict[str, ColumnFormat]],
) -> InvalidCells | None:
    """`formats` has one entry for each of the `sources`."""
    invalid_count = 0
    example = location = ""
    for source, source_formats in zip(sources, formats, strict=True):
        invalid_groups = []
        for cell_class, group in source.columns[name].groups.items():
            if not _is_valid_class(cell_class, column_type, source_formats[name]):
                invalid_groups.append(group)
                invalid_count += group.cell_count
        if invalid_groups and not location:
            first_group = min(invalid_groups, key=lambda group: group.first_line)
            example = first_group.example
            location = source.origin.format_location(first_group.first_line)
    return InvalidCells(invalid_count, example, location) if invalid_count else None


def _is_valid_class(
    cell_class: CellClass, column_type: ColumnType, column_format: ColumnFormat
) -> bool:
    if column_type.kind == "number":
        if cell_class.cell_type == CellType.BOOLEAN:
            return column_type.accepts_booleans
        is_convertible = column_type.get_unit_factor(cell_class.unit) > 0
        return cell_class.cell_type in NUMERIC_TYPES and is_convertible
    if column_type.kind == "date":
        matches_order = _IS_DAY_FIRST.get(cell_class.hint) in (None, column_format.day_first)
        is_unresolved = bool(column_format.date_error)
        return cell_class.cell_type in _DATE_TYPES and (matches_order or is_unresolved)
    return True


def _format_order_conflict(origin: Origin, name: str, profile: ColumnProfile) -> str:
    day_first = profile.find_first_group(FormatHint.DAY_FIRST)
    month_first = profile.find_first_group(FormatHint.MONTH_FIRST)
    assert day_first is not None and month_first is not None
    return (
        f"{_describe_cell(origin, name, day_first)} has the day first, but "
        f"{quote_text(month_first.example)} on {origin.row_noun} {month_first.first_line} has the "
        "month first. Correct one, or choose with --day-first or --month-first."
    )


def _describe_cell(origin: Origin, name: str, group: CellGroup) -> str:
    location = origin.format_location(group.first_line)
    return f"{location}: {quote_text(group.example)} in {quote_text(name)}"


def _collect_hints(profile: ColumnProfile, hint_values: dict[FormatHint, bool]) -> set[bool]:
    return {hint_values[key.hint] for key in profile.groups if key.hint in hint_values}


def _get_single_value(values: set[bool]) -> bool | None:
    return next(iter(values)) if len(values) == 1 else None
