"""The moves of the chains, made by all of them at once. Each leaves the posterior invariant."""

import numpy as np
from scipy.linalg.lapack import dpotrs

from discrepant.core.arrays import Floats
from discrepant.screening.inference.linearisation import LinearFit, curved, straightened
from discrepant.screening.inference.proposal import Proposal
from discrepant.screening.inference.rows import draw_labels, draw_readings, grade_chances
from discrepant.screening.inference.student import log_student, student_scales
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.priors import OUTLIER_SHARE
from discrepant.screening.model.unknowns import INFLATIONS, OFFSET, OUTLIERS, States

_READING_STEPS = 12


class Chains:
    """The present state of every chain."""

    def __init__(
        self, posterior: Posterior, proposal: Proposal, states: States, rng: np.random.Generator
    ) -> None:
        self.posterior, self.proposal, self.states, self.rng = posterior, proposal, states, rng
        self.log_densities = posterior.log_density(states, posterior.factors(states))

    def jump(self, steps: int, *, whole: bool, curve: bool = False) -> tuple[States, Floats, float]:
        """Steps of an independence sampler (Tierney, 1994), whose proposals are one batch.

        They are for the switches and coordinates and, if `whole`, the parameters and grades too.
        With `curve` the parameters follow the simulator's curvature, for many more of its calls.
        This gives the (step, chain) states, their log densities, and the share that were accepted.
        """
        posterior, proposal, rng, now = self.posterior, self.proposal, self.rng, self.states
        count = len(now.on)
        both, new = now.at(np.tile(np.arange(count), steps + 1)), np.s_[count:]
        if whole:
            chances = np.tile(proposal.weights, (len(both.on), 1))
            chances[:count] = _normalised(proposal.log_joint(now))
        else:
            chances = np.tile(_normalised(proposal.log_others(now)), (steps + 1, 1))
        labels = draw_labels(chances, rng)
        both.on[new], both.positions[new] = proposal.draw(labels[new], rng)
        if whole:
            both.grades[new] = proposal.draw_grades(labels[new], rng)
        factors, log_weights = posterior.factors(both), np.zeros(len(labels))

        if whole and both.scores.size:
            # The label is an auxiliary variable, so only its own linearisation is needed.
            guide = LinearFit(posterior, both, factors, proposal.tangents.at(labels))
            log_weights -= self._draw_parameters(both, guide, curve)
            log_weights += proposal.log_nearness(both.scores)[np.arange(len(labels)), labels]
        densities = posterior.log_density(both, factors)
        with np.errstate(invalid="ignore"):  # a state that no component covers stays where it is
            log_weights += densities - np.logaddexp.reduce(proposal.log_joint(both), axis=1)

        path, weights = np.arange(len(labels)).reshape(-1, count), log_weights.tolist()
        slack, accepted = rng.standard_exponential(len(labels)).tolist(), 0
        for chain in range(count):
            held = chain
            for step in range(1, steps + 1):
                if weights[offered := step * count + chain] + slack[offered] > weights[held]:
                    held, accepted = offered, accepted + 1
                path[step, chain] = held
        self.states, self.log_densities = both.at(path[-1]), densities[path[-1]]
        return both.at(path[1:]), densities[path[1:]], accepted / (steps * count)

    def _draw_parameters(self, both: States, guide: LinearFit, curve: bool) -> Floats:
        """Fill in the parameters of the new states, and give the log density of all."""
        simulator, count = self.posterior.simulator, len(self.states.on)
        old, new = np.s_[:count], np.s_[count:]
        held = both.scores.copy()
        straight = straightened(simulator, guide, held, both.predicted)[0] if curve else held
        white = np.matvec(guide.root, straight - guide.mean)
        fresh, size = white[new].shape
        white[new] = self.rng.standard_normal((fresh, size))
        white[new] *= student_scales(size, (fresh, 1), self.rng)
        scores = guide.mean + np.matvec(guide.inverse_root, white)
        log_densities = guide.log_root + log_student(np.vecdot(white, white), size)
        if curve:
            scores, log_determinants = curved(simulator, guide, scores)
            missed = np.linalg.norm(np.matvec(guide.root, scores - held), axis=1)
            log_densities += log_determinants
            log_densities[old][~(missed[old] < 1)] = -np.inf  # it could not have been proposed
        both.predicted[new] = simulator(scores[new])
        both.scores[new] = np.where(np.isnan(scores), held, scores)[new]
        return log_densities

    def flip(self) -> None:
        """Change one switch, or two inputs' at once: a reversible jump (Green, 1995)."""
        prior, rng, now = self.posterior.prior, self.rng, self.states
        free = np.flatnonzero(prior.free)
        inputs, on = free[free < prior.layout.inputs.stop], now.on.copy()
        if not len(free):
            return
        for switches in on:
            kind = rng.random()
            if kind < 0.25 and len(inputs) > 1:
                switches[rng.permutation(inputs)[:2]] ^= True
            else:
                among = inputs if kind < 0.7 and len(inputs) else free
                switches[among[rng.integers(len(among))]] ^= True
            if kind > 0.6 and prior.free[OFFSET] and rng.random() < 0.3:
                switches[OFFSET] ^= True  # an offset alone gives way to a discrepancy, or returns
        was, will = prior.live(now.on), prior.live(on)
        positions = np.where(was, now.positions, self.proposal.newborn(len(on), rng))
        log_odds = (self.proposal.log_newborn(positions) * (was * 1.0 - will)).sum(axis=1)
        self._offer(now._replace(on=on, positions=positions), log_odds)

    def walk(self) -> None:
        """A random-walk step in the coordinates."""
        now, rng = self.states, self.rng
        live = self.posterior.prior.live(now.on).sum(axis=1)
        sizes = 2.4 / np.sqrt(live) * np.exp(rng.uniform(-1, 0.3, len(live)))
        steps = sizes[:, None] * self.proposal.steps(now.on, rng)
        self._offer(now._replace(positions=now.positions + steps), 0.0)

    def walk_parameters(self, steps: int) -> None:
        """Random-walk steps in the parameters, short and long. They need no new factorisation."""
        posterior, rng, now = self.posterior, self.rng, self.states
        factors, tangents = posterior.factors(now), self.proposal.tangents
        guide = LinearFit(posterior, now, factors, tangents.at(self.proposal.nearest(now.on)))
        for _ in range(steps):
            white = rng.standard_normal(now.scores.shape) / np.sqrt(now.scores.shape[1])
            white *= np.exp(rng.uniform(-1, 2, (len(white), 1)))
            scores = now.scores + np.matvec(guide.inverse_root, white)
            new = now._replace(scores=scores, predicted=posterior.simulator(scores))
            self._accept(new, posterior.log_density(new, factors), 0.0)

    def redraw_rows(self) -> None:
        """Gibbs steps for the grades and the censored readings, by way of the white noise.

        That is drawn by Matheron's rule, which needs the likelihood in one block.
        """
        posterior, rng = self.posterior, self.rng
        wanted = np.flatnonzero(self.states.on[:, OUTLIERS] | posterior.problem.censored.any())
        if not len(wanted):
            return
        now = self.states.at(wanted)
        values = posterior.values(now.on, now.positions)
        variances = posterior.white_variances(values, now.grades)
        factors, smooth = (posterior.factors_with(values, part * variances) for part in (1, 0))
        offset = posterior.offset_fit(now, factors)
        offsets, problem = rng.normal(offset.mean, offset.sd), posterior.problem
        for chain, (readings, grades) in enumerate(zip(now.readings, now.grades, strict=True)):
            variance, lower = variances[chain], factors.lowers.get(chain)
            # A censored reading moves only as far as the white noise, so it takes many steps.
            for _ in range(_READING_STEPS if lower and problem.censored.any() else 1):
                noise = (readings - now.predicted[chain]) / problem.scale - offsets[chain]
                if lower:
                    white, rest = rng.standard_normal((2, len(noise)))
                    white *= np.sqrt(variance)
                    gap = noise - white - smooth.lowers[chain][0] @ rest
                    noise = white + variance * dpotrs(lower[0], np.asarray(gap, float), lower=1)[0]
                drawn = draw_readings(problem, readings, noise, variance, rng)
                noise += (drawn - readings) / problem.scale
                readings[:] = drawn
            if now.on[chain, OUTLIERS]:
                plain, count = variance / INFLATIONS[grades] ** 2, np.count_nonzero(grades)
                share = rng.beta(OUTLIER_SHARE[0] + count, OUTLIER_SHARE[1] + len(grades) - count)
                grades[:] = draw_labels(grade_chances(noise, plain, 0.0, share), rng)
        self.states.grades[wanted], self.states.readings[wanted] = now.grades, now.readings
        self.log_densities[wanted] = posterior.log_density(now, posterior.factors(now))

    def _offer(self, new: States, log_odds: Floats | float) -> None:
        self._accept(new, self.posterior.log_density(new, self.posterior.factors(new)), log_odds)

    def _accept(self, new: States, densities: Floats, log_odds: Floats | float) -> None:
        slack = self.rng.standard_exponential(len(densities))
        taken = np.flatnonzero(densities + log_odds + slack > self.log_densities)
        for held, offered in zip(self.states, new, strict=True):
            held[taken] = offered[taken]
        self.log_densities[taken] = densities[taken]


def _normalised(log_weights: Floats) -> Floats:
    floored = np.maximum(log_weights, -1e300)
    return np.exp(floored - floored.max(axis=1, keepdims=True))
