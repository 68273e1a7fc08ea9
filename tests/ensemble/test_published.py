"""The report's algorithms and distances, against closed forms, SciPy and its own pseudocode."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import discrepant
from discrepant import diagnostic_test, distances, resample, scalar_test
from discrepant.ensemble.data import pieces
from discrepant.examples import precipitation

ERRORS = {
    0.5: lambda value: stats.norm(value, 0.5),
    "variance:0.25": lambda value: stats.norm(value, 0.5),
    "10%": lambda value: stats.norm(value, 0.1 * value),
    "uniform:0.8": lambda value: stats.uniform(value - 0.8, 1.6),
    "lognormal:0.2": lambda value: stats.lognorm(0.2, scale=value),
}


@pytest.fixture
def members(rng):
    return rng.gamma(20, 0.25, (50, 6))


@pytest.fixture
def observed():
    return np.linspace(3, 7.5, 6)


def test_algorithm_1_draws_members_by_weight_and_adds_error():
    draws = resample([0, 100, 200], 0, weights=[1, 3, 0], error=2, draws=8000).values.ravel()
    heavy = draws > 50
    assert draws.max() < 150
    assert stats.binomtest(heavy.sum(), 8000, 0.75).pvalue > 0.001
    assert stats.kstest(draws - 100 * heavy, stats.norm(0, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize("error", [None, *ERRORS])
def test_algorithm_2_exact_and_resampled(members, observed, rng, error):
    weights = rng.dirichlet(np.ones(50))
    below = weights @ (ERRORS[error](members).cdf(observed) if error else members <= observed)
    expected = np.minimum(below, 1 - below)
    options = {"error": error, "weights": weights}
    assert scalar_test(members, observed, **options).values == pytest.approx(expected, abs=1e-12)
    resampled = scalar_test(members, observed, draws=5000, **options).values
    assert (abs(resampled - expected) <= 4 * np.sqrt(expected.clip(1e-4) / 5000)).all()


def test_algorithm_2_resamples_an_error_that_has_no_formula(members, observed):
    own = scalar_test(members, observed, error=lambda v, rng: rng.laplace(size=v.shape)).values
    below = stats.laplace(members).cdf(observed).mean(axis=0)
    assert own == pytest.approx(np.minimum(below, 1 - below), abs=4 * np.sqrt(0.25 / 5000))


@pytest.mark.parametrize(
    ("statistic", "metric", "scale"),
    [
        ("rmse", "euclidean", 0.5),
        ("abs", "cityblock", 1),
        (lambda y, other: abs(y - other).max(), "chebyshev", 0),
        (lambda y, other: abs(y - other).max(axis=-1), "chebyshev", 0),
    ],
    ids=["rmse", "abs", "own", "own, on many rows"],
)
@pytest.mark.parametrize(("cells", "error"), [(6, None), (6, "10%"), (90, "10%")])
def test_algorithm_3_agrees_with_its_pseudocode(rng, statistic, metric, scale, cells, error):
    truth, *members = rng.gamma(20, 0.25, (31, cells))
    options = {"error": error, "draws": 120, "weights": rng.dirichlet(np.ones(30))}
    draws = resample(members, truth, **options).values
    own = cdist([truth], draws, metric).mean() / cells**scale
    null = cdist(draws, draws, metric).mean(axis=1) / cells**scale
    found = diagnostic_test(members, truth, statistic=statistic, **options)
    assert found.observed == pytest.approx(own, rel=1e-4)
    assert found.null == pytest.approx(null, rel=1e-3)
    assert found.p_value == pytest.approx(np.mean(null > own))


@pytest.mark.parametrize("statistic", ["rmse", "abs"])
def test_algorithm_3_weights_a_map_by_area_in_any_pieces(statistic, monkeypatch):
    monkeypatch.setattr(pieces, "VALUES_IN_PIECE", 1000)
    runs = precipitation.simulate(precipitation.draw_design(30), shape=(6, 12))
    observed = precipitation.observe(shape=(6, 12))
    gaps = resample(runs, observed, draws=200) - observed
    power = 2 if statistic == "rmse" else 1
    means = (abs(gaps) ** power).weighted(np.cos(np.radians(runs.lat))).mean(observed.dims)
    found = diagnostic_test(runs, observed, statistic=statistic, draws=200, workers=1)
    assert found.observed == pytest.approx((means ** (1 / power)).mean().item(), rel=1e-5)


def test_an_error_lifts_the_zero_p_values():
    runs = precipitation.simulate(precipitation.draw_design(100), shape=(12, 24))
    observed = precipitation.observe(shape=(12, 24), error=0)
    exact, erring = (scalar_test(runs, observed, bands=30, error=each) for each in (None, "10%"))
    assert (exact == 0).sum() == 2
    assert erring.min() > 0.001


def test_t_abs_in_each_cell_is_algorithm_3_and_about_twice_algorithm_2(check, rng):
    members, observed = rng.standard_normal((2000, 4)), np.array([-2, -1, 0.5, 1.5])
    cells = check(members, observed, draws=5000).cells
    alone = diagnostic_test(members[:, 1], observed[1], statistic="abs")
    assert cells.p_absolute[1] == pytest.approx(alone.p_value)
    assert cells.p_absolute.values == pytest.approx(2 * cells.p_published.values, abs=0.05)


@pytest.mark.parametrize("error", [None, *ERRORS])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_distances_agree_with_scipy(members, observed, rng, error, weighted):
    weights = rng.dirichlet(np.ones(50)) if weighted else np.full(50, 1 / 50)
    found = distances(members, observed, error=error, weights=weights)
    assert ("kl" in found) == bool(error)
    for cell, value in enumerate(observed):
        own = members[:, cell]
        other = ERRORS[error](value).ppf((np.arange(50) + 0.5) / 50) if error else [value]
        assert found.emd[cell] == pytest.approx(stats.wasserstein_distance(own, other, weights))
        if error:
            edges = np.histogram_bin_edges([*own, *other], 8)
            p, q = np.histogram(own, edges, weights=50 * weights)[0], np.histogram(other, edges)[0]
            assert found.bhattacharyya[cell] == pytest.approx(np.sqrt(p * q).sum() / 50, abs=1e-6)
            both = stats.entropy(p + 0.5, q + 0.5) + stats.entropy(q + 0.5, p + 0.5)
            assert found.kl[cell] == pytest.approx(both / 2)


@pytest.mark.parametrize("shift", [0, 0.5, 1.5])
def test_the_distances_between_normals_have_their_closed_forms(shift):
    found = distances(stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000), shift, error=1)
    assert found.emd.item() == pytest.approx(shift, abs=1e-9)
    assert found.bhattacharyya.item() == pytest.approx(np.exp(-(shift**2) / 8), rel=0.005)
    assert 0.95 * shift**2 / 2 <= found.kl.item() <= shift**2 / 2 + 1e-9  # bins can only lose some


def test_check_holds_the_same_published_values(check, members, observed):
    result = check(members, observed, error="10%", draws=300)
    assert result.cells.p_published.equals(scalar_test(members, observed, error="10%"))
    assert result.cells[["emd", "kl", "bhattacharyya"]].equals(
        distances(members, observed, error="10%")
    )
    third = diagnostic_test(members, observed, error="10%", draws=300)
    assert result.diagnostic.null.values[0] == pytest.approx(third.null)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"statistic": "mse"}, "'rmse', 'abs' or a function"),
        ({"statistic": lambda y, other: 1 / 0}, "ZeroDivisionError"),
        ({"statistic": lambda y, other: np.nan}, "not finite"),
        ({"draws": 1}, "2 or more"),
        ({"draws": 10**9}, "limit"),
        ({"log": True}, "no log scale"),
    ],
)
def test_what_algorithm_3_cannot_use(members, observed, options, cause):
    with pytest.raises(discrepant.InputError, match=cause):
        diagnostic_test(members, observed, **options)
