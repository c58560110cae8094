"""A path of 100 penalties on in-memory arrays. Every solution is validated against the raw data."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import designs
import numpy as np
from process import SCRIPT_DIRECTORY, Command
from report import TargetResult, check_speedup, print_comparison
from settings import Settings, build_r_peer_command
from tables import print_section
from timing import TimedCommand

OBJECTIVE_TOLERANCE = 0.01
METHOD = (
    "Only the call is timed. Every solver gets the same grid, a centred y and z-scored columns in "
    "column-major order, and does not standardize again; a sparse solver gets the columns scaled "
    "but not centred, and fits an intercept. Peers run at their default tolerance, with early "
    "stopping off. A Gram matrix is computed inside the timed call; the knots of `lars_path` are "
    "interpolated to the grid outside it. The KKT error is the largest violation ÷ λ along the "
    "path. A path is invalid, and not ranked, if it lacks penalties or its objective is anywhere "
    f"more than {OBJECTIVE_TOLERANCE:.0%} above the best solver's."
)
# A solver is a package and a setting, as scripts/solve_path.py and solve_path.R name them.
LASSO_SOLVER = "lasso_cli lasso_path"
# Tall designs omit the dense solvers that iterate over rows: where they finished, they took several
# times as long as the same package on the Gram matrix. celer has no other setting.
TALL_PEERS = (
    "glmnet covariance",
    "sklearn lasso_path-gram",
    "sklearn lars_path-gram",
    "adelie gram",
    "celer celer_path",
)
SPARSE_PEERS = ("glmnet sparse-covariance", "glmnet sparse-naive")
WIDE_PEERS = (
    "glmnet naive",
    "sklearn lasso_path",
    "sklearn lars_path",
    "adelie naive",
    "adelie naive-threads",
    "celer celer_path",
)


@dataclass(frozen=True)
class Workload:
    title: str
    build_design: Callable[[], designs.Design]
    peers: tuple[str, ...]
    min_speedup: float
    lambda_ratio: float = 1e-4
    timeout: float = 15
    solver: str = LASSO_SOLVER


WORKLOADS = {
    "arrays-18": Workload("KC 17,384 × 18", designs.build_kc_design, TALL_PEERS, min_speedup=3),
    "arrays-240": Workload(
        "KC 17,384 × 240",
        designs.build_kc_interaction_design,
        TALL_PEERS + SPARSE_PEERS,
        min_speedup=3,
    ),
    "arrays-1430": Workload(
        "KC 17,384 × 1,430",
        partial(designs.build_kc_interaction_design, by_zipcode=True),
        TALL_PEERS + SPARSE_PEERS,
        min_speedup=8,
        timeout=20,
    ),
    "arrays-sparse": Workload(
        "KC 17,384 × 1,430, sparse",
        partial(designs.build_kc_interaction_design, by_zipcode=True),
        SPARSE_PEERS,
        min_speedup=20,
        timeout=20,
        solver="lasso_cli sparse",
    ),
    "arrays-wide": Workload(
        "Gaussian 500 × 20,000",
        designs.build_gaussian_design,
        WIDE_PEERS,
        min_speedup=3,
        lambda_ratio=0.01,
    ),
}


def run_workload(name: str, settings: Settings) -> list[TargetResult]:
    workload = WORKLOADS[name]
    title = f"arrays: {workload.title}"
    print_section(title, METHOD)
    directory = designs.get_design_directory(name, workload.build_design, workload.lambda_ratio)
    coefficient_paths = {}
    solvers = []
    for solver in (workload.solver, *workload.peers):
        coefficient_paths[solver] = settings.output_directory / f"{name} {solver}"
        command = _build_solver_command(settings, solver, directory, coefficient_paths[solver])
        timed = TimedCommand(
            solver, command, ignores_time_budget=solver == workload.solver, reports_own_time=True
        )
        solvers.append(timed)
    settings.measure_commands(solvers, workload.timeout)

    qualities = {}
    kkt_cells = []
    for timed in solvers:
        if timed.durations:
            qualities[timed.name] = designs.evaluate_path(directory, coefficient_paths[timed.name])
            kkt_cells.append(f"{qualities[timed.name].kkt_error:.1e}")
        else:
            kkt_cells.append("")
    _mark_invalid_paths(solvers, qualities)
    print_comparison(solvers, {"KKT error": kkt_cells})
    return [check_speedup(title, solvers[0], solvers[1:], workload.min_speedup)]


def _build_solver_command(
    settings: Settings, solver: str, design_directory: Path, coefficients_path: Path
) -> Command | None:
    package, setting = solver.split()
    arguments = (setting, design_directory, coefficients_path)
    if package == "glmnet":
        return build_r_peer_command("solve_path.R", *arguments)
    if package == "lasso_cli":
        return [sys.executable, SCRIPT_DIRECTORY / "solve_path.py", package, *arguments]
    return settings.build_python_peer_command(package, "solve_path.py", package, *arguments)


def _mark_invalid_paths(
    solvers: list[TimedCommand], qualities: dict[str, designs.PathQuality]
) -> None:
    """Set the `failure` of each solver whose path is incomplete or suboptimal."""
    best_objectives = np.full(designs.LAMBDA_COUNT, np.inf)
    for objectives, _ in qualities.values():
        count = len(objectives)
        best_objectives[:count] = np.fmin(best_objectives[:count], objectives)
    for timed in solvers:
        if timed.name not in qualities:
            continue
        objectives = qualities[timed.name].objectives
        if len(objectives) < designs.LAMBDA_COUNT:
            timed.failure = f"invalid: {len(objectives)} of {designs.LAMBDA_COUNT} penalties"
            continue
        excess = (objectives / best_objectives).max() - 1
        if np.isnan(excess) or excess > OBJECTIVE_TOLERANCE:
            timed.failure = f"invalid: objective {100 * excess:.3g}% above the best"
