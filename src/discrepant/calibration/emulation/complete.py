"""The largest block of runs and cells without a missing value, which an emulator needs."""

import numpy as np
import pandas as pd

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes


def complete_runs(
    values: Floats, labels: pd.Index, notes: Notes
) -> tuple[Floats, Booleans, Booleans]:
    """The block, and which runs and cells it holds. The rest are noted."""
    if np.isfinite(values).all():
        return values, np.ones(len(values), bool), np.ones(values.shape[1], bool)
    runs, cells = complete_block(values)
    if not (runs.any() and cells.any()):
        raise InputError("Every value in the ensemble is missing.")
    if not runs.all():
        notes.add(f"The emulator leaves out member {listing(labels[~runs])}, for missing values.")
    if not cells.all():
        lost = counted(int(np.sum(~cells)), "cell")
        notes.add(f"The emulator leaves out {lost} with missing values.")
    return values[np.ix_(runs, cells)], runs, cells


def complete_block(values: Floats) -> tuple[Booleans, Booleans]:
    """A failed run goes, and so does a cell that many lack."""
    missing = ~np.isfinite(values)
    count = len(values)
    worst_first = np.argsort(-missing.sum(axis=1), kind="stable")
    missing = missing[worst_first]
    # A cell is complete once this many of the worst runs have gone.
    must_go = np.where(missing.any(axis=0), count - missing[::-1].argmax(axis=0), 0)
    cells_left = np.cumsum(np.bincount(must_go, minlength=count + 1))
    gone = int(np.argmax(cells_left * np.arange(count, -1, -1)))
    return np.argsort(worst_first) >= gone, must_go <= gone
