"""Results whose saved form has parts that the usual ones lack. `make.py` keeps them too.

Each comes with new rows to predict, if it can.
"""

import numpy as np
import pandas as pd
import xarray as xr

import discrepant
from discrepant.examples import precipitation

QUICK = {"precision": 0.1, "max_draws": 100, "workers": 1}
ODD = ["a/b", "007", "温度 °C"]


def field(rows=30):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.random((rows, 2)), columns=["x", "z"])
    data["site"] = rng.choice(["a/b", "007x", "温度 °C"], rows)
    data["when"] = pd.date_range("2020-03-01", periods=rows, freq="h")
    data["wind"] = 360 * rng.random(rows)
    data["sd"] = 0.03 + 0.04 * rng.random(rows)
    data["y"] = 1.5 * data["z"] + np.sin(4 * data["x"]) + data["sd"] * rng.standard_normal(rows)
    return data


def screen(data, **options):
    model = {} if {"runs", "predicted"} & set(options) else {"model": "k * z"}
    calibrated = {} if "predicted" in options else {"parameters": {"k": (0, 3)}}
    options = QUICK | {"inputs": ["x", "z"]} | model | calibrated | options
    return discrepant.screen(data, observed="y", **options), data.head(3)


def runs():
    table = pd.DataFrame(np.random.default_rng(1).random((25, 2)) * [1, 3], columns=["z", "k"])
    return screen(field(), runs=table.assign(y=table["z"] * table["k"]))


def replicates():
    data = pd.concat([field(12)] * 3, ignore_index=True)
    data["y"] += 0.05 * np.random.default_rng(1).standard_normal(len(data))
    return screen(data)


def serial():
    data = field(60)
    data["y"] += 0.1 * np.cumsum(np.random.default_rng(1).standard_normal(60))
    return screen(data, inputs=["x", "when"], time="when")


def groups():
    data = field(41).assign(part=["a/b"] * 20 + ["007x"] * 20 + ["CLASS"])
    return screen(data, by="part")[0], None


def table():
    rng = np.random.default_rng(0)
    design = pd.DataFrame({"p/q": rng.random(30), "scheme": rng.choice(["007x", "é"], 30)})
    design.index = pd.Index([f"run/{n:03}" for n in range(30)], name="run")
    shift = design["p/q"] + 0.2 * (design["scheme"] == "é")
    outputs = pd.DataFrame({name: shift * (1 + n) for n, name in enumerate(ODD)})
    return design, outputs, outputs.head(1).reset_index(drop=True)


def categories():
    design, outputs, observed = table()
    return discrepant.constrain(outputs, observed, design=design, error="5%", workers=1), None


def check(ensemble, observations, **options):
    options = {"error": "10%", "draws": 50, "workers": 1} | options
    return discrepant.check(ensemble, observations, **options), None


def rain(seed=0):
    members = precipitation.simulate(precipitation.draw_design(20), shape=(4, 6))
    return members, precipitation.observe(shape=(4, 6), seed=seed)


def products():
    members, first = rain()
    return check(members, {"a/b": first, "007": 1.3 * rain(1)[1]})


def monthly(calendar):
    time = xr.date_range("2001-01-01", periods=24, freq="MS", calendar=calendar)
    values = 280 + np.random.default_rng(0).standard_normal((21, 24, 3))
    coords = {"time": time, "lat": [-60.0, 0.0, 60.0]}
    both = xr.DataArray(values, coords, ["member", "time", "lat"], "tas", {"units": "K"})
    return both[1:], both[0]


def variables():
    both = [xr.Dataset({"a/b": each, "温度": each.mean("lon", keep_attrs=True)}) for each in rain()]
    return check(*both)


OTHERS = {
    "pips": lambda: screen(field(), method="pips"),
    "runs": runs,
    "labels": lambda: screen(
        field().rename(columns={"x": "温度 °C", "site": "row"}),
        inputs=["温度 °C", "row", "wind"],
        circular={"wind": 360},
        uncertainty="sd",
    ),
    "replicates": replicates,
    "serial": serial,
    "exact": lambda: screen(field().assign(y=field()["z"]), predicted="z"),
    "failed-group": groups,
    "categories": categories,
    "products": products,
    "variables": variables,
    "series": lambda: check(*monthly("360_day"), error=None),
    "seasons": lambda: check(*monthly("standard"), error=0.1, seasons="DJF,JJA"),
}
