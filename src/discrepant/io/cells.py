"""From columns of text to numbers, date-times or labels.

A column that is not clearly numbers stays text, so that it troubles only those who use it:
`columns.numbers` then names the line and the value. So does one whose spelling a number would lose.
A column that is declared to hold labels is categorical, whatever its cells look like.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.io import spellings
from discrepant.io.columns import as_label, name_key, natural_order
from discrepant.io.dates import parse_dates
from discrepant.io.missing import Missing
from discrepant.io.numerals import (
    all_match,
    matches,
    number_columns,
    plain_cells,
    whole_if_possible,
)


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a table before it is read. Names are held as their `name_key`."""

    expected: set[str] = field(default_factory=set)
    labels: set[str] = field(default_factory=set)
    missing: Missing = field(default_factory=Missing)


def typed_columns(
    columns: Sequence[pa.Array | pd.Series],
    names: list[str],
    index: pd.Index,
    hints: Hints,
    place: str,
    notes: Notes,
) -> list[Any]:
    """Each column as an array of numbers, truths, date-times, text or categories."""
    typed: list[Any] = []
    for name, column in zip(names, columns, strict=True):
        is_label = name_key(name) in hints.labels
        if isinstance(column, pd.Series):
            column = _from_series(column, f"{name!r} in {place}", notes, is_label=is_label)
        if isinstance(column, pa.Array):
            column = _without_words(column, hints.missing.words(name), f"{name} in {place}", notes)
            if is_label:
                column = _categories(_respelt(_labels(column), name, notes))
            elif _spelling_matters(column, hints.expected):
                column = _labels(column)
        typed.append(column)
    texts = {i: column for i, column in enumerate(typed) if isinstance(column, pa.Array)}
    for i, values in number_columns(texts, names, place, notes).items():
        typed[i] = whole_if_possible(values)
        del texts[i]
    for i, text in texts.items():
        cells = plain_cells(text)
        known: np.ndarray | pd.DatetimeIndex | None = _truths(cells)
        if known is None:
            known = parse_dates(cells, index, f"column {names[i] or i + 1!r} of {place}", notes)
        typed[i] = _respelt(_labels(text), names[i], notes) if known is None else known
    return typed


def _from_series(column: pd.Series, what: str, notes: Notes, *, is_label: bool) -> Any:
    """Numbers and dates as they are, categories as labels, and the rest as text to look into."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas(date_as_object=False)
    kind = column.dtype.kind
    if isinstance(column.dtype, pd.PeriodDtype) and not is_label:
        return column.dt.to_timestamp().array
    if kind == "M" and not is_label:
        return column.array
    if kind == "m":
        notes.add(f"The durations {what} were converted to seconds.")
        return column.dt.total_seconds().to_numpy()
    if kind in "fiub" and not is_label:
        if kind == "f" or column.hasnans:
            return column.to_numpy(float, na_value=np.nan)
        return column.to_numpy(bool if kind == "b" else np.int64)
    cells = ["" if gap else as_label(cell) for cell, gap in zip(column, column.isna(), strict=True)]
    text = pa.array(cells, pa.large_string())
    return _categories(_labels(text)) if isinstance(column.dtype, pd.CategoricalDtype) else text


def _without_words(text: pa.Array, words: list[str], what: str, notes: Notes) -> pa.Array:
    if not words:
        return text
    found = pc.is_in(pc.utf8_trim_whitespace(text), pa.array(words, text.type))
    if pc.any(found).as_py():
        said = listing(map(repr, pc.unique(text.filter(found)).to_pylist()))
        notes.add(f"Values of {what} that read {said} were taken as missing, as asked.")
    return pc.if_else(found, "", text)


def _spelling_matters(text: pa.Array, expected: set[str]) -> bool:
    """Whether the cells are code numbers, or names such as 0.50 that the caller is looking for."""
    first = text[:20].to_pylist()
    sought = [cell for cell in first if cell.replace(" ", "").lower() in expected]
    sought = list(filter(spellings.is_value, sought))
    if 2 * len(sought) > len(first) and not all(map(str.isdecimal, sought)):
        return True
    if not all(cell.strip().isdecimal() or spellings.is_missing(cell) for cell in first):
        return False
    cells = plain_cells(text)
    return bool(pc.any(matches(cells, spellings.CODE_NUMBER)).as_py()) and all_match(cells, r"\d+")


def _categories(labels: np.ndarray) -> pd.Categorical[str]:
    return pd.Categorical(labels, sorted(set(labels) - {None}, key=natural_order))


def _truths(cells: pa.Array) -> np.ndarray | None:
    if not all_match(cells, f"(?i:{'|'.join(spellings.TRUTHS)})"):
        return None
    truths = pc.equal(pc.ascii_lower(cells), spellings.TRUTHS[0])
    return (truths.cast(pa.float64()) if truths.null_count else truths).to_numpy(
        zero_copy_only=False
    )


def _labels(text: pa.Array) -> np.ndarray:
    labels = pc.utf8_normalize(pc.utf8_trim_whitespace(text), "NFC").to_numpy(zero_copy_only=False)
    labels[labels == ""] = None
    return labels


def _respelt(labels: np.ndarray, name: str, notes: Notes) -> np.ndarray:
    """Give a word that recurs its commonest spelling, so that "North" is no new category.

    Short or mixed-case labels are left alone, for "Co" is not "CO", nor "runA" "runa".
    """
    commonest: dict[str, str] = {}
    changes = {}
    for label, count in Counter(filter(None, labels)).most_common():
        word = spellings.plain(label).removesuffix(".")
        if len(word) > 3 and word in (word.lower(), word.upper(), word.title(), word.capitalize()):
            if word.lower() in commonest:
                changes[label] = commonest[word.lower()]
            elif count > 1:
                commonest[word.lower()] = label
    if not changes:
        return labels
    pairs = listing(f"{old!r} as {new!r}" for old, new in changes.items())
    notes.add(f"In column {name!r}, letter case and form were ignored, to read {pairs}.")
    return np.array([changes.get(label, label) for label in labels], object)
