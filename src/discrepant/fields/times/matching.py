"""Choosing what to compare in time, from what each side has and what was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.times import means
from discrepant.fields.times.calendars import span_text
from discrepant.fields.times.plan import TimePlan, no_common_period
from discrepant.fields.times.seasons import YEAR, Season
from discrepant.fields.times.steps import dated_steps, undated_steps
from discrepant.fields.times.timelines import (
    LONGEST_MONTH,
    Cycle,
    Mean,
    Series,
    Span,
    Steps,
    Timeline,
)
from discrepant.fields.weights import Weights, picking


@dataclass(frozen=True)
class TimeRequest:
    seasons: tuple[Season, ...]
    period: Span
    any_years: bool
    """Whether each record stands for its own climate, whichever years it covers."""


@dataclass(frozen=True)
class _SideTimes:
    place: str
    lines: Mapping[Timeline, int]
    """The timelines, and how many members have each."""

    @property
    def usual(self) -> Timeline:
        return max(self.lines, key=lambda line: self.lines[line])

    def of[Kind](self, kind: type[Kind]) -> dict[Kind, int]:
        return {line: count for line, count in self.lines.items() if isinstance(line, kind)}


def plan_time(
    ensemble: Mapping[Timeline, int], observed: Timeline, request: TimeRequest, notes: Notes
) -> TimePlan:
    """`ensemble` gives each distinct timeline, and the number of members that have it."""
    runs, seen = _SideTimes(ENSEMBLE, ensemble), _SideTimes(OBSERVATIONS, {observed: 1})
    usual = runs.usual
    if len(stated := {line.season.name for line in runs.of(Mean) if line.season}) > 1:
        raise InputError(
            f"By their names, the ensemble's members are means for {listing(sorted(stated))}. "
            "Give every member a file for each season."
        )
    if _undated(usual, observed, request):
        return undated_steps(ensemble, observed, notes)
    if isinstance(usual, Series) and isinstance(observed, Series) and not request.any_years:
        if request.seasons:
            return _same_years(runs.of(Series), observed, request, notes)
        return dated_steps(runs.of(Series), observed, request.period, notes)
    if not request.seasons and (plan := _snapshot(runs, seen, notes)):
        return plan
    if np.isfinite(request.period).any() and not (runs.of(Series) or seen.of(Series)):
        raise InputError("A period was given, but neither side has dated time steps to choose.")
    return _by_time_of_year(runs, seen, request, notes)


def _undated(usual: Timeline, observed: Timeline, request: TimeRequest) -> bool:
    asked = bool(request.seasons) or np.isfinite(request.period).any()
    for line, place in (usual, ENSEMBLE), (observed, OBSERVATIONS):
        if isinstance(line, Steps) and asked:
            raise InputError(
                f"Seasons and periods need dates, but {line.stamps.dim} in {place} has "
                f"{f'the units {line.stamps.units!r}' if line.stamps.units else 'no units'}. Give "
                "it CF units, such as 'days since 2000-01-01', and a known calendar."
            )
    if isinstance(usual, Cycle) and isinstance(observed, Cycle) and not asked:
        stamps = usual.stamps, observed.stamps
        numbered = all(not each.calendar and each.values.dtype.kind in "iuf" for each in stamps)
        return numbered and np.array_equal(usual.stamps.values, observed.stamps.values)
    return isinstance(usual, Steps) or isinstance(observed, Steps)


def _same_years(
    ensemble: Mapping[Series, int], observed: Series, request: TimeRequest, notes: Notes
) -> TimePlan:
    months = means.months_covered({observed: 1}, request.period)
    if len(months):
        months = np.intersect1d(months, means.months_covered(ensemble, (months[0], months[-1] + 1)))
    if not len(months):
        raise no_common_period(ensemble, observed, request.period)
    notes.add(f"Used the period that both sides cover, {span_text(months[0], months[-1] + 1)}.")
    used = {
        each: means.season_months(each, months, "that period", notes) for each in request.seasons
    }
    weights: dict[Timeline, Weights] = {}
    for line in (*ensemble, observed):
        place = OBSERVATIONS if line is observed else ENSEMBLE
        parts = [means.by_month(line, season, each, place) for season, each in used.items()]
        if len(found := [part for part in parts if part is not None]) == len(parts):
            weights[line] = sparse.vstack(found, format="csr")
    times = np.repeat(np.arange(len(used)), [len(each) for each in used.values()])
    monthly = all(line.step <= LONGEST_MONTH for line in ensemble)
    return TimePlan(weights, times, means.season_labels(request.seasons), monthly)


def _snapshot(runs: _SideTimes, seen: _SideTimes, notes: Notes) -> TimePlan | None:
    """One side's only time is exactly one of the other side's steps."""
    for single, record in (runs, seen), (seen, runs):
        line, series = single.usual, record.of(Series)
        if not (series and isinstance(line, Mean) and line.stamps and line.stamps.calendar):
            continue
        if line.span or line.season or line.stamps.climatological:
            continue
        date = line.stamps.calendar.dates(line.stamps.values)[0]
        weights: dict[Timeline, Weights] = {}
        for each in series:
            step = np.flatnonzero(each.stamps.values == each.calendar.days(date))
            if len(step):
                weights[each] = picking(step[:1], len(each.bounds))
        if weights:
            notes.add(
                f"The only time of {single.place}, {span_text(date, date + 1e-6)}, is a step of "
                f"{record.place}, so that step was compared. For the mean, give --seasons ANN."
            )
            return TimePlan(weights | _as_they_are(single, 1), np.zeros(1, int))
    return None


def _by_time_of_year(
    runs: _SideTimes, seen: _SideTimes, request: TimeRequest, notes: Notes
) -> TimePlan:
    """At least one side has no particular years, so the parts are months of the year."""
    seasons = request.seasons or _seasons_on_offer(runs, seen, request, notes)
    weights: dict[Timeline, Weights] = {}
    for side, other in (runs, seen), (seen, runs):
        period = _years_to_use(side, other, request, notes)
        if isinstance(side.usual, Mean):
            _check_mean(side.usual, seasons, side.place, other, notes)
            weights |= _as_they_are(side, sum(each.length for each in seasons) or 12)
        elif isinstance(side.usual, Cycle):
            weights |= _from_cycles(side, seasons or (YEAR,), notes)
        elif seasons:
            weights |= _from_series(side, seasons, replace(request, period=period), notes)
        else:
            weights |= means.whole_record(side.of(Series), period, side.place, notes)
    times = np.repeat(np.arange(len(seasons) or 1), [each.length for each in seasons] or 12)
    labelled = request.seasons or (seasons and not (runs.of(Mean) or seen.of(Mean)))
    coordinate = means.season_labels(seasons) if labelled else None
    return TimePlan(weights, times, coordinate, ensemble_has_parts=_is_monthly(runs.usual))


def _is_monthly(line: Timeline) -> bool:
    if isinstance(line, Cycle):
        return all(season.length == 1 for season in line.seasons)
    return isinstance(line, Series) and line.step <= LONGEST_MONTH


def _seasons_on_offer(
    runs: _SideTimes, seen: _SideTimes, request: TimeRequest, notes: Notes
) -> tuple[Season, ...]:
    """What to compare when no season is asked for. Nothing means the mean over all time."""
    lines = seen.usual, runs.usual
    if stated := [line.season for line in lines if isinstance(line, Mean) and line.season]:
        return (stated[0],)
    cycles = [line for line in lines if isinstance(line, Cycle)]
    if not cycles or any(isinstance(line, Mean) for line in lines):
        return ()
    if any(isinstance(line, Series) and line.step > 3 * LONGEST_MONTH for line in lines):
        return (YEAR,)
    offered = max(cycles, key=lambda cycle: cycle.seasons[0].length).seasons
    shared = tuple(s for s in offered if all(_has(side, s, request) for side in (runs, seen)))
    if shared and len(shared) < max(len(cycle.seasons) for cycle in cycles):
        notes.add(f"Compared the seasons on both sides: {listing(s.name for s in shared)}.")
    return shared or offered


def _has(side: _SideTimes, season: Season, request: TimeRequest) -> bool:
    if isinstance(side.usual, Cycle):
        return means.from_cycle(side.usual, season) is not None
    months = means.months_covered(side.of(Series), request.period)
    return bool(np.isin(season.months, months % 12).all())


def _years_to_use(side: _SideTimes, other: _SideTimes, request: TimeRequest, notes: Notes) -> Span:
    """The years that the other side is a mean of, if this record has them."""
    span = other.usual.span if isinstance(other.usual, Mean | Cycle) else None
    if not (span and side.of(Series)) or request.any_years or np.isfinite(request.period).any():
        return request.period
    if len(means.months_covered(side.of(Series), span)) == span[1] - span[0]:
        return span
    if span[0] >= 24:  # years 0 and 1 stand for any
        notes.add(f"The means of {other.place} are for {span_text(*span)}, unlike {side.place}.")
    return request.period


def _check_mean(
    line: Mean, seasons: Sequence[Season], place: str, other: _SideTimes, notes: Notes
) -> None:
    names = listing(season.name for season in seasons)
    if len(seasons) > 1:
        raise InputError(f"There is no time axis in {place} to take {names} from.")
    if line.season and seasons[0] != line.season:
        raise InputError(
            f"By its name or its time bounds, the mean in {place} is for {line.season.name}, "
            f"so it cannot be compared for {names}."
        )
    if not isinstance(other.usual, Mean) or (seasons and not line.season):
        kind = f"a mean for {names}" if seasons else "a time mean"
        notes.add(f"With no time axis, the values of {place} were taken to be {kind}.")


def _as_they_are(side: _SideTimes, parts: int) -> dict[Timeline, Weights]:
    return dict.fromkeys(side.of(Mean), picking(np.zeros(parts, int), 1))


def _from_cycles(
    side: _SideTimes, seasons: Sequence[Season], notes: Notes
) -> dict[Timeline, Weights]:
    weights: dict[Timeline, Weights] = {}
    for cycle in side.of(Cycle):
        parts = [means.from_cycle(cycle, season) for season in seasons]
        lacking = [season.name for season, part in zip(seasons, parts, strict=True) if part is None]
        if not lacking:
            weights[cycle] = sparse.vstack([e for e in parts if e is not None], format="csr")
        elif cycle is side.usual:
            has = listing((season.name for season in cycle.seasons), most=12)
            raise InputError(
                f"{listing(lacking)} cannot be made from the climatology of {side.place}, which "
                f"has {has}. Choose with --seasons."
            )
        if cycle.stamps.calendar is None and cycle.stamps.values.dtype.kind in "iuf":
            notes.add(f"The time steps of {side.place} were taken to be months of the year.")
        if made := [season.words for season in seasons if season not in cycle.seasons]:
            notes.add(
                f"Averaged the climatology of {side.place} to {listing(made)}, weighted by month "
                "length."
            )
    return weights


def _from_series(
    side: _SideTimes, seasons: Sequence[Season], request: TimeRequest, notes: Notes
) -> dict[Timeline, Weights]:
    months = means.months_covered(side.of(Series), request.period)
    parts: dict[Series, list[Weights]] = {line: [] for line in side.of(Series)}
    for season in seasons:
        used = months[np.isin(months % 12, season.months)]
        loosely = season.length == 1 or (request.any_years and _is_monthly(side.usual))
        if loosely and len(np.unique(used % 12)) == season.length:
            span = span_text(months[0], months[-1] + 1)
            notes.add(f"Averaged each month of the year in {side.place} over {span}.")
        else:
            used = means.season_months(season, months, side.place, notes)
        for line, found in parts.items():
            if (weights := means.by_month(line, season, used, side.place)) is not None:
                found.append(means.by_calendar_month(weights, used)[season.months])
    return {
        line: sparse.vstack(found, format="csr")
        for line, found in parts.items()
        if len(found) == len(seasons)
    }
