"""Telling a climatology from a series, and which part of the year each of its steps stands for."""

import numpy as np

from discrepant.core.errors import InputError
from discrepant.fields.labels import as_text
from discrepant.fields.times.calendars import Calendar
from discrepant.fields.times.seasons import MONTH_DAYS, YEAR, Season, season_named
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import (
    Cycle,
    Mean,
    Span,
    Steps,
    Timeline,
)


def undated(stamps: Stamps, season: Season | None) -> Timeline:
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


def season_between(start: float, end: float) -> Season:
    """CF section 7.4: a climatology's bounds are its season's start and end, years apart."""
    length = int(end - start) % 12
    return Season(int(start) % 12, length) if length else YEAR


def is_climatology(stamps: Stamps, calendar: Calendar) -> bool:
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


def dated_cycle(stamps: Stamps, calendar: Calendar, place: str) -> Cycle:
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
        seasons = tuple(season_between(start, end) for start, end in np.round(dates))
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
