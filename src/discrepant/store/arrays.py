"""NumPy arrays as NetCDF variables, under names that NetCDF accepts."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import netCDF4
import numpy as np

_COMPRESS_ABOVE = 4096  # bytes; below it, the index of chunks costs more than is saved
_LABELS = "units", "long_name", "standard_name"


class Names:
    """Plain, distinct names that resemble the ones asked for."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, wanted: Hashable) -> str:
        stem = re.sub(r"\W+", "_", str(wanted), flags=re.ASCII).strip("_")[:60] or "x"
        name, count = stem, 1
        while name.lower() in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name.lower())
        return name


class GroupWriter:
    """Defines the variables of one NetCDF group. `finish` on the root then writes the numbers.

    NetCDF goes over the whole file's definitions at each switch from defining to writing, so
    switching for each of thousands of variables would take quadratic time.
    """

    def __init__(self, group: netCDF4.Dataset) -> None:
        self._group = group
        self._names = Names()
        self._dimensions: dict[tuple[Hashable, int], str] = {}
        self._children: list[GroupWriter] = []
        self._waiting: list[tuple[Any, np.ndarray]] = []

    def child(self, name: Hashable) -> GroupWriter:
        self._children.append(GroupWriter(self._group.createGroup(self._names.new(name))))
        return self._children[-1]

    def add(
        self,
        name: Hashable,
        values: np.ndarray,
        dims: Sequence[Hashable] | None = None,
        attrs: Mapping[Any, Any] | None = None,
    ) -> str:
        """Define a variable and return its path in the file."""
        dims = dims or [f"{name}_{axis}" for axis in range(values.ndim)]
        stored = _storable(values)
        axes = zip([*dims, f"{name}_characters"], stored.shape, strict=False)
        dimensions = [self._dimension(*axis) for axis in axes]
        is_coordinate = list(dims) == [name] and dimensions[0] not in self._group.variables
        variable = self._group.createVariable(
            dimensions[0] if is_coordinate else self._names.new(name),
            stored.dtype,
            dimensions,
            compression="zlib" if stored.nbytes > _COMPRESS_ABOVE else None,
            complevel=1,
            fill_value=False,
        )
        # Only for other programs: our own reader takes every label from the contents.
        labels = {key: str(attrs[key]) for key in _LABELS if attrs and key in attrs}
        labels |= {"_Encoding": "utf-8"} if values.dtype.kind == "U" else {}
        variable.setncatts({key: text.encode(errors="replace") for key, text in labels.items()})
        self._waiting.append((variable, stored))
        return f"{self._group.path.rstrip('/')}/{variable.name}"

    def finish(self) -> None:
        for variable, stored in self._waiting:
            variable.set_auto_chartostring(False)
            variable[...] = stored
        for child in self._children:
            child.finish()

    def _dimension(self, name: Hashable, size: int) -> str:
        if (name, size) not in self._dimensions:
            self._dimensions[name, size] = self._names.new(name)
            self._group.createDimension(self._dimensions[name, size], size)
        return self._dimensions[name, size]


def read_array(file: netCDF4.Dataset, path: str, dtype: np.dtype) -> np.ndarray:
    """The array that `GroupWriter.add` was given."""
    variable = file[path]
    variable.set_auto_maskandscale(False)
    variable.set_auto_chartostring(False)
    stored = np.asarray(variable[...])
    if dtype.kind == "U":
        encoded = np.ascontiguousarray(stored).view(f"S{stored.shape[-1]}")[..., 0]
        stored = np.asarray(np.strings.decode(encoded, "utf-8", "surrogatepass"))
    return stored.astype(dtype, copy=False)


def _storable(values: np.ndarray) -> np.ndarray:
    """The same values in a type that NetCDF has. Text gains a last axis of UTF-8 bytes."""
    match values.dtype.kind:
        case "U":
            encoded = np.asarray(np.strings.encode(values, "utf-8", "surrogatepass"), order="C")
            return encoded[..., np.newaxis].view("S1")
        case "b":
            return values.astype(np.int8)
        case "M" | "m":
            return values.astype(np.int64)
        case "f":
            return values.astype(np.float32 if values.itemsize <= 4 else np.float64, copy=False)
        case "i" | "u":
            return values.astype(values.dtype.newbyteorder("="), copy=False)
    raise TypeError(f"An array of {values.dtype} cannot be saved.")
