"""The three methods, each from a problem to its draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.blocks import Blocks, nearest_neighbour_blocks
from discrepant.screening.activity import Activity
from discrepant.screening.chain import Draws, Snapshot
from discrepant.screening.diagnostics import Diagnosis
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.problem import Problem
from discrepant.screening.rdvs import reference_medians
from discrepant.screening.request import Options
from discrepant.screening.sampler import Effort, Sample, sample
from discrepant.screening.starts import guess
from discrepant.screening.target import DefaultTarget, PublishedTarget, Target

DEFAULT_CHANCE = {"exact": np.nan, "pips": 0.5, "rdvs": 0.25}
"""An input's prior chance of being active. NaN stands for the prior on the number of inputs."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """What every method needs besides the problem."""

    options: Options
    prior: InclusionPrior
    workers: int | None
    report: Callable[[float], None]
    rng: np.random.Generator


def run_method(problem: Problem, scores: Floats, run: Run) -> tuple[Sample, Floats | None]:
    """The sample, and for `rdvs` the reference distribution. `scores` is a good fit."""
    options, inputs = run.options, len(problem.kinds)
    first = guess(problem, scores)
    target_of: Callable[[Problem, Blocks], Target]

    def activity_of(draws: Draws) -> Activity:
        if options.method != "pips":
            return Activity.of_indicators(draws.on[..., :inputs])
        rates = np.exp(draws.positions[..., :inputs])
        return Activity.of_full_model(rates, options.published.alpha, run.prior.chances)

    if options.method == "exact":
        target_of = partial(DefaultTarget, inclusion=run.prior)
    else:
        inclusion = run.prior if options.method == "rdvs" else None
        target_of = partial(PublishedTarget, inclusion=inclusion, settings=options.published)
    drawn = sample(problem, target_of, activity_of, first, _effort(problem, run), run.rng)
    if options.method != "rdvs":
        return drawn, None
    return drawn, reference_medians(drawn, options.published, run.workers, run.rng)


def sample_of_exact_fit(
    problem: Problem, scores: Floats, prior: InclusionPrior, rng: np.random.Generator
) -> Sample:
    """The posterior where nothing is left to explain: all of it on one point, no input active."""
    blocks = nearest_neighbour_blocks(problem.points[:, :1], None, rng)
    make_target = partial(DefaultTarget, problem, blocks, prior)
    layout, rows = make_target().layout, len(problem.observed)
    position = np.zeros(layout.size)
    position[layout.parameters] = scores
    on = np.arange(layout.size) >= layout.gain
    variance = max(float(problem.residual(scores).var()), 1e-30)
    draws = Draws(*(np.array([[value]]) for value in (position, on, variance, 0.0)))
    return Sample(
        make_target,
        draws,
        [Snapshot(position, on, np.ones(rows), variance)],
        np.ones(rows),
        Activity.of_indicators(draws.on[..., layout.rates]),
        Diagnosis(np.zeros(len(problem.kinds)), 0.0),
    )


def _effort(problem: Problem, run: Run) -> Effort:
    """The budget is counted in draws, not seconds, so that it cannot change the answer."""
    options, rows = run.options, len(problem.observed)
    cost = max(1.0, min(rows / 150, 3) ** 2, rows / 80)  # of a draw, relative to a small problem
    if options.method == "pips":
        warm_up, least, most = (24, 60, 150), 500, int(60_000 / cost)
    else:
        warm_up, least, most = (30, 30, 45), 100 if rows < 10_000 else 40, int(6_000 / cost)
    least = options.min_draws or min(least, options.max_draws or least)
    return Effort(
        precision=options.precision,
        warm_up=warm_up,
        least_draws=least,
        most_draws=options.max_draws or max(most, 2 * least),
        workers=run.workers,
        report=run.report,
    )
