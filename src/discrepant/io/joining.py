"""Giving each member of an ensemble its row of the design, never against what its labels say."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.io.columns import match_names, mostly_numbers, name_key
from discrepant.io.labels import (
    could_label,
    counts_runs,
    in_order,
    is_label_name,
    label_numbers,
    label_texts,
    positions,
)

_BARE_NAMES = "", "no", "num", "number"  # among outputs these might be counts, but not in a design


def join(
    design: pd.DataFrame, members: pd.Index, notes: Notes, traits: pd.DataFrame | None = None
) -> tuple[Integers, pd.DataFrame]:
    """The positions of the members that have a row, and those rows without their labels.

    An unnamed `RangeIndex` from 0 as `members` means that they have no labels. `traits` holds the
    members' other columns, which may label them too.
    """
    traits = pd.DataFrame(index=range(len(members))) if traits is None else traits
    labels, labelled = own_labels(design), not members.identical(pd.RangeIndex(len(members)))
    if keys := _keys(design, members if labelled else None, traits):
        kept, rows = _by_label(design, *keys, notes)
        # Whole numbers among the members' other columns may be a parameter as well as a key.
        if keys[0] is members or _surely_labels(keys[1]):
            rows = rows.drop(columns=keys[1].name, errors="ignore")
    elif labelled and labels is not None:
        raise InputError(
            f"The members are labelled {_some(members)}, but the design's runs are labelled "
            f"{_some(labels)}. Give them the same labels or, to join them by order, remove "
            "the design's."
        )
    else:
        ours = [members] if labelled else _counters(traits)
        theirs = _counters(design) if labels is None else [labels]
        _check_order(design, len(members), ours + theirs)
        notes.add("The design's rows were joined to the members by order, as they share no labels.")
        kept, rows = np.arange(len(design)), design
    _check_agreement(traits.iloc[kept], rows)
    return kept, rows


def own_labels(table: pd.DataFrame) -> pd.Index | None:
    """What labels a table's rows, if anything does."""
    return next(filter(_surely_labels, _label_columns(table)), None)


def _label_columns(design: pd.DataFrame) -> list[pd.Index]:
    """What could label the runs, the likeliest first: text or whole numbers that seldom repeat."""
    columns = [
        pd.Index(column)
        for _, column in design.items()
        if could_label(column)
        and 2 * column.nunique() > len(design)
        and (column.is_unique or _surely_labels(pd.Index(column)))
    ]
    shuffled = design.index.name != "line" and not design.index.equals(pd.RangeIndex(len(design)))
    if shuffled and not any(map(_surely_labels, columns)):
        columns.append(design.index.rename(""))
    return sorted(columns, key=lambda labels: not _surely_labels(labels))


def _surely_labels(labels: pd.Index) -> bool:
    name = str(labels.name)
    named_so = is_label_name(name) or name_key(name) in _BARE_NAMES
    return named_so or not mostly_numbers(labels.to_series())


def _counters(table: pd.DataFrame) -> list[pd.Index]:
    return [pd.Index(column) for _, column in table.items() if counts_runs(column)]


def _keys(
    design: pd.DataFrame, members: pd.Index | None, traits: pd.DataFrame
) -> tuple[pd.Index, pd.Index] | None:
    """The members' labels and the design's that have the most in common, if that is half."""
    pairs = list(_pairs(design, members, traits))
    shared = [int(np.sum(positions(*pair) >= 0)) for pair in pairs]
    if not pairs or 2 * max(shared) < min(len(traits), len(design)):
        return None
    return pairs[int(np.argmax(shared))]


def _pairs(
    design: pd.DataFrame, members: pd.Index | None, traits: pd.DataFrame
) -> Iterator[tuple[pd.Index, pd.Index]]:
    """What might join the two, the likeliest first."""
    candidates, labels = _label_columns(design), own_labels(design)
    if members is not None:
        yield from ((members, theirs) for theirs in candidates)
    for name, column in traits.items():
        if could_label(column) and column.is_unique:
            for theirs in candidates:
                same_name = name_key(str(name)) == name_key(str(theirs.name))
                if same_name or set(label_texts(column)) == set(label_texts(theirs)):
                    yield pd.Index(column), theirs
    if members is None or members.name is not None or members.dtype.kind not in "iu":
        return
    if design.index.name == "row" and (labels is None or labels.dtype.kind not in "iu"):
        yield members, design.index.rename("")  # aligned as pandas would


def _by_label(
    design: pd.DataFrame, members: pd.Index, labels: pd.Index, notes: Notes
) -> tuple[Integers, pd.DataFrame]:
    if labels.has_duplicates:
        raise InputError(f"The design has more than one run {labels[labels.duplicated()][0]!s}.")
    ours, theirs = sorted(label_numbers(members)), sorted(label_numbers(labels))
    if ours and len(ours) == len(theirs) and set(np.subtract(ours, theirs)) in ({1}, {-1}):
        raise InputError(
            f"The members are numbered from {ours[0]} and the design's runs from {theirs[0]}, so "
            "they may be one out of step. Number them alike."
        )
    rows = positions(members, labels)
    kept = np.flatnonzero(rows >= 0)
    if not _surely_labels(labels):
        if len(kept) < 0.9 * min(len(members), len(labels)):
            raise InputError(
                f"In the design, {labels.name!r} could number the runs or be a parameter. "
                "Put the members' labels in a column called 'run'."
            )
        notes.add(f"In the design, {labels.name!r} was taken to tell the runs apart.")
    partners = zip(label_texts(members[kept]), label_texts(labels[rows[kept]]), strict=True)
    if unlike := next((pair for pair in partners if pair[0] != pair[1]), None):
        notes.add("Member {!r} was taken for run {!r} of the design, and so on.".format(*unlike))
    if (rows < 0).any():
        notes.add(f"Left out for want of a row in the design: {listing(members[rows < 0])}.")
    if len(spare := labels.delete(rows[kept])):
        notes.add(f"In the design, but not in the ensemble: {listing(spare)}.")
    return kept, design.iloc[rows[kept]]


def _check_order(design: pd.DataFrame, count: int, labels: list[pd.Index]) -> None:
    if len(design) != count:
        raise InputError(
            f"The design has {counted(len(design), 'run')} and the ensemble "
            f"{counted(count, 'member')}, and they share no labels to join them by."
        )
    for each in labels:
        if not in_order(each):
            raise InputError(
                "Only one of the ensemble and the design labels its runs"
                f"{f', in {each.name!r}' if each.name else ''}, and those are out of order: "
                f"{_some(each)}. Give both the same labels, in a column called 'run'."
            )


def _check_agreement(traits: pd.DataFrame, rows: pd.DataFrame) -> None:
    """A column that both sides have must not hold the same values in another order."""
    for own, its in match_names(map(str, traits.columns), rows.columns).items():
        sides = [traits[own], rows[its]]
        if all(side.dtype.kind in "fiub" for side in sides):
            values = np.array(sides, float)
        else:
            texts = np.array([label_texts(side) for side in sides])
            values = np.unique(texts, return_inverse=True)[1].reshape(texts.shape)
        rounding = 0.01 * np.ptp(values) if values.dtype.kind == "f" else 0
        if np.ptp(np.sort(values), axis=0).max() <= rounding < np.ptp(values, axis=0).max() / 5:
            raise InputError(
                f"The ensemble and the design have the same values of {own!r}, but for different "
                "runs, so their rows do not belong together. Give each run the same label in "
                "both, in a column called 'run'."
            )


def _some(labels: pd.Index) -> str:
    return ", ".join(label_texts(labels[:3])) + (", ..." if len(labels) > 3 else "")
