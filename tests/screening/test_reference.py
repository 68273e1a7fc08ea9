"""Against the cases in tests/reference."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from discrepant.screening.inference.activity import Activity
from discrepant.screening.model.priors import InclusionPrior

REFERENCE = Path(__file__).parents[1] / "reference"
VALUES = json.loads((REFERENCE / "values.json").read_text())
REFERENCE_ERROR = 0.004
MISHANDLED = {
    "five-spurious-input.csv": {"x1", "x2"},
    "five-wrong-input.csv": {"x1", "x3", "x5"},
    "five-forgotten-input.csv": {"x1", "x4"},
    "eight-inputs.csv": {"x1", "x2", "x5", "x6"},
    "linear-discrepancy.csv": {"x1", "x2"},
}
COLUMNS = {"observed": "observed", "predicted": "predicted"}
RHO = pd.read_csv(REFERENCE / "rho-draws.csv").to_numpy()


def test_the_ratio_estimator_is_that_of_the_authors_package():
    expected, even = VALUES["from_rho_draws"], np.full(4, 0.5)
    activity = Activity.of_full_model(-np.log(RHO)[None], 100, even)
    np.testing.assert_allclose(activity.inclusion(), expected["inclusion"], atol=1e-9)
    models = np.array([[True, False, True, False], [True] * 4])
    factor = activity.bayes_factors(models, InclusionPrior(even), against=1)[0]
    assert factor == pytest.approx(expected["bayes_factor_of_inputs_1_and_3_against_all"], abs=1e-9)


def test_the_ratio_estimator_is_the_sum_over_all_models():
    chances, models = np.array([0.1, 0.9, 0.5, 0.3]), np.array([*product([False, True], repeat=4)])
    evidence = np.array([np.where(on, 1, 30 * RHO**29).prod(axis=1).mean() for on in models])
    posterior = evidence * np.where(models, chances, 1 - chances).prod(axis=1)
    posterior /= posterior.sum()
    activity = Activity.of_full_model(-np.log(RHO)[None], 30, chances)
    np.testing.assert_allclose(activity.inclusion(), posterior @ models)
    pair = np.array([False, False, True, True])
    assert activity.at_least_one(pair) == pytest.approx(posterior[models[:, pair].any(1)].sum())
    best, probabilities = activity.most_probable(3, np.random.default_rng(0))
    np.testing.assert_array_equal(best, models[np.argsort(-posterior)[:3]])
    np.testing.assert_allclose(probabilities, np.sort(posterior)[:-4:-1])


@pytest.mark.parametrize("name", MISHANDLED)
def test_pips_gives_the_reference_inclusion(screen, name):
    result = screen(REFERENCE / name, method="pips", **COLUMNS)
    gaps = result.inclusion - VALUES["inclusion_with_published_priors"][name]
    assert result.converged
    assert (gaps.abs() < 3.5 * np.hypot(result.inclusion_error, REFERENCE_ERROR)).all()


@pytest.mark.parametrize("name", MISHANDLED)
def test_the_default_finds_exactly_the_mishandled_inputs(screen, name):
    result = screen(REFERENCE / name, **COLUMNS)
    assert set(result.flagged) == MISHANDLED[name]
    assert result.converged
    assert result.inclusion_error.max() < 0.02
