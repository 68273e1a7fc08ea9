"""A few whole draws from the posterior, kept so that effects and predictions can be computed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import envelope_shapes
from discrepant.gp.likelihood import Factors, Pairs
from discrepant.gp.surface import Surface
from discrepant.screening.model.posterior import JITTER, Posterior
from discrepant.screening.model.priors import NOISE_FLOOR
from discrepant.screening.model.unknowns import (
    INFLATIONS,
    SERIAL_RANGE,
    SHARED_VARIANCE,
    SIGNAL_VARIANCE,
    WHITE_VARIANCE,
    States,
)
from discrepant.screening.simulator.simulator import Simulator

_WORK = 6e9  # arithmetic for one draw's surface: rows x pivots^2


class Estimate(NamedTuple):
    mean: Floats
    variance: Floats


def mixture(estimates: list[Estimate]) -> Estimate:
    """The mean and variance of an equal mixture."""
    means, variances = map(np.array, zip(*estimates, strict=True))
    return Estimate(means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0))


class NoiseSizes(NamedTuple):
    """Each row's noise variance, averaged over the draws, in the output's units."""

    white: Floats
    shared: Floats
    tail: float
    """How many of the white noise's standard deviations hold 95% of it."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Plain arrays, so that it can be saved. From `rates` on, the first axis is the draw."""

    points: Floats
    kinds: tuple[int, ...]
    exponent: float
    has_offset: bool
    tail: float
    block_rows: Integers
    block_own: Booleans
    times: Floats | None
    settings: Integers | None
    features: Floats | None
    shuffled: Integers
    """The rows in a random order, from which samples of them are taken."""
    rates: Floats
    envelopes: Floats
    """(draw, input, shape): how the discrepancy's size changes along each input."""
    has_signal: Booleans
    variances: Floats
    """The discrepancy's, or else the white noise's, in the output's units: the unit of the next."""
    levels: Floats
    """The white, shared and serial variances, and the serial range."""
    white: Floats
    """Each row's white-noise variance, its inflation and stated uncertainty included."""
    slopes: Floats
    """(draw, part, feature), for the white, shared and serial noise."""
    residuals: Floats
    parameters: dict[str, Floats]

    @classmethod
    def of(
        cls, posterior: Posterior, states: States, rng: np.random.Generator, *, has_offset: bool
    ) -> Fit:
        problem, layout = posterior.problem, posterior.layout
        values = posterior.values(states.on, states.positions)
        values[:, WHITE_VARIANCE] += NOISE_FLOOR
        has_signal = values[:, SIGNAL_VARIANCE] > 0
        noise = values[:, WHITE_VARIANCE] + problem.typical_known
        envelopes = values[:, layout.envelopes].reshape(len(values), -1, 2)
        unsized = values[:, SIGNAL_VARIANCE] / posterior.raw_sizes(values)[1] ** 2
        units = np.where(has_signal, unsized, noise)[:, None]
        variances = np.c_[values[:, WHITE_VARIANCE], values[:, SHARED_VARIANCE:SERIAL_RANGE]]
        parameters = posterior.parameters.values(states.scores.T)
        return cls(
            points=problem.points,
            kinds=problem.kinds,
            exponent=posterior.exponent,
            has_offset=has_offset,
            tail=_tail(states.grades),
            block_rows=posterior.pairs.blocks.rows,
            block_own=posterior.pairs.blocks.own,
            times=problem.times,
            settings=problem.settings,
            features=problem.features,
            shuffled=rng.permutation(len(problem.observed)),
            rates=values[:, layout.inputs],
            envelopes=envelopes,
            has_signal=has_signal,
            variances=units[:, 0] * problem.scale**2,
            levels=np.c_[variances / units, np.exp(states.positions[:, SERIAL_RANGE].clip(-9, 99))],
            white=posterior.white_variances(values, states.grades) / units,
            slopes=values[:, None, layout.slopes] * np.array([[1.0], [0.0], [0.0]]),
            residuals=states.readings - states.predicted,
            parameters={name: value * np.ones(len(units)) for name, value in parameters.items()},
        )

    def __len__(self) -> int:
        return len(self.variances)

    def parameter_values(self, draw: int) -> dict[str, float]:
        return {name: float(values[draw]) for name, values in self.parameters.items()}

    def surface(self, draw: int, simulator: Simulator) -> Surface:
        """The discrepancy under one draw, in units of the root of that draw's variance."""
        blocks, (_, shared, serial, reach) = (
            Blocks(self.block_rows, self.block_own),
            self.levels[draw],
        )
        pairs = Pairs(blocks, self.points, (), times=self.times, settings=self.settings)
        sizes, parts = self._sizes(self.features, len(self.points), np.s_[draw : draw + 1])[0], []
        if shared:
            parts.append(shared * pairs.same_setting * pairs.outer(sizes[1]))
        if serial:
            parts.append(pairs.serial(serial, reach) * pairs.outer(sizes[2]))
        if simulator.model.emulated:
            setting = self.parameter_values(draw)
            known = pairs.packed(lambda rows: simulator.covariance_at(setting, rows))
            parts.append(known / self.variances[draw])

        unit = np.exp(
            2 * np.tensordot(envelope_shapes(self.points), self.envelopes[draw], 2)
        ).mean()
        jitter = JITTER * unit

        def noise(leftover: Floats) -> Factors:
            packed = np.sum(parts, axis=0) if parts else None
            factors = Factors(blocks, [packed], self.white[draw, None] + leftover + jitter)
            if np.isinf(factors.log_determinants[0]):
                raise InputError("The noise's covariance is not positive definite.")
            return factors

        pivots = min(1200, int((_WORK / len(self.points)) ** 0.5)) * self.has_signal[draw]
        return Surface(
            self.points,
            self.residuals[draw] / np.sqrt(self.variances[draw]),
            rates=self.rates[draw],
            envelopes=self.envelopes[draw],
            kinds=self.kinds,
            exponent=self.exponent,
            has_offset=self.has_offset,
            candidates=self.shuffled[:pivots],
            tolerance=min(0.01 * (np.median(self.white[draw]) + jitter), 0.01 * unit),
            noise=noise,
        )

    def noise_sizes(self, features: Floats | None, stated: Floats | None, rows: int) -> NoiseSizes:
        """The noise that a new observation would have on rows with these features."""
        levels = self.levels[:, :3, None] * self.variances[:, None, None]
        white, shared, serial = (levels * self._sizes(features, rows, np.s_[:]) ** 2).mean(axis=0)
        return NoiseSizes(white + (0 if stated is None else stated**2), shared + serial, self.tail)

    def _sizes(self, features: Floats | None, rows: int, draws: slice) -> Floats:
        """(draw, part, row): what multiplies the standard deviation of each part of the noise."""
        slopes = self.slopes[draws]
        return np.ones((len(slopes), 3, rows)) if features is None else np.exp(slopes @ features.T)


def _tail(grades: Integers) -> float:
    shares = np.bincount(grades.ravel(), minlength=len(INFLATIONS)) / grades.size
    return brentq(lambda tail: shares @ ndtr(tail / INFLATIONS) - 0.975, 0, 2 * INFLATIONS[-1])
