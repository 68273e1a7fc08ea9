"""The means over space that put the ensemble and the observations on the same cells."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers, Variable
from discrepant.core.notes import Notes
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered, cell_count
from discrepant.fields.space.meshes import LEAST_COVER
from discrepant.fields.space.outlines import with_voronoi_areas
from discrepant.fields.space.regions import Regions
from discrepant.fields.space.regridding import regridding, unchanged
from discrepant.fields.weights import Means, Weights, normalised


@dataclass(frozen=True, eq=False)
class SpaceSide:
    """One side's way to the compared cells: `regrid`, then the shared cover, then `regions`.

    A cell's cover is the share of it that has values. It counts by that much of its area.
    """

    regrid: Means
    regions: Means | None = None
    counterparts: Integers | None = None
    """Where the sides keep their own grids: the other's cell at each of these cells, or -1."""

    def carried(self, cover: np.ndarray) -> np.ndarray:
        """The other side's cover, or a mask of its cells, on this side's cells."""
        if self.counterparts is None:
            return cover
        return cover[..., self.counterparts] * (self.counterparts >= 0)


@dataclass(frozen=True, eq=False)
class SpacePlan:
    ensemble: SpaceSide
    observed: SpaceSide
    sizes: dict[Hashable, int]
    """The dimensions of the compared cells."""
    coords: dict[Hashable, Variable]
    cell_area: Floats
    """Of the observations' cells, after regridding."""
    region_areas: Weights | None = None
    least_cover: float = LEAST_COVER

    @property
    def averages(self) -> bool:
        """Whether any compared cell is a mean of several of the observations'."""
        return self.region_areas is not None or self.observed.regrid.picks is None

    @property
    def regrids(self) -> bool:
        return self.ensemble.regrid.picks is None or self.observed.regrid.picks is None

    def area(self, cover: Floats) -> Floats:
        """The area of each compared cell that has values."""
        if self.region_areas is None:
            return cover * self.cell_area
        flat = cover.reshape(-1, cover.shape[-1]).astype(float)
        return (flat @ self.region_areas.T).reshape(*cover.shape[:-1], -1)

    def thinly_covered(self, cover: Floats) -> Booleans:
        """The cells that are less than half covered, or the regions that have no other kind."""
        return (self.area(cover) > 0) & (self.area(cover * (cover >= self.least_cover)) == 0)


def plan_space(ensemble: Grid, observed: Grid, regions: Regions, notes: Notes) -> SpacePlan:
    if len(regions.names) == 1 and ensemble.sizes and _is_nowhere(observed):
        return _over_one_region(with_voronoi_areas(ensemble, notes), observed, regions, notes)
    if regions and isinstance(ensemble, Scattered) and isinstance(observed, Scattered):
        sized = {grid: with_voronoi_areas(grid, notes) for grid in {ensemble, observed}}
        if len(sized) > 1 and (ensemble.is_mesh or observed.is_mesh):
            return _on_own_grids(sized[ensemble], sized[observed], regions, notes)
        ensemble, observed = sized[ensemble], sized[observed]
    shared = regridding(ensemble, observed, notes)
    grid = shared.grid
    area = grid.area
    if area is None:
        area = np.ones(cell_count(grid))
        notes.add("The cells have no areas, so they count equally.")
        if isinstance(grid, Scattered) and grid.are_points:
            grid = replace(grid, area=area)
    if not regions:
        sizes = _dimensions(grid)
        return SpacePlan(
            SpaceSide(shared.ensemble), SpaceSide(shared.observed), sizes, grid.coords, area
        )
    areas = regions.areas(grid, "the data", notes)
    kept = regions.reached(areas.sum(axis=1), notes)
    means = Means(normalised(areas[kept]))
    sides = SpaceSide(shared.ensemble, means), SpaceSide(shared.observed, means)
    return SpacePlan(*sides, {"region": len(kept)}, regions.coords(kept), area, areas[kept])


def _dimensions(grid: Grid) -> dict[Hashable, int]:
    if isinstance(grid, Rectilinear):
        return {axis.name: len(axis) for axis in grid.axes if axis.dim is not None}
    return grid.sizes


def _is_nowhere(grid: Grid) -> bool:
    return isinstance(grid, Rectilinear) and not grid.axes


def _over_one_region(ensemble: Grid, observed: Grid, regions: Regions, notes: Notes) -> SpacePlan:
    """The observations are a mean already, such as a global one, and the user says of what."""
    areas = regions.areas(ensemble, ENSEMBLE, notes)
    kept = regions.reached(areas.sum(axis=1), notes)
    notes.add(
        f"The observations have no place, and were taken to be the mean of {regions.names[0]}."
    )
    sides = SpaceSide(Means(normalised(areas))), SpaceSide(unchanged(observed))
    return SpacePlan(*sides, {"region": 1}, regions.coords(kept), areas.sum(axis=1), least_cover=0)


def _on_own_grids(ensemble: Grid, observed: Grid, regions: Regions, notes: Notes) -> SpacePlan:
    grids = (ensemble, observed), (observed, ensemble)
    areas = regions.areas(ensemble, ENSEMBLE, notes), regions.areas(observed, OBSERVATIONS, notes)
    counterparts = [other.cells_at(*grid.places) for grid, other in grids]
    covered = (each @ (cells >= 0) for each, cells in zip(areas, counterparts, strict=True))
    kept = regions.reached(np.minimum(*covered), notes)
    notes.add(
        "Each side was averaged on its own grid, over the cells whose nearest cell on the other "
        "side has a value."
    )
    runs, seen = (
        SpaceSide(unchanged(grid), Means(normalised(each[kept])), cells)
        for (grid, _), each, cells in zip(grids, areas, counterparts, strict=True)
    )
    assert observed.area is not None
    sizes: dict[Hashable, int] = {"region": len(kept)}
    return SpacePlan(runs, seen, sizes, regions.coords(kept), observed.area, areas[1][kept])
