"""From a plausible region to tables about the parameters and the outputs."""

from typing import Any

import numpy as np
import pandas as pd

from discrepant.calibration.matching.search import Region, spread_out
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Booleans, Floats
from discrepant.io.ranges import Range

_BEST_SHARE = 0.05
_FEWEST_FOR_INFLUENCE = 200
_NEAR_END = 0.005  # a sample that comes this close to an end of its range is taken to reach it


def parameter_table(space: Space, region: Region, misfits: Floats | None) -> pd.DataFrame:
    """`misfits` are those of the region's nearest points, or None if no output is in use."""
    best = region.nearest[:0]
    if misfits is not None:
        best = region.nearest[np.argsort(misfits)[: int(np.ceil(_BEST_SHARE * len(misfits)))]]
    rows = [
        (_range_row if isinstance(axis, Range) else _levels_row)(axis, plausible, top)
        | {"best": axis.values(top[:1]).tolist()[0] if len(top) else np.nan}
        for axis, plausible, top in zip(space.axes, region.points.T, best.T, strict=True)
    ]
    columns = ["scale", "low", "high", "lower", "upper", "kept", "best", "presses"]
    return pd.DataFrame(rows, pd.Index(space.names, name="parameter"), columns)


def _range_row(axis: Any, plausible: Floats, best: Floats) -> dict[str, Any]:
    ends = np.array([plausible.min(), plausible.max()] if len(plausible) else [np.nan] * 2)
    ends = np.where(np.abs(ends - [0, 1]) < _NEAR_END, [0, 1], ends)
    lower, upper = axis.values(ends)
    return {
        "scale": "log" if axis.log else "linear",
        "low": axis.low,
        "high": axis.high,
        "lower": lower,
        "upper": upper,
        "kept": np.nan_to_num(ends[1] - ends[0]),
        "presses": "low" if _crowds(best) else "high" if _crowds(1 - best) else "",
    }


def _crowds(distances: Floats) -> bool:
    """Whether settings pile up against a bound, and do not just lie near it."""
    return len(distances) > 0 and bool(np.all(np.quantile(distances, [0.1, 0.5]) < [0.03, 0.15]))


def _levels_row(axis: Any, plausible: Floats, best: Floats) -> dict[str, Any]:
    kept = axis.levels[np.unique(axis.codes(plausible))]
    row = {"scale": "category", "kept": len(kept) / len(axis.levels), "presses": ""}
    if axis.ordered:
        row |= {"scale": "levels", "low": axis.levels[0], "high": axis.levels[-1]}
        row |= {"lower": kept.min(), "upper": kept.max()}
    return row


def next_wave(space: Space, region: Region, misfits: Floats | None, runs: int) -> pd.DataFrame:
    """The best plausible setting, then others as far from each other as can be."""
    chosen: list[int] = []
    if misfits is not None and len(region.points) and runs:
        chosen = spread_out(space.centred(region.points), runs, int(misfits.argmin()))
    return space.settings(region.points[chosen])


def shares_alone(
    surveyed: Floats, in_region: Floats, used: Booleans, share: float, cut: float
) -> tuple[Floats, Floats]:
    """For each output, the share of space that it leaves, and how much of that the others leave.

    The implausibilities are points by outputs: `surveyed` over all of space, and `in_region` over
    the region that the `used` outputs leave, which is `share` of it and may be far smaller than
    the survey can resolve.
    """
    outside = np.any((surveyed > cut) & used, axis=1)
    both = share * np.sum(in_region <= cut, axis=0) / max(1, len(in_region))
    elsewhere = surveyed[outside]
    alone = both + (1 - share) * np.sum(elsewhere <= cut, axis=0) / max(1, len(elsewhere))
    return alone, both / np.where(alone > 0, alone, np.nan)


def influence(space: Space, points: Floats, surveyed: Floats, cut: float) -> Floats:
    """Outputs by parameters: Kuiper's distance of what the output leaves from an even spread.

    Where an output leaves very few of the points, its least implausible ones stand in for them.
    """
    order = np.argsort(points, axis=0)
    even = np.arange(1, len(points) + 1)[:, np.newaxis] / len(points)
    distances = np.empty((surveyed.shape[1], len(space.axes)))
    for output, scores in enumerate(surveyed.T):
        least = np.partition(scores, _FEWEST_FOR_INFLUENCE)[_FEWEST_FOR_INFLUENCE]
        kept = scores <= max(cut, least)
        distances[output] = np.ptp(np.cumsum(kept[order], axis=0) / kept.sum() - even, axis=0)
    return distances
