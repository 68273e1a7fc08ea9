"""A file's time axis, as it is written there."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Integers, Variable
from discrepant.core.errors import InputError
from discrepant.fields import cf
from discrepant.fields.history import time_operators
from discrepant.fields.times.calendars import Calendar, days_of, time_of_day, to_seconds
from discrepant.fields.times.seasons import Season
from discrepant.fields.units import conversion
from discrepant.fields.weights import as_text

_SINCE = re.compile(
    rf"(?P<unit>.+?){cf.SINCE}(?:(\d{{4}})(\d\d)(\d\d)|(-?\d+)(?:[-/](\d+)(?:[-/](\d+))?)?)"
    r"(?P<clock>.*)",
    re.IGNORECASE,
)
_MONTHS = {"month": 1, "mon": 1, "year": 12, "yr": 12, "common_year": 12}
_YEARS = re.compile(r"(decimal[ _])?(years?|yr)( a\.?d\.?)?", re.IGNORECASE)
_JULIAN_DAY_ZERO = -4713  # to those who count no year 0, as cftime and UDUNITS do not
_MOST_DAYS = 1e8
_LONGEST_INPUT = {"day": 0.5, "mon": 1, "seas": 32, "year": 32}  # days, by CDO's period
_DATE_TEXT = re.compile(r"(\d{4})-(\d\d)-(\d\d)(.*)")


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
    years: tuple[float, float] | None = None
    """The dates that a climatology covers, where its steps are the names of seasons."""
    from_cam: bool = False
    """Whether a model of the CAM family wrote them. Those stamp a mean at the end of its month."""
    from_ncra: bool = False
    """Whether NCO's ncra had a hand in them. It averages time bounds like any other variable."""

    @property
    def keys(self) -> np.ndarray:
        """What is equal when two steps are the same."""
        if self.bounds is None:
            return self.values
        # Months of a climatology can share a middle, if one of them has a year more.
        return self.bounds[:, 0] if self.climatological else self.bounds.mean(axis=1)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The first and last key, as dates if they have a calendar. Text has no ends."""
        if self.keys.dtype.kind not in "iuf":
            return -np.inf, np.inf
        ends = np.array([self.keys.min(), self.keys.max()], float)
        first, last = self.calendar.dates(ends) if self.calendar else ends
        return first, last

    @cached_property
    def fingerprint(self) -> Hashable:
        """What is equal when two axes are the same."""
        content = tuple(self.values) if self.values.dtype.kind == "O" else self.values.tobytes()
        bounds = None if self.bounds is None else self.bounds.tobytes()
        marks = self.climatological, self.years, self.from_cam, self.from_ncra
        return self.dim, content, bounds, self.calendar or self.units, marks

    def take(self, steps: Integers) -> Stamps:
        bounds = None if self.bounds is None else self.bounds[steps]
        return replace(self, values=self.values[steps], bounds=bounds)


def read_stamps(dataset: xr.Dataset, place: str) -> list[Stamps]:
    """Every time dimension of a dataset, or else its single time."""
    found = []
    for dim, size in dataset.sizes.items():
        if (name := _time_along(dataset, dim)) is not None:
            found.append(stamps_from(dataset, name, dim, place))
        elif cf.is_time(dim, None):
            found.append(Stamps(dim, np.arange(size)))
    if not found and (name := _time_along(dataset, None)) is not None:
        found.append(stamps_from(dataset, name, None, place))
    return found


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


def from_years(stamps: Stamps) -> Stamps | None:
    """Years, or the months of decimal years, with their dates. Anything else gives None."""
    years = stamps.values
    if stamps.calendar or years.dtype.kind not in "iuf" or not _YEARS.fullmatch(stamps.units):
        return None
    if len(years) < 2 or not (abs(years - 2000) < 1200).all():
        return None
    length = np.round(12 * np.diff(years).min())
    if length not in (1, 12):
        return None
    calendar, starts = Calendar("standard"), np.round(12.0 * years, 1) // length * length
    bounds = calendar.days(starts[:, None] + [0, length])
    return Stamps(stamps.dim, bounds.mean(axis=1), calendar, bounds)


def _time_along(dataset: xr.Dataset, dim: Hashable | None) -> Hashable | None:
    """The variable that dates a dimension or, for None, the whole dataset."""
    ranks = {}
    for name, variable in dataset.variables.items():
        if variable.dims != (() if dim is None else (dim,)) or not cf.is_time(name, variable):
            continue
        if dim is None or name == dim or _dates_its_dimension(dataset, name, dim):
            is_start = cf.attribute(variable, "standard_name") == "forecast_reference_time"
            is_text = variable.dtype.kind == "S"  # WRF's Times, which is surer than its XTIME
            is_own = name in (dim, "season", "month", "time")
            ranks[name] = is_start, _only_counts(dataset, name), not is_own, not is_text
    return min(ranks, key=ranks.__getitem__, default=None)


def _only_counts(dataset: xr.Dataset, name: Hashable) -> bool:
    """Whether a time coordinate is a bare index, as NEMO's may be beside its `time_centered`."""
    variable = dataset.variables[name]
    is_bare = variable.dtype.kind in "iuf" and not cf.attribute(variable, "units")
    return is_bare and name not in ("month", "season") and cf.is_time(name, variable)


def _dates_its_dimension(dataset: xr.Dataset, name: Hashable, dim: Hashable) -> bool:
    """A date for each member or station, such as when it began, makes no time axis."""
    word, variable = str(name).lower(), dataset.variables[name]
    if dim in dataset.variables and not _only_counts(dataset, dim):
        return word == "valid_time" and dim in ("time", "step")
    is_dated = word in ("times", "xtime") or cf.counts_from_a_date(variable)
    return word == "time" or (cf.is_time(dim, None) and (is_dated or cf.holds_dates(variable)))


def stamps_from(dataset: xr.Dataset, name: Hashable, dim: Hashable | None, place: str) -> Stamps:
    time = dataset.variables[name]
    units, raw = cf.attribute(time, "units"), _plain(time)
    calendar, days = _decoded(raw, units, cf.attribute(time, "calendar"))
    if calendar is None or "month_lengths" in time.attrs:  # a calendar of the file's own
        return Stamps(dim, raw, units=units or ("month" if name == "month" else ""))
    if not np.isfinite(days).all():
        raise InputError(f"Some values of {name} in {place} are missing. It may be unfinished.")
    bounds = None
    if (stated := cf.bounds_of(dataset, name)) is not None and stated.shape[-1] == 2:
        units = cf.attribute(stated, "units") if cf.counts_from_a_date(stated) else units
        dated, ends = _decoded(_plain(stated).reshape(-1, 2), units, calendar.name)
        if dated and np.isfinite(ends).all() and np.ptp(ends, axis=1).any():
            bounds = np.sort(ends, axis=1)
    climatological = bool(cf.attribute(time, "climatology"))
    digits = dataset.variables.get("date", time)
    from_cam = digits is not time and digits.dtype.kind == "i"
    from_cam |= str(dataset.attrs.get("source")) in ("CAM", "EAM")
    from_ncra = "ncra " in str(dataset.attrs.get("history"))
    stamps = Stamps(dim, days, calendar, bounds, units, climatological, None, from_cam, from_ncra)
    operators = time_operators(dataset)
    if operators and len(days) > 1 and not climatological:
        return _as_cdo_means(stamps, calendar, operators[0].period)
    return stamps


def _as_cdo_means(stamps: Stamps, calendar: Calendar, period: str) -> Stamps:
    """CDO stamps a climatology with its last inputs, and bounds a mean by its inputs' stamps."""
    days, bounds = stamps.values, stamps.bounds
    if period in ("ymon", "yseas", "yday") and np.ptp(days) < 366:
        bounds = bounds if bounds is not None and np.ptp(bounds) > 397 else None
        if period == "yday":
            return replace(stamps, bounds=bounds, climatological=True)
        months = np.floor(calendar.dates(days)).astype(int)
        seasons = (
            Season(month % 12, 1)
            if period == "ymon"
            else Season(((month + 1) // 3 * 3 - 1) % 12, 3)
            for month in months.tolist()
        )
        years = None
        if bounds is not None:
            first, last = calendar.dates([bounds.min(), bounds.max()])
            years = np.floor(first), np.ceil(last)
        return Stamps(stamps.dim, np.array([each.name for each in seasons]), years=years)
    if bounds is None or period not in _LONGEST_INPUT:
        return stamps
    gaps = bounds[1:, 0] - bounds[:-1, 1]
    if not (gaps.min() > 0 and np.median(gaps) <= _LONGEST_INPUT[period]):
        return stamps
    if period == "day":
        return replace(stamps, bounds=np.floor(bounds) + np.arange(2))
    return replace(stamps, bounds=calendar.days(np.floor(calendar.dates(bounds)) + np.arange(2)))


def _plain(time: Variable) -> np.ndarray:
    """The values, with Python's and pandas' dates as NumPy's, in UTC."""
    zoned = isinstance(time.dtype, pd.DatetimeTZDtype)
    raw = np.atleast_1d(np.asarray(time.data, object) if zoned else time.values)
    if raw.dtype.kind != "O" or not (raw.size and isinstance(raw.flat[0], date | pd.Period)):
        return raw
    moments = [each.start_time if isinstance(each, pd.Period) else each for each in raw.flat]
    return pd.to_datetime(moments, utc=True).tz_localize(None).to_numpy().reshape(raw.shape)


def _decoded(raw: np.ndarray, units: str, calendar_name: str) -> tuple[Calendar | None, Floats]:
    if cf.holds_dates(xr.Variable("time", raw.ravel())):
        return days_of(raw)
    calendar, since = Calendar.named(calendar_name), _SINCE.fullmatch(units)
    if calendar is not None and since is None:
        days = _written_days(raw, units, calendar)
        return (None, raw) if days is None else (calendar, days)
    if calendar is None or since is None or raw.dtype.kind not in "iuf":
        return None, raw
    year, month, day = [*map(int, filter(None, since.groups()[1:-1])), 1, 1][:3]
    year += year == _JULIAN_DAY_ZERO
    try:  # "since 0" and "since 0000-00-00" both mean the first day of year 0
        origin = calendar.day(year, month or 1, day or 1) + time_of_day(since["clock"])
    except ValueError, OverflowError:
        return None, raw
    unit, numbers = since["unit"].lower(), raw.astype(float)
    if (months_each := _MONTHS.get(unit.removesuffix("s"))) is None:
        if (change := conversion(unit, "s")) is None:
            return None, raw
        days = change(numbers) / 86_400
        return calendar, to_seconds(origin + np.where(abs(days) < _MOST_DAYS, days, np.nan))
    if not (abs(numbers) < _MOST_DAYS / 365).all():
        return None, raw
    # CF's month is a twelfth of a year, but files that count in months mean the calendar's.
    months = np.round(numbers * months_each, 3)
    dates = calendar.dates(origin) + np.floor(months)
    return calendar, to_seconds(calendar.days(dates) + 28 * (months % 1))


def _written_days(raw: np.ndarray, units: str, calendar: Calendar) -> Floats | None:
    """Days from text, or from digits such as 200001 or CDO's 20000115.5."""
    clock = np.zeros(raw.size)
    if raw.dtype.kind in "OSU":
        found = [each for text in as_text(raw) if (each := _DATE_TEXT.fullmatch(text))]
        if not found or len(found) < raw.size:
            return None
        year, month, day = np.array([each.groups()[:3] for each in found], float).T
        try:
            clock = np.array([time_of_day(each[4]) for each in found])
        except ValueError:
            return None
    elif raw.dtype.kind in "iuf" and raw.size:
        stated = re.search("%Y%m|yyyymm", units, re.IGNORECASE)
        digits = raw.astype(float).ravel()
        if "%d" not in units and "dd" not in units.lower() and digits.max() < 1e6:
            digits = 100 * digits + 15
        year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
        if not (stated or (units in ("", "1") and (abs(year - 2000) < 400).all())):
            return None
    else:
        return None
    if not ((month >= 1) & (month <= 12) & (day >= 1) & (day < 32)).all():
        return None
    days = calendar.days(12 * year + month - 1 + (day - 1) / 32) + clock
    return to_seconds(days).reshape(raw.shape)
