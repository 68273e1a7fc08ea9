"""Many Markov chains, moved together by a partially collapsed Gibbs sampler."""

from collections.abc import Callable

import numpy as np

from discrepant.calibration.bayesian.inference.proposal import Mixture
from discrepant.calibration.bayesian.model.posterior import (
    FactorsIntegratedOut,
    Posterior,
    SizesSummedOut,
)
from discrepant.core.arrays import Booleans, Floats, Integers

_ACCEPTANCE = 0.35


class Particles:
    """They start as draws from the prior, and move under whatever `posterior` then is."""

    def __init__(self, posterior: Posterior, count: int, rng: np.random.Generator) -> None:
        self.posterior, self.rng = posterior, rng
        self.scores = rng.standard_normal((count, posterior.dimension))
        self.factors: Floats = rng.standard_normal((posterior.loadings.shape[2], count))
        self.residuals = posterior.residuals(self.scores)
        self._step, self._independent = 0.7, 0.5
        self._tally = np.zeros((2, 2))  # proposed and accepted, by stepped and independent

    def keep(self, chosen: Integers) -> None:
        self.scores = self.scores[chosen]
        self.factors, self.residuals = self.factors[:, chosen], self.residuals[..., chosen]

    def sweep(self, mixture: Mixture) -> tuple[SizesSummedOut, Integers]:
        """Move the parameters with the sizes, and then with the factors."""
        self._move(mixture, lambda residuals: self._summed(residuals).log_likelihood)
        given = self._summed(self.residuals)
        sizes = given.draw_sizes(self.rng)
        integrated = FactorsIntegratedOut(self.posterior, sizes)
        self._move(mixture, integrated.log_likelihood)
        self.factors = integrated.draw_factors(self.residuals, self.rng)
        return given, sizes

    def tune(self) -> None:
        """Fit the length of the steps, and the share of independent proposals, to their success."""
        stepped, independent = self._tally[1] / np.maximum(self._tally[0], 1)
        self._step = min(0.95, self._step * np.exp(2 * (stepped - _ACCEPTANCE)))
        self._independent = float(np.clip(3 * independent, 0.15, 0.85))
        self._tally[:] = 0

    def _summed(self, residuals: Floats) -> SizesSummedOut:
        return SizesSummedOut(self.posterior, residuals, self.factors)

    def _move(self, mixture: Mixture, log_likelihood: Callable[[Floats], Floats]) -> None:
        """One Metropolis-Hastings step in the parameters."""
        posterior, rng, count = self.posterior, self.rng, len(self.scores)
        afresh = rng.random(count) < self._independent
        steps = np.where(afresh, 1, self._step * rng.uniform(0.3, 1, count))
        scores, log_ratio = mixture.propose(self.scores, steps, rng)
        residuals = posterior.residuals(scores)
        log_ratio += posterior.log_prior(scores) - posterior.log_prior(self.scores)
        log_ratio += log_likelihood(residuals) - log_likelihood(self.residuals)
        accepted: Booleans = -rng.standard_exponential(count) < log_ratio
        self.scores = np.where(accepted[:, np.newaxis], scores, self.scores)
        self.residuals = np.where(accepted, residuals, self.residuals)
        self._tally += np.bincount(afresh, minlength=2), np.bincount(afresh, accepted, 2)
