"""The posterior of `calibrate` and its sampler, against dense formulas and quadrature."""

import itertools

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from discrepant.calibration.bayesian.inference.proposal import Mixture
from discrepant.calibration.bayesian.inference.sampler import ParticleDraws, sample
from discrepant.calibration.bayesian.model import posterior as model
from discrepant.calibration.bayesian.model.noise import FactorNoise, inflation
from discrepant.calibration.bayesian.model.posterior import SIZES, FlawPosterior

ALLOWED = [0, 3, 6]


def curved(scores):
    """Four parts of two summaries. The sign of the second parameter is nearly open."""
    a, b = scores.T
    return 3 * np.array([[a, b**2], [a + b**2, 0.1 * b], [np.sin(a), a], [b**2 - a, 0 * a]])


def small_posterior():
    rng = np.random.default_rng(0)
    observed = curved(np.array([[0.5, 1.0]]))[..., 0] + [[0, 0], [4, 2], [0, 0], [1, 0]]
    remainder = np.full((4, len(SIZES)), -np.inf)
    remainder[:, ALLOWED] = rng.normal(size=(4, len(ALLOWED)))
    loadings, flaw = rng.normal(size=(4, 2, 2)), rng.uniform(5, 30, (4, 2))
    return FlawPosterior(2, curved, observed, loadings, flaw, remainder)


def by_quadrature(posterior):
    """The model in the manual, with dense covariances and every combination of sizes."""
    grid = np.array([*itertools.product(np.linspace(-4, 4, 61), repeat=2)])
    residuals = posterior.residuals(grid).reshape(8, -1).T
    loadings = posterior.loadings.reshape(8, -1)
    combinations, weights = np.array([*itertools.product(ALLOWED, repeat=4)]), []
    for sizes in combinations:
        flawed = sizes > 0
        shares = model.SHARES ** flawed.sum() * (1 - model.SHARES) ** np.sum(~flawed)
        prior = model.SHARE_PRIOR @ shares * model.SIZE_PRIOR[sizes[flawed] - 1].prod()
        prior *= np.exp(posterior.remainder[range(4), sizes].sum() - np.sum(grid**2, axis=1) / 2)
        own = 1 + SIZES[sizes, np.newaxis] ** 2 * posterior.flaw
        covariance = loadings @ loadings.T + np.diag(own.ravel())
        weights.append(prior * multivariate_normal(cov=covariance).pdf(residuals))
    weights = np.array(weights) / np.sum(weights)
    return grid, weights.sum(axis=0), weights.sum(axis=1) @ (combinations > 0)


def test_the_draws_agree_with_quadrature():
    posterior = small_posterior()
    grid, weights, flawed = by_quadrature(posterior)
    draws = sample(posterior, np.random.default_rng(0))
    assert draws.settled.all()
    assert 0.2 < weights[grid[:, 1] < 0].sum() < 0.8
    error = 4 / np.sqrt(draws.effective.min())
    for power in 1, 2:
        found = draws.scores**power
        assert (abs(found.mean(axis=0) - weights @ grid**power) < error * found.std(axis=0)).all()
    np.testing.assert_allclose(draws.chance_flawed.mean(axis=0), flawed, atol=error / 2)
    np.testing.assert_allclose(np.mean(draws.sizes > 0, axis=0), flawed, atol=error / 2)


def test_precise_data_do_not_hide_a_sound_model():
    """The sound settings fill a billionth of the prior, and flaws would explain any other."""
    slopes = 1e3 * np.random.default_rng(0).normal(size=(7, 1, 3))
    truth = np.array([0.3, -1.0, 0.6])
    flaw, remainder = np.sum(slopes**2, axis=2), np.zeros((7, len(SIZES)))
    posterior = FlawPosterior(
        3, lambda x: slopes @ x.T, slopes @ truth, 0 * slopes, flaw, remainder
    )
    draws = sample(posterior, np.random.default_rng(0))
    sd = np.sqrt(np.linalg.inv(slopes[:, 0].T @ slopes[:, 0]).diagonal())
    quartiles = np.quantile((draws.scores - truth) / sd, [0.25, 0.75], axis=0)
    np.testing.assert_allclose(quartiles, [[-0.674] * 3, [0.674] * 3], atol=0.17)
    assert draws.chance_flawed.mean() < 0.01


@pytest.mark.parametrize("step", [0.3, 1.0])
def test_a_proposal_leaves_any_target_unchanged(step):
    rng = np.random.default_rng(0)
    mixture = Mixture.fitted(rng.exponential(size=(300, 2)) - 0.5, rng)
    points = rng.standard_normal((20_000, 2))
    for _ in range(5):
        new, log_ratio = mixture.propose(points, np.full(len(points), step), rng)
        log_ratio += np.sum(points**2 - new**2, axis=1) / 2
        accepted = np.log(rng.random(len(points))) < log_ratio
        points[accepted] = new[accepted]
    assert accepted.mean() > 0.2
    np.testing.assert_allclose([points.mean(axis=0), points.var(axis=0) - 1], 0, atol=0.04)


@pytest.mark.parametrize(
    ("fault", "settled"),
    [
        (lambda x: x, True),
        (lambda x: x + np.linspace(0, 0.4, 32), False),  # all drift alike
        (lambda x: x + (np.arange(256) < 64)[:, np.newaxis], False),  # one population differs
        (lambda x: x[:, :1].repeat(32, axis=1), False),  # stuck
    ],
)
def test_what_counts_as_converged(fault, settled):
    scores = fault(np.random.default_rng(0).standard_normal((256, 32))).reshape(-1, 1)
    assert ParticleDraws(scores, scores, scores).settled.all() == settled


def test_the_noise_keeps_each_block_and_what_the_parts_share():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(6, 2, 2)) @ rng.normal(size=(2, 4000))
    errors, independent = (
        shared + 0.5 * rng.normal(size=shared.shape),
        np.tile(np.eye(2), (6, 1, 1)),
    )
    noise, rows = FactorNoise.fitted(errors, 0.1 * independent), errors.reshape(12, -1)
    loadings = noise.loadings.reshape(12, -1)
    dense = block_diag(*noise.blocks) + loadings @ loadings.T
    expected = rows @ rows.T / 4000 + 0.1 * np.eye(12)
    np.testing.assert_allclose(dense[:2, :2], expected[:2, :2])
    assert np.linalg.norm(dense - expected) < 0.1 * np.linalg.norm(expected)
    columns = rng.normal(size=(6, 2, 3))
    np.testing.assert_allclose(dense @ noise.solve(columns).reshape(12, 3), columns.reshape(12, 3))


def test_noise_that_few_runs_understate_is_inflated():
    rng = np.random.default_rng(0)

    def factor(runs):
        errors, signal = rng.normal(size=(2, 20, 4, runs))
        return inflation(errors, np.zeros((20, 4, 4)), 10 * signal, np.arange(runs), 5)

    assert factor(15) > 1.5
    assert factor(1000) < 1.1
