"""Finding the rows that repeat a setting of the inputs.

Replicates share whatever went wrong in setting them up. Unless the noise allows for that, every
input that defines a setting is blamed for it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from discrepant.core.arrays import Booleans, Floats, Integers

_FEW_LEVELS = 12
_NEAR = 0.02  # of an input's range
_NEAR_SEARCH_ROWS, _NEAR_SEARCH_INPUTS = 2000, 12


class Replicates(NamedTuple):
    settings: Integers
    """Each row's setting, numbered from 0."""
    inputs: Booleans
    """Those that make up a setting."""

    @property
    def distinct(self) -> int:
        return int(self.settings.max()) + 1


def find_replicates(points: Floats, categorical: Booleans) -> Replicates | None:
    """A setting is all the designed inputs together: a factorial with a row a cell repeats none.

    `points` are scaled by their range alone, since ranks would pull near replicates apart.
    """
    levels = np.transpose([_labels(np.round(column, 9)) for column in points.T])
    exact, near = _exact_replicates(levels), _near_replicates(points)
    found = near if exact is None or (near and near.inputs.sum() > exact.inputs.sum()) else exact
    # An effect for each level of one category is that category's discrepancy, not noise.
    if found and (categorical & found.inputs & (levels.max(axis=0) + 1 == found.distinct)).any():
        return None
    return found


def _exact_replicates(levels: Integers) -> Replicates | None:
    """A designed input repeats its values. So does a rounded measurement, but many and unevenly."""
    repeats = np.array([_repeated(column) >= 0.5 for column in levels.T])
    counts = [np.bincount(column) for column in levels.T]
    measured = np.array([len(c) > _FEW_LEVELS and c.var() > 0.2 * c.mean() for c in counts])
    for inputs in repeats, repeats & ~measured:
        if inputs.any() and _repeated(settings := _labels(levels[:, inputs])) >= 0.3:
            return Replicates(settings, inputs)
    return None


def _near_replicates(points: Floats) -> Replicates | None:
    """Tight, well separated clusters, as when settings are measured and not merely set."""
    if len(points) > _NEAR_SEARCH_ROWS or points.shape[1] > _NEAR_SEARCH_INPUTS:
        return None

    def usual_gap(inputs: Booleans) -> float:
        return np.median(KDTree(points[:, inputs]).query(points[:, inputs], 2, p=np.inf)[0][:, 1])

    inputs = np.ones(points.shape[1], dtype=bool)
    while usual_gap(inputs) > _NEAR:
        if inputs.sum() == 1:
            return None
        inputs = min((_without(inputs, j) for j in np.flatnonzero(inputs).tolist()), key=usual_gap)
    tree = KDTree(points[:, inputs])
    close, fairly_close = (tree.count_neighbors(tree, k * _NEAR, np.inf) - tree.n for k in (1, 2))
    if close < 0.8 * fairly_close or usual_gap(inputs) < 1e-9:
        return None  # evenly spread rows have at least twice the pairs at twice the distance
    pairs = tree.query_pairs(_NEAR, p=np.inf, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(tree.n, tree.n))
    return Replicates(connected_components(graph, directed=False)[1], inputs)


def _labels(rows: Floats | Integers) -> Integers:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def _repeated(labels: Integers) -> float:
    """The share of rows whose label another row has."""
    return float((np.bincount(labels)[labels] > 1).mean())


def _without(inputs: Booleans, j: int) -> Booleans:
    return inputs & (np.arange(len(inputs)) != j)
