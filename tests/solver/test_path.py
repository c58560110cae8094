"""Grids, warm starts, barred columns and degrees of freedom."""

from dataclasses import replace

import numpy as np
import pytest

from lasso_cli.solver.cyclic import CyclicSettings
from lasso_cli.solver.moments import Moments, Rows
from lasso_cli.solver.path import (
    build_lambda_grid,
    compute_degrees_of_freedom,
    get_default_lambda_ratio,
    solve_path,
)
from lasso_cli.solver.problem import Objective, Problem
from tests.oracle import make_random_objective
from tests.solver.reference import make_correlated_design


@pytest.mark.parametrize("summary_type", [Moments, Rows])
@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_grid_solved_in_blocks_equals_the_whole_path(seed, relax, summary_type):
    x, y = make_correlated_design(seed)
    objective = make_random_objective(np.random.default_rng(seed), 12)
    problem = Problem(summary_type.from_rows(x, y), objective)
    lambdas = build_lambda_grid(problem, 12, 1e-3)
    expected = solve_path(problem, lambdas, relax=relax)
    path = solve_path(problem, lambdas[:4], relax=relax)
    for block in lambdas[4:8], lambdas[8:]:
        continuation = solve_path(problem, block, relax=relax, start=path.coefficients[-1])
        path = path.concatenate_with(continuation)
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-8)


@pytest.mark.parametrize("summary_type", [Moments, Rows])
def test_infeasible_start_does_not_change_the_solution(summary_type):
    x, y = make_correlated_design(0)
    objective = Objective(signs=1.0, barred=np.arange(12) == 2)
    problem = Problem(summary_type.from_rows(x, y), objective)
    expected = solve_path(problem, np.array([0.1]))
    path = solve_path(problem, np.array([0.1]), start=np.resize([5.0, -5], 12))
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-8)


@pytest.mark.parametrize("rule", [None, CyclicSettings(1e-13, 10**6)])
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_barred_and_infinitely_penalized_columns_equal_deleted_ones(l1_ratio, rule):
    x, y = make_correlated_design(0)
    objective = Objective("l2", l1_ratio=l1_ratio)
    lambdas = np.array([0.01, 0])
    expected = solve_path(Problem(Moments.from_rows(x[:, 2:], y), objective), lambdas)
    factors = np.where(np.arange(12) == 1, np.inf, 1)
    objective = replace(objective, barred=np.arange(12) == 0, factors=factors)
    path = solve_path(Problem(Moments.from_rows(x, y), objective), lambdas, rule)
    assert not path.coefficients[:, :2].any()
    np.testing.assert_allclose(path.coefficients[:, 2:], expected.coefficients, atol=1e-8)


@pytest.mark.parametrize("rule", [None, CyclicSettings(1e-13, 10**6)])
def test_fold_problem_uses_the_scales_and_weight_of_its_reference(rule):
    x, y = make_correlated_design(0, column_count=3)
    objective = Objective(l1_ratio=0)
    reference = Problem(Moments.from_rows(x, y), objective)
    weights = np.random.default_rng(0).uniform(0.1, 1, 60)
    fold = Moments.from_rows(x[:40], y[:40], weights[:40])
    path = solve_path(Problem(fold, objective, weights.sum(), reference), np.array([2.0]), rule)
    covariance = np.cov(x[:40].T, y[:40], aweights=weights[:40], ddof=0)
    ridge = 2.0 * 60 / weights.sum() * np.diag(x.var(axis=0)) / y.std()
    expected = np.linalg.solve(covariance[:3, :3] + ridge, covariance[:3, 3])
    np.testing.assert_allclose(path.coefficients[0], expected, rtol=1e-8)


@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0])
def test_degrees_of_freedom_equal_the_trace_of_the_hat_matrix(l1_ratio):
    x, y = make_correlated_design(0)
    factors = np.resize([1, 0, 2.5, 1], 12)
    problem = Problem(Moments.from_rows(x, y), Objective(l1_ratio=l1_ratio, factors=factors))
    path = solve_path(problem, np.array([50, 1, 0.1, 0.099, 0]))
    expected = []
    for lambda_, coefficients in zip(path.lambdas, path.coefficients, strict=True):
        support = coefficients != 0
        z = ((x - x.mean(axis=0)) / x.std(axis=0))[:, support]
        ridge = 60 * lambda_ * (1 - l1_ratio) * np.diag(factors[support]) / y.std()
        expected.append(np.trace(z @ np.linalg.solve(z.T @ z + ridge, z.T)))
    np.testing.assert_allclose(compute_degrees_of_freedom(problem, path), expected)


def test_empty_support_has_no_degrees_of_freedom():
    problem = Problem(Moments.from_rows(*make_correlated_design(0)), Objective(l1_ratio=0.5))
    path = solve_path(problem, np.array([1e3]))
    assert compute_degrees_of_freedom(problem, path).tolist() == [0]


def test_default_ridge_grid_ends_near_least_squares_on_collinear_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 2))
    problem = Problem(Moments.from_rows(x, x @ [4, -3]), Objective(l1_ratio=0))
    lambdas = build_lambda_grid(problem, 100, get_default_lambda_ratio(200, 2, l1_ratio=0))
    assert solve_path(problem, lambdas).coefficients[-1] == pytest.approx([4, -3], abs=0.05)
