"""The constant-quality price level of each month, and how far it has moved over a span of time."""

from dataclasses import dataclass

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.formula.calendar import to_month_numbers
from lasso_cli.formula.nodes import Node, make_node

MAX_LAG_SHARE = 0.75  # of the sales' span; a longer lag rests on too few pairs of months
MAX_HORIZON_YEARS = 50
MAX_MONTH_COUNT = 1_200


@dataclass(frozen=True)
class PriceIndex:
    """By month with sales: the mean of the time effect plus the residual, on the fitted scale."""

    months: tuple[int, ...]  # 12 * year + month - 1, ascending
    levels: tuple[float, ...]  # against the average sale
    sale_counts: tuple[int, ...]
    residual_sd: float  # of one sale

    @classmethod
    def from_sales(cls, times: Floats, time_effects: Floats, residuals: Floats) -> PriceIndex:
        months, codes = np.unique(to_month_numbers(times + 1e-3), return_inverse=True)
        counts = np.bincount(codes)
        values = time_effects + residuals
        levels = np.bincount(codes, values - values.mean()) / counts
        months_, sd = tuple(months.astype(int).tolist()), float(residuals.std())
        return cls(months_, tuple(levels.tolist()), tuple(counts.tolist()), sd)

    def build_drift_sd(self, time: Node, last_time: float) -> Node | None:
        """The RMS move of the level over as long a span as a row lies past the last sale."""
        recent = slice(-MAX_MONTH_COUNT, None)
        months, levels = np.array(self.months[recent]), np.array(self.levels[recent])
        counts = np.array(self.sale_counts[recent], float)
        earlier, later = np.triu_indices(len(months), 1)
        if not len(earlier):
            return None
        lags = months[later] - months[earlier]
        inverse_weights = 1 / counts[earlier] + 1 / counts[later]
        squares = np.square(levels[later] - levels[earlier]) - self.residual_sd**2 * inverse_weights
        totals = np.bincount(lags, 1 / inverse_weights)
        used = np.flatnonzero(totals)
        used = used[used <= max(MAX_LAG_SHARE * used[-1], used[0])]
        variances = np.bincount(lags, squares / inverse_weights)[used] / totals[used]
        sds = np.sqrt(np.maximum.accumulate(np.maximum(variances, 0)))
        horizons = used / 12
        # Beyond the longest lag, the level is taken as a random walk.
        further = horizons[-1] + np.geomspace(0.25, MAX_HORIZON_YEARS, 6)
        sds = np.concatenate([[0], sds, sds[-1] * np.sqrt(further / horizons[-1])])
        knots = last_time + np.concatenate([[0], horizons, further])
        return make_node("interpolate", time, params=(*knots, *sds))
