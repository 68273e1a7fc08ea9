"""What the data say about each parameter, and what they cannot."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.screening import intervals
from discrepant.screening.fit import Estimate, Fit, mixture
from discrepant.screening.model import Predictor
from discrepant.screening.problem import Problem

_VAGUE = 0.75  # posterior over prior standard deviation


def parameter_table(
    problem: Problem, scores: Floats, fitted: Floats, slopes: Floats, notes: Notes, *, offset: bool
) -> pd.DataFrame:
    """`scores` is (chain, draw, parameter), `fitted` the least-squares scores, and `slopes`
    the residual's derivatives there."""
    parameters = problem.predictor.parameters
    values, best = parameters.values(np.moveaxis(scores, -1, 0)), parameters.values(fitted)
    rows = []
    for j, name in enumerate(parameters.calibrated):
        mean, lower, upper = intervals.of_draws(scores[..., j])
        others = np.delete(slopes, j, axis=0)
        if offset and _is_shift(slopes[j]):
            cause = "it only shifts the output, as the offset does, so only their sum is known"
        elif slopes[j].any() and _explained(slopes[j], others, offset):
            cause = "other parameters can undo any change in it"
        elif scores[..., j].std() > _VAGUE:
            cause = "the data narrow its prior very little, once a discrepancy is allowed for"
        else:
            cause = None
        if cause:
            notes.add(f"The parameter {name} is not identified: {cause}.")
        elif parameters.limits[j] - max(-lower, upper) < 0.02 * (upper - lower):
            notes.add(
                f"The parameter {name} presses on its {'lower' if mean < 0 else 'upper'} bound."
            )
        rows.append((*intervals.of_draws(values[name]), float(best[name]), not cause))
    index = pd.Index(parameters.calibrated, name="parameter", dtype=str)
    return pd.DataFrame(rows, index, [*intervals.COLUMNS, "best_fit", "identified"])


def sums_with_offset(
    predictor: Predictor, fit: Fit, offsets: list[Estimate], fitted: Floats, slopes: Floats
) -> pd.DataFrame:
    """The offset plus the contribution of every parameter that only shifts the output."""
    best, factors = predictor.parameters.values(fitted), {}
    for name, slope in zip(predictor.parameters.calibrated, slopes, strict=True):
        if fit.robust and _is_shift(slope):
            other = float(fit.parameters[name][np.abs(fit.parameters[name] - best[name]).argmax()])
            change = np.mean(predictor.at(best | {name: other}) - predictor.at(best))
            factors[name] = change / (other - best[name]) if other != best[name] else 1.0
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


def _explained(slope: Floats, others: Floats, offset: bool) -> bool:
    basis = np.vstack([others, np.ones((int(offset), len(slope)))]).T
    basis = basis / (np.linalg.norm(basis, axis=0) + 1e-300)
    left = slope - basis @ np.linalg.lstsq(basis, slope, rcond=1e-6)[0]
    return bool(np.linalg.norm(left) < 1e-4 * np.linalg.norm(slope))
