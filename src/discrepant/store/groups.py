"""NetCDF groups whose contents go by any label, though NetCDF's own names are restricted.

What is labelled "a/b" is stored under the plain name `a_b`. The group's attributes `renamed` and
`labels` then pair the two.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import netCDF4
import numpy as np

type Attribute = str | float | list[str] | np.generic | np.ndarray
type StoredVariable = netCDF4.Variable[Any]
type Attributes = Mapping[str, Attribute]

_COMPRESS_ABOVE = 4096  # bytes; below it, the index of chunks costs more than is saved
_MOST_GROUPS = 15_000  # at 32,768 the NetCDF library aborts the process
_RESERVED = "renamed", "labels", "coordinates"
# NetCDF's text cannot hold a null, or the lone surrogate that stands for a stray byte in a path.
_MARK = "\uffff"  # which Unicode keeps out of texts, for such uses
_UNSTORABLE = re.compile(f"[\0\ud800-\udfff{_MARK}]")
_ESCAPED = re.compile(f"{_MARK}([0-9a-f]{{4}})")


class NewGroup:
    """A group that is being defined. `finish` on the root then writes the numbers.

    NetCDF goes over the whole file's definitions at each switch from defining to writing. xarray's
    own writer switches for each variable, which for a year of daily results takes quadratic time.
    """

    def __init__(self, group: netCDF4.Dataset, in_file: list[NewGroup]) -> None:
        in_file.append(self)
        self._group, self._in_file = group, in_file
        self._labels: dict[str, str] = {}
        self._dimensions: dict[str, str] = {}
        self._auxiliary: dict[str, set[str]] = {}
        self._waiting: list[tuple[StoredVariable, np.ndarray]] = []

    def child(self, label: str) -> NewGroup:
        return NewGroup(self._group.createGroup(self._name(label)), self._in_file)

    @property
    def is_file_full(self) -> bool:
        return len(self._in_file) > _MOST_GROUPS

    def attribute(self, label: str, value: Attribute) -> None:
        _set(self._group, {self._name(label): value})

    def variable(
        self,
        label: str,
        values: np.ndarray,
        dims: Sequence[str],
        attrs: Attributes,
        *,
        coordinate: bool = False,
        fill: int | None = None,
    ) -> str:
        """Define a variable of numbers or strings, and return its name. Coordinates come first."""
        dimensions = [self._dimension(*axis) for axis in zip(dims, values.shape, strict=True)]
        is_axis = coordinate and list(dims) == [label]
        is_axis = is_axis and dimensions[0] not in self._group.variables
        name = dimensions[0] if is_axis else self._name(label)
        is_text = values.dtype.kind == "O"
        variable = self._group.createVariable(
            name,
            str if is_text else values.dtype,
            dimensions,
            compression="zlib" if values.nbytes > _COMPRESS_ABOVE and not is_text else None,
            complevel=1,
            fill_value=False if fill is None else fill,
        )
        _set(variable, attrs)
        if coordinate and not is_axis:
            self._auxiliary[name] = set(dims)
        elif along := [other for other, its in self._auxiliary.items() if its <= set(dims)]:
            _set(variable, {} if coordinate else {"coordinates": " ".join(along)})
        self._waiting.append((variable, map_texts(_escape, values) if is_text else values))
        return name

    def finish(self) -> None:
        for group in self._in_file:
            group._list_names()
        for variable, values in (each for group in self._in_file for each in group._waiting):
            if values.size:
                variable[...] = values

    def _list_names(self) -> None:
        if renamed := {name: label for name, label in self._labels.items() if name != label}:
            _set(self._group, {"renamed": list(renamed), "labels": list(renamed.values())})
        if self._auxiliary:
            _set(self._group, {"coordinates": " ".join(self._auxiliary)})

    def _name(self, label: str) -> str:
        stem = re.sub(r"\W+", "_", label, flags=re.ASCII).strip("_")[:60] or "x"
        name, count = stem, len(self._labels)
        while name in self._labels or name in _RESERVED:
            count += 1
            name = f"{stem}_{count}"
        self._labels[name] = label
        return name

    def _dimension(self, label: str, size: int) -> str:
        if label not in self._dimensions:
            self._dimensions[label] = self._name(label)
            self._group.createDimension(self._dimensions[label], size)
        return self._dimensions[label]


class SavedGroup:
    """A group of an open file. Its contents are found by label, and listed in the order written."""

    def __init__(self, group: netCDF4.Dataset) -> None:
        attrs = attributes_of(group)
        renamed, labels, auxiliary = (as_texts(attrs.pop(name, [])) for name in _RESERVED)
        self._labels = dict(zip(renamed, labels, strict=True))
        coordinates = {*group.dimensions, *" ".join(auxiliary).split()}
        ancillary = {getattr(each, "ancillary_variables", "") for each in group.variables.values()}
        self.coordinates: list[tuple[str, StoredVariable]] = []
        self.data: list[tuple[str, StoredVariable]] = []  # a table's labels may repeat
        for name, variable in group.variables.items():
            if name not in ancillary:
                listed = self.coordinates if name in coordinates else self.data
                listed.append((self.label(name), variable))
        self.attributes = {self.label(name): value for name, value in attrs.items()}
        self.variables = dict(self.data)
        self.children = {self.label(name): each for name, each in group.groups.items()}

    def __contains__(self, label: str) -> bool:
        return label in self.attributes or label in self.variables or label in self.children

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def child(self, label: str) -> SavedGroup:
        return SavedGroup(self.children[label])


def file_bytes(fill: Callable[[NewGroup], None]) -> bytes:
    """A file's content. It is built in memory, for HDF5 does not recover from a full disk."""
    file = netCDF4.Dataset("result.nc", "w", memory=0)
    try:
        fill(root := NewGroup(file, []))
        root.finish()
    finally:
        content = file.close()
    return bytes(content)


def file_in(content: bytes) -> netCDF4.Dataset:
    return netCDF4.Dataset("result.nc", memory=content)


def attributes_of(holder: netCDF4.Dataset | StoredVariable) -> dict[str, Attribute]:
    found = {name: holder.getncattr(name) for name in holder.ncattrs()}
    return {name: _texts_through(_unescape, value) for name, value in found.items()}


def stored_values(variable: StoredVariable) -> np.ndarray:
    variable.set_auto_maskandscale(False)
    if isinstance(variable.datatype, netCDF4.VLType):
        return map_texts(_unescape, np.asarray(variable[...], object).reshape(variable.shape))
    return np.asarray(variable[...])


def as_texts(attribute: Attribute) -> list[str]:
    """NetCDF does not tell a list of one text from the text."""
    return attribute if isinstance(attribute, list) else [str(attribute)]


def _set(holder: netCDF4.Dataset | StoredVariable, attrs: Attributes) -> None:
    holder.setncatts({name: _texts_through(_escape, value) for name, value in attrs.items()})


def _texts_through(convert: Callable[[str], str], value: Attribute) -> Attribute:
    if isinstance(value, list):
        return [convert(text) for text in value]
    return convert(value) if isinstance(value, str) else value


def map_texts(convert: Callable[[Any], str], values: np.ndarray) -> np.ndarray:
    return np.fromiter(map(convert, values.flat), object).reshape(values.shape)


def _escape(text: str) -> str:
    return _UNSTORABLE.sub(lambda match: f"{_MARK}{ord(match[0]):04x}", str(text))


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
