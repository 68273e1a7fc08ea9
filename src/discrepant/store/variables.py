"""Arrays of any type as the numbers and strings that NetCDF has, in CF's manner.

The attribute `python_type` names the type to restore. Other programs can ignore it.
"""

import datetime
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cftime
import numpy as np
import pandas as pd

from discrepant.store.groups import (
    Attribute,
    Attributes,
    NewGroup,
    StoredVariable,
    attributes_of,
    map_texts,
    stored_values,
)

type Column = np.ndarray | pd.api.extensions.ExtensionArray

_TICKS = {
    "D": "days",
    "h": "hours",
    "m": "minutes",
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}
_EPOCH = "since 1970-01-01"
_NO_TIME = np.iinfo(np.int64).min
_PARSERS: dict[str, Callable[[str], object]] = {
    "text": str,
    "missing": lambda _: None,
    "boolean": lambda text: text == "True",
    "integer": int,
    "real": float,
    "time": pd.Timestamp,
    "date": datetime.date.fromisoformat,
}
# These told how some other file was encoded, and would mislead a reader of ours.
_ENCODING = {"scale_factor", "add_offset", "missing_value", "valid_range", "valid_min", "valid_max"}
_ENCODING |= {"bounds", "coordinates", "calendar", "dtype", "python_type", "ancillary_variables"}


class _Encoded(NamedTuple):
    values: np.ndarray
    attrs: Attributes = frozendict()
    fill: int | None = None
    types: np.ndarray | None = None
    """For values of mixed types, which are stored as text: the type of each."""


def write_values(
    group: NewGroup,
    label: str,
    column: Column,
    dims: Sequence[str],
    attrs: Attributes,
    *,
    coordinate: bool = False,
    flags: Sequence[str] = (),
) -> None:
    """`flags` lists the few words that the values can be, to store each as a small number."""
    if isinstance(column, np.ndarray):
        values = column
    else:
        values = np.where(column.isna(), np.array(None), np.asarray(column, object))
    encoded = _flagged(values, flags) if flags else _encoded(values)
    attrs = descriptive(attrs) | dict(encoded.attrs)
    if values.dtype.kind not in "iuf":
        attrs["python_type"] = str(column.dtype)
    if encoded.types is not None:
        types = _flagged(encoded.types, list(_PARSERS))
        name = group.variable(f"{label}_type", types.values, dims, types.attrs)
        attrs["ancillary_variables"] = name
    group.variable(label, encoded.values, dims, attrs, coordinate=coordinate, fill=encoded.fill)


def _encoded(values: np.ndarray) -> _Encoded:
    match values.dtype.kind:
        case "b":
            return _Encoded(values.astype(np.int8), {"dtype": "bool"})  # as xarray marks it
        case "i" | "u" | "f":
            return _Encoded(values.astype(values.dtype.name.replace("float16", "f4"), copy=False))
        case "M" | "m" as kind:
            units = _TICKS[np.datetime_data(values.dtype)[0]]
            dates = {"units": f"{units} {_EPOCH}", "calendar": "proleptic_gregorian"}
            fill = _NO_TIME if np.isnat(values).any() else None
            return _Encoded(values.astype("i8"), dates if kind == "M" else {"units": units}, fill)
    if all(isinstance(item, str) for item in values.flat):
        return _Encoded(values.astype(object))
    if all(isinstance(item, cftime.datetime) for item in values.flat):
        units, calendar = f"microseconds {_EPOCH}", values.flat[0].calendar
        ticks = np.asarray(cftime.date2num(values, units, calendar), np.int64)
        return _Encoded(ticks, {"units": units, "calendar": calendar})
    texts = map_texts(lambda item: "" if item is None else str(item), values)
    return _Encoded(texts, types=map_texts(_type_of, values))


def read_values(variable: StoredVariable) -> np.ndarray:
    """What `write_values` was given. The values of a pandas type come as objects."""
    values, attrs = stored_values(variable), attributes_of(variable)
    if "python_type" not in attrs:
        return values
    dtype = _restored_type(variable)
    if "flag_meanings" in attrs:
        values = _unflagged(variable)
    elif "ancillary_variables" in attrs:
        types = _unflagged(variable.group().variables[str(attrs["ancillary_variables"])])
        items = (_PARSERS[kind](text) for kind, text in zip(types.flat, values.flat, strict=True))
        values = np.fromiter(items, object).reshape(values.shape)
    elif "calendar" in attrs and attrs["python_type"] == "object":
        values = np.asarray(cftime.num2date(values, str(attrs["units"]), str(attrs["calendar"])))
    return values.astype(dtype) if isinstance(dtype, np.dtype) else values


def read_column(variable: StoredVariable) -> pd.Series:
    values, dtype = read_values(variable), _restored_type(variable)
    return pd.Series(values, dtype=values.dtype if dtype is None else dtype)


def described(variable: StoredVariable) -> dict[str, Attribute]:
    """A variable's attributes, without those that tell how it is stored."""
    attrs = attributes_of(variable)
    if "calendar" in attrs or str(attrs.get("python_type")).startswith("timedelta"):
        del attrs["units"]
    if "python_type" in attrs and "flag_meanings" in attrs:
        del attrs["flag_meanings"], attrs["flag_values"]
    return descriptive(attrs)


def descriptive(attrs: Attributes) -> dict[str, Attribute]:
    return {
        name: value
        for name, value in attrs.items()
        if name.isidentifier() and name.islower() and not name.startswith("_")
        if name not in _ENCODING
        if isinstance(value, str) or np.asarray(value).dtype.kind in "iuf"
    }


def _restored_type(variable: StoredVariable) -> np.dtype | pd.api.extensions.ExtensionDtype | None:
    """None for plain numbers, and for a type, such as an interval, that is kept only as text."""
    name = getattr(variable, "python_type", "")
    try:
        return None if name.startswith("interval") else pd.api.types.pandas_dtype(name)
    except TypeError:
        return None


def _type_of(item: object) -> str:
    match item:
        case None:
            return "missing"
        case bool() | np.bool():
            return "boolean"
        case datetime.datetime() | np.datetime64():
            return "time"
        case datetime.date():
            return "date"
        case int() | np.integer():
            return "integer"
        case float() | np.floating():
            return "real"
    return "text"


def _flagged(values: np.ndarray, words: Sequence[str]) -> _Encoded:
    numbers = {word: number for number, word in enumerate(words)}
    codes = np.fromiter(map(numbers.__getitem__, values.flat), np.int8).reshape(values.shape)
    meanings = " ".join(word.replace(" ", "_") for word in words)
    every = np.arange(len(words), dtype=np.int8)
    return _Encoded(codes, {"flag_values": every, "flag_meanings": meanings})


def _unflagged(variable: StoredVariable) -> np.ndarray:
    words = np.array([word.replace("_", " ") for word in variable.flag_meanings.split()], object)
    return words[stored_values(variable).ravel()].reshape(variable.shape)
