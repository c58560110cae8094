"""The sections of the report that describe the ratio study."""

from collections.abc import Iterator
from functools import partial

from lasso_cli.evaluation.result import Evaluation
from lasso_cli.evaluation.standards import get_verdict
from lasso_cli.reporting import ratio_tables
from lasso_cli.reporting.plots.ratios import draw_groups, draw_ratios
from lasso_cli.reporting.report.blocks import Block, Definitions, Heading, render_image
from lasso_cli.reporting.report.model_sections import build_row_table
from lasso_cli.text import format_count, format_list

MAX_LISTED_GROUP_COUNT = 200
GLOSSARY = (
    ("Ratio", "The estimate divided by the sale price. The median ratio is the overall level."),
    ("Weighted mean ratio", "The total of the estimates divided by the total of the prices."),
    ("COD", "Coefficient of dispersion: the mean distance of the ratios from their median, in %."),
    ("PRD", "Price-related differential. Above 1, expensive houses have the lower ratios."),
    ("PRB", "Price-related bias: the relative change in the ratio when the value doubles."),
    ("MKI", "Modified Kakwani index. Below 1, expensive houses have the lower ratios."),
    ("Verdict", "A statistic is not met only if its whole 95% interval is out of range."),
)


def list_findings(evaluation: Evaluation) -> list[str]:
    """Summarize the verdicts, overall and by group."""
    names_by_verdict: dict[str, list[str]] = {}
    for key, name in ratio_tables.STATISTIC_NAMES.items():
        verdict = get_verdict(evaluation.overall[0], key, evaluation.ranges)
        if verdict:
            names_by_verdict.setdefault(verdict.value, []).append(name)
    findings = []
    for label, names in names_by_verdict.items():
        findings.append(f"{label.capitalize()}: {', '.join(names)}.")
    findings += ratio_tables.describe_unbiased_values(evaluation)
    for term, groups in evaluation.groupings.items():
        failed_names = []
        for name, scores in groups.items():
            if ratio_tables.has_failed_median(scores, evaluation.ranges):
                failed_names.append(name)
        share = f"{len(failed_names) or 'none'} of {format_count(len(groups), 'group')}"
        detail = f": {format_list(failed_names)}" if failed_names else ""
        findings.append(
            f"By {term}, the median ratio is significantly out of range in {share}{detail}."
        )
    return findings


def iter_scored_data_blocks(evaluation: Evaluation) -> Iterator[Block]:
    yield Heading("Sales in the ratio study")
    trimmed_count = int(evaluation.overall[0]["trimmed"] or 0)
    excluded_counts = evaluation.excluded_counts | {"extreme ratios, trimmed": trimmed_count}
    # The reader skips the fitted rows of a file with held-out sales, and does not count them.
    unscored_count = evaluation.read_row_count - int(evaluation.overall[0]["n"] or 0)
    excluded_counts["not held out of the fit"] = unscored_count - sum(excluded_counts.values())
    yield build_row_table(evaluation.read_row_count, excluded_counts, "scored")


def iter_error_blocks(evaluation: Evaluation) -> Iterator[Block]:
    yield Heading("On the sales in the ratio study")
    scores = evaluation.overall[0]
    yield ratio_tables.build_error_table({key: scores[key] for key in scores if key != "rss"})
    if evaluation.models:
        yield Heading("Compared with other models")
        yield ratio_tables.build_comparison_table(evaluation)


def iter_study_blocks(evaluation: Evaluation) -> Iterator[Block]:
    yield ratio_tables.build_study_table(evaluation)
    yield Definitions(GLOSSARY)
    draw = partial(draw_ratios, evaluation=evaluation)
    yield render_image(draw, "Estimates and ratios against sale prices", height=4.2)
    if evaluation.deciles:
        yield Heading("By price decile")
        yield ratio_tables.build_decile_table(evaluation)
    for term, groups in evaluation.groupings.items():
        yield Heading(f"By {term}")
        draw_panel = partial(draw_groups, title="", groups=groups, ranges=evaluation.ranges)
        yield render_image(draw_panel, f"The median ratio and COD by {term}", height=3.8)
        arguments = term, groups, evaluation.ranges, MAX_LISTED_GROUP_COUNT
        yield ratio_tables.build_group_table(*arguments)
        unbiased_table = ratio_tables.build_unbiased_table(*arguments)
        if unbiased_table.rows:
            yield unbiased_table
