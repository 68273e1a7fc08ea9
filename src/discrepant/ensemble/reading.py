"""What is read from the user's ensemble and observations, before any member is left out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, refuse_above
from discrepant.ensemble.problem import Block
from discrepant.fields.options import MAX_CELLS, MAX_MEMBERS

MAX_BOTH = 5_000
"""The pooled tests factor a square matrix whose side is the smaller of members and cells."""


@dataclass(frozen=True, eq=False)
class Reading:
    blocks: list[Block]
    outputs: pd.DataFrame
    labels: pd.Index | None = None
    traits: pd.DataFrame = field(default_factory=pd.DataFrame)


def as_floats(values: Any, what: str) -> Floats:
    try:
        array = np.ma.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are {array.dtype}")
        precision = np.float32 if array.dtype == np.float32 else np.float64
        return np.ma.filled(array.astype(precision, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} cannot be read as an array of numbers: {error}.") from None


def refuse_too_large(members: int, cells: int) -> None:
    refuse_above(MAX_MEMBERS, members, "members")
    refuse_above(MAX_CELLS, cells, "cells")
    if cells > MAX_BOTH:
        refuse_above(MAX_BOTH, members, f"members with more than {MAX_BOTH:,} cells")
