"""The search for a missing term, on plain arrays, against slow and obvious versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares

from discrepant.screening.repairs.fitting import (
    Regression,
    fit_unchanged,
    fit_with,
    standard_errors,
)
from discrepant.screening.repairs.leftover import LEVEL, LeftoverTests
from discrepant.screening.repairs.problem import RepairProblem
from discrepant.screening.repairs.scan import ShapeValues, carriers, scan
from discrepant.screening.repairs.search import TermSearch
from discrepant.screening.repairs.selection import select_offers
from discrepant.screening.repairs.shapes import Regressor, TermShape, library, roundest, variables
from discrepant.screening.repairs.terms import ADD, EXPONENTIAL, Term

ROWS = 60
X, Z = np.random.default_rng(0).uniform(0.1, 2, (2, ROWS))
INPUTS = [Regressor(X), Regressor(Z), Regressor(np.arange(ROWS) % 3 * 1.0, categories=3)]


def line(values):
    return values[0] * X


def regression(observed, response=line, start=(1.0,), **changes):
    data = Regression(
        observed=observed,
        weights=1 / (0.5 + X),
        variables=variables(INPUTS),
        blocks=np.arange(ROWS),
        folds=1 + np.arange(ROWS) % 5,
        response=response,
        start=np.array(start),
        low=np.full(len(start), -50.0),
        high=np.full(len(start), 50.0),
    )
    return replace(data, **changes)


def noise(seed=1, size=0.05):
    return np.random.default_rng(seed).normal(0, size, ROWS)


def weighted_residuals(data, columns, rows):
    root, design = np.sqrt(data.weights), np.transpose(columns)
    solution = np.linalg.lstsq((design * root[:, None])[rows], (data.observed * root)[rows])[0]
    return (data.observed - design @ solution) * root


def test_a_scan_is_least_squares_in_each_fold():
    data = regression(2 * X + Z**2 + noise())
    fit = fit_unchanged(data)
    shapes = [TermShape((1,), ("x1^2",), 0), TermShape((2,), ("x2_1", "x2_2"), 0)]
    parts = [[Z**2], [data.variables["x2_1"], data.variables["x2_2"]]]
    among = carriers(fit, [])
    found = scan(data, fit, ShapeValues(shapes, data), among)
    for fold, shape, carrier, levelled in np.ndindex(found.shape):
        values, rows = among[carrier].values, data.training[fold]
        columns = [X, *(values * part for part in parts[shape]), *[values] * levelled]
        expected = np.sum(weighted_residuals(data, columns, rows)[rows] ** 2)
        assert found[fold, shape, carrier, levelled] == pytest.approx(expected, rel=1e-5)


def test_the_folds_of_a_linear_model_are_exact():
    data = regression(2 * X + Z**2 + noise())
    term = Term(TermShape((1,), ("x1^2",), 0), ADD, None, levelled=True)
    fit = fit_with(data, fit_unchanged(data), term, np.empty(0), np.inf)
    for rows, residuals in zip(data.training, fit.residuals, strict=True):
        expected = weighted_residuals(data, [X, Z**2, 1 + 0 * X], rows)
        assert residuals * np.sqrt(data.weights) == pytest.approx(expected, abs=1e-4)


def test_a_term_on_a_parameter_is_fitted_as_scipy_fits_it():
    def truth(size, rate, slope):
        return size * np.exp(-rate * np.exp(slope * Z) * X)

    data = regression(truth(5, 0.5, 0.6) + noise(), lambda v: v[0] * np.exp(-v[1] * X), (4.0, 1.0))
    term = Term(TermShape((1,), ("x1",), 0), EXPONENTIAL, 1, levelled=False)
    fit = fit_with(data, fit_unchanged(data), term, np.empty(0), np.inf)
    peer = least_squares(
        lambda v: (truth(*v) - data.observed) * np.sqrt(data.weights), [5, 0.5, 0.6]
    )
    errors = np.sqrt(np.linalg.inv(peer.jac.T @ peer.jac).diagonal() * 2 * peer.cost / (ROWS - 3))
    assert (np.abs(fit.point.unknowns - peer.x) < 0.15 * errors).all()
    assert standard_errors(data, fit) == pytest.approx(errors, rel=0.02)


def test_a_fold_never_sees_its_own_rows():
    def chosen(observed):
        data = regression(observed)
        search = TermSearch(data, fit_unchanged(data), library(INPUTS, [0, 1]), lambda *_: False, 5)
        first, whole = (search.best(fold, frozenset({0, 1}), 1)[0] for fold in (1, 0))
        return first.terms[0].text, observed - first.residuals[1], whole.terms[0].text

    observed = 2 * X + 0.1 * Z**3 + noise(size=0.02)
    text, predicted, _ = chosen(observed)
    other_text, other, on_all_rows = chosen(observed + (np.arange(ROWS) % 5 == 0) * 1.5 / X)
    assert text == other_text != on_all_rows
    assert other == pytest.approx(predicted, abs=1e-4)


def test_leftovers_are_named_rarely_by_chance_and_always_when_large():
    tests, trials = LeftoverTests(INPUTS, [0, 1]), 200

    def left(observed):
        data = regression(observed, weights=np.ones(ROWS))
        return set(tests.sizes(data, fit_unchanged(data)))

    false = sum(bool(left(2 * X + noise(seed))) for seed in range(trials))
    assert false <= LEVEL * trials + 3 * np.sqrt(LEVEL * trials)
    assert left(2 * X + 0.2 * np.sin(6 * Z) + noise()) == {1}


def offers(observed, blocks, seed=0):
    problem = RepairProblem(
        observed=observed,
        variances=np.full(ROWS, 0.05**2),
        trust=np.ones(ROWS),
        blocks=blocks,
        regressors=INPUTS,
        suspects=[0, 1],
        response=lambda rows: line,
        bounds=np.array([[1.0], [-50], [50]]),
        allowed=lambda *_: False,
        breadth=5,
    )
    return select_offers(problem, np.random.default_rng(seed))


def test_noise_gets_no_term_even_if_inputs_are_suspected():
    assert sum(bool(offers(2 * X + noise(seed), np.arange(ROWS), seed)) for seed in range(12)) <= 2


def test_a_whole_block_is_held_out():
    """One stretch's error looks like a peak, but nothing in the other stretches predicts it."""
    stretch = np.argsort(np.argsort(Z)) // 10
    observed = 2 * X + np.exp(-(((Z - np.median(Z[stretch == 3])) / 0.06) ** 2)) + noise()
    assert offers(observed, np.arange(ROWS))
    assert not any(offer.error < 0.8 * offer.error_before for offer in offers(observed, stretch))


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(-1, 3, 0), (288, 309, 300), (0.62, 0.78, 0.7), (-27, -22, -25)]
)
def test_roundest(low, high, expected):
    assert roundest(low, high) == expected
