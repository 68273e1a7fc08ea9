"""Predictions at new inputs, from what a result keeps of its fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row, find_column, match_names
from discrepant.io.dates import on_clock, utc_offset
from discrepant.io.quantities import Quantity, is_missing, names_in
from discrepant.io.tables import TableSource, read_table
from discrepant.screening.data.scaling import Scale
from discrepant.screening.data.size_features import SizeFeatures
from discrepant.screening.inference.activity import Activity
from discrepant.screening.model.priors import InclusionPrior
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.request import Request
from discrepant.screening.simulator.binding import bind
from discrepant.screening.simulator.mended import mended
from discrepant.screening.simulator.models import FunctionModel, Model, as_model
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.recipes import rebuilt
from discrepant.screening.simulator.simulator import Simulator
from discrepant.screening.summary.fit import Estimate, Fit, mixture
from discrepant.screening.summary.intervals import half_width
from discrepant.screening.summary.settings import BestFit
from discrepant.screening.summary.support import remoteness, usual_reach


def saved_state(
    data: FieldData,
    request: Request,
    fit: Fit,
    best: BestFit,
    projected: Floats,
    prior: InclusionPrior,
    activity: Activity,
) -> dict[str, Any]:
    """`projected` holds draws of the scores to run the model with."""
    simulator, parameters = data.simulator, data.simulator.parameters
    draws = parameters.values(projected.T)
    return {
        "fit": dict(vars(fit)),
        "scales": {name: dict(vars(scale)) for name, scale in data.scales.items()},
        "model": simulator.model.recipe(),
        "columns": simulator.columns,
        "best_fit": {name: float(value) for name, value in parameters.values(best.scores).items()},
        "predicted": best.predicted,
        "uncertainty": request.uncertainty and request.uncertainty.name,
        "uncertainties": data.uncertainties,
        "prior": {"chances": prior.chances, "decay": prior.decay, "first": prior.first},
        "active": activity.chances,
        "compared": simulator.rows,
        "projected": {name: draws[name] for name in parameters.calibrated},
        "reach": usual_reach(fit.points, fit.kinds),
        "error": float(np.sqrt(np.mean((data.observed - best.predicted) ** 2))),
        "utc_offset": utc_offset(data.frame),
    }


def predict(
    state: dict[str, Any],
    kept: Model | None,
    new: TableSource,
    given: Callable[..., Any] | str | None,
    observed: str,
) -> pd.DataFrame:
    if given is None:
        model = kept or rebuilt(state["model"], "Pass it again as model=.")
    elif isinstance(model := as_model(given, observed), FunctionModel):
        model = mended(model, state["model"].get("changes", ()))
    fit, best, predicted = Fit(**state["fit"]), state["best_fit"], state["predicted"]
    scales = {name: Scale(**fields) for name, fields in state["scales"].items()}
    frame = _read(new, scales, state)
    values = {name: _input_values(name, scale, frame) for name, scale in scales.items()}
    points = np.transpose([scale(values[name]) for name, scale in scales.items()])
    columns = {name: find_column(frame, name, place="the new data") for name in state["columns"]}
    on_new, on_data = bind(model, Parameters(), columns, frame), _on_data(model, state)
    # An emulator is fitted again when its result is loaded, and may differ in its last digits.
    if not (
        model.emulated or np.allclose(on_data.at(best), predicted, 1e-6, 1e-6 * np.ptp(predicted))
    ):
        raise InputError("This is not the model that was screened: its predictions differ.")

    # Away from the data, a flaw that they could not show may grow by the model's error each reach.
    beyond = remoteness(points, fit.points, fit.kinds, state["reach"])
    alone, unknown = on_new.at(best), on_new.variances_at(best) + (state["error"] * beyond) ** 2
    settings = pd.DataFrame(state["projected"]).to_dict("records")
    spread = np.var([alone, *(on_new.at(best | setting) for setting in settings)], axis=0)
    discrepancies = (_discrepancy(fit, on_data, points, draw) for draw in range(len(fit)))
    corrected = mixture(
        [
            Estimate(on_new.at(fit.parameter_values(draw)) + mean, variance + unknown)
            for draw, (mean, variance) in enumerate(discrepancies)
        ]
    )
    stated, features = _stated(state, frame), None
    if fit.features is not None:
        known = SizeFeatures(scales, fit.points, predicted, state["uncertainties"])
        features = known.at(points, alone, stated)
    noise = fit.noise_sizes(features, stated, len(frame))

    table = pd.DataFrame(index=frame.index)
    for name, (mean, variance) in {
        "model": (alone, unknown + spread),
        "corrected": corrected,
    }.items():
        half = half_width(variance, noise)
        table[name], table[f"{name}_lower"], table[f"{name}_upper"] = mean, mean - half, mean + half
    table["extrapolated"] = ((points < 0) | (points > 1)).any(axis=1) | (beyond > 0)
    return table


def _read(new: TableSource, scales: dict[str, Scale], state: dict[str, Any]) -> pd.DataFrame:
    names = names_in([*scales, *state["columns"]])
    labels = [name for name, scale in scales.items() if scale.needs_text]
    frame = read_table(new, notes=Notes(), expected=names, labels=labels)
    if state["utc_offset"] is not None and np.isnan(state["utc_offset"]):  # it was not recorded
        return frame
    return on_clock(frame, state["utc_offset"], match_names(names, frame.columns).values())


def _on_data(model: Model, state: dict[str, Any]) -> Simulator:
    columns, rows = state["columns"], state["compared"]
    labels = np.arange(max(map(len, columns.values()), default=rows.max() + 1))
    return Simulator(
        model=model,
        parameters=Parameters(),
        columns=columns,
        rows=rows,
        row_word="row",
        row_labels=labels,
    )


def _input_values(name: str, scale: Scale, frame: pd.DataFrame) -> Any:
    values = Quantity(name, frame).values(frame)
    if (missing := is_missing(values)).any():
        raise InputError(f"{name!r} is missing on {describe_row(frame, int(missing.argmax()))}.")
    if scale.levels.dtype.kind not in ("U", values.dtype.kind):
        raise InputError(f"{name!r} holds another kind of value than it did in the screened data.")
    return values


def _discrepancy(fit: Fit, simulator: Simulator, points: Floats, draw: int) -> Estimate:
    mean, variance = fit.surface(draw, simulator).at(points)
    return Estimate(mean * np.sqrt(fit.variances[draw]), variance * fit.variances[draw])


def _stated(state: dict[str, Any], frame: pd.DataFrame) -> Floats | None:
    """The new rows' uncertainties; the data's median where they give none."""
    if (name := state["uncertainty"]) is None:
        return None
    usual = np.full(len(frame), np.median(state["uncertainties"]))
    if not match_names(names_in([name]), frame.columns):
        return usual
    stated = Quantity(name, frame).numbers(frame)
    return np.where(stated >= 0, stated, usual)
