"""Where each reading was taken: its latitude and longitude, its level and its station's name."""

import re

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.text import degrees
from discrepant.ensemble.data.stations.roles import Vocabulary, column_for, heading_key
from discrepant.ensemble.data.table_units import said_of
from discrepant.fields.options import OBSERVATIONS
from discrepant.fields.units import measures
from discrepant.io.columns import as_label, describe_row, numbers
from discrepant.io.missing import Missing

_WITH_SIDE = re.compile(r"([\d.]+) ?°? ?([NSEW])", re.IGNORECASE)
_LIMITS = {"lat": 90, "lon": 360}
_HIGHEST_HECTOPASCALS = 1100


def angles(table: pd.DataFrame, column: str, role: str, missing: Missing, notes: Notes) -> Floats:
    """Degrees north or east, from numbers or from texts such as 12.5W."""
    if table[column].dtype.kind == "O":
        table = table[column].map(_signed, na_action="ignore").to_frame()
    values = missing.marked(numbers(table, column), column, OBSERVATIONS, notes)
    units = said_of(table, column).lower()
    if units.startswith("rad"):
        values = np.degrees(values)
    elif re.search(r"(west|south|(°|deg|degrees?|\b)[ _]?[ws])$", re.sub("degrees", "deg", units)):
        values = -values
    if (beyond := np.abs(values) > _LIMITS[role]).any():
        at = int(beyond.argmax())
        raise InputError(
            f"In the observations, {column!r} is {values[at]:g} on {describe_row(table, at)}, "
            f"beyond {_LIMITS[role]} degrees."
        )
    return values


def level_column(table: pd.DataFrame, known: Vocabulary) -> tuple[str, str] | None:
    """Its role and its name. Without levels in the ensemble, a station's height is of no use."""
    found = ((role, column_for(role, table, known)) for role in known.level_roles)
    return next(((role, column) for role, column in found if column), None)


def level_coordinate(
    role: str, column: str, units: str, values: Floats, known: Vocabulary, notes: Notes
) -> tuple[str, dict[str, str]]:
    """The name and the attributes by which CF knows such a level."""
    key = heading_key(column)
    if not units and role == "plev":
        units = "hPa" if np.nanmax(values) <= _HIGHEST_HECTOPASCALS else "Pa"
        notes.add(f"{column!r} was taken to be in {units}. A heading such as '{column} (Pa)' says.")
    if measures(units, "Pa"):
        return "plev", {"units": units}
    if not units and key in known.dims:
        return known.dims[key], {}
    if not measures(units, "m") or role not in ("depth", "height"):
        raise InputError(
            f"Say what the observations' {column!r} is by a heading such as 'pressure (hPa)', "
            "'height (m)', 'altitude (km)' or 'depth (m)'."
        )
    name = "altitude" if key.startswith("alt") else role
    return name, {
        "units": units,
        "standard_name": name,
        "positive": "down" if role == "depth" else "up",
    }


def station_names(sites: pd.DataFrame) -> list[str]:
    """A name for each distinct row of `station`, `lat` and `lon`. One that moved has a number."""
    if "station" in sites:
        names = sites["station"].map(as_label)
    else:
        places = zip(sites["lat"], sites["lon"], strict=True)
        names = pd.Series([f"{degrees(lat, 'NS')} {degrees(lon, 'EW')}" for lat, lon in places])
    counts = names.groupby(names.to_numpy()).cumcount() + 1
    return [name + f" ({n})" * (n > 1) for name, n in zip(names, counts, strict=True)]


def _signed(cell: object) -> str:
    found = _WITH_SIDE.fullmatch(as_label(cell).strip())
    return "-" * (found[2].upper() in "SW") + found[1] if found else as_label(cell)
