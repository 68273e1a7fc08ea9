"""`check` and the published algorithms on 1,100 members, against plain NumPy and SciPy."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

import discrepant
from discrepant.core.executor import one_thread
from discrepant.examples import precipitation
from studies._common import print_table

MEMBERS, SHAPE, DRAWS = 1100, (96, 144), 5000
ERROR = 0.1
CELLS_LOOPED, ROWS_OF_CDIST = 1 / 8, 1 / 100
"""The shares of the work on the map that the peers are timed on."""


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def cell_loop(members: np.ndarray, observed: np.ndarray) -> list[tuple[float, ...]]:
    """Algorithm 2 and the three distances, as a modeller would write them from the report."""
    rng, found = np.random.default_rng(0), []
    for values, seen in zip(members.T, observed, strict=True):
        below = np.mean(rng.choice(values, DRAWS) * rng.normal(1, ERROR, DRAWS) <= seen)
        other = seen * rng.normal(1, ERROR, len(values))
        edges = np.histogram_bin_edges(np.concatenate([values, other]), 32)
        p, q = (np.histogram(each, edges)[0] for each in (values, other))
        kl = np.sum((p - q) * np.log((p + 0.5) / (q + 0.5))) / (2 * len(values) + 32)
        overlap = np.sqrt(p * q).sum() / len(values)
        found.append((min(below, 1 - below), kl, overlap, wasserstein_distance(values, other)))
    return found


def algorithm_3_by_cdist(members: np.ndarray, observed: np.ndarray, share: float = 1) -> float:
    """Its seconds. Only a share of the rows is measured, and their time is scaled up."""
    start, rng = time.perf_counter(), np.random.default_rng(0)
    draws = members[rng.integers(len(members), size=DRAWS)] * rng.normal(
        1, ERROR, (DRAWS, len(observed))
    )
    own = cdist([observed], draws).mean()
    drawing = time.perf_counter() - start
    rows = draws[: int(share * DRAWS)]
    return drawing + seconds(lambda: np.mean(cdist(rows, draws).mean(axis=1) > own), 1) / share


def limits(values: np.ndarray) -> dict[str, float]:
    """The least seconds, on one core, that the hot paths' own primitives allow on the map."""
    part = values[:, :1728]
    rows, times = np.ascontiguousarray(part.T), values.size / part.size
    square = np.ones((2000, 2000), np.float32)
    multiply_adds_a_second = 2000**3 / seconds(lambda: square @ square.copy())
    rng, wide = np.random.default_rng(0), np.ones((64, DRAWS // 2), np.float32)
    normal = times * seconds(lambda: rng.standard_normal(part.shape, np.float32))
    gram = values.shape[1] / 2 / multiply_adds_a_second  # for each pair of rows, by symmetry
    return {
        "cells": times * (seconds(lambda: np.sort(rows)) + seconds(lambda: np.exp(-part))),
        "check": normal * (1 + 1000 / MEMBERS) + gram * (2 * MEMBERS**2 + 1000**2),
        "bands": seconds(lambda: [np.sqrt(wide, out=wide) for _ in range(DRAWS // 64)]),
        "map": normal * DRAWS / MEMBERS + gram * DRAWS**2,
    }


def main() -> None:
    design, truth = precipitation.draw_design(MEMBERS), precipitation.observe(shape=SHAPE)
    both = precipitation.simulate(design, shape=SHAPE)
    runs, seen = both.mean("season", keep_attrs=True), truth.mean("season", keep_attrs=True)
    flat, flat_seen = runs.values.reshape(MEMBERS, -1), seen.values.ravel()
    bands, bands_seen = (
        x.values.reshape(-1, 12, flat_seen.size // 6).mean(2) for x in (both, truth)
    )
    del both
    step = round(1 / CELLS_LOOPED)
    loop = step * seconds(lambda: cell_loop(flat[:, ::step], flat_seen[::step]), 1)
    with one_thread():
        least = limits(flat)
    least["check"] += least["cells"]

    def on_map(*functions):
        return lambda **how: [each(runs, seen, error="10%", **how) for each in functions]

    def on_bands(**how):
        return discrepant.diagnostic_test(bands, bands_seen[0], error="10%", **how)

    cases = {
        "p-values and three distances": (
            on_map(discrepant.scalar_test, discrepant.distances),
            ("a loop over cells", loop),
            least["cells"],
        ),
        "the whole `check`": (
            on_map(discrepant.check),
            ("the same loop", loop),
            least["check"],
        ),
        "Algorithm 3, 12 outputs": (
            on_bands,
            ("`cdist`", min(algorithm_3_by_cdist(bands, bands_seen[0]) for _ in range(3))),
            least["bands"],
        ),
        "Algorithm 3, the map": (
            on_map(discrepant.diagnostic_test),
            ("`cdist`", algorithm_3_by_cdist(flat, flat_seen, ROWS_OF_CDIST)),
            least["map"],
        ),
    }
    print_table(
        f"{MEMBERS:,} members, {SHAPE[0]} x {SHAPE[1]} cells, 10% error. On the map the loop is "
        f"timed on {CELLS_LOOPED:.1%} of the cells and `cdist` on {ROWS_OF_CDIST:.0%} of its rows.",
        (row(name, *case) for name, case in cases.items()),
    )


def row(name: str, work: Callable, peer: tuple[str, float], least: float) -> dict[str, str]:
    alone, ours = seconds(lambda: work(workers=1)), seconds(work)
    return {
        "work": name,
        "seconds": f"{ours:.3f}",
        "peer": f"{peer[0]}: {peer[1]:.2f} s",
        "times as fast": f"{peer[1] / ours:.1f}",
        "on one core": f"{peer[1] / alone:.1f}",
        "one core's time over its limit": f"{alone / least:.1f}",
        "peak memory beyond the input, MB": f"{peak_megabytes(work):.0f}",
    }
