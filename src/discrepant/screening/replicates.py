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

_FEWEST_SETTINGS = 8
_MANY_LEVELS = 60
_NEAR = 0.02  # of an input's range
_NEAR_SEARCH_ROWS, _NEAR_SEARCH_INPUTS = 2000, 12


class Settings(NamedTuple):
    labels: Integers
    """Each row's setting, numbered from 0."""
    inputs: Booleans


def find_settings(points: Floats, categorical: Booleans, residual: Floats) -> Settings | None:
    """The largest set of inputs on which half the rows have a twin, if it has enough settings.

    `points` are scaled by their range alone, since ranks would pull near twins apart.
    """
    levels = np.transpose([_labels(np.round(column, 9)) for column in points.T])
    counts = levels.max(axis=0) + 1
    exact, near = _exact_twins(levels, residual), _near_twins(points)
    found = near if exact is None or (near and near.inputs.sum() > exact.inputs.sum()) else exact
    if found is None or found.labels.max() + 1 < _FEWEST_SETTINGS:
        return None
    # An effect for each level of one category is that category's discrepancy, not noise.
    if (categorical & found.inputs & (counts == found.labels.max() + 1)).any():
        return None
    # A lone finely rounded measurement repeats by chance.
    lone = (found.inputs & (counts > _MANY_LEVELS)).sum() == 1
    return None if found is exact and lone and not found.inputs.all() else found


def within_settings(values: Floats, labels: Integers) -> Floats:
    """Values less the mean of their setting."""
    return values - (np.bincount(labels, values) / np.bincount(labels))[labels]


def _exact_twins(levels: Integers, residual: Floats) -> Settings | None:
    """Drop inputs until twins appear, each time the one that leaves twins most alike."""

    def scatter(inputs: Booleans) -> tuple[float, int]:
        labels = _labels(levels[:, inputs])
        if not _paired(labels):
            return np.inf, int(labels.max())
        return (within_settings(residual, labels) ** 2).sum() / (len(labels) - labels.max() - 1), 0

    inputs = np.array([_paired(column) for column in levels.T])
    while inputs.any():
        if _paired(labels := _labels(levels[:, inputs])):
            return Settings(labels, inputs)
        # Where there are many, only the inputs with most levels are tried.
        tried = np.argsort(-levels.max(axis=0) * inputs, kind="stable")[: min(6, inputs.sum())]
        inputs = min((_without(inputs, j) for j in tried), key=scatter)
    return None


def _near_twins(points: Floats) -> Settings | None:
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
    return Settings(connected_components(graph, directed=False)[1], inputs)


def _labels(rows: Floats | Integers) -> Integers:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def _paired(labels: Integers) -> bool:
    return bool((np.bincount(labels)[labels] > 1).mean() >= 0.5)


def _without(inputs: Booleans, j: int) -> Booleans:
    return inputs & (np.arange(len(inputs)) != j)
