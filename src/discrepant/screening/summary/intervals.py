"""95% intervals, as the three numbers that every table gives."""

import numpy as np
from scipy.special import ndtri

from discrepant.core.arrays import Floats
from discrepant.screening.summary.fit import Estimate, NoiseSizes

COLUMNS = ["mean", "lower", "upper"]
_NORMAL = ndtri(0.975)


def of_estimate(estimate: Estimate) -> tuple[Floats, Floats, Floats]:
    half = _NORMAL * np.sqrt(estimate.variance)
    return estimate.mean, estimate.mean - half, estimate.mean + half


def of_draws(values: Floats) -> tuple[float, float, float]:
    lower, upper = np.quantile(values, [0.025, 0.975])
    return float(values.mean()), float(lower), float(upper)


def half_width(variance: Floats, noise: NoiseSizes) -> Floats:
    """For a new observation, given the variance of its expected value."""
    return np.sqrt(_NORMAL**2 * (variance + noise.shared) + noise.tail**2 * noise.white)
