"""Four chains, run until their answer is precise and they agree, or a budget ends.

The proposal is learnt during warm-up. All the draws that are kept come from one fixed kernel.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.inference.diagnostics import Diagnosis, diagnose
from discrepant.screening.inference.moves import Chains
from discrepant.screening.model.unknowns import OUTLIERS, States

CHAINS = 4
_JUMPS = 16  # of each chain in a sweep
_WARM_UP, _LEARNT = 3 * _JUMPS, 1_000  # draws of each chain
_RELEARNINGS, _MOST_CARE = 3, 5
_POOR = 0.2  # of jumps accepted


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How long to run. Draws are counted for each chain."""

    precision: float
    least_draws: int
    most_draws: int
    ignored: tuple[int, ...] = ()
    """The parameters that the chains need not agree on."""


class Draws(NamedTuple):
    """Arrays whose first two axes are the chain and the draw."""

    on: Booleans
    positions: Floats
    scores: Floats
    log_densities: Floats


class Sample(NamedTuple):
    draws: Draws
    states: States
    """Some of the draws in whole, with what belongs to the rows."""
    diagnosis: Diagnosis


class Sweeps:
    """Runs chains and keeps their draws. With more `care`, more of a sweep goes on local moves."""

    def __init__(self, chains: Chains, *, care: int = 1, curve: bool = False) -> None:
        self._chains, self._care, self._curve = chains, care, curve
        self._jumps = int(np.clip(chains.posterior.batch // CHAINS - 1, 2, _JUMPS))
        self._records: list[Draws] = []
        self.acceptances: list[float] = []
        self.states: list[States] = []
        self.length = 0

    @property
    def draws(self) -> Draws:
        return Draws(*(np.concatenate(v).swapaxes(0, 1) for v in zip(*self._records, strict=True)))

    def run(self, draws: int) -> list[States]:
        """Make so many more draws a chain, and give the latest in whole."""
        chains, wanted, latest = self._chains, self.length + draws, deque[States](maxlen=_LEARNT)
        has_parameters = chains.states.scores.size > 0
        has_more = has_parameters or chains.posterior.prior.free[OUTLIERS]
        while self.length < wanted:
            jumps = min(self._jumps, wanted - self.length)
            partial = jumps // 3 if has_more and self._care > 2 else 0
            for steps, whole in (jumps - partial, True), (partial, False):
                if steps:
                    path, densities, acceptance = chains.jump(steps, whole=whole, curve=self._curve)
                    self._records.append(Draws(path.on, path.positions, path.scores, densities))
                    self.acceptances += [acceptance] * whole
                    latest.extend(map(path.at, range(steps)))
            self.states.append(chains.states.at(np.arange(len(chains.states.on))))
            self.length += jumps
            for move in range(self._care):
                chains.flip()
                chains.walk()
                if move % 3 == 0:
                    chains.redraw_rows()
            if has_parameters and self._care > 1:
                chains.walk_parameters(2 * self._care)
        return list(latest)


def sample(
    chains: Chains,
    chances_of: Callable[[Draws], Floats],
    effort: Effort,
    report: Callable[[float], None],
) -> Sample:
    """`chances_of` gives the chance, in each draw, of each event whose probability is wanted."""
    sweeps = Sweeps(chains)
    seen, acceptance, curve = sweeps.run(_WARM_UP), np.mean(sweeps.acceptances), False
    if acceptance < _POOR and chains.states.scores.shape[1] > 1:
        sweeps = Sweeps(chains, curve=True)
        seen = sweeps.run(_WARM_UP)
        if curve := bool(np.mean(sweeps.acceptances) > 2 * acceptance):
            acceptance = np.mean(sweeps.acceptances)
    care = math.ceil(min(0.3 / (acceptance + 1e-3), _MOST_CARE))

    spent, relearnings, length = 0, _RELEARNINGS, effort.least_draws
    while True:
        if seen:
            chains.proposal = chains.proposal.refitted(States.joined(*seen), chains.posterior)
            sweeps, seen = Sweeps(chains, care=care, curve=curve), []
        latest, spent, draws = sweeps.run(length), spent + length, sweeps.draws
        diagnosis = diagnose(chances_of(draws), draws.scores, effort.precision)
        diagnosis.of_parameters[list(effort.ignored)] = 0
        if diagnosis.shortfall <= 1 or spent >= effort.most_draws:
            return Sample(draws, States.joined(*sweeps.states), diagnosis)
        report(max(1 / diagnosis.shortfall, spent / effort.most_draws))
        growth = min(max(1.1 * diagnosis.shortfall - 1, 0.3), 1.5)
        length = min(math.ceil(growth * sweeps.length), effort.most_draws - spent)
        if relearnings and diagnosis.shortfall > 5 and 4 * spent < effort.most_draws:
            # All so far was more warm-up.
            seen, relearnings, care = latest, relearnings - 1, min(care + 1, _MOST_CARE)
