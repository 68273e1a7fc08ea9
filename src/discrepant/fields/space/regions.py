"""Zonal bands, boxes and masks, as the area of each cell that lies in each."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Floats, Variable
from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.core.text import degrees
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered, is_map, no_areas
from discrepant.fields.space.masks import MAX_REGIONS, Mask
from discrepant.fields.weights import Weights

_ANGLE = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*°?\s*([{}]?)\s*"
_RANGE = ":".join([_ANGLE] * 2)
_BOX = re.compile(f"{_RANGE.format('NS', 'NS')}(?:,{_RANGE.format('EW', 'EW')})?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Regions:
    """Bands first, then boxes, then masks."""

    bands: dict[str, Floats]
    """Each band's south, north, west and east, as for a box."""
    boxes: dict[str, Floats]
    masks: Sequence[Mask]

    def __post_init__(self) -> None:
        refuse_above(MAX_REGIONS, len(self.names), "regions")
        if len(set(self.names)) < len(self.names):
            twice = {name for name in self.names if self.names.count(name) > 1}
            raise InputError(f"More than one region is called {listing(sorted(twice))}.")

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def names(self) -> list[str]:
        return [*self.bands, *self.boxes, *(name for mask in self.masks for name in mask.names)]

    def areas(self, grid: Grid, place: str, notes: Notes) -> Weights:
        """The area of each cell (a column) in each region (a row)."""
        if isinstance(grid, Scattered) and grid.area is None:
            raise no_areas(place)
        if isinstance(grid, Rectilinear) and grid.lat is None:
            raise InputError(f"Regions need latitudes, and none were found in {place}.")
        partial = [name for name, box in self.boxes.items() if box[3] - box[2] < 360]
        if (partial or self.masks) and not is_map(grid):
            raise InputError(f"Boxes and masks need longitudes, and none were found in {place}.")
        boxes = [*self.bands.values(), *self.boxes.values()]
        rows = [grid.areas_within(np.array(boxes))] if boxes else []
        rows += [mask.areas(grid, notes) for mask in self.masks]
        areas = sparse.vstack(rows, "csr")
        return _without_repeats(areas, grid, place, notes) if isinstance(grid, Scattered) else areas

    def reached(self, areas: Floats, notes: Notes) -> np.ndarray:
        """The regions to keep, given the area of each that the grid covers."""
        empty = [name for name, area in zip(self.names, areas, strict=True) if not area]
        if len(empty) == len(areas) or set(empty) & set(self.boxes):
            lost = [name for name in empty if name in self.boxes] or empty
            raise InputError(f"No cell that both sides share lies in {listing(lost)}.")
        if empty:
            notes.add(f"No cell lies in {listing(empty)}.")
        notes.add(f"Took area-weighted means over {counted(len(areas) - len(empty), 'region')}.")
        return np.flatnonzero(areas)

    def coords(self, kept: np.ndarray) -> dict[Hashable, Variable]:
        coords: dict[Hashable, Variable] = {
            "region": xr.Variable("region", np.array(self.names)[kept])
        }
        if len(self.bands) == len(self.names):
            centres = np.array([band[:2].mean() for band in self.bands.values()])
            coords["lat"] = xr.Variable("region", centres[kept], {"units": "degrees_north"})
        return coords


def zonal_bands(width: float | None) -> dict[str, Floats]:
    """Bands from the south pole. The last is narrower if the width does not divide 180."""
    if width is None:
        return {}
    if not isinstance(width, int | float | np.number) or not 0.1 <= width <= 180:
        raise InputError(f"Bands must be from 0.1 to 180 degrees wide, not {width!r}.")
    edges = np.append(np.round(np.arange(-90, 90 - 1e-6, width), 9), 90)
    return {
        "-".join(degrees(edge, "NS", sign="") for edge in band): np.array([*band, 0.0, 360.0])
        for band in pairwise(edges)
    }


def parse_boxes(boxes: Sequence[str] | Mapping[str, Sequence[float]]) -> dict[str, Floats]:
    if isinstance(boxes, Mapping):
        return {str(name): _box(str(name), edges) for name, edges in boxes.items()}
    parsed = {}
    for text in boxes:
        name, _, extent = str(text).rpartition("=")
        if not (found := _BOX.fullmatch(extent)):
            raise InputError(
                f"The box {text!r} is not of the form NAME=SOUTH:NORTH,WEST:EAST, as in "
                "Amazon=-15:15,270:315 or Amazon=15S:15N,90W:45W."
            )
        pairs = zip(found.groups()[::2], found.groups()[1::2], strict=True)
        edges = [float(n) * (-1 if side.upper() in ("S", "W") else 1) for n, side in pairs if n]
        name = name.strip() or extent
        if name in parsed:
            raise InputError(f"More than one region is called {name}.")
        parsed[name] = _box(name, edges)
    return parsed


def _box(name: str, edges: Sequence[float]) -> Floats:
    try:
        south, north, west, east = map(float, (*edges, 0, 360) if len(edges) == 2 else edges)
    except TypeError, ValueError:
        raise InputError(f"The box {name} needs four numbers: south, north, west, east.") from None
    if not (-90 <= south < north <= 90 and abs(west) <= 720 and abs(east) <= 720 and west != east):
        raise InputError(
            f"The box {name} must run from south to north, within -90 to 90, and then from west "
            f"to east. It is {south:g}:{north:g},{west:g}:{east:g}."
        )
    return np.array([south, north, west, west + ((east - west) % 360 or 360)])


def _without_repeats(areas: Weights, grid: Scattered, place: str, notes: Notes) -> Weights:
    """Ocean grids repeat columns at their seam, which must not count twice."""
    once = 1.0 * grid.once
    if repeats := int((once == 0).sum()):
        notes.add(f"Counted once the {counted(repeats, 'cell')} that the grid of {place} repeats.")
    return (areas @ sparse.diags_array(once)).tocsr()
