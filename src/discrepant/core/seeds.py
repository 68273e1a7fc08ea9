"""From the user's seed to the generator that everything else is handed."""

import numpy as np

from discrepant.core.errors import InputError

type Seed = int | np.random.Generator


def seed_number(seed: Seed) -> int:
    """The whole number that reproduces a run. A generator is asked for one."""
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number, zero or more, not {seed!r}.")
    return int(seed)
