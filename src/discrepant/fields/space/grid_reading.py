"""Finding the horizontal grid that a variable lies on."""

from collections.abc import Hashable, Sequence

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Integers, Variable
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.cell_methods import methods_over
from discrepant.fields.cf import SAME_PLACE
from discrepant.fields.history import averaged_axes
from discrepant.fields.labels import as_text
from discrepant.fields.space.axes import (
    GridAxis,
    distinct,
    midway_bounds,
    usable_bounds,
)
from discrepant.fields.space.corners import read_corners
from discrepant.fields.space.grids import Grid, Rectilinear, Scattered
from discrepant.fields.space.places import coordinate_name
from discrepant.fields.space.sphere import polygon_areas, spanned_areas, unrotated

_ROTATED = "rotated_latitude_longitude"


def read_grid(
    dataset: xr.Dataset, name: str, dims: Sequence[Hashable], place: str, notes: Notes
) -> tuple[Grid, dict[Hashable, Integers]]:
    """A variable's grid within `dims`, and the positions to keep where a dimension has repeats."""
    variable = dataset.variables[name]
    mapping = dataset.variables.get(cf.attribute(variable, "grid_mapping"))
    if mapping is not None and np.any(mapping.attrs.get("longitude_of_prime_meridian", 0)):
        raise InputError(
            f"By its longitude_of_prime_meridian, the longitudes of {place} do not count from "
            "Greenwich. Add it to them, and drop it."
        )
    lat, lon = (coordinate_name(dataset, variable, dims, each) for each in ("lat", "lon"))
    if lat is not None and lon is not None:
        along = [dataset.variables[each].dims for each in (lat, lon)]
        if along[0] and set(along[0]) == set(along[1]):
            return _scattered(dataset, variable, lat, lon, place, notes), {}
    if lat is None and (rotated := _rotated(dataset, variable, mapping)):
        notes.add(f"Latitudes and longitudes of {place} were computed from its rotated pole.")
        return rotated, {}
    if lat is not None and not _is_latitude_axis(dataset.variables[lat]):
        notes.add(f"{lat} in {place} is not a row of latitudes, so no grid was assumed.")
        return Rectilinear(), {}
    axes: dict[str, GridAxis] = {}
    kept: dict[Hashable, Integers] = {}
    found_for: dict[cf.Direction, Hashable | None] = {"lat": lat, "lon": lon}
    mean_longitude = None
    for direction, found in found_for.items():
        if found is not None and _is_averaged(dataset, variable, found):
            if direction == "lon":
                mean_longitude = cf.degrees(dataset.variables[found]).item()
        elif found is not None:
            axis, positions = _axis(dataset, found, direction, place, notes)
            axes[direction] = axis
            if axis.dim is not None:
                kept[axis.dim] = positions
    return Rectilinear(axes.get("lat"), axes.get("lon"), mean_longitude), kept


def _is_latitude_axis(variable: Variable) -> bool:
    values = np.ravel(cf.degrees(variable))
    on_globe = variable.ndim < 2 and (abs(values) <= 90 + SAME_PLACE).all()
    return bool(on_globe and len(np.unique(values)) == len(values))


def _is_averaged(dataset: xr.Dataset, variable: Variable, name: Hashable) -> bool:
    """Whether a single value is only what a mean over the axis left behind, with no extent."""
    coordinate = dataset.variables[name]
    if coordinate.size != 1:
        return False
    bounds = cf.bounds_of(dataset, name)
    if bounds is not None and not cf.attribute(bounds, "cell_methods"):  # NCO averages them too
        return False
    methods = " ".join(cf.attribute(each, "cell_methods") for each in (variable, coordinate))
    word = "latitude" if cf.direction(name, coordinate) == "lat" else "longitude"
    declared = methods_over(methods, [str(name), word]) - {"point"}
    by_cdo = cf.direction(name, coordinate) in averaged_axes(dataset)
    return bool(declared or (by_cdo and coordinate.values == 0))


def _axis(
    dataset: xr.Dataset, name: Hashable, direction: cf.Direction, place: str, notes: Notes
) -> tuple[GridAxis, Integers]:
    coordinate = dataset.variables[name]
    centres = np.atleast_1d(cf.degrees(coordinate))
    if coordinate.ndim > 1 or not (abs(centres) <= 720).all():
        raise InputError(f"{name} in {place} is not a row of longitudes in degrees.")
    kept = distinct(direction, centres)
    repeats = len(centres) - len(kept)
    if repeats > len(kept):
        raise InputError(f"Most values of {name} in {place} are repeats.")
    if repeats:
        notes.add(f"Dropped {counted(repeats, 'repeated value')} of {name} from {place}.")
    bounds = None
    if (stated := cf.bounds_of(dataset, name)) is not None:
        ends = cf.degrees(stated, like=coordinate).reshape(len(centres), -1)
        bounds = usable_bounds(direction, centres[kept], ends[kept])
        if bounds is None:
            notes.add(f"The bounds of {name} in {place} do not fit it, and were not used.")
    dim = coordinate.dims[0] if coordinate.dims else None
    if bounds is not None:
        return GridAxis(direction, dim, centres[kept], bounds, stated=True), kept
    bounds = midway_bounds(direction, centres[kept], closed=bool(repeats))
    return GridAxis(direction, dim, centres[kept], bounds), kept


def _scattered(
    dataset: xr.Dataset,
    variable: Variable,
    lat: Hashable,
    lon: Hashable,
    place: str,
    notes: Notes,
) -> Scattered:
    dims = [dim for dim in variable.dims if dim in dataset.variables[lat].dims]
    coordinates = [dataset.variables[name].transpose(*dims) for name in (lat, lon)]
    latitudes, longitudes = (cf.degrees(each).ravel() for each in coordinates)
    on_globe = (abs(latitudes) <= 90 + SAME_PLACE) & (abs(longitudes) <= 720)
    latitudes = np.where(on_globe, latitudes, np.nan)
    area = None
    if (name := cf.area_name(dataset, variable)) is not None:
        area = cell_areas(dataset.variables[name], dims)
    corners = read_corners(dataset, lat, lon, dims)
    if area is None and corners and (area := _shares(polygon_areas(*corners))) is not None:
        notes.add(f"Cell areas of {place} were computed from the cells' corners.")
    sizes = {dim: variable.sizes[dim] for dim in dims}
    if area is None and len(sizes) == 2 and min(shape := tuple(sizes.values())) > 2:
        spanned = spanned_areas(latitudes.reshape(shape), longitudes.reshape(shape))
        if spanned is not None and (area := _shares(spanned.ravel())) is not None:
            notes.add(f"Cell areas of {place} were computed from the spacing of the cells.")
    labels = _labels(dataset, dims)
    named = "featureType" in dataset.attrs or any(map(cf.holds_names, labels.values()))
    are_points = named and area is None and len(dims) == 1
    return Scattered(sizes, (latitudes, longitudes), area, labels, corners, are_points)


def cell_areas(area: Variable, dims: Sequence[Hashable]) -> Floats | None:
    """Each cell's share of the total, if the variable lies on these dimensions."""
    if not set(dims) <= set(area.dims):
        return None
    once = area.isel({dim: 0 for dim in area.dims if dim not in dims})
    return _shares(np.asarray(once.transpose(*dims).values, float).ravel())


def _shares(areas: Floats) -> Floats | None:
    areas = np.where((areas > 0) & (areas < 1e19), areas, 0.0)  # land is often left unfilled
    return areas / areas.sum() if areas.any() else None


def _labels(dataset: xr.Dataset, dims: Sequence[Hashable]) -> dict[Hashable, Variable]:
    """The dimensions' own coordinates, and each station's or reading's name, time and level."""
    labels = {}
    for key, each in dataset.variables.items():
        if each.ndim != 1 or each.dims[0] not in dims or key in ("lat", "lon"):
            continue
        tells = key in dataset.coords and (cf.holds_dates(each) or cf.is_vertical(key, each))
        if key in dims or tells or cf.holds_names(each):
            values = np.array(as_text(each.values)) if each.dtype.kind == "S" else each.values
            kept = {k: v for k, v in each.attrs.items() if k in ("units", "cf_role")}
            labels[key] = xr.Variable(each.dims, values, kept)
    return labels


def _rotated(dataset: xr.Dataset, variable: Variable, mapping: Variable | None) -> Scattered | None:
    if mapping is None or cf.attribute(mapping, "grid_mapping_name") != _ROTATED:
        return None
    along = {
        cf.attribute(dataset.variables[dim], "standard_name"): dim
        for dim in variable.dims
        if dim in dataset.variables
    }
    dims = [along.get("grid_latitude"), along.get("grid_longitude")]
    pole = [mapping.attrs.get(f"grid_north_pole_{each}") for each in ("latitude", "longitude")]
    if None in dims or None in pole:
        return None
    lat, lon = (cf.degrees(dataset.variables[dim]) for dim in dims)
    lon = lon - float(mapping.attrs.get("north_pole_grid_longitude", 0))
    plain = Rectilinear(
        GridAxis("lat", dims[0], lat, midway_bounds("lat", lat)),
        GridAxis("lon", dims[1], lon, midway_bounds("lon", lon)),
    )
    places = unrotated(*plain.places, *np.array(pole, float).ravel())
    return Scattered(plain.sizes, places, _shares(plain.area), _labels(dataset, dims))
