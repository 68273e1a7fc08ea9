"""Where the table is among a file's rows: below any title, and above any totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from discrepant.core.errors import InputError, counted, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.cells import Hints
from discrepant.io.columns import name_key
from discrepant.io.spellings import is_missing, is_value
from discrepant.io.summaries import count_summaries, names_a_summary

type Row = tuple[int, list[str]]
"""A line number and its cells."""

SAMPLE_ROWS = 500
"""The header is looked for among this many rows."""

_LONE_NUMBER = re.compile(r"(^|\s)[-+<>~]?[\d.,]*\d(\s|$)")
_CELLS_LOOKED_AT = 40
_CELLS_IN_BATCH = 200_000


@dataclass(frozen=True)
class TextTable:
    names: list[str]
    """Empty for a column with no name."""
    columns: list[pa.Array]
    lines: list[int]
    units: list[str]
    """From a row below the header, if there is one."""


def likeness(rows: list[Row], expected: set[str]) -> tuple[int, int]:
    """How much the rows look like the table: expected names in one row, and rows of one width."""
    wide = [cells for _, cells in rows if len(cells) > 1]
    names = max((_names_found(cells, expected) for cells in wide), default=0)
    return names, max(Counter(map(len, wide)).values(), default=0)


def split_table(
    rows: Iterable[Row], hints: Hints, *, place: str, notes: Notes, max_cells: int
) -> TextTable:
    """The names and the cells of the table. Each line with anything else on it is reported."""
    expected = hints.expected
    filled = (row for row in rows if any(map(str.strip, row[1])))
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{place} is empty.")
    start, has_header = _find_start([cells for _, cells in sample], expected)
    line, first = sample[start]
    if start:
        notes.add(f"The table in {place} starts on line {line}; what is above was skipped.")
    if has_header and all(is_value(cell) for cell in first if cell.strip()):
        notes.add(f"The numbers on line {line} of {place} were taken to name the columns.")
    names = [_name(cell) for cell in first] if has_header else [""] * len(first)
    below = sample[start + has_header :]
    units: list[str] = []
    while has_header and _is_units(below, names, hints):
        line, cells = below.pop(0)
        units = units or [cell.strip().strip("[]") for cell in cells]
        notes.add(f"Line {line} of {place} was taken for units, and not for values.")
    body = _without_remarks(chain(below, filled), len(first), place, notes)
    body = _at_width(body, first, has_header, place, notes)
    lines, columns = _transposed(body, names, max_cells)
    end = len(lines) - count_summaries(columns, lines, expected, place, notes)
    return TextTable(names, [column[:end] for column in columns], lines[:end], units)


def _name(cell: str) -> str:
    return " ".join(cell.strip().removeprefix("# ").split())


def _names_found(cells: list[str], expected: set[str]) -> int:
    if not expected or _count_values(cells) > 1:
        return 0
    return len(expected.intersection(name_key(_name(cell)) for cell in cells))


def _count_values(cells: list[str]) -> int:
    spread = cells[:: 1 + len(cells) // _CELLS_LOOKED_AT]
    return sum(map(is_value, spread))


def _find_start(rows: list[list[str]], expected: set[str]) -> tuple[int, bool]:
    """The position of the table's first row, and whether that is a header."""
    has_values = [_count_values(cells) > 0 for cells in rows]
    sizes = [sum(map(bool, cells)) for cells in rows]
    widths = Counter(len(cells) for cells, v in zip(rows, has_values, strict=True) if v)
    width = max(widths, key=lambda w: w * widths[w], default=max(map(len, rows)))
    fullest = max(size for size, cells in zip(sizes, rows, strict=True) if len(cells) == width)
    data = [v and 2 * size > fullest for v, size in zip(has_values, sizes, strict=True)]
    # Words below five rows of data are a flaw in the table, and never its header.
    end = next((i for i in range(len(rows)) if sum(data[i : i + 5]) == 5), len(rows))
    end = min(end, max((i for i, is_data in enumerate(data) if is_data), default=end))

    typical = rows[data.index(True)] if any(data) else []

    def names_values(i: int) -> bool:
        """A row of data whose values are all missing has words too, but none above a value."""
        pairs = zip(rows[i], typical, strict=False)
        return any(not is_missing(cell) and is_value(below) for cell, below in pairs)

    def merit(i: int) -> tuple[int, bool, int]:
        words = {cell.strip() for cell in rows[i] if not is_missing(cell)}
        return _names_found(rows[i], expected), len(rows[i]) == width, len(words)

    wordy = [i for i in range(end) if not has_values[i] and 2 * sizes[i] >= fullest]
    wordy = [i for i in wordy if merit(i)[2] > (width > 2 or len(rows[i]) < width) or merit(i)[0]]
    if wordy:
        return max(wordy, key=lambda i: (names_values(i), merit(i))), True
    start = data.index(True) if any(data) else 0
    return start, _is_header_of_numbers(rows[start], rows[start + 1 : start + 6])


def _is_header_of_numbers(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row with numbers in it, such as `member,2001,2002`, names the rows below."""
    columns = [(cell.strip(), rest) for cell, *rest in zip(first, *below, strict=False)]
    numeric = [cell for cell, rest in columns if any(map(is_value, rest))]
    if any(not is_value(cell) and not is_missing(cell) for cell in numeric):
        return True
    counting = [cell for cell in numeric if cell]
    if len(counting) < 2 or not all(re.fullmatch(r"-?\d+", cell) for cell in counting):
        return False
    fractions = all(any("." in cell for cell in rest) for cell, rest in columns if is_value(cell))
    return fractions and sorted(set(counting), key=int) == counting


def _is_units(rows: list[Row], names: list[str], hints: Hints) -> bool:
    """Whether the first row has only dashes, or mostly words where those below have numbers."""
    if rows and not "".join(rows[0][1]).strip("-: "):
        return True
    columns = zip(*(cells[:_CELLS_LOOKED_AT] for _, cells in rows[:6]), strict=False)
    cells = [
        cell
        for name, (cell, *rest) in zip(names, columns, strict=False)
        if any(map(is_value, rest)) and name_key(name) not in hints.labels
        if not is_missing(cell) and cell.strip() not in hints.missing.words(name)
    ]
    words = [cell for cell in cells if not is_value(cell) and not _LONE_NUMBER.search(cell)]
    return 2 * len(words) > len(cells)


def _without_remarks(rows: Iterable[Row], width: int, place: str, notes: Notes) -> Iterator[Row]:
    """All but the remarks that end the file, above or below any totals."""
    held: list[tuple[Row, bool]] = []
    for row in rows:
        words = filter(None, row[1])
        label = next(words).strip()
        if next(words, None) is None and width > 1 and _is_remark(label, row[1]):
            held.append((row, True))
        elif held and names_a_summary(label):
            held.append((row, False))
        else:
            yield from (earlier for earlier, _ in held)
            held.clear()
            yield row
    for row, is_remark in held:
        if is_remark:
            notes.add(
                f"Line {row[0]} of {place} was taken for a remark below the table, and skipped."
            )
        else:
            yield row


def _is_remark(label: str, cells: list[str]) -> bool:
    return not is_value(label) and (len(cells) == 1 or (" " in label and "=" not in label))


def _at_width(
    rows: Iterable[Row], first: list[str], has_header: bool, place: str, notes: Notes
) -> Iterator[Row]:
    """The rows at the table's width, without comments and repeats of the header."""
    width = len(first)
    named = max(number for number, cell in enumerate(first, 1) if cell.strip())
    for line, cells in rows:
        if has_header and cells == first:
            notes.add(f"The header is repeated in {place}; the repeats were skipped.")
        elif cells[0].startswith("# "):
            notes.add(f"Lines of {place} that start with '# ' were skipped as comments.")
        elif len(cells) == width:
            yield line, cells
        elif len(cells) < named and names_a_summary(cells[0]):
            notes.add(f"Line {line} of {place} was taken for totals, and skipped.")
        elif len(cells) < named or any(map(str.strip, cells[width:])):
            fix = " Put quotes around a value that holds the separator." * (len(cells) > width)
            raise InputError(
                f"In {place}, line {line} has {counted(len(cells), 'field')}, "
                f"but the table has {counted(width, 'column')}.{fix}"
            )
        else:
            yield line, (cells + [""] * width)[:width]


def _transposed(
    rows: Iterator[Row], names: list[str], max_cells: int
) -> tuple[list[int], list[pa.Array]]:
    """Line numbers and columns. Batches keep few cells alive as Python strings."""
    width = len(names)
    lines: list[int] = []
    batches = [pa.array([], pa.large_string())]
    while batch := list(islice(rows, 1 + _CELLS_IN_BATCH // width)):
        lines += [line for line, _ in batch]
        refuse_above(max_cells, len(lines) * width, "cells in a table")
        flat = list(chain.from_iterable(row for _, row in batch))
        batches.append(pa.array(flat, pa.large_string()))
    cells = pa.concat_arrays(batches)
    starts = np.arange(len(lines)) * width
    return lines, [cells.take(starts + column) for column in range(width)]
