"""`predict --compare`: each row's change from another model's price, and their distribution."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.diagnostics.messages import create_diagnostic
from lasso_cli.model.fitted import Diagnostic

HISTOGRAM_DECIMALS = 4
MAX_HISTOGRAM_CHANGE = 10.0  # with the decimals, this bounds the number of bins
LARGE_CHANGE = 0.1


def compute_relative_changes(prices: Floats, other_prices: Floats) -> Floats:
    """NaN where the other price is not above zero."""
    changes = np.full(len(prices), np.nan)
    return np.divide(prices - other_prices, other_prices, out=changes, where=other_prices > 0)


def list_change_columns(number: int) -> tuple[str, str, str]:
    """The output columns of the compared model with that `number`, which counts from 1."""
    suffix = f"_{number}" if number > 1 else ""
    return f"compared_prediction{suffix}", f"change{suffix}", f"change_percent{suffix}"


@dataclass(frozen=True, eq=False)
class ChangeSummary:
    """Of the rows that have a relative change. The summaries of chunks add up."""

    histogram: Counter[float] = field(default_factory=Counter)
    total: float = 0.0
    other_total: float = 0.0

    @classmethod
    def from_prices(cls, prices: Floats, other_prices: Floats) -> ChangeSummary:
        changes = compute_relative_changes(prices, other_prices)
        is_known = np.isfinite(changes)
        clipped = np.clip(changes[is_known], -MAX_HISTOGRAM_CHANGE, MAX_HISTOGRAM_CHANGE)
        return cls(
            Counter(clipped.round(HISTOGRAM_DECIMALS).tolist()),
            float(prices[is_known].sum(dtype=float)),
            float(other_prices[is_known].sum(dtype=float)),
        )

    def __add__(self, other: ChangeSummary) -> ChangeSummary:
        return ChangeSummary(
            self.histogram + other.histogram,
            self.total + other.total,
            self.other_total + other.other_total,
        )

    def diagnose_changes(self, model_name: str) -> Iterator[Diagnostic]:
        if not self.histogram:
            return
        changes, counts = np.array(list(self.histogram.items())).T
        quantiles = np.quantile(changes, [0.1, 0.5, 0.9], weights=counts, method="inverted_cdf")
        low, median, high = quantiles.tolist()
        yield create_diagnostic(
            "price_changes",
            model=model_name,
            count=self.histogram.total(),
            median=median,
            total=self.total / self.other_total - 1,
            low=low,
            high=high,
            rise_count=int(counts[changes > LARGE_CHANGE].sum()),
            fall_count=int(counts[changes < -LARGE_CHANGE].sum()),
            threshold=LARGE_CHANGE,
        )
