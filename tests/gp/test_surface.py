import numpy as np
import pytest

from discrepant.gp.blocks import one_block
from discrepant.gp.kernel import correlation
from discrepant.gp.likelihood import Factors, Pairs
from discrepant.gp.surface import Surface

ROWS, RATES = 30, np.array([1.5, 0.4])
ENVELOPES = np.array([[0.8, -0.5], [0.0, 0.3]])
RNG = np.random.default_rng(0)
POINTS, TIMES = RNG.random((ROWS, 2)), np.arange(ROWS) * 1.0
VALUES = 3 + np.sin(4 * POINTS[:, 0]) + 0.2 * RNG.standard_normal(ROWS)
NOISE = 0.03 * np.eye(ROWS) + 0.02 * np.exp(-np.abs(TIMES[:, None] - TIMES) / 2)


def surface(has_offset):
    pairs = Pairs(one_block(ROWS), POINTS, (), times=TIMES)
    return Surface(
        POINTS,
        VALUES,
        rates=RATES,
        envelopes=ENVELOPES,
        kinds=(0, 0),
        exponent=1.9,
        has_offset=has_offset,
        candidates=np.arange(ROWS),
        tolerance=1e-12,
        noise=lambda extra: Factors(pairs.blocks, [pairs.serial(0.02, 2.0)], 0.03 + extra[None]),
    )


def textbook(new, rows, has_offset):
    """The posterior at `new` given some rows. A free offset is one of huge variance."""

    def size(points):
        centred = 2 * points.clip(0, 1) - 1
        return np.exp(centred @ ENVELOPES[:, 0] + centred**2 @ ENVELOPES[:, 1])

    def prior(a, b):
        return np.outer(size(a), size(b)) * correlation(a, b, RATES) + 1e6 * has_offset

    seen = POINTS[rows]
    weights = np.linalg.solve(prior(seen, seen) + NOISE[np.ix_(rows, rows)], prior(seen, new))
    return VALUES[rows] @ weights, np.diag(prior(new, new) - prior(new, seen) @ weights)


@pytest.mark.parametrize("has_offset", [False, True])
def test_predictions_are_the_textbook_ones(has_offset):
    new = np.random.default_rng(1).uniform(-0.2, 1.2, (9, 2))
    expected = textbook(new, np.arange(ROWS), has_offset)
    np.testing.assert_allclose(surface(has_offset).at(new), expected, atol=1e-5)


@pytest.mark.parametrize("has_offset", [False, True])
def test_leave_one_out_is_refitting_without_the_row(has_offset):
    refits = [textbook(POINTS[[i]], np.delete(np.arange(ROWS), i), has_offset) for i in range(ROWS)]
    expected = np.squeeze(refits).T
    np.testing.assert_allclose(surface(has_offset).leave_one_out(), expected, atol=1e-5)
