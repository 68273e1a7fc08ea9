"""Matching a model's names to the parameters and to the columns of a table."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, listing
from discrepant.io.columns import find_column
from discrepant.io.quantities import PLACE, values_by_name
from discrepant.screening.simulator.calls import Calls
from discrepant.screening.simulator.models import Model
from discrepant.screening.simulator.parameters import Parameters
from discrepant.screening.simulator.simulator import Simulator


def model_columns(model: Model, parameters: Parameters, frame: pd.DataFrame) -> dict[str, str]:
    """The column for each of the model's names that is not a parameter."""
    known = (*model.names, *model.optional)
    unused = [name for name in parameters.names if name not in known]
    if unused and not model.takes_any_parameter:
        raise InputError(
            f"The model has no parameter {unused[0]!r}. It takes {listing(known) or 'nothing'}."
        )
    if both := [name for name in parameters.names if name in frame.columns]:
        raise InputError(f"{both[0]!r} is both a parameter and a column. Rename one of them.")
    columns = {name: name for name in model.optional if name in frame.columns}
    try:
        needed = (name for name in model.names if name not in parameters.names)
        return columns | {name: find_column(frame, name, place=PLACE) for name in needed}
    except InputError as error:
        raise InputError(f"{error} If it is a parameter, give its value or bounds.") from None


def bind(
    model: Model,
    parameters: Parameters,
    columns: dict[str, str],
    frame: pd.DataFrame,
    rows: Integers | None = None,
    calls: Calls | None = None,
) -> Simulator:
    """The model on a table. `rows` are those to predict: by default, all."""
    return Simulator(
        model=model,
        parameters=parameters,
        columns=values_by_name(frame, columns),
        rows=np.arange(len(frame)) if rows is None else rows,
        row_word="line" if frame.index.name == "line" else "row",
        row_labels=frame.index.to_numpy(),
        calls=calls,
    )
