import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from discrepant.gp.blocks import nearest_neighbour_blocks, one_block
from discrepant.gp.kernel import Kind, correlation
from discrepant.gp.likelihood import Factors, Pairs

REFERENCE = Path(__file__).parents[1] / "reference"
VALUES = json.loads((REFERENCE / "values.json").read_text())
RATES = np.array([2.0, 0.0, 0.3])


def log_likelihood(factor, values):
    white = factor.whiten(values[None, None])[0, 0]
    return -(white @ white + factor.log_determinants[0] + len(values) * np.log(2 * np.pi)) / 2


def log_normal(values, covariance):
    return multivariate_normal(cov=covariance).logpdf(values) if len(values) else 0.0


class Sample:
    """Data with every kind of noise, and their covariance by the plain formula."""

    def __init__(self, rows):
        rng = np.random.default_rng(0)
        self.points, self.times = rng.random((rows, 3)), rng.permutation(rows) * 1.0
        self.settings, self.sizes = rng.integers(rows // 2, size=rows), rng.uniform(0.5, 2, rows)
        self.white = rng.uniform(0.05, 0.1, rows)
        apart = (2 * np.abs(self.points[:, None] - self.points)) ** 1.9
        shared = 0.01 * np.equal.outer(self.settings, self.settings)
        serial = 0.02 * np.exp(-np.abs(self.times[:, None] - self.times) / 3)
        self.covariance = (np.exp(-RATES) ** apart).prod(axis=-1) + np.diag(self.white)
        self.covariance += shared * np.outer(self.sizes, self.sizes)
        self.covariance += serial * np.sqrt(np.outer(self.sizes, self.sizes))
        self.values = rng.multivariate_normal(np.zeros(rows), self.covariance)

    def factor(self, blocks):
        pairs = Pairs(blocks, self.points, [0] * 3, times=self.times, settings=self.settings)
        shared = 0.01 * pairs.same_setting * pairs.outer(self.sizes)
        serial = pairs.serial(0.02, 3.0) * pairs.outer(np.sqrt(self.sizes))
        return Factors(blocks, [pairs.discrepancy(1.0, RATES) + shared + serial], self.white[None])


@pytest.mark.parametrize("case", VALUES["log_likelihood_of_five_spurious_input"])
def test_the_likelihood_is_that_of_the_authors_package(case):
    table = pd.read_csv(REFERENCE / "five-spurious-input.csv")
    inputs, rows = table.filter(like="x"), len(table)
    points = ((inputs - inputs.min()) / (inputs.max() - inputs.min())).to_numpy()
    pairs = Pairs(one_block(rows), points, [Kind.NUMBER] * 5)
    signal = pairs.discrepancy(case["discrepancy_variance"], -np.log(case["rho"]))
    factor = Factors(pairs.blocks, [signal], np.full((1, rows), case["noise_variance"]))
    value = log_likelihood(factor, (table["observed"] - table["predicted"]).to_numpy())
    assert value + rows / 2 * np.log(2 * np.pi) == pytest.approx(case["value"], abs=1e-8)


def test_the_dense_likelihood_is_the_normal_density():
    sample = Sample(40)
    expected = log_normal(sample.values, sample.covariance)
    assert log_likelihood(sample.factor(one_block(40)), sample.values) == pytest.approx(expected)


@pytest.mark.parametrize("in_time", [False, True])
def test_keeping_every_neighbour_gives_the_dense_likelihood(in_time):
    sample, rng = Sample(61), np.random.default_rng(1)
    times = sample.times if in_time else None
    blocks = nearest_neighbour_blocks(sample.points, times, rng, block_rows=12, neighbours=49)
    expected = log_normal(sample.values, sample.covariance)
    assert log_likelihood(sample.factor(blocks), sample.values) == pytest.approx(expected)


@pytest.mark.parametrize("in_time", [False, True])
def test_the_approximation_is_a_product_of_conditional_densities(in_time):
    sample, rng = Sample(130), np.random.default_rng(1)
    times = sample.times if in_time else None
    blocks = nearest_neighbour_blocks(sample.points, times, rng, block_rows=12, neighbours=20)

    def joint(rows):
        return log_normal(sample.values[rows], sample.covariance[np.ix_(rows, rows)])

    expected = sum(
        joint(rows) - joint(rows[~own]) for rows, own in zip(blocks.rows, blocks.own, strict=True)
    )
    factor = sample.factor(blocks)
    assert log_likelihood(factor, sample.values) == pytest.approx(expected)
    np.testing.assert_allclose(
        factor.whitener() @ sample.values, factor.whiten(sample.values[None, None])[0, 0]
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(2, 150), st.integers(1, 20), st.integers(2, 20), st.booleans(), st.booleans())
def test_every_row_is_owned_once_and_follows_its_neighbours(rows, own, neighbours, in_time, tied):
    rng = np.random.default_rng(rows)
    places = rng.random((rows, 2)).round(0 if tied else 9)
    times = rng.integers(30, size=rows) * 1.0 if in_time else None
    blocks = nearest_neighbour_blocks(places, times, rng, block_rows=own, neighbours=neighbours)
    earlier = []
    for block, owned in zip(blocks.rows, blocks.own, strict=True):
        assert len(set(block)) == len(block)
        assert set(block[~owned]) <= set(earlier)
        earlier += block[owned].tolist()
    assert sorted(earlier) == list(range(rows))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(Kind), st.floats(1e-3, 50), st.floats(0.2, 2))
def test_the_correlation_is_positive_semidefinite(kind, rate, exponent):
    points = np.random.default_rng(0).integers(25, size=(40, 1)) / 24
    matrix = correlation(points, points, np.array([rate]), [kind], exponent)
    assert np.linalg.eigvalsh(matrix).min() > -1e-9


def test_each_member_of_a_batch_stands_alone():
    """The first is not positive definite, and the second is diagonal."""
    pairs = Pairs(one_block(2), np.zeros((2, 1)), [Kind.NUMBER])
    ones = pairs.discrepancy(1.0, np.ones(1))
    factors = Factors(pairs.blocks, [-5 * ones, None, ones], np.full((3, 2), 4.0))
    np.testing.assert_allclose(factors.log_determinants, np.log([np.inf, 16, 24]))
    squares = (factors.whiten(np.ones((3, 1, 2))) ** 2).sum(axis=(1, 2))
    np.testing.assert_allclose(squares[1:], [1 / 2, 1 / 3])
