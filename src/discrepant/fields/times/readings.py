"""The ensemble's time steps for readings that each have a time of their own."""

import numpy as np
from scipy import sparse

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.times.calendars import span_text
from discrepant.fields.times.matching import TimeRequest
from discrepant.fields.times.plan import WHOLE
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import Cycle, Mean, Series, Timeline
from discrepant.fields.weights import Weights, normalised, picking


def steps_at(line: Timeline, readings: Stamps, request: TimeRequest, notes: Notes) -> Weights:
    """The weight of each step (a column) in each reading. One that is not compared has none."""
    assert readings.calendar is not None
    dates = readings.calendar.dates(readings.values)
    months = np.floor(dates).astype(int) % 12
    seasons = request.seasons
    if isinstance(line, Series) and not request.any_years:
        weights = _dated(line, dates, readings, notes)
    elif isinstance(line, Cycle):
        lengths = np.where(line.days > 0, line.days.sum(axis=0), np.inf)
        finest = (line.days > 0) & (lengths == lengths.min(axis=1, keepdims=True))
        weights = sparse.csr_array(1.0 * finest)[months]
        notes.add("Each reading was compared with the ensemble's mean for its time of year.")
    elif isinstance(line, Mean):
        weights, seasons = picking(0 * months, 1), (line.season,) if line.season else seasons
        notes.add("The ensemble has no time axis, so the readings' times were not matched.")
    else:
        raise InputError("Readings with their own times need an ensemble on the same dates.")
    wanted = (dates >= request.period[0]) & (dates < request.period[1])
    if seasons:
        wanted &= np.isin(months, np.concatenate([season.months for season in seasons]))
    weights = normalised((sparse.diags_array(1.0 * wanted) @ weights).tocsr())
    weights.eliminate_zeros()
    if not weights.nnz:
        span = span_text(float(dates.min()), float(dates.max()) + 1e-6)
        raise InputError(
            f"None of the readings ({span}) lies in the "
            "ensemble's times, and in any season or period that was asked for."
        )
    if outside := int((np.diff(weights.indptr) == 0).sum()):
        notes.add(f"{counted(outside, 'reading')} lay outside the compared times.")
    return weights


def _dated(line: Series, dates: Floats, readings: Stamps, notes: Notes) -> Weights:
    assert readings.calendar is not None
    if readings.bounds is not None:
        notes.add("Each reading was compared with the ensemble's mean between its time bounds.")
        weights, covered = line.days_within(readings.calendar.dates(readings.bounds))
        return (sparse.diags_array(1.0 * (covered >= WHOLE)) @ weights).tocsr()
    days = line.calendar.days(dates)
    exists = np.floor(line.calendar.dates(days)) == np.floor(dates)  # unlike a no-leap 29 February
    if not line.instants:
        notes.add("Each reading was compared with the ensemble's time step that holds it.")
        steps = np.maximum(np.searchsorted(line.bounds[:, 0], days, "right") - 1, 0)
        inside = exists & (days >= line.bounds[steps, 0]) & (days < line.bounds[steps, 1])
        return (sparse.diags_array(1.0 * inside) @ picking(steps, len(line.bounds))).tocsr()
    notes.add("The ensemble was interpolated linearly to the time of each reading.")
    moments = line.stamps.values
    before = np.clip(np.searchsorted(moments, days, "right") - 1, 0, len(moments) - 2)
    gaps = np.diff(moments)[before]
    share = (days - moments[before]) / gaps
    near = (gaps < 1.5 * line.step) | (share % 1 == 0)  # a hole in the record is not bridged
    inside = exists & near & (share >= 0) & (share <= 1)
    earlier, later = (
        sparse.diags_array(inside * weight) @ picking(step, len(moments))
        for weight, step in ((1 - share, before), (share, before + 1))
    )
    return (earlier + later).tocsr()
