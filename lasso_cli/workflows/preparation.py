"""From a table and the column options to column specs, statistics and a design specification."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lasso_cli.formula.nodes import Node, Term, make_column, make_node
from lasso_cli.inference.names import is_sale_attribute_name
from lasso_cli.inference.target import has_few_negatives, infer_target, is_positive_amount
from lasso_cli.io import Table
from lasso_cli.options.groups import ColumnOptions
from lasso_cli.preprocessing.binding import bind_condition
from lasso_cli.preprocessing.hashing import Holdout
from lasso_cli.preprocessing.inputs import DesignSpec
from lasso_cli.preprocessing.sale_time import (
    SaleCalendar,
    build_time_expression,
    find_time_units,
    fit_sale_calendar,
)
from lasso_cli.preprocessing.sales import SalesReader
from lasso_cli.preprocessing.specs import ColumnSpec, Role, find_column_by_role
from lasso_cli.preprocessing.statistics import ColumnStatistics, compute_column_statistics
from lasso_cli.preprocessing.validation import check_target
from lasso_cli.workflows.column_request import ColumnRequest

MAX_HASHED_COLUMN_COUNT = 6  # with the price, they draw a sample that ignores the order of rows
SALE_ROLES = (Role.TARGET, Role.OTHER_PRICE, Role.SALE_DATE, Role.SALE_YEAR, Role.SALE_MONTH)


@dataclass(frozen=True, eq=False)
class PreparedData:
    table: Table
    reader: SalesReader
    statistics: ColumnStatistics
    specs: dict[str, ColumnSpec]
    leaks: list[str]
    calendar: SaleCalendar
    design_spec: DesignSpec

    @property
    def units(self) -> dict[str, str]:
        return {name: self.table.get_unit(name) for name in self.specs if self.table.get_unit(name)}

    def build_presale_condition(self) -> Node | None:
        """Whether the house was built no earlier than the year of sale, so it may postdate it."""
        name, time = find_column_by_role(self.specs, Role.YEAR_BUILT), self.calendar.time
        source = self.specs[name].build_source(name) if name else None
        if not (time and source and source in self.reader.sources):
            return None
        return make_node(">=", source, make_node("floor", time))

    def list_house_conditions(self) -> list[str]:
        """The parts of --where that a house which has not sold can meet."""

        def is_about_sale(name: str) -> bool:
            is_timed = self.specs[name].role in SALE_ROLES or self.specs[name].type == "date"
            return is_timed or is_sale_attribute_name(name)

        parts = self.reader.where.list_operands("and") if self.reader.where else []
        return [str(part) for part in parts if not any(map(is_about_sale, part.list_columns()))]


def prepare_data(
    table: Table,
    options: ColumnOptions,
    *,
    robust: bool | None = False,
    fold_key: Node | None = None,
    fold_columns: Collection[str] = (),
    keeps_constants: bool = False,
    holdout: Holdout | None = None,
) -> PreparedData:
    """`robust` None decides by the target. `fold_columns` are not features by default."""
    target = table.find_column(options.target) if options.target else infer_target(table)
    check_target(table, target)
    weight_column = table.find_column(options.row_weights) if options.row_weights else None
    reserved = dict.fromkeys(fold_columns, Role.FOLDS) | {target: Role.TARGET}
    if weight_column:
        reserved[weight_column] = Role.WEIGHTS
    request = ColumnRequest(table, options, target, reserved)
    reader = SalesReader(
        target,
        request.list_inference_sources(),
        table.date_columns,
        where=bind_condition(options.where, table),
        holdout=holdout,
        weight_column=weight_column,
        skips_zeros=not options.target,
        keys=(*([fold_key] if fold_key else []), *request.list_leak_partners()),
    )
    hashed = (
        None
        if robust is False
        else tuple(sorted(reader.sources, key=str)[:MAX_HASHED_COLUMN_COUNT])
    )
    statistics = compute_column_statistics(table, reader, hashed)
    if robust is None:
        robust = is_positive_amount(target, statistics.sample.prices)
    first_reader, reader = reader, _apply_target_rules(reader, options, robust, statistics)
    has_other_rows = statistics.target.low <= 0 and reader != first_reader
    if has_other_rows:
        statistics = compute_column_statistics(table, reader, hashed)

    specs, leaks = request.infer_specs(statistics, keeps_constants)
    terms = request.build_terms(specs)
    used = list(dict.fromkeys(name for term in terms for name in term.node.list_columns()))
    columns = {name: _get_column_source(name, specs[name], statistics) for name in used}
    units = find_time_units(specs, used, statistics.sample)
    calendar = fit_sale_calendar(
        specs, units, {n: s for n, s in columns.items() if s}, statistics.sample
    )
    if robust or options.expand:
        terms = _combine_year_and_month(terms, specs, units)
    design_spec = _build_design_spec(
        DesignSpec(terms, robust, options.expand), request, specs, calendar
    )

    time_keys = map(make_column, calendar.time.list_columns()) if calendar.time else ()
    keys = (*([fold_key] if fold_key else []), *time_keys)
    reader = replace(reader, sources=design_spec.sources, keys=keys, missing=options.missing)
    extended = statistics.add_sources(reader.sources)
    has_blanks = extended and any(extended.summaries[s].missing_count for s in reader.sources)
    if not extended or (has_blanks and options.missing != "fill"):
        scanned = replace(reader, keys=(*keys, *(hashed or ()), *filter(None, columns.values())))
        extended = compute_column_statistics(table, scanned, hashed)
    return PreparedData(table, reader, extended, specs, leaks, calendar, design_spec)


def _apply_target_rules(
    reader: SalesReader, options: ColumnOptions, is_robust: bool, statistics: ColumnStatistics
) -> SalesReader:
    is_logged = (is_robust or options.expand) if options.log_target is None else options.log_target
    if is_robust and is_logged and has_few_negatives(statistics.sample.prices):
        return replace(reader, is_logged=True, skips_zeros=True, skips_negatives=True)
    # Beside negative values, zero is a value like any other.
    return replace(
        reader, is_logged=is_logged, skips_zeros=reader.skips_zeros and statistics.target.low >= 0
    )


def _get_column_source(name: str, spec: ColumnSpec, statistics: ColumnStatistics) -> Node | None:
    source = spec.build_source(name) if spec.type == "category" else make_column(name)
    return source if source in statistics.summaries else None


def _combine_year_and_month(
    terms: Sequence[Term], specs: dict[str, ColumnSpec], units: dict[str, str]
) -> list[Term]:
    """A year and a month of sale are one time, so that a curve can follow the market by month."""
    time = build_time_expression(specs, units)
    parts = time.list_columns() if time else []
    others = [term for term in terms if term.node.column_name not in parts]
    if not time or len(parts) < 2 or len(others) != len(terms) - 2:
        return list(terms)
    sources = (specs[name].build_source(name) for name in parts)
    return [Term(time.with_args(*sources), "+".join(parts)), *others]


def _build_design_spec(
    spec: DesignSpec, request: ColumnRequest, specs: dict[str, ColumnSpec], calendar: SaleCalendar
) -> DesignSpec:
    typed = (node for term in request.terms for node in term.node.iter_nodes() if node.op == "cat")
    explicit_columns = {name for node in typed for name in node.list_columns()}
    categories = (source for source in spec.sources if source.op == "cat")
    explicit = (
        s
        for s in categories
        if not explicit_columns.isdisjoint(s.list_columns()) or s.args[0].op in ("month", "quarter")
    )
    times = (
        source for source in spec.sources if calendar.columns.issuperset(source.list_columns())
    )
    names = (find_column_by_role(specs, role) for role in (Role.LATITUDE, Role.LONGITUDE))
    axes = [specs[name].build_source(name) for name in names if name]
    has_both_axes = len(axes) == 2 and set(axes) <= set(spec.sources)
    return replace(
        spec,
        explicit_categories=frozenset(explicit),
        time_sources=frozenset(times),
        coordinates=(axes[0], axes[1]) if has_both_axes else None,
    )
