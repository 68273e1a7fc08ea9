"""An emulator of many outputs at once: a few one by one, a field through principal components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import eigh

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import refuse_above
from discrepant.core.executor import run_tasks
from discrepant.gp.emulator import (
    GaussianProcess,
    ScalarEmulator,
    check_size,
    predict,
    predict_means,
)
from discrepant.gp.emulator_validation import RunGroups, Validation, cell_blocks

type Expansion = Callable[[Floats, Floats], tuple[Floats, Floats]]

SEPARATE_UP_TO = 32
"""Up to this many outputs each get an emulator of their own."""

MAX_VALUES = 200_000_000

_MOST_COMPONENTS = 32
_COMPONENTS_AT_ONCE = 4
_VARIANCE_LEFT = 1e-4
_WORTH_WORKERS = 4_000  # runs times emulators; below it, starting processes costs more


@dataclass(frozen=True, eq=False)
class Components:
    """Each cell as a linear function of a few scores."""

    loadings: Floats
    """Scores by cells."""
    centre: Floats
    truncation: Floats
    """The variance that the scores leave out."""
    inflation: Floats
    """The factor, 1 or more, by which each cell's variance is raised to match its errors."""


@dataclass(frozen=True, eq=False)
class FieldPredictor:
    """All of a fitted `FieldEmulator` that predictions need, without its runs."""

    processes: tuple[GaussianProcess, ...]
    components: Components | None
    """None if the scores are the cells."""

    def predict(self, inputs: Floats, workers: int | None = None) -> tuple[Floats, Floats]:
        """Means and variances, as rows by cells, with the nugget and the truncation's error."""
        return self.expansion(slice(None))(*predict(self.processes, inputs, workers=workers))

    def score_means(self, inputs: Floats) -> Floats:
        return predict_means(self.processes, inputs)

    def linear_map(self, cells: Integers) -> tuple[Floats, Floats]:
        """The means in these cells are the scores' times the first, plus the second."""
        if self.components is None:
            chosen = np.arange(len(self.processes))[:, np.newaxis] == cells
            return chosen.astype(float), np.zeros(len(cells))
        return self.components.loadings[:, cells], self.components.centre[cells]

    def expansion(self, cells: Integers | slice) -> Expansion:
        """The function from the scores' means and variances to those of these cells."""
        if (field := self.components) is None:
            return lambda means, variances: (means[:, cells], variances[:, cells])
        to_means = np.vstack([field.loadings[:, cells], field.centre[cells]])
        to_variances = np.vstack([to_means[:-1] ** 2, field.truncation[cells]])
        to_variances *= field.inflation[cells]
        return lambda means, variances: (
            np.column_stack([means, np.ones(len(means))]) @ to_means,
            np.column_stack([variances, np.ones(len(means))]) @ to_variances,
        )


class FieldEmulator:
    """Fitted to `inputs` (runs by inputs) and `outputs` (runs by cells), all finite.

    Runs in one of the `groups` are left out together in the validation.
    """

    validation: Validation
    predictor: FieldPredictor
    components: int
    """The number of principal components in use, or 0 if each cell has its own emulator."""

    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        *,
        kinds: Sequence[int] | None = None,
        groups: Integers | None = None,
        workers: int | None = None,
    ) -> None:
        check_size(*inputs.shape)
        check_field_size(*outputs.shape)
        self._fit = partial(ScalarEmulator, inputs, kinds=kinds, groups=groups)
        self._groups = RunGroups.of(groups, len(inputs))
        self._workers = workers
        self.components = 0
        if outputs.shape[1] <= SEPARATE_UP_TO:
            self._emulators = self._fit_each(outputs.astype(float), planned=outputs.shape[1])
            self.validation = Validation(outputs, *self._left_out(), self._groups)
            self.predictor = FieldPredictor(tuple(self._emulators), None)
        else:
            self._fit_components(outputs)

    def predict(self, inputs: Floats) -> tuple[Floats, Floats]:
        return self.predictor.predict(inputs, self._workers)

    def scores(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Means and variances of the few quantities from which the field is built."""
        return predict(self._emulators, inputs, workers=self._workers)

    def expansion(self, cells: Integers) -> Expansion:
        return self.predictor.expansion(cells)

    def _fit_each(self, columns: Floats, planned: int) -> list[ScalarEmulator]:
        workers = self._workers if len(columns) * planned >= _WORTH_WORKERS else 1
        return list(run_tasks(self._fit, np.ascontiguousarray(columns.T), workers=workers))

    def _left_out(self) -> tuple[Floats, Floats]:
        checks = [emulator.validation for emulator in self._emulators]
        return np.array([c.predicted for c in checks]).T, np.array([c.sd for c in checks]).T

    def _fit_components(self, outputs: Floats) -> None:
        candidates = _principal_scores(outputs, min(_MOST_COMPONENTS, len(self._groups) // 3))
        self._emulators = []
        for start in range(0, candidates.shape[1], _COMPONENTS_AT_ONCE):
            batch = candidates[:, start : start + _COMPONENTS_AT_ONCE]
            fitted = self._fit_each(batch, planned=candidates.shape[1])
            if not any(emulator.predicts for emulator in fitted):  # the rest is variability
                self._emulators = self._emulators or fitted[:1]
                break
            self._emulators += [emulator for emulator in fitted if emulator.validation.skill > 0]
        self.components = len(self._emulators)

        count = outputs.shape[1]
        field = Components(np.empty((self.components, count)), *np.empty((3, count)))
        precision = np.promote_types(outputs.dtype, np.float32)
        predicted, sd = np.empty(outputs.shape, precision), np.empty(outputs.shape, precision)
        for cells in cell_blocks(outputs):
            predicted[:, cells], sd[:, cells] = self._regress(outputs[:, cells], cells, field)
        self.validation = Validation(outputs, predicted, sd, self._groups)
        self.predictor = FieldPredictor(tuple(self._emulators), field)

    def _regress(self, outputs: Floats, cells: slice, field: Components) -> tuple[Floats, Floats]:
        """Regress cells on the scores, and predict each run with loadings that never saw it."""
        count = len(outputs)
        scores = np.array([emulator.validation.simulated for emulator in self._emulators]).T
        guesses, sds = self._left_out()
        field.centre[cells] = outputs.mean(axis=0, dtype=float)
        anomalies = outputs - field.centre[cells]
        loadings = field.loadings[:, cells] = scores.T @ anomalies  # the scores are orthonormal
        truncated, predicted = anomalies - scores @ loadings, guesses @ loadings
        for rows in self._groups.batches:
            own = scores[rows].mT
            unfitted = (1 + 1e-6) * np.eye(rows.shape[1]) - 1 / count - scores[rows] @ own
            truncated[rows] = np.linalg.inv(unfitted) @ truncated[rows]
            predicted[rows] -= (1 / count + guesses[rows] @ own) @ truncated[rows]
        field.truncation[cells] = np.mean(truncated**2, axis=0)

        # The components' errors are not independent, so each cell's variance is set by its errors.
        variances = sds**2 @ loadings**2 + self._groups.mean_of_others(truncated**2)
        ratios = (anomalies - predicted) ** 2 / np.where(variances > 0, variances, 1)
        field.inflation[cells] = np.maximum(ratios.mean(axis=0), 1)
        variances *= np.maximum(self._groups.mean_of_others(ratios), 1)
        return predicted + field.centre[cells], np.sqrt(variances)


def check_field_size(runs: int, cells: int) -> None:
    """The runs and their leave-one-out predictions are held in memory."""
    refuse_above(MAX_VALUES, runs * cells, "values (runs times cells) for an emulator")


def _principal_scores(outputs: Floats, most: int) -> Floats:
    """The leading orthonormal scores of the standardised cells, as runs by components."""
    count = len(outputs)
    gram = np.zeros((count, count))
    for cells in cell_blocks(outputs):
        varying = outputs[:, cells][:, np.ptp(outputs[:, cells], axis=0) > 0].astype(float)
        standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
        gram += standard @ standard.T
    variances, scores = eigh(gram, subset_by_index=(count - most, count - 1))
    left = gram.trace() - np.cumsum(variances[::-1])
    return scores[:, ::-1][:, : 1 + np.count_nonzero(left > _VARIANCE_LEFT * gram.trace())]
