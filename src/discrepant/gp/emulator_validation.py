"""How well an emulator predicts runs that it has not seen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers

_VALUES_AT_ONCE = 500_000


def cell_blocks(values: Floats) -> Iterator[slice]:
    """Slices of the columns, so that work on a large field needs little memory beside it."""
    step = max(256, _VALUES_AT_ONCE // len(values))
    return (slice(start, start + step) for start in range(0, values.shape[1], step))


@dataclass(frozen=True, eq=False)
class RunGroups:
    """Runs that share a setting. A run's replicate gives it away, so they are left out together."""

    numbers: Integers
    """Each run's group, from 0."""

    @classmethod
    def of(cls, labels: Integers | None, runs: int) -> Self:
        return cls(np.arange(runs) if labels is None else np.unique(labels, return_inverse=True)[1])

    def __len__(self) -> int:
        return int(self.numbers.max()) + 1

    @cached_property
    def batches(self) -> list[Integers]:
        """For each size of group, the positions of those groups' runs: groups by runs."""
        order = np.argsort(self.numbers, kind="stable")
        sizes = np.bincount(self.numbers)[self.numbers[order]]
        return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]

    def mean_of_others(self, squares: Floats) -> Floats:
        """For each run, the mean of each column over the runs outside its group."""
        total, means = squares.sum(axis=0), np.empty_like(squares)
        for rows in self.batches:
            others = np.maximum(total - squares[rows].sum(axis=1, keepdims=True), 0)
            means[rows] = others / (len(squares) - rows.shape[1])
        return means


@dataclass(frozen=True)
class Validation:
    """Each run as predicted from the other groups. The arrays are runs, or runs by cells."""

    simulated: Floats
    predicted: Floats
    sd: Floats
    """The standard deviation expected of the error, nugget included."""
    groups: RunGroups

    @cached_property
    def error(self) -> Floats:
        """The root-mean-square error."""
        return np.sqrt(self._over_runs(lambda runs, errors, sd: errors**2))

    @cached_property
    def skill(self) -> Floats:
        """The share of the runs' variance that is predicted; 0 where they do not vary."""
        varies = np.ptp(self.simulated, axis=0) > 0
        variance = self._over_runs(lambda runs, errors, sd: (runs - runs.mean(axis=0)) ** 2)
        return varies * (1 - self.error**2 / np.where(varies, variance, 1))

    @cached_property
    def coverage(self) -> Floats:
        """The share of runs inside their 95% interval."""
        return self._over_runs(lambda runs, errors, sd: np.abs(errors) <= 1.96 * sd)

    @property
    def predicts(self) -> Booleans:
        """Whether the skill is more than pure noise reaches by chance, and enough to use."""
        return self.skill > max(0.1, 8 / len(self.groups))

    def _over_runs(self, term: Callable[[Floats, Floats, Floats], np.ndarray]) -> Floats:
        """The mean of a function of the runs, their errors and the errors' expected size."""

        def mean(cells: tuple[slice, ...]) -> Floats:
            runs = self.simulated[cells].astype(float)
            return np.mean(term(runs, runs - self.predicted[cells], self.sd[cells]), axis=0)

        if self.simulated.ndim == 1:
            return mean(np.s_[:,])
        return np.concatenate([mean(np.s_[:, cells]) for cells in cell_blocks(self.simulated)])
