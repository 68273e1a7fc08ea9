"""Which moves a chain makes in a sweep, and how often."""

import math
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.moves import Walker
from discrepant.screening.proposals import Sketch
from discrepant.screening.target import Layout, Target

_SLOPE_FLIPS = 2.0  # attempts a sweep, shared among all slopes
_INPUT_FLIPS = 12.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What every chain does in a round."""

    sweeps: int
    warming_up: bool
    plain_sweeps: int = 0
    """Sweeps at the start with plain Gaussian noise, so that a real flaw in a few rows is seen
    before it can be written off as outliers."""
    sketch: Sketch | None = None
    leap_acceptance: float = 0.0
    flip_acceptance: Floats | None = None
    """For each rate and slope, how readily it switched in the last round."""
    pairs: tuple[tuple[int, int], ...] = ()
    """Inputs to switch together, since neither half of a pure interaction helps alone."""


class Schedule:
    """Spends each sweep's factorisations where earlier rounds say that they do most good."""

    def __init__(self, walker: Walker, plan: Plan, step_sizes: Floats) -> None:
        target, layout, sketch = walker.target, walker.target.layout, plan.sketch
        self._walker, self._plan, self._layout = walker, plan, layout
        self.step_sizes: list[float] = step_sizes.tolist()
        self.leaps_accepted = 0
        self.flip_chances = [[0.0, 0] for _ in range(layout.switchable)]
        # With nothing to switch and a good sketch, most sweeps need be no more than one leap.
        self._leaps_suffice = (
            target.inclusion is None and not plan.warming_up and plan.leap_acceptance > 0.5
        )
        several = plan.leap_acceptance > 0.1 and not self._leaps_suffice
        self.leaps = 0 if sketch is None else 3 if several else 1
        # Local steps rescue a chain from the tails, so there are always a few.
        self._step_chance = max(0.06, 1 - 3 * plan.leap_acceptance)
        self._steps = _steps(layout, plan, self._step_chance)
        self._parameter_moves = _parameter_moves(target)

        share = np.zeros(layout.size) if sketch is None else sketch.share_on
        doubt = 4 * share * (1 - share)
        self._flips, self._carry = _flips(layout, plan, doubt), 0.15 + 0.6 * doubt
        self._stand_ins = (
            [] if sketch is None else _stand_ins(sketch.on_covariance[layout.rates, layout.rates])
        )

    def sweep(self, count: int) -> None:
        walker, rng = self._walker, self._walker.rng
        if self._leaps_suffice and rng.random() < 0.8:
            self.leaps_accepted += walker.leap()
            return
        plain = count < self._plan.plain_sweeps
        if walker.target.inclusion is not None:
            self._switch(plain)
        for j in self._attempts(self._steps):
            if walker.point.on[j]:
                self._tune(j, walker.step(j, self.step_sizes[j]), count)
        if rng.random() < self._step_chance:
            self._tune(-2, walker.stretch(self.step_sizes[-2]), count)
        for _ in range(self.leaps):
            self.leaps_accepted += walker.leap()
        for _ in range(self._parameter_moves):
            walker.step_parameters(None)
            self._tune(-1, walker.step_parameters(self.step_sizes[-1]), count)
        if walker.target.robust and not plain:
            walker.reweigh()

    def _switch(self, plain: bool) -> None:
        walker, rng, inputs = self._walker, self._walker.rng, self._layout.rates.stop
        for j in self._attempts(self._flips[:inputs] if plain else self._flips):
            if j < inputs:
                walker.flip([j], carry=rng.random() < self._carry[j])
            else:
                walker.flip_slope(j)
            self.flip_chances[j][0] += walker.last_chance
            self.flip_chances[j][1] += 1
        if self._plan.warming_up or rng.random() < 0.5:
            walker.swap(carry=rng.random() < 0.5)
        for pair, chance in self._stand_ins:
            for _ in range(int(chance + rng.random())):
                walker.swap(pair, carry=True)
        if (pairs := self._plan.pairs) and (self._plan.warming_up or rng.random() < 0.3):
            walker.flip(pairs[int(rng.random() * len(pairs))])

    def _attempts(self, expected: Floats) -> list[int]:
        """Coordinates in random number and order: two sure flips in a row would undo each other."""
        rng, count = self._walker.rng, len(expected)
        attempts = np.arange(count).repeat((expected + rng.random(count)).astype(int))
        rng.shuffle(attempts)
        return attempts.tolist()

    def _tune(self, j: int, accepted: bool, count: int) -> None:
        if self._plan.warming_up:
            size = self.step_sizes[j] * math.exp((accepted - 0.4) * 2 / math.sqrt(count + 6))
            self.step_sizes[j] = min(size, 10.0)


def _steps(layout: Layout, plan: Plan, usual: float) -> Floats:
    """Each coordinate's steps a sweep."""
    steps = np.full(layout.parameters.start, usual)
    if (sketch := plan.sketch) is not None:
        switchable = slice(layout.switchable)
        if plan.leap_acceptance < 0.05:  # by steps alone, a vague part of the noise is slowest
            parts = slice(layout.replicate.start, layout.serial.stop)
            steps[switchable] = 0.5
            steps[parts][sketch.scale[parts] > 0.5] = 3.0
        steps[switchable][sketch.share_on[switchable] <= 0.3] = 0.5  # leaps leave these out
    return steps


def _flips(layout: Layout, plan: Plan, doubt: Floats) -> Floats:
    """Each rate's and slope's attempts a sweep to switch. `doubt` is 1 for one on half the time."""
    flips = np.zeros(layout.switchable)
    for part, attempts in (layout.rates, _INPUT_FLIPS), (layout.slopes, _SLOPE_FLIPS):
        flips[part] = min(1, attempts * (1 + plan.warming_up) / max(1, part.stop - part.start))
    if plan.flip_acceptance is not None:  # a hopeless switch is still tried now and then
        flips *= np.clip((plan.flip_acceptance / 0.02) ** 0.25, 0.2, 1)
    flips[layout.rates] += 2 * doubt[layout.rates]
    flips[layout.slopes] += 0.5 * doubt[layout.slopes]
    return flips


def _parameter_moves(target: Target) -> int:
    """They need no factorisation, so with many rows several cost next to nothing."""
    predictor = target.problem.predictor
    if not predictor.parameters.calibrated:
        return 0
    return 6 if len(target.pairs.blocks.rows) > 1 and not predictor.emulated else 1


def _stand_ins(covariance: Floats) -> list[tuple[tuple[int, int], float]]:
    """The few pairs of inputs that most tend to be on in turn, and their swaps a sweep."""
    strength = np.triu(-4 * covariance, 1)
    pairs = np.argwhere(strength > 0.05).tolist()
    pairs.sort(key=lambda pair: -strength[*pair])
    return [((i, j), 6 * strength[i, j]) for i, j in pairs[:3]]
