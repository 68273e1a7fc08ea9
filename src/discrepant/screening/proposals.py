"""Proposal distributions learnt from earlier draws, or from the model's slopes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrsv

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.likelihood import Factor
from discrepant.screening.problem import Problem

_TAILS = 7.0  # degrees of freedom: a proposal needs heavier tails than its target
_FEWEST_DRAWS = 15
_BATCH = 64


@dataclass(frozen=True)
class Sketch:
    """A rough picture of the posterior: a skewed margin for each coordinate, and a copula.

    A coordinate is centre + scale (z + skew (sqrt(1 + z^2) - 1)), for a standard score z.
    """

    centre: Floats
    scale: Floats
    skew: Floats
    correlation: Floats
    known: Booleans
    """Whether a coordinate was on often enough to be sketched."""
    share_on: Floats
    on_covariance: Floats

    @classmethod
    def of(cls, positions: Floats, on: Booleans) -> Sketch:
        """Sketch (draw, coordinate) arrays."""
        counts = on.sum(axis=0)
        low, centre, high = np.transpose(
            [
                np.quantile(values[seen], [0.0668, 0.5, 0.9332]) if seen.any() else np.zeros(3)
                for values, seen in zip(positions.T, on.T, strict=True)
            ]
        )  # the quantiles at z = -1.5, 0 and 1.5
        known = (counts >= _FEWEST_DRAWS) & (high - low > 1e-12)
        scale = np.where(known, (high - low) / 3, 1.0)
        skew = np.clip((high + low - 2 * centre) / (1.606 * scale), -0.7, 0.7)
        scores = np.clip(_scores(positions, centre, scale, skew), -4, 4) * (on & known)
        scores /= np.sqrt((scores**2).sum(axis=0)) + 1e-300
        correlation = scores.T @ scores * (1 - min(0.5, 0.01 + 10 / len(on)))
        np.fill_diagonal(correlation, 1.0)
        return cls(
            centre, scale, skew, correlation, known, counts / len(on), np.cov(on.T, bias=True)
        )


class JointProposal:
    """Draws from a sketch for several coordinates at once, whatever their present values."""

    def __init__(self, sketch: Sketch, coordinates: Integers) -> None:
        self.coordinates = coordinates
        self._margins = tuple(m[coordinates] for m in (sketch.centre, sketch.scale, sketch.skew))
        self._root = np.linalg.cholesky(sketch.correlation[np.ix_(coordinates, coordinates)])
        self._whitener = np.linalg.inv(self._root)
        self._waiting: list[tuple[Floats, float]] = []

    def draw(self, rng: np.random.Generator) -> tuple[Floats, float]:
        """Values and their log density. They are made in batches, which is far cheaper."""
        if not self._waiting:
            centre, scale, skew = self._margins
            # Each has a tail of its own. With a shared one, a chain sticks where one is far out.
            white = rng.standard_t(_TAILS, (_BATCH, len(centre))) * math.sqrt(1 - 1 / _TAILS)
            scores = white @ self._root.T
            values = centre + scale * (scores + skew * (np.hypot(1, scores) - 1))
            self._waiting = list(zip(values, self._log_density(white, scores), strict=True))
        return self._waiting.pop()

    def log_density(self, values: Floats) -> float:
        scores = _scores(values, *self._margins)
        return float(self._log_density(self._whitener.dot(scores), scores))

    def _log_density(self, white: Floats, scores: Floats) -> Floats:
        stretch = np.log1p(self._margins[2] * scores / np.hypot(1, scores))
        tails = (_TAILS + 1) / 2 * np.log1p(white * white / (_TAILS - 1))
        return -(tails + stretch).sum(axis=-1)


def _scores(values: Floats, centre: Floats, scale: Floats, skew: Floats) -> Floats:
    shifted, slack = (values - centre) / scale + skew, 1 - skew * skew
    return (shifted - skew * np.sqrt(shifted * shifted + slack)) / slack


class Gaussian(NamedTuple):
    mean: Floats
    root: Floats
    """The lower Cholesky factor of the precision."""

    def step(self, rng: np.random.Generator) -> Floats:
        """A draw, less the mean."""
        return dtrsv(
            np.asarray(self.root, np.float64), rng.standard_normal(len(self.mean)), lower=1, trans=1
        )

    def log_density(self, step: Floats) -> float:
        white = step.dot(self.root)
        return float(sum(map(math.log, self.root.diagonal())) - white.dot(white) / 2)


class LinearGuide:
    """The parameters' posterior, given a covariance, if the model were linear about an anchor.

    It lets the parameters follow a change of covariance, which is how a chain crosses between
    explanations that trade a parameter against an input.
    """

    def __init__(self, problem: Problem, anchor: Floats) -> None:
        slopes = residual_slopes(problem, anchor)
        self._columns = [*slopes, problem.residual(anchor) - anchor @ slopes]
        self._limits = problem.predictor.parameters.limits
        self._latest: list[tuple[Factor, Gaussian]] = []

    def given(self, factor: Factor, offset_direction: Floats | None) -> Gaussian:
        for seen, gaussian in self._latest:
            if seen is factor:
                return gaussian
        white = np.array([factor.whiten(column) for column in self._columns])
        if offset_direction is not None:
            along = white.dot(offset_direction) / offset_direction.dot(offset_direction)
            white -= along[:, None] * offset_direction
        gram = white.dot(white.T)
        curvature, pull, squares = gram[:-1, :-1], -gram[:-1, -1], gram[-1, -1]
        identity, floor = np.eye(len(pull)), 1e-12 * gram.trace() + 1e-300
        best = np.linalg.solve(curvature + floor * identity, pull)
        variance = max(squares - pull.dot(best), floor) / white.shape[1]
        precision = curvature / variance + identity
        root = np.linalg.cholesky(precision)
        mean = _within(self._limits, np.linalg.solve(precision, pull / variance), precision)
        self._latest = [(factor, Gaussian(mean, root)), *self._latest[:1]]
        return self._latest[0][1]


def _within(limits: Floats, mean: Floats, precision: Floats) -> Floats:
    """A likely point inside the limits: the worst offender goes to its limit, and so on."""
    best, held = mean, np.zeros(len(mean), dtype=bool)
    while (excess := np.abs(best) - limits).max() > 0:
        held[excess.argmax()] = True
        best, free = np.where(held, best.clip(-limits, limits), mean), ~held
        if free.any():
            pull = precision[free][:, held].dot((best - mean)[held])
            best[free] -= np.linalg.solve(precision[free][:, free], pull)
    return best


def residual_slopes(problem: Problem, scores: Floats) -> Floats:
    """(parameter, row): the residual's derivative by each standardised parameter."""
    limits = problem.predictor.parameters.limits
    slopes = np.empty((len(scores), len(problem.observed)))
    for j, step in enumerate(1e-3 * np.eye(len(scores))):
        above, below = np.minimum(scores + step, limits), np.maximum(scores - step, -limits)
        slopes[j] = (problem.residual(above) - problem.residual(below)) / (above - below)[j]
    return slopes
