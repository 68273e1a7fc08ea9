"""The real field data in `../shared/data`, as arguments of `screen`. Each gains a random column."""

import re
from typing import Any

import numpy as np
import pandas as pd

from studies._common import DATA

LINEAR_MODULE = "P0 * irradiance / 1000"


def module() -> dict[str, Any]:
    table = _read("pv-module-matrix/all_modules.csv")
    return {
        "data": table[table["module"] == "xSi12922"],
        "observed": "p_mp",
        "inputs": ["temperature", "irradiance", "random"],
        "model": LINEAR_MODULE,
        "parameters": {"P0": (20, 250)},
    }


def pooled_modules() -> dict[str, Any]:
    table = _read("pv-module-matrix/all_modules.csv")
    rated = table.query("temperature == 25 and irradiance == 1000").set_index("module")["p_mp"]
    return {
        "data": table.assign(relative=table["p_mp"] / table["module"].map(rated)),
        "observed": "relative",
        "inputs": ["temperature", "irradiance", "technology", "random"],
        "model": "k * irradiance / 1000",
        "parameters": {"k": (0.7, 1.2)},
    }


def plant() -> dict[str, Any]:
    table = _read("pv-plant/serf_west_15min.csv", index_col=0, parse_dates=True)
    return {
        "data": table.loc[:"2022-01-05"].between_time("11:00", "15:00").reset_index(names="time"),
        "where": "poa_irradiance__771 > 200",
        "observed": "dc_power__772",
        "inputs": ["poa_irradiance__771", "module_temp_1__781", "ambient_temp__780", "random"],
        "model": "P0 * poa_irradiance__771 / 1000",
        "parameters": {"P0": (4000, 8000)},
    }


def wiffle_ball() -> dict[str, Any]:
    return {
        "data": _read("wiffle-ball/ball.csv", names=["height", "seconds"]),
        "observed": "seconds",
        "model": "sqrt(2 * height / 9.81)",
    }


def spot_weld() -> dict[str, Any]:
    return {
        "data": _read("spot-weld/spotweldfield.csv"),
        "observed": "diameter",
        "runs": DATA / "spot-weld/spotweldmodel.csv",
        "parameters": {"tuning": (0.8, 8)},
    }


def nuclei(rows: int | None = None) -> dict[str, Any]:
    table = _read("nuclear-masses/measured_binding.csv").query("N >= 8 and Z >= 8")
    return {
        "data": table if rows is None else table.sample(rows, random_state=0).sort_index(),
        "observed": "A * binding_per_A_keV / 1000",
        "inputs": ["N", "Z", "N % 2", "Z % 2", "random"],
        "model": "aV * A - aS * A^(2/3) - aC * Z * (Z - 1) / A^(1/3) - aA * (N - Z)^2 / A",
        "parameters": {"aV": (14, 17), "aS": (13, 21), "aC": (0.6, 0.8), "aA": (19, 26)},
    }


def wind_turbine() -> dict[str, Any]:
    return {
        "data": _read("wind-turbine/data1.csv"),
        "observed": "Y",
        "model": "Pmax / (1 + exp(-(V - V50) / s))",
        "parameters": {"Pmax": (90, 115), "V50": (6, 11), "s": (0.8, 2.5)},
        "circular": {"D": 360},
    }


def nist(name: str) -> tuple[dict[str, Any], float]:
    """One of NIST's nonlinear regressions, and its certified sum of squares.

    The bounds lie a factor of three beyond the starting and the certified values.
    """
    lines = (DATA / f"nist-strd/{name}.dat").read_text().splitlines()
    head = "\n".join(lines[:60])
    (formula,) = re.findall(r"\n\s+y\s+=(.*?)\+\s+e\s*\n", head, re.DOTALL)
    (least,) = re.findall(r"Residual Sum of Squares:\s+(\S+)", head)
    bounds = {}
    for parameter, numbers in re.findall(r"\n\s+(b\d) =(.*)", head):
        ends = np.outer([1 / 3, 3], np.array(numbers.split()[:3], float))
        bounds[parameter] = ends.min(), ends.max()
    arguments = {
        "data": pd.DataFrame(np.loadtxt(lines[60:]), columns=["y", "x"]),
        "observed": "y",
        "inputs": ["x"],
        "model": " ".join(formula.replace("[", "(").replace("]", ")").split()),
        "parameters": bounds,
    }
    return arguments, float(least)


def _read(name: str, **options: Any) -> pd.DataFrame:
    table = pd.read_csv(DATA / name, **options)
    return table.assign(random=np.random.default_rng(0).random(len(table)))
