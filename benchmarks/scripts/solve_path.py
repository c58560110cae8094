"""Time one Python solver on a stored design, print its seconds, and save its coefficients.

Usage: solve_path.py PACKAGE SETTING DESIGN_DIRECTORY COEFFICIENTS_FILE

Each factory returns two functions: the call to time, and one that converts its result to a row of
coefficients per penalty. solve_path.R repeats the call by the same rule.
"""

import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Solver = tuple[Callable[[], Any], Callable[[Any], np.ndarray]]

LARS_TOLERANCE = np.finfo(np.float32).eps  # as in `lars_path`


def create_lasso_cli_solver(
    setting: str, x: np.ndarray, y: np.ndarray, lambdas: np.ndarray
) -> Solver:
    from lasso_cli import lasso_path

    matrix = x
    if setting == "sparse":
        from scipy.sparse import csc_array

        matrix = csc_array(x - np.median(x, axis=0))  # an indicator's median is its zero
    return lambda: lasso_path(matrix, y, lambdas, "none"), lambda path: path.coefficients


def create_sklearn_solver(
    setting: str, x: np.ndarray, y: np.ndarray, lambdas: np.ndarray
) -> Solver:
    from sklearn import set_config
    from sklearn.linear_model import lars_path, lasso_path

    set_config(assume_finite=True, skip_parameter_validation=True)
    uses_gram = setting.endswith("-gram")

    def run_coordinate_descent() -> Any:
        options = {"precompute": x.T @ x, "Xy": y @ x} if uses_gram else {"precompute": False}
        return lasso_path(x, y, alphas=lambdas, copy_X=False, check_input=False, **options)

    def run_lars() -> Any:
        options = (
            {"Gram": x.T @ x, "Xy": y @ x, "copy_Gram": False, "copy_X": False} if uses_gram else {}
        )
        return lars_path(x, y, method="lasso", alpha_min=lambdas[-1], max_iter=100_000, **options)

    def interpolate_knots(path: Any) -> np.ndarray:
        knots, _, weights = path
        # A dropped column keeps a rounding error, which would count as a KKT violation of 2λ.
        weights[np.abs(weights) < 1e-14 * np.abs(weights).max()] = 0
        reached_lambdas = lambdas[lambdas >= knots[-1] - LARS_TOLERANCE]
        return np.array([np.interp(-reached_lambdas, -knots, column) for column in weights]).T

    if setting.startswith("lars_path"):
        return run_lars, interpolate_knots
    return run_coordinate_descent, lambda path: path[1].T


def create_celer_solver(setting: str, x: np.ndarray, y: np.ndarray, lambdas: np.ndarray) -> Solver:
    from celer import celer_path

    return lambda: celer_path(x, y, "lasso", alphas=lambdas, prune=True), lambda path: path[1].T


def create_adelie_solver(setting: str, x: np.ndarray, y: np.ndarray, lambdas: np.ndarray) -> Solver:
    from adelie import gaussian_cov, glm, grpnet, matrix

    thread_count = os.cpu_count() if setting.endswith("-threads") else 1
    options = {"lmda_path": lambdas, "early_exit": False, "progress_bar": False}

    def solve_from_gram() -> Any:
        return gaussian_cov((x.T @ x / len(y)).T, y @ x / len(y), **options)

    def solve_from_rows() -> Any:
        columns = matrix.dense(x, n_threads=thread_count)
        return grpnet(columns, glm.gaussian(y), intercept=False, n_threads=thread_count, **options)

    return (
        solve_from_gram if setting == "gram" else solve_from_rows,
        lambda state: state.betas.toarray(),
    )


SOLVER_FACTORIES = {
    "lasso_cli": create_lasso_cli_solver,
    "sklearn": create_sklearn_solver,
    "celer": create_celer_solver,
    "adelie": create_adelie_solver,
}


def measure_median_seconds(call: Callable[[], Any]) -> tuple[float, Any]:
    """Repeat `call` for 0.5 s, and at least twice if it takes under 2 s. Discard the warm-up."""
    durations: list[float] = []
    while sum(durations) < (2 if len(durations) < 2 else 0.5):
        start_time = time.perf_counter()
        result = call()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations[1:] or durations), result


def main() -> None:
    package, setting, design_directory, coefficients_path = sys.argv[1:]
    x, y, lambdas = (np.fromfile(Path(design_directory, name)) for name in ("x", "y", "lambdas"))
    create_solver = SOLVER_FACTORIES[package]
    call, get_coefficients = create_solver(setting, x.reshape(-1, len(y)).T, y, lambdas)
    warnings.simplefilter("ignore")  # printing them would count as the peer's time
    seconds, result = measure_median_seconds(call)
    np.asarray(get_coefficients(result), dtype=np.float64).tofile(coefficients_path)
    print(seconds)


if __name__ == "__main__":
    main()
