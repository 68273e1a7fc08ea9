"""Mistakes in where the values lie: a reversed or shifted axis, or labels that are mixed up."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import counted, listing
from discrepant.ensemble.data.mistakes.changes import NOWHERE, Move, Reversal, Shift, Swap
from discrepant.ensemble.data.mistakes.contrast import (
    CELLS_TRIED,
    FAR_OUT,
    Contrast,
    Suspect,
    spread_over,
)
from discrepant.ensemble.data.mistakes.correcting import labels_along
from discrepant.ensemble.data.problem import Block
from discrepant.fields.circle import turned_towards

_MOST_STEPS = 12  # as between time zones
_MOST_LABELS = 300
_CELLS_A_LABEL = 100
_FEWEST_CELLS = 6
_LIKENESS = 0.7  # of the moved observations to the members' pattern
_MAP = 100  # cells
_LEFT_ON_A_MAP = 2 / 3
_NO_ACCIDENT = 0.03  # the share of their own miss that swapped labels leave
_FAR = 1e9
_MOST_PARTNERS = 2  # places that a label's observations may fit, on average, to be told apart


class Dimension:
    """A dimension of a variable, along which its observations may be moved."""

    def __init__(self, sides: Contrast, block: Block, dim: str) -> None:
        """`sides` covers every cell of the block, with NaN where none is tested."""
        layout, self._turn = block.layout, block.turn
        self.dim, self.labels, self._sides = dim, labels_along(layout, dim), sides
        axis = layout.dims.index(dim)
        self._stride = int(np.prod(layout.shape[axis + 1 :]))
        self._tested = spread_over(np.flatnonzero(~np.isnan(sides.mean)), CELLS_TRIED)
        values = layout[dim].to_numpy()
        are_bands = dim == "region" and "lat" in layout.coords  # whose labels are our own
        self._is_named = not are_bands and (values.dtype.kind in "iu" or isinstance(values[0], str))

    def suspects(self) -> Iterator[Suspect]:
        count = len(self.labels)
        if count > 2:
            finding = f"run the other way along {self.dim}"
            yield from self._unnatural(self._tried((Reversal(self.dim),), "flip", finding))
        near = range(1, min(_MOST_STEPS, count // 3) + 1)
        for steps in (*near, *(-steps for steps in near)):
            yield from self._shifted(Shift(self.dim, steps, self._wraps(steps)))
        if count > 2 and count % 2 == 0:
            yield from self._unnatural(self._shifted(Shift(self.dim, count // 2, wraps=True)))
        yield from self._mixed_up()

    def _unnatural(self, suspects: Iterator[Suspect]) -> Iterator[Suspect]:
        """No flaw turns a whole map round, so that is named even if the real flaws are large."""
        is_map = len(self._tested) >= _MAP
        return (each._replace(most_left=_LEFT_ON_A_MAP) if is_map else each for each in suspects)

    def _mixed_up(self) -> Iterator[Suspect]:
        """The assignment of labels that fits best, if it is the only one that fits."""
        count = len(self.labels)
        if not (self._is_named and 1 < count == len(set(self.labels)) <= _MOST_LABELS):
            return
        misses, doubt = self._misses(), (count / len(self._tested)) ** 0.5
        # A label moves only for a clear gain and, unless it has a whole map, only to where it fits.
        unfit = (misses > FAR_OUT) & (len(self._tested) < _MAP * count)
        costs = np.where(unfit, np.inf, misses + 1.5 * doubt)
        np.fill_diagonal(costs, misses.diagonal())
        _, sources = linear_sum_assignment(costs)
        if not (moved := np.flatnonzero(sources != np.arange(count))).size:
            return
        assigned = misses[moved, sources[moved]]
        partners = misses[np.ix_(moved, sources[moved])] <= assigned + 2 * doubt
        if partners.sum(axis=0).mean() > _MOST_PARTNERS:
            return
        swaps = tuple(Swap(self.dim, tuple(self.labels[at] for at in c)) for c in _cycles(sources))
        names = listing((self.labels[at] for at in moved), most=4)
        cells = self._tested[np.isin(self._places(self._tested), moved)]
        sides, values = self._sides.take(self._tested), self._moved(swaps, self._tested)
        values = np.where(np.isnan(values), sides.observed, values)
        for own in self._tried(swaps, "labels", f"of {names} have each other's labels", cells):
            # Among many flawed labels, some two will roughly fit each other's places.
            left = max(own.left, sides.far_share_left(values) if own.left > _NO_ACCIDENT else 0)
            # Such a free choice must also fit better than a flip or a shift does.
            yield own._replace(left=left, distance=(1 + doubt / 3) * sides.distance(values))

    def _shifted(self, shift: Shift) -> Iterator[Suspect]:
        steps = counted(abs(shift.steps), "step")
        finding = f"lie {steps} too far {'back' if shift.steps > 0 else 'on'} along {self.dim}"
        if 2 * shift.steps == len(self.labels):
            finding = f"lie half a turn away along {self.dim}"
        return self._tried((shift,), "shift", finding)

    def _wraps(self, steps: int) -> bool:
        """Whether what a shift pushes off one end fits at the other, as well as the rest does."""
        rolled, cut = (
            self._moved((Shift(self.dim, steps, wraps),), self._tested) for wraps in (True, False)
        )
        sides, inner = self._sides.take(self._tested), ~np.isnan(cut)
        ends = ~inner & ~np.isnan(rolled)
        if not (ends.any() and inner.any()):
            return False
        misses = np.abs(rolled - sides.mean) * sides.weight
        usual = max(misses[inner].mean(), np.mean(sides.reach * sides.weight))
        return bool(misses[ends].mean() <= 2 * usual)

    def _tried(
        self, moves: tuple[Move, ...], kind: str, finding: str, cells: Integers | None = None
    ) -> Iterator[Suspect]:
        cells = self._tested if cells is None else cells
        values = self._moved(moves, cells)
        kept = ~np.isnan(values)
        if kept.sum() < max(len(cells) / 10, 2 if kind == "labels" else _FEWEST_CELLS):
            return
        if kind != "labels" and self._sides.take(cells[kept]).likeness(values[kept]) < _LIKENESS:
            return
        # An observation that is pushed over the edge is not explained, so its miss remains.
        lost = cells[~np.isin(self._places(cells), self._sources(moves))]
        sides = self._sides.take(np.concatenate([cells[kept], lost]))
        values = np.concatenate([values[kept], self._sides.observed[lost]])
        if before := sides.distance(sides.observed):
            # Moves keep different cells, so each gain is put on the scale of all of them.
            whole = self._sides.take(self._tested)
            distance = sides.distance(values) / before * whole.distance(whole.observed)
            yield Suspect(moves, sides.share_left(values), distance, kind, finding)

    def _moved(self, moves: tuple[Move, ...], cells: Integers) -> Floats:
        places = self._places(cells)
        sources = self._sources(moves)[places]
        values = self._sides.observed[cells + (sources.clip(0) - places) * self._stride]
        values = turned_towards(values, self._sides.mean[cells], self._turn)
        return np.where(sources == NOWHERE, np.nan, values)

    def _sources(self, moves: tuple[Move, ...]) -> Integers:
        sources: Integers = np.arange(len(self.labels))
        for move in moves:  # several are the cycles of one permutation
            sources = move.sources(self.labels)[sources]
        return sources

    def _places(self, cells: Integers) -> Integers:
        return cells // self._stride % len(self.labels)

    def _misses(self) -> Floats:
        """Places by places: the distance, in reaches, of the second's observations at the first."""
        starts = np.unique(self._tested - self._places(self._tested) * self._stride)
        steps = self._stride * np.arange(len(self.labels))
        cells = spread_over(starts, _CELLS_A_LABEL) + steps[:, np.newaxis]
        sides = self._sides.take(cells)
        misses = np.empty((len(cells), len(cells)))
        for place, (mean, reach) in enumerate(zip(sides.mean, sides.reach, strict=True)):
            gaps = np.abs(sides.observed - mean)
            scale = np.where(np.isnan(gaps), 0, reach + 1e-9 * np.abs(mean)).sum(axis=1)
            with np.errstate(divide="ignore", invalid="ignore"):
                misses[place] = np.nansum(gaps, axis=1) / scale
        np.fill_diagonal(misses, np.nan_to_num(misses.diagonal()))  # an untested label stays
        return np.fmin(misses, _FAR)


def _cycles(sources: Integers) -> Iterator[list[int]]:
    unseen = [place for place, source in enumerate(sources) if place != source]
    while unseen:
        cycle = [unseen[0]]
        while (following := int(sources[cycle[-1]])) != cycle[0]:
            cycle.append(following)
        unseen = [place for place in unseen if place not in cycle]
        yield cycle
