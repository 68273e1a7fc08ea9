"""Error models that are built from other things: a user's function, several models, a scale."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.ensemble.errors.correlation import Correlation
from discrepant.ensemble.errors.models import ErrorModel, Sampler

_DRAWS_FOR_VARIANCE = 256


@dataclass(frozen=True, eq=False)
class Sampled(ErrorModel):
    """A user's sampler, on some of the cells of a field with this shape."""

    sampler: Sampler
    shape: tuple[int, ...]
    cells: Integers

    @property
    def divisible(self) -> bool:
        return False

    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        return values + self._errors(values, rng)

    def variance(self, values: Floats) -> Floats:
        typical = np.tile(np.nanmean(np.atleast_2d(values), axis=0), (_DRAWS_FOR_VARIANCE, 1))
        errors = self._errors(typical, np.random.default_rng(0))  # a fixed quadrature
        return np.mean(np.square(errors, dtype=float), axis=0)

    def take(self, cells: Integers) -> Self:
        return replace(self, cells=self.cells[cells])

    def _errors(self, values: Floats, rng: np.random.Generator) -> Floats:
        whole = np.full((len(values), *self.shape), np.nan, values.dtype)
        whole.reshape(len(values), -1)[:, self.cells] = values
        try:
            errors = np.asarray(self.sampler.draw(whole, rng), values.dtype)
        except Exception as error:  # whatever the user's function raises
            raise InputError(f"The error sampler failed: {error!r}") from error
        if errors.shape != whole.shape:
            raise InputError(
                f"The error sampler returned the shape {errors.shape} for values of shape "
                f"{whole.shape}. It must return one error for each value."
            )
        errors = errors.reshape(len(values), -1)[:, self.cells]
        if (~np.isfinite(errors) & np.isfinite(values)).any():
            raise InputError("The error sampler returned values that are not finite.")
        return errors


@dataclass(frozen=True, eq=False)
class Piecewise(ErrorModel):
    """A different model for each group of cells. `owner` numbers each cell's model."""

    models: tuple[ErrorModel, ...]
    owner: Integers

    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        shared = int(rng.integers(2**63)) if shared is None else shared
        return self._join(values, lambda model, at: model.sample(values[:, at], rng, shared))

    def variance(self, values: Floats) -> Floats:
        return self._join(values.astype(float), lambda model, at: model.variance(values[..., at]))

    def below(self, values: Floats, observed: Floats) -> Floats:
        return self._join(values, lambda model, at: model.below(values[:, at], observed[at]))

    def quantiles(self, value: Floats, count: int, rng: np.random.Generator) -> Floats:
        like = np.empty((count, len(value)), value.dtype)
        return self._join(like, lambda model, at: model.quantiles(value[at], count, rng).T).T

    def take(self, cells: Integers) -> Self:
        within = np.empty_like(self.owner)
        for _, at in self._groups():
            within[at] = np.arange(len(at))
        owner = self.owner[cells]
        models = (model.take(within[cells][owner == k]) for k, model in enumerate(self.models))
        return replace(self, models=tuple(models), owner=owner)

    def correlated(self, correlation: Correlation) -> Self:
        own = (correlation.take(np.flatnonzero(self.owner == k)) for k in range(len(self.models)))
        return replace(
            self, models=tuple(m.correlated(c) for m, c in zip(self.models, own, strict=True))
        )

    def _groups(self) -> Iterable[tuple[ErrorModel, Integers]]:
        groups = ((model, np.flatnonzero(self.owner == k)) for k, model in enumerate(self.models))
        return ((model, at) for model, at in groups if at.size)

    def _join(self, like: Floats, part: Callable[[ErrorModel, Integers], Any]) -> Floats:
        joined = np.empty_like(like)
        for model, at in self._groups():
            joined[..., at] = part(model, at)
        return joined


@dataclass(frozen=True, eq=False)
class OnLogScale(ErrorModel):
    """An error as it acts on logarithms. No value is taken to be below its cell's `least`."""

    model: ErrorModel
    least: Floats

    @property
    def divisible(self) -> bool:
        return self.model.divisible

    def sample(self, values: Floats, rng: np.random.Generator, shared: int | None = None) -> Floats:
        return np.log(np.maximum(self.model.sample(np.exp(values), rng, shared), self.least))

    def variance(self, values: Floats) -> Floats:
        """That of a log-normal error with the same relative size."""
        raw = np.exp(values, dtype=float)
        return np.log1p(self.model.variance(raw) / raw**2)

    def take(self, cells: Integers) -> Self:
        return replace(self, model=self.model.take(cells), least=self.least[cells])

    def correlated(self, correlation: Correlation) -> Self:
        return replace(self, model=self.model.correlated(correlation))
