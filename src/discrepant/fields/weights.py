"""Weighted means as sparse matrices: the one tool behind seasons, regridding and regions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from discrepant.core.arrays import Floats, Integers

type Weights = sparse.csr_array
"""A row for each mean, and a column for each value that may enter it."""

_ROUNDING = 1e-6


def overlaps(targets: Floats, sources: Floats) -> Weights:
    """The length that each target interval shares with each source interval. Both are (n, 2)."""
    order = np.argsort(sources[:, 0], kind="stable")
    first = np.searchsorted(np.maximum.accumulate(sources[order, 1]), targets[:, 0], "right")
    counts = np.maximum(np.searchsorted(sources[order, 0], targets[:, 1]) - first, 0)
    rows = np.repeat(np.arange(len(targets)), counts)
    columns = order[np.arange(counts.sum()) + np.repeat(first + counts - counts.cumsum(), counts)]
    lengths = np.minimum(targets[rows, 1], sources[columns, 1])
    lengths -= np.maximum(targets[rows, 0], sources[columns, 0])
    shorter = np.minimum(np.diff(targets)[rows, 0], np.diff(sources)[columns, 0])
    real = (lengths > 0) & (lengths > _ROUNDING * shorter)
    shape = len(targets), len(sources)
    return sparse.csr_array((lengths[real], (rows[real], columns[real])), shape=shape)


def picking(positions: Integers, size: int) -> Weights:
    """The weights that copy these of `size` values."""
    count = len(positions)
    return sparse.csr_array((np.ones(count), positions, np.arange(count + 1)), shape=(count, size))


def summing(groups: Integers) -> Weights:
    """The weights that add up the values of each group, numbered from 0."""
    return picking(groups, int(groups.max()) + 1).T.tocsr()


def scaled(weights: Weights, divisors: Floats) -> Weights:
    """Each row over its divisor."""
    return (sparse.diags_array(1 / np.where(divisors > 0, divisors, 1)) @ weights).tocsr()


def normalised(weights: Weights) -> Weights:
    return scaled(weights, weights.sum(axis=1))


def ratio(total: Floats, present: Floats, least: float | Floats) -> Floats:
    """A weighted sum over the weight that was present, or NaN if that is under `least`."""
    enough = (present > 0) & (present >= least - _ROUNDING)
    return np.divide(total, present, out=np.full(total.shape, np.nan), where=enough)


def picked(weights: Weights) -> Integers | None:
    """The positions copied, if that is all that means with these weights do."""
    single = (np.diff(weights.indptr) == 1).all() and weights.data.all()
    return weights.indices if single else None


@dataclass(frozen=True, eq=False)
class Means:
    """Means along the last axis, which skip missing values. A complete row of weights sums to 1."""

    weights: Weights

    @cached_property
    def picks(self) -> Integers | None:
        return picked(self.weights)

    def __call__(self, values: Floats, shares: Floats | None = None) -> tuple[Floats, Floats]:
        """The means, and the weight present in each. `shares` is how much each value counts."""
        if self.picks is not None and shares is None:
            same = np.array_equal(self.picks, np.arange(values.shape[-1]))
            means = values if same else values.take(self.picks, -1)
            return means, ~np.isnan(means) * self.weights.data.astype(np.float32)
        columns = np.array(values.reshape(-1, values.shape[-1]).T, float, order="C")
        counts: np.ndarray = ~np.isnan(columns)
        columns[~counts] = 0
        if shares is not None:
            counts = counts * np.broadcast_to(shares, values.shape).reshape(columns.shape[::-1]).T
            columns *= counts
        total = self.weights @ columns
        present = self.weights @ (counts[:, :1] if (counts == 1).all() else counts).astype(float)
        present, shape = np.broadcast_to(present, total.shape), (*values.shape[:-1], -1)
        return ratio(total, present, 0).T.reshape(shape), present.T.astype("f4").reshape(shape)
