"""Readings as a block of stations by times and levels or, if they fill none, along one dimension.

The `keys` of a reading say where and when it is: `time` with any `end`, `station`, `lat`, `lon`,
and whatever other dimensions it has.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.ensemble.data.stations import places
from discrepant.ensemble.data.stations.times import SHORTEST_MONTH
from discrepant.fields.options import MAX_CELLS
from discrepant.io.columns import describe_row

_SMALL_BLOCK = 1_000
_EMPTIEST_BLOCK = 10  # cells for each reading
_SITE = "station", "lat", "lon"


def laid_out(keys: pd.DataFrame, values: dict[str, Floats], *, dated: bool) -> xr.Dataset:
    return (_as_block if _fills_a_block(keys, dated) else _as_readings)(keys, values)


def _axes(keys: pd.DataFrame) -> dict[str, list[str]]:
    """A block's dimensions, each with the keys that vary along it."""
    site = [name for name in _SITE if name in keys] * ("station" in keys or {*_SITE[1:]} <= {*keys})
    axes = {name: [name] for name in keys.columns if name not in (*site, "end")}
    if "end" in keys:
        axes["time"].append("end")
    if site:
        for name in [name for name in axes if name not in ("time", "season")]:
            varying = len(keys.drop_duplicates([*site, name])) > len(keys.drop_duplicates(site))
            if not varying and keys[name].dtype.kind == "f" and "lat" in site:
                site += axes.pop(name)  # each station has a level of its own
        axes["station"] = site
    return axes


def _fills_a_block(keys: pd.DataFrame, dated: bool) -> bool:
    if "lat" not in keys or "lon" not in keys or "season" in keys:
        return True
    if dated and "end" not in keys:
        gaps = np.diff(np.unique(keys["time"]))
        monthly = gaps.dtype.kind == "m" and np.all(gaps >= SHORTEST_MONTH)
        regular = gaps.size and (monthly or np.mean(gaps == gaps.min()) >= 0.5)
        revisited = keys.duplicated([name for name in _SITE if name in keys]).mean() >= 0.5
        if not (regular and revisited):
            return False
    cells = math.prod(len(keys.drop_duplicates(names)) for names in _axes(keys).values())
    return cells <= max(_SMALL_BLOCK, _EMPTIEST_BLOCK * len(keys))


def _as_block(keys: pd.DataFrame, values: dict[str, Floats]) -> xr.Dataset:
    axes, coords, cells = _axes(keys), dict[str, Any](), np.zeros(len(keys), int)
    for dim, names in axes.items():
        ordered = dim != "station" and keys[dim].dtype.kind != "O"
        codes = keys.groupby(names, sort=ordered).ngroup().to_numpy()
        distinct = keys[names].iloc[np.unique(codes, return_index=True)[1]]
        coords |= {name: (dim, distinct[name].to_numpy()) for name in names}
        if dim == "station":
            coords[dim] = dim, places.station_names(distinct)
        refuse_above(MAX_CELLS, (int(cells.max()) + 1) * len(distinct), "cells of observations")
        cells = cells * len(distinct) + codes
    shape = [len(coords[dim][1]) for dim in axes]
    data = {}
    for name, column in values.items():
        block = np.full(math.prod(shape), np.nan)
        rows = _once_each(cells, column, name, keys)
        block[cells[rows]] = column[rows]
        data[name] = list(axes), block.reshape(shape)
    return _with_bounds(xr.Dataset(data, coords))


def _once_each(cells: Integers, column: Floats, name: str, keys: pd.DataFrame) -> Integers:
    """The rows that have a value. Two for one cell must agree."""
    rows = np.flatnonzero(~np.isnan(column))
    rows = rows[np.argsort(cells[rows], kind="stable")]
    clash = (np.diff(cells[rows]) == 0) & (column[rows][1:] != column[rows][:-1])
    if clash.any():
        first, second = (describe_row(keys, int(at)) for at in rows[clash.argmax() :][:2])
        alike = listing(keys.columns.drop("end", errors="ignore"))
        raise InputError(
            f"The observations have two values of {name} on {first} and {second}, "
            + (f"for the same {alike}." if alike else "and no place or time to tell them apart.")
        )
    return rows


def _as_readings(keys: pd.DataFrame, values: dict[str, Floats]) -> xr.Dataset:
    coords = {str(name): ("obs", column.to_numpy()) for name, column in keys.items()}
    data = {name: ("obs", column) for name, column in values.items()}
    return _with_bounds(xr.Dataset(data, coords))


def _with_bounds(dataset: xr.Dataset) -> xr.Dataset:
    if "end" not in dataset.coords:
        return dataset
    ends = np.column_stack([dataset["time"], dataset["end"]])
    dataset = dataset.drop_vars("end").assign_coords(
        time_bnds=((*dataset["time"].dims, "nv"), ends)
    )
    dataset["time"].attrs["bounds"] = "time_bnds"
    return dataset
