"""Which members count, and how much: labels, weights, and runs that are not from the prior."""

from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, counted, listing, unknown_name
from discrepant.core.notes import Notes
from discrepant.io.arrays import as_floats
from discrepant.io.columns import find_column, match_names, numbers
from discrepant.io.labels import FROM_PRIOR, label_texts, positions

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def excluded(given: Any, labels: pd.Index | None, count: int) -> Booleans:
    """The members that were named, by label, by position if there are none, or by a mask."""
    items = np.atleast_1d(list(given) if isinstance(given, set | range) else given)
    if items.dtype == bool:
        if items.shape != (count,):
            raise InputError(f"The mask of members to exclude needs {counted(count, 'value')}.")
        return items
    known = label_texts(range(count) if labels is None else labels)
    names = label_texts(n for i in items for n in ([i] if i in known else str(i).split(",")))
    rows = positions(names, known, by_number=False)
    for name in np.array(names)[rows < 0]:
        raise unknown_name(str(name), known, kind="member", place="the ensemble")
    return np.isin(known, np.array(known)[rows])


def member_weights(
    given: Any,
    labels: pd.Index | None,
    traits: pd.DataFrame,
    notes: Notes,
    *,
    among: Booleans | slice = slice(None),
) -> Floats:
    """The weights of some members. A run that is not a draw from the prior has none."""
    weights = np.ones(len(traits)) if given is None else _stated(given, labels, traits)
    if weights.shape != (len(traits),):
        raise InputError(f"There are {len(traits):,} members, and {weights.size:,} weights.")
    weights, traits = weights[among], traits.iloc[among]
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("The weights must be finite, none negative and not all zero.")
    if count := int(np.sum(weights == 0)):
        notes.add(f"Left out {counted(count, 'member')} of zero weight.")
    drawn = drawn_from_prior(traits)
    if not drawn.any():
        notes.add(
            f"{FROM_PRIOR!r} is false for every run, as in a later wave alone, so all were tested. "
            "They speak only for the region that they cover: add the first wave to test the model."
        )
        return weights
    if count := int(np.sum(~drawn)):
        notes.add(
            f"Left {counted(count, 'run')} out of the tests, which {FROM_PRIOR!r} marks as not "
            "drawn from the prior."
        )
    return weights * drawn


def drawn_from_prior(runs: pd.DataFrame) -> Booleans:
    """All the runs, unless a column says otherwise."""
    column = match_names([FROM_PRIOR], map(str, runs.columns)).get(FROM_PRIOR)
    if column is None:
        return np.full(len(runs), True)
    drawn = pd.Index(label_texts(runs[column])).str.lower().map(_TRUTH)
    blank = runs[column].isna().to_numpy()
    # Blanks beside nothing but "false" are a first wave, to which a marked one was appended.
    if drawn[~blank].hasnans or (blank.any() and drawn[~blank].to_numpy(bool).any()):
        raise InputError(f"{column!r} must be true or false for every member.")
    return blank | drawn.isin([True])


def _stated(given: Any, labels: pd.Index | None, traits: pd.DataFrame) -> Floats:
    if isinstance(given, str):
        return numbers(traits, find_column(traits, given, place="the members' other columns"))
    if getattr(given, "ndim", 0) == 1 and hasattr(given, "to_series"):
        given = given.to_series()
    if isinstance(given, pd.Series | dict):
        given = pd.Series(given)
        if labels is not None and not given.index.identical(pd.RangeIndex(len(given))):
            given = _by_label(given, labels)
        elif not given.index.is_monotonic_increasing:
            raise InputError("The weights have labels and are out of order; the members have none.")
    return as_floats(given, "weights").astype(float).ravel()


def _by_label(weights: pd.Series, labels: pd.Index) -> pd.Series:
    keys = pd.Index(label_texts(weights.index))
    if keys.has_duplicates:
        raise InputError(f"Member {keys[keys.duplicated()][0]} has more than one weight.")
    rows = positions(labels, keys, by_number=False)
    if (rows < 0).any():
        raise InputError(f"There is no weight for member {listing(labels[rows < 0])}.")
    return weights.iloc[rows]
