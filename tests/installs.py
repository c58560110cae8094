"""Install the package by each supported method, outside the checkout, then fit and predict.

python tests/installs.py [wheel] [sdist] [git] [no-compiler] [oldest]
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INSTALL_METHODS = ("wheel", "sdist", "git", "no-compiler", "oldest")
TRAIN = ROOT / "data/kc_house_train_data.csv"
TEST = ROOT / "data/kc_house_test_data.csv"
TEST_ROW_COUNT = 4229
FIT_OPTIONS = ["--features", "sqft_living,grade,zipcode,date", "--cv", 3, "--n-lambdas", 20]
PIP = "venv/bin/pip"
LASSO = "venv/bin/lasso"


def run_command(*command, cwd, **extra_environment):
    environment = os.environ | extra_environment
    environment.pop("PYTHONPATH", None)
    arguments = list(map(str, command))
    result = subprocess.run(arguments, cwd=cwd, env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{result.stdout}{result.stderr}")
    return result


def get_pip_arguments(method, dist_directory):
    (wheel,) = dist_directory.glob("*.whl")
    (sdist,) = dist_directory.glob("*.tar.gz")
    if method == "wheel":
        return [wheel]
    if method == "git":
        return [f"git+{ROOT.as_uri()}"]
    if method == "oldest":
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        pinned_requirements = [item.replace(">=", "==") for item in project["dependencies"]]
        return [wheel, *pinned_requirements]
    return ["--no-cache-dir", sdist]  # pip would reuse the wheel that another method compiled


def install_package(method, dist_directory, directory):
    run_command(sys.executable, "-m", "venv", "venv", cwd=directory)
    environment = {}
    if method == "no-compiler":
        environment["CC"] = "no-such-compiler"
    pip_arguments = get_pip_arguments(method, dist_directory)
    run_command(PIP, "install", *pip_arguments, cwd=directory, **environment)


def check_installation(directory, expect_compiled):
    output_options = ["-o", "model.json", "--plot", "plot.png"]
    fit_result = run_command(LASSO, "fit", TRAIN, *FIT_OPTIONS, *output_options, cwd=directory)
    model = json.loads((directory / "model.json").read_text())
    assert model["certificate"]["converged"]
    assert model["scores"]["cv"]["r2"] > 0.7
    is_compiled = "not compiled" not in fit_result.stderr
    assert is_compiled == expect_compiled, fit_result.stderr
    predict_result = run_command(LASSO, "predict", "model.json", TEST, cwd=directory)
    assert predict_result.stdout.count("\n") == TEST_ROW_COUNT + 1


def main():
    methods = sys.argv[1:] or INSTALL_METHODS
    if not set(methods) <= set(INSTALL_METHODS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary_directory:
        dist_directory = Path(temporary_directory, "dist")
        # By default, `build` builds the wheel from the sdist, which checks both.
        build_arguments = ["-m", "build", "--outdir", dist_directory, ROOT]
        run_command(sys.executable, *build_arguments, cwd=temporary_directory)
        for method in methods:
            directory = Path(temporary_directory, method)
            directory.mkdir()
            install_package(method, dist_directory, directory)
            check_installation(directory, expect_compiled=method != "no-compiler")
            print(f"{method}: installs, fits and predicts")


if __name__ == "__main__":
    main()
