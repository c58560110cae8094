"""The contract of every command: clear errors, atomic files, strict JSON and complete tables."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lasso_cli.cli.registry import COMMAND_NAMES
from tests.support import ROOT, TRAIN, lasso, lasso_json

ARGUMENTS_BY_COMMAND = {
    "fit": ["sales.csv"],
    "path": ["sales.csv", "--cv", 3],
    "predict": ["model.json", "sales.csv"],
    "evaluate": ["model.json", "sales.csv", "--by", "town"],
    "normalize": ["sales.csv"],
    "step": ["sales.csv", "--lambda", 100, "--sweeps", 9],
    "show": ["model.json"],
    "export": ["model.json", "--dialect", "sqlite", "--table", "houses"],
}
OUTPUT_NAME_BY_COMMAND = {"export": "result.sql"}  # the others write result.csv
HELD_OUT_FLAGS = ["--valid", "sales.csv", "--test", "sales.csv"]
WIDE_TABLE_FLAGS_BY_COMMAND = {
    "fit": HELD_OUT_FLAGS,
    "path": HELD_OUT_FLAGS,
    "evaluate": ["--interval", 0.9],
    "step": [],
    "show": [],
}
parametrize_commands = pytest.mark.parametrize("command", ARGUMENTS_BY_COMMAND)


@pytest.fixture(autouse=True)
def _save_model(sales):
    lasso("fit", "sales.csv", "-o", "model.json")


def run_command(command, *extra_arguments, code=0):
    return lasso(command, *ARGUMENTS_BY_COMMAND[command], *extra_arguments, code=code)


def start_python(*arguments, extra_environment=None, stdin=None):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (extra_environment or {}),
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def run_subprocess(*arguments, **options):
    """Run the CLI in a new process, and return its stdout and stderr."""
    return start_python("-m", "lasso_cli", *arguments, **options).communicate()


def find_numbers(text):
    return set(re.findall(r"-?\d(?:[\d,.]*\d)?(?:e[+-]\d+)?", text))


@pytest.mark.parametrize("command", [*COMMAND_NAMES, "run"])
def test_help_has_example(command):
    assert f"  lasso {command} " in lasso(command, "-h").stdout


@parametrize_commands
def test_json_on_stdout_is_strict_and_equals_json_file(command):
    stdout = run_command(command, "--json", "-o", "out/result.json").stdout
    assert stdout == Path("out/result.json").read_text()
    assert isinstance(lasso_json(command, *ARGUMENTS_BY_COMMAND[command]), dict)


@parametrize_commands
def test_quiet_with_output_file_prints_nothing(command):
    output_name = OUTPUT_NAME_BY_COMMAND.get(command, "result.csv")
    assert run_command(command, "-q", "-o", output_name).output == ""
    if output_name == "result.csv":
        assert len(pd.read_csv(output_name)) > 5
    else:
        assert Path(output_name).read_text() == run_command(command).stdout


@pytest.mark.parametrize("command", WIDE_TABLE_FLAGS_BY_COMMAND)
def test_tables_fit_terminal_width_without_truncating_numbers(command, sales, monkeypatch):
    wide_sales = sales.rename(columns={"area": "area " * 30}).assign(price=sales.price * 1234.5)
    wide_sales.to_csv("sales.csv", index=False)
    lasso("fit", "sales.csv", "-o", "model.json")
    flags = WIDE_TABLE_FLAGS_BY_COMMAND[command]
    monkeypatch.setenv("COLUMNS", "500")
    expected_numbers = find_numbers(run_command(command, *flags).stdout)
    for width in 80, 60:
        monkeypatch.setenv("COLUMNS", str(width))
        stdout = run_command(command, *flags).stdout
        assert max(map(len, stdout.splitlines())) <= width
        assert "…" not in stdout
        assert find_numbers(stdout) == expected_numbers


@parametrize_commands
def test_missing_input_is_named_and_output_is_unchanged(command):
    output_path = Path(OUTPUT_NAME_BY_COMMAND.get(command, "result.csv"))
    output_path.write_text("before")
    other_arguments = ARGUMENTS_BY_COMMAND[command][1:]
    result = lasso(command, "missing.json", *other_arguments, "-o", output_path, code=1)
    assert "missing.json" in result.stderr
    assert result.stderr.count("\n") == 1
    assert result.stdout == ""
    assert output_path.read_text() == "before"


@parametrize_commands
def test_output_cannot_overwrite_input(command):
    Path("link.json").symlink_to(ARGUMENTS_BY_COMMAND[command][0])
    assert "is an input" in run_command(command, "-o", "link.json", code=2).stderr


def test_output_cannot_overwrite_file_redirected_to_stdin():
    with Path("sales.csv").open() as stream:
        _, stderr = run_subprocess("fit", "-", "-o", "sales.csv", stdin=stream)
    assert b"is an input" in stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_message"),
    [
        (["fit", "sales.csv", "--features", "aera"], 1, "`area`?"),
        (["fit", "sales.csv", "--lambda", "-1"], 2, "--lambda"),
        (["fit", "sales.csv", "--features", "log(area"], 2, "expected `)`"),
        (["fit", "sales.csv", "--positive", "aera"], 2, "no term `aera`"),
        (["fit", "sales.csv", "--target", "town"], 1, "holds text"),
        (["fit", "sales.csv", "--where", "area < 0"], 1, "no usable row"),
        (["fit", "sales.csv", "--cv", 301], 1, "only 300"),
        (["fit", "sales.csv", "--plot", "sales.csv/plot.png"], 1, "Cannot write"),
        (["fit"], 2, "Missing argument DATA"),
        (["step", "sales.csv", "--start", "1,2"], 2, "needs 7 weights"),
        (["predict", "truncated.json", "sales.csv"], 1, "damaged"),
        (["predict", "textbook.json", "sales.csv", "--mean"], 2, "log target"),
    ],
)
def test_error_prints_one_line_and_changes_no_file(arguments, exit_code, expected_message):
    Path("truncated.json").write_text(Path("model.json").read_text()[:500])
    lasso("fit", "sales.csv", "--lambda", 100, "-o", "textbook.json")
    Path("existing.json").write_text("before")
    paths_before = sorted(Path().iterdir())
    stderr = lasso(*arguments, "-o", "existing.json", code=exit_code).stderr
    assert expected_message in stderr
    assert stderr.count("\n") == 1
    assert Path("existing.json").read_text() == "before"
    assert sorted(Path().iterdir()) == paths_before


@pytest.mark.parametrize("command", ["fit", "path"])
def test_show_repeats_fit_output_and_adds_provenance(command):
    fit_stdout = run_command(command, "-o", "saved.json").stdout
    show_stdout = lasso("show", "saved.json").stdout
    assert show_stdout.startswith(fit_stdout)
    assert "sales.csv (data, SHA-256" in show_stdout


def test_path_csv_has_expected_column_order():
    run_command("path", "--features", "area", *HELD_OUT_FLAGS, "-o", "path.csv")
    table = pd.read_csv("path.csv")
    assert " ".join(table) == (
        "lambda l1_penalty nonzero l1_norm train_rss cv_mse cv_se valid_rss test_rss "
        "intercept coef_area"
    )
    assert table["lambda"].is_monotonic_decreasing
    assert table.test_rss.tolist() == pytest.approx(table.train_rss.tolist())


def test_stdin_gives_same_output_as_file():
    result = lasso("predict", "model.json", "-", stdin=Path("sales.csv").read_bytes())
    assert result.stdout == run_command("predict").stdout


def test_broken_pipe_prints_no_error():
    with start_python("-m", "lasso_cli", "normalize", TRAIN) as process:
        assert process.stdout.readline().startswith(b"id,date")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_tables_print_on_non_unicode_stdout(sales):
    sales.rename(columns={"area": "面积"}).to_csv("sales.csv", index=False)
    stdout, _ = run_subprocess("fit", "sales.csv", extra_environment={"PYTHONIOENCODING": "cp1252"})
    assert b"Certified optimal" in stdout


def test_plot_ignores_notebook_backend():
    environment = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    arguments = ["fit", "sales.csv", "-o", "saved.json", "--plot", "plot.png"]
    _, stderr = run_subprocess(*arguments, extra_environment=environment)
    assert b"Traceback" not in stderr
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
    assert Path("saved.json").exists()


@pytest.mark.parametrize(
    "arguments",
    [["-m", "lasso_cli", "--help"], ["-m", "lasso_cli", "fit", "-h"], ["-c", "import lasso_cli"]],
)
def test_help_and_package_import_load_no_slow_library(arguments):
    _, import_log = start_python("-X", "importtime", *arguments).communicate()
    module_names = {line.rpartition("|")[2].strip() for line in import_log.decode().splitlines()}
    assert "lasso_cli.errors" in module_names
    assert module_names.isdisjoint({"numpy", "pandas", "rich", "yaml"})


@pytest.mark.parametrize(
    ("line", "expected_completion"),
    [("lasso fit --norm", "plain,--normalize"), ("lasso fit --solver c", "plain,cyclic")],
)
def test_shell_completes_options_and_values(line, expected_completion):
    environment = {
        "_LASSO_COMPLETE": "bash_complete",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
    }
    stdout, _ = run_subprocess(extra_environment=environment)
    assert stdout.decode().split() == [expected_completion]


def test_repeated_where_conditions_are_combined(sales):
    conditions = ["--where", "rooms > 2", "--where", "rooms < 4 or area < 0"]
    model = lasso_json("fit", "sales.csv", *conditions)
    assert model["rows"]["used"] == (sales.rooms == 3).sum()


def test_repeated_scalar_option_is_rejected():
    assert "more than once" in run_command("fit", "--cv", 3, "--cv", 4, code=2).stderr
