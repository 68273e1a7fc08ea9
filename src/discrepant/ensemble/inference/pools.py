"""Pools: the observation as row 0, beside members with error, as standard scores.

If the model is right the rows are exchangeable. Every step here treats them alike, to keep them so.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.data.pieces import Piece, average, pieces
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.errors.models import ErrorModel
from discrepant.ensemble.inference.skew import Powers, near_zero
from discrepant.ensemble.published.algorithms import with_error
from discrepant.fields.units import measures

SCALE_FLOOR = 0.1
"""No cell is scaled by less than this share of its variable's typical scale."""


@dataclass(frozen=True, eq=False)
class Axes:
    """How each cell's values became scores."""

    centre: Floats
    scale: Floats
    powers: Powers | None
    """In its cells, `centre` and `scale` are those of the transformed values."""

    def at(self, score: float) -> Floats:
        """The values that lie this far below and above the centre, as two rows."""
        values = self.centre + self.scale * np.array([[-score], [score]])
        if self.powers is not None:
            values[:, self.powers.cells] = self.powers.inverse(values[:, self.powers.cells])
        return values


@dataclass(frozen=True, eq=False)
class Pool:
    scores: Floats
    """Rows by cells, in single precision."""
    weights: Floats
    """By row, or by row and cell where values are missing."""
    axes: Axes


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    """What the pools of one piece are drawn from."""

    piece: Piece
    groups: Integers | None
    unit: Floats
    """Each cell's rough scale."""
    floor: Floats
    emphasis: Floats
    """Each cell's weight in a distance. Variables count alike, and their cells by area."""
    near: Integers
    """The cells that a power transformation could change."""

    def pool(self, error: ErrorModel | None, seed: int, rng: np.random.Generator) -> Pool:
        members, weights = self.piece.filled
        if self.groups is not None:
            rows = _one_of_each(self.groups, self.piece.weights, seed)
            shares = group_weights(self.piece.weights, self.groups)
            members = members[rows]
            weights = shares if weights.ndim == 1 else (weights[rows] > 0) * shares[:, np.newaxis]
        weights = pool_weights(weights)
        members, observed = with_error(members, error, rng, seed), self.piece.observed
        scores, centre, sd = _centred(observed, members, weights, self.unit)
        scale, powers = np.maximum(sd, self.floor), None
        scores *= (self.unit / np.where(scale > 0, scale, 1)).astype(np.float32)
        if len(near := self.near[sd[self.near] > self.floor[self.near]]):
            powers = Powers.fitted(observed, members, near, self._noise)
            if len(at := powers.cells):
                own = weights if weights.ndim == 1 else weights[:, at]
                bent, centre[at], scale[at] = _centred(powers(observed), powers(members), own, 1.0)
                scores[:, at] = bent / scale[at].astype(np.float32)
        if weights.ndim == 2:
            _borrow_missing(scores, weights > 0, rng)
        return Pool(scores, weights, Axes(centre, scale, powers))

    @cached_property
    def _noise(self) -> Floats:
        zero = np.zeros((1, len(self.unit)))
        variance = zero if self.piece.error is None else self.piece.error.variance(zero)
        return np.sqrt(np.broadcast_to(variance, zero.shape)[0])


def sources(problem: Problem, moments: dict[str, Any]) -> Iterator[Source]:
    """`moments` are those of the problem's cells."""
    unit, floor, emphasis = cell_scales(problem, moments)
    share = row_weights(problem)[0]
    mean = moments["mean"] + share * (problem.observed - moments["mean"])
    is_logged = any(block.least is not None for block in problem.blocks)
    # The zero of a temperature is its unit's choice, and the answer must not depend on that.
    has_zero = np.array([not measures(units, "K") for units in problem.outputs["units"]])
    bendable = has_zero[problem.output] & (not is_logged)
    for piece in pieces(problem):
        at = piece.span
        yield Source(
            piece=piece,
            groups=problem.groups,
            unit=unit[at],
            floor=floor[at],
            emphasis=emphasis[at].astype(np.float32),
            near=near_zero(mean[at], unit[at] * bendable[at]),
        )


def cell_scales(problem: Problem, moments: dict[str, Any]) -> tuple[Floats, Floats, Floats]:
    """Each cell's unit, floor and emphasis."""
    share, variable = row_weights(problem)[0], problem.variable
    members = moments["spread"] ** 2 + moments["error"] ** 2
    variance = (1 - share) * (members + share * (moments["mean"] - problem.observed) ** 2)
    floor = SCALE_FLOOR * np.sqrt(np.bincount(variable, variance) / np.bincount(variable))[variable]
    unit = np.maximum(np.sqrt(variance), floor)
    emphasis = np.sqrt(problem.area / np.bincount(variable, problem.area)[variable])
    return np.where(unit > 0, unit, 1), floor, emphasis


def row_weights(problem: Problem) -> Floats:
    """The weights of the rows of the problem's pools."""
    if problem.groups is None:
        return pool_weights(problem.weights)
    return pool_weights(group_weights(problem.weights, problem.groups))


def pool_weights(weights: Floats) -> Floats:
    """From the members' weights. The observation counts as much as the heaviest member."""
    heaviest = weights.max(axis=0, keepdims=True)
    rows = np.concatenate([np.where(heaviest > 0, heaviest, 1), weights])
    return rows / rows.sum(axis=0)


def group_weights(weights: Floats, groups: Integers) -> Floats:
    """A setting counts once, however often it was run."""
    means = np.bincount(groups, weights) / np.bincount(groups)
    return np.round(means / means.max(), 12)


def _one_of_each(groups: Integers, weights: Floats, seed: int) -> Integers:
    """A member of each group, chosen by weight. Every piece makes the same choice."""
    race = np.random.default_rng([seed, 5]).exponential(1 / weights)
    order = np.lexsort([race, groups])
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _centred(
    observed: Floats, members: Floats, weights: Floats, unit: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """The pool less its mean, in this unit and in single precision; its mean; and its deviation."""
    pool = np.zeros((len(members) + 1, len(observed)), np.float32)
    np.divide(
        members - observed, np.asarray(unit, members.dtype), out=pool[1:], casting="same_kind"
    )
    mean = average(pool, weights).astype(np.float32)
    pool -= mean
    sd = np.sqrt(average(np.square(pool), weights), dtype=float)
    return pool, observed + unit * mean.astype(float), unit * sd


def _borrow_missing(pool: Floats, present: Booleans, rng: np.random.Generator) -> None:
    """Give each missing score that of a random row of its cell.

    A score of zero would make its member look ordinary, and so the observation extreme.
    """
    rows, cells = np.nonzero(~present)
    donors = np.argsort(~present, axis=0, kind="stable")
    pool[rows, cells] = pool[donors[rng.integers(present.sum(axis=0)[cells]), cells], cells]
