"""The wording, severity and rank of every diagnostic."""

from collections.abc import Iterable

from lasso_cli.model.fitted import Diagnostic
from lasso_cli.text import format_list

# By code, most serious first. A template may use {columns} and the diagnostic's values.
WARNINGS = {
    "leak_kept": (
        "Computed from the target, but kept as you asked, so the scores mean nothing: {columns}."
    ),
    "leak_excluded": "Left out, because computed from the target: {columns}.",
    "scored_on_training_data": "The {role} file is training data, so its scores flatter the model.",
    "evaluated_on_training_data": "This is the training file, so the scores flatter the model.",
    "holdout_not_found": (
        "Only the training rows, all and in order, show which were held out. So all these rows "
        "are scored, and any that the fit saw flatter the model."
    ),
    "sales_chasing": (
        "Ratios bunch at 1: {count:,} are within {half_width:.1%} of it, where the adjacent ranges "
        "suggest {expected_count:,}. If values were set from the sale prices (sales chasing), the "
        "study flatters them. Use sales made after the values were set."
    ),
    "outliers": (
        "Outliers, given weight 0: {count:,}, such as {price} against an estimate of {estimate} "
        "({location}). --residuals FILE lists them."
    ),
    "token_prices": (
        "Sales at under a hundredth of the median price: {count:,}, as low as {lowest:,.10g}. "
        "To leave them out, add --where '{condition}'."
    ),
    "dominant_row": (
        "One row makes {share:.0%} of the squared error ({location}): its price is {price} and "
        "its estimate {estimate}. Correct it, or fit with --robust."
    ),
    "negative_prices": (
        "This model prices {count:,} of {total:,} training rows below zero. --robust or "
        "--log-target prevents that."
    ),
    "poor_fit": (
        "The model explains {r2:.0%} of the variance, so its prices are rough. Check that it has "
        "columns for location and size."
    ),
    "extreme_values": "Far from the other values, so worth checking: {cells}.",
    "invalid_cells": (
        "{columns}: {count:,} unreadable cell(s) count as missing (first{example} in {location})."
    ),
    "repeated_ids": (
        "{share:.0%} of the rows repeat an earlier {columns}. If those are the same houses, they "
        "flatter the held-out scores: add --group-by '{columns}'."
    ),
    "duplicate_rows": (
        "Rows that repeat an earlier one: {count:,} of {total:,}. They flatter the held-out "
        "scores. --robust keeps copies of a sale in one fold."
    ),
    "tracks_target": (
        "Close to a fixed share of the price, as an assessment is: {columns}. --exclude gives "
        "prices without it."
    ),
    "outside_fit_condition": (
        "Sales that are scored here, although the fit left out their kind: {count:,}. To leave "
        "them out, add --where '{condition}'."
    ),
    "flagged_rows": "Rows flagged, of {total:,}: {counts}. {hint}",
    "undated_rows": (
        "Rows with no usable sale date: {count:,}. To value houses that have not sold, set the "
        "time with --as-of."
    ),
    "sales_outside_index": (
        "Sales outside the price index ({first} to {last}): {count:,}. They are adjusted as if "
        "made at its nearest end, so any trend beyond it counts as error."
    ),
    "valuation_outside_index": (
        "--as-of is outside the price index ({first} to {last}), so prices are adjusted only to "
        "its nearest end."
    ),
    "nonpositive_estimates": "Estimates at or below zero, which rmse_log leaves out: {count:,}.",
    "nonpositive_prices": "Prices at or below zero, which the ratio study leaves out: {count:,}.",
    "not_compiled": (
        "The solver is not compiled, so it is slow. Reinstall with a C compiler present."
    ),
}
INFOS = {
    "input_format": "{text}",
    "rows_excluded": "Rows left out: {counts}.",
    "held_out_rows_excluded": "Rows of the {role} data left out: {counts}.",
    "columns_excluded": "Columns left out: {reasons}.",
    "fit_condition": "The model was fitted only on rows where {condition}.",
    "valuation_date": "--as-of sets {settings}.",
    "valuation_period": "As in the sales of {period}, the nearest that has any: {columns}.",
    "valuation_after_sales": "That is after the last sale, so the market is that of {period}.",
    "prices_not_adjusted": (
        "If the prices are not adjusted to that date, any trend since a sale counts as error. "
        "--time-adjust moves them there by the model's price index."
    ),
    "prices_adjusted": "Sale prices are adjusted to {period} by the price index, by {frequency}.",
    "holdout_scored": (
        "This is the training file, so only the rows that the fit held out are scored."
    ),
    "price_changes": (
        "Change from {model}: median {median:+z.1%}, total {total:+z.1%}. Eight in ten of the "
        "{count:,} prices change by {low:+z.1%} to {high:+z.1%}; {rise_count:,} rise and "
        "{fall_count:,} fall by more than {threshold:.0%}."
    ),
    "comparables_used": "Prices are adjusted by the most similar of {count:,} sales.",
    "comparables_excluded": "Sales not used as comparables: {counts}.",
    "defaults_used": "Absent, so set as in the usual sale: {settings}.",
    "columns_absent": "Absent, but the model dropped them: {columns}.",
    "sql_units": "The table must hold plain numbers, without the unit: {columns}.",
    "sql_columns": "The statement reads these columns: {names}.",
    "no_row_label": "The rows have no id, but are in order. --keep copies any columns.",
    "no_map": (
        "No map: it takes {count} rows with coordinates. To name those columns, add "
        "--role COL=latitude --role COL=longitude."
    ),
    "sale_attributes": (
        "Known only from a listing or a sale: {columns}. For prices from the house alone, "
        "--exclude them."
    ),
    "numeric_sale_time": (
        "The time of sale is read as plain numbers: {columns}. For a price index and a date in "
        "--as-of, write it like 2015-05-31."
    ),
    "missing_codes": "Read as missing: {codes}.",
    "missing_cells": "Missing cells, imputed: {counts}.",
    "categories": "Categories: {counts}.",
    "dates": "Dates, as years: {ranges}.",
    "collinear_columns": (
        "Column {columns} is collinear with {predictors} (r = {correlation:.2f}), so their "
        "coefficients are not separately identified."
    ),
    "unordered_sign": (
        "{columns} is a category, so its sign holds for each level and puts them in no order. "
        "For an order, use order() or figure()."
    ),
}
RANKS = {code: rank for rank, code in enumerate([*WARNINGS, *INFOS])}


def create_diagnostic(code: str, columns: Iterable[str] = (), **values: float | str) -> Diagnostic:
    names = tuple(columns)
    template = WARNINGS.get(code) or INFOS[code]
    message = template.format(columns=format_list(names), **values)
    return Diagnostic(code, "warning" if code in WARNINGS else "info", message, names, values)


def rank_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The most serious first, without repeats."""
    distinct = {diagnostic.message: diagnostic for diagnostic in diagnostics}
    return sorted(distinct.values(), key=lambda diagnostic: RANKS.get(diagnostic.code, len(RANKS)))


def format_amount(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
