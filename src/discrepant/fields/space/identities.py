"""Matching stations and the like by what identifies them: section 5 of the CF conventions."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import product

import numpy as np

from discrepant.core.arrays import Integers, Variable
from discrepant.fields import cf
from discrepant.fields.labels import as_text, shared_positions
from discrepant.fields.units import conversion

type Coordinates = Mapping[Hashable, Variable]
"""Along one dimension."""
type Match = tuple[Integers, Integers, Hashable]
"""Where the shared cells lie on each side, and the second side's coordinate that told them."""


def by_names(ours: Coordinates, theirs: Coordinates) -> Match | None:
    """By the names, whatever each side calls them, that pair most cells. None without names."""
    these, those = (
        {key: as_text(each.values) for key, each in side.items() if cf.holds_names(each)}
        for side in (ours, theirs)
    )
    return _best([(these[a], those[b], b) for a, b in product(these, those)])


def by_numbers(ours: Coordinates, theirs: Coordinates) -> Match | None:
    """By the numeric coordinates that both have, such as a wavelength, or x with y."""
    found = []
    for key in (key for key in theirs if key in ours):
        change = conversion(cf.units_of(ours[key]), cf.units_of(theirs[key]))
        if change is None or not {ours[key].dtype.kind, theirs[key].dtype.kind} <= set("iuf"):
            continue
        distinct, these = np.unique(change(ours[key].values), return_inverse=True)
        here, there = shared_positions(distinct, theirs[key].values)
        those = np.full(theirs[key].size, -1)
        those[there] = here
        found.append((these.tolist(), those.tolist(), key))
    if len(found) > 1:
        our_codes, their_codes, keys = zip(*found, strict=True)
        found.append(
            (list(zip(*our_codes, strict=True)), list(zip(*their_codes, strict=True)), keys[0])
        )
    return _best(found)


def _best(found: Sequence[tuple[Sequence[Hashable], Sequence[Hashable], Hashable]]) -> Match | None:
    matches = []
    for these, those, key in found:
        place = {label: at for at, label in enumerate(these)}
        if len(place) == len(these):
            pairs = [(place[label], at) for at, label in enumerate(those) if label in place]
            here, there = np.array(pairs, int).reshape(-1, 2).T
            matches.append((here, there, key))
    return max(matches, key=lambda match: len(match[0]), default=None)
