"""`calibrate`: its sampler against emcee on the same posterior, and its time against `constrain`'s.

All times are CPU seconds of one core.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import emcee
import numpy as np

import discrepant
from discrepant.calibration.bayesian.inference.fitting import state_posterior
from discrepant.calibration.bayesian.inference.sampler import ParticleDraws, sample
from discrepant.calibration.bayesian.model.posterior import (
    FactorsIntegratedOut,
    FlawPosterior,
    SizesSummedOut,
)
from discrepant.calibration.emulation.training import read_material, train
from discrepant.core.executor import one_thread
from discrepant.examples import precipitation
from studies._common import DATA, print_table
from studies.calibrate_coverage import E3SM, SHAPE, as_table

WALKERS = 128
STEPS = 6_000
MOVES = {"emcee": emcee.moves.StretchMove, "with DEMove": emcee.moves.DEMove}


def problems() -> Iterator[tuple[str, Any, Any, dict[str, Any]]]:
    design = precipitation.draw_design(60)
    runs = precipitation.simulate(design, shape=SHAPE)
    observed = precipitation.observe(shape=SHAPE)
    options = {"design": design, "ranges": precipitation.PARAMETERS}
    yield "rain, 12 means", as_table(runs), as_table(observed), options | {"error": "3%"}
    yield "rain, 864 cells", runs, observed, options | {"error": "10%"}
    if DATA.is_dir():
        yield "E3SM, 2,637 cells", E3SM, E3SM.with_name("lat_plev_24x48_DJF_obs.nc"), {}


def timed[T](function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def posterior_of(runs: Any, observed: Any, options: dict[str, Any]) -> FlawPosterior:
    material = read_material(
        runs,
        observed,
        design=options.get("design"),
        parameters=(),
        ranges=options.get("ranges"),
        categorical=(),
        workers=1,
        options={"error": options.get("error")},
    )
    training = train(material, level=0.05, seed=0, workers=1, progress=False)
    return state_posterior(training, "tolerate").posterior


def peer(
    posterior: FlawPosterior, ours: ParticleDraws, move: emcee.moves.Move
) -> tuple[float, float]:
    """Effective draws a second, and the largest gap between its means and ours, in deviations.

    emcee cannot move discrete sizes, so it gets the form in which they are summed out. It gets the
    same batched likelihood, and starts from our draws, so it pays for no burn-in.
    """
    rng, count = np.random.default_rng(0), posterior.dimension

    def log_density(walkers: np.ndarray) -> np.ndarray:
        summed = SizesSummedOut(
            posterior, posterior.residuals(walkers[:, :count]), walkers[:, count:].T
        )
        return summed.log_likelihood - 0.5 * np.sum(walkers**2, axis=1)

    chosen = np.s_[:: len(ours.scores) // WALKERS]
    given = FactorsIntegratedOut(posterior, ours.sizes[chosen].T)
    factors = given.draw_factors(posterior.residuals(ours.scores[chosen]), rng)
    start = np.hstack([ours.scores[chosen], factors.T])
    sampler = emcee.EnsembleSampler(*start.shape, log_density, moves=move, vectorize=True)
    state = emcee.State(start, random_state=np.random.RandomState(0).get_state())
    _, seconds = timed(sampler.run_mcmc, state, STEPS)
    chain = sampler.get_chain()[..., :count]
    # A chain this short understates its autocorrelation time, which favours emcee.
    effective = WALKERS * STEPS / emcee.autocorr.integrated_time(chain, tol=0).max()
    gaps = (chain.mean(axis=(0, 1)) - ours.scores.mean(axis=0)) / ours.scores.std(axis=0)
    return effective / seconds, np.abs(gaps).max()


def rows() -> Iterator[dict[str, Any]]:
    for name, runs, observed, options in problems():
        posterior = posterior_of(runs, observed, options)
        samples = [timed(sample, posterior, np.random.default_rng(seed)) for seed in range(3)]
        rate = np.median([draws.effective.min() / seconds for draws, seconds in samples])
        row = {"data": name, "effective draws a second": f"{rate:,.0f}"}
        for label, move in MOVES.items():
            theirs, gap = peer(posterior, samples[0][0], move())
            row[label] = f"{theirs:,.0f}: {rate / theirs:.0f} times; gap {gap:.2f} sd"
        verbs = discrepant.calibrate, discrepant.constrain
        ours, other = (timed(verb, runs, observed, workers=1, **options)[1] for verb in verbs)
        yield row | {"whole call": f"{ours:.1f} s", "over constrain": ours / other}


def main() -> None:
    with one_thread():
        print_table("calibrate against emcee and constrain", rows())
