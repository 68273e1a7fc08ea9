"""One chain for one round: the order of its moves, and what it records."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError
from discrepant.screening.axes import Axes
from discrepant.screening.moves import Walker
from discrepant.screening.proposals import Sketch
from discrepant.screening.target import DEGREES_OF_FREEDOM, Point, Target

_SNAPSHOTS = 12  # weights are as long as the data, so a round keeps only a few sets
_SLOPE_FLIPS = 2.0  # attempts a sweep, shared among all slopes
_INPUT_FLIPS = 12.0


@dataclass(frozen=True)
class ChainState:
    """All that a chain carries from one round to the next."""

    position: Floats
    on: Booleans
    weights: Floats
    step_sizes: Floats
    """One a coordinate, then those of the stretch and of the parameters' walk."""
    anchor: Floats
    rng: np.random.Generator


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


class Draws(NamedTuple):
    """Arrays whose first axis is the draw."""

    positions: Floats
    on: Booleans
    variances: Floats
    log_densities: Floats

    def at(self, index: Any) -> "Draws":
        return Draws(*(np.asarray(values)[index] for values in self))


class Snapshot(NamedTuple):
    """A whole draw, weights included."""

    position: Floats
    on: Booleans
    weights: Floats
    variance: float


class Round(NamedTuple):
    state: ChainState
    draws: Draws
    snapshots: list[Snapshot]
    precisions: Floats
    """Each row's mean inverse weight."""
    leap_acceptance: float
    flip_chances: Floats
    """For each rate and slope, the summed acceptance probability and the number of attempts."""


def run_round(task: tuple[Callable[[], Target], ChainState, Plan]) -> Round:
    make_target, state, plan = task
    # The generator is copied so that a round that is run again, after a lost worker, repeats.
    target, rng = make_target(), copy.deepcopy(state.rng)
    anchor = state.position[target.layout.parameters] if plan.warming_up else state.anchor
    start = _starting_point(target, state)
    walker = Walker(target, start, rng, plan.sketch, anchor, Axes(target, start))
    schedule = _Schedule(walker, plan, state.step_sizes)

    records, snapshots, precisions = [], [], np.zeros_like(state.weights)
    for sweep in range(plan.sweeps):
        schedule.sweep(sweep)
        point = walker.point
        variance, density = target.draw_variance(point, rng), point.log_density
        if target.robust:
            precisions += (inverse := 1 / point.weights)
            density += DEGREES_OF_FREEDOM / 2 * (np.log(inverse) - inverse).sum()
        records.append((point.position, point.on, variance, density))
        if (plan.sweeps - 1 - sweep) % math.ceil(plan.sweeps / _SNAPSHOTS) == 0:
            snapshots.append(Snapshot(point.position, point.on, point.weights, variance))

    end = walker.point
    state = replace(state, position=end.position, on=end.on, weights=end.weights, anchor=anchor)
    return Round(
        replace(state, step_sizes=np.array(schedule.step_sizes), rng=rng),
        Draws(*map(np.array, zip(*records, strict=True))),
        snapshots,
        precisions / plan.sweeps if target.robust else target.ones,
        schedule.leaps_accepted / (schedule.leaps * plan.sweeps or 1),
        np.array(schedule.flip_chances).T,
    )


def _starting_point(target: Target, state: ChainState) -> Point:
    """The chain's point, with more noise if new rows have made its covariance singular."""
    position = state.position.copy()
    for _ in range(12):
        if (point := target.point(position, state.on, state.weights)) is not None:
            return point
        position[target.layout.white] += 2.0
    raise InputError("The likelihood cannot be computed. Are the residuals of a usable size?")


def _stand_ins(covariance: Floats) -> list[tuple[tuple[int, int], float]]:
    """The few pairs of inputs that most tend to be on in turn, and their swaps a sweep."""
    strength = np.triu(-4 * covariance, 1)
    pairs = np.argwhere(strength > 0.05).tolist()
    pairs.sort(key=lambda pair: -strength[*pair])
    return [((i, j), 6 * strength[i, j]) for i, j in pairs[:3]]


class _Schedule:
    """Spends each sweep's factorisations where earlier rounds say that they do most good."""

    def __init__(self, walker: Walker, plan: Plan, step_sizes: Floats) -> None:
        self._walker, self._plan, self._layout = walker, plan, walker.target.layout
        self.step_sizes: list[float] = step_sizes.tolist()
        self.leaps_accepted = 0
        self.flip_chances = [[0.0, 0] for _ in range(self._layout.switchable)]
        layout, sketch = self._layout, plan.sketch
        # With nothing to switch and a good sketch, most sweeps need be no more than one leap.
        self._leaps_suffice = (
            walker.target.inclusion is None and not plan.warming_up and plan.leap_acceptance > 0.5
        )
        several = plan.leap_acceptance > 0.1 and not self._leaps_suffice
        self.leaps = 0 if sketch is None else 3 if several else 1
        # Local steps rescue a chain from the tails, so there are always a few.
        self._step_chance = max(0.06, 1 - 3 * plan.leap_acceptance)
        self._step_chances = np.full(layout.parameters.start, self._step_chance)
        # A parameter's move needs no factorisation, so with many rows several cost next to nothing.
        cheap = (
            len(walker.target.pairs.blocks.rows) > 1
            and not walker.target.problem.predictor.emulated
        )
        self._parameter_moves = 0 if layout.parameters.start == layout.size else 6 if cheap else 1
        self._flips = np.zeros(layout.switchable)
        if walker.target.inclusion is not None:
            for part, attempts in (layout.rates, _INPUT_FLIPS), (layout.slopes, _SLOPE_FLIPS):
                count = max(1, part.stop - part.start)
                self._flips[part] = min(1, attempts * (1 + plan.warming_up) / count)
        if plan.flip_acceptance is not None:  # a hopeless switch is still tried now and then
            self._flips *= np.clip((plan.flip_acceptance / 0.02) ** 0.25, 0.2, 1)
        self._carry = np.full(layout.switchable, 0.15)
        self._stand_ins: list[tuple[tuple[int, int], float]] = []
        if sketch is not None:
            share = sketch.share_on[: layout.switchable]
            if plan.leap_acceptance < 0.05:  # by steps alone, a vague part of the noise is slowest
                parts = slice(layout.replicate.start, layout.serial.stop)
                self._step_chances[: layout.switchable] = 0.5
                self._step_chances[parts][sketch.scale[parts] > 0.5] = 3.0
            self._step_chances[: layout.switchable][share <= 0.3] = 0.5  # leaps leave these out
            if walker.target.inclusion is not None:
                doubt = 4 * share * (1 - share)
                self._flips[layout.rates] += 2 * doubt[layout.rates]
                self._flips[layout.slopes] += 0.5 * doubt[layout.slopes]
                self._carry += 0.6 * doubt
                self._stand_ins = _stand_ins(sketch.on_covariance[layout.rates, layout.rates])

    def sweep(self, count: int) -> None:
        walker, rng = self._walker, self._walker.rng
        if self._leaps_suffice and rng.random() < 0.8:
            self.leaps_accepted += walker.leap()
            return
        plain = count < self._plan.plain_sweeps
        if walker.target.inclusion is not None:
            self._switch(plain)
        for j in self._attempts(self._step_chances):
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
