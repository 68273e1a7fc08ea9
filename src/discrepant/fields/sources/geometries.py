"""Readings that each have a time and a place, in any layout of chapter 9 of the CF conventions.

Points, tracks, profiles and swaths, whether padded or ragged, all become one row of readings.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.arrays import Variable
from discrepant.core.errors import InputError, refuse_above
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.fields.options import MAX_CELLS, OBSERVATIONS
from discrepant.fields.sources.gaps import as_reals, with_declared_gaps
from discrepant.fields.sources.headers import Header, read_headers
from discrepant.fields.times.stamp_reading import stamps_from
from discrepant.io.gridded import Origin, opened

READINGS = "obs"

_RAGGED = "sample_dimension", "instance_dimension"


def are_readings_of_a_map(observed: Origin, ensemble: Origin) -> bool:
    """Whether the ensemble has yet to be sampled. One that follows the track is a time series."""
    with opened(observed) as dataset:
        if _when_and_where(_unragged(dataset)) is None:
            return False
    with opened(ensemble) as dataset:
        return bool(cf.horizontal_dims(dataset)) and _when_and_where(_unragged(dataset)) is None


def readings_header(files: Sequence[Origin], notes: Notes) -> Header:
    """The readings of all the files, in memory, as one file with no time axis."""
    parts = []
    for origin in files:
        with opened(origin) as dataset:
            parts.append(_in_a_row(_unragged(dataset), origin, notes))
    for name in {name for part in parts for name in part.variables}:
        labels = {cf.units_of(part.variables[name]) for part in parts if name in part.variables}
        if len(labels) > 1:
            raise InputError(f"The files of {OBSERVATIONS} differ in the units of {name}.")
    try:
        joined = xr.concat(parts, READINGS, data_vars="all", coords="minimal", join="exact")
    except (ValueError, TypeError) as error:
        raise InputError(f"The files of {OBSERVATIONS} cannot be joined: {error}.") from None
    (header,) = read_headers([joined.assign_attrs(featureType="point")])
    times = stamps_from(joined, "time", READINGS, OBSERVATIONS)
    return replace(header, name=OBSERVATIONS, stamps={}, season=None, readings=times)


def _unragged(dataset: xr.Dataset) -> xr.Dataset:
    """With what a ragged array has once a station or a profile repeated for each reading."""
    for mark in _RAGGED:
        for name in [name for name, each in dataset.variables.items() if mark in each.attrs]:
            variable = dataset.variables[name]
            numbers, dataset = np.nan_to_num(variable.values).astype(int), dataset.drop_vars([name])
            if mark == "sample_dimension":
                owners, rows = variable.dims[0], variable.attrs[mark]
                refuse_above(MAX_CELLS, int(numbers.sum()), "readings")
                numbers = np.repeat(np.arange(len(numbers)), np.maximum(numbers, 0))
            else:
                owners, rows = variable.attrs[mark], variable.dims[0]
            owned = (numbers >= 0) & (numbers < dataset.sizes.get(owners, 0))
            if len(numbers) > dataset.sizes.get(rows, 0) or not owned.all():
                raise InputError(f"{name} does not fit the ragged array that it describes.")
            dataset = dataset.isel({rows: slice(len(numbers))})
            for key in [key for key, each in dataset.variables.items() if owners in each.dims]:
                repeated = (
                    dataset.variables[key].compute().isel({owners: xr.Variable(rows, numbers)})
                )
                dataset = dataset.drop_vars([key]).assign_coords({key: repeated})
    return dataset


def _when_and_where(dataset: xr.Dataset) -> tuple[Hashable, Hashable, Hashable] | None:
    """The names of time, latitude and longitude, if the place changes with the time."""
    variables = dataset.variables
    lat, lon = (
        next((key for key, each in variables.items() if cf.direction(key, each) == way), None)
        for way in ("lat", "lon")
    )
    if lat is None or lon is None or not variables[lat].dims:
        return None
    along = set(variables[lat].dims)
    dated = [
        key
        for key, each in variables.items()
        if cf.counts_from_a_date(each) or cf.holds_dates(each)
        if key in dataset.coords or "time" in f"{key}{cf.attribute(each, 'standard_name')}".lower()
    ]
    dated = [key for key in dated if set(variables[key].dims) & along or key in dataset.dims]
    for name in sorted(dated, key=lambda key: (cf.bare(key) != "time", variables[key].ndim)):
        time = variables[name]
        if any(key in dataset.dims and key not in time.dims for key in dated):
            continue  # beside a time axis, a date for each station is when it opened
        is_swath = bool(time.dims) and not any(cf.is_time(dim, None) for dim in time.dims)
        if not (along <= set(time.dims) or (is_swath and set(time.dims) < along)):
            continue
        if cf.spread_out(variables[lat]) or cf.spread_out(variables[lon]):
            return name, lat, lon
    return None


def _in_a_row(dataset: xr.Dataset, origin: Origin, notes: Notes) -> xr.Dataset:
    if (found := _when_and_where(dataset)) is None:
        raise InputError(f"Only some files of {OBSERVATIONS} have a time and a place a reading.")
    time, lat, lon = found
    variables = dataset.variables
    levels = [
        key
        for key, each in variables.items()
        if each.dims and cf.is_vertical(key, each if key in dataset.coords else None)
    ]
    spanning = [*found, *(key for key in levels if variables[key].ndim > 1)]
    sizes = {dim: size for key in spanning for dim, size in variables[key].sizes.items()}
    refuse_above(MAX_CELLS, math.prod(sizes.values()), "readings")

    def flat(variable: Variable) -> Variable:
        rest = {dim: size for dim, size in variable.sizes.items() if dim not in sizes}
        values = variable.to_base_variable().set_dims(sizes | rest).values
        return xr.Variable((READINGS, *rest), values.reshape(-1, *rest.values()), variable.attrs)

    row = {"time": flat(variables[time])}
    row["time"].attrs.pop("bounds", None)
    if (bounds := cf.bounds_of(dataset, time)) is not None:
        row["time_bnds"] = flat(bounds)
    for name, key in ("lat", lat), ("lon", lon):
        row[name] = xr.Variable(READINGS, cf.degrees(flat(variables[key])))
    fields = [name for name in cf.field_names(dataset) if name not in levels]
    data = {
        name: flat(variables[name]) for name in fields if set(sizes) <= set(variables[name].dims)
    }
    if isinstance(origin, Path):
        for name, each in data.items():
            what = f"{name} in {OBSERVATIONS}"
            each.values = with_declared_gaps(as_reals(each.values), variables[name], what, notes)
    flags = {str(key): each for key, each in variables.items() if cf.is_flag(each)}
    data |= {key: flat(each) for key, each in flags.items() if set(each.dims) <= set(sizes)}
    for key, each in variables.items():
        own = key in levels and not set(each.dims) & set(sizes)
        if key in flags:
            continue
        if cf.holds_names(each) and set(each.dims) <= set(sizes):
            row[f"{key}"] = flat(xr.Variable(each.dims, as_text(each.values)))
        elif own or (key in dataset.coords and not each.ndim and cf.is_vertical(key, each)):
            row[f"{key}"] = each.to_base_variable().compute()
        elif key in levels:
            row[f"{key}"] = flat(each)
    row.pop(READINGS, None)
    readings = xr.Dataset(data, row)
    known = readings.time.notnull() & (abs(readings.lat) <= 90) & readings.lon.notnull()
    return _dated(readings.isel({READINGS: known.values}))


def _dated(readings: xr.Dataset) -> xr.Dataset:
    """With times as dates, so that files with different reference times can be joined."""
    stamps = stamps_from(readings, "time", READINGS, OBSERVATIONS)
    if stamps.calendar is None:
        raise InputError(f"The times of {OBSERVATIONS}, in {stamps.units!r}, cannot be read.")
    readings = readings.drop_vars("time_bnds", errors="ignore")
    if stamps.bounds is not None:
        readings["time_bnds"] = (READINGS, "nv"), stamps.calendar.moments(stamps.bounds)
    return readings.assign_coords(time=(READINGS, stamps.calendar.moments(stamps.values)))
