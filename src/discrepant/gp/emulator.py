"""A Gaussian-process stand-in for a simulator with one output."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.linalg import blas

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, counted, refuse_above
from discrepant.core.executor import thread_tasks
from discrepant.gp.emulator_fit import (
    Conditioned,
    Smoothness,
    best_shape,
    condition,
    distances,
    most_probable,
    trend_basis,
)
from discrepant.gp.emulator_validation import RunGroups, Validation
from discrepant.gp.kernel import Kind, distance

MIN_RUNS = 10
MAX_RUNS = 5_000
MAX_INPUTS = 200

_REFIT_UP_TO = 400  # with more runs than this, no single run sways the hyperparameters
_DISTANCES_AT_ONCE = 4_000_000
_WORTH_THREADS = 200  # runs; with fewer, the time goes on Python, which threads cannot share


class GaussianProcess:
    """Conditioned on `inputs` (runs by inputs) and `outputs`, with given hyperparameters.

    Its arguments are all that must be saved to make it again.
    """

    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        kinds: Integers,
        smoothness: Smoothness,
        scales: Floats,
        inflation: float,
    ) -> None:
        self.inputs, self.outputs, self.kinds = inputs, outputs, kinds
        self.smoothness, self.scales = smoothness, scales
        self.inflation = inflation
        """The factor, 1 or more, by which the variances are raised to match the errors seen."""
        self._low, self._span = _box(inputs, kinds)
        self._points = self._unit(inputs)
        self._basis = trend_basis(self._points, kinds)

        centre, spread, standard = _standardised(outputs)
        runs = self._conditioned(scales, standard)
        self._fitted_variance = spread**2 * runs.misfit / (len(outputs) - 3)
        self._constant = centre + spread * (runs.averager @ standard)
        self._weights = spread * runs.weights
        self._whitener, self._averager = runs.whitener, runs.averager
        self._constant_precision = runs.constant_precision

    @property
    def nugget(self) -> float:
        """The variance of what the inputs do not determine, such as internal variability."""
        return float(self._variance * self.scales[-2])

    def mean(self, inputs: Floats) -> Floats:
        """The prediction at each row."""
        return self._constant + self._prior(self._unit(inputs), self._points) @ self._weights

    def covariance(self, inputs: Floats) -> Floats:
        """The covariance of the predictions' errors, without the nugget."""
        points = self._unit(inputs)
        explained, unknown = self._projections(self._prior(points, self._points))
        remaining = self._prior(points, points) - explained.T @ explained
        return self._variance * (remaining + np.outer(unknown, unknown))

    @property
    def _variance(self) -> float:
        return self.inflation * self._fitted_variance

    def _unit(self, inputs: Floats) -> Floats:
        return (inputs - self._low) / self._span

    def _prior(self, points: Floats, others: Floats) -> Floats:
        trend = trend_basis(points, self.kinds) @ trend_basis(others, self.kinds).T
        return self._correlation(points, others, self.scales) + self.scales[-1] * trend

    def _correlation(self, points: Floats, others: Floats, scales: Floats) -> Floats:
        total = np.zeros((len(points), len(others)))
        for j, kind in enumerate(self.kinds):
            total += scales[j] * distance(
                points[:, j, None], others[:, j], kind, self.smoothness.exponent
            )
        return self.smoothness.correlation(total)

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


class ScalarEmulator(GaussianProcess):
    """Fitted to `inputs` (runs by inputs) and `outputs`, all finite and in any units.

    `kinds` marks inputs that are category codes. A circular input must come in turns. Runs in
    one of the `groups` are left out together.
    """

    validation: Validation

    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        *,
        kinds: Sequence[int] | None = None,
        groups: Integers | None = None,
    ) -> None:
        check_size(*inputs.shape)
        codes = np.array([Kind.NUMBER] * inputs.shape[1] if kinds is None else kinds, int)
        low, span = _box(inputs, codes)
        _, spread, standard = _standardised(outputs)
        super().__init__(
            inputs, outputs, codes, *best_shape((inputs - low) / span, standard, codes), 1.0
        )
        together = RunGroups.of(groups, len(outputs))
        errors, variances = self._left_out(standard, together)
        self.inflation = max(1.0, float(np.mean(errors**2 / variances)))
        self.validation = Validation(
            outputs,
            outputs - spread * errors,
            spread * np.sqrt(self.inflation * variances),
            together,
        )

    @property
    def predicts(self) -> bool:
        return bool(self.validation.predicts)

    def _left_out(self, standard: Floats, groups: RunGroups) -> tuple[Floats, Floats]:
        """Leave-one-out errors and variances, under hyperparameters that never saw the run.

        Those fitted to all the runs have adapted to each of them, and flatter the emulator.
        """
        if len(standard) > _REFIT_UP_TO:
            return self._conditioned(self.scales, standard).left_out(groups)
        errors, variances = np.empty((2, len(standard)))
        folds = 5 if len(groups) > 60 else min(len(groups), 10)
        for fold in range(folds):
            held = groups.numbers % folds == fold
            _, scales = most_probable(
                self._points[~held], standard[~held], self.kinds, self.smoothness
            )
            honest = self._conditioned(scales, standard).left_out(groups)
            errors[held], variances[held] = honest[0][held], honest[1][held]
        return errors, variances


def _box(inputs: Floats, kinds: Integers) -> tuple[Floats, Floats]:
    """The corner and the sides that put numeric inputs on the unit cube."""
    spans = np.ptp(inputs, axis=0)
    return inputs.min(axis=0), np.where((kinds == Kind.NUMBER) & (spans > 0), spans, 1.0)


def _standardised(outputs: Floats) -> tuple[float, float, Floats]:
    """The centre, the spread, and the outputs less the one and over the other."""
    centre, spread = float(outputs.mean()), float(outputs.std() * (np.ptp(outputs) > 0))
    # A constant is fitted as any stand-in would be, and then scaled by its spread of zero.
    standard = (outputs - centre) / spread if spread else np.linspace(-1, 1, len(outputs))
    return centre, spread, standard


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
    processes: Sequence[GaussianProcess], inputs: Floats, *, workers: int | None = None
) -> tuple[Floats, Floats]:
    """Means and variances, nugget included, as rows by processes.

    The processes must have been fitted to the same inputs, so that they can share distances.
    """
    parts = _batches(processes[0], inputs)
    worth_it = len(parts) > 1 and len(processes[0].inputs) >= _WORTH_THREADS
    found = thread_tasks(partial(_predict, processes), parts, workers=workers if worth_it else 1)
    means, variances = np.concatenate(list(found), axis=1)
    return means, variances


def predict_means(processes: Sequence[GaussianProcess], inputs: Floats) -> Floats:
    """The means of `predict`, whose cost grows with the number of runs and not its square."""
    first = processes[0]
    slopes = np.array([each.scales[-1] * (each._weights @ first._basis) for each in processes])
    means = trend_basis(first._unit(inputs), first.kinds) @ slopes.T
    means += [each._constant for each in processes]
    done = 0
    for batch in _batches(first, inputs):
        for k, correlation in _correlations(processes, first._unit(batch)):
            means[done : done + len(batch), k] += correlation @ processes[k]._weights
        done += len(batch)
    return means


def _batches(process: GaussianProcess, inputs: Floats) -> list[Floats]:
    step = int(np.clip(_DISTANCES_AT_ONCE // process.inputs.size, 32, 128))
    return np.array_split(inputs, max(1, -(-len(inputs) // step)))


def _correlations(
    processes: Sequence[GaussianProcess], points: Floats
) -> Iterator[tuple[int, Floats]]:
    """Each process's position, and the correlations of the points with its runs."""
    first = processes[0]
    for exponent in {each.smoothness.exponent for each in processes}:
        alike = [k for k, each in enumerate(processes) if each.smoothness.exponent == exponent]
        rates = np.array([processes[k].scales[:-2] for k in alike])
        totals = np.tensordot(rates, distances(points, first._points, first.kinds, exponent), 1)
        for k, total in zip(alike, totals, strict=True):
            yield k, processes[k].smoothness.correlation(total)


def _predict(processes: Sequence[GaussianProcess], inputs: Floats) -> Floats:
    first = processes[0]
    points = first._unit(inputs)
    basis = trend_basis(points, first.kinds)
    trend, own_trend = basis @ first._basis.T, np.sum(basis**2, axis=1)
    means, variances = found = np.empty((2, len(inputs), len(processes)))
    for k, correlation in _correlations(processes, points):
        process = processes[k]
        slopes = process.scales[-1]
        cross = correlation + slopes * trend
        explained, unknown = process._projections(cross)
        remaining = 1 + slopes * own_trend - np.einsum("ij,ij->j", explained, explained)
        means[:, k] = process._constant + cross @ process._weights
        variances[:, k] = process._variance * (np.maximum(remaining, 0) + unknown**2)
        variances[:, k] += process.nugget
    return found
