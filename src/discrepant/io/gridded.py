"""Finding and opening NetCDF files and Zarr stores."""

import glob
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
lazy import netCDF4

from discrepant.core.arrays import Variable
from discrepant.core.errors import InputError, refuse_above
from discrepant.core.ownership import hand_over
from discrepant.core.paths import expanded
from discrepant.io.groups import flattened

type _One = str | PathLike[str] | xr.Dataset | xr.DataArray | xr.DataTree
type GriddedSource = _One | Sequence[_One]
type Origin = Path | xr.Dataset

MAX_FILES = 200_000
UNNAMED = "value"
"""What a DataArray with no name is called."""

_SUFFIXES = {".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".zarr"}
_ZARR_MARKS = "zarr.json", ".zgroup"
_CLASSIC = b"CDF\x01", b"CDF\x02", b"CDF\x05"
_HDF5 = b"\x89HDF"
_CODES = {"_FillValue", "missing_value"}
_PACKING = {"scale_factor", "add_offset", "_Unsigned", *_CODES}
_NUMERIC = {"scale_factor", "add_offset", "valid_range", "valid_min", "valid_max"}
_UNDECODED: dict[str, Any] = {
    "decode_times": False,
    "decode_timedelta": False,
    "cache": False,
    "create_default_indexes": False,  # an index would be loaded before its size is checked
}
_one_at_a_time = threading.RLock()  # the NetCDF library is not safe in a dask worker's threads


def is_gridded(source: object) -> bool:
    """Whether this is an xarray object, or names NetCDF or Zarr data, and so is not a table."""
    if isinstance(source, list | tuple):
        return any(map(is_gridded, source))
    if not isinstance(source, str | PathLike):
        return isinstance(source, xr.Dataset | xr.DataArray | xr.DataTree)
    if Path(source).suffix.lower() in _SUFFIXES:
        return True
    return any(_is_zarr(path) or _magic(path) in (*_CLASSIC, _HDF5) for path in _paths(source)[:1])


def origins(source: GriddedSource) -> list[Origin]:
    """The files or datasets that a source names, with patterns and folders expanded."""
    found: list[Origin] = []
    for item in source if isinstance(source, list | tuple) else [source]:
        if isinstance(item, xr.DataArray):
            found.append(item.to_dataset(name=UNNAMED if item.name is None else str(item.name)))
        elif isinstance(item, xr.DataTree):
            found.append(
                flattened({e.path: e.to_dataset(inherit=False) for e in item.copy().subtree})
            )
        elif isinstance(item, xr.Dataset):
            found.append(item)
        elif not isinstance(item, str | PathLike):
            raise InputError(
                f"Gridded data must be files or xarray objects, not {type(item).__name__}."
            )
        elif paths := _paths(item):
            found += map(hand_over, paths)
        else:
            raise InputError(f"There is no NetCDF file or Zarr store at {str(item)!r}.")
    if not found:
        raise InputError("The list of files is empty.")
    refuse_above(MAX_FILES, len(found), "files")
    return found


def open_gridded(origin: Origin, wanted: Callable[[str], bool] | None = None) -> xr.Dataset:
    """A dataset that is read on demand: unpacked and masked, but with its times as numbers.

    Read it, and close it, within `reading`. Variables that are not `wanted` may be left out.
    """
    if isinstance(origin, xr.Dataset):
        if any(_PACKING & set(each.attrs) for each in origin.variables.values()):
            return xr.decode_cf(origin.copy(), decode_times=False, decode_timedelta=False)
        return origin.copy()  # which can be closed without closing the user's own
    with reading(origin):
        if _is_zarr(origin):
            return flattened(xr.open_groups(origin, engine="zarr", **_UNDECODED))
        with ExitStack() as on_failure:
            file = on_failure.enter_context(netCDF4.Dataset(origin))
            if file.disk_format == "NETCDF3":
                _refuse_if_cut_short(origin, file)
            if wanted and not file.groups:
                # Xarray spends most of its time on a history file's hundreds of other variables.
                for name in [name for name in file.variables if not wanted(name)]:
                    del file.variables[name]
            dataset = flattened(dict(_groups(file)))
            dataset.set_close(on_failure.pop_all().close)
        return dataset


class _Store(xr.backends.NetCDF4DataStore):
    """Xarray ignores a code for missing values that is written as text, or under a near name."""

    def open_store_variable(self, name: str, var: Any) -> Variable:
        variable: Variable = super().open_store_variable(name, var)
        attrs = variable.attrs
        for key in list(attrs) if variable.dtype.kind in "iuf" else ():
            is_code = re.fullmatch("_?(fill|missing)_?value", key, re.IGNORECASE)
            if isinstance(attrs[key], str) and (is_code or key in _NUMERIC):
                with suppress(ValueError):
                    numbers = [float(e.rstrip("f")) for e in attrs[key].replace(",", " ").split()]
                    attrs[key] = np.array(numbers, np.result_type(variable.dtype, "f4")).squeeze()[
                        ()
                    ]
            if is_code and not (isinstance(attrs[key], str) or attrs.keys() & _CODES):
                attrs["missing_value"] = attrs[key]
        return variable


def _groups(group: netCDF4.Dataset) -> Iterator[tuple[str, xr.Dataset]]:
    yield group.path, xr.open_dataset(_Store(group), **_UNDECODED)
    for child in group.groups.values():
        yield from _groups(child)


@contextmanager
def opened(origin: Origin, wanted: Callable[[str], bool] | None = None) -> Iterator[xr.Dataset]:
    with reading(origin), open_gridded(origin, wanted) as dataset:
        yield dataset


@contextmanager
def reading(origin: Origin) -> Iterator[None]:
    """Turn the libraries' complaints about a damaged file into one message that names it."""
    if not isinstance(origin, Path):
        yield
        return
    try:
        with _one_at_a_time, warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        if not _raised_by_reader(error):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{origin} cannot be read ({cause}). It may be damaged, cut short, still being "
            "written, or not NetCDF or Zarr."
        ) from None


def _raised_by_reader(error: BaseException) -> bool:
    """Whether the error passed through a file library, so that our own faults stay visible."""
    trace = error.__traceback__
    while trace is not None:
        module = trace.tb_frame.f_globals.get("__name__", "")
        if module.startswith(("netCDF4", "zarr", "xarray.backends", "xarray.coding")):
            return True
        trace = trace.tb_next
    return isinstance(error, OSError)


def _paths(name: str | PathLike[str]) -> list[Path]:
    path = expanded(name).absolute()
    if not path.exists():
        matches = glob.glob(str(expanded(name)), recursive=True)  # noqa: PTH207
        return [file for match in sorted(matches) for file in _within(Path(match).absolute())]
    return _within(path)


def _within(path: Path) -> list[Path]:
    if not path.is_dir() or _is_zarr(path):
        return [path]
    inside = (child for child in path.iterdir() if not child.name.startswith("."))
    return sorted(child for child in inside if child.suffix.lower() in _SUFFIXES)


def _is_zarr(path: Path) -> bool:
    return path.is_dir() and any((path / mark).exists() for mark in _ZARR_MARKS)


def _magic(path: Path) -> bytes:
    if not path.is_file():
        return b""
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _refuse_if_cut_short(path: Path, file: Any) -> None:
    """The NetCDF library reads the missing end of a classic file as zeros, without complaint."""
    length, needed = path.stat().st_size, _least_length(file)
    if length < needed:
        raise InputError(
            f"{path} is cut short: it has {length:,} bytes, and its contents need {needed:,}. "
            "Copy it again."
        )


def _least_length(file: Any) -> int:
    """The length of header and data in the classic format, without optional padding."""
    count = 8 if file.data_model == "NETCDF3_64BIT_DATA" else 4
    offset = 4 if file.data_model == "NETCDF3_CLASSIC" else 8

    def padded(length: int) -> int:
        return length + -length % 4

    def name(text: str) -> int:
        return count + padded(len(text.encode()))

    def attributes(owner: Any) -> int:
        values = owner.__dict__
        sizes = (len(v) if isinstance(v, str) else np.asarray(v).nbytes for v in values.values())
        return 4 + count + sum(name(key) + 4 + count for key in values) + sum(map(padded, sizes))

    length = 12 + 3 * count + attributes(file) + sum(name(dim) + count for dim in file.dimensions)
    sizes = {dim: len(each) for dim, each in file.dimensions.items()}
    for key, variable in file.variables.items():
        length += name(key) + count * (variable.ndim + 2) + attributes(variable) + 4 + offset
        length += math.prod(sizes[dim] for dim in variable.dimensions) * variable.dtype.itemsize
    return length
