"""Which rows share their noise, and so count as one piece of evidence."""

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.summary.fit import Fit

_STRETCHES = 10
_SLIGHT = 0.05  # of the noise's variance


def noise_blocks(fit: Fit) -> Integers:
    """Each row's block: a stretch of time, a replicated setting, or else the row alone."""
    white, shared, serial = (fit.levels[:, :3] * fit.variances[:, None]).mean(axis=0)
    if fit.times is not None and serial > max(shared, _SLIGHT * (white + shared + serial)):
        earlier = np.searchsorted(np.sort(fit.times), fit.times)
        return earlier * _STRETCHES // len(earlier)
    return np.arange(len(fit.points)) if fit.settings is None else fit.settings


def noise_variances(fit: Fit, stated: Floats | None) -> Floats:
    """Each row's, with every part of the noise, but as if it were no outlier."""
    sizes = fit.noise_sizes(fit.features, stated, len(fit.points))
    return sizes.white + sizes.shared
