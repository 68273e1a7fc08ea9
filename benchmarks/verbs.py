"""Every verb and its main features, small and large, through Python and through the command."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import discrepant
from benchmarks._process import COMMAND, measure
from discrepant.examples import photovoltaic, precipitation
from studies._common import print_table


class Job(NamedTuple):
    verb: str
    size: str
    source: str
    options: dict[str, Any]

    def call(self) -> None:
        names = {"obs": "observations"}
        options = {names.get(name, name): value for name, value in self.options.items()}
        getattr(discrepant, self.verb)(self.source, **options)

    def words(self) -> Iterator[str]:
        yield from (*COMMAND, self.verb, self.source)
        for name, value in self.options.items():
            if isinstance(value, dict):
                yield from (f"--parameter={key}={a}:{b}" for key, (a, b) in value.items())
            else:
                yield f"--{name}={value}"


def outputs(settings: np.ndarray, count: int) -> pd.DataFrame:
    """A smooth simulator with any number of parameters and outputs."""
    mixed = (settings - 0.5) @ np.random.default_rng(1).standard_normal((settings.shape[1], count))
    return pd.DataFrame(10 + np.tanh(mixed / 2) + 0.1 * mixed).add_prefix("y")


def tables(members: int, parameters: int, count: int) -> Iterator[Job]:
    settings = np.random.default_rng(members).random((members + 1, parameters))
    design = pd.DataFrame(settings[1:]).add_prefix("p")
    ranges = pd.DataFrame({"name": design.columns, "low": 0, "high": 1})
    observed, runs = outputs(settings[:1], count), outputs(settings[1:], count)
    for name, table in {
        "design": design,
        "ranges": ranges,
        "observed": observed,
        "runs": runs,
    }.items():
        table.to_csv(f"{name}.csv", index=False)
    size, against = f"{members:,} runs", {"obs": "observed.csv", "error": "1%"}
    yield Job("design", f"{size}, {parameters} parameters", "ranges.csv", {"runs": members})
    yield Job("check", f"{size}, {count} outputs", "runs.csv", against)
    size += f", {parameters} parameters, {count} outputs"
    yield Job("constrain", size, "runs.csv", against | {"design": "design.csv"})


def maps(members: int, shape: tuple[int, int]) -> Iterator[Job]:
    """The observations are on a finer grid, so they are regridded."""
    design = precipitation.draw_design(members, seed=members)
    design.to_csv("design.csv")
    precipitation.simulate(design, shape=shape).to_netcdf("runs.nc")
    precipitation.observe(shape=(shape[0] * 3 // 2, shape[1] * 2)).to_netcdf("observed.nc")
    size = f"{members:,} runs, 2 seasons of {shape[0]} x {shape[1]}"
    against = {"obs": "observed.nc", "error": "10%"}
    yield Job("check", size, "runs.nc", against)
    yield Job("check", f"{size}, in bands", "runs.nc", against | {"bands": 30})
    yield Job("constrain", size, "runs.nc", against | {"design": "design.csv"})


def plant(days: int, minutes: int, *features: dict[str, Any]) -> Iterator[Job]:
    record = photovoltaic.measure(days, minutes=minutes, seed=days)
    record.assign(power=record["power"] / 1000).to_csv("plant.csv", index=False)
    options = {"observed": "power", "model": "k * sun / 1000", "parameters": {"k": (2, 4)}}
    for feature in features:
        size = "".join([f"{len(record):,} rows", *(f", `{k}={v}`" for k, v in feature.items())])
        yield Job("screen", size, "plant.csv", options | feature)


def emulated(runs: int, rows: int) -> Iterator[Job]:
    rng = np.random.default_rng(rows)
    made, field = rng.random((runs, 4)), np.c_[rng.random((rows, 3)), np.full(rows, 0.4)]
    flaw = 0.1 * np.sin(5 * field[:, 0]) + 0.02 * rng.standard_normal(rows)
    for name, settings, added in ("runs", made, 0), ("field", field, flaw):
        table = pd.DataFrame(settings, columns=["a", "b", "c", "t"])
        table["y"] = outputs(settings, 1)["y0"] + added
        table.drop(columns="t" if name == "field" else []).to_csv(f"{name}.csv", index=False)
    options = {"observed": "y", "runs": "runs.csv", "parameters": {"t": (0, 1)}}
    yield Job("screen", f"{rows} rows, through {runs} runs", "field.csv", options)


PUBLISHED = {"method": "pips"}, {"method": "rdvs"}
INPUTS: list[Callable[[], Iterator[Job]]] = [
    partial(tables, 60, 4, 8),
    partial(tables, 600, 20, 80),
    partial(maps, 60, (24, 48)),
    partial(maps, 600, (72, 144)),
    partial(plant, 5, 60, {}, *PUBLISHED),
    partial(plant, 50, 60, {}, *PUBLISHED),
    partial(plant, 20, 15, {"by": "time"}),
    partial(emulated, 40, 50),
    partial(emulated, 200, 300),
]


def row(job: Job) -> dict[str, str]:
    start = time.perf_counter()
    job.call()
    python = time.perf_counter() - start
    seconds, peak = measure((*job.words(), "--out", "out"), Path.cwd())
    return {
        "verb": f"`{job.verb}`",
        "input": job.size,
        "Python": f"{python:.1f}",
        "command, with `--out`": f"{seconds:.1f}",
        "its peak memory, GB": f"{peak / 1e9:.2f}",
    }


def rows() -> Iterator[dict[str, str]]:
    for write in INPUTS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            yield from map(row, write())


def main() -> None:
    print_table("Seconds, from files", rows())
