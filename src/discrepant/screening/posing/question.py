"""What the user asked, in their own names, and its check against their table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import pandas as pd

from discrepant.core.errors import InputError, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.io.columns import match_names
from discrepant.io.dates import on_clock, utc_offset
from discrepant.io.missing import Missing
from discrepant.io.quantities import PLACE, Quantity, names_in
from discrepant.io.tables import TableSource, read_table, without_codes
from discrepant.screening.data.roles import MAX_INPUTS, default_inputs, implied_time
from discrepant.screening.posing.field_data import rows_where
from discrepant.screening.posing.request import Request
from discrepant.screening.simulator.binding import model_columns
from discrepant.screening.simulator.mended import mended
from discrepant.screening.simulator.models import FormulaModel, Model, as_model
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.runs import emulate


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments of `screen` that name columns."""

    observed: str
    inputs: list[str] | None
    predicted: str | None
    model: str | Callable[..., Any] | None
    runs: TableSource | None
    repair: list[str]
    parameters: Parameters
    where: str | None
    time: str | None
    by: str | None
    uncertainty: str | None
    missing: Missing
    categorical: list[str]
    circular: Mapping[str, float]
    prior_inclusion: float | Mapping[str, float] | None
    others: tuple[str, ...] = ()
    """The observations, predictions and uncertainties of the other outputs."""

    def put_to(
        self, data: TableSource, notes: Notes, *, serial_noise: bool
    ) -> tuple[pd.DataFrame, Request]:
        """Read the table, and give the rows asked for with what to screen in them."""
        frame, model = self._read(data, notes)
        model = mended(model, self.repair)
        observed = Quantity(self.observed, frame)
        predicted, by, time, uncertainty = (
            None if text is None else Quantity(text, frame)
            for text in (self.predicted, self.by, self.time, self.uncertainty)
        )
        if self.others and isinstance(model, FormulaModel):  # some parameters may be the others'
            model.takes_any_parameter = True
        columns = model_columns(model, self.parameters, frame)
        if set(observed.columns) <= set(columns.values()):
            raise InputError(f"The model cannot take {self.observed!r}, which it is to predict.")
        if time is None and serial_noise:
            time = implied_time(frame, notes)
        if (inputs := self.inputs) is None:
            modelled = set() if predicted else set(columns.values())
            others = (Quantity(text, frame) for text in self.others)
            roles = filter(None, (observed, predicted, by, time, uncertainty, *others))
            taken = {column for role in roles for column in role.columns} - modelled
            inputs = default_inputs(frame, taken, modelled, notes)
        request = Request(
            observed=observed,
            inputs=_input_quantities(inputs, frame),
            model=model,
            parameters=self.parameters,
            model_columns=columns,
            where=self.where,
            by=by,
            time=time if serial_noise else None,
            time_is_implied=self.time is None,
            uncertainty=uncertainty,
            categorical=frozenset(_by_input(dict.fromkeys(self.categorical), inputs)),
            periods=_checked_periods(self.circular, inputs),
            prior_inclusion=_checked_chances(self.prior_inclusion, inputs),
        )
        quantities = filter(None, (observed, by, time, uncertainty, *request.inputs))
        used = [*columns.values(), *(name for each in quantities for name in each.columns)]
        used += match_names(names_in([self.where]), frame.columns).values()
        frame = without_codes(frame, self.missing, used, PLACE, notes)
        return frame if self.where is None else rows_where(frame, self.where, notes), request

    def _read(self, data: TableSource, notes: Notes) -> tuple[pd.DataFrame, Model]:
        if sum(form is not None for form in (self.predicted, self.model, self.runs)) != 1:
            raise InputError("Give the model in exactly one way: as predicted, model or runs.")
        roles = self.observed, self.predicted, self.where, self.time, self.by, self.uncertainty
        names = names_in([*roles, *self.others, *(self.inputs or ())])
        read = partial(read_table, notes=notes, labels=self.categorical, missing=self.missing)
        model = None if self.model is None else as_model(self.model, self.observed)
        frame = read(data, expected=[*names, *(model.names if model else ())])
        by = match_names([self.by or ""], frame.columns).values()
        if labels := [column for column in by if frame[column].dtype.kind != "M"]:
            # Only now is it known that the groups are no days, and so that 007 is not 7.
            frame = read(data, expected=[*frame.columns], labels=[*self.categorical, *labels])
        if self.runs is None:
            self.missing.check_names(frame.columns, PLACE)
            return frame, model or FormulaModel(Quantity(str(self.predicted), frame).as_formula())
        runs = read(self.runs, expected=[*names, *self.parameters.names], what="the runs")
        self.missing.check_names([*frame.columns, *runs.columns], "the data or the runs")
        runs = without_codes(runs, self.missing, runs.columns, "the runs", notes)
        runs = on_clock(runs, utc_offset(frame), match_names(runs.columns, frame.columns))
        others = match_names(self.others, runs.columns).values()
        runs = runs.drop(columns=list(others))
        return frame, emulate(runs, self.observed, frame, self.parameters, notes)


def _input_quantities(names: list[str], frame: pd.DataFrame) -> tuple[Quantity, ...]:
    refuse_above(MAX_INPUTS, len(names), "inputs")
    if not names:
        raise InputError("There are no inputs to screen. Name them.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The input {repeated[0]!r} is named twice.")
    return tuple(Quantity(name, frame) for name in names)


def _by_input(given: Mapping[str, Any], inputs: list[str]) -> dict[str, Any]:
    """Settings for some inputs, under those inputs' own spellings."""
    spellings = match_names(given, inputs)
    for name in given:
        if name not in spellings:
            raise unknown_name(name, inputs, kind="input", place="this screening")
    return {spellings[name]: value for name, value in given.items()}


def _checked_periods(circular: Mapping[str, float], inputs: list[str]) -> dict[str, float]:
    if not isinstance(circular, Mapping):
        raise InputError('Give each circular input its period, as in {"direction": 360}.')
    for name, period in circular.items():
        if not (isinstance(period, Real) and 0 < period < math.inf):
            raise InputError(f"The period of {name!r} must be a positive number, not {period!r}.")
    return _by_input(circular, inputs)


def _checked_chances(
    given: float | Mapping[str, float] | None, inputs: list[str]
) -> dict[str, float]:
    if given is None:
        return {}
    chances = (
        _by_input(given, inputs) if isinstance(given, Mapping) else dict.fromkeys(inputs, given)
    )
    for name, chance in chances.items():
        if not (isinstance(chance, Real) and 0 < float(chance) < 1):
            raise InputError(
                f"The prior inclusion probability of {name!r} must lie strictly between 0 and 1, "
                f"not {chance!r}."
            )
    return chances
