"""The draws in the user's units, laid out for ArviZ."""

import numpy as np
import xarray as xr
from scipy.special import expit

from discrepant.core.arrays import Floats
from discrepant.screening.chain import Draws
from discrepant.screening.target import Target


def rho_draws(target: Target, draws: Draws) -> Floats:
    rates = target.layout.rates
    return np.exp(-np.exp(draws.positions[..., rates]) * draws.on[..., rates])


def parameter_draws(target: Target, draws: Draws) -> dict[str, Floats]:
    parameters = target.problem.predictor.parameters
    values = parameters.values(np.moveaxis(draws.positions[..., target.layout.parameters], -1, 0))
    return {name: values[name] for name in parameters.calibrated}


def posterior_tree(target: Target, draws: Draws, inputs: list[str]) -> xr.DataTree:
    log_gain, each = target.layout.log_gain(draws.positions), ("chain", "draw")
    coords = {name: np.arange(size) for name, size in zip(each, log_gain.shape, strict=True)}
    variables = {
        "rho": ((*each, "input"), rho_draws(target, draws)),
        "noise_scale": (each, target.problem.scale * np.sqrt(draws.variances * np.exp(log_gain))),
        "noise_share": (each, expit(log_gain)),
    }
    posterior = xr.Dataset(variables, coords | {"input": inputs})
    if values := parameter_draws(target, draws):
        posterior["parameter"] = (*each, "parameter_name"), np.stack(list(values.values()), axis=-1)
        posterior.coords["parameter_name"] = list(values)
    stats = xr.Dataset({"lp": (each, draws.log_densities)}, coords)
    return xr.DataTree.from_dict({"posterior": posterior, "sample_stats": stats})
