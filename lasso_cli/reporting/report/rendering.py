"""Arrange a report's sections, and render them with the template."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined

from lasso_cli.model.fitted import Diagnostic, Scores
from lasso_cli.options.pricing import EvaluateOptions
from lasso_cli.reporting.evaluations import describe_sale_count
from lasso_cli.reporting.formatting import escape_control_characters, format_fixed
from lasso_cli.reporting.report import model_sections, study_sections
from lasso_cli.reporting.report.blocks import (
    Block,
    BulletList,
    Definitions,
    Heading,
    KeyFigures,
    Section,
)
from lasso_cli.text import format_count, format_list
from lasso_cli.version import __version__
from lasso_cli.workflows.report import Report

# (score, label, decimals, unit)
KEY_FIGURES = (
    ("mdape", "median error", 1, "%"),
    ("ppe10", "priced within 10%", 0, "%"),
    ("median_ratio", "median ratio", 3, ""),
    ("cod", "COD", 1, ""),
)
# In order of preference
FIT_SCORE_SOURCES = {
    "test": "the test sales of the fit",
    "cv": "cross-validation on the training sales",
    "valid": "the validation sales of the fit",
    "train": "the training sales, which flatter the model",
}
# These warnings change what the summary's figures mean.
SUMMARY_CODES = (
    "leak_kept",
    "scored_on_training_data",
    "evaluated_on_training_data",
    "holdout_not_found",
    "sales_chasing",
    "sales_outside_index",
    "prices_not_adjusted",
)


def render_report(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("lasso_cli.reporting.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: escape_control_characters(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    report = _remove_directories(report)
    sections = [section for section in _build_sections(report) if section.blocks]
    template = environment.get_template("template.html")
    return template.render(model_name=report.model_name, sections=sections)


def _remove_directories(report: Report) -> Report:
    """A report is shared, so it names the models without their paths, unless those are needed."""
    evaluation = report.evaluation
    paths = [model.name for model in evaluation.models] if evaluation else []
    if len({PurePath(path).name for path in paths}) < len(paths):
        return report
    report = replace(report, model_name=PurePath(report.model_name).name)
    if not evaluation:
        return report
    models = [model._replace(name=PurePath(model.name).name) for model in evaluation.models]
    diagnostics = []
    for diagnostic in evaluation.diagnostics:
        message = diagnostic.message
        for path in *paths, *(name for name, _ in evaluation.files):
            message = message.replace(path, PurePath(path).name)
        diagnostics.append(replace(diagnostic, message=message))
    return replace(report, evaluation=replace(evaluation, models=models, diagnostics=diagnostics))


def _build_sections(report: Report) -> list[Section]:
    data: list[Block] = []
    accuracy: list[Block] = []
    study: list[Block] = []
    effects: list[Block] = []
    index: list[Block] = []
    if report.model:
        data += model_sections.iter_training_data_blocks(report.model)
        accuracy += model_sections.iter_fit_score_blocks(report.model)
        effects += model_sections.iter_effect_blocks(report.model)
        if report.index:
            index += model_sections.iter_index_blocks(report.index, report.model.target.name)
    if report.evaluation:
        data += study_sections.iter_scored_data_blocks(report.evaluation)
        accuracy += study_sections.iter_error_blocks(report.evaluation)
        study += study_sections.iter_study_blocks(report.evaluation)
    return [
        Section("Summary", list(_iter_summary_blocks(report))),
        Section("Data", data),
        Section("Accuracy", accuracy),
        Section("Ratio study", study),
        Section("Effects", effects),
        Section("Price index", index),
        Section("Diagnostics", list(_iter_diagnostic_blocks(report))),
        Section("Provenance", [Definitions(_list_provenance(report))]),
    ]


def _iter_summary_blocks(report: Report) -> Iterator[Block]:
    model, evaluation = report.model, report.evaluation
    findings = []
    diagnostics: list[Diagnostic] = list(model.diagnostics) if model else []
    if evaluation:
        valuation = f" at {report.options.as_of}" if report.options.as_of else ""
        adjustment = " Prices are adjusted to that date." if report.options.time_adjust else ""
        sales = describe_sale_count(evaluation)
        yield f"Estimates of {evaluation.target}{valuation}, compared with {sales}.{adjustment}"
        yield _build_key_figures(evaluation.overall[0])
        findings += study_sections.list_findings(evaluation)
        diagnostics += evaluation.diagnostics
    elif model:
        role = next(role for role in FIT_SCORE_SOURCES if role in model.scores)
        yield (
            f"A model of {model.target.name}, from {format_count(model.rows.used, 'sale')}. "
            f"These figures come from {FIT_SCORE_SOURCES[role]}."
        )
        yield _build_key_figures(model.scores[role])
        findings.append("No sales were given to `lasso report`, so there is no ratio study.")
    findings += [item.message for item in diagnostics if item.code in SUMMARY_CODES]
    yield BulletList(findings)


def _build_key_figures(scores: Scores) -> KeyFigures:
    values_by_label = {}
    for key, label, decimals, unit in KEY_FIGURES:
        if scores.get(key) is not None:
            values_by_label[label] = format_fixed(scores[key], decimals) + unit
    return KeyFigures(values_by_label)


def _iter_diagnostic_blocks(report: Report) -> Iterator[Block]:
    for title, result in ("The fit", report.model), ("The ratio study", report.evaluation):
        if not (result and result.diagnostics):
            continue
        messages = []
        for diagnostic in result.diagnostics:
            prefix = "Warning. " if diagnostic.severity == "warning" else ""
            messages.append(prefix + diagnostic.message)
        yield Heading(title)
        yield BulletList(messages)


def _list_provenance(report: Report) -> list[tuple[str, str]]:
    definitions = [("Model", report.model_name)]
    if report.model:
        definitions += model_sections.list_model_provenance(report.model)
    for path, (sha256, sheet) in report.evaluation.files if report.evaluation else ():
        description = model_sections.describe_file(PurePath(path).name, sheet, sha256)
        definitions.append(("Ratio study input", description))
    defaults = EvaluateOptions().to_dict()
    settings = []
    for name, value in replace(report.options, compare=None).to_dict().items():
        if value and value != defaults.get(name):
            text = format_list(map(str, value)) if isinstance(value, list) else value
            settings.append(f"{name}: {text}")
    if settings:
        definitions.append(("Ratio study options", "; ".join(settings)))
    definitions.append(("Report by", f"lasso-cli {__version__}"))
    return definitions
