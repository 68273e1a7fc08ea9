"""The emulator's leave-one-out record, as tables by output."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Integers
from discrepant.gp.emulator_validation import Validation

_CELLS_SHOWN = 8
_OUTPUTS_SHOWN = 200


def skill_table(validation: Validation, output: Integers, names: pd.Index) -> pd.DataFrame:
    """A row an output. `output` numbers each cell's; cells that never vary do not count."""
    cells = pd.DataFrame(
        {"skill": validation.skill, "error": validation.error**2, "coverage": validation.coverage}
    )
    varies = np.ptp(validation.simulated, axis=0) > 0
    table = cells[varies].groupby(output[varies]).mean().reindex(range(len(names)))
    return table.assign(error=np.sqrt(table["error"])).set_axis(names)


def record_table(
    validation: Validation, output: Integers, names: pd.Index, cells: Integers
) -> pd.DataFrame:
    """The same, with each output's number of `cells`, and how many of them are predicted."""
    predicted = np.bincount(output[validation.predicts], minlength=len(names))
    return skill_table(validation, output, names).assign(cells=cells, cells_predicted=predicted)


def validation_table(validation: Validation, output: Integers, names: pd.Index) -> pd.DataFrame:
    """Each run and its prediction, in a few cells of each of the outputs hardest to predict."""
    varying = np.flatnonzero(np.ptp(validation.simulated, axis=0) > 0)
    skills = pd.Series(validation.skill).iloc[varying].groupby(pd.Series(output)).mean()
    shown: list[int] = []
    for number in skills.nsmallest(_OUTPUTS_SHOWN).index.sort_values():
        cells = varying[output[varying] == number]
        shown += list(cells[:: -(-len(cells) // _CELLS_SHOWN)])
    columns = {
        name: getattr(validation, name)[:, shown].T.ravel().astype(float)
        for name in ("simulated", "predicted", "sd")
    }
    return pd.DataFrame(
        {"output": names[output[shown]].repeat(len(validation.simulated))} | columns
    )
