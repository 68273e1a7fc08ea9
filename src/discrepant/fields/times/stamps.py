"""A file's time axis, as it is written there."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.fields.times.calendars import Calendar


@dataclass(frozen=True, eq=False)
class Stamps:
    dim: Hashable | None
    """None for a single time that is no dimension."""
    values: np.ndarray
    """Days of `calendar` or, without one, whatever the file holds."""
    calendar: Calendar | None = None
    bounds: Floats | None = None
    units: str = ""
    climatological: bool = False
    years: tuple[float, float] | None = None
    """The dates that a climatology covers, where its steps are the names of seasons."""
    from_cam: bool = False
    """Whether a model of the CAM family wrote them. Those stamp a mean at the end of its month."""
    from_ncra: bool = False
    """Whether NCO's ncra had a hand in them. It averages time bounds like any other variable."""

    @property
    def keys(self) -> np.ndarray:
        """What is equal when two steps are the same."""
        if self.bounds is None:
            return self.values
        # Months of a climatology can share a middle, if one of them has a year more.
        return self.bounds[:, 0] if self.climatological else self.bounds.mean(axis=1)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The first and last key, as dates if they have a calendar. Text has no ends."""
        if self.keys.dtype.kind not in "iuf":
            return -np.inf, np.inf
        ends = np.array([self.keys.min(), self.keys.max()], float)
        first, last = self.calendar.dates(ends) if self.calendar else ends
        return first, last

    @cached_property
    def fingerprint(self) -> Hashable:
        """What is equal when two axes are the same."""
        content = tuple(self.values) if self.values.dtype.kind == "O" else self.values.tobytes()
        bounds = None if self.bounds is None else self.bounds.tobytes()
        marks = self.climatological, self.years, self.from_cam, self.from_ncra
        return self.dim, content, bounds, self.calendar or self.units, marks

    def take(self, steps: Integers) -> Stamps:
        bounds = None if self.bounds is None else self.bounds[steps]
        return replace(self, values=self.values[steps], bounds=bounds)


def joined(parts: Sequence[Stamps], place: str) -> Stamps:
    """The stamps of several files, one after another."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if len({part.calendar for part in parts}) > 1:
        raise InputError(f"The files of {place} do not all have the same calendar.")
    bounds = [part.bounds for part in parts if part.bounds is not None]
    if 0 < len(bounds) < len(parts):
        raise InputError(f"Some files of {place} have time bounds, and some have none.")
    values = np.concatenate([part.values for part in parts])
    return replace(first, values=values, bounds=np.concatenate(bounds) if bounds else None)
