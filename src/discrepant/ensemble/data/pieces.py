"""A problem cut into runs of cells, so that memory does not grow with the size of the map.

The cuts depend on the problem alone, and so does each piece's random stream. The answer is then
the same on one core and on a cluster.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.errors.models import ErrorModel

VALUES_IN_PIECE = 2**21


@dataclass(frozen=True, kw_only=True, eq=False)
class Piece:
    members: Floats
    """Members by cells, with NaN for what is missing."""
    weights: Floats
    observed: Floats
    area: Floats
    output: Integers
    error: ErrorModel | None
    span: slice
    """Where the piece lies among the problem's tested cells."""

    def rng(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, 1, self.span.start])

    @cached_property
    def filled(self) -> tuple[Floats, Floats]:
        """The members and their weights, which are by cell too if any value is missing.

        A missing value has no weight, and is filled with the mean of the others.
        """
        missing = np.isnan(self.members)
        if not missing.any():
            return self.members, self.weights
        weights = np.where(missing, 0, self.weights[:, np.newaxis])
        weights /= weights.sum(axis=0)
        mean = np.nansum(weights * self.members, axis=0).astype(self.members.dtype)
        mean = np.clip(mean, np.nanmin(self.members, axis=0), np.nanmax(self.members, axis=0))
        return np.where(missing, mean, self.members), weights


def pieces(
    problem: Problem, *, rows: int | None = None, only: Block | None = None
) -> Iterator[Piece]:
    """The tested cells in order, cut for work on this many rows: by default, the members."""
    rows = rows or len(problem.weights)
    start = 0
    for block in problem.blocks:
        count = len(block.tested)
        # A piece may return a matrix of rows by rows, which should not dwarf the piece itself.
        width = max(VALUES_IN_PIECE // rows, rows // 2)
        parts = -(-count // width) if block.error is None or block.error.divisible else 1
        for cells in np.array_split(block.tested, parts):
            if only is None or block is only:
                yield piece_of(block, cells, problem.weights, start)
            start += len(cells)


def piece_of(block: Block, cells: Integers, weights: Floats, start: int = 0) -> Piece:
    return Piece(
        members=block.read(cells),
        weights=weights,
        observed=block.observed[cells],
        area=block.area[cells],
        output=block.output[cells],
        error=None if block.error is None else block.error.take(cells),
        span=slice(start, start + len(cells)),
    )


def gather(parts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The pieces' findings by name, joined along their last axis."""
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}


def average(values: Floats, weights: Floats) -> Floats:
    """The weighted mean of each column. The weights are by row, or by row and column."""
    if weights.ndim == 1:
        return weights.astype(values.dtype) @ values
    return np.einsum("ij,ij->j", weights, values)
