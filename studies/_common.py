"""What the studies and the benchmarks share."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from discrepant.core.executor import run_tasks

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUTPUT = Path(__file__).parent / "output"

Outcome = TypeVar("Outcome")


def replicate[Outcome](
    trial: Callable[[np.random.Generator], Outcome], count: int
) -> list[Outcome]:
    """Run a trial on independent generators, on every core or on the active dask cluster."""
    return list(run_tasks(trial, np.random.default_rng(0).spawn(count)))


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
