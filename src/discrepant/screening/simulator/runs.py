"""From a table of simulator runs to a model that can be screened."""

from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.core.text import number
from discrepant.io.columns import find_column, match_names, numbers
from discrepant.io.labels import is_bookkeeping
from discrepant.io.quantities import column_values, is_missing
from discrepant.io.reshaping import lengthened
from discrepant.screening.data.roles import reason_to_skip
from discrepant.screening.data.scaling import Scale
from discrepant.screening.simulator.emulated import EmulatedModel
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.simulator import Simulator


def emulate(
    runs: pd.DataFrame, output: str, data: pd.DataFrame, parameters: Parameters, notes: Notes
) -> EmulatedModel:
    """Fit an emulator. Each column of the runs is matched by name to a parameter or the data."""
    if not match_names([output], runs.columns):
        runs = lengthened(runs, data, output, notes)
    output = find_column(runs, output, place="the runs")
    columns = {name: find_column(runs, name, place="the runs") for name in parameters.names}
    others = [column for column in runs.columns if column not in (output, *columns.values())]
    in_data = match_names(others, data.columns)
    for column in others:
        if column not in in_data and is_bookkeeping(runs, column):
            continue
        if reason := "constant" if runs[column].nunique() == 1 else reason_to_skip(runs, column):
            notes.add(
                f"The runs' column {column!r} is not an input of the emulator: it is {reason}."
            )
        elif column in in_data:
            columns[in_data[column]] = column
        else:
            raise InputError(
                f"The runs vary {column!r}, which is neither a column of the data nor a parameter. "
                "Give it a value or bounds as a parameter or, if it is another output, remove it."
            )
    if not columns:
        raise InputError("The runs share no input with the data, and no parameter is named.")

    inputs = {name: column_values(runs, column) for name, column in columns.items()}
    outputs = numbers(runs, output)
    gaps = {name: is_missing(values) for name, values in (inputs | {output: outputs}).items()}
    if empty := [name for name, gap in gaps.items() if gap.all()]:
        raise InputError(f"{empty[0]!r} has no usable value in any run.")
    whole = ~np.any(list(gaps.values()), axis=0)
    if not whole.all():
        notes.add(
            f"Left out {counted(int((~whole).sum()), 'run')} with a missing or infinite value."
        )
    model = EmulatedModel({name: values[whole] for name, values in inputs.items()}, outputs[whole])

    check = model.emulator.validation
    quality = (
        f"its leave-one-out error is {number(float(check.error))}, against a spread of "
        f"{number(float(check.simulated.std()))} among the runs"
    )
    if not model.emulator.predicts:
        raise InputError(
            f"The emulator cannot predict {output!r}: {quality}. No flaw could be told from its "
            "error. Make more runs, or add the inputs that vary among them."
        )
    notes.add(f"The model is {model.description}: {quality}. That error is allowed for.")
    return model


def note_extrapolation(simulator: Simulator, notes: Notes) -> None:
    """Say where the data or the priors reach beyond the runs."""
    model, parameters = simulator.model, simulator.parameters
    if not isinstance(model, EmulatedModel):
        return
    ends = np.minimum(parameters.limits, 2.0)
    reach = parameters.values(np.transpose([-ends, ends]))
    used = {name: values[simulator.rows] for name, values in simulator.columns.items()}
    beyond = []
    for name, values in (used | reach).items():
        outside = _outside(model.inputs[name], np.atleast_1d(values))
        if outside.any():
            rows = counted(outside.sum(), "row")
            beyond.append(f"the prior of {name}" if name in reach else f"{name} on {rows}")
    if beyond:
        notes.add(f"The emulator extrapolates, as the runs do not cover {listing(beyond)}.")


def _outside(seen: Any, values: Any) -> Any:
    scale = Scale.of_categories if seen.dtype.kind == "O" else Scale.of_numbers
    return scale(seen).outside(values)
