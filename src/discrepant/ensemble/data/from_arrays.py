"""Ensembles as plain arrays, whose first axis is the members; and the block that a table makes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data.names import output_rows, outputs_of
from discrepant.ensemble.data.problem import Block
from discrepant.ensemble.data.reading import Reading, refuse_too_large
from discrepant.ensemble.errors.adapters import Piecewise
from discrepant.ensemble.errors.models import ErrorModel, Gaussian, Marginal
from discrepant.ensemble.errors.specs import ErrorSpec, specs_for
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.io.arrays import as_floats
from discrepant.io.missing import Missing

_TABLE = "outputs"


def read_arrays(
    ensemble: Any,
    observations: Any,
    specs: dict[str | None, ErrorSpec],
    missing: Missing,
    notes: Notes,
) -> Reading:
    """With one or two axes the ensemble is a table, and with more it is one field."""
    members, observed = as_floats(ensemble, "ensemble"), as_floats(observations, "observations")
    members = members[:, np.newaxis] if members.ndim == 1 else members
    shape = members.shape[1:]
    if not (members.size and shape) or np.atleast_1d(observed).shape not in (shape, (1, *shape)):
        raise InputError(
            f"The ensemble has the shape {members.shape} and the observations {observed.shape}. "
            "The ensemble needs the members first, and then the observations' shape."
        )
    refuse_too_large(len(members), observed.size)
    if len(shape) == 1:
        names = [str(column) for column in range(shape[0])]
        missing.check_names(names, ENSEMBLE)
        members = missing.marked_columns(members, names, ENSEMBLE, notes)
        row = observed.reshape(1, -1)
        (observed,) = missing.marked_columns(row, names, OBSERVATIONS, notes, beside=members)
        return table_reading(
            dict.fromkeys(names, ""), members, observed, specs, _by_position, notes
        )
    missing.check_names(["field"], ENSEMBLE)
    members, observed = (
        missing.marked(values, "field", place, notes)
        for values, place in ((members, ENSEMBLE), (observed, OBSERVATIONS))
    )
    layout = xr.DataArray(observed.reshape(shape))
    outputs, output = outputs_of("field", layout, "")
    (spec,) = specs_for(specs, ["field"])
    block = Block(
        name="field",
        members=members.reshape(len(members), -1),
        layout=layout,
        observed=layout.to_numpy().ravel(),
        area=np.ones(layout.size),
        output=output,
        error=spec.on_cells(layout, _by_position) if spec else None,
        error_words=spec.words if spec else "",
    )
    return Reading([block], outputs)


def table_reading(
    units: dict[str, str],
    members: Floats,
    observed: Floats,
    specs: dict[str | None, ErrorSpec],
    look_up: Callable[..., Floats],
    notes: Notes,
) -> Reading:
    """The columns that `units` names as one block. `look_up(size, outputs)` finds error sizes."""
    names = list(units)
    layout = xr.DataArray(observed, {"output": np.array(names, object)})
    error, words = _table_error(specs_for(specs, names), layout, units, look_up, notes)
    block = Block(
        name=names[0] if len(names) == 1 else _TABLE,
        members=members,
        layout=layout,
        observed=observed,
        area=np.ones(len(names)),
        output=np.arange(len(names)),
        error=error,
        error_words=words,
        is_table=True,
    )
    return Reading([block], output_rows(names, units=list(units.values()), variable=names))


def _by_position(size: Any, outputs: object = None) -> Floats:
    if isinstance(size, str):
        raise InputError(f"Arrays have no variable {size!r}. Give the errors as an array.")
    return np.asarray(size)


def _table_error(
    specs: list[ErrorSpec | None],
    layout: xr.DataArray,
    units: dict[str, str],
    look_up: Callable[..., Floats],
    notes: Notes,
) -> tuple[ErrorModel | None, str]:
    """One model for all the columns, and the same in words."""
    if not any(specs):
        return None, ""
    pairs = zip(specs, units.values(), strict=True)
    keys = [(spec, unit if spec and spec.units else "") for spec, unit in pairs]
    kinds = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    owner = np.array([kinds[key] for key in keys])
    models: list[ErrorModel] = []
    words = []
    for (spec, unit), number in kinds.items():
        cells = layout[owner == number]
        names = list(cells.indexes["output"])
        if spec is None:
            notes.add(f"No error was given for {listing(names)}, so it was taken as zero there.")
            models.append(Gaussian(0.0))
            continue
        if len(kinds) > 1 and not isinstance(spec.model, Marginal):
            raise InputError(
                "A covariance matrix or a sampler must cover all of a table's outputs."
            )
        models.append(spec.on_cells(cells, partial(look_up, outputs=names), unit))
        words.append(spec.words if len(kinds) == 1 else f"{listing(names, most=3)}: {spec.words}")
    model = models[0] if len(models) == 1 else Piecewise(tuple(models), owner)
    return model, "; ".join(words) if len(words) <= 4 else "given by output"
