"""A result's folder: `result.nc`, `report.html` and a CSV file for each table."""

import itertools
import warnings
from os import PathLike
from pathlib import Path

from discrepant.core.errors import InputError
from discrepant.core.paths import expanded
from discrepant.core.result import Result
from discrepant.report.page import report_html
from discrepant.store.csv import csv_bytes
from discrepant.store.files import check_writable, is_foreign, replace_files
from discrepant.store.netcdf import netcdf_bytes, read_netcdf

RESULT = "result.nc"
REPORT = "report.html"


def save(result: Result, folder: str | PathLike[str]) -> Path:
    """Write a result into a folder, in place of any that was saved there, and return the folder."""
    folder = expanded(folder)
    check_folder(folder)
    contents = {RESULT: netcdf_bytes(result), REPORT: report_html(result).encode()}
    for stem, table in result.tables().items():
        contents[_free_name(folder, stem)] = csv_bytes(table)
    replace_files(folder, contents)
    return folder


def load(path: str | PathLike[str]) -> Result:
    """Open a result that this or an earlier release saved, given its folder or `result.nc`."""
    path = expanded(path)
    file = path / RESULT if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"There is no saved result at {file}.")
    return read_netcdf(file)


def check_folder(folder: Path) -> None:
    """Refuse a folder that a result could not be saved in."""
    folder = expanded(folder)
    check_writable(folder)
    for path in folder / RESULT, folder / REPORT:
        if is_foreign(path):
            raise InputError(
                f"{path} would be lost: discrepant did not write it, or it has changed since. "
                "Move it, or choose another folder."
            )


def _free_name(folder: Path, stem: str) -> str:
    """A table steps aside for the user's file, since its name is not known before the work."""
    names = (f"{stem}{f'-{count}' if count > 1 else ''}.csv" for count in itertools.count(1))
    name = next(name for name in names if not is_foreign(folder / name))
    if name != f"{stem}.csv":
        message = f"{folder / stem}.csv is yours and was left as it is. The table is in {name}."
        warnings.warn(message, stacklevel=4)
    return name
