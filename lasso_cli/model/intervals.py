"""Prediction intervals from held-out residuals, which are wider for some prices than for others."""

from dataclasses import dataclass
lazy from statistics import NormalDist

import numpy as np

from lasso_cli.array_types import Floats
from lasso_cli.errors import OptionError

QUANTILE_LEVELS = np.linspace(0, 1, 201)
MAX_INTERVAL_LEVEL = 0.99
MIN_BAND_ROW_COUNT = 20
MIN_OWN_SHAPE_ROW_COUNT = 400  # smaller bands share one distribution, up to scale
MAX_BAND_COUNT = 8


@dataclass(frozen=True)
class ResidualQuantiles:
    """The quantiles at QUANTILE_LEVELS, in bands of the prediction. All on the fitted scale."""

    count: int
    centers: tuple[float, ...]
    quantiles: tuple[tuple[float, ...], ...]

    @classmethod
    def from_predictions(cls, fitted: Floats, actual: Floats) -> ResidualQuantiles:
        band_count = min(max(len(fitted) // MIN_BAND_ROW_COUNT, 1), MAX_BAND_COUNT)
        bands = np.array_split(np.argsort(fitted), band_count if np.ptp(fitted) else 1)
        centers = [float(fitted[band[len(band) // 2]]) for band in bands]
        errors = [actual[band] - fitted[band] for band in bands]
        if len(bands) > 1 and len(bands[-1]) < MIN_OWN_SHAPE_ROW_COUNT:
            quantiles = _compute_pooled_quantiles(errors)
        else:
            quantiles = list(map(_compute_quantiles, errors))
        return cls(len(fitted), tuple(centers), tuple(tuple(row.tolist()) for row in quantiles))

    def check_level(self, level: float) -> None:
        max_level = min(MAX_INTERVAL_LEVEL, (self.count - 1) / (self.count + 1))
        if level > max_level:
            raise OptionError(
                f"--interval can be at most {np.floor(max_level * 100) / 100:g} for this model, "
                f"which holds {self.count:,} held-out residuals."
            )

    def compute_bounds(
        self, fitted: Floats, level: float, is_proportional: bool
    ) -> tuple[Floats, Floats]:
        """If `is_proportional`, errors beyond the last band grow with the prediction."""
        scale = np.ones(len(fitted))
        if is_proportional and len(self.centers) > 1 and self.centers[-1] > 0:
            scale = np.maximum(fitted / self.centers[-1], 1)
        bounds = []
        for tail in (1 - level) / 2, (1 + level) / 2:
            by_band = [np.interp(tail, QUANTILE_LEVELS, row) for row in self.quantiles]
            bounds.append(fitted + scale * np.interp(fitted, self.centers, by_band))
        return bounds[0], bounds[1]


def widen_bounds(
    low: Floats, high: Floats, variance: Floats, level: float
) -> tuple[Floats, Floats]:
    """The bounds after adding a normal, independent error of that variance."""
    half_width = (high - low) / 2
    added = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(np.fmax(variance, 0))
    growth = np.hypot(half_width, added) - half_width
    return low - growth, high + growth


def _compute_quantiles(errors: Floats) -> Floats:
    """The k-th of n residuals is the k/(n + 1) quantile: a new one falls below it that often."""
    ranks = QUANTILE_LEVELS * (len(errors) + 1) - 1
    return np.interp(ranks, np.arange(len(errors)), np.sort(errors))


def _compute_pooled_quantiles(bands: list[Floats]) -> list[Floats]:
    """Quantiles that differ between bands only by a factor, each band's mean absolute error."""
    floor = 0.01 * np.abs(np.concatenate(bands)).mean() + 1e-300
    sizes = [np.abs(errors) + floor for errors in bands]
    widths, leverage = _shrink_band_means(sizes)
    scaled = []
    for errors, size, width in zip(bands, sizes, widths, strict=True):
        # Each residual is scaled by the width that the others give, as a new one would be.
        left_out_ratios = (size.sum() - size + floor) / (len(size) - 1) / size.mean()
        scaled.append(errors / (width * left_out_ratios**leverage))
    return list(np.outer(widths, _compute_quantiles(np.concatenate(scaled))))


def _shrink_band_means(sizes: list[Floats]) -> tuple[Floats, float]:
    """James-Stein shrinkage of the bands' log means to their trend, and a band's own weight."""
    logs, steps = np.log([size.mean() for size in sizes]), np.arange(len(sizes))
    trend = np.polyval(np.polyfit(steps, logs, 1), steps)
    noise = np.mean([np.var(size / size.mean()) / len(size) for size in sizes]) * (len(sizes) - 2)
    kept_share = max(1 - float(noise / (np.square(logs - trend).sum() + 1e-300)), 0)
    leverage = kept_share + (1 - kept_share) * 2 / len(sizes)
    return np.exp(trend + kept_share * (logs - trend)), leverage
