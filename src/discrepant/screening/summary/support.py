"""How far new rows lie from the data, in all their inputs together."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from discrepant.core.arrays import Floats
from discrepant.gp.kernel import Kind

_MOST_ROWS = 5_000
_SLACK = 1.25


def usual_reach(points: Floats, kinds: Sequence[int]) -> float:
    """A distance within which nearly every row like these has one of them for a neighbour."""
    places = _known_places(points, kinds)
    return _SLACK * float(np.quantile(KDTree(places).query(places, k=[2])[0], 0.99))


def remoteness(new: Floats, points: Floats, kinds: Sequence[int], reach: float) -> Floats:
    """By how many reaches each new row lies beyond the reach of the data; 0 within it."""
    gaps = KDTree(_known_places(points, kinds)).query(_places(new, points, kinds))[0]
    return np.maximum(np.asarray(gaps) / reach - 1, 0)


def _known_places(points: Floats, kinds: Sequence[int]) -> Floats:
    places = np.unique(_places(points, points, kinds).round(9), axis=0)
    return places[:: 1 + len(places) // _MOST_ROWS]


def _places(new: Floats, points: Floats, kinds: Sequence[int]) -> Floats:
    """Coordinates in which an input's whole range, or another category, is a distance of 1."""
    columns = []
    for values, seen, kind in zip(new.T, points.T, kinds, strict=True):
        if kind == Kind.CATEGORY:
            columns += [(values == level) / np.sqrt(2) for level in np.unique(seen)]
        elif kind == Kind.CIRCULAR:
            columns += [turn(2 * np.pi * values) / 2 for turn in (np.cos, np.sin)]
        else:
            columns.append(values)
    return np.transpose(columns)
