"""The draws in the user's units, laid out for ArviZ."""

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.screening.inference.sampler import Draws
from discrepant.screening.model.posterior import Posterior
from discrepant.screening.model.unknowns import SIGNAL_VARIANCE, VARIANCES


def rho_draws(posterior: Posterior, draws: Draws) -> Floats:
    return np.exp(-posterior.values(draws.on, draws.positions)[..., posterior.layout.inputs])


def posterior_tree(posterior: Posterior, draws: Draws, inputs: list[str]) -> xr.DataTree:
    values, each = posterior.values(draws.on, draws.positions), ("chain", "draw")
    signal = values[..., SIGNAL_VARIANCE].copy()
    values[..., SIGNAL_VARIANCE] = posterior.problem.typical_known
    noise = values[..., VARIANCES].sum(axis=-1)
    coords = {name: np.arange(size) for name, size in zip(each, noise.shape, strict=True)}
    variables = {
        "rho": ((*each, "input"), rho_draws(posterior, draws)),
        "noise_scale": (each, posterior.problem.scale * np.sqrt(noise)),
        "noise_share": (each, noise / (noise + signal)),
    }
    tree = xr.Dataset(variables, coords | {"input": inputs})
    if names := posterior.parameters.calibrated:
        tree["parameter"] = (*each, "parameter_name"), posterior.parameters.table(draws.scores)
        tree.coords["parameter_name"] = list(names)
    stats = xr.Dataset({"lp": (each, draws.log_densities)}, coords)
    return xr.DataTree.from_dict({"posterior": tree, "sample_stats": stats})
