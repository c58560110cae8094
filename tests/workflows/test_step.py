"""`step`, and the cyclic solver's STAT542 update, through the commands and the Python interface."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import lasso, lasso_json, list_svg_texts

STEP_ARGUMENTS = ["step", "exercise.csv", "--target", "y", "--lambda", 0.1]
STAT542_OPTIONS = {"target": "y", "lambda_": 0.1, "ddof": 1}


@pytest.fixture(autouse=True)
def exercise():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20, 3)), columns=["a", "b", "c"])
    frame["y"] = 3 * frame.a - 2 * frame.b + rng.normal(size=20)
    frame.to_csv("exercise.csv", index=False)
    return frame


def test_assume_unit_variance_gives_stat542_coefficients_and_reports_suboptimality():
    flags = "--ddof 1 --solver cyclic --patience 10 --tolerance 1e-10 --max-sweeps 500"
    arguments = ["fit", *STEP_ARGUMENTS[1:], *flags.split()]
    coefficients = lasso_json(*arguments, "--assume-unit-variance")["coefficients"]
    assert coefficients == approx({"a": 3.052, "b": -1.590, "c": -0.540}, abs=5e-4)
    assert "Short of the optimum" in lasso(*arguments, "--assume-unit-variance").stdout
    assert lasso_json(*arguments)["certificate"]["converged"]


def test_step_reports_distance_from_exact_optimum(exercise):
    steps = lasso_cli.step(exercise, **STAT542_OPTIONS, sweeps=50, assume_unit_variance=True)
    assert steps.coefficients == approx({"a": 3.052, "b": -1.590, "c": -0.540}, abs=5e-4)
    converged = lasso_cli.step(exercise, **STAT542_OPTIONS, sweeps=50)
    assert steps.optimum.weights == approx(converged.weights)
    assert steps.optimum.objective == approx(converged.trace[-1].objective)
    excess = steps.trace[-1].objective - steps.optimum.objective
    stdout = lasso(*STEP_ARGUMENTS, "--ddof", 1, "--sweeps", 50, "--assume-unit-variance").stdout
    assert excess > 0.01
    assert f"Descent ends {excess:.3g} above it" in stdout


def test_python_step_equals_command(exercise):
    steps = lasso_cli.step(exercise, target="y", lambda_=0.1, sweeps=2)
    document = lasso_json(*STEP_ARGUMENTS, "--sweeps", 2)
    assert steps.weights == approx(document["weights"])
    assert [update.rho for update in steps.trace] == approx([u["rho"] for u in document["trace"]])


@pytest.mark.parametrize(
    ("index", "flags", "expected_name"),
    [(0, [], "intercept"), (1, [], "a"), (3, [], "c"), (0, ["--no-intercept"], "a")],
)
def test_coordinate_index_starts_at_zero(index, flags, expected_name):
    by_index = lasso_json(*STEP_ARGUMENTS, *flags, "--coordinate", index)
    assert by_index == lasso_json(*STEP_ARGUMENTS, *flags, "--coordinate", expected_name)
    assert by_index["trace"][0]["coordinate"] == expected_name


def test_coordinate_name_takes_precedence_over_index(exercise):
    renamed = exercise.rename(columns={"c": "1"})
    assert lasso_cli.step(renamed, **STAT542_OPTIONS, coordinate=1).trace[0].coordinate == "1"


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([*STEP_ARGUMENTS, "--coordinate", 4], "must be below 4"),
        ([*STEP_ARGUMENTS, "--plot", "descent.png"], "--sweeps"),
        ([*STEP_ARGUMENTS, "--assume-unit-variance"], "needs --sweeps"),
        ([*STEP_ARGUMENTS, "--l1-ratio", "0.5,1"], "one --l1-ratio"),
        (["fit", *STEP_ARGUMENTS[1:], "--assume-unit-variance"], "needs --solver cyclic"),
    ],
)
def test_invalid_options_are_rejected(arguments, expected_message):
    assert expected_message in lasso(*arguments, code=2).stderr


@pytest.mark.parametrize("normalize", ["zscore", "l2"])
def test_objective_surface_equals_objective_of_raw_rows(exercise, normalize):
    options = {"target": "y", "features": "a, b", "normalize": normalize}
    surface = lasso_cli.step(exercise, **options, l1_penalty=3, sweeps=1).surface
    x = lasso_cli.normalize(exercise[["a", "b"]], method=normalize).frame.to_numpy()
    weights = np.array([1.5, -0.7])
    residuals = exercise.y - x @ weights
    expected = np.square(residuals - residuals.mean()).sum() + 3 * np.abs(weights).sum()
    assert surface.compute_values(weights) == approx(expected)


@pytest.mark.parametrize(
    ("flags", "has_contours"),
    [
        (["--features", "a,b,c"], False),
        (["--features", "a,b"], True),
        (["--features", "a,b", "--positive", "b", "--negative", "a"], True),
    ],
)
def test_plot_has_contours_only_for_two_features(flags, has_contours):
    lasso(*STEP_ARGUMENTS, *flags, "--sweeps", 3, "--plot", "descent.svg")
    texts = list_svg_texts(Path("descent.svg").read_bytes())
    assert {"Objective", "Weights (dotted: optimum)", "intercept", "a", "b"} <= set(texts)
    assert ("weight of b" in texts) == has_contours
