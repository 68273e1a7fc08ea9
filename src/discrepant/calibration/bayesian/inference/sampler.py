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
from discrepant.calibration.bayesian.model.posterior import FlawPosterior, SizesSummedOut
from discrepant.core.arrays import Booleans, Floats, Integers

CHAINS = 4
LEAST_EFFECTIVE, MOST_RHAT, MOST_DRIFT = 400, 1.02, 4.0
"""Draws that miss any of these have not converged."""

_AIM_EFFECTIVE, _AIM_RHAT, _AIM_DRIFT = 1_000, 1.01, 3.0
_PARTICLES = 64  # in each chain, for each ten parameters
_MOST_PARTICLES = 256
_DRAWS = 32  # of each particle
_WARM_UPS, _WARM_UP = 5, 3  # rounds, and the sweeps in each
_MOST_SWEEPS = 400
_MOST_THINNING = 8
_EFFECTIVE_SHARE = 0.5
_FIRST_BLUR = 4.0
_SHORTEST_STEP, _LONGEST_STEP = 1.03, 4  # the factors by which the blur may fall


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

    @cached_property
    def drift(self) -> Floats:
        """The change of each mean from the first half to the second, in standard errors.

        Populations that are all still on their way agree with each other, so R-hat misses this.
        """
        halves = self.scores.reshape(-1, 2, _DRAWS // 2, self.scores.shape[1]).mean(axis=2)
        changes = halves[:, 1] - halves[:, 0]
        return np.abs(changes.mean(axis=0)) / np.sqrt(changes.var(axis=0) / len(changes) + 1e-300)

    def thinned(self, about: int) -> ParticleDraws:
        """Enough for an average, when each draw costs a prediction."""
        kept = np.s_[:: len(self.scores) // about | 1]  # odd, so that it meets every sweep
        return ParticleDraws(self.scores[kept], self.sizes[kept], self.chance_flawed[kept])

    @property
    def settled(self) -> Booleans:
        return (
            (self.effective >= LEAST_EFFECTIVE)
            & (self.rhat <= MOST_RHAT)
            & (self.drift <= MOST_DRIFT)
        )

    @property
    def _by_chain(self) -> Floats:
        return self.scores.T.reshape(self.scores.shape[1], CHAINS, -1)


def sample(posterior: FlawPosterior, rng: np.random.Generator) -> ParticleDraws:
    """Draw in rounds, each guided by the last, until one suffices or the sweeps are spent."""
    particles = _annealed(posterior, CHAINS, rng)
    draws, thinning, spent = _warmed_up(particles), 1, 0
    while True:
        draws = _run(particles, draws.scores, _DRAWS, thinning)
        spent += _DRAWS * thinning
        shortfall = max(
            _AIM_EFFECTIVE / draws.effective.min(), (draws.rhat.max() - 1) / (_AIM_RHAT - 1)
        )
        if (shortfall <= 1 and draws.drift.max() <= _AIM_DRIFT) or spent >= _MOST_SWEEPS:
            return draws
        thinning = int(np.clip(np.ceil(thinning * shortfall), thinning, _MOST_THINNING))


def pilot_sample(posterior: FlawPosterior, rng: np.random.Generator) -> ParticleDraws:
    """A few rough draws."""
    return _warmed_up(_annealed(posterior, 1, rng))


def _warmed_up(particles: Particles) -> ParticleDraws:
    """The posterior can move in the path's last steps, and the proposals must follow it."""
    draws = _run(particles, particles.scores, _WARM_UP)
    for _ in range(_WARM_UPS - 1):
        draws = _run(particles, draws.scores, _WARM_UP)
    return draws


def _annealed(posterior: FlawPosterior, chains: int, rng: np.random.Generator) -> Particles:
    """Particles that have been brought from the prior to the posterior."""
    count = min(_PARTICLES * (1 + posterior.dimension // 10), _MOST_PARTICLES)
    count = max(count, 4 * posterior.dimension // chains)
    particles = Particles(posterior, chains * count, rng)
    for target, log_weights in _path(posterior, particles):
        particles.posterior = target
        particles.keep(_resampled(log_weights.reshape(chains, count), rng))
        mixture = Mixture.fitted(particles.scores, rng)
        for _ in range(1 + posterior.dimension // 7):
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


def _path(posterior: FlawPosterior, particles: Particles) -> Iterator[tuple[FlawPosterior, Floats]]:
    """Ever sharper posteriors, each with the log weights that lead there from the particles' own.

    A step is shortened until its weights leave enough effective particles. It must be short even
    if a longer one would pass: with precise data, the settings at which the model is sound are a
    needle that only small steps find, and without it all the weights would look even.
    """

    def log_likelihood(target: FlawPosterior) -> Floats:
        return SizesSummedOut(target, particles.residuals, particles.factors).log_likelihood

    now: Floats = np.zeros(len(particles.scores))
    sharpness, rise, finishing = 0.0, 1 / _FIRST_BLUR, False
    while True:
        target = posterior if finishing else replace(posterior, blur=1 / (sharpness + rise))
        logs = log_likelihood(target) - now
        weights = np.exp(logs - logs.max())
        too_uneven = weights.mean() ** 2 < _EFFECTIVE_SHARE * np.mean(weights**2)
        if too_uneven and rise > (_SHORTEST_STEP - 1) * sharpness:
            rise *= 1 if finishing else np.clip(0.9 / logs.std(), 0.01, 0.7)
            finishing = False
            continue
        yield target, logs
        if finishing:
            return
        sharpness += rise
        rise, now = (_LONGEST_STEP - 1) * sharpness, log_likelihood(target)
        finishing = bool(sharpness > posterior.flaw.max())  # the blur is now below the noise


def _resampled(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """Systematic resampling within each row."""
    chains, count = log_weights.shape
    totals = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    totals = totals / totals[:, -1:] + np.arange(chains)[:, np.newaxis]
    marks = (np.arange(chains * count) + np.repeat(rng.random(chains), count)) / count
    return np.searchsorted(totals.ravel(), marks)
