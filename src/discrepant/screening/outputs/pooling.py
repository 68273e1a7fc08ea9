"""Least squares for all the outputs together, from which the search of their posterior starts."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.screening.inference.least_squares import Optima, descend, find_optima, misfit_to
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.simulator.simulator import Simulator

_REWEIGHTINGS, _STEPS, _FRUGAL_STEPS = 2, 20, 2


class PooledFit(NamedTuple):
    optima: Optima
    distrusting: Floats
    """(output, parameter): the best scores if that output counts for no more than one row."""


@dataclass(frozen=True, kw_only=True)
class Stack(Simulator):
    """The outputs end to end, each row divided by a size."""

    parts: Sequence[Simulator]
    sizes: Floats

    def __call__(self, scores: Floats) -> Floats:
        predicted = np.hstack([part(scores) for part in self.parts]) / self.sizes
        predicted[np.isnan(predicted).any(axis=1)] = np.nan
        return predicted[:, self.rows]

    def at(self, parameters: dict[str, float]) -> Floats:
        return (np.hstack([part.at(parameters) for part in self.parts]) / self.sizes)[self.rows]


def fit_pooled(
    outputs: Sequence[FieldData], censored: Sequence[Integers], rng: np.random.Generator
) -> PooledFit:
    """Each output is weighted by its own residual, so that its units do not matter."""
    parts, counts = [each.simulator for each in outputs], [len(each.observed) for each in outputs]
    observed, marks = np.hstack([each.observed for each in outputs]), np.hstack(censored)
    which = np.repeat(np.arange(len(outputs)), counts)
    spreads = np.array([each.observed.std() for each in outputs])
    stack = Stack(**vars(parts[0]), parts=parts, sizes=spreads[which])
    stack = replace(stack, rows=np.arange(len(which)))
    calls = stack.calls
    is_limited = calls is not None and calls.limit < math.inf
    with calls.at_most(0.75 * calls.left) if calls else nullcontext():
        scores = find_optima(stack, observed / stack.sizes, marks, rng).scores
    if not scores.size:
        return PooledFit(Optima(scores, scores[0]), scores.repeat(len(outputs), axis=0))

    def descended(sizes: Floats, starts: Floats) -> Floats:
        weighted = replace(stack, sizes=sizes[which])
        misfit, steps = misfit_to(observed / weighted.sizes, marks), _STEPS
        if calls and is_limited:
            steps = int(
                np.clip(calls.left / (20 * len(outputs) * starts.size), _FRUGAL_STEPS, steps)
            )
        return descend(weighted, misfit, starts, weighted(starts), steps)[0]

    def residual_sizes(setting: Floats) -> Floats:
        residuals = misfit_to(observed, marks)(stack(setting[None])[0] * stack.sizes)
        return np.sqrt(np.bincount(which, residuals**2) / counts) + 1e-12 * spreads

    for _ in range(_REWEIGHTINGS):
        scores = np.concatenate([descended(residual_sizes(each), each[None]) for each in scores])
    scores = scores[np.argsort([np.log(residual_sizes(each)) @ counts for each in scores])]
    doubts = residual_sizes(scores[0]) * np.where(np.eye(len(counts)), np.sqrt(counts), 1)
    distrusting = np.concatenate([descended(sizes, scores[:1]) for sizes in doubts])
    return PooledFit(Optima(scores, scores[0]), distrusting)
