"""Rows that were exported twice. A copy is no further evidence, but a replicate is."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from discrepant.core.arrays import Booleans, Floats

_BY_CHANCE = 1e-3


def copied_rows(frame: pd.DataFrame, observed: Floats, output_columns: list[str]) -> Booleans:
    """The rows that equal an earlier one in every column, unless rounding explains so many."""
    copies = frame.duplicated().to_numpy()
    if not copies.any():
        return copies
    others = [column for column in frame.columns if column not in output_columns]
    alike = pd.Series(observed, frame.index).groupby([frame[c] for c in others], dropna=False)
    gaps = alike.diff().dropna().to_numpy() if others else np.diff(observed)
    if not gaps.any():
        return copies  # whatever error they have, they share
    # Two replicates tie about as often as they differ by any other small number of steps.
    step, sizes = np.diff(np.unique(observed)).min(), np.abs(gaps[gaps != 0])
    chance = min(max(0.5 * step / np.median(sizes), np.mean(sizes < 1.5 * step)), 1.0)
    ties = len(gaps) - len(sizes)
    return copies & (bdtrc(ties - 1, len(gaps), chance) < _BY_CHANCE)
