"""What the studies of `screen` share."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import discrepant
from discrepant.examples.screening_cases import Case
from studies._common import replicate

PRECISION = 0.05
"""Only flags are counted, so chains may stop at a coarser precision than the default's."""
MAX_DRAWS = 3_000


def screen(table: pd.DataFrame, rng: np.random.Generator, **options: Any) -> Any:
    """Screen `observed`, against `predicted` unless another model is given."""
    if not options.keys() & {"model", "runs"}:
        options["predicted"] = "predicted"
    return discrepant.screen(
        table, observed="observed", precision=PRECISION, max_draws=MAX_DRAWS, seed=rng, **options
    )


def screen_case(
    case: Case, rng: np.random.Generator, *, calibrated: bool = False, **options: Any
) -> Any:
    if calibrated:
        options |= {"model": case.model, "parameters": dict.fromkeys(case.parameters, (0, 1))}
    return screen(case.draw(seed=rng), rng, inputs=case.names, **options)


def inclusions(case: Case, count: int, **options: Any) -> pd.DataFrame:
    """A row a replication and a column an input."""
    return pd.DataFrame(replicate(partial(_inclusion, case, options), count))


def _inclusion(case: Case, options: dict[str, Any], rng: np.random.Generator) -> pd.Series:
    return screen_case(case, rng, **options).inclusion
