"""Field data whose noise is easily mistaken for a discrepancy.

Each function draws 100 rows of `x1` to `x4`, `predicted` and `observed`. The model is right but
for `flaw`, the amplitude of a sine wave along `x1`. The noise's size is about 0.05.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from discrepant.core.arrays import Floats
from discrepant.examples.drift import drift

ROWS = 100
CLEAR_FLAW = 0.3
_NOISE = 0.05


def serial(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """Inputs and noise that drift from row to row, with no time column to say so."""
    inputs = ndtr([drift(ROWS, 0.95, rng) for _ in range(4)])
    return _table(inputs, _NOISE * drift(ROWS, 0.9, rng), flaw)


def replicates(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """Twenty settings five times each, in random order, with an error shared at each setting."""
    setting = rng.permutation(np.arange(ROWS) // 5)
    noise = 0.9 * rng.standard_normal(ROWS // 5)[setting] + 0.4 * rng.standard_normal(ROWS)
    return _table(rng.random((4, ROWS // 5))[:, setting], _NOISE * noise, flaw)


def replicates_and_covariate(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """The same with a random column, `x5`, so that no two rows are alike."""
    return replicates(rng, flaw).assign(x5=rng.random(ROWS))


def outliers(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """Five rows are off by 20 to 50 times the noise."""
    noise = rng.standard_normal(ROWS)
    noise[rng.choice(ROWS, 5, replace=False)] = rng.choice([-1, 1], 5) * rng.uniform(20, 50, 5)
    return _table(rng.random((4, ROWS)), _NOISE * noise, flaw)


def growing_with_input(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """The noise grows tenfold along `x2`."""
    inputs = rng.random((4, ROWS))
    return _table(inputs, _NOISE * (0.2 + 1.8 * inputs[1]) * rng.standard_normal(ROWS), flaw)


def growing_with_output(rng: np.random.Generator, flaw: float = 0.0) -> pd.DataFrame:
    """The noise is 5% of the output."""
    inputs = rng.random((4, ROWS))
    return _table(inputs, _NOISE * _model(inputs) * rng.standard_normal(ROWS), flaw)


def _model(inputs: Floats) -> Floats:
    return 0.2 + 3 * inputs[1] * inputs[2]


def _table(inputs: Floats, noise: Floats, flaw: float) -> pd.DataFrame:
    table = pd.DataFrame({f"x{j}": values for j, values in enumerate(inputs, start=1)})
    predicted = _model(inputs)
    reality = predicted + flaw * np.sin(2 * np.pi * inputs[0])
    return table.assign(predicted=predicted, observed=reality + noise)
