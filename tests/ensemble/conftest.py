from functools import partial

import numpy as np
import pandas as pd
import pytest

import discrepant


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def check():
    """`check` on one core, with few draws for Algorithm 3."""
    return partial(discrepant.check, workers=1, draws=50)


@pytest.fixture
def table(rng):
    """An ensemble of 60 labelled runs whose three outputs are standard normal about 10."""
    runs = pd.DataFrame(10 + rng.standard_normal((60, 3)), columns=["a", "b", "c"])
    runs.insert(0, "run", [f"r{number}" for number in range(60)])
    return runs


@pytest.fixture
def usual():
    """Observations that `table` reaches."""
    return {"a": 10.1, "b": 9.8, "c": 10.3}
