"""From the chains' draws to a labelled result."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.screening import intervals, remarks
from discrepant.screening.accuracy import leave_one_out, noise_size
from discrepant.screening.explanations import group_table, model_table
from discrepant.screening.field_data import FieldData
from discrepant.screening.fit import Fit
from discrepant.screening.identification import parameter_table, sums_with_offset
from discrepant.screening.methods import Outcome
from discrepant.screening.posterior import parameter_draws, posterior_tree, rho_draws
from discrepant.screening.prediction import saved_state
from discrepant.screening.priors import InclusionPrior
from discrepant.screening.proposals import residual_slopes
from discrepant.screening.request import Options, Request, described
from discrepant.screening.result import ScreenResult
from discrepant.screening.shapes import Shapes


def findings(
    data: FieldData,
    request: Request,
    options: Options,
    outcome: Outcome,
    *,
    prior: InclusionPrior,
    fitted: Floats,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
) -> ScreenResult:
    """`fitted` holds the least-squares parameter scores."""
    sample, names = outcome.sample, data.names
    target, activity, problem = sample.target, sample.activity, sample.target.problem
    fit = Fit.of(target, sample.snapshots, rng)
    shapes = Shapes(data, fit, activity.inclusion(), workers)
    interactions, surfaces = shapes.interactions()
    slopes = residual_slopes(problem, fitted)
    rows, accuracy = leave_one_out(data, fit, shapes.by_draw, fitted, slopes)
    scores = sample.draws.positions[..., target.layout.parameters]
    parameters = parameter_table(problem, scores, fitted, slopes, notes, offset=fit.robust)
    if not outcome.fits_exactly:
        notes.add(*remarks.on_noise(data, sample, fit))
        notes.add(*remarks.on_method(data, options, outcome, fit))
    offsets = [draw.offset for draw in shapes.by_draw]
    state = {"prior": {"chances": prior.chances, "decay": prior.decay}, "active": activity.chances}
    diagnosis = sample.diagnosis
    unsettled = parameters.index[diagnosis.of_parameters > 1]
    return ScreenResult(
        notes=tuple(notes),
        seed=options.seed,
        settings=described(request, options),
        method=options.method,
        observed=request.observed.name,
        threshold=options.threshold,
        inputs=_input_table(names, outcome, shapes, options),
        any_discrepancy=activity.at_least_one(np.ones(len(names), dtype=bool)),
        groups=group_table(activity, names, problem.points, problem.kinds),
        models=model_table(activity, names, prior, parameter_draws(target, sample.draws), rng),
        parameters=parameters,
        sums=sums_with_offset(data.predictor, fit, offsets, fitted, slopes),
        offset=pd.Series(intervals.of_estimate(shapes.effects.offset), intervals.COLUMNS, float),
        noise=noise_size(data, fit, shapes.by_draw, ~sample.outliers),
        curves=shapes.curves(),
        interactions=interactions,
        surfaces=surfaces,
        values=pd.DataFrame(data.values, data.frame.index),
        partial_residuals=shapes.partial_residuals(),
        rows=rows.assign(weight=sample.precisions),
        accuracy=accuracy,
        reference=(
            None if outcome.reference is None else pd.Series(outcome.reference, name="median_rho")
        ),
        posterior=posterior_tree(target, outcome.full_model or sample.draws, names),
        converged=diagnosis.shortfall <= 1,
        unsettled_parameters=tuple(unsettled) if diagnosis.of_inputs <= 1 else (),
        fits_exactly=outcome.fits_exactly,
        state=saved_state(data, request, fit, fitted) | state,
        simulator=request.model,
    )


def _input_table(
    names: list[str], outcome: Outcome, shapes: Shapes, options: Options
) -> pd.DataFrame:
    sample = outcome.sample
    columns = {"inclusion": sample.activity.inclusion(), "error": sample.diagnosis.errors}
    columns |= shapes.sizes()
    if outcome.ratio_estimate is not None:
        columns["ratio_estimate"] = outcome.ratio_estimate.inclusion()
    if outcome.reference is not None:
        medians = np.median(rho_draws(sample.target, sample.draws), axis=(0, 1))
        cut = np.percentile(outcome.reference, options.published.percentile)
        columns |= {"inclusion": (medians < cut).astype(float), "median_rho": medians}
    return pd.DataFrame(columns, pd.Index(names, name="input"))
