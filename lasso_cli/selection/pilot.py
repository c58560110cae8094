"""Pilot models: quick fits on the sample, whose residuals give the robust weights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.sales import Sales
from lasso_cli.selection.moments import accumulate_sample_moments
from lasso_cli.selection.penalties import compute_default_factors
from lasso_cli.selection.weighting import RobustWeighting
from lasso_cli.solver.moments import Summary
from lasso_cli.solver.path import solve_path
from lasso_cli.solver.problem import Objective, Problem

ITERATION_COUNT = 3
PILOT_LAMBDA = 0.5  # in standard errors of a z-scored coefficient


@dataclass(frozen=True, eq=False)
class PilotSample:
    sales: Sales
    is_logged: bool
    has_default_factors: bool

    @cached_property
    def response(self) -> Floats:
        return np.log(self.sales.prices) if self.is_logged else self.sales.prices

    def solve_pilot(
        self, design: Design, summary: Summary, residual_sd: float
    ) -> tuple[float, Floats]:
        """The lasso at a penalty near the noise level, which is raised for a wide design."""
        factors = compute_default_factors(design, summary) if self.has_default_factors else 1.0
        width_ratio = min(len(design.features) / len(self.sales), 1)
        multiplier = PILOT_LAMBDA * (1 + width_ratio * (1 if self.has_default_factors else 4))
        lambda_ = multiplier * residual_sd / len(self.sales) ** 0.5
        path = solve_path(Problem(summary, Objective(factors=factors)), np.array([lambda_]))
        return float(path.intercepts[0]), path.coefficients[0]

    def compute_residuals(self, design: Design, intercepts: Floats, coefficients: Floats) -> Floats:
        """(k, n), for k models."""
        evaluator = self.sales.create_evaluator()
        return self.response - design.compute_predictions(evaluator, intercepts, coefficients)


def fit_pilot(sample: PilotSample, design: Design, weighting: RobustWeighting) -> RobustWeighting:
    """Iteratively reweighted least squares, which starts from the median of the target."""
    final = weighting
    median = float(np.median(sample.response))
    weighting = replace(weighting, uses_huber_loss=True)
    weighting = weighting.with_pilot(median, np.empty(0), sample.response - median)
    folds = np.zeros(len(sample.sales), np.intp)
    for _ in range(ITERATION_COUNT):
        moments = accumulate_sample_moments(
            sample.sales, folds, design, sample.is_logged, weighting
        )
        intercept, coefficients = sample.solve_pilot(design, moments.total, weighting.residual_sd)
        [residuals] = sample.compute_residuals(design, np.array([intercept]), coefficients[None])
        weighting = weighting.with_pilot(intercept, coefficients, residuals)
    return replace(weighting, uses_huber_loss=final.uses_huber_loss)
