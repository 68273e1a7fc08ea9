"""Giving each member of an ensemble its row of the design."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.io.columns import mostly_numbers, name_key
from discrepant.io.labels import is_label_name

_BARE_NAMES = "", "no", "num", "number"  # among outputs these might be counts, but not in a design


def join(design: pd.DataFrame, members: pd.Index, notes: Notes) -> tuple[Integers, pd.DataFrame]:
    """The positions of the members that have a row, and those rows without their labels.

    An unnamed `RangeIndex` from 0 as `members` means that they have no labels.
    """
    candidates, labels = _label_columns(design), own_labels(design)
    two_frames = members.name is None and members.dtype.kind in "iu" and design.index.name == "row"
    if two_frames and (labels is None or labels.dtype.kind not in "iu"):
        candidates.setdefault("", design.index.rename(""))  # aligned as pandas would
    if not members.identical(pd.RangeIndex(len(members))):
        found = {name: _rows_of(members, each) for name, each in candidates.items()}
        best = max(found, key=lambda name: np.sum(found[name] >= 0), default=None)
        if best is not None and 2 * np.sum(found[best] >= 0) >= min(len(members), len(design)):
            return _by_label(design, candidates[best], members, found[best], notes)
        if labels is not None:
            raise InputError(
                f"The members are labelled {_some(members)}, but the design's runs are labelled "
                f"{_some(labels)}. Give them the same labels or, to join them by order, remove "
                "the design's."
            )
    return _by_order(design, [members] if labels is None else [members, labels], notes)


def own_labels(table: pd.DataFrame) -> pd.Index | None:
    """What labels a table's rows, if anything does."""
    return next(filter(_surely_labels, _label_columns(table).values()), None)


def _label_columns(design: pd.DataFrame) -> dict[str, pd.Index]:
    """What could label the runs, the likeliest first: text or whole numbers that seldom repeat."""
    columns = {
        str(name): pd.Index(column)
        for name, column in design.items()
        if 2 * column.nunique() > len(design)
        and (column.dtype.kind in "iu" or not mostly_numbers(column))
        and (column.is_unique or _surely_labels(pd.Index(column)))
    }
    shuffled = design.index.name != "line" and not design.index.equals(pd.RangeIndex(len(design)))
    if shuffled and not any(map(_surely_labels, columns.values())):
        columns[""] = design.index.rename("")
    return dict(sorted(columns.items(), key=lambda item: not _surely_labels(item[1])))


def _surely_labels(labels: pd.Index) -> bool:
    name = str(labels.name)
    return labels.dtype.kind not in "iu" or is_label_name(name) or name_key(name) in _BARE_NAMES


def _rows_of(members: pd.Index, labels: pd.Index) -> Integers:
    """Each member's position among the labels, or -1. Failing the text, `run_007` matches 7."""

    def look_up(wanted: Sequence[object], known: Sequence[object]) -> Integers:
        rows = {key: row for row, key in enumerate(known)}
        return np.array([rows.get(key, -1) for key in wanted])

    rows = look_up(_texts(members), _texts(labels))
    if (rows < 0).all():
        rows = look_up(*([text.casefold() for text in _texts(each)] for each in (members, labels)))
    if (rows < 0).all() and (wanted := _numbers(members)) and (known := _numbers(labels)):
        rows = look_up(wanted, known)
    return rows


def _texts(labels: pd.Index) -> list[str]:
    decoded = (label.decode() if isinstance(label, bytes) else label for label in labels)
    return [re.sub(r"^(\d+)\.0$", r"\1", str(label).strip()) for label in decoded]


def _numbers(labels: pd.Index) -> list[int]:
    """The one number in which labels such as `r7i1p1` differ, or nothing."""
    texts = _texts(labels)
    if len({re.sub(r"\d{1,18}", "0", text) for text in texts}) > 1:
        return []
    places = zip(*(map(int, re.findall(r"\d{1,18}", text)) for text in texts), strict=True)
    varying = [list(numbers) for numbers in places if len(set(numbers)) > 1]
    return varying[0] if len(varying) == 1 else []


def _by_label(
    design: pd.DataFrame, labels: pd.Index, members: pd.Index, rows: Integers, notes: Notes
) -> tuple[Integers, pd.DataFrame]:
    if labels.has_duplicates:
        raise InputError(f"The design has more than one run {labels[labels.duplicated()][0]!s}.")
    ours, theirs = sorted(_numbers(members)), sorted(_numbers(labels))
    if ours and len(ours) == len(theirs) and set(np.subtract(ours, theirs)) in ({1}, {-1}):
        raise InputError(
            f"The members are numbered from {ours[0]} and the design's runs from {theirs[0]}, so "
            "they may be one out of step. Number them alike."
        )
    if not _surely_labels(labels):
        if np.sum(rows >= 0) < 0.9 * min(len(members), len(labels)):
            raise InputError(
                f"In the design, {labels.name!r} could number the runs or be a parameter. "
                "Put the members' labels in a column called 'run'."
            )
        notes.add(f"In the design, {labels.name!r} was taken to number the members.")
    if (rows < 0).any():
        notes.add(f"Left out for want of a row in the design: {listing(members[rows < 0])}.")
    if len(spare := labels.delete(rows[rows >= 0])):
        notes.add(f"In the design, but not in the ensemble: {listing(spare)}.")
    joined = design.drop(columns=labels.name, errors="ignore").iloc[rows[rows >= 0]]
    return np.flatnonzero(rows >= 0), joined


def _by_order(
    design: pd.DataFrame, labels: list[pd.Index], notes: Notes
) -> tuple[Integers, pd.DataFrame]:
    """`labels` holds the members', then any of the design's."""
    if len(design) != len(labels[0]):
        raise InputError(
            f"The design has {counted(len(design), 'run')} and the ensemble "
            f"{counted(len(labels[0]), 'member')}, and they share no labels to join them by."
        )
    for each in labels:
        if (numbers := _numbers(each)) != sorted(numbers):
            raise InputError(
                f"Only one of the ensemble and the design labels its runs, and those are out of "
                f"order: {_some(each)}. Label both, or neither."
            )
    notes.add("The design's rows were joined to the members by order, as they share no labels.")
    return np.arange(len(design)), design


def _some(labels: pd.Index) -> str:
    return ", ".join(_texts(labels[:3])) + (", ..." if len(labels) > 3 else "")
