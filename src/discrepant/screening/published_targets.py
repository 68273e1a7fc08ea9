"""The priors and the noise of the published methods."""

import math

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.gp.blocks import Blocks
from discrepant.screening.activity import slab_and_spike
from discrepant.screening.priors import InclusionPrior, Published
from discrepant.screening.problem import Problem
from discrepant.screening.target import Levels, Noise, Target


class PublishedTarget(Target):
    """Gaussian white noise, no offset, and inverse-gamma priors on the two variances."""

    has_offset = robust = False

    def __init__(
        self,
        problem: Problem,
        blocks: Blocks,
        inclusion: InclusionPrior | None,
        settings: Published,
    ) -> None:
        self._settings = settings
        self.prior_shape = settings.noise_prior[0] + settings.discrepancy_prior[0]
        super().__init__(problem, blocks, inclusion, settings.exponent)

    def noise(self, position: Floats, on: Booleans) -> Noise:
        # The noise variance is g s^2, so given g both priors are conjugate in s^2.
        shape, scale = self._settings.noise_prior
        log_gain = position.item(self.layout.white)
        gain = math.exp(log_gain)
        rate = self._settings.discrepancy_prior[1] + scale / gain
        log_prior, variance = -shape * log_gain, None
        if self.problem.noise.typical_known:
            variance = math.exp(position[self.layout.variance.start])
            log_prior -= rate / variance
        white = self._with_known(gain * self.ones, variance)
        return Noise(log_prior, Levels(gain), white, None, variance, rate)


class AveragedTarget(PublishedTarget):
    """The posterior of `pips` summed over all its models: each rho has both slab and spike.

    The talk's estimator reweights the full model's draws to this posterior. Where several inputs
    can fall into the spike together, those draws miss a mode that holds real mass, and nothing in
    them shows it. Sampling this posterior itself has no such blind spot.
    """

    def __init__(
        self, problem: Problem, blocks: Blocks, chances: Floats, settings: Published
    ) -> None:
        super().__init__(problem, blocks, None, settings)
        self._chances = chances

    def log_rho_density(self, rates: Floats) -> float:
        return np.logaddexp(*slab_and_spike(rates, self._settings.alpha, self._chances)).sum()
