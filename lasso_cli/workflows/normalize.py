"""`normalize`: each column's centre and scale, and the table with those columns normalized."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from lasso_cli.array_types import Cells
from lasso_cli.diagnostics.table import diagnose_table
from lasso_cli.errors import DataError, OptionError
from lasso_cli.formula.evaluator import Evaluator
from lasso_cli.formula.nodes import TEXT_FUNCTIONS, Node, Term, is_multi_column, make_column
from lasso_cli.formula.parser import parse_expression
from lasso_cli.inference import names
from lasso_cli.inference.values import is_row_number
from lasso_cli.io import Chunk, Progress, Source, Table, read_table, start_workers
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.options.jobs import NormalizeOptions
from lasso_cli.persistence.scales_file import Scales, read_scales
from lasso_cli.preprocessing.binding import bind_terms, check_types
from lasso_cli.preprocessing.numeric import check_magnitude
from lasso_cli.solver.moments import Moments
from lasso_cli.solver.scaling import compute_scaling
from lasso_cli.version import __version__

CONSTANT_NAME, CONSTANT_EXPRESSION = "constant", "1"


@dataclass(frozen=True, eq=False)
class NormalizedTable:
    table: Table
    scales: Scales
    parses_numbers: bool = False  # in the columns that pass through, which are otherwise text

    def iter_rendered[T](self, render: Callable[[Cells], T]) -> Iterator[T]:
        """Each chunk's output. A column is normalized in place, and another term comes last."""
        table = self.table
        headers = {name: table.lookup_column(name) or name for name in self.scales.expressions}
        expressions = self.scales.expressions
        constants = [headers[name] for name in headers if expressions[name] == CONSTANT_EXPRESSION]
        columns = [*constants, *table.column_names]
        job = _NormalizeJob(self.scales, headers, columns, table.date_columns, self.parses_numbers)
        return table.map_chunks(partial(job.render_chunk, render), "Normalizing")

    def list_diagnostics(self) -> list[Diagnostic]:
        nodes = map(parse_expression, self.scales.expressions.values())
        return list(
            diagnose_table(self.table, [name for node in nodes for name in node.list_columns()])
        )


@contextmanager
def normalize_table(
    sources: Sequence[Source], options: NormalizeOptions, progress: Progress | None = None
) -> Iterator[NormalizedTable]:
    scales = read_scales(options.scales) if options.scales else None
    with start_workers(None, progress) as workers:
        table = read_table(
            sources,
            options,
            workers,
            verbatim=lambda _: True,
            day_first=scales.day_first if scales else None,
            is_date_column=names.is_date_name,
        )
        if scales:
            terms = []
            for name, text in scales.expressions.items():
                if text == CONSTANT_EXPRESSION:
                    _check_constant_name(name, table)
                else:
                    terms.append(Term(parse_expression(text), name))
            _bind_numeric_terms(terms, table)
        yield NormalizedTable(table, scales or _fit_scales(table, options))


def _check_constant_name(name: str, table: Table, term_names: Collection[str] = ()) -> None:
    if table.lookup_column(name) or name in term_names:
        raise DataError(
            f"--add-constant writes the column `{name}`, and a column or term has that name. "
            "Rename it."
        )


def _bind_numeric_terms(terms: Sequence[Term], table: Table) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for term in bind_terms(terms, table):
        node = term.node
        is_text = node.op in TEXT_FUNCTIONS or (
            node.op == "column" and table.get_kind(node.value) == "text"
        )
        if is_text or is_multi_column(node):
            raise OptionError(
                f"`normalize` takes numeric terms only, and `{node}` makes several columns."
            )
        check_types(node, table)
        name = term.name or node.label
        header = table.lookup_column(name)  # a column may only be replaced by a function of itself
        if nodes.setdefault(name, node) != node or (header and header not in node.list_columns()):
            raise OptionError(f"The name `{name}` is taken. Give the term another.")
    return nodes


def _list_default_terms(table: Table) -> list[Term]:
    """All numbers but ids, row numbers, postal codes and the price."""
    columns = []
    for name in table.column_names:
        is_excluded = names.rank_id_name(name) or names.rank_price_name(name) > 1
        if (
            table.get_kind(name) == "number"
            and not is_excluded
            and not names.is_postal_code_name(name)
        ):
            columns.append(name)
    measures = next(table.map_chunks(partial(_drop_row_numbers, columns), "Reading")) or columns
    return [Term(make_column(name)) for name in measures]


def _drop_row_numbers(columns: list[str], chunk: Chunk) -> list[str]:
    return [name for name in columns if not is_row_number(name, chunk.get_numbers(name))]


def _fit_scales(table: Table, options: NormalizeOptions) -> Scales:
    nodes = _bind_numeric_terms(options.features or _list_default_terms(table), table)
    if not nodes:
        raise DataError(
            f"{table.name} has no numeric column to normalize. Name one with --features."
        )
    totals: dict[str, Moments] = {}
    for parts in table.map_chunks(partial(_summarize_chunk, nodes, table.date_columns), "Summing"):
        for name, part in parts.items():
            totals[name] = totals[name].merge_with(part) if name in totals else part
    expressions, centres, scales = {}, {}, {}
    if options.add_constant:
        _check_constant_name(CONSTANT_NAME, table, nodes)
        scaling = compute_scaling(options.method, np.ones(1), np.zeros(1), table.row_count)
        expressions[CONSTANT_NAME] = CONSTANT_EXPRESSION
        centres[CONSTANT_NAME], scales[CONSTANT_NAME] = 0.0, scaling.constant
    for name in nodes:
        if name not in totals:
            check_magnitude(name, np.inf, -np.inf)
        total = totals[name]
        variance = np.maximum(total.squares, 0) / total.weight
        scaling = compute_scaling(
            options.method, total.mean, variance, total.weight, ddof=options.ddof
        )
        centres[name], scales[name] = float(scaling.centre[0]), float(scaling.scale[0])
    expressions |= {name: str(node) for name, node in nodes.items()}
    return Scales(
        __version__, options.method, options.ddof, table.day_first, expressions, centres, scales
    )


def _summarize_chunk(
    nodes: dict[str, Node], date_columns: frozenset[str], chunk: Chunk
) -> dict[str, Moments]:
    evaluator, parts = Evaluator.from_chunk(chunk, date_columns), {}
    for name, node in nodes.items():
        values = evaluator.evaluate_numbers(node)
        values = values[~np.isnan(values)]
        if len(values):
            check_magnitude(name, values.min(), values.max())
            parts[name] = Moments.from_rows(np.empty((len(values), 0)), values)
    return parts


@dataclass(frozen=True, eq=False)
class _NormalizeJob:
    scales: Scales
    headers: dict[str, str]  # by term name
    columns: Sequence[str]  # in output order; other terms follow
    date_columns: frozenset[str]
    parses_numbers: bool

    def render_chunk[T](self, render: Callable[[Cells], T], chunk: Chunk) -> T:
        evaluator, scales = Evaluator.from_chunk(chunk, self.date_columns), self.scales
        normalized, cells = Cells(), Cells()
        for name, text in scales.expressions.items():
            values = evaluator.evaluate_numbers(parse_expression(text))
            normalized[self.headers[name]] = (values - scales.centres[name]) / scales.scales[name]
        for name in self.columns:
            if name in normalized:
                cells[name] = normalized[name]
            elif names.rank_id_name(name):
                cells[name] = chunk.get_text(name)
            elif self.parses_numbers and chunk.get_kind(name) == "number":
                cells[name] = chunk.get_numbers(name)
            else:
                cells[name] = chunk.get_text_with_decimal_points(name)
        return render(cells | normalized)
