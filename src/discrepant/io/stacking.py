"""One table from several files, such as a file a run or a file a station."""

import glob
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.paths import expanded
from discrepant.io.columns import match_names
from discrepant.io.dates import on_clock, utc_offset
from discrepant.io.tables import TableSource


def table_files(source: TableSource) -> list[Path]:
    """The files that a path, a pattern or a list of them names, each once. Else nothing."""
    names = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(name, str | PathLike) for name in names):
        return []
    found: list[Path] = []
    for path in map(expanded, names):
        matches = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        found += [Path(match) for match in sorted(matches)] or [path]
    return list({path.resolve(): path for path in found}.values())


def stacked(
    paths: Sequence[Path], read: Callable[[Path], pd.DataFrame]
) -> tuple[pd.DataFrame, list[int]]:
    """The rows of files that have the same columns, and how many rows each file has."""
    first, *others = frames = list(map(read, paths))
    for number, frame in enumerate(others, 1):
        spelling = match_names(frame.columns, first.columns)
        frame = frame.rename(columns=spelling)
        if odd := {*frame.columns} ^ {*first.columns}:
            fault = f"only one of them has {listing(sorted(map(repr, odd)))}"
        elif _units(frames[number], spelling) != _units(first, {}):
            fault = "they state other units"
        elif (utc_offset(frame) is None) != (utc_offset(first) is None):
            fault = "only one of them has a time zone"
        else:
            frames[number] = on_clock(frame, utc_offset(first))
            continue
        raise InputError(f"{paths[0]} and {paths[number]} cannot be stacked: {fault}.")
    table = pd.concat(frames)
    table.attrs = first.attrs
    return table, list(map(len, frames))


def _units(frame: pd.DataFrame, spelling: dict[str, str]) -> dict[str, str]:
    return {spelling.get(name, name): unit for name, unit in frame.attrs.get("units", {}).items()}
