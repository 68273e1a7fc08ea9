"""A Gaussian-process stand-in for a simulator with one output."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import blas

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, refuse_above
from discrepant.core.executor import thread_tasks
from discrepant.gp.emulator_fit import (
    Conditioned,
    best_shape,
    condition,
    distances,
    most_probable,
    trend_basis,
)
from discrepant.gp.emulator_validation import Validation
from discrepant.gp.kernel import Kind, distance

MIN_RUNS = 10
MAX_RUNS = 5_000
MAX_INPUTS = 200

_REFIT_UP_TO = 400  # with more runs than this, no single run sways the hyperparameters
_DISTANCES_AT_ONCE = 4_000_000
_WORTH_THREADS = 200  # runs; with fewer, the time goes on Python, which threads cannot share


class ScalarEmulator:
    """Fitted to `inputs` (runs by inputs) and `outputs`, all finite and in any units.

    `kinds` marks inputs that are category codes. A circular input must come in turns.
    """

    nugget: float
    """The variance of what the inputs do not determine, such as internal variability."""
    inflation: float
    """The factor, 1 or more, by which the variances were raised to match the errors seen."""
    validation: Validation

    def __init__(
        self, inputs: Floats, outputs: Floats, *, kinds: Sequence[int] | None = None
    ) -> None:
        check_size(*inputs.shape)
        self._kinds = np.array([Kind.NUMBER] * inputs.shape[1] if kinds is None else kinds, int)
        spans = np.ptp(inputs, axis=0)
        self._low = inputs.min(axis=0)
        self._span = np.where((self._kinds == Kind.NUMBER) & (spans > 0), spans, 1.0)
        self._points = self._unit(inputs)
        self._basis = trend_basis(self._points, self._kinds)

        centre, spread = float(outputs.mean()), float(outputs.std() * (np.ptp(outputs) > 0))
        # A constant is fitted as any stand-in would be, and then scaled by its spread of zero.
        standard = (outputs - centre) / spread if spread else np.linspace(-1, 1, len(outputs))
        self._shape, self._scales = best_shape(self._points, standard, self._kinds)
        runs = self._conditioned(self._scales, standard)
        errors, variances = self._left_out(runs, standard)

        self.inflation = max(1.0, float(np.mean(errors**2 / variances)))
        self._variance = spread**2 * self.inflation * runs.misfit / (len(outputs) - 3)
        self.nugget = float(self._variance * self._scales[-2])
        self.validation = Validation(
            outputs, outputs - spread * errors, spread * np.sqrt(self.inflation * variances)
        )
        self._constant = centre + spread * (runs.averager @ standard)
        self._weights = spread * runs.weights
        self._whitener, self._averager = runs.whitener, runs.averager
        self._constant_precision = runs.constant_precision

    @property
    def predicts(self) -> bool:
        return bool(self.validation.predicts)

    def mean(self, inputs: Floats) -> Floats:
        """The prediction at each row."""
        return self._constant + self._prior(self._unit(inputs), self._points) @ self._weights

    def covariance(self, inputs: Floats) -> Floats:
        """The covariance of the predictions' errors, without the nugget."""
        points = self._unit(inputs)
        explained, unknown = self._projections(self._prior(points, self._points))
        remaining = self._prior(points, points) - explained.T @ explained
        return self._variance * (remaining + np.outer(unknown, unknown))

    def _unit(self, inputs: Floats) -> Floats:
        return (inputs - self._low) / self._span

    def _prior(self, points: Floats, others: Floats) -> Floats:
        trend = trend_basis(points, self._kinds) @ trend_basis(others, self._kinds).T
        return self._correlation(points, others, self._scales) + self._scales[-1] * trend

    def _correlation(self, points: Floats, others: Floats, scales: Floats) -> Floats:
        total = np.zeros((len(points), len(others)))
        for j, kind in enumerate(self._kinds):
            total += scales[j] * distance(
                points[:, j, None], others[:, j], kind, self._shape.exponent
            )
        return self._shape.correlation(total)

    def _projections(self, cross: Floats) -> tuple[Floats, Floats]:
        """Square roots of the variance that the runs explain, and that the constant adds."""
        unknown = np.sqrt(self._constant_precision) * (
            1 / self._constant_precision - cross @ self._averager
        )
        whitener, columns = np.asarray(self._whitener, float), np.asarray(cross.T, float)
        return blas.dtrmm(1.0, whitener, columns, lower=1), unknown

    def _conditioned(self, scales: Floats, standard: Floats) -> Conditioned:
        between = self._correlation(self._points, self._points, scales)
        return condition(between, self._basis @ self._basis.T, scales, standard)

    def _left_out(self, runs: Conditioned, standard: Floats) -> tuple[Floats, Floats]:
        """Leave-one-out errors and variances, under hyperparameters that never saw the run.

        Those fitted to all the runs have adapted to each of them, and flatter the emulator.
        """
        errors, variances = runs.left_out()
        count = len(standard)
        folds = 0 if count > _REFIT_UP_TO else 5 if count > 60 else min(count, 10)
        for fold in range(folds):
            held = np.arange(count) % folds == fold
            _, scales = most_probable(
                self._points[~held], standard[~held], self._kinds, self._shape
            )
            honest = self._conditioned(scales, standard).left_out()
            errors[held], variances[held] = honest[0][held], honest[1][held]
        return errors, variances


def check_size(runs: int, inputs: int) -> None:
    """Refuse too few runs to learn from, and more than can be factorised."""
    refuse_above(MAX_RUNS, runs, "runs for an emulator")
    refuse_above(MAX_INPUTS, inputs, "inputs of an emulator")
    if runs < max(MIN_RUNS, inputs + 3):
        raise InputError(
            f"An emulator of {counted(inputs, 'input')} needs at least "
            f"{max(MIN_RUNS, inputs + 3)} runs, and there are {runs}. Ten an input is customary."
        )


def predict(
    emulators: Sequence[ScalarEmulator], inputs: Floats, *, workers: int | None = None
) -> tuple[Floats, Floats]:
    """Means and variances, nugget included, as rows by emulators.

    The emulators must have been fitted to the same inputs, so that they can share distances.
    """
    step = int(np.clip(_DISTANCES_AT_ONCE // emulators[0]._points.size, 32, 128))
    parts = np.array_split(inputs, max(1, -(-len(inputs) // step)))
    worth_it = len(parts) > 1 and len(emulators[0]._points) >= _WORTH_THREADS
    found = thread_tasks(partial(_predict, emulators), parts, workers=workers if worth_it else 1)
    means, variances = np.concatenate(list(found), axis=1)
    return means, variances


def _predict(emulators: Sequence[ScalarEmulator], inputs: Floats) -> Floats:
    first = emulators[0]
    points = first._unit(inputs)
    basis = trend_basis(points, first._kinds)
    trend, own_trend = basis @ first._basis.T, np.sum(basis**2, axis=1)
    means, variances = found = np.empty((2, len(inputs), len(emulators)))
    for exponent in {emulator._shape.exponent for emulator in emulators}:
        alike = {k: each for k, each in enumerate(emulators) if each._shape.exponent == exponent}
        rates = np.array([each._scales[:-2] for each in alike.values()])
        totals = np.tensordot(rates, distances(points, first._points, first._kinds, exponent), 1)
        for (k, emulator), total in zip(alike.items(), totals, strict=True):
            slopes = emulator._scales[-1]
            cross = emulator._shape.correlation(total) + slopes * trend
            explained, unknown = emulator._projections(cross)
            remaining = 1 + slopes * own_trend - np.einsum("ij,ij->j", explained, explained)
            means[:, k] = emulator._constant + cross @ emulator._weights
            variances[:, k] = emulator._variance * (np.maximum(remaining, 0) + unknown**2)
            variances[:, k] += emulator.nugget
    return found
