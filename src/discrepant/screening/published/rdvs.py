"""Reference distribution variable selection (Linkletter and others, 2006).

A fictitious input is added, again and again. The posterior medians of its rho show how far below 1
an input that does nothing can fall by chance.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from discrepant.core.arrays import Floats
from discrepant.core.executor import run_tasks
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import Kind
from discrepant.screening.inference.landscape import survey
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.inference.moves import Chains
from discrepant.screening.inference.proposal import Component, Proposal
from discrepant.screening.inference.sampler import CHAINS, Effort, Sweeps, sample
from discrepant.screening.inference.solution import Report, Solution
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import States
from discrepant.screening.published.priors import PublishedPrior
from discrepant.screening.published.settings import Published

_WARM_UP, _DRAWS = 16, 48
_LOG_RATE, _LOG_RATE_VARIANCE = -2.5, 4.0  # where a fictitious input is proposed


def rdvs(
    problem: ScreeningProblem,
    chances: Floats,
    optima: Optima,
    effort: Effort,
    rng: np.random.Generator,
    report: Report,
    *,
    settings: Published,
    workers: int | None,
) -> Solution:
    prior, inputs = PublishedPrior(problem, chances, settings), np.s_[..., : len(chances)]
    landscape = survey(problem, prior, optima, rng, exponent=settings.exponent)
    chains = landscape.chains(rng)
    drawn = sample(chains, lambda draws: draws.on[inputs] * 1.0, effort, report)

    # Each further run starts from draws without the fictitious input, so it needs little warm-up.
    widened = drawn.states._replace(
        on=np.insert(drawn.states.on, 0, False, axis=1),
        positions=_with_coordinates(drawn.states.positions, len(chances)),
    )
    components = [
        _widened(each, on, len(chances))
        for each in chains.proposal.components
        for on in (False, True)
    ]
    blocks, chances = landscape.posterior.pairs.blocks, np.r_[chances.mean(), chances]
    run = partial(_median_rho, problem, blocks, chances, settings, components, widened)
    tasks, witness = rng.spawn(settings.fictitious_inputs), problem.simulator.witness()
    reference = np.array(list(run_tasks(run, tasks, workers=workers, witness=witness)))
    return Solution(landscape, drawn, drawn.draws.on[inputs] * 1.0, reference=reference)


def _with_coordinates(positions: Floats, inputs: int) -> Floats:
    """With a rate and an envelope for one more input, which comes first."""
    return np.insert(positions, [0, inputs, inputs], [_LOG_RATE, 0, 0], axis=-1)


def _widened(component: Component, on: bool, inputs: int) -> Component:
    return replace(
        component,
        weight=component.weight * (0.3 if on else 0.7),
        on=np.r_[on, component.on],
        centre=_with_coordinates(component.centre, inputs),
        covariance=block_diag(_LOG_RATE_VARIANCE * np.eye(int(on)), component.covariance),
    )


def _median_rho(
    real: ScreeningProblem,
    blocks: Blocks,
    chances: Floats,
    settings: Published,
    components: list[Component],
    starts: States,
    rng: np.random.Generator,
) -> float:
    points = np.c_[rng.random(len(real.points)), real.points]
    problem = replace(real, points=points, kinds=(Kind.NUMBER, *real.kinds))
    prior = PublishedPrior(problem, chances, settings)
    posterior = Posterior(problem, prior, blocks, settings.exponent)
    states = starts.at(rng.integers(len(starts.on), size=CHAINS))
    sweeps = Sweeps(Chains(posterior, Proposal(prior, components), states, rng))
    sweeps.run(_WARM_UP + _DRAWS)
    on, positions = (values[:, _WARM_UP:, 0] for values in sweeps.draws[:2])
    return float(np.median(np.exp(-np.exp(positions) * on)))
