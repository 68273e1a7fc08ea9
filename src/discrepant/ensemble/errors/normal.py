"""The normal distribution function, which is most of the cost of Algorithm 2 on a map."""

from functools import cache

import numpy as np
from scipy.special import log_ndtr, ndtr

from discrepant.core.arrays import Floats

_REACH = 6.0
_DEGREE = 6


def normal_below(gap: Floats, sd: Floats) -> Floats:
    """The chance that a centred normal value is at most `gap`. The `sd` may be zero.

    In single precision it is right to 1e-6, and several times quicker than SciPy's.
    """
    with np.errstate(all="ignore"):
        x = np.fmin(gap / sd, 40)  # an exact tie is 0/0, and counts as below
        if x.dtype != np.float32:
            return ndtr(x)
        square = np.minimum(x * x, np.float32(_REACH**2))
        *lower, highest = _log_odds_series()
        odds = square * highest
        for coefficient in lower[:0:-1]:
            odds += coefficient
            odds *= square
        odds += lower[0]
        odds *= x
        np.exp(odds, out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


@cache
def _log_odds_series() -> Floats:
    """The log odds of lying above x, over x, as a polynomial in x squared."""
    x = np.linspace(0.01, _REACH, 600)
    sensitivity = x * ndtr(x) * ndtr(-x) + 1e-4
    ratio = (log_ndtr(-x) - log_ndtr(x)) / x
    return np.polynomial.polynomial.polyfit(x**2, ratio, _DEGREE, w=sensitivity).astype(np.float32)
