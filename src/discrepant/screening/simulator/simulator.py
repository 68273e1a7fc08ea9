"""A model on the rows of a table: all that inference knows of it."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.executor import Witness
from discrepant.screening.simulator.calls import Calls, Failure, attempt
from discrepant.screening.simulator.models import Model, described
from discrepant.screening.simulator.parameters import Parameters

WITNESS_SCORES = -1.1, 0.1, 1.2
_VALUES_AT_ONCE = 200_000


@dataclass(frozen=True, kw_only=True)
class Simulator:
    """Asked for many settings of the parameters at once, it predicts the rows that are compared."""

    model: Model
    parameters: Parameters
    columns: dict[str, Any]
    """On every row, observed or not, since a model with memory needs them all."""
    rows: Integers
    """Those that are compared with observations."""
    row_word: str
    row_labels: Any
    tally: Counter[str] = field(default_factory=Counter)
    """The settings `tried`, those of them that `failed`, and those that were for `repairs`."""
    calls: Calls | None = None
    """For a Python function, whose calls may be dear."""

    def __call__(self, scores: Floats) -> Floats:
        """(setting, row), from (setting, parameter). A setting that fails gives a row of NaN."""
        predicted = np.full((len(scores), len(self.rows)), np.nan)
        wanted = np.flatnonzero(np.isfinite(self.parameters.log_prior(scores)))
        if self.model.elementwise:
            columns, step = self._among(self.rows), 1 + _VALUES_AT_ONCE // len(self.rows)
            for start in range(0, len(wanted), step):
                part = wanted[start : start + step]
                values = self.parameters.values(scores[part].T[..., None])
                predicted[part] = self.model(columns | values)
        else:
            names, fixed = self.parameters.calibrated, self.parameters.fixed
            table = self.parameters.table(scores[wanted]).tolist()
            settings = [fixed | dict(zip(names, row, strict=True)) for row in table]
            for index, setting, outcome in zip(
                wanted, settings, self._outcomes(settings), strict=True
            ):
                with suppress(InputError):
                    predicted[index] = self._read(outcome, setting)
        failed = ~(np.abs(predicted) < 1e150).all(axis=1)  # beyond that, squares overflow
        predicted[failed] = np.nan
        self.tally.update(tried=len(wanted), failed=int(failed[wanted].sum()))
        if self.calls is not None:
            self.calls.failed.update(each.tobytes() for each in scores[wanted[failed[wanted]]])
        return predicted

    def slopes(self, scores: Floats, predicted: Floats) -> Floats:
        """(setting, parameter, row): the derivatives of `predicted`; 0 where the model fails."""
        (settings, count), nudges = scores.shape, self.parameters.nudges(scores)
        nudged = scores[:, None] + nudges[:, None] * np.eye(count)
        moved = self(nudged.reshape(settings * count, count))
        changes = moved.reshape(settings, count, len(self.rows)) - predicted[:, None]
        return np.where(np.isnan(changes), 0.0, changes / nudges[..., None])

    def at(self, parameters: dict[str, float]) -> Floats:
        """The output at one setting, by value. A failure is an error that names its cause."""
        output = self.output(parameters)
        if not np.isfinite(output).all():
            bad = np.lexsort([self.rows, np.isfinite(output)])[0]
            row = self.rows[bad]
            given = listing(f"{name} = {values[row]}" for name, values in self.columns.items())
            raise InputError(
                f"{_setting(parameters)} gives {output[bad]} on {self.row_word} "
                f"{self.row_labels[row]}{given and ', where '}{given}."
            )
        return output

    def witness(self) -> Witness:
        """A few calls, by which a worker can tell that it holds the same model."""

        def output(score: float) -> Floats:
            scores = np.full(len(self.parameters.calibrated), score)
            try:
                return self.output(self.parameters.values(scores))
            except InputError:
                return np.full(len(self.rows), np.nan)

        return Witness(lambda: np.array([output(score) for score in WITNESS_SCORES]))

    def among(self, rows: Integers) -> Simulator:
        return replace(self, rows=self.rows[rows])

    def covariance_at(self, parameters: dict[str, float], rows: Integers) -> Floats:
        """That of an emulator's error, among some of the compared rows."""
        return self.model.covariance(self._among(self.rows[rows]) | parameters)

    def variances_at(self, parameters: dict[str, float]) -> Floats:
        """The variance of the emulator's error on each row; zero for any other model."""
        rows = np.arange(len(self.rows))
        if not self.model.emulated:
            return np.zeros(len(rows))
        parts = np.array_split(rows, 1 + len(rows) // 200)
        return np.concatenate([self.covariance_at(parameters, part).diagonal() for part in parts])

    def _among(self, rows: Integers) -> dict[str, Any]:
        return {name: values[rows] for name, values in self.columns.items()}

    def output(self, parameters: dict[str, Any]) -> Floats:
        """One call. A parameter is a number, or has one for each of the table's rows."""
        (outcome,) = self._outcomes([parameters])
        return self._read(outcome, parameters)

    def _outcomes(self, settings: list[dict[str, Any]]) -> Iterable[Any]:
        if self.calls is not None:
            return self.calls(self.columns, settings)
        return (attempt(self.model, self.columns, setting) for setting in settings)

    def _read(self, outcome: Any, parameters: dict[str, Any]) -> Floats:
        if not isinstance(outcome, Failure):
            output = np.asarray(self.model.own_output(outcome))
            if output.dtype.kind not in "fiub":
                error = TypeError(f"it returned {output.dtype} values, not real numbers")
                outcome = Failure(described(error), None)
        if isinstance(outcome, Failure):
            if isinstance(outcome.error, InputError):
                raise outcome.error
            message = f"{_setting(parameters)} failed: {outcome.cause}."
            if "scalar" in outcome.cause or "ambiguous" in outcome.cause:
                message += " It is given whole columns, so write it with NumPy's functions."
            raise InputError(message) from outcome.error
        count = len(self.row_labels)
        constant = output.shape == () and not self.columns
        if not (constant or output.shape in ((count,), (count, 1), (1, count))):
            raise InputError(
                f"{_setting(parameters)} returned an array of shape {output.shape}, "
                f"not one value for each of the {count:,} rows."
            )
        return np.broadcast_to(output.ravel(), count)[self.rows].astype(float)


def _setting(parameters: dict[str, Any]) -> str:
    single = {name: value for name, value in parameters.items() if not np.ndim(value)}
    values = listing((f"{name} = {value:.6g}" for name, value in single.items()), most=30)
    return f"The model, with {values}," if values else "The model"
