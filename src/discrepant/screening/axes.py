"""Directions in which a chain can take long steps.

The noise's features overlap, and its parts trade against each other, so with many rows the
posterior is a narrow ridge. A coordinate moves freely only if others make way for it. The Fisher
information says how far they must, at the cost of one likelihood a coordinate.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.target import Point, Target

_NUDGE = 1e-3
_PRIOR_PRECISION, _SLOPE_PRECISION = 0.3, 2.0


class Axis(NamedTuple):
    direction: Floats
    """1 in its own coordinate, and the way that the others make."""
    spread: float
    """About the posterior's standard deviation along it."""


class Axes:
    """Axes for all coordinates but the parameters, which have a guide of their own."""

    def __init__(self, target: Target, anchor: Point) -> None:
        layout = self._layout = target.layout
        count = layout.parameters.start
        prior = np.full(count, _PRIOR_PRECISION)
        prior[layout.slopes] = _SLOPE_PRECISION
        information = _information(target, anchor, count)
        # Features may be collinear, and then the prior alone must outweigh the rounding.
        self._precision = information + np.diag(prior + 1e-12 * information.diagonal())
        self._known: dict[tuple[int, bytes], Axis] = {}

    def along(self, j: int, others: Booleans) -> Axis:
        """The axis of coordinate j, when the coordinates marked in `others` make way."""
        if (axis := self._known.get(key := (j, others.tobytes()))) is None:
            yielding, precision = others.nonzero()[0], self._precision
            direction, left = np.zeros(self._layout.size), precision[j, j]
            if len(yielding):
                way = dposv(precision[yielding][:, yielding], precision[yielding, j])[1]
                direction[yielding] = -way
                left -= way.dot(precision[yielding, j])
            direction[j] = 1.0
            axis = self._known[key] = Axis(direction, left**-0.5)
        return axis


def _information(target: Target, anchor: Point, count: int) -> Floats:
    """Each row is normal given the earlier ones, so its mean and its size each add a term."""
    log_sizes, innovations = _by_row(target, anchor)
    slopes = np.zeros((count, 2, len(innovations)))
    for j in range(count):
        if j < target.layout.rates.stop and not anchor.on[j]:
            continue  # an inert input's rate is at minus infinity
        position, on = anchor.position * anchor.on, anchor.on.copy()
        position[j], on[j] = position[j] + _NUDGE, True
        nudged = target.point(position, on, anchor.weights, anchor, target.layout.changes[j])
        if nudged is not None:
            sizes, moved = _by_row(target, nudged)
            growth = sizes - log_sizes
            slopes[j] = math.sqrt(2) * growth, moved - innovations + innovations * growth
    flat = slopes.reshape(count, -1) / _NUDGE
    return flat @ flat.T


def _by_row(target: Target, point: Point) -> tuple[Floats, Floats]:
    """The log of each row's standard deviation given the earlier rows, and its standard score."""
    white, constant = point.factor.whiten(point.misfit.residual), point.offset_direction
    if constant is not None:
        white -= constant * (white.dot(constant) / constant.dot(constant))
    noise = point.noise
    variance = noise.variance or (noise.prior_rate + point.sum_of_squares / 2) / target.shape
    return point.factor.log_pivots + math.log(variance) / 2, white / math.sqrt(variance)
