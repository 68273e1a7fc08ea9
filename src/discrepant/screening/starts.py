"""Where chains begin: least-squares fits, and a quick guess at the inputs that matter."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.optimize import least_squares

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.chain import ChainState
from discrepant.screening.problem import Problem
from discrepant.screening.target import Target

_TRIALS, _POLISHED = 48, 3
_GUESS_ROWS, _GUESS_TERMS = 2000, 10


class Guess(NamedTuple):
    scores: Floats
    active: Booleans
    pairs: tuple[tuple[int, int], ...]


def best_fit(problem: Problem, rng: np.random.Generator, *, offset: bool) -> Floats:
    """The parameter scores with the least squared residual, with or without a free offset."""
    parameters = problem.predictor.parameters
    if not parameters.calibrated:
        return np.empty(0)

    def misfit(scores: Floats) -> Floats:
        residual = problem.residual(scores)
        return residual - residual.mean() if offset else residual

    trials = sorted((parameters.draw(rng) for _ in range(_TRIALS)), key=lambda s: _norm(misfit(s)))
    unit = _norm(misfit(trials[0])) or 1.0
    limits = np.minimum(parameters.limits, 8.0)

    def scaled(scores: Floats) -> Floats:
        return misfit(scores) / unit

    fits = [
        least_squares(
            scaled,
            np.clip(trial, -limits, limits),
            bounds=(-limits, limits),
            xtol=1e-14,
            gtol=1e-14,
            max_nfev=60,
        )
        for trial in trials[:_POLISHED]
    ]
    return min(fits, key=lambda fit: fit.cost).x


def guess(problem: Problem, scores: Floats) -> Guess:
    """Forward selection among low-order polynomials of one input and products of two."""
    stride = -(-len(problem.observed) // _GUESS_ROWS)
    residual = problem.residual(scores)[::stride]
    residual = np.clip(residual, *np.quantile(residual, [0.02, 0.98]))
    shapes = legvander(2 * problem.points[::stride] - 1, 3)[..., 1:]
    shapes -= shapes.mean(axis=0)
    rows, count, _ = shapes.shape
    singles, bends = shapes.reshape(rows, -1), shapes[..., :2].reshape(rows, -1)
    distinct = np.triu(np.kron(1 - np.eye(count), np.ones((2, 2))))
    sizes = np.sqrt((bends**2).T @ bends**2) + 1e-12

    active = np.zeros(count, dtype=bool)
    pairs: list[tuple[int, int]] = []
    columns: list[Floats] = [np.ones(rows)]
    left: Floats = residual - residual.mean()
    column: np.ndarray
    for _ in range(min(_GUESS_TERMS, rows // 4)):
        alone = np.abs(left @ singles) / (np.linalg.norm(singles, axis=0) + 1e-12)
        together = np.abs((bends.T * left) @ bends) / sizes * distinct
        first, second = np.unravel_index(together.argmax(), together.shape)
        if together.max() > 1.3 * alone.max():
            inputs, column = [int(first) // 2, int(second) // 2], bends[:, first] * bends[:, second]
        else:
            inputs, column = [int(alone.argmax()) // 3], singles[:, alone.argmax()]
        columns.append(column)
        basis, before = np.transpose(columns), left @ left
        left = residual - basis @ np.linalg.lstsq(basis, residual)[0]
        # A bar near the largest chance gain among all the candidates.
        if rows * (before - left @ left) <= before * (2 * len(inputs) * np.log(2 * count) + 2):
            break
        active[inputs] = True
        pairs += combinations(inputs, 2)
    return Guess(scores, active, tuple(dict.fromkeys(pairs)))


def dispersed_states(
    target: Target, first: Guess, chains: int, rng: np.random.Generator
) -> list[ChainState]:
    """Even chains start at the guess. Odd ones start at a draw of the parameters from their prior,
    in turn with no input active and with up to eight."""
    layout, problem, inputs = target.layout, target.problem, len(first.active)
    states = []
    for chain, own in enumerate(rng.spawn(chains)):
        position, on = own.normal(0, 0.5, layout.size), np.ones(layout.size, dtype=bool)
        position[layout.rates] -= 1.5
        position[layout.white] -= 2.0
        position[layout.serial][1:] = 0.7
        if target.robust:  # the residuals' size is about 1
            position[layout.variance] -= np.log(np.clip(problem.noise.typical_known, 1e-14, 1))
        scores = problem.predictor.parameters.draw(own) if chain % 2 else first.scores
        position[layout.parameters] = scores
        on[layout.slopes] = False
        if target.inclusion is not None:
            others = own.permutation(inputs) < (0 if chain % 4 == 1 else 8)
            on[layout.rates] = others if chain % 2 else first.active
        sizes = np.ones(layout.size + 2)
        sizes[: layout.parameters.start] = 2.4
        states.append(ChainState(position, on, target.ones, sizes, scores, own))
    return states


def _norm(values: Floats) -> float:
    return float(np.linalg.norm(values))
