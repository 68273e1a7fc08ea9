"""The rows and inputs that a screening can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row
from discrepant.io.quantities import Quantity, column_values, is_missing
from discrepant.screening.binding import bind
from discrepant.screening.model import Predictor
from discrepant.screening.request import Request
from discrepant.screening.scaling import Scale, on_number_line

MIN_ROWS = 8
MAX_ROWS = 500_000
MAX_VALUES = 3_000_000
"""Rows times inputs. A worker stores about 800 bytes for each."""


@dataclass(frozen=True, kw_only=True)
class FieldData:
    frame: pd.DataFrame
    observed: Floats
    values: dict[str, Any]
    scales: dict[str, Scale]
    predictor: Predictor
    times: Floats | None
    uncertainties: Floats | None

    @property
    def names(self) -> list[str]:
        return list(self.scales)

    def points(self) -> Floats:
        return np.transpose([scale(self.values[name]) for name, scale in self.scales.items()])


def rows_where(frame: pd.DataFrame, condition: str, notes: Notes) -> pd.DataFrame:
    kept = frame[Quantity(condition, frame).holds(frame)]
    if kept.empty:
        raise InputError(f"None of the {len(frame):,} rows meets the condition {condition!r}.")
    notes.add(f"Kept the {len(kept):,} of {len(frame):,} rows where {condition}.")
    return kept


def field_data(frame: pd.DataFrame, request: Request, notes: Notes, *, ranked: bool) -> FieldData:
    refuse_above(MAX_ROWS, len(frame), "rows")
    refuse_above(MAX_VALUES, len(frame) * len(request.inputs), "values (rows times inputs)")
    frame = _complete_rows(frame, request, notes)
    needed = max(MIN_ROWS, len(request.parameters.calibrated) + 3)
    if len(frame) < needed:
        raise InputError(
            f"Too few rows: {counted(len(frame), 'row')} can be used, and screening needs "
            f"at least {needed}."
        )
    observed = request.observed.numbers(frame)
    predictor = bind(request.model, request.parameters, request.model_columns, frame)
    values = {quantity.name: quantity.values(frame) for quantity in request.inputs}
    scales = {name: _scale(name, column, request, ranked) for name, column in values.items()}
    _set_aside_constants(scales, notes)
    _set_aside_leaks(scales, values, observed, predictor, notes)
    if not scales:
        raise InputError("No input is left to screen: each is constant or a copy of the output.")
    if categories := [name for name in scales if values[name].dtype.kind == "O"]:
        notes.add(f"Treated as categories: {listing(categories)}.")
    return FieldData(
        frame=frame,
        observed=observed,
        values={name: values[name] for name in scales},
        scales=scales,
        predictor=predictor,
        times=_times(frame, request.time),
        uncertainties=_uncertainties(frame, request.uncertainty),
    )


def _complete_rows(frame: pd.DataFrame, request: Request, notes: Notes) -> pd.DataFrame:
    needed = {request.observed.name: request.observed.numbers(frame)}
    needed |= {column: column_values(frame, column) for column in request.model_columns.values()}
    for quantity in filter(None, (*request.inputs, request.time, request.uncertainty)):
        needed[quantity.name] = quantity.values(frame)
    gaps = {name: is_missing(values) for name, values in needed.items()}
    for name, gap in gaps.items():
        if gap.all():
            raise InputError(f"{name!r} has no usable value on any row.")
    incomplete = np.any(list(gaps.values()), axis=0)
    if incomplete.any():
        causes = listing(f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any())
        notes.add(
            f"Left out {counted(int(incomplete.sum()), 'row')} with a missing or infinite value in "
            f"{causes}, starting with {describe_row(frame, int(incomplete.argmax()))}."
        )
    return frame[~incomplete]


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
    predictor: Predictor,
    notes: Notes,
) -> None:
    """An input that holds the output explains any residual, and would take all the blame."""
    predicted = predictor.predict(np.zeros(len(predictor.parameters.calibrated)))
    for name in [name for name in scales if values[name].dtype.kind == "f"]:
        column = values[name]
        used = any(np.array_equal(column, given) for given in predictor.columns.values())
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
