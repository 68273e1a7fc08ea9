"""The chains together, between rounds.

Their draws are pooled into better proposals. Rounds grow, so the adaptation dies away. What a chain
does depends on the seed alone, never on which worker runs it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from discrepant.core.executor import run_tasks
from discrepant.gp.blocks import Blocks
from discrepant.screening.chain import ChainState, Draws, Round, run_round
from discrepant.screening.problem import Problem
from discrepant.screening.proposals import Sketch
from discrepant.screening.schedule import Plan
from discrepant.screening.target import Target


@dataclass
class Chains:
    target_of: Callable[[Problem, Blocks], Target]
    problem: Problem
    blocks: Blocks
    states: list[ChainState]
    plan: Plan
    workers: int | None

    @property
    def make_target(self) -> Callable[[], Target]:
        """A target is built where it is used, since its stored distances are large."""
        return partial(self.target_of, self.problem, self.blocks)

    def advance(self, sweeps: int, *, warming_up: bool) -> list[Round]:
        plan = replace(self.plan, sweeps=sweeps, warming_up=warming_up)
        tasks = [(self.make_target, state, plan) for state in self.states]
        rounds = list(run_tasks(run_round, tasks, workers=self.workers))
        self.states = [one.state for one in rounds]
        acceptance = float(np.mean([one.leap_acceptance for one in rounds]))
        chances, attempts = np.sum([one.flip_chances for one in rounds], axis=0)
        flips = np.where(attempts >= 10, chances / np.maximum(attempts, 1), 1.0)
        self.plan = replace(plan, plain_sweeps=0, leap_acceptance=acceptance, flip_acceptance=flips)
        return rounds

    def learn(self, draws: Draws) -> None:
        size = draws.positions.shape[-1]
        stride = 1 + draws.variances.size // 20_000
        positions, on = draws.positions.reshape(-1, size), draws.on.reshape(-1, size)
        self.plan = replace(self.plan, sketch=Sketch.of(positions[::stride], on[::stride]))

    def draw(self, sweeps: int) -> Draws:
        """So many draws a chain, in rounds that each learn from those before."""
        history: list[list[Round]] = []
        for length in np.diff(np.ceil(sweeps * np.array([0, 0.1, 0.35, 1]))).astype(int).tolist():
            if length:
                history.append(self.advance(length, warming_up=False))
                self.learn(pooled(history))
        return pooled(history)

    def warm(self, sweeps: int) -> None:
        """A round of warm-up. A chain far below the best one starts again from there."""
        settled = pooled([self.advance(sweeps, warming_up=True)]).at(np.s_[:, sweeps // 3 :])
        levels = settled.log_densities[:, -(sweeps // 3) :]
        best = int(levels.mean(axis=1).argmax())
        hopeful = levels.max(axis=1) > levels[best].mean() - 10 - 3 * levels[best].std()
        for lost in np.flatnonzero(~hopeful):
            self.states[lost] = replace(self.states[best], rng=self.states[lost].rng)
        self.learn(settled.at(hopeful))


def pooled(history: list[list[Round]]) -> Draws:
    by_round = [
        map(np.array, zip(*(one.draws for one in rounds), strict=True)) for rounds in history
    ]
    return Draws(*(np.concatenate(parts, axis=1) for parts in zip(*by_round, strict=True)))
