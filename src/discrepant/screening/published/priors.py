"""The priors of the published methods: uniform rho's and inverse-gamma variances."""

import math

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.model.priors import InclusionPrior, Prior
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import SIGNAL_VARIANCE, WHITE_VARIANCE
from discrepant.screening.published.settings import Published


class PublishedPrior(Prior):
    """An inert input has rho = 1, as in `rdvs`. The discrepancy's variance is always there."""

    def __init__(self, problem: ScreeningProblem, chances: Floats, settings: Published) -> None:
        super().__init__(problem, InclusionPrior(chances))
        self.free[self.layout.inputs] = True
        self.settings = settings

    def live(self, on: Booleans) -> Booleans:
        live = self.layout.live(on)
        live[..., SIGNAL_VARIANCE] = True
        return live

    def log_density(self, on: Booleans, positions: Floats) -> Floats:
        inputs, positions = self.layout.inputs, positions.clip(-99, 99)
        density = self.inclusion.log_probability(on[:, inputs])
        density += self._log_rates(on[:, inputs], positions[:, inputs]).sum(axis=1)
        priors = self.settings.noise_prior, self.settings.discrepancy_prior
        for index, (shape, scale) in zip((WHITE_VARIANCE, SIGNAL_VARIANCE), priors, strict=True):
            density -= shape * positions[:, index] + scale * np.exp(-positions[:, index])
        return density

    def _log_rates(self, active: Booleans, logs: Floats) -> Floats:
        return (logs - np.exp(logs)) * active


class SpikePrior(PublishedPrior):
    """An inert input has rho ~ Beta(alpha, 1), as in `pips`."""

    def full_model(self) -> SpikePrior:
        """With every input held active."""
        self.simplest, self.free = self.free, self.simplest
        return self

    def live(self, on: Booleans) -> Booleans:
        live = super().live(on)
        live[..., self.layout.inputs] = True
        return live

    def _log_rates(self, active: Booleans, logs: Floats) -> Floats:
        shifted = logs + math.log(self.settings.alpha) * ~active
        return shifted - np.exp(shifted)
