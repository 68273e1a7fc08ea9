"""Warm-up: on all the rows or, if they are many, on more and more of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.gp.blocks import Blocks, nearest_neighbour_blocks, one_block
from discrepant.gp.kernel import EXPONENT, Kind
from discrepant.screening.chain import ChainState
from discrepant.screening.chains import Chains
from discrepant.screening.problem import Problem
from discrepant.screening.schedule import Plan
from discrepant.screening.starts import Guess, dispersed_states
from discrepant.screening.target import Target

CHAINS = 4
DENSE_ROWS = 400
"""Above this many rows the likelihood is the nearest-neighbour one."""
_PILOT_ROWS = 240
_GROWTH = 6  # of the rows, from one stage to the next


def warm_up(
    problem: Problem,
    target_of: Callable[[Problem, Blocks], Target],
    first: Guess,
    rounds: tuple[int, ...],
    *,
    workers: int | None,
    report: Callable[[float], None],
    rng: np.random.Generator,
) -> Chains:
    """`rounds` holds the sweeps of each round on the first set of rows."""
    pilot, *stages = _stages(problem, rng)
    part, blocks = problem.among(pilot), one_block(len(pilot))
    plan = Plan(sweeps=0, warming_up=True, plain_sweeps=rounds[0] // 2, pairs=first.pairs)
    states = dispersed_states(target_of(part, blocks), first, CHAINS, rng)
    chains = Chains(target_of, part, blocks, states, plan, workers)
    for done, sweeps in enumerate(rounds, start=1):
        chains.warm(sweeps)
        report(done / len(rounds) * len(pilot) / len(problem.observed))

    for rows in stages:
        part = chains.problem = problem.among(rows)
        places = _places(part, chains.states)
        chains.blocks = nearest_neighbour_blocks(places, part.noise.times, rng)
        chains.states = [replace(state, weights=np.ones(len(rows))) for state in chains.states]
        for _ in range(2):
            chains.plan = replace(chains.plan, leap_acceptance=0.0)
            chains.warm(24 if len(rows) < 10_000 else 9)
        report(len(rows) / len(problem.observed))
    return chains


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
