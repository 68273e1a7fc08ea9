"""How often `constrain` keeps the true parameters, with and without structural error.

Each replication has a new design, new weather and new observation error. The truth is drawn from
the prior, but for the flaw "planted", where it is the model's own.
On E3SM, each of some members is held out in turn as the observation.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from discrepant import ConstrainResult, constrain
from discrepant.core.executor import run_tasks
from discrepant.examples import precipitation
from studies._common import DATA, print_table, replicate

E3SM = DATA / "e3sm-v2-ppe" / "lat_plev_10yr_24x48_DJF.nc"
MEMBERS = 60
SHAPE = 18, 24
HELD_OUT = 5
CASES = [  # the cells, the flaw, the options, and the number of replications
    ("map", "none", {}, 40),
    ("map", "planted", {}, 20),
    ("map", "planted", {"structural": "keep"}, 5),
    ("map", "none", {"cut": 3}, 5),
    ("map", "planted, any truth", {}, 20),
    ("map", "wet storm track", {}, 20),
    ("bands", "none", {}, 40),
    ("bands", "planted", {}, 20),
    ("bands", "planted", {"structural": "tolerate"}, 10),
    ("bands", "planted", {"structural": "keep"}, 10),
    ("bands", "planted, any truth", {}, 20),
]


def band_means(rain: xr.DataArray) -> xr.DataArray:
    """Six bands of 30 degrees, each season and band an output of its own."""
    bands = rain.mean("lon").coarsen(lat=SHAPE[0] // 6).mean().rename(lat="region")
    return bands.assign_coords(region=["90S", "60S", "30S", "0N", "30N", "60N"])


def trial(cells: str, flaw: str, options: dict, rng: np.random.Generator) -> tuple[bool, float]:
    design = precipitation.draw_design(MEMBERS, seed=rng)
    truth = precipitation.draw_design(1, seed=rng)
    if flaw == "planted":
        truth = pd.DataFrame([precipitation.TRUTH])
    runs = precipitation.simulate(design, shape=SHAPE, bias="planted" in flaw, seed=rng)
    observed = precipitation.observe(shape=SHAPE, error=0, truth=truth.iloc[0].to_dict(), seed=rng)
    if flaw == "wet storm track":  # much like a stronger `storm_strength`, but in the south only
        runs = runs + np.exp(-0.5 * ((runs.lat + 45) / 11) ** 2)
    error = 0.1
    if cells == "bands":
        runs, observed, error = band_means(runs), band_means(observed), 0.03
    observed = observed * (1 + error * rng.standard_normal(observed.shape))
    result = constrain(
        runs.rename("precip"),
        observed,
        design=design,
        ranges=precipitation.PARAMETERS,
        error=f"{error:.0%}",
        seed=rng,
        progress=False,
        **options,
    )
    return outcome(result, truth)


def stochastic(settings: int, repeats: int, rng: np.random.Generator) -> tuple[bool, float]:
    """A right model of six outputs, with internal variability, run repeatedly at each setting."""
    slopes = rng.normal(0, 1, (3, 6))

    def run(points: pd.DataFrame) -> pd.DataFrame:
        values = points.to_numpy() @ slopes + 0.3 * np.sin(3 * points.to_numpy()) @ slopes[::-1]
        return pd.DataFrame(5 + values + rng.normal(0, 0.005, values.shape)).add_prefix("y")

    design, truth = (
        pd.DataFrame(points, columns=list("abc"))
        for points in (rng.random((settings, 3)).repeat(repeats, axis=0), rng.random((1, 3)))
    )
    ranges = dict.fromkeys("abc", (0, 1))
    result = constrain(
        run(design), run(truth), design=design, ranges=ranges, seed=rng, progress=False
    )
    return outcome(result, truth)


def hold_out(member: int) -> tuple[bool, float]:
    with xr.open_dataset(E3SM) as runs:
        observed = runs[["T", "U", "RELHUM"]].isel(n=member, drop=True)
        result = constrain(runs.drop_isel(n=member), observed, seed=member, progress=False)
        return outcome(result, runs["lhs"].isel(n=[member]).to_pandas())


def outcome(result: ConstrainResult, truth: pd.DataFrame) -> tuple[bool, float]:
    return result.implausibility(truth).item() <= result.cut, result.plausible_fraction


def rows() -> Iterator[dict]:
    def row(cells: str, flaw: str, options: dict, outcomes: list) -> dict:
        kept, shares = np.transpose(outcomes)
        return {
            "outputs": cells,
            "flaw": flaw,
            "options": ", ".join(f"`{k}={v!r}`" for k, v in options.items()) or "default",
            "truth kept": f"{kept.sum():.0f} of {len(kept)}",
            "median share left": f"{np.median(shares):.2%}",
        }

    for repeats, count in (4, 100), (10, 30):
        outcomes = replicate(partial(stochastic, 24, repeats), count)
        yield row(f"24 settings x {repeats}", "none", {}, outcomes)
    for *case, count in CASES:
        yield row(*case, replicate(partial(trial, *case), count))
    if E3SM.exists():
        yield row("E3SM", "none", {}, list(run_tasks(hold_out, range(HELD_OUT))))


def seeds() -> Iterator[dict]:
    """Two seasons of E3SM in bands against the reanalysis, where most outputs are flawed."""
    seasons = [E3SM.with_name(f"lat_plev_10yr_24x48_{name}.nc") for name in ("DJF", "MAM")]
    observed = str(E3SM.with_name("lat_plev_24x48_*_obs.nc"))
    for factor in 0.5, 1:
        errors = {"T": factor, "U": 1.5 * factor, "RELHUM": 5 * factor}
        options = {"variables": list(errors), "error": errors, "bands": 30, "progress": False}
        results = [constrain(seasons, observed, seed=seed, **options) for seed in range(3)]
        yield {"error in T": f"{factor} K"} | {
            f"seed {each.seed}": f"{each.plausible_fraction:.1%} on {len(each.outputs_used)}"
            for each in results
        }


def forests() -> dict:
    """The regions that FAMOUS's Amazon and its other three forests leave, at a cut of 3."""
    folder, names = DATA / "famous-ppe", ["AMAZ", "SEASIA", "CONGO", "NAMERICA"]
    result = constrain(
        folder / "ensemble_regional.csv",
        folder / "obs_regional.csv",
        design=folder / "design.csv",
        variables=[f"{name}_MOD_FRAC" for name in names],
        obs_variables=[f"{name}_OBS_FRAC" for name in names],
        error=0.05,
        cut=3,
    )
    alone, overlap = result.outputs.loc["AMAZ_MOD_FRAC", ["plausible_alone", "overlap"]]
    shares = {"Amazon": alone, "the others": result.plausible_fraction, "both": alone * overlap}
    return {name: f"{share:.1%}" for name, share in shares.items()} | {"named": result.conflicts}


def main() -> None:
    print_table("The true parameters", rows())
    if DATA.is_dir():
        print_table("FAMOUS: the share of parameter space left", [forests()])
        print_table("E3SM: the share left, and the outputs in use", seeds())
