"""Which columns of a table of observations say where and when, by their customary names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.ensemble.data.contents import Contents
from discrepant.ensemble.data.table_units import split_units
from discrepant.fields.units import measures
from discrepant.io.columns import name_key

_STATIONS = "station", "site", "gauge", "buoy", "platform", "flight", "track", "profile", "location"
NAMES = frozendict(
    lat=("lat", "latitude"),
    lon=("lon", "long", "lng", "longitude"),
    plev=("plev", "pressure", "pres", "airpressure", "pressurelevel"),
    height=("height", "altitude", "alt"),
    depth=("depth",),
    level=("level", "lev", "z"),
    variable=("variable", "var", "parameter", "quantity", "element", "species"),
    value=("value", "observed", "observation", "obs", "measured"),
    time=("time", "datetime", "timestamp", "validtime", "timeutc", "utc"),
    date=("date",),
    start=("start", "starttime", "startdate", "timestart", "timestampstart"),
    end=("end", "endtime", "enddate", "timeend", "timestampend", "stop"),
    year=("year", "yr", "yyyy"),
    month=("month", "mon", "mo", "mm"),
    day=("day", "dd"),
    dayofyear=("dayofyear", "doy", "jday"),
    hour=("hour", "hr", "hh"),
    minute=("minute",),
    season=("season",),
)
STATION_NAMES = (
    *(stem + ending for ending in ("id", "code", "no", "", "name") for stem in _STATIONS),
    *("stn", "id", "name"),
)
"""The likeliest to be unique come first."""


@dataclass(frozen=True)
class Vocabulary:
    """What the ensemble and the user's options name, as `name_key`s."""

    variables: frozenset[str]
    dims: frozendict[str, str]
    """The ensemble's dimensions that are neither horizontal nor time, under their own names."""
    level_roles: tuple[str, ...]
    """The kinds of level that the ensemble could be taken to, the likeliest first."""

    @classmethod
    def of(cls, contents: Contents, named: Iterable[str]) -> Self:
        by_length = any(measures(units, "m") for units in contents.levels.values())
        roles = (
            ("level", "depth", "height", "plev")
            if by_length
            else ("plev", "level", "height", "depth")
        )
        return cls(
            frozenset(map(name_key, [*contents.variables, *named])),
            frozendict({name_key(dim): dim for dim in contents.dims}),
            roles if contents.levels else (),
        )

    def is_variable(self, heading: str) -> bool:
        return name_key(heading) in self.variables or heading_key(heading) in self.variables


def heading_key(heading: str) -> str:
    return name_key(split_units(heading)[0])


def column_for(role: str, table: pd.DataFrame, known: Vocabulary) -> str | None:
    """The one column that has this role. A compared variable, such as `pressure`, has none."""
    found = [name for name in table.columns if heading_key(name) in NAMES[role]]
    found = [name for name in found if role == "value" or not known.is_variable(name)]
    found = [name for name in found if table[name].notna().any()]
    if len(found) > 1:
        raise InputError(
            f"In the observations, {listing(map(repr, found))} could each be the {role}. Keep one."
        )
    return next(iter(found), None)


def station_column(columns: Iterable[str]) -> str | None:
    keys = {heading_key(name): name for name in columns}
    return next((keys[key] for key in STATION_NAMES if key in keys), None)
