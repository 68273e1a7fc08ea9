"""Numbers from columns of text, whichever marks set off their decimals and thousands."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.io import spellings

_MISSING = pa.array(spellings.MISSING, pa.large_string())


def plain_cells(text: pa.Array) -> pa.Array:
    """The cells in plain spelling, and null where they say that there is no value."""
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        text = pa.array(map(spellings.plain, text.to_pylist()), text.type)
    text = pc.replace_substring_regex(pc.ascii_trim_whitespace(text), spellings.FORTRAN, r"\1e\2")
    gaps = pc.or_(pc.is_in(pc.ascii_lower(text), _MISSING), pc.equal(text, spellings.PYTHONS_NONE))
    return pc.if_else(gaps, None, text)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    whole = np.all(np.abs(values) < 2**53) and np.all(values == np.rint(values))
    return values.astype(np.int64) if whole else values


def _floats(text: pa.Array) -> np.ndarray | None:
    try:
        text[:8].cast(pa.float64())  # Arrow fails slowly, so let text show itself early
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^({pattern})$")


def all_match(text: pa.Array, pattern: str) -> bool:
    return all(pc.all(matches(part, pattern), min_count=0).as_py() for part in (text[:8], text))


def _shows(text: pa.Array, mark: str) -> bool:
    """Whether some number has the mark, in a place where it can mean only one thing."""
    marked = text.filter(pc.match_substring(text, mark))
    return not all_match(marked, spellings.EITHER)


def number_columns(
    texts: dict[int, pa.Array], names: list[str], place: str, notes: Notes
) -> dict[int, np.ndarray]:
    """The columns that hold only numbers. What one column leaves open, the others may settle."""
    numbers: dict[int, np.ndarray] = {}
    with_commas: dict[int, pa.Array] = {}
    for i, text in texts.items():
        if (values := _floats(text)) is None:
            text = _without_spaces(plain_cells(text))
            values = _floats(text)
        if values is not None:
            numbers[i] = values
        elif all_match(
            text, f"{spellings.DECIMAL_COMMA}|{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}"
        ):
            with_commas[i] = text
    if not with_commas:
        return numbers

    marks = {i: _decimal_mark(text) for i, text in with_commas.items()}
    proven = {mark for mark in marks.values() if mark}
    seen = set(proven)
    if any(_shows(plain_cells(texts[i]), ".") for i in numbers):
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
    return pc.if_else(matches(text, spellings.SPACED), joined, text)


def _decimal_mark(text: pa.Array) -> str:
    """The decimal mark that a column with commas proves by itself, or nothing."""
    if not _shows(text, ","):
        return ""
    if all_match(text, spellings.DECIMAL_COMMA):
        return ","
    return "." if all_match(text, f"{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}") else ""


def _with_decimal_mark(text: pa.Array, mark: str) -> np.ndarray | None:
    if mark == ",":
        if not all_match(text, spellings.DECIMAL_COMMA):
            return None
        return _floats(pc.replace_substring(pc.replace_substring(text, ".", ""), ",", "."))
    if not all_match(text, f"{spellings.THOUSANDS_COMMAS}|{spellings.PLAIN}"):
        return None
    return _floats(pc.replace_substring(text, ",", ""))
