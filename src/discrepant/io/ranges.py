"""The values that parameters may take, and their priors, from a mapping or from a table.

A *share* is a value's place in its prior, from 0 to 1, so even shares are draws from the prior.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.range_tables import Stated, is_log, stated_by_salib, stated_in_table
from discrepant.io.spellings import is_number
from discrepant.io.tables import TableSource

MAX_PARAMETERS = 1_000

_TAIL = 1e-4
"""The probability that is cut from each end of a distribution that has none."""
_KNOTS = (1 - np.cos(np.linspace(0, np.pi, 513))) / 2  # shares, closest together in the tails


@dataclass(frozen=True)
class Range:
    """The values that one parameter may take."""

    name: str
    low: float
    high: float
    default: float = math.nan
    log: bool = False
    quantiles: tuple[float, ...] = ()
    """The prior's positions at fixed shares, or nothing if it is even on its scale."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.high - self.low) and self.low < self.high):
            fault = "needs a finite low value that is below its high value"
        elif self.default < self.low or self.default > self.high:
            fault = f"does not hold its default, {self.default:g}"
        elif self.log and not (self.low > 0 or self.high < 0):
            fault = "reaches zero, so it cannot have a log scale"
        else:
            return
        raise InputError(f"The range of {self.name!r}, {self.low:g} to {self.high:g}, {fault}.")

    def values(self, shares: Floats) -> Floats:
        """The prior's quantiles."""
        return np.clip(self.unclipped(shares), self.low, self.high)  # against rounding

    def unclipped(self, shares: Floats) -> Floats:
        positions = self.positions_at(shares)
        if self.log:
            return self.low * (self.high / self.low) ** positions
        return self.low + (self.high - self.low) * positions

    def shares(self, values: Floats) -> Floats:
        """The prior's distribution function."""
        positions = self.positions(values)
        return np.interp(positions, self.quantiles, _KNOTS) if self.quantiles else positions

    def positions(self, values: Floats) -> Floats:
        """How far from low to high each value is, on the range's scale."""
        if not self.log:
            return (values - self.low) / (self.high - self.low)
        if np.any(values * self.low <= 0):
            raise InputError(f"{self.name!r} has a log scale, so it cannot be 0 or change sign.")
        return np.log(values / self.low) / np.log(self.high / self.low)

    def positions_at(self, shares: Floats) -> Floats:
        return np.interp(shares, _KNOTS, self.quantiles) if self.quantiles else shares


@dataclass(frozen=True)
class Choices:
    """A parameter that takes only a few values: categories or, if `ordered`, quantities."""

    name: str
    levels: pd.Index
    ordered: bool
    probabilities: tuple[float, ...] = ()
    """Nothing, if the levels are equally likely."""

    def codes(self, shares: Floats) -> Integers:
        return np.searchsorted(self._edges()[1:-1], shares, side="right")

    def values(self, shares: Floats) -> np.ndarray:
        return self.levels.to_numpy()[self.codes(shares)]

    def middles(self, codes: Integers) -> Floats:
        """The share in the middle of each of these levels."""
        edges = self._edges()
        return (edges[codes] + edges[codes + 1]) / 2

    def _edges(self) -> Floats:
        weights = np.cumsum([0, *(self.probabilities or np.ones(len(self.levels)))])
        return weights / weights[-1]


def read_priors(source: Mapping[str, Any] | TableSource, notes: Notes) -> list[Range | Choices]:
    """From a table, a SALib problem, or names with ranges, distributions or categories."""
    if isinstance(source, Mapping) and {"names", "bounds"} <= set(source):
        stated = stated_by_salib(source)
    elif isinstance(source, Mapping) and not {"low", "high"} <= set(source):
        stated = [Stated(str(name), entry) for name, entry in source.items()]
    else:
        stated = stated_in_table(source, notes)
    if not stated:
        raise InputError("There are no parameters.")
    refuse_above(MAX_PARAMETERS, len(stated), "parameters")
    if repeats := [name for name, n in Counter(each.name for each in stated).items() if n > 1]:
        raise InputError(f"There is more than one range for {listing(map(repr, repeats))}.")
    return [_prior(each, notes) for each in stated]


def read_ranges(source: Mapping[str, Any] | TableSource, notes: Notes) -> list[Range]:
    """The same, where every parameter must be a quantity."""
    priors = read_priors(source, notes)
    if categories := [repr(each.name) for each in priors if isinstance(each, Choices)]:
        raise InputError(f"Here a parameter cannot be a category, as {listing(categories)} is.")
    return [each for each in priors if isinstance(each, Range)]


def range_of(name: str, entry: Any) -> Range:
    """From `(low, high)` or `(low, default, high)`, with "log" after them for a log scale."""
    try:
        parts = list(entry)
        scale = parts.pop() if parts and isinstance(parts[-1], str) else ""
        low, *default, high = map(float, parts)
        (middle,) = default or [math.nan]
    except TypeError, ValueError:
        raise InputError(
            f'Give {name!r} as (low, high) or (low, default, high), with "log" after them for a '
            f"log scale, not as {entry!r}."
        ) from None
    return Range(name, low, high, middle, is_log(scale, name))


def _prior(stated: Stated, notes: Notes) -> Range | Choices:
    name, entry = stated.name, stated.entry
    if hasattr(entry, "ppf") or hasattr(entry, "icdf"):
        return _of_distribution(stated, notes)
    if isinstance(entry, Mapping):
        if {"low", "high"} <= entry.keys() or {"min", "max"} <= entry.keys():
            raise InputError(f"Give {name!r} as (low, high) or, for categories, as a list.")
        return _categories(name, entry)
    words = isinstance(entry, list | tuple) and all(isinstance(each, str) for each in entry)
    if isinstance(entry, set) or (words and not all(map(is_number, entry[:2]))):
        return _categories(name, dict.fromkeys(entry if words else sorted(entry, key=str), 1))
    bounds = range_of(name, entry)
    return bounds if math.isnan(stated.default) else replace(bounds, default=stated.default)


def _categories(name: str, probabilities: Mapping[Any, Any]) -> Choices:
    weights = list(probabilities.values())
    valid = all(isinstance(each, float | int | np.number) and 0 < each < np.inf for each in weights)
    if len(weights) < 2 or not valid:
        raise InputError(
            f"The categories of {name!r} must be two or more, and any probabilities positive."
        )
    shares = tuple(float(each / sum(weights)) for each in weights)
    return Choices(name, pd.Index(list(probabilities)), False, shares * (len(set(shares)) > 1))


@np.errstate(all="ignore")
def _of_distribution(stated: Stated, notes: Notes) -> Range:
    """SciPy's frozen distributions, and its newer random variables, as a table of quantiles."""
    name, prior = stated.name, stated.entry
    quantile = prior.ppf if hasattr(prior, "ppf") else prior.icdf
    try:
        ends = np.where(np.isnan(stated.limits), [0, 1], prior.cdf(np.array(stated.limits)))
        endless = np.isinf(quantile(ends))
        ends += endless * np.ptp(ends) * [_TAIL, -_TAIL]
        values = quantile(ends[0] + (ends[1] - ends[0]) * _KNOTS)
    except TypeError, ValueError:
        values = np.array([np.nan])
    if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
        raise InputError(
            f"The distribution of {name!r} must be continuous, with valid arguments and some "
            "probability within its range."
        )
    # A positive quantity with a long tail is far more even in its logarithm.
    lower, median, upper = np.interp([0.025, 0.5, 0.975], _KNOTS, values)
    log = bool(lower > 0 and upper - median > 2 * (median - lower) and values[0] >= 0)
    if log and values[0] == 0:
        ends[0], endless[0] = _TAIL * ends[1], True
        values = quantile(ends[0] + (ends[1] - ends[0]) * _KNOTS)
    low, high = np.where(np.isnan(stated.limits) | endless, values[[0, -1]], stated.limits).tolist()
    if endless.any():
        notes.add(
            f"The prior of {name!r} was cut to {low:.4g} to {high:.4g}, which leaves out one part "
            f"in {1 / _TAIL:,.0f} of each open tail."
        )
    bounds = Range(name, low, high, stated.default, log)
    return replace(bounds, quantiles=tuple(bounds.positions(values).clip(0, 1).tolist()))
