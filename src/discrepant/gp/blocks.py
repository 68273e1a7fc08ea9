"""Which rows each row is conditioned on.

The density of the data is a product over blocks of rows, each given some rows that come earlier
(Vecchia's approximation, a block at a time). One block with every row gives the exact density.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers

BLOCK_ROWS = 48
NEIGHBOURS = 48
_NEIGHBOURS_IN_TIME = 8


class Blocks(NamedTuple):
    """Blocks of one size, each holding its neighbours first and then its own rows."""

    rows: Integers
    """(block, position): the row at each position."""
    own: Booleans
    """(block, position): whether the row is the block's own. Every row is owned once."""


def one_block(size: int) -> Blocks:
    return Blocks(np.arange(size)[None], np.ones((1, size), dtype=bool))


def nearest_neighbour_blocks(
    places: Floats,
    times: Floats | None,
    rng: np.random.Generator,
    *,
    block_rows: int = BLOCK_ROWS,
    neighbours: int = NEIGHBOURS,
) -> Blocks:
    """Blocks conditioned on the earlier rows nearest to them among `places`.

    With `times` a block is a stretch of time, and the rows just before it are among its
    neighbours. Without, it is a compact cluster of places.
    """
    count, width = len(places), block_rows + neighbours
    if count <= width:
        return one_block(count)
    if times is None:
        *whole, last = _clusters(places, np.arange(count), block_rows)
        # Scattered early clusters surround the later ones, which a sweep would not.
        order = np.r_[rng.permutation(whole).ravel(), last]
    else:
        order = np.argsort(times, kind="stable")
    recent = 0 if times is None else min(_NEIGHBOURS_IN_TIME, neighbours)
    search = _EarlierRows(places[order])
    rows, own = [np.arange(width)], [np.ones(width, dtype=bool)]
    for start in range(width, count, block_rows):
        block = np.arange(start, min(start + block_rows, count))
        wanted = width - len(block)
        candidates = np.r_[start - 1 - np.arange(recent), search.nearest(block, wanted)]
        first_seen = np.sort(np.unique(candidates, return_index=True)[1])
        rows.append(np.r_[candidates[first_seen[:wanted]], block])
        own.append(np.arange(width) >= wanted)
    return Blocks(order[np.array(rows)], np.array(own))


def _clusters(places: Floats, rows: Integers, size: int) -> Iterator[Integers]:
    """Halve along the widest direction down to clusters of `size`; only the last is smaller."""
    if len(rows) <= size:
        yield rows
        return
    widest = places[rows].std(axis=0).argmax()
    rows = rows[np.argsort(places[rows, widest], kind="stable")]
    half = size * max(1, len(rows) // (2 * size))
    yield from _clusters(places, rows[:half], size)
    yield from _clusters(places, rows[half:], size)


class _EarlierRows:
    """Nearest neighbours among the rows before a block, in n log n time overall."""

    def __init__(self, places: Floats) -> None:
        from scipy.spatial import KDTree  # workers import this module, and never need a tree

        self._places, self._build = places, KDTree
        self._tree = KDTree(places[:1])

    def nearest(self, block: Integers, count: int) -> Integers:
        """Earlier rows, with repeats: each block row's nearest, then each one's second, ..."""
        start, places = block[0], self._places
        if start > 1.1 * self._tree.n:
            self._tree = self._build(places[:start])
        gaps, found = self._tree.query(places[block], k=count)
        if start > self._tree.n:
            newer = self._build(places[self._tree.n : start])
            newer_gaps, newer_found = newer.query(places[block], k=count)
            gaps, found = np.c_[gaps, newer_gaps], np.c_[found, newer_found + self._tree.n]
        ranked = np.take_along_axis(np.c_[found], np.argsort(np.c_[gaps], kind="stable"), axis=1)
        return ranked[:, :count].T.ravel()
