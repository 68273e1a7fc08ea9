"""What is read from the user's ensemble and observations, before any member is left out."""

from dataclasses import dataclass, field

import pandas as pd

from discrepant.core.errors import refuse_above
from discrepant.ensemble.data.problem import Block
from discrepant.fields.options import MAX_CELLS, MAX_MEMBERS

MAX_BOTH = 5_000
"""The pooled tests factor a square matrix whose side is the smaller of members and cells."""


@dataclass(frozen=True, eq=False)
class Reading:
    blocks: list[Block]
    outputs: pd.DataFrame
    labels: pd.Index | None = None
    traits: pd.DataFrame = field(default_factory=pd.DataFrame)


def refuse_too_large(members: int, cells: int) -> None:
    refuse_above(MAX_MEMBERS, members, "members")
    refuse_above(MAX_CELLS, cells, "cells")
    if cells > MAX_BOTH:
        refuse_above(MAX_BOTH, members, f"members with more than {MAX_BOTH:,} cells")
