"""Several models on the same sales, and whether their errors differ by more than chance."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.evaluation.confidence import compute_mean_interval
from lasso_cli.evaluation.scores import select_positive_prices
from lasso_cli.evaluation.standards import get_interval
from lasso_cli.evaluation.study import ScoredSales
from lasso_cli.model.fitted import Scores


class ComparedModel(NamedTuple):
    name: str
    # They include `mape`. After the first model, `mape_difference` is the excess over the first's.
    scores: Scores

    @property
    def is_significant(self) -> bool | None:
        """Whether the paired interval of `mape_difference` excludes 0. None if there is none."""
        interval = get_interval(self.scores, "mape_difference")
        return None if interval is None else not interval.lower <= 0 <= interval.upper


def compare_models(sales_by_model: Mapping[str, ScoredSales]) -> list[ComparedModel]:
    """Score each model, and compare it with the first. All must have the same prices."""
    models: list[ComparedModel] = []
    first_errors = _compute_percentage_errors(next(iter(sales_by_model.values())))
    for name, sales in sales_by_model.items():
        errors = _compute_percentage_errors(sales)
        scores = sales.compute_scores()
        scores["mape"] = float(errors.mean()) if len(errors) else None
        if models and len(errors):
            differences = errors - first_errors
            lower, upper = compute_mean_interval(differences) or (None, None)
            scores["mape_difference"] = float(differences.mean())
            scores["mape_difference_lower"] = lower
            scores["mape_difference_upper"] = upper
        models.append(ComparedModel(name, scores))
    return models


def _compute_percentage_errors(sales: ScoredSales) -> Floats:
    estimates, prices = select_positive_prices(sales.estimates, sales.prices)
    return 100 * np.abs(estimates / prices - 1)
