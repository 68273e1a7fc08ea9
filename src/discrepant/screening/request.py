"""What the user asked for, checked against their table's columns."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.io.columns import match_names, mostly_numbers
from discrepant.screening.model import Model
from discrepant.screening.parameters import Parameters
from discrepant.screening.priors import Published
from discrepant.screening.quantities import Quantity, column_values, is_missing

MAX_INPUTS = 200
MAX_DRAWS = 1_000_000
METHODS = "exact", "pips", "rdvs"
_IDENTIFIER = re.compile(r"id|index|row|record|seq(no)?|unnamed.*|.*[ _.]id", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to screen. These do not depend on the table."""

    method: str
    published: Published
    threshold: float
    precision: float
    min_draws: int | None
    max_draws: int | None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_name(self.method, METHODS, kind="method", place="screen")
        if not 0 < self.threshold < 1:
            raise InputError(f"The threshold must be between 0 and 1, not {self.threshold}.")
        if not 0 < self.precision <= 0.2:
            raise InputError(
                f"The precision must be above 0 and at most 0.2, not {self.precision}."
            )
        for draws in self.min_draws, self.max_draws:
            if draws is not None and not 10 <= draws <= MAX_DRAWS:
                raise InputError(f"A chain makes 10 to {MAX_DRAWS:,} draws, not {draws:,}.")
        if self.method == "exact" and self.published != Published():
            raise InputError("The published settings apply only to the methods pips and rdvs.")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to screen."""

    observed: Quantity
    inputs: tuple[Quantity, ...]
    model: Model
    parameters: Parameters
    model_columns: dict[str, str]
    time: Quantity | None
    uncertainty: Quantity | None
    categorical: frozenset[str]
    periods: dict[str, float]
    prior_inclusion: dict[str, float]


def default_inputs(
    frame: pd.DataFrame, taken: Iterable[str], modelled: Iterable[str], notes: Notes
) -> list[str]:
    """Every column that is not `taken`, an identifier, a time, or mostly empty."""
    taken, modelled = set(taken), set(modelled)
    columns = [column for column in frame.columns if column not in taken]
    refuse_above(10 * MAX_INPUTS, len(columns), "columns to screen")
    reasons = {
        column: reason_to_skip(frame, column) for column in columns if column not in modelled
    }
    for reason in dict.fromkeys(filter(None, reasons.values())):
        names = listing(repr(column) for column in reasons if reasons[column] == reason)
        notes.add(f"Not screened, as {reason}: {names}. Name it among the inputs to screen it.")
    return [column for column in columns if not reasons.get(column)]


def reason_to_skip(frame: pd.DataFrame, column: str) -> str | None:
    """Why a column is no input unless it is named as one."""
    if frame[column].dtype.kind == "M":
        return "a time"
    values = column_values(frame, column)
    if is_missing(values).mean() > 0.5:
        return "mostly empty"
    if mostly_numbers(frame[column]):
        counts_rows = values[0] in (0, 1) and (np.diff(values) == 1).all()
    else:
        counts_rows = frame[column].nunique() > len(frame) / 2
    return "an identifier" if counts_rows or _IDENTIFIER.fullmatch(column) else None


def input_quantities(names: list[str], frame: pd.DataFrame) -> tuple[Quantity, ...]:
    refuse_above(MAX_INPUTS, len(names), "inputs")
    if not names:
        raise InputError("There are no inputs to screen. Name them.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The input {repeated[0]!r} is named twice.")
    return tuple(Quantity(name, frame) for name in names)


def by_input(given: Mapping[str, Any], inputs: list[str]) -> dict[str, Any]:
    """Settings for some inputs, under those inputs' own spellings."""
    spellings = match_names(given, inputs)
    for name in given:
        if name not in spellings:
            raise unknown_name(name, inputs, kind="input", place="this screening")
    return {spellings[name]: value for name, value in given.items()}


def checked_periods(circular: Mapping[str, float], inputs: list[str]) -> dict[str, float]:
    if not isinstance(circular, Mapping):
        raise InputError('Give each circular input its period, as in {"direction": 360}.')
    for name, period in circular.items():
        if not (isinstance(period, Real) and 0 < period < math.inf):
            raise InputError(f"The period of {name!r} must be a positive number, not {period!r}.")
    return by_input(circular, inputs)


def checked_chances(given: float | Mapping[str, float], inputs: list[str]) -> dict[str, float]:
    chances = (
        by_input(given, inputs) if isinstance(given, Mapping) else dict.fromkeys(inputs, given)
    )
    for name, chance in chances.items():
        if not (isinstance(chance, Real) and 0 < float(chance) < 1):
            raise InputError(
                f"The prior inclusion probability of {name!r} must lie strictly between 0 and 1, "
                f"not {chance!r}."
            )
    return chances
