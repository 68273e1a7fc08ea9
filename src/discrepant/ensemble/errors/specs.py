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
from discrepant.core.errors import InputError, counted, unknown_name
from discrepant.ensemble.errors.adapters import Sampled
from discrepant.ensemble.errors.correlation import Correlation, Independent, Shared, Smooth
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
from discrepant.io.arrays import as_floats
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
    Relative: "Gaussian, {} of the value",
    Uniform: "uniform, half-width {}",
    LogNormal: "log-normal, standard deviation {} in the logarithm",
}
_FORMS = "Write 10%, 0.05, sd:NAME, variance:NAME, uniform:NAME or lognormal:0.2."


@dataclass(frozen=True, eq=False)
class ErrorSpec:
    """An error as it was stated. Its size may still be a name or a labelled array."""

    model: Marginal | Covariance | Sampler
    squared: bool = False

    @property
    def size(self) -> Any:
        return self.model.size if isinstance(self.model, Marginal) else None

    @property
    def words(self) -> str:
        if not isinstance(self.model, Marginal):
            return "your own sampler" if isinstance(self.model, Sampler) else "a covariance matrix"
        if not isinstance(self.size, Real):
            size = f"from {self.size!r}" if isinstance(self.size, str) else "given by cell"
        elif isinstance(self.model, Relative):
            size = f"{100 * float(self.size):g}%"
        else:
            size = f"{float(self.size):g}"
        return ("Gaussian, variance {}" if self.squared else _WORDS[type(self.model)]).format(size)

    def on_cells(self, layout: xr.DataArray, look_up: Callable[[Any], Floats]) -> ErrorModel:
        """The model for these cells. `look_up` turns a name or a labelled array into sizes."""
        if isinstance(self.model, Sampler):
            return _checked_sampler(self.model, layout)
        if isinstance(self.model, Covariance):
            return Covariance(_checked_covariance(self.model.matrix, layout))
        labelled = isinstance(self.size, str | pd.Series | xr.DataArray)
        size = _checked_size(look_up(self.size) if labelled else self.size, layout)
        return type(self.model)(np.sqrt(size) if self.squared else size)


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


def stated_correlation(text: str | float, layout: xr.DataArray, stream: int) -> Correlation:
    """`independent`, `shared`, or a length in km, on the cells of one variable."""
    words = str(text).strip().lower()
    if words in ("independent", "shared"):
        return Independent() if words == "independent" else Shared(stream)
    km = _number(words.removesuffix("km"))
    if km is None or not 1 <= km < np.inf:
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


def _spec(error: Any) -> ErrorSpec:
    if isinstance(error, Marginal | Covariance | Sampler):
        return ErrorSpec(error)
    if callable(error):
        return ErrorSpec(Sampler(error))
    if not isinstance(error, str):
        return ErrorSpec(Gaussian(error))
    kind, colon, text = (part.strip() for part in error.partition(":"))
    kind, text = (re.sub(r"[-_ ]", "", kind.lower()), text) if colon else ("sd", kind)
    size = _number(text.removesuffix("%"))
    if size is not None and text.endswith("%") and kind in ("sd", "relative", "lognormal"):
        return ErrorSpec((LogNormal if kind == "lognormal" else Relative)(size / 100))
    if kind not in _KINDS or not text or text.endswith("%") or (size is None and not colon):
        raise InputError(f"The error {error!r} cannot be read. {_FORMS}")
    return ErrorSpec(_KINDS[kind](text if size is None else size), squared=kind == "variance")


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _checked_size(size: Any, layout: xr.DataArray) -> Floats:
    try:
        sizes = np.asarray(size, float)
    except TypeError, ValueError:
        raise InputError(f"The error {size!r} cannot be read. {_FORMS}") from None
    if sizes.ndim and sizes.shape not in (layout.shape, (layout.size,)):
        raise InputError(
            f"The errors have the shape {sizes.shape}, and the compared cells {layout.shape}."
        )
    if np.isinf(sizes).any() or np.isnan(sizes).all():
        raise InputError("The observation error must be a finite number.")
    if (sizes < 0).any():
        raise InputError(f"The observation error cannot be negative, as {np.nanmin(sizes):g} is.")
    return sizes.ravel() if sizes.ndim else sizes


def _checked_covariance(matrix: Any, layout: xr.DataArray) -> Floats:
    if isinstance(matrix, pd.DataFrame) and "output" in layout.indexes:
        names, matrix = layout.indexes["output"], matrix.rename(index=str, columns=str)
        for name in names.difference(matrix.index.intersection(matrix.columns)):
            raise unknown_name(name, matrix.columns, kind="output", place="the covariance matrix")
        matrix = matrix.loc[names, names]
    matrix = as_floats(matrix, "covariance matrix").astype(float)
    if matrix.shape != (layout.size, layout.size):
        raise InputError(
            f"The covariance matrix has the shape {matrix.shape}, "
            f"but the comparison has {counted(layout.size, 'cell')}."
        )
    present = np.flatnonzero(layout.notnull())
    used = matrix[np.ix_(present, present)]
    try:
        with np.errstate(invalid="raise"):
            Covariance(used).sample(np.zeros((1, len(used))), np.random.default_rng(0))
            sd = np.sqrt(used.diagonal())
        valid = bool((np.abs(used - used.T) <= 1e-6 * np.outer(sd, sd)).all())
    except np.linalg.LinAlgError, FloatingPointError:
        valid = False
    if not valid:
        raise InputError("The covariance matrix must be symmetric and positive semi-definite.")
    return matrix


def _checked_sampler(sampler: Sampler, layout: xr.DataArray) -> Sampled:
    model = Sampled(sampler, layout.shape, np.arange(layout.size))
    values = np.tile(layout.to_numpy().ravel().astype(float), (64, 1))
    errors = model.sample(values, np.random.default_rng(0)) - values
    if np.nansum((errors - values) ** 2) < 0.8 * np.nansum(errors**2):
        raise InputError(
            "The error sampler returns values like those that it is given. "
            "It must return only the errors, which are then added."
        )
    return model
