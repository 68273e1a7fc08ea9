"""What each input does to the discrepancy: curves, sizes and interactions.

An input is adjusted for the others by averaging the discrepancy over their values in the data.
The correlation is a product over inputs, so each such average has a closed form.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.gp.kernel import correlation, distance
from discrepant.gp.surface import Surface
from discrepant.screening.fit import Estimate, Fit, mixture
from discrepant.screening.model import Predictor

_AVERAGED_ROWS = 400


@dataclass(frozen=True)
class Grids:
    """Where curves and surfaces are wanted, in scaled units."""

    curves: list[Floats]
    surfaces: dict[tuple[int, int], tuple[Floats, Floats]]


class Effects(NamedTuple):
    """Everything for one draw or, after `mixed`, for the posterior. Units are the output's."""

    curves: list[Estimate]
    surfaces: list[Floats]
    on_rows: Estimate
    left_out: Estimate
    offset: Estimate
    whole: Floats
    """The discrepancy on a sample of rows, like the next three."""
    mains: Floats
    totals: Floats
    interactions: Floats


def effects_by_draw(
    fit: Fit, predictor: Predictor, grids: Grids, workers: int | None
) -> list[Effects]:
    return fit.for_each_draw(partial(_effects, fit, predictor, grids), workers)


def mixed(draws: list[Effects]) -> Effects:
    curves, surfaces, on_rows, left_out, offset, *sampled = zip(*draws, strict=True)
    return Effects(
        [mixture(list(curve)) for curve in zip(*curves, strict=True)],
        [np.mean(surface, axis=0) for surface in zip(*surfaces, strict=True)],
        *(mixture(list(estimates)) for estimates in (on_rows, left_out, offset)),
        *(np.mean(values, axis=0) for values in sampled),
    )


def _effects(fit: Fit, predictor: Predictor, grids: Grids, draw: int) -> Effects:
    surface, size = fit.surface(draw, predictor), np.sqrt(fit.variances[draw])
    averages = _Averages(surface, fit.points[fit.shuffled[:_AVERAGED_ROWS]])

    def in_units(mean: Floats | float, variance: Floats | float) -> Estimate:
        return Estimate(size * np.asarray(mean), size**2 * np.asarray(variance))

    inputs = range(len(fit.kinds))
    return Effects(
        curves=[in_units(*averages.curve(j, grid)) for j, grid in enumerate(grids.curves)],
        surfaces=[size * averages.surface(*pair, *grid) for pair, grid in grids.surfaces.items()],
        on_rows=in_units(*surface.on_data()),
        left_out=in_units(*surface.leave_one_out()),
        offset=in_units(*surface.average()),
        whole=size * averages.whole(),
        mains=size * np.array([averages.part(j) for j in inputs]),
        totals=size * np.array([averages.total(j) for j in inputs]),
        interactions=size * np.array([averages.part(*pair) for pair in grids.surfaces]),
    )


class _Averages:
    """Averages of a surface over some inputs, taken on a sample of rows."""

    def __init__(self, surface: Surface, rows: Floats) -> None:
        self._surface, self._rows = surface, rows
        self._exponents = {
            j: self._exponent(j, rows[:, j], surface.pivots[:, j])
            for j in np.flatnonzero(surface.rates)
        }
        self._sum = sum(self._exponents.values(), np.zeros((len(rows), len(surface.pivots))))

    def whole(self) -> Floats:
        return np.exp(self._sum) @ self._surface.pivot_weights

    def total(self, j: int) -> Floats:
        """What is lost by averaging over input j alone."""
        if j not in self._exponents:
            return np.zeros(len(self._rows))
        return (self._centred(j) * self._others(j)) @ self._surface.pivot_weights

    def part(self, *inputs: int) -> Floats:
        """The main effect of one input, or the pure interaction of two."""
        if not self._exponents.keys() >= set(inputs):
            return np.zeros(len(self._rows))
        return np.prod([self._centred(j) for j in inputs], axis=0) @ self._weights(*inputs)

    def curve(self, j: int, grid: Floats) -> tuple[Floats, Floats]:
        """The main effect on a grid: its mean and its variance."""
        if j not in self._exponents:
            return np.zeros(len(grid)), np.zeros(len(grid))
        surface, rows = self._surface, self._rows
        covariances = self._on_grid(j, grid) - np.exp(self._exponents[j]).mean(axis=0)
        rates = surface.rates * (np.arange(len(surface.rates)) != j)
        others = correlation(rows, rows, rates, surface.kinds, surface.exponent).mean()
        to_rows = np.exp(self._exponent(j, grid, rows[:, j])).mean(axis=1)
        among_rows = np.exp(self._exponent(j, rows[:, j], rows[:, j])).mean()
        prior = others * (1 - 2 * to_rows + among_rows)
        return surface.contrast(covariances * self._others(j).mean(axis=0), prior)

    def surface(self, i: int, j: int, first: Floats, second: Floats) -> Floats:
        """The joint effect of two inputs on a grid, main effects included, centred on the rows."""
        weights = self._weights(i, j)
        on_rows = np.exp(self._exponents.get(i, 0) + self._exponents.get(j, 0) + 0 * self._sum)
        joint = (self._on_grid(i, first) * weights) @ self._on_grid(j, second).T
        return joint - on_rows.mean(axis=0) @ weights

    def _exponent(self, j: int, a: Floats, b: Floats) -> Floats:
        surface = self._surface
        return -surface.rates[j] * distance(a[:, None], b, surface.kinds[j], surface.exponent)

    def _on_grid(self, j: int, grid: Floats) -> Floats:
        return np.exp(self._exponent(j, grid, self._surface.pivots[:, j]))

    def _centred(self, j: int) -> Floats:
        factor = np.exp(self._exponents[j])
        return factor - factor.mean(axis=0)

    def _others(self, *inputs: int) -> Floats:
        return np.exp(self._sum - sum(self._exponents.get(j, 0) for j in inputs))

    def _weights(self, *inputs: int) -> Floats:
        return self._others(*inputs).mean(axis=0) * self._surface.pivot_weights
