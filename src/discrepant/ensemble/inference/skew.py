"""A power transformation for each skewed cell: John and Draper's (1980) modulus transformation.

On its own scale a skewed quantity cannot be far below its mean, however small it is. The power is
chosen from the whole pool, the observation included, so the ranks stay exact.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from discrepant.core.arrays import Floats, Integers

POWERS = 1.0, 1 / 3, 0.0
"""None, the cube root and the logarithm."""
EVIDENCE = 1.5

_NEAR_ZERO = 5.0  # standard deviations; further from zero than this, any power is nearly linear
_SMALLEST = 1e-6  # as a share of a cell's median
_PAIRS = 12
_ERROR = 1.0  # the skewness's standard error, times the root of the number of rows
_SLIGHT = 0.1
_GROSS = 30.0
_FEWEST_TO_SHRINK = 10


@dataclass(frozen=True, eq=False)
class Powers:
    """In some cells, sign(x) ((1 + |x| / knee)^power - 1) / power: linear below the knee."""

    cells: Integers
    power: Floats
    knee: Floats

    @classmethod
    def fitted(cls, observed: Floats, members: Floats, near: Integers, noise: Floats) -> Self:
        """Among the cells that are `near` zero. `noise` is the error's size at a value of zero."""
        ordered = np.column_stack([observed[near], members[:, near].T])
        ordered.sort()
        count = ordered.shape[1]
        ranks = _ranks(count)
        middle = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2
        low, high = ordered[:, ranks].T, ordered[:, -1 - ranks].T
        knee = np.maximum(noise[near], _SMALLEST * np.abs(middle)).astype(ordered.dtype)
        one_signed = np.where(middle > 0, low[0] >= -2 * knee, high[0] <= 2 * knee)
        # One value far beyond all the others is plainest on the cell's own scale.
        last, before = np.where(middle > 0, ordered[:, [-1, -2]].T, ordered[:, [0, 1]].T)
        is_gross = np.abs(last - before) > _GROSS * np.abs(before - middle)
        fit = np.flatnonzero(one_signed & ~is_gross & (middle != 0))
        parts = [each[..., fit] * np.sign(middle[fit]) for each in (low, middle, high)]
        knee = knee[fit]
        error = _ERROR / np.sqrt(count)
        raw, own_share = _shrunk(_skewness(*parts), error)
        if not (skewed := raw > np.maximum(EVIDENCE * error * np.sqrt(own_share), _SLIGHT)).any():
            return cls(fit[:0], knee[:0], knee[:0])
        bent = (_skewness(*(_modulus(p, power, knee) for p in parts)) for power in POWERS[1:])
        left = np.abs([raw, *(_shrunk(each, error)[0] for each in bent)])
        power = np.array(POWERS, ordered.dtype)[left.argmin(axis=0)]
        chosen = skewed & (power < 1)
        return cls(near[fit][chosen], power[chosen], knee[chosen])

    def __call__(self, values: Floats) -> Floats:
        """Rows by all the cells, to rows by these cells."""
        return _modulus(values[..., self.cells], self.power, self.knee)

    def inverse(self, values: Floats) -> Floats:
        size = np.abs(values)
        logs = np.divide(np.log1p(self.power * size), self.power, out=size, where=self.power > 0)
        with np.errstate(over="ignore"):
            return np.sign(values) * self.knee * np.expm1(logs)


def near_zero(mean: Floats, sd: Floats) -> Integers:
    return np.flatnonzero(np.abs(mean) < _NEAR_ZERO * sd)


@cache
def _ranks(count: int) -> Integers:
    """Of the lower quantiles. Not the outermost, or a miss would choose the power that hides it."""
    ranks = np.geomspace(max(1, count // 50) + 1, count / 3 + 1, _PAIRS).astype(int)
    return np.minimum(np.unique(ranks), count) - 1


def _modulus(values: Floats, power: Floats | float, knee: Floats) -> Floats:
    logs = np.log1p(np.abs(values) / knee)
    np.divide(np.expm1(power * logs), power, out=logs, where=np.greater(power, 0))
    return np.copysign(logs, values, out=logs)


def _shrunk(skewness: Floats, error: float) -> tuple[Floats, float]:
    """The empirical Bayes estimates, and the share that each cell's own has in them.

    Few members tell a cell's shape badly, and on a map the cells that were left skewed by chance
    would have all the greatest scores.
    """
    if len(skewness) < _FEWEST_TO_SHRINK:
        return skewness, 1.0
    own_share = 1 - error**2 / max(float(skewness.var()), error**2)
    return skewness.mean() + own_share * (skewness - skewness.mean()), own_share


def _skewness(low: Floats, middle: Floats, high: Floats) -> Floats:
    """Bowley's measure, summed over several pairs of quantiles."""
    width = np.abs(np.sum(high - low, axis=0))
    return np.sum(high + low - 2 * middle, axis=0) / np.where(width > 0, width, np.inf)
