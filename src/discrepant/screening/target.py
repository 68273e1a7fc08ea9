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
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.problem import Problem

# What a move changes, as bits.
RATES, NOISE, PARAMETERS, WEIGHTS = 1, 2, 4, 8
EVERYTHING = 15

DEGREES_OF_FREEDOM = 4
JITTER = 1e-9  # of the discrepancy's variance; keeps noiseless repeated rows factorisable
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
            white,  # log of the white noise's variance over s^2
            self.replicate,  # log of its variance over the white noise's
            self.serial,  # the same, and the log of its range
            self.variance,  # sets s^2, where a known variance keeps it from integrating out
            self.parameters,  # standardised scores
        ) = (slice(*ends) for ends in pairwise(accumulate(sizes, initial=0)))
        self.white, self.switchable, self.size = white.start, self.slopes.stop, sum(sizes)
        self.changes = np.repeat([RATES, NOISE, NOISE, NOISE, NOISE, NOISE, PARAMETERS], sizes)

    def log_gain(self, positions: Floats) -> Floats:
        """log g, the variance of all the noise over s^2. The last axis is the coordinate."""
        shared = slice(self.replicate.start, min(self.serial.start + 1, self.serial.stop))
        return positions[..., self.white] + np.log1p(np.exp(positions[..., shared]).sum(axis=-1))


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

    def log_rho_density(self, rates: Floats) -> float:
        """The log prior density of the active inputs' rho's: uniform unless overridden."""
        return 0.0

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
        log_prior = (logs - rates).dot(active) + self.log_rho_density(rates)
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
