"""Maps from an input's own values to [0, 1]."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.kernel import Kind


@dataclass(frozen=True)
class Scale:
    kind: int
    levels: Any
    """The distinct values seen, in order."""
    places: Floats
    """Where each level goes."""
    period: float | None = None

    @classmethod
    def of_numbers(cls, values: Any, *, ranked: bool = True) -> Scale:
        """Min-max scaling or, if `ranked`, its mean with that of the smoothed ranks.

        The ranks keep a long tail or a stray value from squeezing all other rows together.
        """
        levels, counts = np.unique(values, return_counts=True)
        places = _min_max(on_number_line(levels))
        if ranked:
            places = (places + _smoothed_ranks(on_number_line(levels), counts)) / 2
        return cls(int(Kind.NUMBER), levels, places)

    @classmethod
    def of_categories(cls, values: Any) -> Scale:
        levels = np.unique(as_labels(values))
        return cls(int(Kind.CATEGORY), levels, np.linspace(0, 1, len(levels)))

    @classmethod
    def of_angles(cls, values: Floats, period: float) -> Scale:
        levels = np.unique(values % period)
        return cls(int(Kind.CIRCULAR), levels, levels / period, period)

    def __call__(self, values: Any) -> Floats:
        if self.period is not None:
            return values % self.period / self.period
        if self.kind == Kind.CATEGORY:
            labels = as_labels(values)
            index = np.searchsorted(self.levels, labels).clip(max=len(self.levels) - 1)
            return np.where(self.levels[index] == labels, self.places[index], 2.0)
        numbers, levels = on_number_line(values), on_number_line(self.levels)
        beyond = numbers - numbers.clip(levels[0], levels[-1])
        return np.interp(numbers, levels, self.places) + beyond / (np.ptp(levels) or 1.0)

    @property
    def needs_text(self) -> bool:
        """Whether these are categories that would be lost if a column were read as numbers."""
        if self.kind != Kind.CATEGORY:
            return False
        numbers = pd.to_numeric(self.levels, errors="coerce").astype(float)
        return not np.array_equal(as_labels(numbers), self.levels)

    def outside(self, values: Any) -> Booleans:
        places = self(values)
        return (places < 0) | (places > 1)

    def grid(self, count: int) -> tuple[Any, Floats]:
        """Values at which to draw a curve, and their places: at most `count`, or every category."""
        if len(self.levels) <= count or self.kind == Kind.CATEGORY:
            return self.levels, self.places
        places = np.linspace(self.places[0], self.places[-1], count)
        if self.levels.dtype.kind == "M":
            index = np.unique(np.searchsorted(self.places, places))
            return self.levels[index], self.places[index]
        return np.interp(places, self.places, self.levels), places


def on_number_line(values: Any) -> Floats:
    """Numbers as they are, and date-times as seconds."""
    if values.dtype.kind == "M":
        return (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return values.astype(float)


def _smoothed_ranks(levels: Floats, counts: Integers) -> Floats:
    """The simplest monotone curve that stays near the midranks: a line for evenly spread values.

    Raw ranks are jagged, so along them a smooth flaw would look rough.
    """
    bulk = np.quantile(levels, [0.1, 0.9], weights=counts, method="inverted_cdf")
    rounding = 1e-10 * (np.ptp(bulk) or np.ptp(levels))
    distinct = np.r_[True, np.diff(levels) > rounding]
    group = distinct.cumsum() - 1
    values, sizes = levels[distinct], np.bincount(group, counts)
    ranks = _min_max(sizes.cumsum() - sizes / 2)
    tolerance = max(0.12, 1.8 / np.sqrt(counts.sum()))  # more than chance gives uniform values
    curve, knots = _min_max(values), [0, len(values) - 1]
    while (gaps := np.abs(curve - ranks)).max() > min(tolerance, 0.3):
        knots = sorted([*knots, int(gaps.argmax())])
        curve = PchipInterpolator(values[knots], ranks[knots])(values).clip(0, 1)
    return curve[group]


def _min_max(ordered: Floats) -> Floats:
    return (ordered - ordered[0]) / (ordered[-1] - ordered[0] or 1.0)


def as_labels(values: Any) -> Any:
    if values.dtype.kind == "f":
        return np.array([f"{value:.15g}" for value in values])
    return values.astype(str)
