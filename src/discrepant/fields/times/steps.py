"""Comparing two records step by step."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.labels import shared_positions
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.times.calendars import span_text
from discrepant.fields.times.plan import WHOLE, TimePlan, no_common_period, shared_by_members
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import Mean, Series, Span, Timeline
from discrepant.fields.units import conversion
from discrepant.fields.weights import Weights, picking

_SECOND = 1 / 86_400 / 32  # as a difference of dates
_ROUNDING = 180 * _SECOND  # of a century of days in single precision


def dated_steps(
    ensemble: Mapping[Series, int], observed: Series, period: Span, notes: Notes
) -> TimePlan:
    """Compare on the steps of whichever side has the longer ones, where both have them."""
    usual = max(ensemble, key=lambda line: ensemble[line])
    coarser = usual if usual.step > 1.2 * observed.step else observed
    intervals = coarser.calendar.dates(coarser.bounds)
    found = {line: _weights(line, coarser, intervals) for line in (*ensemble, observed)}
    wanted = (found[observed][1] >= WHOLE) & (intervals[:, 0] >= period[0])
    wanted &= intervals[:, 1] <= period[1]
    covered = np.array([wanted & (found[line][1] >= WHOLE) for line in ensemble])
    steps = np.flatnonzero(shared_by_members(covered, np.array(list(ensemble.values()))))
    if not len(steps):
        raise no_common_period(ensemble, observed, period)
    weights: dict[Timeline, Weights] = {
        line: each[steps] for line, (each, share) in found.items() if (share[steps] >= WHOLE).all()
    }
    span = span_text(intervals[steps[0], 0], intervals[steps[-1], 1])
    notes.add(f"Compared the {counted(len(steps), 'time step')} that both sides have, {span}.")
    for line, place in (usual, ENSEMBLE), (observed, OBSERVATIONS):
        if line in weights and weights[line].nnz > len(steps):
            notes.add(f"Averaged the time steps of {place} over those of the other side.")
    if coarser.instants and usual.step != observed.step:
        place = OBSERVATIONS if coarser is observed else ENSEMBLE
        notes.add(f"The values of {place} were taken to be instantaneous.")
    moments = coarser.calendar.moments(coarser.stamps.values[steps])
    coordinate = xr.Variable((observed.stamps.dim or "time",), moments)
    return TimePlan(weights, np.arange(len(steps)), coordinate)


def _weights(line: Series, coarser: Series, intervals: Floats) -> tuple[Weights, Floats]:
    """The weight of each of a record's steps in each interval, and the share of it covered."""
    if coarser.instants and not line.instants:  # each moment takes the step that it falls in
        moments = coarser.calendar.dates(coarser.stamps.values)
        return line.days_within(moments[:, None] + [0, 10 * _SECOND])
    # Running means overlap, and would be smoothed again by their neighbours.
    is_running = (
        len(line.bounds) > 1
        and (line.bounds[1:, 0] < line.bounds[:-1].mean(axis=1) + 0.25 * line.step).all()
    )
    if coarser.instants or ((line.instants or is_running) and line.step > 0.8 * coarser.step):
        dates = (each.calendar.dates(each.stamps.values) for each in (line, coarser))
        here, there = shared_positions(*dates, tolerance=_ROUNDING)
        if len(here):
            shape = len(intervals), len(line.bounds)
            weights = sparse.csr_array((np.ones(len(here)), (there, here)), shape=shape)
            return weights, weights.sum(axis=1)
    return line.days_within(intervals)


def undated_steps(ensemble: Mapping[Timeline, int], observed: Timeline, notes: Notes) -> TimePlan:
    """Match times that are not dates by their values, or average them if one side has none."""
    usual = max(ensemble, key=lambda line: ensemble[line])
    if isinstance(usual, Mean) or isinstance(observed, Mean):
        place = OBSERVATIONS if isinstance(usual, Mean) else ENSEMBLE
        notes.add(
            f"Averaged the time axis of {place}, because the other side has none. Its steps are "
            "not dates, so they have equal weights."
        )
        lines = (*ensemble, observed)
        equal = {line: sparse.csr_array(np.ones((1, _length(line)))) for line in lines}
        return TimePlan(equal, np.zeros(1, int))
    wanted = observed.stamps
    places = np.full((len(ensemble), len(wanted.values)), -1)
    for row, line in zip(places, ensemble, strict=True):
        assert line.stamps is not None
        here, there = _same_times(line.stamps, wanted)
        row[there] = here
    steps = np.flatnonzero(shared_by_members(places >= 0, np.array(list(ensemble.values()))))
    if not len(steps):
        raise InputError(f"The ensemble and the observations share no value of {wanted.dim}.")
    if len(steps) < max(len(wanted.values), _length(usual)):
        notes.add(f"Compared the {counted(len(steps), 'value')} of {wanted.dim} on both sides.")
    weights = {
        line: picking(row[steps], _length(line))
        for row, line in zip(places, ensemble, strict=True)
        if (row[steps] >= 0).all()
    }
    weights[observed] = picking(steps, len(wanted.values))
    attrs = {"units": wanted.units} if wanted.units else {}
    coordinate = xr.Variable((wanted.dim or "time",), wanted.values[steps], attrs)
    return TimePlan(weights, np.arange(len(steps)), coordinate)


def _same_times(these: Stamps, those: Stamps) -> tuple[np.ndarray, np.ndarray]:
    change = conversion(these.units, those.units)
    if these.calendar or those.calendar or change is None:
        raise InputError(
            f"The time axes cannot be matched: the ensemble's is in {_kind(these)} and the "
            f"observations' in {_kind(those)}. Give both CF units, such as 'days since "
            "2000-01-01', and a known calendar."
        )
    if np.array_equal(these.values, those.values) and not change:
        return np.arange(len(these.values)), np.arange(len(these.values))
    if these.values.dtype.kind == those.values.dtype.kind == "m":
        return shared_positions(*(each.values / np.timedelta64(1, "s") for each in (these, those)))
    return shared_positions(change(these.values), those.values)


def _kind(stamps: Stamps) -> str:
    return "dates" if stamps.calendar else repr(stamps.units) if stamps.units else "plain numbers"


def _length(line: Timeline) -> int:
    return 1 if line.stamps is None else len(line.stamps.values)
