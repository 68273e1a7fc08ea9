"""The posterior density that the chains explore.

    observed - model = offset + discrepancy + noise,   with covariance s^2 (R + g N).

The default and the published methods share this likelihood, with s^2 integrated out. They differ
in their priors and in what N holds. A move recomputes only the parts that it changes.
"""

import math
from abc import ABC, abstractmethod
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import EXPONENT
from discrepant.gp.likelihood import Factor, KnownCovariance, Pairs
from discrepant.screening.priors import InclusionPrior, Published
from discrepant.screening.problem import Problem

# What a move changes, as bits.
RATES, NOISE, PARAMETERS, WEIGHTS = 1, 2, 4, 8
EVERYTHING = 15

DEGREES_OF_FREEDOM = 4
JITTER = 1e-9  # of the discrepancy's variance; keeps noiseless repeated rows factorisable
SLOPE_SD = 0.7
LOG_LIMIT = 40.0  # on every coordinate; beyond it the priors are negligible and exp overflows


class Layout:
    """Where each unknown sits in a chain's position. Rates and slopes can be switched off."""

    def __init__(self, problem: Problem) -> None:
        noise = problem.noise
        sizes = [
            len(problem.kinds),
            0 if noise.features is None else noise.features.shape[1],
            1,
            int(noise.settings is not None),
            2 * (noise.times is not None),
            int(noise.typical_known > 0),
            len(problem.predictor.parameters.calibrated),
        ]
        (
            self.rates,  # log(-log rho) of each input
            self.slopes,  # of the log noise size on each feature
            gain,  # log g
            self.replicate,  # log of its variance over the white noise's
            self.serial,  # the same, and the log of its range
            self.variance,  # sets s^2, where a known variance keeps it from integrating out
            self.parameters,  # standardised scores
        ) = (slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
        self.gain, self.size = gain.start, sum(sizes)
        self.changes = np.repeat([RATES, NOISE, NOISE, NOISE, NOISE, NOISE, PARAMETERS], sizes)


class Signal(NamedTuple):
    log_prior: float
    correlation: Floats


class Levels(NamedTuple):
    """The variance of each part of the noise, over s^2, where its size does not vary."""

    white: float
    replicate: float = 0.0
    serial: float = 0.0
    serial_range: float = 1.0


class Noise(NamedTuple):
    """g N, and what goes with it."""

    log_prior: float
    levels: Levels
    white: Floats
    """Each row's variance, before its Student-t weight."""
    shared: Floats | None = None
    variance: float | None = None
    """s^2, where a known variance ties it down; otherwise it is integrated out."""
    prior_rate: float = 0.0
    """The scale of the inverse-gamma prior on s^2, given g."""


class Misfit(NamedTuple):
    log_prior: float
    residual: Floats
    emulator: KnownCovariance | None


class Point(NamedTuple):
    """A place in the posterior, with everything computed there."""

    position: Floats
    on: Booleans
    weights: Floats
    signal: Signal
    noise: Noise
    misfit: Misfit
    factor: Factor
    offset_direction: Floats | None
    """The whitened constant."""
    sum_of_squares: float
    log_density: float


class Target(ABC):
    """A posterior. Subclasses supply the priors and the noise."""

    has_offset: bool
    robust: bool
    prior_shape = 0.0

    def __init__(
        self,
        problem: Problem,
        blocks: Blocks,
        inclusion: InclusionPrior | None,
        exponent: float = EXPONENT,
    ) -> None:
        """With no `inclusion` prior, every input is always active."""
        self.problem, self.inclusion, self.exponent = problem, inclusion, exponent
        self.layout = Layout(problem)
        noise = problem.noise
        self.pairs = Pairs(
            blocks,
            problem.points,
            problem.kinds,
            exponent=exponent,
            times=noise.times,
            settings=noise.settings,
        )
        self.ones = np.ones(len(problem.observed))
        self.shape = self.prior_shape + (len(self.ones) - self.has_offset) / 2
        self._factor_depends_on = EVERYTHING - (0 if problem.predictor.emulated else PARAMETERS)

    @abstractmethod
    def noise(self, position: Floats, on: Booleans) -> Noise | None:
        """The noise at a position; None outside the prior."""

    def point(
        self,
        position: Floats,
        on: Booleans,
        weights: Floats,
        base: Any = None,
        changed: int = EVERYTHING,
    ) -> Point | None:
        """Evaluate a position, taking from `base` what has not `changed`. None has density 0."""
        if np.abs(position).max() > LOG_LIMIT:
            return None
        misfit = self._misfit(position) if changed & PARAMETERS else base.misfit
        if misfit is None:
            return None
        noise = self.noise(position, on) if changed & NOISE else base.noise
        if noise is None:
            return None
        signal = self._signal(position, on) if changed & RATES else base.signal
        if changed & self._factor_depends_on:
            factor = self.factor(signal, noise, misfit, noise.white * weights)
            if factor is None:
                return None
            direction = factor.whiten(self.ones) if self.has_offset else None
        else:
            factor, direction = base.factor, base.offset_direction

        white = factor.whiten(misfit.residual)
        squares, log_determinant = white.dot(white), factor.log_determinant
        if direction is not None:
            precision = direction.dot(direction)
            squares -= white.dot(direction) ** 2 / precision
            log_determinant += math.log(precision)
        if noise.variance is None:
            fit = self.shape * math.log(max(noise.prior_rate + squares / 2, 1e-300))
        else:
            fit = self.shape * math.log(noise.variance) + squares / (2 * noise.variance)
        density = signal.log_prior + noise.log_prior + misfit.log_prior - log_determinant / 2 - fit
        return Point(
            position, on, weights, signal, noise, misfit, factor, direction, squares, density
        )

    def factor(self, signal: Signal, noise: Noise, misfit: Misfit, white: Floats) -> Factor | None:
        """Factorise the covariance over s^2, with `white` on its diagonal."""
        packed = signal.correlation if noise.shared is None else signal.correlation + noise.shared
        return self.pairs.factor(packed, white + JITTER, relative_emulator(misfit, noise))

    def draw_variance(self, point: Point, rng: np.random.Generator) -> float:
        """Draw s^2 given everything else."""
        if point.noise.variance is not None:
            return point.noise.variance
        return (point.noise.prior_rate + point.sum_of_squares / 2) / rng.gamma(self.shape)

    def _with_known(self, white: Floats, variance: float | None) -> Floats:
        known = self.problem.noise.known_variances
        return white if known is None or variance is None else white + known / variance

    def _signal(self, position: Floats, on: Booleans) -> Signal:
        logs, active = position[self.layout.rates], on[self.layout.rates]
        rates = np.exp(logs)
        log_prior = (logs - rates).dot(active)  # rho is uniform, so its rate is exponential
        if self.inclusion is not None:
            log_prior += self.inclusion.log_probability(active)
            rates *= active
        return Signal(log_prior, self.pairs.correlation(rates))

    def _misfit(self, position: Floats) -> Misfit | None:
        problem, scores = self.problem, position[self.layout.parameters]
        log_prior = problem.predictor.parameters.log_prior(scores) if len(scores) else 0.0
        if log_prior == -math.inf:
            return None
        residual = problem.residual(scores)
        if self.has_offset:
            residual -= residual.sum() / len(residual)  # changes nothing but the rounding
        emulator = problem.emulator_covariance(scores) if problem.predictor.emulated else None
        return Misfit(log_prior, residual, emulator)


def relative_emulator(misfit: Misfit, noise: Noise) -> KnownCovariance | None:
    """The emulator's covariance over s^2."""
    emulator, variance = misfit.emulator, noise.variance
    if emulator is None or variance is None:
        return None
    return lambda rows: emulator(rows) / variance


class DefaultTarget(Target):
    """Unit-free priors, a free offset, and Student-t noise with the parts that apply."""

    has_offset = robust = True

    def __init__(self, problem: Problem, blocks: Blocks, inclusion: InclusionPrior) -> None:
        super().__init__(problem, blocks, inclusion)
        slopes = self.layout.slopes
        self._slope_prior = InclusionPrior(np.full(slopes.stop - slopes.start, np.nan))
        times = problem.noise.times
        self._log_ranges = (0, 0) if times is None else (math.log(0.5), math.log(np.ptp(times)))

    def noise(self, position: Floats, on: Booleans) -> Noise | None:
        layout, parts = self.layout, self.problem.noise
        gain = math.exp(position[layout.gain])
        log_prior = 0.5 * position[layout.gain] - 2.5 * math.log1p(gain)  # share ~ Beta(1/2, 2)

        replicate = serial = 0.0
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
        white = gain / total

        variance = None
        if parts.typical_known:
            # The prior on the whole noise variance is the usual one, cut off at the known part.
            unstated = math.exp(position[layout.variance.start])
            variance = parts.typical_known * (1 + unstated) / gain
            white *= unstated / (1 + unstated)
            log_prior += math.log(unstated / (1 + unstated))

        scales, slope_prior = self._scales(position[layout.slopes], on[layout.slopes])
        levels = Levels(white, white * replicate, white * serial, serial_range)
        shared = self.pairs.shared_noise(*levels[1:], scales)
        variances = self._with_known(white * (self.ones if scales is None else scales**2), variance)
        return Noise(log_prior + slope_prior, levels, variances, shared, variance)

    def _scales(self, slopes: Floats, on: Booleans) -> tuple[Floats | None, float]:
        """How the noise's size varies by row, and the log prior of that."""
        log_prior, count = self._slope_prior.log_probability(on), np.count_nonzero(on)
        features = self.problem.noise.features
        if features is None or not count:
            return None, log_prior
        slopes = slopes * on
        log_prior -= slopes.dot(slopes) / (2 * SLOPE_SD**2)
        log_prior -= count * math.log(SLOPE_SD * math.sqrt(2 * math.pi))
        return np.exp(features.dot(slopes)), log_prior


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
        log_gain = position[self.layout.gain]
        gain = math.exp(log_gain)
        rate = self._settings.discrepancy_prior[1] + scale / gain
        log_prior, variance = -shape * log_gain, None
        if self.problem.noise.typical_known:
            variance = math.exp(position[self.layout.variance.start])
            log_prior -= rate / variance
        white = self._with_known(gain * self.ones, variance)
        return Noise(log_prior, Levels(gain), white, None, variance, rate)
