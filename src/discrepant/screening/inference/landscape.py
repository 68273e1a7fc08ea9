"""The modes of a posterior, from which it is sampled or, with many rows, approximated."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.gp.blocks import Blocks, nearest_neighbour_blocks, one_block
from discrepant.gp.kernel import EXPONENT, Kind
from discrepant.screening.inference.diagnostics import Diagnosis
from discrepant.screening.inference.laplace import Mode, find_mode
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.inference.linearisation import Tangent
from discrepant.screening.inference.moves import Chains
from discrepant.screening.inference.proposal import Proposal
from discrepant.screening.inference.rows import draw_readings
from discrepant.screening.inference.sampler import CHAINS, Draws, Sample
from discrepant.screening.inference.search import Search
from discrepant.screening.inference.starts import starts, state_at
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.priors import NOISE_FLOOR, Prior
from discrepant.screening.model.problem import OtherOutputs, ScreeningProblem
from discrepant.screening.model.unknowns import OUTLIERS, VARIANCES, States

DENSE_ROWS = 400
"""Above this many rows the likelihood is the nearest-neighbour one."""
_GROWTH = 8  # of the rows, from one stage of the search to the next
_IMPUTATIONS = 10
_APPROXIMATE_DRAWS, _APPROXIMATE_STATES = 500, 32


class Landscape(NamedTuple):
    """A posterior and its modes, the best first."""

    posterior: Posterior
    modes: list[Mode]

    @property
    def probabilities(self) -> Floats:
        return softmax([mode.log_evidence for mode in self.modes])

    def chains(self, rng: np.random.Generator) -> Chains:
        """They start at modes spread over those that carry the mass."""
        first = _systematic(self.probabilities, CHAINS)
        states = States.joined(*(self.modes[index].state for index in first))
        proposal = Proposal.at_modes(self.posterior.prior, self.modes)
        return Chains(self.posterior, proposal, states, rng)

    def approximation(self, rng: np.random.Generator) -> Sample:
        """Independent draws from Laplace's approximation, with the rows' unknowns held."""
        posterior, probabilities = self.posterior, self.probabilities
        labels = rng.permutation(_systematic(probabilities, CHAINS * _APPROXIMATE_DRAWS))
        on = np.array([mode.on for mode in self.modes])[labels]
        positions = np.empty((len(labels), posterior.layout.coordinates))
        scores, densities = (
            np.empty((len(labels), len(posterior.parameters.limits))),
            np.empty(len(labels)),
        )
        for label in np.unique(labels):
            mode, mine = self.modes[label], np.flatnonzero(labels == label)
            live = np.flatnonzero(posterior.prior.live(mode.on))
            white = rng.standard_normal((len(mine), len(live)))
            positions[mine] = mode.state.positions
            positions[np.ix_(mine, live)] += white @ np.linalg.cholesky(mode.covariance).T
            densities[mine] = mode.log_evidence - np.vecdot(white, white) / 2
            scores[mine] = _within_bounds(mode, posterior.parameters.limits, len(mine), rng)
        few = np.s_[:_APPROXIMATE_STATES]
        states = States.joined(*(self.modes[label].state for label in labels[few]))
        predicted = posterior.simulator(scores[few])
        works = ~np.isnan(predicted[:, 0])
        states.scores[works], states.predicted[works] = scores[few][works], predicted[works]
        states.positions[:] = positions[few]
        by_chain = np.arange(len(labels)).reshape(CHAINS, -1)
        draws = Draws(on[by_chain], positions[by_chain], scores[by_chain], densities[by_chain])
        unsettled = probabilities @ [not mode.settled for mode in self.modes] > 0.5
        errors = np.full(len(posterior.problem.kinds), 1 / len(labels))
        diagnosis = Diagnosis(errors, np.inf if unsettled else 0.0, np.zeros(scores.shape[1]))
        return Sample(draws, states, diagnosis)


def survey(
    problem: ScreeningProblem,
    prior: Prior,
    optima: Optima,
    rng: np.random.Generator,
    *,
    exponent: float = EXPONENT,
    report: Callable[[float], None] = lambda share: None,
) -> Landscape:
    """Search for the modes: on all the rows or, if they are many, on more and more of them."""
    first, *later = _stages(problem, rng)
    posterior = Posterior(problem.among(first), prior, one_block(len(first)), exponent)
    modes = _modes(posterior, starts(posterior, optima), optima, rng, hold_rows=False)
    for rows in later:
        report(len(posterior.problem.observed) / len(problem.observed))
        part = problem.among(rows)
        posterior = Posterior(part, prior, _blocks(posterior, part, modes, rng), exponent)
        # Outliers are found anew, so that a flaw in a few rows is seen before it is written off.
        best, state = modes[0].state, state_at(posterior, modes[0].state.scores[0])
        state = state._replace(on=best.on.copy(), positions=best.positions)
        state.on[0, OUTLIERS] = False
        modes = _modes(posterior, [state], optima, rng, hold_rows=rows is later[-1])
    return Landscape(posterior, modes)


def resurvey(
    earlier: list[Landscape],
    others: OtherOutputs,
    optima: Optima,
    far: Floats,
    rng: np.random.Generator,
) -> Landscape:
    """Search again, in the light of other outputs, which alone would choose the scores `far`."""
    last = earlier[-1].posterior
    posterior = Posterior(replace(last.problem, others=others), last.prior, last.pairs.blocks)
    begin = [landscape.modes[0].state for landscape in reversed(earlier)]
    plain, *flawed = starts(posterior, Optima(far[None], far))
    for state in flawed if len(earlier) == 1 else ():  # their variances are for the best fit
        state.positions[0, VARIANCES] += np.log(posterior.residuals(plain).var() + NOISE_FLOOR)
        begin.append(state)
    hold_rows = len(last.problem.observed) > DENSE_ROWS
    return Landscape(posterior, _modes(posterior, begin, optima, rng, hold_rows=hold_rows))


def _modes(
    posterior: Posterior,
    begin: list[States],
    optima: Optima,
    rng: np.random.Generator,
    *,
    hold_rows: bool,
) -> list[Mode]:
    """With `hold_rows`, the modes are compared under one set of grades, that of the best."""
    censored = posterior.problem.censored.any()
    if censored:
        readings = _imputed(posterior, begin[0], rng).readings
        begin = [state._replace(readings=readings) for state in begin]
    search = Search(posterior, regrade=True)
    search.explore(begin)
    if not search.modes:
        raise InputError("The likelihood cannot be computed. Are the residuals of a usable size?")
    best = search.modes[0].state
    if censored or (hold_rows and best.on[0, OUTLIERS]):
        search = Search(posterior, regrade=not hold_rows)
        search.explore([_imputed(posterior, best, rng) if censored else best])
    leaders = search.modes[:2]
    for scores in optima.scores if len(optima.scores) > 1 else ():
        there = state_at(posterior, scores)
        for mode in leaders:
            search.climb(mode.state._replace(scores=there.scores, predicted=there.predicted))
    return search.modes


def _imputed(posterior: Posterior, state: States, rng: np.random.Generator) -> States:
    """Values for the censored readings, by stochastic EM (Celeux and Diebolt, 1985)."""
    tangent = Tangent.of(posterior, state)
    for _ in range(_IMPUTATIONS):
        if (mode := find_mode(posterior, state, tangent, regrade=False)) is not None:
            errors = mode.errors, mode.error_variances
            readings = draw_readings(posterior.problem, state.readings[0], *errors, rng)
            state, tangent = mode.state._replace(readings=readings[None]), mode.tangent
    return state


def _stages(problem: ScreeningProblem, rng: np.random.Generator) -> list[Integers]:
    """Growing sets of rows, the last of them whole."""
    count = len(problem.observed)
    if count <= DENSE_ROWS:
        return [np.arange(count)]
    if problem.times is None:
        order = rng.permutation(count)
    else:  # short stretches of time, so that serial noise shows
        stretch = np.argsort(np.argsort(problem.times, kind="stable")) // 6
        order = np.argsort(rng.permutation(stretch.max() + 1)[stretch], kind="stable")
    sizes = [count]
    while sizes[0] > 2 * _GROWTH * DENSE_ROWS:
        sizes.insert(0, sizes[0] // _GROWTH)
    return [np.sort(order[:size]) for size in (DENSE_ROWS * 3 // 4, *sizes)]


def _blocks(
    posterior: Posterior, problem: ScreeningProblem, modes: list[Mode], rng: np.random.Generator
) -> Blocks:
    """Blocks in which neighbours are the rows that the best mode so far finds most correlated."""
    best = modes[0].state
    rates = posterior.values(best.on, best.positions)[0, posterior.layout.inputs]
    rates += 1e-3 * rates.max() or 1.0
    if problem.setting_inputs is not None:  # replicates must find each other
        rates = np.maximum(rates, 0.3 * rates.max() * problem.setting_inputs)
    columns = []
    for j in np.argsort(-rates)[:8]:  # a search tree is of little use in more dimensions
        values, reach = problem.points[:, j], rates[j] ** (1 / EXPONENT)
        if problem.kinds[j] == Kind.CIRCULAR:
            columns += [reach / 2 * turn(2 * np.pi * values) for turn in (np.cos, np.sin)]
        else:
            columns.append(reach * values)
    return nearest_neighbour_blocks(np.transpose(columns), problem.times, rng)


def _within_bounds(mode: Mode, limits: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Normal draws of the parameters. Those beyond a bound come last, and only if they must."""
    white = rng.standard_normal((len(limits), 8 * count))
    scores = mode.state.scores + np.linalg.solve(mode.parameter_root, white).T
    outside = (np.abs(scores) >= limits).any(axis=1)
    return scores[np.argsort(outside, kind="stable")[:count]].clip(-limits, limits)


def _systematic(probabilities: Floats, count: int) -> Integers:
    """Labels in as nearly these proportions as can be."""
    return np.searchsorted(probabilities.cumsum(), (np.arange(count) + 0.5) / count)
