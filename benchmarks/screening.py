"""`screen` against NumPyro on the same posterior, and its likelihood against LAPACK alone."""

import time
import timeit
from typing import Any

import numpy as np
from scipy.linalg.blas import dgemm
from scipy.linalg.lapack import dpotrf

import discrepant
from benchmarks._nuts import WANTED, least_effective, time_nuts
from discrepant.core.executor import one_thread
from discrepant.examples.screening_cases import CASES
from discrepant.gp.blocks import one_block
from discrepant.gp.likelihood import Factors, Pairs
from studies._common import print_table

SIZES = {50: "ten-sinusoidal", 120: "five-forgotten-input", 400: "eight-inputs"}
SEEDS = range(3)
LONG_RUN = 10_000


def main() -> None:
    screen(CASES["ten-linear"].draw())  # loads the code, as compiling does NumPyro's
    with one_thread():
        print_table(f"Medians of {len(SEEDS)} seeds", (race(*size) for size in SIZES.items()))
        print_table("One likelihood, in microseconds", map(likelihood, SIZES))


def screen(table: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    result = discrepant.screen(table, observed="observed", predicted="predicted", **options)
    return result, time.perf_counter() - start


def race(rows: int, name: str) -> dict[str, Any]:
    case = CASES[name]
    table = case.draw(rows=rows, seed=rows)
    peer = time_nuts(table, case.names)

    def pips(**options: Any) -> tuple[float, float, float, float]:
        result, seconds = screen(table, method="pips", **options)
        rho = result.posterior["posterior"]["rho"].to_numpy()
        gaps = np.abs(rho.mean(axis=(0, 1)) - peer.rho.mean(axis=(0, 1))) / rho.std(axis=(0, 1))
        draws = least_effective(rho)
        return seconds, draws, peer.seconds_to(draws) / seconds, gaps.max()

    seconds, draws, ratio, gap = np.median([pips(seed=seed) for seed in SEEDS], axis=0)
    default = np.median([screen(table, seed=seed)[1] for seed in SEEDS])
    return {
        "rows x inputs": f"{rows} x {case.inputs}",
        f"NumPyro to {WANTED:,} draws": f"{peer.seconds_to(WANTED):.1f} s",
        "pips": f"{draws:,.0f} draws in {seconds:.1f} s",
        "pips, times as fast": f"{ratio:.1f}",
        f"with min_draws={LONG_RUN}": f"{pips(min_draws=LONG_RUN)[2]:.1f}",
        "default": f"{default:.1f} s",
        "default, times as fast": f"{peer.seconds_to(WANTED) / default:.1f}",
        "largest gap in mean rho": f"{gap:.2f} sd",
    }


def likelihood(rows: int, inputs: int = 8) -> dict[str, Any]:
    points, ones = np.random.default_rng(0).random((rows, inputs)), np.ones((1, rows))
    pairs, rates = Pairs(one_block(rows), points, [0] * inputs), np.ones(inputs)
    matrix, large = np.eye(rows, order="F"), np.ones((500, 500), order="F")
    works = {
        "whole": lambda: Factors(pairs.blocks, [pairs.discrepancy(1.0, rates)], ones).whiten(
            ones[None]
        ),
        "correlation": lambda: pairs.discrepancy(1.0, rates),
        "Cholesky": lambda: dpotrf(matrix, 1, 0, 1),
    }
    peak = 2 * 500**3 / microseconds(lambda: dgemm(1.0, large, large))
    times = {name: microseconds(work) for name, work in works.items()}
    times["Cholesky at the speed of a large matrix product"] = rows**3 / 3 / peak
    return {"rows": rows} | {name: f"{value:.0f}" for name, value in times.items()}


def microseconds(work: Any) -> float:
    return min(timeit.repeat(work, number=10, repeat=10)) * 1e5
