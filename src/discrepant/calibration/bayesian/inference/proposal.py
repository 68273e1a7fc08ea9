"""Proposals from a mixture of Student's t distributions, fitted to earlier draws.

A proposal is either an independent draw from the mixture, or a preconditioned Crank-Nicolson step
within one of its components (Cotter and others 2013). Both leave the mixture unchanged, so one
acceptance ratio serves, and the step still works where the mixture fits badly.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from discrepant.calibration.bayesian.model.posterior import categorical
from discrepant.core.arrays import Floats

_MOST_COMPONENTS = 6
_DRAWS_A_PARAMETER = 15  # for each component
_ITERATIONS = 8
_FREEDOM = 12
_DEFENSIVE = np.array([0.12, 0.02])  # the weights of a wider copy of the whole, and of the prior
_WIDER = 1.4


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats
    means: Floats
    roots: Floats
    """The lower Cholesky factor of each covariance."""

    @classmethod
    def fitted(cls, draws: Floats, rng: np.random.Generator) -> Self:
        """By expectation-maximisation, with two defensive components added."""
        count, dimension = draws.shape
        components = int(np.clip(count / dimension / _DRAWS_A_PARAMETER, 1, _MOST_COMPONENTS))
        whole = mixture = cls._maximised(draws, np.ones((1, count)))
        if components > 1:
            centres = draws[rng.choice(count, components, replace=False)]
            mixture = cls(np.ones(components), centres, whole.roots.repeat(components, axis=0))
            for _ in range(_ITERATIONS):
                mixture = cls._maximised(draws, mixture.densities(draws)[1])
        return cls(
            np.append((1 - _DEFENSIVE.sum()) * mixture.weights, _DEFENSIVE),
            np.vstack([mixture.means, whole.means, np.zeros(dimension)]),
            np.concatenate([mixture.roots, _WIDER * whole.roots, [np.eye(dimension)]]),
        )

    @classmethod
    def _maximised(cls, draws: Floats, membership: Floats) -> Self:
        """Each covariance is shrunk towards the mean of all, as if by a draw a parameter."""
        dimension = draws.shape[1]
        counts = membership.sum(axis=1) + 1e-9
        means = membership @ draws / counts[:, np.newaxis]
        centred = draws - means[:, np.newaxis]
        scatter = (centred * membership[..., np.newaxis]).mT @ centred
        pooled = scatter.sum(axis=0) / len(draws)
        pooled += np.diag(1e-9 * pooled.diagonal() + 1e-20)
        covariances = (scatter + dimension * pooled) / (counts + dimension).reshape(-1, 1, 1)
        return cls(counts / counts.sum(), means, np.linalg.cholesky(covariances))

    def densities(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The log density at each point; then by component, its shares and squared distances."""
        white = self._whiteners @ (points.T - self.means[..., np.newaxis])
        squares = np.einsum("kjn,kjn->kn", white, white)
        logs = self._log_heights - (_FREEDOM + points.shape[1]) / 2 * np.log(_FREEDOM + squares)
        peak = logs.max(axis=0)
        shares = np.exp(np.maximum(logs - peak, -80))
        total = shares.sum(axis=0)
        return peak + np.log(total), shares / total, squares

    def propose(
        self, points: Floats, steps: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """New points, and the log of the Hastings ratio. A step of 1 forgets the old point."""
        (count, dimension), stepping = points.shape, steps < 1
        before, shares, squares = self.densities(points)
        chosen = categorical(np.where(stepping, shares, self.weights[:, np.newaxis]), rng)
        # Student's t is a Gaussian of random scale, which is drawn given the old point or not.
        variances = _FREEDOM + stepping * squares[chosen, np.arange(count)]
        variances /= rng.chisquare(_FREEDOM + stepping * dimension)
        noise = np.matvec(self.roots[chosen], rng.standard_normal(points.shape))
        means = self.means[chosen]
        proposed = means + np.sqrt(1 - steps**2)[:, np.newaxis] * (points - means)
        proposed += (steps * np.sqrt(variances))[:, np.newaxis] * noise
        return proposed, before - self.densities(proposed)[0]

    @cached_property
    def _whiteners(self) -> Floats:
        return np.linalg.inv(self.roots)

    @cached_property
    def _log_heights(self) -> Floats:
        diagonals = self.roots.diagonal(axis1=1, axis2=2)
        return (np.log(self.weights) - np.log(diagonals).sum(axis=1))[:, np.newaxis]
