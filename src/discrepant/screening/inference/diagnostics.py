"""How precise the chains' answer is, and whether they agree."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base.array import array_stats

from discrepant.core.arrays import Floats

_MOST_RHAT, _LEAST_EFFECTIVE = 1.06, 64


class Diagnosis(NamedTuple):
    errors: Floats
    """The Monte Carlo standard error of each probability."""
    of_inputs: float
    """About how many times more draws the probabilities need. At most 1 means converged."""
    of_parameters: Floats
    """The same for each parameter."""

    @property
    def shortfall(self) -> float:
        return float(self.of_parameters.max(initial=self.of_inputs))


def diagnose(chances: Floats, scores: Floats, precision: float) -> Diagnosis:
    """`chances` is (chain, draw, event), and `scores` (chain, draw, parameter)."""
    chains, draws, events = chances.shape
    spread = chances.std(axis=(0, 1))
    errors = np.full(events, 1 / (chains * draws))  # what never changed might yet have
    for j in np.flatnonzero(spread > 1e-6):
        effective = array_stats.ess(chances[..., j], method="mean")
        errors[j] = max(errors[j], spread[j] / np.sqrt(min(effective, chains * draws)))
    between_chains = chances.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(chains)

    of_inputs = (
        max(errors.max(initial=0) / precision, between_chains.max(initial=0) / (1.5 * precision))
        ** 2
    )
    of_parameters = [_shortfall(values) for values in np.moveaxis(scores, -1, 0)]
    return Diagnosis(errors, float(of_inputs), np.array(of_parameters))


def _shortfall(draws: Floats) -> float:
    if np.ptp(draws, axis=1).min() == 0:  # a stuck chain, for which R-hat is undefined
        return np.inf
    disagreement = float(array_stats.rhat(draws) - 1) / (_MOST_RHAT - 1)
    return max(disagreement, _LEAST_EFFECTIVE / float(array_stats.ess(draws, method="bulk")))
