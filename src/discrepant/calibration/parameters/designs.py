"""`design`: the runs to make, as Latin hypercubes and one parameter at a time."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.core.seeds import Seed, seed_number
from discrepant.io.labels import BOOKKEEPING
from discrepant.io.ranges import Choices, Range, read_priors
from discrepant.io.tables import TableSource

MAX_VALUES = 20_000_000
MAX_BATCHES = 1_000


def design(
    parameters: Mapping[str, Any] | TableSource,
    *,
    runs: int,
    batches: int = 1,
    one_at_a_time: bool = False,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Choose the settings at which to run a simulator: a row a run, a column a parameter.

    `parameters` is a table of name, low, high and, if wanted, default and scale. Or it maps each
    name to `(low, high)` or `(low, default, high)`, with `"log"` after them for a log scale; to a
    SciPy distribution; or to a list of categories. SALib's problems and parameter files serve too.

    Each of the `batches` is a Latin hypercube of `runs` runs, and asking for more batches later
    leaves the first ones as they were. `one_at_a_time` adds a last batch: the defaults, and each
    parameter at its low and its high value. With more than one batch, the columns `batch` and
    `from_prior` tell the runs apart. What was assumed is in `attrs["notes"]`.
    """
    for name, count in {"runs": runs, "batches": batches}.items():
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}.")
    notes = Notes()
    ranges = read_priors(parameters, notes)
    names = [each.name for each in ranges]
    if taken := set(names).intersection(BOOKKEEPING):
        raise InputError(f"A design uses the name {min(taken)!r} itself. Rename that parameter.")
    refuse_above(MAX_BATCHES, batches, "batches")
    refuse_above(MAX_VALUES, int(runs) * int(batches) * len(ranges), "values in a design")

    rng = np.random.default_rng(seed_number(seed))
    blocks = [_latin_hypercube(ranges, runs, rng) for _ in range(batches)]
    if one_at_a_time:
        blocks.append(_one_at_a_time(ranges, notes))
    table = pd.concat(blocks, ignore_index=True).rename_axis("run")
    if len(blocks) > 1:
        batch = np.repeat(np.arange(len(blocks)) + 1, [len(block) for block in blocks])
        table = table.assign(batch=batch, from_prior=batch <= batches)
    table.attrs["notes"] = tuple(notes)
    return table


def _latin_hypercube(
    priors: list[Range | Choices], runs: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Each parameter takes one value from each of `runs` equally likely slices of its prior."""
    return pd.DataFrame(
        {
            each.name: each.values((rng.permutation(runs) + rng.random(runs)) / runs)
            for each in priors
        }
    )


def _one_at_a_time(priors: list[Range | Choices], notes: Notes) -> pd.DataFrame:
    ranges = [each for each in priors if isinstance(each, Range) and not math.isnan(each.default)]
    ready = {each.name for each in ranges}
    if lacking := [repr(each.name) for each in priors if each.name not in ready]:
        raise InputError(
            f"The one-at-a-time batch needs a default for {listing(lacking)}, and a range."
        )
    if at_end := [repr(each.name) for each in ranges if each.default in (each.low, each.high)]:
        notes.add(
            f"The default is an end of the range for {listing(at_end)}, so the one-at-a-time "
            "batch repeats the default run."
        )
    settings = np.tile([each.default for each in ranges], (2 * len(ranges) + 1, 1))
    for j, each in enumerate(ranges):
        settings[2 * j + 1 : 2 * j + 3, j] = each.low, each.high
    return pd.DataFrame(settings, columns=[each.name for each in ranges])
