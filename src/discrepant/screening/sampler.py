"""Runs the chains in rounds until their answer is precise and they agree, or a budget ends."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.activity import Activity
from discrepant.screening.chain import Draws, Round, Snapshot
from discrepant.screening.chains import Chains, pooled
from discrepant.screening.diagnostics import Diagnosis, diagnose
from discrepant.screening.target import Target

_OUTLIER_WEIGHT = 0.15


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How long to run. Draws are counted for each chain."""

    precision: float
    least_draws: int
    most_draws: int


class Sample(NamedTuple):
    target: Target
    draws: Draws
    """With the chain as a further first axis."""
    snapshots: list[Snapshot]
    precisions: Floats
    """Each row's mean inverse Student-t weight."""
    activity: Activity
    diagnosis: Diagnosis

    @property
    def outliers(self) -> Booleans:
        return self.precisions < _OUTLIER_WEIGHT


def sample(
    chains: Chains,
    chances_of: Callable[[Draws], Floats],
    effort: Effort,
    report: Callable[[float], None],
) -> Sample:
    """`chances_of` gives each input's chance of being active in each draw."""
    target = chains.make_target()
    history: list[list[Round]] = []
    sweeps = effort.least_draws
    while True:
        history.append(chains.advance(sweeps, warming_up=False))
        # Long chains were slow to agree, and their first rounds may still have been warm-up.
        while _length(history[:1]) <= _length(history) / 8:
            del history[0]
        draws, length = pooled(history), _length(history)
        activity = Activity.of_chances(chances_of(draws))
        scores = draws.positions[..., target.layout.parameters]
        diagnosis = diagnose(activity.chances, scores, effort.precision)
        if diagnosis.shortfall <= 1 or length >= effort.most_draws:
            break
        report(max(1 / diagnosis.shortfall, length / effort.most_draws))
        chains.learn(draws)
        growth = min(max(1.15 * diagnosis.shortfall - 1, 0.3), 2)
        sweeps = min(math.ceil(growth * length), effort.most_draws - length)

    rounds = [one for every in history for one in every]
    lengths = [len(one.draws.variances) for one in rounds]
    precisions = np.average([one.precisions for one in rounds], axis=0, weights=lengths)
    snapshots = [snapshot for one in rounds for snapshot in one.snapshots]
    return Sample(target, draws, snapshots, precisions, activity, diagnosis)


def _length(history: list[list[Round]]) -> int:
    return sum(len(rounds[0].draws.variances) for rounds in history)
