"""The parts of a layout that store pandas and xarray objects, each as a group.

`about` describes the columns or variables that it names. Any others are stored all the same.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Variable
from discrepant.store.groups import NewGroup, SavedGroup, StoredVariable
from discrepant.store.parts import About, Part, attributes
from discrepant.store.variables import (
    Column,
    described,
    descriptive,
    read_column,
    read_values,
    write_values,
)

_UNNAMED = "index"
_VALUE = "value"
_ARVIZ_GROUPS = "posterior", "sample_stats", "posterior_predictive", "log_likelihood", "prior"


@dataclass(frozen=True)
class Columns(Part[pd.DataFrame]):
    """A DataFrame: its index is a coordinate, and each column a variable along it."""

    about: Mapping[str, About] = frozendict()
    others: About | None = None
    """Describes the columns that the user names."""

    def write(self, value: pd.DataFrame, group: NewGroup, label: str) -> None:
        inner = group.child(label)
        rows = _write_index(inner, value.index, _UNNAMED)
        for name, column in value.items():
            about = attributes(self.about.get(str(name), self.others))
            write_values(inner, str(name), _values(column), [rows], about)

    def read(self, group: SavedGroup, label: str) -> pd.DataFrame:
        inner = group.child(label)
        index, columns = _read_index(inner.coordinates, _UNNAMED), inner.data
        by_place = {place: read_column(column) for place, (_, column) in enumerate(columns)}
        table = pd.DataFrame(by_place, range(len(index)))
        table.index, table.columns = index, pd.Index([name for name, _ in columns], dtype=str)
        return table


@dataclass(frozen=True)
class Vector(Part[pd.Series]):
    """A Series, as a table of one column."""

    about: About

    def write(self, value: pd.Series, group: NewGroup, label: str) -> None:
        Columns(others=self.about).write(value.to_frame(value.name or _VALUE), group, label)

    def read(self, group: SavedGroup, label: str) -> pd.Series:
        column = Columns().read(group, label).iloc[:, 0]
        return column.rename(None) if column.name == _VALUE else column


@dataclass(frozen=True)
class Matrix(Part[pd.DataFrame]):
    """A DataFrame of like numbers, as the one variable `value` on its rows and columns."""

    about: About
    columns: str = "column"
    """The second dimension, if the columns have no name."""

    def write(self, value: pd.DataFrame, group: NewGroup, label: str) -> None:
        inner = group.child(label)
        rows = _write_index(inner, value.index, _UNNAMED)
        columns = _write_index(inner, value.columns, self.columns, apart_from=rows)
        write_values(inner, _VALUE, value.to_numpy(), [rows, columns], attributes(self.about))

    def read(self, group: SavedGroup, label: str) -> pd.DataFrame:
        inner = group.child(label)
        *rows, columns = inner.coordinates
        ((_, values),) = inner.data
        indexes = _read_index(rows, _UNNAMED), _read_index([columns], self.columns)
        return pd.DataFrame(read_values(values), *indexes)


@dataclass(frozen=True)
class Arrays(Part[xr.Dataset]):
    """A Dataset, as it is."""

    about: Mapping[str, About] = frozendict()
    flags: Mapping[str, Sequence[str]] = frozendict()
    """For a large variable of a few words: the words. It is stored as CF flags."""

    def write(self, value: xr.Dataset, group: NewGroup, label: str) -> None:
        self.fill(value, group.child(label))

    def fill(self, value: xr.Dataset, inner: NewGroup) -> None:
        for name in [*value.coords, *value.data_vars]:
            variable = value.variables[name]
            write_values(
                inner,
                str(name),
                variable.to_numpy(),
                [str(dim) for dim in variable.dims],
                variable.attrs | attributes(self.about.get(str(name))),
                coordinate=name in value.coords,
                flags=self.flags.get(str(name), ()),
            )
        for key, attribute in descriptive(value.attrs).items():
            inner.attribute(key, attribute)

    def read(self, group: SavedGroup, label: str) -> xr.Dataset:
        inner = group.child(label)
        variables = {name: self._variable(inner, name, each) for name, each in inner.data}
        coords = {name: self._variable(inner, name, each) for name, each in inner.coordinates}
        return xr.Dataset(variables, coords, inner.attributes)

    def _variable(self, group: SavedGroup, name: str, stored: StoredVariable) -> Variable:
        added = attributes(self.about.get(name))
        attrs = {key: value for key, value in described(stored).items() if key not in added}
        dims = [group.label(dim) for dim in stored.dimensions]
        return xr.Variable(dims, read_values(stored), attrs)


@dataclass(frozen=True)
class ArvizGroups(Part[xr.DataTree]):
    """A DataTree of draws. Its groups go into the result's own group, where ArviZ looks."""

    about: Mapping[str, About] = frozendict()
    repeated: tuple[str, ...] = ()
    """Groups that lie again inside themselves, at the path that users' scripts read."""

    def write(self, value: xr.DataTree, group: NewGroup, label: str) -> None:
        arrays = Arrays(self.about)
        for name, node in value.children.items():
            arrays.fill(node.to_dataset(), inner := group.child(name))
            if name in self.repeated:
                arrays.write(node.to_dataset(), inner, name)

    def read(self, group: SavedGroup, label: str) -> xr.DataTree:
        names = (name for name in _ARVIZ_GROUPS if name in group.children)
        return xr.DataTree.from_dict({name: Arrays(self.about).read(group, name) for name in names})


def _values(column: pd.Series | pd.Index) -> Column:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _write_index(group: NewGroup, index: pd.Index, unnamed: str, apart_from: str = "") -> str:
    """Write each level as a coordinate, and return the label of their dimension."""
    labels = [unnamed if name is None else str(name) for name in index.names]
    dim = labels[0] if len(labels) == 1 else unnamed
    dim += "_" * (dim == apart_from)
    for level, label in enumerate(labels):
        values = _values(index.get_level_values(level))
        write_values(group, label, values, [dim], {}, coordinate=True)
    return dim


def _read_index(levels: list[tuple[str, StoredVariable]], unnamed: str) -> pd.Index:
    names = [None if label == unnamed else label for label, _ in levels]
    columns = [read_column(variable) for _, variable in levels]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(columns, names=names)
    return pd.Index(columns[0], dtype=columns[0].dtype, name=names[0])
