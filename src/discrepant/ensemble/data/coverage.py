"""Which members and cells have enough values to be tested."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data.names import cell_names
from discrepant.ensemble.data.pieces import VALUES_IN_PIECE
from discrepant.ensemble.data.problem import Block, Problem

_ROUNDING = 4  # units in the last place


def without_empty_members(problem: Problem, notes: Notes) -> Problem:
    """The problem without the members that have no value at all, such as runs that crashed."""
    has_value = np.zeros(len(problem.weights), bool)
    for values in (values for block in problem.blocks for _, values in _runs(block)):
        has_value |= ~np.isnan(values).all(axis=1)
        if has_value.all():
            return problem
    if not has_value.any():
        raise InputError("Every value in the ensemble is missing.")
    notes.add(f"Left out member {listing(problem.names[~has_value])}, which has no values.")
    return problem.take(np.flatnonzero(has_value))


def settle_cells(problem: Problem, *, log: bool, notes: Notes) -> Problem:
    """The problem with its tested cells chosen, and without the outputs that have none."""
    voting = problem.voters()
    settled = [_settle(block, voting, log, notes) for block in problem.blocks]
    settled = [(block, least) for block, least in settled if block.tested.size]
    if not settled:
        raise InputError("Nothing can be tested: no cell has an observation and two members.")
    used = np.zeros(len(problem.outputs), bool)
    for block, _ in settled:
        used[block.output[block.tested]] = True
    if not used.all():
        notes.add(f"Not tested, for lack of values: {listing(problem.outputs.index[~used])}.")
    number = np.cumsum(used) - 1
    return replace(
        problem,
        blocks=tuple(replace(block, output=number[block.output]) for block, _ in settled),
        outputs=problem.outputs[used],
        least=tuple(least for _, least in settled) if log else None,
    )


def _runs(block: Block) -> Iterator[tuple[Integers, Floats]]:
    members, count = block.members.shape
    for cells in np.array_split(
        np.arange(count), min(count, -(-members * count // VALUES_IN_PIECE))
    ):
        yield cells, block.read(cells)


def _settle(block: Block, voting: Booleans, log: bool, notes: Notes) -> tuple[Block, Floats]:
    observed = block.observed.astype(block.members.dtype)
    present, least = np.zeros(len(observed), int), np.ones_like(observed)
    for cells, values in _runs(block):
        if log:
            least[cells] = _stand_in_for_zero(block, values, observed[cells])
        values = values if voting.all() else values[voting]
        low, high = values.min(axis=0), values.max(axis=0)
        gaps = np.isnan(low)
        present[cells] = len(values)
        present[cells[gaps]] -= np.isnan(values[:, gaps]).sum(axis=0)
        observed[cells] = _without_rounding(observed[cells], low, high)

    usable = ~np.isnan(observed) & (block.area > 0)
    has_error = np.ones_like(usable)
    if block.error is not None and block.error.divisible:
        has_error &= ~np.isnan(block.error.variance(np.ones(len(observed))))
    for lacking, what in ((present < 2, "fewer than two members"), (~has_error, "no error given")):
        if (cells := np.flatnonzero(usable & lacking)).size:
            notes.add(f"Did not test {_some_cells(block, cells)}, with {what}.")
        usable &= ~lacking
    if (cells := np.flatnonzero(usable & (present < voting.sum()))).size:
        missing = counted(int(np.sum(voting.sum() - present[cells])), "missing value")
        notes.add(f"Left out {missing} of members, in {_some_cells(block, cells)}.")
    tested = np.flatnonzero(usable)
    tested = tested[np.argsort(block.output[tested], kind="stable")]
    return replace(block, observed=observed, tested=tested), least


def _without_rounding(observed: Floats, low: Floats, high: Floats) -> Floats:
    """Where the members agree, an observation that differs from them by rounding is the same."""
    agreed = high - low <= _ROUNDING * np.spacing(np.abs(high))
    near = np.abs(observed - high) <= _ROUNDING * np.finfo(np.float32).eps * np.abs(high)
    return np.where(agreed & near, low + (high - low) / 2, observed)


def _stand_in_for_zero(block: Block, members: Floats, observed: Floats) -> Floats:
    """Half the least positive value in each cell."""
    values = np.vstack([observed, members])
    if (values < 0).any():
        raise InputError(f"The log scale cannot be used, for {block.name} has negative values.")
    least = np.min(values, axis=0, where=values > 0, initial=np.inf)
    return np.where(np.isfinite(least), least / 2, 1)


def _some_cells(block: Block, cells: Integers) -> str:
    if block.is_table:
        return listing(map(repr, cell_names(block, cells)))
    return f"{counted(len(cells), 'cell')} of {block.name}"
