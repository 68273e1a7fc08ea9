"""Where the search begins: the simplest account, every input at once, and a quick guess."""

import numpy as np
from numpy.polynomial.legendre import legvander

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.inference.least_squares import Optima
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import (
    OFFSET,
    SIGNAL_VARIANCE,
    WHITE_VARIANCE,
    States,
)

_MOST_AT_ONCE = 12
_GUESS_TERMS = 10


def starts(posterior: Posterior, optima: Optima) -> list[States]:
    prior, inputs = posterior.prior, posterior.layout.inputs
    plain = state_at(posterior, optima.scores[0])
    states = [plain]
    if prior.free[OFFSET]:
        plain = state_at(posterior, optima.shifted)
        states.append(plain.at([0]))
        states[-1].on[0, OFFSET] = True
        states[-1].positions[0, WHITE_VARIANCE] = 0.0
    free = prior.free[inputs]
    guessed = _guess(posterior.problem.points, posterior.residuals(plain)[0]) & free
    for active in (guessed, free) if len(free) <= _MOST_AT_ONCE else (guessed,):
        if active.any() and not np.array_equal(active, states[-1].on[0, inputs]):
            states.append(state := plain.at([0]))
            state.on[0, inputs], state.positions[0, inputs] = active, np.where(active, -1.0, -5.0)
            state.positions[0, [WHITE_VARIANCE, SIGNAL_VARIANCE]] = -1.5, 0.5
    return states


def state_at(posterior: Posterior, scores: Floats) -> States:
    """The simplest account, at these parameters."""
    limits, problem = posterior.parameters.limits, posterior.problem
    scores = np.where(np.abs(scores) > limits * (1 - 1e-9), scores * (1 - 1e-4), scores)[None]
    state = States(
        on=posterior.prior.simplest[None].copy(),
        positions=np.zeros((1, posterior.layout.coordinates)),
        scores=scores,
        grades=np.zeros((1, len(problem.observed)), np.int8),
        readings=problem.observed[None].copy(),
        predicted=posterior.simulator(scores),
    )
    state.positions[0, posterior.layout.inputs] = np.where(
        state.on[0, posterior.layout.inputs], -1, -5
    )
    state.positions[0, WHITE_VARIANCE] = np.log(np.mean(posterior.residuals(state) ** 2) + 1e-8)
    return state


def _guess(points: Floats, residual: Floats) -> Booleans:
    """Forward selection among low-order polynomials of one input and products of two.

    It finds a pure interaction, of which neither half helps alone.
    """
    residual = np.clip(residual, *np.quantile(residual, [0.02, 0.98]))
    shapes = legvander(2 * points - 1, 3)[..., 1:]
    shapes -= shapes.mean(axis=0)
    rows, count, _ = shapes.shape
    singles, bends = shapes.reshape(rows, -1), shapes[..., :2].reshape(rows, -1)
    distinct = np.triu(np.kron(1 - np.eye(count), np.ones((2, 2))))
    sizes = np.sqrt((bends**2).T @ bends**2) + 1e-12

    active = np.zeros(count, dtype=bool)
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
    return active
