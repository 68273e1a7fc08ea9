"""Finding a file's time axes, and dating them."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError
from discrepant.fields import cf
from discrepant.fields.history import time_operators
from discrepant.fields.times.calendars import Calendar
from discrepant.fields.times.decoding import decoded, plain_values
from discrepant.fields.times.seasons import Season
from discrepant.fields.times.stamps import Stamps

_YEARS = re.compile(r"(decimal[ _])?(years?|yr)( a\.?d\.?)?", re.IGNORECASE)
_LONGEST_INPUT = {"day": 0.5, "mon": 1, "seas": 32, "year": 32}  # days, by CDO's period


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
    units, raw = cf.attribute(time, "units"), plain_values(time)
    calendar, days = decoded(raw, units, cf.attribute(time, "calendar"))
    if calendar is None or "month_lengths" in time.attrs:  # a calendar of the file's own
        return Stamps(dim, raw, units=units or ("month" if name == "month" else ""))
    if not np.isfinite(days).all():
        raise InputError(f"Some values of {name} in {place} are missing. It may be unfinished.")
    bounds = None
    if (stated := cf.bounds_of(dataset, name)) is not None and stated.shape[-1] == 2:
        units = cf.attribute(stated, "units") if cf.counts_from_a_date(stated) else units
        dated, ends = decoded(plain_values(stated).reshape(-1, 2), units, calendar.name)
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
