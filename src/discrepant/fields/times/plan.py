"""The means over time that put the ensemble and the observations on the same footing."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.arrays import Booleans, Integers, Variable
from discrepant.core.errors import InputError
from discrepant.fields.times.calendars import span_text
from discrepant.fields.times.timelines import Series, Timeline
from discrepant.fields.weights import Weights, picking

WHOLE = 0.9
"""The share of a month, or of another step, that a record must cover to have it."""
COMPLETE = 0.95
"""The share of its time that a mean needs. A month in twelve is too much to lose."""


@dataclass(frozen=True, eq=False)
class TimePlan:
    """Each compared time is made of parts, such as a season's months, and each part of steps.

    The parts matter where observations have gaps: the members then skip the same ones.
    """

    weights: Mapping[Timeline, Weights]
    """The weight of each step in each part. Members whose timeline is not here are left out."""
    times: Integers
    """The compared time that each part belongs to, counted from 0."""
    coordinate: Variable | None = None
    """The labels of the compared times, or None for a single mean."""
    ensemble_has_parts: bool = True

    @property
    def count(self) -> int:
        return int(self.times.max()) + 1

    @property
    def dims(self) -> tuple[Hashable, ...]:
        return () if self.coordinate is None else self.coordinate.dims

    @property
    def averages(self) -> bool:
        """Whether any compared time is a mean of several steps."""
        return any(len(np.unique(each.indices)) > self.count for each in self.weights.values())

    def between(self, start: int, stop: int) -> TimePlan:
        """The plan for some of the compared times."""
        parts = np.flatnonzero((self.times >= start) & (self.times < stop))
        weights = {line: each[parts] for line, each in self.weights.items()}
        return replace(self, weights=weights, times=self.times[parts] - start)


def one_step(lines: Iterable[Timeline]) -> TimePlan:
    """For values that are read as a single step, whatever their timeline."""
    first = np.zeros(1, int)
    return TimePlan(dict.fromkeys(lines, picking(first, 1)), first)


def shared_by_members(covered: Booleans, members: Integers) -> Booleans:
    """The times to use, given which each timeline (a row) covers and how many members have it.

    They are those that all cover, unless a few short runs would cost the rest half their record.
    """
    by_all = np.asarray(covered.all(axis=0))
    by_most = members @ covered > members.sum() / 2
    return by_all if 2 * by_all.sum() >= by_most.sum() else by_most


def no_common_period(
    ensemble: Mapping[Series, int], observed: Series, period: tuple[float, float]
) -> InputError:
    spans = list(dict.fromkeys(span_text(*line.span) for line in ensemble))
    asked = " within the period asked for" if np.isfinite(period).any() else ""
    return InputError(
        f"The ensemble ({'; '.join(spans[:3])}) and the observations "
        f"({span_text(*observed.span)}) have no time in common{asked}. To compare their means "
        "whatever the years, give --period any."
    )
