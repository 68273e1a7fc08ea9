import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import discrepant
from discrepant import InputError

BOUNDS = {"a": (0.2, 4), "b": (0.2, 4)}
FORMULAS = {"volts": "a * x", "amps": "1000 * a * b * x**2"}


def both(x, a, b):
    return {"volts": a * x, "amps": 1000 * a * b * x**2}


def measured(volts=0.0, amps=0.0, rows=30):
    """`amps` alone fixes only a b. The flaws are functions of the table."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(0.5, 2, rows), "z": rng.uniform(0, 1, rows)})
    true = both(table["x"], 2.0, 1.5)
    table["volts"] = rng.normal(true["volts"], 0.05) + table.eval(f"{volts} + 0 * x")
    table["amps"] = rng.normal(true["amps"], 100) + table.eval(f"{amps} + 0 * x")
    return table


def screened(table, **options):
    given = {"model": FORMULAS, "parameters": BOUNDS, "precision": 0.05, "workers": 1}
    return discrepant.screen(table, observed=["volts", "amps"], **given | options)


def test_right_outputs_give_the_posterior_of_quadrature():
    table = measured()
    table.loc[:9, "volts"] = np.nan
    result = screened(table, noise="white", prior_inclusion=1e-6, min_draws=600)
    assert result.outcome == "no discrepancy"
    assert [each.rows_used for each in result.results.values()] == [20, 30]
    assert list(result.inclusion) == ["x", "z"]

    a, b = np.meshgrid(np.linspace(1.9, 2.1, 201), np.linspace(1.4, 1.6, 201), indexing="ij")
    density = 0.0
    for name, predicted in both(table["x"].to_numpy(), a[..., None], b[..., None]).items():
        squares = np.nansum((table[name].to_numpy() - predicted) ** 2, axis=-1)
        density -= table[name].count() / 2 * np.log(squares)
    weights = np.exp(density - density.max()).ravel()
    assert result.parameters["identified"].all()
    for each in result.results.values():  # every output's draws are of the one posterior
        for name, grid in {"a": a, "b": b}.items():
            ends = np.quantile(
                grid, [0.025, 0.975], weights=weights.reshape(a.shape), method="inverted_cdf"
            )
            if (each.observed, name) == ("volts", "b"):  # which does not move it
                continue
            found = np.quantile(
                each.posterior["posterior/parameter"].sel(parameter_name=name), [0.025, 0.975]
            )
            np.testing.assert_allclose(found, ends, atol=0.15 * np.ptp(ends))


def test_a_flaw_neither_bends_the_parameters_nor_is_blamed_on_another_output(tmp_path):
    table = measured(amps="3000 * z**2")
    model = {"volts": "a * x", "amps": "1500 * a * x**2"}
    result = screened(table, model=model, parameters={"a": (0.2, 4)})
    assert result.flagged == {"volts": [], "amps": ["z"]}
    assert result.outcomes.to_dict() == {"volts": "no discrepancy", "amps": "flawed"}
    lower, upper = result.parameters.loc["a", ["lower", "upper"]]
    squares = 1500 * table["x"] ** 2
    assert lower < 2 < upper < 2.05 < 2.2 < table["amps"] @ squares / (squares @ squares)
    assert result.repairs["amps"][0].inputs == ("z",)

    loaded = discrepant.load(result.save(tmp_path / "joint"))
    assert json.dumps(loaded.summary()) == json.dumps(result.summary())
    predicted = loaded.predict(table[:3])
    np.testing.assert_allclose(predicted["volts", "model"], 2 * table["x"][:3], rtol=0.02)


def test_outputs_that_fit_alone_but_not_together_are_not_cleared():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.5, 2, 30)
    noise = rng.normal(0, 0.03, 30)
    table = pd.DataFrame({"x": x, "volts": 2 * x + noise, "amps": 2.5 * x - noise})
    result = screened(table, model=["a * x", "a * x"], parameters={"a": (0.2, 4)})
    assert result.conflict
    assert result.outcome != "no discrepancy"
    # By symmetry each is as likely as the other to be at fault.
    np.testing.assert_allclose(result.inclusion["x"], 0.5, atol=0.2)


def test_a_function_is_called_once_for_all_its_outputs():
    made = []

    def counting(x, a, b):
        made.append(a)
        return pd.DataFrame(both(x, a, b))

    result = screened(measured(volts="0.4 * z"), model=counting, max_calls=200, noise="white")
    assert result.flagged == {"volts": ["z"], "amps": []}
    assert result.calls == len(made) <= 200


def test_runs_hold_several_outputs():
    points = qmc.scale(qmc.Sobol(2, rng=0).random(32), [0.4, 1.5], [2.1, 2.5])
    runs = pd.DataFrame(points, columns=["x", "a"])
    runs = runs.assign(**both(runs["x"], runs["a"], 1.5))
    table = measured(amps="1500 * z")
    result = screened(table, model=None, runs=runs, parameters={"a": (1.5, 2.5)}, noise="white")
    assert result.flagged == {"volts": [], "amps": ["z"]}


def test_predictions_and_a_constant_output():
    table = measured(volts="0.4 * z").assign(fuse=1.0, rated=1.0)
    table = table.assign(v=2 * table["x"], i=3000 * table["x"] ** 2)
    result = discrepant.screen(table, observed="volts, amps, fuse", predicted="v, i, rated")
    assert result.flagged == {"volts": ["z"], "amps": []}
    assert list(result.failed) == ["fuse"]
    assert "Could not be screened: fuse" in result.verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "a * x + b"}, "takes one for each"),
        ({"model": {"volt": "a * x"}}, "volts"),
        ({"model": lambda x, a, b: a * x}, "must return a mapping"),
        ({"model": lambda x, a, b: {"volts": a * x}}, "amps"),
        ({"model": [both, both]}, "one function that returns them all"),
        ({"parameters": BOUNDS | {"c": (0, 1)}}, "No output's model has a parameter 'c'"),
        ({"censored": (0, None)}, "whose limits"),
        ({"by": "z > 0.5"}, "by is for one output"),
        ({"method": "pips"}, "pips is for one output"),
    ],
)
def test_a_question_that_is_unclear_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        screened(measured(), **options)
