"""From the description that `encode` wrote back to the result. Nothing in a file is executed."""

import datetime
from collections.abc import Callable
from typing import Any

import cftime
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from discrepant.store.arrays import read_array
from discrepant.store.kinds import result_from


def decode(node: Any, file: netCDF4.Dataset) -> Any:
    """Build a node from its parts, innermost first."""
    if isinstance(node, list):
        return tuple(decode(item, file) for item in node)
    if not isinstance(node, dict):
        return node
    parts = {key: decode(part, file) for key, part in node.items() if key != "type"}
    match node.get("type"):
        case None:  # a result's fields
            return parts
        case "result":
            return result_from(**parts, saved_format=file.discrepant_format)
        case "array":
            return _array(file, **parts)
        case name:
            return _BUILDERS[name](**parts)


def _array(
    file: netCDF4.Dataset,
    dtype: str,
    shape: tuple[int, ...],
    variable: str | None = None,
    items: tuple[Any, ...] = (),
) -> np.ndarray:
    if variable is None:
        return np.fromiter(items, dtype=object).astype(dtype).reshape(shape)
    if dtype == "|O":
        return read_array(file, variable, np.dtype(str)).astype(object)
    return read_array(file, variable, np.dtype(dtype))


def _index(names: tuple[Any, ...], levels: tuple[Any, ...]) -> pd.Index:
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], dtype=levels[0].dtype, name=names[0], tupleize_cols=False)


def _series(name: Any, index: pd.Index, values: Any, attrs: dict[Any, Any]) -> pd.Series:
    series = pd.Series(values, index=index, name=name, dtype=values.dtype)
    series.attrs = attrs
    return series


def _frame(
    index: pd.Index, columns: pd.Index, values: tuple[Any, ...], attrs: dict[Any, Any]
) -> pd.DataFrame:
    by_position = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(values)}
    frame = pd.DataFrame(by_position, index=range(len(index)))
    frame.index, frame.columns, frame.attrs = index, columns, attrs
    return frame


def _calendar_date(
    value: tuple[int, int, int, int, int, int, int], calendar: str, has_year_zero: bool
) -> cftime.datetime:
    date = cftime.datetime(*value, calendar=calendar, has_year_zero=has_year_zero)
    return date + datetime.timedelta(0)  # a sum has the calendar's own class, as xarray expects


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": lambda value: float(value),
    "ticks": lambda dtype, value: np.int64(value).astype(dtype),
    "timestamp": lambda value: pd.Timestamp(value),
    "date": lambda value: datetime.date.fromisoformat(value),
    "calendar-date": _calendar_date,
    "interval": lambda value, closed: pd.Interval(*value, closed=closed),
    "list": lambda items: list(items),
    "dict": lambda items: dict(items),
    "categorical": pd.Categorical.from_codes,
    "pandas-array": lambda dtype, values: pd.Series(values, dtype=dtype).array,
    "index": _index,
    "series": _series,
    "frame": _frame,
    "variable": lambda dims, values, attrs: xr.Variable(dims, values, attrs),
    "data-array": lambda name, coords, variable: xr.DataArray(variable, coords, name=name),
    "dataset": lambda coords, variables, attrs: xr.Dataset(variables, coords, attrs),
    "tree": lambda name, dataset, children: xr.DataTree(dataset, children, name),
}
