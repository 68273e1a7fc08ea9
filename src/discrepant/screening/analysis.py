"""One screening, from a table's rows to its result."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.screening.field_data import FieldData, field_data
from discrepant.screening.findings import findings
from discrepant.screening.methods import DEFAULT_CHANCE, Run, exact_fit
from discrepant.screening.noise import noise_parts
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.problem import NoiseParts, Problem
from discrepant.screening.request import Options, Request
from discrepant.screening.result import ScreenResult
from discrepant.screening.rounding import fits_to_rounding
from discrepant.screening.runs import note_extrapolation
from discrepant.screening.starts import best_fit

_PUBLISHED_RANGE = 0.1, 100.0
# With replicates the evidence rests on a few settings, among which chance patterns are common.
_DECAY_WITH_REPLICATES = 0.25


def analyse(
    frame: pd.DataFrame,
    request: Request,
    options: Options,
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Callable[[float], None] = lambda share: None,
) -> ScreenResult:
    default = options.method == "exact"
    data = field_data(frame, request, notes, ranked=default)
    note_extrapolation(data.predictor, notes)
    problem = Problem(
        points=data.points(),
        kinds=tuple(scale.kind for scale in data.scales.values()),
        observed=data.observed,
        predictor=data.predictor,
        scale=1.0,
        noise=NoiseParts(),
        rows=np.arange(len(data.observed)),
    )
    fitted, shifted = (best_fit(problem, rng, offset=offset) for offset in (False, True))
    chances = [request.prior_inclusion.get(n, DEFAULT_CHANCE[options.method]) for n in data.names]
    prior = InclusionPrior(np.array(chances))

    predict = data.predictor.predict
    if exact := [s for s in (fitted, shifted) if fits_to_rounding(data.observed, predict(s))]:
        outcome = exact_fit(problem, exact[0], prior, rng)
    else:
        start = shifted if default else fitted
        if default:
            residual = problem.residual(start)
            parts = noise_parts(data, residual - residual.mean(), predict(fitted), notes)
            problem = replace(problem, scale=float(residual.std()), noise=parts)
            if parts.settings is not None:
                prior = InclusionPrior(prior.chances, _DECAY_WITH_REPLICATES)
        else:
            problem = replace(problem, scale=_published_scale(data, options, notes))
        outcome = Run(
            problem=_with_known_variance(problem, data, start),
            start=start,
            options=options,
            prior=prior,
            workers=workers,
            report=report,
            rng=rng,
        ).outcome()
    return findings(
        data,
        request,
        options,
        outcome,
        prior=prior,
        fitted=fitted,
        notes=notes,
        rng=rng,
        workers=workers,
    )


def _published_scale(data: FieldData, options: Options, notes: Notes) -> float:
    notes.add(
        f"The method {options.method} is as published: it allows for no offset, outliers, "
        "replicates or serial noise, and its priors suit outputs of order 1."
    )
    spread = float(np.ptp(data.observed))
    if options.published.scale_output and spread:
        notes.add(f"For the priors, the output was divided by its range, {spread:.4g}.")
        return spread
    if not _PUBLISHED_RANGE[0] <= spread <= _PUBLISHED_RANGE[1]:
        raise InputError(
            f"The priors of {options.method} suit outputs of order 1, but the observations span "
            f"{spread:.3g}. Use the default method, or scale the output with --scale-output "
            "(in Python, published=Published(scale_output=True))."
        )
    return 1.0


def _with_known_variance(problem: Problem, data: FieldData, scores: Floats) -> Problem:
    predictor, unit = data.predictor, problem.scale**2
    stated = None if data.uncertainties is None else data.uncertainties**2 / unit
    typical = predictor.variances_at(predictor.parameters.values(scores)).mean() / unit
    if stated is not None:
        typical += np.median(stated) or stated.mean()
    # A floor keeps the unknown variance, which is measured against it, within the chains' reach.
    floored = max(float(typical), 1e-10) if typical else 0.0
    return replace(
        problem, noise=replace(problem.noise, known_variances=stated, typical_known=floored)
    )
