"""Finding the ensemble's cell for each observed station, reading or cell of the same mesh."""

from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.cf import SAME_PLACE
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered, cell_count, is_map
from discrepant.fields.space.identities import by_names
from discrepant.fields.space.sphere import nearest, tree_of, unit_vectors


def sampled_cells(ensemble: Grid, observed: Grid, notes: Notes) -> tuple[Integers, Grid] | None:
    """Each observed cell's own among the ensemble's, or -1, and the grid to compare on.

    None means that the grids do not pair up cell for cell.
    """
    if not (is_map(ensemble) and is_map(observed)):
        return None
    cells = None
    if isinstance(ensemble, Scattered) and isinstance(observed, Scattered):
        cells = _same_names(ensemble, observed)
        cells = _same_places(ensemble, observed) if cells is None else cells
        if cells is not None and observed.area is None and ensemble.area is not None:
            observed = replace(observed, area=np.where(cells >= 0, ensemble.area[cells], 0.0))
    if cells is None and _holds(ensemble, observed):
        notes.add("Each observed place was compared with the ensemble's cell that it lies in.")
        cells = ensemble.cells_at(*observed.places)
    if cells is None:
        return None
    if (lacking := int((cells < 0).sum())) == len(cells):
        raise InputError("None of the observed places lies on the ensemble's grid.")
    if lacking:
        notes.add(f"The ensemble lacks {counted(lacking, 'observed place')}.")
    return cells, observed


def _holds(ensemble: Grid, observed: Grid) -> bool:
    """Whether the ensemble has cells, and the observations only points."""
    if isinstance(observed, Rectilinear):
        is_point = all(axis.is_point for axis in observed.axes)
        return is_point and isinstance(ensemble, Scattered) and ensemble.is_mesh
    has_cells = isinstance(ensemble, Rectilinear) or ensemble.is_mesh
    return has_cells and observed.area is None and len(observed.sizes) == 1


def _same_names(ensemble: Scattered, observed: Scattered) -> Integers | None:
    if len(ensemble.sizes) > 1 or len(observed.sizes) > 1:
        return None
    if not (match := by_names(ensemble.labels, observed.labels)) or not len(match[0]):
        return None
    cells = np.full(cell_count(observed), -1)
    cells[match[1]] = match[0]
    return cells


def _same_places(ensemble: Scattered, observed: Scattered) -> Integers | None:
    here, there = unit_vectors(*ensemble.places), unit_vectors(*observed.places)
    near = np.radians(SAME_PLACE)
    if here.shape == there.shape and not (abs(here - there) > near / 10).any():
        return np.arange(len(here))
    cells, chords = nearest(tree_of(here), there)
    cells = np.where(chords <= near, cells, -1)
    if (cells >= 0).sum() < 0.5 * min(len(here), len(there)):
        return None
    if ensemble.area is None and len(np.unique(here, axis=0)) < len(here):
        raise InputError(
            "The ensemble has some places twice, and the observations are in another order. Give "
            "both in one order, or with names."
        )
    if ensemble.area is not None and (cells < 0).any():
        return None  # grids may share some centres without sharing their cells
    return cells
