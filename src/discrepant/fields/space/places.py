"""A variable's latitudes and longitudes, among all that its file has."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np
import xarray as xr

from discrepant.core.arrays import Variable
from discrepant.core.errors import InputError, listing
from discrepant.fields import cf
from discrepant.fields.cf import SAME_PLACE


def with_plain_places(dataset: xr.Dataset, apart: Collection[Hashable], place: str) -> xr.Dataset:
    """Latitudes and longitudes without the dimensions along which they only repeat.

    Joining files repeats them for each member, and WRF does so for each time; those are `apart`.
    A regular grid may also be written with both in two dimensions.
    """
    for name in ("latCell", "lonCell", "latVertex", "lonVertex"):  # MPAS leaves radians unsaid
        if name in dataset.variables and not cf.units_of(dataset.variables[name]):
            dataset = dataset.assign({name: dataset[name].assign_attrs(units="rad")})
    places = {key: each for key, each in dataset.variables.items() if cf.direction(key, each)}
    fixed = {}
    for key, each in places.items():
        along = [dim for dim in each.dims if dim in apart]
        if along and len(along) == each.ndim and not cf.spread_out(each):
            fixed[key] = each.isel(dict.fromkeys(along, 0))
        elif 0 < len(along) < each.ndim:
            fixed[key], last = (each.isel(dict.fromkeys(along, at)) for at in (0, -1))
            if (abs(fixed[key].values - last.values) > SAME_PLACE).any():
                raise InputError(f"{key} in {place} changes along {listing(along)}. Regrid first.")
    maps = {key: each for key, each in (places | fixed).items() if each.ndim == 2}
    rows = {
        key: each.isel({dim: 0})
        for key, each in maps.items()
        for at, dim in enumerate(each.dims)
        if (np.ptp(each.values, axis=at) <= SAME_PLACE / 100).all() and min(each.shape) > 1
    }
    if len(rows) == len(maps):
        fixed |= rows
    return dataset.assign_coords(fixed) if fixed else dataset


def coordinate_name(
    dataset: xr.Dataset, variable: Variable, dims: Sequence[Hashable], direction: str
) -> Hashable | None:
    """A variable's latitude or longitude. Of several, it is the one that the variable names."""
    named = cf.attribute(variable, "coordinates").split()
    candidates = [
        name
        for name, other in dataset.variables.items()
        if other is not variable
        and set(other.dims) <= set(dims)
        and cf.direction(name, other) == direction
    ]
    return max(candidates, key=lambda n: (dataset.variables[n].ndim, n in named), default=None)
