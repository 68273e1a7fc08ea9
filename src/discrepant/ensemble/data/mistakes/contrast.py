"""One variable's observations beside its members, and how much of the miss a change would leave."""

import math
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.data.mistakes.changes import Change

CELLS_TRIED = 20_000
"""Of a larger variable, a change is tried on a sample of this many."""
FAR_OUT = 3
"""Times the reach."""
_CHANCE = 1.5  # times the reach, in one cell: the miss that a right model may show


class Suspect(NamedTuple):
    """A mistake that was tried."""

    changes: tuple[Change, ...]
    """What undoes it."""
    left: float
    """The share of the miss that remains."""
    distance: float
    """From the corrected observations to the members' mean. Rivals are ranked by it."""
    kind: str
    finding: str
    """What is wrong, as a clause about the observations."""
    is_likely: bool = True
    """False if a flaw of the model would look just the same."""
    most_left: float = 1 / 3

    @property
    def explains(self) -> bool:
        return self.left <= self.most_left


@dataclass(frozen=True, eq=False)
class Contrast:
    """Arrays over some cells."""

    observed: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    spread: Floats
    error: Floats
    weight: Floats

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, cells: Integers | Booleans) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[cells] for f in fields(self)})

    @property
    def reach(self) -> Floats:
        """How far from the mean a right model's observation typically lies."""
        return np.hypot(self.spread, self.error)

    def average(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weight))

    def distance(self, values: Floats) -> float:
        return self.average(np.abs(values - self.mean))

    def within_range(self, values: Floats) -> Booleans:
        return (values >= self.lowest - self.error) & (values <= self.highest + self.error)

    def likeness(self, values: Floats) -> float:
        """The correlation of some values with the members' pattern; zero if either is flat."""
        ours, theirs = (each - self.average(each) for each in (self.mean, values))
        scale = math.sqrt(self.average(ours**2) * self.average(theirs**2))
        return self.average(ours * theirs) / scale if np.ptp(values) and np.ptp(self.mean) else 0

    def mostly_in_range(self, values: Floats, share: float) -> bool:
        return bool(self.within_range(values).mean() > share)

    @property
    def stands_apart(self) -> bool:
        """Whether most observations, other than zeros, lie beyond every member."""
        beyond = (self.observed < self.lowest) | (self.observed > self.highest)
        return bool(2 * beyond[self.observed != 0].sum() > np.count_nonzero(self.observed))

    def miss(self, gaps: Floats, reaches: float = 1) -> float:
        """The mean distance beyond so many times the reach."""
        return self.average(np.maximum(np.abs(gaps) - reaches * self.reach, 0))

    def share_left(self, values: Floats, *, stretch: float = 1, least: float = 0) -> float:
        """The miss with these values, over that with the observed ones times `stretch`.

        No miss counts as less than what a right model may leave by chance, or than `least` times
        the reach, so a small miss has no explanation.
        """
        before = self.miss(stretch * (self.observed - self.mean))
        chance = max(least, _CHANCE / len(self) ** 0.5) * self.average(self.reach)
        return max(self.miss(values - self.mean), chance) / before if before else np.inf

    def far_share_left(self, values: Floats) -> float:
        """The same for the misses that chance would hardly give, so sound cells do not count."""
        before, after = (self.miss(each - self.mean, FAR_OUT) for each in (self.observed, values))
        return after / before if before else 0


def spread_over(cells: Integers, most: int) -> Integers:
    """At most so many of the cells, by golden-ratio steps, which fall in with no grid's rows."""
    if len(cells) <= most:
        return cells
    return cells[np.unique((np.arange(most) * (5**0.5 - 1) / 2 % 1 * len(cells)).astype(int))]
