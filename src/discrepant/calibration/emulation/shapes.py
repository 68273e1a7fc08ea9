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
from discrepant.fields.options import ENSEMBLE
from discrepant.gp.emulator_field import check_field_size
from discrepant.io.arrays import as_floats
from discrepant.io.columns import match_names, mostly_numbers, numbers
from discrepant.io.gridded import UNNAMED, is_gridded
from discrepant.io.joining import own_labels
from discrepant.io.labels import counts_runs, is_bookkeeping
from discrepant.io.missing import Missing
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
    ensemble: Any, dim: str, parameters: list[str], missing: Missing, notes: Notes
) -> tuple[Floats, pd.DataFrame, Shape]:
    """The values of all but the `parameters`, and what else is known of each member, by label."""
    data, container = _as_dataset(ensemble, dim, parameters, missing, notes)
    if dim not in data.dims:
        raise unknown_name(dim, data.dims, kind="member dimension", place=ENSEMBLE)
    outputs = [
        name for name, each in data.items() if dim in each.dims and each.dtype.kind in "fiub"
    ]
    data = data[[name for name in outputs if name not in parameters]]
    if not data:
        raise InputError("The ensemble has no output that holds numbers.")
    count = data.sizes[dim]
    check_field_size(count, sum(each.size for each in data.values()) // max(count, 1))
    missing.check_names(map(str, data), ENSEMBLE)
    parts = {str(name): each.transpose(dim, ...).values for name, each in data.items()}
    values = np.hstack(
        [
            missing.marked(as_floats(part, name), name, ENSEMBLE, notes).reshape(count, -1)
            for name, part in parts.items()
        ]
    )
    labels = data.indexes.get(dim, pd.RangeIndex(count))
    along = {name: each.values for name, each in data.coords.items() if each.dims == (dim,)}
    traits = pd.DataFrame(along, labels).drop(columns=dim, errors="ignore")
    return values, traits, Shape((data.isel({dim: 0}, drop=True),), dim, container)


def _as_dataset(
    ensemble: Any, dim: str, parameters: list[str], missing: Missing, notes: Notes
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
    table = read_table(ensemble, notes=notes, expected=parameters, missing=missing, what=ENSEMBLE)
    if (long := as_long(table)) and len(long.values) == 1:
        table = long.widened(notes, what=ENSEMBLE)
    labels = own_labels(table)
    others = {name for name in table.columns if is_bookkeeping(table, name)}
    if counters := [n for n in table.columns if n not in others and counts_runs(table[n])]:
        notes.add(f"Not emulated, for they only count the runs: {listing(map(repr, counters))}.")
    others |= {*counters}
    others |= {*match_names(parameters, table.columns).values()}
    others |= set() if labels is None else {str(labels.name)}
    names = [name for name in table.columns if name not in others]
    if words := [name for name in names if not mostly_numbers(table[name])]:
        notes.add(f"Not emulated, for they are not numbers: {listing(map(repr, words))}.")
    columns = {name: (dim, numbers(table, name)) for name in names if name not in words}
    keys = [name for name in table.columns if name not in columns and name != dim]
    coords = {name: (dim, table[name].to_numpy()) for name in keys}
    coords |= {} if labels is None else {dim: (dim, labels.to_numpy())}
    return xr.Dataset(columns, coords), Container.TABLE
