"""A model's parameters: fixed, between bounds, or with any SciPy distribution.

Inference works on standardised scores, which have mean 0 and variance 1 under the prior.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.ranges import Range, range_of, read_ranges

MAX_PARAMETERS = 100
_HALF_WIDTH = math.sqrt(3)
_FARTHEST_SCORE = 30.0  # the normal tail underflows soon after
_NUDGE = 1e-5


@dataclass(frozen=True)
class _Bounds:
    range: Range
    limit = _HALF_WIDTH

    def __str__(self) -> str:
        return f"{self.range.low}:{self.range.high}" + ":log" * self.range.log

    def as_range(self, name: str) -> Range:
        return self.range

    def value(self, score: Any) -> Any:
        return self.range.unclipped(0.5 + score / (2 * _HALF_WIDTH))

    def spread(self, shares: Floats) -> Floats:
        """Scores to search. Bounds of one sign may span decades, so half are on a log scale."""
        bounds, shares = self.range, shares.copy()
        if bounds.low > 0 or bounds.high < 0:
            half = slice(len(shares) // 2)
            shares[half] = bounds.shares(replace(bounds, log=True).values(shares[half]))
        return (2 * shares - 1) * _HALF_WIDTH


@dataclass(frozen=True)
class _Distribution:
    given: Any
    lower_quantile: Any
    upper_quantile: Any
    limit = _FARTHEST_SCORE

    def __str__(self) -> str:
        return f"a distribution with 95% in {self.value(-1.96):.4g}:{self.value(1.96):.4g}"

    def as_range(self, name: str) -> Range:
        try:
            return read_ranges({name: self.given}, Notes())[0]
        except InputError:  # it has steps, so only its ends can be kept
            return Range(name, self.value(-4.0), np.nextafter(self.value(4.0), np.inf))

    def value(self, score: Any) -> Any:
        tail = ndtr(-np.abs(score))
        if np.ndim(score):
            return np.where(score < 0, self.lower_quantile(tail), self.upper_quantile(tail))
        return float((self.lower_quantile if score < 0 else self.upper_quantile)(tail))

    def spread(self, shares: Floats) -> Floats:
        return ndtri(shares)


class Parameters:
    def __init__(self, specifications: Mapping[str, Any] | None = None) -> None:
        self.fixed: dict[str, float] = {}
        self._priors: dict[str, _Bounds | _Distribution] = {}
        for name, given in (specifications or {}).items():
            if isinstance(given, Real) and math.isfinite(given):
                self.fixed[name] = float(given)
            else:
                self._priors[name] = _prior(name, given)
        refuse_above(MAX_PARAMETERS, len(self._priors), "calibrated parameters")
        self.calibrated = tuple(self._priors)
        self.limits = np.array([prior.limit for prior in self._priors.values()])
        self._normal = (self.limits == _FARTHEST_SCORE).astype(float)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.calibrated, *self.fixed)

    def ranges(self) -> dict[str, Range]:
        """The priors of the calibrated parameters, in a form that can be saved."""
        return {name: prior.as_range(name) for name, prior in self._priors.items()}

    def described(self) -> str:
        priors = self.fixed | self._priors
        return ", ".join(f"{name}={prior}" for name, prior in priors.items())

    def values(self, scores: Floats) -> dict[str, Any]:
        """Every parameter's value by name. The first axis of `scores` is the parameter."""
        pairs = zip(self._priors.items(), scores, strict=True)
        return self.fixed | {name: prior.value(score) for (name, prior), score in pairs}

    def table(self, scores: Floats) -> Floats:
        """The calibrated parameters' values. Here and below, the last axis is the parameter."""
        values = np.empty_like(scores)
        for j, prior in enumerate(self._priors.values()):
            values[..., j] = prior.value(scores[..., j])
        return values

    def log_prior(self, scores: Floats) -> Floats:
        """The log density, up to a constant."""
        inside = (np.abs(scores) < self.limits).all(axis=-1)
        return np.where(inside, -0.5 * (scores * scores) @ self._normal, -np.inf)

    def barrier(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """A smooth stand-in for the log prior: its value, slope and curvature.

        Between bounds it is the log barrier, which gives the Laplace approximation on the logit
        scale. That has the right mean and spread even where the data press against a bound.
        """
        room = np.maximum(self.limits**2 - scores**2, 1e-100)
        return (
            np.where(self._normal, -0.5 * scores**2, np.log(room)).sum(axis=-1),
            np.where(self._normal, -scores, -2 * scores / room),
            np.where(self._normal, 1.0, 2 * (self.limits**2 + scores**2) / room**2),
        )

    def spread(self, shares: Floats) -> Floats:
        """Scores at which to search, from (point, parameter) in the unit cube."""
        columns = zip(self._priors.values(), shares.T, strict=True)
        return np.transpose([prior.spread(column) for prior, column in columns])

    def nudges(self, scores: Floats) -> Floats:
        """Steps for finite differences: inwards, and small beside each value and each prior."""
        inwards = np.where(scores > 0, -_NUDGE, _NUDGE)
        values = self.table(scores)
        change = np.abs(self.table(scores + inwards) - values)
        return inwards * np.clip(_NUDGE * np.abs(values) / (change + 1e-300), 1e-4, 1)


def _prior(name: str, given: Any) -> _Bounds | _Distribution:
    # SciPy's frozen distributions, and its newer random variables.
    for lower, upper in ("ppf", "isf"), ("icdf", "iccdf"):
        if hasattr(given, lower):
            prior = _Distribution(given, getattr(given, lower), getattr(given, upper))
            try:
                if math.isfinite(prior.value(1.0)):
                    return prior
            except TypeError:
                pass
            raise InputError(f"The distribution of {name!r} has missing or invalid arguments.")
    if isinstance(given, Range):
        return _Bounds(given)
    if np.ndim(np.asarray(given, object)) != 1:
        raise InputError(
            f"Parameter {name!r} must be a finite number, a pair (low, high) or a SciPy "
            f"distribution, not {given!r}."
        )
    return _Bounds(range_of(name, given))
