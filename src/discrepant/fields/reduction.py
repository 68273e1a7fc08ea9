"""Taking a record to the compared cells, a block at a time.

Arrays are by member, time, level and horizontal cell.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.notes import Notes
from discrepant.fields.options import BLOCK
from discrepant.fields.sources.reading import Reader, Recipe
from discrepant.fields.sources.records import Record
from discrepant.fields.space.meshes import LEAST_COVER
from discrepant.fields.space.plan import SpaceSide
from discrepant.fields.times.plan import COMPLETE
from discrepant.fields.weights import Weights, normalised, picked, ratio, summing

_MOST_STEPS = 1024


@dataclass(frozen=True, eq=False)
class Share:
    """Some members of a record, and the weight of its steps in each part of the compared times."""

    record: Record
    members: slice
    weights: Weights


@dataclass(frozen=True, eq=False)
class Maps:
    """Values on the shared grid."""

    values: Floats
    cover: Floats
    """The share of each cell that has values."""
    gaps: bool
    """Whether any mean lacked some of its steps."""
    suspects: Collection[str]
    """The variables with zeros that look as though they stand for no value."""


@dataclass(frozen=True, eq=False)
class FieldReduction:
    """What is done to every member, or to the observations."""

    recipe: Recipe
    space: SpaceSide
    times: Integers
    """The compared time of each part."""
    by_parts: bool = False
    """Whether to average each part first, so that the other side's gaps can be shared."""
    least: tuple[float, float] = COMPLETE, COMPLETE
    """The share of a part, and of a compared time, that must have values."""
    valid_parts: np.ndarray | None = None
    """Where the observations have each part, as a row of bits."""

    def maps(self, share: Share, notes: Notes) -> Maps:
        """For the compared times."""
        if not self.by_parts:
            with closing(Reader(share.record, self.recipe, share.members, notes)) as reader:
                return self._means(reader, summing(self.times) @ share.weights)
        lengths = normalised(summing(self.times).multiply(share.weights.sum(axis=1)).tocsr())
        sums, gaps, suspects = np.zeros(()), False, set[str]()
        for rows, parts in self.parts(share, notes):
            wanted = np.ones(parts.values.shape, bool)
            if self.valid_parts is not None:  # completeness is judged by what was observed
                bits = np.unpackbits(self.valid_parts[rows], 1, wanted[0, 0].size)
                wanted &= bits.reshape(wanted.shape[1:]).view(bool)
            present = wanted & (parts.cover >= LEAST_COVER)
            terms = np.where(present, parts.values, 0), present * parts.cover, present, wanted
            stacked = np.moveaxis(np.stack(terms), 2, 0)
            added = lengths[:, rows] @ stacked.reshape(len(stacked), -1)
            sums = sums + added.reshape(-1, *stacked.shape[1:])
            gaps, suspects = gaps or parts.gaps, suspects.union(parts.suspects)
        total, covered, had, needed = np.moveaxis(sums, 0, 2)
        values, cover = (ratio(each, had, self.least[1] * needed) for each in (total, covered))
        return Maps(values, np.nan_to_num(cover).astype("f4"), gaps, suspects)

    def parts(self, share: Share, notes: Notes) -> Iterator[tuple[slice, Maps]]:
        """A few parts at a time, and which they are."""
        with closing(Reader(share.record, self.recipe, share.members, notes)) as reader:
            length = max(1, BLOCK // (5 * math.prod(reader.shape)))
            for start in range(0, len(self.times), length):
                rows = slice(start, start + length)
                yield rows, self._means(reader, share.weights[rows])

    def cells(self, maps: Maps, cover: Floats) -> Floats:
        """The compared cells, within the cover that both sides share."""
        if self.space.regions is not None:
            return self.space.regions(maps.values, np.minimum(maps.cover, cover))[0]
        return maps.values if cover.all() else np.where(cover > 0, maps.values, np.nan)

    def touched_by_zeros(self, share: Share, maps: Maps) -> dict[str, Booleans]:
        """For each suspect variable, the cells that would change if its zeros were missing."""
        found = {}
        for name in maps.suspects:
            recipe = replace(self.recipe, missing=self.recipe.missing.also(name, 0))
            values = replace(self, recipe=recipe).maps(share, Notes()).values
            found[name] = ((values != maps.values) & (maps.cover > 0)).any(axis=0)
        return found

    def _means(self, reader: Reader, weights: Weights) -> Maps:
        means, gaps = _time_means(reader, normalised(weights), self.least[0])
        return Maps(*self.space.regrid(means), gaps, reader.suspects)


@dataclass(eq=False)
class Tally:
    """What the members that have been read hold, on the shared grid."""

    most: Floats = field(default_factory=lambda: np.zeros((), "f4"))
    """The greatest cover of each cell."""
    least: Floats = field(default_factory=lambda: np.ones((), "f4"))
    """The least, among the members with any value in the cell or its regions."""
    zeros: dict[str, Booleans] = field(default_factory=dict)
    """The cells that each variable's suspect zeros touch."""

    def add(self, other: Tally) -> None:
        self.most = np.maximum(self.most, other.most)
        self.least = np.minimum(self.least, other.least)
        self.zeros |= {
            name: each | self.zeros.get(name, False) for name, each in other.zeros.items()
        }


@dataclass(frozen=True, eq=False)
class Reduced:
    values: list[Floats]
    """For each share, by member, time, level and compared cell."""
    tally: Tally
    notes: list[str]


def reduce_members(task: tuple[FieldReduction, Floats, Sequence[Share], np.dtype]) -> Reduced:
    reduction, cover, shares, dtype = task
    notes, values, tally = Notes(), [], Tally()
    for share in shares:
        maps = reduction.maps(share, notes)
        if maps.gaps:
            notes.add(
                "Some members lack values at some times. A mean is missing unless "
                f"{COMPLETE:.0%} of its time has them."
            )
        cells, counts = reduction.cells(maps, cover), maps.cover > 0
        if (regions := reduction.space.regions) is not None and not counts.all():
            in_use = ~np.isnan(cells).reshape(-1, cells.shape[-1]) @ regions.weights
            counts |= (in_use > 0).reshape(counts.shape)
        least = maps.cover.min(axis=0, where=counts, initial=1)
        tally.add(Tally(maps.cover.max(axis=0), least, reduction.touched_by_zeros(share, maps)))
        values.append(cells.astype(dtype, copy=False))
    return Reduced(values, tally, list(notes))


def _time_means(read: Reader, weights: Weights, least: float) -> tuple[Floats, bool]:
    members, levels, cells = read.shape
    if (picks := picked(weights)) is not None and (np.diff(picks) > 0).all():
        return read(picks), False
    by_step = weights.tocsc()
    steps = np.flatnonzero(np.diff(by_step.indptr))
    total = np.zeros((members, by_step.shape[0], levels * cells))
    absent = None
    length = int(np.clip(BLOCK // (members * levels * cells), 1, _MOST_STEPS))
    for start in range(0, len(steps), length):
        block = steps[start : start + length]
        rows = np.unique(by_step[:, block].indices)
        dense = by_step[:, block][rows].toarray()
        values = np.array(read(block), float).reshape(members, len(block), -1)
        missing = np.isnan(values)
        if missing.any():
            values[missing] = 0
            absent = np.zeros(total.shape) if absent is None else absent
            absent[:, rows] += dense @ missing
        total[:, rows] += dense @ values
    shape = members, -1, levels, cells
    if absent is None:
        return total.reshape(shape), False
    present = np.where(absent < 1 - 1e-9, 1 - absent, 0)
    gaps = bool(((absent > 0) & (present > 0)).any())
    return ratio(total, present, least).reshape(shape), gaps
