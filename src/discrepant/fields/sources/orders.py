"""Holding each file's coordinates against the first's, which may be in another order."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError
from discrepant.fields import cf
from discrepant.fields.cf import SAME_PLACE
from discrepant.fields.labels import as_text, is_count, shared_positions
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.records import FilePart
from discrepant.fields.space.axes import folded


def file_orders(
    dataset: xr.Dataset, layout: FieldLayout, piece: FilePart
) -> dict[Hashable, Integers]:
    """For each dimension that this file has in another order, where the layout's cells lie."""
    pairs = {}
    for key, reference in layout.coords.items():
        own, direction = dataset.variables.get(key), cf.direction(key, reference)
        if own is not None and reference.ndim and direction:
            own = own.isel({dim: 0 for dim in own.dims if dim not in reference.dims})
        if own is None or set(own.dims) != set(reference.dims):
            continue
        if not reference.ndim and not cf.is_vertical(key, reference):
            continue  # such as the member's own number
        both = own.transpose(*reference.dims), reference
        if direction:
            values, wanted = (cf.degrees(e, like=e if cf.units_of(e) else reference) for e in both)
        else:
            values, wanted = (each.values for each in both)
        if direction == "lon":
            values, wanted = folded(values), folded(wanted)
        pairs[key] = reference.dims, values, wanted, SAME_PLACE if direction else None
    differing = [key for key, each in pairs.items() if not _alike(*each[1:])]
    orders: dict[Hashable, Integers] = {}
    for key in differing:
        dims, values, wanted, near = pairs[key]
        if len(dims) == 1 and dims[0] not in orders and _can_order(wanted, key, layout):
            orders[dims[0]] = reordering(values, wanted, key, piece, near)
    for key, (dims, values, wanted, near) in pairs.items():
        order = orders.get(dims[0]) if len(dims) == 1 else None
        if order is None and key in differing:
            raise _other_coordinate(key, piece)
        if not (order is None or is_count(wanted) or _alike(values[order], wanted, near)):
            raise _other_coordinate(key, piece)
    return orders


def _can_order(values: np.ndarray, key: Hashable, layout: FieldLayout) -> bool:
    """Whether a coordinate tells its cells apart. An axis may repeat its seam."""
    along = [each.dims for each in layout.coords.values()].count(layout.coords[key].dims)
    return along == 1 or len(set(as_text(values))) == len(values)


def _alike(values: np.ndarray, wanted: np.ndarray, tolerance: float | None) -> bool:
    if values.shape != wanted.shape or not {values.dtype.kind, wanted.dtype.kind} <= set("iuf"):
        return np.array_equal(values, wanted) or as_text(values) == as_text(wanted)
    if tolerance is None:
        same = np.array_equal(values, wanted, equal_nan=True)
        return same or (not values.ndim and np.allclose(values, wanted))
    return not (abs(values - wanted) > tolerance).any()


def reordering(
    values: np.ndarray,
    wanted: np.ndarray,
    key: Hashable,
    piece: FilePart,
    near: float | None = None,
) -> Integers:
    """The position among `values` of each wanted one."""
    if np.array_equal(values, wanted):
        return np.arange(len(wanted))
    order = shared_positions(values, wanted, tolerance=near)[0]
    if len(order) < len(wanted):
        raise _other_coordinate(key, piece)
    return order


def _other_coordinate(key: Hashable, piece: FilePart) -> InputError:
    return InputError(f"{key} in {piece.place} is not the same as in the files before it.")
