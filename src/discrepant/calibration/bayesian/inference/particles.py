"""Many Markov chains, moved together by a partially collapsed Gibbs sampler."""

from typing import NamedTuple

import numpy as np

from discrepant.calibration.bayesian.inference.proposal import Mixture
from discrepant.calibration.bayesian.model.posterior import (
    FactorsIntegratedOut,
    FlawPosterior,
    SizesSummedOut,
)
from discrepant.core.arrays import Booleans, Floats, Integers

_ACCEPTANCE = 0.35


class _Candidates(NamedTuple):
    scores: Floats
    residuals: Floats
    log_ratio: Floats
    """Of the priors and the proposals."""
    afresh: Booleans


class Particles:
    """They start as draws from the prior, and move under whatever `posterior` then is."""

    def __init__(self, posterior: FlawPosterior, count: int, rng: np.random.Generator) -> None:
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
        new = self._propose(mixture)
        summed, rival = (
            SizesSummedOut(self.posterior, each.residuals, self.factors) for each in (self, new)
        )
        summed.adopt(rival, self._accept(new, rival.log_likelihood - summed.log_likelihood))
        sizes = summed.draw_sizes(self.rng)

        new, integrated = self._propose(mixture), FactorsIntegratedOut(self.posterior, sizes)
        before, after = map(integrated.log_likelihood, (self.residuals, new.residuals))
        self._accept(new, after - before)
        self.factors = integrated.draw_factors(self.residuals, self.rng)
        return summed, sizes

    def tune(self) -> None:
        """Fit the length of the steps, and the share of independent proposals, to their success."""
        stepped, independent = self._tally[1] / np.maximum(self._tally[0], 1)
        self._step = min(0.95, self._step * np.exp(2 * (stepped - _ACCEPTANCE)))
        self._independent = float(np.clip(3 * independent, 0.15, 0.85))
        self._tally[:] = 0

    def _propose(self, mixture: Mixture) -> _Candidates:
        posterior, rng, count = self.posterior, self.rng, len(self.scores)
        afresh = rng.random(count) < self._independent
        steps = np.where(afresh, 1, self._step * rng.uniform(0.3, 1, count))
        scores, log_ratio = mixture.propose(self.scores, steps, rng)
        log_ratio += posterior.log_prior(scores) - posterior.log_prior(self.scores)
        return _Candidates(scores, posterior.residuals(scores), log_ratio, afresh)

    def _accept(self, new: _Candidates, log_likelihood_ratio: Floats) -> Booleans:
        """By the rule of Metropolis and Hastings."""
        luck = self.rng.standard_exponential(len(self.scores))
        accepted = new.log_ratio + log_likelihood_ratio + luck > 0
        self.scores = np.where(accepted[:, np.newaxis], new.scores, self.scores)
        self.residuals = np.where(accepted, new.residuals, self.residuals)
        self._tally += np.bincount(new.afresh, minlength=2), np.bincount(new.afresh, accepted, 2)
        return accepted
