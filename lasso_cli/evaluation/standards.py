"""The accepted range of each ratio statistic, and the verdict on a value and its interval."""

from enum import StrEnum

from lasso_cli.evaluation.confidence import Interval
from lasso_cli.model.fitted import Scores

type Ranges = dict[str, tuple[float, float]]

# For homes. The MKI's range is Cook County's, and the others are the IAAO's.
DEFAULT_RANGES: Ranges = {
    "median_ratio": (0.9, 1.1),
    "weighted_mean_ratio": (0.9, 1.1),
    "cod": (5, 15),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
    "mki": (0.95, 1.05),
}
RATIO_STATISTICS = tuple(DEFAULT_RANGES)
VERTICAL_EQUITY_STATISTICS = ("prd", "prb", "mki")


class Verdict(StrEnum):
    MET = "met"
    INCONCLUSIVE = "inconclusive"  # the value is out of range, but its interval reaches the range
    NOT_MET = "not met"  # the whole interval is out of range
    TOO_UNIFORM = "too uniform"  # the whole interval of the COD is below the range
    TOO_FEW_SALES = "too few sales"  # the value is out of range, and has no interval


def build_ranges(cod_range: tuple[float, float] | None) -> Ranges:
    return DEFAULT_RANGES | {"cod": cod_range or DEFAULT_RANGES["cod"]}


def get_interval(scores: Scores, key: str) -> Interval | None:
    lower = scores.get(f"{key}_lower")
    upper = scores.get(f"{key}_upper")
    if lower is None or upper is None:
        return None
    return Interval(lower, upper)


def get_verdict(scores: Scores, key: str, ranges: Ranges) -> Verdict | None:
    """Return None if the statistic `key` is undefined."""
    value = scores.get(key)
    if value is None:
        return None
    low, high = ranges[key]
    if low <= value <= high:
        return Verdict.MET
    interval = get_interval(scores, key)
    if interval is None:
        return Verdict.TOO_FEW_SALES
    if interval.lower <= high and interval.upper >= low:
        return Verdict.INCONCLUSIVE
    if key == "cod" and value < low:
        return Verdict.TOO_UNIFORM
    return Verdict.NOT_MET
