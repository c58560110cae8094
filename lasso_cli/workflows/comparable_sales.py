"""`--comparables` and `--comparables-output`, for `predict` and `evaluate`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from lasso_cli.array_types import Cells
from lasso_cli.comparables.grid import Grid, GridBuilder
from lasso_cli.comparables.identity import KeyReader
from lasso_cli.comparables.matcher import Matcher, fit_matcher
from lasso_cli.comparables.sales import read_comparable_sales
from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.diagnostics.table import diagnose_table
from lasso_cli.errors import DataError
from lasso_cli.formula.nodes import Node
from lasso_cli.formula.parser import parse_expression
from lasso_cli.io import Chunk, Table, Workers, as_sources, normalize_name, open_atomic, read_table
from lasso_cli.io.table_files import generate_table_file
from lasso_cli.model.fitted import Diagnostic, FittedModel
from lasso_cli.model.predictor import Predictor
from lasso_cli.options.declare import Frame
from lasso_cli.options.pricing import EvaluateOptions, PredictOptions
from lasso_cli.preprocessing.sales import SalesReader, format_row_counts
from lasso_cli.preprocessing.validation import check_target
from lasso_cli.workflows.fit_conditions import bind_applicable_conditions, join_conditions
from lasso_cli.workflows.labels import LabelRanker, choose_label_column, is_label_candidate

GRID_BATCH_ROW_COUNT = 20_000
MIN_DISTINCT_ID_SHARE = 0.25  # of the rows; repeat sales and copies share an id

type ChunkFilter = Callable[[Chunk], Chunk]  # it must be picklable


@dataclass(frozen=True, eq=False)
class Comparables:
    """The comparable sales for the rows of `table`."""

    table: Table
    predictor: Predictor
    matcher: Matcher
    label_column: str | None
    diagnostics: list[Diagnostic]

    def iter_grids(self, select_rows: ChunkFilter) -> Iterator[Grid]:
        builder = GridBuilder.from_matcher(self.predictor, self.matcher, self.label_column)
        return self.table.map_chunks(partial(_build_grid, builder, select_rows), "Comparing")

    def write_grid(self, file: Path, select_rows: ChunkFilter) -> None:
        label_name = self.label_column or "line"

        def map_batches(render: Callable[[Cells], Any]) -> Iterator[Any]:
            for grid in self.iter_grids(select_rows):
                for start in range(0, max(len(grid.subjects), 1), GRID_BATCH_ROW_COUNT):
                    rows = slice(start, start + GRID_BATCH_ROW_COUNT)
                    yield render(grid.to_cells(self.matcher.sales, label_name, rows))

        with open_atomic(file) as stream:
            stream.writelines(generate_table_file(file, map_batches))


def load_comparables(
    predictor: Predictor,
    table: Table,
    options: PredictOptions | EvaluateOptions,
    workers: Workers,
    rank_label: LabelRanker,
) -> Comparables:
    """`predictor` is bound to `table`, which has the text of each candidate label column."""
    model = predictor.model
    assert model
    sale_predictor = replace(predictor, valuation_date=None, defaults={}, absent_columns=())
    sale_table = _read_sale_table(sale_predictor, options, workers, rank_label)
    target = _find_target(sale_table, options, model)
    try:
        sale_predictor = sale_predictor.bind_table(sale_table, suggests_as_of=False)
    except DataError as error:
        raise DataError(f"--comparables: {error}") from None

    label = _choose_id_column(table, model, rank_label)
    sale_label = _choose_id_column(sale_table, model, rank_label)
    if sale_label and not _has_distinct_cells(sale_table, sale_label):
        sale_label = None
    shares_label = label and sale_label and normalize_name(label) == normalize_name(sale_label)
    sources = _list_shared_sources(predictor, sale_predictor)
    sale_keys = _create_key_reader(sale_table, model, sources, sale_label, target)
    subject_keys = _create_key_reader(
        table, model, sources, label if shares_label else None, target
    )
    reader = _create_sales_reader(sale_predictor, sale_table, target)
    sales, excluded_counts = read_comparable_sales(
        sale_table, sale_predictor, reader, sale_keys, sale_label
    )
    matcher = fit_matcher(sales, subject_keys, options.comparable_count, options.interval)

    diagnostics = list(diagnose_table(sale_table, [target, *model.design.numeric_columns]))
    diagnostics.append(create_diagnostic("comparables_used", count=len(sales)))
    if excluded_counts:
        counts = format_row_counts(excluded_counts)
        diagnostics.append(create_diagnostic("comparables_excluded", counts=counts))
    return Comparables(table, predictor, matcher, label, diagnostics)


def _read_sale_table(
    predictor: Predictor,
    options: PredictOptions | EvaluateOptions,
    workers: Workers,
    rank_label: LabelRanker,
) -> Table:
    source = options.comparables
    assert source and predictor.model
    date_keys = set(map(normalize_name, predictor.design.date_columns))
    return read_table(
        as_sources(source.data if isinstance(source, Frame) else source),
        options,
        workers,
        verbatim=partial(is_label_candidate, predictor.model.columns, rank_label),
        expected_columns=predictor.required_columns,
        day_first=predictor.day_first,
        units=predictor.design.units,
        is_date_column=lambda name: normalize_name(name) in date_keys,
    )


def _choose_id_column(table: Table, model: FittedModel, rank_label: LabelRanker) -> str | None:
    """The label column, unless it is a feature, as `district_id` would be."""
    label = choose_label_column(table, model.columns, rank_label)
    feature_keys = map(normalize_name, model.design.source_columns)
    return None if label and normalize_name(label) in feature_keys else label


def _has_distinct_cells(table: Table, name: str) -> bool:
    cells = set[str]().union(*table.map_chunks(methodcaller("get_text", name), "Reading"))
    return len(cells) >= MIN_DISTINCT_ID_SHARE * table.row_count


def _find_target(
    sale_table: Table, options: PredictOptions | EvaluateOptions, model: FittedModel
) -> str:
    """The column that `evaluate --target` names, if the sales have it, or else the model's."""
    name = options.target if isinstance(options, EvaluateOptions) else None
    if not (name and sale_table.lookup_column(name)):
        name = model.target.name
    if not sale_table.lookup_column(name):
        raise DataError(f"--comparables: {sale_table.name} has no column `{name}` of sale prices.")
    check_target(sale_table, sale_table.find_column(name))
    return sale_table.find_column(name)


def _list_shared_sources(predictor: Predictor, sale_predictor: Predictor) -> tuple[Node, ...]:
    """The inputs that both tables record, except those that depend on the time of sale."""
    assert predictor.model
    unshared = {*predictor.constants, *sale_predictor.constants, *predictor.model.calendar.columns}
    sources = predictor.design.sources
    return tuple(source for source in sources if unshared.isdisjoint(source.list_columns()))


def _create_key_reader(
    table: Table, model: FittedModel, sources: tuple[Node, ...], id_column: str | None, target: str
) -> KeyReader:
    time_columns = tuple(model.calendar.units)
    has_times = all(map(table.lookup_column, time_columns))
    has_prices = table.lookup_column(target) and table.get_kind(target) == "number"
    return KeyReader(
        sources, id_column, time_columns if has_times else (), target if has_prices else None
    )


def _create_sales_reader(predictor: Predictor, table: Table, target: str) -> SalesReader:
    """The fit's --where applies, except for its conditions on the time of sale."""
    model = predictor.model
    assert model
    text = model.options.get("where")
    parts = parse_expression(str(text)).list_operands("and") if text else []
    time_keys = set(map(normalize_name, model.calendar.columns))
    conditions = []
    for condition in bind_applicable_conditions(parts, table):
        if time_keys.isdisjoint(map(normalize_name, condition.list_columns())):
            conditions.append(condition)
    values = (item.value for item in predictor.design.inputs)  # they may read further columns
    return SalesReader(
        target,
        (*predictor.design.sources, *values),
        table.date_columns.union(predictor.design.date_columns),
        where=join_conditions(conditions),
        skips_zeros=model.target.skips_zeros,
        constants=predictor.constants,
    )


def _build_grid(builder: GridBuilder, select_rows: ChunkFilter, chunk: Chunk) -> Grid:
    return builder.build_grid(select_rows(chunk))
