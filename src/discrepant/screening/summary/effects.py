"""What each input does to the discrepancy: curves, sizes and interactions.

An input is adjusted for the others by averaging the discrepancy over their values in the data.
The correlation is a product over inputs, so each such average has a closed form.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.executor import thread_tasks
from discrepant.gp.kernel import distance
from discrepant.gp.surface import Surface
from discrepant.screening.simulator.simulator import Simulator
from discrepant.screening.summary.fit import Estimate, Fit, mixture

_AVERAGED_ROWS = 300
_PROJECTIONS = 32  # of each draw
_WORTH_THREADS = 1_000  # rows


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
    projected: Floats
    """(sample, parameter): samples of the discrepancy, as a change in the least-squares scores."""
    whole: Floats
    """The discrepancy on a sample of rows, like the next three."""
    mains: Floats
    totals: Floats
    interactions: Floats


def effects_by_draw(
    fit: Fit,
    simulator: Simulator,
    grids: Grids,
    projector: Floats,
    rng: np.random.Generator,
    workers: int | None,
) -> list[Effects]:
    rows, rngs = fit.points[fit.shuffled[:_AVERAGED_ROWS]], rng.spawn(len(fit))

    @cache
    def among_rows(j: int) -> Floats:
        return distance(rows[:, j, None], rows[:, j], fit.kinds[j], fit.exponent)

    def effects(draw: int) -> Effects:
        surface, size = fit.surface(draw, simulator), np.sqrt(fit.variances[draw])
        projected = surface.draw_sums(projector, _PROJECTIONS, rngs[draw])
        return _effects(surface, _Averages(surface, rows, among_rows), size, grids, projected)

    if workers is None and len(fit.points) <= _WORTH_THREADS:
        workers = 1
    return list(thread_tasks(effects, range(len(fit)), workers=workers))


def mixed(draws: list[Effects]) -> Effects:
    curves, surfaces, on_rows, left_out, offset, *sampled = zip(*draws, strict=True)
    return Effects(
        [mixture(list(curve)) for curve in zip(*curves, strict=True)],
        [np.mean(surface, axis=0) for surface in zip(*surfaces, strict=True)],
        mixture(list(on_rows)),
        mixture(list(left_out)),
        mixture(list(offset)),
        *(np.mean(values, axis=0) for values in sampled),
    )


def _effects(
    surface: Surface, averages: _Averages, size: float, grids: Grids, projected: Floats
) -> Effects:
    def in_units(mean: Floats | float, variance: Floats | float) -> Estimate:
        return Estimate(size * np.asarray(mean), size**2 * np.asarray(variance))

    inputs = range(len(grids.curves))
    return Effects(
        curves=[in_units(*averages.curve(j, grid)) for j, grid in enumerate(grids.curves)],
        surfaces=[size * averages.surface(*pair, *grid) for pair, grid in grids.surfaces.items()],
        on_rows=in_units(*surface.on_data()),
        left_out=in_units(*surface.leave_one_out()),
        offset=in_units(*surface.average()),
        projected=size * projected,
        whole=size * averages.whole(),
        mains=size * np.array([averages.part(j) for j in inputs]),
        totals=size * np.array([averages.total(j) for j in inputs]),
        interactions=size * np.array([averages.part(*pair) for pair in grids.surfaces]),
    )


class _Averages:
    """Averages of a surface over some inputs, taken on a sample of rows."""

    def __init__(self, surface: Surface, rows: Floats, among_rows: Callable[[int], Floats]) -> None:
        """`among_rows` gives one input's distances among the rows."""
        self._surface, self._rows = surface, rows
        active = np.flatnonzero(surface.rates).tolist()
        self._to_pivots = {j: self._factor(j, rows[:, j], surface.pivots[:, j]) for j in active}
        self._among = {j: self._sized(j, among_rows(j), rows[:, j], rows[:, j]) for j in active}
        self._centred = {j: factor - factor.mean(axis=0) for j, factor in self._to_pivots.items()}
        self._ones = np.ones((len(rows), len(surface.pivots)))
        self._products: dict[tuple[int, ...], Floats] = {}

    def whole(self) -> Floats:
        return self._others() @ self._surface.pivot_weights

    def total(self, j: int) -> Floats:
        """What is lost by averaging over input j alone."""
        if j not in self._centred:
            return np.zeros(len(self._rows))
        return (self._centred[j] * self._others(j)) @ self._surface.pivot_weights

    def part(self, *inputs: int) -> Floats:
        """The main effect of one input, or the pure interaction of two."""
        if not self._centred.keys() >= set(inputs):
            return np.zeros(len(self._rows))
        return math.prod(self._centred[j] for j in inputs) @ self._weights(*inputs)

    def curve(self, j: int, grid: Floats) -> tuple[Floats, Floats]:
        """The main effect on a grid: its mean and its variance."""
        if j not in self._centred:
            return np.zeros(len(grid)), np.zeros(len(grid))
        covariances = self._on_grid(j, grid) - self._to_pivots[j].mean(axis=0)
        others = np.mean(math.prod(among for k, among in self._among.items() if k != j))
        to_rows = self._factor(j, grid, self._rows[:, j]).mean(axis=1)
        prior = others * (
            self._surface.size_along(j, grid) ** 2 - 2 * to_rows + self._among[j].mean()
        )
        return self._surface.contrast(covariances * self._others(j).mean(axis=0), prior)

    def surface(self, i: int, j: int, first: Floats, second: Floats) -> Floats:
        """The joint effect of two inputs on a grid, main effects included, centred on the rows."""
        weights = self._weights(i, j)
        on_rows = self._to_pivots.get(i, self._ones) * self._to_pivots.get(j, self._ones)
        joint = (self._on_grid(i, first) * weights) @ self._on_grid(j, second).T
        return joint - on_rows.mean(axis=0) @ weights

    def _factor(self, j: int, a: Floats, b: Floats) -> Floats:
        surface = self._surface
        apart = distance(a[:, None], b, surface.kinds[j], surface.exponent)
        return self._sized(j, apart, a, b)

    def _sized(self, j: int, apart: Floats, a: Floats, b: Floats) -> Floats:
        sizes = np.outer(self._surface.size_along(j, a), self._surface.size_along(j, b))
        return sizes * np.exp(-self._surface.rates[j] * apart)

    def _on_grid(self, j: int, grid: Floats) -> Floats:
        return self._factor(j, grid, self._surface.pivots[:, j])

    def _others(self, *inputs: int) -> Floats:
        """The correlation of the rows with the pivots along all other inputs."""
        if inputs not in self._products:
            factors = (factor for j, factor in self._to_pivots.items() if j not in inputs)
            self._products[inputs] = math.prod(factors, start=self._ones)
        return self._products[inputs]

    def _weights(self, *inputs: int) -> Floats:
        return self._others(*inputs).mean(axis=0) * self._surface.pivot_weights
