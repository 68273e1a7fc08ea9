"""An emulator of many outputs at once: a few one by one, a field through principal components."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import eigh

from discrepant.core.arrays import Floats
from discrepant.core.executor import run_tasks
from discrepant.gp.emulator import Emulator, Validation, check_size, predict

SEPARATE_UP_TO = 32
"""Up to this many outputs each get an emulator of their own."""

_MOST_COMPONENTS = 32
_COMPONENTS_AT_ONCE = 4
_VARIANCE_LEFT = 1e-4
_WORTH_WORKERS = 4_000  # runs times emulators; below it, starting processes costs more


class FieldEmulator:
    """Fitted to `inputs` (runs by inputs) and `outputs` (runs by cells), all finite."""

    validation: Validation
    components: int
    """The number of principal components in use, or 0 if each cell has its own emulator."""

    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        *,
        kinds: Sequence[int] | None = None,
        workers: int | None = None,
    ) -> None:
        check_size(*inputs.shape)
        self._fit = partial(Emulator, inputs, kinds=kinds)
        self._workers = workers
        self.components = 0
        if outputs.shape[1] <= SEPARATE_UP_TO:
            self._emulators = self._fit_each(outputs, planned=outputs.shape[1])
            self.validation = Validation(outputs, *self._left_out())
        else:
            self._fit_components(outputs)

    def scores(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Means and variances of the few quantities from which `cells` builds the field."""
        return predict(self._emulators, inputs)

    def cells(
        self, means: Floats, variances: Floats, which: slice | np.ndarray = slice(None)
    ) -> tuple[Floats, Floats]:
        """Means and variances, as rows by cells, from those of the scores."""
        if not self.components:
            return means[:, which], variances[:, which]
        loadings = self._loadings[:, which]
        spread = variances @ (loadings**2 * self._inflation[which])
        spread += self._truncation[which] * self._inflation[which]
        return means @ loadings + self._centre[which], spread

    def predict(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Means and variances, as rows by cells, with the nugget and the truncation's error."""
        return self.cells(*self.scores(inputs))

    def _fit_each(self, columns: Floats, planned: int) -> list[Emulator]:
        workers = self._workers if len(columns) * planned >= _WORTH_WORKERS else 1
        return list(run_tasks(self._fit, np.ascontiguousarray(columns.T), workers=workers))

    def _left_out(self) -> tuple[Floats, Floats]:
        checks = [emulator.validation for emulator in self._emulators]
        return np.array([c.predicted for c in checks]).T, np.array([c.sd for c in checks]).T

    def _fit_components(self, outputs: Floats) -> None:
        self._centre = outputs.mean(axis=0, dtype=float)
        anomalies = outputs - self._centre
        candidates = _principal_scores(anomalies)
        self._emulators = []
        for start in range(0, candidates.shape[1], _COMPONENTS_AT_ONCE):
            batch = candidates[:, start : start + _COMPONENTS_AT_ONCE]
            fitted = self._fit_each(batch, planned=candidates.shape[1])
            useful = [emulator for emulator in fitted if emulator.predicts]
            self._emulators += useful
            if not useful:  # the rest is internal variability
                self._emulators = self._emulators or fitted[:1]
                break
        self.components = len(self._emulators)
        self._validate_components(outputs, anomalies)

    def _validate_components(self, outputs: Floats, anomalies: Floats) -> None:
        """Regress the cells on the scores, and predict each run with loadings that never saw it."""
        count = len(outputs)
        scores = np.array([emulator.validation.simulated for emulator in self._emulators]).T
        guesses, sds = self._left_out()
        self._loadings = scores.T @ anomalies  # the scores are orthonormal
        leverage = 1 / count + np.sum(scores**2, axis=1, keepdims=True)
        truncated = (anomalies - scores @ self._loadings) / np.maximum(1 - leverage, 1e-6)
        own_weight = 1 / count + np.sum(scores * guesses, axis=1, keepdims=True)
        predicted = self._centre + guesses @ self._loadings - own_weight * truncated
        self._truncation = np.mean(truncated**2, axis=0)

        # The components' errors are not independent, so each cell's variance is set by its errors.
        variances = sds**2 @ self._loadings**2 + _mean_of_others(truncated**2)
        ratios = (outputs - predicted) ** 2 / np.where(variances > 0, variances, 1)
        self._inflation = np.maximum(ratios.mean(axis=0), 1)
        variances *= np.maximum(_mean_of_others(ratios), 1)
        self.validation = Validation(outputs, predicted, np.sqrt(variances))


def _mean_of_others(squares: Floats) -> Floats:
    return np.maximum(squares.sum(axis=0) - squares, 0) / (len(squares) - 1)


def _principal_scores(anomalies: Floats) -> Floats:
    """The leading orthonormal scores of the standardised cells, as runs by components."""
    spread = anomalies.std(axis=0)
    standard = anomalies * (np.ptp(anomalies, axis=0) > 0) / np.where(spread > 0, spread, 1)
    gram = standard @ standard.T
    count = len(gram)
    most = min(_MOST_COMPONENTS, count // 3)
    variances, scores = eigh(gram, subset_by_index=(count - most, count - 1))
    left = gram.trace() - np.cumsum(variances[::-1])
    return scores[:, ::-1][:, : 1 + np.count_nonzero(left > _VARIANCE_LEFT * gram.trace())]
