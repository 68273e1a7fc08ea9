"""The power-exponential correlation, exp(-sum of rate x distance), on inputs scaled to [0, 1].

An input's rate is -log(rho), where rho is the correlation between points half its range apart.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from discrepant.core.arrays import Floats

EXPONENT = 1.9


class Kind(IntEnum):
    """How two values of an input are compared."""

    NUMBER = 0
    CATEGORY = 1  # the same or not
    CIRCULAR = 2  # one turn is 1; the chord keeps the correlation positive definite


def distance(a: Floats, b: Floats, kind: int = Kind.NUMBER, exponent: float = EXPONENT) -> Floats:
    """(2 |a - b|) ** exponent for values of one input, with broadcasting."""
    gap = np.abs(a - b)
    if kind == Kind.CATEGORY:
        return (gap > 0) * 2.0**exponent
    if kind == Kind.CIRCULAR:
        gap = np.abs(np.sin(np.pi * gap))
    gap *= 2.0
    return np.power(gap, exponent, out=gap)


def correlation(
    points: Floats,
    others: Floats,
    rates: Floats,
    kinds: Sequence[int] | None = None,
    exponent: float = EXPONENT,
) -> Floats:
    """The correlation of each row of `points` with each row of `others`."""
    total = np.zeros((len(points), len(others)))
    for j in np.flatnonzero(rates).tolist():
        kind = Kind.NUMBER if kinds is None else kinds[j]
        total -= rates[j] * distance(points[:, j, None], others[:, j], kind, exponent)
    return np.exp(total, out=total)


def envelope_shapes(values: Floats) -> Floats:
    """A line and a parabola, on a new last axis: what the log of a process's size may follow."""
    centred = 2 * values.clip(0, 1) - 1
    return np.stack([centred, centred**2], axis=-1)
