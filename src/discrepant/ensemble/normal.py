"""The normal distribution function."""

import numpy as np
from scipy.special import ndtr

from discrepant.core.arrays import Floats


def normal_below(gap: Floats, sd: Floats) -> Floats:
    """The chance that a centred normal value is at most `gap`. The `sd` may be zero."""
    with np.errstate(all="ignore"):
        return ndtr(np.fmin(gap / sd, 40))  # an exact tie is 0/0, and counts as below
