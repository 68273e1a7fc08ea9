"""Tables as CSV that a spreadsheet opens without running anything."""

import codecs
import io
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from discrepant.store.files import create_file

_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as a CSV file. Its index is written if it has a name or holds labels.

    Arrow writes the rows, for on a large map pandas takes longer than the analysis did.
    """
    numbering = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
    table = table.reset_index(drop=numbering, allow_duplicates=True)
    header = table.head(0).rename(columns=_as_text).to_csv(index=False, lineterminator="\n")
    columns = [_column(column) for _, column in table.items()]
    labels = (each.dictionary for each in columns if isinstance(each, pa.DictionaryArray))
    text = "".join(label for each in labels for label in each.to_pylist())

    file = io.BytesIO()
    if not (header + text).isascii():
        file.write(codecs.BOM_UTF8)  # without which Excel assumes another encoding
    file.write(header.encode())
    quoting = "needed" if re.search('[",\n]', text) else "none"  # "needed" quotes all text
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    pyarrow.csv.write_csv(pa.table(columns, names=[""] * len(columns)), file, options)
    return file.getvalue()


def csv_text(table: pd.DataFrame) -> str:
    return csv_bytes(table).decode("utf-8-sig")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table to a new file. A different file of that name is refused, never replaced."""
    create_file(path, csv_bytes(table))


def _column(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column)
    codes, values = column.factorize()
    labels = values.astype(str) if values.dtype.kind in "Mm" else values
    texts = pa.array([str(_as_text(label)) for label in labels], pa.string())
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), texts)


def _as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # a bare return goes unquoted, and would start a new row
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
