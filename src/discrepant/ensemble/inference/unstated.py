"""The correlations that the field and joint tests allow for, where the errors' own is not stated.

Each test takes its largest p-value among them.
"""

import numpy as np
from scipy.linalg import cholesky
from scipy.spatial.distance import cdist

from discrepant.core.arrays import Floats
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.errors.correlation import (
    Correlation,
    Factored,
    Independent,
    Shared,
    Signed,
    Smooth,
    Swelling,
)
from discrepant.fields.space.sphere import unit_vectors

MOST_CELLS = 1_000
"""These tests add up many cells, so a sample of a large map serves them as well as the whole."""

FEW_CELLS = 32
"""With so few, to allow for any correlation at all costs little power."""
LENGTH = 0.25
"""As a share of a field's extent."""
FREEDOM = 12


def alternatives(problem: Problem) -> list[list[Correlation]]:
    """For each alternative, the correlation over each block's tested cells.

    Among many cells they are: one error shared by all, a smooth field, and independent errors.
    """
    count = len(problem.blocks)
    if len(problem.observed) <= FEW_CELLS:
        return [[Shared()] * count, [Signed()] * count]
    smooth = (_smooth(_positions(b) / LENGTH, stream) for stream, b in enumerate(problem.blocks))
    return [
        [Shared()] * count,
        [Swelling(each, FREEDOM) for each in smooth],
        [Swelling(Independent(), FREEDOM)] * count,
    ]


def _smooth(points: Floats, stream: int) -> Correlation:
    """A factor of the matrix is the quicker way, unless a table has thousands of outputs."""
    if len(points) > 2 * MOST_CELLS:
        return Smooth(points.astype(np.float32), stream)
    correlations = np.exp(-cdist(points, points))
    correlations.flat[:: len(points) + 1] += 1e-3  # two cells may lie in one place
    return Factored(cholesky(correlations, lower=True).astype(np.float32), stream)


def _positions(block: Block) -> Floats:
    """Of the tested cells. The map and each other dimension count 1 from end to end."""
    layout = block.layout
    if not layout.dims:
        return np.zeros((1, 1))
    at = dict(zip(layout.dims, np.unravel_index(block.tested, layout.shape), strict=True))
    parts = {dim: index[:, np.newaxis].astype(float) for dim, index in at.items()}
    if all(name in layout.coords and layout[name].ndim for name in ("lat", "lon")):
        lat, lon = (
            np.nan_to_num(each.to_numpy()[tuple(at[dim] for dim in each.dims)])
            for each in (layout["lat"], layout["lon"])
        )
        parts = {
            d: p for d, p in parts.items() if d not in (*layout["lat"].dims, *layout["lon"].dims)
        }
        parts["lat"] = unit_vectors(lat, lon)
    return np.hstack([p / (np.ptp(p, axis=0).max() or 1) for p in parts.values()])
