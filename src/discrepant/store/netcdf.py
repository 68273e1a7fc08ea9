"""`result.nc`: one NetCDF-4 file that holds a whole result."""

import json
from pathlib import Path

import netCDF4
import numpy as np

from discrepant.core.errors import InputError
from discrepant.core.result import Result
from discrepant.store.arrays import GroupWriter, read_array
from discrepant.store.decode import decode
from discrepant.store.encode import encode_result
from discrepant.store.kinds import current_format


def netcdf_bytes(result: Result) -> bytes:
    """The file's content. It is built in memory, for HDF5 does not recover from a full disk."""
    file = netCDF4.Dataset("result.nc", "w", memory=0)
    try:
        root = GroupWriter(file)
        contents = json.dumps(encode_result(result, root), allow_nan=False)
        root.add("discrepant_contents", np.array(contents))
        file.discrepant_format = np.int32(current_format())
        file.summary = result.verdict.encode(errors="replace")
        root.finish()
    finally:
        content = file.close()
    return bytes(content)


def read_netcdf(path: Path) -> Result:
    try:
        content = path.read_bytes()  # the NetCDF library cannot open every name that a disk allows
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with netCDF4.Dataset("result.nc", memory=content) as file:
            _check_format(getattr(file, "discrepant_format", None), path)
            contents = read_array(file, "discrepant_contents", np.dtype(str)).item()
            return _decode(contents, file, path)
    except (OSError, RuntimeError, AttributeError, IndexError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be read. It is cut short or damaged, or is not a saved result."
        ) from error


def _check_format(found: object, path: Path) -> None:
    if not isinstance(found, np.integer):
        raise InputError(f"{path} is a NetCDF file, but not a result that discrepant saved.")
    if found > (latest := current_format()):
        raise InputError(
            f"{path} is in format {found}, and this release reads up to format {latest}. "
            "Upgrade discrepant to open it."
        )


def _decode(contents: str, file: netCDF4.Dataset, path: Path) -> Result:
    try:
        return decode(json.loads(contents), file)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} holds something that this release does not know ({error}). "
            "It is damaged, or a later release saved it."
        ) from error
