"""One screening, from a table's rows to its result."""

import numpy as np
import pandas as pd

from discrepant.core.notes import Notes
from discrepant.screening.inference.landscape import survey
from discrepant.screening.inference.sampler import Effort
from discrepant.screening.inference.solution import Report, Solution, solve
from discrepant.screening.mending import with_repairs
from discrepant.screening.model.priors import DefaultPrior, default_inclusion
from discrepant.screening.model.unknowns import OFFSET
from discrepant.screening.posing.field_data import field_data
from discrepant.screening.posing.pose import Posed, pose
from discrepant.screening.posing.request import Options, Request
from discrepant.screening.published.pips import FULL_MODEL_DRAWS, pips
from discrepant.screening.published.rdvs import rdvs
from discrepant.screening.results.findings import findings
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.simulator.runs import note_extrapolation

_CHANCE = {"exact": np.nan, "pips": 0.5, "rdvs": 0.25}
"""An input's prior chance of being active. NaN stands for the prior on the number of inputs."""
_LEAST_DRAWS, _MOST_DRAWS = 128, 16_000


def analyse(
    frame: pd.DataFrame,
    request: Request,
    options: Options,
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Report = lambda share: None,
) -> ScreenResult:
    data = field_data(frame, request, notes, ranked=options.method == "exact")
    note_extrapolation(data.simulator, notes)
    posed = pose(data, request, options, notes, rng)
    problem, optima, settings = posed.problem, posed.optima, options.published
    chances = np.array(
        [request.prior_inclusion.get(n, _CHANCE[options.method]) for n in data.names]
    )
    effort = _effort(options, len(data.observed))

    if posed.fits_exactly:
        solution = _exact_fit(posed, chances, rng)
    elif options.method == "pips":
        solution = pips(problem, chances, optima, effort, rng, report, settings=settings)
    elif options.method == "rdvs":
        solution = rdvs(
            problem, chances, optima, effort, rng, report, settings=settings, workers=workers
        )
    else:
        outliers = "outliers" in posed.noise.allowed
        prior = DefaultPrior(problem, default_inclusion(chances), outliers=outliers)
        solution = solve(problem, prior, optima, effort, rng, report)
    found = findings(data, request, options, posed, solution, notes=notes, rng=rng, workers=workers)
    return with_repairs(found, data, request, problem.censored, rng)


def _exact_fit(posed: Posed, chances: np.ndarray, rng: np.random.Generator) -> Solution:
    """Nothing is left to explain, so no input may be active. The last digit is the noise."""
    prior = DefaultPrior(posed.problem, default_inclusion(chances), outliers=False)
    prior.free[:OFFSET] = False
    landscape = survey(posed.problem, prior, posed.optima, rng)
    drawn = landscape.approximation(rng)
    drawn = drawn._replace(diagnosis=drawn.diagnosis._replace(of_inputs=0.0))
    return Solution(landscape, drawn, drawn.draws.on[..., : len(chances)] * 1.0, is_sampled=False)


def _effort(options: Options, rows: int) -> Effort:
    """The budget is counted in draws, not seconds, so that it cannot change the answer."""
    cost = max(1.0, min(rows / 150, 2) ** 2, rows / 100)  # larger problems get fewer draws
    least = FULL_MODEL_DRAWS if options.method == "pips" else _LEAST_DRAWS
    least = options.min_draws or min(least, options.max_draws or least)
    most = options.max_draws or max(int(_MOST_DRAWS / cost), 2 * least)
    return Effort(precision=options.precision, least_draws=least, most_draws=max(least, most))
