"""How precise the chains' answer is, and whether they agree."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

from discrepant.core.arrays import Floats
from discrepant.screening.activity import Activity

_MOST_RHAT = 1.06
_FEWEST_EFFECTIVE_WEIGHTS = 200


class Diagnosis(NamedTuple):
    errors: Floats
    """The Monte Carlo standard error of each inclusion probability."""
    shortfall: float
    """About how many times more draws are needed. At most 1 means converged."""


def diagnose(activity: Activity, scores: Floats, precision: float) -> Diagnosis:
    """`scores` is (chain, draw, parameter)."""
    # To first order the error of a weighted mean is that of the plain mean of these.
    weights = activity.weights / activity.weights.mean()
    terms = weights[..., None] * (activity.chances - activity.inclusion())
    chains, draws = weights.shape
    spread = terms.std(axis=(0, 1))
    errors = np.full(len(spread), 1 / weights.size)  # what never changed might yet have
    for j in np.flatnonzero(spread > 1e-6):
        effective = array_stats.ess(terms[..., j], method="mean")
        errors[j] = max(errors[j], spread[j] / np.sqrt(min(effective, 2 * chains * draws)))
    between_chains = terms.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(chains)

    shortfalls = [
        (errors.max() / precision) ** 2,
        (between_chains.max() / (1.5 * precision)) ** 2,
        _FEWEST_EFFECTIVE_WEIGHTS / activity.effective_size(),
    ]
    for values in np.moveaxis(scores, -1, 0):
        if np.ptp(values, axis=1).min() == 0:  # a stuck chain, for which R-hat is undefined
            shortfalls.append(np.inf)
        else:
            shortfalls.append((array_stats.rhat(values) - 1) / (_MOST_RHAT - 1))
    return Diagnosis(errors, float(max(shortfalls)))
