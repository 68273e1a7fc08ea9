"""A stand-in for a slow model, which interpolates its calls where the posterior is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.simulator.simulator import Simulator

_CLOSEST = 0.02  # standard deviations of the calls; nearer ones would only spoil the conditioning


def polynomial_terms(parameters: int, degree: int) -> int:
    return math.comb(parameters + degree, degree)


class Patch:
    """A polyharmonic spline with a polynomial trend (Duchon, 1977), which needs no tuning.

    Its coordinates make the calls' cloud round, however thin it is in the parameters themselves.
    """

    def __init__(self, scores: Floats, outputs: Floats) -> None:
        """(call, parameter) and (call, row), with NaN for a failed call."""
        works = ~np.isnan(outputs[:, 0])
        self._centre = scores[works].mean(axis=0)
        _, sizes, axes = np.linalg.svd(scores[works] - self._centre, full_matrices=False)
        self._whitener = axes.T / sizes * np.sqrt(works.sum())
        self._points, self._works = self._whitened(scores), works
        crowded = np.triu(cdist(self._points[works], self._points[works]) < _CLOSEST, 1).any(axis=0)
        kept, count = np.flatnonzero(works)[~crowded], scores.shape[1]
        degree = 1 + sum(len(kept) >= 1.5 * polynomial_terms(count, each) for each in (2, 3, 4))
        self._level = outputs[kept].mean(axis=0)
        self._spline = RBFInterpolator(
            self._points[kept],
            outputs[kept] - self._level,
            kernel="quintic" if degree > 1 else "cubic",
            degree=degree,
        )

    def __call__(self, scores: Floats) -> Floats:
        """A setting fails if the nearest call did."""
        points = self._whitened(scores)
        outputs = self._level + self._spline(points)
        if not self._works.all():
            outputs[~self._works[cdist(points, self._points).argmin(axis=1)]] = np.nan
        return outputs

    def _whitened(self, scores: Floats) -> Floats:
        return (scores - self._centre) @ self._whitener


@dataclass(frozen=True, kw_only=True)
class Surrogate(Simulator):
    """A patch about each setting that fits. The one with the nearest centre answers."""

    centres: Floats
    patches: Sequence[Patch]
    places: Integers
    """Where each row is among those that the patches give."""
    errors: Floats | None = None
    """(call, row): the model less the surrogate, at settings that it was not fitted to."""

    @classmethod
    def of(cls, real: Simulator, centres: Floats, scores: Floats, outputs: Floats) -> Surrogate:
        """A centre with too few calls about it is left to its neighbours."""
        works = ~np.isnan(outputs[:, 0])
        counts = np.bincount(_nearest(scores[works], centres), minlength=len(centres))
        centres = centres[counts >= min(2 * (scores.shape[1] + 1), counts.max())]
        nearest = _nearest(scores, centres)
        return cls(
            **vars(real),
            centres=centres,
            patches=[
                Patch(scores[nearest == j], outputs[nearest == j]) for j in range(len(centres))
            ],
            places=np.arange(len(real.rows)),
        )

    def __call__(self, scores: Floats) -> Floats:
        predicted = np.full((len(scores), len(self.rows)), np.nan)
        wanted = np.flatnonzero(np.isfinite(self.parameters.log_prior(scores)))
        nearest = _nearest(scores[wanted], self.centres)
        for index in np.unique(nearest):
            mine = wanted[nearest == index]
            predicted[mine] = self.patches[index](scores[mine])[:, self.places]
        return predicted

    def among(self, rows: Integers) -> Surrogate:
        return replace(self, rows=self.rows[rows], places=self.places[rows])

    def covariance_at(self, parameters: dict[str, float], rows: Integers) -> Floats:
        errors = (
            np.zeros((1, len(rows))) if self.errors is None else self.errors[:, self.places[rows]]
        )
        return errors.T @ errors / len(errors)


def _nearest(scores: Floats, centres: Floats) -> Integers:
    return cdist(scores, centres).argmin(axis=1)
