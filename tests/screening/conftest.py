from functools import partial

import numpy as np
import pandas as pd
import pytest

import discrepant


@pytest.fixture(scope="session")
def screen():
    """`screen` in this process, since the tests are themselves spread over the cores."""
    return partial(discrepant.screen, workers=1)


@pytest.fixture(scope="session")
def quick(screen):
    """A coarse screening of `y`, for tests of anything but the probabilities' precision."""
    return partial(screen, observed="y", precision=0.1, min_draws=40)


@pytest.fixture
def field():
    """The model `2 * a` is right but for a wave along `b`. The noise's size is 0.05."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40, 2)), columns=["a", "b"])
    return table.assign(y=2 * table["a"] + np.sin(5 * table["b"]) + rng.normal(0, 0.05, 40))
