"""Planted flaws, right models, and data that invite a false flag."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import stats

import discrepant
from discrepant.examples import noise_cases
from discrepant.examples.screening_cases import CASES, Case
from studies.screen_power import MANY

COLUMNS = {"observed": "observed", "predicted": "predicted"}
FAINT = Case(inputs=3, rows=30, reality="0.3 * x1 + 0.07 * sin(4 * x2)", mishandled=("x1", "x2"))


@pytest.fixture(scope="module")
def faint(screen):
    return screen(FAINT.draw(), **COLUMNS)


@pytest.mark.parametrize(
    "change",
    [
        "x1 = x1 * 1e6\nx2 = x2 * 1e-6",
        "observed = observed * 1e6",
        "observed = observed * 1e-6",
        "observed = observed + 1e8",
    ],
)
def test_units_and_origins_move_no_inclusion(screen, faint, change):
    result = screen(FAINT.draw().eval(change), seed=1, **COLUMNS)
    error = np.hypot(result.inclusion_error, faint.inclusion_error)
    assert faint.inclusion.between(0.05, 0.95).any(), "a sure answer could hide a shift"
    assert ((result.inclusion - faint.inclusion).abs() < 3.5 * error).all()


def test_a_right_model_flags_nothing_and_covers_the_truth(quick):
    case = Case(inputs=3, rows=30, reality="2.5 * x1 * exp(x2)", mishandled=())
    priors = [stats.lognorm(1), stats.Normal(mu=0, sigma=5), *[(0, 10)] * 18]
    results = [
        quick(
            case.draw(seed=seed).drop(columns="predicted"),
            observed="observed",
            model=lambda x1, x2, rate: rate * x1 * np.exp(x2),
            parameters={"rate": prior},
        )
        for seed, prior in enumerate(priors)
    ]
    rates = pd.concat([result.parameters for result in results])
    least = stats.binom.ppf(0.01, len(results), 0.95)  # each may fail one time in twenty
    assert sum(result.verdict.startswith("No discrepancy was") for result in results) >= least
    assert ((rates["lower"] < 2.5) & (rates["upper"] > 2.5)).sum() >= least
    assert sum(result.noise["lower"] < 0.05 < result.noise["upper"] for result in results) >= least
    assert (rates["upper"] - rates["lower"]).median() < 0.2


@pytest.mark.parametrize("digits", [3, 15])
def test_a_fit_to_rounding_is_reported_as_such(quick, field, digits):
    field["y"] = (2.5 * field["a"] + field["b"]).round(digits)
    result = quick(field, model="k * a + b", parameters={"k": (0, 10)})
    assert result.fits_exactly
    assert not result.flagged
    assert "to rounding" in result.verdict


def test_a_constant_bias_blames_no_input(quick, field):
    field["y"] += 3 - np.sin(5 * field["b"])
    result = quick(field, model="2 * a")
    assert result.verdict.startswith("The model is biased")
    assert result.offset["lower"] < 3 < result.offset["upper"]


def test_a_bias_that_a_parameter_hides_is_still_a_bias(quick, field):
    field["y"] += 0.3 - np.sin(5 * field["b"])
    result = quick(field, model="k * a", parameters={"k": (0, 5)})
    assert result.outcome == "biased"
    assert result.parameters.loc["k", "lower"] < 2 < result.parameters.loc["k", "upper"]


def test_a_main_effect_and_a_pure_interaction_are_found_among_fifty_inputs(screen):
    result = screen(MANY.draw(), precision=0.1, min_draws=40, **COLUMNS)
    assert set(result.flagged) == set(MANY.mishandled)
    assert result.interactions.index[0] == "x11 x x32"


@pytest.mark.parametrize(
    ("noise", "remark"),
    [
        (noise_cases.serial, "in time order"),
        (noise_cases.replicates_and_covariate, "repeat 20 settings of x1, x2, x3 and x4"),
        (noise_cases.outliers, "Down-weighted 5 outliers"),
        (noise_cases.growing_with_input, "size of the noise varies with"),
    ],
)
def test_hard_noise_is_recognised_and_not_blamed_on_an_input(quick, noise, remark):
    result = quick(noise(np.random.default_rng(0), noise_cases.CLEAR_FLAW), **COLUMNS)
    assert result.flagged == ["x1"]
    assert remark in " ".join(result.notes)


def test_stated_uncertainties_explain_the_scatter_that_they_state(quick, field):
    field["sd"] = np.where(field["a"] > 0.6, 3.0, 0.05)
    field["y"] += np.random.default_rng(1).normal(0, field["sd"])
    result = quick(field, model="2 * a", uncertainty="sd")
    assert result.flagged == ["b"]
    assert list(result.inclusion.index) == ["a", "b"]


def test_many_rows_are_all_used(quick):
    case = Case(inputs=3, rows=450, reality="0.2 * sin(5 * x2)", mishandled=("x2",))
    result = quick(case.draw(), min_draws=20, **COLUMNS)
    assert (result.flagged, result.rows_used) == (["x2"], 450)
    assert "nearest-neighbour" in " ".join(result.notes)
    assert result.inputs.loc["x2", "effect"] == pytest.approx(0.2 * 0.71, abs=0.015)


def test_rdvs_flags_the_inputs_below_its_reference(screen):
    case, settings = CASES["five-forgotten-input"], discrepant.Published(fictitious_inputs=20)
    result = screen(case.draw(rows=50), method="rdvs", published=settings, precision=0.1, **COLUMNS)
    assert set(result.flagged) == set(case.mishandled)
    assert len(result.reference) == 20
    assert result.rdvs_flags()[10].tolist() == (result.inclusion == 1).tolist()


def test_a_prior_inclusion_multiplies_the_odds(screen):
    even, keen = (
        screen(FAINT.draw(), prior_inclusion={"x1": 0.5, "x2": 0.5, "x3": chance}, **COLUMNS)
        for chance in (0.5, 0.9)
    )
    share, error = even.inputs.loc["x3", ["inclusion", "error"]]
    expected, slope = 9 * share / (1 + 8 * share), 9 / (1 + 8 * share) ** 2
    tolerance = 3.5 * np.hypot(slope * error, keen.inclusion_error["x3"])
    assert keen.inclusion["x3"] == pytest.approx(expected, abs=tolerance)


def test_the_models_agree_with_the_draws(faint):
    rho = faint.posterior["posterior"]["rho"]
    assert rho.dims == ("chain", "draw", "input")
    assert array_stats.rhat(rho.sel(input="x1").to_numpy()) < 1.1
    active = pd.DataFrame((rho < 1).to_numpy().reshape(-1, 3), columns=FAINT.names)
    pd.testing.assert_series_equal(active.mean(), faint.inclusion, check_names=False)
    alone, both = (active.eval(f"x1 and {x2} and not x3").mean() for x2 in ("not x2", "x2"))
    assert faint.models.loc["x1", "probability"] == pytest.approx(alone)
    # Sets of one and of two among three are equally many, and the larger is half as likely.
    assert faint.bayes_factor(["x1", "x2"], against=["x1"]) == pytest.approx(2 * both / alone)


def test_a_budget_that_ends_first_is_called_not_converged(screen):
    result = screen(FAINT.draw(), max_draws=10, **COLUMNS)
    assert not result.converged
    assert result.outcome == "not converged"
    assert "not converged" in result.verdict


def test_chains_that_are_short_only_for_a_parameter_keep_their_flags(screen, field):
    options = {"model": "k * a", "parameters": {"k": (0, 5)}, "precision": 0.2, "max_draws": 20}
    result = screen(field, observed="y", **options)
    assert (result.converged, result.unsettled_parameters) == (False, ("k",))
    assert result.outcome == "flawed"
    assert "have not converged on k" in result.verdict
