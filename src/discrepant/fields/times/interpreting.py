"""Telling, from its stamps and bounds, what kind of time axis a file has."""

import re
from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.times.calendars import Calendar, span_text, to_seconds
from discrepant.fields.times.cycles import dated_cycle, is_climatology, season_between, undated
from discrepant.fields.times.seasons import YEAR, Season
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import (
    LONGEST_MONTH,
    Mean,
    Series,
    Steps,
    Timeline,
)


def timeline(
    stamps: Stamps | None,
    season: Season | None,
    place: str,
    notes: Notes,
    method: str | None = None,
) -> Timeline:
    """Interpret stamps that are in order.

    `season` is what the file's name says, and `method` what `cell_methods` says of each step.
    """
    if stamps is None:
        return Mean(season=season)
    if stamps.calendar is None:
        return undated(stamps, season)
    calendar = stamps.calendar
    if _has_false_bounds(stamps, calendar, season):
        notes.add(f"The time bounds of {place} do not fit what it holds, and were not used.")
        stamps = replace(stamps, bounds=None, climatological=len(stamps.values) == 1)
    bounds = stamps.bounds
    if len(stamps.values) == 1 and (bounds is None or np.ptp(bounds) > LONGEST_MONTH):
        return _mean(stamps, calendar, season, place)
    if re.match("month|year", stamps.units) and calendar.name != "360_day":
        notes.add(f"Time in {place} is in {stamps.units}, taken as calendar months and years.")
    if stamps.climatological and 0 < np.ptp(stamps.values) < 1:  # the hours of an average day
        return Steps(Stamps(stamps.dim, np.round(stamps.values % 1 * 24, 4), units="hour"))
    if is_climatology(stamps, calendar):
        return dated_cycle(stamps, calendar, place)
    if method == "point" and len(stamps.values) > 1:
        return Series(stamps, calendar, _until_the_next(stamps.values), instants=True)
    if bounds is None:
        return _without_bounds(stamps, calendar, season, method, place, notes)
    if empty := int((np.diff(bounds) == 0).sum()):
        notes.add(f"In {place}, {counted(empty, 'time step')} of no length had no weight.")
    return Series(stamps, calendar, _on_month_starts(bounds, calendar))


def of_one_season(stamps: Stamps, season: Season | None) -> Stamps:
    """The stamps of a file with one mean a year, with the bounds that its season implies."""
    if (calendar := stamps.calendar) is None or season is None or stamps.bounds is not None:
        return stamps
    if (np.diff(stamps.values) < 360).any():
        return stamps
    starts = _season_starts(np.floor(calendar.dates(stamps.values)), season)
    return replace(stamps, bounds=calendar.days(starts[:, None] + [0, season.length]))


def _season_starts(months: Floats, season: Season) -> Floats:
    """Where the season begins that holds each month, or else that begins in its year."""
    into = (months - season.first) % 12
    return np.where(into < season.length, months - into, months - months % 12 + season.first)


def _mean(stamps: Stamps, calendar: Calendar, season: Season | None, place: str) -> Mean:
    if stamps.bounds is None:
        return Mean(stamps, season=season)
    start, end = np.round(calendar.dates(stamps.bounds[0]))
    if stamps.climatological or end - start < 12:
        part = season_between(start, end)
        if season and not np.isin(season.months, part.months).any():
            raise InputError(
                f"{place} is a mean for {season.name} by its name, but for {part.name} by its "
                "time bounds. Mend whichever is wrong."
            )
        season = season or (part if part.length < 12 else None)
    return Mean(stamps, (start, end), season)


def _has_false_bounds(stamps: Stamps, calendar: Calendar, season: Season | None) -> bool:
    """Whether the bounds were left from other times, or were averaged along with the data."""
    bounds, days = stamps.bounds, stamps.values
    if bounds is None or stamps.climatological or (length := np.median(np.diff(bounds))) > 366:
        return False
    if ((days < bounds[:, 0] - 1) | (days > bounds[:, 1] + 1)).mean() > 0.5:
        return True
    if len(days) == 1 and season:
        return bool(length <= LONGEST_MONTH or stamps.from_ncra)
    whole_months = length <= LONGEST_MONTH and (calendar.dates(bounds) % 1 == 0).all()
    apart = len(days) == 1 or np.median(np.diff(days)) > 1.5 * length
    return bool(stamps.from_ncra and apart and not whole_months)


def _on_month_starts(bounds: Floats, calendar: Calendar) -> Floats:
    """Bounds such as 1 to 31 January mean the whole month."""
    whole = calendar.days(np.round(calendar.dates(bounds)))
    near = (abs(whole - bounds) <= 1).all(axis=1) & (np.diff(bounds)[:, 0] >= 27)
    return np.where(near[:, None], whole, bounds)


def _until_the_next(days: Floats) -> Floats:
    gaps = np.diff(days)
    return np.column_stack([days, days + np.minimum(np.append(gaps, np.inf), np.median(gaps))])


def _without_bounds(
    stamps: Stamps,
    calendar: Calendar,
    season: Season | None,
    method: str | None,
    place: str,
    notes: Notes,
) -> Series:
    days = stamps.values
    gaps = np.diff(days)
    least = gaps.min()
    dates = calendar.dates(days)
    months = np.floor(dates)
    if least == 1 and (gaps % 1 == 0).all():
        return Series(stamps, calendar, np.floor(days)[:, None] + [0, 1])
    if 27 <= least <= LONGEST_MONTH and (np.diff(months) > 0).all():
        length, start = 1, months
        if (dates == months).all():
            outer = months[0] % 12, months[-1] % 12
            a_month_late = outer == (1, 0) and calendar.name == "noleap"
            ends = a_month_late or (stamps.from_cam and outer != (0, 11))
            start = months - ends
            notes.add(
                f"With no time bounds in {place}, a stamp on the first of a month was taken to "
                + ("end the month before, as in CAM's files." if ends else "begin that month.")
            )
    elif 89 <= least <= 92 and (np.diff(months) % 3 == 0).all():
        length, start = 3, months - (dates > months) - (dates - months > 0.8)
    elif 360 <= least <= 366:
        month = int(months[0] % 12)  # annual means are stamped at the start, middle or end
        part = season or (YEAR if month in (0, 5, 6, 11) else Season(month, 1))
        length, start = part.length, _season_starts(months, part)
    else:
        # Steps that fill a day, and are stamped half a step into it, as 00:30 and 01:30 are.
        centred = least < 1 and np.allclose(days % 1 / least % 1, 0.5, atol=0.02)
        if are_means := method not in (None, "sum"):
            how = "be centred on" if centred else "begin at"
            notes.add(f"With no time bounds in {place}, each mean was taken to {how} its stamp.")
        bounds = to_seconds(_until_the_next(days) - centred * least / 2)
        return Series(stamps, calendar, bounds, instants=not are_means)
    if least > LONGEST_MONTH:
        first = span_text(start[0], start[0] + length)
        notes.add(
            f"With no time bounds in {place}, the first step was taken to be {first}. If it is "
            "another span, such as a water year, give the bounds."
        )
    return Series(stamps, calendar, calendar.days(start[:, None] + [0, length]))
