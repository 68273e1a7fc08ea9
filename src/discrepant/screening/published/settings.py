"""The settings of the two published methods."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from discrepant.core.errors import InputError, unknown_name


@dataclass(frozen=True, kw_only=True)
class Published:
    """Settings of `pips` and `rdvs`. The defaults are their authors'."""

    alpha: float = 100.0
    """An inert input has rho ~ Beta(alpha, 1) in `pips`."""
    exponent: float = 1.9
    """The power of the distance in the correlation."""
    noise_prior: tuple[float, float] = (4.0, 0.02)
    """Shape and scale of the inverse-gamma prior on the noise variance."""
    discrepancy_prior: tuple[float, float] = (3.0, 1.0)
    """Shape and scale of the inverse-gamma prior on the discrepancy's variance."""
    scale_output: bool = False
    """Whether to scale the observations to [0, 1], and the model alike."""
    fictitious_inputs: int = 100
    """The size of the reference distribution in `rdvs`."""
    percentile: float = 10.0
    """`rdvs` flags an input whose median rho is below this percentile of the reference."""

    @classmethod
    def of(cls, numbers: Mapping[str, Any], *, scale_output: bool) -> Published:
        """Settings from names and numbers that a user typed."""
        defaults = {name: value for name, value in vars(cls()).items() if name != "scale_output"}
        settings: dict[str, Any] = {"scale_output": scale_output}
        for name, value in numbers.items():
            if name not in defaults:
                raise unknown_name(name, defaults, kind="setting", place="the published methods")
            if np.shape(value) != np.shape(defaults[name]) or not np.isfinite(value).all():
                form = "SHAPE:SCALE" if np.ndim(defaults[name]) else "one number"
                raise InputError(f"The setting {name} takes {form}.")
            settings[name] = type(defaults[name])(value)
        return cls(**settings)

    def __post_init__(self) -> None:
        priors = (*self.noise_prior, *self.discrepancy_prior)
        rules = {
            "alpha must be above 1": 1 < self.alpha < math.inf,
            "The exponent must be above 0 and at most 2": 0 < self.exponent <= 2,
            "Each variance prior needs a positive shape and scale": (
                len(priors) == 4 and all(0 < value < math.inf for value in priors)
            ),
            "There must be 2 to 10,000 fictitious inputs": 2 <= self.fictitious_inputs <= 10_000,
            "The percentile must be between 0 and 100": 0 < self.percentile < 100,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"{rule}.")
