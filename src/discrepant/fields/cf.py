"""What part each variable of a dataset plays, by the CF conventions and by common habit."""

import re
from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Variable

type Direction = Literal["lat", "lon"]

MEMBER_NAMES = {
    *("member", "members", "member_id", "ensemble_member", "ensemble", "ens", "ens_member"),
    *("realization", "realisation", "number", "run", "runs", "run_id", "sample", "simulation"),
}
SINCE = r"\s+(?:since|after|from|ref|@)\s+"
"""What UDUNITS allows between a unit of time and its reference date."""

_AREA_NAMES = "area", "areacella", "areacello", "cell_area", "areacell", "tarea", "grid_area"
_TIME_NAMES = {
    *("time", "times", "xtime", "valid_time", "time_counter", "date"),
    *("month", "months", "season"),
}
_VERTICAL_NAMES = {
    *("lev", "ilev", "plev", "level", "levels", "pressure", "pres", "air_pressure"),
    *("depth", "height", "altitude", "alt", "z"),
}
_STANDARD_NAMES = {"lat": "latitude", "lon": "longitude"}
_NAMES = {
    "lat": re.compile(r"(nav_|[tcx]|geo|grid_center_)?lat(itude)?s?(cell|_rho|2d)?"),
    "lon": re.compile(r"(nav_|[tcx]|geo|grid_center_)?lon(g|gitude)?s?(cell|_rho|2d)?"),
}
_UNITS = {
    "lat": re.compile(r"degrees?+[_ ]?(n|north|s|south)"),
    "lon": re.compile(r"degrees?+[_ ]?(e|east|w|west)"),
}
_BACKWARDS = re.compile(r"degrees?+[_ ]?(s|south|w|west)")
_LENGTH = re.compile(r"k?m|(kilo)?met(er|re)s?")
_BOUNDS = re.compile(r".*_(bnds|bounds|vertices)|(bounds|vertices|grid_corner)_.*")
_LINKS = "bounds", "climatology", "grid_mapping", "cell_measures", "formula_terms"

SAME_PLACE = 1e-3
"""Degrees. Single precision, or writing three decimals, moves a coordinate by less."""
LAYERS = "expver"
"""The dimension along which ERA5 puts its final and its preliminary values, each with gaps."""


def bare(name: Hashable) -> str:
    """A name in lower case, without the group that it lies in."""
    return str(name).lower().rpartition("/")[2]


def attribute(variable: Variable, key: str) -> str:
    """An attribute as text, wherever xarray's decoding has put it."""
    return str(variable.attrs.get(key, variable.encoding.get(key)) or "").strip()


def units_of(variable: Variable) -> str:
    return str(variable.attrs.get("units", variable.attrs.get("unit", ""))).strip()


def direction(name: Hashable, variable: Variable) -> Direction | None:
    """Whether a variable is the true latitude or longitude."""
    standard = attribute(variable, "standard_name")
    if standard.startswith(("grid_", "projection_")) or _BOUNDS.fullmatch(str(name)):
        return None
    if _LENGTH.fullmatch(units_of(variable)):
        return None
    for each in ("lat", "lon"):
        if variable.dtype.kind in "iuf" and (
            standard == _STANDARD_NAMES[each]
            or _UNITS[each].fullmatch(units_of(variable).lower())
            or _NAMES[each].fullmatch(bare(name))
        ):
            return each
    return None


def degrees(variable: Variable, *, like: Variable | None = None) -> Floats:
    """An angle, northward or eastward. Bounds have the units of the coordinate `like`."""
    values = np.asarray(variable.values, float)
    units = units_of(variable if like is None else like).lower()
    if _BACKWARDS.fullmatch(units):
        return -values
    return np.degrees(values) if units.startswith("rad") else values


def spread_out(angle: Variable) -> bool:
    """Whether latitudes or longitudes are of more than one place."""
    values = np.ravel(degrees(angle))
    return bool(values.size and np.fmax.reduce(values) - np.fmin.reduce(values) > SAME_PLACE)


def is_time(name: Hashable, variable: Variable | None) -> bool:
    if bare(name) in _TIME_NAMES:
        return True
    return variable is not None and (
        attribute(variable, "axis") == "T"
        or attribute(variable, "standard_name") == "time"
        or counts_from_a_date(variable)
        or holds_dates(variable)
    )


def counts_from_a_date(variable: Variable) -> bool:
    return bool(re.search(rf" since |{SINCE}\d+-\d", units_of(variable)))


def holds_dates(variable: Variable) -> bool:
    if variable.dtype.kind == "O" and variable.size:
        return hasattr(np.ravel(variable.values)[0], "calendar")
    return variable.dtype.kind == "M"


def is_vertical(name: Hashable, variable: Variable | None) -> bool:
    return bare(name) in _VERTICAL_NAMES or (
        variable is not None
        and (
            attribute(variable, "axis") == "Z"
            or attribute(variable, "standard_name") in _VERTICAL_NAMES
            or "positive" in variable.attrs
            or units_of(variable) in ("Pa", "hPa", "mb", "mbar", "millibar", "millibars")
        )
    )


def follows_terrain(level: Variable) -> bool:
    """Whether these are a model's own levels, whose values only resemble pressures or heights."""
    names = attribute(level, "standard_name") + attribute(level, "long_name")
    return "formula_terms" in level.attrs or bool(re.search("hybrid|sigma", names))


def formula_terms(level: Variable) -> dict[str, str]:
    """The variable that stands for each term of a parametric vertical coordinate."""
    pairs = re.findall(r"(\w+):\s*(\S+)", attribute(level, "formula_terms"))
    return {term.lower(): name for term, name in pairs}


def holds_names(variable: Variable) -> bool:
    """Whether it could name stations and the like."""
    is_text = variable.dtype.kind in "OSUT" and not (holds_dates(variable) or is_flag(variable))
    return variable.ndim == 1 and (is_text or attribute(variable, "cf_role").endswith("_id"))


def is_flag(variable: Variable) -> bool:
    is_named = attribute(variable, "standard_name").endswith(("status_flag", "quality_flag"))
    return is_named or not variable.attrs.keys().isdisjoint(["flag_values", "flag_masks"])


def bounds_of(dataset: xr.Dataset, name: Hashable) -> Variable | None:
    """A coordinate's cell bounds, with the corners last. Files often name ones that they lack."""
    coordinate = dataset.variables[name]
    named = attribute(coordinate, "climatology"), attribute(coordinate, "bounds")
    habits = "{}_bnds", "{}_bounds", "{}_vertices", "bounds_{}", "vertices_{}"
    scrip = str(name).replace("_center_", "_corner_")
    for candidate in (*named, *(habit.format(name) for habit in habits), scrip):
        bounds = dataset.variables.get(candidate)
        if bounds is None or not set(coordinate.dims) < set(bounds.dims):
            continue
        corners = [dim for dim in bounds.dims if dim not in coordinate.dims]
        # Corners have no coordinate, and number two, unless the cells are polygons.
        ranks = {d: (d in dataset.variables, n < 2, n != 2) for d, n in bounds.sizes.items()}
        corner = min(corners[::-1], key=ranks.__getitem__)
        # Joining files in xarray repeats the bounds along time or the members.
        bounds = bounds.isel({dim: 0 for dim in corners if dim != corner})
        return bounds.transpose(*coordinate.dims, corner)
    return None


def area_name(dataset: xr.Dataset, variable: Variable) -> Hashable | None:
    stated = re.findall(r"area:\s*(\S+)", attribute(variable, "cell_measures"))
    names = {str(name).lower(): name for name in dataset.variables}
    return next((names[n.lower()] for n in (*stated, *_AREA_NAMES) if n.lower() in names), None)


def field_names(dataset: xr.Dataset) -> list[str]:
    """The numeric variables that are data, and not a description of the grid or the time."""
    described: set[Any] = {"gw", "date", "datesec", *_AREA_NAMES}
    for variable in dataset.variables.values():
        for key in (
            *_LINKS,
            *(key for key in variable.attrs if str(key).endswith("_connectivity")),
        ):
            described.update(attribute(variable, key).split())
    return [
        str(name)
        for name in dataset.data_vars
        if (variable := dataset.variables[name]).dtype.kind in "iufb"
        and name not in described
        and not _BOUNDS.fullmatch(str(name))
        and not direction(name, variable)
        and not is_time(name, variable)
    ]


def horizontal_dims(dataset: xr.Dataset) -> set[Hashable]:
    """The dimensions that latitude lies on, or else longitude."""
    found: dict[str | None, set[Hashable]] = {"lat": set(), "lon": set(), None: set()}
    for name, variable in dataset.variables.items():
        found[direction(name, variable)].update(variable.dims)
    return found["lat"] or found["lon"]
