"""The cyclic update that assumes unit variance, against a loop over raw rows."""

import numpy as np
import pytest

from lasso_cli.errors import SolverError
from lasso_cli.solver.cyclic import CyclicSettings, CyclicSolver
from lasso_cli.solver.moments import Moments
from lasso_cli.solver.path import solve_path
from lasso_cli.solver.problem import Objective, Problem
from tests.solver.reference import make_correlated_design


def run_stat542_sweeps(x, y, lambda_, sweep_count):
    """The raw coefficients from the course's update, which does not divide by the mean square."""
    sds = x.std(axis=0, ddof=1)
    z = (x - x.mean(axis=0)) / sds
    weights = np.zeros(x.shape[1])
    for _ in range(sweep_count):
        for j, column in enumerate(z.T):
            rho = np.mean(column * (y - y.mean() - z @ weights + column * weights[j]))
            weights[j] = np.sign(rho) * max(abs(rho) - lambda_, 0)
    return weights / sds


@pytest.mark.parametrize("sweep_count", [1, 200])
def test_assume_unit_variance_reproduces_the_stat542_update(sweep_count):
    x, y = make_correlated_design(0, row_count=20, column_count=3)
    problem = Problem(Moments.from_rows(x, y), Objective(ddof=1))
    settings = CyclicSettings(1e-300, sweep_count, assume_unit_variance=True)
    path = solve_path(problem, np.array([0.1]), settings)
    expected = run_stat542_sweeps(x, y, 0.1, sweep_count)
    np.testing.assert_allclose(path.coefficients[0], expected, rtol=1e-10)
    assert path.intercepts[0] == pytest.approx(y.mean() - x.mean(axis=0) @ expected)
    assert path.kkt[0] > 1e-3  # the certificate reports the distance from the optimum


def test_stat542_example_gives_the_course_coefficients():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 3))
    y = x @ [3, -2, 0] + rng.normal(size=20)
    problem = Problem(Moments.from_rows(x, y), Objective(ddof=1))
    settings = CyclicSettings(1e-10, 500, patience=10, assume_unit_variance=True)
    path = solve_path(problem, np.array([0.1]), settings)
    assert path.coefficients[0] == pytest.approx([3.052, -1.590, -0.540], abs=5e-4)


def test_single_updates_assume_unit_variance():
    x, y = make_correlated_design(0, row_count=20, column_count=3)
    problem = Problem(Moments.from_rows(x, y), Objective(ddof=1))
    solver = CyclicSolver(problem, None, assume_unit_variance=True)
    solver.loop.penalty = 0.1
    for j in range(4):
        solver.loop.update_coordinate(j)
    np.testing.assert_allclose(solver.to_raw_coefficients()[1], run_stat542_sweeps(x, y, 0.1, 1))


def test_divergence_on_unnormalized_columns_raises_solver_error():
    x, y = make_correlated_design(0)
    problem = Problem(Moments.from_rows(10 * x, y), Objective("none"))
    with pytest.raises(SolverError, match="diverged"):
        solve_path(problem, np.array([0.1]), CyclicSettings(1e-9, 500, assume_unit_variance=True))
