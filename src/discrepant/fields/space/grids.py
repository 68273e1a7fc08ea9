"""Horizontal grids. Their cells are counted in one flat row."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Booleans, Floats, Integers, Variable
from discrepant.core.errors import InputError
from discrepant.fields.space.axes import GridAxis
from discrepant.fields.space.sphere import nearest, tree_of, unit_vectors
from discrepant.fields.weights import Weights

_LEAST_MESH = 500
_UNITS = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}


@dataclass(frozen=True, eq=False)
class Rectilinear:
    """Rows of latitude by columns of longitude. A zonal mean has no `lon`, and a table neither."""

    lat: GridAxis | None = None
    lon: GridAxis | None = None
    mean_longitude: float | None = None
    """What is left of longitude after a mean over it whose bounds are not stated."""

    @property
    def axes(self) -> list[GridAxis]:
        return [axis for axis in (self.lat, self.lon) if axis is not None]

    @property
    def sizes(self) -> dict[Hashable, int]:
        """The length of each dimension, by the file's name for it."""
        return {axis.dim: len(axis) for axis in self.axes if axis.dim is not None}

    @property
    def area(self) -> Floats:
        lat, lon = (np.ones(1) if axis is None else axis.shares for axis in (self.lat, self.lon))
        return np.outer(lat, lon).ravel()

    @property
    def places(self) -> tuple[Floats, Floats]:
        assert self.lat is not None
        assert self.lon is not None
        lat, lon = np.meshgrid(self.lat.centres, self.lon.centres, indexing="ij")
        return lat.ravel(), lon.ravel()

    @property
    def coords(self) -> dict[Hashable, Variable]:
        return {
            axis.name: xr.Variable(axis.name, axis.centres, _UNITS[axis.name])
            if axis.dim is not None
            else xr.Variable((), axis.centres[0], _UNITS[axis.name])
            for axis in self.axes
        }

    def cells_at(self, lat: Floats, lon: Floats) -> Integers:
        """The cell that holds each place, or -1."""
        assert self.lat is not None
        assert self.lon is not None
        rows, columns = self.lat.cells_at(lat), self.lon.cells_at(lon)
        return np.where((rows < 0) | (columns < 0), -1, rows * len(self.lon) + columns)

    def areas_within(self, boxes: Floats) -> Weights:
        """Each cell's area inside each box of south, north, west and east."""
        assert self.lat is not None
        rows = self.lat.shares_within(boxes[:, :2])
        if self.lon is None:
            return rows
        columns = self.lon.shares_within(boxes[:, 2:])
        return sparse.vstack(
            [sparse.kron(rows[[at]], columns[[at]], "csr") for at in range(len(boxes))], "csr"
        )


@dataclass(frozen=True, eq=False)
class Scattered:
    """Cells that each have their own place: a curvilinear or unstructured grid, or stations."""

    sizes: dict[Hashable, int]
    places: tuple[Floats, Floats]
    area: Floats | None
    """Each cell's share of the grid, if that is known."""
    labels: dict[Hashable, Variable] = field(default_factory=dict)
    """The coordinates of its dimensions, such as the names of stations."""
    corners: tuple[Floats, Floats] | None = None
    """The latitudes and longitudes of each cell's corners, a row a cell."""
    are_points: bool = False
    """Whether the file says that these are stations or readings, which have no extent."""

    @property
    def is_mesh(self) -> bool:
        """Whether the cells tile a region. Unnamed stations are few, and a model's columns many."""
        many = len(self.places[0]) >= _LEAST_MESH and not self.are_points
        return self.area is not None or len(self.sizes) > 1 or many

    @property
    def once(self) -> Booleans:
        """Which cells do not repeat an earlier one, as the seam of an ocean grid does."""
        places = np.round(self.places[0], 4) + 1j * (np.round(self.places[1], 4) % 360)
        once = np.full(len(places), self.are_points)
        once[np.unique(places, return_index=True, equal_nan=False)[1]] = True
        return once

    @property
    def coords(self) -> dict[Hashable, Variable]:
        shape = tuple(self.sizes.values())
        return self.labels | {
            name: xr.Variable(tuple(self.sizes), values.reshape(shape), _UNITS[name])
            for name, values in zip(("lat", "lon"), self.places, strict=True)
        }

    def cells_at(self, lat: Floats, lon: Floats) -> Integers:
        """The cell nearest to each place, or -1 if the place is more than a cell's width away."""
        tree = tree_of(unit_vectors(*self.places))
        cells, chords = nearest(tree, unit_vectors(lat, lon))
        found, at = np.unique(cells, return_inverse=True)
        spacing = np.asarray(tree.query(tree.data[found], [min(tree.n, 5)])[0])[at, 0]
        return np.where(chords <= np.minimum(spacing, 2.0), cells, -1)

    def areas_within(self, boxes: Floats) -> Weights:
        """The area of the cells whose centres lie in each box."""
        assert self.area is not None
        lat, lon = self.places
        rows = []
        for south, north, west, east in boxes:
            inside = (lat >= south) & ((lat < north) | (north >= 90))
            inside &= (lon - west) % 360 <= east - west
            rows.append(sparse.csr_array(np.where(inside, self.area, 0.0)[None]))
        return sparse.vstack(rows, "csr")


type Grid = Rectilinear | Scattered


def cell_count(grid: Grid) -> int:
    return math.prod(grid.sizes.values())


def is_map(grid: Grid) -> bool:
    """Whether its cells have both a latitude and a longitude."""
    return isinstance(grid, Scattered) or len(grid.axes) == 2


def no_areas(place: str) -> InputError:
    return InputError(
        f"The grid of {place} is unstructured or curvilinear and has neither cell areas nor "
        "corners, so means over regions cannot be weighted. Give --cell-areas FILE."
    )
