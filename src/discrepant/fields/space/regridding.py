"""Bringing two horizontal grids onto one."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.space.axes import GridAxis, same_centres
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered, cell_count, is_map
from discrepant.fields.space.meshes import LEAST_COVER, TOUCHING, mesh_and_map
from discrepant.fields.weights import Means, Weights, picking

_COARSE_CELL = 5.0  # degrees, by which the centre of a cell may miss a place within it
_WORDS = {"lat": "latitude", "lon": "longitude"}


@dataclass(frozen=True, eq=False)
class Regridding:
    """The shared grid, and the means that take each side's cells onto it."""

    grid: Grid
    ensemble: Means
    observed: Means


@dataclass(frozen=True, eq=False)
class _SharedAxis:
    axis: GridAxis | None
    ensemble: Weights
    observed: Weights
    regridded: tuple[str, ...] = ()


def regridding(ensemble: Grid, observed: Grid, notes: Notes) -> Regridding:
    if ensemble is observed:
        return Regridding(observed, unchanged(observed), unchanged(observed))
    _refuse_unknown_extent(ensemble, observed, ENSEMBLE)
    _refuse_unknown_extent(observed, ensemble, OBSERVATIONS)
    match ensemble, observed:
        case Rectilinear(), Rectilinear():
            return _rectilinear(ensemble, observed, notes)
        case Scattered(), Rectilinear():
            grid, ours, theirs = _scattered(ensemble, observed, (ENSEMBLE, OBSERVATIONS), notes)
        case Rectilinear(), Scattered():
            grid, theirs, ours = _scattered(observed, ensemble, (OBSERVATIONS, ENSEMBLE), notes)
        case _:
            raise InputError(
                "The two sides have different unstructured or curvilinear grids, or different "
                "stations, so they cannot be compared cell by cell. Compare means with --bands, "
                "--box or --mask, or put one side on a latitude-longitude grid."
            )
    return Regridding(grid, Means(ours), Means(theirs))


def _scattered(
    mesh: Scattered, regular: Rectilinear, places: tuple[str, str], notes: Notes
) -> tuple[Grid, Weights, Weights]:
    if regular.lat is None or not (mesh.is_mesh or is_map(regular)):
        raise _lacking("latitude and longitude", places[1])
    if mesh.is_mesh:
        return mesh_and_map(mesh, regular, places, notes)
    notes.add(f"Each place of {places[0]} was compared with the cell that it lies in.")
    cells = regular.cells_at(*mesh.places)
    holding = picking(np.maximum(cells, 0), cell_count(regular))
    return mesh, unchanged(mesh).weights, (sparse.diags_array(1.0 * (cells >= 0)) @ holding).tocsr()


def _refuse_unknown_extent(averaged: Grid, other: Grid, place: str) -> None:
    """A mean over longitude is a zonal mean only if it lies in the middle of the other side."""
    centre = averaged.mean_longitude if isinstance(averaged, Rectilinear) else None
    if centre is None or not is_map(other):
        return
    lon = other.lon.centres if isinstance(other, Rectilinear) and other.lon else other.places[1]
    is_global = np.diff(np.sort(lon % 360), append=np.nanmin(lon % 360) + 360).max() <= 60
    middles = np.array([0, 180] if is_global else [0, np.nanmean(lon)])
    if abs((middles - centre + 180) % 360 - 180).min() > max(_COARSE_CELL, 180 / len(lon)):
        raise InputError(
            f"The values of {place} are means over longitudes around {centre:g}, and the file does "
            "not say which. Give that longitude its bounds or, for a zonal mean, drop it."
        )


def unchanged(grid: Grid) -> Means:
    return Means(picking(np.arange(cell_count(grid)), cell_count(grid)))


def _rectilinear(ensemble: Rectilinear, observed: Rectilinear, notes: Notes) -> Regridding:
    # The grid with the larger cells is the shared one, but it never splits the other's cells much.
    sizes = [math.prod(axis.width for axis in grid.axes) for grid in (ensemble, observed)]
    both_maps = is_map(ensemble) and is_map(observed)
    favour = 1.0 if not both_maps else 1.5 if sizes[0] > 1.01 * sizes[1] else 1 / 1.5
    lat = _shared_axis(ensemble.lat, observed.lat, favour, notes)
    lon = _shared_axis(ensemble.lon, observed.lon, favour, notes)
    grid = Rectilinear(lat.axis, lon.axis)
    for place, source in (ENSEMBLE, ensemble), (OBSERVATIONS, observed):
        if place in lat.regridded + lon.regridded:
            notes.add(
                f"Regridded {place} conservatively from {_shape(source)} to {_shape(grid)} cells."
            )
    return Regridding(
        grid,
        Means(sparse.kron(lat.ensemble, lon.ensemble, "csr")),
        Means(sparse.kron(lat.observed, lon.observed, "csr")),
    )


def _shape(grid: Rectilinear) -> str:
    return " x ".join(str(len(axis)) for axis in grid.axes)


def _shared_axis(
    ensemble: GridAxis | None, observed: GridAxis | None, favour: float, notes: Notes
) -> _SharedAxis:
    one = picking(np.zeros(1, int), 1)
    if ensemble is None or observed is None:
        if ensemble is not None:
            return _SharedAxis(_lone(ensemble), _mean_over(ensemble, ENSEMBLE, notes), one)
        if observed is not None:
            return _SharedAxis(_lone(observed), one, _mean_over(observed, OBSERVATIONS, notes))
        return _SharedAxis(None, one, one)
    if ensemble.is_point and observed.is_point:
        if not len(same_centres(ensemble, observed)[0]):
            apart = (
                f"The ensemble is at {_WORDS[observed.name]} {ensemble.centres[0]:g}, and the "
                f"observations at {observed.centres[0]:g}."
            )
            if abs((ensemble.centres - observed.centres + 180) % 360 - 180) > _COARSE_CELL:
                raise InputError(f"{apart} If they stand for one place, drop that coordinate.")
            notes.add(apart)
        return _SharedAxis(observed, one, one)
    coarser = favour * ensemble.width > 1.01 * observed.width
    on_ensemble = ensemble.is_point or (coarser and not observed.is_point)
    return _same_cells(ensemble, observed, notes) or _onto(ensemble, observed, on_ensemble, notes)


def _lone(axis: GridAxis) -> GridAxis | None:
    return replace(axis, dim=None) if len(axis) == 1 else None


def _mean_over(axis: GridAxis, place: str, notes: Notes) -> Weights:
    other = OBSERVATIONS if place == ENSEMBLE else ENSEMBLE
    if len(axis) > 1:
        if axis.name == "lat":
            raise _lacking("latitude", other)
        notes.add(f"Took zonal means of {place}, because there is no longitude in {other}.")
    return sparse.csr_array(axis.shares[None] / axis.shares.sum())


def _lacking(what: str, place: str) -> InputError:
    return InputError(
        f"No {what} was found in {place}, but the other side has a grid. Name the coordinates lat "
        "and lon, or give them the units degrees_north and degrees_east."
        + " For a mean over a region, name it with --box or --mask."
        * (place == OBSERVATIONS)
    )


def _same_cells(ensemble: GridAxis, observed: GridAxis, notes: Notes) -> _SharedAxis | None:
    """Cells that both sides have, perhaps in another order or over a smaller region."""
    here, there = same_centres(ensemble, observed)
    if not len(here):
        return None
    picked = len(here) == len(observed) and observed.is_uneven and not observed.stated
    if len(here) < max(len(ensemble), len(observed)) and not picked:
        widths = np.diff(ensemble.bounds[here]) / np.maximum(np.diff(observed.bounds[there]), 1e-30)
        inside = min(int((ensemble.cells_at(observed.centres) >= 0).sum()), len(ensemble))
        if abs(np.median(widths) - 1) > 0.05 or len(here) < inside:
            return None
    axis = observed.take(there)
    if (ensemble.stated or len(here) < len(ensemble)) and not observed.stated:
        turns = np.round((axis.centres - ensemble.centres[here]) / 360) * 360
        axis = replace(axis, bounds=ensemble.bounds[here] + turns[:, None])
    _note_extent(axis, ensemble, observed, notes)
    return _SharedAxis(axis, picking(here, len(ensemble)), picking(there, len(observed)))


def _onto(ensemble: GridAxis, observed: GridAxis, on_ensemble: bool, notes: Notes) -> _SharedAxis:
    target, source = (ensemble, observed) if on_ensemble else (observed, ensemble)
    weights = source.weights_onto(target)
    cover = weights.sum(axis=1)
    cells = np.flatnonzero(cover > TOUCHING)
    if cover.max() < LEAST_COVER:
        extents = (
            f"{each.bounds.min():g} to {each.bounds.max():g}" for each in (ensemble, observed)
        )
        raise InputError(
            "The ensemble ({}) and the observations ({}) ".format(*extents)
            + f"do not share half a cell of {_WORDS[target.name]}."
        )
    axis, own = target.take(cells), picking(cells, len(target))
    place = OBSERVATIONS if on_ensemble else ENSEMBLE
    if target.is_point:
        notes.add(f"Took the cell of {place} at {_WORDS[axis.name]} {axis.centres[0]:g}.")
    else:
        _note_extent(axis, ensemble, observed, notes)
    regridded = () if target.is_point else (place,)
    if on_ensemble:
        return _SharedAxis(axis, own, weights[cells], regridded)
    return _SharedAxis(axis, weights[cells], own, regridded)


def _note_extent(axis: GridAxis, ensemble: GridAxis, observed: GridAxis, notes: Notes) -> None:
    if axis.shares.sum() < 0.999 * max(ensemble.shares.sum(), observed.shares.sum()):
        notes.add(f"Kept the {counted(len(axis), _WORDS[axis.name])} that both sides cover.")
