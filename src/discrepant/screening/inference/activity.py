"""From draws to the probabilities of inputs, groups and models, with nothing enumerated.

Each draw gives every input a chance of being active, and given the draw the inputs are
independent. The chances are 0 or 1 but in `pips`, and the weights 1 but in its ratio estimator.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.model.priors import InclusionPrior


def slab_and_spike(rates: Floats, alpha: float, prior: Floats) -> tuple[Floats, Floats]:
    """The logs of tau and of (1 - tau) alpha rho^(alpha - 1), where a rate is -log(rho)."""
    return np.log(prior), np.log((1 - prior) * alpha) - (alpha - 1) * rates


@dataclass(frozen=True)
class Activity:
    chances: Floats
    """(chain, draw, input)"""
    weights: Floats
    """(chain, draw)"""

    @classmethod
    def of_chances(cls, chances: Booleans | Floats) -> Activity:
        return cls(chances.astype(float), np.ones(chances.shape[:2]))

    @classmethod
    def of_full_model(cls, rates: Floats, alpha: float, prior: Floats) -> Activity:
        """The ratio estimator of `pips`, from draws of -log(rho) with every input active.

        Its sum over all models factorises: with m = tau + (1 - tau) alpha rho^(alpha - 1), a draw
        weighs the product of m, and an input's chance is tau / m.
        """
        slab, spike = slab_and_spike(rates, alpha, prior)
        log_weights = np.logaddexp(slab, spike).sum(axis=-1)
        return cls(expit(slab - spike), np.exp(log_weights - log_weights.max()))

    def mean(self, values: Floats) -> Floats:
        """The weighted mean over chains and draws, which are the first two axes."""
        return np.tensordot(self.weights, values, 2) / self.weights.sum()

    def inclusion(self) -> Floats:
        return np.clip(self.mean(self.chances), 0, 1)

    def at_least_one(self, group: Booleans) -> float:
        return float(np.clip(1 - self.mean((1 - self.chances[..., group]).prod(axis=-1)), 0, 1))

    def effective_size(self) -> float:
        """How many equal weights these weights are worth."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    def chance_of(self, model: Booleans) -> Floats:
        """(chain, draw): the chance that exactly these inputs are active."""
        return np.where(model, self.chances, 1 - self.chances).prod(axis=-1)

    def bayes_factors(self, models: Booleans, prior: InclusionPrior, *, against: int) -> Floats:
        """The evidence for each row of `models`, relative to the row `against`."""
        with np.errstate(divide="ignore", invalid="ignore"):
            log_evidence = np.array(
                [
                    logsumexp(np.log(self.chance_of(model) * self.weights))
                    - prior.log_probability(model)
                    for model in models
                ]
            )
            return np.exp(log_evidence - log_evidence[against])

    def most_probable(self, count: int, rng: np.random.Generator) -> tuple[Booleans, Floats]:
        """The likeliest models and their probabilities. Candidates are found by sampling."""
        chances, weights = self.chances.reshape(self.weights.size, -1), self.weights.ravel()
        picked = chances[rng.choice(len(weights), 4000, p=weights / weights.sum())]
        models, seen = np.unique(rng.random(picked.shape) < picked, axis=0, return_counts=True)
        models = models[np.argsort(-seen, kind="stable")[: 2 * count]]
        probabilities = np.array([self.mean(self.chance_of(model)) for model in models])
        best = np.argsort(-probabilities, kind="stable")[:count]
        return models[best], probabilities[best]
