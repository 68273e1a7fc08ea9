"""What the fit leaves over: the size of the noise, and the error of predicting a row left out."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.summary import intervals
from discrepant.screening.summary.effects import Effects
from discrepant.screening.summary.fit import Estimate, Fit, mixture
from discrepant.screening.summary.settings import BestFit


def noise_size(data: FieldData, fit: Fit, by_draw: list[Effects], kept: Booleans) -> pd.Series:
    """The standard deviation of the noise on the `kept` rows."""
    modelled = np.add(*fit.noise_sizes(fit.features, data.uncertainties, len(kept))[:2]).mean()
    variances = []
    for draw, (residual, effects) in enumerate(zip(fit.residuals, by_draw, strict=True)):
        left = (residual - effects.on_rows.mean) ** 2 + effects.on_rows.variance
        if data.simulator.model.emulated:  # what is left holds the emulator's error too
            emulator = data.simulator.variances_at(fit.parameter_values(draw)).mean()
            left *= modelled / (modelled + emulator)
        variances.append(left[kept].mean())
    sampling = kept.sum() / chdtri(kept.sum(), np.linspace(0.005, 0.995, 100))
    return pd.Series(intervals.of_draws(np.sqrt(np.outer(variances, sampling))), intervals.COLUMNS)


def leave_one_out(
    data: FieldData, fit: Fit, by_draw: list[Effects], best: BestFit, readings: Floats
) -> tuple[dict[str, Floats], pd.DataFrame]:
    """Each row's predictions from the others, and their error and coverage.

    `readings` are the observations, with the censored ones at their expected values.
    """
    # Refitting the parameters without a row, to first order, stretches that row's residual.
    leverage = np.einsum("ji,ji->i", best.slopes, best.projector)
    alone = (readings - best.predicted) / np.maximum(1 - leverage, 0.05)
    corrected = mixture(
        [
            Estimate(residual - effects.left_out.mean, effects.left_out.variance)
            for residual, effects in zip(fit.residuals, by_draw, strict=True)
        ]
    )
    noise = fit.noise_sizes(fit.features, data.uncertainties, len(alone))
    emulator = data.simulator.variances_at(data.simulator.parameters.values(best.scores))

    cases = {"model": Estimate(alone, 0 * alone), "corrected": corrected}
    rows = {"observed": data.observed}
    accuracy = pd.DataFrame(index=pd.Index(cases, name="prediction"))
    for name, (errors, variance) in cases.items():
        half = intervals.half_width(variance + emulator, noise)
        rows[name] = readings - errors
        accuracy.loc[name, "error"] = np.sqrt(np.mean(errors**2))
        accuracy.loc[name, "coverage"] = np.mean(np.abs(errors) <= half)
    return rows, accuracy
