"""From columns of text to numbers, date-times or labels.

A column that is not clearly numbers stays text, so that it troubles only those who use it:
`columns.numbers` then names the line and the value.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.io import spellings
from discrepant.io.dates import parse_dates, without_zone

_MISSING = pa.array(spellings.MISSING, pa.large_string())


def typed_columns(
    columns: Sequence[pa.Array | pd.Series],
    names: list[str],
    index: pd.Index,
    place: str,
    notes: Notes,
) -> list[Any]:
    """Each column as an array of numbers, of datetime64, or of text with missing values."""
    typed: list[Any] = [
        _from_series(column, f"{name!r} in {place}", notes)
        if isinstance(column, pd.Series)
        else column
        for name, column in zip(names, columns, strict=True)
    ]
    texts = {i: column for i, column in enumerate(typed) if isinstance(column, pa.Array)}
    for i, values in _number_columns(texts, names, place, notes).items():
        typed[i] = _whole_if_possible(values)
        del texts[i]
    for i, text in texts.items():
        cells = pd.Series(_values(text).to_numpy(zero_copy_only=False), index)
        dates = parse_dates(cells, f"column {names[i] or i + 1!r} of {place}", notes)
        typed[i] = _respelt(_labels(text), names[i], notes) if dates is None else dates
    return typed


def _from_series(column: pd.Series, what: str, notes: Notes) -> Any:
    """Numbers and dates as they are, categories as labels, and the rest as text to look into."""
    kind = column.dtype.kind
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp().to_numpy()
    if kind == "M":
        return without_zone(column, what, notes)
    if kind == "m":
        notes.add(f"The durations {what} were converted to seconds.")
        return column.dt.total_seconds().to_numpy()
    if kind in "fiub":
        exact = kind != "f" and not column.hasnans
        return column.to_numpy(np.int64) if exact else column.to_numpy(float, na_value=np.nan)
    text = pa.array(column.astype(object).where(column.notna(), "").map(str), pa.large_string())
    return _labels(text) if isinstance(column.dtype, pd.CategoricalDtype) else text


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


def _values(text: pa.Array) -> pa.Array:
    """The cells in plain spelling, and null where they say that there is no value."""
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        text = pa.array(map(spellings.plain, text.to_pylist()), text.type)
    text = pc.replace_substring_regex(pc.ascii_trim_whitespace(text), spellings.FORTRAN, r"\1e\2")
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _MISSING), None, text)


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    whole = np.all(np.abs(values) < 2**53) and np.all(values == np.rint(values))
    return values.astype(np.int64) if whole else values


def _floats(text: pa.Array) -> np.ndarray | None:
    try:
        text[:8].cast(pa.float64())  # Arrow fails slowly, so let text show itself early
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^({pattern})$")


def _all(text: pa.Array, pattern: str) -> bool:
    return all(pc.all(_matches(part, pattern), min_count=0).as_py() for part in (text[:8], text))


def _shows(text: pa.Array, mark: str) -> bool:
    """Whether some number has the mark, in a place where it can mean only one thing."""
    marked = text.filter(pc.match_substring(text, mark))
    return not _all(marked, spellings.EITHER)


def _number_columns(
    texts: dict[int, pa.Array], names: list[str], place: str, notes: Notes
) -> dict[int, np.ndarray]:
    """The columns that hold only numbers. What one column leaves open, the others may settle."""
    numbers: dict[int, np.ndarray] = {}
    with_commas: dict[int, pa.Array] = {}
    for i, text in texts.items():
        if (values := _floats(text)) is None:
            text = _without_spaces(_values(text))
            values = _floats(text)
        if values is not None:
            numbers[i] = values
        elif _all(
            text, f"{spellings.DECIMAL_COMMA}|{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}"
        ):
            with_commas[i] = text
    if not with_commas:
        return numbers

    marks = {i: _decimal_mark(text) for i, text in with_commas.items()}
    proven = {mark for mark in marks.values() if mark}
    seen = set(proven)
    if any(_shows(_values(texts[i]), ".") for i in numbers):
        seen.add(".")
    if seen == {","}:  # among decimal commas, a column of 1.250 and 2.500 could be either
        numbers = {i: values for i, values in numbers.items() if not _has(texts[i], ".")}
    for i, text in with_commas.items():
        # Among decimal points, a lone 1,234 may be a slip, unless thousands are marked elsewhere.
        settled = len(seen) == 1 and (proven == {"."} or not _has(text, "."))
        marks[i] = marks[i] or (next(iter(seen)) if settled else "")
        if marks[i] and (values := _with_decimal_mark(text, marks[i])) is not None:
            numbers[i] = values
    for mark, meaning in ((",", "decimal marks"), (".", "marks between thousands")):
        if read := [repr(names[i]) for i in marks if marks[i] == mark and i in numbers]:
            notes.add(f"The commas in {listing(read)} of {place} were read as {meaning}.")
    return numbers


def _has(text: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(text, mark)).as_py())


def _without_spaces(text: pa.Array) -> pa.Array:
    if not _has(text, " ") and not _has(text, "'"):
        return text
    joined = pc.replace_substring(pc.replace_substring(text, " ", ""), "'", "")
    return pc.if_else(_matches(text, spellings.SPACED), joined, text)


def _decimal_mark(text: pa.Array) -> str:
    """The decimal mark that a column with commas proves by itself, or nothing."""
    if not _shows(text, ","):
        return ""
    if _all(text, spellings.DECIMAL_COMMA):
        return ","
    return "." if _all(text, f"{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}") else ""


def _with_decimal_mark(text: pa.Array, mark: str) -> np.ndarray | None:
    if mark == ",":
        if not _all(text, spellings.DECIMAL_COMMA):
            return None
        return _floats(pc.replace_substring(pc.replace_substring(text, ".", ""), ",", "."))
    if not _all(text, f"{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}"):
        return None
    return _floats(pc.replace_substring(text, ",", ""))
