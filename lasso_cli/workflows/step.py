"""`step`: coordinate descent, one visible update at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.diagnostics.messages import rank_diagnostics
from lasso_cli.errors import LimitError, OptionError
from lasso_cli.inference.names import is_date_name
from lasso_cli.io import Progress, Source, read_table, start_workers
from lasso_cli.model.fitted import Diagnostic
from lasso_cli.options.jobs import StepOptions
from lasso_cli.preprocessing.design import Design
from lasso_cli.selection.folds import FoldSplitter
from lasso_cli.selection.moments import accumulate_moments
from lasso_cli.selection.penalties import build_objective, find_columns, get_given_lambdas
from lasso_cli.selection.training_set import TrainingSet
from lasso_cli.solver.cyclic import CyclicSolver
from lasso_cli.solver.path import solve_path
from lasso_cli.solver.problem import Problem
from lasso_cli.workflows.fit_diagnostics import diagnose_preparation
from lasso_cli.workflows.preparation import prepare_data
from lasso_cli.workflows.training_design import fit_design

MAX_UPDATE_COUNT = 100_000


@dataclass(frozen=True)
class Update:
    sweep: int
    coordinate: str
    rho: float
    before: float
    after: float
    objective: float  # on the scale of the penalty that was given


@dataclass(frozen=True)
class Optimum:
    """The exact solution at the same penalty."""

    weights: dict[str, float]
    objective: float


@dataclass(frozen=True, eq=False)
class ObjectiveSurface:
    """The objective as a function of two slopes, with the constant's weight at its best value.

    It is `offset + w'Hw/2 - linear'w + l1'|w|`, and infinite where w violates `signs`.
    """

    hessian: Floats
    linear: Floats
    l1: Floats
    signs: Floats
    offset: float = 0.0

    def compute_values(self, weights: Floats) -> Floats:
        """`weights` has the shape (..., 2)."""
        quadratic = np.vecdot(weights @ self.hessian, weights) / 2
        values = self.offset + quadratic - weights @ self.linear + np.abs(weights) @ self.l1
        is_infeasible = (weights * self.signs < 0).any(axis=-1)
        return np.asarray(np.where(is_infeasible, np.inf, values))


@dataclass(frozen=True)
class StepTrace:
    """Weights are those of the normalized columns. `rho` is taken at `start`."""

    lambda_: float | None
    l1_penalty: float | None
    objective: str
    start: dict[str, float]
    rho: dict[str, float]
    zero_from_l1_penalty: dict[str, float | None]  # None where no penalty zeroes the weight
    zero_from_lambda: dict[str, float | None]
    weights: dict[str, float]
    intercept: float
    coefficients: dict[str, float]
    trace: tuple[Update, ...]
    optimum: Optimum | None  # None without updates
    diagnostics: list[Diagnostic]
    start_objective: float
    surface: ObjectiveSurface | None = field(repr=False)  # for two features

    def to_document(self) -> dict[str, Any]:
        document = {key.rstrip("_"): value for key, value in asdict(self).items()}
        del document["surface"]
        return document | {"notes": [diagnostic.message for diagnostic in self.diagnostics]}


def trace_steps(
    sources: Sequence[Source], options: StepOptions, progress: Progress | None = None
) -> StepTrace:
    with start_workers(None, progress) as workers:
        table = read_table(sources, options, workers, is_date_column=is_date_name)
        prepared = prepare_data(table, options, keeps_constants=options.no_intercept)
        data = TrainingSet(table, prepared.reader, prepared.statistics, FoldSplitter())
        training = fit_design(prepared, data, uses_huber_loss=False)
        design = training.design
        total = accumulate_moments(data, design, None).total
        diagnostics = rank_diagnostics(diagnose_preparation(prepared, design))
    objective = build_objective(
        options, design, training.compute_penalty_factors(total), options.expand
    )
    solver = CyclicSolver(Problem(total, objective), options.start, options.assume_unit_variance)
    names, l1_scale = ["intercept"] * solver.intercept_count + design.names, 2 * total.weight
    start, rho = solver.weights.tolist(), solver.compute_rho().tolist()
    zero_from = [
        None if np.isinf(value) else value for value in solver.compute_zeroing_lambdas().tolist()
    ]

    lambdas = get_given_lambdas(options, total.weight)
    lambda_ = None if lambdas is None else float(lambdas[0])
    solver.loop.penalty, updates = lambda_ or 0.0, []
    objective_scale = l1_scale if options.l1_penalty else 1
    start_objective = objective_scale * solver.compute_objective(solver.loop.penalty)
    for sweep, index in _list_updates(options, design, solver.intercept_count):
        before = float(solver.weights[index])
        update_rho = float(solver.loop.update_coordinate(index) * total.weight)
        value = objective_scale * solver.compute_objective(solver.loop.penalty)
        updates.append(
            Update(sweep, names[index], update_rho, before, float(solver.weights[index]), value)
        )

    optimum = _solve_optimum(solver, names, objective_scale) if updates else None
    surface = None
    if optimum and len(design.features) == 2:
        surface = _build_surface(solver, optimum, objective_scale)
    intercept, coefficients = solver.to_raw_coefficients()
    return StepTrace(
        lambda_=lambda_,
        l1_penalty=options.l1_penalty[0] if options.l1_penalty else lambda_ and lambda_ * l1_scale,
        objective="RSS + penalty" if options.l1_penalty else "RSS/(2n) + penalty",
        start=dict(zip(names, start, strict=True)),
        rho=dict(zip(names, rho, strict=True)),
        zero_from_l1_penalty={n: v and v * l1_scale for n, v in zip(names, zero_from, strict=True)},
        zero_from_lambda=dict(zip(names, zero_from, strict=True)),
        weights=dict(zip(names, solver.weights.tolist(), strict=True)),
        intercept=intercept,
        coefficients=dict(zip(design.names, coefficients.tolist(), strict=True)),
        trace=tuple(updates),
        optimum=optimum,
        diagnostics=diagnostics,
        start_objective=start_objective,
        surface=surface,
    )


def _solve_optimum(solver: CyclicSolver, names: list[str], objective_scale: float) -> Optimum:
    problem, lambda_ = solver.problem, solver.loop.penalty
    path = solve_path(problem, np.array([lambda_]))
    constant, slopes = problem.scaling.normalize_coefficients(
        float(path.intercepts[0]), path.coefficients[0]
    )
    weights = [constant] * solver.intercept_count + slopes.tolist()
    objective = CyclicSolver(problem, tuple(weights)).compute_objective(lambda_)
    return Optimum(dict(zip(names, weights, strict=True)), objective_scale * objective)


def _build_surface(
    solver: CyclicSolver, optimum: Optimum, objective_scale: float
) -> ObjectiveSurface:
    gram, linear, lambda_ = solver.gram, solver.linear, solver.loop.penalty
    if solver.intercept_count:  # eliminate the constant: a Schur complement
        ratios = gram[1:, 0] / gram[0, 0]
        linear = linear[1:] - ratios * linear[0]
        gram = gram[1:, 1:] - np.outer(ratios, gram[0, 1:])
    surface = ObjectiveSurface(
        hessian=objective_scale * (gram + lambda_ * np.diag(solver.l2[-2:])),
        linear=objective_scale * linear,
        l1=objective_scale * lambda_ * solver.l1[-2:],
        signs=solver.signs[-2:],
    )
    optimal_slopes = np.array(list(optimum.weights.values())[-2:])
    return replace(
        surface, offset=optimum.objective - surface.compute_values(optimal_slopes).item()
    )


def _list_updates(
    options: StepOptions, design: Design, intercept_count: int
) -> list[tuple[int, int]]:
    """The sweep and the coordinate of each update."""
    count, name = intercept_count + len(design.features), options.coordinate
    if not name:
        if options.sweeps * count > MAX_UPDATE_COUNT:
            raise LimitError(f"A trace holds at most {MAX_UPDATE_COUNT:,} updates. Lower --sweeps.")
        return [(sweep + 1, index) for sweep in range(options.sweeps) for index in range(count)]
    if intercept_count and name.lower() in ("intercept", "constant") and name not in design.names:
        return [(1, 0)]
    if name.isascii() and name.isdigit() and name not in design.names:
        if float(name) >= count:
            raise OptionError(
                f"--coordinate must be below {count}, the number of weights. Indexes start at 0."
            )
        return [(1, int(float(name)))]
    columns = find_columns(name, design, "--coordinate")
    if len(columns) > 1:
        raise OptionError(
            f"--coordinate: `{name}` has several columns. "
            f"Name one, like `{design.names[columns[0]]}`."
        )
    return [(1, intercept_count + columns[0])]
