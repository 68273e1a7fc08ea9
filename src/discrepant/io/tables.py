"""Tables from files and from Python objects, as one kind of data frame."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.core.ownership import hand_over
from discrepant.core.paths import expanded
from discrepant.io.cells import typed_columns
from discrepant.io.columns import name_key
from discrepant.io.layout import SAMPLE_ROWS, Row, likeness, split_table
from discrepant.io.spellings import is_number

MAX_BYTES = 1_000_000_000
MAX_CELLS = 50_000_000

type TableSource = Any
"""A path, a DataFrame or Series, a mapping of columns, or an xarray Dataset."""

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq"}
_SEPARATORS = "\t;|,"  # in order of trust, for a comma may also be a decimal mark


def read_table(
    source: TableSource, *, notes: Notes, expected: Iterable[str] = (), what: str = "the data"
) -> pd.DataFrame:
    """Read a table whose columns are numbers, date-times or text, and have unique names.

    `expected` holds names that the user gave, which help to find the header. The index holds each
    row's line in the file, or its label in the frame, for `describe_row`.
    """
    if isinstance(source, str | PathLike):
        path = hand_over(expanded(source))
        frame = _read_file(path, {name_key(name) for name in expected}, notes, what)
    else:
        frame = _tidy(_as_frame(source, what), what, notes)
    if frame.empty:
        raise InputError(f"There are no rows of values in {what}.")
    return frame


def _read_file(path: Path, expected: set[str], notes: Notes, what: str) -> pd.DataFrame:
    try:
        refuse_above(MAX_BYTES, path.stat().st_size, f"bytes in {path.name}")
        if path.suffix.lower() in _PARQUET:
            return _tidy(_read_parquet(path), path.name, notes)
        if path.suffix.lower() in _WORKBOOKS:
            rows = _sheet_rows(path, expected, notes)
        else:
            rows = _text_rows(path.read_text("utf-8-sig").replace("\0", ""), expected, path.name)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot read {what} from {str(path)!r}: {cause}.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not UTF-8 text. Save it as CSV UTF-8, an Excel workbook or Parquet."
        ) from None
    table = split_table(rows, expected, place=path.name, notes=notes, max_cells=MAX_CELLS)
    index = pd.Index(table.lines, name="line")
    columns = typed_columns(table.columns, table.names, index, place=path.name, notes=notes)
    return _named(columns, table.names, index, path.name, notes)


def _text_rows(text: str, expected: set[str], place: str) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        return (match[0] for match in re.finditer(r".*\n|.+", text))

    sample = list(islice(filter(str.strip, lines()), SAMPLE_ROWS))
    separator = _separator(sample, expected)
    top = islice(_split(lines(), separator, place), SAMPLE_ROWS)
    width = mode([len(cells) for _, cells in top] or [0])
    refuse_above(MAX_CELLS, width * text.count("\n"), f"cells in {place}")
    return _split(lines(), separator, place)


def _separator(lines: list[str], expected: set[str]) -> str:
    """Whichever separator makes the most of a table of the lines."""

    def fit(separator: str) -> tuple[int, int]:
        try:
            return likeness(list(_split(lines, separator, "")), expected)
        except InputError:
            return 0, 1

    if lines and "," not in lines[0] and not is_number(lines[0]):
        cells = [line.strip() for line in lines[1:]]
        if cells and all(" " not in cell and is_number(cell) for cell in cells):
            return "\t"  # one named column, perhaps with decimal commas
    lower_half = "".join(lines[(len(lines) - 1) // 2 :])
    present = [separator for separator in _SEPARATORS if separator in lower_half] or [" "]
    return max(present, key=fit) if len(present) > 1 else present[0]


def _split(lines: Iterable[str], separator: str, place: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and cells[-1].endswith("\n"):
                raise csv.Error("a quotation mark is never closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} of {place} cannot be read: {error}.") from None


def _sheet_rows(path: Path, expected: set[str], notes: Notes) -> Iterator[Row]:
    """The rows of the sheet that has the expected names, or else of the first with a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    def rows(name: str, most: int | None = None) -> Iterator[Row]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        refuse_above(MAX_CELLS, sheet.total_height * sheet.total_width, f"cells in {path.name}")
        values = sheet.to_python(skip_empty_area=False, nrows=most)
        return ((line, [_cell_text(cell) for cell in row]) for line, row in enumerate(values, 1))

    def fit(name: str) -> tuple[int, bool]:
        names_found, table_rows = likeness(list(rows(name, SAMPLE_ROWS)), expected)
        return names_found, table_rows > 1

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            best = max(names, key=fit) if len(names) > 1 else names[0]
            if len(names) > 1:
                notes.add(f"Of the sheets in {path.name}, only {best!r} was read.")
            return rows(best)
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from None


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        shape = pq.read_metadata(path)
        refuse_above(MAX_CELLS, shape.num_rows * shape.num_columns, f"cells in {path.name}")
        return pd.read_parquet(path)
    except pa.ArrowException as error:
        raise InputError(f"{path.name} cannot be read as Parquet: {error}") from None


def _as_frame(source: TableSource, what: str) -> pd.DataFrame:
    try:
        if isinstance(source, pd.DataFrame):
            return source
        if hasattr(source, "to_dataframe"):
            return source.to_dataframe()
        if isinstance(source, Mapping) and all(np.ndim(value) == 0 for value in source.values()):
            return pd.DataFrame([source])
        return pd.DataFrame(dict(source) if isinstance(source, Mapping) else source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of {what}: {error}") from None


def _tidy(frame: pd.DataFrame, place: str, notes: Notes) -> pd.DataFrame:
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
    columns = typed_columns([column for _, column in frame.items()], names, index, place, notes)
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
