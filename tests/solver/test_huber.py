"""The Huber solver, against the optimality conditions on raw rows and against SciPy."""

import pickle
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import huber

from lasso_cli.errors import OptionError, SolverError
from lasso_cli.solver import huber_newton, working_set
from lasso_cli.solver.huber import solve_huber_path
from lasso_cli.solver.moments import Moments, Rows
from lasso_cli.solver.path import build_lambda_grid, solve_path
from lasso_cli.solver.problem import Objective, Problem
from tests.oracle import make_degenerate_design, make_random_objective
from tests.solver.reference import compute_huber_kkt, make_correlated_design


class BatchMapper:
    """Sums a function over batches of read-only rows, and records the width of each pass."""

    def __init__(self, x, y, weights=None, batch_count=2):
        self.x, self.y, self.weights = x, y, weights
        self.batches = np.array_split(np.arange(len(y)), batch_count)
        self.pass_widths = []

    def __call__(self, columns, function):
        self.pass_widths.append(len(columns))
        function = pickle.loads(pickle.dumps(function))
        results = []
        for rows in self.batches:
            x = self.x[np.ix_(rows, columns)]
            x.flags.writeable = False
            weights = None if self.weights is None else self.weights[rows]
            results.append(function(x, self.y[rows], weights))
        return reduce(add, results)


def make_contaminated_design(seed, row_count=60, column_count=12):
    x, y = make_correlated_design(seed, row_count, column_count)
    y[::10] += 30
    return x, y


def solve_from_squared_loss(problem, mapper, threshold, lambdas, relax=False):
    start = solve_path(problem, np.array(lambdas, float))
    return solve_huber_path(problem, mapper, threshold, start, relax)


@pytest.mark.parametrize("summary_type", [Moments, Rows])
@pytest.mark.parametrize("first_seed", [0, 75])
def test_awkward_designs_meet_huber_kkt_conditions(first_seed, summary_type, monkeypatch):
    monkeypatch.setattr(working_set, "MIN_WORKING_SET_GROWTH", 2)
    for seed in range(first_seed, first_seed + 25):
        rng = np.random.default_rng(seed)
        x, y = make_degenerate_design(rng)
        threshold = y.std() * rng.choice([0.01, 0.3, 1.5])
        y[0] += rng.choice([0, 100]) * y.std()
        barred = rng.random(x.shape[1]) < rng.choice([0, 0.3])
        objective = replace(make_random_objective(rng, x.shape[1]), barred=barred)
        weights = rng.uniform(0.5, 4, len(y)) if seed % 2 else None
        problem = Problem(summary_type.from_rows(x, y, weights), objective)
        lambdas = np.append(build_lambda_grid(problem, 5, 1e-5), 0)
        lambdas = lambdas[rng.random(len(lambdas)).argsort() < 3]
        path = solve_from_squared_loss(problem, BatchMapper(x, y, weights), threshold, lambdas)
        for fit in zip(lambdas, path.intercepts, path.coefficients, strict=True):
            assert compute_huber_kkt(x, y, weights, objective, threshold, *fit) <= 1e-7, seed


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_fit_matches_scipy(l1_ratio):
    x, y = make_contaminated_design(0)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    weights /= weights.sum()
    threshold, lambda_ = 1.2, 0.08
    target_sd = np.sqrt(np.cov(y, aweights=weights, ddof=0))
    l1, l2 = lambda_ * l1_ratio, lambda_ * (1 - l1_ratio) / target_sd

    def evaluate_objective(parameters):
        """The parameters are the positive parts, the negative parts and the intercept."""
        coefficients = parameters[:12] - parameters[12:24]
        residuals = y - parameters[24] - x @ coefficients
        scores = weights * np.clip(residuals, -threshold, threshold)
        penalty = l1 * parameters[:24].sum() + l2 * coefficients @ coefficients / 2
        smooth_gradient = l2 * coefficients - scores @ x
        gradient = np.concatenate([l1 + smooth_gradient, l1 - smooth_gradient, [-scores.sum()]])
        return weights @ huber(threshold, residuals) + penalty, gradient

    bounds = [(0, None)] * 24 + [(None, None)]
    options = {"ftol": 0, "gtol": 1e-12}
    expected = minimize(
        evaluate_objective, np.zeros(25), jac=True, bounds=bounds, options=options
    ).x
    problem = Problem(Moments.from_rows(x, y, weights), Objective("none", l1_ratio=l1_ratio))
    path = solve_from_squared_loss(problem, BatchMapper(x, y, weights), threshold, [lambda_])
    assert 3 <= np.count_nonzero(path.coefficients) < 12
    np.testing.assert_allclose(path.coefficients[0], expected[:12] - expected[12:24], atol=1e-6)
    assert path.intercepts[0] == pytest.approx(expected[24], abs=1e-5)
    assert 0 <= path.duality_gaps[0] < 1e-7


@pytest.mark.parametrize("relax", [False, True])
def test_threshold_above_every_residual_gives_least_squares(relax):
    x, y = make_contaminated_design(1)
    problem = Problem(Moments.from_rows(x, y), Objective())
    lambdas = build_lambda_grid(problem, 8, 1e-3)[1:]
    expected = solve_path(problem, lambdas, relax=relax)
    start = replace(expected, coefficients=np.zeros_like(expected.coefficients))
    path = solve_huber_path(problem, BatchMapper(x, y), np.inf, start, relax)
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-6)
    np.testing.assert_allclose(path.intercepts, expected.intercepts, atol=1e-6)


def test_relaxed_fit_is_unpenalized_huber_on_the_support():
    x, y = make_contaminated_design(2)
    problem = Problem(Moments.from_rows(x, y), Objective())
    lambdas = [9, 0.3, 0.299, 0.05]
    penalized = solve_from_squared_loss(problem, BatchMapper(x, y), 1.0, lambdas)
    relaxed = solve_from_squared_loss(problem, BatchMapper(x, y), 1.0, lambdas, relax=True)
    np.testing.assert_array_equal(relaxed.coefficients != 0, penalized.coefficients != 0)
    for intercept, coefficients in zip(relaxed.intercepts, relaxed.coefficients, strict=True):
        objective = Objective(barred=coefficients == 0)
        assert compute_huber_kkt(x, y, None, objective, 1.0, 0, intercept, coefficients) <= 1e-7


@pytest.mark.parametrize("lambda_", [1e-3, 1e-5, 0])
def test_levels_with_two_rows_converge(lambda_):
    rng = np.random.default_rng(0)
    levels = np.repeat(np.eye(150), 2, axis=0)
    x = np.column_stack([rng.normal(size=(300, 3)), levels])
    y = x @ rng.normal(size=153) + rng.standard_t(1.5, size=300)
    mapper = BatchMapper(x, y)
    problem = Problem(Moments.from_rows(x, y), Objective())
    path = solve_from_squared_loss(problem, mapper, 0.5, [lambda_])
    fit = lambda_, path.intercepts[0], path.coefficients[0]
    assert compute_huber_kkt(x, y, None, Objective(), 0.5, *fit) <= 1e-7
    assert len(mapper.pass_widths) < 100


def test_sparse_fit_of_wide_design_reads_all_columns_twice():
    x, y = make_contaminated_design(3, row_count=200, column_count=900)
    mapper = BatchMapper(x, y)
    problem = Problem(Rows.from_rows(x, y), Objective())
    start = solve_path(
        Problem(Rows.from_rows(x, np.where(y > 25, y - 30, y)), Objective()), np.array([0.2])
    )
    path = solve_huber_path(problem, mapper, 1.5, start)
    fit = 0.2, path.intercepts[0], path.coefficients[0]
    assert compute_huber_kkt(x, y, None, Objective(), 1.5, *fit) <= 1e-7
    assert mapper.pass_widths.count(900) == 2


def test_constant_target_gives_the_intercept_only():
    x, _ = make_correlated_design(0)
    y = np.full(len(x), 0.1)
    problem = Problem(Moments.from_rows(x, y), Objective())
    path = solve_from_squared_loss(problem, BatchMapper(x, y), 1.0, [0])
    assert (path.intercepts[0], path.coefficients.any()) == (0.1, False)


def test_uncertified_fit_raises_solver_error(monkeypatch):
    monkeypatch.setattr(huber_newton, "MAX_STEP_COUNT", 0)
    x, y = make_contaminated_design(0)
    problem = Problem(Moments.from_rows(x, y), Objective())
    with pytest.raises(SolverError, match="could not be certified"):
        solve_from_squared_loss(problem, BatchMapper(x, y), 1.0, [0.1])


def test_duality_gap_of_an_unconverged_fit_matches_its_definition(monkeypatch):
    monkeypatch.setattr(huber_newton, "MAX_STEP_COUNT", 0)
    monkeypatch.setattr("lasso_cli.solver.certificate.KKT_BOUND", np.inf)
    x, y = make_contaminated_design(0)
    problem = Problem(Moments.from_rows(x, y), Objective("none", intercept=False))
    path = solve_from_squared_loss(problem, BatchMapper(x, y), 1.0, [0.1])
    residuals = y - x @ path.coefficients[0]
    scores = np.clip(residuals, -1, 1)
    dual_point = scores * 0.1 / np.abs(scores @ x / len(y)).max()
    primal = huber(1.0, residuals).mean() + 0.1 * np.abs(path.coefficients).sum()
    dual = np.mean(dual_point * y - dual_point**2 / 2)
    assert path.duality_gaps[0] == pytest.approx((primal - dual) / np.mean(y**2 / 2))


@pytest.mark.parametrize("threshold", [0, -1, np.nan])
def test_non_positive_threshold_is_rejected(threshold):
    x, y = make_contaminated_design(0)
    problem = Problem(Moments.from_rows(x, y), Objective())
    with pytest.raises(OptionError, match="threshold must be positive"):
        solve_from_squared_loss(problem, BatchMapper(x, y), threshold, [0.1])


@pytest.mark.parametrize("seed", range(12))
def test_irls_problem_with_reference_has_the_huber_solution(seed):
    x, y = make_contaminated_design(seed)
    objective = make_random_objective(np.random.default_rng(seed), 12)
    reference = Problem(Moments.from_rows(x, y), objective)
    lambdas = build_lambda_grid(reference, 2, 0.01)[1:]
    expected = solve_from_squared_loss(reference, BatchMapper(x, y), 1.0, lambdas)
    residuals = y - expected.intercepts[0] - x @ expected.coefficients[0]
    irls_weights = 1 / np.maximum(np.abs(residuals), 1)
    irls_moments = Moments.from_rows(x, y, irls_weights)
    path = solve_path(Problem(irls_moments, objective, irls_weights.sum(), reference), lambdas)
    np.testing.assert_allclose(path.coefficients, expected.coefficients, atol=1e-6)
    np.testing.assert_allclose(path.intercepts, expected.intercepts, atol=1e-6)
