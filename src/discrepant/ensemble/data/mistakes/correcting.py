"""Making the corrections that the user asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError, counted, unknown_name
from discrepant.core.notes import Notes
from discrepant.ensemble.data.mistakes.changes import NOWHERE, Correction, Move, Rescaling
from discrepant.ensemble.data.problem import Block
from discrepant.ensemble.errors.adapters import Piecewise
from discrepant.ensemble.errors.models import ErrorModel, LogNormal, Marginal, Relative
from discrepant.fields.circle import turned_towards
from discrepant.io.columns import match_names


def corrected(
    blocks: Sequence[Block], corrections: Iterable[Correction], notes: Notes
) -> list[Block]:
    """The blocks with their observations corrected, in the order given."""
    blocks = list(blocks)
    for correction in corrections:
        chosen = [cells_of(block, correction.variable) for block in blocks]
        if not any(cells.any() for cells in chosen):
            known = [name for block in blocks for name in variables_in(block)]
            raise unknown_name(str(correction.variable), known, kind="variable", place="this check")
        before = _count_observed(blocks)
        blocks = [
            _changed(block, correction, cells) if cells.any() else block
            for block, cells in zip(blocks, chosen, strict=True)
        ]
        lost = before - _count_observed(blocks)
        loss = f" That loses {counted(lost, 'cell')}, which a mended file might keep."
        notes.add(f"Corrected the observations, as asked: {correction}.{loss * (lost > 0)}")
    return blocks


def variables_in(block: Block) -> list[str]:
    return labels_along(block.layout, "output") if block.is_table else [block.name]


def cells_of(block: Block, variable: str | None) -> Booleans:
    """Which cells belong to a variable: all of a field's or none, or one of a table's."""
    if variable is None:
        return np.full(len(block.observed), True)
    names = variables_in(block)
    found = match_names([variable], names).get(variable)
    return np.broadcast_to([name == found for name in names], len(block.observed))


def labels_along(layout: xr.DataArray, dim: str) -> list[str]:
    return [str(label) for label in layout[dim].to_numpy()]


def _changed(block: Block, correction: Correction, cells: Booleans) -> Block:
    sources: Integers = np.arange(len(cells))
    factors, offsets = np.ones(len(cells)), np.zeros(len(cells))
    if isinstance(change := correction.change, Rescaling):
        factors[cells], offsets[cells] = change.factor, change.offset
    elif cells.all():
        sources = _sources(block, change)
    else:
        raise InputError(f"{str(correction)!r} moves outputs, so it takes no output's name first.")
    observed = np.where(sources == NOWHERE, np.nan, block.observed[sources] * factors + offsets)
    if block.turn:
        members = block.read(np.arange(len(cells)))
        centre = (np.fmin.reduce(members) + np.fmax.reduce(members)) / 2
        observed = turned_towards(observed, centre, block.turn)
    return replace(
        block,
        observed=observed,
        layout=block.layout.copy(data=observed.reshape(block.layout.shape)),
        error=block.error and _following(block.error, sources, np.abs(factors)),
    )


def _sources(block: Block, move: Move) -> Integers:
    layout = block.layout
    if move.dim not in layout.dims:
        raise unknown_name(move.dim, layout.dims, kind="dimension", place=block.name)
    places, axis = move.sources(labels_along(layout, move.dim)), layout.dims.index(move.dim)
    cells = np.arange(layout.size).reshape(layout.shape).take(places, axis)
    np.moveaxis(cells, axis, 0)[places == NOWHERE] = NOWHERE
    return cells.ravel()


def _following(error: ErrorModel, sources: Integers, factors: Floats) -> ErrorModel:
    """An error that came with the observations shares their mistake. A typed one does not."""
    if isinstance(error, Piecewise):
        models = []
        for number, model in enumerate(error.models):
            own = np.flatnonzero(error.owner == number)
            within = np.where(error.owner[sources[own]] == number, sources[own], own)
            models.append(_following(model, np.searchsorted(own, within) % len(own), factors[own]))
        return replace(error, models=tuple(models))
    if not (isinstance(error, Marginal) and error.from_observations):
        return error
    sizes = np.broadcast_to(error.size, sources.shape)[sources]
    return replace(
        error, size=sizes if isinstance(error, Relative | LogNormal) else sizes * factors
    )


def _count_observed(blocks: Sequence[Block]) -> int:
    return sum(int(np.sum(~np.isnan(block.observed))) for block in blocks)
