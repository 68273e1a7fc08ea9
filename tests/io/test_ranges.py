import numpy as np
import pandas as pd
import pytest
from scipy import stats

import discrepant
from discrepant.calibration.parameters.space import Space, find_space
from discrepant.core.notes import Notes
from discrepant.io.ranges import read_priors, read_ranges

SHARES = np.linspace(0.01, 0.99, 99)
TRUTH = {
    "k": stats.loguniform(0.001, 10),
    "m": stats.uniform(-1, 3),
    "n": stats.norm(5, 2),
    "t": stats.triang(0.25, 0, 4),
    "w": stats.lognorm(1.5, scale=np.e),
}
FILES = {
    "headings": "Name,low,high,Distribution,mean,sd,meanlog,sdlog,mode\nk,0.001,10,log-uniform\n"
    "m,-1,2,\nn,,,Normal,5,2\nt,0,4,triangular,,,,,1\nw,,,lognormal,,,1,1.5\n#old,0,1,unif",
    "salib": "#old 0 1\nk 1e-3 10 G1 logunif\nm  -1  2\nn 5 2 NA norm\nt 4 0.25 G1 triang\n"
    "w 1 1.5 G2 lognorm\n",
}


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        width = text.partition("\n")[0].count(",")
        lines = (line + "," * (width - line.count(",")) for line in text.splitlines())
        (tmp_path / "ranges.txt").write_text("\n".join(lines))
        return tmp_path / "ranges.txt"

    return saved


def assert_prior(prior, truth):
    """Cutting off the tails moves a share by 1e-4 at most."""
    np.testing.assert_allclose(truth.cdf(prior.values(SHARES)), SHARES, atol=2e-4)
    np.testing.assert_allclose(prior.shares(prior.values(SHARES)), SHARES, atol=1e-9)


@pytest.mark.parametrize("source", [*FILES, "scipy"])
def test_each_parameter_has_its_distribution(saved, source):
    priors = read_priors(saved(FILES[source]) if source in FILES else TRUTH, Notes())
    assert [each.name for each in priors] == list(TRUTH)
    for each in priors:
        assert_prior(each, TRUTH[each.name])
    assert [each.log for each in priors] == [True, False, False, False, True]


def test_a_salib_problem_and_scipys_newer_variables():
    problem = {"names": ["a", "b"], "bounds": [[0, 3, 1, 2], [1, 3, 0.5]]}
    a, b = read_priors(problem | {"dists": ["truncnorm", "triang"]}, Notes())
    assert (a.low, a.high) == (0, 3)
    assert_prior(a, stats.truncnorm(-0.5, 1, 1, 2))
    assert_prior(b, stats.triang(0.5, 1, 2))
    assert_prior(*read_priors({"c": stats.Normal(mu=5, sigma=2)}, Notes()), TRUTH["n"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("name,low,high,dist\nk,0,1,normal", "normal distribution of 'k' needs mean and sd"),
        ("name,low,high,prior\nk,0,1,beta", "'beta', is none of"),
        ("name,dist,mean,sd,scale\nk,normal,0,1,log", "both a log scale"),
        ("k,1,2,3\nm,4,5,6", "need the columns"),
        ("k,1,2,log\nm,4,5,linear", "need the columns"),
        ("name,values\nk,a|b", "cannot be a category"),
        ({"k": stats.norm(0, -1)}, "valid arguments"),
        ({"k": stats.poisson(3)}, "continuous"),
        ({"k": stats.gamma}, "valid arguments"),
        ({"k": {"low": 1, "high": 2}}, r"as \(low, high\)"),
    ],
)
def test_what_is_not_understood_is_refused(saved, source, cause):
    with pytest.raises(discrepant.InputError, match=cause):
        read_ranges(saved(source) if isinstance(source, str) else source, Notes())


def test_priors_reach_the_design_and_the_space():
    priors = {"n": TRUTH["n"], "scheme": {"old": 1, "new": 3}, "grid": ["a", "b"]}
    runs = discrepant.design(priors, runs=200)
    assert runs.scheme.value_counts().to_dict() == {"new": 150, "old": 50}
    assert stats.kstest(runs.n, TRUTH["n"].cdf).statistic < 1 / 200 + 2e-4
    space = Space(tuple(read_priors(priors, Notes())))
    points = space.points_of(runs)
    pd.testing.assert_frame_equal(space.settings(points), runs.reset_index(drop=True))
    np.testing.assert_allclose(space.inputs_at(points), space.inputs_of(runs), atol=1e-9)


def test_constrain_measures_what_is_plausible_by_the_prior():
    prior = {"x": stats.norm()}
    runs = discrepant.design(prior, runs=30)
    options = {"design": runs, "ranges": prior, "error": 1 / 3, "workers": 1}
    result = discrepant.constrain(runs.rename(columns={"x": "y"}), {"y": 0}, **options)
    row = result.parameters.loc["x"]
    assert result.plausible_fraction == pytest.approx(
        np.ptp(stats.norm.cdf([*row[["lower", "upper"]]])), abs=0.01
    )
    assert result.plausible_fraction > 0.6  # an even prior would give about 0.27


def test_a_column_that_restates_another_is_no_parameter():
    design = discrepant.design({"k": (1, 100), "m": (0, 1)}, runs=20)
    design = design.assign(log_k=np.log(design.k), rate=1 / design.k)
    for stated, kept in ({}, ["k", "m"]), ({"rate": (0.01, 1)}, ["m", "rate"]):
        ranges = read_priors(stated, Notes()) if stated else []
        space = find_space(design, names=None, ranges=ranges, categorical=(), notes=Notes())
        assert space.names == kept
