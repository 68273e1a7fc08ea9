"""Tables from files and from Python objects, as one kind of data frame."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.dataset as arrow_files

from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.core.ownership import hand_over
from discrepant.core.paths import expanded
from discrepant.io import workbooks
from discrepant.io.cells import Hints, typed_columns
from discrepant.io.columns import mostly_numbers, name_key
from discrepant.io.dates import on_one_clock
from discrepant.io.delimited import text_rows
from discrepant.io.layout import split_table
from discrepant.io.missing import Missing

MAX_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000

type TableSource = Any
"""A path, a DataFrame or Series, a mapping of columns, an Arrow table or an xarray Dataset."""

_PARQUET = {".parquet", ".pq"}


class ColumnUnits(frozendict[str, str]):
    """Pandas copies a frame's `attrs` with each column that is taken, so these are shared."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def read_table(
    source: TableSource,
    *,
    notes: Notes,
    expected: Iterable[str] = (),
    labels: Iterable[str] = (),
    missing: Missing | None = None,
    what: str = "the data",
) -> pd.DataFrame:
    """Read a table whose columns are numbers, truths, date-times or text, with unique names.

    `expected` holds names that the user gave, which help to find the header. The columns named in
    `labels` are categorical text, whatever they look like. The texts that `missing` names are gaps;
    `without_codes` applies the rest of that rule.

    The index holds each row's line in the file, or its label in the frame, for `describe_row`.
    `attrs["units"]` holds what a row below the header says of each column.
    """
    declared = set(map(name_key, labels))
    hints = Hints({*map(name_key, expected), *declared}, declared, missing or Missing())
    if isinstance(source, str | PathLike):
        frame = _read_file(expanded(source), hints, notes, what)
    else:
        frame = _tidy(_as_frame(source, what), hints, what, notes)
    if frame.empty:
        raise InputError(f"There are no rows of values in {what}.")
    return on_one_clock(frame, what, notes)


def without_codes(
    frame: pd.DataFrame, missing: Missing, columns: Iterable[str], place: str, notes: Notes
) -> pd.DataFrame:
    """The table with gaps for the missing values of these columns, each a quantity of its own."""
    changed = {}
    for name in dict.fromkeys(columns):
        column = frame[name]
        if column.dtype.kind != "b" and mostly_numbers(column):
            values = pd.to_numeric(column, errors="coerce").to_numpy(float)
            marked = missing.marked(values, name, place, notes)
            if (gaps := np.isnan(marked) & ~np.isnan(values)).any():
                changed[name] = column.mask(gaps)
    return frame.assign(**changed)


def _read_file(path: Path, hints: Hints, notes: Notes, what: str) -> pd.DataFrame:
    path, sheet = workbooks.split_sheet(path)
    place, suffix = hand_over(path).name, path.suffix.lower()
    try:
        refuse_above(MAX_BYTES, path.stat().st_size, f"bytes in {place}")
        if suffix in _PARQUET or (path.is_dir() and _is_parquet_folder(path)):
            return _tidy(_read_parquet(path), hints, place, notes)
        if suffix in workbooks.SUFFIXES:
            rows = workbooks.sheet_rows(path, sheet, hints.expected, notes, MAX_CELLS)
        else:
            text = path.read_text("utf-8-sig").replace("\0", "")
            rows = text_rows(text, hints.expected, place, MAX_CELLS)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot read {what} from {str(path)!r}: {cause}.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{place} is not UTF-8 text. Save it as CSV UTF-8, an Excel workbook or Parquet."
        ) from None
    table = split_table(rows, hints, place=place, notes=notes, max_cells=MAX_CELLS)
    index = pd.Index(table.lines, name="line")
    columns = typed_columns(table.columns, table.names, index, hints, place, notes)
    frame = _named(columns, table.names, index, place, notes)
    units = zip(table.names, table.units, strict=False)
    frame.attrs["units"] = ColumnUnits({n: unit for n, unit in units if n and unit.strip("-: ")})
    return frame


def _is_parquet_folder(folder: Path) -> bool:
    """Whether it holds partitions such as `site=north`, or the parts that Spark and dask write."""
    return any(folder.glob("*=*/")) or any(folder.glob("part*.parquet"))


def _read_parquet(path: Path) -> pd.DataFrame:
    """A file, or a folder of partitions, whose names are read as any other text is."""
    try:
        files = arrow_files.dataset(path, format="parquet").files
        folders = (part for file in files for part in Path(file).relative_to(path).parent.parts)
        keys = dict.fromkeys(part.partition("=")[0] for part in folders if "=" in part)
        partitions = arrow_files.partitioning(
            pa.schema(dict.fromkeys(keys, pa.string())), flavor="hive"
        )
        data = arrow_files.dataset(path, format="parquet", partitioning=partitions)
        # Left to itself, Arrow keeps only the columns of the first file.
        schemas = [data.schema, *(part.physical_schema for part in data.get_fragments())]
        data = data.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
        refuse_above(MAX_CELLS, data.count_rows() * len(data.schema), f"cells in {path.name}")
        return data.to_table().to_pandas()
    except pa.ArrowException as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def _as_frame(source: TableSource, what: str) -> pd.DataFrame:
    try:
        if isinstance(source, pd.DataFrame | pd.Series):
            return pd.DataFrame(source)
        if hasattr(source, "to_dataframe"):
            return source.to_dataframe()
        if hasattr(source, "__arrow_c_stream__"):
            return pa.table(source).to_pandas()
        if isinstance(source, Mapping) and all(np.ndim(value) == 0 for value in source.values()):
            return pd.DataFrame([source])
        return pd.DataFrame(dict(source) if isinstance(source, Mapping) else source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of {what}: {error}") from None


def _tidy(frame: pd.DataFrame, hints: Hints, place: str, notes: Notes) -> pd.DataFrame:
    """A frame from Python with plain column types, and any labels of its index as columns."""
    index = frame.index
    if index.name not in ("line", "row") or index.dtype.kind not in "iu":
        if index.name is not None or index.dtype.kind not in "iu":
            levels = index.to_frame(index=False).set_axis([n or "" for n in index.names], axis=1)
            levels = levels.loc[:, ~levels.columns.isin(frame.columns)]
            frame = pd.concat([levels, frame.reset_index(drop=True)], axis=1)
        index = frame.index.rename("row")
    if not index.is_unique:
        index = pd.RangeIndex(len(frame), name="row")
    names = [str(name).strip() for name in frame.columns]
    given = [column for _, column in frame.items()]
    columns = typed_columns(given, names, index, hints, place, notes)
    return _named(columns, names, index, place, notes)


def _named(
    columns: list[Any], names: list[str], index: pd.Index, place: str, notes: Notes
) -> pd.DataFrame:
    """The frame, with a name for each column that has values and none."""
    taken = {name_key(name) for name in names}
    named, given = [], []
    for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        if not name or re.fullmatch(r"Unnamed: \d+", name):
            if pd.isna(column).all():
                continue
            name = "time" if column.dtype.kind == "M" else "index" if number == 1 else ""
            if not name or name in taken or not any(names):
                name = f"column{number}"
            taken.add(name)
            given.append(f"column {number} is called {name!r}")
        named.append((name, column))
    if given:
        notes.add(f"For want of a name in {place}, {listing(given)}.")
    if repeats := [repr(name) for name, n in Counter(n for n, _ in named).items() if n > 1]:
        raise InputError(f"More than one column of {place} is named {listing(repeats)}.")
    return pd.DataFrame(dict(named), index=index)
