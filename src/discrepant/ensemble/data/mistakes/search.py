"""Trying the ordinary mistakes on each variable, before the model is blamed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.notes import Notes
from discrepant.ensemble.data.mistakes.changes import Correction
from discrepant.ensemble.data.mistakes.contrast import (
    CELLS_TRIED,
    FAR_OUT,
    Contrast,
    Suspect,
    spread_over,
)
from discrepant.ensemble.data.mistakes.correcting import corrected, variables_in
from discrepant.ensemble.data.mistakes.places import Dimension
from discrepant.ensemble.data.mistakes.values import opposite_direction, value_suspects
from discrepant.ensemble.data.problem import Block, Problem

type Named = tuple[str | None, Suspect]
"""A mistake and its variable, which is None for a whole table."""

_MOST_OUTPUTS = 200  # of a table's furthest, that are tried one by one
_OUT_OF_REACH = 4  # times the reach


def find_mistakes(problem: Problem, fields: Mapping[str, xr.Dataset]) -> list[Named]:
    """`fields` holds the findings by cell."""
    found: list[Named] = []
    for block in problem.blocks:
        columns = "observed", "mean", "lowest", "highest", "spread", "error"
        arrays = (fields[block.name][name].to_numpy().ravel().astype(float) for name in columns)
        sides = Contrast(**dict(zip(columns, arrays, strict=True)), weight=block.area)
        if block.is_table:
            found += _in_table(block, sides)
        elif best := _explanation(_suspects(block, sides)):
            found.append((block.name, best))
    return found


def in_single_outputs(sides: Contrast, names: Sequence[str]) -> Iterator[tuple[str, Suspect]]:
    """Each output of a table has its own units, and so may have its own mistake."""
    missed = np.flatnonzero(~sides.within_range(sides.observed) & ~np.isnan(sides.mean))
    far = (np.abs(sides.observed - sides.mean) * _table_weights(sides))[missed]
    for cell in np.sort(missed[np.argsort(-far)[:_MOST_OUTPUTS]]):
        if best := _explanation(value_suspects(sides.take(np.array([cell])))):
            yield names[cell], best


def _in_table(block: Block, sides: Contrast) -> Iterator[Named]:
    sides, rest = replace(sides, weight=_table_weights(sides)), np.full(len(sides), True)
    suspects = _suspects(block, sides) if len(sides) > 1 else []
    suspects = [each for each in suspects if each.explains or not each.is_likely]
    if whole := _explanation([each for each in suspects if _suits_all(each, block, sides)]):
        yield None, whole
        rest = _changed(block, whole) == block.observed
    sides = sides.take(rest)
    singles = list(in_single_outputs(sides, list(compress(variables_in(block), rest))))
    # The more outputs have real flaws, the likelier it is that one imitates a mistake.
    far = int(np.sum(np.abs(sides.observed - sides.mean) > FAR_OUT * sides.reach))
    caution = 1 + max(far - len(singles), 0) / 5
    yield from ((name, each) for name, each in singles if caution * each.left <= each.most_left)


def _suspects(block: Block, sides: Contrast) -> list[Suspect]:
    along = (Dimension(sides, block, str(dim)) for dim in block.layout.dims)
    tested = sides.take(spread_over(block.tested, CELLS_TRIED))
    values = [opposite_direction(tested, block.turn)] if block.turn else value_suspects(tested)
    return [*values, *(*each.suspects() for each in along)]


def _explanation(suspects: list[Suspect]) -> Suspect | None:
    """The one that fits best, if it removes most of the miss.

    A plain bias competes too, so that a shift along a steady slope is not mistaken for its cause.
    """
    best = min(suspects, key=lambda suspect: suspect.distance, default=None)
    return best if best and best.explains else None


def _suits_all(suspect: Suspect, block: Block, sides: Contrast) -> bool:
    """Whether a change of a whole table brings most outputs within reach, and throws none out."""
    values = _changed(block, suspect)
    before, after = (np.abs(each - sides.mean) * sides.weight for each in (block.observed, values))
    missed = after[(values != block.observed) & ~np.isnan(after)] > _OUT_OF_REACH
    harmed = after > np.maximum(2 * before, _OUT_OF_REACH)
    return bool(2 * missed.sum() < missed.size and not harmed.any())


def _changed(block: Block, suspect: Suspect) -> Floats:
    corrections = (Correction(None, change) for change in suspect.changes)
    return corrected([block], corrections, Notes())[0].observed


def _table_weights(sides: Contrast) -> Floats:
    """Each output counts in units of its own reach."""
    scale = np.maximum(sides.reach, 1e-3 * np.abs(sides.mean))
    return 1 / np.where(scale > 0, scale, 1)
