"""The `normalize` command."""

import sys

from lasso_cli.cli.command import Command, Invocation
from lasso_cli.cli.output_options import NormalizeOutputOptions
from lasso_cli.options.jobs import NormalizeOptions
lazy from lasso_cli.cli.results import report_diagnostics, report_rows
lazy from lasso_cli.persistence.documents import format_json
lazy from lasso_cli.persistence.scales_file import Scales
lazy from lasso_cli.reporting.formatting import format_number
lazy from lasso_cli.reporting.messages import print_notes, show_progress
lazy from lasso_cli.text import format_list
lazy from lasso_cli.workflows.normalize import normalize_table


def run_normalize(invocation: Invocation[NormalizeOptions, NormalizeOutputOptions]) -> None:
    """Centre and scale the numeric columns.

    It prints CSV, in which the other columns pass through unchanged.

    \b
    Example:
      lasso normalize train.csv --method l2 --save-scales scales.json -o a.csv
      lasso normalize test.csv --scales scales.json -o b.csv
    """
    output_options = invocation.output_options
    prints_to_terminal = sys.stdout.isatty() and not output_options.output
    with (
        show_progress(not output_options.quiet and not prints_to_terminal) as progress,
        normalize_table(invocation.data_sources, invocation.options, progress) as result,
    ):
        scales_document = result.scales.to_document()
        extra_files = {}
        if output_options.save_scales:
            extra_files[output_options.save_scales] = [format_json(scales_document).encode()]
        report_rows(output_options, result.iter_rendered, scales_document, extra_files)
        diagnostics = result.list_diagnostics()
    report_diagnostics(output_options, diagnostics)
    if not output_options.quiet:
        print_notes([_format_scales(result.scales)])


def _format_scales(scales: Scales) -> str:
    items = []
    for name, scale in scales.scales.items():
        center = scales.centres[name]
        items.append(f"{name} ({format_number(center, 8)}; {format_number(scale, 8)})")
    return f"Normalized by {scales.method} (centre; scale): {format_list(items, max_count=20)}."


COMMAND = Command("normalize", run_normalize, ("data",), NormalizeOptions, NormalizeOutputOptions)
