"""Observation error: what an instrument might report, were the given values true.

Values are rows by cells throughout.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import erf, ndtr, ndtri

from discrepant.core.arrays import Floats, Integers
from discrepant.ensemble.errors.correlation import Correlation, Independent


class ErrorModel(ABC):
    """The distribution of observation error on some cells."""

    @property
    def divisible(self) -> bool:
        """Whether the cells can be sampled a piece at a time."""
        return True

    @abstractmethod
    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        """The values with error added. Pieces of one field must be given one `shared` seed."""

    @abstractmethod
    def variance(self, values: Floats) -> Floats:
        """The error's mean square, in a shape that broadcasts against the values."""

    @abstractmethod
    def take(self, cells: Integers) -> Self:
        """The error of some of the cells."""

    def below(self, values: Floats, observed: Floats) -> Floats | None:
        """The chance that a value with error is at most the observed one, if there is a formula."""
        return None

    def quantiles(self, value: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Cells by `count`: equally likely outcomes about one row of values, in order."""
        return np.sort(self.sample(np.tile(value, (count, 1)), rng).T)

    def correlated(self, correlation: Correlation) -> Self:
        """The same error in each cell with this correlation, unless the model has its own."""
        return self


@dataclass(frozen=True, eq=False)
class Marginal(ErrorModel):
    """An error with a size in each cell, made from a standard normal value."""

    size: Any
    correlation: Correlation = field(default=Independent(), kw_only=True, repr=False)
    from_observations: bool = field(default=False, kw_only=True, repr=False)

    @abstractmethod
    def _apply(self, values: Floats, size: Floats, normal: Floats) -> Floats: ...

    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        shared = int(rng.integers(2**63)) if shared is None else shared
        normal = self.correlation.normals((len(values), values.shape[1]), rng, shared)
        return self._apply(values, self._size(values), normal)

    def take(self, cells: Integers) -> Self:
        size = self.size[cells] if np.ndim(self.size) else self.size
        return replace(self, size=size, correlation=self.correlation.take(cells))

    def quantiles(self, value: Floats, count: int, rng: np.random.Generator) -> Floats:
        normal = ndtri((np.arange(count) + 0.5) / count).astype(value.dtype)
        return self._apply(value[:, None], self._size(value)[..., None], normal)

    def correlated(self, correlation: Correlation) -> Self:
        return replace(self, correlation=correlation)

    def _size(self, like: Floats) -> Floats:
        return np.asarray(self.size, like.dtype)


class Gaussian(Marginal):
    """Gaussian observation error with the standard deviation `size`, in the observations' units.

    The size is a number, an array or labelled array by cell, or the name of a variable or column
    beside the observations. The same holds for `Relative`, `Uniform` and `LogNormal`.
    """

    def _apply(self, values: Floats, size: Floats, normal: Floats) -> Floats:
        return values + size * normal

    def variance(self, values: Floats) -> Floats:
        return np.square(self.size, dtype=float)

    def below(self, values: Floats, observed: Floats) -> Floats:
        return _normal_below(observed - values, self._size(values))


class Relative(Marginal):
    """Gaussian observation error whose standard deviation is the share `size` of the true value."""

    def _apply(self, values: Floats, size: Floats, normal: Floats) -> Floats:
        noisy = np.multiply(np.abs(values), normal)
        noisy *= size
        noisy += values
        return noisy

    def variance(self, values: Floats) -> Floats:
        return np.square(self._size(values) * values, dtype=float)

    def below(self, values: Floats, observed: Floats) -> Floats:
        return _normal_below(observed - values, self._size(values) * np.abs(values))


class Uniform(Marginal):
    """Observation error that is uniform from minus `size` to `size`."""

    def _apply(self, values: Floats, size: Floats, normal: Floats) -> Floats:
        return values + size * erf(normal * 0.5**0.5)

    def variance(self, values: Floats) -> Floats:
        return np.square(self.size, dtype=float) / 3

    def below(self, values: Floats, observed: Floats) -> Floats:
        with np.errstate(all="ignore"):
            share = 0.5 + (observed - values) / (2 * self._size(values))
        return np.maximum(np.fmin(share, 1), 0)  # an exact tie is 0/0, and counts as below


class LogNormal(Marginal):
    """Observation error that is a factor, whose natural logarithm has standard deviation `size`."""

    def _apply(self, values: Floats, size: Floats, normal: Floats) -> Floats:
        return values * np.exp(size * normal * np.sign(values))  # signed, to keep the order

    def variance(self, values: Floats) -> Floats:
        square = np.square(self.size, dtype=float)
        return np.square(values, dtype=float) * (np.expm1(2 * square) - 2 * np.expm1(square / 2))

    def below(self, values: Floats, observed: Floats) -> Floats:
        with np.errstate(all="ignore"):
            ratio = observed / values
            gap = np.sign(values) * np.log(ratio)
        in_reach = _normal_below(gap, self._size(values))
        return np.where((ratio > 0) & (values != 0), in_reach, values <= observed)


@dataclass(frozen=True, eq=False)
class Covariance(ErrorModel):
    """Gaussian observation error with a full covariance matrix over one variable's cells.

    A table's matrix may be a DataFrame labelled by output. Otherwise the cells are in the order of
    the flattened observation.
    """

    matrix: Any

    @property
    def divisible(self) -> bool:
        return False

    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        # Factor the correlations, for cells may differ in size by many powers of ten.
        sd = np.sqrt(self.variance(values))
        unit = np.where(sd > 0, sd, 1)
        correlations = self.matrix / np.outer(unit, unit) + 1e-8 * np.eye(len(sd))
        noise = rng.standard_normal(values.shape) @ np.linalg.cholesky(correlations).T
        return values + (sd * noise).astype(values.dtype)

    def variance(self, values: Floats) -> Floats:
        return np.diagonal(self.matrix)

    def take(self, cells: Integers) -> Self:
        return replace(self, matrix=self.matrix[np.ix_(cells, cells)])

    def below(self, values: Floats, observed: Floats) -> Floats:
        return Gaussian(np.sqrt(self.variance(values))).below(values, observed)

    def quantiles(self, value: Floats, count: int, rng: np.random.Generator) -> Floats:
        return Gaussian(np.sqrt(self.variance(value))).quantiles(value, count, rng)


@dataclass(frozen=True)
class Sampler:
    """Your own observation error: `draw(values, rng)` returns the errors to add to `values`.

    `values` holds true values, a row a draw, and is otherwise shaped like the observation; cells
    that are not tested are NaN. `rng` is a NumPy generator.
    """

    draw: Callable[[Floats, np.random.Generator], Any]


def _normal_below(gap: Floats, sd: Floats) -> Floats:
    """The chance that a centred normal value is at most `gap`. The `sd` may be zero."""
    with np.errstate(all="ignore"):
        return ndtr(np.fmin(gap / sd, np.inf))  # an exact tie is 0/0, and counts as below
