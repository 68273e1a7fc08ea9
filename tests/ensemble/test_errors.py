"""Observation error: the ways to state it, and that its draws are what was stated."""

import contextlib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from discrepant import Covariance, Gaussian, InputError, Relative, Sampler, Uniform, resample
from discrepant.ensemble.errors.correlation import Signed, Smooth, stated_correlation
from discrepant.ensemble.errors.specs import error_specs

DRAWS = 4000
NOISE = 4 / np.sqrt(DRAWS)  # four standard errors of a correlation


def errors(**options):
    """Draws of error about three outputs whose true value is 5."""
    return resample(np.full((2, 3), 5.0), np.full(3, 5.0), draws=DRAWS, **options).values - 5


@pytest.mark.parametrize(
    ("error", "distribution"),
    [
        ("0.5", stats.norm(0, 0.5)),
        ("sd: 0.5", stats.norm(0, 0.5)),
        ("variance:4", stats.norm(0, 2)),
        ("10 %", stats.norm(0, 0.5)),
        (Relative(0.2), stats.norm(0, 1)),
        (Uniform(2), stats.uniform(-2, 4)),
        ("Log-normal:30%", stats.lognorm(0.3, -5, 5)),
        (Sampler(lambda values, rng: rng.standard_t(3, values.shape)), stats.t(3)),
    ],
)
def test_each_model_draws_its_distribution_and_reports_its_size(check, error, distribution):
    assert stats.kstest(errors(error=error).ravel(), distribution.cdf).pvalue > 0.001
    if not isinstance(error, Sampler):
        size = check(np.full((2, 1), 5.0), [5.0], error=error).cells.error.item()
        assert size == pytest.approx(np.sqrt(distribution.moment(2)))


@pytest.mark.parametrize(("kind", "expected"), [("independent", 0), ("shared", 1)])
def test_a_stated_correlation(kind, expected):
    found = np.corrcoef(errors(error=1, error_correlation=kind).T)[0, 1:]
    assert found == pytest.approx([expected] * 2, abs=NOISE)


def test_a_full_covariance_in_any_order_and_of_any_size():
    sd = np.array([1e-6, 1, 1e6])
    correlation = np.array([[1, 0.8, -0.3], [0.8, 1, 0], [-0.3, 0, 1]])
    matrix = pd.DataFrame(correlation * np.outer(sd, sd)).iloc[::-1, [1, 2, 0]]
    assert np.cov((errors(error=Covariance(matrix)) / sd).T) == pytest.approx(
        correlation, abs=1.5 * NOISE
    )


def test_a_length_gives_exponential_correlation_on_the_globe():
    lon = np.array([0.0, 4, 10, 30, 356])
    observed = xr.DataArray(np.zeros((2, 5)), {"lat": [0.0, 4], "lon": lon}, name="x")
    members = observed.expand_dims(member=2)
    draws = resample(members, observed, error=1, error_correlation="1000km", draws=DRAWS)
    draws = draws.sel(lat=0).values
    chord = 2 * 6371 * np.abs(np.sin(np.radians(lon[:, None] - lon) / 2))
    assert np.cov(draws.T) == pytest.approx(np.exp(-chord / 1000), abs=1.5 * NOISE)
    assert stats.kstest(draws[:, 0], "norm").pvalue > 0.001


def test_pieces_of_a_smooth_field_fit_together(rng):
    lat, lon = rng.uniform(-60, 60, (2, 40))
    field = Smooth.on_globe(lat, lon, np.zeros(40, int), 2000, stream=0)
    part = field.take(np.arange(25, 40)).normals((3, 15), rng, shared=7)
    assert part == pytest.approx(field.normals((3, 40), rng, shared=7)[:, 25:], abs=1e-3)


def test_signed_errors_share_their_size_and_not_their_direction(rng):
    draws = Signed().normals((DRAWS, 5), rng, shared=0)
    assert np.ptp(np.abs(draws), axis=1).max() == 0
    assert np.cov(draws.T) == pytest.approx(np.eye(5), abs=2 * NOISE)


def test_an_unstated_correlation_forgives_a_shift_that_independence_does_not(check, rng):
    members, observed = 0.1 * rng.standard_normal((99, 10, 20)), np.full((10, 20), 1.5)
    unstated = check(members, observed, error=1)
    assert not unstated.rejected
    assert unstated.p_value_if_independent == 0.01
    assert unstated.verdict.startswith("The evidence is borderline")
    assert "If the observation errors are independent, the ensemble does not" in unstated.verdict
    assert not check(members, observed, error=1, error_correlation="shared").rejected
    assert check(members, observed, error=1, error_correlation="independent").rejected


@pytest.mark.parametrize(
    "error",
    [
        ["a=0.1", "B = 0.2", "0.3"],
        {"c": 0.3, "a": "sd:0.1", "b": "variance:0.04"},
        pd.Series({"c": 0.3, "b": 0.2, "a": 0.1}),
        Gaussian([0.1, 0.2, 0.3]),
        "sd:sigma",
        "variance:sigma^2",
    ],
)
def test_each_output_its_own_error(check, table, error):
    observed = pd.DataFrame({"name": [*"cab"], "observed": 10.0, "sigma": [0.3, 0.1, 0.2]})
    assert check(table, observed, error=error).cells.error.values == pytest.approx([0.1, 0.2, 0.3])


def test_what_lacks_an_error_is_said(check, table, usual):
    assert check(table, usual).verdict.endswith("The observation error was taken as zero.")
    assert "No error was given for b and c" in " ".join(check(table, usual, error="a=1").notes)
    result = check(table, usual, error=[1, np.nan, 1])
    assert result.cells.verdict[1] == "not tested"
    assert "Did not test 'b', with no error given." in result.notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"error": "ten"}, "cannot be read"),
        ({"error": "0,05"}, "cannot be read"),
        ({"error": "uniform:10%"}, "cannot be read"),
        ({"error": "-1"}, "negative"),
        ({"error": "inf"}, "finite"),
        ({"error": [1, 2]}, "shape"),
        ({"error": ["1", "2"]}, "twice"),
        ({"error": "aa=1"}, "Did you mean 'a'"),
        ({"error": "sd:sigma"}, "no column 'sigma'"),
        ({"error": Covariance(np.eye(2))}, "shape"),
        ({"error": Covariance(2 - np.eye(3))}, "positive semi-definite"),
        ({"error": Covariance(np.tril(np.full((3, 3), 0.5)) + np.eye(3))}, "symmetric"),
        ({"error": Covariance("diagonal")}, "numbers"),
        ({"error": lambda values, rng: values + rng.normal(size=values.shape)}, "only the errors"),
        ({"error": lambda values, rng: 0.1}, "one error for each value"),
        ({"error": lambda values: values}, "sampler failed"),
        ({"error_correlation": "shared"}, "needs an error"),
        ({"error": 1, "error_correlation": "500km"}, "latitude and a longitude"),
        ({"error": 1, "error_correlation": "strong"}, "a length such as"),
    ],
)
def test_an_error_that_cannot_be_used(check, table, usual, options, cause):
    with pytest.raises(InputError, match=cause):
        check(table, usual, **options)


PARTS = ["sd", "variance", "uniform", "lognormal", "km", "nan", "inf", "1e999", *":=%-. 01x²"]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=6).map("".join))
def test_the_parsers_answer_or_refuse(text):
    layout = xr.DataArray(np.ones((1, 2)), {"lat": [0.0], "lon": [0.0, 1.0]})
    with contextlib.suppress(InputError):
        for spec in error_specs(text).values():
            size = spec.on_cells(layout, lambda name: np.ones(2)).size
            assert spec.words
            assert np.all(np.isfinite(size) & (size >= 0))
    with contextlib.suppress(InputError):
        correlation = stated_correlation(text, layout, 0)
        assert np.isfinite(correlation.normals((2, 2), np.random.default_rng(0), 0)).all()


@pytest.mark.parametrize(
    ("text", "units", "sd"),
    [
        ("50%obs", "", [0.5, 5]),
        ("max(50%obs, 2)", "", [2, 5]),
        ("MAX(0.2 cm/day, 50 % obs)", "mm/day", [2, 5]),
        ("0.5 degC", "K", [0.5, 0.5]),
        ("sd:2 hPa", "Pa", [200, 200]),
        ("variance:4 g2 kg-2", "kg/kg", [0.002, 0.002]),
        ("variance:25 %2", "1", [0.05, 0.05]),
    ],
)
def test_an_error_in_its_own_units_or_as_a_share_of_what_was_observed(text, units, sd):
    model = error_specs(text)[None].on_cells(xr.DataArray([1.0, -10.0]), np.asarray, units)
    assert np.sqrt(model.variance(np.full(2, 99.0))) * np.ones(2) == pytest.approx(sd)


@pytest.mark.parametrize(
    ("text", "units", "cause"),
    [
        ("1 K", "mm/day", "does not suit"),
        ("variance:1 K", "K", "does not suit"),
        ("1 K", "", "no units"),
        ("-5%obs", "", "cannot be read"),
        ("max(5%obs, 5%)", "", "cannot be read"),
        ("max(5%obs, -1)", "", "negative"),
    ],
)
def test_an_error_that_cannot_be_the_observations_is_refused(text, units, cause):
    with pytest.raises(InputError, match=cause):
        error_specs(text)[None].on_cells(xr.DataArray([1.0]), np.asarray, units)
