"""Dates in any CF calendar, as plain numbers.

Within a calendar a moment is a count of *days*. Between calendars it is a *date*: the months since
January of year 0, plus the days into the month over 32. A whole date is the start of a month.
"""

import re
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import cftime
import numpy as np
from numpy.typing import ArrayLike

from discrepant.core.arrays import Floats

_YEAR_LENGTHS = {
    "standard": 365.2425,
    "proleptic_gregorian": 365.2425,
    "julian": 365.25,
    "noleap": 365,
    "all_leap": 366,
    "360_day": 360,
}
_SPELLINGS = {
    **dict.fromkeys(["", "gregorian", "utc", "tai"], "standard"),
    **dict.fromkeys(["365_day", "365_days", "365", "no_leap"], "noleap"),
    **dict.fromkeys(["366_day", "366_days", "366"], "all_leap"),
    **dict.fromkeys(["360_days", "360"], "360_day"),
}
_CLOCK = re.compile(
    r"(?:[T_]?(\d\d?)(?::?(\d\d?)(?::?(\d\d?(?:\.\d*)?))?)?)?"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([-+]|(?<=\s))(\d\d??)(?::?(\d\d))?)?",
    re.IGNORECASE,
)
_SECONDS = 86_400
_UNIX_EPOCH = 2_440_588  # 1970-01-01 as a Julian day, which is what cftime counts in


@dataclass(frozen=True)
class Calendar:
    name: str

    @staticmethod
    def named(name: str) -> Calendar | None:
        name = _SPELLINGS.get(name.lower(), name.lower())
        return Calendar(name) if name in _YEAR_LENGTHS else None

    def day(self, year: int, month: int, day: int) -> int:
        with warnings.catch_warnings(action="ignore"):  # CF has no year 0, but climatologies use it
            date = cftime.datetime(year, month, day, calendar=self.name, has_year_zero=True)
            return date.toordinal()

    def days(self, dates: ArrayLike) -> Floats:
        """A date that this calendar lacks, such as 30 February, is the end of its month."""
        dates = np.asarray(dates, float)
        months = np.floor(dates)
        days = self._starts(months) + 32 * (dates - months)
        return to_seconds(np.minimum(days, self._starts(months + 1)))

    def dates(self, days: ArrayLike) -> Floats:
        days = np.asarray(days, float)
        months = np.floor((days - _start(self.name, 0)) * 12 / _YEAR_LENGTHS[self.name])
        while (off := 1 * (days >= self._starts(months + 1)) - (days < self._starts(months))).any():
            months = months + off
        return months + (days - self._starts(months)) / 32

    def moments(self, days: Floats) -> np.ndarray:
        """Days as a coordinate: NumPy's dates where the calendar is theirs, else cftime's."""
        seconds = np.round((days - _UNIX_EPOCH) * _SECONDS).astype("int64")
        if self.name in ("standard", "proleptic_gregorian") and (abs(seconds) < 9e9).all():
            return seconds.astype("datetime64[s]").astype("datetime64[ns]")
        seconds = np.round((days - _start(self.name, 12)) * _SECONDS).astype("int64")
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(cftime.num2date(seconds, "seconds since 0001-01-01", self.name))

    def _starts(self, months: Floats) -> Floats:
        distinct, places = np.unique(months, return_inverse=True)
        starts = np.array([_start(self.name, int(month)) for month in distinct], float)
        return starts[places].reshape(months.shape)


def days_of(moments: np.ndarray) -> tuple[Calendar, Floats]:
    """The calendar and days of NumPy's or cftime's dates."""
    if moments.dtype.kind == "M":
        since = (moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return Calendar("proleptic_gregorian"), to_seconds(since + _UNIX_EPOCH)
    days = np.reshape([_day(moment) for moment in moments.flat], moments.shape)
    return Calendar.named(moments.flat[0].calendar) or Calendar("standard"), to_seconds(days)


def time_of_day(clock: str) -> float:
    """What follows a date, such as ` 6`, `T24:00` or ` 12:00 -6:00`, as days after 00:00 UTC."""
    if not (found := _CLOCK.fullmatch(clock.strip())):
        raise ValueError(f"{clock!r} is not a time of day")
    hour, minute, second, sign, zone_hours, zone_minutes = found.groups("0")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return ((int(hour) * 60 + int(minute) - zone) * 60 + float(second)) / _SECONDS


def to_seconds(days: Floats) -> Floats:
    """Days rounded to whole seconds, so that equal moments are equal numbers."""
    return np.round(days * _SECONDS) / _SECONDS


def span_text(start: float, end: float) -> str:
    """Two dates in words, the second excluded: "2000-01 to 2001-12"."""
    whole_months = start % 1 == 0 and end % 1 == 0
    ends = []
    for date in (start, end - 1e-7 if end > start else end):
        month = int(np.floor(date))
        text = f"{month // 12:04}-{month % 12 + 1:02}"
        day = int((date - month) * 32 + 1e-7) + 1
        ends.append(text if whole_months or day > 31 else f"{text}-{day:02}")
    return " to ".join(dict.fromkeys(ends))


def _day(moment: Any) -> float:
    return moment.toordinal() + (moment.hour * 3600 + moment.minute * 60 + moment.second) / _SECONDS


@cache
def _start(calendar: str, month: int) -> int:
    return Calendar(calendar).day(month // 12, month % 12 + 1, 1)
