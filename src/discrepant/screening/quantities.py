"""Values from a table: a column, a formula of columns, or what a model asks for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.formula import Formula
from discrepant.io.columns import find_column, mostly_numbers, numbers
from discrepant.screening.model import Model, Predictor
from discrepant.screening.parameters import Parameters

PLACE = "the data"
_TYPES = {"M": "datetime64[us]", "U": "object", "O": "object"}


def column_values(frame: pd.DataFrame, column: str) -> Any:
    """A column as floats, date-times or, for text, objects."""
    series = frame[column]
    if series.dtype.kind == "M":
        return series.to_numpy("datetime64[us]")
    if mostly_numbers(series):
        return numbers(frame, column)
    return series.to_numpy(object, na_value=None)


def is_missing(values: Any) -> Booleans:
    return ~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)


def names_in(texts: Iterable[str | None]) -> list[str]:
    """Every name that these columns or formulas might use."""
    names = []
    for text in filter(None, texts):
        names.append(text)
        try:
            names += Formula(text).names
        except InputError:
            continue  # then it can only be a column
    return names


class Quantity:
    """A column or, if no column has that name, a formula of columns."""

    def __init__(self, text: str, frame: pd.DataFrame) -> None:
        self.name = text
        self._formula: Formula | None = None
        try:
            self._columns = {text: find_column(frame, text, place=PLACE)}
        except InputError:
            if not any(sign in text for sign in "+-*/%^()<>=`!&|"):
                raise
            self._formula = Formula(text)
            names = self._formula.names
            self._columns = {name: find_column(frame, name, place=PLACE) for name in names}

    @property
    def columns(self) -> list[str]:
        return list(self._columns.values())

    def as_formula(self) -> str:
        return self.name if self._formula else f"`{self.columns[0]}`"

    def values(self, frame: pd.DataFrame) -> Any:
        """Its value on each row; missing wherever a column that it needs is."""
        given = _values_by_name(frame, self._columns)
        if self._formula is None:
            return given[self.name]
        result = np.broadcast_to(self._formula.evaluate(given), len(frame))
        result = result.astype(_TYPES.get(result.dtype.kind, float))
        for values in given.values():
            result[is_missing(values)] = None
        return result

    def numbers(self, frame: pd.DataFrame) -> Floats:
        if self._formula is None:
            return numbers(frame, self.columns[0])
        if (values := self.values(frame)).dtype.kind != "f":
            raise InputError(f"{self.name!r} does not give numbers.")
        return values

    def holds(self, frame: pd.DataFrame) -> Booleans:
        """On which rows this condition is true."""
        given = _values_by_name(frame, self._columns)
        truth = given[self.name] if self._formula is None else self._formula.evaluate(given)
        if truth.dtype.kind not in "bf" or not np.isin(truth[truth == truth], (0, 1)).all():
            raise InputError(f"{self.name!r} is not a condition, such as: sun > 200.")
        return np.broadcast_to(truth == 1, len(frame))


def model_columns(model: Model, parameters: Parameters, frame: pd.DataFrame) -> dict[str, str]:
    """The column for each of the model's names that is not a parameter."""
    known = (*model.names, *model.optional)
    unused = [name for name in parameters.names if name not in known]
    if unused and not model.takes_any_parameter:
        raise InputError(
            f"The model has no parameter {unused[0]!r}. It takes {listing(known) or 'nothing'}."
        )
    if both := [name for name in parameters.names if name in frame.columns]:
        raise InputError(f"{both[0]!r} is both a parameter and a column. Rename one of them.")
    columns = {name: name for name in model.optional if name in frame.columns}
    try:
        needed = (name for name in model.names if name not in parameters.names)
        return columns | {name: find_column(frame, name, place=PLACE) for name in needed}
    except InputError as error:
        raise InputError(f"{error} If it is a parameter, give its value or bounds.") from None


def bind(
    model: Model, parameters: Parameters, columns: dict[str, str], frame: pd.DataFrame
) -> Predictor:
    word = "line" if frame.index.name == "line" else "row"
    labels = frame.index.to_numpy()
    return Predictor(model, parameters, _values_by_name(frame, columns), word, labels)


def _values_by_name(frame: pd.DataFrame, columns: dict[str, str]) -> dict[str, Any]:
    return {name: column_values(frame, column) for name, column in columns.items()}
