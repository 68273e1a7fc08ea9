"""The real field data, each set with a random column that must stay unflagged."""

from functools import partial
from typing import Any

import discrepant
from studies import _field_cases as cases
from studies._common import DATA, print_table

DATA_SETS = {
    "one photovoltaic module": cases.module,
    "20 modules, pooled": cases.pooled_modules,
    "a photovoltaic plant at midday": cases.plant,
    "a falling ball": cases.wiffle_ball,
    "spot welds, through 35 runs": cases.spot_weld,
    "nuclear masses, a sample": partial(cases.nuclei, 400),
    "nuclear masses": cases.nuclei,
    "a wind turbine": cases.wind_turbine,
}


def main() -> None:
    print_table("Default settings", (row(name, case()) for name, case in DATA_SETS.items()))
    names = sorted(path.stem for path in DATA.glob("nist-strd/*.dat"))
    print_table("NIST's nonlinear regressions", map(certified, names))


def row(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    result = discrepant.screen(**arguments)
    return {
        "data": name,
        "rows": f"{result.rows_used:,}",
        "outcome": result.outcome,
        "inclusion": ", ".join(f"{name} {p:.2f}" for name, p in result.inclusion.items()),
        "converged": "yes" if result.converged else "no",
        "first repair": result.repairs[0].term if result.repairs else "none",
    }


def certified(name: str) -> dict[str, Any]:
    arguments, least = cases.nist(name)
    result = discrepant.screen(**arguments)
    errors = result.predict(arguments["data"])["model"] - arguments["data"]["y"]
    return {
        "problem": name,
        "sum of squares over the certified": f"{errors @ errors / least:.6f}",
        "outcome": result.outcome,
        "converged": "yes" if result.converged else "no",
    }
