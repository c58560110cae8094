"""Every other command and entry point, against a baseline: pandas reading the same input."""

import json
from dataclasses import dataclass
from pathlib import Path

import inputs
from process import Command
from report import (
    MEASUREMENT_HEADER,
    TargetResult,
    compute_time_ratio,
    format_measurements,
    format_time,
)
from settings import Settings, build_python_command
from tables import format_factor, print_section, print_table
from timing import TimedCommand, measure_once

from cases.processes import TALL_ROW_COUNT

METHOD = (
    "The baseline is a process that imports pandas and reads the same input with it, on one thread "
    "and with the layout given. Commands use their default columns and model; `--no-robust` "
    "selects the textbook problem. `run` fits and then predicts."
)
READ_CSV_CODE = "import sys, pandas; pandas.read_csv(sys.argv[1])"
READ_LOCALIZED_CODE = (
    "import sys, pandas; "
    "pandas.read_csv(sys.argv[1], sep=';', decimal=',', skiprows=1, na_values='?')"
)
READ_WORKBOOK_CODE = "import sys, pandas; pandas.read_excel(sys.argv[1], engine='calamine')"
PYTHON_FIT_CODE = "import sys, lasso_cli; lasso_cli.fit(sys.argv[1]).save(sys.argv[2])"


@dataclass(frozen=True)
class InputPaths:
    plain_csv: Path
    localized_csv: Path
    workbook: Path | None


def run_small_files(settings: Settings) -> list[TargetResult]:
    print_section("baselines: King County", METHOD)
    data_path = inputs.KC_TRAIN
    localized_path = inputs.get_localized_copy(data_path, "price", incomplete_column="yr_built")
    workbook_path = inputs.get_workbook_copy(settings, data_path)
    _compare_with_baselines(settings, InputPaths(data_path, localized_path, workbook_path))
    return []


def run_large_files(settings: Settings) -> list[TargetResult]:
    row_count = settings.scale_row_count(500_000)
    workbook_row_count = settings.scale_row_count(100_000)
    print_section(
        f"baselines: {row_count:,} synthetic sales",
        f"{METHOD} Four of the 15 columns are text categories. "
        f"The workbook has {workbook_row_count:,} rows.",
    )
    data_path = inputs.get_city_sales(row_count)
    localized_path = inputs.get_localized_copy(
        data_path, "sale_price", incomplete_column="year_built"
    )
    workbook_path = inputs.get_workbook_copy(settings, inputs.get_city_sales(workbook_row_count))
    _compare_with_baselines(settings, InputPaths(data_path, localized_path, workbook_path))
    return []


def run_tall_file(settings: Settings) -> list[TargetResult]:
    row_count = settings.scale_row_count(TALL_ROW_COUNT)
    print_section(f"baselines: {row_count:,} resampled King County sales", METHOD)
    data_path = inputs.get_resampled_kc(row_count)
    fit = ("fit", data_path, "-o", settings.output_directory / "result.json")
    baseline = TimedCommand("baseline", build_python_command(READ_CSV_CODE, data_path))
    commands = [
        TimedCommand("`fit`", settings.build_lasso_command(*fit)),
        TimedCommand("`fit --no-robust`", settings.build_lasso_command(*fit, "--no-robust")),
    ]
    _print_ratios(settings, [baseline], [(timed, baseline) for timed in commands])
    return []


def _compare_with_baselines(settings: Settings, paths: InputPaths) -> None:
    csv_baseline = TimedCommand("baseline", build_python_command(READ_CSV_CODE, paths.plain_csv))
    baselines = [csv_baseline]
    comparisons = []
    for name, command in _prepare_csv_commands(settings, paths.plain_csv).items():
        comparisons.append((TimedCommand(name, command), csv_baseline))

    model_path = settings.output_directory / "result.json"
    for name, data_path, read_code in (
        ("a localized CSV", paths.localized_csv, READ_LOCALIZED_CODE),
        ("a workbook", paths.workbook, READ_WORKBOOK_CODE),
    ):
        fit_command = read_command = None
        if data_path is not None:
            fit_command = settings.build_lasso_command("fit", data_path, "-o", model_path)
            read_command = build_python_command(read_code, data_path)
        baseline = TimedCommand(f"baseline of {name}", read_command)
        baselines.append(baseline)
        comparisons.append((TimedCommand(f"`fit` {name}", fit_command), baseline))
    _print_ratios(settings, baselines, comparisons)


def _print_ratios(
    settings: Settings,
    baselines: list[TimedCommand],
    comparisons: list[tuple[TimedCommand, TimedCommand]],
) -> None:
    """Measure each command and its baseline, and print their times."""
    settings.measure_commands([*baselines, *(timed for timed, _ in comparisons)])
    rows = []
    for timed, baseline in comparisons:
        ratio = format_factor(compute_time_ratio(timed, baseline))
        rows.append([timed.name, *format_measurements(timed), format_time(baseline), ratio])
    print_table(["command", *MEASUREMENT_HEADER, "baseline", "time ÷ baseline"], rows)


def _prepare_csv_commands(settings: Settings, data_path: Path) -> dict[str, Command]:
    """Write the model and the YAML files that the commands read, and return the commands."""
    build_command = settings.build_lasso_command
    directory = settings.output_directory
    model_path = directory / "saved.json"
    json_path = directory / "result.json"
    csv_path = directory / "result.csv"
    measure_once(TimedCommand("setup fit", build_command("fit", data_path, "-o", model_path)))

    fit_step = {"data": str(data_path), "output": str(json_path)}
    predict_step = {"model": str(json_path), "data": str(data_path), "output": str(csv_path)}
    config_path = directory / "fit.yaml"
    steps_path = directory / "steps.yaml"
    config_path.write_text(json.dumps(fit_step))  # JSON is a subset of YAML
    steps_path.write_text(json.dumps({"steps": [{"fit": fit_step}, {"predict": predict_step}]}))

    fit = ("fit", data_path, "-o", json_path)
    predict = ("predict", model_path, data_path, "-o", csv_path)
    return {
        "`fit`": build_command(*fit),
        "`fit --no-robust`": build_command(*fit, "--no-robust"),
        "`fit --config`": build_command("fit", "--config", config_path),
        "`lasso_cli.fit()`": build_python_command(PYTHON_FIT_CODE, data_path, json_path),
        "`fit --l1-ratio 0.5`": build_command(*fit, "--l1-ratio", "0.5"),
        "`fit --plot`": build_command(*fit, "--plot", directory / "plot.png"),
        "`fit --expand`": build_command(*fit, "--expand"),
        "`path`": build_command("path", data_path, "-o", csv_path),
        "`normalize`": build_command("normalize", data_path, "-o", csv_path),
        "`step --sweeps 3`": build_command("step", data_path, "--lambda", "1000", "--sweeps", "3"),
        "`evaluate`": build_command("evaluate", model_path, data_path),
        "`predict`": build_command(*predict),
        "`predict --interval 0.9`": build_command(*predict, "--interval", "0.9"),
        "`predict --explain`": build_command(*predict, "--explain"),
        "`predict -o FILE.xlsx`": build_command(*predict[:-1], directory / "result.xlsx"),
        "`predict --comparables`": build_command(*predict, "--comparables", data_path),
        "`fit --residuals`": build_command(*fit, "--residuals", csv_path),
        "`report`": build_command("report", model_path, data_path, "-o", directory / "report.html"),
        "`export`": build_command("export", model_path, "--dialect", "sqlite", "--table", "houses"),
        "`run`": build_command("run", steps_path),
    }
