"""The corners of cells whose file gives only their centres."""

from dataclasses import replace

import numpy as np
lazy from scipy.spatial import ConvexHull

from discrepant.core.arrays import Floats, Integers
from discrepant.core.notes import Notes
from discrepant.fields.space.grids import Grid, Scattered
from discrepant.fields.space.sphere import (
    from_vectors,
    polygon_areas,
    spanned_areas,
    tree_of,
    unit_vectors,
)

_MOST_CORNERS = 12
_NEIGHBOURS = 18


def with_voronoi_areas(grid: Grid, notes: Notes) -> Grid:
    """An unstructured mesh with areas, if its file has none."""
    if (
        not (isinstance(grid, Scattered) and grid.is_mesh and grid.area is None)
        or len(grid.sizes) > 1
    ):
        return grid
    notes.add("With no areas in the file, each cell was taken to be what lies nearest its centre.")
    areas = polygon_areas(*inferred_corners(grid))
    return replace(grid, area=areas / areas.sum())


def inferred_corners(grid: Scattered) -> tuple[Floats, Floats]:
    """Midway between the centres of a smooth 2-D grid, or else those of the Voronoi cells."""
    shape, centres = tuple(grid.sizes.values()), unit_vectors(*grid.places)
    lat, lon = (each.reshape(shape) for each in grid.places)
    if len(shape) == 2 and min(shape) > 2 and spanned_areas(lat, lon) is not None:
        rim = (1, 1), (1, 1), (0, 0)
        wider = np.pad(centres.reshape(*shape, 3), rim, "reflect", reflect_type="odd")
        nodes = wider[1:, 1:] + wider[1:, :-1] + wider[:-1, 1:] + wider[:-1, :-1]
        around = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
        return from_vectors(np.stack(around, axis=2).reshape(-1, 4, 3))
    placed = np.flatnonzero(~np.isnan(centres).any(axis=1) & grid.once)
    vertices, table = _voronoi(centres[placed], lon.ravel()[placed])
    rows = np.full((len(centres), table.shape[1]), -1, np.int32)
    rows[placed] = table
    lat, lon = (np.append(each, np.nan)[rows] for each in from_vectors(vertices))
    return lat, lon


def _voronoi(centres: Floats, lon: Floats) -> tuple[Floats, Integers]:
    """The vertices, and a row of them for each cell, padded with -1.

    A cell by a coast or the edge of a region would reach far into the void, so it is a square.
    """
    east = unit_vectors(np.zeros(len(centres)), lon + 90)
    north = np.cross(centres, east)
    vertices, triangles = _delaunay(centres)
    cell, vertex = triangles.ravel(), np.repeat(np.arange(len(triangles)), 3)
    x, y = (np.einsum("ij,ij->i", way[cell], vertices[vertex]) for way in (east, north))
    order = np.lexsort([np.arctan2(y, x), cell])
    counts = np.bincount(cell, minlength=len(centres))
    radii, reach = (
        np.linalg.norm(vertices - centres[triangles[:, 0]], axis=1),
        np.zeros(len(counts)),
    )
    np.maximum.at(reach, cell, radii[vertex])
    odd = (counts < 3) | (counts > _MOST_CORNERS)
    doubtful = np.flatnonzero(odd | (reach > 2 * np.median(radii if len(radii) else 0)))
    farthest, sides = _neighbourhoods(centres, doubtful)
    is_open = odd[doubtful] | (reach[doubtful] > farthest)
    squared = doubtful[is_open]

    table = np.full((len(centres), counts[~odd].max(initial=4)), -1, np.int32)
    rank = np.arange(len(cell)) - (counts.cumsum() - counts)[cell[order]]
    fits = rank < table.shape[1]
    table[cell[order][fits], rank[fits]] = vertex[order][fits]
    table[squared] = -1
    table[squared, :4] = len(vertices) + np.arange(4 * len(squared)).reshape(4, -1).T
    squares = [
        centres[squared] + sides[is_open, None] / 2 * (a * east[squared] + b * north[squared])
        for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    return np.concatenate([vertices, *squares]), table


def _delaunay(centres: Floats) -> tuple[Floats, Integers]:
    """Each triangle's circumcentre and cells. On a sphere they are the convex hull's facets."""
    if len(centres) < 4:
        return np.zeros((0, 3)), np.zeros((0, 3), int)
    # Joggled, for four centres often lie on one circle. Depth first and unchecked is faster.
    hull = ConvexHull(centres, qhull_options="QJ Q5 Q7")
    return hull.equations[:, :3].copy(), hull.simplices


def _neighbourhoods(centres: Floats, cells: Integers) -> tuple[Floats, Floats]:
    """For some cells, how far their neighbours reach, and the spacing of the nearest two."""
    count = min(_NEIGHBOURS + 1, len(centres))
    chords = np.reshape(tree_of(centres).query(centres[cells], count)[0], (len(cells), count))
    return chords[:, -1], chords[:, 1:3].sum(axis=1) / 2
