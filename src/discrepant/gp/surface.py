"""The posterior of a Gaussian process once its hyperparameters are fixed.

The process is written as a sum over pivot rows, chosen by a pivoted Cholesky factorisation. With
few rows the pivots capture all of it. With many, their number is capped, the cost is linear in
the rows, and what they miss counts as noise on the data and as uncertainty on predictions.
"""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpstrf

from discrepant.core.arrays import Floats, Integers
from discrepant.gp.kernel import correlation, envelope_shapes
from discrepant.gp.likelihood import Factors

_ROWS_AT_ONCE = 4096


class Surface:
    """A process, plus a free constant if `has_offset`, seen through noise.

    Its size is 1, times for each input the exponential of its `envelopes` on `envelope_shapes`.
    """

    def __init__(
        self,
        points: Floats,
        values: Floats,
        *,
        rates: Floats,
        envelopes: Floats,
        kinds: Sequence[int],
        exponent: float,
        has_offset: bool,
        candidates: Integers,
        tolerance: float,
        noise: Callable[[Floats], Factors],
    ) -> None:
        """`noise` factorises the noise's covariance with a further diagonal.

        Pivots are taken from `candidates` until no variance above `tolerance` is left among them.
        With no candidates there is no process.
        """
        self.rates, self.kinds, self.exponent = rates, kinds, exponent
        self._has_offset, self._envelopes = has_offset, envelopes
        among = self._covariance(points[candidates], points[candidates])
        root, order, rank = among, candidates, 0
        if len(candidates):
            root, order, rank, _ = dpstrf(np.asarray(among, float), tol=tolerance, lower=1)
        self.pivots = points[candidates[order[:rank] - 1]]
        self._root = np.tril(root[:rank, :rank])

        self._features, self._leftover = self._features_at(points)
        self._whitener = noise(self._leftover).whitener()
        self._white = self._whitener @ self._features
        precision = self._white.T @ self._white
        diagonal = np.einsum("ii->i", precision)
        diagonal *= 1 + 1e-13
        diagonal[:rank] += 1
        self._precision_root = cholesky(precision, lower=True, check_finite=False)
        self._values = values
        pull = self._white.T @ (self._whitener @ values)
        self._coefficients = cho_solve((self._precision_root, True), pull, check_finite=False)
        self.pivot_weights = _solve(self._root, self._coefficients[:rank], trans="T")
        """The mean, less the offset, is the covariance with the pivots times these."""

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and variance at new points, offset included."""
        features, leftover = self._features_at(points)
        return features @ self._coefficients, self._variance(features) + leftover

    def contrast(self, covariances: Floats, prior_variances: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of contrasts, from their prior covariances with the pivots."""
        features, leftover = self._project(covariances, prior_variances, offset=0.0)
        return features @ self._coefficients, self._variance(features) + leftover

    def on_data(self) -> tuple[Floats, Floats]:
        """The mean and variance on the data's rows."""
        return self._features @ self._coefficients, self._variance(self._features)

    def average(self) -> tuple[float, float]:
        """The mean and variance of the average over the data's rows."""
        features = self._features.mean(axis=0, keepdims=True)
        return (features @ self._coefficients).item(), self._variance(features).item()

    def draw_sums(self, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
        """(draw, sum): draws of sums over the data's rows, with these (sum, row) weights."""
        white = rng.standard_normal((len(self._coefficients), count))
        drawn = self._coefficients + _solve(self._precision_root, white, trans="T").T
        return drawn @ (weights @ self._features).T

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """The mean and variance on each row, from all the other rows."""
        whitener, fitted = self._whitener, self._features @ self._coefficients
        own = _solve(self._precision_root, self._features.T)
        through_noise = _solve(self._precision_root, (whitener.T @ self._white).T)
        noise_precision = (whitener * whitener).sum(axis=0)
        # The diagonal of the inverse covariance, and that inverse times the values.
        inverse = noise_precision - _squares(through_noise)
        inverse = np.maximum(inverse, 1e-14 * noise_precision)
        pull = whitener.T @ (whitener @ (self._values - fitted))
        influence = np.einsum("ij,ij->j", own, through_noise)
        variance = _squares(own) + influence**2 / inverse + self._leftover
        return fitted - influence * pull / inverse, variance

    def size_along(self, j: int, values: Floats) -> Floats:
        """Input j's factor in the size."""
        return np.exp(envelope_shapes(values) @ self._envelopes[j])

    def _sizes(self, points: Floats) -> Floats:
        return np.exp(np.tensordot(envelope_shapes(points), self._envelopes, 2))

    def _covariance(self, points: Floats, others: Floats) -> Floats:
        covariance = correlation(points, others, self.rates, self.kinds, self.exponent)
        if self._envelopes.any():
            covariance *= np.outer(self._sizes(points), self._sizes(others))
        return covariance

    def _features_at(self, points: Floats) -> tuple[Floats, Floats]:
        features = np.empty((len(points), len(self.pivots) + self._has_offset))
        leftover = np.empty(len(points))
        for start in range(0, len(points), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            near = self._covariance(points[part], self.pivots)
            prior = self._sizes(points[part]) ** 2
            features[part], leftover[part] = self._project(near, prior, offset=1.0)
        return features, leftover

    def _project(self, near: Floats, prior: Floats, *, offset: float) -> tuple[Floats, Floats]:
        features = _solve(self._root, near.T)
        leftover = np.maximum(prior - _squares(features), 0) * (len(self.pivots) > 0)
        constant = np.full((len(near), int(self._has_offset)), offset)
        return np.hstack([features.T, constant]), leftover

    def _variance(self, features: Floats) -> Floats:
        return _squares(_solve(self._precision_root, features.T))


def _solve(lower: Floats, right: Floats, trans: Literal["N", "T"] = "N") -> Floats:
    return solve_triangular(lower, right, lower=True, trans=trans, check_finite=False)


def _squares(columns: Floats) -> Floats:
    return np.einsum("ij,ij->j", columns, columns)
