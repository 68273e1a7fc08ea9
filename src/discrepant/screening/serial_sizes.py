"""How far the size of serial noise follows a feature.

Noise that keeps its sign for long, times a size that jumps with an input, is a discrepancy along
that input in disguise. So serial noise follows only what changes more slowly than it does.
"""

import numpy as np

from discrepant.core.arrays import Floats

_LONGEST = 0.25  # of the record


def memories(features: Floats, times: Floats) -> Floats:
    """The steps over which each feature keeps its value, from its mean squared change a step."""
    changes = np.mean(np.diff(features[np.argsort(times, kind="stable")], axis=0) ** 2, axis=0)
    return np.minimum(2 * features.var(axis=0) / (changes + 1e-300), _LONGEST * np.ptp(times))


def serial_slopes(slopes: Floats, memories: Floats, serial_range: float | Floats) -> Floats:
    return slopes * memories / (memories + serial_range)
