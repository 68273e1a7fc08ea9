"""Names in words for cells and outputs."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Integers
from discrepant.core.text import degrees
from discrepant.ensemble.data.problem import Block

_OUTPUT_DIMS = "season", "region"


def outputs_of(name: str, layout: xr.DataArray, units: str) -> tuple[pd.DataFrame, Integers]:
    """A gridded variable's outputs, one a season and region, and each cell's row among them."""
    dims = [dim for dim in _OUTPUT_DIMS if dim in layout.dims]
    sizes = [layout.sizes[dim] for dim in dims]
    numbers = xr.Variable(dims, np.arange(np.prod(sizes, dtype=int)).reshape(sizes))
    seasons, regions = (
        [str(label) for label in np.atleast_1d(layout[dim])] if dim in layout.coords else [""]
        for dim in _OUTPUT_DIMS
    )
    if numbers.size != len(seasons) * len(regions):  # they are not plain labelled dimensions
        numbers, seasons, regions = xr.Variable((), 0), [""], [""]
    places = [(season, region) for season in seasons for region in regions]
    names = [" ".join(filter(None, [name, *place])) for place in places]
    table = output_rows(names, units=units, variable=name)
    table[list(_OUTPUT_DIMS)] = places
    return table, numbers.set_dims(dict(layout.sizes)).transpose(*layout.dims).values.ravel()


def output_rows(
    names: list[str], *, units: str | list[str], variable: str | list[str]
) -> pd.DataFrame:
    columns = {"units": units, "variable": variable, "season": "", "region": ""}
    return pd.DataFrame(columns, pd.Index(names, name="output"))


def cell_names(block: Block, cells: Integers) -> list[str]:
    """Such as "precip DJF 500 hPa 12.5°S 150°W"."""
    layout = block.layout
    if block.is_table:
        return [str(name) for name in layout.indexes["output"][cells]]
    if not layout.dims:
        return [block.name] * len(cells)
    at = dict(zip(layout.dims, np.unravel_index(cells, layout.shape), strict=True))
    located = "region" not in at and all(
        name in layout.coords and layout[name].ndim for name in ("lat", "lon")
    )
    horizontal = {*layout["lat"].dims, *layout["lon"].dims} if located else set()
    # A station has a name, and a reading a time and perhaps a level.
    own = [
        name
        for name, each in layout.coords.items()
        if {*each.dims} == horizontal and each.ndim == 1 and name not in ("lat", "lon")
        if each.dtype.kind in "OUM" or "units" in each.attrs
    ]
    words = []
    for name in [dim for dim in at if dim not in horizontal] + own + ["lat", "lon"] * located:
        coordinate = layout[name]
        values = coordinate.to_numpy()[tuple(at[dim] for dim in coordinate.dims)]
        units = coordinate.attrs.get("units", "")
        words.append([_place(str(name), value, units) for value in values])
    return [" ".join([block.name, *places]) for places in zip(*words, strict=True)]


def _place(name: str, value: Any, units: str) -> str:
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if not isinstance(value, np.number) or isinstance(value, np.timedelta64):
        return str(value).removesuffix(" 00:00:00")
    if name in ("lat", "lon"):
        return degrees(float(value), "NS" if name == "lat" else "EW")
    if units in ("Pa", "hPa"):
        return f"{value / (100 if units == 'Pa' else 1):.7g} hPa"
    return f"{name} {value:.7g} {units}".strip()
