"""What a time axis means: dated steps, a year's cycle, a single mean, or steps without dates."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.times.calendars import Calendar, span_text
from discrepant.fields.times.seasons import MONTH_DAYS, YEAR, Season, season_named
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.weights import Weights, as_text, overlaps

LONGEST_MONTH = 32.0

Span: TypeAlias = tuple[float, float]
"""Two dates, the second excluded."""


@dataclass(frozen=True, eq=False)
class Series:
    """Steps that each have their dates."""

    stamps: Stamps
    calendar: Calendar
    bounds: Floats
    """Each step's start and end, in days."""
    instants: bool = False
    """Whether the steps are moments, whose bounds only say how long each stands for."""

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.bounds)))

    @property
    def span(self) -> Span:
        start, end = self.calendar.dates([self.bounds.min(), self.bounds.max()])
        return start, end

    def days_within(self, intervals: Floats) -> tuple[Weights, Floats]:
        """Each step's days in each interval of dates, and the share of the interval covered."""
        days = self.calendar.days(intervals)
        weights, lengths = overlaps(days, self.bounds), np.diff(days)[:, 0]
        return weights, weights.sum(axis=1) / np.where(lengths > 0, lengths, np.inf)


@dataclass(frozen=True, eq=False)
class Cycle:
    """A climatology: steps that each stand for part of every year."""

    stamps: Stamps
    days: Floats
    """The days of each calendar month (a row) that each step (a column) stands for."""
    seasons: tuple[Season, ...]
    """The finest seasons that it tells apart."""
    span: Span | None = None


@dataclass(frozen=True, eq=False)
class Mean:
    """No time axis, or one step that is not a particular day or month."""

    stamps: Stamps | None = None
    span: Span | None = None
    season: Season | None = None


@dataclass(frozen=True, eq=False)
class Steps:
    """Times that are not dates, such as seconds from the start of a run."""

    stamps: Stamps


Timeline: TypeAlias = Series | Cycle | Mean | Steps


def timeline(stamps: Stamps | None, season: Season | None, place: str, notes: Notes) -> Timeline:
    """Interpret stamps that are in order. `season` is what the file's name says, if anything."""
    if stamps is None:
        return Mean(season=season)
    if stamps.calendar is None:
        return _undated(stamps, season)
    calendar, bounds = stamps.calendar, stamps.bounds
    if len(stamps.values) == 1 and (bounds is None or np.ptp(bounds) > LONGEST_MONTH):
        return _mean(stamps, calendar, season)
    if re.match("month|year", stamps.units) and calendar.name != "360_day":
        notes.add(f"Time in {place} is in {stamps.units}, taken as calendar months and years.")
    if stamps.climatological and 0 < np.ptp(stamps.values) < 1:  # the hours of an average day
        return Steps(Stamps(stamps.dim, np.round(stamps.values % 1 * 24, 4), units="hour"))
    if _is_climatology(stamps, calendar):
        return _cycle(stamps, calendar, place)
    if bounds is None:
        return _without_bounds(stamps, calendar, place, notes)
    if empty := int((np.diff(bounds) == 0).sum()):
        notes.add(f"In {place}, {counted(empty, 'time step')} of no length had no weight.")
    return Series(stamps, calendar, _on_month_starts(bounds, calendar))


def month_lengths(line: Timeline) -> Floats:
    """The days in a month at each step: February's for a day in February, the mean for a year."""
    if isinstance(line, Series):
        dates = line.calendar.dates(line.bounds)
        first = np.floor(dates[:, 0])
        count = np.maximum(np.round(dates[:, 1] - first), 1)
        return (line.calendar.days(first + count) - line.calendar.days(first)) / count
    if isinstance(line, Cycle):
        return MONTH_DAYS @ (line.days > 0) / (line.days > 0).sum(axis=0)
    season = line.season if isinstance(line, Mean) and line.season else YEAR
    steps = 1 if line.stamps is None else len(line.stamps.values)
    return np.full(steps, MONTH_DAYS[season.months].mean())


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
    return _of_seasons(stamps, known) if len(known) == len(values) else Steps(stamps)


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


def _mean(stamps: Stamps, calendar: Calendar, season: Season | None) -> Mean:
    if stamps.bounds is None:
        return Mean(stamps, season=season)
    start, end = np.round(calendar.dates(stamps.bounds[0]))
    if stamps.climatological or end - start < 12:
        part = _season_between(start, end)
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
        span = np.round(dates.min()), np.round(dates.max())
        if len(dates) == 12 and set(seasons) == {YEAR}:  # NOAA's end where the last month begins
            seasons, span = (
                tuple(Season(int(start) % 12, 1) for start in starts),
                (span[0], span[1] + 1),
            )
    if len(set(seasons)) < len(seasons):
        raise InputError(
            f"The climatology in {place} does not say which months each of its steps stands for. "
            "If each file is one season, check one season at a time."
        )
    return _of_seasons(stamps, seasons, span)


def _on_month_starts(bounds: Floats, calendar: Calendar) -> Floats:
    """Bounds such as 1 to 31 January mean the whole month."""
    whole = calendar.days(np.round(calendar.dates(bounds)))
    near = (abs(whole - bounds) <= 1).all(axis=1) & (np.diff(bounds)[:, 0] >= 27)
    return np.where(near[:, None], whole, bounds)


def _without_bounds(stamps: Stamps, calendar: Calendar, place: str, notes: Notes) -> Series:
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
            a_month_late = months[0] % 12 == 1 and months[-1] % 12 == 0
            ends = stamps.from_cam or (a_month_late and calendar.name == "noleap")
            start = months - ends
            notes.add(
                f"With no time bounds in {place}, a stamp on the first of a month was taken to "
                + ("end the month before, as in CAM's files." if ends else "begin that month.")
            )
    elif 89 <= least <= 92 and (np.diff(months) % 3 == 0).all():
        length, start = 3, months - (dates > months)
    elif 360 <= least <= 366:
        length, start = 12, months - months % 12
    else:
        lengths = np.minimum(np.append(gaps, np.inf), np.median(gaps))
        return Series(stamps, calendar, np.column_stack([days, days + lengths]), instants=True)
    if length > 1:
        first = span_text(start[0], start[0] + length)
        notes.add(f"With no time bounds in {place}, the first step was taken to be {first}.")
    return Series(stamps, calendar, calendar.days(start[:, None] + [0, length]))
