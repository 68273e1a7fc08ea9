"""Readings at a limit, which say only "this or beyond"."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError

_FEWEST_PILED = 4


class CensoringLimits(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def stated(cls, given: Sequence[float | None]) -> CensoringLimits:
        ends = list(given) if np.ndim(np.asarray(given, object)) == 1 else []
        if len(ends) != 2 or not all(end is None or isinstance(end, Real) for end in ends):
            raise InputError(f"censored takes (low, high), each a number or None, not {given!r}.")
        pairs = zip(ends, cls(), strict=True)
        limits = cls(*(default if end is None else float(end) for end, default in pairs))
        if not limits.low < limits.high:
            raise InputError(f"The low limit of censored must be below the high one: {given!r}.")
        return limits

    @classmethod
    def piled(cls, observed: Floats) -> CensoringLimits:
        """The least and the greatest value, if far more readings have it than the next few."""
        values, counts = np.unique(observed, return_counts=True)
        is_count = values[0] == 0 and (values == values.round()).all()  # where 0 is a reading

        def is_pile(counts: Integers) -> bool:
            return len(counts) > 4 and counts[0] >= max(_FEWEST_PILED, 2 * counts[1:4].sum() - 2)

        return cls(
            values[0] if is_pile(counts) and not is_count else -math.inf,
            values[-1] if is_pile(counts[::-1]) else math.inf,
        )

    def marks(self, observed: Floats) -> Integers:
        """-1 at the low limit, 1 at the high one, and otherwise 0."""
        return (observed >= self.high).astype(int) - (observed <= self.low)

    def missed_by(self, predicted: Floats, observed: Floats) -> CensoringLimits:
        """Without any limit at which the model stops too, as a solar plant's does at night."""
        marks, near = self.marks(observed), np.abs(predicted - observed) < 1e-3 * np.ptp(observed)
        kept = [side in marks and near[marks == side].mean() < 0.5 for side in (-1, 1)]
        return CensoringLimits(*np.where(kept, self, CensoringLimits()).tolist())
