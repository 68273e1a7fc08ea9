"""Runs the chains in rounds until their answer is precise and they agree, or a budget ends.

Between rounds the chains' draws are pooled into better proposals. Rounds grow, so the adaptation
dies away. What a chain does depends on the seed alone, never on which worker runs it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.executor import run_tasks
from discrepant.gp.blocks import Blocks, nearest_neighbour_blocks, one_block
from discrepant.gp.kernel import EXPONENT, Kind
from discrepant.screening.activity import Activity
from discrepant.screening.chain import ChainState, Draws, Plan, Round, Snapshot, run_round
from discrepant.screening.diagnostics import Diagnosis, diagnose
from discrepant.screening.problem import Problem
from discrepant.screening.proposals import Sketch
from discrepant.screening.starts import Guess, dispersed_states
from discrepant.screening.target import Target

CHAINS = 4
DENSE_ROWS = 400
"""Above this many rows the likelihood is the nearest-neighbour one."""
_PILOT_ROWS = 240
_GROWTH = 6  # of the rows, from one stage of warm-up to the next


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How long and where to run. Draws are counted for each chain."""

    precision: float
    warm_up: tuple[int, ...]
    least_draws: int
    most_draws: int
    workers: int | None
    report: Callable[[float], None]


class Sample(NamedTuple):
    make_target: Callable[[], Target]
    draws: Draws
    """With the chain as a further first axis."""
    snapshots: list[Snapshot]
    precisions: Floats
    activity: Activity
    diagnosis: Diagnosis


def sample(
    problem: Problem,
    target_of: Callable[[Problem, Blocks], Target],
    activity_of: Callable[[Draws], Activity],
    first: Guess,
    effort: Effort,
    rng: np.random.Generator,
) -> Sample:
    chains = warm_up(problem, target_of, first, effort, rng)
    scores = chains.make_target().layout.parameters
    history: list[list[Round]] = []
    sweeps = effort.least_draws
    while True:
        history.append(chains.advance(sweeps, warming_up=False))
        # Long chains were slow to agree, and their first rounds may still have been warm-up.
        while _length(history[:1]) <= _length(history) / 8:
            del history[0]
        draws, length = _pooled(history), _length(history)
        activity = activity_of(draws)
        diagnosis = diagnose(activity, draws.positions[..., scores], effort.precision)
        if diagnosis.shortfall <= 1 or length >= effort.most_draws:
            break
        effort.report(0.3 + 0.6 * max(1 / diagnosis.shortfall, length / effort.most_draws))
        chains.learn(draws)
        growth = min(max(1.15 * diagnosis.shortfall - 1, 0.3), 2)
        sweeps = min(math.ceil(growth * length), effort.most_draws - length)

    rounds = [one for every in history for one in every]
    lengths = [len(one.draws.variances) for one in rounds]
    precisions = np.average([one.precisions for one in rounds], axis=0, weights=lengths)
    snapshots = [snapshot for one in rounds for snapshot in one.snapshots]
    return Sample(chains.make_target, draws, snapshots, precisions, activity, diagnosis)


@dataclass
class Chains:
    """The chains between rounds."""

    make_target: Callable[[], Target]
    states: list[ChainState]
    plan: Plan
    workers: int | None

    def advance(self, sweeps: int, *, warming_up: bool) -> list[Round]:
        plan = replace(self.plan, sweeps=sweeps, warming_up=warming_up)
        tasks = [(self.make_target, state, plan) for state in self.states]
        rounds = list(run_tasks(run_round, tasks, workers=self.workers))
        self.states = [one.state for one in rounds]
        acceptance = float(np.mean([one.leap_acceptance for one in rounds]))
        self.plan = replace(plan, plain_sweeps=0, leap_acceptance=acceptance)
        return rounds

    def learn(self, draws: Draws) -> None:
        size = draws.positions.shape[-1]
        stride = 1 + draws.variances.size // 20_000
        positions, on = (values.reshape(-1, size)[::stride] for values in draws[:2])
        self.plan = replace(self.plan, sketch=Sketch.of(positions, on))

    def warm(self, sweeps: int) -> None:
        """A round of warm-up. A chain far below the best one starts again from there."""
        settled = Draws(
            *(v[:, sweeps // 3 :] for v in _pooled([self.advance(sweeps, warming_up=True)]))
        )
        levels = settled.log_densities[:, -(sweeps // 3) :]
        best = int(levels.mean(axis=1).argmax())
        hopeful = levels.max(axis=1) > levels[best].mean() - 10 - 3 * levels[best].std()
        for lost in np.flatnonzero(~hopeful):
            self.states[lost] = replace(self.states[best], rng=self.states[lost].rng)
        self.learn(Draws(*(values[hopeful] for values in settled)))


def warm_up(
    problem: Problem,
    target_of: Callable[[Problem, Blocks], Target],
    first: Guess,
    effort: Effort,
    rng: np.random.Generator,
) -> Chains:
    """Warm up on all the rows or, if they are many, on more and more of them."""
    pilot, *stages = _stages(problem, rng)
    make_target = partial(target_of, problem.among(pilot), one_block(len(pilot)))
    plan = Plan(sweeps=0, warming_up=True, plain_sweeps=effort.warm_up[0] // 2, pairs=first.pairs)
    states = dispersed_states(make_target(), first, CHAINS, rng)
    chains = Chains(make_target, states, plan, effort.workers)
    rounds = len(effort.warm_up) + len(stages)
    for done, sweeps in enumerate(effort.warm_up, start=1):
        chains.warm(sweeps)
        effort.report(0.3 * done / rounds)

    for done, rows in enumerate(stages, start=len(effort.warm_up) + 1):
        part = problem.among(rows)
        blocks = nearest_neighbour_blocks(_places(part, chains.states), part.noise.times, rng)
        chains.make_target = partial(target_of, part, blocks)
        chains.states = [replace(state, weights=np.ones(len(rows))) for state in chains.states]
        for _ in range(2):
            chains.plan = replace(chains.plan, leap_acceptance=0.0)
            chains.warm(_stage_sweeps(len(rows)))
        effort.report(0.3 * done / rounds)
    return chains


def _stage_sweeps(rows: int) -> int:
    return 24 if rows < 10_000 else 9


def _stages(problem: Problem, rng: np.random.Generator) -> list[Integers]:
    """Growing sets of rows, the last of them whole."""
    count = len(problem.observed)
    if count <= DENSE_ROWS:
        return [np.arange(count)]
    times = problem.noise.times
    if times is None:
        order = rng.permutation(count)
    else:  # short stretches of time, so that serial noise shows, with the two ends among them
        stretch = np.argsort(np.argsort(times, kind="stable")) // 6
        turn = rng.permutation(stretch.max() + 1)
        turn[[0, -1]] = -1
        order = np.argsort(turn[stretch], kind="stable")
    sizes = [count]
    while sizes[0] > 2 * _GROWTH * _PILOT_ROWS:
        sizes.insert(0, sizes[0] // _GROWTH)
    return [np.sort(order[:size]) for size in (_PILOT_ROWS, *sizes)]


def _places(problem: Problem, states: list[ChainState]) -> Floats:
    """Coordinates in which near rows are those that the chains find most correlated."""
    count = len(problem.kinds)
    rates = np.mean([np.exp(s.position[:count]) * s.on[:count] for s in states], axis=0)
    rates += 1e-3 * rates.max() or 1.0
    if problem.noise.setting_inputs is not None:  # replicates must find each other
        rates = np.maximum(rates, 0.3 * rates.max() * problem.noise.setting_inputs)
    columns = []
    for j in np.argsort(-rates)[:8]:  # a search tree is of little use in more dimensions
        values, reach = problem.points[:, j], rates[j] ** (1 / EXPONENT)
        if problem.kinds[j] == Kind.CIRCULAR:
            columns += [reach / 2 * turn(2 * np.pi * values) for turn in (np.cos, np.sin)]
        else:
            columns.append(reach * values)
    return np.transpose(columns)


def _length(history: list[list[Round]]) -> int:
    return sum(len(rounds[0].draws.variances) for rounds in history)


def _pooled(history: list[list[Round]]) -> Draws:
    by_round = [
        map(np.array, zip(*(one.draws for one in rounds), strict=True)) for rounds in history
    ]
    return Draws(*(np.concatenate(parts, axis=1) for parts in zip(*by_round, strict=True)))
