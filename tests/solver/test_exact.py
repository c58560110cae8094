import importlib.util
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lasso_cli.errors import SolverError
from lasso_cli.solver import cyclic, exact, kernel, quadratic, working_set
from lasso_cli.solver.moments import Moments, Rows
from lasso_cli.solver.path import build_lambda_grid, solve_path
from lasso_cli.solver.problem import Objective, Problem
from tests.oracle import compute_optimality, make_degenerate_design, make_random_objective
from tests.solver.reference import make_correlated_design


@pytest.mark.parametrize("summary_type", [Moments, Rows])
@pytest.mark.parametrize("has_options", [False, True])
@pytest.mark.parametrize("batch", range(4))
def test_ill_conditioned_designs_meet_the_kkt_bound(batch, has_options, summary_type, monkeypatch):
    monkeypatch.setattr(working_set, "MIN_WORKING_SET_GROWTH", 2)
    for seed in range(75 * batch, 75 * (batch + 1)):
        rng = np.random.default_rng(seed)
        x, y = make_degenerate_design(rng)
        objective = make_random_objective(rng, x.shape[1]) if has_options else Objective()
        weights = rng.uniform(0.5, 4, len(y)) if has_options and seed % 2 else None
        problem = Problem(summary_type.from_rows(x, y, weights), objective)
        lambdas = np.append(build_lambda_grid(problem, 9, 1e-8), 0)[-(seed % 3) * 4 - 1 :]
        path = solve_path(problem, lambdas)
        for fit in zip(lambdas, path.intercepts, path.coefficients, strict=True):
            kkt, _ = compute_optimality(x, y, weights, objective, *fit)
            assert kkt <= 1e-7, seed


@pytest.mark.parametrize("seed", range(20))
def test_certificate_of_unconverged_fit_matches_raw_rows(seed):
    x, y = make_correlated_design(seed)
    objective = Objective(
        l1_ratio=[1, 0.5][seed % 2], signs=np.resize([0.0, 1, -1], 12) * (seed % 3 - 1)
    )
    path = solve_path(
        Problem(Moments.from_rows(x, y), objective),
        np.array([0.05]),
        cyclic.CyclicSettings(1e-9, 2),
    )
    kkt, gap = compute_optimality(
        x, y, None, objective, 0.05, path.intercepts[0], path.coefficients[0]
    )
    assert kkt > 1e-4
    assert (path.kkt[0], path.duality_gaps[0]) == pytest.approx((kkt, gap), rel=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_cyclic_descent_reaches_the_exact_optimum(seed):
    x, y = make_correlated_design(seed)
    problem = Problem(
        Moments.from_rows(x, y), make_random_objective(np.random.default_rng(seed), 12)
    )
    lambdas = build_lambda_grid(problem, 4, 1e-3)
    cyclic_path = solve_path(problem, lambdas, cyclic.CyclicSettings(1e-13, 10**6))
    exact_path = solve_path(problem, lambdas)
    assert exact_path.coefficients.any()
    np.testing.assert_allclose(cyclic_path.coefficients, exact_path.coefficients, atol=1e-8)
    np.testing.assert_allclose(cyclic_path.intercepts, exact_path.intercepts, atol=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_lambda_max_is_the_smallest_penalty_that_zeroes_the_penalized_weights(seed):
    x, y = make_correlated_design(seed)
    factors = np.resize([1, seed % 2, 2.0], 12)
    problem = Problem(Moments.from_rows(x, y), Objective(l1_ratio=0.7, factors=factors))
    at, below = solve_path(
        problem, exact.compute_lambda_max(problem) * np.array([1, 0.9999])
    ).coefficients
    assert not at[factors > 0].any()
    assert below[factors > 0].any()


def test_relaxed_path_is_least_squares_on_each_support():
    x, y = make_correlated_design(0)
    problem = Problem(Moments.from_rows(x, y), Objective())
    lambdas = build_lambda_grid(problem, 20, 1e-3)
    penalized, relaxed = (solve_path(problem, lambdas, relax=relax) for relax in (False, True))
    for before, after in zip(penalized.coefficients, relaxed.coefficients, strict=True):
        expected = np.linalg.lstsq(np.column_stack([x[:, before != 0], np.ones(len(y))]), y)[0]
        np.testing.assert_allclose(after[before != 0], expected[:-1], rtol=1e-8)
        assert not after[before == 0].any()


def test_wide_path_is_equal_from_rows_and_moments():
    x, y = make_correlated_design(1, row_count=50, column_count=900)
    problems = [
        Problem(summary_type.from_rows(x, y), Objective()) for summary_type in (Rows, Moments)
    ]
    rows_path, moments_path = (solve_path(p, build_lambda_grid(p, 100, 0.01)) for p in problems)
    assert np.count_nonzero(rows_path.coefficients[-1]) > 20
    np.testing.assert_allclose(rows_path.coefficients, moments_path.coefficients, atol=1e-8)


def test_uncertified_fit_raises_solver_error(monkeypatch):
    monkeypatch.setattr(
        exact, "_solve_columns", lambda p, _, lambdas, w: np.zeros((len(lambdas), p.width))
    )
    with pytest.raises(SolverError, match="could not be certified"):
        solve_path(
            Problem(Moments.from_rows(*make_correlated_design(0)), Objective()), np.array([0.1])
        )


def load_uncompiled_module(name, monkeypatch):
    qualified_name = f"lasso_cli.solver.{name}"
    source = Path(exact.__file__).with_name(f"{name}.py")
    spec = importlib.util.spec_from_file_location(qualified_name, source)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, qualified_name, module)
    spec.loader.exec_module(module)
    return module


def test_compiled_and_uncompiled_kernels_agree(monkeypatch):
    monkeypatch.setitem(sys.modules, "cython", None)
    load_uncompiled_module("cholesky", monkeypatch)
    uncompiled_kernel = load_uncompiled_module("kernel", monkeypatch)
    assert kernel.COMPILED and not uncompiled_kernel.COMPILED
    for seed in range(25):
        rng = np.random.default_rng(seed)
        x, y = make_degenerate_design(rng)
        # With every column penalized, the fitted values are insensitive to rounding.
        objective = replace(make_random_objective(rng, x.shape[1]), factors=1.0)
        problem = Problem(Moments.from_rows(x, y), objective)
        lambdas = build_lambda_grid(problem, 5, 1e-2)
        for rule in None, cyclic.CyclicSettings(1e-300, 4, patience=seed % 2 * 4):
            fitted_values = []  # unique, even where the coefficients are not
            for module in kernel, uncompiled_kernel:
                monkeypatch.setattr(quadratic, "kernel", module)
                monkeypatch.setattr(cyclic, "kernel", module)
                path = solve_path(problem, lambdas, rule)
                fitted_values.append(path.coefficients @ (x - x[0]).T)
            np.testing.assert_allclose(*fitted_values, atol=1e-8 * problem.target_sd)


def test_gradient_and_factor_are_current_after_adding_violators(monkeypatch):
    monkeypatch.setitem(sys.modules, "cython", None)
    load_uncompiled_module("cholesky", monkeypatch)
    uncompiled_kernel = load_uncompiled_module("kernel", monkeypatch)
    problem = Problem(Moments.from_rows(*make_correlated_design(0, 90, 40)), Objective())
    gram, weights = problem.free_gram, np.zeros(40)
    solver = uncompiled_kernel.ActiveSet(
        gram, problem.linear, problem.l1, problem.l2, problem.signs, weights
    )
    solver.allocate_buffers(problem.target_sd)
    solver.reset_factor(0)
    solver.refresh_gradient()
    assert solver.add_violators()
    assert solver.factor.size == 40  # more than one batch
    np.testing.assert_allclose(solver.gradient, problem.linear - gram @ weights, atol=1e-12)
    upper = np.triu(solver.factor.upper)
    np.testing.assert_allclose(upper.T @ upper, gram, atol=1e-11)


def test_large_support_of_singular_design_meets_the_kkt_bound():
    rng = np.random.default_rng(0)
    values = rng.uniform(size=(500, 6))
    hinges = np.maximum(values[:, :, None] - np.linspace(0, 0.9, 25), 0).reshape(500, -1)
    x = np.column_stack([values, hinges, np.eye(120)[rng.integers(120, size=500)]])
    y = np.sin(9 * values).sum(axis=1) + rng.normal(size=500)
    problem = Problem(Moments.from_rows(x, y), Objective())
    path = solve_path(problem, np.array([1e-2, 1e-5, 0]))
    assert np.count_nonzero(path.coefficients[1]) > 200
    for fit in zip(path.lambdas, path.intercepts, path.coefficients, strict=True):
        assert compute_optimality(x, y, None, Objective(), *fit)[0] <= 1e-7


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([9, 9, 9], False),  # fewer than the window
        ([9, 7, 5, 3], False),
        ([50, 5, 3, 4, 4], True),  # only the last four count, and their halves' means are equal
        ([4, 4, 3.5, 3.5], False),  # exactly the tolerance apart
        ([4, 4, 3.75, 3.5], True),
        ([1, 1, 2, 2], False),  # an increase is not convergence
    ],
)
def test_windowed_stopping_rule_compares_the_means_of_two_halves(losses, expected):
    assert kernel.has_loss_converged(np.array(losses, float), len(losses), 4, 0.5) == expected
