"""The design matrices of the array workloads, and their binary files for Python and R."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from inputs import KC_COLUMNS, KC_TRAIN, get_or_create
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type Design = tuple[FloatArray, FloatArray]  # X (n, p) before standardization, and y (n,)

LAMBDA_COUNT = 100


class PathQuality(NamedTuple):
    objectives: FloatArray  # one per penalty that the solver reached
    kkt_error: float  # the largest KKT violation, divided by λ


def build_kc_design() -> Design:
    sales = pd.read_csv(KC_TRAIN)
    return sales[KC_COLUMNS].to_numpy(float), sales["price"].to_numpy(float)


def build_kc_interaction_design(by_zipcode: bool = False) -> Design:
    sales = pd.read_csv(KC_TRAIN)
    columns = sales[KC_COLUMNS].drop(columns="zipcode").to_numpy(float)
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    left, right = np.triu_indices(columns.shape[1])
    zipcodes = pd.get_dummies(sales["zipcode"]).to_numpy(float)
    blocks = [columns, columns[:, left] * columns[:, right], zipcodes]
    if by_zipcode:
        blocks += [zipcodes * column[:, None] for column in columns.T]
    return np.hstack(blocks), np.log(sales["price"].to_numpy(float))


def build_gaussian_design() -> Design:
    """The timing design of glmnet's paper: alternating, decaying weights; signal 3× the noise."""
    rng = np.random.default_rng(0)
    row_count, column_count = 500, 20_000
    x = (rng.normal(size=(row_count, column_count)) + rng.normal(size=(row_count, 1))) * 0.5**0.5
    index = np.arange(column_count)
    signal = x @ ((-1.0) ** index * np.exp(-index / 10))
    return x, signal + rng.normal(0, signal.std() / 3, row_count)


def get_design_directory(name: str, build: Callable[[], Design], lambda_ratio: float) -> Path:
    """Return a directory of float64 files: `x` (z-scored, column-major), `y` (centred), `lambdas`.

    `values`, `rows` and `starts` (the last two int32) are the same columns in CSC format, scaled
    but not centred. With an intercept, that is the same problem.
    """

    def write(directory: Path) -> None:
        x, y = build()
        x = x / x.std(axis=0)
        y = y - y.mean()
        columns, rows = np.nonzero(x.T)
        lambda_max = np.abs(y @ x).max() / len(y)
        arrays = {
            "x": (x - x.mean(axis=0)).T.ravel(),
            "y": y,
            "lambdas": lambda_max * np.geomspace(1, lambda_ratio, LAMBDA_COUNT),
            "values": x[rows, columns],
            "rows": rows.astype(np.int32),
            "starts": np.searchsorted(columns, np.arange(x.shape[1] + 1)).astype(np.int32),
        }
        directory.mkdir(exist_ok=True)
        for file_name, array in arrays.items():
            array.tofile(directory / file_name)

    return get_or_create(name, write)


def evaluate_path(design_directory: Path, coefficients_path: Path) -> PathQuality:
    y = np.fromfile(design_directory / "y")
    columns = np.fromfile(design_directory / "x").reshape(-1, len(y))
    weights = np.fromfile(coefficients_path).reshape(-1, len(columns))
    lambdas = np.fromfile(design_directory / "lambdas")[: len(weights), None]
    residuals = y - weights @ columns
    gradient = residuals @ columns.T / len(y)
    violations = np.where(
        weights == 0, np.abs(gradient) - lambdas, np.abs(gradient - lambdas * np.sign(weights))
    )
    objectives = (residuals**2).mean(axis=1) / 2 + (lambdas * np.abs(weights)).sum(axis=1)
    return PathQuality(objectives, float((violations / lambdas).max(initial=0)))
