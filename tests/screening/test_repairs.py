"""The repairs that `screen` offers, as a user takes them up."""

import json
import math
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import discrepant
from discrepant.cli.app import app
from discrepant.screening.simulator.mended import mended
from discrepant.screening.simulator.models import as_model
from discrepant.store.netcdf import netcdf_bytes

BOUNDS = {"size": (1, 10), "rate": (0.05, 1)}


@pytest.fixture(scope="module")
def decay():
    """The rate is 0.3, 0.5 or 0.2, by laboratory."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"t": rng.uniform(0, 5, 45), "lab": ["a", "b", "c"] * 15})
    rates = table["lab"].map({"a": 0.3, "b": 0.5, "c": 0.2})
    return table.assign(y=5 * np.exp(-rates * table["t"]) + rng.normal(0, 0.03, 45))


def by_arrays(t, size, rate):
    return size * np.exp(-rate * t)


def by_numbers(t, size, rate):
    return np.array([size * math.exp(-rate * each) for each in t])


def by_mean(t, size, rate):
    return size * np.exp(-np.mean(rate) * t)


def reloaded(result, folder):
    (folder / "result.nc").write_bytes(netcdf_bytes(result))
    return discrepant.load(folder)


def command(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--precision", "0.1", "--json"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize("model", ["size * exp(-rate * t)", by_arrays, by_numbers])
def test_a_parameter_that_differs_by_category(quick, decay, model):
    repair = quick(decay, model=model, parameters=BOUNDS).repairs[0]
    assert repair.term.startswith("replace rate by rate")
    assert repair.inputs == ("lab",)
    assert repair.error < 0.05 < 0.3 < repair.error_before
    new = pd.DataFrame({"t": 8.0, "lab": ["a", "b", "c"]})
    truth = 5 * np.exp(-8 * np.array([0.3, 0.5, 0.2]))
    assert repair.predict(new).to_numpy() == pytest.approx(truth, abs=0.03)
    assert (decay["y"] - repair.predict(decay)).to_numpy() == pytest.approx(repair.residuals)
    again = quick(decay, model=repair.model, parameters=repair.parameters)
    assert (again.outcome, again.repairs) == ("no discrepancy", ())
    assert "mend" not in again.verdict


def test_a_function_that_mixes_its_rows_keeps_its_parameters_whole(quick, decay):
    repairs = quick(decay, model=by_mean, parameters=BOUNDS).repairs
    assert not any("rate =" in change for repair in repairs for change in repair.changes)


def test_a_function_is_mended_by_the_command_and_after_loading(quick, decay, tmp_path):
    decay.to_csv(tmp_path / "decay.csv", index=False)
    (tmp_path / "law.py").write_text(
        "import numpy as np\ndef law(t, size, rate): return size * np.exp(-rate * t)"
    )
    priors = {"size": stats.norm(5, 1), "rate": (0.05, 1, "log")}
    result = quick(decay, model=by_arrays, parameters=priors)
    repair = reloaded(result, tmp_path).repairs[0]
    assert repair.parameters["rate"] == priors["rate"]
    assert repair.parameters["size"].values(np.array(0.8413)) == pytest.approx(6, abs=0.01)
    with pytest.raises(discrepant.InputError, match="changes as repair"):
        repair.predict(decay)
    model = "--model", f"{tmp_path}/law.py:law"
    options = shlex.split(repair.options)
    again = command("screen", tmp_path / "decay.csv", "--observed", "y", *model, *options)
    assert again["outcome"] == "no discrepancy"


def test_the_options_paste_whatever_the_names(tmp_path):
    rng = np.random.default_rng(1)
    labels = rng.choice(['5" pipe', "Ann's"], 50)
    table = pd.DataFrame(
        {"T `in` (K)": rng.uniform(280, 330, 50), "pi": labels, "c1": rng.uniform(1, 2, 50)}
    )
    factor = 1 + 0.01 * (table["T `in` (K)"] - 300)
    table["y"] = 3 * table["c1"] * factor + 0.5 * (labels == "Ann's") + rng.normal(0, 0.02, 50)
    table.to_csv(tmp_path / "odd.csv", index=False)
    start = "screen", tmp_path / "odd.csv", "--observed", "y"
    repair = command(*start, "--model", "k * c1", "--parameter", "k=1:5")["repairs"][0]
    assert set(repair["inputs"]) == {"T `in` (K)", "pi"}
    assert command(*start, *shlex.split(repair["options"]))["outcome"] == "no discrepancy"


def test_predictions_get_a_term_along_a_date(quick):
    rng = np.random.default_rng(2)
    days = rng.uniform(0, 300, 40)
    table = pd.DataFrame({"when": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    table["p"] = rng.uniform(5, 10, 40)
    table["y"] = table["p"] * (1 - 0.001 * days) + rng.normal(0, 0.03, 40)
    repair = quick(table, predicted="p", inputs=["when"], noise="white").repairs[0]
    assert "days(when)" in repair.model
    assert np.std(table["y"] - repair.predict(table)) < 0.04


def test_runs_get_a_factor_that_survives_saving(quick, tmp_path):
    rng = np.random.default_rng(3)
    runs = pd.DataFrame({"x": rng.uniform(1, 2, 30), "k": rng.uniform(1, 3, 30)})
    table = pd.DataFrame({"x": rng.uniform(1, 2, 40), "z": rng.random(40)})
    table["y"] = 2 * table["x"] ** 2 * (1 + 0.5 * table["z"]) + rng.normal(0, 0.03, 40)
    result = quick(table, runs=runs.assign(y=runs["k"] * runs["x"] ** 2), parameters={"k": (1, 3)})
    repair = reloaded(result, tmp_path).repairs[0]
    assert repair.changes == ("model = model * (1 + c1 * z)",)
    assert repair.values == pytest.approx({"k": 2, "c1": 0.5}, abs=0.02)
    assert quick(table, model=repair.model, parameters=repair.parameters).flagged == []


def test_no_term_is_offered_for_a_flaw_that_none_mends(quick):
    rng = np.random.default_rng(4)
    x = rng.random(80)
    table = pd.DataFrame({"x": x, "y": 2 * x + np.sin(20 * x**2) + rng.normal(0, 0.03, 80)})
    result = quick(table, model="2 * x")
    assert (result.flagged, result.repairs) == (["x"], ())
    assert "No short term" in result.verdict


def test_changes_mean_the_same_to_a_formula_and_to_a_function():
    changes = ["rate = rate + a * t", "rate = rate * b", "model = model - a", "model = 2 * model"]
    values = {"t": np.arange(3.0), "size": 2.0, "rate": 0.5, "a": 0.1, "b": 3.0}
    expected = 2 * (by_arrays(values["t"], 2, 0.5 * 3 + 0.1 * values["t"]) - 0.1)
    for model in "size * exp(-rate * t)", by_arrays, by_numbers:
        assert mended(as_model(model), changes)(values) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("model * 2", "is written as"),
        ("2 * rate = rate", "is written as"),
        ("Rate = Rate * 2", "neither"),
        ("model = t", "right-hand"),
    ],
)
def test_a_faulty_change_is_refused(change, message):
    with pytest.raises(discrepant.InputError, match=message):
        mended(as_model(by_arrays), [change])


def test_a_bias_gets_a_constant(quick, decay):
    table = decay.assign(p=np.sin(decay["t"]) ** 2)
    noise = np.random.default_rng(5).normal(0, 0.03, len(table))
    result = quick(table.assign(y=table["p"] + 0.5 + noise), predicted="p")
    assert (result.outcome, result.repairs[0].model) == ("biased", "p + c1")
