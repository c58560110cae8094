"""Whole processes, from start to exit: `fit`, `predict` and `--help`."""

from pathlib import Path

import inputs
from report import TargetResult, check_peak_memory, check_slowdown, check_speedup, print_comparison
from settings import Settings, build_python_command, build_r_peer_command
from tables import print_section
from timing import TimedCommand, measure_once

TALL_ROW_COUNT = 2_000_000
FIT_METHOD = (
    "Read the file, cross-validate 100 penalties (down to 1e-4 of the largest) on 10 folds of the "
    "18 numeric columns, z-scored, and save the model. The peers read only those columns and use "
    "their Gram-matrix solvers, with early stopping off."
)
PREDICT_METHOD = (
    "Load a saved model of the 18 numeric columns, read the file, and write each row's id and "
    "price to a CSV file. The peers read only the columns that they need, and ids as numbers."
)
SKLEARN_NAME = "pandas + scikit-learn"
GLMNET_NAME = "R data.table + glmnet"


def run_kc_fit(settings: Settings) -> list[TargetResult]:
    fits = _build_fits(settings, inputs.KC_TRAIN)
    return [_compare_with_peers(settings, "process: KC `fit`", FIT_METHOD, fits, min_speedup=3)]


def run_kc_predict(settings: Settings) -> list[TargetResult]:
    title = "process: KC `predict`"
    predictions = _prepare_predictions(settings, inputs.KC_TEST)
    return [_compare_with_peers(settings, title, PREDICT_METHOD, predictions, min_speedup=2)]


def run_tall_fit(settings: Settings) -> list[TargetResult]:
    row_count = settings.scale_row_count(TALL_ROW_COUNT)
    title = f"process: {row_count:,} rows, `fit`"
    fits = _build_fits(settings, inputs.get_resampled_kc(row_count))
    speed_result = _compare_with_peers(settings, title, FIT_METHOD, fits, min_speedup=10)
    return [speed_result, check_peak_memory(title, fits[0], max_megabytes=500)]


def run_tall_predict(settings: Settings) -> list[TargetResult]:
    row_count = settings.scale_row_count(TALL_ROW_COUNT)
    title = f"process: {row_count:,} rows, `predict`"
    predictions = _prepare_predictions(settings, inputs.get_resampled_kc(row_count))
    return [_compare_with_peers(settings, title, PREDICT_METHOD, predictions, min_speedup=2.5)]


def run_help(settings: Settings) -> list[TargetResult]:
    title = "process: `lasso --help`"
    print_section(title, "The baseline is the same Python, importing only click.")
    lasso = settings.build_timed_lasso("--help")
    baseline = TimedCommand("`import click`", build_python_command("import click"))
    settings.measure_commands([lasso, baseline])
    print_comparison([lasso, baseline])
    return [check_slowdown(title, lasso, baseline, max_slowdown=2)]


def build_textbook_fit(settings: Settings, data_path: Path, name: str = "lasso") -> TimedCommand:
    """Build the fit of the peers' problem: --features selects squared loss on the raw price."""
    # Without --lambda-ratio, `fit` may extend the grid beyond the peers' smallest penalty.
    options = ("--features", inputs.KC_TERMS, "--cv", "10", "--lambda-ratio", "1e-4")
    model_path = settings.output_directory / "model.json"
    return settings.build_timed_lasso("fit", data_path, *options, "-o", model_path, name=name)


def _build_fits(settings: Settings, data_path: Path) -> list[TimedCommand]:
    directory = settings.output_directory
    arguments = (data_path, ",".join(inputs.KC_COLUMNS))
    sklearn_command = settings.build_python_peer_command(
        "sklearn", "fit.py", *arguments, directory / "model.pickle"
    )
    glmnet_command = build_r_peer_command("fit.R", *arguments, directory / "model.rds")
    return [
        build_textbook_fit(settings, data_path),
        TimedCommand(SKLEARN_NAME, sklearn_command),
        TimedCommand(GLMNET_NAME, glmnet_command),
    ]


def _prepare_predictions(settings: Settings, data_path: Path) -> list[TimedCommand]:
    """Fit and save each program's model, and return the commands that predict with them."""
    for fit in _build_fits(settings, inputs.KC_TRAIN):
        measure_once(fit)
    directory = settings.output_directory
    output_path = directory / "prices.csv"
    sklearn_command = settings.build_python_peer_command(
        "sklearn", "predict.py", directory / "model.pickle", data_path, output_path
    )
    glmnet_command = build_r_peer_command(
        "predict.R", directory / "model.rds", data_path, output_path
    )
    return [
        settings.build_timed_lasso(
            "predict", directory / "model.json", data_path, "-o", output_path
        ),
        TimedCommand(SKLEARN_NAME, sklearn_command),
        TimedCommand(GLMNET_NAME, glmnet_command),
    ]


def _compare_with_peers(
    settings: Settings, title: str, method: str, commands: list[TimedCommand], min_speedup: float
) -> TargetResult:
    """Measure `commands`, of which the first is lasso-cli's, and print their table."""
    print_section(title, method)
    settings.measure_commands(commands)
    print_comparison(commands)
    return check_speedup(title, commands[0], commands[1:], min_speedup)
