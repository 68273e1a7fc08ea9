"""What the draws say about each parameter, and the one setting to run."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtri

from discrepant.calibration.bayesian.inference.sampler import ParticleDraws
from discrepant.calibration.bayesian.model.posterior import FlawPosterior
from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Floats
from discrepant.io.ranges import Choices, Range

INTERVAL = 0.025, 0.975

_COLUMNS = "scale", "low", "high", "mean", "lower", "upper", "best", "default", "kept", "presses"
_CANDIDATES = 1_024
_INSIDE = 1e-9


def best_point(posterior: FlawPosterior, space: Space, draws: ParticleDraws) -> Floats:
    """The point of the cube whose summaries and parameters are nearest their posterior means.

    That is the Bayes estimate under a squared loss in both. The mean of the parameters alone can
    lie off a curved ridge, or between two modes. A discrete parameter takes its likeliest level.
    """
    rows = np.arange(len(draws.scores))
    free = np.array([isinstance(axis, Range) for axis in space.axes])
    for axis, shares in zip(space.axes, draws.points.T, strict=True):
        if isinstance(axis, Choices):
            codes = axis.codes(shares[rows])
            rows = rows[codes == np.bincount(codes).argmax()]
    rows = rows[:: len(rows) // _CANDIDATES | 1]
    points = draws.points[rows]
    precisions = posterior.precisions[np.arange(draws.sizes.shape[1]), draws.sizes[rows]]
    weights = np.sqrt(precisions.mean(axis=0))[..., np.newaxis]
    responses = posterior.response(draws.scores[rows])
    target = responses.mean(axis=2, keepdims=True)
    centre, spread = points.mean(axis=0), np.maximum(draws.points.std(axis=0), _INSIDE)

    def departures(points: Floats, responses: Floats) -> Floats:
        in_summaries = (weights * (responses - target)).reshape(-1, len(points))
        return np.vstack([in_summaries, ((points - centre) / spread)[:, free].T])

    start = points[np.sum(departures(points, responses) ** 2, axis=0).argmin()]

    def at(shares: Floats) -> Floats:
        point = start.copy()
        point[free] = shares
        return point[np.newaxis]

    def misfit(shares: Floats) -> Floats:
        return departures(at(shares), posterior.response(ndtri(at(shares))))[:, 0]

    if not free.any():
        return start
    ends = _INSIDE, 1 - _INSIDE
    found = least_squares(
        misfit, np.clip(start[free], *ends), bounds=ends, diff_step=[1e-5], ftol=1e-4, max_nfev=20
    )
    return at(found.x)[0]


def parameter_table(
    space: Space, draws: ParticleDraws, best: Floats, default: dict[str, Any]
) -> pd.DataFrame:
    rows = [
        (_range_row(axis, shares) if isinstance(axis, Range) else _levels_row(axis, shares))
        | {"best": axis.values(np.array([share])).tolist()[0]}
        | {"default": default.get(axis.name, np.nan)}
        for axis, shares, share in zip(space.axes, draws.points.T, best, strict=True)
    ]
    table = pd.DataFrame(rows, pd.Index(space.names, name="parameter"), [*_COLUMNS, "sd"])
    errors = table.pop("sd").to_numpy(float) / np.sqrt(draws.effective)
    return table.assign(mcse=errors, ess=draws.effective, rhat=draws.rhat)


def _range_row(axis: Range, shares: Floats) -> dict[str, Any]:
    ends, values = np.quantile(shares, INTERVAL), axis.values(shares)
    positions = axis.positions_at(shares)
    lower, upper = axis.values(ends)
    return {
        "scale": "log" if axis.log else "linear",
        "low": axis.low,
        "high": axis.high,
        "mean": values.mean(),
        "sd": values.std(),
        "lower": lower,
        "upper": upper,
        "kept": min(np.ptp(ends) / np.ptp(INTERVAL), 1.0),
        "presses": "low" if _presses(positions) else "high" if _presses(1 - positions) else "",
    }


def _presses(distances: Floats) -> bool:
    """Whether the draws are near a bound, and their density at it is near its greatest."""
    nearest, median = np.quantile(distances, [0.05, 0.5])
    return bool(median < 0.2 and nearest < median / 8)


def _levels_row(axis: Choices, shares: Floats) -> dict[str, Any]:
    counts = np.bincount(axis.codes(shares), minlength=len(axis.levels))
    needed = 1 + np.sum(np.cumsum(-np.sort(-counts)) < np.ptp(INTERVAL) * len(shares))
    row = {"scale": "category", "kept": needed / len(axis.levels), "presses": ""}
    if not axis.ordered:
        return row
    values = axis.values(shares).astype(float)
    lower, upper = np.quantile(values, INTERVAL, method="inverted_cdf")
    ends = {"low": axis.levels[0], "high": axis.levels[-1], "lower": lower, "upper": upper}
    return row | ends | {"scale": "levels", "mean": values.mean(), "sd": values.std()}
