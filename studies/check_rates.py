"""How often each test of `check` rejects a right model, and how often it finds a flaw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import binom, norm, t

from discrepant import Covariance, Sampler
from discrepant.ensemble.data.pieces import gather, pieces
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.inference.pooled import pooled_tests
from discrepant.ensemble.published import describe
from discrepant.ensemble.published.diagnostic import diagnose
from studies._common import DATA, print_table, replicate

LEVEL = 0.05
FLAWED = 50  # data sets for each power
TESTS = "headline", "cell", "field", "joint", "Algorithm 3"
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
    bend: Callable = lambda z: 10 + z
    """From standard normal values to the output."""
    noise: Callable = lambda values, z: values + SD * z
    """The true observation error, from standard normal values."""
    noise_km: tuple[float, int] = (1e-3, 1)
    options: dict[str, Any] = field(default_factory=lambda: {"error": SD})
    weighted: bool = False
    missing: float = 0
    real: Callable | None = None
    flaw: str = "patch"
    trials: int = 400
    """Data sets with a right model."""


def exact(name, **changes):
    return Case(name, noise=lambda values, z: values, options={}, trials=1000, **changes)


def erring(name, error, correlation=None, **changes):
    return Case(name, options={"error": error, "error_correlation": correlation}, **changes)


def student(values, rng):
    return 0.4 * rng.standard_t(3, values.shape)


def student_noise(values, z):
    return values + 0.4 * t.ppf(norm.cdf(z), 3)


def simulated_cases() -> Iterator[Case]:
    yield from (exact(f"no error, {n} members", members=n) for n in (19, 100))
    yield from (Case(f"{n} members", members=n) for n in (19, 39, 100))
    yield Case("1,100 members, 12 cells", members=1100, shape=(3, 4))
    yield Case("1,100 members, 200 cells", members=1100, trials=200)
    yield Case("1 cell", shape=(1, 1))
    yield Case("2,000 cells", shape=(40, 50))
    yield Case("members uncorrelated", km=1e-3)
    yield Case("members correlated over 20,000 km", km=20_000)
    skewed = {"bend": np.exp, "noise": lambda values, z: values * (1 + 0.1 * z)}
    yield erring("skewed, error 10%", "10%", **skewed)
    yield Case("skewed, log scale", options={"error": "10%", "log": True}, **skewed)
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
    yield erring("error independent, stated", SD, "independent")
    yield erring("error shared, stated", SD, "shared", noise_km=(1e30, 1))
    yield erring("error correlated over 1,000 km, stated", SD, "1000km", noise_km=(1000, 1))
    yield erring("uniform error", "uniform:1.2", noise=lambda v, z: v + 2.4 * (norm.cdf(z) - 0.5))
    yield erring("log-normal error", "lognormal:0.07", noise=lambda v, z: v * np.exp(0.07 * z))
    matrix = SD**2 * np.exp(-grid((10, 20))[2] / 1000)
    yield erring("full covariance", Covariance(matrix), noise_km=(1000, 1))
    yield erring("own sampler, Student t", Sampler(student), noise=student_noise)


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


def flaw_cases() -> Iterator[Case]:
    for flaw in ("patch", "shift", "pattern"):
        yield exact(f"{flaw}, no error", members=100, flaw=flaw)
        yield erring(f"{flaw}, error stated independent", SD, "independent", members=100, flaw=flaw)
        yield Case(f"{flaw}, error's correlation not stated", members=100, flaw=flaw)


def draw(case, rng):
    """Members, a true field, and the members' weights."""
    if case.real:
        rows = case.real()
        rows = rows[np.isfinite(rows).all(axis=1)]
        rows = rows[rng.choice(len(rows), case.members + 1, replace=False)]
        return rows[1:], rows[0], None
    z = normals(rng, case.members + 1, case.shape, case.km, 1 + case.smooth)
    weights = None
    if case.weighted:  # the truth comes from a tilted prior, and the members are weighted to it
        direction = root(case.shape, case.km, 1).sum(axis=0)
        direction /= np.linalg.norm(direction)
        tilt = 0.6 * root(case.shape, case.km, 1) @ direction
        weights = np.exp(0.6 * np.linalg.solve(root(case.shape, case.km, 1), z[1:].T).T @ direction)
        z[0] += tilt
    values = case.bend(z)
    values[1:][rng.random(values[1:].shape) < case.missing] = np.nan
    return values[1:], values[0], weights


def spoil(truth, members, flaw, rng):
    """A flaw in units of the members' spread."""
    spread = np.nanstd(members, axis=0)
    if flaw == "patch":  # 5 in a twentieth of the cells
        start = len(truth) // 2
        return truth + 5 * spread * (abs(np.arange(len(truth)) - start) <= len(truth) // 40)
    if flaw == "shift":  # 2 everywhere
        return truth + 2 * spread
    return truth + spread * rng.choice([-1, 1], len(truth))  # 1 everywhere, in any direction


def rejections(case, flawed, trial):
    """Whether each of `TESTS` rejects, and then the share of cells in which Algorithm 2 does."""
    # Each case has its own stream, or one unlucky set of truths would recur in every row.
    rng = np.random.default_rng([trial.integers(2**63), *case.name.encode()])
    members, truth, weights = draw(case, rng)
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
    problem = prepare(members, observed, weights=weights, workers=1, **case.options)
    how = {"seed": int(rng.integers(2**63)), "workers": 1}
    tails = [describe.published_p(piece, seed=how["seed"]) for piece in pieces(problem)]
    third = diagnose(problem, problem.blocks[0], statistic="rmse", draws=300, **how)
    p_values = *default_p_values(problem, **how), third.p_value
    return [*np.less_equal(p_values, LEVEL), np.mean(np.hstack(tails) <= LEVEL)]


def default_p_values(problem, **how):
    moments = gather(map(describe.moments, pieces(problem.scaled())))
    pooled = pooled_tests(problem.scaled(), moments, level=LEVEL, **how)
    return pooled.p_value, pooled.p_adjusted.min(), pooled.field_p_value, pooled.joint_p_value


def each_left_out(name):
    """How many members each test rejects as the observation. Nothing is left to chance."""
    maps = real_members(name)[:, None]
    problems = (prepare(np.delete(maps, k, 0), maps[k], workers=1) for k in range(len(maps)))
    p_values = np.array([default_p_values(problem, seed=0, workers=1) for problem in problems])
    return {"members": len(maps)} | dict(zip(TESTS, (p_values <= LEVEL).sum(axis=0), strict=False))


def rates(case, flawed):
    trials = FLAWED if flawed else case.trials
    return np.mean(replicate(partial(rejections, case, flawed), trials), axis=0)


def rows(cases, chances):
    """Also adds to `chances`: for each default test, that of so many rejections at the level."""
    for case in cases:
        false, power = rates(case, flawed=False), rates(case, flawed=True)
        chances += [*binom.sf(np.round(false[:4] * case.trials) - 1, case.trials, LEVEL)]
        yield (
            {"case": case.name, "data sets": case.trials}
            | {test: f"{100 * false[k]:.1f} / {100 * power[k]:.0f}" for k, test in enumerate(TESTS)}
            | {"Algorithm 2": f"{100 * false[-1]:.1f}"}
        )


def power_rows(cases):
    for case in cases:
        power = rates(case, flawed=True)
        yield {"case": case.name} | {test: f"{100 * power[k]:.0f}" for k, test in enumerate(TESTS)}


def main() -> None:
    cases, chances = [*simulated_cases(), *(real_cases() if DATA.is_dir() else ())], []
    print_table(f"Right models rejected / flawed ones of {FLAWED} found, %", rows(cases, chances))
    print(
        f"\nOf the {len(chances)} rates of default tests, {np.sum(np.less(chances, 0.05))} exceed "
        f"the level with a binomial p under 0.05. The least p is {min(chances):.2g}."
    )
    if DATA.is_dir():
        print_table("FAMOUS rain: members rejected, each left out in turn", [each_left_out(RAIN)])
    wrong = erring("smooth over 1,000 km, stated independent", SD, "independent", noise_km=(1e3, 2))
    print_table("The control: an error that is stated wrongly", rows([wrong], []))
    print_table(f"Three kinds of flaw found, % of {FLAWED}", power_rows(flaw_cases()))
