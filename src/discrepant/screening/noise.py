"""Which kinds of noise the data call for."""

import numpy as np
from numpy.polynomial.legendre import legvander

from discrepant.core.arrays import Floats
from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.gp.kernel import Kind
from discrepant.screening.field_data import FieldData
from discrepant.screening.problem import NoiseParts
from discrepant.screening.replicates import Settings, find_settings, within_settings
from discrepant.screening.scaling import Scale
from discrepant.screening.size_features import SizeFeatures


def noise_parts(data: FieldData, residual: Floats, predicted: Floats, notes: Notes) -> NoiseParts:
    points = data.points()
    sizes = SizeFeatures(data.scales, points, predicted, data.uncertainties)
    settings = _settings(data, residual, notes)
    times = data.times
    if times is None and _in_time_order(points, residual, settings):
        times = np.arange(len(residual), dtype=float)
        notes.add(
            "The inputs and the residual drift from row to row, so the rows were taken to be in "
            "time order and the noise may be serially correlated. If another column gives the "
            "time, name it."
        )
    return NoiseParts(
        times=None if times is None else _in_steps(times, notes),
        settings=settings and settings.labels,
        setting_inputs=settings and settings.inputs,
        features=sizes.at(points, predicted, data.uncertainties),
        feature_sources=sizes.sources,
    )


def _settings(data: FieldData, residual: Floats, notes: Notes) -> Settings | None:
    by_range = [
        (Scale.of_numbers(values, ranked=False) if scale.kind == Kind.NUMBER else scale)(values)
        for scale, values in zip(data.scales.values(), data.values.values(), strict=True)
    ]
    categorical = np.array([scale.kind == Kind.CATEGORY for scale in data.scales.values()])
    settings = find_settings(np.transpose(by_range), categorical, residual)
    if settings is not None:
        notes.add(
            f"The rows repeat {settings.labels.max() + 1:,} settings of "
            f"{listing(np.array(data.names)[settings.inputs])}, so rows at one setting may share "
            "part of their noise."
        )
    return settings


def _in_steps(times: Floats, notes: Notes) -> Floats | None:
    steps = np.diff(np.unique(times))
    if len(steps) < 4:
        notes.add("There are fewer than five distinct times, so serial noise was left out.")
        return None
    return (times - times.min()) / np.median(steps)


def _in_time_order(points: Floats, residual: Floats, settings: Settings | None) -> bool:
    """Whether serial noise along the rows could be mistaken for an input's effect."""
    rows = len(residual)
    chance = rows**-0.5  # the standard error of an autocorrelation
    drifts = np.array([_autocorrelation(column) > max(0.2, 3 * chance) for column in points.T])
    if not drifts.any():
        return False
    residual = np.clip(residual, *np.quantile(residual, [0.02, 0.98]))
    if settings is not None:  # replicates in a run look alike for a reason already allowed for
        return _autocorrelation(within_settings(residual, settings.labels)) > 2 * chance
    steps = np.diff(points[:, drifts], axis=0)
    if drifts.sum() == 1 and ((steps >= 0).all() or (steps <= 0).all()):
        # In a table sorted by an input, a smooth flaw along it is no sign of serial noise.
        rough = _unexplained(residual, points[:, drifts], min(6, rows // 8))
        return _autocorrelation(rough) > 2 * chance
    # A flaw in an input that does not drift can drown the correlation.
    calm = _unexplained(residual, points[:, ~drifts][:, : rows // 10], 3)
    return max(_autocorrelation(residual), _autocorrelation(calm)) > chance


def _unexplained(residual: Floats, points: Floats, degree: int) -> Floats:
    shapes = legvander(2 * points - 1, degree).reshape(len(points), -1)
    basis = np.c_[np.ones(len(points)), shapes]
    return residual - basis @ np.linalg.lstsq(basis, residual)[0]


def _autocorrelation(values: Floats) -> float:
    centred = values - values.mean()
    return float(centred[1:] @ centred[:-1] / (centred @ centred or 1.0))
