"""What the fit leaves over: the size of the noise, and the error of predicting a row left out."""

import numpy as np
import pandas as pd
from scipy.special import chdtri

from discrepant.core.arrays import Booleans, Floats
from discrepant.screening import intervals
from discrepant.screening.effects import Effects
from discrepant.screening.field_data import FieldData
from discrepant.screening.fit import Estimate, Fit, mixture


def noise_size(data: FieldData, fit: Fit, by_draw: list[Effects], kept: Booleans) -> pd.Series:
    """The standard deviation of the noise on the `kept` rows."""
    modelled = np.add(*fit.noise_sizes(fit.features, data.uncertainties, len(kept))).mean()
    variances = []
    for draw, (residual, effects) in enumerate(zip(fit.residuals, by_draw, strict=True)):
        left = (residual - effects.on_rows.mean) ** 2 + effects.on_rows.variance
        if data.predictor.emulated:  # what is left holds the emulator's error too
            emulator = data.predictor.variances_at(fit.parameter_values(draw)).mean()
            left *= modelled / (modelled + emulator)
        variances.append(left[kept].mean())
    sampling = kept.sum() / chdtri(kept.sum(), np.linspace(0.005, 0.995, 100))
    return pd.Series(intervals.of_draws(np.sqrt(np.outer(variances, sampling))), intervals.COLUMNS)


def leave_one_out(
    data: FieldData, fit: Fit, by_draw: list[Effects], fitted: Floats, slopes: Floats
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's predictions from the others, and their error and coverage.

    `slopes` are the residual's derivatives at the least-squares scores, `fitted`.
    """
    best = data.predictor.parameters.values(fitted)
    # Refitting the parameters without a row, to first order, stretches that row's residual.
    leverage = np.einsum("ji,ij->i", slopes, np.linalg.pinv(slopes, 1e-8))
    alone = (data.observed - data.predictor.at(best)) / np.maximum(1 - leverage, 0.05)
    corrected = mixture(
        [
            Estimate(residual - effects.left_out.mean, effects.left_out.variance)
            for residual, effects in zip(fit.residuals, by_draw, strict=True)
        ]
    )
    noise = fit.noise_sizes(fit.features, data.uncertainties, len(alone))
    emulator = data.predictor.variances_at(best)

    cases = {"model": Estimate(alone, 0 * alone), "corrected": corrected}
    rows = pd.DataFrame({"observed": data.observed}, data.frame.index)
    accuracy = pd.DataFrame(index=pd.Index(cases, name="prediction"))
    for name, (errors, variance) in cases.items():
        half = intervals.half_width(variance + emulator, noise, robust=fit.robust)
        rows[name] = data.observed - errors
        accuracy.loc[name, "error"] = np.sqrt(np.mean(errors**2))
        accuracy.loc[name, "coverage"] = np.mean(np.abs(errors) <= half)
    return rows, accuracy
