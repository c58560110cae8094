"""What `fit` and `show` print."""

import math

from lasso_cli.model.attribution import count_terms_by_group
from lasso_cli.model.fitted import Fit, FittedModel
from lasso_cli.options.jobs import PathOptions
from lasso_cli.reporting.formatting import format_fixed, format_number
from lasso_cli.reporting.model_summary import (
    MAX_LISTED_TERM_COUNT,
    print_certificate,
    print_model_kind,
    print_penalty,
)
from lasso_cli.reporting.page import Page
from lasso_cli.text import format_count, format_list
lazy from lasso_cli.reporting.paths import print_path

BAR_WIDTH = 24
RATIO_DECIMALS = {"mdape": 1, "cod": 1, "prd": 3}


def print_model(model: FittedModel) -> None:
    page = Page()
    if model.is_path:
        print_path(page, model)
        return
    fit, term_count = model.chosen, format_count(len(model.design.features), "term")
    page.print_line(
        (f"Model of {model.target.fitted_name}", "bold"),
        f": {fit.nonzero_count:,} of {term_count} kept, from "
        f"{format_count(model.rows.used, 'row')}",
    )
    print_model_kind(page, model)
    print_penalty(page, model)
    if model.options.get("robust") and model.choice and model.choice.reason != "given":
        flags = "--robust --expand" if model.options.get("expand") else "--robust"
        if model.huber_threshold is None:
            flags += " --loss squared"
        if "l1_ratio_candidates" in model.options:
            flags += f" --l1-ratio {model.options['l1_ratio']}"
        page.print_line(f"Reproduce it with: {flags} --lambda {fit.lambda_!r}")
    if model.design.is_expanded:
        _print_groups(page, model)
    else:
        _print_terms(page, model)
    _print_scores(page, fit, model.target.logged)
    print_certificate(page, model)


def print_provenance(model: FittedModel) -> None:
    page = Page()
    page.print_line()
    page.print_line(f"Fitted by lasso-cli {model.program_version} on:")
    for item in model.inputs[:MAX_LISTED_TERM_COUNT]:
        sheet = f", sheet {item.sheet}" if item.sheet else ""
        page.print_line(f"  {item.file}{sheet} ({item.role}, SHA-256 {item.sha256[:16]})")
    hidden_count = len(model.inputs) - MAX_LISTED_TERM_COUNT
    if hidden_count > 0:
        page.print_line(f"  and {format_count(hidden_count, 'more file')}")
    page.print_line(f"Options: {'; '.join(list_nondefault_options(model))}")


def list_nondefault_options(model: FittedModel) -> list[str]:
    defaults = PathOptions().to_dict() | {"log_target": False, "robust": False, "loss": "squared"}
    defaults["l1_ratio"] = 1
    texts = []
    for name, value in model.options.items():
        if value != defaults.get(name):
            text = format_list(map(str, value)) if isinstance(value, list) else value
            texts.append(f"{name}: {text}")
    return texts


def format_effect_size(size: float, model: FittedModel) -> str:
    """`size` is on the fitted scale."""
    if model.target.logged:
        return f"{format_fixed(100 * math.expm1(min(size, 50)), 1)}%"
    return format_number(size, 3)


def _print_terms(page: Page, model: FittedModel) -> None:
    fit, sds = model.chosen, dict(zip(model.design.names, model.feature_sds, strict=True))
    effects = {name: value * sds[name] for name, value in fit.coefficients.items() if value}
    ranked = sorted(effects, key=lambda name: -abs(effects[name]))
    rows = []
    for name in ranked[:MAX_LISTED_TERM_COUNT]:
        raw, normalized = fit.coefficients[name], fit.normalized.coefficients[name]
        effect = format_effect_size(effects[name], model)
        rows.append((name, format_number(raw, 10), format_number(normalized, 10), effect))
    if not model.options.get("no_intercept"):
        raw, normalized = fit.intercept, fit.normalized.intercept
        rows.append(("intercept", format_number(raw, 10), format_number(normalized, 10), ""))
    page.print_table(("term", "coefficient", "normalized", "effect of 1 SD"), rows)
    hidden_count = len(ranked) - MAX_LISTED_TERM_COUNT
    if hidden_count > 0:
        hidden = format_count(hidden_count, "smaller term")
        page.print_line(f"Not shown: {hidden}. -o coefficients.csv lists them all.")
    _print_dropped(page, [name for name in model.design.names if name not in effects])


def _print_groups(page: Page, model: FittedModel) -> None:
    term_counts = count_terms_by_group(model.design, model.build_coefficient_matrix()[0])
    ranked = [name for name in model.importance if term_counts[name]]
    largest = max(model.importance.values(), default=0) or 1
    rows = []
    for name in ranked[:MAX_LISTED_TERM_COUNT]:
        size = model.importance[name]
        bar = ("#" * round(BAR_WIDTH * size / largest)).ljust(BAR_WIDTH)
        rows.append((name, f"{term_counts[name]:,}", format_effect_size(size, model), bar))
    page.print_table(("source column", "terms", "typical effect", ""), rows)
    if term_counts.total() > model.chosen.nonzero_count:
        page.print_line("A term of several columns counts under each.")
    page.print_line("`lasso show MODEL --effects` gives each level's effect, and each curve.")
    if len(ranked) > MAX_LISTED_TERM_COUNT:
        page.print_line(f"With smaller effects: {format_list(ranked[MAX_LISTED_TERM_COUNT:])}")
    _print_dropped(page, [name for name in model.design.groups if not term_counts[name]])


def _print_dropped(page: Page, names: list[str]) -> None:
    if names:
        page.print_line(f"Dropped: {format_list(names, MAX_LISTED_TERM_COUNT)}")


def _print_scores(page: Page, fit: Fit, is_logged: bool) -> None:
    headers = ["scores", "RSS", "RMSE", "R2"]
    has_ratios = "mdape" in fit.scores["train"]
    if has_ratios:
        headers += ["MdAPE %", "COD", "PRD"]
    rows = []
    for role, scores in fit.scores.items():
        row = [role.replace("_", " "), format_number(scores["rss"], 8)]
        row += [format_number(scores["rmse"]), format_fixed(scores.get("r2"), 4)]
        if has_ratios:
            row += [format_fixed(scores.get(key), n) for key, n in RATIO_DECIMALS.items()]
        rows.append(row)
    page.print_table(headers, rows)
    if is_logged:
        page.print_line("RSS, RMSE and R2 are of the logs.")
