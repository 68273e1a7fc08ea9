"""A table of observations, long or wide, as one with a row a reading and a column a variable."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.core.paths import distinct_names
from discrepant.ensemble.data.stations.roles import (
    NAMES,
    STATION_NAMES,
    Vocabulary,
    column_for,
    heading_key,
    station_column,
)
from discrepant.ensemble.data.stations.times import MONTH
from discrepant.ensemble.data.table_units import units_column, units_of
from discrepant.fields.options import OBSERVATIONS
from discrepant.fields.times.seasons import Season, season_named
from discrepant.io.columns import as_label, mostly_numbers, name_key
from discrepant.io.gridded import UNNAMED
from discrepant.io.labels import positions
from discrepant.io.missing import Missing
from discrepant.io.spellings import DATE
from discrepant.io.stacking import stacked, table_files
from discrepant.io.tables import ColumnUnits, read_table

_ROLES = {name for names in NAMES.values() for name in names} | {*STATION_NAMES}


def tidy_readings(
    source: Any, stations: Any, known: Vocabulary, missing: Missing, notes: Notes
) -> pd.DataFrame:
    """`stations` is a table of their places, for observations that only name them."""
    sites = None if stations is None else _read(stations, known, missing, "the stations", notes)
    if len(files := table_files(source)) > 1:
        table = _of_files(files, known, missing, notes)
    else:
        table = _read(files[0] if files else source, known, missing, OBSERVATIONS, notes)
    table = _by_variable(_by_station(_by_time(table, known, notes), sites, known, notes), known)
    return table if sites is None else _placed(table, sites, notes)


def _read(
    source: Any, known: Vocabulary, missing: Missing, what: str, notes: Notes
) -> pd.DataFrame:
    expected = [*NAMES["lat"], *NAMES["lon"], *NAMES["time"], *known.variables]
    labels = set(STATION_NAMES) - known.variables
    return read_table(
        source, notes=notes, expected=expected, labels=labels, missing=missing, what=what
    )


def _of_files(files: list[Path], known: Vocabulary, missing: Missing, notes: Notes) -> pd.DataFrame:
    table, counts = stacked(files, lambda path: _read(path, known, missing, OBSERVATIONS, notes))
    notes.add(f"The rows of {len(files):,} tables were stacked as one record of observations.")
    if station_column(table.columns):
        return table
    has_places = column_for("lat", table, known) is not None
    times = [name for name in table.columns if table[name].dtype.kind == "M"]
    if has_places or (times and not table.duplicated(times).any()):
        return table
    notes.add("Each file of observations was taken for a station, named by the file.")
    return table.assign(station=np.repeat(distinct_names([f.as_posix() for f in files]), counts))


def _by_station(
    table: pd.DataFrame, sites: pd.DataFrame | None, known: Vocabulary, notes: Notes
) -> pd.DataFrame:
    """Lengthen a table that has a column for each station."""
    headings = [name for name in table.columns if _is_free(table, name, known)]
    if station_column(table.columns) or column_for("lat", table, known):
        return table
    if sites is not None and len(sites) == 1:
        labels = sites[_key_of(sites)]
        if (positions(headings, labels, by_number=False) < 0).all():
            return table.assign(station=labels.iloc[0])
    if any(map(known.is_variable, table.columns)) or column_for("variable", table, known):
        return table
    if not headings or (sites is None and len(headings) in (1, len(table.columns))):
        return table
    notes.add(f"Read the observations as a column for each station: {listing(headings, most=4)}.")
    return _melted(table, headings, "station")


def _by_time(table: pd.DataFrame, known: Vocabulary, notes: Notes) -> pd.DataFrame:
    """Lengthen a table that has a column for each date, month, year or season."""
    if any(column_for(role, table, known) for role in ("time", "date", "start", "month")):
        return table
    parts = {name: part for name in table.columns if (part := _part_of_year(name))}
    if column_for("year", table, known):
        months = {name: part.first + 1 for name, part in parts.items() if part.length == 1}
        if len(months) < 2:
            return table
        notes.add("Read the observations as a row a year and a column a month.")
        long = _melted(table.drop(columns=[*parts.keys() - months.keys()]), [*months], "month")
        return long.assign(month=long["month"].map(months))
    kinds = {
        "time": [
            name for name in table.columns if re.fullmatch(DATE, name) or MONTH.fullmatch(name)
        ],
        "year": [name for name in table.columns if re.fullmatch(r"[12]\d{3}", name)],
        "season": [*parts],
    }
    for role, headings in kinds.items():
        if len(headings) > 1:
            notes.add(f"Read the observations as a column for each {role}: {listing(headings, 4)}.")
            return _melted(table, headings, role)
    return table


def _part_of_year(heading: str) -> Season | None:
    return season_named(heading) if len(heading) > 2 and name_key(heading) != "year" else None


def _melted(table: pd.DataFrame, headings: list[str], role: str) -> pd.DataFrame:
    if taken := [name for name in table.columns if name_key(name) in (role, UNNAMED)]:
        raise InputError(f"The observations have a column for each {role}, and {taken[0]!r} too.")
    others = [name for name in table.columns if name not in headings]
    long = table.melt(others, headings, role, UNNAMED, ignore_index=False)
    units = {units_of(table, name) for name in headings}
    if len(units) > 1:
        raise InputError(f"The observations' columns are in other units: {listing(sorted(units))}.")
    long.attrs["units"] = ColumnUnits({**table.attrs.get("units", {}), UNNAMED: units.pop()})
    return long.dropna(subset=UNNAMED)


def _by_variable(table: pd.DataFrame, known: Vocabulary) -> pd.DataFrame:
    """Widen a table that names each row's variable. Its error `sd` becomes `NAME_sd`."""
    key, value = (column_for(role, table, known) for role in ("variable", "value"))
    each_row = units_column(table.columns)
    if value is None or not (key or each_row):
        return table
    names = table[key].astype(object).map(as_label) if key else pd.Series(value, table.index)
    beside = [name for name in table.columns if name != value and _is_free(table, name, known)]
    columns, units = {}, dict(table.attrs.get("units", {}))
    for name in names.unique():
        own = (names == name).to_numpy()
        stated = table[each_row][own].dropna().unique() if each_row else []
        if len(stated) > 1:
            raise InputError(f"{name} is observed in {listing(stated)}. Give it in one unit.")
        unit = str(stated[0]) if len(stated) else units_of(table, value)
        for old, new in {value: name, **{other: f"{name}_{other}" for other in beside}}.items():
            columns[new] = table[old].where(own)
            units[new] = unit * (old == value)
    used = [name for name in (key, value, each_row) if name]
    wide = table.drop(columns=used).assign(**columns)
    wide.attrs["units"] = ColumnUnits(units)
    return wide


def _is_free(table: pd.DataFrame, name: str, known: Vocabulary) -> bool:
    """Whether a column holds numbers that say neither where nor when."""
    key = heading_key(name)
    return key not in _ROLES and key not in known.dims and mostly_numbers(table[name])


def _key_of(sites: pd.DataFrame) -> str:
    return station_column(sites.columns) or str(sites.columns[0])


def _placed(table: pd.DataFrame, sites: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """With each station's other columns from the table of stations."""
    if (key := station_column(table.columns)) is None:
        raise InputError("The observations need a column 'station', to find their places by.")
    names = [name for name in sites.columns if name_key(name) in STATION_NAMES] or [_key_of(sites)]
    codes, labels = pd.factorize(table[key].astype(object), use_na_sentinel=False)
    found = {name: positions(labels, sites[name], by_number=False) for name in names}
    best = max(found, key=lambda name: np.sum(found[name] >= 0))
    if (twice := sites[best].duplicated()).any():
        raise InputError(f"The stations have more than one row for {sites[best][twice].iloc[0]}.")
    if (lacking := found[best] < 0).all():
        raise InputError(f"None of {listing(labels, 4)} is among the stations.")
    if lacking.any():
        notes.add(f"Left out for want of a row among the stations: {listing(labels[lacking])}.")
    rows = found[best][codes]
    places = {name for role in ("lat", "lon", "plev", "height", "depth") for name in NAMES[role]}
    wanted = places - set(map(heading_key, table.columns))
    added = {n: sites[n].to_numpy()[rows] for n in sites.columns if heading_key(n) in wanted}
    placed = table.assign(**added)[rows >= 0]
    units = {**sites.attrs.get("units", {}), **table.attrs.get("units", {})}
    placed.attrs["units"] = ColumnUnits(units)
    return placed
