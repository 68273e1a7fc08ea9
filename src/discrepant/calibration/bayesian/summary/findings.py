"""From the draws to the fields of a `CalibrateResult`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.calibration.bayesian.data.default import DefaultRun
from discrepant.calibration.bayesian.inference.fitting import Statement
from discrepant.calibration.bayesian.inference.sampler import CHAINS, ParticleDraws
from discrepant.calibration.bayesian.summary import outputs, predictions
from discrepant.calibration.bayesian.summary.emulator import kept_emulator
from discrepant.calibration.bayesian.summary.parameters import best_point, parameter_table
from discrepant.calibration.bayesian.summary.sensitivity import SobolIndices
from discrepant.calibration.emulation.training import Training
from discrepant.calibration.matching.search import spread_out
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Floats
from discrepant.core.errors import counted, listing
from discrepant.gp.emulator_field import FieldEmulator

_FOR_AVERAGES = 1_600
_CANDIDATES_A_RUN = 5  # with many more, the runs would all be in the posterior's far tails


def findings(
    training: Training,
    statement: Statement,
    draws: ParticleDraws,
    *,
    default: DefaultRun | None,
    predicted: Mapping[str, FieldEmulator],
    next_runs: int,
    rng: np.random.Generator,
) -> dict[str, Any]:
    space, names = training.settings.space, training.problem.outputs.index
    few = draws.thinned(_FOR_AVERAGES)
    best = best_point(statement.posterior, space, draws)[np.newaxis]
    inputs, prior_inputs = map(space.inputs_at, (draws.points, rng.random(draws.points.shape)))
    predictor = training.emulator.predictor
    scores = predictor.score_means(space.inputs_at(few.points))
    prior_scores = predictor.score_means(prior_inputs[:_FOR_AVERAGES])
    parts = outputs.part_table(statement, draws, names)

    after, before = (predictions.simulated(predicted, x, rng)[1] for x in (inputs, prior_inputs))
    means, runs = predictions.simulated(predicted, space.inputs_at(few.points), rng)
    at_best = predictions.simulated(predicted, space.inputs_at(best), rng)[0].iloc[0]
    sizes = np.hypot(parts["size"].to_numpy(), statement.spill)
    narrowing = predictions.narrowing_table(statement, sizes, scores, means, runs)
    return _output_findings(training, statement, few, scores, parts, best, default) | {
        "parameters": parameter_table(space, draws, best[0], default.setting if default else {}),
        "parts": parts,
        "spread_left": outputs.spread_left(statement, scores, prior_scores),
        "predictions": predictions.prediction_table(
            before, after, at_best, narrowing[: len(parts)]
        ),
        "narrowing": narrowing,
        "sensitivity": _sensitivity(training, predicted, rng),
        "next_wave": _next_wave(space, draws.points, best, next_runs, rng),
        "posterior": _posterior_tree(space.settings(draws.points), after),
        "converged": bool(draws.settled.all()),
        "emulator": kept_emulator(training, predicted),
    }


def _output_findings(
    training: Training,
    statement: Statement,
    draws: ParticleDraws,
    scores: Floats,
    parts: pd.DataFrame,
    best: Floats,
    default: DefaultRun | None,
) -> dict[str, Any]:
    problem, space, evidence = training.problem, training.settings.space, statement.evidence
    area, count = problem.area[training.cells], len(problem.outputs)
    whole = scorer = outputs.Scorer(evidence, area, count)
    now = None
    if default and default.values is not None:
        run = default.values[training.cells]
        if gaps := np.isnan(run).sum():
            training.notes.add(
                f"The errors leave out {counted(gaps, 'cell')} that the default lacks."
            )
        scorer = outputs.Scorer(evidence, area * ~np.isnan(run), count)
        now = scorer.error(run)[np.newaxis]
    elif default:
        if lacking := [name for name in space.names if name not in default.setting]:
            training.notes.add(f"The default lacks {listing(lacking)}, so it was given the best.")
        now = scorer.emulated_errors(
            space.inputs_of(space.settings(best).assign(**default.setting))
        )
    then = scorer.emulated_errors(space.inputs_at(best))
    errors, ratio = outputs.compare_errors(scorer, then, now)

    found = outputs.discrepancies(statement, draws, scores)
    likeliest = parts.groupby("output")["probability_flawed"].max()
    columns = {
        "units": problem.outputs["units"] if problem.blocks[0].least is None else "",
        **errors,
        "probability_flawed": likeliest.reindex(problem.outputs.index),
        "discrepancy": whole.mean(found["mean"]),
        "discrepancy_rms": np.sqrt(whole.mean(found["square"])),
    }
    by_cell = {
        "observed": evidence.observed,
        "best": training.emulator.predict(space.inputs_at(best))[0][0],
        "discrepancy": found["mean"],
        "probability_flawed": found["probability"],
    }
    return {
        "outputs": pd.DataFrame(columns, problem.outputs.index),
        "error_ratio": ratio,
        "fields": outputs.field_datasets(training, by_cell),
    }


def _sensitivity(
    training: Training, predicted: Mapping[str, FieldEmulator], rng: np.random.Generator
) -> pd.DataFrame:
    problem, space = training.problem, training.settings.space
    area, output = problem.area[training.cells], problem.output[training.cells]
    indices = SobolIndices(training.emulator.predictor, space, rng)
    rows = {}
    for number, name in enumerate(problem.outputs.index):
        cells = np.flatnonzero(output == number)
        rows[name] = indices.of(cells, area[cells])
    for name, emulator in predicted.items():
        rows.setdefault(
            name, SobolIndices(emulator.predictor, space, rng).of(np.arange(1), np.ones(1))
        )
    return pd.DataFrame(
        list(rows.values()), pd.Index(rows, name="output"), pd.Index(space.names, name="parameter")
    )


def _next_wave(
    space: Space, points: Floats, best: Floats, runs: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The best setting, and then draws that lie far from each other."""
    candidates = np.vstack([best, rng.permutation(points)[: _CANDIDATES_A_RUN * runs]])
    chosen = spread_out(space.centred(candidates), runs, 0)[:runs]
    return space.settings(candidates[chosen])


def _posterior_tree(settings: pd.DataFrame, predicted: pd.DataFrame) -> xr.DataTree:
    """As `screen` lays out its draws, for a user's name cannot always name a variable."""
    each = "chain", "draw"
    coords = {"chain": np.arange(CHAINS), "draw": np.arange(len(settings) // CHAINS)}
    numeric = settings.select_dtypes("number")
    tables = {
        "parameter": numeric,
        "category": settings.drop(columns=numeric.columns),
        "prediction": predicted,
    }
    posterior = xr.Dataset(coords=coords)
    for kind, table in tables.items():
        if len(table.columns):
            values = table.to_numpy(str if kind == "category" else float)
            posterior[kind] = (*each, f"{kind}_name"), values.reshape(CHAINS, -1, values.shape[1])
            posterior.coords[f"{kind}_name"] = list(table.columns)
    return xr.DataTree.from_dict({"posterior": posterior})
