"""The mistakes that would explain a result, and what would come of correcting them."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.ensemble.data.coverage import settle_cells
from discrepant.ensemble.data.mistakes.changes import Correction
from discrepant.ensemble.data.mistakes.correcting import corrected
from discrepant.ensemble.data.mistakes.search import find_mistakes
from discrepant.ensemble.data.mistakes.wording import mistake_table
from discrepant.ensemble.data.problem import Block, Problem


def review(
    problem: Problem, fields: Mapping[str, xr.Dataset], p_value: Callable[[Problem], float]
) -> tuple[pd.DataFrame, float | None]:
    """The table of mistakes, and the p-value with them corrected. `fields` is that of a result."""
    rows, corrections = [], []
    for name, suspect in find_mistakes(problem, fields):
        finding = f"for {name}, " * (name is not None) + f"the observations {suspect.finding}"
        for change in suspect.changes:
            corrections.append(Correction(name, change))
            told = name or "", suspect.kind, finding, str(corrections[-1])
            rows.append((*told, 1 - suspect.left, suspect.is_likely))
    if not rows:
        return mistake_table(), None
    blocks = corrected([_only_tested(block) for block in problem.blocks], corrections, Notes())
    try:
        mended = replace(problem, blocks=tuple(blocks))
        after = p_value(settle_cells(mended, log=problem.least is not None, notes=Notes()))
    except InputError:  # as when the correction leaves a negative value on the log scale
        after = None
    return mistake_table(rows), after


def _only_tested(block: Block) -> Block:
    area = np.zeros_like(block.area)
    area[block.tested] = block.area[block.tested]
    return replace(block, area=area)
