"""Taking a record to the compared cells, a block at a time.

Arrays are by member, time, level and horizontal cell.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.notes import Notes
from discrepant.fields.options import BLOCK
from discrepant.fields.sources.reading import Reader, Recipe
from discrepant.fields.sources.records import Record
from discrepant.fields.space.plan import SpaceSide
from discrepant.fields.times.plan import COMPLETE
from discrepant.fields.weights import Means, Weights, normalised, ratio, summing

_MOST_STEPS = 1024


@dataclass(frozen=True, eq=False)
class Share:
    """Some members of a record, and the weight of its steps in each part of the compared times."""

    record: Record
    members: slice
    weights: Weights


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
    valid: Booleans | None = None

    def fields(self, share: Share, notes: Notes) -> tuple[Floats, bool]:
        """The compared times on the shared grid, and whether any mean lacked some of its steps."""
        if not self.by_parts:
            with closing(Reader(share.record, self.recipe, share.members, notes)) as reader:
                return self._means(reader, summing(self.times) @ share.weights)
        lengths = normalised(summing(self.times).multiply(share.weights.sum(axis=1)).tocsr())
        sums, any_gaps = np.zeros(()), False
        for rows, parts, gaps in self.parts(share, notes):
            wanted = np.ones(parts.shape, bool)
            if self.valid_parts is not None:  # completeness is judged by what was observed
                bits = np.unpackbits(self.valid_parts[rows], 1, parts[0, 0].size)
                wanted &= bits.reshape(parts.shape[1:]).view(bool)
            present = wanted & ~np.isnan(parts)
            terms = np.moveaxis(np.stack([np.where(present, parts, 0), present, wanted]), 2, 0)
            added = lengths[:, rows] @ terms.reshape(len(terms), -1)
            sums, any_gaps = sums + added.reshape(-1, *terms.shape[1:]), any_gaps or gaps
        total, had, needed = np.moveaxis(sums, 0, 2)
        return ratio(total, had, self.least[1] * needed), any_gaps

    def parts(self, share: Share, notes: Notes) -> Iterator[tuple[slice, Floats, bool]]:
        """A few parts at a time: which they are, and what `fields` gives for compared times."""
        with closing(Reader(share.record, self.recipe, share.members, notes)) as reader:
            length = max(1, BLOCK // (4 * math.prod(reader.shape)))
            for start in range(0, len(self.times), length):
                rows = slice(start, start + length)
                yield rows, *self._means(reader, share.weights[rows])

    def _means(self, reader: Reader, weights: Weights) -> tuple[Floats, bool]:
        means, gaps = _time_means(reader, Means(normalised(weights), self.least[0]))
        return self.space.regrid(means), gaps

    def cells(self, fields: Floats) -> Floats:
        """The compared cells, under the shared mask."""
        if self.valid is not None and not self.valid.all():
            fields = np.where(self.valid, fields, np.nan)
        return fields if self.space.regions is None else self.space.regions(fields)


@dataclass(frozen=True, eq=False)
class Reduced:
    values: list[Floats]
    """For each share, by member, time, level and compared cell."""
    in_any: Booleans
    """The cells of the shared grid that some member has."""
    in_all: Booleans
    """Those that every member has, among the members with any value in the cell's regions."""
    notes: list[str]


def reduce_members(task: tuple[FieldReduction, Sequence[Share], np.dtype]) -> Reduced:
    reduction, shares, dtype = task
    notes, values = Notes(), []
    in_any, in_all = np.zeros((), bool), np.ones((), bool)
    for share in shares:
        fields, gaps = reduction.fields(share, notes)
        if gaps:
            notes.add(
                "Some members lack values at some times. A mean is missing unless "
                f"{COMPLETE:.0%} of its time has them."
            )
        present, cells = ~np.isnan(fields), reduction.cells(fields)
        in_any = in_any | present.any(axis=0)
        if reduction.space.regions is not None and not present.all():
            counted = (
                ~np.isnan(cells).reshape(-1, cells.shape[-1]) @ reduction.space.regions.weights
            )
            in_all = in_all & (present | (counted == 0).reshape(present.shape)).all(axis=0)
        values.append(cells.astype(dtype, copy=False))
    return Reduced(values, in_any, in_all, list(notes))


def _time_means(read: Reader, means: Means) -> tuple[Floats, bool]:
    members, levels, cells = read.shape
    if means.picks is not None and (np.diff(means.picks) > 0).all():
        return read(means.picks), False
    by_step = means.weights.tocsc()
    steps = np.flatnonzero(np.diff(by_step.indptr))
    total = np.zeros((members, by_step.shape[0], levels * cells))
    absent = None
    length = int(np.clip(BLOCK // (members * levels * cells), 1, _MOST_STEPS))
    for start in range(0, len(steps), length):
        block = steps[start : start + length]
        rows = np.unique(by_step[:, block].indices)
        weights = by_step[:, block][rows].toarray()
        values = np.array(read(block), float).reshape(members, len(block), -1)
        missing = np.isnan(values)
        if missing.any():
            values[missing] = 0
            absent = np.zeros(total.shape) if absent is None else absent
            absent[:, rows] += weights @ missing
        total[:, rows] += weights @ values
    shape = members, -1, levels, cells
    if absent is None:
        return total.reshape(shape), False
    present = np.where(absent < 1 - 1e-9, 1 - absent, 0)
    gaps = bool(((absent > 0) & (present > 0)).any())
    return ratio(total, present, means.least).reshape(shape), gaps
