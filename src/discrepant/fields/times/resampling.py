"""Maxima, minima and the like over runs of time steps, taken a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.fields.times.plan import COMPLETE, WHOLE
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import Series
from discrepant.fields.weights import Weights, ratio

METHODS = "maximum", "minimum", "range", "mid_range", "mean"


@dataclass(frozen=True, eq=False)
class Resampling:
    method: str
    weights: Weights
    """The days of each old step (a column) in each new one (a row)."""
    timeline: Series
    """The new steps."""

    def __call__(self, read: Callable[[Integers], Floats], steps: Integers, most: int) -> Floats:
        """Some of the new steps, reading at `most` so many old ones at once."""
        rows = self.weights[steps]
        owners = np.repeat(np.arange(len(steps)), np.diff(rows.indptr))
        found = None
        for start in range(0, len(owners), most):
            block = slice(start, start + most)
            values = np.moveaxis(read(rows.indices[block]), 1, 0)
            if found is None:
                found = np.full((4, len(steps), *values.shape[1:]), np.nan)
                found[2:] = 0
            high, low, total, present = found
            days = rows.data[block].reshape(-1, 1, 1, 1) * ~np.isnan(values)
            at, firsts = np.unique(owners[block], return_index=True)
            high[at] = np.fmax(high[at], np.fmax.reduceat(values, firsts))
            low[at] = np.fmin(low[at], np.fmin.reduceat(values, firsts))
            total[at] += np.add.reduceat(days * np.nan_to_num(values), firsts)
            present[at] += np.add.reduceat(days, firsts)
        mean = ratio(total, present, COMPLETE * rows.sum(axis=1).reshape(-1, 1, 1, 1))
        made = dict(zip(METHODS, (high, low, high - low, (high + low) / 2, mean), strict=True))
        return np.moveaxis(np.where(np.isnan(mean), np.nan, made[self.method]), 0, 1)


def resampling(line: Series, method: str, intervals: Floats) -> Resampling | None:
    """Over those intervals of dates that the record covers, if there are any."""
    weights, covered = line.days_within(intervals)
    # A step that straddles two intervals belongs to the one that has most of it.
    weights.data[weights.data < 0.5 * np.diff(line.bounds)[weights.indices, 0]] = 0
    weights.eliminate_zeros()
    kept = np.flatnonzero((covered >= WHOLE) & (np.diff(weights.indptr) > 0))
    if not len(kept):
        return None
    bounds = line.calendar.days(intervals[kept])
    stamps = Stamps(line.stamps.dim, bounds.mean(axis=1), line.calendar, bounds)
    return Resampling(method, weights[kept], Series(stamps, line.calendar, bounds))
