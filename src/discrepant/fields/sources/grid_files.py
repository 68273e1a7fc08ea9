"""A file of cell areas, which may also give a mesh the places and corners that it lacks."""

from collections.abc import Hashable
from dataclasses import replace

import xarray as xr

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.options import Field
from discrepant.fields import cf
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.space.grid_reading import cell_areas, read_grid, with_plain_places
from discrepant.fields.space.grids import Scattered
from discrepant.fields.space.masks import opened_field


def with_grid_file(layout: FieldLayout, source: Field | None, notes: Notes) -> FieldLayout:
    """The layout with the user's cell areas, if it is one that needs them and they fit it."""
    grid = layout.grid
    if source is None or (grid.sizes and not isinstance(grid, Scattered)):
        return layout
    with opened_field(source) as (dataset, chosen):
        only = next(iter(dataset.data_vars)) if len(dataset.data_vars) == 1 else None
        name = chosen or cf.area_name(dataset, xr.Variable((), 0)) or only
        if name is None:
            raise InputError("Say which variable holds the cell areas, as in FILE:VARIABLE.")
        dataset = with_plain_places(dataset.squeeze(), (), "the cell areas")
        area = dataset.variables[name]
        sizes = grid.sizes or _fitting(layout, area.shape)
        dims = list(sizes) if set(area.dims) == set(sizes) else list(area.dims)
        if [area.sizes[dim] for dim in dims] != list(sizes.values()):
            if isinstance(grid, Scattered) and grid.area is None and not grid.are_points:
                raise InputError(
                    f"The cell areas have the shape {area.shape}, and the grid "
                    f"{tuple(sizes.values())}."
                )
            return layout
        given = read_grid(dataset, str(name), dims, "the cell areas", Notes())[0]
        shares = cell_areas(area, dims)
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


def _fitting(layout: FieldLayout, shape: tuple[int, ...]) -> dict[Hashable, int]:
    """The last dimensions that have these lengths."""
    dims = [dim for dim in layout.others if layout.sizes[dim] in shape][-len(shape) :]
    return {dim: layout.sizes[dim] for dim in dims}
