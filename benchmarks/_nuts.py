"""The peer of `screen`: NumPyro's NUTS on the full model of `pips`, two chains on two cores."""

import time
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from arviz_stats.base import array_stats
from numpyro.infer import NUTS

numpyro.set_host_device_count(2)
numpyro.enable_x64()

WANTED = 1000
_BLOCK, _WARM_UP = 100, 300
_PATIENCE = 60.0  # seconds of sampling, after which the rest is extrapolated


class Timing(NamedTuple):
    warm_up: float
    sampling: float
    rho: np.ndarray

    def seconds_to(self, draws: float) -> float:
        """To so many effective draws of the worst rho, with warm-up and without compilation."""
        return self.warm_up + self.sampling * draws / least_effective(self.rho)


def least_effective(rho: np.ndarray) -> float:
    """The least bulk effective size in (chain, draw, input) draws."""
    return min(float(array_stats.ess(one, method="bulk")) for one in np.moveaxis(rho, -1, 0))


def time_nuts(table: pd.DataFrame, inputs: list[str]) -> Timing:
    kernel = NUTS(_model(table, inputs))

    def step(state: Any, _: None) -> Any:
        state = kernel.sample(state, (), {})
        return state, jax.nn.sigmoid(state.z["rho"])

    starts = [kernel.init(jax.random.PRNGKey(chain), _WARM_UP, None, (), {}) for chain in (0, 1)]
    states = jax.tree.map(lambda *parts: jnp.stack(parts), *starts)
    block = jax.pmap(lambda state: jax.lax.scan(step, state, length=_BLOCK)).lower(states).compile()

    def advance() -> tuple[np.ndarray, float]:
        nonlocal states
        start = time.perf_counter()
        states, rho = block(states)
        return np.asarray(rho), time.perf_counter() - start

    warm_up = sum(advance()[1] for _ in range(_WARM_UP // _BLOCK))
    rho, sampling = advance()
    while least_effective(rho) < WANTED and sampling < _PATIENCE:
        more, seconds = advance()
        rho, sampling = np.concatenate([rho, more], axis=1), sampling + seconds
    return Timing(warm_up, sampling, rho)


def _model(table: pd.DataFrame, inputs: list[str]) -> Any:
    points = table[inputs].to_numpy()
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    apart = jnp.asarray((2 * np.abs(points[:, None] - points)) ** 1.9)
    residual = jnp.asarray(table["observed"] - table["predicted"])

    def model() -> None:
        rho = numpyro.sample("rho", dist.Uniform(0, 1).expand([len(inputs)]))
        variance = numpyro.sample("variance", dist.InverseGamma(3, 1))
        noise = numpyro.sample("noise", dist.InverseGamma(4, 0.02))
        covariance = variance * jnp.exp(apart @ jnp.log(rho)) + noise * jnp.eye(len(residual))
        numpyro.sample("residual", dist.MultivariateNormal(0, covariance), obs=residual)

    return model
