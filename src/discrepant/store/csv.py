"""Tables as CSV that a spreadsheet opens without running anything."""

import re
from pathlib import Path

import pandas as pd

from discrepant.store.files import create_file

_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_text(table: pd.DataFrame) -> str:
    """A table as CSV. Its index is written if it has a name or holds labels."""
    numbering = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    table = table.reset_index(drop=numbering, allow_duplicates=True)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            table.isetitem(position, table.iloc[:, position].astype(object).map(_as_text))
    return table.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """The content of a CSV file. Excel reads UTF-8 only after a byte-order mark."""
    text = csv_text(table)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table to a new file. A different file of that name is refused, never replaced."""
    create_file(path, csv_bytes(table))


def _as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # a bare return goes unquoted, and would start a new row
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
