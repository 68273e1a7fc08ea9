"""One screening, from a table's rows to its result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.screening.budget import budget
from discrepant.screening.frugal import within_calls
from discrepant.screening.inference.landscape import Landscape, survey
from discrepant.screening.inference.sampler import Effort
from discrepant.screening.inference.solution import Report, Solution, solve
from discrepant.screening.mending import with_repairs
from discrepant.screening.model.priors import DefaultPrior, default_inclusion
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.model.unknowns import OFFSET
from discrepant.screening.posing.field_data import FieldData, field_data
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
    with budget(request, options, notes, workers, report) as (calls, report):
        data = field_data(frame, request, notes, ranked=options.method == "exact", calls=calls)
        note_extrapolation(data.simulator, notes)
        posed = pose(data, request, options, notes, rng)
        chances = chances_of(data, request, options)
        optima, settings = posed.optima, options.published

        def solved(problem: ScreeningProblem, effort: Effort) -> Solution:
            if posed.fits_exactly:
                landscape = survey(problem, prior_for(problem, posed, chances), optima, rng)
                return exact_solution(landscape, rng)
            if options.method == "pips":
                return pips(problem, chances, optima, effort, rng, report, settings=settings)
            if options.method == "rdvs":
                return rdvs(
                    problem,
                    chances,
                    optima,
                    effort,
                    rng,
                    report,
                    settings=settings,
                    workers=workers,
                )
            return solve(problem, prior_for(problem, posed, chances), optima, effort, rng, report)

        def infer(problems: Sequence[ScreeningProblem], *, brief: bool) -> list[Solution]:
            return [solved(problems[0], effort_for(options, data, brief=brief))]

        (solution,) = within_calls(infer, [posed], notes, rng)
        found = findings(
            data, request, options, posed, solution, notes=notes, rng=rng, workers=workers
        )
        found = with_repairs(found, data, request, posed.problem.censored, rng)
    return replace(found, calls=None if calls is None else calls.made)


def chances_of(data: FieldData, request: Request, options: Options) -> Floats:
    return np.array([request.prior_inclusion.get(n, _CHANCE[options.method]) for n in data.names])


def prior_for(problem: ScreeningProblem, posed: Posed, chances: Floats) -> DefaultPrior:
    outliers = "outliers" in posed.noise.allowed
    inclusion = default_inclusion(chances, replicated=problem.settings is not None)
    prior = DefaultPrior(problem, inclusion, outliers=outliers)
    if posed.fits_exactly:  # nothing is left to explain, and the last digit is the noise
        prior.free[:OFFSET] = False
    return prior


def exact_solution(landscape: Landscape, rng: np.random.Generator) -> Solution:
    drawn, inputs = landscape.approximation(rng), landscape.posterior.layout.inputs
    drawn = drawn._replace(diagnosis=drawn.diagnosis._replace(of_inputs=0.0))
    return Solution(landscape, drawn, drawn.draws.on[..., inputs] * 1.0, is_sampled=False)


def effort_for(options: Options, data: FieldData, *, brief: bool) -> Effort:
    """The budget is counted in draws, not seconds, so that it cannot change the answer."""
    rows = len(data.observed)
    cost = max(1.0, min(rows / 150, 2) ** 2, rows / 100)  # larger problems get fewer draws
    least = FULL_MODEL_DRAWS if options.method == "pips" else _LEAST_DRAWS
    least = options.min_draws or min(least, options.max_draws or least)
    most = options.max_draws or max(int(_MOST_DRAWS / cost), 2 * least)
    most = min(most, 2 * least) if brief else most
    return Effort(precision=options.precision, least_draws=least, most_draws=max(least, most))
