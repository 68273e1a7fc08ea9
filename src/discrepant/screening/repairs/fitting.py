"""Least squares for a model with some terms, on all rows and without each fold of them.

The model is only ever called for the fit to all rows. Each fold's fit is one Gauss-Newton step from
there, which is exact for a model that is linear in what is fitted, and costs no call.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.screening.repairs.terms import Term, compiled

_NUDGE = 1e-6
_MOST_STEPS = 12
_SETTLED = 0.02  # in -2 log likelihood
_RIDGE = 1e-11

type Response = Callable[[Floats], Floats]
"""The model: (setting, row) from (parameter, setting, row or 1), and NaN where it fails."""


@dataclass(frozen=True, kw_only=True)
class Regression:
    """All that the search knows of the data and of the model."""

    observed: Floats
    weights: Floats
    """Inverse variances, up to a factor."""
    variables: Mapping[str, Floats]
    blocks: Integers
    """Rows of one block may share their noise."""
    folds: Integers
    """Numbered from 1, and made of whole blocks. A row of fold 0 is never held out."""
    response: Response
    start: Floats
    """The parameters' best values in the model as it is."""
    low: Floats
    high: Floats
    """The bounds, which are equal for a fixed parameter."""

    @cached_property
    def training(self) -> Booleans:
        """(fold, row): the rows that each fold is fitted to. Fold 0 has them all."""
        folds = np.arange(self.folds.max() + 1)[:, None]
        return (folds != self.folds) | (folds == 0)

    @cached_property
    def rounding(self) -> float:
        """A sum of squares below which one fit is no better than another."""
        return 1e-14 * float(self.weights @ self.observed**2) + 1e-300


class Point(NamedTuple):
    """A model with terms, near one setting of its unknowns."""

    unknowns: Floats
    """The parameters, and then each term's constants."""
    predicted: Floats
    slopes: Floats
    """(unknown, row)"""
    unadded: Floats
    """The prediction before any added term."""
    outputs: Floats
    """The model's own output, and then its derivative in each parameter."""


@dataclass(frozen=True, eq=False)
class TermFit:
    terms: tuple[Term, ...]
    point: Point
    free: Booleans
    """The unknowns that are neither fixed nor held by a bound."""
    limits: Floats
    """(low or high or scale, unknown)"""
    residuals: Floats
    """(fold, row): each fold's, on every row."""
    squares: Floats
    """Each fold's weighted sum of squares, on the rows that it was fitted to."""

    @property
    def inputs(self) -> set[int]:
        return {*term.shape.inputs for term in self.terms}


def fit_unchanged(data: Regression) -> TermFit | None:
    width = np.where(data.high > data.low, data.high - data.low, np.inf)
    sizes = np.where(data.start == 0, np.minimum(width, 1.0), np.abs(data.start))
    scales = np.clip(10 * sizes, np.nan_to_num(width, posinf=0) / 1000, 1000 * width)
    limits = np.array([data.low, data.high, scales])
    return _descend(data, (), limits, _point(data, (), data.start, limits), np.inf)


def fit_with(
    data: Regression, parent: TermFit, term: Term, start: Floats, hopeless: float
) -> TermFit | None:
    """Add a term, from the `start` of its shape. Give up if the squares stay above `hopeless`."""
    shape, point = term.shape, parent.point
    given = {**data.variables, **dict(zip(shape.constants, start, strict=True))}
    base = point.predicted if term.parameter is None else point.unknowns[term.parameter]
    size = np.abs(base).max() or np.abs(data.observed).max() or 1.0
    unit = size ** (1 - term.link.order)
    reaches = [np.abs(compiled(part).evaluate(given)).max() or 1.0 for part in shape.parts]
    added = [(-np.inf, np.inf, unit / reach) for reach in reaches]
    added += [(c.low, c.high, abs(c.high - c.low) / 50) for c in shape.constants.values()]
    added += [(-np.inf, np.inf, unit)] * term.levelled
    limits = np.hstack([parent.limits, np.transpose(added)])
    level = [term.link.neutral] * term.levelled
    unknowns = np.concatenate([point.unknowns, np.zeros(len(reaches)), start, level])
    terms = (*parent.terms, term)
    return _descend(data, terms, limits, _point(data, terms, unknowns, limits, point), hopeless)


def refit(data: Regression, fit: TermFit, first: int = 0) -> TermFit | None:
    """Fit again from where a fit ended: to other rows, or with its terms from the `first` on."""
    terms = fit.terms[first:]
    kept = np.r_[: len(data.start), -sum(len(term.constants) for term in terms) : 0]
    limits = fit.limits[:, kept]
    point = _point(data, terms, fit.point.unknowns[kept], limits)
    return _descend(data, terms, limits, point, np.inf)


def standard_errors(data: Regression, fit: TermFit) -> Floats:
    units, sizes = _unit_slopes(data, fit.point, fit.limits[0] < fit.limits[1])
    variance = (fit.squares[0] + data.rounding) / max(len(data.observed) - fit.free.sum(), 1)
    covariance = np.linalg.inv(units @ units.T + _RIDGE * np.eye(len(units)))
    return np.sqrt(variance * covariance.diagonal()) / sizes


def _descend(
    data: Regression, terms: tuple[Term, ...], limits: Floats, point: Point | None, hopeless: float
) -> TermFit | None:
    """Levenberg-Marquardt within bounds."""
    if point is None:
        return None
    (low, high, _), root = limits, np.sqrt(data.weights)
    identity, damping, moves = np.eye(len(low)), 1e-7, 0
    for attempt in range(_MOST_STEPS + 1):
        misfit = (data.observed - point.predicted) * root
        squares, pull = misfit @ misfit, point.slopes @ (misfit * root)
        free = np.where(pull > 0, point.unknowns < high, point.unknowns > low)
        units, sizes = _unit_slopes(data, point, free)
        curvature, pull = units @ units.T, units @ misfit
        dampings = np.array([_RIDGE, damping])[:, None, None]
        full, damped = np.linalg.solve(curvature + dampings * identity, pull)
        gain = full @ pull
        settled = gain < _SETTLED * (squares + data.rounding) / len(misfit)
        if settled or attempt == _MOST_STEPS or (moves and squares - gain > hopeless):
            break
        trial = _point(data, terms, (point.unknowns + damped / sizes).clip(low, high), limits)
        if trial is not None and data.weights @ (data.observed - trial.predicted) ** 2 < squares:
            point, damping, moves = trial, damping / 10, moves + 1
        else:
            damping = max(damping * 10, 1e-3)

    masked = units * data.training[:, None]
    steps = np.linalg.solve(masked @ units.T + _RIDGE * identity, (masked @ misfit)[..., None])
    residuals = data.observed - point.predicted - (steps - steps[0])[..., 0] @ units / root
    return TermFit(
        terms, point, free, limits, residuals, residuals**2 * data.training @ data.weights
    )


def _unit_slopes(data: Regression, point: Point, free: Booleans) -> tuple[Floats, Floats]:
    weighted = point.slopes * np.sqrt(data.weights)
    sizes = np.sqrt(np.vecdot(weighted, weighted)) + 1e-150
    return weighted * (free / sizes)[:, None], sizes


def _point(
    data: Regression,
    terms: tuple[Term, ...],
    unknowns: Floats,
    limits: Floats,
    same_outputs: Point | None = None,
) -> Point | None:
    """It takes one call of the model, and one more for each parameter, however many constants."""
    count = len(data.start)
    nudges = _NUDGE * np.where(unknowns + _NUDGE * limits[2] > limits[1], -limits[2], limits[2])
    # (unknown, setting, 1): the unknowns as they are, and then with each one nudged.
    settings = np.vstack([unknowns, unknowns + np.diag(nudges)]).T[..., None]
    constants, steps = iter(settings[count:]), []
    for term in terms:
        steps.append((term, {name: next(constants) for name in term.constants}))
    steps.sort(key=lambda step: step[0].stage)

    def changed(value: Floats, term: Term, given: dict[str, Floats]) -> Floats:
        return compiled(term.text).evaluate({**data.variables, **given, "u": value})

    parameters = settings[:count]
    if steps and steps[0][0].parameter is not None:
        parameters = parameters.repeat(len(data.observed), axis=2)
    for term, given in steps:
        if term.parameter is not None:
            parameters[term.parameter] = changed(parameters[term.parameter], term, given)
    with np.errstate(all="ignore"):
        if same_outputs is None:
            shifts = np.eye(count, count + 1, 1) * nudges[:count, None]
            outputs = data.response(parameters[:, :1] + shifts[..., None])
            changes = (outputs[1:] - outputs[0]) / nudges[:count, None]
            # A parameter at whose nudge the model fails stays where it is.
            outputs = np.vstack([outputs[0], np.where(np.isnan(changes), 0.0, changes)])
        else:
            outputs = same_outputs.outputs
        value = outputs[0] + ((parameters - parameters[:, :1]) * outputs[1:, None]).sum(axis=0)
        unadded = value
        for term, given in steps:
            if term.parameter is None:
                value = changed(value, term, given)
                unadded = value if term.stage == 1 else unadded
        slopes = (value[1:] - value[0]) / nudges[:, None]
    if not (np.abs(value).max() < 1e100 and np.abs(slopes).max(initial=0) < 1e140):
        return None
    return Point(unknowns, value[0], slopes, unadded[0], outputs)
