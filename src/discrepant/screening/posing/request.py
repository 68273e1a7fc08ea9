"""What to screen and how, in checked form."""

import math
from dataclasses import dataclass
from numbers import Real

from discrepant.core.errors import InputError, unknown_name
from discrepant.io.quantities import Quantity
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.published.settings import Published
from discrepant.screening.simulator.models import Model
from discrepant.screening.simulator.parameters import Parameters

MAX_DRAWS = 1_000_000
METHODS = "exact", "pips", "rdvs"
NOISE_PARTS = "white", "varying", "outliers", "shared", "serial"


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to screen. These do not depend on the table."""

    method: str
    noise: tuple[str, ...] | None
    censored: CensoringLimits | None
    published: Published
    threshold: float
    precision: float
    min_draws: int | None
    max_draws: int | None
    max_calls: float | None = None
    seed: int

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_name(self.method, METHODS, kind="method", place="screen")
        if not 0 < self.threshold < 1:
            raise InputError(f"The threshold must be between 0 and 1, not {self.threshold}.")
        if not 0 < self.precision <= 0.2:
            raise InputError(
                f"The precision must be above 0 and at most 0.2, not {self.precision}."
            )
        for draws in self.min_draws, self.max_draws:
            if draws is not None and not 10 <= draws <= MAX_DRAWS:
                raise InputError(f"A chain makes 10 to {MAX_DRAWS:,} draws, not {draws:,}.")
        if (most := self.max_calls) is not None:
            if not (isinstance(most, Real) and (most == math.inf or (most % 1 == 0 and most >= 1))):
                raise InputError(f"max_calls must be a whole number above 0, or inf, not {most!r}.")
            if self.method != "exact":
                raise InputError(f"{self.method} is as published, so it takes no max_calls.")
        if self.method == "exact" and self.published != Published():
            raise InputError("The published settings apply only to the methods pips and rdvs.")
        if self.method != "exact" and (self.noise is not None or self.censored is not None):
            raise InputError(f"{self.method} is as published, so it takes no noise or censored.")
        for part in self.noise or ():
            if part not in NOISE_PARTS:
                raise unknown_name(part, NOISE_PARTS, kind="part", place="the noise")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to screen."""

    observed: Quantity
    inputs: tuple[Quantity, ...]
    model: Model
    parameters: Parameters
    model_columns: dict[str, str]
    where: str | None
    by: Quantity | None
    time: Quantity | None
    time_is_implied: bool
    uncertainty: Quantity | None
    categorical: frozenset[str]
    periods: dict[str, float]
    prior_inclusion: dict[str, float]


def described(request: Request, options: Options) -> dict[str, str]:
    """The settings as text, for the record. What was left at nothing is left out."""
    named = {name: getattr(request, name) for name in ("observed", "time", "by", "uncertainty")}
    given = {name: quantity and quantity.name for name, quantity in named.items()} | {
        "inputs": ", ".join(quantity.name for quantity in request.inputs),
        "model": request.model.description,
        "parameters": request.parameters.described(),
        "where": request.where,
        "categorical": ", ".join(sorted(request.categorical)),
        "circular": request.periods,
        "prior_inclusion": request.prior_inclusion,
        **vars(options),
        "noise": ", ".join(options.noise or ()),
        "censored": options.censored and "{}:{}".format(*options.censored),
        "published": None if options.method == "exact" else options.published,
        "max_calls": options.max_calls and f"{options.max_calls:.0f}",
        "seed": None,
    }
    return {name: str(value) for name, value in given.items() if value}
