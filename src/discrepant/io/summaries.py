"""Rows of totals below a table, told from data by their arithmetic and not by their name alone."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.io.columns import name_key
from discrepant.io.numerals import number_columns
from discrepant.io.spellings import is_missing, is_value

_STATISTICS: dict[str, Callable[[Floats], list[Any]]] = {
    "(grand |sub)?totals?|sum": lambda values: [values.sum(), values.mean()],
    "mean|average|avg": lambda values: [values.mean()],
    "median": lambda values: [np.median(values)],
    "min|minimum": lambda values: [values.min()],
    "max|maximum": lambda values: [values.max()],
    "count": lambda values: [values.size],
    r"sd|std|std?\.? ?dev\.?": lambda values: [values.std(), values.std(ddof=1)],
}
_COLUMNS_LOOKED_AT = 12


def names_a_summary(cell: str) -> bool:
    return _statistic(cell) is not None


def count_summaries(
    columns: list[pa.Array], lines: list[int], expected: set[str], place: str, notes: Notes
) -> int:
    """How many of the last rows only sum up the others."""
    columns = columns[:_COLUMNS_LOOKED_AT]
    titles: dict[int, tuple[pa.Array, str]] = {}
    for row in reversed(range(len(lines))):
        filled = ((column, cell) for column in columns if (cell := column[row].as_py().strip()))
        column, title = next(filled, (columns[0], ""))
        if not names_a_summary(title) or name_key(title) in expected:
            break
        titles[row] = column, title
    end = len(lines) - len(titles)
    for row, (column, title) in sorted(titles.items()):
        above = {cell.strip() for cell in column[max(end - 1000, 0) : end].to_pylist()}
        if title in above or not above:
            end = row + 1
        elif not (_are_values(above) or _adds_up(title, columns, row, end)):
            notes.add(
                f"Line {lines[row]} of {place}, {title!r}, was kept as data, for it does not sum "
                "up the rows above."
            )
            end = row + 1
    for line in lines[end:]:
        notes.add(f"Line {line} of {place} was taken for totals below the table, and skipped.")
    return len(lines) - end


def _are_values(cells: set[str]) -> bool:
    return all(is_value(cell) or is_missing(cell) for cell in cells)


def _statistic(title: str) -> Callable[[Floats], list[Any]] | None:
    word = title.strip().lower().removesuffix(":")
    return next((each for names, each in _STATISTICS.items() if re.fullmatch(names, word)), None)


def _adds_up(title: str, columns: list[pa.Array], row: int, end: int) -> bool:
    """Whether most of a row's numbers are that statistic of the rows before `end`."""
    texts = {at: column[: row + 1] for at, column in enumerate(columns)}
    statistic, agree = _statistic(title), []
    for at, values in number_columns(texts, [""] * len(texts), "", Notes()).items():
        above = values[:end][np.isfinite(values[:end])]
        if statistic and np.isfinite(values[row]) and above.size and np.ptp(above):
            decimals = re.search(r"[.,](\d+)\s*$", columns[at][row].as_py())
            rounding = 0.51 * 10.0 ** -len(decimals[1] if decimals else "")
            rounding = min(rounding, 0.02 * abs(values[row]))
            agree.append(bool(np.isclose(statistic(above), values[row], 1e-4, rounding).any()))
    return 2 * sum(agree) > len(agree)
