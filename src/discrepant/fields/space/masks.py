"""Regions that a user gives as fields of their own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from discrepant.core.arrays import Floats, Variable
from discrepant.core.errors import InputError, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.core.options import Field
from discrepant.core.paths import expanded
from discrepant.fields import cf
from discrepant.fields.labels import as_text
from discrepant.fields.space.grid_reading import read_grid
from discrepant.fields.space.grids import Grid, Rectilinear, cell_count, is_map
from discrepant.fields.weights import Weights
from discrepant.io.gridded import UNNAMED, opened, origins

MAX_REGIONS = 2_000

_MOST_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class Mask:
    names: list[str]
    shares: Weights
    """The share of each cell (a column) that lies in each region (a row)."""
    grid: Grid | None
    """None if the mask has no coordinates, and so must have the shape of the data."""
    sizes: dict[Any, int]

    def areas(self, grid: Grid, notes: Notes) -> Weights:
        """The area of each cell of a grid that lies in each region."""
        if self.grid is None:
            if list(self.sizes.items()) != list(grid.sizes.items()):
                raise InputError(
                    f"The mask {self.names[0]} has no latitudes and longitudes, and its "
                    "dimensions are not those of the data."
                )
            shares = self.shares
        elif isinstance(self.grid, Rectilinear) and isinstance(grid, Rectilinear):
            lat, lon = (a.weights_onto(b) for a, b in zip(self.grid.axes, grid.axes, strict=True))
            shares = self.shares @ sparse.kron(lat, lon, "csr").T
        else:
            cells = self.grid.cells_at(*grid.places)
            shares = self.shares[:, np.maximum(cells, 0)] @ sparse.diags_array(1.0 * (cells >= 0))
        if self.grid is not None and cell_count(self.grid) != cell_count(grid):
            notes.add(f"Regridded the mask of {listing(self.names, most=3)} to the data's grid.")
        assert grid.area is not None
        return (shares @ sparse.diags_array(grid.area)).tocsr()


def read_masks(masks: Any, notes: Notes) -> list[Mask]:
    if isinstance(masks, Mapping) and not isinstance(masks, xr.Dataset):
        named = list(masks.items())
    else:
        many = isinstance(masks, list | tuple) or masks is None
        named = [(None, each) for each in ((masks or ()) if many else [masks])]
    found = []
    for label, source in named:
        with opened_field(source) as (dataset, chosen):
            names = [chosen] if chosen else cf.field_names(dataset)
            if not names or (label is not None and len(names) > 1):
                raise InputError("Say which variable is the mask, as in FILE:VARIABLE.")
            found += [_mask(dataset, name, label, notes) for name in names]
    return found


@contextmanager
def opened_field(source: Field) -> Iterator[tuple[xr.Dataset, str | None]]:
    """Open `FILE` or `FILE:VARIABLE`."""
    name = None
    if isinstance(source, str) and not expanded(source).exists():
        file, _, variable = source.rpartition(":")
        if file and expanded(file).exists():
            source, name = file, variable
    found = origins(source)
    if len(found) > 1:
        raise InputError(f"{source} names {len(found)} files, where one is needed.")
    with opened(found[0]) as dataset:
        if name is not None and name not in dataset.variables:
            raise unknown_name(name, dataset.data_vars, kind="variable", place=str(source))
        only = next(iter(dataset.data_vars)) if isinstance(source, xr.DataArray) else None
        yield dataset, name or (None if only is None else str(only))


def _mask(dataset: xr.Dataset, name: str, label: str | None, notes: Notes) -> Mask:
    variable = dataset.variables[name]
    title = str(label or ("mask" if name == UNNAMED else name))
    refuse_above(_MOST_VALUES, variable.size, "values in a mask")
    grid, kept = read_grid(dataset, name, variable.dims, f"the mask {title}", notes)
    variable = variable.isel(kept)
    sizes = grid.sizes if is_map(grid) else dict(variable.squeeze().sizes)
    others = [dim for dim in variable.dims if dim not in sizes and variable.sizes[dim] > 1]
    if len(others) > 1 or (others and cf.is_time(others[0], dataset.variables.get(others[0]))):
        raise InputError(f"The mask {title} must be a map, but it also has {listing(others)}.")
    values = np.asarray(variable.transpose(..., *sizes).values, float)
    values = values.reshape(variable.sizes[others[0]] if others else 1, -1)
    if others:
        labels = dataset["names"] if "names" in dataset.coords else dataset[others[0]]
        names, shares = as_text(labels.values), _shares(values, variable, title)
    elif _is_numbered(values, variable):
        names, shares = _numbered(values[0], variable, title)
    else:
        names, shares = [title], _shares(values, variable, title)
    return Mask(names, shares, grid if is_map(grid) else None, sizes)


def _is_numbered(values: Floats, variable: Variable) -> bool:
    known = values[np.isfinite(values)]
    if "flag_meanings" in variable.attrs:
        return True
    return bool((known % 1 == 0).all() and (known > 1).any() and not _in_percent(variable))


def _in_percent(variable: Variable) -> bool:
    return cf.units_of(variable).lower() in ("%", "percent")


def _shares(values: Floats, variable: Variable, title: str) -> Weights:
    shares = np.nan_to_num(values) / (100 if _in_percent(variable) else 1)
    if shares.min() < -1e-6 or shares.max() > 1 + 1e-6:
        raise InputError(
            f"The mask {title} runs from {shares.min():g} to {shares.max():g}. It must hold "
            "fractions from 0 to 1, percentages with the units %, or a whole number a region."
        )
    return sparse.csr_array(np.clip(shares, 0, 1))


def _numbered(values: Floats, variable: Variable, title: str) -> tuple[list[str], Weights]:
    """A region for each of CF's flag values or, without those, for each number but 0."""
    numbers = np.ravel(variable.attrs.get("flag_values", []))
    names = cf.attribute(variable, "flag_meanings").split()
    if not names or len(names) != len(numbers):
        numbers = np.unique(values[np.isfinite(values) & (values != 0)])
        names = [f"{title} {number:g}" for number in numbers]
    refuse_above(MAX_REGIONS, len(numbers), "regions")
    rows = [sparse.csr_array(1.0 * (values == number)[None]) for number in numbers]
    return names, sparse.vstack(rows, "csr")
