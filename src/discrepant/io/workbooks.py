"""The rows of a spreadsheet, from the one sheet that can be meant."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

lazy import python_calamine as calamine

from discrepant.core.errors import InputError, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.io.columns import as_label, match_names
from discrepant.io.layout import SAMPLE_ROWS, Row, likeness
from discrepant.io.sheet_extents import refuse_far_cells
from discrepant.io.spellings import is_value

SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"


def split_sheet(path: Path) -> tuple[Path, str]:
    """The file and the sheet that "book.xlsx:Runs" names."""
    file, _, sheet = path.name.rpartition(":")
    return (path.with_name(file), sheet) if file.lower().endswith(SUFFIXES) else (path, "")


def sheet_rows(
    path: Path, sheet: str, expected: set[str], notes: Notes, max_cells: int
) -> Iterator[Row]:
    """The rows of the named sheet, or else of the only one that holds the table."""

    def rows(name: str) -> Iterator[Row]:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        refuse_above(max_cells, cells.total_height * cells.total_width, f"cells in {path.name}")
        values = cells.to_python(skip_empty_area=False)
        return ((line, list(map(as_label, row))) for line, row in enumerate(values, 1))

    def fit(name: str) -> tuple[int, int]:
        top = list(islice(rows(name), SAMPLE_ROWS))
        with_values = sum(any(map(is_value, cells[:40])) for _, cells in top)
        return likeness(top, expected)[0], min(with_values, 2)

    try:
        refuse_far_cells(path, max_cells)
        with calamine.CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if sheet and not (named := match_names([sheet], names)):
                raise unknown_name(sheet, names, kind="sheet", place=path.name)
            if sheet or len(names) == 1:
                return rows(named[sheet] if sheet else names[0])
            visible = calamine.SheetVisibleEnum.Visible
            shown = [each.name for each in book.sheets_metadata if each.visible == visible]
            fits = {name: fit(name) for name in shown or names}
            best = [name for name in fits if fits[name] == max(fits.values())]
            if len(best) > 1:
                raise InputError(
                    f"The table could be in any of the sheets {listing(map(repr, best))} of "
                    f"{path.name}. Name one, as in '{path.name}:{best[0]}'."
                )
            notes.add(
                f"Of the sheets in {path.name}, only {best[0]!r} was read. "
                f"'{path.name}:SHEET' names another."
            )
            return rows(best[0])
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from None
