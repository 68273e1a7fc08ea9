"""Telling, from its stamps and bounds, what kind of time axis a file has."""

import re
from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.times.calendars import Calendar, span_text, to_seconds
from discrepant.fields.times.seasons import MONTH_DAYS, YEAR, Season, season_named
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import (
    LONGEST_MONTH,
    Cycle,
    Mean,
    Series,
    Span,
    Steps,
    Timeline,
)
from discrepant.fields.weights import as_text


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
        return _undated(stamps, season)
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
    if _is_climatology(stamps, calendar):
        return _cycle(stamps, calendar, place)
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


def _undated(stamps: Stamps, season: Season | None) -> Timeline:
    values = stamps.values
    numbers = values.dtype.kind in "iuf"
    seasons = [] if numbers else [season_named(label) for label in as_text(values)]
    if numbers and _counts_months(values, stamps.units):
        seasons = [Season(month, 1) for month in range(12)]
    elif numbers and stamps.units.lower() in ("month", "months") and _within(values, 1, 12):
        seasons = [Season(int(month) - 1, 1) for month in values]
    known = tuple(each for each in seasons if each is not None)
    if len(values) == 1 and stamps.dim != "season":
        return Mean(stamps, season=known[0] if known else season)
    return _of_seasons(stamps, known, stamps.years) if len(known) == len(values) else Steps(stamps)


def _counts_months(values: np.ndarray, units: str) -> bool:
    """Whether twelve numbers run from January to December, in months or in days."""
    if len(values) != 12 or (not units.lower().startswith(("month", "day")) and units):
        return False
    steps = np.diff(values)
    by_month = (steps == 1).all() and 0 <= values[0] <= 1 and not units.lower().startswith("day")
    return bool(by_month or (_within(steps, 28, 31) and 0 <= values[0] < 31))


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(((values >= low) & (values <= high)).all())


def _of_seasons(stamps: Stamps, seasons: tuple[Season, ...], span: Span | None = None) -> Cycle:
    days = [MONTH_DAYS * np.isin(np.arange(12), season.months) for season in seasons]
    return Cycle(stamps, np.transpose(days), seasons, span)


def _mean(stamps: Stamps, calendar: Calendar, season: Season | None, place: str) -> Mean:
    if stamps.bounds is None:
        return Mean(stamps, season=season)
    start, end = np.round(calendar.dates(stamps.bounds[0]))
    if stamps.climatological or end - start < 12:
        part = _season_between(start, end)
        if season and not np.isin(season.months, part.months).any():
            raise InputError(
                f"{place} is a mean for {season.name} by its name, but for {part.name} by its "
                "time bounds. Mend whichever is wrong."
            )
        season = season or (part if part.length < 12 else None)
    return Mean(stamps, (start, end), season)


def _season_between(start: float, end: float) -> Season:
    """CF section 7.4: a climatology's bounds are its season's start and end, years apart."""
    length = int(end - start) % 12
    return Season(int(start) % 12, length) if length else YEAR


def _is_climatology(stamps: Stamps, calendar: Calendar) -> bool:
    bounds = stamps.bounds
    if np.ptp(stamps.values) < 366 and bounds is None:
        # Year 0 or 1 marks a climatology, unless a model began to count there.
        early = calendar.dates(stamps.values.max()) < 24 and not stamps.from_cam
        return stamps.climatological or bool(early and len(stamps.values) == 12)
    if bounds is None or len(bounds) < 2:
        return stamps.climatological
    overlapping = np.diff(bounds).min() > 366 and np.ptp(bounds[:, 0]) < 366
    # CF also marks a series of monthly extremes as climatological.
    is_series = np.diff(bounds).max() <= 366 and np.ptp(bounds) > 397
    return bool(overlapping or (stamps.climatological and not is_series))


def _cycle(stamps: Stamps, calendar: Calendar, place: str) -> Cycle:
    dates = calendar.dates(stamps.values if stamps.bounds is None else stamps.bounds)
    if len(dates) > 12:  # days or pentads, which count for the month that they begin in
        if stamps.bounds is not None and ((np.diff(dates) + 0.5) % 12 > 1.6).any():
            raise InputError(
                f"The climatology in {place} has {len(dates)} steps that each span several months, "
                "as the hours of each season do. Keep one step a season, or one season's hours."
            )
        months = np.floor(dates.reshape(len(dates), -1)[:, 0]).astype(int) % 12
        inside = months == np.arange(12)[:, None]
        days = MONTH_DAYS[:, None] * inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
        return Cycle(stamps, days, tuple(Season(int(month), 1) for month in np.unique(months)))
    starts = dates if stamps.bounds is None else np.round(dates[:, 0])
    length = 3 if len(dates) == 4 and _within(np.diff(starts), 2.5, 3.5) else 1
    span = None
    if stamps.bounds is None:
        seasons = tuple(Season(int(date - length // 2) % 12, length) for date in dates)
    else:
        seasons = tuple(_season_between(start, end) for start, end in np.round(dates))
        span = float(np.round(dates.min())), float(np.round(dates.max()))
        if len(dates) == 12 and set(seasons) == {YEAR}:  # NOAA's end where the last month begins
            seasons, span = (
                tuple(Season(int(start) % 12, 1) for start in starts),
                (span[0], span[1] + 1),
            )
    if len(set(seasons)) < len(seasons):
        raise InputError(
            f"The climatology in {place} does not say which months each of its steps stands for. "
            "If each file is one season, put DJF, MAM, JJA or SON in its name."
        )
    return _of_seasons(stamps, seasons, span)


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
