"""Refusing sizes, matrices and samplers that cannot be the error of these cells."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, unknown_name
from discrepant.ensemble.errors.adapters import Sampled
from discrepant.ensemble.errors.models import Covariance, Sampler
from discrepant.io.arrays import as_floats

FORMS = (
    "Write 0.05, 0.5 mm/day, 10%, 10%obs, max(10%obs, 0.5), sd:NAME, variance:NAME, uniform:NAME "
    "or lognormal:0.2."
)


def checked_size(size: Any, layout: xr.DataArray) -> Floats:
    try:
        sizes = np.asarray(size, float)
    except TypeError, ValueError:
        raise InputError(f"The error {size!r} cannot be read. {FORMS}") from None
    if sizes.ndim and sizes.shape not in (layout.shape, (layout.size,)):
        raise InputError(
            f"The errors have the shape {sizes.shape}, and the compared cells {layout.shape}."
        )
    if np.isinf(sizes).any() or np.isnan(sizes).all():
        raise InputError("The observation error must be a finite number.")
    if (sizes < 0).any():
        raise InputError(f"The observation error cannot be negative, as {np.nanmin(sizes):g} is.")
    return sizes.ravel() if sizes.ndim else sizes


def checked_covariance(matrix: Any, layout: xr.DataArray) -> Floats:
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


def checked_sampler(sampler: Sampler, layout: xr.DataArray) -> Sampled:
    model = Sampled(sampler, layout.shape, np.arange(layout.size))
    values = np.tile(layout.to_numpy().ravel().astype(float), (64, 1))
    errors = model.sample(values, np.random.default_rng(0)) - values
    if np.nansum((errors - values) ** 2) < 0.8 * np.nansum(errors**2):
        raise InputError(
            "The error sampler returns values like those that it is given. "
            "It must return only the errors, which are then added."
        )
    return model
