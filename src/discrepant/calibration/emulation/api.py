"""`emulate`: a quick stand-in for a simulator, learnt from its runs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from discrepant.calibration.emulation import skill
from discrepant.calibration.emulation.complete import complete_runs
from discrepant.calibration.emulation.shapes import Shape, flatten
from discrepant.calibration.parameters.settings import Parameters, Ranges, open_design, settings_of
from discrepant.calibration.parameters.space import Space
from discrepant.calibration.parameters.waves import left_out_together
from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import counted, listing
from discrepant.core.names import Texts
from discrepant.core.notes import Notes
from discrepant.core.text import printable
from discrepant.ensemble.data.groups import from_design
from discrepant.gp.emulator_field import FieldEmulator, FieldPredictor, check_field_size
from discrepant.io.joining import join
from discrepant.io.missing import Missing, MissingOption
from discrepant.io.tables import TableSource
lazy from discrepant.figures import emulator_validation


class Prediction(NamedTuple):
    """Each is of the ensemble's kind, with a member for each setting."""

    mean: Any
    sd: Any
    """Of the emulator's error and the simulator's internal variability together."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Emulator:
    """Predicts a simulator's outputs, with their uncertainty. See `emulate` and `calibrate`."""

    outputs: pd.DataFrame
    """A row a column or variable. By leave-one-out: `skill` (the share of variance predicted),
    `error` (root mean square) and `coverage` (of 95% intervals). `cells_predicted` counts those
    of its `cells` in which the skill is more than chance."""
    validation: pd.DataFrame
    """Leave-one-out predictions, in long form: `output`, `simulated`, `predicted` and `sd`."""
    notes: tuple[str, ...]
    """Everything that was dropped, converted or assumed."""
    _space: Space
    _predictors: tuple[FieldPredictor, ...]
    _shape: Shape
    _cells: Integers
    """Where the predictors' cells, side by side, lie in the shape."""
    _logged: Booleans
    """Which of them were emulated as logarithms."""

    @property
    def parameters(self) -> list[str]:
        """The names of the columns that `predict` needs."""
        return self._space.names

    def predict(self, settings: TableSource) -> Prediction:
        """The outputs at each row of a table of settings. Cells that the runs lack are NaN."""
        inputs, index = self._space.read(settings)
        check_field_size(len(inputs), len(self._shape.output))
        found = [predictor.predict(inputs) for predictor in self._predictors]
        means, variances = np.concatenate(found, axis=2)
        logs = np.s_[:, self._logged]  # these get the moments of a log-normal distribution
        means[logs] = np.exp(means[logs] + variances[logs] / 2)
        variances[logs] = np.expm1(variances[logs]) * means[logs] ** 2
        return Prediction(*(self._shaped(each, index) for each in (means, np.sqrt(variances))))

    def plot(self) -> Figure:
        """Draw the leave-one-out predictions against the runs, for the hardest outputs."""

        hardest = self.outputs["skill"].dropna().nsmallest(12).index
        return emulator_validation(self, outputs=hardest)[0].figure

    def _shaped(self, values: Floats, index: pd.Index) -> Any:
        whole = np.full((len(values), len(self._shape.output)), np.nan)
        whole[:, self._cells] = values
        return self._shape.restore(whole, index)

    def __repr__(self) -> str:
        runs = counted(len(self._predictors[0].processes[0].inputs), "run")
        table = self.outputs.to_string(max_rows=20, float_format="{:.3g}".format)
        notes = "".join(f"\nNote: {note}" for note in self.notes)
        return printable(f"An emulator of {runs} in {listing(self.parameters)}\n{table}{notes}")


def emulate(
    ensemble: Any,
    *,
    design: Any = None,
    parameters: Parameters = (),
    ranges: Ranges | None = None,
    categorical: Texts = (),
    member_dim: str = "member",
    missing: MissingOption | None = None,
    workers: int | None = None,
) -> Emulator:
    """Fit a Gaussian-process emulator to the runs of a simulator, and validate it.

    `ensemble` is a table with a row a run, an array whose first axis is the runs, or an xarray
    object with the runs along `member_dim`. `design` is a table of their settings; without it, the
    `parameters` are columns of the ensemble. `ranges`, `categorical` and `missing` are as for
    `constrain`.

    Up to 32 cells each get a process of their own. More go through principal components.
    """
    notes = Notes()
    known = open_design(
        ensemble if design is None else design,
        parameters=parameters,
        ranges=ranges,
        categorical=categorical,
        member_dim=member_dim,
        notes=notes,
    )
    rule = Missing.stated(missing)
    values, traits, shape = flatten(ensemble, member_dim, known.parameters, rule, notes)
    labels = traits.index
    members, rows = join(known.table, labels, notes, traits)
    settings = settings_of(known, rows, shape.names, notes)
    space = settings.space
    runs, kept, cells = complete_runs(values[members], labels[members], notes)
    inputs, groups = (
        settings.inputs[kept],
        left_out_together(from_design(settings.table[kept]), space),
    )
    field = FieldEmulator(inputs, runs, kinds=space.kinds, groups=groups, workers=workers)

    output = shape.output[cells]
    outputs = skill.record_table(field.validation, output, shape.names, np.bincount(shape.output))
    if len(lost := shape.names[outputs["cells_predicted"] == 0]):
        notes.add(f"Not predictable from the parameters: {listing(lost)}.")
    return Emulator(
        outputs=outputs,
        validation=skill.validation_table(field.validation, output, shape.names),
        notes=tuple(notes),
        _space=space,
        _predictors=(field.predictor,),
        _shape=shape,
        _cells=np.flatnonzero(cells),
        _logged=np.zeros(len(output), bool),
    )
