"""A toy atmosphere whose rain is wrong in the tropics, whatever its parameters.

The model has a tropical rain belt that follows the sun, two storm tracks and drizzle. Its planted
flaw is a spurious second rain belt across the equator from the real one, as many climate models
have. No parameter can take that belt away.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from discrepant.core.arrays import Floats
from discrepant.core.seeds import Seed

PARAMETERS = {
    "convection": (0.92, 1.08),
    "belt_width": (8.0, 12.0),
    "monsoon_reach": (6.0, 9.0),
    "storm_strength": (1.6, 3.4),
    "storm_latitude": (40.0, 52.0),
    "drizzle": (0.3, 0.9),
}
"""The range of each perturbed parameter."""

TRUTH = {
    "convection": 1.01,
    "belt_width": 9.6,
    "monsoon_reach": 7.8,
    "storm_strength": 2.7,
    "storm_latitude": 45.0,
    "drizzle": 0.55,
}
"""The setting that the observations come from."""

PLANTED = "a spurious second rain belt in the tropics, between 30°S and 30°N"

_SUN = {"DJF": -1.0, "JJA": 1.0}  # how far north the sun stands
_WEATHER = 0.03  # internal variability, as a share of the rain


def draw_design(members: int, *, seed: Seed = 0) -> pd.DataFrame:
    """Independent uniform draws from the parameters' ranges, a row a member."""
    low, high = np.transpose(list(PARAMETERS.values()))
    draws = np.random.default_rng(seed).uniform(low, high, (members, len(PARAMETERS)))
    return pd.DataFrame(draws, columns=list(PARAMETERS)).rename_axis("member")


def simulate(
    design: pd.DataFrame,
    *,
    shape: tuple[int, int] = (24, 48),
    bias: bool = True,
    seed: Seed = 0,
) -> xr.DataArray:
    """Run the model at each row of a design: mm/day by member, season, latitude and longitude.

    `shape` counts latitudes and longitudes. Without `bias` the model is right.
    """
    rng = np.random.default_rng([1, *np.random.default_rng(seed).integers(2**32, size=2)])
    return _runs(design, shape, bias, rng)


def observe(
    *,
    shape: tuple[int, int] = (24, 48),
    error: float = 0.1,
    truth: Mapping[str, float] = TRUTH,
    seed: Seed = 0,
) -> xr.DataArray:
    """What a satellite sees: the flawless model at `truth`, with Gaussian relative `error`."""
    rng = np.random.default_rng([2, *np.random.default_rng(seed).integers(2**32, size=2)])
    rain = _runs(pd.DataFrame([truth]), shape, False, rng).isel(member=0, drop=True)
    return rain.copy(data=rain.values * (1 + error * rng.standard_normal(rain.shape)))


def monsoon_gain(design: pd.DataFrame) -> pd.Series:
    """What cannot be observed: the rise in summer rain at 15°N in a warmer world, in mm/day.

    There the rain belt reaches a quarter further from the equator, and convects a tenth more.
    """
    now = {name: design[name].to_numpy(float)[:, None] for name in PARAMETERS}
    warmer = now | {
        "monsoon_reach": 1.25 * now["monsoon_reach"],
        "convection": 1.1 * now["convection"],
    }
    lon = np.radians(np.arange(0, 360, 10))
    before, after = (_climate(each, 1.0, np.array(15.0), lon, False) for each in (now, warmer))
    return pd.Series((after - before).mean(axis=1), design.index, name="monsoon_gain")


def _runs(
    design: pd.DataFrame, shape: tuple[int, int], bias: bool, rng: np.random.Generator
) -> xr.DataArray:
    lat = (np.arange(shape[0]) + 0.5) * 180 / shape[0] - 90
    lon = (np.arange(shape[1]) + 0.5) * 360 / shape[1]
    setting = {name: design[name].to_numpy(float)[:, None, None] for name in PARAMETERS}
    rain = np.empty((len(design), len(_SUN), *shape), np.float32)
    for season, sun in enumerate(_SUN.values()):
        climate = _climate(setting, sun, lat[:, None], np.radians(lon), bias)
        rain[:, season] = climate * np.exp(_WEATHER * _weather(len(design), lat, lon, rng))
    coords = {
        "member": design.index.to_numpy(),
        "season": list(_SUN),
        "lat": ("lat", lat, {"units": "degrees_north"}),
        "lon": ("lon", lon, {"units": "degrees_east"}),
    }
    return xr.DataArray(rain, coords, list(coords), name="precip", attrs={"units": "mm/day"})


def _climate(
    setting: Mapping[str, Floats], sun: float, lat: Floats, lon: Floats, bias: bool
) -> Floats:
    width, reach = setting["belt_width"], setting["monsoon_reach"]
    warm_pool = 1 + 0.35 * np.cos(lon - 2.4) + 0.2 * np.cos(3 * lon - 1.0)
    belt = 70 / width * _bump(lat, sun * reach + 2 * np.sin(2 * lon), width) * warm_pool
    winter = 1 - 0.2 * sun * np.sign(lat)
    oceans = 1 + 0.4 * np.cos(2 * lon + 0.5) * (lat > 0)
    storms = setting["storm_strength"] * _bump(abs(lat), setting["storm_latitude"], 11.0) * winter
    rain = setting["convection"] * belt + storms * oceans + setting["drizzle"]
    if bias:
        second_belt = _bump(lat, -sun * 13.0, 5.0) * (abs(lat) < 30)
        rain += 2.2 * second_belt * (1 + 0.8 * np.cos(lon - 3.9))
    return rain


def _bump(lat: Floats, centre: ArrayLike, width: ArrayLike) -> Floats:
    return np.exp(-0.5 * np.square(np.subtract(lat, centre) / np.asarray(width)))


def _weather(members: int, lat: Floats, lon: Floats, rng: np.random.Generator) -> Floats:
    """Smooth random fields of unit variance, from planetary waves."""
    across, along = (_waves(np.radians(angle)) for angle in (2 * lat, lon))
    return across.T @ rng.standard_normal((members, len(across), len(along))) @ along


def _waves(angle: Floats, count: int = 6) -> Floats:
    phase = np.outer(np.arange(1, count + 1), angle)
    return np.concatenate([np.cos(phase), np.sin(phase)]) / np.sqrt(count)
