"""The course configs, against values recomputed independently and checked in public notebooks."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import lasso_cli
from tests.support import ROOT, TRAIN, lasso, lasso_json, load_reference

ASSIGNMENT_1 = load_reference("course")["assignment1"]
ASSIGNMENT_2 = load_reference("course")["assignment2"]
FIT_NAMES = ["simple_1e7", "multi_1e7", "multi_1e8", "multi_1e4"]
FIRST_FIT_INDEX = 3  # among the steps of assignment2.yaml


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    for name in "configs", "data":
        shutil.copytree(ROOT / name, directory / name)
    runpy.run_path(directory / "data/rebuild.py")["split"]("assignment1", "wk3_")
    return directory


@pytest.fixture(scope="module")
def assignment_2_results(project_directory):
    return run_config(project_directory / "configs/assignment2.yaml")


def run_config(config_path):
    """Return the JSON result of each step."""
    return [step["result"] for step in lasso_json("run", config_path)["steps"]]


def get_weights(fit):
    return {"constant": fit["intercept"]} | fit["coefficients"]


def assert_fit_matches(actual, expected):
    assert get_weights(actual) == approx(expected["weights_raw"], rel=1e-6, abs=0)
    normalized_weights = get_weights(actual["normalized"])
    assert normalized_weights == approx(expected["weights_normalized"], rel=1e-6, abs=0)
    for split_name, scores in actual["scores"].items():
        assert scores["rss"] == approx(expected[f"{split_name}_rss"], rel=1e-6)


def assert_sparse_fit_matches(actual, expected):
    nonzero_coefficients = {name: value for name, value in actual["coefficients"].items() if value}
    assert nonzero_coefficients == approx(expected["coef"], rel=1e-6)
    assert actual["intercept"] == approx(expected["intercept"], rel=1e-6)


def test_normalization_matches_course(assignment_2_results):
    actual = assignment_2_results[0]
    expected = ASSIGNMENT_2["normalize_check"]
    assert list(actual["scales"].values()) == expected["norms"]
    assert [list(row.values()) for row in actual["rows"]] == expected["normalized"]


def test_rho_matches_course(assignment_2_results):
    actual = assignment_2_results[1]
    expected = ASSIGNMENT_2["ro"]
    assert list(actual["rho"].values()) == approx(list(expected["ro"].values()), rel=1e-10)
    zeroing_penalties = actual["zero_from_l1_penalty"]
    penalty_range = [zeroing_penalties["bedrooms"], zeroing_penalties["sqft_living"]]
    assert penalty_range == approx(expected["only_bedrooms_zero_for_penalty_in"])


def test_single_update_matches_course(assignment_2_results):
    expected_weights = {"x0": 1, "x1": ASSIGNMENT_2["step_check"]["value"]}
    assert assignment_2_results[2]["weights"] == approx(expected_weights, rel=1e-12)


@pytest.mark.parametrize("name", FIT_NAMES)
def test_cyclic_solver_stops_at_same_sweep_as_course(assignment_2_results, name):
    actual = assignment_2_results[FIRST_FIT_INDEX + FIT_NAMES.index(name)]
    expected = ASSIGNMENT_2[name]["course_stop"]
    assert_fit_matches(actual, expected)
    assert actual["sweeps"] == expected["sweeps"]
    assert actual["certificate"]["converged"] == (name != "multi_1e4")


def test_exact_solver_reaches_optimum_of_assignment_2(project_directory):
    lines = (project_directory / "configs/assignment2.yaml").read_text().splitlines()
    exact_lines = [line for line in lines if not line.strip().startswith(("solver:", "tolerance:"))]
    config_path = project_directory / "configs/exact.yaml"
    config_path.write_text("\n".join(exact_lines))
    fits = run_config(config_path)[FIRST_FIT_INDEX:]
    for name, actual in zip([*FIT_NAMES, "multi_1e4"], fits, strict=True):
        assert_fit_matches(actual, ASSIGNMENT_2[name]["exact_optimum"])


def test_assignment_1_matches_reference(project_directory):
    results = run_config(project_directory / "configs/assignment1.yaml")
    fixed_penalty_fit, validated_fit, wide_path, sparse_fit = results
    expected_fixed_fit = ASSIGNMENT_1["full_file_alpha_500"]["exact_optimum"]
    assert_sparse_fit_matches(fixed_penalty_fit, expected_fixed_fit)

    expected_sparse_fit = ASSIGNMENT_1["sparsity_narrow"]["best"]["exact_optimum"]
    assert_sparse_fit_matches(sparse_fit, expected_sparse_fit)
    assert sparse_fit["lambda"] == approx(expected_sparse_fit["alpha"])

    grid = ASSIGNMENT_1["validation_grid"]
    assert validated_fit["lambda"] == grid["best_alpha"]["exact_optimum"]
    assert validated_fit["scores"]["test"]["rss"] == approx(grid["fits"][0]["test_rss"], rel=1e-6)
    expected_errors = [fit["valid_rss"] for fit in grid["fits"]]
    assert validated_fit["trace"]["errors"][::-1] == approx(expected_errors, rel=1e-6)

    nonzero_counts = [len(fit["coefficients"]) + 1 for fit in reversed(wide_path["path"])]
    expected_fits = ASSIGNMENT_1["sparsity_wide"]["fits"]
    assert nonzero_counts == [fit["nonzeros_with_intercept"] for fit in expected_fits]


def test_stat542_path_matches_exact_solver(project_directory):
    lasso("run", project_directory / "configs/stat542.yaml")
    output_directory = project_directory / "out/stat542"
    coefficients = pd.read_csv(output_directory / "coefficients.csv").filter(like="coef_")
    features = [name.removeprefix("coef_") for name in coefficients]
    exact_path = lasso_cli.path(TRAIN, features=features, ddof=1)
    np.testing.assert_allclose(
        coefficients, exact_path.build_coefficient_matrix(), rtol=1e-6, atol=1e-8
    )
    fits = json.loads((output_directory / "path.json").read_text())["path"]
    assert max(fit["sweeps"] for fit in fits) <= 500
    assert pd.read_csv(output_directory / "predictions.csv").shape == (4229, 102)
    assert len(pd.read_csv(output_directory / "test_error.csv")) == 100
    assert (output_directory / "descent.png").read_bytes().startswith(b"\x89PNG")


def test_step_trace_is_monotone_and_matches_cyclic_solver():
    features = "sqft_living,bedrooms,grade"
    arguments = [TRAIN, "--features", features, "--normalize", "l2", "--l1-penalty", 1e7]
    steps = lasso_json("step", *arguments, "--sweeps", 5)
    model = lasso_json("fit", *arguments, "--solver", "cyclic", "--max-sweeps", 5)
    objectives = [update["objective"] for update in steps["trace"]]
    assert len(objectives) == 20
    assert (np.diff(objectives) <= 1e-12 * objectives[0]).all()
    assert steps["coefficients"] == approx(model["coefficients"], rel=1e-12)
    l1_norm = sum(map(abs, model["normalized"]["coefficients"].values()))
    assert objectives[-1] == approx(model["scores"]["train"]["rss"] + 1e7 * l1_norm)
    lasso("step", *arguments, "--sweeps", 5, "-o", "trace.csv")
    assert len(Path("trace.csv").read_text().splitlines()) == 21
