"""A few whole draws from the posterior, kept so that effects and predictions can be computed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError
from discrepant.gp.blocks import Blocks
from discrepant.gp.likelihood import Factor, Pairs
from discrepant.gp.surface import Surface
from discrepant.screening.chain import Snapshot
from discrepant.screening.model import Predictor
from discrepant.screening.serial_sizes import memories, serial_slopes
from discrepant.screening.target import JITTER, Levels, Target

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


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Plain arrays, so that it can be saved. From `rates` on, the first axis is the draw."""

    points: Floats
    kinds: tuple[int, ...]
    exponent: float
    robust: bool
    """Whether there is an offset, and Student-t noise."""
    block_rows: Integers
    block_own: Booleans
    times: Floats | None
    settings: Integers | None
    features: Floats | None
    shuffled: Integers
    """The rows in a random order, from which samples of them are taken."""
    rates: Floats
    variances: Floats
    """s^2, in the output's units."""
    levels: Floats
    slopes: Floats
    white: Floats
    """Each row's white-noise variance over s^2, its weight and stated uncertainty included."""
    residuals: Floats
    parameters: dict[str, Floats]

    @classmethod
    def of(cls, target: Target, snapshots: list[Snapshot], rng: np.random.Generator) -> Fit:
        problem, layout = target.problem, target.layout
        rows = len(problem.observed)
        count = min(len(snapshots), 32 if rows <= 200 else 16 if rows <= 1000 else 8)
        chosen = [snapshots[i] for i in rng.choice(len(snapshots), count, replace=False)]
        positions, on, weights, variances = map(np.array, zip(*chosen, strict=True))
        noises = [target.noise(draw.position, draw.on) for draw in chosen]
        scores = positions[:, layout.parameters]
        values = problem.predictor.parameters.values(scores.T)
        return cls(
            points=problem.points,
            kinds=problem.kinds,
            exponent=target.exponent,
            robust=target.robust,
            block_rows=target.pairs.blocks.rows,
            block_own=target.pairs.blocks.own,
            times=problem.noise.times,
            settings=problem.noise.settings,
            features=problem.noise.features,
            shuffled=rng.permutation(rows),
            rates=(np.exp(positions) * on)[:, layout.rates],
            variances=variances * problem.scale**2,
            levels=np.array([noise.levels for noise in noises if noise]),
            slopes=(positions * on)[:, layout.slopes],
            white=np.array([noise.white for noise in noises if noise]) * weights,
            residuals=np.array([problem.residual(draw) for draw in scores]) * problem.scale,
            parameters={name: value * np.ones(count) for name, value in values.items()},
        )

    def __len__(self) -> int:
        return len(self.variances)

    def parameter_values(self, draw: int) -> dict[str, float]:
        return {name: float(values[draw]) for name, values in self.parameters.items()}

    def surface(self, draw: int, predictor: Predictor) -> Surface:
        """The discrepancy under one draw, in units of that draw's s."""
        blocks, levels = Blocks(self.block_rows, self.block_own), Levels(*self.levels[draw])
        pairs = Pairs(blocks, self.points, (), times=self.times, settings=self.settings)
        sizes, serial_sizes = self._sizes(self.features, len(self.points))
        shared = pairs.shared_noise(*levels[1:], sizes[:, draw], serial_sizes[:, draw])

        def emulator(rows: Integers) -> Floats:
            return predictor.covariance_at(self.parameter_values(draw), rows) / self.variances[draw]

        def noise(leftover: Floats) -> Factor:
            factor = pairs.factor(
                np.zeros(pairs.count) if shared is None else shared,
                self.white[draw] + leftover + JITTER,
                emulator if predictor.emulated else None,
            )
            if factor is None:
                raise InputError("The noise's covariance is not positive definite.")
            return factor

        return Surface(
            self.points,
            self.residuals[draw] / np.sqrt(self.variances[draw]),
            rates=self.rates[draw],
            kinds=self.kinds,
            exponent=self.exponent,
            has_offset=self.robust,
            candidates=self.shuffled[: min(1200, int((_WORK / len(self.points)) ** 0.5))],
            tolerance=min(0.01 * (np.median(self.white[draw]) + JITTER), 0.01),
            noise=noise,
        )

    def noise_sizes(self, features: Floats | None, stated: Floats | None, rows: int) -> NoiseSizes:
        """The noise that a new observation would have on rows with these features."""
        sizes, serial_sizes = (
            each**2 * self.variances / len(self) for each in self._sizes(features, rows)
        )
        white, replicate, serial, _ = self.levels.T
        known = 0 if stated is None else stated**2
        return NoiseSizes(sizes @ white + known, sizes @ replicate + serial_sizes @ serial)

    def _sizes(self, features: Floats | None, rows: int) -> tuple[Floats, Floats]:
        """(row, draw): what multiplies the noise's standard deviation, and the serial noise's."""
        if features is None or self.features is None:
            return np.ones((rows, len(self))), np.ones((rows, len(self)))
        slow = self.slopes
        if self.times is not None:
            slow = serial_slopes(slow, memories(self.features, self.times), self.levels[:, 3:])
        return np.exp(features @ self.slopes.T), np.exp(features @ slow.T)
