"""The sections of the report that describe the model and its training data."""

from collections.abc import Iterator
from functools import partial

from lasso_cli.model.fitted import FittedModel
from lasso_cli.model.index_series import IndexSeries
from lasso_cli.reporting.formatting import format_fixed, format_number
from lasso_cli.reporting.model_summary import describe_model_kind
from lasso_cli.reporting.models import format_effect_size, list_nondefault_options
from lasso_cli.reporting.plots.effects import draw_effects
from lasso_cli.reporting.plots.price_index import draw_index
from lasso_cli.reporting.price_index import build_index_table, describe_index
from lasso_cli.reporting.ratio_tables import TextTable
from lasso_cli.reporting.report.blocks import Block, Definitions, Heading, render_image
from lasso_cli.text import format_count, format_list

MAX_LISTED_EFFECT_COUNT = 15
MAX_LISTED_COLUMN_COUNT = 200
MAX_LISTED_PERIOD_COUNT = 40
SCORED_SALES = {
    "train": "training sales",
    "cv": "cross-validation",
    "valid": "validation sales",
    "test": "test sales",
}


def build_row_table(read_count: int, excluded_counts: dict[str, int], use: str) -> TextTable:
    """`use` labels the rows that remain."""
    rows = [("read", f"{read_count:,}")]
    for reason, count in excluded_counts.items():
        if count:
            rows.append((f"excluded: {reason}", f"{count:,}"))
    rows.append((use, f"{read_count - sum(excluded_counts.values()):,}"))
    return TextTable(("rows", "count"), rows)


def iter_training_data_blocks(model: FittedModel) -> Iterator[Block]:
    yield Heading("Sales that the model was fitted to")
    excluded_counts = model.rows.left_out | {"outliers, given weight 0": model.rows.outliers}
    yield build_row_table(model.rows.read, excluded_counts, "fitted")
    used_columns = model.design.find_used_columns(model.build_coefficient_matrix())
    columns_by_status: dict[str, list[str]] = {"Columns used": [], "Dropped by the lasso": []}
    for name in model.design.source_columns:
        status = "Columns used" if name in used_columns else "Dropped by the lasso"
        columns_by_status[status].append(name)
    columns_by_status["Excluded"] = [
        f"{name} ({reason})" for name, reason in model.columns_left_out.items()
    ]
    definitions = []
    for status, names in columns_by_status.items():
        if names:
            definitions.append((status, format_list(names, MAX_LISTED_COLUMN_COUNT)))
    yield Definitions(definitions)


def iter_fit_score_blocks(model: FittedModel) -> Iterator[Block]:
    yield Heading("When the model was fitted")
    rows = []
    for role, scores in model.scores.items():
        row = [SCORED_SALES.get(role, role.replace("_", " "))]
        row += [format_fixed(scores.get(key), 1) for key in ("mdape", "ppe10", "cod")]
        row += [format_fixed(scores.get(key), 3) for key in ("median_ratio", "prd", "r2")]
        rows.append(row)
    headers = ("scored on", "median error, %", "within 10%, %", "COD", "median ratio", "PRD", "R2")
    notes = ["Scores on the training sales flatter a model."]
    if "cv" in model.scores:
        notes.append("In cross-validation, each sale is priced by a model fitted without it.")
    if model.target.logged:
        notes.append("R2 is of the logs.")
    yield TextTable(headers, rows, [" ".join(notes)])


def iter_effect_blocks(model: FittedModel) -> Iterator[Block]:
    sizes = {name: size for name, size in model.importance.items() if size > 0}
    if not sizes:
        yield "The model uses no column, so it gives every house the same price."
        return
    yield (
        "Each panel shows how the estimate of a typical house changes with one column, the others "
        "held fixed. Effects describe the model, and not what a renovation would earn."
    )
    yield render_image(partial(draw_effects, model=model, has_path=False), "The largest effects")
    rows = [(name, format_effect_size(size, model)) for name, size in sizes.items()]
    notes = ["The typical effect is the standard deviation of a column's effect over the sales."]
    if len(rows) > MAX_LISTED_EFFECT_COUNT:
        omitted_count = len(rows) - MAX_LISTED_EFFECT_COUNT
        notes.append(f"Not shown: {format_count(omitted_count, 'smaller effect')}.")
    yield TextTable(("column", "typical effect"), rows[:MAX_LISTED_EFFECT_COUNT], notes)


def iter_index_blocks(series: IndexSeries, target_name: str) -> Iterator[Block]:
    yield (
        f"The price level {describe_index(series)}. Unlike a median price, it does not move with "
        "the mix of houses that sold."
    )
    draw = partial(draw_index, series=series, target_name=target_name)
    yield render_image(draw, "The price index", height=3.6)
    table = build_index_table(series)
    if len(table.rows) > MAX_LISTED_PERIOD_COUNT:
        note = f"The last {MAX_LISTED_PERIOD_COUNT} periods. `lasso show --index` lists them all."
        table = table._replace(rows=table.rows[-MAX_LISTED_PERIOD_COUNT:], notes=[note])
    yield table


def list_model_provenance(model: FittedModel) -> list[tuple[str, str]]:
    fit = model.chosen
    terms = f"{fit.nonzero_count:,} of {format_count(len(model.design.features), 'term')} kept"
    penalty = f"lambda {format_number(fit.lambda_, 7)}"
    if model.choice:
        penalty += f": {model.choice.reason}"
    status = "Certified optimal" if fit.certificate.converged else "Short of the optimum"
    definitions = [
        ("Method", f"Lasso of {model.target.fitted_name}, {terms}. {describe_model_kind(model)}."),
        ("Penalty", penalty),
        ("Solution", f"{status}: KKT error {fit.certificate.kkt:.1e}"),
        ("Fitted by", f"lasso-cli {model.program_version}"),
        ("Fit options", "; ".join(list_nondefault_options(model))),
    ]
    for item in model.inputs:
        description = describe_file(item.file, item.sheet, item.sha256)
        definitions.append((f"Fit input ({item.role})", description))
    return definitions


def describe_file(name: str, sheet: str, sha256: str) -> str:
    source = f"{name}, sheet {sheet}" if sheet else name
    return f"{source}, SHA-256 {sha256}"
