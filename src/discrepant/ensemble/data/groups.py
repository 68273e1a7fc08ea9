"""Members that share a setting: replicates, initial-condition members, Saltelli's crossed runs.

Each of them has a near neighbour and the observation has none, so they are not exchangeable with
it. The tests therefore count groups, and not members.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from scipy.special import chdtr
from scipy.stats import mannwhitneyu

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.ensemble.data.problem import Problem
from discrepant.io.columns import find_column, match_names
from discrepant.io.labels import is_bookkeeping

MOST_COMPARED = 5_000
"""With more members than this, groups are found only from a design."""

_CELLS_COMPARED = 256
_FEWEST_GROUPS = 5
_MANY_GROUPS = 19
_LARGEST_CLUSTER = 100
_CAP = 6.0  # on one member's step, so that a few in a tight knot do not pass for all
_BY_CHANCE = 1e-3


def find_groups(problem: Problem, stated: str | None, notes: Notes) -> Integers | None:
    """A number for each member's group, or None if every member stands alone.

    `stated` names a column of the members' traits, or is "none".
    """
    if stated is not None and stated.strip().lower() == "none":
        return None
    voting = problem.weights > 0
    if stated is not None:
        traits = problem.traits.iloc[problem.positions]
        column = traits[find_column(traits, stated, place="the members' other columns")]
        if column.hasnans:
            raise InputError(f"{stated!r} must give the group of every member.")
        groups, source = pd.factorize(column)[0], f"{column.name!r} says"
    elif problem.design is not None:
        table, source = _parameters(problem.design, problem.outputs.index), "the design shows"
        groups = np.zeros(len(voting), int)
        groups[voting] = from_design(table[voting])
        if not voting.all():  # runs that are not from the prior may follow another plan
            groups[~voting] = len(voting) + from_design(table[~voting])
    else:
        groups, source = np.arange(len(voting)), "their values show"
        if voting.sum() <= MOST_COMPARED:
            values = problem.only_cells(problem.sample(_CELLS_COMPARED)).scaled().members()[voting]
            groups[voting] = len(voting) + from_values(values[:, : 4 * _CELLS_COMPARED])
    groups = pd.factorize(groups)[0]
    if groups.max() + 1 == len(groups):
        return None
    if (count := len(set(groups[voting]))) < voting.sum():
        notes.add(
            f"As {source}, the {voting.sum():,} members fall into {counted(count, 'group')} that "
            "share a setting or part of one, so the tests count each group once."
            + " If they are independent draws, give --group-by none."
            * (stated is None)
        )
    return groups


def from_design(design: pd.DataFrame) -> Integers:
    """The widest kind of sharing that is plainly planned, or else just the repeated settings."""
    varying = design.loc[:, design.nunique() > 1]
    if varying.empty:
        return np.arange(len(design))
    codes = np.array([pd.factorize(column)[0] for _, column in varying.items()])
    # Sums of random tags are equal just where the values are. The tags decide nothing else.
    tags = np.random.default_rng(0).integers(2**63, size=codes.shape, dtype=np.uint64)
    tagged = np.take_along_axis(tags, codes, axis=1)
    whole = tagged.sum(axis=0)
    precise = [_is_precise(column) for _, column in varying.items()]
    any_value, all_but_one = codes[precise], whole - tagged
    for keys in any_value, all_but_one:
        if len(keys) and _is_planned(groups := _linked(keys)):
            return groups
    return pd.factorize(whole)[0]


def from_values(members: Floats) -> Integers:
    """Blocks of successive runs that are alike or, failing those, clusters of near neighbours."""
    values = members[:, np.nanmax(members, axis=0) > np.nanmin(members, axis=0)].astype(float)
    alone = np.arange(len(values))
    if len(values) < 2 * _FEWEST_GROUPS or not values.size:
        return alone
    values = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    steps = np.diff(np.sort(values, axis=0), axis=0)
    rounding = float(np.linalg.norm(steps.min(axis=0, where=steps > 0, initial=np.inf)))
    products = values @ values.T
    distances = np.sqrt(np.abs(products.diagonal() + products.diagonal()[:, None] - 2 * products))
    if (ordered := _in_blocks(distances)) is not None:
        return ordered
    if size := _cluster_size(distances, rounding):
        tree = linkage(squareform(distances, checks=False), "ward")
        clusters = fcluster(tree, round(len(values) / size), "maxclust") - 1
        if _is_planned(clusters):
            return clusters
    return alone


def _cluster_size(distances: Floats, rounding: float) -> int | None:
    """The k at which members' kth nearest neighbour is suddenly further than the one before.

    Among independent draws, k times the step in the logarithm of that distance hardly depends on k.
    """
    most = min(len(distances) // _FEWEST_GROUPS, _LARGEST_CLUSTER)
    reach = max(most + 1, 8)
    nearest = np.sort(np.partition(distances, reach, axis=1)[:, 1 : reach + 1], axis=1)
    sizes = np.arange(2, reach + 1)
    steps = (sizes - 1) * np.diff(np.log(np.maximum(nearest, rounding)), axis=1)
    profile = np.minimum(steps, _CAP * np.median(steps.mean(axis=0))).mean(axis=0)
    at = int(profile[: most - 1].argmax())
    is_real = np.median(nearest[:, at + 1]) > 3 * rounding
    usual = np.quantile(np.delete(profile, at), 0.7)
    is_sudden = profile[at] > usual * (1.1 + 6 / np.sqrt(len(distances)))
    return int(sizes[at]) if is_real and is_sudden else None


def _in_blocks(distances: Floats) -> Integers | None:
    """Groups of one size that follow one another, as the runs of a Saltelli design do.

    Successive runs must be closer within a block than across two. Mere sorting does not do that.
    """
    count, steps = len(distances), distances.diagonal(1)
    typical = np.median(distances[:: -(-count // 100)])
    chances = {}
    for size in (k for k in range(2, count // _MANY_GROUPS + 1) if count % k == 0):
        across = np.arange(1, count) % size == 0
        if np.median(steps[~across]) < 0.9 * typical:
            chances[size] = mannwhitneyu(steps[~across], steps[across], alternative="less").pvalue
    size = min(chances, key=chances.__getitem__, default=0)
    return np.arange(count) // size if chances.get(size, 1) < _BY_CHANCE else None


def _is_planned(groups: Integers) -> bool:
    """Whether the groups are of like size, as neither chance ties nor a model's regimes are."""
    sizes = np.bincount(groups)
    usual = np.median(sizes[groups])
    alike = np.mean((sizes[groups] >= max(2, usual / 2)) & (sizes[groups] <= 2 * usual))
    if len(sizes) < _FEWEST_GROUPS or alike < 0.7:
        return False
    unevenness = len(sizes) * sizes.var() / sizes.mean()
    return len(sizes) >= _MANY_GROUPS or bool(chdtr(len(sizes) - 1, unevenness) < 0.05)


def _linked(keys: Sequence[Integers] | Integers) -> Integers:
    """The groups of runs that any row of keys, by being equal, ties together."""
    count, firsts = len(keys[0]), []
    for key in keys:
        _, first, which = np.unique(key, return_index=True, return_inverse=True)
        firsts.append(first[which])
    ends = np.concatenate(firsts), np.tile(np.arange(count), len(firsts))
    links = coo_array((np.ones(len(ends[0])), ends), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _is_precise(column: pd.Series) -> bool:
    """Whether a column has so many digits that two runs cannot share a value by chance."""
    if column.dtype.kind != "f":
        return False
    values = column.dropna().unique()[:100]
    return 2 * sum(float(f"{value:.5g}") != value for value in values) > len(values)


def _parameters(design: pd.DataFrame, outputs: pd.Index) -> pd.DataFrame:
    held = set(match_names(outputs, design.columns).values())
    return design[[c for c in design.columns if c not in held and not is_bookkeeping(design, c)]]
