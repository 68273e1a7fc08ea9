"""What the data say about each parameter, and what they cannot."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.simulator import Simulator
from discrepant.screening.summary import intervals
from discrepant.screening.summary.fit import Estimate, Fit, mixture
from discrepant.screening.summary.settings import BestFit

_VAGUE = 0.75  # posterior over prior standard deviation
_PROJECTED = ["projected", "projected_lower", "projected_upper"]


def parameter_table(
    parameters: Parameters,
    scores: Floats,
    projected: Floats,
    best: BestFit,
    notes: Notes,
    *,
    shifted: bool,
) -> pd.DataFrame:
    """The draws are (draw, parameter). `shifted` says whether a discrepancy moves the mean."""
    values, projections, fitted = map(parameters.table, (scores, projected, best.scores))
    rows = []
    for j, name in enumerate(parameters.calibrated):
        mean, lower, upper = intervals.of_draws(scores[:, j])
        slope, others = best.slopes[j], np.delete(best.slopes, j, axis=0)
        if shifted and _is_shift(slope):
            cause = "it only shifts the output, as the discrepancy can, so only their sum is known"
        elif slope.any() and _explained(slope, others) and np.ptp(scores[:, j]) > 1e-3:
            cause = "other parameters can undo any change in it"
        elif scores[:, j].std() > _VAGUE:
            cause = "the data narrow its prior very little, once a discrepancy is allowed for"
        else:
            cause = None
        if cause:
            notes.add(f"The parameter {name} is not identified: {cause}.")
        elif parameters.limits[j] - max(-lower, upper) < 0.02 * (upper - lower):
            notes.add(
                f"The parameter {name} presses on its {'lower' if mean < 0 else 'upper'} bound."
            )
        estimates = map(intervals.of_draws, (values[:, j], projections[:, j]))
        rows.append((*next(estimates), float(fitted[j]), not cause, *next(estimates)))
    index = pd.Index(parameters.calibrated, name="parameter", dtype=str)
    return pd.DataFrame(rows, index, [*intervals.COLUMNS, "best_fit", "identified", *_PROJECTED])


def sums_with_offset(
    simulator: Simulator, fit: Fit, offsets: list[Estimate], best: BestFit, *, shifted: bool
) -> pd.DataFrame:
    """The offset plus the contribution of every parameter that only shifts the output."""
    parameters, factors = simulator.parameters, {}
    nudges = parameters.nudges(best.scores)
    units = (parameters.table(best.scores + nudges) - parameters.table(best.scores)) / nudges
    for name, slope, unit in zip(parameters.calibrated, best.slopes, units, strict=True):
        if shifted and _is_shift(slope):
            factors[name] = slope.mean() / unit
    rows = {}
    if factors:
        shifts = np.sum([factor * fit.parameters[name] for name, factor in factors.items()], axis=0)
        total = mixture(
            [Estimate(o.mean + s, o.variance) for o, s in zip(offsets, shifts, strict=True)]
        )
        terms = (_term(factor, name) for name, factor in factors.items())
        rows[" ".join(["offset", *terms])] = [float(end) for end in intervals.of_estimate(total)]
    return pd.DataFrame.from_dict(rows, "index", columns=intervals.COLUMNS).rename_axis("sum")


def _term(factor: float, name: str) -> str:
    size = f"{abs(factor):.4g} "
    return f"{'-' if factor < 0 else '+'} {'' if size == '1 ' else size}{name}"


def _is_shift(slope: Floats) -> bool:
    return bool(slope.std() < 1e-4 * abs(slope.mean()))


def _explained(slope: Floats, others: Floats) -> bool:
    basis = others.T / (np.linalg.norm(others, axis=1) + 1e-300)
    left = slope - basis @ np.linalg.lstsq(basis, slope, rcond=1e-6)[0]
    return bool(np.linalg.norm(left) < 1e-4 * np.linalg.norm(slope))
