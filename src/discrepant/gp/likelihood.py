"""Covariance matrices from stored distances, their Cholesky factors, and the likelihood's slope.

A matrix is held as its packed lower triangle for each block of rows, so that building it is one
product with the stored distances and one `exp`. LAPACK is called directly: at these sizes SciPy's
checks would cost as much as the work.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import daxpy, dspmv, dtrsm
from scipy.linalg.lapack import dpotrf, dtpttr, dtrtri, dtrttp
lazy from scipy.sparse import csr_array, diags_array

from discrepant.core.arrays import Floats, Integers
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import EXPONENT, distance

type KnownCovariance = Callable[[Integers], Floats]
"""A covariance, given as its matrix among any rows."""
type Doubles = NDArray[np.float64]

_UNDERFLOW = -60.0  # an exponent below which nothing is lost, and subnormal numbers are slow


class Pairs:
    """What is stored for every pair of rows that share a block: (block, pair) arrays."""

    def __init__(
        self,
        blocks: Blocks,
        points: Floats,
        kinds: Sequence[int],
        *,
        exponent: float = EXPONENT,
        times: Floats | None = None,
        settings: Integers | None = None,
    ) -> None:
        self.blocks = blocks
        self._points, self._kinds, self._exponent = points, kinds, exponent
        self._times, self._settings = times, settings
        self._first, self._second = np.triu_indices(blocks.rows.shape[1])
        self.shape = len(blocks.rows), len(self._first)

    @cached_property
    def distances(self) -> Doubles:
        """(input, block, pair)"""
        distances = np.empty((len(self._kinds), *self.shape))
        for j, kind in enumerate(self._kinds):
            distances[j] = distance(*self._both(self._points[:, j]), kind, self._exponent)
        return distances

    @cached_property
    def time_gaps(self) -> Floats:
        return np.abs(np.subtract(*self._both(self._times)))

    @cached_property
    def same_setting(self) -> Floats:
        return np.equal(*self._both(self._settings)) * 1.0

    def discrepancy(self, variance: float, rates: Floats) -> Floats:
        """variance exp(-sum of rate x distance)"""
        exponent = np.full(self.shape, math.log(variance))
        for j in rates.nonzero()[0].tolist():
            daxpy(self.distances[j].ravel(), exponent.ravel(), a=-rates[j])
        return np.exp(np.maximum(exponent, _UNDERFLOW, out=exponent), out=exponent)

    def serial(self, variance: float, reach: float) -> Floats:
        """variance exp(-time apart / reach)"""
        exponent = math.log(variance) - self.time_gaps / reach
        return np.exp(np.maximum(exponent, _UNDERFLOW, out=exponent), out=exponent)

    def outer(self, values: Floats) -> Floats:
        """The product of the values at the two rows."""
        return np.multiply(*self._both(values))

    def sums(self, values: Floats, block: int) -> Floats:
        """(vector, pair): in one block, the sum of each vector's values at the two rows."""
        own = values[:, self.blocks.rows[block]]
        return own.take(self._first, 1) + own.take(self._second, 1)

    def packed(self, covariance: KnownCovariance) -> Floats:
        return np.array([covariance(rows)[self._first, self._second] for rows in self.blocks.rows])

    def _both(self, values: Any) -> tuple[Any, Any]:
        by_block = values[self.blocks.rows]
        return by_block.take(self._first, 1), by_block.take(self._second, 1)


class Score(NamedTuple):
    """The log likelihood's first two derivatives, and each row's error given all the others."""

    gradient: Floats
    information: Floats
    """The average information (Gilmour, Thompson and Cullis, 1995)."""
    errors: Floats
    error_variances: Floats


class Factors:
    """The Cholesky factors, block by block, of a batch of covariances packed + diag(diagonal).

    A member with nothing packed is diagonal, and costs no factorisation. One that is not positive
    definite has an infinite determinant.
    """

    def __init__(self, blocks: Blocks, packed: Iterable[Floats | None], diagonals: Floats) -> None:
        self.blocks, self.diagonals = blocks, diagonals
        self.lowers: dict[int, list[Doubles]] = {}
        size, pivots, failed = blocks.rows.shape[1], [], []
        for member, triangles in enumerate(packed):
            if triangles is None:
                continue
            lowers = self.lowers[member] = []
            for triangle, diagonal in zip(triangles, diagonals[member][blocks.rows], strict=True):
                lowers.append(matrix := dtpttr(size, triangle, uplo="L")[0])
                pivots.append(own := matrix.ravel("K")[:: size + 1])
                own += diagonal
                if dpotrf(matrix, lower=1, clean=0, overwrite_a=1)[1]:
                    matrix[:] = np.eye(size)
                    failed.append(member)
        self._dense = list(self.lowers)
        self.log_determinants = np.log(diagonals).sum(axis=1)
        owned = np.reshape(pivots, (-1, *blocks.rows.shape))[:, blocks.own]
        self.log_determinants[self._dense] = 2 * np.log(owned).sum(axis=1)
        self.log_determinants[failed] = np.inf

    def whiten(self, vectors: Floats) -> Floats:
        """(member, vector, row) as independent innovations, whose squares sum to v' K^-1 v."""
        white = vectors / np.sqrt(self.diagonals)[:, None]
        if self._dense:
            by_block = vectors[self._dense].take(self.blocks.rows, 2).swapaxes(1, 2).copy()
            for lowers, pieces in zip(self.lowers.values(), by_block, strict=True):
                for lower, piece in zip(lowers, pieces, strict=True):
                    dtrsm(1.0, lower, piece.T, lower=1, overwrite_b=1)
            white[self._dense] = by_block.swapaxes(1, 2)[:, :, self.blocks.own]
        return white

    def whitener(self) -> Any:
        """The matrix that whitens for the first member. With several blocks it is sparse."""
        is_dense = len(self.blocks.rows) == 1
        if not self.lowers:
            factors = self.diagonals[0] ** -0.5
            return np.diag(factors) if is_dense else diags_array(factors)
        if is_dense:
            return dtrtri(self.lowers[0][0], lower=1)[0]
        rows, own = self.blocks.rows, self.blocks.own
        inverses = (dtrtri(lower, lower=1)[0] for lower in self.lowers[0])
        entries = np.concatenate([block[mine] for block, mine in zip(inverses, own, strict=True)])
        kept = np.abs(entries) > 1e-14 * np.abs(entries).max(axis=1, keepdims=True)
        starts = np.r_[0, kept.sum(axis=1).cumsum()]
        columns = rows[own.nonzero()[0]]
        return csr_array((entries[kept], columns[kept], starts), shape=(len(entries),) * 2)

    def score(self, vectors: Floats, packed: Callable[[int], Floats], diagonal: Floats) -> Score:
        """For the first member, the derivatives of -(log det K + sum of v' K^-1 v) / 2.

        The first of the `vectors` is the residual. K's derivatives are given as (coordinate, pair)
        for each block, and then as (coordinate, row) for those that are diagonal.
        """
        if not self.lowers:
            precisions = 1 / self.diagonals[0]
            pulls = vectors * precisions
            gradient = diagonal @ ((pulls**2).sum(axis=0) - precisions) / 2
            moved = diagonal * (pulls[0] * np.sqrt(precisions / 2))
            return Score(gradient, moved @ moved.T, vectors[0], self.diagonals[0])

        size, traces, moves = self.blocks.rows.shape[1], [], []
        precisions, pull, on_diagonal = np.zeros((3, vectors.shape[1]))
        for block, (lower, rows, own) in enumerate(zip(self.lowers[0], *self.blocks, strict=True)):
            # A block's density is that of all its rows over that of its neighbours.
            inverse, given = dtrtri(lower, lower=1)[0], size - np.count_nonzero(own)
            white, mine = vectors[:, rows] @ inverse.T, inverse[given:]
            theirs, ours = white[:, :given] @ inverse[:given], white[:, given:] @ mine
            weights = ours.T @ (ours + theirs) + theirs.T @ ours - mine.T @ mine
            on_diagonal[rows] += weights.diagonal()
            weights.flat[:: size + 1] /= 2  # a packed pair stands for two entries
            slopes, along = packed(block), theirs[0] + ours[0] / math.sqrt(2)
            traces.append(slopes @ dtrttp(weights.T, uplo="L")[0])
            pushed = [dspmv(size, 1.0, slope, along, lower=1) for slope in slopes]
            moves.append(np.vstack([*pushed, diagonal[:, rows] * along]) @ mine.T)
            precisions[rows] += np.einsum("ij,ij->j", mine, mine)
            pull[rows] += ours[0]
        gradient, moved = np.r_[sum(traces), diagonal @ on_diagonal / 2], np.hstack(moves)
        return Score(gradient, moved @ moved.T, pull / precisions, 1 / precisions)
