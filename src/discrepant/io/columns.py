"""Finding a table's columns by name, and taking numbers from them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing, unknown_name
from discrepant.io import spellings


def name_key(name: str) -> str:
    """What stays of a name when letter case and spacing are ignored."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def as_label(value: object) -> str:
    """A value as the text that names it: 7 and 7.0 are both "7"."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def natural_order(label: str) -> list[tuple[int, str]]:
    """A key that sorts "run2" before "run10"."""
    parts = re.split(r"([0-9]+)", label)
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part)
        for at, part in enumerate(parts)
    ] + [(-1, label)]


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """The known name for each name that has one: itself, or its only other spelling."""
    names, known = list(names), list(known)
    exact = set(names).intersection(known)
    spare: dict[str, list[str]] = {}
    for other in known:
        if other not in exact:
            spare.setdefault(name_key(other), []).append(other)
    found = {name: [name] if name in exact else spare.get(name_key(name), []) for name in names}
    return {name: others[0] for name, others in found.items() if len(others) == 1}


def find_column(frame: pd.DataFrame, name: str, *, place: str) -> str:
    """The column of that name, if need be in another letter case or spacing."""
    if name in frame.columns:
        return name
    alike = [column for column in frame.columns if name_key(column) == name_key(name)]
    if len(alike) > 1:
        raise InputError(f"In {place}, {name!r} could be any of {listing(map(repr, alike))}.")
    if not alike:
        raise unknown_name(name, frame.columns, kind="column", place=place)
    return alike[0]


def describe_row(frame: pd.DataFrame | pd.Series, position: int) -> str:
    """Where the user finds a row: "line 12" of a file, or "row 3" of a frame."""
    return f"{'line' if frame.index.name == 'line' else 'row'} {frame.index[position]}"


def mostly_numbers(column: pd.Series) -> bool:
    """Whether a column is meant to hold numbers, even if some text has spoilt it."""
    if column.dtype.kind in "fiubM":
        return column.dtype.kind != "M"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    cells = [
        cell for cell in map(str, column.dropna().iloc[:1000]) if not spellings.is_missing(cell)
    ]
    return 2 * sum(map(spellings.is_meant_as_number, cells)) > len(cells)


def numbers(frame: pd.DataFrame, column: str) -> Floats:
    """A column as floats, with NaN for what is missing."""
    values = frame[column]
    if values.dtype.kind in "fiub":
        return values.to_numpy(float, na_value=np.nan)
    if values.dtype.kind == "M":
        raise InputError(f"Column {column!r} holds dates, where numbers are needed.")
    # Filtering may have removed the rows that made it text.
    which, distinct = pd.factorize(values.astype(object).fillna(""))
    cells = [spellings.plain(str(cell)) for cell in distinct]
    cells = ["" if spellings.is_missing(cell) else cell for cell in cells]
    if fault := _first_fault(cells):
        position, cause = int(np.argmax(which == fault[0])), fault[1]
        raise InputError(
            f"Column {column!r} has {values.iloc[position]!r} on "
            f"{describe_row(frame, position)}, which {cause}"
        )
    return np.array([float(cell or "nan") for cell in cells])[which]


def _first_fault(cells: list[str]) -> tuple[int, str] | None:
    for position, cell in enumerate(cells):
        if cell and not spellings.is_number(cell):
            return position, (
                "is not a number. Correct it, give it to --missing if it stands for no value, "
                "or name the column as categorical if it holds labels."
            )
    unclear = [
        i for i, cell in enumerate(cells) if cell and not re.fullmatch(spellings.PLAIN, cell)
    ]
    pointed = [i for i, cell in enumerate(cells) if "." in cell]
    if not unclear and all(re.fullmatch(spellings.EITHER, cells[i]) for i in pointed):
        unclear = pointed
    if not unclear:
        return None
    return unclear[0], (
        "is ambiguous: its mark could set off decimals or thousands. "
        "Write numbers with a decimal point and no mark between thousands."
    )
