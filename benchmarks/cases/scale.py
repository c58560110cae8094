"""The largest jobs: ten times the tall file, and a design of over 20,000 columns."""

import json

import inputs
import pandas as pd
from report import (
    MEASUREMENT_HEADER,
    TargetResult,
    check_peak_memory,
    check_slowdown,
    format_measurements,
    print_comparison,
)
from settings import Settings
from tables import print_section, print_table
from timing import TimedCommand

from cases.processes import TALL_ROW_COUNT, build_textbook_fit

TIMEOUT = 900


def run_tall_fit(settings: Settings) -> list[TargetResult]:
    baseline_row_count = settings.scale_row_count(TALL_ROW_COUNT)
    large_row_count = 10 * baseline_row_count
    title = f"scale: {large_row_count:,} rows, `fit`"
    print_section(title, "Rows resampled from King County; 18 numeric columns; 10 folds.")
    fits = []
    for row_count in (baseline_row_count, large_row_count):
        data_path = inputs.get_resampled_kc(row_count)
        fits.append(build_textbook_fit(settings, data_path, name=f"{row_count:,} rows"))
    settings.measure_commands(fits, TIMEOUT)
    print_comparison(fits)
    baseline, large = fits
    return [
        check_slowdown(title, large, baseline, max_slowdown=11),
        check_peak_memory(title, large, max_megabytes=700),
    ]


def run_wide_fit(settings: Settings) -> list[TargetResult]:
    title = "scale: `pairs` of 79 columns"
    print_section(title, "2,930 synthetic sales in the shape of the Ames data; 10 folds.")
    data_path = inputs.get_ames_like_sales()
    model_path = settings.output_directory / "wide.json"
    columns = ", ".join(pd.read_csv(data_path, nrows=0).columns.drop("price"))
    # An explicit --normalize selects the textbook problem instead of the robust model.
    options = ("--log-target", "--normalize", "zscore", "--add-features", f"pairs({columns})")
    command = settings.build_lasso_command("fit", data_path, *options, "-o", model_path)
    fit = TimedCommand("lasso", command)
    settings.measure_commands([fit], TIMEOUT)
    model_cells = ["", "", ""]
    if not fit.failure:
        model = json.loads(model_path.read_text())
        certificate = model["certificate"]
        model_cells = [
            f"{len(model['coefficients']):,}",
            f"{certificate['kkt']:.1e}",
            "yes" if certificate["converged"] else "no",
        ]
    header = [*MEASUREMENT_HEADER, "columns", "certificate's KKT error", "converged"]
    print_table(header, [[*format_measurements(fit), *model_cells]])
    return [check_peak_memory(title, fit, max_megabytes=3000)]
