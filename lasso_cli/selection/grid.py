"""The grid of penalties, in stages. A later stage is solved only if the error is still falling."""

from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.options.jobs import FitOptions, PathOptions
from lasso_cli.selection.penalties import get_given_lambdas
from lasso_cli.solver.path import build_lambda_grid, get_default_lambda_ratio
from lasso_cli.solver.problem import Problem

MIN_LAMBDA_RATIO = 1e-6
COARSE_STEPS_PER_DECADE = 5
COARSE_STAGE_SIZE = 2
FIRST_STAGE_END = 1.0  # in standard errors of a z-scored coefficient
MIN_COARSE_GAIN = 0.002


class Grid(NamedTuple):
    stages: list[Floats]
    min_gain: float = 0.0  # the share by which the last step must lower the error, to go on


def plan_grid(
    options: PathOptions, problem: Problem, row_count: int, residual_sd: float | None = None
) -> Grid:
    """With a `residual_sd`, the smallest penalties are costly, so the grid nears them slowly."""
    given = get_given_lambdas(options, problem.count)
    if given is not None:
        return Grid([given])
    ratio = options.lambda_ratio or get_default_lambda_ratio(
        row_count, problem.width, problem.objective.l1_ratio
    )
    lambdas = build_lambda_grid(problem, options.n_lambdas, ratio)
    if not isinstance(options, FitOptions) or options.lambda_ratio or not lambdas[0]:
        return Grid([lambdas])
    is_default_lasso = problem.objective.l1_ratio == 1 and options.normalize == "zscore"
    if residual_sd and is_default_lasso and not options.filter_given("n_lambdas"):
        first_stage_end = FIRST_STAGE_END * residual_sd / row_count**0.5
        return Grid(_plan_coarse_grid(lambdas[0], first_stage_end), MIN_COARSE_GAIN)
    min_ratio = MIN_LAMBDA_RATIO * ratio / get_default_lambda_ratio(row_count, problem.width)
    step = np.log10(lambdas[1] / lambdas[0])
    further_count = int(np.log10(min_ratio / ratio) / step + 0.01)
    further = lambdas[-1] * 10 ** (step * np.arange(1, further_count + 1))
    stages = np.array_split(further, round(np.log10(ratio / min_ratio)))
    return Grid([lambdas, *(stage for stage in stages if len(stage))])


def _plan_coarse_grid(max_lambda: float, first_stage_end: float) -> list[Floats]:
    count = round(-np.log10(MIN_LAMBDA_RATIO)) * COARSE_STEPS_PER_DECADE + 1
    lambdas = max_lambda * np.geomspace(1, MIN_LAMBDA_RATIO, count)
    first_size = max(int(np.count_nonzero(lambdas >= first_stage_end)), 2)
    return np.split(lambdas, range(first_size, count, COARSE_STAGE_SIZE))
