"""How observation errors vary together, as fields of standard normal values.

A large map is drawn a piece at a time. Each piece has its own generator, and all pieces get the
same `shared` seed, from which they draw whatever they must agree on.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.fields.space.sphere import unit_vectors

EARTH_RADIUS_KM = 6371.0

_WAVES = 64
_LAYER_GAP = 20.0  # in correlation lengths, so that layers are independent


class Correlation(ABC):
    @abstractmethod
    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        """Values that broadcast to rows by cells. Each is standard normal; rows are independent."""

    def take(self, cells: Integers) -> Self:
        return self


@dataclass(frozen=True)
class Independent(Correlation):
    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        return rng.standard_normal(shape, np.float32)


@dataclass(frozen=True)
class Shared(Correlation):
    """One value for all the cells of a row. Different streams are independent."""

    stream: int = 0

    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        common = np.random.default_rng([shared, self.stream])
        return common.standard_normal((shape[0], 1), np.float32)


@dataclass(frozen=True)
class Signed(Shared):
    """Fully correlated in a pattern of signs that is drawn anew for each row.

    The error's total size varies as much as any correlation can make it, and its direction cannot
    be learnt from other rows. That makes it the cautious stand-in for any correlation.
    """

    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        count = shape[0] * shape[1]
        bits = np.unpackbits(np.frombuffer(rng.bytes(-(-count // 8)), np.uint8), count=count)
        signs = 2 * bits.view(np.int8).reshape(shape) - 1
        return signs * super().normals(shape, rng, shared)


@dataclass(frozen=True, eq=False)
class Factored(Correlation):
    """The correlation `root` times its transpose, where `root` has a row a cell."""

    root: Floats
    stream: int = 0

    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        common = np.random.default_rng([shared, self.stream])
        return common.standard_normal((shape[0], self.root.shape[1]), np.float32) @ self.root.T

    def take(self, cells: Integers) -> Self:
        return replace(self, root=self.root[cells])


@dataclass(frozen=True, eq=False)
class Swelling(Correlation):
    """Another correlation, times one factor for the whole of each row, whose mean square is 1.

    Errors that vary together in some way not foreseen, as from season to season, show it chiefly
    in this: their total size varies more. It varies here as that of `freedom` independent values.
    """

    within: Correlation
    freedom: float

    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        squares = np.random.default_rng(shared + 1).chisquare(self.freedom, (shape[0], 1))
        factors = np.sqrt(squares / self.freedom, dtype=np.float32)
        return factors * self.within.normals(shape, rng, shared)

    def take(self, cells: Integers) -> Self:
        return replace(self, within=self.within.take(cells))


@dataclass(frozen=True, eq=False)
class Smooth(Correlation):
    """The correlation exp(-distance) between `points`, which are cells by coordinates.

    Each row is a sum of plane waves drawn from that correlation's spectrum, which is a
    multivariate Cauchy distribution. No matrix over the cells is formed.
    """

    points: Floats
    stream: int = 0

    @classmethod
    def on_globe(cls, lat: Floats, lon: Floats, layer: Integers, km: float, stream: int) -> Self:
        """Correlated along the chord within each layer, such as a season or a height."""
        points = np.c_[unit_vectors(lat, lon) * EARTH_RADIUS_KM / km, _LAYER_GAP * layer]
        return cls(points.astype(np.float32), stream)

    def normals(self, shape: tuple[int, int], rng: np.random.Generator, shared: int) -> Floats:
        common = np.random.default_rng([shared, self.stream])
        size = shape[0], _WAVES
        vectors = common.standard_normal((*size, self.points.shape[1]))
        vectors /= np.abs(common.standard_normal((*size, 1)))
        phases = common.uniform(0, 2 * np.pi, (*size, 1))
        waves = np.concatenate([vectors, phases], axis=2, dtype=np.float32)
        heights = common.rayleigh(_WAVES**-0.5, size).astype(np.float32)  # makes the sum Gaussian
        points = np.vstack([self.points.T, np.ones(shape[1], np.float32)])
        return np.array(
            [height @ np.cos(wave @ points) for height, wave in zip(heights, waves, strict=True)]
        )

    def take(self, cells: Integers) -> Self:
        return replace(self, points=self.points[cells])


def stated_correlation(text: str | float, layout: xr.DataArray, stream: int) -> Correlation:
    """`independent`, `shared`, or a length in km, on the cells of one variable."""
    words = str(text).strip().lower()
    if words in ("independent", "shared"):
        return Independent() if words == "independent" else Shared(stream)
    km = float(pd.to_numeric(words.removesuffix("km"), errors="coerce"))
    if not 1 <= km < np.inf:
        raise InputError(
            "The error correlation must be 'independent', 'shared' or a length such as 500km, "
            f"not {text!r}."
        )
    if not {"lat", "lon"} <= layout.coords.keys():
        raise InputError("A correlation length needs cells with a latitude and a longitude.")
    horizontal = {*layout["lat"].dims, *layout["lon"].dims}
    others = {dim: size for dim, size in layout.sizes.items() if dim not in horizontal}
    layers = np.arange(np.prod([*others.values()], dtype=int)).reshape([*others.values()])
    lat, lon, layer = (
        each.set_dims(dict(layout.sizes)).values.ravel()
        for each in (layout["lat"].variable, layout["lon"].variable, xr.Variable([*others], layers))
    )
    return Smooth.on_globe(lat, lon, layer, km, stream)
