"""What the studies of `screen` share."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import discrepant
from discrepant.core.executor import run_tasks
from discrepant.examples.screening_cases import Case

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PRECISION = 0.05
"""Only flags are counted, so chains may stop at a coarser precision than the default's."""

Outcome = TypeVar("Outcome")


def replicate(trial: Callable[[np.random.Generator], Outcome], count: int) -> list[Outcome]:
    """Run a trial on independent generators, on every core or on the active dask cluster."""
    return list(run_tasks(trial, np.random.default_rng(0).spawn(count)))


def screen(table: pd.DataFrame, rng: np.random.Generator, **options: Any) -> Any:
    """Screen `observed`, against `predicted` unless another model is given."""
    if not options.keys() & {"model", "runs"}:
        options["predicted"] = "predicted"
    return discrepant.screen(table, observed="observed", precision=PRECISION, seed=rng, **options)


def screen_case(
    case: Case, rng: np.random.Generator, *, calibrated: bool = False, **options: Any
) -> Any:
    if calibrated:
        options |= {"model": case.model, "parameters": dict.fromkeys(case.parameters, (0, 1))}
    return screen(case.draw(seed=rng), rng, inputs=case.names, **options)


def inclusions(case: Case, count: int, **options: Any) -> pd.DataFrame:
    """A row a replication and a column an input."""
    return pd.DataFrame(replicate(partial(_inclusion, case, options), count))


def _inclusion(case: Case, options: dict[str, Any], rng: np.random.Generator) -> pd.Series:
    return screen_case(case, rng, **options).inclusion


def with_random_column(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(random=np.random.default_rng(0).random(len(table)))


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    def line(cells: Iterable[Any]) -> str:
        return (
            "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |"
        )

    print(f"\n{title}\n")
    for number, row in enumerate(rows):
        if number == 0:
            print(line(row), line("---" for _ in row), sep="\n")
        print(line(row.values()), flush=True)
