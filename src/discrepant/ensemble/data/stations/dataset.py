"""From a table of observations to a dataset: its values, and where and when each was taken."""

from typing import Any

import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.names import split_names
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.data.contents import Contents
from discrepant.ensemble.data.stations import places
from discrepant.ensemble.data.stations.geometry import laid_out
from discrepant.ensemble.data.stations.roles import (
    Vocabulary,
    column_for,
    heading_key,
    station_column,
)
from discrepant.ensemble.data.stations.shapes import tidy_readings
from discrepant.ensemble.data.stations.times import reading_times
from discrepant.ensemble.data.table_units import bare_name, said_of, units_of
from discrepant.fields.options import OBSERVATIONS
from discrepant.io.columns import describe_row, mostly_numbers, numbers
from discrepant.io.gridded import UNNAMED, GriddedSource
from discrepant.io.missing import Missing
from discrepant.io.quantities import names_in

type Attributes = dict[str, dict[str, str]]


def table_as_dataset(
    source: Any,
    ensemble: GriddedSource,
    options: ComparisonOptions,
    errors: list[str],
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
    table, keys = _placed(table, keys, used, notes)
    values, units = _values(table.drop(columns=used), known, [*named, *errors])
    if values.keys() - {*errors} == {UNNAMED} and (name := _only_variable(options, contents)):
        values[name], units[name] = values.pop(UNNAMED), units[UNNAMED]
    attrs |= {name: {"units": units[name]} for name in values if units[name]}
    dated = "time" in keys and keys["time"].dtype.kind == "M"
    dated |= " since " in attrs.get("time", {}).get("units", "")
    dataset = laid_out(keys, values, dated=dated)
    for name in attrs.keys() & dataset.variables.keys():
        dataset[name].attrs.update(attrs[name])
    return dataset


def _placed(
    table: pd.DataFrame, keys: pd.DataFrame, used: list[str], notes: Notes
) -> tuple[pd.DataFrame, pd.DataFrame]:
    unplaced = keys.isna().any(axis=1).to_numpy()
    if unplaced.all():
        raise InputError(f"No observation has all of {listing(map(repr, used))}.")
    if unplaced.any():
        notes.add(
            f"Left out {counted(int(unplaced.sum()), 'observation')} without a place or a time, "
            f"starting with {describe_row(table, int(unplaced.argmax()))}."
        )
    return table[~unplaced], keys[~unplaced]


def _values(
    table: pd.DataFrame, known: Vocabulary, named: list[str]
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Each column of numbers and its units. One that text has spoilt matters only if it is used."""
    all_may_be_used = not any(map(known.is_variable, table.columns))
    values, units = {}, {}
    for column in table.columns:
        name = column if column in named else bare_name(column)
        wanted = known.is_variable(column) or name in named or table[column].dtype.kind in "fi"
        if wanted or (all_may_be_used and mostly_numbers(table[column])):
            if name in values:
                raise InputError(f"The observations have more than one column of {name!r}.")
            values[name], units[name] = numbers(table, column), units_of(table, column)
    if not values:
        raise InputError("The observations have no column of values, besides places and times.")
    return values, units


def _only_variable(options: ComparisonOptions, contents: Contents) -> str | None:
    """What values without a name must be."""
    theirs = split_names(options.get("obs_variables"))
    ours = [text.partition("=")[0].strip() for text in split_names(options.get("variables"))]
    names = {*(theirs or ours or contents.variables)}
    return min(names) if len(names) == 1 and min(names).isidentifier() else None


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
