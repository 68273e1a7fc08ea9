"""What a method hands on to be summarised, and the default method itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.screening.inference.landscape import DENSE_ROWS, Landscape, survey
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.inference.sampler import Draws, Effort, Sample, sample
from discrepant.screening.model.priors import Prior
from discrepant.screening.model.problem import ScreeningProblem

type Report = Callable[[float], None]
"""Takes the share of the work that is done."""


class Solution(NamedTuple):
    landscape: Landscape
    sample: Sample
    chances: Floats
    """(chain, draw, input): the chance of being active. But for `pips`, it is 0 or 1."""
    is_sampled: bool = True
    """Otherwise the draws are from Laplace's approximation."""
    full_model: Draws | None = None
    """For `pips`, the draws with every input active."""
    reference: Floats | None = None
    """For `rdvs`, the median rho of each fictitious input."""


def solve(
    problem: ScreeningProblem,
    prior: Prior,
    optima: Optima,
    effort: Effort,
    rng: np.random.Generator,
    report: Report,
) -> Solution:
    return solution_on(survey(problem, prior, optima, rng, report=report), effort, rng, report)


def solution_on(
    landscape: Landscape, effort: Effort, rng: np.random.Generator, report: Report
) -> Solution:
    """Sample the posterior or, above `DENSE_ROWS`, approximate it."""
    posterior = landscape.posterior
    layout, is_sampled = posterior.layout, len(posterior.problem.observed) <= DENSE_ROWS

    def findings(draws: Draws) -> Floats:
        """The events on which the outcome turns."""
        on, anywhere = draws.on, layout.has_discrepancy(draws.on)[..., None]
        return np.concatenate([on[..., layout.inputs], anywhere], axis=-1) * 1.0

    if is_sampled:
        drawn = sample(landscape.chains(rng), findings, effort, report)
    else:
        drawn = landscape.approximation(rng)
    return Solution(landscape, drawn, drawn.draws.on[..., layout.inputs] * 1.0, is_sampled)
