"""Posterior inclusion probabilities under a continuous spike (Barbillon, Forte and Paulo, 2022).

The talk's estimator reweights the full model's draws to the posterior over all models. Where
several inputs can fall into the spike together, those draws miss a mode that holds real mass, and
nothing in them shows it. So that posterior is sampled too.
"""

from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.inference.activity import Activity
from discrepant.screening.inference.landscape import Landscape, survey
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.inference.sampler import Draws, Effort, sample
from discrepant.screening.inference.search import RIVAL_MARGIN, Search
from discrepant.screening.inference.solution import Report, Solution
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import SIGNAL_VARIANCE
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
    landscape = _with_spike_modes(landscape, settings.alpha)
    effort = replace(effort, least_draws=min(effort.least_draws, _LEAST_DRAWS))
    drawn = sample(landscape.chains(rng), chances_of, effort, report)
    return Solution(landscape, drawn, chances_of(drawn.draws), full_model=full_model)


def _with_spike_modes(landscape: Landscape, alpha: float) -> Landscape:
    """Add the modes in which the active inputs fall into the spike, the weakest first.

    The data fix little but each rate times the variance. So these modes lie along that ridge, and
    a search that changes one input at a time does not reach them.
    """
    posterior, best = landscape.posterior, landscape.modes[0]
    inputs, search = posterior.layout.inputs, Search(posterior, regrade=False)
    log_rates, active = best.state.positions[0, inputs], best.on[inputs]
    for falling in np.sort(log_rates[active]):
        state, slide = best.state.at([0]), max(falling + np.log(alpha), 0.0)
        state.on[0, inputs] &= log_rates > falling
        state.positions[0, inputs] -= slide
        state.positions[0, SIGNAL_VARIANCE] += slide
        mode = search.climb(state)
        if mode is None or (mode.log_evidence < best.log_evidence - RIVAL_MARGIN):
            break
    modes = sorted(landscape.modes + search.modes, key=lambda mode: -mode.log_evidence)
    return Landscape(posterior, modes)


def ratio_estimate(draws: Draws, settings: Published, chances: Floats) -> Activity:
    rates = np.exp(draws.positions[..., : len(chances)])
    return Activity.of_full_model(rates, settings.alpha, chances)
