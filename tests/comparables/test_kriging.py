"""The kriging solver against closed forms and finite differences."""

import numpy as np
import pytest

from lasso_cli.comparables.kriging import (
    Covariance,
    TrainingSet,
    compute_loss,
    list_pairs,
    solve_weights,
)


def test_equal_neighbors_share_the_shrunken_weight():
    matrices = (np.full((5, 5), 0.3) + 0.7 * np.eye(5))[None]
    np.testing.assert_allclose(solve_weights(matrices), [[0.3 / (4 * 0.3 + 0.7)] * 4])


def test_negative_weight_is_dropped_and_the_rest_solved_again():
    matrices = np.array([[[1, 0.6, 0.1], [0.6, 1, 0.6], [0.1, 0.6, 1]]])
    np.testing.assert_allclose(solve_weights(matrices), [[0.6, 0]])


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    points = rng.random((40, 5, 3))
    first, second = list_pairs(5)
    distances = np.abs(points[:, first] - points[:, second]).T.astype(np.float32)
    is_valid = rng.random((40, 4)) < 0.9
    training = TrainingSet(distances, is_valid, rng.normal(size=(40, 4)), rng.normal(size=40))
    logs = rng.normal(-0.5, 0.5, 9)
    _, gradient = compute_loss(training, Covariance.from_logs(logs, 2))
    for step, expected in zip(0.01 * np.eye(len(logs)), gradient, strict=True):
        above, _ = compute_loss(training, Covariance.from_logs(logs + step, 2))
        below, _ = compute_loss(training, Covariance.from_logs(logs - step, 2))
        assert (above - below) / 0.02 == pytest.approx(expected, abs=2e-3)
