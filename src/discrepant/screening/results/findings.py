"""From a method's draws to a labelled result."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.notes import Notes
from discrepant.core.text import probability
from discrepant.screening.inference.activity import Activity
from discrepant.screening.inference.solution import Solution
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import INFLATIONS, OFFSET, SIGNAL_VARIANCE, States
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.pose import Posed
from discrepant.screening.posing.request import Options, Request, described
from discrepant.screening.published.pips import ratio_estimate
from discrepant.screening.results import remarks
from discrepant.screening.results.assumptions import assumption_table, unexplained_structure
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.results.verdict import OUTLIER_WEIGHT, SURE
from discrepant.screening.summary import intervals
from discrepant.screening.summary.accuracy import leave_one_out, noise_size
from discrepant.screening.summary.draws import posterior_tree, rho_draws
from discrepant.screening.summary.explanations import group_table, model_table
from discrepant.screening.summary.fit import Fit
from discrepant.screening.summary.identification import parameter_table, sums_with_offset
from discrepant.screening.summary.prediction import saved_state
from discrepant.screening.summary.settings import (
    BestFit,
    mode_labels,
    mode_table,
    projected_scores,
    rival_table,
)
from discrepant.screening.summary.shapes import Shapes


def findings(
    data: FieldData,
    request: Request,
    options: Options,
    posed: Posed,
    solution: Solution,
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    leads: bool = True,
) -> ScreenResult:
    """Of several outputs, only the one that `leads` makes notes on the parameters."""
    on_parameters = notes if leads else Notes()
    posterior, (draws, states, diagnosis) = solution.landscape.posterior, solution.sample
    names, simulator, inclusion = data.names, data.simulator, posterior.prior.inclusion
    activity = Activity.of_chances(solution.chances)
    any_discrepancy = activity.at_least_one(np.ones(len(names), dtype=bool))
    has_offset = options.method == "exact" or posed.fits_exactly
    few = _some(states, rng)
    fit = Fit.of(posterior, few, rng, has_offset=has_offset)

    scores = draws.scores.reshape(draws.log_densities.size, -1)
    labels = mode_labels(scores, solution.landscape)
    best = BestFit.at(simulator, _best_scores(posed, scores[labels == 0]))
    shapes = Shapes(data, fit, activity.inclusion(), best.projector, rng, workers)
    projected = _projected(solution, few, shapes, best, rng)[labels == 0]
    believed = _believed(solution, labels == 0, on_parameters)
    shifted = has_offset and any_discrepancy > 0.5
    jointly = _with_others(best, posterior)
    parameters = parameter_table(
        simulator.parameters, scores[believed], projected, jointly, on_parameters, shifted=shifted
    )

    weights = np.mean(INFLATIONS[states.grades] ** -2, axis=0)
    rows, accuracy = leave_one_out(data, fit, shapes.by_draw, best, few.readings.mean(axis=0))
    interactions, surfaces = shapes.interactions()
    weighted = solution.full_model and ratio_estimate(
        solution.full_model, options.published, inclusion.chances
    )
    inputs = _input_table(names, solution, shapes, options, weighted)
    flagged = (inputs["inclusion"] > options.threshold).to_numpy() & (options.method == "exact")
    notes.add(*remarks.on_noise(data, posed, solution, weights))
    notes.add(*remarks.on_method(options, solution, weighted))
    offsets = [draw.offset for draw in shapes.by_draw]
    unsettled = parameters.index[diagnosis.of_parameters > 1]
    return ScreenResult(
        notes=tuple(notes),
        seed=options.seed,
        settings=described(request, options),
        method=options.method,
        observed=request.observed.name,
        threshold=options.threshold,
        inputs=inputs,
        any_discrepancy=any_discrepancy,
        assumptions=assumption_table(data, posed, solution, shapes.effects, any_discrepancy),
        unexplained=unexplained_structure(posed, solution, piles=options.censored is None),
        groups=group_table(activity, names, data.points, posed.problem.kinds),
        models=model_table(activity, names, inclusion, simulator.parameters, draws.scores, rng),
        rivals=rival_table(solution.landscape, names, flagged),
        parameters=parameters,
        modes=mode_table(simulator, scores, labels),
        sums=sums_with_offset(simulator, fit, offsets, jointly, shifted=shifted),
        offset=pd.Series(intervals.of_estimate(shapes.effects.offset), intervals.COLUMNS, float),
        noise=noise_size(data, fit, shapes.by_draw, weights >= OUTLIER_WEIGHT),
        curves=shapes.curves(),
        interactions=interactions,
        surfaces=surfaces,
        values=data.by_row(data.values),
        partial_residuals=shapes.partial_residuals(),
        rows=data.by_row(rows | {"weight": weights}),
        accuracy=accuracy,
        reference=(
            None if solution.reference is None else pd.Series(solution.reference, name="median_rho")
        ),
        posterior=posterior_tree(posterior, solution.full_model or draws, names),
        converged=diagnosis.shortfall <= 1,
        unsettled_parameters=tuple(unsettled) if diagnosis.of_inputs <= 1 else (),
        fits_exactly=posed.fits_exactly,
        state=saved_state(
            data, request, fit, best, rng.choice(projected, len(fit)), inclusion, activity
        ),
        simulator=request.model,
    )


def _some(states: States, rng: np.random.Generator) -> States:
    """The draws whose discrepancy is worked out. Each costs more, the more rows there are."""
    count, rows = states.grades.shape
    return states.at(rng.permutation(count)[: 32 if rows <= 200 else 16 if rows <= 1000 else 8])


def _best_scores(posed: Posed, scores: Floats) -> Floats:
    """Of the least-squares optima that tie, the one nearest to these draws."""
    optima, problem = posed.optima.scores, posed.problem
    squares = np.square(problem.observed - problem.simulator(optima)).sum(axis=1)
    tied = optima[np.isclose(squares, squares[0], 1e-6, 0)]
    return tied[np.linalg.norm(tied - scores.mean(axis=0), axis=1).argmin()]


def _with_others(best: BestFit, posterior: Posterior) -> BestFit:
    """With further slopes for the other outputs, which may fix what this one cannot."""
    if (others := posterior.problem.others) is None:
        return best
    slopes = others.equations(best.scores[None])[0, :-1] * posterior.problem.scale
    return best._replace(slopes=np.hstack([best.slopes, slopes]))


def _believed(solution: Solution, in_mode: Booleans, notes: Notes) -> Booleans:
    """The draws behind the parameters' intervals.

    If the likeliest account is that the model is right, they are its own, those of least squares.
    """
    posterior, draws = solution.landscape.posterior, solution.sample.draws
    flawed = posterior.prior.live(draws.on)[..., SIGNAL_VARIANCE].ravel()
    offset = draws.on[..., OFFSET].ravel()
    right = in_mode & ~flawed & ~offset
    if right.sum() <= max((in_mode & flawed).sum(), (in_mode & offset).sum()):
        return in_mode
    if draws.scores.size and (chance := right.sum() / in_mode.sum()) < SURE:
        notes.add(
            "The parameters' intervals take the model to be right, which has probability "
            f"{probability(chance)}. The posterior's draws allow for a flaw too."
        )
    return right


def _projected(
    solution: Solution, few: States, shapes: Shapes, best: BestFit, rng: np.random.Generator
) -> Floats:
    """For each draw, the scores with which the model alone comes closest to its reality."""
    posterior, draws = solution.landscape.posterior, solution.sample.draws

    def differs(on: Booleans) -> Booleans:
        return posterior.prior.live(on)[..., SIGNAL_VARIANCE] | on[..., OFFSET]

    scores = draws.scores.reshape(draws.log_densities.size, -1).copy()
    wanted, known = differs(draws.on).ravel(), np.flatnonzero(differs(few.on))
    # No one setting comes closest in every output, so several are run with the true values.
    if scores.size and len(known) and posterior.problem.others is None:
        effects = [shapes.by_draw[draw] for draw in known]
        reality = few.predicted[known] + [each.on_rows.mean for each in effects]
        linear = (few.predicted[known] @ best.projector.T)[:, None] + [e.projected for e in effects]
        pool = projected_scores(
            posterior.simulator, best, reality.mean(axis=0), linear.reshape(-1, scores.shape[1])
        )
        scores[wanted] = rng.choice(pool, wanted.sum())
    return scores


def _input_table(
    names: list[str],
    solution: Solution,
    shapes: Shapes,
    options: Options,
    weighted: Activity | None,
) -> pd.DataFrame:
    draws, _, diagnosis = solution.sample
    inclusion = Activity.of_chances(solution.chances).inclusion()
    columns = {"inclusion": inclusion, "error": diagnosis.errors[: len(names)]} | shapes.sizes()
    if weighted is not None:
        columns["ratio_estimate"] = weighted.inclusion()
    if solution.reference is not None:
        medians = np.median(rho_draws(solution.landscape.posterior, draws), axis=(0, 1))
        cut = np.percentile(solution.reference, options.published.percentile)
        columns |= {"inclusion": (medians < cut).astype(float), "median_rho": medians}
    return pd.DataFrame(columns, pd.Index(names, name="input"))
