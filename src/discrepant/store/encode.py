"""From a result to a JSON description of it, with its arrays set aside in NetCDF groups.

`decode` is the inverse, and docs/reports.md specifies the format. Saved files must open in every
later release, so a type may be added here but never changed.
"""

import dataclasses
import datetime
import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.result import Result
from discrepant.store.arrays import GroupWriter
from discrepant.store.kinds import kind_of

Node = dict[str, Any]


def encode_result(result: Result, group: GroupWriter) -> Node:
    names = [f.name for f in dataclasses.fields(result) if f.metadata.get("saved", True)]
    fields = {name: _encode(getattr(result, name), group, name) for name in names}
    return {"type": "result", "kind": kind_of(result), "fields": fields}


def _encode(value: object, parent: GroupWriter, name: Hashable) -> Any:
    match value:
        case Result():
            return encode_result(value, parent.child(name))
        case np.ndarray():
            return _array(value, parent, name)
        case pd.Series():
            return _series(value, parent.child(name))
        case pd.DataFrame():
            return _frame(value, parent.child(name))
        case xr.DataArray():
            return _data_array(value, parent.child(name))
        case xr.Dataset():
            return _dataset(value, parent.child(name))
        case xr.DataTree():
            return _tree(value, parent.child(name))
        case Mapping():
            return _mapping(value, parent, name)
        case tuple():
            return [_encode(item, parent, name) for item in value]
        case list():
            return {"type": "list", "items": _encode(tuple(value), parent, name)}
    return _scalar(value)


def _scalar(value: object) -> Any:
    match value:
        case np.datetime64() | np.timedelta64():
            return {"type": "ticks", "dtype": value.dtype.name, "value": int(value.astype("i8"))}
        case np.generic():
            return _scalar(value.item())
        case float() if not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case _ if value is pd.NA or value is pd.NaT:
            return None
        case datetime.datetime():
            return {"type": "timestamp", "value": value.isoformat()}
        case datetime.date():
            return {"type": "date", "value": value.isoformat()}
        case cftime.datetime():
            return {
                "type": "calendar-date",
                "value": [*value.timetuple()[:6], value.microsecond],
                "calendar": value.calendar,
                "has_year_zero": value.has_year_zero,
            }
        case pd.Interval():
            ends = [_scalar(value.left), _scalar(value.right)]
            return {"type": "interval", "value": ends, "closed": value.closed}
    raise TypeError(f"A {type(value).__name__} cannot be saved.")


def _mapping(mapping: Mapping[Any, Any], parent: GroupWriter, name: Hashable) -> Node:
    only_scalars = all(map(pd.api.types.is_scalar, mapping.values()))
    group = parent if only_scalars else parent.child(name)
    items = [[_scalar(key), _encode(item, group, key)] for key, item in mapping.items()]
    return {"type": "dict", "items": items}


def _array(
    values: np.ndarray,
    group: GroupWriter,
    name: Hashable,
    dims: Sequence[Hashable] | None = None,
    attrs: Mapping[Any, Any] | None = None,
) -> Node:
    dtype = values.dtype.newbyteorder("<").str if values.dtype.kind != "T" else "|O"
    node = {"type": "array", "dtype": dtype, "shape": values.shape}
    if dtype == "|O" and all(isinstance(item, str) for item in values.flat):
        values = values.astype(object).astype(str)
    if values.size == 0 or values.dtype.kind in "OT":
        return node | {"items": [_encode(item, group, name) for item in values.flat]}
    return node | {"variable": group.add(name, values, dims, attrs)}


def _column(column: pd.Series | pd.Index, group: GroupWriter, name: Hashable, dim: str) -> Node:
    """The values of a column or an index, with their pandas type."""
    if isinstance(column.dtype, np.dtype):
        return _array(column.to_numpy(), group, name, [dim])
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {
            "type": "categorical",
            "codes": _array(column.array.codes, group, name, [dim]),
            "categories": _index(column.dtype.categories, group, f"{name}_category"),
            "ordered": column.dtype.ordered,
        }
    values = _array(column.to_numpy(dtype=object), group, name, [dim])
    return {"type": "pandas-array", "dtype": str(column.dtype), "values": values}


def _index(index: pd.Index, group: GroupWriter, dim: str) -> Node:
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    return {
        "type": "index",
        "names": _encode(tuple(index.names), group, dim),
        "levels": [_column(level, group, level.name or f"{dim}_label", dim) for level in levels],
    }


def _series(series: pd.Series, group: GroupWriter) -> Node:
    return {
        "type": "series",
        "name": _scalar(series.name),
        "index": _index(series.index, group, "row"),
        "values": _column(series, group, "values", "row"),
        "attrs": _encode(series.attrs, group, "attrs"),
    }


def _frame(frame: pd.DataFrame, group: GroupWriter) -> Node:
    return {
        "type": "frame",
        "index": _index(frame.index, group, "row"),
        "columns": _index(frame.columns, group, "column"),
        "values": [_column(column, group, name, "row") for name, column in frame.items()],
        "attrs": _encode(frame.attrs, group, "attrs"),
    }


def _variable(array: xr.DataArray, group: GroupWriter, name: Hashable) -> Node:
    return {
        "type": "variable",
        "dims": list(array.dims),
        "values": _array(array.to_numpy(), group, name, array.dims, array.attrs),
        "attrs": _encode(array.attrs, group, f"{name}_attrs"),
    }


def _variables(arrays: Mapping[Any, xr.DataArray], group: GroupWriter) -> Node:
    items = [[_scalar(name), _variable(array, group, name)] for name, array in arrays.items()]
    return {"type": "dict", "items": items}


def _data_array(array: xr.DataArray, group: GroupWriter) -> Node:
    return {
        "type": "data-array",
        "name": _scalar(array.name),
        "coords": _variables(array.coords, group),
        "variable": _variable(array, group, "values"),
    }


def _dataset(dataset: xr.Dataset, group: GroupWriter) -> Node:
    return {
        "type": "dataset",
        "coords": _variables(dataset.coords, group),
        "variables": _variables(dataset.data_vars, group),
        "attrs": _encode(dataset.attrs, group, "attrs"),
    }


def _tree(tree: xr.DataTree, group: GroupWriter) -> Node:
    dataset = _dataset(tree.to_dataset(inherit=False), group)
    children = [[name, _tree(child, group.child(name))] for name, child in tree.children.items()]
    return {
        "type": "tree",
        "name": tree.name,
        "dataset": dataset,
        "children": {"type": "dict", "items": children},
    }
