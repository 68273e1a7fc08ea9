"""Reference distribution variable selection (Linkletter and others, 2006).

A fictitious input is added, again and again. The posterior medians of its rho show how far below 1
an input that does nothing can fall by chance.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.executor import run_tasks
from discrepant.gp.kernel import Kind
from discrepant.screening.chain import ChainState, Snapshot, run_round
from discrepant.screening.priors import InclusionPrior, Published
from discrepant.screening.published_targets import PublishedTarget
from discrepant.screening.sampler import Sample
from discrepant.screening.schedule import Plan

_WARM_UP, _DRAWS = 10, 61


def reference_medians(
    sample: Sample, settings: Published, workers: int | None, rng: np.random.Generator
) -> Floats:
    """Each run starts from a draw without the fictitious input, so it needs little warm-up."""
    target = sample.target
    assert isinstance(target, PublishedTarget)
    starts = rng.choice(len(sample.snapshots), settings.fictitious_inputs)
    tasks = zip([sample.snapshots[i] for i in starts], rng.spawn(len(starts)), strict=True)
    return np.array(list(run_tasks(partial(_median_rho, target, settings), tasks, workers=workers)))


def _median_rho(
    real: PublishedTarget, settings: Published, task: tuple[Snapshot, np.random.Generator]
) -> float:
    (start, rng), problem = task, real.problem
    assert real.inclusion is not None
    points = np.c_[rng.random(len(problem.points)), problem.points]
    problem = replace(problem, points=points, kinds=(Kind.NUMBER, *problem.kinds))
    prior = InclusionPrior(np.r_[real.inclusion.chances.mean(), real.inclusion.chances])
    target = PublishedTarget(problem, real.pairs.blocks, prior, settings)

    position = np.r_[0.0, start.position]
    state = ChainState(
        position,
        np.r_[False, start.on],
        start.weights,
        np.ones(len(position) + 2),
        position[target.layout.parameters],
        rng,
    )
    state = run_round((lambda: target, state, Plan(sweeps=_WARM_UP, warming_up=True))).state
    draws = run_round((lambda: target, state, Plan(sweeps=_DRAWS, warming_up=False))).draws
    return float(np.median(np.exp(-np.exp(draws.positions[:, 0]) * draws.on[:, 0])))
