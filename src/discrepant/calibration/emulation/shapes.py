"""An ensemble of any kind as runs by cells, and values for those cells as that kind again."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing, unknown_name
from discrepant.core.notes import Notes
from discrepant.gp.emulator_field import check_field_size
from discrepant.io.columns import match_names, mostly_numbers, numbers
from discrepant.io.gridded import UNNAMED, is_gridded
from discrepant.io.joining import own_labels
from discrepant.io.labels import is_bookkeeping
from discrepant.io.reshaping import as_long
from discrepant.io.tables import read_table


class Container(StrEnum):
    """What holds the user's ensemble."""

    DATASET = auto()
    VARIABLE = auto()
    ARRAY = auto()
    TABLE = auto()


@dataclass(frozen=True, eq=False)
class Shape:
    """Where each cell came from."""

    patterns: tuple[xr.Dataset, ...]
    """One member. Variables on different grids have a pattern each."""
    dim: str
    container: Container

    @property
    def names(self) -> pd.Index:
        return pd.Index([*map(str, each.data_vars) for each in self.patterns], name="output")

    @property
    def output(self) -> Integers:
        """The number of each cell's variable."""
        sizes = [each.size for pattern in self.patterns for each in pattern.values()]
        return np.repeat(np.arange(len(sizes)), sizes)

    def restore(self, values: Floats, index: pd.Index) -> Any:
        parts = iter(np.split(values, np.flatnonzero(np.diff(self.output)) + 1, axis=1))
        filled = [
            xr.Dataset(
                {
                    name: ((self.dim, *like.dims), next(parts).reshape(-1, *like.shape), like.attrs)
                    for name, like in pattern.items()
                },
                pattern.coords,
            )
            for pattern in self.patterns
        ]
        data = xr.merge(filled, join="outer", compat="minimal")
        data = data.assign_coords({self.dim: index.to_numpy()})
        if self.container == Container.DATASET:
            return data
        if self.container == Container.TABLE:
            return data.to_dataframe().rename_axis(None)
        (only,) = data.values()
        return only.to_numpy() if self.container == Container.ARRAY else only


def flatten(
    ensemble: Any, dim: str, parameters: list[str], notes: Notes
) -> tuple[Floats, pd.Index, Shape]:
    """The values of everything in the ensemble but its `parameters`, and the members' labels."""
    data, container = _as_dataset(ensemble, dim, parameters, notes)
    if dim not in data.dims:
        raise unknown_name(dim, data.dims, kind="member dimension", place="the ensemble")
    outputs = [
        name for name, each in data.items() if dim in each.dims and each.dtype.kind in "fiub"
    ]
    data = data[[name for name in outputs if name not in parameters]]
    if not data:
        raise InputError("The ensemble has no output that holds numbers.")
    count = data.sizes[dim]
    check_field_size(count, sum(each.size for each in data.values()) // max(count, 1))
    values = np.hstack(
        [each.transpose(dim, ...).values.reshape(count, -1) for each in data.values()]
    )
    labels = data.indexes.get(dim, pd.RangeIndex(count))
    values = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    return values, labels, Shape((data.isel({dim: 0}, drop=True),), dim, container)


def _as_dataset(
    ensemble: Any, dim: str, parameters: list[str], notes: Notes
) -> tuple[xr.Dataset, Container]:
    if isinstance(ensemble, xr.Dataset):
        return ensemble, Container.DATASET
    if isinstance(ensemble, xr.DataArray):
        name = UNNAMED if ensemble.name is None else ensemble.name
        return ensemble.to_dataset(name=name), Container.VARIABLE
    if isinstance(ensemble, np.ndarray) and ensemble.ndim:
        dims = dim, *(f"axis{axis}" for axis in range(1, ensemble.ndim))
        return xr.Dataset({UNNAMED: (dims, ensemble)}), Container.ARRAY
    if is_gridded(ensemble):
        raise InputError("Open the ensemble with xarray, and pass the variables to emulate.")
    table = read_table(ensemble, notes=notes, expected=parameters, what="the ensemble")
    if (long := as_long(table)) and len(long.values) == 1:
        table = long.widened(notes, what="the ensemble")
    labels = own_labels(table)
    others = {name for name in table.columns if is_bookkeeping(table, name)}
    others |= {*match_names(parameters, table.columns).values()}
    others |= set() if labels is None else {str(labels.name)}
    names = [name for name in table.columns if name not in others]
    if words := [name for name in names if not mostly_numbers(table[name])]:
        notes.add(f"Not emulated, for they are not numbers: {listing(map(repr, words))}.")
    columns = {name: (dim, numbers(table, name)) for name in names if name not in words}
    coords = {} if labels is None else {dim: labels.to_numpy()}
    return xr.Dataset(columns, coords), Container.TABLE
