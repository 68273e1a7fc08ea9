"""How far the cells of a workbook's sheets reach, found without loading them.

Calamine holds a sheet as a full rectangle, so one stray cell could exhaust the memory.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from discrepant.core.errors import InputError, refuse_above

_SMALL_SHEET = 2_000_000
_EMPTIEST_SHEET = 20  # cells for each that is filled

_EXCEL_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_EXCEL_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_OPEN_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)>")
_REPEATS = re.compile(rb'-repeated="(\d{1,18})"')


@dataclass
class _Extent:
    filled: int = 0
    height: int = 0
    width: int = 0

    def add(self, filled: int, row: int, column: int) -> None:
        self.filled += filled
        self.height, self.width = max(self.height, row), max(self.width, column)


def refuse_far_cells(path: Path, max_cells: int) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for sheet in _extents(archive):
            refuse_above(max_cells, sheet.filled, f"cells in {path.name}")
            if sheet.height * sheet.width > max(_SMALL_SHEET, _EMPTIEST_SHEET * sheet.filled):
                raise InputError(
                    f"A sheet of {path.name} has {sheet.filled:,} cells spread over "
                    f"{sheet.height:,} rows and {sheet.width:,} columns. Delete those that lie "
                    "far from the table."
                )


def _extents(archive: zipfile.ZipFile) -> Iterator[_Extent]:
    for part in archive.namelist():
        if _EXCEL_SHEET.fullmatch(part):
            yield _of_excel(_tags(archive, part, _EXCEL_CELL))
        elif part == "content.xml":
            yield from _of_open_document(_tags(archive, part, _OPEN_TAG))


def _of_excel(cells: Iterator[tuple[bytes, bytes]]) -> _Extent:
    """Each filled cell has an address, such as XFD6000."""
    filled, height, columns = 0, 0, {b""}
    for letters, row in cells:
        filled, height = filled + 1, max(height, int(row))
        columns.add(letters)
    last = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(last)))
    return _Extent(filled, height, width)


def _of_open_document(tags: Iterator[tuple[bytes, bytes]]) -> list[_Extent]:
    """Rows and cells follow each other, and each may stand for many."""
    sheets, row, rows, column = [_Extent()], 0, 1, 0
    for tag, attributes in tags:
        repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if tag == b"table":
            sheets.append(_Extent())
            row = 0
        elif tag == b"table-row":
            row, rows, column = row + repeats, repeats, 0
        else:
            column += repeats
            if b"value-type=" in attributes:
                sheets[-1].add(rows * repeats, row, column)
    return sheets


def _tags(
    archive: zipfile.ZipFile, part: str, pattern: re.Pattern[bytes]
) -> Iterator[tuple[bytes, bytes]]:
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(2**20):
            text, _, rest = (rest[-1000:] + block).rpartition(b">")
            yield from pattern.findall(text + b">")
