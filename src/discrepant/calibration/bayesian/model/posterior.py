"""The posterior of `calibrate`, as docs/calibrate-methods.md states it.

Each part g of the observations has been reduced to a few summaries j, in units in which

    observed[g, j] = response(x)[g, j] + loadings[g, j] @ w + Normal(0, 1 + size[g]² flaw[g, j])

    x ~ Normal(0, I)      the parameters, as normal scores of their priors
    w ~ Normal(0, I)      the factors: the noise that the parts have in common
    size[g] = 0           with probability 1 - share: the part is sound
    size[g] ~ SIZE_PRIOR  otherwise: its discrepancy, over the spread of the members
    share ~ SHARE_PRIOR

and `remainder[g]` is the log likelihood of each size, given what the summaries leave out.

The discrepancy is integrated out above. Given the factors, the sizes and the share can be summed
out too, and given the sizes, the factors can. The sampler alternates between those two forms.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers

SIZES = np.array([0, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 64, 1e3, 1e5, 1e8])
SIZE_PRIOR = np.array([5, 10, 18, 21, 18, 12, 7, 4, 2, 1, 1, 1]) / 100
"""Of the sizes after the first."""
SHARES = np.array([0.02, 0.1, 0.3, 0.9])
SHARE_PRIOR = np.array([0.35, 0.35, 0.22, 0.08])


@dataclass(frozen=True, eq=False)
class FlawPosterior:
    """Arrays are parts by summaries, padded with zeros. Those of many draws have the draws last."""

    dimension: int
    response: Callable[[Floats], Floats]
    """From draws by parameters to parts by summaries by draws."""
    observed: Floats
    loadings: Floats
    """Parts by summaries by factors."""
    flaw: Floats
    remainder: Floats
    """Parts by sizes."""
    blur: float = 0.0
    """Added to the square of every size, while the sampler closes in."""

    def residuals(self, scores: Floats) -> Floats:
        return self.observed[..., np.newaxis] - self.response(scores)

    def log_prior(self, scores: Floats) -> Floats:
        return -0.5 * np.einsum("ij,ij->i", scores, scores)

    def by_size(self, residuals: Floats, factors: Floats) -> Floats:
        """The log likelihood of each part's summaries at each size: parts by sizes by draws."""
        own = residuals - np.tensordot(self.loadings, factors, 1)
        return (-0.5 * self.precisions) @ own**2 + self._log_normaliser

    @cached_property
    def precisions(self) -> Floats:
        """Parts by sizes by summaries."""
        return 1 / (1 + (SIZES[:, np.newaxis] ** 2 + self.blur) * self.flaw[:, np.newaxis])

    @cached_property
    def loading_products(self) -> Floats:
        """Each summary's outer product of its loadings, flattened."""
        rows = self.loadings.reshape(self.observed.size, -1)
        return np.einsum("ij,ik->ijk", rows, rows).reshape(len(rows), -1)

    @cached_property
    def _log_normaliser(self) -> Floats:
        return 0.5 * np.log(self.precisions).sum(axis=2, keepdims=True)


class SizesSummedOut:
    """The likelihood of the parameters, which gave these residuals, and of the factors."""

    def __init__(self, posterior: FlawPosterior, residuals: Floats, factors: Floats) -> None:
        logs = posterior.by_size(residuals, factors)
        logs += (posterior.remainder + np.log([1, *SIZE_PRIOR]))[..., np.newaxis]
        peak = logs.max(axis=1, keepdims=True)
        logs -= peak
        self._sizes = np.exp(np.maximum(logs, -80).astype(np.float32))  # underflow is slow
        self._sound, self._flawed = self._sizes[:, 0], self._sizes[:, 1:].sum(axis=1)
        shares = SHARES[:, np.newaxis, np.newaxis].astype(np.float32)
        by_share = np.log((1 - shares) * self._sound + shares * self._flawed).sum(1, dtype=float)
        by_share += np.log(SHARE_PRIOR)[:, np.newaxis]
        total = np.logaddexp.reduce(by_share)
        self._shares = np.exp(by_share - total)
        self.log_likelihood: Floats = total + peak.sum(axis=(0, 1))

    def adopt(self, other: SizesSummedOut, draws: Booleans) -> None:
        """Take the other's values at these draws."""
        for name in "_sizes", "_flawed", "_shares", "log_likelihood":
            np.copyto(getattr(self, name), getattr(other, name), where=draws)

    def chance_flawed(self) -> Floats:
        """Parts by draws."""
        shares = SHARES[:, np.newaxis, np.newaxis]
        flawed = shares * self._flawed
        return np.einsum("sn,sgn->gn", self._shares, flawed / (flawed + (1 - shares) * self._sound))

    def draw_sizes(self, rng: np.random.Generator) -> Integers:
        """Positions in `SIZES`, as parts by draws."""
        share = SHARES[categorical(self._shares, rng)]
        weights = np.moveaxis(self._sizes, 1, 0).copy()
        weights[0] *= (1 - share) / share
        return categorical(weights, rng)


class FactorsIntegratedOut:
    """The likelihood of the parameters, up to a term that depends on the sizes alone."""

    def __init__(self, posterior: FlawPosterior, sizes: Integers) -> None:
        self._loadings = posterior.loadings.reshape(posterior.observed.size, -1)
        count = self._loadings.shape[1]
        chosen = posterior.precisions[np.arange(len(sizes))[:, np.newaxis], sizes]
        self._precisions = chosen.mT.reshape(len(self._loadings), -1)
        precision = self._precisions.T @ posterior.loading_products
        self._covariance = np.linalg.inv(precision.reshape(-1, count, count) + np.eye(count))

    def log_likelihood(self, residuals: Floats) -> Floats:
        """By the Woodbury identity, with the factors' mean put in, which loses no digits."""
        residuals = residuals.reshape(self._precisions.shape)
        factors = self._solve(self._loadings.T @ (self._precisions * residuals))
        own = residuals - self._loadings @ factors
        return -0.5 * (np.sum(self._precisions * own**2, axis=0) + np.sum(factors**2, axis=0))

    def draw_factors(self, residuals: Floats, rng: np.random.Generator) -> Floats:
        """Factors by draws: the mean, had the data and the prior been perturbed by their noise."""
        weighted = self._precisions * residuals.reshape(self._precisions.shape)
        weighted += np.sqrt(self._precisions) * rng.standard_normal(weighted.shape)
        pull = self._loadings.T @ weighted
        return self._solve(pull + rng.standard_normal(pull.shape))

    def _solve(self, pull: Floats) -> Floats:
        return np.matvec(self._covariance, pull.T).T


def categorical(weights: Floats, rng: np.random.Generator) -> Integers:
    """A position along the first axis, in proportion to the weights."""
    left = rng.random(weights.shape[1:]) * weights.sum(axis=0, dtype=float)
    chosen = np.zeros(left.shape, int)
    for weight in weights[:-1]:
        left -= weight
        chosen += left > 0
    return chosen
