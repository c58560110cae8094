"""Write a command's results to files and stdout. If writing one file fails, none is replaced."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from lasso_cli.array_types import Cells
from lasso_cli.cli.output_options import ModelOutputOptions, OutputOptions
from lasso_cli.diagnostics.messages import create_diagnostic, rank_diagnostics
from lasso_cli.io import open_atomic
from lasso_cli.io.table_files import BatchMapper, generate_csv, generate_table_file
from lasso_cli.model.fitted import Diagnostic, FittedModel
from lasso_cli.persistence import documents
from lasso_cli.reporting.messages import print_diagnostics
lazy from lasso_cli.model.effect_table import build_effect_table
lazy from lasso_cli.persistence.model_file import format_model
lazy from lasso_cli.reporting.cells import build_effect_cells, build_model_cells
lazy from lasso_cli.reporting.effects import print_effects
lazy from lasso_cli.reporting.models import print_model, print_provenance
lazy from lasso_cli.reporting.plots import plot_model
lazy from lasso_cli.solver.kernel import COMPILED

type FileContents = Mapping[Path, Iterable[bytes]]


def write_files(file_contents: FileContents) -> None:
    with ExitStack() as stack:
        for path, chunks in file_contents.items():
            stream = stack.enter_context(open_atomic(path))
            stream.writelines(chunks)
            stream.flush()


def write_stdout(chunks: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()


def _is_json_path(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def report_diagnostics(output_options: OutputOptions, diagnostics: Sequence[Diagnostic]) -> None:
    if not output_options.quiet:
        print_diagnostics(diagnostics, output_options.verbose)


def report_result(
    output_options: OutputOptions,
    diagnostics: Sequence[Diagnostic],
    *,
    format_json: Callable[[], str],
    build_cells: Callable[[], Cells],
    print_tables: Callable[[], None],
    extra_files: FileContents | None = None,
) -> None:
    """Report a result that fits in memory. Only the requested formats are computed."""
    format_json = cache(format_json)
    file_contents = dict(extra_files or {})
    output_path = output_options.output
    if output_path and _is_json_path(output_path):
        file_contents[output_path] = [format_json().encode()]
    elif output_path:
        file_contents[output_path] = generate_table_file(
            output_path, lambda render: iter([render(build_cells())])
        )
    write_files(file_contents)

    report_diagnostics(output_options, diagnostics)
    if output_options.json:
        write_stdout([format_json().encode()])
    elif not (output_options.quiet and output_path):
        print_tables()


def report_model(
    model: FittedModel, output_options: ModelOutputOptions, is_loaded: bool = False
) -> None:
    """Report a model. If it `is_loaded` from a file, also print its provenance."""

    def print_tables() -> None:
        print_model(model)
        if is_loaded:
            print_provenance(model)

    diagnostics = list(model.diagnostics)
    if not is_loaded and not COMPILED:
        diagnostics = rank_diagnostics([*diagnostics, create_diagnostic("not_compiled")])
    report_result(
        output_options,
        diagnostics,
        format_json=lambda: format_model(model),
        build_cells=lambda: build_model_cells(model),
        print_tables=print_tables,
        extra_files=_render_model_plot(model, output_options),
    )


def report_effects(model: FittedModel, output_options: ModelOutputOptions) -> None:
    rows = build_effect_table(model)
    report_result(
        output_options,
        model.diagnostics,
        format_json=lambda: documents.format_json({"effects": [row._asdict() for row in rows]}),
        build_cells=lambda: build_effect_cells(rows),
        print_tables=lambda: print_effects(model, rows),
        extra_files=_render_model_plot(model, output_options),
    )


def _render_model_plot(model: FittedModel, output_options: ModelOutputOptions) -> FileContents:
    plot_path = output_options.plot
    if not plot_path:
        return {}
    return {plot_path: [plot_model(model, plot_path.suffix, output_options.plot_x)]}


def report_rows(
    output_options: OutputOptions,
    map_batches: BatchMapper,
    metadata: dict[str, Any],
    extra_files: FileContents | None = None,
) -> None:
    """Stream a table of any length, as CSV or as a JSON object of `metadata` and `rows`."""
    file_contents = dict(extra_files or {})
    output_path = output_options.output
    if output_path and _is_json_path(output_path):
        file_contents[output_path] = _generate_json(map_batches, metadata)
    elif output_path:
        file_contents[output_path] = generate_table_file(output_path, map_batches)
    elif not output_options.json:
        write_stdout(generate_csv(map_batches))
    write_files(file_contents)
    if output_options.json:
        write_stdout(_generate_json(map_batches, metadata))


def _format_json_batch(cells: Cells) -> bytes:
    """Return one JSON object per row, separated by commas. Non-finite numbers become null."""
    columns: list[list[Any]] = []
    for column in cells.values():
        if isinstance(column, list):
            columns.append(column)
        else:
            columns.append([value if math.isfinite(value) else None for value in column.tolist()])
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*columns, strict=True)]
    json_array = json.dumps(rows, allow_nan=False)
    return json_array.removeprefix("[").removesuffix("]").encode()


def _generate_json(map_batches: BatchMapper, metadata: dict[str, Any]) -> Iterator[bytes]:
    empty_document = json.dumps(metadata | {"rows": []}, allow_nan=False)
    prefix = empty_document.removesuffix("]}").encode()
    batches = filter(None, map_batches(_format_json_batch))
    # Compute the first batch before any output, so that an early error prints no partial document.
    yield prefix + next(batches, b"")
    for batch in batches:
        yield b",\n" + batch
    yield b"]}\n"
