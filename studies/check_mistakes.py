"""How often `check` names a mistake that was planted, and how often it excuses a real flaw."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

import discrepant
from discrepant.examples import precipitation
from studies._common import DATA, print_table, replicate

TRIALS, MEMBERS = 40, 39
SHAPE = 12, 24

type Case = tuple[xr.DataArray, xr.DataArray, dict[str, object]]
type Change = Callable[[xr.DataArray, xr.DataArray, np.random.Generator], xr.DataArray]


def rain(rng: np.random.Generator) -> Case:
    design = precipitation.draw_design(MEMBERS + 1, seed=rng)
    runs = precipitation.simulate(design, shape=SHAPE, bias=False, seed=rng).rename("v")
    truth = runs.isel(member=0, drop=True)
    return runs[1:], truth * (1 + 0.1 * rng.standard_normal(truth.shape)), {"error": "10%"}


def series(rng: np.random.Generator) -> Case:
    """Four years of monthly temperature, with an annual cycle and weather."""
    time = xr.date_range("2001-01-01", periods=48, freq="MS")
    level, swing = rng.normal([[15], [10]], [[0.5], [0.5]], (2, MEMBERS + 1))[..., None]
    values = level + swing * np.sin(np.arange(48) * np.pi / 6 + rng.uniform(0, 7))
    values += 0.5 * rng.standard_normal(values.shape)
    runs = xr.DataArray(values, {"time": time}, ["member", "time"], "v")
    return runs[1:], runs[0] + 0.2 * rng.standard_normal(48), {"error": 0.2}


def table(sizes: tuple[float, float], rng: np.random.Generator) -> Case:
    """Twelve outputs that follow three parameters, each by about 5% of its size."""
    effects = rng.standard_normal((3, 12)) * 0.03
    values = np.exp(
        rng.standard_normal((MEMBERS + 1, 3)) @ effects + rng.uniform(*np.log(sizes), 12)
    )
    runs = xr.DataArray(values, {"output": list("abcdefghijkl")}, ["member", "output"])
    return runs[1:], runs[0] * (1 + 0.02 * rng.standard_normal(12)), {"error": "2%"}


@cache
def _ensemble(file: str, name: str) -> xr.DataArray:
    runs = xr.load_dataset(DATA / file, decode_times=False)[name].reset_coords(drop=True)
    return runs.rename({runs.dims[0]: "member"}).rename("v")


def left_out(file: str, name: str, rng: np.random.Generator, **options: object) -> Case:
    """A real ensemble, with one of its members for the observations."""
    runs = _ensemble(file, name)
    runs = runs[rng.choice(len(runs), MEMBERS + 1, replace=False)]
    return runs[1:], runs.isel(member=0, drop=True), options


FAMOUS, E3SM = "famous-ppe/ensemble_maps.nc", "e3sm-v2-ppe/lat_plev_10yr_24x48_DJF.nc"
FAMOUS_OBSERVED = (
    ("precip", "precip-obs/pr_GPCP_000001-000012_ac.nc", "pr"),
    ("precip", "precip-obs/cmap_precip.mon.ltm.nc", "precip"),
    ("temp", "awkward-files/absolute.nc", "tem"),
    ("broadleaf_frac", "famous-ppe/obs_broadleaf_map.nc", None),
)
CASES = {
    "rain map": (rain, "lon", "lat"),
    "FAMOUS rain": (partial(left_out, FAMOUS, "precip"), "lon", "lat"),
    "FAMOUS bands": (partial(left_out, FAMOUS, "temp", bands=15), None, "lat"),
    "E3SM wind": (partial(left_out, E3SM, "U"), "lat", "lat"),
    "series": (series, "time", "time"),
    "table": (partial(table, (1, 1000)), "output", "output"),
    "table of like outputs": (partial(table, (10, 20)), "output", "output"),
}


def same(values: xr.DataArray, like: xr.DataArray) -> xr.DataArray:
    return like.copy(data=np.asarray(values))


def some_outputs(observed: xr.DataArray, rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """Everything of a field, or a few of a table's outputs."""
    if "output" not in observed.dims:
        return np.full(observed.shape, True)
    return rng.permutation(observed.size) < count


def mistakes(shifted: str | None, flipped: str) -> dict[str, tuple[str, Change]]:
    """By name: the kind that must be named, and how to plant it."""

    def scaled(factor: float) -> Change:
        return lambda seen, _, rng: seen * np.where(some_outputs(seen, rng), factor, 1)

    def swapped(seen: xr.DataArray, _: xr.DataArray, rng: np.random.Generator) -> xr.DataArray:
        dim = "season" if "season" in seen.dims else "output"
        order, pair = np.arange(seen.sizes[dim]), rng.choice(seen.sizes[dim], 2, replace=False)
        order[pair] = pair[::-1]
        return same(seen.isel({dim: order}), seen)

    planted: dict[str, tuple[str, Change]] = {
        "sign": ("sign", scaled(-1)),
        "factor": (
            "factor",
            lambda s, m, rng: scaled(rng.choice([1e-3, 0.1, 100, 86400]))(s, m, rng),
        ),
        "offset": ("offset", lambda seen, runs, _: seen + 20 * reach(runs)),
        "flip": ("flip", lambda seen, *_: same(seen.isel({flipped: slice(None, None, -1)}), seen)),
        "shift": (
            "shift",
            lambda seen, _, rng: seen.roll({shifted: rng.choice([-3, -2, -1, 1, 2, 3])}),
        ),
        "labels": ("labels", swapped),
    }
    if shifted is None:
        del planted["shift"]
    if shifted == "output":
        del planted["offset"]
    return planted


def reach(runs: xr.DataArray) -> float:
    return float(runs.std("member").mean())


def flaws() -> dict[str, Change]:
    """Sizes are in the members' standard deviations, from 2 to 8."""

    def added(shape: Callable[[xr.DataArray, np.random.Generator], np.ndarray]) -> Change:
        return lambda seen, runs, rng: (
            seen + (rng.choice([-1, 1]) * rng.uniform(2, 8) * runs.std("member") * shape(seen, rng))
        )

    def patch(seen: xr.DataArray, rng: np.random.Generator) -> np.ndarray:
        places = np.indices(seen.shape)[-1] / seen.shape[-1]
        return (places - rng.random()) % 1 < 0.25

    def waves(seen: xr.DataArray, rng: np.random.Generator) -> np.ndarray:
        places = np.moveaxis(np.indices(seen.shape), 0, -1) / seen.shape
        return np.sin(2 * np.pi * (places @ rng.uniform(-2, 2, seen.ndim) + rng.random()))

    return {
        "patch": added(patch),
        "waves": added(waves),
        "noise": added(lambda seen, rng: rng.standard_normal(seen.shape)),
        "bias": added(lambda seen, _: np.ones(seen.shape)),
        "scale": lambda seen, _, rng: seen * rng.uniform(1.1, 1.5) ** rng.choice([-1, 1]),
    }


def checked(runs: xr.DataArray, seen: xr.DataArray, **options: object) -> discrepant.CheckResult:
    both = runs.drop_attrs(deep=False), seen.drop_attrs(deep=False)  # with units, some are refused
    if "output" in runs.dims:
        return discrepant.check(
            both[0].to_pandas(), both[1].to_series().to_dict(), draws=2, **options
        )
    return discrepant.check(*both, draws=2, progress=False, **options)


def trial(make: Callable[..., Case], change: Change, rng: np.random.Generator) -> pd.Series:
    runs, seen, options = make(rng)
    if checked(runs, seen, **options).rejected:
        return trial(make, change, rng)  # a right model rejected by chance would muddle the count
    seen = change(seen, runs, rng)
    try:
        result = checked(runs, seen, **options)
    except discrepant.InputError:  # an output that happens to be 273 out
        return pd.Series({"rejected": True, "kinds": "kelvin", "likely": True, "settled": False})
    found, settled = result.mistakes, False
    if len(found):
        settled = not checked(runs, seen, corrections=found["correction"], **options).rejected
    return pd.Series(
        {
            "rejected": result.rejected,
            "kinds": " ".join(found["kind"].unique()),
            "likely": found["likely"].any(),
            "settled": settled,
        }
    )


def trials(make: Callable[..., Case], change: Change) -> pd.DataFrame:
    return pd.DataFrame(replicate(partial(trial, make, change), TRIALS))


def named() -> Iterator[dict[str, object]]:
    for case, (make, shifted, flipped) in CASES.items():
        row: dict[str, object] = {"data": case} | dict.fromkeys(mistakes("lon", "lat"), "")
        settled = []
        for name, (kind, change) in mistakes(shifted, flipped).items():
            if name != "labels" or case.startswith(("rain", "table")):
                found = trials(make, change).query("rejected")
                row[name] = f"{(found['kinds'] == kind).sum()} of {len(found)}"
                settled += [*found.query("kinds != ''")["settled"]]
        yield row | {"passes once corrected": f"{np.mean(settled):.0%}"}


def excused() -> Iterator[dict[str, object]]:
    for case, (make, *_) in CASES.items():
        row: dict[str, object] = {"data": case}
        for name, change in flaws().items():
            found = trials(make, change)
            likely, named = found["likely"].sum(), (found["kinds"] != "").sum()
            row[name] = f"{likely}" + f" (+{named - likely})" * int(named > likely)
        yield row


def real_comparisons() -> Iterator[tuple[str, discrepant.CheckResult]]:
    check = partial(discrepant.check, draws=2, progress=False)
    for bands, season in product((None, 30), ("DJF", "MAM")):
        files = f"lat_plev_10yr_24x48_{season}.nc", f"lat_plev_24x48_{season}_obs.nc"
        runs, seen = (xr.load_dataset(DATA / "e3sm-v2-ppe" / f, decode_times=False) for f in files)
        yield "E3SM, whole sections", check(runs, seen, bands=bands)
        for level in runs["plev"].to_numpy():
            yield "E3SM, a level at a time", check(runs, seen, bands=bands, select=f"plev={level}")
    for bands, (name, file, theirs) in product((None, 10, 30), FAMOUS_OBSERVED):
        names = {"variables": name, "obs_variables": theirs}
        yield "FAMOUS", check(DATA / FAMOUS, DATA / file, bands=bands, **names)


def real() -> Iterator[dict[str, object]]:
    counts: dict[str, np.ndarray] = {}
    for name, result in real_comparisons():
        likely = result.mistakes.groupby("variable")["likely"].any()
        found = np.array([len(result.fields), likely.sum(), (~likely).sum()])
        counts[name] = counts.get(name, 0) + found
    for name, (fields, likely, possible) in counts.items():
        yield {"data": name, "fields": fields, "likely mistakes": likely, "possible": possible}


def main() -> None:
    print_table(f"Mistakes named, of the data sets rejected among {TRIALS}", named())
    print_table(f"Flaws called a likely mistake (+ a possible one), of {TRIALS}", excused())
    print_table("Real ensembles against real observations", real())
