"""Parameters that can be trusted."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from studies import _field_cases as cases
from studies.screen_power import CONFOUNDED


def test_a_right_model_gets_the_intervals_of_least_squares(screen, field):
    field["y"] += 3 - np.sin(5 * field["b"])
    bounds = {"c": (-10, 10), "k": (0, 5)}
    result = screen(field, observed="y", model="c + k * a", parameters=bounds, min_draws=500)
    line = stats.linregress(field["a"], field["y"])
    half = stats.t.ppf(0.975, 38) * np.array([line.intercept_stderr, line.stderr])
    table = result.parameters
    np.testing.assert_allclose(table["best_fit"], [line.intercept, line.slope])
    # A 2.5% quantile of 1,000 effective draws is good to 0.085 standard deviations.
    np.testing.assert_allclose((table["upper"] - table["lower"]) / 2, half, rtol=0.1)
    assert table["identified"].all()


def test_under_a_discrepancy_the_projected_value_is_the_one_to_run_with(quick, field):
    field["y"] += 2 * field["a"] ** 2 - np.sin(5 * field["b"])
    result = quick(field, model="c + k * a", parameters={"c": (-9, 9), "k": (-9, 9)})
    k = result.parameters.loc["k"]
    closest = stats.linregress(field["a"], field.eval("2 * a + 2 * a ** 2")).slope
    assert k["projected_lower"] < closest < k["projected_upper"]
    assert k["projected_upper"] - k["projected_lower"] < (k["upper"] - k["lower"]) / 5
    assert not result.parameters.loc["c", "identified"]
    assert list(result.sums.index) == ["offset + c"]


def test_two_settings_that_fit_equally_are_reported_as_two(screen, field):
    field["y"] -= np.sin(5 * field["b"])
    result = screen(field, observed="y", model="abs(t) * a", parameters={"t": (-9, 9)})
    np.testing.assert_allclose(sorted(result.modes["t"]), [-2, 2], atol=0.05)
    np.testing.assert_allclose(result.modes["probability"], 0.5, atol=0.12)
    assert result.parameters.loc["t", "mean"] == pytest.approx(
        result.parameters.loc["t", "best_fit"], abs=0.01
    )
    assert "2 distinct settings" in result.verdict


@pytest.mark.parametrize("model", ["sqrt(k - 1) * a", lambda a, k: a * (k - 1) ** 0.5 / (k > 1)])
def test_settings_at_which_the_model_fails_have_no_likelihood(quick, field, model):
    field["y"] -= np.sin(5 * field["b"])
    result = quick(field, model=model, parameters={"k": (-20, 9)})
    assert result.parameters.loc["k", "mean"] == pytest.approx(5, abs=0.2)
    assert "no finite output" in " ".join(result.notes)


def test_an_exact_fit_has_intervals_with_a_width(quick):
    table = pd.DataFrame({"a": np.arange(6.0)}).eval("y = 3 + 2 * a")
    result = quick(table, model="c + k * a", parameters={"c": (0, 9), "k": (0, 9)})
    assert result.fits_exactly
    assert (result.parameters["upper"] - result.parameters["lower"]).between(1e-14, 1e-8).all()


# The posterior of the study's data set 54 all but ignores the other explanation.
@pytest.mark.parametrize("seed", [0, np.random.SeedSequence(0).spawn(55)[54]], ids=["0", "hard"])
def test_a_parameter_that_moves_the_blame_leaves_no_input_blamed_alone(screen, seed):
    model = {"model": CONFOUNDED.model, "parameters": {"t": (0, 1)}, "inputs": CONFOUNDED.names}
    result = screen(CONFOUNDED.draw(seed=seed), observed="observed", precision=0.05, **model)
    assert result.verdict.startswith("At least one of x1 and x2 is mishandled")
    ((blamed, rival),) = result.rivals.iterrows()
    assert {blamed, rival["instead"]} == {"x1", "x2"}
    assert rival["t"] == pytest.approx(float(blamed == "x1"), abs=0.1)
    active = (result.posterior["posterior"]["rho"] < 1).mean(["chain", "draw"])
    np.testing.assert_allclose(result.inclusion, active)


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("name", ["BoxBOD", "Gauss1", "MGH10", "MGH17", "Lanczos3"])
def test_the_best_fit_is_the_certified_one(screen, name):
    arguments, least = cases.nist(name)
    result = screen(**arguments, precision=0.1)
    errors = result.predict(arguments["data"])["model"] - arguments["data"]["y"]
    assert errors @ errors == pytest.approx(least, rel=1e-4)
    assert result.converged
