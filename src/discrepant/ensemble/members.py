"""Which members count, and how much: labels, weights, and runs that are not from the prior."""

import re
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, counted, listing, unknown_name
from discrepant.core.notes import Notes
from discrepant.ensemble.from_arrays import as_floats
from discrepant.io.columns import find_column, match_names, mostly_numbers, name_key, numbers

FROM_PRIOR = "from_prior"

_LABEL = re.compile(
    r"(index|(full)?id|(run|member|ens|ensemble|reali[sz]ation)\.?(id|no|num|number)?)"
)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_bookkeeping(frame: pd.DataFrame, column: str) -> bool:
    """Whether a column keeps track of runs, and so is not an output."""
    key = name_key(column)
    named_so = key in ("batch", name_key(FROM_PRIOR)) or bool(_LABEL.fullmatch(key))
    return named_so and frame[column].dtype.kind != "f"


def label_column(frame: pd.DataFrame, name: str | None = None) -> str | None:
    """The column that labels a table's members: the named one, or else one that plainly does."""
    if name is not None:
        return find_column(frame, name, place="the ensemble")
    candidates = [column for column in frame.columns if _LABEL.fullmatch(name_key(column))]
    candidates = [column for column in candidates if is_bookkeeping(frame, column)]
    candidates.sort(key=lambda column: column == "index")
    if not mostly_numbers(frame.iloc[:, 0]):
        candidates.append(frame.columns[0])
    return next((c for c in candidates if frame[c].is_unique and not frame[c].hasnans), None)


def label_keys(labels: Any) -> pd.Index:
    """Labels in a form in which 7, 7.0 and "007" are the same."""
    texts = (str(label).strip() for label in labels)
    return pd.Index([re.sub(r"^0*(\d+)(\.0)?$", r"\1", text) for text in texts], dtype=object)


def in_member_order(
    table: pd.DataFrame, own: Any, labels: pd.Index | None, count: int, what: str, notes: Notes
) -> pd.DataFrame:
    """A table's row for each member: by label if both sides have labels, and else by order."""
    if own is None or labels is None:
        if len(table) != count:
            raise InputError(
                f"The ensemble has {counted(count, 'member')} and {what} "
                f"{counted(len(table), 'row')}, and there are no labels to pair them by."
            )
        if own is not None or labels is not None:
            notes.add(f"The members and {what} were paired by order, for only one has labels.")
        return table.reset_index(drop=True)
    keys = label_keys(own)
    if keys.has_duplicates:
        raise InputError(f"The label {keys[keys.duplicated()][0]!r} is repeated in {what}.")
    rows = keys.get_indexer(label_keys(labels))
    if (rows < 0).any():
        raise InputError(f"There is nothing in {what} for member {listing(labels[rows < 0])}.")
    return table.iloc[rows].reset_index(drop=True)


def excluded(given: Any, labels: pd.Index | None, count: int) -> Booleans:
    """The members that were named, by label, by position if there are none, or by a mask."""
    items = np.atleast_1d(list(given) if isinstance(given, set | range) else given)
    if items.dtype == bool:
        if items.shape != (count,):
            raise InputError(f"The mask of members to exclude needs {counted(count, 'value')}.")
        return items
    known = label_keys(range(count) if labels is None else labels)
    names = label_keys(n for i in items for n in ([i] if i in known else str(i).split(",")))
    for name in names.difference(known):
        raise unknown_name(name, known, kind="member", place="the ensemble")
    return known.isin(names)


def member_weights(
    given: Any, labels: pd.Index | None, traits: pd.DataFrame, notes: Notes
) -> Floats:
    """Each member's weight, which is zero for a run that is not a draw from the prior."""
    weights = np.ones(len(traits)) if given is None else _stated(given, labels, traits, notes)
    if weights.shape != (len(traits),):
        raise InputError(f"There are {len(traits):,} members, and {weights.size:,} weights.")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("The weights must be finite, none negative and not all zero.")
    if count := int(np.sum(weights == 0)):
        notes.add(f"Left out {counted(count, 'member')} of zero weight.")
    if column := match_names([FROM_PRIOR], map(str, traits.columns)).get(FROM_PRIOR):
        drawn = label_keys(traits[column]).str.lower().map(_TRUTH)
        if drawn.hasnans:
            raise InputError(f"{column!r} must be true or false for every member.")
        if count := len(drawn) - drawn.to_numpy(bool).sum():
            notes.add(
                f"Left {counted(count, 'run')} out of the tests, which {column!r} marks as not "
                "drawn from the prior."
            )
        weights = weights * drawn.to_numpy(bool)
    return weights


def _stated(given: Any, labels: pd.Index | None, traits: pd.DataFrame, notes: Notes) -> Floats:
    if isinstance(given, str):
        return numbers(traits, find_column(traits, given, place="the members' other columns"))
    if getattr(given, "ndim", 0) == 1 and hasattr(given, "to_series"):
        given = given.to_series()
    if isinstance(given, pd.Series | dict):
        series = pd.Series(given)
        plain = isinstance(series.index, pd.RangeIndex) and series.index.name is None
        own = None if plain else series.index
        given = in_member_order(series.to_frame(), own, labels, len(traits), "the weights", notes)
    return as_floats(given, "weights").astype(float).ravel()
