"""Series that wander."""

import numpy as np

from discrepant.core.arrays import Floats


def drift(count: int, persistence: float, rng: np.random.Generator) -> Floats:
    """A first-order autoregression of unit variance."""
    values = rng.standard_normal(count)
    values[1:] *= np.sqrt(1 - persistence**2)
    for i in range(1, count):
        values[i] += persistence * values[i - 1]
    return values
