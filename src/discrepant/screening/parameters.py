"""A model's parameters: fixed, between bounds, or with any SciPy distribution.

Chains work on standardised scores, which have mean 0 and variance 1 under the prior.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import ndtr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, refuse_above
from discrepant.io.ranges import Range, range_of

MAX_PARAMETERS = 100
_HALF_WIDTH = math.sqrt(3)
_FARTHEST_SCORE = 30.0  # the normal tail underflows soon after


@dataclass(frozen=True)
class _Bounds:
    range: Range
    limit = _HALF_WIDTH

    def __str__(self) -> str:
        return f"{self.range.low}:{self.range.high}" + ":log" * self.range.log

    def value(self, score: Any) -> Any:
        return self.range.unclipped(0.5 + score / (2 * _HALF_WIDTH))


@dataclass(frozen=True)
class _Distribution:
    lower_quantile: Any
    upper_quantile: Any
    limit = _FARTHEST_SCORE

    def __str__(self) -> str:
        return f"a distribution with 95% in {self.value(-1.96):.4g}:{self.value(1.96):.4g}"

    def value(self, score: Any) -> Any:
        tail = ndtr(-np.abs(score))
        if np.ndim(score):
            return np.where(score < 0, self.lower_quantile(tail), self.upper_quantile(tail))
        return float((self.lower_quantile if score < 0 else self.upper_quantile)(tail))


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

    def described(self) -> str:
        priors = self.fixed | self._priors
        return ", ".join(f"{name}={prior}" for name, prior in priors.items())

    def values(self, scores: Floats) -> dict[str, Any]:
        """Every parameter's value by name. The first axis of `scores` is the parameter."""
        pairs = zip(self._priors.items(), scores, strict=True)
        return self.fixed | {name: prior.value(score) for (name, prior), score in pairs}

    def log_prior(self, scores: Floats) -> float:
        if (np.abs(scores) > self.limits).any():
            return -math.inf
        return -0.5 * float(self._normal.dot(scores * scores))

    def draw(self, rng: np.random.Generator) -> Floats:
        count = len(self.limits)
        uniform = rng.uniform(-_HALF_WIDTH, _HALF_WIDTH, count)
        return np.where(self._normal, rng.standard_normal(count), uniform)


def _prior(name: str, given: Any) -> _Bounds | _Distribution:
    # SciPy's frozen distributions, and its newer random variables.
    for lower, upper in ("ppf", "isf"), ("icdf", "iccdf"):
        if hasattr(given, lower):
            prior = _Distribution(getattr(given, lower), getattr(given, upper))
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
