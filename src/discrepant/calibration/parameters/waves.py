"""A design's waves of runs: which are validated together, and how the next is labelled."""

import re

import numpy as np
import pandas as pd

from discrepant.calibration.parameters.space import Space
from discrepant.core.arrays import Integers
from discrepant.gp.emulator import MIN_RUNS
from discrepant.io.columns import match_names
from discrepant.io.joining import own_labels
from discrepant.io.labels import FROM_PRIOR
from discrepant.io.ranges import Range


def as_next_wave(settings: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """New settings as rows to append to a design: not from the prior, and with its next labels."""
    if batch := match_names(["batch"], design.columns).get("batch"):
        last = pd.to_numeric(design[batch], errors="coerce").max()
        settings = settings.assign(**{batch: int(np.nan_to_num(last)) + 1})
    labels = own_labels(design)
    labels = pd.RangeIndex(len(design)) if labels is None else labels
    index = pd.Index(_continued(labels, len(settings)), name=labels.name or "run")
    return settings.assign(**{FROM_PRIOR: np.full(len(settings), False)}).set_axis(index)


def _continued(labels: pd.Index, count: int) -> range | list[str]:
    """After 39 comes 40, after run_039 comes run_040, and after r39i1p1 comes r40i1p1."""
    if labels.dtype.kind in "iu":
        return range(labels.max() + 1, labels.max() + 1 + count)
    numbered = [str(label) for label in labels if re.search(r"\d", str(label))] or ["new_0"]
    patterns = pd.Series([tuple(re.split(r"(\d+)", label)) for label in numbered])
    words = patterns.map(lambda parts: "\0".join(parts[::2]))
    parts = pd.DataFrame([*patterns[words == words.mode()[0]]])
    at = parts.iloc[:, 1::2].nunique().idxmax()
    last, width = parts[at].map(int).max(), parts[at].str.len().min()
    pattern = list(parts.iloc[-1])
    return [
        "".join(f"{number:0{width}}" if k == at else part for k, part in enumerate(pattern))
        for number in range(last + 1, last + 1 + count)
    ]


def left_out_together(groups: Integers | None, space: Space) -> Integers | None:
    """The groups, unless every setting that could be asked for may have been run already."""
    is_continuous = any(isinstance(axis, Range) for axis in space.axes)
    return groups if groups is not None and is_continuous and len(set(groups)) >= MIN_RUNS else None
