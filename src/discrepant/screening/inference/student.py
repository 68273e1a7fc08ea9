"""Student's t, from which every proposal is drawn."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from discrepant.core.arrays import Floats


def log_student(squares: Floats, size: Any) -> Floats:
    """The log density of a standard multivariate Student's t, from a point's squared length."""
    freedom = _freedom(size)
    constant = gammaln((freedom + size) / 2) - gammaln(freedom / 2)
    constant -= size / 2 * np.log(freedom * np.pi)
    return constant - (freedom + size) / 2 * np.log1p(squares / freedom)


def student_scales(size: Any, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """What turns standard normal vectors of this size into those."""
    return np.sqrt(_freedom(size) / rng.chisquare(_freedom(size), shape))


def _freedom(size: Any) -> Any:
    """A proposal needs heavier tails than its target, but in many dimensions they cost dearly."""
    return 3 + size / 2


class Births(NamedTuple):
    """Independent distributions for coordinates that have just come to matter."""

    centres: Floats
    sizes: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.centres + self.sizes * rng.standard_t(_freedom(1), (count, len(self.sizes)))

    def log_density(self, positions: Floats) -> Floats:
        return log_student(((positions - self.centres) / self.sizes) ** 2, 1) - np.log(self.sizes)
