"""Cutting a variable's cells, on any dimensions, into the slices that one panel can show."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.ensemble.result import CheckResult
from discrepant.report.plots.panel import chosen

Form = Literal["map", "section", "profile"]

_LABEL_DIMS = "season", "region", "output"
_FEWEST_ALONG = 4


@dataclass(frozen=True)
class Slice:
    variable: str
    whole: xr.Dataset
    """All of the variable's cells, from which its slices take one colour scale."""
    face: tuple[Hashable, ...]
    """The dimensions that the panel shows, the vertical one first."""
    position: dict[Hashable, int]
    """Where the slice lies along the others."""
    inconsistent: int

    @property
    def cells(self) -> xr.Dataset:
        return self.whole.isel(self.position).transpose(..., *self.face)

    @property
    def units(self) -> str:
        return self.whole.attrs.get("units") or ""

    @property
    def name(self) -> str:
        places = (_place(self.whole[dim][at]) for dim, at in self.position.items())
        return ", ".join(filter(None, [self.variable, *places]))


def slices(result: CheckResult, form: Form, variables: Iterable[str] | None = None) -> list[Slice]:
    """The slices of this form, in the data's own order."""
    found = []
    for variable in chosen(variables, list(result.fields), "variable"):
        cells = result.fields[variable]
        cells_form, face = _face(cells["verdict"])
        if cells_form != form or not face:
            continue
        tested = (cells["verdict"] != "not tested").any(face)
        missed = (cells["verdict"] == "inconsistent").sum(face).to_numpy()
        for index in np.argwhere(tested.to_numpy()):
            position = dict(zip(tested.dims, map(int, index), strict=True))
            found.append(Slice(variable, cells, face, position, int(missed[tuple(index)])))
    return found


def worst(found: list[Slice], most: int) -> list[Slice]:
    """The slices with most inconsistent cells, worst first."""
    return sorted(found, key=lambda part: -part.inconsistent)[:most]


def _face(cells: xr.DataArray) -> tuple[Form, tuple[Hashable, ...]]:
    dims = [dim for dim in cells.dims if cells.sizes[dim] > 1]
    if "lat" in cells.coords and "lon" in cells.coords and "region" not in cells.dims:
        face = tuple(dict.fromkeys([*cells["lat"].dims, *cells["lon"].dims]))
        if face and set(face) <= set(dims):
            return "map", face
    along = [d for d in dims if d not in _LABEL_DIMS and cells.sizes[d] >= _FEWEST_ALONG]
    along.sort(key=lambda dim: (dim in ("lat", "lon"), cells[dim].dtype.kind in "iuf"))
    if len(along) > 1:
        return "section", tuple(along[-2:])
    return "profile", tuple((along or sorted(dims, key=lambda dim: dim != "season"))[-1:])


def _place(coordinate: xr.DataArray) -> str:
    value = coordinate.to_numpy()[()]
    if isinstance(value, np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    if isinstance(value, np.number) and not isinstance(value, np.timedelta64):
        return f"{coordinate.name} {value:g} {coordinate.attrs.get('units', '')}".strip()
    return str(value).removesuffix(" 00:00:00")
