"""First-order conservative regridding between a latitude-longitude grid and any other."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered, cell_count
from discrepant.fields.space.outlines import inferred_corners
from discrepant.fields.space.polygons import shares_within
from discrepant.fields.space.sphere import polygon_areas
from discrepant.fields.weights import Weights, normalised, picking, scaled

LEAST_COVER = 0.5 - 1e-6
"""The share of a cell below which a part says too little of the whole to be tested against it."""
TOUCHING = 1e-4
"""A share that is only the rounding of two grids' edges."""

_AROUND = np.array([[0.0, 360.0]])


def mesh_and_map(
    mesh: Scattered, regular: Rectilinear, places: tuple[str, str], notes: Notes
) -> tuple[Grid, Weights, Weights]:
    """The coarser grid, and the weights that take the mesh and the map onto it."""
    assert regular.lat is not None
    corners = mesh.corners or inferred_corners(mesh)
    if mesh.corners is None:
        sized = "" if mesh.area is not None else " and areas"
        notes.add(f"The outlines{sized} of the cells of {places[0]} were inferred from centres.")
    sizes = outlined = polygon_areas(*corners) / (4 * np.pi) * mesh.once
    if mesh.area is not None and (stated := (mesh.area > 0) & (sizes > 0)).any():
        sizes = mesh.area * stated * sizes[stated].sum() / mesh.area[stated].sum()
    columns = _AROUND if regular.lon is None else regular.lon.bounds
    shares = shares_within(*corners, regular.lat.bounds, columns)
    common = (sparse.diags_array(sizes) @ shares).tocsr()
    common.eliminate_zeros()
    if not common.nnz:
        raise InputError(f"The grids of {places[0]} and {places[1]} do not overlap.")
    pairs = common.tocoo()
    coarser = np.average(np.log(sizes[pairs.row] / regular.area[pairs.col]), weights=pairs.data)
    if regular.lon is not None and coarser > np.log(1.5):
        notes.add(_regridded(places[1], cell_count(regular), len(sizes)))
        grid = replace(mesh, area=sizes, corners=None)
        return grid, picking(np.arange(len(sizes)), len(sizes)), scaled(common, sizes)
    # Stated areas weigh the values, but only the outlines tell how much of a cell is covered.
    cover = np.minimum((outlined * (sizes > 0)) @ shares / regular.area, 1)
    weights = (sparse.diags_array(cover) @ normalised(common.T.tocsr())).tocsr()
    covered = (cover > TOUCHING).reshape(len(regular.lat), -1)
    if cover.max() < LEAST_COVER:
        raise InputError(f"The grid of {places[0]} does not cover half a cell of {places[1]}.")
    rows, kept = np.flatnonzero(covered.any(axis=1)), np.flatnonzero(covered.any(axis=0))
    cells = (rows[:, None] * covered.shape[1] + kept).ravel()
    notes.add(_regridded(places[0], len(sizes), len(cells)))
    cropped = Rectilinear(regular.lat.take(rows), regular.lon and regular.lon.take(kept))
    return cropped, weights[cells], picking(cells, cell_count(regular))


def _regridded(place: str, old: int, new: int) -> str:
    return f"Regridded {place} conservatively from {old:,} to {new:,} cells."
