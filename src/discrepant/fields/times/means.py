"""Seasonal and annual means, weighted by the length of each month."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Floats, Integers, Variable
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.fields.times.calendars import span_text
from discrepant.fields.times.plan import WHOLE, shared_by_members
from discrepant.fields.times.seasons import MONTH_DAYS, Season
from discrepant.fields.times.timelines import LONGEST_MONTH, Cycle, Series, Span, Timeline
from discrepant.fields.weights import Weights, picking, scaled


def season_labels(seasons: Sequence[Season]) -> Variable:
    return xr.Variable("season", [season.name for season in seasons])


def months_covered(lines: Mapping[Series, int], period: Span, *, least: float = WHOLE) -> Integers:
    """The months of the period that these members' records have, as whole dates."""
    starts, ends = np.transpose([line.span for line in lines])
    first, after = max(np.floor(starts.min()), period[0]), min(np.ceil(ends.max()), period[1])
    months = np.arange(first, max(first, after)).astype(int)
    covered = np.array([line.days_within(_intervals(months))[1] >= least for line in lines])
    return months[shared_by_members(covered, np.array(list(lines.values())))]


def whole_seasons(season: Season, months: Integers) -> Integers:
    """A row for each time that every month of the season is among `months`."""
    rows = months[months % 12 == season.first, None] + np.arange(season.length)
    return rows[np.isin(rows, months).all(axis=1)]


def season_months(season: Season, months: Integers, place: str, notes: Notes) -> Integers:
    """The months of every whole season in a record. What is left over is dropped, and noted."""
    used = whole_seasons(season, months).ravel()
    word = "year" if season.length == 12 else season.name
    if not len(used):
        has = f"only {span_text(months[0], months[-1] + 1)}" if len(months) else "no whole month"
        raise InputError(
            f"There is no whole {word} in {place}: {has} can be used. To take each month from "
            "whichever years have it, as in a climatology, give --period any."
        )
    note = (
        f"{season.name} is the mean of {counted(len(used) // season.length, f'whole {word}')} in "
        f"{place}, {span_text(used[0], used[-1] + 1)}, weighted by month length."
    )
    stubs = np.setdiff1d(months[np.isin(months % 12, season.months)], used)
    if len(stubs):
        runs = np.split(stubs, np.flatnonzero(np.diff(stubs) > 1) + 1)
        dropped = listing((span_text(run[0], run[-1] + 1) for run in runs), most=4)
        note += f" Dropped as incomplete: {dropped}."
    notes.add(note)
    return used


def by_month(line: Series, season: Season, months: Integers, place: str) -> Weights | None:
    """Each step's days in each of the months, or None if the record lacks some."""
    weights, covered = line.days_within(_intervals(months))
    lengths, used = np.diff(line.bounds)[:, 0], weights.sum(axis=0)
    if ((lengths > LONGEST_MONTH) & (used > 0) & (used < WHOLE * lengths)).any():
        raise InputError(
            f"{season.name} cannot be taken from {place}, whose time steps are "
            f"{line.step:.0f} days long and do not fit within it."
        )
    return weights if (covered >= WHOLE).all() else None


def by_calendar_month(weights: Weights, months: Integers, covered: Floats | None = None) -> Weights:
    """Twelve rows from a row a month, each month of the year counting by its mean length."""
    folding = picking(months % 12, 12).T.tocsr()
    years = folding @ (np.ones(len(months)) if covered is None else covered)
    return scaled(folding @ weights, years)


def whole_record(
    lines: Mapping[Series, int], period: Span, place: str, notes: Notes
) -> dict[Timeline, Weights]:
    """Twelve rows for each record, whose sum is its mean over time."""
    months = months_covered(lines, period, least=1e-9 if len(lines) == 1 else WHOLE)
    first = next(iter(lines))
    if not len(months):
        raise InputError(f"No time of {place} ({span_text(*first.span)}) lies in the period.")
    weights: dict[Timeline, Weights] = {}
    all_year = len(np.unique(months_covered(lines, period) % 12)) == 12
    for line in lines:
        days, covered = line.days_within(_intervals(months))
        if len(lines) == 1 or (covered >= WHOLE).all():
            # A record of 18 months must not count one half of the year twice.
            shares = covered if all_year else np.zeros(len(months))
            weights[line] = by_calendar_month(days, months, shares)
    start, end = months[0], months[-1] + 1
    if len(lines) == 1:
        start, end = max(start, first.span[0]), min(end, first.span[1])
    how = (
        "each month of the year weighted by its length"
        if all_year
        else "which is less than a year: the other side should be for the same part of the year"
    )
    notes.add(f"Took the mean over time of {place}, {span_text(start, end)}, {how}.")
    return weights


def from_cycle(cycle: Cycle, season: Season) -> Weights | None:
    """A row for each month of the season, or None if the climatology's steps do not make it up."""
    if season in cycle.seasons and len(cycle.seasons) == cycle.days.shape[1]:
        chosen = np.array([each == season for each in cycle.seasons])
    else:
        chosen = np.delete(cycle.days, season.months, axis=0).sum(axis=0) == 0
    days = (cycle.days * chosen)[season.months]
    whole = np.allclose(days.sum(axis=1), MONTH_DAYS[season.months])
    return sparse.csr_array(days) if whole else None


def _intervals(months: Integers) -> Floats:
    return months[:, None] + np.array([0.0, 1.0])
