"""How often the first repair is the missing term, and how often a right model is offered one."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import discrepant
from studies import _planted_laws as laws
from studies._common import print_table, replicate
from studies._planted_laws import Law

REPLICATIONS = 3
FOLD = 5
"""By how many times the error must fall."""


def main() -> None:
    for half in laws.HALVES:
        outcomes = {
            law.name: pd.DataFrame(replicate(partial(trial, law), REPLICATIONS))
            for law in laws.HALVES[half]
        }
        rows = [_row(name, table) for name, table in outcomes.items()]
        print_table(f"The {half} half", [*rows, _row("all", pd.concat(outcomes.values()))])


def trial(law: Law, rng: np.random.Generator) -> dict[str, Any]:
    rng = law.generator(rng)
    table, wider = law.measure(rng), law.wider(rng)
    result = screen(table, law.model, law.bounds, rng)
    right = screen(law.measure(rng, flawed=False), law.model, law.bounds, rng)
    outcome = {
        "flagged": result.repairs_sought,
        "offered": bool(result.repairs),
        "passed": False,
        "cut": 0.0,
    }
    if result.repairs:
        repair = result.repairs[0]
        again = screen(table, repair.model, repair.parameters, rng)
        outcome |= {
            "passed": again.outcome == "no discrepancy",
            "foreseen": (again.outcome == "no discrepancy") != bool(repair.left),
            "cut": laws.cut(wider, result.predict(wider)["model"], predicted_by(repair, wider)),
            "honesty": repair.error / _fresh_error(law, repair, rng),
            "term": repair.term,
        }
    return outcome | {"right model": bool(right.repairs)}


def screen(table: pd.DataFrame, model: Any, parameters: Any, rng: np.random.Generator) -> Any:
    return discrepant.screen(
        table, observed="y", model=model, parameters=parameters, seed=rng, workers=1, progress=False
    )


def predicted_by(repair: discrepant.Repair, table: pd.DataFrame) -> Any:
    try:
        return repair.predict(table)
    except discrepant.InputError:  # it has no value somewhere in the wider range
        return np.inf


def _fresh_error(law: Law, repair: discrepant.Repair, rng: np.random.Generator) -> float:
    fresh = law.measure(rng, rows=2000)
    return float(np.sqrt(np.mean((fresh["y"] - predicted_by(repair, fresh)) ** 2)))


def _row(name: str, table: pd.DataFrame) -> dict[str, Any]:
    table = table.reindex(columns=[*table.columns.union(["foreseen", "honesty", "term"])])

    def count(truths: pd.Series) -> str:
        return f"{int(truths.sum())} of {truths.count()}"

    return {
        "flaw": name,
        "success": count(table["passed"] & (table["cut"] >= FOLD)),
        "flaw found": count(table["flagged"]),
        "offered": count(table["offered"]),
        "passes again": count(table["passed"]),
        "which it foresaw": count(table["foreseen"]),
        "median cut": f"{table['cut'].median():.0f}",
        "stated error over fresh": float(table["honesty"].median()),
        "right models repaired": count(table["right model"]),
        "a term": "" if name == "all" else table["term"].iloc[0],
    }
