"""Times as files write them, turned into a calendar and its days."""

import re
from datetime import date

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Variable
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.fields.times.calendars import Calendar, days_of, time_of_day, to_seconds
from discrepant.fields.units import conversion

_SINCE = re.compile(
    rf"(?P<unit>.+?){cf.SINCE}(?:(\d{{4}})(\d\d)(\d\d)|(-?\d+)(?:[-/](\d+)(?:[-/](\d+))?)?)"
    r"(?P<clock>.*)",
    re.IGNORECASE,
)
_MONTHS = {"month": 1, "mon": 1, "year": 12, "yr": 12, "common_year": 12}
_JULIAN_DAY_ZERO = -4713  # to those who count no year 0, as cftime and UDUNITS do not
_MOST_DAYS = 1e8
_DATE_TEXT = re.compile(r"(\d{4})-(\d\d)-(\d\d)(.*)")


def plain_values(time: Variable) -> np.ndarray:
    """The values, with Python's and pandas' dates as NumPy's, in UTC."""
    zoned = isinstance(time.dtype, pd.DatetimeTZDtype)
    raw = np.atleast_1d(np.asarray(time.data, object) if zoned else time.values)
    if raw.dtype.kind != "O" or not (raw.size and isinstance(raw.flat[0], date | pd.Period)):
        return raw
    moments = [each.start_time if isinstance(each, pd.Period) else each for each in raw.flat]
    return pd.to_datetime(moments, utc=True).tz_localize(None).to_numpy().reshape(raw.shape)


def decoded(raw: np.ndarray, units: str, calendar_name: str) -> tuple[Calendar | None, Floats]:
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
