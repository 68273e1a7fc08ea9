"""The rows and inputs that a screening can use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row
from discrepant.io.quantities import Quantity, column_values, is_missing
from discrepant.screening.data.copies import copied_rows
from discrepant.screening.data.scaling import Scale, as_labels, on_number_line
from discrepant.screening.posing.request import Request
from discrepant.screening.simulator.binding import bind
from discrepant.screening.simulator.calls import Calls
from discrepant.screening.simulator.simulator import Simulator

MIN_ROWS = 5
MAX_ROWS = 500_000
MAX_VALUES = 3_000_000
"""Rows times inputs. A worker stores about 800 bytes for each."""


@dataclass(frozen=True, kw_only=True)
class FieldData:
    """The rows that are compared, sorted, so that the file's order cannot move the answer."""

    frame: pd.DataFrame
    places: Integers
    """Where each row stood in the table."""
    observed: Floats
    values: dict[str, Any]
    scales: dict[str, Scale]
    simulator: Simulator
    times: Floats | None
    uncertainties: Floats | None

    @property
    def names(self) -> list[str]:
        return list(self.scales)

    @cached_property
    def points(self) -> Floats:
        return np.transpose([scale(self.values[name]) for name, scale in self.scales.items()])

    def by_row(self, columns: dict[str, Any]) -> pd.DataFrame:
        """A table with the rows' own labels, in their own order."""
        return pd.DataFrame(columns, self.frame.index).iloc[np.argsort(self.places)]


def rows_where(frame: pd.DataFrame, condition: str, notes: Notes) -> pd.DataFrame:
    kept = frame[Quantity(condition, frame).holds(frame)]
    if kept.empty:
        raise InputError(f"None of the {len(frame):,} rows meets the condition {condition!r}.")
    notes.add(f"Kept the {len(kept):,} of {len(frame):,} rows where {condition}.")
    return kept


def field_data(
    frame: pd.DataFrame, request: Request, notes: Notes, *, ranked: bool, calls: Calls | None = None
) -> FieldData:
    refuse_above(MAX_ROWS, len(frame), "rows")
    refuse_above(MAX_VALUES, len(frame) * len(request.inputs), "values (rows times inputs)")
    called, compared = _usable_rows(frame, request, notes)
    if compared.sum() < (needed := max(MIN_ROWS, len(request.parameters.calibrated) + 3)):
        raise InputError(
            f"Too few rows: {counted(int(compared.sum()), 'row')} can be used, and screening needs "
            f"at least {needed}."
        )
    table, places = frame[called], np.flatnonzero(compared[called])
    places = places[_sorting(table.iloc[places], request)]
    frame = table.iloc[places]
    observed = request.observed.numbers(frame)
    simulator = bind(request.model, request.parameters, request.model_columns, table, places, calls)
    values = {quantity.name: quantity.values(frame) for quantity in request.inputs}
    scales = {name: _scale(name, column, request, ranked) for name, column in values.items()}
    _set_aside_constants(scales, notes)
    _set_aside_leaks(scales, values, observed, simulator, notes)
    if not scales:
        raise InputError("No input is left to screen: each is constant or a copy of the output.")
    if categories := [name for name in scales if values[name].dtype.kind == "O"]:
        notes.add(f"Treated as categories: {listing(categories)}.")
    for name in request.categorical & scales.keys():  # as the curves name them
        values[name] = as_labels(values[name]).astype(object)
    return FieldData(
        frame=frame,
        places=places,
        observed=observed,
        values={name: values[name] for name in scales},
        scales=scales,
        simulator=simulator,
        times=_times(frame, request.time),
        uncertainties=_uncertainties(frame, request.uncertainty),
    )


def _usable_rows(frame: pd.DataFrame, request: Request, notes: Notes) -> tuple[Booleans, Booleans]:
    """The rows on which the model can be called, and those of them that can be compared."""
    observed, modelled = request.observed.numbers(frame), request.model_columns.values()
    needed = {request.observed.name: observed}
    needed |= {column: column_values(frame, column) for column in modelled}
    for quantity in filter(None, (*request.inputs, request.time, request.uncertainty)):
        needed[quantity.name] = quantity.values(frame)
    gaps = {name: is_missing(values) for name, values in needed.items()}
    for name, gap in gaps.items():
        if gap.all():
            raise InputError(f"{name!r} has no usable value on any row.")
    compared = ~np.any(list(gaps.values()), axis=0)
    called = ~np.any([np.zeros_like(compared), *(gaps[column] for column in modelled)], axis=0)
    if not compared.all():
        causes = listing(f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any())
        notes.add(
            f"Left out {counted(int((~compared).sum()), 'row')} with a missing or infinite value "
            f"in {causes}, starting with {describe_row(frame, int(compared.argmin()))}."
        )
    if not (request.model.elementwise or called.all()):
        notes.add(
            f"The model was called without the {counted(int((~called).sum()), 'row')} on which "
            "its own columns have gaps. If it has memory, fill them."
        )
    copies = np.flatnonzero(compared)
    copies = copies[copied_rows(frame[compared], observed[compared], request.observed.columns)]
    if len(copies):
        compared[copies] = False
        notes.add(
            f"Left out {counted(len(copies), 'row')} equal in every column to an earlier one, "
            f"starting with {describe_row(frame, int(copies[0]))}: a copy is not a replicate."
        )
    return called, compared


def _sorting(frame: pd.DataFrame, request: Request) -> Integers:
    keys = [quantity.values(frame) for quantity in (request.observed, *request.inputs[::-1])]
    return np.lexsort([key.astype(str) if key.dtype.kind == "O" else key for key in keys])


def _scale(name: str, values: Any, request: Request, ranked: bool) -> Scale:
    if name in request.periods:
        if values.dtype.kind != "f":
            raise InputError(f"A circular input must hold numbers, and {name!r} does not.")
        return Scale.of_angles(values, request.periods[name])
    if name in request.categorical or values.dtype.kind == "O":
        return Scale.of_categories(values)
    return Scale.of_numbers(values, ranked=ranked)


def _set_aside_constants(scales: dict[str, Scale], notes: Notes) -> None:
    def varies(levels: Any) -> bool:
        if levels.dtype.kind == "f":
            return np.ptp(levels) > 1e-14 * np.abs(levels).max()
        return len(levels) > 1

    if constant := [name for name, scale in scales.items() if not varies(scale.levels)]:
        notes.add(f"Not screened, as constant on the rows used: {listing(constant, 30)}.")
    for name in constant:
        del scales[name]


def _set_aside_leaks(
    scales: dict[str, Scale],
    values: dict[str, Any],
    observed: Floats,
    simulator: Simulator,
    notes: Notes,
) -> None:
    """An input that holds the output explains any residual, and would take all the blame."""
    predicted = simulator(np.zeros((1, len(simulator.parameters.calibrated))))[0]
    modelled = [column[simulator.rows] for column in simulator.columns.values()]
    for name in [name for name in scales if values[name].dtype.kind == "f"]:
        column = values[name]
        used = any(np.array_equal(column, given) for given in modelled)
        if used or _unlikeness(column, predicted) < 1e-9:
            continue
        unlikeness = _unlikeness(column, observed)
        if unlikeness < 1e-8:
            notes.add(f"Not screened, as a leak: {name} is a copy of the output.")
            del scales[name]
        elif unlikeness < min(0.02, _unlikeness(predicted, observed) / 2):
            notes.add(
                f"{name} follows the output more closely than the model does. If it is itself an "
                "output, leave it out of the inputs, or it will take the blame."
            )


def _unlikeness(a: Floats, b: Floats) -> float:
    """1 - the squared correlation."""
    return 1 - np.corrcoef(a, b)[0, 1] ** 2 if np.ptp(a) and np.ptp(b) else 1.0


def _times(frame: pd.DataFrame, time: Quantity | None) -> Floats | None:
    if time is None:
        return None
    values = time.values(frame)
    if values.dtype.kind == "O":
        raise InputError(
            f"The time {time.name!r} must hold date-times or numbers, not text like {values[0]!r}."
        )
    return on_number_line(values)


def _uncertainties(frame: pd.DataFrame, uncertainty: Quantity | None) -> Floats | None:
    if uncertainty is None:
        return None
    values = uncertainty.numbers(frame)
    if (values < 0).any():
        row = describe_row(frame, int((values < 0).argmax()))
        raise InputError(f"The uncertainty {uncertainty.name!r} is negative on {row}.")
    return values
