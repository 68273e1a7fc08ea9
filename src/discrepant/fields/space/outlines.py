"""The corners of cells whose file gives only their centres."""

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.fields.space.grids import Scattered
from discrepant.fields.space.sphere import from_vectors, spanned_areas, tree_of, unit_vectors

_NEIGHBOURS = 18  # which closes a ring of hexagons, and nearly one of squares
_SAMPLE = 10_000
_AT_ONCE = 100_000


def inferred_corners(grid: Scattered) -> tuple[Floats, Floats]:
    """Midway between the centres of a smooth 2-D grid. Otherwise, a square of each cell's area."""
    shape, centres = tuple(grid.sizes.values()), unit_vectors(*grid.places)
    lat, lon = (each.reshape(shape) for each in grid.places)
    if len(shape) == 2 and min(shape) > 2 and spanned_areas(lat, lon) is not None:
        rim = (1, 1), (1, 1), (0, 0)
        wider = np.pad(centres.reshape(*shape, 3), rim, "reflect", reflect_type="odd")
        nodes = wider[1:, 1:] + wider[1:, :-1] + wider[:-1, 1:] + wider[:-1, :-1]
        around = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
        return from_vectors(np.stack(around, axis=2).reshape(-1, 4, 3))
    east = unit_vectors(np.zeros(len(centres)), grid.places[1] + 90)
    north, half = np.cross(centres, east), np.sqrt(_solid_angles(grid, centres))[:, None] / 2
    signs = (-1, -1), (1, -1), (1, 1), (-1, 1)
    return from_vectors(np.stack([centres + half * (x * east + y * north) for x, y in signs], 1))


def _solid_angles(grid: Scattered, centres: Floats) -> Floats:
    """By the distances to the nearest neighbours, or by the stated areas at that scale."""
    placed = np.flatnonzero(~np.isnan(centres).any(axis=1) & grid.once)
    tree, count = tree_of(centres[placed]), min(_NEIGHBOURS, len(placed) - 1)

    def estimate(cells: np.ndarray) -> Floats:
        chords = np.asarray(tree.query(centres[cells], count + 1)[0]).reshape(len(cells), -1)
        return np.pi * np.square(chords).sum(axis=1) / max(count * (count + 1) / 2, 1)

    if grid.area is not None:
        sample = placed[grid.area[placed] > 0][:: -(-len(placed) // _SAMPLE)]
        return grid.area * np.median(estimate(sample) / grid.area[sample])
    angles = np.zeros(len(centres))
    for cells in np.array_split(placed, -(-len(placed) // _AT_ONCE)):
        angles[cells] = estimate(cells)
    return angles
