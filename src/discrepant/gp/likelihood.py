"""Covariance matrices from stored distances, and their Cholesky factors.

A matrix is held as its packed lower triangle for each block of rows, so that building it is one
product with the stored distances and one `exp`. LAPACK is called directly: at these sizes SciPy's
checks would cost as much as the work.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import daxpy, dtrmv, dtrsv
from scipy.linalg.lapack import dpotrf, dtpttr, dtrtri

from discrepant.core.arrays import Floats, Integers
from discrepant.gp.blocks import Blocks
from discrepant.gp.kernel import EXPONENT, distance

type KnownCovariance = Callable[[Integers], Floats]
"""A further covariance, given as its matrix among any rows."""


class Pairs:
    """What is stored for every pair of rows that share a block."""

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
        self._first, self._second = np.triu_indices(blocks.rows.shape[1])
        self.count = len(blocks.rows) * len(self._first)
        self._time_gaps = None if times is None else np.abs(np.subtract(*self._both(times)))
        self._serial: dict[float, Floats] = {}
        self._same_setting = None if settings is None else np.equal(*self._both(settings))

    def correlation(self, rates: Floats) -> Floats:
        """The discrepancy's correlation, packed."""
        distances = self._distances
        if 2 * np.count_nonzero(rates) > len(rates):
            exponent = np.dot(-rates, distances)
        else:
            exponent = np.zeros(distances.shape[1])
            for j in rates.nonzero()[0]:
                daxpy(distances[j], exponent, a=-rates[j])
        return np.exp(exponent, out=exponent)

    def shared_noise(
        self,
        replicate: float,
        serial: float,
        serial_range: float,
        sizes: Floats | None = None,
        serial_sizes: Floats | None = None,
    ) -> Floats | None:
        """The covariance of the noise that rows share, packed; None if they share none.

        The `sizes` multiply each row's standard deviation of replicate and of serial noise.
        """
        parts = []
        if self._same_setting is not None:
            parts.append(self._sized(replicate * self._same_setting, sizes))
        if self._time_gaps is not None:
            parts.append(self._sized(serial * self._serial_correlation(serial_range), serial_sizes))
        return sum(parts[1:], parts[0]) if parts else None

    def factor(
        self, packed: Floats, diagonal: Floats, known: KnownCovariance | None = None
    ) -> Factor | None:
        """Factorise packed + diag(diagonal) + known; None if it is not positive definite."""
        rows = self.blocks.rows
        count, size = rows.shape
        triangles, diagonals = packed.reshape(count, -1), diagonal[rows]
        lowers = []
        for block in range(count):
            matrix = dtpttr(size, triangles[block], uplo="L")[0]
            pivots = matrix.ravel("K")[:: size + 1]
            pivots += diagonals[block]
            if known is not None:
                matrix += known(rows[block])
            if dpotrf(matrix, lower=1, clean=0, overwrite_a=1)[1]:
                return None
            lowers.append(matrix)
            diagonals[block] = pivots
        return Factor(self.blocks, lowers, np.log(diagonals[self.blocks.own]))

    @cached_property
    def _distances(self) -> Floats:
        distances = np.empty((len(self._kinds), self.count))
        for j, kind in enumerate(self._kinds):
            distances[j] = distance(*self._both(self._points[:, j]), kind, self._exponent)
        return distances

    def _serial_correlation(self, reach: float) -> Floats:
        """The latest two are kept: a chain's present one, and a proposal."""
        assert self._time_gaps is not None
        if (correlation := self._serial.pop(reach, None)) is None:
            exponent = self._time_gaps * (-1.0 / reach)
            correlation = np.exp(exponent.clip(min=-100.0))  # subnormal numbers are slow
        self._serial = dict([*self._serial.items()][-1:]) | {reach: correlation}
        return correlation

    def _sized(self, covariance: Floats, sizes: Floats | None) -> Floats:
        for side in () if sizes is None else self._both(sizes):
            covariance *= side
        return covariance

    def _both(self, values: Any) -> tuple[Any, Any]:
        """The values at the two rows of every pair."""
        by_block = values[self.blocks.rows]
        return by_block.take(self._first, 1).ravel(), by_block.take(self._second, 1).ravel()


class Factor:
    """The Cholesky factors of a covariance K, block by block."""

    def __init__(
        self, blocks: Blocks, lowers: list[NDArray[np.float64]], log_pivots: Floats
    ) -> None:
        self.blocks, self.lowers, self.log_pivots = blocks, lowers, log_pivots
        self.log_determinant = 2.0 * float(log_pivots.sum())

    def whiten(self, vector: Floats) -> Floats:
        """Independent innovations, whose sum of squares is vector' K^-1 vector."""
        pieces = vector[self.blocks.rows]
        for block, lower in enumerate(self.lowers):
            dtrsv(lower, pieces[block], lower=1, overwrite_x=1)
        return pieces[self.blocks.own]

    def whitener(self) -> Any:
        """The sparse matrix that does what `whiten` does."""
        from scipy.sparse import csr_array  # chains never need it

        rows, own = self.blocks.rows, self.blocks.own
        inverses = (np.tril(dtrtri(lower, lower=1)[0]) for lower in self.lowers)
        entries = np.concatenate([block[mine] for block, mine in zip(inverses, own, strict=True)])
        kept = np.abs(entries) > 1e-14 * np.abs(entries).max(axis=1, keepdims=True)
        starts = np.r_[0, kept.sum(axis=1).cumsum()]
        columns = rows[own.nonzero()[0]]
        return csr_array((entries[kept], columns[kept], starts), shape=(len(entries),) * 2)

    def draw_white_noise(
        self, residual: Floats, variances: Floats, rest: Factor, rng: np.random.Generator
    ) -> Floats:
        """Draw the white part of `residual`, where K = diag(variances) + the covariance `rest`.

        This is Matheron's rule. With several blocks, each row is drawn given its own block alone.
        """
        rows, own = self.blocks.rows, self.blocks.own
        white = np.sqrt(variances[rows]) * rng.standard_normal(rows.shape)
        normals, gaps = rng.standard_normal(rows.shape), residual[rows] - white
        for block, lower in enumerate(self.lowers):
            gap = gaps[block] - dtrmv(rest.lowers[block], normals[block], lower=1)
            gaps[block] = dtrsv(lower, dtrsv(lower, gap, lower=1), lower=1, trans=1)
        drawn = np.empty_like(residual)
        drawn[rows[own]] = (white + variances[rows] * gaps)[own]
        return drawn
