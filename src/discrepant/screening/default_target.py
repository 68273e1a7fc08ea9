"""The priors and the noise of the default method."""

import math

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.gp.blocks import Blocks
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.problem import Problem
from discrepant.screening.serial_sizes import memories, serial_slopes
from discrepant.screening.target import Levels, Noise, Target

SLOPE_SD = 0.7


class DefaultTarget(Target):
    """Unit-free priors, a free offset, and Student-t noise with the parts that apply."""

    has_offset = robust = True

    def __init__(self, problem: Problem, blocks: Blocks, inclusion: InclusionPrior) -> None:
        super().__init__(problem, blocks, inclusion)
        slopes = self.layout.slopes
        self._slope_prior = InclusionPrior(np.full(slopes.stop - slopes.start, np.nan))
        times = problem.noise.times
        features = problem.noise.features
        self._memories = None if times is None or features is None else memories(features, times)
        self._log_ranges = (0, 0) if times is None else (math.log(0.5), math.log(np.ptp(times)))

    def noise(self, position: Floats, on: Booleans) -> Noise | None:
        layout, parts = self.layout, self.problem.noise
        white = math.exp(position[layout.white])
        log_prior = replicate = serial = 0.0
        serial_range = 1.0
        if parts.settings is not None:
            replicate = math.exp(position[layout.replicate.start])
            log_prior += math.log(replicate)
        if parts.times is not None:
            log_serial, log_range = position[layout.serial]
            if not self._log_ranges[0] <= log_range <= self._log_ranges[1]:
                return None
            serial, serial_range = math.exp(log_serial), math.exp(log_range)
            log_prior += log_serial
        total = 1 + replicate + serial
        log_prior -= (1 + (replicate > 0) + (serial > 0)) * math.log(total)  # uniform shares
        gain = white * total
        log_prior += 0.5 * math.log(gain) - 2.5 * math.log1p(gain)  # g / (1 + g) ~ Beta(1/2, 2)

        variance = None
        if parts.typical_known:
            # The prior on the whole noise variance is the usual one, cut off at the known part.
            unstated = math.exp(position[layout.variance.start])
            variance = parts.typical_known * (1 + unstated) / gain
            white *= unstated / (1 + unstated)
            log_prior += math.log(unstated / (1 + unstated))

        slopes = position[layout.slopes] * on[layout.slopes]
        log_prior += self._log_slope_prior(slopes, on[layout.slopes])
        sizes = serial_sizes = None
        if parts.features is not None and slopes.any():
            sizes = np.exp(parts.features.dot(slopes))
            if self._memories is not None:
                slopes = serial_slopes(slopes, self._memories, serial_range)
                serial_sizes = np.exp(parts.features.dot(slopes))
        levels = Levels(white, white * replicate, white * serial, serial_range)
        shared = self.pairs.shared_noise(*levels[1:], sizes, serial_sizes)
        variances = self._with_known(white * (self.ones if sizes is None else sizes**2), variance)
        return Noise(log_prior, levels, variances, shared, variance)

    def _log_slope_prior(self, slopes: Floats, on: Booleans) -> float:
        normal = slopes.dot(slopes) / (2 * SLOPE_SD**2)
        normal += np.count_nonzero(on) * math.log(SLOPE_SD * math.sqrt(2 * math.pi))
        return self._slope_prior.log_probability(on) - normal
