"""The dimensions of a variable besides members and time, and the part of them to read."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from discrepant.core.arrays import Integers, Variable
from discrepant.core.errors import InputError, listing
from discrepant.core.names import Texts, texts
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.labels import as_text, shared_positions
from discrepant.fields.options import OBSERVATIONS
from discrepant.fields.space.grid_reading import read_grid
from discrepant.fields.space.grids import Grid, Scattered, cell_count
from discrepant.fields.space.places import coordinate_name, with_plain_places
from discrepant.fields.space.vertical import Vertical, read_verticals


@dataclass(frozen=True, eq=False)
class FieldLayout:
    sizes: dict[Hashable, int]
    """The length of each dimension in the file, in the file's order."""
    coords: dict[Hashable, Variable]
    """The dimensions' coordinates, auxiliary ones, and single values such as a level."""
    grid: Grid
    kept: dict[Hashable, Integers]
    """The positions to read along each dimension."""
    others: tuple[Hashable, ...]
    """The dimensions that are not horizontal, in the order in which they are compared."""
    verticals: Sequence[Vertical]
    projection: Mapping[str, Any]
    """The parameters of the grid mapping."""

    @property
    def cells(self) -> tuple[int, int]:
        """The number of levels and suchlike, and of horizontal cells."""
        return math.prod(len(self.kept[dim]) for dim in self.others), cell_count(self.grid)

    @property
    def order(self) -> tuple[Hashable, ...]:
        return *self.others, *self.grid.sizes

    def labels(self, key: Hashable) -> np.ndarray:
        """The kept values of a coordinate with one dimension, or none."""
        coordinate = self.coords[key]
        return np.atleast_1d(coordinate.isel(self.kept, missing_dims="ignore").values)

    def along(self, dim: Hashable) -> dict[Hashable, Variable]:
        """The kept part of each coordinate of a dimension."""
        return {k: each[self.kept[dim]] for k, each in self.coords.items() if each.dims == (dim,)}

    def keeping(self, dim: Hashable, positions: Integers) -> FieldLayout:
        """With only these of the kept positions of a dimension."""
        if dim not in self.kept:
            return self
        return replace(self, kept=self.kept | {dim: self.kept[dim][positions]})


def read_layout(
    dataset: xr.Dataset, name: str, apart: Collection[Hashable], place: str, notes: Notes
) -> FieldLayout:
    """`apart` are the dimensions of members and time."""
    dataset = with_plain_places(dataset, apart, place)
    variable = dataset.variables[name]
    sizes = {dim: size for dim, size in variable.sizes.items() if dim not in (*apart, cf.LAYERS)}
    _refuse_packed_dims(dataset, sizes, place)
    grid, distinct = read_grid(dataset, name, list(sizes), place, notes)
    places = [coordinate_name(dataset, variable, list(sizes), each) for each in ("lat", "lon")]
    observed = place == OBSERVATIONS
    auxiliary = [
        key
        for key, each in dataset.variables.items()
        if each.ndim <= 1 and set(each.dims) <= set(sizes) and key != name
        if key in dataset.coords
        or cf.holds_names(each)
        or (observed and _is_level(key, each, grid))
    ]
    coords = {
        key: xr.Variable(each.dims, each.values, each.attrs)
        for key in (*sizes, *places, *auxiliary)
        if (each := dataset.variables.get(key)) is not None and set(each.dims) <= set(sizes)
    }
    kept = {dim: distinct.get(dim, np.arange(size)) for dim, size in sizes.items()}
    others = tuple(dim for dim in sizes if dim not in grid.sizes)
    verticals = read_verticals(dataset, name, others, coords)
    mapping = dataset.variables.get(cf.attribute(variable, "grid_mapping"))
    projection = {} if mapping is None else dict(mapping.attrs)
    return FieldLayout(sizes, coords, grid, kept, others, verticals, projection)


def _is_level(name: Hashable, variable: Variable, grid: Grid) -> bool:
    """Tables and older files do not mark a station's pressure or depth as a coordinate."""
    at_stations = isinstance(grid, Scattered) and variable.dims == tuple(grid.sizes)
    return at_stations and cf.is_vertical(name, None) and bool(cf.units_of(variable))


def _refuse_packed_dims(dataset: xr.Dataset, dims: Collection[Hashable], place: str) -> None:
    for key, each in dataset.variables.items():
        if key in dims and "compress" in each.attrs:
            raise InputError(f"{key} in {place} is compressed by gathering. Expand it first.")
        indexes = "instance_dimension" in each.attrs and each.dims[0] in dims
        if indexes or each.attrs.get("sample_dimension", "") in dims:
            raise InputError(
                f"By {key}, there is a ragged array in {place}. Those are read only as "
                "observations with times and places, against an ensemble of maps."
            )


def parse_selection(select: Texts | Mapping[str, Any] | None) -> dict[str, Any]:
    """Each dimension's wanted labels, as a list, or their range, as a slice."""
    if isinstance(select, Mapping):
        return {k: v if isinstance(v, slice) else list(np.atleast_1d(v)) for k, v in select.items()}
    selection: dict[str, Any] = {}
    for text in texts(select):
        dim, _, wanted = (part.strip() for part in text.partition("="))
        if not dim or not wanted:
            raise InputError(
                f"The selection {text!r} is not of the form DIM=VALUE or DIM=LOW:HIGH."
            )
        low, colon, high = wanted.partition(":")
        selection[dim] = slice(low or None, high or None) if colon else wanted.split(",")
    return selection


def selected(
    layout: FieldLayout, dim: Hashable, wanted: Any, place: str, notes: Notes, factor: float = 1.0
) -> FieldLayout:
    """`factor` takes the dimension's values to the units in which they are wanted."""
    keys = [key for key, each in layout.along(dim).items() if key == dim or cf.holds_names(each)]
    own = layout.labels(keys[0]) if keys else layout.kept[dim]
    units = cf.units_of(layout.coords[keys[0]]) if keys else ""
    labels = own if factor == 1 else own * factor
    try:
        if isinstance(wanted, slice):
            low = -np.inf if wanted.start is None else float(wanted.start)
            high = np.inf if wanted.stop is None else float(wanted.stop)
            low, high = sorted([low, high])
            inside = (labels >= low - 1e-6 * abs(low)) & (labels <= high + 1e-6 * abs(high))
            positions, complete = np.flatnonzero(inside), True
        else:
            values = np.array(wanted, float if labels.dtype.kind in "iuf" else str)
            found = shared_positions(labels, values)[0]
            positions, complete = np.unique(found), len(found) == len(values)
    except TypeError, ValueError:
        positions, complete = np.zeros(0, int), False
    if not (len(positions) and complete):
        raise InputError(
            f"The selection does not fit {dim} in {place}, which has {shown_labels(own, units)}."
        )
    notes.add(f"Selected {dim} {shown_labels(own[positions], units)}.")
    return layout.keeping(dim, positions)


def shown_labels(labels: np.ndarray, units: str) -> str:
    words = [f"{value:g}" for value in labels] if labels.dtype.kind in "iuf" else as_text(labels)
    return f"{listing(words, most=6)} {units}".strip()
