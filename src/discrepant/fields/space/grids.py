"""Horizontal grids. Their cells are counted in one flat row."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Floats, Integers, Variable
from discrepant.core.errors import InputError
from discrepant.fields.space.axes import GridAxis
from discrepant.fields.space.sphere import nearest, unit_vectors
from discrepant.fields.weights import Weights

_UNITS = {"lat": {"units": "degrees_north"}, "lon": {"units": "degrees_east"}}


@dataclass(frozen=True, eq=False)
class Rectilinear:
    """Rows of latitude by columns of longitude. A zonal mean has no `lon`, and a table neither."""

    lat: GridAxis | None = None
    lon: GridAxis | None = None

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

    @property
    def coords(self) -> dict[Hashable, Variable]:
        shape = tuple(self.sizes.values())
        return self.labels | {
            name: xr.Variable(tuple(self.sizes), values.reshape(shape), _UNITS[name])
            for name, values in zip(("lat", "lon"), self.places, strict=True)
        }

    def cells_at(self, lat: Floats, lon: Floats) -> Integers:
        """The cell nearest to each place, or -1 if the place is more than a cell's width away."""
        cells, chords = nearest(unit_vectors(*self.places), unit_vectors(lat, lon))
        return np.where(chords <= self._spacing()[cells], cells, -1)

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

    def _spacing(self) -> Floats:
        from scipy.spatial import KDTree

        points = np.nan_to_num(unit_vectors(*self.places), nan=9.0)
        neighbours = min(len(points), 5)
        return np.minimum(KDTree(points).query(points, [neighbours])[0][:, 0], 2.0)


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
