"""How often the 95% intervals of `calibrate` hold the truth, beside simpler methods.

Each replication has a new design, truth, weather and observation error. Its cases differ only in
the observations, so they share one emulator, which is fitted as the verbs fit it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr

from discrepant import constrain
from discrepant.calibration.bayesian.inference.fitting import state_posterior
from discrepant.calibration.bayesian.inference.sampler import sample
from discrepant.calibration.bayesian.model.posterior import SIZES, FlawPosterior
from discrepant.calibration.bayesian.result import FLAWED
from discrepant.calibration.bayesian.summary.emulator import fit_predicted
from discrepant.calibration.bayesian.summary.parameters import INTERVAL
from discrepant.calibration.bayesian.summary.predictions import simulated
from discrepant.calibration.emulation import training
from discrepant.core.executor import one_thread
from discrepant.examples import precipitation
from studies._common import DATA, print_table

E3SM = DATA / "e3sm-v2-ppe" / "lat_plev_10yr_24x48_DJF.nc"
REPLICATIONS, FEW = 100, 10
METHODS = "calibrate", "no flaw", "Gaussian", "constrain"
WIDESPREAD = "a wet storm track", "a second rain belt", "all rain 10% more"
MEMBERS = 60
SHAPE = 18, 24
ERROR = {"table": 0.03, "map": 0.1}
LOCAL = {f"local, {size} spreads": size for size in (0.5, 1, 2, 5)}
LOCAL_IN_TURN = [list(LOCAL)[at] for at in (0, 2, 1, 3)]
HELD_OUT_EVERY = 5


class Outcome(NamedTuple):
    covered: float
    width: float
    prediction: float = np.nan
    flagged: float = np.nan
    converged: float = np.nan


class Ensemble:
    """One set of runs and its emulator, to be set against many observations."""

    def __init__(self, runs: Any, like: Any, predicted: pd.DataFrame, **options: Any) -> None:
        self.runs, self.options = runs, options
        arguments = {"design": None, "parameters": (), "ranges": None, "categorical": ()} | options
        error = {"error": arguments.pop("error", None)}
        material = training.read_material(runs, like, **arguments, workers=1, options=error)
        self.trained = training.train(material, level=0.05, seed=0, workers=1, progress=False)
        self.space = self.trained.settings.space
        self.predictors = fit_predicted(predicted, self.trained)

    def sampled(self, method: str, observed: Any, truth: pd.DataFrame, seed: int) -> Outcome:
        rng = np.random.default_rng(seed)
        problem = self.trained.problem
        blocks = tuple(
            replace(b, observed=np.ravel(observed if b.is_table else observed[b.name]))
            for b in problem.blocks
        )
        trained = replace(self.trained, problem=replace(problem, blocks=blocks))
        if method == "Gaussian":
            posterior = plain_gaussian(trained)
        else:
            structural = {"calibrate": "tolerate", "no flaw": "keep"}[method]
            posterior = state_posterior(trained, structural).posterior
        draws = sample(posterior, rng)
        _, predictions = simulated(self.predictors, self.space.inputs_at(draws.points), rng)
        held = [
            np.prod(np.quantile(column, INTERVAL) - truth[name].item()) <= 0
            for name, column in predictions.items()
        ]
        return Outcome(
            *self.scored(*np.quantile(draws.points, INTERVAL, axis=0), truth),
            held[0] if held else np.nan,
            draws.chance_flawed.mean(axis=0).max() >= FLAWED,
            draws.settled.all(),
        )

    def constrained(self, observed: Any, truth: pd.DataFrame, seed: int) -> Outcome:
        """Its plausible ranges, as if they were intervals. An empty one holds nothing."""
        with patch.object(training, "FieldEmulator", return_value=self.trained.emulator):
            result = constrain(
                self.runs, observed, seed=seed, workers=1, progress=False, **self.options
            )
        if result.samples.empty:
            return Outcome(0.0, 0.0)
        lower, upper = self.space.points_of(result.parameters[["lower", "upper"]].T)
        return Outcome(*self.scored(lower, upper, truth))

    def scored(self, lower: Any, upper: Any, truth: pd.DataFrame) -> tuple[float, float]:
        (point,) = self.space.points_of(truth)
        return np.mean((lower <= point) & (point <= upper)), np.mean(upper - lower)


def plain_gaussian(trained: training.Training) -> FlawPosterior:
    """Independent cells, each with the observation's variance and the emulator's, and no flaw."""
    emulator, problem, space = trained.emulator, trained.problem, trained.settings.space
    typical = trained.runs.mean(axis=0, dtype=float)
    stated = problem.error.take(trained.cells).variance(typical[np.newaxis]).ravel()
    sd = np.sqrt(stated + emulator.validation.error**2)
    loadings, centre = emulator.predictor.linear_map(np.arange(len(sd)))
    basis, slopes = np.linalg.qr((loadings / sd).T)  # the rest does not depend on the parameters

    def response(scores: np.ndarray) -> np.ndarray:
        return slopes[np.newaxis] @ emulator.predictor.score_means(space.inputs_at(ndtr(scores))).T

    return FlawPosterior(
        dimension=len(space.axes),
        response=response,
        observed=(problem.observed[trained.cells] - centre)[np.newaxis] / sd @ basis,
        loadings=np.zeros((1, len(slopes), 1)),
        flaw=np.full((1, len(slopes)), np.sum(trained.runs.var(axis=0) / sd**2)),  # for the blur
        remainder=np.where(SIZES[np.newaxis] == 0, 0, -np.inf),
    )


def as_table(rain: xr.DataArray) -> pd.DataFrame:
    """The means of six bands of latitude in each season."""
    bands = rain.mean("lon").coarsen(lat=SHAPE[0] // 6).mean()
    return pd.DataFrame(bands.to_numpy().reshape(-1, 12).astype(float)).add_prefix("band")


def realities(
    form: str, runs: xr.DataArray, truth: pd.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[str, Any]]:
    """Each flaw, and the world that has it."""
    weather = int(rng.integers(2**32))
    right, belt = (
        precipitation.simulate(truth, shape=SHAPE, bias=bias, seed=weather)[0].drop_vars("member")
        for bias in (False, True)
    )
    if form == "table":
        shaped, spread = as_table, as_table(runs).std().to_numpy()
        place = np.arange(12) == rng.integers(12)
    else:
        shaped, spread = partial(xr.DataArray.to_dataset, name="precip"), runs.std("member")
        north, east = runs.lat - rng.uniform(-60, 60), (runs.lon - rng.uniform(0, 360)) % 360 - 180
        in_season = runs.season == rng.choice(runs.season)
        place = in_season * np.exp(-0.5 * ((north / 11) ** 2 + (east / 40) ** 2))
    yield "none", shaped(right)
    for flaw, size in LOCAL.items():
        yield flaw, shaped(right) + size * rng.choice([-1, 1]) * spread * place
    stormy = right + np.exp(-0.5 * ((right.lat + 45) / 11) ** 2).drop_attrs()
    yield from zip(WIDESPREAD, map(shaped, (stormy, belt, 1.1 * right)), strict=True)


class Replication(NamedTuple):
    ensemble: Ensemble
    truth: pd.DataFrame
    observations: dict[str, Any]
    """By flaw."""

    def outcome(self, flaw: str, method: str, seed: int) -> Outcome:
        arguments = self.observations[flaw], self.truth, seed
        if method == "constrain":
            return self.ensemble.constrained(*arguments)
        return self.ensemble.sampled(method, *arguments)


def rain(form: str, rng: np.random.Generator) -> Replication:
    design, truth = (precipitation.draw_design(count, seed=rng) for count in (MEMBERS, 1))
    runs = precipitation.simulate(design, shape=SHAPE, bias=False, seed=rng)
    worlds = dict(realities(form, runs, truth, rng))
    ensemble = Ensemble(
        as_table(runs) if form == "table" else runs,
        worlds["none"],
        precipitation.monsoon_gain(design).to_frame(),
        design=design,
        ranges=precipitation.PARAMETERS,
        error=f"{ERROR[form]:.0%}",
    )
    shape = (1, 12) if form == "table" else runs.shape[1:]
    observations = {
        flaw: world * (1 + ERROR[form] * rng.standard_normal(shape))
        for flaw, world in worlds.items()
    }
    return Replication(ensemble, truth.join(precipitation.monsoon_gain(truth)), observations)


def e3sm() -> Iterator[Replication]:
    """Every fifth member is an observation, with no error stated, and the rest are the ensemble."""
    members = xr.load_dataset(E3SM)
    fields, held = members[["T", "U", "RELHUM"]], np.arange(0, members.sizes["n"], HELD_OUT_EVERY)
    ensemble = Ensemble(members.drop_isel(n=held), fields.isel(n=0, drop=True), pd.DataFrame())
    for member in held:
        right, truth = fields.isel(n=member, drop=True), members["lhs"].isel(n=[member]).to_pandas()
        biased = right.copy(deep=True)
        biased["T"].values += 2 * (abs(right.lat.values) < 30)
        yield Replication(ensemble, truth, {"none": right, "tropics 2 K warmer": biased})


def wanted(flaw: str, method: str, number: int) -> bool:
    """Each replication has the right model and one local flaw. The first few have more."""
    if flaw in LOCAL and flaw != LOCAL_IN_TURN[number * len(LOCAL) // REPLICATIONS]:
        return False
    if method == "no flaw" and flaw != "none":
        return False
    return number < FEW or (method == "calibrate" and flaw not in WIDESPREAD)


def report(title: str, outcomes: dict[tuple[str, str], list[Outcome]]) -> None:
    rows = (
        {"flaw": flaw, "method": method, "replications": len(found)}
        | dict(zip(Outcome._fields, np.mean(found, axis=0).round(3).astype(str), strict=True))
        | {"standard error of covered": f"{np.std(found, axis=0)[0] / len(found) ** 0.5:.3f}"}
        for (flaw, method), found in outcomes.items()
    )
    print_table(title, rows)
    pairs = zip(outcomes["none", "calibrate"], outcomes["none", "no flaw"], strict=False)
    allowing, assuming = np.mean([[each.width for each in pair] for pair in pairs], axis=0)
    print(f"\nA right model's width, over that with no flaw allowed: {allowing / assuming:.2f}.")


def study(title: str, replications: Iterable[Replication]) -> None:
    outcomes = defaultdict(list)
    for number, replication in enumerate(replications):
        for case in itertools.product(replication.observations, METHODS):
            if wanted(*case, number):
                outcomes[case].append(replication.outcome(*case, seed=number))
    report(title, outcomes)


def main() -> None:
    with one_thread():
        for form in ERROR:
            generators = np.random.default_rng(0).spawn(REPLICATIONS)
            study(f"The rain model, as a {form}", map(partial(rain, form), generators))
        if E3SM.exists():
            study("E3SM", e3sm())
