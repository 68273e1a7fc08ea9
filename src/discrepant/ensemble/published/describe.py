"""What can be said of each cell on its own: moments, Algorithm 2 and the distances."""

from typing import Any

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.ensemble.data.pieces import Piece, average
from discrepant.ensemble.published import algorithms
from discrepant.ensemble.published.distances import SortedValues, binned, earth_movers

PUBLISHED_DRAWS = 5_000

_DRAWS_AT_ONCE = 500


def moments(piece: Piece) -> dict[str, Any]:
    """The members' range, mean and spread, and the error's root mean square."""
    members, weights = piece.filled
    lowest, highest = members.min(axis=0), members.max(axis=0)
    width = np.where(highest > lowest, highest - lowest, 1)
    shares = (members - lowest) / width  # so that single precision loses nothing
    centre = average(shares, weights)
    shares -= centre
    spread = np.sqrt(average(np.square(shares, out=shares), weights), dtype=float)
    variance = np.zeros(()) if piece.error is None else piece.error.variance(members)
    if variance.ndim == 2:
        variance = average(variance, weights)
    used = len(members) if weights.ndim == 1 else np.count_nonzero(weights, axis=0)
    return {
        "members_used": np.broadcast_to(used, lowest.shape),
        "lowest": lowest.astype(float),
        "highest": highest.astype(float),
        "mean": lowest + width * centre.astype(float),
        "spread": width * spread,
        "error": np.broadcast_to(np.sqrt(variance), lowest.shape),
    }


def published_p(piece: Piece, *, seed: int, draws: int | None = None) -> Floats:
    """Algorithm 2: exact, unless draws are asked for or the error has no formula."""
    if draws is None:
        below = algorithms.exact_below(*piece.filled, piece.observed, piece.error)
        if below is not None:
            return algorithms.smaller_tail(below)
    chosen = algorithms.choose_members(piece.weights, draws or PUBLISHED_DRAWS, seed)
    rng = piece.rng(seed)
    counts = np.zeros((2, len(piece.observed)))
    for rows in np.array_split(chosen, -(-len(chosen) // _DRAWS_AT_ONCE)):
        drawn = algorithms.with_error(piece.members[rows], piece.error, rng)
        counts += np.sum([drawn <= piece.observed, ~np.isnan(drawn)], axis=1)
    return algorithms.smaller_tail(counts[0] / np.maximum(counts[1], 1))


def absolute_p(piece: Piece, *, seed: int, draws: int) -> Floats:
    """Algorithm 3 with T_ABS."""
    chosen = algorithms.choose_members(piece.weights, draws, seed)
    drawn = algorithms.with_error(piece.members[chosen], piece.error, piece.rng(seed))
    return algorithms.absolute_p_values(drawn, piece.observed)


def distance_measures(piece: Piece, *, seed: int) -> dict[str, Any]:
    """How far the members are from the observation with its error."""
    members = SortedValues.of(*piece.filled)
    if piece.error is None:
        return {"emd": earth_movers(members, SortedValues(piece.observed[:, np.newaxis]))}
    observed = SortedValues(piece.error.quantiles(piece.observed, members.size, piece.rng(seed)))
    kl, overlap = binned(members, observed)
    return {"emd": earth_movers(members, observed), "kl": kl, "bhattacharyya": overlap}


def output_sums(piece: Piece) -> tuple[Any, Floats]:
    """The outputs in the piece, and each member's sum over their cells, weighted by area.

    A member that misses some of an output's cells has the others' mean there.
    """
    starts = np.flatnonzero(np.diff(piece.output, prepend=-1))
    members, weights = piece.filled
    sums = np.add.reduceat(members * piece.area.astype(members.dtype), starts, axis=1)
    if weights.ndim == 2:
        sums[~np.logical_or.reduceat(weights > 0, starts, axis=1)] = np.nan
    return piece.output[starts], sums
