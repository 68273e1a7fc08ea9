"""Three measures of the difference between two samples, in each of many cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from discrepant.core.arrays import Floats

_FEWEST_BINS, _MOST_BINS = 4, 32


@dataclass(frozen=True, eq=False)
class SortedValues:
    """Cells by values, in rising order. Without `weights`, of the same shape, all count alike."""

    values: Floats
    weights: Floats | None = None

    @classmethod
    def of(cls, members: Floats, weights: Floats) -> Self:
        """From members by cells, with weights by member or by member and cell."""
        values = np.array(members.T, order="C")
        if weights.ndim == 1 and np.ptp(weights) == 0:
            values.sort()
            return cls(values)
        order = np.argsort(values)
        by_cell = np.broadcast_to(weights.T, values.shape)
        return cls(np.take_along_axis(values, order, 1), np.take_along_axis(by_cell, order, 1))

    @property
    def size(self) -> int:
        return self.values.shape[1]

    def all_weights(self) -> Floats:
        equal = np.broadcast_to(1 / self.size, self.values.shape)
        return equal if self.weights is None else self.weights

    def shares(self, edges: Floats) -> Floats:
        """Cells by bins: the weight between the inner `edges`, by bisection in every cell."""
        flat = self.values.ravel()
        first = self.size * np.arange(len(edges))[:, np.newaxis]
        at, left = np.repeat(first, edges.shape[1], axis=1), self.size
        while left > 1:
            half = left // 2
            at += half * (flat[at + half] < edges)
            left -= half
        counts = at - first + (flat[at] < edges)
        if self.weights is None:
            below: Floats = counts / self.size
        else:
            sums = np.pad(np.cumsum(self.weights, axis=1), ((0, 0), (1, 0)))
            below = np.take_along_axis(sums, counts, 1)
        return np.maximum(np.diff(below, prepend=0, append=1), 0)


def earth_movers(first: SortedValues, second: SortedValues) -> Floats:
    """The area between the two distribution functions."""
    if first.weights is None and second.weights is None and second.size in (1, first.size):
        gaps = first.values - second.values
        return np.abs(gaps, out=gaps).mean(axis=1).astype(float)
    values = np.hstack([first.values, second.values])
    order = np.argsort(values, kind="stable")  # merges the two sorted halves
    signed = np.hstack([first.all_weights(), -second.all_weights()])
    heights = np.abs(np.cumsum(np.take_along_axis(signed, order, 1), axis=1))
    return np.einsum("ij,ij->i", heights[:, :-1], np.diff(np.take_along_axis(values, order, 1)))


def binned(first: SortedValues, second: SortedValues) -> tuple[Floats, Floats]:
    """The symmetric Kullback-Leibler divergence and the Bhattacharyya coefficient.

    Both samples share equal bins over their joint range, as many as the root of the first's size,
    from 4 to 32. For the divergence each bin gains half a value, so that it stays finite.
    """
    bins = int(np.clip(np.ceil(np.sqrt(first.size)), _FEWEST_BINS, _MOST_BINS))
    low = np.minimum(first.values[:, :1], second.values[:, :1])
    high = np.maximum(first.values[:, -1:], second.values[:, -1:])
    edges = low + (high - low) * (np.arange(1, bins, dtype=low.dtype) / bins)
    p, q = first.shares(edges), second.shares(edges)
    overlap = np.minimum(np.sqrt(p * q).sum(axis=1), 1)
    p, q = ((first.size * each + 0.5) / (first.size + 0.5 * bins) for each in (p, q))
    return np.sum((p - q) * np.log(p / q), axis=1) / 2, overlap
