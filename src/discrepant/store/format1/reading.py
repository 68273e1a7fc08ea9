"""Format 1: the result as JSON, with the path of a NetCDF variable in place of each array.

Strings, finite numbers, booleans and null stand for themselves, and a JSON array is a tuple. An
object names its `type`, and its other keys are the arguments of that type's builder below.
Nothing in a file is executed. The format is frozen: what changes in a result goes in `migration`.
"""

import datetime
import json
from collections.abc import Callable
from typing import Any

import cftime
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.result import Result
from discrepant.store.format1.migration import MIGRATIONS


def read_format_1(file: netCDF4.Dataset) -> Result:
    contents = _read_array(file, "discrepant_contents", np.dtype(str)).item()
    return _decode(json.loads(contents), file)


def _decode(node: Any, file: netCDF4.Dataset) -> Any:
    """Build a node from its parts, innermost first."""
    if isinstance(node, list):
        return tuple(_decode(item, file) for item in node)
    if not isinstance(node, dict):
        return node
    parts = {key: _decode(part, file) for key, part in node.items() if key != "type"}
    match node.get("type"):
        case None:  # a result's fields
            return parts
        case "result":
            return MIGRATIONS[parts["kind"]](parts["fields"])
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
        return _read_array(file, variable, np.dtype(str)).astype(object)
    return _read_array(file, variable, np.dtype(dtype))


def _read_array(file: netCDF4.Dataset, path: str, dtype: np.dtype) -> np.ndarray:
    """Text was stored with a last axis of UTF-8 bytes, and times and booleans as integers."""
    variable = file[path]
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    stored = np.asarray(variable[...])
    if dtype.kind == "U":
        encoded = np.ascontiguousarray(stored).view(f"S{stored.shape[-1]}")[..., 0]
        stored = np.asarray(np.strings.decode(encoded, "utf-8", "surrogatepass"))
    return stored.astype(dtype, copy=False)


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
    "interval": lambda value, closed: pd.Interval(value[0], value[1], closed),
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
