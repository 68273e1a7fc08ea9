"""A model on the rows of a table: all that inference knows of it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.executor import Witness
from discrepant.screening.simulator.models import Model, described
from discrepant.screening.simulator.parameters import Parameters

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
            names = self.parameters.calibrated
            for index, row in zip(wanted, self.parameters.table(scores[wanted]), strict=True):
                setting = self.parameters.fixed | dict(zip(names, row.tolist(), strict=True))
                try:
                    predicted[index] = self.output(setting)
                except InputError:
                    continue
        failed = ~(np.abs(predicted) < 1e150).all(axis=1)  # beyond that, squares overflow
        predicted[failed] = np.nan
        self.tally.update(tried=len(wanted), failed=int(failed[wanted].sum()))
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

        return Witness(lambda: np.array([output(score) for score in (-1.1, 0.1, 1.2)]))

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
        try:
            with np.errstate(all="ignore"):
                output = np.asarray(self.model(self.columns | parameters))
            if output.dtype.kind not in "fiub":
                raise TypeError(f"it returned {output.dtype} values, not real numbers")
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            message = f"{_setting(parameters)} failed: {described(error)}."
            if "scalar" in str(error) or "ambiguous" in str(error):
                message += " It is given whole columns, so write it with NumPy's functions."
            raise InputError(message) from error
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
