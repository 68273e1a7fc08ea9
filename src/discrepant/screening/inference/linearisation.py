"""The parameters' posterior given a covariance, were the simulator linear in them."""

from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.likelihood import Factors
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import States
from discrepant.screening.simulator.simulator import Simulator

_NEWTON_STEPS, _TOLERANCE = 7, 1e-3  # in standard deviations


class Tangent(NamedTuple):
    """The simulator about some settings. The first axis is the member of a batch."""

    scores: Floats
    predicted: Floats
    slopes: Floats

    @classmethod
    def of(cls, posterior: Posterior, states: States) -> Tangent:
        slopes = posterior.simulator.slopes(states.scores, states.predicted)
        return cls(states.scores, states.predicted, slopes)

    def at(self, index: Any) -> Tangent:
        return Tangent(*(values[index] for values in self))


class LinearFit:
    """Generalised least squares for the offset and the parameters, under their priors."""

    def __init__(
        self,
        posterior: Posterior,
        states: States,
        factors: Factors,
        tangent: Tangent,
        *,
        bounded: bool = True,
    ) -> None:
        """Unless `bounded`, the parameters may go far from the tangent, and even out of bounds."""
        (members, count), scale = tangent.scores.shape, posterior.problem.scale
        self._vectors = np.empty((members, count + 2, tangent.predicted.shape[1]))
        self._vectors[:, 0] = posterior.offset_sizes(states.on)[:, None]
        self._vectors[:, 1:-1] = tangent.slopes / scale
        self._vectors[:, -1] = (states.readings - tangent.predicted) / scale

        _, pull, curvature = posterior.parameters.barrier(tangent.scores)
        if not bounded:
            pull, curvature = -tangent.scores, np.ones_like(curvature)
        priors, each = np.zeros((members, count + 2, count + 1)), np.arange(1, count + 1)
        priors[:, 0, 0], priors[:, each, each] = 1.0, np.sqrt(curvature)
        priors[:, -1, 1:] = pull / np.sqrt(curvature)
        if (others := posterior.problem.others) is not None:
            equations = np.pad(others.equations(tangent.scores), [(0, 0), (1, 0), (0, 0)])
            priors = np.concatenate([priors, equations], axis=-1)
        # QR, since the normal equations would lose twice the digits.
        white = factors.whiten(self._vectors)
        upper = np.linalg.qr(np.concatenate([white, priors], axis=-1).mT, "r")
        self._design, self._factors, self._scale = white[:, :-1], factors, scale
        self.tangent = tangent
        self._root, self._fitted = upper[:, :-1, :-1], upper[:, :-1, -1]
        self._inverse = np.linalg.inv(self._root)
        self._steps = np.matvec(self._inverse, self._fitted)
        log_pivots = np.log(np.abs(np.einsum("ijj->ij", self._root)))

        self.mean = tangent.scores + self._steps[:, 1:]
        self.root, self.inverse_root = self._root[:, 1:, 1:], self._inverse[:, 1:, 1:]
        """Of the parameters' precision, with the offset integrated out."""
        self.log_root = log_pivots[:, 1:].sum(axis=1)
        self.gain = np.vecdot(self._fitted[:, 1:], self._fitted[:, 1:]) / 2
        """What a step to the mean should add to the log density."""
        self.squares = upper[:, -1, -1] ** 2
        self.log_volume = -factors.log_determinants / 2 - log_pivots.sum(axis=1)
        self.log_marginal = self.log_volume - self.squares / 2
        """The restricted likelihood, with the offset and the parameters integrated out."""

    def response(self, changes: Floats) -> Floats:
        """(member, change, parameter): how the mean follows (member, change, row) in the data."""
        pulls = self._factors.whiten(changes / self._scale) @ self._design.mT
        return (pulls @ self._inverse @ self._inverse.mT)[..., 1:]

    def restricted_vectors(self) -> Floats:
        """For the first member, those that make `Factors.score` the restricted likelihood's."""
        design, residual = self._vectors[0, :-1], self._vectors[0, -1]
        return np.vstack([residual - self._steps[0] @ design, self._inverse[0].T @ design])


def straightened(
    simulator: Simulator, guide: LinearFit, scores: Floats, predicted: Floats
) -> tuple[Floats, Floats]:
    """The scores at which the tangent best imitates the simulator at these, and their derivative.

    In such coordinates a curved valley is straight, and the guide nearly exact.
    """
    tangent = guide.tangent
    linear = tangent.predicted + np.vecmat(scores - tangent.scores, tangent.slopes)
    bends = simulator.slopes(scores, predicted) - tangent.slopes
    response = guide.response(np.concatenate([(predicted - linear)[:, None], bends], axis=1))
    return scores + response[:, 0], np.eye(scores.shape[1]) + response[:, 1:].mT


def curved(simulator: Simulator, guide: LinearFit, targets: Floats) -> tuple[Floats, Floats]:
    """The inverse of `straightened` by Newton's method, and the log of that map's determinant.

    This is "randomize, then optimize" (Bardsley and others, 2014). Where it fails it gives NaN.
    """
    limits, scores = simulator.parameters.limits, guide.tangent.scores
    step = targets - scores
    with np.errstate(all="ignore"):
        for _ in range(_NEWTON_STEPS):
            room = 0.9 * (limits - np.sign(step) * scores)
            scores = scores + step / np.abs(step / room).max(axis=1, keepdims=True).clip(min=1)
            reached, derivative = straightened(simulator, guide, scores, simulator(scores))
            signs, log_determinants = np.linalg.slogdet(derivative)
            works = (signs != 0) & np.isfinite(log_determinants)
            gaps = np.linalg.norm(np.matvec(guide.root, targets - reached), axis=1)
            if not (works & (gaps > _TOLERANCE)).any():
                break
            derivative[~works] = np.eye(len(limits))
            step = np.linalg.solve(derivative, (targets - reached)[..., None])[..., 0]
            step[gaps <= _TOLERANCE] = 0
    return np.where((works & (gaps <= _TOLERANCE))[:, None], scores, np.nan), log_determinants
