"""From a table of observations to a dataset of stations, or of readings that each have a place.

Stations that share their times and levels make a block, whose time means can be taken. All other
readings, such as those of a flight, lie along one dimension.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.names import split_names
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.data.contents import Contents
from discrepant.ensemble.data.stations import places
from discrepant.ensemble.data.stations.roles import (
    Vocabulary,
    column_for,
    heading_key,
    station_column,
)
from discrepant.ensemble.data.stations.shapes import tidy_readings
from discrepant.ensemble.data.stations.times import SHORTEST_MONTH, reading_times
from discrepant.ensemble.data.table_units import bare_name, said_of, units_of
from discrepant.fields.options import MAX_CELLS, OBSERVATIONS
from discrepant.io.columns import describe_row, mostly_numbers, numbers
from discrepant.io.gridded import GriddedSource
from discrepant.io.missing import Missing
from discrepant.io.quantities import names_in

type Attributes = dict[str, dict[str, str]]

_SMALL_BLOCK = 1_000
_EMPTIEST_BLOCK = 10  # cells for each reading
_SITE = "station", "lat", "lon"


def table_as_dataset(
    source: Any,
    ensemble: GriddedSource,
    options: ComparisonOptions,
    errors: Iterable[str],
    notes: Notes,
) -> xr.Dataset:
    """`errors` are the names of columns that hold the observations' errors."""
    named = split_names(options.get("variables")) + split_names(options.get("obs_variables"))
    named = names_in([part.strip() for text in named for part in (text, *text.split("=", 1))])
    contents = Contents.of(ensemble)
    known = Vocabulary.of(contents, named)
    missing = Missing.stated(options.get("missing"))
    table = tidy_readings(source, options.get("stations"), known, missing, notes)
    keys, attrs, used = _keys(table, known, missing, notes)
    if "station" in keys and "lat" not in keys and contents.is_map:
        raise InputError(
            f"The stations {listing(keys['station'].unique(), 3)} have no places. Add the columns "
            "'lat' and 'lon', or give them in a table of their own with --stations."
        )
    if (unplaced := keys.isna().any(axis=1).to_numpy()).any():
        if unplaced.all():
            raise InputError(f"No observation has all of {listing(map(repr, used))}.")
        notes.add(
            f"Left out {counted(int(unplaced.sum()), 'observation')} without a place or a time, "
            f"starting with {describe_row(table, int(unplaced.argmax()))}."
        )
        table, keys = table[~unplaced], keys[~unplaced]
    values: dict[str, Floats] = {}
    for column in table.columns.drop(used):
        name = column if column in (*named, *errors) else bare_name(column)
        if known.is_variable(column) or name in errors or table[column].dtype.kind in "fi":
            if name in values:
                raise InputError(f"The observations have more than one column of {name!r}.")
            values[name] = numbers(table, column)
            attrs[name] = {"units": units} if (units := units_of(table, column)) else {}
        elif mostly_numbers(table[column]) and not any(map(known.is_variable, table.columns)):
            values[name], attrs[name] = numbers(table, column), {}
    if not values:
        raise InputError(
            f"The observations have no column of values, only {listing(map(repr, table.columns))}."
        )
    dated = "time" in keys and keys["time"].dtype.kind == "M"
    dated |= " since " in attrs.get("time", {}).get("units", "")
    dataset = (_as_block if _fills_a_block(keys, dated) else _as_readings)(keys, values)
    for name in attrs.keys() & dataset.variables.keys():
        dataset[name].attrs.update(attrs[name])
    return dataset


def _keys(
    table: pd.DataFrame, known: Vocabulary, missing: Missing, notes: Notes
) -> tuple[pd.DataFrame, Attributes, list[str]]:
    """What says where and when each reading is, its attributes, and the columns that it is from."""
    keys, used = pd.DataFrame(index=table.index), list[str]()
    attrs: Attributes = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}
    if times := reading_times(table, known, notes):
        keys[times.dim], used = times.stamps.to_numpy(), list(dict.fromkeys(times.columns))
        if times.ends is not None:
            keys["end"] = times.ends.to_numpy()
        elif times.stamps.dtype.kind == "f":
            stated = said_of(table, used[0])
            attrs["time"] = {"units": stated} if stated else {}
    if vertical := places.level_column(table, known):
        role, level = vertical
        levels = missing.marked(numbers(table, level), level, OBSERVATIONS, notes)
        stated = units_of(table, level)
        name, said = places.level_coordinate(role, level, stated, levels, known, notes)
        keys[name], attrs[name] = levels, said
        used.append(level)
    station = station_column(name for name in table.columns if not known.is_variable(name))
    for column in table.columns.drop(used):
        if column != station and (dim := known.dims.get(heading_key(column))):
            keys[dim] = table[column].to_numpy()
            attrs[dim] = {"units": units} if (units := units_of(table, column)) else {}
            used.append(column)
    if station:
        keys["station"] = table[station].to_numpy(object)
        used.append(station)
    for role in "lat", "lon":
        if angle := column_for(role, table, known):
            keys[role] = places.angles(table, angle, role, missing, notes)
            used.append(angle)
    if station and ("lat" in keys) != ("lon" in keys):
        raise InputError("The stations need both a latitude and a longitude, as 'lat' and 'lon'.")
    return keys, attrs, used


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
