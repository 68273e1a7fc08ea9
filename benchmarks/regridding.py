"""Time and peak memory of `discrepant check` on a model's own mesh, as the mesh grows."""

import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks._process import COMMAND, measure
from discrepant.fields.space.sphere import from_vectors

MEMBERS = 20
EDGES = 129, 408  # cells along the edge of a cubed sphere: 0.1 and 1 million in all


def cubed_sphere(edge: int) -> xr.Dataset:
    """An equiangular cubed sphere, as one list of cells with their corners."""
    ticks = np.tan(np.linspace(-np.pi / 4, np.pi / 4, edge + 1))
    face = np.stack([*np.meshgrid(ticks, ticks), np.ones((edge + 1, edge + 1))], axis=-1)
    nodes = np.array([sign * np.roll(face, axis, -1) for axis in range(3) for sign in (1, -1)])
    around = nodes[:, :-1, :-1], nodes[:, :-1, 1:], nodes[:, 1:, 1:], nodes[:, 1:, :-1]
    corners = np.stack(around, axis=3).reshape(-1, 4, 3)
    (lat, lon), (lats, lons) = from_vectors(corners.sum(axis=1)), from_vectors(corners)
    ends = {"lat_bnds": (("ncol", "nv"), lats), "lon_bnds": (("ncol", "nv"), lons)}
    return xr.Dataset(ends, {"lat": ("ncol", lat), "lon": ("ncol", lon)})


def warmth(grid: xr.Dataset) -> xr.DataArray:
    return 280 + 10 * np.cos(np.radians(grid.lat)) * (1 + 0.3 * np.sin(np.radians(grid.lon)))


def main() -> None:
    shifts = xr.DataArray(np.random.default_rng(0).normal(0, 0.5, MEMBERS), dims="member")
    degrees = xr.Dataset(coords={"lat": np.arange(-89.5, 90), "lon": np.arange(0.5, 360)})
    print(f"{MEMBERS} members against a 1-degree map.\n")
    print("| cells | corners | seconds | peak memory, GB |\n|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warmth(degrees).rename("t").to_netcdf(folder / "obs.nc")
        for edge in EDGES:
            mesh = cubed_sphere(edge)
            runs = mesh.assign(t=(shifts + warmth(mesh)).astype("f4"))
            for corners, written in ("stated", runs), ("inferred", runs[["t"]]):
                written.to_netcdf(folder / "runs.nc")
                seconds, peak = measure((*COMMAND, "check", "runs.nc", "--obs", "obs.nc"), folder)
                cells = mesh.sizes["ncol"]
                print(f"| {cells:,} | {corners} | {seconds:.0f} | {peak / 1e9:.2f} |", flush=True)
