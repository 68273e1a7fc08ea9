"""Posterior inclusion probabilities under a continuous spike (Barbillon, Forte and Paulo, 2022).

The talk's estimator reweights the full model's draws to the posterior over all models. Where
several inputs can fall into the spike together, those draws miss a mode that holds real mass, and
nothing in them shows it. So that posterior is sampled too.
"""

from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.inference.activity import Activity
from discrepant.screening.inference.landscape import survey
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.inference.sampler import Draws, Effort, sample
from discrepant.screening.inference.solution import Report, Solution
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.published.priors import SpikePrior
from discrepant.screening.published.settings import Published

FULL_MODEL_DRAWS = 1_000
_LEAST_DRAWS = 256  # beyond them, only the precision asks for more


def pips(
    problem: ScreeningProblem,
    chances: Floats,
    optima: Optima,
    effort: Effort,
    rng: np.random.Generator,
    report: Report,
    *,
    settings: Published,
) -> Solution:
    """`effort.least_draws` is the number of the full model's draws."""

    def chances_of(draws: Draws) -> Floats:
        return ratio_estimate(draws, settings, chances).chances

    full, averaged = (SpikePrior(problem, chances, settings) for _ in range(2))
    chains = survey(problem, full.full_model(), optima, rng, exponent=settings.exponent).chains(rng)
    fixed = replace(effort, most_draws=effort.least_draws)
    full_model = sample(chains, lambda draws: draws.positions[..., :0], fixed, report).draws

    landscape = survey(problem, averaged, optima, rng, exponent=settings.exponent)
    effort = replace(effort, least_draws=min(effort.least_draws, _LEAST_DRAWS))
    drawn = sample(landscape.chains(rng), chances_of, effort, report)
    return Solution(landscape, drawn, chances_of(drawn.draws), full_model=full_model)


def ratio_estimate(draws: Draws, settings: Published, chances: Floats) -> Activity:
    rates = np.exp(draws.positions[..., : len(chances)])
    return Activity.of_full_model(rates, settings.alpha, chances)
