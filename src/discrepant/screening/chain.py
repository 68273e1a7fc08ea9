"""One chain for one round: what it starts from, and what it records."""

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
from discrepant.screening.schedule import Plan, Schedule
from discrepant.screening.target import DEGREES_OF_FREEDOM, Point, Target

_SNAPSHOTS = 12  # weights are as long as the data, so a round keeps only a few sets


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


class Draws(NamedTuple):
    """Arrays whose first axis is the draw."""

    positions: Floats
    on: Booleans
    variances: Floats
    log_densities: Floats

    def at(self, index: Any) -> Draws:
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
    schedule = Schedule(walker, plan, state.step_sizes)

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
