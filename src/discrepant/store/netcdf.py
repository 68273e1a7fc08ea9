"""`result.nc`: a whole result as a tree of NetCDF-4 groups. docs/saved-results.md describes it."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from discrepant.core.errors import InputError
from discrepant.core.result import Result
from discrepant.store.groups import NewGroup, SavedGroup, file_bytes, file_in
from discrepant.store.layouts.calibrate import CALIBRATE
from discrepant.store.layouts.check import CHECK
from discrepant.store.layouts.common import ResultLayout
from discrepant.store.layouts.constrain import CONSTRAIN
from discrepant.store.layouts.screen import (
    COMPARISON,
    GROUPED_SCREEN,
    JOINT_SCREEN,
    RANKING,
    SCREEN,
)
lazy from discrepant.store.format1.reading import read_format_1

FORMAT = 2
LAYOUTS: list[ResultLayout[Any]] = [
    CHECK,
    CONSTRAIN,
    CALIBRATE,
    SCREEN,
    GROUPED_SCREEN,
    JOINT_SCREEN,
    COMPARISON,
    RANKING,
]


def netcdf_bytes(result: Result) -> bytes:
    def fill(root: NewGroup) -> None:
        root.attribute("discrepant_format", np.int32(FORMAT))
        next(layout for layout in LAYOUTS if layout.build is type(result)).fill(result, root)

    return file_bytes(fill)


def read_netcdf(path: Path) -> Result:
    try:
        content = path.read_bytes()  # the NetCDF library cannot open every name that a disk allows
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with file_in(content) as file:
            return _result_in(file, path)
    except (OSError, RuntimeError, AttributeError, IndexError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be read. It is cut short or damaged, or is not a saved result."
        ) from error


def _result_in(file: netCDF4.Dataset, path: Path) -> Result:
    found = getattr(file, "discrepant_format", None)
    if not isinstance(found, np.integer):
        raise InputError(f"{path} is a NetCDF file, but not a result that discrepant saved.")
    if found > FORMAT:
        raise InputError(
            f"{path} is in format {found}, and this release reads up to format {FORMAT}. "
            "Upgrade discrepant to open it."
        )
    try:
        if found == 1:
            return read_format_1(file)
        return {layout.kind: layout for layout in LAYOUTS}[file.kind].restore(SavedGroup(file))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} holds something that this release does not know ({error}). "
            "It is damaged, or a later release saved it."
        ) from error
