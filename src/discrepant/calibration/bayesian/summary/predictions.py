"""Outputs with no observation, before and after, and the observation that would narrow each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from discrepant.calibration.bayesian.inference.fitting import Statement
from discrepant.calibration.bayesian.summary.parameters import INTERVAL
from discrepant.core.arrays import Floats
from discrepant.gp.emulator_field import FieldEmulator

WORTH_NAMING = 0.05
"""The least share of an interval's width that an observation must remove, to be named."""


def simulated(
    emulators: Mapping[str, FieldEmulator], inputs: Floats, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rows by outputs: the emulator's means, and those with its error and internal variability."""
    means, runs = np.empty((2, len(inputs), len(emulators)))
    for column, emulator in enumerate(emulators.values()):
        mean, variance = (each[:, 0] for each in emulator.predict(inputs))
        means[:, column], runs[:, column] = mean, rng.normal(mean, np.sqrt(variance))
    names = pd.Index(list(emulators), dtype=str, name="prediction")
    return pd.DataFrame(means, columns=names), pd.DataFrame(runs, columns=names)


def prediction_table(
    before: pd.DataFrame, after: pd.DataFrame, best: pd.Series, narrowing: pd.DataFrame
) -> pd.DataFrame:
    """`narrowing` has the parts of the observations alone as its rows."""
    columns: dict[str, Any] = {}
    for prefix, draws in (("", after), ("prior_", before)):
        lower, upper = np.quantile(draws.to_numpy(), INTERVAL, axis=0)
        columns |= {f"{prefix}mean": draws.mean(), f"{prefix}lower": lower, f"{prefix}upper": upper}
    most = narrowing.max()
    named = narrowing.idxmax().where(most >= WORTH_NAMING, "").astype(str)
    return pd.DataFrame(columns | {"best": best, "narrowed_by": named, "narrowing": most})


def narrowing_table(
    statement: Statement, sizes: Floats, scores: Floats, means: pd.DataFrame, runs: pd.DataFrame
) -> pd.DataFrame:
    """By what share a further observation, free of error, would narrow each prediction.

    This is a preposterior analysis, by the linear Bayes rule. The rows are the parts, with their
    `sizes` of discrepancy, and then the predicted outputs themselves.
    """
    summaries, spread = statement.summaries, runs.std(ddof=0).to_numpy()
    wanted = (means - means.mean()).to_numpy() / np.where(spread > 0, spread, np.inf)
    centred = scores - scores.mean(axis=0)
    response = summaries.response
    covariances = response @ (centred.T @ centred / len(scores)) @ response.mT
    covariances += summaries.irreducible
    covariances += (sizes[:, None] ** 2 * summaries.flaw)[..., None] * np.eye(response.shape[1])
    links = response @ (centred.T @ wanted / len(scores))
    by_part = np.sum(links * np.linalg.solve(covariances, links), axis=1)
    by_prediction = (wanted.T @ wanted / len(wanted)) ** 2
    np.fill_diagonal(by_prediction, np.nan)
    explained = np.minimum(np.vstack([by_part, by_prediction]), 1)
    rows = pd.Index([*statement.evidence.parts.names, *means.columns], name="observation")
    return pd.DataFrame(1 - np.sqrt(1 - explained), rows, means.columns)
