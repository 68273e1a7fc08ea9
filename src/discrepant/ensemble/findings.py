"""From numbers by cell to the labelled parts of a result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.ensemble.data.names import cell_names
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.inference.conflicts import clashing_partner
from discrepant.ensemble.inference.pools import row_weights
from discrepant.ensemble.published.algorithms import with_error
from discrepant.ensemble.result import VERDICTS

FEW_CELLS = 500
"""Up to this many cells, a result keeps every member's values."""

_WORST_CELLS = 24
_CLEAR_OF_ZERO = 3  # spreads
_IN_UNITS = "observed", "error", "mean", "spread", "lowest", "highest", "miss", "emd", "members"
_UNTESTED = {"members_used": 0, "outside": False, "verdict": VERDICTS[3]}


def misses(cells: dict[str, Any], observed: Floats) -> dict[str, Any]:
    """The size and sign of each cell's miss. Where nothing varies, a miss has no z."""
    miss = cells["mean"] - observed
    scale = np.hypot(cells["spread"], cells["error"])
    z = np.divide(miss, scale, out=np.where(miss == 0, 0, np.nan), where=scale > 0)
    outside = (observed < cells["lowest"]) | (observed > cells["highest"])
    return {"miss": miss, "z": z, "outside": outside}


def fields(problem: Problem, cells: dict[str, Any], level: float) -> dict[str, xr.Dataset]:
    # With too few members to reach the level, lying beyond them all is as suspect as can be.
    least = np.maximum(row_weights(problem)[0], 1 / (cells["members_used"] + 1))
    suspect = cells["p_value"] <= np.maximum(level, least + 1e-9)
    grade = suspect.astype(int) + (cells["p_adjusted"] <= level)
    cells = cells | {"verdict": np.array(VERDICTS, object)[grade]}
    parts = {name: problem.by_block(values) for name, values in cells.items()}
    return {
        block.name: _field(problem, block, {name: each[at] for name, each in parts.items()})
        for at, block in enumerate(problem.blocks)
    }


def _field(problem: Problem, block: Block, cells: dict[str, Any]) -> xr.Dataset:
    layout = block.layout
    variables = {"observed": (layout.dims, layout.to_numpy().astype(float))} | {
        name: (layout.dims, block.spread_out(values, _UNTESTED.get(name, np.nan)))
        for name, values in cells.items()
    }
    coords: dict[Any, Any] = dict(layout.coords)
    if len(problem.observed) <= FEW_CELLS:
        members = block.spread_out(block.read(block.tested))
        variables["members"] = ("member", *layout.dims), members
        coords["member"] = problem.names
    units = {"units": block.units}
    return xr.Dataset(
        {name: (*v, units if name in _IN_UNITS else {}) for name, v in variables.items()},
        coords,
        units,
    )


def samples(problem: Problem, cells: dict[str, Any], seed: int) -> xr.Dataset:
    """The distributions in every cell, or in the worst."""
    chosen = np.full(len(problem.observed), len(problem.observed) <= FEW_CELLS)
    chosen[np.lexsort([-np.abs(cells["z"]), cells["p_adjusted"]])[:_WORST_CELLS]] = True
    rng = np.random.default_rng([seed, 4])
    rows, names, units = [], [], []
    for block, wanted in zip(problem.blocks, problem.by_block(chosen), strict=True):
        if (at := block.tested[wanted]).size:
            members, error = block.read(at), block.error and block.error.take(at)
            observed = np.tile(block.observed[at], (len(members), 1))
            rows.append([members, *(with_error(each, error, rng) for each in (members, observed))])
            names += cell_names(block, at)
            units += [block.units] * len(at)
    kinds = "members", "members_with_error", "observed_with_error"
    drawn = np.concatenate([np.array(each) for each in rows], axis=2)
    return xr.Dataset(
        {kind: (("member", "cell"), values) for kind, values in zip(kinds, drawn, strict=True)}
        | {
            "observed": ("cell", problem.observed[chosen]),
            "p_adjusted": ("cell", cells["p_adjusted"][chosen]),
            "units": ("cell", np.array(units, object)),
            "weight": ("member", problem.weights),
        },
        {"member": problem.names, "cell": np.array(names, object)},
    )


def output_members(
    problem: Problem, outputs: pd.DataFrame, means: Floats, conflicts: list[int]
) -> pd.DataFrame:
    worst = dict.fromkeys(
        [*conflicts, *np.argsort(outputs["p_adjusted"].to_numpy(), kind="stable")]
    )
    kept = sorted(list(worst)[:FEW_CELLS])
    return pd.DataFrame(means[:, kept], problem.names, outputs.index[kept])


def conflict_pair(
    outputs: pd.DataFrame, members: pd.DataFrame, conflicts: list[int]
) -> tuple[str, ...]:
    if not conflicts or len(outputs) < 2:
        return ()
    worst, rows = outputs.index[conflicts[0]], outputs.loc[members.columns]
    observed, error = rows["observed"].to_numpy(), rows["error"].to_numpy()
    partner = clashing_partner(members.to_numpy(), observed, error, list(rows.index).index(worst))
    return worst, rows.index[partner]


def blind_outputs(problem: Problem, cells: dict[str, Any], reach: Floats) -> tuple[str, ...]:
    """Those in most of which, for its error alone, even an observation of zero would pass."""
    far_from_zero = np.abs(cells["mean"]) > _CLEAR_OF_ZERO * cells["spread"]
    is_blind = (
        far_from_zero & (cells["error"] > cells["spread"]) & (reach[0] <= 0) & (reach[1] >= 0)
    )
    shares = np.bincount(problem.output, is_blind) / np.bincount(problem.output)
    return tuple(problem.outputs.index[shares > 0.5])


def error_words(problem: Problem) -> str | None:
    if all(block.error is None for block in problem.blocks):
        return None
    words = {block.name: block.error_words or "none" for block in problem.blocks}
    if len(set(words.values())) == 1:
        return problem.blocks[0].error_words
    return "; ".join(f"{name}: {text}" for name, text in words.items())


def remarks(problem: Problem) -> Iterator[str]:
    """What the analysis assumed, beyond what the reading did."""
    if all(block.error is None for block in problem.blocks):
        yield (
            "With no observation error the observation has no distribution, so the "
            "Kullback-Leibler divergence and the Bhattacharyya coefficient were not computed."
        )
    elif not problem.correlation_known and len(problem.observed) > 1:
        yield (
            "How the observation errors are correlated was not stated, so the tests allow for a "
            "range of correlations. Stating it with --error-correlation makes them more sensitive."
        )
    if problem.least is not None:
        yield "The tests were made on the log scale, and the extra error is that of the logarithm."
    if np.ptp(problem.weights) > 0:
        yield (
            f"The weighted members count as about {1 / np.sum(problem.weights**2):,.0f} equal "
            "ones, and their p-values are approximate."
        )
