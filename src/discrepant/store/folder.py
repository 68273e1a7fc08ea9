"""A result's folder: `result.nc`, `report.html` and a CSV file for each table."""

import itertools
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path

from discrepant.core.errors import InputError
from discrepant.core.ownership import hand_over, is_foreign
from discrepant.core.paths import expanded
from discrepant.core.result import Result
from discrepant.report.page import report_html
from discrepant.store.csv import csv_bytes
from discrepant.store.files import check_writable, holds, replace_files
from discrepant.store.netcdf import netcdf_bytes, read_netcdf

RESULT = "result.nc"
REPORT = "report.html"
_RUNS_TO_MAKE = "next_wave*.csv"  # for all we know, the only record of runs that were then made


def save(result: Result, folder: str | PathLike[str]) -> Path:
    """Write a result into a folder, in place of any that was saved there, and return the folder."""
    folder = expanded(folder)
    check_folder(folder)
    for path in folder.glob(_RUNS_TO_MAKE):
        hand_over(path)
    contents, remarks = {}, []
    for stem, table in result.tables().items():
        content = csv_bytes(table)
        path = _place_for(content, folder, stem)
        if not is_foreign(path):
            contents[path.name] = content
        if path.stem != stem:
            remarks.append(
                f"{stem}.csv is yours and was left as it is. This result's table is {path.name}."
            )
    report = report_html(replace(result, notes=(*remarks, *result.notes)))
    replace_files(folder, {RESULT: netcdf_bytes(result), REPORT: report.encode()} | contents)
    for remark in remarks:
        warnings.warn(f"In {folder}, {remark}", stacklevel=3)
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
                f"{path} would be lost: discrepant did not write it, or it has since been changed "
                "or used as input. Move it, or choose another folder."
            )


def _place_for(content: bytes, folder: Path, stem: str) -> Path:
    """A table steps aside for the user's file, unless that holds the very same table."""
    names = (f"{stem}{f'-{count}' if count > 1 else ''}.csv" for count in itertools.count(1))
    paths = (folder / name for name in names)
    return next(path for path in paths if not is_foreign(path) or holds(path, content))
