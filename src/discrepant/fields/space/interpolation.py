"""Linear interpolation between levels, in height or log pressure, and means over layers."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.fields.weights import ratio

type Terms = Mapping[str, Floats]

GIVEN = "given"
"""The formula of levels whose pressure or height is itself a variable, the term `level`."""

_SAME_LEVEL = 1e-4  # as a share of the gap between two
_FILLED = 0.95


def _ocean_g1(t: Terms) -> Floats:
    stretched = t["depth_c"] * t["s"] + (t["depth"] - t["depth_c"]) * t["c"]
    return stretched + t["eta"] * (1 + stretched / t["depth"])


def _ocean_g2(t: Terms) -> Floats:
    stretched = (t["depth_c"] * t["s"] + t["depth"] * t["c"]) / (t["depth_c"] + t["depth"])
    return t["eta"] + (t["eta"] + t["depth"]) * stretched


def _ocean_s(t: Terms) -> Floats:
    a, b, s = t["a"], t["b"], t["s"]
    curve = (1 - b) * np.sinh(a * s) / np.sinh(a)
    curve += b * (np.tanh(a * (s + 0.5)) / (2 * np.tanh(a / 2)) - 0.5)
    return t["eta"] * (1 + s) + t["depth_c"] * s + (t["depth"] - t["depth_c"]) * curve


PRESSURES: Mapping[str, Callable[[Terms], Floats]] = {
    "atmosphere_hybrid_sigma_pressure": lambda t: t["ap"] + t["a"] * t["p0"] + t["b"] * t["ps"],
    "atmosphere_sigma": lambda t: t["ptop"] + t["sigma"] * (t["ps"] - t["ptop"]),
    "atmosphere_ln_pressure": lambda t: t["p0"] * np.exp(-t["lev"]),
}
HEIGHTS: Mapping[str, Callable[[Terms], Floats]] = {
    "atmosphere_hybrid_height": lambda t: t["a"] + t["b"] * t["orog"],
    "ocean_sigma": lambda t: t["eta"] + t["sigma"] * (t["depth"] + t["eta"]),
    "ocean_s": _ocean_s,
    "ocean_s_g1": _ocean_g1,
    "ocean_s_g2": _ocean_g2,
}
"""Appendix D of the CF conventions, by standard name less `_coordinate`."""


@dataclass(frozen=True, eq=False)
class Interpolation:
    """From the ensemble's levels to the observed ones, in pascals or in metres upward."""

    lengths: tuple[int, ...]
    """Of the dimensions that are not horizontal, as read."""
    axis: int
    """The vertical one among them."""
    targets: Floats
    """A row a level, with a single column or one for each observed place."""
    is_pressure: bool
    fixed: Floats | None = None
    """The levels, if they are the same everywhere."""
    formula: str = GIVEN
    terms: Mapping[str, str] = field(default_factory=dict)
    """Otherwise, the variable that holds each term of the formula."""
    factors: Mapping[str, float] = field(default_factory=dict)
    """What takes each term to SI units."""
    from_surface: bool = False
    """Whether the targets count from the ground or the sea's surface, and not from the geoid."""
    layers: Floats | None = None
    """The bounds of each target, if it is a mean between them."""
    own_layers: Floats | None = None
    """The bounds of the fixed levels, if they are stated."""

    @property
    def count(self) -> int:
        return math.prod(self.lengths) // self.lengths[self.axis] * len(self.targets)

    def __call__(self, values: Floats, terms: Terms, places: Integers | None = None) -> Floats:
        """All are by member, step, level and place. Beyond a column's ends, the value is NaN."""
        columns = self._by_level(values)
        plain = self._levels(terms, columns.ndim)
        if np.nansum(plain[-1] - plain[0]) < 0:
            columns, plain = columns[::-1], plain[::-1]
        own = places is not None and self.targets.shape[1] > 1
        levels = self._scaled(plain)
        targets = self._scaled(self.targets[:, places] if own else self.targets)
        known = ~np.isnan(levels)
        ends = known.argmax(axis=0), known.argmax(axis=0) + known.sum(axis=0) - 1
        found = [_at(columns, levels, ends, each) for each in targets]
        for at, layer in enumerate(() if self.layers is None else self.layers):
            is_thick = np.count_nonzero((plain >= layer[0]) & (plain <= layer[1]), axis=0) > 1
            found[at] = np.where(is_thick, self._mean(columns, plain, layer), found[at])
        return np.stack(found, 2 + self.axis).reshape(*values.shape[:2], -1, values.shape[-1])

    def _mean(self, columns: Floats, levels: Floats, layer: Floats) -> Floats:
        """Each level counts by its thickness within the layer, which they must nearly fill."""
        if self.own_layers is None:
            wider = np.concatenate(
                [2 * levels[:1] - levels[1:2], levels, 2 * levels[-1:] - levels[-2:-1]]
            )
            lower, upper = (wider[:-2] + levels) / 2, (wider[2:] + levels) / 2
        else:
            lower, upper = self.own_layers.T.reshape(2, *levels.shape)
        shares = (np.clip(upper, *layer) - np.clip(lower, *layer)) / np.ptp(layer)
        shares = np.where(np.isnan(columns + shares), 0, shares)
        return ratio(np.nansum(shares * columns, axis=0), shares.sum(axis=0), _FILLED)

    def _by_level(self, values: Floats) -> Floats:
        split = values.reshape(*values.shape[:2], *self.lengths, values.shape[-1])
        return np.moveaxis(split, 2 + self.axis, 0)

    def _levels(self, terms: Terms, rank: int) -> Floats:
        if self.fixed is not None:
            return self.fixed.reshape(-1, *[1] * (rank - 1))
        given = defaultdict[str, Floats](lambda: np.zeros(()))  # CF: a term left out is zero
        given |= {
            term: self._by_level(each).astype(float) * self.factors[term]
            for term, each in terms.items()
        }
        if self.formula == GIVEN:
            return given["level"]
        with np.errstate(divide="ignore", invalid="ignore"):  # on land, the sea has no depth
            levels = {**PRESSURES, **HEIGHTS}[self.formula](given)
        return levels - given["orog"] - given["eta"] if self.from_surface else levels

    def _scaled(self, levels: Floats) -> Floats:
        return np.log(np.where(levels > 0, levels, np.nan)) if self.is_pressure else levels


def _at(columns: Floats, levels: Floats, ends: tuple[Integers, Integers], target: Floats) -> Floats:
    """Levels lead and ascend, and are known between their `ends`.

    A target on a level takes its value, whatever lies beside it.
    """
    lower = ends[0] + np.maximum(np.count_nonzero(levels <= target, axis=0) - 1, 0)
    lower = np.clip(np.minimum(lower, ends[1] - 1), 0, len(levels) - 2)[None]
    (low, high), (first, second) = (
        [np.take_along_axis(each, at, 0)[0] for at in (lower, lower + 1)]
        for each in (levels, columns)
    )
    share = (target - low) / np.where(high > low, high - low, np.nan)
    blended = np.where((share > 0) & (share < 1), first + share * (second - first), np.nan)
    blended = np.where(abs(share) < _SAME_LEVEL, first, blended)
    return np.where(abs(share - 1) < _SAME_LEVEL, second, blended)
