"""`fit --expand` against gradient boosting on King County: time, memory and accuracy."""

from pathlib import Path

import numpy as np
import pandas as pd
from inputs import KC_TEST, KC_TRAIN
from process import Command
from report import TargetResult, check_peak_memory, check_speedup, format_result, print_comparison
from settings import Settings
from tables import format_number, print_section
from timing import TimedCommand, measure_once

TITLE = "process: KC `fit --expand`"
METHOD = (
    "Read the training file, fit log price and save the model. lasso-cli cross-validates; LightGBM "
    "trains once, on the 18 columns and the date. Its 2,000 trees have rate 0.02 and 31 leaves, "
    "and each samples half the columns and 80% of the rows. Scoring the test file is not timed."
)
LIGHTGBM_PRESETS = {"LightGBM, 2,000 trees": "tuned", "LightGBM, defaults": "defaults"}


def run_expanded_fit(settings: Settings) -> list[TargetResult]:
    print_section(TITLE, METHOD)
    model_path = settings.output_directory / "expanded.json"
    output_path = settings.output_directory / "prices.csv"
    fits = [settings.build_timed_lasso("fit", KC_TRAIN, "--expand", "-o", model_path)]
    predict_commands: list[Command | None] = [
        settings.build_lasso_command("predict", model_path, KC_TEST, "-o", output_path)
    ]
    for name, preset in LIGHTGBM_PRESETS.items():
        peer = ("lightgbm", "lightgbm_king_county.py", settings.output_directory / f"{preset}.txt")
        fit_command = settings.build_python_peer_command(*peer, KC_TRAIN, "fit", preset)
        predict_command = settings.build_python_peer_command(*peer, KC_TEST, "predict", output_path)
        fits.append(TimedCommand(name, fit_command))
        predict_commands.append(predict_command)
    settings.measure_commands(fits)

    errors = []
    for fit, predict_command in zip(fits, predict_commands, strict=True):
        errors.append(_measure_log_rmse(fit, predict_command, output_path))
    error_cells = [format_number(error, ".4f") for error in errors]
    print_comparison(fits, {"test RMSE of log price": error_cells})

    lasso, tuned_peer = fits[:2]
    lasso_error, peer_error = errors[:2]
    is_lower = None if lasso_error is None or peer_error is None else lasso_error < peer_error
    return [
        check_speedup(TITLE, lasso, [tuned_peer], min_speedup=1),
        check_peak_memory(TITLE, lasso, max_megabytes=1000),
        TargetResult(
            f"{TITLE}: RMSE of log price",
            measured=error_cells[0],
            reference=f"{tuned_peer.name}, {error_cells[1]}",
            ratio="",
            target="lower",
            result=format_result(is_lower),
        ),
    ]


def _measure_log_rmse(
    fit: TimedCommand, predict_command: Command | None, output_path: Path
) -> float | None:
    if fit.failure:
        return None
    predict = TimedCommand(f"scoring {fit.name}", predict_command)
    measure_once(predict)
    if predict.failure:
        return None
    ratios = pd.read_csv(output_path)["prediction"] / pd.read_csv(KC_TEST)["price"]
    return float(np.sqrt(np.mean(np.log(ratios.to_numpy()) ** 2)))
