"""The emulator that the result keeps: of the compared outputs, and then of those to predict."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.calibration.emulation import skill
from discrepant.calibration.emulation.api import Emulator
from discrepant.calibration.emulation.shapes import Container, Shape
from discrepant.calibration.emulation.training import Training
from discrepant.calibration.parameters.waves import left_out_together
from discrepant.core.arrays import Floats
from discrepant.ensemble.data.problem import Block
from discrepant.gp.emulator_field import FieldEmulator


def fit_predicted(predicted: pd.DataFrame, training: Training) -> dict[str, FieldEmulator]:
    """An emulator for each column, from the members that have it."""
    inputs, space = training.settings.inputs, training.settings.space
    groups = training.problem.groups

    def fit(values: Floats) -> FieldEmulator:
        known = ~np.isnan(values)
        together = left_out_together(None if groups is None else groups[known], space)
        column = values[known, np.newaxis]
        return FieldEmulator(inputs[known], column, kinds=space.kinds, groups=together, workers=1)

    return {str(name): fit(column.to_numpy()) for name, column in predicted.items()}


def kept_emulator(training: Training, predicted: Mapping[str, FieldEmulator]) -> Emulator:
    problem, record = training.problem, training.emulator.validation
    blocks, names, output = problem.blocks, problem.outputs.index, problem.output[training.cells]
    patterns = [_pattern(block) for block in blocks]
    taken = {*names, *(name for pattern in patterns for name in pattern.variables)}
    added = {name: each for name, each in predicted.items() if name not in taken}
    starts = np.cumsum([0, *(block.layout.size for block in blocks)])
    tested = np.concatenate([b.tested + at for b, at in zip(blocks, starts, strict=False)])
    tables = [skill.record_table(record, output, names, np.bincount(problem.output))]
    validations = [skill.validation_table(record, output, names)]
    for name, each in added.items():
        one = each.validation, np.zeros(1, int), pd.Index([name], name="output")
        tables.append(skill.record_table(*one, np.ones(1, int)))
        validations.append(skill.validation_table(*one))
    if added:
        patterns.append(xr.Dataset(dict.fromkeys(added, False)))
    container = Container.TABLE if blocks[0].is_table else Container.DATASET
    return Emulator(
        outputs=pd.concat(tables),
        validation=pd.concat(validations, ignore_index=True),
        notes=(),
        _space=training.settings.space,
        _predictors=tuple(each.predictor for each in (training.emulator, *added.values())),
        _shape=Shape(tuple(patterns), "member", container),
        _cells=np.append(tested[training.cells], starts[-1] + np.arange(len(added))),
        _logged=np.repeat([blocks[0].least is not None, False], [len(output), len(added)]),
    )


def _pattern(block: Block) -> xr.Dataset:
    """Only its dimensions, coordinates and units matter."""
    layout = block.layout
    if block.is_table:
        return xr.Dataset(dict.fromkeys(layout.indexes["output"], False))
    attributes = {"units": block.units} if block.units else {}
    return xr.Dataset(
        {block.name: (layout.dims, np.zeros(layout.shape, bool), attributes)}, layout.coords
    )
