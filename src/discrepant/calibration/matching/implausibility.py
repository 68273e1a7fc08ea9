"""Implausibility: by how many standard deviations the emulator misses the observation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.gp.emulator_field import FieldEmulator

CUSTOMARY_CUT = 3.0
COVERAGE = 0.975
"""The default cut keeps the true setting with at least this probability."""

_VALUES_AT_ONCE = 60_000
_ROWS_AT_ONCE = 2_048
_FEWEST_TRIALS, _MOST_TRIALS = 1_000, 20_000
_VALUES_IN_TRIALS = 10_000_000


@dataclass(frozen=True)
class Matcher:
    """An emulator set against the observations in some of its cells."""

    emulator: FieldEmulator
    cells: Integers
    """Which of the emulator's cells. The arrays below run over these."""
    observed: Floats
    allowed: Floats
    """The variance allowed whatever the true value: of the observation, and any tolerance."""
    relative: Floats
    """The observation's further variance, as a multiple of the true value squared."""
    floor: Floats
    """The least variance allowed to the emulator."""
    weight: Floats
    """What multiplies the implausibility."""

    def weighted(self, weight: Floats) -> Self:
        """The same with these weights, and without the cells that have none."""
        return replace(self, weight=weight).only(weight > 0)

    def only(self, which: Booleans | Integers) -> Self:
        """The same, on some of its cells."""
        arrays = "cells", "observed", "allowed", "relative", "floor", "weight"
        return replace(self, **{name: getattr(self, name)[which] for name in arrays})

    def implausibility(self, inputs: Floats) -> Floats:
        """The greatest among the cells, for each row of inputs."""
        return np.sqrt(self._by_row(inputs, lambda squares, _: squares.max(axis=1, initial=0)))

    def by_output(self, inputs: Floats, output: Integers, count: int) -> Floats:
        """Rows by `count` outputs. `output` numbers each cell's; one without cells gets 0."""
        order = np.argsort(output, kind="stable")
        present, starts = np.unique(output[order], return_index=True)
        worst = np.zeros((len(inputs), count), np.float32)
        if len(output):
            worst[:, present] = self.only(order)._by_row(
                inputs, lambda squares, _: np.maximum.reduceat(squares, starts, axis=1)
            )
        return np.sqrt(worst)

    def misfit(self, inputs: Floats, within: Floats | None = None) -> Floats:
        """Minus twice the log likelihood, were the cells independent.

        The least implausible setting is often just where the emulator knows least; the one with
        the least misfit is not. With `within`, a cell that misses by more standard deviations
        than that gets the tolerance that it needs.
        """

        def total(squares: Floats, variances: Floats) -> Floats:
            if within is not None:
                stretch = np.maximum(squares / within**2, 1)
                squares, variances = squares / stretch, variances * stretch
            return np.sum(squares + np.log(variances), axis=1)

        return self._by_row(inputs, total)

    def at(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Each cell's squared implausibility and its variance, at one setting."""
        ((squares, variances),) = self._pieces(inputs[np.newaxis])
        return squares[0], variances[0]

    def calibrated_cut(self, observe: Callable[[Floats], Floats]) -> float:
        """The cut that keeps the truth, found by letting each member in turn be the truth.

        `observe` adds observation error to rows of all the emulator's cells. Each member is
        predicted without itself.
        """
        left_out = self.emulator.validation
        members, width = left_out.simulated.shape
        step = max(16, 16 * _VALUES_AT_ONCE // width)
        trials = int(np.clip(_VALUES_IN_TRIALS // width, _FEWEST_TRIALS, _MOST_TRIALS))
        repeats = -(-trials // members)
        at_once = min(repeats, max(1, _VALUES_AT_ONCE // (members * width)))
        worst = []
        for start in range(0, members, step):
            rows = slice(start, start + step)
            predicted = left_out.predicted[rows, self.cells].astype(float)
            variances = self._total(predicted, left_out.sd[rows, self.cells].astype(float) ** 2)
            truths = np.tile(left_out.simulated[rows], (at_once, 1))
            for _ in range(-(-repeats // at_once)):
                seen = observe(truths)[:, self.cells].reshape(at_once, *predicted.shape)
                worst.append(np.max((seen - predicted) ** 2 / variances, axis=2, initial=0))
        settings = len(left_out.groups)
        level = min(1.0, COVERAGE * (settings + 1) / settings)  # the truth is one more setting
        return max(
            CUSTOMARY_CUT, float(np.sqrt(np.quantile(np.concatenate(worst, axis=None), level)))
        )

    @cached_property
    def _expand(self) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
        return self.emulator.expansion(self.cells)

    @cached_property
    def _is_weighted(self) -> bool:
        return bool(np.any(self.weight < 1))

    def _total(self, means: Floats, variances: Floats) -> Floats:
        """The emulator's variances, with all that is allowed added in place."""
        np.maximum(variances, self.floor, out=variances)
        if self.relative.any():
            variances += self.relative * means * means
        variances += self.allowed
        if self._is_weighted:
            variances /= self.weight**2
        return variances

    def _by_row(self, inputs: Floats, reduce: Callable[[Floats, Floats], np.ndarray]) -> np.ndarray:
        return np.concatenate([reduce(*piece) for piece in self._pieces(inputs)])

    def _pieces(self, inputs: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Squared implausibilities and their variances, a few rows at a time to stay in cache."""
        step = max(8, _VALUES_AT_ONCE // max(1, len(self.cells)))
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            scores = self.emulator.scores(inputs[start : start + _ROWS_AT_ONCE])
            for row in range(0, len(scores[0]), step):
                means, variances = self._expand(*(part[row : row + step] for part in scores))
                variances = self._total(means, variances)
                means -= self.observed
                means *= means
                means /= variances
                yield means, variances


def variance_floor(errors: Floats, variable: Integers) -> Floats:
    """A hundredth of the emulator's mean squared error in each cell's variable.

    In a cell that is nearly constant, such as a desert's rain, the error has very long tails.
    """
    mean_squares = np.bincount(variable, errors**2) / np.maximum(np.bincount(variable), 1)
    return np.where(mean_squares > 0, 0.01 * mean_squares, 1.0)[variable]
