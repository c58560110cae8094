"""Score the CSV output of `predict` against the test prices."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class Scores:
    """The errors are absolute errors of the log price, one per test row."""

    flagged_errors: list[float]
    unflagged_errors: list[float]
    coverage: float | None  # the share of prices inside their interval, if there are intervals
    nonpositive_count: int

    @property
    def errors(self) -> list[float]:
        return self.flagged_errors + self.unflagged_errors

    @property
    def mae(self) -> float:
        return fmean(self.errors)

    @property
    def rmse(self) -> float:
        return math.sqrt(fmean(error**2 for error in self.errors))

    @property
    def flagged_share(self) -> float:
        return len(self.flagged_errors) / len(self.errors)


def score_predictions(csv_text: str, prices: Sequence[float]) -> Scores:
    """Clip predictions to the minimum of `prices`, so that each has a logarithm, and score them.

    Raises ValueError unless there is one finite prediction per price.
    """
    rows = list(csv.DictReader(io.StringIO(csv_text)))
    if len(rows) != len(prices):
        raise ValueError(f"{len(rows)} predictions for {len(prices)} test rows")
    min_price = min(prices)
    flagged_errors = []
    unflagged_errors = []
    is_covered = []
    nonpositive_count = 0
    for row_number, (row, price) in enumerate(zip(rows, prices, strict=True), start=1):
        prediction = float(row["prediction"] or "nan")
        if not math.isfinite(prediction):
            raise ValueError(f"the prediction of row {row_number} is {prediction}")
        if prediction <= 0:
            nonpositive_count += 1
        error = abs(math.log(max(prediction, min_price) / price))
        if row.get("flags"):
            flagged_errors.append(error)
        else:
            unflagged_errors.append(error)
        if "lower" in row:
            is_covered.append(float(row["lower"]) <= price <= float(row["upper"]))
    coverage = fmean(is_covered) if is_covered else None
    return Scores(flagged_errors, unflagged_errors, coverage, nonpositive_count)


def compute_flagged_ratio(all_scores: Sequence[Scores], *, normalize: bool = False) -> float | None:
    """Return the pooled MAE of flagged rows over that of unflagged rows, or None without both.

    `normalize` divides each error by its market's MAE, so that differences in error between markets
    do not count as an effect of the flags.
    """
    flagged_errors = []
    unflagged_errors = []
    for scores in all_scores:
        divisor = scores.mae if normalize else 1
        flagged_errors += [error / divisor for error in scores.flagged_errors]
        unflagged_errors += [error / divisor for error in scores.unflagged_errors]
    if not flagged_errors or not unflagged_errors:
        return None
    return fmean(flagged_errors) / fmean(unflagged_errors)
