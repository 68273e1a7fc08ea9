"""The global search for the parameters that fit best: many starts, each descended locally."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import qmc

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.screening.simulator.calls import Calls
from discrepant.screening.simulator.simulator import Simulator

_MOST_POINTS, _MOST_STARTS, _WAVES, _ENOUGH_HITS = 512, 24, 5, 3
_SEARCH_ROWS = 2_000
_DESCENT_STEPS = 50
_MOST_OPTIMA = 6
_HOPELESS = 20.0  # in log likelihood below the best
_INSIDE = 1 - 1e-12

type Misfit = Callable[[Floats], Floats]
"""From predictions to residuals. The last axis is the row."""


class Optima(NamedTuple):
    scores: Floats
    """(optimum, parameter): the distinct ones that fit about equally well, best first."""
    shifted: Floats
    """The best where a constant may be added to the model."""


def find_optima(
    simulator: Simulator, observed: Floats, censored: Integers, rng: np.random.Generator
) -> Optima:
    parameters = simulator.parameters
    count = len(parameters.calibrated)
    if not count:
        simulator.at(parameters.fixed)
        return Optima(np.empty((1, 0)), np.empty(0))
    if simulator.calls is not None and simulator.calls.limit < np.inf:
        return _frugal_optima(simulator, misfit_to(observed, censored), simulator.calls, rng)
    some = np.sort(rng.permutation(len(observed))[:_SEARCH_ROWS])
    rough, misfit = simulator.among(some), misfit_to(observed[some], censored[some])
    size = min(_MOST_POINTS, 32 * 2**count)
    points, predicted = _scattered(rough, size, rng)

    # Waves of starts, until the best optimum has been reached often enough to trust it.
    order, starts = np.argsort(_squares(misfit(predicted))), min(_MOST_STARTS, 4 * count)
    ends: Floats = np.empty((0, count))
    costs: Floats = np.empty(0)
    for wave in np.split(order, range(starts, len(order), starts))[:_WAVES]:
        reached, cost = descend(rough, misfit, points[wave], predicted[wave])
        ends, costs = np.r_[ends, reached], np.r_[costs, cost]
        if np.count_nonzero(costs <= 1.01 * costs.min()) >= _ENOUGH_HITS:
            break
    whole = misfit_to(observed, censored)
    candidates = _distinct(rough, misfit, ends)
    polished = np.array([local_optimum(simulator, whole, start) for start in candidates])
    scores = _distinct(simulator, whole, polished)
    tried = np.r_[scores[:1], points[np.argsort(_squares(_centred(misfit)(predicted)))[:3]]]
    ends, costs = descend(rough, _centred(misfit), tried, rough(tried))
    return Optima(scores, local_optimum(simulator, _centred(whole), ends[costs.argmin()]))


def _frugal_optima(
    simulator: Simulator, misfit: Misfit, calls: Calls, rng: np.random.Generator
) -> Optima:
    """In about half of the calls, by successive halving (Jamieson and Talwalkar, 2016): many
    starts take a few steps, and the better half of them a few more."""
    step, allowance = len(simulator.parameters.calibrated) + 1, calls.left / 2
    size = min(_MOST_POINTS, 2 ** int(np.log2(allowance / 3)))
    scores, predicted = _scattered(simulator, size, rng)
    starts = int(np.clip((allowance - size) / (8 * step), 1, _MOST_STARTS))
    costs, last = _squares(misfit(predicted)), calls.made + allowance - size
    for kept, steps in (starts, 3), (-(-starts // 2), 4), (-(-starts // 4), _DESCENT_STEPS):
        best = np.argsort(costs)[:kept]
        steps = min(steps, max(2, int((last - calls.made) / (kept * step))))
        scores[best], costs[best] = descend(
            simulator, misfit, scores[best], simulator(scores[best]), steps
        )
    scores = _distinct(simulator, misfit, scores[best])
    steps = int(np.clip(calls.left / (12 * step), 1, _DESCENT_STEPS))
    shifted = descend(simulator, _centred(misfit), scores[:1], simulator(scores[:1]), steps)[0]
    return Optima(scores, shifted[0])


def _scattered(simulator: Simulator, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Settings spread over the priors, less those that fail, and the output at each."""
    count = len(simulator.parameters.calibrated)
    points = simulator.parameters.spread(qmc.Sobol(count, rng=rng).random(size))
    predicted = simulator(points)
    working = ~np.isnan(predicted[:, 0])
    if not working.any():
        raise _failure(simulator, np.zeros(count))
    return points[working], predicted[working]


def _centred(misfit: Misfit) -> Misfit:
    return lambda values: (gaps := misfit(values)) - gaps.mean(axis=-1, keepdims=True)


def misfit_to(observed: Floats, censored: Integers) -> Misfit:
    """A prediction beyond a censored reading's limit fits it."""
    return lambda predicted: np.where(
        censored * (observed - predicted) < 0, 0, observed - predicted
    )


def local_optimum(simulator: Simulator, misfit: Misfit, start: Floats) -> Floats:
    limits = simulator.parameters.limits * _INSIDE
    start = start.clip(-limits, limits)
    unit = np.linalg.norm(misfit(simulator(start[None]))) or 1.0
    if not np.isfinite(unit):
        raise _failure(simulator, start)

    def residuals(scores: Floats) -> Floats:
        return misfit(simulator(scores[None]))[0] / unit

    def jacobian(scores: Floats) -> Floats:
        return _slopes(simulator, misfit, scores[None], simulator(scores[None]))[0].T / unit

    bounds, tight = (-limits, limits), 1e-14
    return least_squares(
        residuals, start, jacobian, bounds, "dogbox", 1e-10, tight, tight, "jac", max_nfev=300
    ).x


def descend(
    simulator: Simulator,
    misfit: Misfit,
    scores: Floats,
    predicted: Floats,
    steps: int = _DESCENT_STEPS,
) -> tuple[Floats, Floats]:
    """Levenberg-Marquardt from all starts at once, so that the simulator is asked in batches."""
    scores, predicted, limits = scores.copy(), predicted.copy(), simulator.parameters.limits
    costs, damping = _squares(misfit(predicted)), np.full(len(scores), 1e-2)
    slopes = np.empty((*scores.shape, predicted.shape[1]))
    going = moved = np.arange(len(scores))
    for _ in range(steps):
        slopes[moved] = _slopes(simulator, misfit, scores[moved], predicted[moved])
        sizes = np.abs(slopes[going]).max(axis=-1) + 1e-150
        units = slopes[going] / sizes[..., None]
        pull = -np.matvec(units, misfit(predicted[going]))
        free = (np.abs(scores[going]) < limits * _INSIDE) | (pull * scores[going] < 0)
        curvature = units @ units.mT * (free[:, None] & free[..., None])
        diagonal = np.einsum("ijj->ij", curvature)
        diagonal += damping[going, None] * (diagonal + 1)
        step = np.linalg.solve(curvature, (pull * free)[..., None])[..., 0] / sizes
        trial = (scores[going] + step).clip(-limits * _INSIDE, limits * _INSIDE)
        outputs = simulator(trial)
        new = _squares(misfit(outputs))
        better, settled = new < costs[going], np.abs(new - costs[going]) <= 1e-5 * costs[going]
        moved = going[better]
        scores[moved], predicted[moved], costs[moved] = trial[better], outputs[better], new[better]
        damping[going] = np.maximum(damping[going] * np.where(better, 0.1, 8.0), 1e-12)
        going = going[~settled & (damping[going] < 1e6)]
        moved = np.intersect1d(moved, going)
        if not len(going):
            break
    return scores, costs


def _slopes(simulator: Simulator, misfit: Misfit, scores: Floats, predicted: Floats) -> Floats:
    """(setting, parameter, row): the residuals' derivatives."""
    nudges = simulator.parameters.nudges(scores)[..., None]
    moved = predicted[:, None] + nudges * simulator.slopes(scores, predicted)
    return (misfit(moved) - misfit(predicted)[:, None]) / nudges


def _distinct(simulator: Simulator, misfit: Misfit, scores: Floats) -> Floats:
    """The hopeful settings, best first, less those within 4 standard errors of a better one."""
    predicted = simulator(scores)
    costs, rows = _squares(misfit(predicted)), predicted.shape[1]
    variance = costs.min() / rows + (1e-13 * np.abs(predicted[costs.argmin()]).max()) ** 2 + 1e-300
    left = np.argsort(costs, kind="stable")
    left = left[costs[left] <= rows * variance * np.exp(2 * _HOPELESS / rows)]
    kept: list[int] = []
    while len(left) and len(kept) < _MOST_OPTIMA:
        kept.append(left[0])
        slopes = simulator.slopes(scores[left[:1]], predicted[left[:1]])[0]
        gaps = scores[left] - scores[left[0]]
        left = left[_squares(gaps @ slopes) > 16 * variance]
    return scores[kept]


def _failure(simulator: Simulator, scores: Floats) -> InputError:
    simulator.at(simulator.parameters.values(scores))  # which names the cause, if it can
    return InputError("The model gives no usable output over nearly all of its parameters' ranges.")


def _squares(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.nan_to_num(np.vecdot(values, values), nan=np.inf)
