"""One harness for every move.

The values that made a data set are a draw from its posterior. A move that leaves the posterior
unchanged therefore shifts no quantity on average.
"""

from itertools import product

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import invgamma, multivariate_normal

from discrepant.gp.blocks import one_block
from discrepant.screening.axes import Axes
from discrepant.screening.default_target import DefaultTarget
from discrepant.screening.moves import Walker
from discrepant.screening.priors import InclusionPrior, Published
from discrepant.screening.problem import NoiseParts, Problem
from discrepant.screening.proposals import Sketch
from discrepant.screening.published_targets import PublishedTarget
from studies._prior import FEATURES, INPUTS, draw_from_prior

ROWS, DATA_SETS, ATTEMPTS = 8, 500, 6
MOST_Z = 4.2  # about 150 means are tested, so a sound sampler fails once in 250 seeds
SWITCHED = INPUTS + FEATURES

MOVES = {
    "flip": lambda walker, pick: walker.flip([pick(INPUTS)]),
    "flip a slope": lambda walker, pick: walker.flip_slope(INPUTS + pick(FEATURES)),
    "flip a pair": lambda walker, pick: walker.flip([0, 1 + pick(2)]),
    "flip and carry": lambda walker, pick: walker.flip([pick(INPUTS)], carry=True),
    "swap": lambda walker, pick: walker.swap(carry=bool(pick(2))),
    "step": lambda walker, pick: walker.point.on[j := pick(SWITCHED + 4)] and walker.step(j, 2.0),
    "step a slope": lambda walker, pick: walker.point.on[4] and walker.step(4, 1.0),
    "stretch": lambda walker, pick: walker.stretch(2.0),
    "leap": lambda walker, pick: walker.leap(),
    "walk the parameters": lambda walker, pick: walker.step_parameters(1.5),
    "redraw the parameters": lambda walker, pick: walker.step_parameters(None),
    "reweigh": lambda walker, pick: walker.reweigh(),
}


@pytest.fixture(scope="module")
def starts():
    rng, prior = np.random.default_rng(0), InclusionPrior(np.full(INPUTS, np.nan))
    draws = [draw_from_prior(rng, ROWS) for _ in range(DATA_SETS)]
    targets = [DefaultTarget(draw.problem, one_block(ROWS), prior) for draw in draws]
    return [(target, target.point(*draw[1:])) for target, draw in zip(targets, draws, strict=True)]


@pytest.fixture(scope="module")
def sketch():
    """Too narrow and off centre, so that a move which trusts it will show."""
    draws = [draw_from_prior(rng, ROWS) for rng in np.random.default_rng(1).spawn(100)]
    positions = np.array([draw.position for draw in draws])
    return Sketch.of(0.6 * positions + 0.3, np.array([draw.on for draw in draws]))


def quantities(point):
    values, on, logs = point.position * point.on, point.on, np.log(point.weights)
    return [
        point.log_density,
        on[0],
        on[:INPUTS].sum(),
        on[INPUTS:SWITCHED].sum(),
        values[:INPUTS].sum(),
        (values[:INPUTS] ** 2).sum(),
        (values[INPUTS:SWITCHED] ** 2).sum(),
        *values[SWITCHED:-1],
        (values[SWITCHED:-1] ** 2).sum(),
        logs.sum(),
        (logs**2).sum(),
    ]


def largest_shift(move, starts, sketch):
    """In standard errors."""
    rng, shifts = np.random.default_rng(2), []
    for target, point in starts:
        elsewhere = target.point(np.zeros_like(point.position), point.on | True, target.ones)
        walker = Walker(target, point, rng, sketch, np.zeros(1), Axes(target, elsewhere))
        for _ in range(ATTEMPTS):
            move(walker, lambda count: int(rng.integers(count)))
        shifts.append(np.subtract(quantities(walker.point), quantities(point)))
    shifts = np.array(shifts)
    assert shifts.any(axis=1).mean() > 0.2, "a move that is never accepted proves nothing"
    return (np.abs(shifts.sum(axis=0)) / np.sqrt((shifts**2).sum(axis=0) + 1e-300)).max()


@pytest.mark.parametrize("name", MOVES)
def test_a_move_leaves_the_posterior_unchanged(name, starts, sketch):
    assert largest_shift(MOVES[name], starts, sketch) < MOST_Z


@pytest.mark.parametrize("name", ["flip", "flip a slope", "leap", "redraw the parameters"])
def test_a_move_that_forgets_its_proposal_is_caught(name, starts, sketch, monkeypatch):
    accept = Walker._accept
    monkeypatch.setattr(Walker, "_accept", lambda walker, new, odds=0.0: accept(walker, new))
    assert largest_shift(MOVES[name], starts, sketch) > MOST_Z


def test_the_spread_of_an_axis_is_that_of_the_posterior_along_it():
    """With many rows the log density is a parabola, whose curvature gives the spread."""
    rows, rng = 300, np.random.default_rng(4)
    features = rng.standard_normal((rows, 1)) + 0.3 * rng.standard_normal((rows, FEATURES))
    made = draw_from_prior(rng, rows).problem
    observed = rng.standard_normal(rows) * np.exp(features @ [0.2, 0.1])
    problem = Problem(**vars(made) | {"observed": observed, "noise": NoiseParts(features=features)})
    target = DefaultTarget(problem, one_block(rows), InclusionPrior(np.full(INPUTS, np.nan)))
    position, on = np.r_[np.zeros(INPUTS), 0.2, 0.1, 0, 0], np.arange(7) >= INPUTS
    axes = Axes(target, target.point(position, on, target.ones))

    alone, yielded_to = (axes.along(4, on[:4] & others) for others in (False, True))
    for direction, spread in alone, yielded_to:
        low, middle, high = (
            target.point(position + step * spread * direction, on, target.ones).log_density
            for step in (-1, 0, 1)
        )
        # The observed curvature weighs rows by chi-square draws, so it has a relative sd of
        # sqrt(2 * 3 / rows), which is 0.14.
        assert 2 * middle - low - high == pytest.approx(1, abs=0.5)
    assert yielded_to.spread > 2 * alone.spread


def test_the_published_posterior_is_the_integral_over_the_variance():
    made = draw_from_prior(np.random.default_rng(3), ROWS).problem
    problem = Problem(**vars(made) | {"noise": NoiseParts()})
    target = PublishedTarget(problem, one_block(ROWS), None, Published())
    apart = (2 * np.abs(problem.points[:, None] - problem.points)) ** 1.9

    def by_quadrature(rho, gain):
        shape = (rho**apart).prod(axis=-1) + gain * np.eye(ROWS)
        normal, residual = multivariate_normal(cov=shape), problem.residual(np.zeros(1))

        def density(log_variance):
            variance = np.exp(log_variance)
            priors = invgamma.pdf([variance, gain * variance], [3, 4], scale=[1, 0.02]).prod()
            likelihood = normal.pdf(residual / np.sqrt(variance)) / variance ** (ROWS / 2)
            return likelihood * priors * gain * variance**2

        integral = quad(density, -6, 8, epsabs=0, epsrel=1e-6)[0]
        return np.log(integral * (-rho * np.log(rho)).prod())

    gaps = []
    for rho, gain in product(np.array([[0.2, 0.9, 0.5], [0.7, 0.1, 0.99]]), [0.003, 0.1]):
        position = np.r_[np.log(-np.log(rho)), np.log(gain), 0.0]
        point = target.point(position, np.ones(5, dtype=bool), np.ones(ROWS))
        gaps.append(point.log_density - by_quadrature(rho, gain))
    assert np.ptp(gaps) < 1e-4


def test_slow_noise_follows_a_slow_feature_and_not_a_jumping_one():
    rows = 200
    times = np.arange(rows, dtype=float)
    features = np.c_[times % 2, times / rows]
    made = draw_from_prior(np.random.default_rng(5), rows).problem
    problem = Problem(**vars(made) | {"noise": NoiseParts(times=times, features=features)})
    target = DefaultTarget(problem, one_block(rows), InclusionPrior(np.full(INPUTS, np.nan)))

    def log_variances(slopes):
        position = np.r_[np.zeros(INPUTS), slopes, 0, 0, np.log(10), 0]
        noise = target.noise(position, np.ones(len(position), dtype=bool))
        first, second = np.triu_indices(rows)
        return np.log(noise.white), np.log(noise.shared[first == second])

    for slopes, least, most in ([1, 0], 0, 0.1), ([0, 1], 0.8, 1):
        white, serial = map(np.ptp, log_variances(slopes))
        assert least < serial / white < most
