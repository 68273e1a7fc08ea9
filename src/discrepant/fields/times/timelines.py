"""What a time axis means: dated steps, a year's cycle, a single mean, or steps without dates."""

from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.fields.times.calendars import Calendar
from discrepant.fields.times.seasons import MONTH_DAYS, YEAR, Season
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.weights import Weights, overlaps

LONGEST_MONTH = 32.0

type Span = tuple[float, float]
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


type Timeline = Series | Cycle | Mean | Steps


def step_length(line: Timeline) -> float | None:
    """The days that one step stands for, in each year if it is a mean over years."""
    if isinstance(line, Series):
        return line.step
    if isinstance(line, Cycle):
        return float(np.median(line.days.sum(axis=0)))
    return MONTH_DAYS[(line.season or YEAR).months].sum() if isinstance(line, Mean) else None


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
