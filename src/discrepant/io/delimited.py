"""The rows of a text file, whichever separator it uses."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode

from discrepant.core.errors import InputError, refuse_above
from discrepant.io.layout import SAMPLE_ROWS, Row, likeness
from discrepant.io.spellings import is_number

_SEPARATORS = "\t;|,"  # in order of trust, for a comma may also be a decimal mark


def text_rows(text: str, expected: set[str], place: str, max_cells: int) -> Iterator[Row]:
    def lines() -> Iterator[str]:
        return (match[0] for match in re.finditer(r".*\n|.+", text))

    sample = list(islice(filter(str.strip, lines()), SAMPLE_ROWS))
    separator = _separator(sample, expected)
    top = islice(_split(lines(), separator, place), SAMPLE_ROWS)
    width = mode([len(cells) for _, cells in top] or [0])
    refuse_above(max_cells, width * text.count("\n"), f"cells in {place}")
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
