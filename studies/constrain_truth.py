"""How often `constrain` keeps the true parameters, with and without structural error.

Each replication has a new design, new weather and new observation error. The truth is drawn from
the prior, but for the flaw "planted", where it is the model's own.
On E3SM, each of some members is held out in turn as the observation.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from discrepant import ConstrainResult, constrain
from discrepant.core.executor import run_tasks
from discrepant.examples import precipitation

E3SM = Path(__file__).resolve().parents[2] / "shared/data/e3sm-v2-ppe/lat_plev_10yr_24x48_DJF.nc"
MEMBERS = 60
SHAPE = 18, 24
HELD_OUT = 10
CASES = [  # the cells, the flaw, the options, and the number of replications
    ("bands", "none", {}, 60),
    ("bands", "planted", {}, 40),
    ("bands", "planted", {"structural": "tolerate"}, 20),
    ("bands", "planted", {"structural": "keep"}, 10),
    ("bands", "planted, any truth", {}, 20),
    ("map", "none", {}, 60),
    ("map", "none", {"cut": 3}, 10),
    ("map", "planted", {}, 20),
    ("map", "planted", {"structural": "keep"}, 10),
    ("map", "planted, any truth", {}, 20),
    ("map", "wet storm track", {}, 20),
]


def band_means(rain: xr.DataArray) -> xr.DataArray:
    """Six bands of 30 degrees, each season and band an output of its own."""
    bands = rain.mean("lon").coarsen(lat=SHAPE[0] // 6).mean().rename(lat="region")
    return bands.assign_coords(region=["90S", "60S", "30S", "0N", "30N", "60N"])


def replicate(task: tuple[str, str, dict, int]) -> tuple[bool, float]:
    cells, flaw, options, seed = task
    rng = np.random.default_rng(seed)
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
        seed=seed,
        progress=False,
        **options,
    )
    return outcome(result, truth)


def hold_out(member: int) -> tuple[bool, float]:
    with xr.open_dataset(E3SM) as runs:
        observed = runs[["T", "U", "RELHUM"]].isel(n=member, drop=True)
        result = constrain(runs.drop_isel(n=member), observed, seed=member, progress=False)
        return outcome(result, runs["lhs"].isel(n=[member]).to_pandas())


def outcome(result: ConstrainResult, truth: pd.DataFrame) -> tuple[bool, float]:
    return result.implausibility(truth).item() <= result.cut, result.plausible_fraction


def summary(outcomes: Iterator[tuple[bool, float]]) -> str:
    kept, shares = np.transpose(list(outcomes))
    return f"{kept.sum():.0f} of {len(kept)} | {np.median(shares):.2%}"


def main() -> None:
    print("| outputs | flaw | options | truth kept | median share left |\n" + "|---" * 5 + "|")
    for cells, flaw, options, count in CASES:
        found = run_tasks(replicate, [(cells, flaw, options, seed) for seed in range(count)])
        stated = ", ".join(f"`{name}={value!r}`" for name, value in options.items()) or "default"
        print(f"| {cells} | {flaw} | {stated} | {summary(found)} |", flush=True)
    if E3SM.exists():
        print(f"| E3SM | none | default | {summary(run_tasks(hold_out, range(HELD_OUT)))} |")
