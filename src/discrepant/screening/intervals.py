"""95% intervals, as the three numbers that every table gives."""

import numpy as np
from scipy.special import ndtri, stdtrit

from discrepant.core.arrays import Floats
from discrepant.screening.fit import Estimate, NoiseSizes
from discrepant.screening.target import DEGREES_OF_FREEDOM

COLUMNS = ["mean", "lower", "upper"]
_NORMAL, _STUDENT = ndtri(0.975), stdtrit(DEGREES_OF_FREEDOM, 0.975)


def of_estimate(estimate: Estimate) -> tuple[Floats, Floats, Floats]:
    half = _NORMAL * np.sqrt(estimate.variance)
    return estimate.mean, estimate.mean - half, estimate.mean + half


def of_draws(values: Floats) -> tuple[float, float, float]:
    lower, upper = np.quantile(values, [0.025, 0.975])
    return float(values.mean()), float(lower), float(upper)


def half_width(variance: Floats, noise: NoiseSizes, *, robust: bool) -> Floats:
    """For a new observation, given the variance of its expected value."""
    white = (_STUDENT if robust else _NORMAL) ** 2 * noise.white
    return np.sqrt(_NORMAL**2 * (variance + noise.shared) + white)
