"""Time and peak memory of `discrepant check` on 1,100 files of 60 months by 96 x 144 cells."""

import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks._process import COMMAND, measure

MEMBERS, MONTHS, SHAPE = 1100, 60, (96, 144)

# What a modeller's own script does before any test: the seasonal means, with xarray and dask.
PEER = """
import xarray as xr
runs = xr.open_mfdataset("run_*.nc", combine="nested", concat_dim="member", data_vars=["pr"]).pr
days = runs.time.dt.days_in_month
sums = [x.groupby("time.season").sum().sel(season=["DJF", "JJA"]) for x in (runs * days, days)]
(sums[0] / sums[1]).compute()
"""
CHECK = *COMMAND, "check", "run_*.nc", "--obs", "obs.nc", "--error", "10%", "--json"
CASES = {
    "xarray and dask: the DJF and JJA means, with no test": ("-c", PEER),
    "`check --seasons DJF,JJA`: 27,648 cells": (*CHECK, "--seasons", "DJF,JJA"),
    "`check`, month by month: 829,440 cells": CHECK,
}


def write_files(folder: Path) -> int:
    """Write a right model's runs and one more as the observations. Return the runs' bytes."""
    rng = np.random.default_rng(0)
    edges = xr.date_range("2000-01", periods=MONTHS + 1, freq="MS", calendar="noleap")
    days = np.array([(edge - edges[0]).days for edge in edges], float)
    lat, lon = np.linspace(-90, 90, SHAPE[0]), np.arange(SHAPE[1]) * 360 / SHAPE[1]
    attrs = {"units": "days since 2000-01-01", "calendar": "noleap", "bounds": "time_bnds"}
    frame = xr.Dataset(
        {"time_bnds": (("time", "nv"), np.column_stack([days[:-1], days[1:]]))},
        {"time": ("time", (days[:-1] + days[1:]) / 2, attrs), "lat": lat, "lon": lon},
    )
    climate = (1 + 4 * np.cos(np.radians(lat)) ** 4)[:, None].astype("f4")
    for name in [*(f"run_{member:04}.nc" for member in range(MEMBERS)), "obs.nc"]:
        weather = 0.5 + rng.random((MONTHS, *SHAPE), "f4")
        rain = rng.uniform(0.8, 1.2) * climate * weather
        if name == "obs.nc":
            rain *= rng.normal(1, 0.1, rain.shape)
        field = ("time", "lat", "lon"), rain, {"units": "mm/day"}
        frame.assign(pr=field).to_netcdf(folder / name)
    return sum(path.stat().st_size for path in folder.glob("run_*.nc"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        size = write_files(Path(name))
        print(f"{MEMBERS:,} files, {size / 1e9:.2f} GB. Memory is summed over all processes.\n")
        print("| work | seconds | times as fast as xarray | peak memory, GB |\n|---|--:|--:|--:|")
        peer = None
        for work, arguments in CASES.items():
            seconds, peak = measure(arguments, Path(name))
            peer = peer or seconds
            print(
                f"| {work} | {seconds:.0f} | {peer / seconds:.2f} | {peak / 1e9:.2f} |", flush=True
            )
