"""The overhead of each penalty or selection option in the textbook `fit`."""

import math

import inputs
from report import (
    TargetResult,
    check_slowdown,
    compute_time_ratio,
    format_bound_result,
    print_comparison,
)
from settings import Settings
from tables import print_section

MAX_SLOWDOWN = 1.3
OPTIONS = (
    "--fold-column fold",
    "--group-by id",
    "--time-split date",
    "--valid FILE",
    "--test FILE",
    "--select 1se",
    "--select aic",
    "--select bic",
    "--max-features 8",
    "--row-weights weight",
    "--l1-ratio 0.5",
    "--penalty-factor sqft_living=0",
    "--positive bedrooms,floors",
    "--negative sqft_lot",
    "--no-intercept",
    "--relax",
)


def run_fit_options(settings: Settings) -> list[TargetResult]:
    print_section(
        "process: KC `fit` with one option",
        "The 18 numeric columns, from a copy of the training file that also has a weight and a "
        "fold column. FILE is the test file.",
    )
    data_path = inputs.get_kc_with_weights_and_folds()
    model_path = settings.output_directory / "options.json"
    fit_arguments = ("fit", data_path, "--features", inputs.KC_TERMS, "-o", model_path)
    baseline = settings.build_timed_lasso(*fit_arguments, name="no option")
    fits = []
    for option in OPTIONS:
        arguments = [inputs.KC_TEST if token == "FILE" else token for token in option.split()]
        fits.append(settings.build_timed_lasso(*fit_arguments, *arguments, name=f"`{option}`"))
    settings.measure_commands([baseline, *fits])

    result_cells = [""]
    for fit in fits:
        result_cells.append(format_bound_result(compute_time_ratio(fit, baseline), MAX_SLOWDOWN))
    print_comparison([baseline, *fits], {f"at most {MAX_SLOWDOWN}×": result_cells})
    slowest = max(fits, key=lambda fit: math.inf if fit.failure else fit.median_seconds)
    workload = f"process: KC `fit`, slowest option: {slowest.name}"
    return [check_slowdown(workload, slowest, baseline, MAX_SLOWDOWN)]
