"""Predictions at new inputs, from what a result keeps of its fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row, find_column, match_names
from discrepant.io.quantities import Quantity, is_missing, names_in
from discrepant.io.tables import TableSource, read_table
from discrepant.screening.binding import bind
from discrepant.screening.emulated import EmulatedModel
from discrepant.screening.field_data import FieldData
from discrepant.screening.fit import Estimate, Fit, mixture
from discrepant.screening.intervals import half_width
from discrepant.screening.model import FormulaModel, Model, Predictor, as_model
from discrepant.screening.parameters import Parameters
from discrepant.screening.request import Request
from discrepant.screening.scaling import Scale
from discrepant.screening.size_features import SizeFeatures


def saved_state(data: FieldData, request: Request, fit: Fit, fitted: Floats) -> dict[str, Any]:
    predictor = data.predictor
    best = {name: float(value) for name, value in predictor.parameters.values(fitted).items()}
    return {
        "fit": dict(vars(fit)),
        "scales": {name: dict(vars(scale)) for name, scale in data.scales.items()},
        "model": predictor.model.recipe(),
        "columns": predictor.columns,
        "best_fit": best,
        "predicted": predictor.at(best),
        "uncertainty": request.uncertainty and request.uncertainty.name,
        "uncertainties": data.uncertainties,
    }


def predict(
    state: dict[str, Any],
    kept: Model | None,
    new: TableSource,
    given: Callable[..., Any] | str | None,
) -> pd.DataFrame:
    model = as_model(given) if given is not None else kept or _rebuilt(state["model"])
    fit, best = Fit(**state["fit"]), state["best_fit"]
    scales = {name: Scale(**fields) for name, fields in state["scales"].items()}
    frame = read_table(new, notes=Notes(), expected=names_in([*scales, *state["columns"]]))
    values = {name: _input_values(name, scale, frame) for name, scale in scales.items()}
    points = np.transpose([scale(values[name]) for name, scale in scales.items()])
    columns = {name: find_column(frame, name, place="the new data") for name in state["columns"]}
    on_new = bind(model, Parameters(), columns, frame)
    on_data = Predictor(model, Parameters(), state["columns"], "row", np.arange(len(fit.points)))
    predicted = state["predicted"]
    # An emulator is fitted again when its result is loaded, and may differ in its last digits.
    if not (
        model.emulated or np.allclose(on_data.at(best), predicted, 1e-6, 1e-6 * np.ptp(predicted))
    ):
        raise InputError("This is not the model that was screened: its predictions differ.")

    alone, emulator = on_new.at(best), on_new.variances_at(best)
    discrepancies = (_discrepancy(fit, on_data, points, draw) for draw in range(len(fit)))
    corrected = mixture(
        [
            Estimate(on_new.at(fit.parameter_values(draw)) + mean, variance + emulator)
            for draw, (mean, variance) in enumerate(discrepancies)
        ]
    )
    stated, features = _stated(state, frame), None
    if fit.features is not None:
        known = SizeFeatures(scales, fit.points, predicted, state["uncertainties"])
        features = known.at(points, alone, stated)
    noise = fit.noise_sizes(features, stated, len(frame))

    table = pd.DataFrame(index=frame.index)
    for name, (mean, variance) in {"model": (alone, emulator), "corrected": corrected}.items():
        half = half_width(variance, noise, robust=fit.robust)
        table[name], table[f"{name}_lower"], table[f"{name}_upper"] = mean, mean - half, mean + half
    table["extrapolated"] = ((points < 0) | (points > 1)).any(axis=1)
    return table


def _rebuilt(recipe: dict[str, Any]) -> Model:
    if not recipe:
        raise InputError("A Python model is not saved with its result. Pass it again as model=.")
    return FormulaModel(recipe["formula"]) if "formula" in recipe else EmulatedModel(**recipe)


def _input_values(name: str, scale: Scale, frame: pd.DataFrame) -> Any:
    values = Quantity(name, frame).values(frame)
    if (missing := is_missing(values)).any():
        raise InputError(f"{name!r} is missing on {describe_row(frame, int(missing.argmax()))}.")
    if scale.levels.dtype.kind not in ("U", values.dtype.kind):
        raise InputError(f"{name!r} holds another kind of value than it did in the screened data.")
    return values


def _discrepancy(fit: Fit, predictor: Predictor, points: Floats, draw: int) -> Estimate:
    mean, variance = fit.surface(draw, predictor).at(points)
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
