"""Every move leaves the posterior invariant.

Unknowns drawn from the prior, with data drawn given them, are draws from those data's posterior
(Geweke, 2004). So a right move changes the mean of no function of the two.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from discrepant.gp.blocks import nearest_neighbour_blocks, one_block
from discrepant.screening.inference.landscape import survey
from discrepant.screening.inference.least_squares import find_optima
from discrepant.screening.inference.linearisation import LinearFit, Tangent
from discrepant.screening.inference.moves import Chains
from discrepant.screening.inference.proposal import Proposal
from discrepant.screening.inference.rows import draw_readings
from discrepant.screening.model import priors
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import States
from studies import _prior

ROWS, CHAINS = 8, 1500
MOVES = {
    "whole jump": lambda chains: chains.jump(8, whole=True),
    "curved jump": lambda chains: chains.jump(5, whole=True, curve=True),
    "partial jump": lambda chains: chains.jump(3, whole=False),
    "flip": lambda chains: [chains.flip() for _ in range(4)],
    "walk": lambda chains: [chains.walk() for _ in range(3)],
    "walk of the parameters": lambda chains: chains.walk_parameters(4),
    "rows": lambda chains: chains.redraw_rows(),
}


@pytest.fixture(scope="module", autouse=True)
def many_outliers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(priors, "OUTLIERS_CHANCE", 0.4)
        for module in "model.priors", "inference.moves", "inference.laplace":
            patch.setattr(f"discrepant.screening.{module}.OUTLIER_SHARE", (1.0, 4.0))
        yield


@pytest.fixture(scope="module")
def joint(many_outliers):
    """A posterior, draws that each have data of their own, and a proposal made for other data."""
    rng = np.random.default_rng(0)
    problem = _prior.design(ROWS, rng)
    states = States.joined(*(_prior.draw(problem, rng) for _ in range(CHAINS)))
    observed = problem.simulator(np.zeros((1, 2)))[0] + np.r_[6, rng.standard_normal(ROWS - 1)]
    problem = replace(problem, observed=observed)
    optima = find_optima(problem.simulator, observed, problem.censored, rng)
    posterior, modes = survey(problem, _prior.prior_of(problem), optima, rng)
    proposal = Proposal.at_modes(posterior.prior, modes)
    return posterior, proposal.refitted(states.at(np.s_[:400]), posterior), states.at(np.s_[400:])


def statistics(posterior, states):
    live = posterior.prior.live(states.on)
    factors = posterior.factors(states)
    squares = (factors.whiten(posterior.residuals(states)[:, None]) ** 2).sum(axis=-1)
    outliers = np.count_nonzero(states.grades, axis=1), states.grades.sum(axis=1)
    squashed = np.tanh(np.c_[states.positions * live, states.scores] / 2)
    return np.c_[states.on, squashed, squashed**2, np.log(squares), *outliers]


def shifts(joint, move):
    """Each statistic's mean change in standard errors, and the share of chains that moved."""
    posterior, proposal, states = joint
    chains = Chains(
        posterior, proposal, states.at(np.arange(len(states.on))), np.random.default_rng(1)
    )
    move(chains)
    np.testing.assert_allclose(
        chains.log_densities, posterior.log_density(chains.states, posterior.factors(chains.states))
    )
    change = statistics(posterior, chains.states) - statistics(posterior, states)
    return np.abs(change.sum(0)) / np.sqrt((change**2).sum(0) + 1e-9), change.any(axis=1).mean()


BOUND = stats.norm.isf(0.01 / (2 * 52 * len(MOVES)))


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_a_move_leaves_the_posterior_invariant(joint, move):
    sizes, moved = shifts(joint, move)
    assert moved > 0.08
    assert sizes.max() < BOUND


@pytest.mark.parametrize(
    ("move", "density"), [("flip", "log_newborn"), ("whole jump", "log_joint")]
)
def test_a_move_with_a_wrong_density_is_caught(joint, monkeypatch, move, density):
    right = getattr(Proposal, density)
    monkeypatch.setattr(Proposal, density, lambda self, values: 0.3 * right(self, values))
    assert shifts(joint, MOVES[move])[0].max() > BOUND


def test_a_censored_reading_is_drawn_from_beyond_its_limit():
    rng = np.random.default_rng(0)
    sides = np.resize([-1, 1, 0], 3000)
    problem = replace(_prior.design(3000, rng), censored=sides, observed=np.ones(3000), scale=2.0)
    drawn = draw_readings(problem, np.ones(3000), np.full(3000, 0.5), np.full(3000, 0.25), rng)
    assert stats.kstest(drawn[sides < 0], stats.truncnorm(-np.inf, 1).cdf).pvalue > 0.001
    assert stats.kstest(drawn[sides > 0], stats.truncnorm(1, np.inf).cdf).pvalue > 0.001
    assert (drawn[sides == 0] == 1).all()


@pytest.mark.parametrize("blocked", [False, True])
def test_the_score_is_the_slope_of_the_restricted_likelihood(blocked):
    rng = np.random.default_rng(0)
    problem = _prior.design(60, rng)
    near = nearest_neighbour_blocks(problem.points, None, rng, block_rows=12, neighbours=10)
    posterior = Posterior(problem, _prior.prior_of(problem), near if blocked else one_block(60))
    state = _prior.draw(problem, rng)
    state.on[:], state.positions[:] = True, rng.normal(0, 0.3, state.positions.shape)
    tangent = Tangent.of(posterior, state)

    def fit(nudge):
        moved = state._replace(positions=state.positions + nudge)
        return LinearFit(posterior, moved, posterior.factors(moved), tangent)

    nudges = 1e-5 * np.eye(state.positions.size)
    expected = [(fit(nudge).log_marginal - fit(-nudge).log_marginal)[0] / 2e-5 for nudge in nudges]
    score = posterior.score(state, posterior.factors(state), fit(0).restricted_vectors())
    np.testing.assert_allclose(score.gradient, expected, rtol=1e-5, atol=1e-6)
