"""A table ensemble's rows, from one source or many files, and what labels them."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.core.paths import distinct_names
from discrepant.fields.options import ENSEMBLE
from discrepant.io.columns import find_column, mostly_numbers
from discrepant.io.labels import could_label, in_order, is_bookkeeping, is_label_name
from discrepant.io.missing import Missing
from discrepant.io.stacking import stacked, table_files
from discrepant.io.tables import read_table


def read_members(
    source: Any, observations: Any, expected: list[str], missing: Missing, notes: Notes
) -> tuple[pd.DataFrame, pd.Index | None]:
    """The table, and the labels that its rows have from their files or their frame's index."""
    read = partial(read_table, notes=notes, expected=expected, missing=missing, what=ENSEMBLE)
    files = table_files(source)
    if len(files) < 2:
        return read(files[0] if files else source), _frame_labels(source)
    observed = {path.resolve() for path in table_files(observations)}
    if both := next((path for path in files if path.resolve() in observed), None):
        raise InputError(f"{both} holds the observations, so leave it out of the ensemble's files.")
    frame, counts = stacked(files, read)
    notes.add(f"The rows of {len(files):,} tables were stacked as one ensemble.")
    return frame, _file_labels(files, counts)


def label_column(
    frame: pd.DataFrame, name: str | None, observed: Collection[str] = ()
) -> str | None:
    """The column that labels a table's members: the named one, or else one that plainly does."""
    if name is not None:
        return find_column(frame, name, place=ENSEMBLE)
    candidates = [c for c in frame.columns if is_label_name(c) and is_bookkeeping(frame, c)]
    candidates.sort(key=lambda column: column == "index")
    first = frame.iloc[:, 0]
    spelt = first.dtype.kind == "O" and could_label(first) and first.name not in observed
    if spelt or not mostly_numbers(first):
        candidates.append(frame.columns[0])
    return next((c for c in candidates if frame[c].is_unique and not frame[c].hasnans), None)


def _frame_labels(source: Any) -> pd.Index | None:
    numbered = isinstance(source, pd.DataFrame) and source.index.dtype.kind in "iu"
    return (
        source.index if numbered and not source.index.equals(pd.RangeIndex(len(source))) else None
    )


def _file_labels(files: list[Path], counts: list[int]) -> pd.Index | None:
    """A file of one run labels it. Files of several do so only if they are out of order."""
    names = distinct_names([path.as_posix() for path in files])
    if set(counts) == {1}:
        return pd.Index(names)
    if in_order(names):
        return None
    rows = zip(names, counts, strict=True)
    return pd.Index([f"{name}:{row + 1}" for name, count in rows for row in range(count)])
