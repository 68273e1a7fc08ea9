"""A file's time axis, as it is written there."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.fields import cf
from discrepant.fields.times.calendars import Calendar, day_of_text, days_of, to_seconds

_SINCE = re.compile(r"(\w+?)s?\s+since\s+(-?\d+)(?:-(\d+)(?:-(\d+))?)?(.*)", re.IGNORECASE)
_DAYS = {
    **dict.fromkeys(["day", "d"], 1.0),
    **dict.fromkeys(["hour", "hr", "h"], 1 / 24),
    **dict.fromkeys(["minute", "min"], 1 / 1440),
    **dict.fromkeys(["second", "sec", "s"], 1 / 86_400),
    "millisecond": 1e-3 / 86_400,
    "microsecond": 1e-6 / 86_400,
    "nanosecond": 1e-9 / 86_400,
    "week": 7.0,
}
_MONTHS = {"month": 1, "year": 12, "common_year": 12}
_MOST_DAYS = 1e8


@dataclass(frozen=True, eq=False)
class Stamps:
    dim: Hashable | None
    """None for a single time that is no dimension."""
    values: np.ndarray
    """Days of `calendar` or, without one, whatever the file holds."""
    calendar: Calendar | None = None
    bounds: Floats | None = None
    units: str = ""
    climatological: bool = False
    from_cam: bool = False
    """Whether a model of the CAM family wrote them. Those stamp a mean at the end of its month."""

    @property
    def keys(self) -> np.ndarray:
        """What is equal when two steps are the same."""
        return self.values if self.bounds is None else self.bounds.mean(axis=1)

    def take(self, steps: Integers) -> "Stamps":
        bounds = None if self.bounds is None else self.bounds[steps]
        return replace(self, values=self.values[steps], bounds=bounds)


def read_stamps(dataset: xr.Dataset, place: str) -> list[Stamps]:
    """Every time dimension of a dataset, or else its single time."""
    variables = dataset.variables
    found = []
    for dim, size in dataset.sizes.items():
        along = [name for name, variable in variables.items() if variable.dims == (dim,)]
        name = dim if dim in along else next((n for n in along if str(n).lower() == "time"), None)
        if name is not None and cf.is_time(name, variables[name]):
            found.append(_read(dataset, name, dim, place))
        elif cf.is_time(dim, None):
            found.append(Stamps(dim, np.arange(size)))
    single = [n for n, each in variables.items() if not each.ndim and cf.is_time(n, each)]
    single.sort(key=lambda name: name not in ("season", "month", "time"))
    return found or [_read(dataset, name, None, place) for name in single[:1]]


def joined(parts: Sequence[Stamps], place: str) -> Stamps:
    """The stamps of several files, one after another."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if len({part.calendar for part in parts}) > 1:
        raise InputError(f"The files of {place} do not all have the same calendar.")
    bounds = [part.bounds for part in parts if part.bounds is not None]
    if 0 < len(bounds) < len(parts):
        raise InputError(f"Some files of {place} have time bounds, and some have none.")
    values = np.concatenate([part.values for part in parts])
    return replace(first, values=values, bounds=np.concatenate(bounds) if bounds else None)


def _read(dataset: xr.Dataset, name: Hashable, dim: Hashable | None, place: str) -> Stamps:
    time = dataset.variables[name]
    units, raw = cf.attribute(time, "units"), np.atleast_1d(time.values)
    calendar, days = _decoded(raw, units, cf.attribute(time, "calendar"))
    if calendar is None or "month_lengths" in time.attrs:  # a calendar of the file's own
        return Stamps(dim, raw, units=units or ("month" if name == "month" else ""))
    if not np.isfinite(days).all():
        raise InputError(f"Some values of {name} in {place} are missing. It may be unfinished.")
    bounds = None
    if (stated := cf.bounds_of(dataset, name)) is not None and stated.shape[-1] == 2:
        units = cf.attribute(stated, "units") if " since " in cf.units_of(stated) else units
        dated, ends = _decoded(np.reshape(stated.values, (-1, 2)), units, calendar.name)
        if dated and np.isfinite(ends).all() and np.ptp(ends, axis=1).any():
            bounds = np.sort(ends, axis=1)
    climatological = bool(cf.attribute(time, "climatology"))
    date = dataset.variables.get("date", time)
    from_cam = date is not dataset.variables[name] and date.dtype.kind == "i"
    from_cam |= str(dataset.attrs.get("source")) in ("CAM", "EAM")
    return Stamps(dim, days, calendar, bounds, units, climatological, from_cam)


def _decoded(raw: np.ndarray, units: str, calendar_name: str) -> tuple[Calendar | None, Floats]:
    if cf.holds_dates(xr.Variable("time", raw.ravel())):
        return days_of(raw)
    calendar, since = Calendar.named(calendar_name), _SINCE.fullmatch(units)
    if calendar is None or since is None or raw.dtype.kind not in "iuf":
        return None, raw
    unit, year, month, day, clock = since.groups()
    clock = " ".join(re.sub(r"^T(\d+)$", r"\1:00", clock).lstrip("T").split())
    try:  # "since 0" and "since 0000-00-00" both mean the first day of year 0
        text = f"{int(year):04}-{int(month or 1) or 1}-{int(day or 1) or 1} {clock}"
        origin = day_of_text(text, calendar)
    except (ValueError, OverflowError):
        return None, raw
    numbers = raw.astype(float)
    if unit.lower() in _DAYS:
        days = numbers * _DAYS[unit.lower()]
        return calendar, to_seconds(origin + np.where(abs(days) < _MOST_DAYS, days, np.nan))
    if unit.lower() not in _MONTHS or not (abs(numbers) < _MOST_DAYS / 365).all():
        return None, raw
    # CF's month is a twelfth of a year, but files that count in months mean the calendar's.
    months = np.round(numbers * _MONTHS[unit.lower()], 3)
    dates = calendar.dates(origin) + np.floor(months)
    return calendar, to_seconds(calendar.days(dates) + 28 * (months % 1))
