"""Giving a side what its files lack of their grid, from a file of areas or from the other side."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.options import Field
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.space.grid_reading import cell_areas, read_grid
from discrepant.fields.space.grids import Scattered, is_map
from discrepant.fields.space.identities import by_names
from discrepant.fields.space.masks import opened_field
from discrepant.fields.space.places import with_plain_places
from discrepant.fields.units import conversion, is_known

_CELLS = "the cells"


def with_grid_file(layout: FieldLayout, source: Field | None, notes: Notes) -> FieldLayout:
    """The layout with the user's cell areas, if it is one that needs them and they fit it."""
    grid = layout.grid
    if source is None or (grid.sizes and not isinstance(grid, Scattered)):
        return layout
    with opened_field(source) as (dataset, chosen):
        dataset = with_plain_places(dataset.squeeze(), (), "the cell areas")
        name = chosen or cf.area_name(dataset, xr.Variable((), 0)) or _only_area(dataset)
        outlined = (k for k, each in dataset.variables.items() if cf.direction(k, each) == "lat")
        if (key := name or next(outlined, None)) is None:
            raise InputError("Say which variable holds the cell areas, as in FILE:VARIABLE.")
        area = dataset.variables[key]
        dataset = dataset.assign(
            {_CELLS: xr.Variable(area.dims, np.zeros(area.shape, bool), area.attrs if name else {})}
        )
        sizes = grid.sizes or _fitting(layout, area.shape)
        dims = list(sizes) if set(area.dims) == set(sizes) else list(area.dims)
        if [area.sizes[dim] for dim in dims] != list(sizes.values()):
            if isinstance(grid, Scattered) and grid.area is None and not grid.are_points:
                raise InputError(
                    f"The cell areas have the shape {area.shape}, and the grid "
                    f"{tuple(sizes.values())}."
                )
            return layout
        given = read_grid(dataset, _CELLS, dims, "the cell areas", Notes())[0]
        shares = cell_areas(area, dims) if name else given.area
    mesh = given if isinstance(given, Scattered) and list(given.sizes) == dims else None
    if isinstance(grid, Scattered):
        corners = grid.corners or (mesh.corners if mesh else None)
        return replace(layout, grid=replace(grid, area=shares, corners=corners, are_points=False))
    if mesh is None:
        return layout
    notes.add("Took the places of the cells from the file of their areas.")
    others = tuple(dim for dim in layout.others if dim not in sizes)
    return replace(
        layout, grid=Scattered(sizes, mesh.places, shares, corners=mesh.corners), others=others
    )


def _only_area(dataset: xr.Dataset) -> Hashable | None:
    """A file's only variable, unless its units say that it is something else."""
    if len(dataset.data_vars) != 1:
        return None
    ((name, only),) = dataset.data_vars.items()
    units = cf.units_of(only.variable)
    fits = not is_known(units) or any(
        conversion(units, each) is not None for each in ("m2", "sr", "1")
    )
    return name if fits else None


def _fitting(layout: FieldLayout, shape: tuple[int, ...]) -> dict[Hashable, int]:
    """The last dimensions that have these lengths."""
    dims = [dim for dim in layout.others if layout.sizes[dim] in shape][-len(shape) :]
    return {dim: layout.sizes[dim] for dim in dims}


def with_shared_grid(
    ensemble: FieldLayout, observed: FieldLayout, notes: Notes
) -> tuple[FieldLayout, FieldLayout]:
    """A side with no latitudes takes the other's, by its stations' names or by its dimensions."""

    def lent(bare: FieldLayout, other: FieldLayout, place: str) -> FieldLayout:
        if bare.grid.sizes:
            return bare
        if named := _placed_by_name(bare, other):
            return named
        dims = other.grid.sizes
        fits = dims and all(bare.sizes.get(dim) == size for dim, size in dims.items())
        labelled = [k for dim in dims if fits for k in bare.along(dim) if k in other.coords]
        if not (fits and all(np.array_equal(bare.coords[k], other.coords[k]) for k in labelled)):
            return bare
        notes.add(f"With no coordinates in {place}, the cells were taken to be the other side's.")
        others = tuple(dim for dim in bare.others if dim not in dims)
        kept = bare.kept | {dim: other.kept[dim] for dim in dims}
        return replace(bare, grid=other.grid, others=others, kept=kept)

    both = lent(ensemble, observed, ENSEMBLE), lent(observed, ensemble, OBSERVATIONS)
    for bare, other, place in zip(both, both[::-1], (ENSEMBLE, OBSERVATIONS), strict=True):
        mapping = bare.projection.get("grid_mapping_name", "latitude_longitude")
        if mapping != "latitude_longitude" and other.grid.sizes and not is_map(bare.grid):
            raise InputError(
                f"The grid mapping of {place}, {mapping}, is not one that is undone here. Give "
                "the latitudes and longitudes of its cells, in its files or in --cell-areas FILE."
            )
    return both


def _placed_by_name(bare: FieldLayout, other: FieldLayout) -> FieldLayout | None:
    if not isinstance(other.grid, Scattered) or len(other.grid.sizes) > 1:
        return None
    for dim in bare.others:
        labels = {key: each for key, each in bare.along(dim).items() if cf.holds_names(each)}
        if (match := by_names(labels, other.grid.labels)) and len(match[0]):
            places = np.full((2, bare.sizes[dim]), np.nan)
            places[:, match[0]] = np.array(other.grid.places)[:, match[1]]
            named = {key: xr.Variable([dim], as_text(each.values)) for key, each in labels.items()}
            sizes = {dim: bare.sizes[dim]}
            grid = Scattered(sizes, (places[0], places[1]), None, named, are_points=True)
            return replace(bare, grid=grid, others=tuple(d for d in bare.others if d != dim))
    return None
