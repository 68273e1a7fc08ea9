"""Right and flawed ensembles of many kinds, for the studies of `check`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import norm, t

from discrepant import Covariance, Sampler
from discrepant.ensemble.data.prepare import prepare
from studies._common import DATA

SD = 0.7  # of the observation error; the members' spread is 1
RAIN, HEAT = "famous-ppe/ensemble_maps.nc:precip", "e3sm-v2-ppe/lat_plev_10yr_24x48_DJF.nc:T"


@cache
def grid(shape):
    """Latitudes, longitudes and the chords between cells, in km, on a patch 20 degrees by 40."""
    lat, lon = np.linspace(-10, 10, shape[0]), np.linspace(0, 40, shape[1])
    a, b = (np.radians(each).ravel() for each in np.meshgrid(lat, lon, indexing="ij"))
    points = 6371 * np.column_stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)])
    return lat, lon, np.linalg.norm(points[:, None] - points, axis=2)


@cache
def root(shape, km, power):
    correlation = np.exp(-((grid(shape)[2] / km) ** power))
    return np.linalg.cholesky(correlation + 1e-8 * np.eye(len(correlation)))


def normals(rng, rows, shape, km=1e-3, power=1):
    white = rng.standard_normal((rows, shape[0] * shape[1]))
    return white if km < 1 else white @ root(shape, km, power).T


@dataclass(frozen=True)
class Case:
    name: str
    members: int = 39
    shape: tuple[int, int] = (10, 20)
    km: float = 1500
    """The members' correlation length."""
    smooth: bool = False
    """Whether the members are so smooth that they span only a few patterns."""
    rank: int = 0
    """If not 0, the members span only this many rough patterns."""
    bend: Callable = lambda z: 10 + z
    """From standard normal values to the output."""
    noise: Callable = lambda values, z: values + SD * z
    """The true observation error, from standard normal values."""
    noise_km: tuple[float, int] = (1e-3, 1)
    options: dict[str, Any] = field(default_factory=lambda: {"error": SD})
    weighted: bool = False
    missing: float = 0
    plan: Callable | None = None
    """Draws the settings of five parameters, if the members are to come from a simulator."""
    weather: float = 0.01
    """That simulator's internal variability."""
    has_design: bool = True
    real: Callable | None = None
    flaw: str = "patch"
    trials: int = 200
    """Data sets with a right model."""


def exact(name, trials=500, **changes):
    return Case(name, noise=lambda values, z: values, options={}, trials=trials, **changes)


def erring(name, error, correlation=None, **changes):
    return Case(name, options={"error": error, "error_correlation": correlation}, **changes)


def student(values, rng):
    return 0.4 * rng.standard_t(3, values.shape)


def student_noise(values, z):
    return values + 0.4 * t.ppf(norm.cdf(z), 3)


def striped(values, z):
    return values + SD * z[:10].repeat(20)


def simulated_cases() -> Iterator[Case]:
    yield from (exact(f"no error, {n} members", members=n) for n in (19, 100))
    yield from (Case(f"{n} members", members=n) for n in (19, 39, 100))
    yield Case("1,100 members, 12 cells", members=1100, shape=(3, 4))
    yield Case("1,100 members, 200 cells", members=1100, trials=100)
    yield Case("1 cell", shape=(1, 1))
    yield Case("2,000 cells", shape=(40, 50))
    yield Case("members uncorrelated", km=1e-3)
    yield Case("members correlated over 20,000 km", km=20_000)
    skewed = {"bend": np.exp, "noise": lambda values, z: values * (1 + 0.1 * z)}
    additive = {"bend": np.exp, "noise": lambda values, z: values + z / 10}
    yield erring("skewed, error 10%", "10%", **skewed)
    yield Case("skewed, log scale", options={"error": "10%", "log": True}, **skewed)
    yield exact("skewed, no error, one cell 1,000 times too low", bend=np.exp, flaw="low")
    yield erring("skewed, error 0.1, one cell 1,000 times too high", 0.1, **additive, flaw="high")
    yield exact("ties: half dry, rounded", bend=lambda z: np.round(2 * np.maximum(z, 0)))
    yield Case("100 weighted members", members=100, weighted=True)
    yield exact("300 weighted members, no error", members=300, weighted=True)
    yield Case("5% of values missing", missing=0.05)
    yield Case("error shared, not stated", noise_km=(1e9, 1))
    for km in (300, 1000, 3000):
        yield Case(f"error smooth over {km:,} km, not stated", noise_km=(km, 2))
    yield Case("smooth members, error 1,000 km, not stated", smooth=True, noise_km=(1000, 2))
    yield Case(
        "the same, 300 members, 12 cells", 300, (3, 4), km=4000, smooth=True, noise_km=(1500, 2)
    )
    yield Case("three patterns, error 1,000 km, not stated", 100, rank=3, noise_km=(1000, 2))
    yield Case("three patterns, error by latitude, not stated", 100, rank=3, noise=striped)
    yield erring("error independent, stated", SD, "independent")
    yield erring("error shared, stated", SD, "shared", noise_km=(1e30, 1))
    yield erring("error correlated over 1,000 km, stated", SD, "1000km", noise_km=(1000, 1))
    yield erring("uniform error", "uniform:1.2", noise=lambda v, z: v + 2.4 * (norm.cdf(z) - 0.5))
    yield erring("log-normal error", "lognormal:0.07", noise=lambda v, z: v * np.exp(0.07 * z))
    matrix = SD**2 * np.exp(-grid((10, 20))[2] / 1000)
    yield erring("full covariance", Covariance(matrix), noise_km=(1000, 1))
    yield erring("own sampler, Student t", Sampler(student), noise=student_noise)


def replicated(rng):
    return rng.random((24, 5)).repeat(10, axis=0)


def uneven(rng):
    return rng.permutation(rng.random((40, 5)).repeat(rng.integers(3, 7, 40), axis=0))


def saltelli(rng):
    first, second = rng.random((2, 40, 5))
    crossed = (np.where(np.arange(5) == j, second, first) for j in range(5))
    return np.stack([first, *crossed, second], axis=1).reshape(-1, 5)


def grouped_cases() -> Iterator[Case]:
    for name, how in {
        "24 settings x 10": {"plan": replicated, "shape": (2, 3)},
        "24 settings x 10, weather 0.5": {"plan": replicated, "weather": 0.5},
        "40 settings x 3 to 6, shuffled": {"plan": uneven, "weather": 0.2},
        "Saltelli, 40 x 7": {"plan": saltelli},
    }.items():
        yield exact(f"{name}, with the design", trials=200, **how)
        yield exact(f"{name}, without", trials=200, has_design=False, **how)
    yield erring("24 settings x 10, error 0.1", 0.1, plan=replicated, noise=lambda v, z: v + z / 10)


@cache
def real_members(name):
    if name == "raikoke":
        return pd.read_csv(DATA / "raikoke-name-ppe/log_ash_total.csv", index_col=0).to_numpy()
    if name == "forests":
        return pd.read_csv(DATA / "famous-ppe/ensemble_regional.csv").filter(like="FRAC").to_numpy()
    path, variable = name.split(":")
    with xr.open_dataset(DATA / path, decode_times=False) as dataset:
        values = dataset[variable].to_numpy()
    values = values.reshape(len(values), -1)
    return values[:, np.isfinite(values).all(axis=0)]


def real_cases() -> Iterator[Case]:
    yield exact("FAMOUS rain, no error", real=partial(real_members, RAIN))
    yield exact("FAMOUS rain, no error, 99 members", members=99, real=partial(real_members, RAIN))
    yield exact("E3SM temperature, no error", real=partial(real_members, HEAT))
    for label, name, sd in (
        ("E3SM temperature", HEAT, 0.3),
        ("FAMOUS forests", "forests", 0.05),
        ("Raikoke ash", "raikoke", 0.3),
    ):
        noise = partial(lambda sd, values, z: values + sd * z, sd)
        yield erring(f"{label}, error {sd}", sd, real=partial(real_members, name), noise=noise)


def simulated(case, rng):
    """From a simulator whose every cell is a different wave across the parameters."""
    design, cells = case.plan(rng), case.shape[0] * case.shape[1]
    slopes, phases = rng.normal(0, 2, (5, cells)), rng.uniform(0, 2 * np.pi, cells)
    values = 10 + np.sqrt(2) * np.sin(np.vstack([rng.random(5), design]) @ slopes + phases)
    values += rng.normal(0, case.weather, values.shape)
    table = pd.DataFrame(design, columns=list("abcde"))
    return values[1:], values[0], {"design": table} if case.has_design else {}


def draw(case, rng):
    """Members, a true field, and what else `check` is given."""
    if case.real:
        rows = case.real()
        rows = rows[np.isfinite(rows).all(axis=1)]
        rows = rows[rng.choice(len(rows), case.members + 1, replace=False)]
        return rows[1:], rows[0], {}
    if case.plan:
        return simulated(case, rng)
    z = normals(rng, case.members + 1, case.shape, case.km, 1 + case.smooth)
    if case.rank:
        z = rng.standard_normal((len(z), case.rank)) @ normals(rng, case.rank, case.shape)
        z /= np.sqrt(case.rank)
    weights = None
    if case.weighted:  # the truth comes from a tilted prior, and the members are weighted to it
        direction = root(case.shape, case.km, 1).sum(axis=0)
        direction /= np.linalg.norm(direction)
        tilt = 0.6 * root(case.shape, case.km, 1) @ direction
        weights = np.exp(0.6 * np.linalg.solve(root(case.shape, case.km, 1), z[1:].T).T @ direction)
        z[0] += tilt
    values = case.bend(z)
    values[1:][rng.random(values[1:].shape) < case.missing] = np.nan
    return values[1:], values[0], {"weights": weights}


def spoil(truth, members, flaw, rng):
    """A flaw in units of the members' spread."""
    spread = np.nanstd(members, axis=0)
    if flaw == "patch":  # 5 in a twentieth of the cells
        start = len(truth) // 2
        return truth + 5 * spread * (abs(np.arange(len(truth)) - start) <= len(truth) // 40)
    if flaw in ("low", "high"):  # not in spreads, but by a factor
        return truth * np.where(np.arange(len(truth)) == 0, 1e-3 if flaw == "low" else 1e3, 1)
    if flaw == "shift":  # 2 everywhere
        return truth + 2 * spread
    return truth + spread * rng.choice([-1, 1], len(truth))  # 1 everywhere, in any direction


def problem_of(case, flawed, trial):
    """One data set, prepared for the tests, and a seed for them."""
    # Each case has its own stream, or one unlucky set of truths would recur in every row.
    rng = np.random.default_rng([trial.integers(2**63), *case.name.encode()])
    members, truth, given = draw(case, rng)
    truth = spoil(truth, members, case.flaw, rng) if flawed else truth
    z = (
        rng.standard_normal(len(truth))
        if case.real
        else normals(rng, 1, case.shape, *case.noise_km)
    )
    observed = case.noise(truth, z.ravel())
    shape = (1, len(truth)) if case.real else case.shape
    if len(truth) > 20:  # a field, and not a table
        members, observed = members.reshape(-1, *shape), observed.reshape(shape)
    if "km" in (case.options.get("error_correlation") or ""):
        coords = dict(zip(("lat", "lon"), grid(shape), strict=False))
        observed = xr.DataArray(observed, coords, name="x")
        members = xr.DataArray(members, coords, ("member", "lat", "lon"), name="x")
    problem = prepare(members, observed, workers=1, **given, **case.options)
    return problem, int(rng.integers(2**63))
