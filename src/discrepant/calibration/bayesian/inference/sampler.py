"""Sequential Monte Carlo (Del Moral and others 2006), and then many short chains.

The path from the prior gives every part a further discrepancy, the blur, and shrinks it to nothing.
Tempering the likelihood will not do, for it favours flaws over soundness until its last step.

The particles form populations that never exchange members, so that each reaches the posterior by
itself and they can be compared. Each population is one chain of the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from arviz_stats.base.array import array_stats
from scipy.special import ndtr

from discrepant.calibration.bayesian.inference.particles import Particles
from discrepant.calibration.bayesian.inference.proposal import Mixture
from discrepant.calibration.bayesian.model.posterior import Posterior, SizesSummedOut
from discrepant.core.arrays import Booleans, Floats, Integers

CHAINS = 4
LEAST_EFFECTIVE, MOST_RHAT = 400, 1.02
"""Draws that miss either have not converged."""

_AIM_EFFECTIVE, _AIM_RHAT = 1_000, 1.01
_PARTICLES = 64  # in each chain, for each ten parameters
_MOST_PARTICLES = 256
_DRAWS = 16  # of each particle
_WARM_UP = 4
_MOST_THINNING = 16
_EFFECTIVE_SHARE = 0.5
_FIRST_BLUR = 4.0
_LONGEST_STEP = 4  # the factor by which the blur may fall


@dataclass(frozen=True, eq=False)
class ParticleDraws:
    """The first axis is the draws: chain by chain, and within a chain particle by particle."""

    scores: Floats
    sizes: Integers
    """Each part's position in `SIZES`."""
    chance_flawed: Floats
    """Each part's, given the draw's parameters and factors."""

    @cached_property
    def points(self) -> Floats:
        """In the unit cube."""
        return ndtr(self.scores)

    @cached_property
    def effective(self) -> Floats:
        """Each parameter's effective sample size."""
        return array_stats.ess(self._by_chain, method="mean")

    @cached_property
    def rhat(self) -> Floats:
        return array_stats.rhat(self._by_chain, method="split")

    @property
    def settled(self) -> Booleans:
        return (self.effective >= LEAST_EFFECTIVE) & (self.rhat <= MOST_RHAT)

    @property
    def _by_chain(self) -> Floats:
        return self.scores.T.reshape(self.scores.shape[1], CHAINS, -1)


def sample(posterior: Posterior, rng: np.random.Generator) -> ParticleDraws:
    """Draw, with ever more sweeps between the draws, until they suffice or a limit is met."""
    particles = _annealed(posterior, CHAINS, rng)
    draws, thinning = _run(particles, particles.scores, _WARM_UP), 1
    while True:
        draws = _run(particles, draws.scores, _DRAWS, thinning)
        shortfall = max(
            _AIM_EFFECTIVE / draws.effective.min(), (draws.rhat.max() - 1) / (_AIM_RHAT - 1)
        )
        if shortfall <= 1 or thinning == _MOST_THINNING:
            return draws
        thinning = int(np.ceil(np.fmin(1.2 * thinning * shortfall, _MOST_THINNING)))


def pilot_sample(posterior: Posterior, rng: np.random.Generator) -> ParticleDraws:
    """A few rough draws."""
    particles = _annealed(posterior, 1, rng)
    return _run(particles, particles.scores, 2)


def _annealed(posterior: Posterior, chains: int, rng: np.random.Generator) -> Particles:
    """Particles that have been brought from the prior to the posterior."""
    count = min(_PARTICLES * (1 + posterior.dimension // 10), _MOST_PARTICLES)
    count = max(count, 4 * posterior.dimension // chains)
    particles = Particles(posterior, chains * count, rng)
    for target, log_weights in _path(posterior, particles):
        particles.posterior = target
        particles.keep(_resampled(log_weights.reshape(chains, count), rng))
        mixture = Mixture.fitted(particles.scores, rng)
        for _ in range(2 + posterior.dimension // 8):
            particles.sweep(mixture)
        particles.tune()
    return particles


def _run(particles: Particles, guides: Floats, count: int, thinning: int = 1) -> ParticleDraws:
    """The proposals are fitted to `guides` and then stay fixed, so that the chains are Markov."""
    mixture = Mixture.fitted(guides[:: -(-len(guides) // (400 * guides.shape[1]))], particles.rng)
    found = []
    for _ in range(count):
        for _ in range(thinning):
            summed, sizes = particles.sweep(mixture)
        found.append((particles.scores, sizes.T, summed.chance_flawed().T))
    particles.tune()
    stacks = (np.stack(each, axis=1) for each in zip(*found, strict=True))
    return ParticleDraws(*(stack.reshape(-1, stack.shape[2]) for stack in stacks))


def _path(posterior: Posterior, particles: Particles) -> Iterator[tuple[Posterior, Floats]]:
    """Ever sharper posteriors, each with the log weights that lead there from the particles' own.

    A step is shortened until its weights leave enough effective particles. It must be short even
    if a longer one would pass: with precise data, the settings at which the model is sound are a
    needle that only small steps find, and without it all the weights would look even.
    """

    def log_likelihood(target: Posterior) -> Floats:
        return SizesSummedOut(target, particles.residuals, particles.factors).log_likelihood

    sharpness, rise, now = 0.0, 1 / _FIRST_BLUR, np.zeros(len(particles.scores))
    finishing = False
    while True:
        target = posterior if finishing else replace(posterior, blur=1 / (sharpness + rise))
        logs = log_likelihood(target) - now
        weights = np.exp(logs - logs.max())
        if weights.mean() ** 2 < _EFFECTIVE_SHARE * np.mean(weights**2):
            rise *= 1 if finishing else np.clip(0.9 / logs.std(), 0.01, 0.7)
            finishing = False
            continue
        yield target, logs
        if finishing:
            return
        sharpness += rise
        rise, now = (_LONGEST_STEP - 1) * sharpness, log_likelihood(target)
        finishing = sharpness + rise > posterior.flaw.max()  # the blur is then below the noise


def _resampled(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """Systematic resampling within each row."""
    chains, count = log_weights.shape
    totals = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    totals = totals / totals[:, -1:] + np.arange(chains)[:, np.newaxis]
    marks = (np.arange(chains * count) + np.repeat(rng.random(chains), count)) / count
    return np.searchsorted(totals.ravel(), marks)
