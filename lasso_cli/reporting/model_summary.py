"""The lines that a single model and a path both print: their kind, penalty and certificate."""

from lasso_cli.model.fitted import FittedModel
from lasso_cli.reporting.formatting import format_number
from lasso_cli.reporting.page import Page
from lasso_cli.text import format_count, format_list

MAX_LISTED_TERM_COUNT = 20


def describe_model_kind(model: FittedModel) -> str:
    loss = "Squared loss"
    if model.huber_threshold is not None:
        loss = f"Huber loss from {format_number(model.huber_threshold, 3)}"
    if not model.options.get("robust"):
        return f"{loss} on every row, not robust"
    outliers = format_count(model.rows.outliers, "outlier")
    return f"Robust: {loss}, {outliers} excluded, inputs clamped".replace(" Squared", " squared")


def print_model_kind(page: Page, model: FittedModel) -> None:
    page.print_line(describe_model_kind(model))


def print_penalty(page: Page, model: FittedModel) -> None:
    if not model.choice:
        return
    lambda_, l1_penalty = format_number(model.lambda_, 7), format_number(model.chosen.l1_penalty, 7)
    text = f"Penalty: lambda {lambda_}, l1-penalty {l1_penalty}"
    if model.choice.reason == "given":
        page.print_line(f"{text}, as given")
        return
    page.print_line(text)
    page.print_line(f"Chosen from {len(model.trace.lambdas):,}: {model.choice.reason}")
    l1_ratios = model.options.get("l1_ratio_candidates")
    if isinstance(l1_ratios, list):
        candidates = format_list(map(str, l1_ratios))
        page.print_line(f"L1 ratio: {model.options.get('l1_ratio')}, chosen from {candidates}")


def print_certificate(page: Page, model: FittedModel) -> None:
    certificates = [fit.certificate for fit in model.fits]
    worst = max(certificates, key=lambda certificate: certificate.kkt)
    gaps = [item.duality_gap for item in certificates if item.duality_gap is not None]
    measures = f"KKT error {worst.kkt:.1e}"
    if gaps:
        measures += f", duality gap {max(gaps):.1e}"
    sweep_count = sum(fit.sweeps or 0 for fit in model.fits)
    sweeps = format_count(sweep_count, "sweep")
    if model.is_path:
        measures, sweeps = f"{measures} at worst", f"{sweeps} in all"
    if sweep_count:
        page.print_line(f"The cyclic solver stopped after {sweeps}.")
    if worst.converged:
        page.print_line(("Certified optimal", "green"), f": {measures}.")
    else:
        page.print_line(("Short of the optimum", "yellow"), f": {measures}.")
