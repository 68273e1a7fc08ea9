"""Values from a table: a column, or a formula of columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError
from discrepant.core.formula import Formula, quoted_name
from discrepant.io.columns import find_column, mostly_numbers, numbers
from discrepant.io.spellings import is_number

PLACE = "the data"
_TYPES = {"M": "datetime64[us]", "U": "object", "O": "object"}


def column_values(frame: pd.DataFrame, column: str) -> Any:
    """A column as floats, date-times on the table's clock or, for text, objects."""
    series = frame[column]
    if series.dtype.kind == "M":
        return series.dt.tz_localize(None).to_numpy("datetime64[us]")
    if mostly_numbers(series):
        return numbers(frame, column)
    return np.where(series.isna(), np.array(None), series.to_numpy(object))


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

    def __init__(self, text: str, frame: pd.DataFrame, *, place: str = PLACE) -> None:
        self.name = text
        self._formula: Formula | None = None
        try:
            self._columns = {text: find_column(frame, text, place=place)}
        except InputError as no_column:
            if not any(sign in text for sign in "+-*/%^()<>=`!&|"):
                raise
            try:
                self._formula = Formula(text)
            except InputError as no_formula:  # "Temp (K)" may be a misspelling of either
                raise InputError(f"{no_column} {no_formula}") from None
            names = self._formula.names
            self._columns = {name: find_column(frame, name, place=place) for name in names}

    @property
    def columns(self) -> list[str]:
        return list(self._columns.values())

    @property
    def is_formula(self) -> bool:
        return self._formula is not None

    def as_formula(self) -> str:
        return self.name if self._formula else quoted_name(self.columns[0])

    def values(self, frame: pd.DataFrame) -> Any:
        """Its value on each row; missing wherever a column that it needs is."""
        if self._formula is None:
            return column_values(frame, self.columns[0])
        given = values_by_name(frame, self._columns)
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
        given = values_by_name(frame, self._columns)
        truth = given[self.name] if self._formula is None else self._formula.evaluate(given)
        if truth.dtype.kind not in "bf" or not np.isin(truth[truth == truth], (0, 1)).all():
            raise InputError(f"{self.name!r} is not a condition, such as: sun > 200.")
        return np.broadcast_to(truth == 1, len(frame))


def values_by_name(frame: pd.DataFrame, columns: dict[str, str]) -> dict[str, Any]:
    """What a formula or a model takes. There, labels that are all numbers count as numbers."""
    return {
        name: numbers(frame, column) if _numbered(frame[column]) else column_values(frame, column)
        for name, column in columns.items()
    }


def _numbered(column: pd.Series) -> bool:
    is_labels = isinstance(column.dtype, pd.CategoricalDtype)
    return is_labels and all(map(is_number, column.cat.categories))
