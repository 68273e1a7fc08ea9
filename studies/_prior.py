"""Data drawn from the default method's prior, by plain formulas that share no code with it."""

from typing import NamedTuple

import numpy as np

from discrepant.screening.model import FormulaModel, Predictor
from discrepant.screening.parameters import Parameters
from discrepant.screening.problem import NoiseParts, Problem

INPUTS, FEATURES = 3, 2
# The offset and the scale have improper priors. With bounds this wide the parameter's is as good
# as flat too, and then any true values of the three give exactly calibrated posteriors.
BOUNDS = -1000.0, 1000.0


class PriorDraw(NamedTuple):
    problem: Problem
    position: np.ndarray
    on: np.ndarray
    weights: np.ndarray


def draw_from_prior(rng: np.random.Generator, rows: int) -> PriorDraw:
    """A problem with every kind of noise, and the values that made it, laid out as in a chain."""
    points, features = rng.random((rows, INPUTS)), rng.standard_normal((rows, FEATURES))
    times, settings = np.arange(rows, dtype=float), rng.permutation(rows) // 2
    active, sloped = _subset(INPUTS, rng), _subset(FEATURES, rng)
    rho, slopes = rng.random(INPUTS), rng.normal(0, 0.7, FEATURES)
    noise_share, (white, shared, serial) = rng.beta(0.5, 2), rng.dirichlet([1, 1, 1])
    gain, reach = noise_share / (1 - noise_share), np.exp(rng.uniform(*np.log([0.5, rows - 1])))
    weights, sizes = 4 / rng.chisquare(4, rows), np.exp(features @ (slopes * sloped))

    apart = (2 * np.abs(points[:, None] - points)) ** 1.9
    noise = white * np.diag(weights) + shared * np.equal.outer(settings, settings)
    noise *= np.outer(sizes, sizes)
    memory = [min(2 * f.var() / np.mean(np.diff(f) ** 2), (rows - 1) / 4) for f in features.T]
    slow = np.exp(features @ (slopes * sloped / (1 + reach / np.array(memory))))
    noise += serial * np.outer(slow, slow) * np.exp(-np.abs(times[:, None] - times) / reach)
    covariance = (np.where(active, rho, 1) ** apart).prod(axis=-1) + 1e-9 * np.eye(rows)
    covariance += gain * noise
    residual = np.linalg.cholesky(covariance) @ rng.standard_normal(rows)

    slope, column = rng.uniform(-1, 1), points[:, 0] + rng.random(rows)
    parameters = Parameters({"slope": BOUNDS})
    problem = Problem(
        points=points,
        kinds=(0,) * INPUTS,
        observed=slope * column + residual,
        predictor=Predictor(FormulaModel("slope * z"), parameters, {"z": column}, "row", times),
        scale=1.0,
        noise=NoiseParts(times=times, settings=settings, features=features),
        rows=np.arange(rows),
    )
    logs = np.log([gain * white, shared / white, serial / white, reach])
    position = np.r_[np.log(-np.log(rho)), slopes, logs, slope / BOUNDS[1] * np.sqrt(3)]
    return PriorDraw(problem, position, np.r_[active, sloped, [True] * 5], weights)


def _subset(count: int, rng: np.random.Generator) -> np.ndarray:
    chances = 0.5 ** np.arange(count + 1)
    return rng.permutation(count) < rng.choice(count + 1, p=chances / chances.sum())
