"""From the ways in which users state observation error to error models on cells."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, unknown_name
from discrepant.ensemble.errors.models import (
    Covariance,
    ErrorModel,
    Gaussian,
    LogNormal,
    Marginal,
    Relative,
    Sampler,
    Uniform,
)
from discrepant.ensemble.errors.validation import (
    FORMS,
    checked_covariance,
    checked_sampler,
    checked_size,
)
from discrepant.fields.units import conversion, has_units, is_known, square_of
from discrepant.io.columns import match_names

_KINDS: dict[str, Callable[[Any], Marginal]] = {
    "sd": Gaussian,
    "variance": Gaussian,
    "relative": Relative,
    "uniform": Uniform,
    "lognormal": LogNormal,
}
_WORDS = {
    Gaussian: "Gaussian, standard deviation {}",
    Relative: "Gaussian, {} of each member's value",
    Uniform: "uniform, half-width {}",
    LogNormal: "log-normal, standard deviation {} in the logarithm",
}
_OF_OBSERVED = re.compile(r"(.+?)\s*%\s*obs", re.IGNORECASE)
_WITH_FLOOR = re.compile(r"max\((.+),(.+)\)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class ErrorSpec:
    """An error as it was stated. Its size may still be a name or a labelled array."""

    model: Marginal | Covariance | Sampler
    squared: bool = False
    units: str = ""
    """Those of the size, if they were stated. Otherwise it is in the observations'."""
    share_observed: float = 0
    """The standard deviation is at least this share of the observed value."""

    @property
    def size(self) -> Any:
        return self.model.size if isinstance(self.model, Marginal) else None

    @property
    def assumes_units(self) -> bool:
        """Whether it holds a bare number, which is taken in the observations' units."""
        is_absolute = not isinstance(self.model, Relative | LogNormal)
        return is_absolute and isinstance(self.size, Real) and bool(self.size) and not self.units

    @property
    def words(self) -> str:
        if not isinstance(self.model, Marginal):
            return "your own sampler" if isinstance(self.model, Sampler) else "a covariance matrix"
        if not isinstance(self.size, Real):
            size = f"from {self.size!r}" if isinstance(self.size, str) else "given by cell"
        elif isinstance(self.model, Relative):
            size = f"{100 * float(self.size):g}%"
        else:
            size = f"{float(self.size):g} {self.units}".strip()
        if self.share_observed:
            floor = f", and at least {size}" * bool(self.size)
            return f"Gaussian, {100 * self.share_observed:g}% of the observed value{floor}"
        return ("Gaussian, variance {}" if self.squared else _WORDS[type(self.model)]).format(size)

    def on_cells(
        self, layout: xr.DataArray, look_up: Callable[[Any], Floats], units: str = ""
    ) -> ErrorModel:
        """The model for the observation `layout`, which is in these `units`.

        `look_up` turns a name or a labelled array into sizes.
        """
        if isinstance(self.model, Sampler):
            return checked_sampler(self.model, layout)
        if isinstance(self.model, Covariance):
            return Covariance(checked_covariance(self.model.matrix, layout))
        labelled = isinstance(self.size, str | pd.Series | xr.DataArray)
        size = checked_size(look_up(self.size) if labelled else self.size, layout)
        size = size * self._factor_to(units)
        if self.share_observed:
            size = np.fmax(size, self.share_observed * np.abs(layout.to_numpy().ravel()))
        theirs = isinstance(self.size, str) or bool(self.share_observed)
        return type(self.model)(np.sqrt(size) if self.squared else size, from_observations=theirs)

    def _factor_to(self, units: str) -> float:
        """An error is a difference, so a change of zero does not touch it."""
        if not self.units:
            return 1.0
        if not has_units(units):
            raise InputError(
                f"The error is in {self.units}, but the observations have no units to convert it "
                "to. Give it as a bare number."
            )
        change = conversion(self.units, square_of(units) if self.squared else units)
        if change is None:
            kind = "A variance" if self.squared else "An error"
            raise InputError(f"{kind} in {self.units} does not suit observations in {units}.")
        return change.scale


def error_specs(error: Any) -> dict[str | None, ErrorSpec]:
    """The stated errors by variable. The key None is for all the others."""
    if error is None:
        return {}
    if isinstance(error, Mapping):
        return {str(name): _spec(each) for name, each in error.items() if each is not None}
    texts = [error] if isinstance(error, str) else error
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        return {None: _spec(error)}
    specs: dict[str | None, ErrorSpec] = {}
    for text in texts:
        name, _, spec = (part.strip() for part in text.rpartition("="))
        if (name or None) in specs:
            raise InputError(
                f"The error{f' of {name!r}' * bool(name)} is given twice. "
                "To give each variable its own, write NAME=10%."
            )
        specs[name or None] = _spec(spec)
    return specs


def specs_for(specs: dict[str | None, ErrorSpec], names: list[str]) -> list[ErrorSpec | None]:
    """The error of each of the compared variables."""
    stated = [name for name in specs if name is not None]
    found = match_names(stated, names)
    for name in stated:
        if name not in found:
            raise unknown_name(name, names, kind="variable", place="what is compared")
    own = {found[name]: specs[name] for name in stated}
    return [own.get(name, specs.get(None)) for name in names]


def _spec(error: Any) -> ErrorSpec:
    if isinstance(error, Marginal | Covariance | Sampler):
        return ErrorSpec(error)
    if callable(error):
        return ErrorSpec(Sampler(error))
    if not isinstance(error, str):
        return ErrorSpec(Gaussian(error))
    text = error.strip()
    terms = _WITH_FLOOR.fullmatch(text)
    parts = [each.strip() for each in terms.groups()] if terms else [text, "0"]
    for share, floor in parts, parts[::-1]:
        if (match := _OF_OBSERVED.fullmatch(share)) and (amount := _amount(floor)):
            percent = _number(match[1]) or 0
            if 0 < percent < np.inf:
                return ErrorSpec(Gaussian(amount[0]), units=amount[1], share_observed=percent / 100)
    return _of_one_kind(text)


def _of_one_kind(error: str) -> ErrorSpec:
    kind, colon, text = (part.strip() for part in error.partition(":"))
    kind, text = (re.sub(r"[-_ ]", "", kind.lower()), text) if colon else ("sd", kind)
    percent = _number(text.removesuffix("%")) if text.endswith("%") else None
    if percent is not None and kind in ("sd", "relative", "lognormal"):
        return ErrorSpec((LogNormal if kind == "lognormal" else Relative)(percent / 100))
    size, units = _amount(text) or (text, "")
    is_name = isinstance(size, str)
    if (
        kind not in _KINDS
        or (is_name and (not colon or not text or text.endswith("%")))
        or (units and kind in ("relative", "lognormal"))
    ):
        raise InputError(f"The error {error!r} cannot be read. {FORMS}")
    return ErrorSpec(_KINDS[kind](size), squared=kind == "variance", units=units)


def _amount(text: str) -> tuple[float, str] | None:
    """A number, and any units after it. A bare % would read as a share, so it is not a unit."""
    figure, _, units = text.partition(" ")
    size, units = _number(figure), units.strip()
    return (
        None if size is None or units == "%" or (units and not is_known(units)) else (size, units)
    )


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
