"""Latitude and longitude as rows of cells, and how two such rows overlap."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.fields.cf import SAME_PLACE, Direction
from discrepant.fields.labels import shared_positions
from discrepant.fields.weights import Weights, overlaps, picking, scaled


@dataclass(frozen=True, eq=False)
class GridAxis:
    name: Direction
    dim: Hashable | None
    """None for a single value that is no dimension."""
    centres: Floats
    bounds: Floats
    """Each cell's lower and upper edge, in degrees. A lone point has no width."""
    stated: bool = False
    """Whether the bounds come from the file."""

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def is_point(self) -> bool:
        return not np.ptp(self.bounds)

    @property
    def width(self) -> float:
        return float(np.median(np.diff(self.bounds)))

    @property
    def is_uneven(self) -> bool:
        """Whether these look like chosen rows, and not like a grid."""
        gaps = np.diff(np.sort(self.centres))
        return len(gaps) > 1 and bool((abs(np.log(gaps[1:] / gaps[:-1])) > np.log(1.4)).any())

    @property
    def shares(self) -> Floats:
        """Each cell's share of the globe's area, along this axis. A point has 1."""
        return np.ones(1) if self.is_point else np.diff(self._measure(self.bounds))[:, 0]

    def take(self, cells: Integers) -> GridAxis:
        return replace(self, centres=self.centres[cells], bounds=self.bounds[cells])

    def shares_within(self, intervals: Floats) -> Weights:
        """The share of the globe that each interval of degrees has in common with each cell."""
        if self.is_point:
            start = self.centres - SAME_PLACE * (self.centres >= 90) * (self.name == "lat")
            sliver = replace(self, bounds=start[:, None] + [0, SAME_PLACE])
            return (sliver.shares_within(intervals) > 0).astype(float)
        if self.name == "lat":
            return overlaps(self._measure(intervals), self._measure(self.bounds))
        targets, cells = (each - each[:, :1] // 360 * 360 for each in (intervals, self.bounds))
        west, middle, east = (overlaps(targets / 360, cells / 360 + turn) for turn in (-1, 0, 1))
        return west + middle + east

    def cells_at(self, places: Floats) -> Integers:
        """The cell that holds each place, or -1."""
        order = np.argsort(self._turned(self.bounds[:, 0]))
        lower = self._turned(self.bounds[order, 0])
        at = np.searchsorted(lower, self._turned(places + SAME_PLACE), "right") - 1
        past = self._turned(places + SAME_PLACE - lower[at])
        inside = (past >= 0) & (past <= np.diff(self.bounds)[order[at], 0] + 2 * SAME_PLACE)
        return np.where(inside, order[at], -1)

    def weights_onto(self, target: GridAxis) -> Weights:
        """The share of each target cell that each of these cells makes up."""
        if target.is_point:
            (cell,) = self.cells_at(target.centres)
            return picking(np.array([max(cell, 0)]), len(self)) * float(cell >= 0)
        return scaled(self.shares_within(target.bounds), target.shares)

    def _turned(self, degrees: Floats) -> Floats:
        return degrees % 360 if self.name == "lon" else degrees

    def _measure(self, degrees: Floats) -> Floats:
        return degrees / 360 if self.name == "lon" else np.sin(np.radians(degrees)) / 2


def same_centres(this: GridAxis, that: GridAxis) -> tuple[Integers, Integers]:
    """Where the centres that both axes have lie in each, in the order of `that`."""
    centres = (
        folded(axis.centres) if axis.name == "lon" else axis.centres for axis in (this, that)
    )
    return shared_positions(*centres, tolerance=10 * SAME_PLACE)


def folded(longitudes: Floats) -> Floats:
    """Longitudes from 0 to 360, where rounding cannot put one place at both ends."""
    return (longitudes + 10 * SAME_PLACE) % 360 - 10 * SAME_PLACE


def distinct(name: Direction, centres: Floats) -> Integers:
    """The positions of the centres that do not repeat an earlier one, as a seam column does."""
    values = folded(centres) if name == "lon" else centres
    order = np.argsort(values, kind="stable")
    gaps = np.diff(values[order])
    apart = gaps > min(SAME_PLACE, 0.1 * float(np.median(gaps))) if len(gaps) else gaps > 0
    return np.sort(np.minimum.reduceat(order, np.flatnonzero(np.append(True, apart))))


def usable_bounds(name: Direction, centres: Floats, bounds: Floats) -> Floats | None:
    """A file's bounds, lower edge first, or None if they do not surround their centres."""
    if bounds.shape != (len(centres), 2):
        return None
    offsets = bounds - centres[:, None]
    if name == "lon":
        around = (offsets.min(axis=1) <= 0) & (offsets.max(axis=1) >= 0)
        wide = around & (np.ptp(offsets, axis=1) <= 360) & (len(centres) <= 2)
        offsets = np.where(wide[:, None], offsets, (offsets + 180) % 360 - 180)
    lower, upper = np.sort(offsets, axis=1).T
    if not ((lower <= SAME_PLACE) & (upper >= -SAME_PLACE) & (upper > lower)).all():
        return None
    edges = centres[:, None] + np.column_stack([lower, upper])
    return edges if name == "lon" else np.clip(edges, -90, 90)


def midway_bounds(name: Direction, centres: Floats, *, closed: bool = False) -> Floats:
    """Edges midway between centres. `closed` says that longitudes go all the way round."""
    if len(centres) == 1:
        return np.repeat(centres[:, None], 2, axis=1)
    values = folded(centres) if name == "lon" else centres
    order = np.argsort(values)
    gaps = np.diff(values[order])
    above, below = _round_gaps(gaps, closed) if name == "lon" else _polar_gaps(values[order], gaps)
    # A gap far wider than its neighbours is a part of the grid that was cut out.
    hole = np.flatnonzero(above[:-1] > 2.5 * np.maximum(below[:-1], above[1:]))
    above[hole], below[hole + 1] = below[hole], above[hole + 1]
    bounds = np.empty((len(centres), 2))
    bounds[order] = centres[order, None] + np.column_stack([-below, above]) / 2
    return bounds if name == "lon" else np.clip(bounds, -90, 90)


def _round_gaps(gaps: Floats, closed: bool) -> tuple[Floats, Floats]:
    above = np.append(gaps, 360 - gaps.sum())
    below = np.roll(above, 1)
    last = int(above.argmax())
    first = (last + 1) % len(above)
    if not closed and above[last] > 1.5 * max(below[last], above[first]):  # a region's outside
        above[last], below[first] = below[last], above[first]
    return above, below


def _polar_gaps(ordered: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """An end row reaches the pole if there is no room for another, as on a Gaussian grid."""
    south, north = (
        2 * room if room < 0.99 * gap else gap
        for room, gap in ((ordered[0] + 90, gaps[0]), (90 - ordered[-1], gaps[-1]))
    )
    return np.append(gaps, north), np.append(south, gaps)
